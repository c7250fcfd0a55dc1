"""Time netlab.spatial beside rstanarm, glmmTMB, JAGS and the plain Stan program, and at scale.

groups, site_year, islands: the smallest bulk effective sample size among the coefficients and
    standard deviations, per CPU second. For netlab that counts the whole Python call and its
    CmdStan processes, once compiled and imported. For R it counts the fit, but not R's start.
    rstanarm runs with its defaults, and glmmTMB's CPU seconds for its point estimate are shown
    beside it. netlab was tuned on the ticks, and not on the other group models. JAGS gets its best
    form: the glm module, a site effect written as mu + b[i], a log link, and a start near the
    answer. The last two parts give the median over nine seeds.
ticks, meuse, jays, survey, dispersed, rows, short, points: the time and memory of one fit. survey
    is a Poisson model of 500 sites by 100 years and dispersed the default negative binomial, rows
    has 50,000 rows in 2,000 groups, short has 500 places with a short range, and points has 3,000.
    Memory is the peak of Python and its children.

Name the parts to run; by default all run. R comes from the environment in --peers.
"""

import argparse
import io
import os
import subprocess
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from time import perf_counter

import arviz as az
import numpy as np
import pandas as pd
import psutil
from scipy.spatial.distance import cdist
from scipy.special import expit

from netlab import datasets, spatial
from netlab.spatial import stan

SURVEY = Path(__file__).parents[1] / "tests" / "spatial" / "reference" / "site_year.csv"

POISSON = {"family": "poisson", "priors": {"mu": (0, 10), "sd_site": 2, "sd_year": 1}}

JAGS = """
suppressMessages({library(rjags); load.module("glm")})
given <- commandArgs(TRUE); d <- read.csv(given[1]); seed <- as.integer(given[2])
code <- "model {
  mu ~ dnorm(0, 0.01); sd_site ~ dunif(0, 2); sd_year ~ dunif(0, 1)
  for (k in 1:3) { beta[k] ~ dnorm(0, 0.01) }
  for (i in 1:50) { b[i] ~ dnorm(0, pow(sd_site, -2)) }
  for (t in 1:36) { e[t] ~ dnorm(0, pow(sd_year, -2)) }
  for (n in 1:length(count)) {
    log(m[n]) <- mu + b[site[n]] + beta[1]*x[n] + beta[2]*x[n]^2 + beta[3]*x[n]^3 + e[year[n]]
    count[n] ~ dpois(m[n])
  }
}"
starts <- lapply(1:4, function(chain) list(mu = 4.2, beta = c(2, 0.1, -1.7), sd_site = 0.5,
  sd_year = 0.2, .RNG.name = "base::Mersenne-Twister", .RNG.seed = 4 * seed + chain))
used <- system.time({
  model <- jags.model(textConnection(code), c(d, list(x = (d$year - 18) / 18)), starts,
                      n.chains = 4, n.adapt = 0, quiet = TRUE)
  adapt(model, 250, progress.bar = "none", end.adaptation = TRUE)
  draws <- coda.samples(model, c("mu", "beta", "sd_site", "sd_year"), 1000, progress.bar = "none")
})
cat(sum(used[1:2]), "\\n"); write.csv(as.matrix(draws), row.names = FALSE)
"""


RSTANARM = """
suppressMessages({library(rstanarm); library(glmmTMB)})
given <- commandArgs(TRUE); d <- read.csv(given[1]); f <- as.formula(given[2])
point <- system.time(glmmTMB(f, d, family = get(given[3])))
sink(nullfile())
used <- system.time(fit <- if (given[3] == "gaussian") stan_lmer(f, d, seed = 1, refresh = 0) else
  stan_glmer(f, d, family = get(given[3]), seed = 1, refresh = 0))
sink()
draws <- as.matrix(fit); draws <- draws[, !startsWith(colnames(draws), "b[")]
cat(sum(used[1:2]), sum(point[1:2]), "\\n"); write.csv(draws, row.names = FALSE)
"""


def cpu() -> float:
    return sum(os.times()[:4])


def rate(sample: Callable, names: list[str]) -> float:
    start = cpu()
    trace = sample()
    used = cpu() - start
    return min(float(az.ess(trace.posterior[name]).min()) for name in names) / used


