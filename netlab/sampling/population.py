"""The graph that samples are drawn from, as arrays that are built once.

The arrays live in the graph's ``__networkx_cache__``, which networkx empties whenever a vertex or
an edge is added or removed. It does not notice ``graph.nodes[v]["grade"] = 10``. So for each sample
a group is looked up afresh, and any weights and modes are compared with those that were converted,
except while a study holds the graph still.
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from netlab.errors import listing, suggestion
from netlab.graphs import Network, require_simple, ties_only
from netlab.sampling import loops

type Where = Mapping[str, Any] | None


@dataclass(frozen=True)
class Population:
    """Vertex v names ``neighbours[first[v] : first[v + 1]]``, which are in increasing order."""

    graph: nx.Graph
    nodes: list[Hashable]
    directed: bool
    mode: np.ndarray | None
    edges: np.ndarray
    first: np.ndarray
    neighbours: np.ndarray
    degree: np.ndarray
    roll: dict[Hashable, dict] | None = None  # the vertices' attributes, while they are held still
    groups: dict[tuple, np.ndarray] = field(default_factory=dict)  # those looked up meanwhile

    @classmethod
    def of(cls, graph: nx.Graph) -> "Population":
        """Convert a graph, or recall the conversion if the graph has not changed since."""
        if not isinstance(graph, nx.Graph):
            require_simple(graph)
        cache = graph.__networkx_cache__  # which networkx lets a user set to None
        if cache and cache.get(__name__) and not len(graph.graph.get("unobserved", ())):
            population, marks = cache[__name__]
            if all([data.get(key) for data in dicts] == values for key, dicts, values in marks):
                return population
        if len((network := Network.of(graph)).unobserved):
            raise ValueError(
                "This graph has unobserved pairs, and a population must be known in full. To count "
                "them as having no tie, remove any edges with a blank weight, and: "
                "del graph.graph['unobserved']"
            )
        edges = network.edges
        arcs = edges if network.directed else np.vstack([edges, edges[:, ::-1]])
        tails, heads = np.divmod(np.sort(arcs @ [network.n, 1]), max(network.n, 1))
        degree = np.bincount(tails, minlength=network.n)
        first = np.append(0, degree.cumsum())
        population = cls(
            graph, network.nodes, network.directed, network.mode, edges, first, heads, degree
        )
        # A view, such as graph.subgraph(...), is frozen, and is not told when its graph changes.
        if cache is not None and not nx.is_frozen(graph):
            cache[__name__] = _Unsaved([population, _marks(graph)])
        return population

    @cached_property
    def number(self) -> dict[Hashable, int]:
        return {node: v for v, node in enumerate(self.nodes)}

    @cached_property
    def tied(self) -> nx.Graph:
        """The graph without its edges of weight 0."""
        return ties_only(self.graph)

    @cached_property
    def everyone(self) -> np.ndarray:
        return np.arange(len(self.nodes))

    @cached_property
    def with_ties(self) -> np.ndarray:
        return np.flatnonzero(self.degree)

    @cached_property
    def named_by(self) -> sparse.csr_array:
        """The transpose of the adjacency matrix."""
        entries = np.ones(len(self.neighbours), bool), self.neighbours, self.first
        return sparse.csr_array(entries, shape=(len(self.nodes),) * 2).T.tocsr()

    @cached_property
    def components(self) -> int:
        return csgraph.connected_components(self.named_by, return_labels=False)

    def labels(self, vertices: np.ndarray) -> list[Hashable]:
        return [self.nodes[v] for v in vertices.tolist()]

    def ties_of(self, vertices: np.ndarray) -> np.ndarray:
        """Return a row (v, w) for each w that one of these vertices names."""
        degree = self.degree[vertices]
        shift = np.repeat(self.first[vertices] - (degree.cumsum() - degree), degree)
        heads = self.neighbours[shift + np.arange(len(shift))]
        return np.column_stack([np.repeat(vertices, degree), heads])

    def ties_among(self, vertices: np.ndarray) -> np.ndarray:
        """Return the ties among vertices in increasing order, as pairs of positions in it."""
        return loops.induced(self.first, self.neighbours, self.directed, vertices)

    def reaching(self, vertices: np.ndarray, steps: int) -> sparse.csr_array:
        """Mark, in a row for each of these vertices, all who can reach it in so many steps."""
        near = sparse.eye_array(len(self.nodes), dtype=bool, format="csr")[vertices]
        for _ in range(steps):
            known = near.nnz
            if (near := near + near @ self.named_by).nnz == known:
                break
        return near

    def group(self, where: Where) -> np.ndarray:
        """Return the vertices whose attributes have the values in ``where``."""
        if where is None:
            return self.everyone
        if not isinstance(where, Mapping):
            raise ValueError(f"where must be a dict, such as {{'grade': 9}}, not {where!r}.")
        wanted = tuple(
            (name, tuple(x) if isinstance(x, Iterable) and not isinstance(x, str) else (x,))
            for name, x in where.items()
        )
        if self.roll is None:
            return _members(self.graph, dict(wanted))
        if wanted not in self.groups:
            self.require_unedited()
            self.groups[wanted] = _members(self.graph, dict(wanted))
        return self.groups[wanted]

    def held_still(self) -> "Population":
        """Return this population with a frozen view for its graph, for many samples to share."""
        roll = {node: dict(data) for node, data in self.graph.nodes(data=True)}
        held = replace(self, graph=self.graph.copy(as_view=True), roll=roll, groups={})
        held.graph.__networkx_cache__[__name__] = _Unsaved([held, []])
        return held

    def require_unedited(self) -> None:
        """Undo and refuse edits to the vertices' attributes, which a frozen graph lets through."""
        if self.roll and self.roll != dict(self.graph.nodes(data=True)):
            for node, data in self.graph.nodes(data=True):
                data.clear()
                data.update(self.roll[node])
            raise ValueError("Replicates share one graph, so a design must edit graph.copy().")


def _marks(graph: nx.Graph) -> list[tuple[str, list[dict], list]]:
    """List the attributes that say which ties exist or could, with their dicts and their values."""
    ties = (data for _, named in graph.adjacency() for data in named.values())
    marks = []
    for key, owners in ("weight", ties), ("bipartite", graph.nodes.values()):
        dicts = list({id(data): data for data in owners if key in data}.values())  # each tie once
        marks.append((key, dicts, [data[key] for data in dicts]))
    return marks


def _members(graph: nx.Graph, where: dict[str, tuple]) -> np.ndarray:
    keep = np.ones(len(graph), bool)
    for name, wanted in where.items():
        values = [value for _, value in graph.nodes(data=name)]
        if all(value is None for value in values):
            names = [key for _, data in graph.nodes(data=True) for key in data]
            raise ValueError(f"No vertex has the attribute {name!r}. {suggestion(name, names)}")
        allowed = set(wanted)
        matches = np.array([value in allowed for value in values])
        if not matches.any():
            raise ValueError(
                f"The group is empty: no vertex has {name} = {listing(wanted)}. "
                f"The values are {listing(dict.fromkeys(values))}."
            )
        keep &= matches
    if not keep.any():
        raise ValueError(f"The group is empty: no vertex has those values of {listing(where)}.")
    return np.flatnonzero(keep)


class _Unsaved(list):
    """A cache entry that stays out of the user's pickles and deep copies of the graph."""

    def __reduce__(self) -> tuple:
        return list, ()
