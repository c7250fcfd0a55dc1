"""Summaries of a network, and comparisons of them with random graphs.

A summary means little alone: some reciprocity and some closed triangles arise by chance.
``compare`` sets any statistic beside its distribution over graphs that share the observed
graph's number of edges, its dyad census or its degrees, and are otherwise uniformly random.
``qap`` regresses the ties on covariates of the pairs, and ``pairs`` lists those.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import nan
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from netlab.er import random_pairs
from netlab.errors import suggestion
from netlab.graphs import Network, Seed, with_ties
from netlab.pair_regression import QAP, pairs, qap
from netlab.results import Result
from netlab.triads import TRIADS, census, matrix, triangles

__all__ = [
    "TRIADS",
    "QAP",
    "Comparison",
    "compare",
    "dyad_census",
    "pairs",
    "qap",
    "random_graphs",
    "reciprocity",
    "summary",
    "transitivity",
    "triad_census",
]

BASELINES = {"edges": "number of edges", "dyads": "dyad census", "degrees": "degrees"}


def summary(graph: nx.Graph) -> pd.Series:
    """Return a graph's size, density, reciprocity (if directed), transitivity and connectedness.

    The density is the share of observed pairs that are tied. Components ignore direction. Two
    modes have no triangles, so they get the share of three-paths that lie on a four-cycle.

    >>> summary(nx.path_graph(5))["density"]
    0.4
    """
    network = Network.of(graph)
    values = {"nodes": network.n}
    if network.mode is not None:
        values["first mode"], values["second mode"] = np.bincount(network.mode).tolist()
    values["edges"] = len(network.edges)
    if len(network.unobserved):
        values["unobserved pairs"] = len(network.unobserved)
    shares = {"density": _share(len(network.edges), network.pairs - len(network.unobserved))}
    if network.directed:
        shares["reciprocity"] = _reciprocity(network)
    if network.mode is None:
        shares["transitivity"] = _transitivity(network)
    else:
        shares["four-cycle closure"] = _closed_three_paths(network)
    _, component = csgraph.connected_components(matrix(network, network.edges), directed=False)
    sizes = np.bincount(component).tolist()
    parts = {"components": len(sizes), "largest component": max(sizes, default=0)}
    return pd.Series(values | shares | parts | {"isolates": sizes.count(1)}, dtype=object)


def dyad_census(graph: nx.Graph) -> pd.Series:
    """Count the pairs of nodes with two arcs (mutual), one (asymmetric) and none (null).

    An undirected edge counts as mutual. A pair with an unobserved arc is left out.

    >>> dyad_census(nx.DiGraph([(1, 2), (1, 3), (3, 1)])).to_dict()
    {'mutual': 1, 'asymmetric': 1, 'null': 1}
    """
    return _dyad_census(Network.of(graph))


def _dyad_census(network: Network) -> pd.Series:
    arcs, unknown = matrix(network, network.edges), matrix(network, network.unobserved)
    unknown = unknown.maximum(unknown.T)
    mutual = arcs.multiply(arcs.T).sum() // 2
    asymmetric = arcs.sum() - 2 * mutual - arcs.multiply(unknown).sum()
    null = network.pairs // (1 + network.directed) - unknown.sum() // 2 - mutual - asymmetric
    return pd.Series({"mutual": mutual, "asymmetric": asymmetric, "null": null}, name="dyads")


def reciprocity(graph: nx.DiGraph) -> float:
    """Return the share of arcs that are returned, among those whose reverse was observed.

    >>> reciprocity(nx.DiGraph([(1, 2), (2, 1), (1, 3), (1, 4)]))
    0.5
    """
    return _reciprocity(Network.of(graph))


def _reciprocity(network: Network) -> float:
    if not network.directed:
        raise ValueError("Reciprocity needs a directed graph: every undirected edge is mutual.")
    mutual, asymmetric, _ = _dyad_census(network)
    return _share(2 * mutual, 2 * mutual + asymmetric)


def transitivity(graph: nx.Graph) -> float:
    """Return the share of paths i -> j -> k, through three nodes, that have the shortcut i -> k.

    A path whose shortcut is unobserved is left out. On an undirected graph this is networkx's
    ``transitivity``. On a directed graph networkx divides by pairs of outgoing arcs, not paths.

    >>> transitivity(nx.DiGraph([(1, 2), (2, 3), (1, 3), (3, 4)]))
    0.333...
    """
    return _transitivity(Network.one_mode(graph, "Transitivity"))


def _transitivity(network: Network) -> float:
    arcs = matrix(network, network.edges)
    closed = triangles(arcs)
    shortcuts = {"030T": 1, "120C": 1, "120D": 2, "120U": 2, "210": 3, "300": 6}
    paths = arcs.sum(axis=0) @ arcs.sum(axis=1) - arcs.multiply(arcs.T).sum()
    if len(network.unobserved):
        paths -= (matrix(network, network.unobserved).T @ arcs).multiply(arcs.T).sum()
    return _share(sum(closed[name] * count for name, count in shortcuts.items()), paths)


def triad_census(graph: nx.Graph) -> pd.Series:
    """Count the triples of nodes of each of the 16 kinds, named as in networkx.

    An undirected graph has four kinds: 003, 102, 201 and 300, with 0 to 3 edges. Only triangles
    are searched for, and the rest follows from the degrees, so that this suits repeated use.

    >>> triad_census(nx.star_graph(3)).to_dict()
    {'003': 1, '102': 0, '201': 3, '300': 0}
    """
    what = "A triad census"
    return census(_fully_observed(Network.one_mode(graph, what), what))


def random_graphs(
    graph: nx.Graph, given: str = "edges", n: int = 1, seed: Seed = None
) -> list[nx.Graph]:
    """Draw ``n`` graphs on the same nodes, uniformly among those that share a feature of ``graph``.

    ``given`` is "edges" (their number), "dyads" (the dyad census) or "degrees" (each node's in-
    and out-degree). The first two are drawn exactly, and the last by a Markov chain.

    >>> [len(g.edges) for g in random_graphs(nx.path_graph(9), n=3, seed=1)]
    [8, 8, 8]
    """
    return list(_random_graphs(graph, given, n, np.random.default_rng(seed)))


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Statistics of a graph (``observed``) and of random graphs (``simulated``, a row each)."""

    observed: pd.Series
    simulated: pd.DataFrame
    baseline: str

    def summary(self) -> pd.DataFrame:
        """Return each statistic, the random graphs' mean and standard deviation, and a test.

        ``p_greater`` is the share of graphs with a value at least as great as the one observed.
        The observed graph counts as one of them, so that the share is a valid p-value.
        """
        values, observed = self.simulated, self.observed
        tied = np.isclose(values, observed, rtol=1e-12, atol=0)
        graphs = (values.count() + 1).where(observed.notna())
        sd = values.std().mask(values.nunique() == 1, 0)
        return pd.DataFrame(
            {
                "observed": observed,
                "mean": values.mean(),
                "sd": sd,
                "z": (observed - values.mean()) / sd.where(sd > 0),
                "p_greater": ((values.gt(observed) | tied).sum() + 1) / graphs,
                "p_less": ((values.lt(observed) | tied).sum() + 1) / graphs,
            }
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw one statistic against its histogram, or several as distances from their means."""
        from netlab.plots.describe import comparison

        return comparison(self, ax=ax)

    def _title(self) -> str:
        return f"The observed graph against {len(self.simulated):,} {self.baseline}"

    def _notes(self) -> list[str]:
        undefined = self.simulated.isna().sum()
        return [
            f"{name} is undefined on {count:,} of the graphs, which are left out of its row."
            for name, count in undefined[undefined > 0].items()
        ]


def compare(
    graph: nx.Graph,
    statistic: Callable[[nx.Graph], Any],
    given: str | Iterable[nx.Graph] = "edges",
    n: int = 999,
    seed: Seed = None,
) -> Comparison:
    """Compare a statistic of a graph with its values on random graphs.

    Parameters
    ----------
    statistic
        A function of a graph that returns a number, or a dict or Series of numbers.
    given
        What the ``n`` random graphs share with this one, as in ``random_graphs``. To check a
        model, pass graphs drawn from it instead, such as ``fit.simulate(200)``.

    Examples
    --------
    >>> from netlab.datasets import sampson
    >>> result = compare(sampson(), reciprocity, given="edges", n=99, seed=1)
    >>> result.summary()[["observed", "p_greater"]].round(2)
                 observed  p_greater
    reciprocity      0.64       0.01
    """
    _fully_observed(Network.of(graph), "A comparison with random graphs")
    if not callable(statistic):
        raise ValueError("statistic must be a function of a graph, such as describe.reciprocity.")
    if isinstance(given, nx.Graph) or not isinstance(given, Iterable):
        raise ValueError("given must be a baseline or a list of graphs, such as fit.simulate(200).")

    def measure(g: nx.Graph) -> dict[Any, float]:
        value = statistic(g)
        name = getattr(statistic, "__name__", "statistic").replace("<lambda>", "statistic")
        return dict(value.items()) if hasattr(value, "items") else {name: value}

    values = measure(graph)
    if any(map(pd.api.types.is_list_like, values.values())):
        raise ValueError("statistic must return a number, or a dict or Series of numbers.")
    observed = pd.Series(values, dtype=float)
    if isinstance(given, str):
        graphs: Iterable[nx.Graph] = _random_graphs(graph, given, n, np.random.default_rng(seed))
        baseline = f"random graphs with the same {BASELINES.get(given)}"
    else:
        graphs, baseline = given, "simulated graphs"
    simulated = pd.DataFrame(map(measure, graphs), columns=observed.index, dtype=float)
    if simulated.empty:
        raise ValueError("A comparison needs at least one random graph.")
    return Comparison(observed, simulated, baseline)


def _random_graphs(
    graph: nx.Graph, given: str, n: int, rng: np.random.Generator
) -> Iterator[nx.Graph]:
    if given not in BASELINES:
        raise ValueError(f"There is no baseline {given!r}. {suggestion(given, BASELINES)}")
    network = _fully_observed(Network.of(graph), "A random graph with the same features")
    m = len(network.edges)
    if given == "degrees":
        from netlab import ergm

        # Each edge is offered a new end some twenty times between one graph and the next.
        steps = 20 * m + 100
        for done in range(0, n, 50):
            yield from ergm.simulate(
                graph,
                "edges",
                [0],
                n=min(50, n - done),
                constraints="degrees",
                burnin=10 * steps,
                interval=steps,
                seed=rng,
            )
    elif given == "dyads" and graph.is_directed():
        mutual, asymmetric, _ = _dyad_census(network)
        for _ in range(n):
            pairs = rng.permuted(random_pairs(graph, mutual + asymmetric, rng, False), axis=1)
            yield with_ties(graph, np.vstack([pairs, pairs[:mutual, ::-1]]))
    else:
        for _ in range(n):
            yield with_ties(graph, random_pairs(graph, m, rng))


def _closed_three_paths(network: Network) -> float:
    """Robins and Alexander's clustering coefficient for two modes."""
    ties = matrix(network, network.edges)
    degree = ties.sum(axis=1)
    # Either mode gives the four-cycles. Pairs in the greatest hub's own mode are the fewer to list.
    rows = ties[np.flatnonzero(network.mode == network.mode[degree.argmax()])]  # type: ignore[index]
    shared = sparse.triu(rows @ rows.T, 1).data
    paths = (degree[network.edges] - 1).prod(axis=1).sum()
    if len(network.unobserved):  # as in transitivity, leave out those with an unobserved closure
        paths -= (matrix(network, network.unobserved) @ ties).multiply(ties @ ties).sum() // 2
    return _share(2 * shared @ (shared - 1), paths)


def _fully_observed(network: Network, what: str) -> Network:
    if len(network.unobserved):
        raise ValueError(
            f"{what} needs every pair observed, and {len(network.unobserved):,} are not. "
            "netlab.ergm.fit() allows for them. If they are really absent ties, say so with: "
            "del graph.graph['unobserved']"
        )
    return network


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else nan
