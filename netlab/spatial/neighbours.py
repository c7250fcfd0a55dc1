"""Neighbour graphs, from networkx or PySAL, and the smooth part of the BYM2 model on them.

Riebler, A., Sorbye, S. H., Simpson, D. and Rue, H. (2016). An intuitive Bayesian spatial model for
disease mapping that accounts for scaling. Statistical Methods in Medical Research 25, 1145-1165.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from netlab.errors import listing
from netlab.graphs import require_simple, ties_only
from netlab.spatial import columns
from netlab.spatial.places import require_few


def as_graph(neighbours: Any) -> nx.Graph:
    """Return a networkx graph. A PySAL ``Graph`` or ``W`` gives arcs, with its weights."""
    if hasattr(neighbours, "geometry"):
        raise ValueError(
            "Neighbours must be a graph, and these are shapes. To join the polygons that touch, "
            "pass libpysal.graph.Graph.build_contiguity(shapes, rook=False)."
        )
    if not isinstance(neighbours, nx.Graph) and hasattr(neighbours, "weights"):
        others, weights = neighbours.neighbors, neighbours.weights
        neighbours = nx.DiGraph()
        neighbours.add_nodes_from(others)
        neighbours.add_weighted_edges_from(
            (i, j, w) for i in others for j, w in zip(others[i], weights[i], strict=True) if i != j
        )
    require_simple(neighbours)
    return ties_only(neighbours)


def scaled_icar(graph: nx.Graph) -> tuple[np.ndarray, np.ndarray]:
    """Return the scaled ICAR's covariance, and the scale that divided each vertex's row.

    Each component is centred by itself, and scaled so that its variances have a geometric mean of
    1. An island is standard normal (Freni-Sterrantino, Ventrucci and Rue, 2018).
    """
    require_few(len(graph))
    numbered = nx.convert_node_labels_to_integers(graph).to_undirected()
    covariance, scale = np.eye(len(graph)), np.ones(len(graph))
    for members in map(sorted, nx.connected_components(numbered)):
        if (size := len(members)) > 1:
            laplacian = nx.laplacian_matrix(numbered, members, weight=None).toarray()
            # Adding 1 / size turns the one zero eigenvalue into 1, and subtracting takes that back.
            part = np.linalg.inv(laplacian + 1 / size) - 1 / size
            scale[members] = np.exp(np.log(part.diagonal()).mean())
            covariance[np.ix_(members, members)] = part / scale[members[0]]
    return covariance, scale


@dataclass(frozen=True, eq=False)
class Areas:
    """The vertices of a neighbour graph, with the methods of `Places`. There is no range."""

    labels: pd.Index
    matrix: np.ndarray
    key: Hashable | None
    remarks: list[str]
    name = "bym2"

    @classmethod
    def of(cls, neighbours: Any, key: Hashable | None) -> "Areas":
        """Read a graph, whose vertices are named in the column ``key`` or the table's index."""
        graph = as_graph(neighbours)
        remarks = []
        if graph.is_directed() and any(not graph.has_edge(j, i) for i, j in graph.edges):
            remarks.append("A tie in either direction makes two areas neighbours.")
        if len({weight for *_, weight in graph.edges(data="weight", default=1)}) > 1:
            remarks.append("The neighbours' weights are ignored.")
        if sum(len(piece) > 1 for piece in nx.connected_components(graph.to_undirected())) > 1:
            remarks.append(
                "The graph is in pieces, and the smooth effects average 0 in each. For differences "
                "between the pieces, add a group effect."
            )
        if islands := nx.number_of_isolates(graph):
            remarks.append(f"Areas with no neighbour, and so independent effects: {islands:,}.")
        return cls(pd.Index(list(graph), tupleize_cols=False), scaled_icar(graph)[0], key, remarks)

    def between(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the covariances between two lists of areas, by their numbers."""
        return self.matrix[np.ix_(some, others)]

    def covariance(self, between: np.ndarray, reach: float) -> np.ndarray:
        """Return what `between` gave."""
        return between

    def variance(self, some: np.ndarray) -> np.ndarray:
        """Return the diagonal of the covariance."""
        return self.matrix.diagonal()[some]

    def locate(self, table: pd.DataFrame, distances: Any = None) -> tuple["Areas", np.ndarray]:
        """Return these areas, and the number of each row's."""
        wanted = columns.labels(table, self.key)
        number = self.labels.get_indexer(wanted)
        name = "index" if self.key is None else self.key
        rule = (
            f"The graph has no such vertex: its own are {listing(self.labels, 3)}. Check the "
            "spelling and type, or add an island. PySAL takes its ids from a table's index, so "
            "call set_index() before you build its graph."
        )
        columns.refuse(pd.DataFrame({name: wanted}, index=table.index), name, number < 0, rule)
        return self, number
