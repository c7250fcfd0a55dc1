"""The coverage of netlab.spatial's intervals under its default priors, over simulated designs.

Each design fixes its parameters, simulates tables and fits them with two chains. The table gives
the share of 95% intervals that hold the truth: for the slope, for the standard deviations, range
and share (together, and the worst of them), for the fitted rows' expected outcomes, and for the
outcomes of a fifth of the rows, left blank in the fit. The designs are small and awkward on
purpose. A fit that raises FitError is counted as failed.

Name the designs to run; by default all run.
"""

import argparse
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from netlab import FitError, spatial
from netlab.spatial.families import Outcome
from netlab.spatial.neighbours import scaled_icar

SLOPE = 0.4
# A table with the effects' sum in "effect", its terms, their true values, and the fit's options.
type Effects = tuple[pd.DataFrame, str, dict[str, float], dict]


def groups(rng: np.random.Generator, first: int, second: int, sd: float) -> Effects:
    a, b = np.divmod(np.arange(first * second), second)
    effect = rng.normal(0, sd, first)[a] + rng.normal(0, 0.3, second)[b]
    table = pd.DataFrame({"a": a, "b": b, "effect": effect})
    return table, "(1|a) + (1|b)", {"sd(a)": sd, "sd(b)": 0.3}, {}


def process(
    rng: np.random.Generator, noise: float, kernel: str, apart: float = 0, sd: float = 0.7
) -> Effects:
    points = rng.uniform(0, 10, (38, 2)) + apart * (np.arange(38) % 2)[:, None]
    K = sd**2 * spatial.kernel(cdist(points, points), 3.0**-2, kernel)
    effect = np.linalg.cholesky(K + (noise**2 + 1e-9) * np.eye(38)) @ rng.normal(size=38)
    table = pd.DataFrame({"east": points[:, 0], "north": points[:, 1], "effect": effect})
    truth = {"sd(gp)": sd, "range": 3} | ({"sd(place)": noise} if noise else {})
    return table, f"gp(east, north, kernel={kernel!r})", truth, {}


def areas(rng: np.random.Generator) -> Effects:
    graph = nx.disjoint_union_all([nx.grid_2d_graph(5, 6), nx.path_graph(5), nx.empty_graph(3)])
    smooth = rng.multivariate_normal(np.zeros(38), scaled_icar(graph)[0], method="eigh")
    table = pd.DataFrame({"effect": 0.6 * (0.7**0.5 * smooth + 0.3**0.5 * rng.normal(size=38))})
    return table, "bym2()", {"sd(bym2)": 0.6, "share": 0.7}, {"neighbours": graph}


def arriving(rng: np.random.Generator) -> Effects:
    """A species that is absent for the first half of a survey."""
    table, terms, _, options = groups(rng, 10, 12, 0.7)
    table["effect"] += 8 * np.minimum(table["b"] / 11 - 0.8, 0)
    return table, f"b + I(b**2) + {terms}", {"sd(a)": 0.7}, options


DESIGNS = {  # the effects, the family, the intercept and the dispersion
    "few_groups": (partial(groups, first=4, second=6, sd=0.5), "gaussian", 0, 1),
    "binary": (partial(groups, first=15, second=6, sd=1), "binomial", -1, 0),
    "overdispersed": (partial(groups, first=6, second=6, sd=0.5), "negative_binomial", 2, 0.4),
    "zero_inflated": (partial(groups, first=12, second=8, sd=0.5), "poisson", 1, 0),
    "occupancy": (partial(groups, first=10, second=6, sd=0.5), "binomial", 0, 0),
    "arriving": (arriving, "negative_binomial", 1, 0.3),
    "noisy_places": (partial(process, noise=0.5, kernel="squared_exponential"), "poisson", 2, 0),
    "two_plots": (partial(process, noise=0.1, kernel="matern32", apart=30_000), "poisson", 2, 0),
    "clustered": (partial(process, noise=0.2, kernel="exponential", sd=1.4), "poisson", 3.5, 0),
    "kriging": (partial(process, noise=0, kernel="squared_exponential"), "gaussian", 5, 0.2),
    "islands": (areas, "poisson", 1, 0),
}


def replicate(name: str, seed: int) -> dict[str, float]:
    """Fit one simulated table. Return the share of each kind of interval that holds the truth."""
    effects, family, intercept, dispersion = DESIGNS[name]
    table, terms, truth, options = effects(rng := np.random.default_rng(seed))
    table["x"], visits, zero = rng.normal(size=len(table)), 1, None
    if name == "zero_inflated":
        options, zero = {"zero_inflation": "~ 1"}, np.array(-1.0)
    if name == "occupancy":
        table["visits"] = visits = 4
        options, zero = {"zero_inflation": "~ 1", "trials": "visits"}, np.array(-0.5)
    eta = (intercept + SLOPE * table["x"] + table["effect"]).to_numpy()
    outcome = Outcome(family, eta, dispersion, visits, zero)
    y, blank = outcome.random(rng), rng.permutation(len(table)) < len(table) / 5
    table["y"] = np.where(blank, np.nan, y)
    try:
        fit = spatial.fit(table, f"y ~ x + {terms}", family=family, seed=rng, chains=2, **options)
    except FitError:
        return {}
    bounds, rows, expected = fit.summary(), fit.predict(seed=rng), outcome.expected()
    covered = {
        parameter: float(bounds.loc[parameter, "2.5%"] < value < bounds.loc[parameter, "97.5%"])
        for parameter, value in {"x": SLOPE, **truth}.items()
    }
    fitted = rows.expected_low.le(expected) & rows.expected_high.ge(expected)
    predicted = rows.outcome_low.le(y) & rows.outcome_high.ge(y)
    return covered | {"rows": fitted[~blank].mean(), "blanks": predicted[blank].mean()}


def line(name: str, results: list[dict[str, float]]) -> str:
    shares = pd.DataFrame(results).mean()
    spreads = shares.drop(["x", "rows", "blanks"])
    cells = [name, len(results), results.count({}), f"{shares['x']:.1%}", f"{spreads.mean():.1%}"]
    cells += [f"{spreads.min():.1%}, {spreads.idxmin()}"]
    cells += [f"{shares['rows']:.1%}", f"{shares['blanks']:.1%}"]
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", choices=list(DESIGNS))
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--quick", action="store_true", help="5 replicates")
    given = parser.parse_args()
    print("| Design | Fits | Failed | Slope | Spreads | Worst | Rows | Blanks |\n|" + "---|" * 8)
    seeds = range(5 if given.quick else given.replicates)
    for design in given.designs or DESIGNS:
        print(line(design, [replicate(design, seed) for seed in seeds]), flush=True)
