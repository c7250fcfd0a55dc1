"""Areas joined by a neighbour graph: Moran's I, and the BYM2 model of their counts."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from xarray import DataTree

from netlab.errors import listing, whole_number
from netlab.graphs import Seed
from netlab.results import Result
from netlab.spatial import sampling
from netlab.spatial.kriging import krige
from netlab.spatial.model import Model, Rows
from netlab.spatial.neighbours import Areas, as_graph, scaled_icar
from netlab.spatial.priors import changed

type ByArea = pd.Series | Mapping[Hashable, float]

NAMES = {"intercept": "Intercept", "sigma": "sd(bym2)"}  # in the regression


def morans_i(graph: Any, values: ByArea, weight: str | None = "weight") -> float:
    """Return Moran's I: the weighted mean product of neighbours' deviations, over the variance.

    Parameters
    ----------
    graph
        A networkx graph, directed or not, or a PySAL graph.
    values
        Matched to the vertices by label.
    weight
        The edges' attribute. An edge without it has weight 1, as do all edges with None.

    Examples
    --------
    >>> morans_i(nx.cycle_graph(4), {0: 1, 1: 5, 2: 1, 3: 5})
    -1.0
    """
    W, z = _standardised(graph, values, weight)
    return float(z @ W @ z)


@dataclass(frozen=True, repr=False, eq=False)
class MoranTest(Result):
    """Moran's I of the values as ``observed``, and of each shuffle of them, in ``null``."""

    observed: float
    null: np.ndarray

    @property
    def p_value(self) -> float:
        """The share of arrangements, the real one included, whose I is at least as large."""
        return float((1 + np.sum(self.null >= self.observed - 1e-12)) / (1 + len(self.null)))

    def summary(self) -> pd.DataFrame:
        """Return I, the mean and the 95% range of the shuffles, and the p-value."""
        row = [
            self.observed,
            self.null.mean(),
            *np.quantile(self.null, [0.025, 0.975]),
            self.p_value,
        ]
        return pd.DataFrame([row], ["Moran's I"], ["observed", "shuffled", "2.5%", "97.5%", "p"])

    def _title(self) -> str:
        return f"Moran's I against {len(self.null):,} shuffles of the values"

    def _notes(self) -> list[str]:
        return ["The p-value is one-sided: it is small when neighbours are alike."]


def morans_test(
    graph: Any,
    values: ByArea,
    weight: str | None = "weight",
    *,
    permutations: int = 999,
    seed: Seed = None,
) -> MoranTest:
    """Test `morans_i` by shuffling the values among the vertices.

    Shuffles suppose that any value could have fallen anywhere. Rates from areas of very different
    sizes break that, and so do residuals: simulate those from their model.

    ``permutations`` is the number of shuffles, and ``weight`` is as in ``morans_i``.

    >>> morans_test(nx.path_graph(20), {k: k for k in range(20)}, seed=1).p_value
    0.001
    """
    (W, z), rng = _standardised(graph, values, weight), np.random.default_rng(seed)
    shuffles = (rng.permutation(z) for _ in range(whole_number("permutations", permutations)))
    return MoranTest(float(z @ W @ z), np.array([x @ (W @ x) for x in shuffles]))


def _standardised(
    graph: Any, values: ByArea, weight: str | None
) -> tuple[sparse.sparray, np.ndarray]:
    """Return weights that add up to 1, and values with mean 0 and variance 1."""
    graph = as_graph(graph)
    x, weights = _by_area(graph, values, "values"), list(graph.edges(data=weight or "", default=1))
    if not weights or not np.ptp(x):
        raise ValueError("Moran's I needs a graph with an edge, and values that are not all equal.")
    if weight and (
        bad := [e[:2] for e in weights if isinstance(e[2], str) or not 0 <= e[2] < np.inf]
    ):
        raise ValueError(f"The {weight!r} of {listing(bad)} must be a finite number, 0 or more.")
    W = nx.to_scipy_sparse_array(graph, weight=weight, dtype=float)
    return W / W.sum(), (x - x.mean()) / x.std()


