"""The one check that a networkx graph is a simple network, and its conversion to arrays."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from netlab.errors import listing

type Seed = int | np.random.Generator | None


@dataclass(frozen=True)
class Network:
    """A simple graph as arrays. Nodes are numbered in the graph's own order.

    ``edges`` and ``unobserved`` have a row (tail, head) for each ordered pair, or a row with
    tail < head for each unordered one. No pair is in both. ``mode`` gives each node of a
    two-mode graph its 0 or 1, and is None for one mode.
    """

    nodes: list[Hashable]
    directed: bool
    edges: np.ndarray
    unobserved: np.ndarray
    weighted: bool
    mode: np.ndarray | None = None

    @classmethod
    def one_mode(cls, graph: nx.Graph, what: str) -> "Network":
        """Convert a graph, for a method that has no meaning on two modes."""
        network = cls.of(graph)
        if network.mode is not None:
            raise ValueError(
                f"{what} is for one-mode networks, and this graph has two modes, by its nodes' "
                "'bipartite' attribute. netlab.ergm, netlab.er and describe.summary take two."
            )
        return network

    @classmethod
    def of(cls, graph: nx.Graph) -> "Network":
        """Check a graph and convert it."""
        require_simple(graph)
        weights = {tie.get("weight", 1) for _, ties in graph.adjacency() for tie in ties.values()}
        graph = graph if all(map(_is_tie, weights)) else ties_only(graph)
        number = {node: i for i, node in enumerate(graph)}
        n, directed = len(number), graph.is_directed()

        def numbered(groups: Iterable[Iterable[Hashable]]) -> np.ndarray:
            return np.fromiter(map(number.__getitem__, chain.from_iterable(groups)), np.int64)

        try:
            unseen = numbered(graph.graph.get("unobserved", ())).reshape(-1, 2)
        except KeyError as error:
            raise ValueError(
                f"graph.graph['unobserved'] names {error}, which is not a node of the graph. "
                "After removing a node, remove its pairs from that list too."
            ) from None
        # The pair (i, j) has the key i n + j, so that a set of pairs is a set of numbers.
        unseen = unseen if directed else np.sort(unseen, axis=1)
        unobserved = np.unique(unseen[unseen[:, 0] != unseen[:, 1]] @ [n, 1])
        named = dict(graph.adjacency())  # several times as quick to read as graph.edges
        tails = np.repeat(numbered([named]), [len(heads) for heads in named.values()])
        heads = numbered(named.values())
        edges = np.sort((tails * n + heads)[directed | (tails < heads)])
        if len(both := np.intersect1d(edges, unobserved, assume_unique=True)):
            nodes = list(graph)
            raise ValueError(
                f"{listing((nodes[key // n], nodes[key % n]) for key in both)}: a pair cannot be "
                "both an edge and in graph.graph['unobserved']. Remove it from one of the two."
            )
        edges, unobserved = (np.column_stack(np.divmod(k, max(n, 1))) for k in (edges, unobserved))
        if (mode := _modes(graph, edges)) is not None:
            unobserved = unobserved[mode[unobserved].sum(axis=1) == 1]
        weighted = any(_is_tie(weight) and weight != 1 for weight in weights)
        return cls(list(graph), directed, edges, unobserved, weighted, mode)

    @property
    def n(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def pairs(self) -> int:
        """The number of possible edges."""
        if self.mode is not None:
            return int(self.mode.sum()) * int((1 - self.mode).sum())
        return self.n * (self.n - 1) // (1 if self.directed else 2)

    @property
    def notes(self) -> list[str]:
        """What a model of binary ties should tell its reader about this network."""
        notes = ["Edge weights are ignored: a tie is present or absent."] * self.weighted
        if len(self.unobserved):
            notes.append(f"{len(self.unobserved):,} of {self.pairs:,} pairs are unobserved.")
        return notes


def ties_only(graph: nx.Graph) -> nx.Graph:
    """Read an edge of weight 0 as no tie, and one whose weight is blank as unobserved.

    The graph is copied if it has such edges, and is never changed.

    >>> graph = ties_only(nx.Graph([(1, 2, {"weight": 0}), (2, 3, {"weight": np.nan}), (1, 3)]))
    >>> list(graph.edges), graph.graph["unobserved"]
    ([(1, 3)], [(2, 3)])
    """
    keys = {"keys": True} if graph.is_multigraph() else {}
    edges = graph.edges(data="weight", default=1, **keys)
    if not (others := [edge for edge in edges if not _is_tie(edge[-1])]):
        return graph
    graph = graph.copy()
    graph.remove_edges_from(edge[:-1] for edge in others)
    if blank := [edge[:2] for edge in others if pd.isna(edge[-1])]:
        graph.graph["unobserved"] = [*graph.graph.get("unobserved", ()), *blank]
    return graph


def snapshot(graph: nx.Graph) -> nx.Graph:
    """Copy a graph with its matrices and lists, so that later edits cannot change a fit."""
    require_simple(graph)
    graph = graph.copy()
    graph.graph.update({key: x.copy() for key, x in graph.graph.items() if hasattr(x, "copy")})
    return graph


def with_ties(graph: nx.Graph, pairs: np.ndarray) -> nx.Graph:
    """Make a fully observed graph on the same nodes, with a tie for each pair of node numbers."""
    result = nx.create_empty_copy(graph)
    for about_the_data in ("unobserved", "name", "read"):
        result.graph.pop(about_the_data, None)
    nodes = list(graph)
    result.add_edges_from((nodes[i], nodes[j]) for i, j in pairs.tolist())
    return result


def _is_tie(weight: Any) -> bool:
    return not pd.isna(weight) and weight != 0


def second_mode(graph: nx.Graph) -> np.ndarray:
    """Mark the nodes of the second mode. A one-mode graph has none."""
    marks = [mark for _, mark in graph.nodes(data="bipartite")]
    return np.array([mark == 1 for mark in marks], bool) & (set(marks) == {0, 1})


def _modes(graph: nx.Graph, edges: np.ndarray) -> np.ndarray | None:
    """Read networkx's mark of two modes. A projection keeps the mark, with one value for all."""
    marks = dict(graph.nodes(data="bipartite"))
    if len(set(marks.values())) < 2:
        return None
    if bad := [node for node, mark in marks.items() if pd.isna(mark) or mark not in (0, 1)]:
        raise ValueError(
            f"In a two-mode graph every node has bipartite=0 or 1, and {listing(bad)} do not."
        )
    mode, nodes = np.array(list(marks.values()), np.int64), list(graph)
    if len(within := edges[mode[edges].sum(axis=1) != 1]):
        raise ValueError(
            f"{listing((nodes[i], nodes[j]) for i, j in within)}: a two-mode graph has no tie "
            "within a mode. If it has one mode, remove its nodes' 'bipartite' attribute."
        )
    if graph.is_directed():
        raise ValueError("A two-mode graph is undirected. Use: graph = graph.to_undirected()")
    return mode


def require_simple(graph: nx.Graph) -> None:
    """Refuse anything but a networkx graph without loops or repeated edges."""
    if not isinstance(graph, nx.Graph):
        raise ValueError(
            f"Expected a networkx graph, not {type(graph).__name__}. "
            "netlab.read_network() makes one from a file, a table or a matrix."
        )
    if graph.is_multigraph():
        kind = "DiGraph" if graph.is_directed() else "Graph"
        raise ValueError(
            f"This is a multigraph. Merge its repeated edges with: graph = nx.{kind}(graph)"
        )
    if loops := list(nx.nodes_with_selfloops(graph)):
        raise ValueError(
            f"The graph has self-loops, at {listing(loops)}. Remove them with: "
            "graph.remove_edges_from(list(nx.selfloop_edges(graph)))"
        )