def in_r(peers: Path, script: str, *arguments: object) -> tuple[list[float], float]:
    """Run a script that prints CPU times and four chains. Return those and the least ESS."""
    command = [str(peers / "bin" / "Rscript"), "-", *map(str, arguments)]
    said = subprocess.run(command, input=script, text=True, stdout=subprocess.PIPE, check=True)
    used, table = said.stdout.split("\n", 1)
    draws = pd.read_csv(io.StringIO(table))
    least = min(az.ess(draws[name].to_numpy().reshape(4, -1)) for name in draws)
    return list(map(float, used.split())), least


def group_models() -> dict[str, tuple[pd.DataFrame, str, str]]:
    """Return the ticks, and simulated tables of common shapes, with their formulas and families."""
    rng = np.random.default_rng(1)

    def table(n: int, first: int, second: int) -> tuple[pd.DataFrame, np.ndarray]:
        a, b = rng.choice(first, n, p=rng.dirichlet(np.ones(first))), rng.integers(second, size=n)
        x = rng.normal(size=n)
        eta = 0.5 * x + rng.normal(0, 0.4, first)[a]
        return pd.DataFrame({"a": a, "b": b, "x": x}), eta

    (houses, level), (answers, ease), (people, own) = (
        table(900, 85, 1),
        table(600, 40, 15),
        table(200, 20, 1),
    )
    houses["y"] = rng.normal(level, 0.8)
    answers["y"] = rng.binomial(1, expit(ease + rng.normal(size=15)[answers["b"]]))
    people["y"] = rng.normal(own + rng.normal(0, 0.5, 20)[people["a"]] * people["x"], 0.5)
    ticks = datasets.ticks().assign(year=lambda t: "y" + t["year"].astype(str))
    return {
        "intercepts": (houses, "y ~ x + (1|a)", "gaussian"),
        "slopes": (people, "y ~ x + (1|a) + (0 + x|a)", "gaussian"),
        "crossed": (answers, "y ~ x + (1|a) + (1|b)", "binomial"),
        "ticks": (ticks, "ticks ~ year + height + (1|chick) + (1|brood) + (1|location)", "poisson"),
    }


def groups(peers: Path, quick: bool) -> None:
    print(
        "| Effective draws per CPU second | netlab | rstanarm | Ratio | netlab, CPU s | glmmTMB |"
    )
    print("|" + "---|" * 6)
    ratios = []
    for name, (table, formula, family) in list(group_models().items())[: 3 if quick else None]:
        start = cpu()
        fit = spatial.fit(table, formula, family=family, seed=1)
        used = cpu() - start
        with TemporaryDirectory() as folder:
            table.to_csv(file := Path(folder, "table.csv"), index=False)
            (seconds, point), least = in_r(peers, RSTANARM, file, formula, family)
        ours, theirs = fit.summary()["ess"].min() / used, least / seconds
        ratios.append(ours / theirs)
        cells = f"{ours:,.0f} | {theirs:,.1f} | {ratios[-1]:.1f} | {used:.1f} | {point:.1f}"
        print(f"| {name} | {cells} |", flush=True)
    print(f"\nGeometric mean: {geometric_mean(ratios):.1f}. The targets are 10, and 4 on each.\n")


def site_year(seed: int, peers: Path) -> tuple[float, float]:
    table, names = pd.read_csv(SURVEY), ["mu", "beta", "sd_site", "sd_year"]
    ours = rate(lambda: spatial.fit_site_year(table, **POISSON, seed=seed).trace, names)
    (used,), least = in_r(peers, JAGS, SURVEY, seed)
    return ours, least / used


def islands(seed: int, peers: Path) -> tuple[float, float]:
    table, d, X = datasets.islands(), datasets.island_distances(), ["log_population"]
    data = {"N": 10, "P": 1, "count": table["tools"], "X": table[X], "D": spatial.embed(d)}
    names = ["intercept", "beta", "etasq", "rhosq"]
    priors = {"intercept": (0, 10), "beta": (0, 1), "etasq": 1, "rhosq": 1, "jitter": 0.01}
    model = {"distances": d, "priors": priors, "seed": seed}
    ours = rate(lambda: spatial.fit_gp(table, "tools", X, **model).trace, names)
    return ours, rate(lambda: stan.sample("gp_plain", data, seed=seed, check=False), names)


def survey(quick: bool, family: str = "poisson") -> Callable:
    table = spatial.simulate_site_year(*((60, 40) if quick else (500, 100)), seed=1)
    return lambda: spatial.fit_site_year(table, family=family, seed=1)


def ticks(quick: bool) -> Callable:
    table, formula, family = group_models()["ticks"]
    return lambda: spatial.fit(table, formula, family=family, seed=1)


