"""What every format is read into, and the one way from there to a graph."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from netlab.errors import listing
from netlab.io.options import Options
from netlab.io.values import plain

MAX_NODES = 2_000_000
UCINET_MISSING = 1e37  # it writes 1E38, in whatever format it exports

type Columns = dict[str, list[Any]]  # None stands where there is no value


@dataclass(frozen=True)
class Ties:
    """Ties as the file lists them: ``ends`` has a row of two positions in ``labels`` for each.

    A weight of 0 is no tie and NaN is an unobserved pair. ``mutual`` marks the ties that the
    file calls undirected. Two modes are the node attribute ``bipartite``, and may share labels.
    """

    labels: list[Any]
    ends: np.ndarray
    weight: np.ndarray
    mutual: np.ndarray | bool = False
    directed: bool | None = True
    node_attributes: Columns = field(default_factory=dict)
    edge_attributes: Columns = field(default_factory=dict)
    first_rows: np.ndarray | None = None  # where each label first appears, if it is not declared
    numbered: bool = False  # the file has no names, so the labels are only positions
    kinds: tuple[str, ...] = ("row", "column")  # what two modes are called
    graph_attributes: dict[str, Any] = field(default_factory=dict)  # tables go by nodes' positions

    @property
    def modes(self) -> list[Any]:
        """Each node's mode: 0 for all, if there is only one."""
        marks = self.node_attributes.get("bipartite", [])
        return marks if set(marks) == {0, 1} else [0] * len(self.labels)

    def part(self, keep: np.ndarray) -> "Ties":
        """Keep the ties at these positions."""
        return replace(
            self,
            ends=self.ends[keep],
            weight=self.weight[keep],
            mutual=np.broadcast_to(self.mutual, len(self.ends))[keep],
            edge_attributes={k: [v[i] for i in keep] for k, v in self.edge_attributes.items()},
        )

    def on(self, labels: list[Any], places: np.ndarray) -> "Ties":
        """Move each node to its place among new labels. One whose place is -1 goes."""
        # The old position of each new label, or -1. The spare last entry takes those who go.
        old = np.full(len(labels) + 1, -1)
        moved, first = np.unique(places, return_index=True)
        old[moved], ends = first, places[self.ends]
        columns = {
            name: [values[i] if i >= 0 else None for i in old[:-1]]
            for name, values in self.node_attributes.items()
        }
        rows = None if self.first_rows is None else np.r_[self.first_rows, 0][old[:-1]]
        ties = replace(self, labels=labels, ends=ends, node_attributes=columns, first_rows=rows)
        ties = replace(ties, graph_attributes=self.renamed_tables(places, gone=[-1]))
        return ties.part(np.flatnonzero(ends.min(axis=1) >= 0)) if -1 in moved else ties

    def renamed_tables(self, names: Any, gone: list[int]) -> dict[str, Any]:
        """Return the graph's attributes, with each node's rows and columns under a new name."""
        own = dict(self.graph_attributes)
        for key, table in own.items():
            if isinstance(table, pd.DataFrame):
                table = table.rename(index=lambda i: names[i], columns=lambda i: names[i])
                own[key] = table.drop(index=gone, columns=gone, errors="ignore")
        return own

    def among(self, nodes: np.ndarray) -> "Ties":
        """Keep the nodes at these positions."""
        places = np.full(len(self.labels), -1)
        places[nodes] = np.arange(len(nodes))
        return self.on([self.labels[i] for i in nodes], places)

    def named(self, names: list[str] | None, options: Options) -> "Ties":
        """Call a program's vertices by their names, or keep those as the attribute ``label``."""
        if names is None or names == self.labels:
            return replace(self, numbered=True)
        if not options.labels:
            return replace(self, node_attributes={"label": names} | self.node_attributes)
        counts = Counter(zip(names, self.modes, strict=True))
        if twice := [name for (name, _), count in counts.items() if count > 1]:
            raise ValueError(
                f"{listing(twice)} is a duplicate label. Give each vertex its own, or pass "
                "labels=False to use the file's identifiers."
            )
        return replace(self, labels=names, numbered=False)


def numbered(n: int, first: int = 1) -> list[str]:
    """Label n vertices by number, unless a file claims more than can be real."""
    if not 0 < n <= MAX_NODES:
        raise ValueError(f"it claims {n:,} vertices. From 1 to {MAX_NODES:,} can be read.")
    return [str(i + first) for i in range(n)]


def two_modes(first: int, second: int) -> Columns:
    return {"bipartite": [0] * first + [1] * second}


def matrix_ties(values: Any, two_mode: bool, first: int = 1) -> Ties:
    """List the ties of a matrix, dense or sparse. It is undirected when it is symmetric."""
    labels = numbered(values.shape[0], first)
    entries = sparse.csr_array(values, dtype=float).tocoo(copy=True)
    entries.eliminate_zeros()
    ends, weight = np.column_stack(entries.coords).astype(int), entries.data
    if two_mode:
        return across_modes(values.shape, ends, weight, first)
    symmetric = is_symmetric(ends, weight)
    keep = (ends[:, 0] <= ends[:, 1]) | (not symmetric)
    return Ties(labels, ends[keep], weight[keep], symmetric, not symmetric, numbered=True)