def sample_bym2(
    graph: Any,
    counts: ByArea,
    expected: ByArea,
    covariates: pd.DataFrame | None = None,
    *,
    priors: Mapping[str, Any] | None = None,
    seed: Seed = None,
    **options: Any,
) -> DataTree:
    """Sample the BYM2 model of counts, and return the variables of ``stan/bym2.stan``, by area.

    A count is Poisson, with mean ``expected * exp(log_risk)``. This is `netlab.spatial.fit` with a
    bym2() term, under a textbook's names: ``sigma`` is sd(bym2). Covariates are standardised, so
    ``beta`` is per standard deviation.

    ``counts`` and ``covariates`` have a row for each area. ``priors`` changes the defaults for
    "intercept", "beta", "sigma" and "share", and the options are those of `stan.sample`.
    """
    graph = as_graph(graph)
    space = Areas.of(graph, None)
    y, exposure = _by_area(graph, counts, "counts"), _by_area(graph, expected, "expected")
    _refuse(graph, (y < 0) | (y % 1 != 0), "counts needs a whole number, 0 or more,")
    _refuse(graph, exposure <= 0, "expected needs a number above 0")
    if not y.any():
        raise ValueError("counts has no number above 0, so there is no risk to estimate.")
    given = pd.DataFrame(covariates)
    X = pd.DataFrame({k: _by_area(graph, x, repr(k)) for k, x in given.items()}, range(len(y)))
    if len(constant := X.columns[X.nunique() == 1]):
        raise ValueError(f"{listing(constant)} is the same in every area. Leave it out.")
    X = ((X - X.mean()) / X.std(ddof=0)).rename(columns=lambda name: f"beta[{name}]")

    rows = replace(Rows.of_counts(X, exposure), space=space, place=np.arange(len(y)))
    model = Model.with_defaults("poisson", rows, y)
    ours = {to: name for name, to in NAMES.items()}
    chosen = changed({ours.get(name, name): p for name, p in model.priors.items()}, priors)
    model = model.with_priors({NAMES.get(name, name): p for name, p in chosen.items()})
    rng, settings = np.random.default_rng(seed), sampling.run_settings(model) | options
    trace = sampling.sample(model, rng, settings)[0]

    found = trace["posterior"].dataset
    effect, coefficients = found["effect(bym2)"].values, sampling.stacked(trace, rows.X)
    sigma, share = (
        found[name].values if name in found else np.full(effect.shape[:2], model.priors[name].upper)
        for name in ["sd(bym2)", "share"]
    )
    posterior = {"intercept": coefficients[..., 0], "beta": coefficients[..., 1:]}
    posterior |= {"sigma": sigma, "share": share, **_parts(graph, space, effect, sigma, share, rng)}
    posterior |= {"effect": effect, "log_risk": coefficients @ rows.X.to_numpy().T + effect}
    dims = {name: ["area"] for name in ["icar", "noise", "smooth", "effect", "log_risk"]}
    coords = {"area": list(graph), "covariate": given.columns}
    return sampling.restated(trace, posterior, dims | {"beta": ["covariate"]}, coords)


def _parts(
    graph: nx.Graph,
    space: Areas,
    effect: np.ndarray,
    sigma: np.ndarray,
    share: np.ndarray,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Split each draw of the effects into its smooth part and its noise, as kriging would."""
    total, every = np.concatenate(effect), np.arange(len(graph))
    # A part that a prior holds at 0 is given a trace of variance, so that it keeps its own prior.
    a, b = (np.maximum(sigma**2 * part, 1e-12).ravel() for part in (share, 1 - share))
    smooth = krige(space, every, every, total, (a, b), np.ones(len(a)), rng, False)[2]
    noise, smooth = (total - smooth) / b[:, None] ** 0.5, smooth / a[:, None] ** 0.5
    # Before centring, each component but an island has a level, of which the counts say nothing.
    component = connected_components(nx.to_scipy_sparse_array(graph, weight=None), False)[1]
    size, first = np.bincount(component), np.unique(component, return_index=True)[1]
    level = np.where(size > 1, rng.normal(0, size**-0.5, (len(a), len(size))), smooth[:, first])
    icar = smooth * scaled_icar(graph)[1] ** 0.5 + (level * (size > 1))[:, component]
    parts = {"icar": icar, "noise": noise, "level": level, "smooth": smooth}
    return {name: draws.reshape(*sigma.shape, -1) for name, draws in parts.items()}


def _by_area(graph: nx.Graph, values: ByArea, name: str) -> np.ndarray:
    if not isinstance(values, pd.Series | Mapping):
        raise ValueError(f"{name} must be a Series or a dict, labelled like the graph's vertices.")
    labelled = dict(values.items())
    if len(labelled) < len(values):
        raise ValueError(f"{name} repeats a label. Give one value for each area.")
    if strangers := [label for label in labelled if label not in graph]:
        raise ValueError(
            f"{name} has {listing(strangers)}, but the graph's vertices are {listing(graph, 3)}. "
            "Check the spelling, or add an island with graph.add_node()."
        )
    ordered = pd.to_numeric(pd.Series([labelled.get(area) for area in graph]), errors="coerce")
    numbers = ordered.to_numpy(float)
    _refuse(graph, ~np.isfinite(numbers), f"{name} needs a finite number")
    return numbers


def _refuse(graph: nx.Graph, wrong: np.ndarray, need: str) -> None:
    if wrong.any():
        areas = [area for area, fault in zip(graph, wrong, strict=True) if fault]
        raise ValueError(f"{need} for {listing(areas)}.")