def meuse(quick: bool) -> Callable:
    formula = "log(zinc) ~ sqrt(distance) + gp(x, y, kernel='exponential')"
    return lambda: spatial.fit(datasets.meuse(), formula, family="gaussian", seed=1)


def rows(quick: bool) -> Callable:
    n, rng = 2500 if quick else 50_000, np.random.default_rng(1)
    table = pd.DataFrame({"x": rng.normal(size=n), "group": rng.integers(n // 25, size=n)})
    table["count"] = rng.poisson(np.exp(0.3 * table.x + rng.normal(0, 0.5, n)[table.group]))
    return lambda: spatial.fit(table, "count ~ x + (1|group)", family="poisson", seed=1)


def jays(quick: bool) -> Callable:
    table, cover = datasets.scrub_jays(), ["elevation", "forest", "chaparral"]
    table = table.iloc[::15] if quick else table
    return lambda: spatial.fit_gp(table, "count", cover, coordinates=["x", "y"], seed=1)


def points(quick: bool, places: int = 3000, share: float = 0.2) -> Callable:
    """Simulate counts near 3, from a process whose range is this share of the square's side."""
    n, rng = 100 if quick else places, np.random.default_rng(1)
    xy, cover = rng.uniform(0, 7, (n, 2)), rng.normal(size=n)
    root = np.linalg.cholesky(
        0.5 * spatial.kernel(cdist(xy, xy), (7 * share) ** -2) + 0.01 * np.eye(n)
    )
    count = rng.poisson(np.exp(1 + 0.3 * cover + root @ rng.normal(size=n)))
    table = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "cover": cover, "count": count})
    return lambda: spatial.fit_gp(table, "count", ["cover"], coordinates=["x", "y"], seed=1)


def measure(fit: Callable) -> str:
    peak, done, me = [0], threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.1):
            family = [me, *me.children(recursive=True)]
            try:
                peak[0] = max(peak[0], sum(process.memory_info().rss for process in family))
            except psutil.NoSuchProcess:
                continue

    threading.Thread(target=watch, daemon=True).start()
    wall, used = perf_counter(), cpu()
    result = fit()
    wall, used = perf_counter() - wall, cpu() - used
    done.set()
    ess = result.summary()["ess"].min()
    return f"{len(result.data):,} | {wall:.0f} | {used:.0f} | {peak[0] / 1e6:,.0f} | {ess:,}"


def main() -> None:
    races = {"site_year": (site_year, "JAGS", 15), "islands": (islands, "plain Stan", 10)}
    sizes = {"ticks": (ticks, "10 s"), "meuse": (meuse, "10 s"), "jays": (jays, "")}
    sizes |= {"survey": (survey, "30 s"), "rows": (rows, "120 s, 1 GB")}
    sizes |= {
        "dispersed": (partial(survey, family="auto"), "120 s, 1 GB"),
        "short": (partial(points, places=500, share=0.05), "96 s"),
        "points": (points, "60 s"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=["groups", *races, *sizes])
    parser.add_argument("--peers", type=Path, default=os.environ.get("NETLAB_PEERS"))
    parser.add_argument("--quick", action="store_true", help="one seed, and small problems")
    given = parser.parse_args()
    parts = given.parts or ["groups", *races, *sizes]
    if {"groups", "site_year"} & set(parts) and given.peers is None:
        parser.error("groups and site_year need R: name its environment with --peers.")
    for program in ["site_year", "regression", "gp_plain"]:
        stan.executable(program)
    warm = spatial.simulate_site_year(10, 10, seed=0)  # for the late imports
    spatial.fit(warm, "count ~ (1|site)", family="negative_binomial", seed=0)

    if "groups" in parts:
        groups(given.peers, given.quick)
    if chosen := [name for name in races if name in parts]:
        print("| Effective draws per CPU second | netlab | Peer | Ratio | Target |\n|" + "---|" * 5)
    for name in chosen:
        race, peer, target = races[name]
        runs = [race(seed, given.peers) for seed in range(1, 2 if given.quick else 10)]
        ours, theirs = map(median, zip(*runs, strict=True))
        print(f"| {name} | {ours:,.0f} | {theirs:,.0f} ({peer}) | {ours / theirs:.1f} | {target} |")
    if chosen := [name for name in sizes if name in parts]:
        print("\n| Fit | Rows | Seconds | CPU seconds | MB | Least ESS | Target |\n|" + "---|" * 7)
    for name in chosen:
        prepare, limit = sizes[name]
        print(f"| {name} | {measure(prepare(given.quick))} | {limit} |", flush=True)


if __name__ == "__main__":
    main()