def across_modes(
    shape: tuple[int, int], ends: np.ndarray, weight: np.ndarray, first: int = 1
) -> Ties:
    """Tie n rows to m columns, given each end's position within its own mode."""
    n, m = shape
    return Ties(
        numbered(n, first) + numbered(m, first),
        ends + [0, n],
        weight,
        mutual=True,
        directed=False,
        node_attributes=two_modes(n, m),
        numbered=True,
    )


def repeated(ends: np.ndarray, directed: bool | None) -> np.ndarray:
    """Mark the ties whose pair has been listed before."""
    ends = ends if directed else np.sort(ends, axis=1)
    return pd.Index(ends @ [2**32, 1]).duplicated()


def is_symmetric(ends: np.ndarray, weight: np.ndarray) -> bool:
    """Tell whether each tie is also listed the other way round, with the same weight."""
    one, other = (np.c_[e, weight][np.lexsort([weight, *e.T])] for e in (ends, ends[:, ::-1]))
    return np.array_equal(one, other, equal_nan=True)


def build(ties: Ties, directed: bool, options: Options) -> nx.Graph:
    """Make a simple graph, and note all that had to be merged or left out."""
    if not (n := len(ties.labels)):
        raise ValueError("it has headings but no nodes.")
    ties = replace(ties, weight=np.where(ties.weight >= UCINET_MISSING, np.nan, ties.weight))
    loop = ties.ends[:, 0] == ties.ends[:, 1]
    listed = np.flatnonzero(~loop & (ties.weight != 0))
    ends = ties.ends[listed]
    if directed:  # an undirected tie among arcs becomes two
        back = listed[np.broadcast_to(ties.mutual, len(loop))[listed]]
        listed, ends = np.r_[listed, back], np.r_[ends, ties.ends[back, ::-1]]
    unknown = np.isnan(ties.weight[listed])
    unobserved, listed, ends = ends[unknown], listed[~unknown], ends[~unknown]
    weighted = (ties.weight[listed] != 1).any()
    added = " (weights added)" if weighted else ""

    first, weight, copies = _merge(ends, n, ties.weight[listed])
    listed, ends, repeats = listed[first], ends[first], (copies - 1).sum()
    if not directed:
        ends, unobserved = np.sort(ends, axis=1), np.sort(unobserved, axis=1)
        first, total, copies = _merge(ends, n, weight)
        # A list that gives its ties in both directions, alike, has not doubled their weights.
        mirrored = np.allclose(total, copies * weight[first], rtol=1e-9, atol=0)
        listed, ends, weight = listed[first], ends[first], weight[first] if mirrored else total
        if both := (copies > 1).sum():
            options.note(f"{both:,} pair(s) listed both ways merged{'' if mirrored else added}")
    zeros, loops = (ties.weight[~loop] == 0).sum(), (abs(ties.weight[loop]) > 0).sum()
    options.note(f"{repeats:,} repeated row(s) merged{added}", repeats)
    options.note(f"{zeros:,} row(s) of weight 0 left out", zeros)
    options.note(f"{loops:,} self-tie(s) left out", loops)

    columns = {name: [v[i] for i in listed.tolist()] for name, v in ties.edge_attributes.items()}
    if weighted:
        columns["weight"] = plain(weight)
        options.note(f"weights from {weight.min():g} to {weight.max():g}")
    graph = _graph(directed, ties, ends, columns)
    if len(unobserved) and len(keys := np.setdiff1d(unobserved @ [n, 1], ends @ [n, 1])):
        graph.graph["unobserved"] = [
            (ties.labels[k // n], ties.labels[k % n]) for k in keys.tolist()
        ]
        options.note(f"{len(keys):,} unobserved pair(s)")
    return graph


def _merge(ends: np.ndarray, n: int, weight: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each distinct pair's first position, total weight and count."""
    # Sorted by tail within blocks of heads, the pairs will find both ends' dicts in the cache.
    keys = ends[:, 1] // 2048 * n * n + ends @ [n, 1]
    _, first, group, count = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return first, np.bincount(group, weight), count


def _graph(directed: bool, ties: Ties, ends: np.ndarray, columns: Columns) -> nx.Graph:
    rows = zip(*columns.values(), strict=True)
    data = ({k: v for k, v in zip(columns, row, strict=True) if v is not None} for row in rows)
    graph = nx.DiGraph() if directed else nx.Graph()
    graph.graph.update(ties.renamed_tables(ties.labels, gone=[]))
    labels = np.fromiter(ties.labels, object, len(ties.labels))
    graph.add_nodes_from(ties.labels)
    for name, values in ties.node_attributes.items():
        given = {k: v for k, v in zip(ties.labels, values, strict=True) if v is not None}
        nx.set_node_attributes(graph, given, name)
    graph.add_edges_from(zip(*labels[ends.T], *([data] if columns else []), strict=True))
    return graph
