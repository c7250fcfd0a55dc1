"""Repeat a design and an estimator many times, and hold the results against the truth."""

import pickle
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from netlab.errors import listing, whole_number
from netlab.graphs import Seed
from netlab.results import Result, progress_bar
from netlab.sampling.designs import vertices
from netlab.sampling.population import Population, Where
from netlab.sampling.sample import Sample

type Design = Callable[..., Sample]
type Estimator = Callable[[Sample], Any]


def study(
    graph: nx.Graph,
    design: Design,
    estimator: Estimator,
    replicates: int = 1000,
    seed: Seed = None,
    executor: Executor | None = None,
    *,
    batches: int = 16,
    progress: bool = True,
) -> pd.DataFrame:
    """Run ``estimator(design(graph, seed=...))`` for so many ``replicates``, a row for each.

    The estimator returns a dict of columns, or a number for the column "estimate". Each replicate
    has its own random generator, so any ``executor`` gives the same table as none. An executor is
    sent the graph with each of ``batches`` tasks. A progress bar appears if it is slow.

    >>> study(nx.complete_graph(9), partial(vertices, n=3), lambda sample: sample.m, 2, seed=1)
               estimate
    replicate
    0                 3
    1                 3
    """
    if not callable(design) or not callable(estimator):
        raise ValueError(
            "The design and the estimator must be functions, as in "
            "study(graph, functools.partial(sampling.vertices, n=30), sampling.mean_degree)."
        )
    seeds = np.random.default_rng(seed).integers(2**63, size=whole_number("replicates", replicates))
    # A view is slow to read, and cannot be sent to a worker.
    population = Population.of(graph.copy() if nx.is_frozen(graph) else graph)
    if executor is None:
        rows = _replicates(population, design, estimator, seeds)
    else:
        if isinstance(executor, ProcessPoolExecutor):
            _require_importable(design, estimator)
        shares = np.array_split(seeds, min(whole_number("batches", batches), replicates))
        task = partial(_batch, population, design, estimator)
        rows = chain.from_iterable(executor.map(task, shares))
    if progress:
        rows = iter(progress_bar("Replicates", rows, replicates))
    return pd.DataFrame(list(rows)).rename_axis("replicate")


def _replicates(
    population: Population, design: Design, estimator: Estimator, seeds: np.ndarray
) -> Iterator[dict[str, Any]]:
    held = population.held_still()
    for k, seed in enumerate(seeds.tolist()):
        sample = design(held.graph, seed=np.random.default_rng(seed))
        if k in (0, len(seeds) - 1):  # a look at every vertex costs more than a replicate
            held.require_unedited()
        row = estimator(sample)
        if isinstance(row, dict | Mapping | pd.Series):
            yield dict(row)
        elif isinstance(row, Real | np.bool_):
            yield {"estimate": row}
        else:
            raise ValueError(
                f"The estimator must return a number or a dict, not {type(row).__name__}. "
                "From a table, return one row or one column."
            )


def _batch(*job: Any) -> list[dict[str, Any]]:
    return list(_replicates(*job))


def _require_importable(*functions: Callable) -> None:
    try:
        pickle.dumps(functions)
    except (pickle.PicklingError, AttributeError) as error:
        raise ValueError(
            "A process pool cannot be sent a lambda or a nested function. Use "
            "functools.partial and functions from a module, or Dask's client.get_executor()."
        ) from error


def truth(graph: nx.Graph, estimator: Estimator, where: Where = None) -> Any:
    """Return what an estimator gives when it sees the whole graph, or the whole of a group.

    ``where`` picks the group, as in ``vertices``.

    >>> from netlab.sampling import triangles
    >>> truth(nx.complete_graph(4), triangles)
    4.0
    """
    if where is not None:
        graph = vertices(graph, len(Population.of(graph).group(where)), where).graph
    found = estimator(vertices(Population.of(graph).held_still().graph, len(graph), seed=0))
    return found.get("estimate", found) if hasattr(found, "get") else found


@dataclass(frozen=True, repr=False, eq=False)
class Assessment(Result):
    """Studies, by name, and the truth that each was aiming at."""

    studies: dict[str, pd.DataFrame]
    truths: dict[str, float]

    def summary(self) -> pd.DataFrame:
        """Return the bias with its Monte Carlo error, the spread, the error and the coverage."""
        rows = {}
        for name, table in self.studies.items():
            target, estimate = self.truths[name], table["estimate"].astype(float)
            rows[name] = {
                "truth": target,
                "mean": estimate.mean(),
                "bias": estimate.mean() - target,
                "bias_se": estimate.sem(),
                "sd": estimate.std(),
                "rmse": ((estimate - target) ** 2).mean() ** 0.5,
            }
            if {"low", "high"} <= set(table):
                slack = 1e-12 * abs(target)  # an exact answer may differ in its last digit
                covered = (table["low"] <= target + slack) & (target - slack <= table["high"])
                rows[name]["coverage"] = covered[estimate.notna()].mean()
        return pd.DataFrame.from_dict(rows, orient="index")

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw where each study's estimates fell, against its truth."""
        from netlab.plots.sampling import estimates

        return estimates(self.studies, self.truths, ax=ax, **options)

    def _title(self) -> str:
        return "Estimates against the truth"

    def _notes(self) -> list[str]:
        return [
            f"{name}: {missing:,} of {len(table):,} replicates gave no estimate, and are left out."
            for name, table in self.studies.items()
            if (missing := table["estimate"].isna().sum())
        ]


def assess(
    results: pd.DataFrame | Mapping[str, pd.DataFrame], truth: float | Mapping[str, float]
) -> Assessment:
    """Find the bias, error and coverage of the ``results`` of one study, or of a dict of them.

    ``truth`` is one number, or a dict with a number for each study.
    """
    studies = {"study": results} if isinstance(results, pd.DataFrame) else dict(results)
    truths = dict(truth) if isinstance(truth, Mapping) else dict.fromkeys(studies, truth)
    for name, table in studies.items():
        if "estimate" not in table:
            raise ValueError(
                f"{name!r} has no column 'estimate', only {listing(table)}. Rename one of them."
            )
        if not isinstance(truths.get(name), Real):
            raise ValueError(f"The truth for {name!r} must be a number, as from sampling.truth().")
    return Assessment(studies, truths)
