"""Ways of observing part of a network. Each takes ``(graph, ..., seed=)`` and returns a Sample.

Every draw is uniform and without replacement. In a directed graph a vertex names the heads of its
arcs, so that designs follow arcs forwards and "degree" means out-degree.
"""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import pairwise, product
from typing import Any

import networkx as nx
import numpy as np

from netlab.errors import listing, whole_number
from netlab.graphs import Seed
from netlab.sampling import loops
from netlab.sampling.population import Population, Where
from netlab.sampling.sample import Sample


def selection(graph: nx.Graph, nodes: Iterable[Hashable], *, seed: Seed = None) -> Sample:
    """See the vertices listed in ``nodes``, and the ties among them. ``seed`` is not used.

    >>> selection(nx.path_graph(5), [0, 1, 3])
    Sample by selection(): 3 of 5 vertices, and 1 tie
    """
    population = Population.of(graph)
    if isinstance(nodes, str) or not isinstance(nodes, Iterable) or not (nodes := list(nodes)):
        raise ValueError(f"nodes must list one or more vertices, not {nodes!r}.")
    if unknown := [node for node in nodes if node not in graph]:
        raise ValueError(f"The graph has no vertex {listing(unknown)}. It has {listing(graph)}.")
    chosen = np.unique([population.number[node] for node in nodes])
    return _among("selection", {}, population, population.everyone, chosen)


def vertices(graph: nx.Graph, n: int, where: Where = None, *, seed: Seed = None) -> Sample:
    """Draw n vertices, and see the ties among them.

    ``where={"grade": 9}`` or ``{"grade": [9, 10]}`` draws from that group, whose members and the
    ties among them are then the population.

    >>> vertices(nx.complete_graph(10), n=4, seed=1)
    Sample by vertices(n=4): 4 of 10 vertices, and 6 ties
    """
    population = Population.of(graph)
    frame = population.group(where)
    chosen = frame[_draw(n, len(frame), seed, "vertices in the group" if where else "vertices")]
    return _among("vertices", {"n": n, "where": where}, population, frame, chosen)


def trait(graph: nx.Graph, attribute: str, value: Any = True, *, seed: Seed = None) -> Sample:
    """See everyone whose attribute has this value, and the ties among them. Nothing is random."""
    population, where = Population.of(graph), {attribute: value}
    return _among("trait", where, population, population.everyone, population.group(where))


def edges(graph: nx.Graph, n: int, *, seed: Seed = None) -> Sample:
    """Draw n ties. The two ends of each report their degrees, and how many neighbours they share.

    >>> edges(nx.star_graph(10), n=3, seed=1)
    Sample by edges(n=3): 4 of 11 vertices, and 3 ties
    """
    population = Population.of(graph)
    drawn = population.edges[_draw(n, len(population.edges), seed, "edges")]
    return _along("edges", {"n": n}, population, drawn, drawn)


def ego(graph: nx.Graph, n: int, *, seed: Seed = None) -> Sample:
    """Draw n egos. Each names its neighbours, and says which of them are tied to each other."""
    population = Population.of(graph)
    egos = _draw(n, len(population.nodes), seed)
    first, neighbours = population.first, population.neighbours
    blocks = [np.sort(np.append(neighbours[first[v] : first[v + 1]], v)) for v in egos.tolist()]
    ties = np.vstack([block[population.ties_among(block)] for block in blocks])
    return _along("ego", {"n": n}, population, egos, ties, asked=egos, blocks=blocks)


def snowball(graph: nx.Graph, n: int, waves: int = 1, *, seed: Seed = None) -> Sample:
    """Draw n seeds. They name the first wave, which names the second, and so on.

    The last wave is named but not asked, so the ties within it are not seen.

    >>> snowball(nx.cycle_graph(20), n=1, waves=3, seed=1)
    Sample by snowball(n=1, waves=3): 7 of 20 vertices, and 6 ties
    """
    population = Population.of(graph)
    seeds = wave = asked = _draw(n, len(population.nodes), seed)
    for _ in range(whole_number("waves", waves) - 1):
        if not len(wave := np.setdiff1d(population.ties_of(wave)[:, 1], asked)):
            break
        asked = np.append(asked, wave)
    settings = {"n": n, "waves": waves}
    return _along("snowball", settings, population, seeds, population.ties_of(asked), asked)


def random_walk(
    graph: nx.Graph, steps: int, start: Hashable = None, *, seed: Seed = None
) -> Sample:
    """Move ``steps`` times to a uniformly chosen neighbour, and see the ties crossed.

    Each vertex on the way shows its list of neighbours. The walk starts at ``start``, or at a
    uniform vertex that has a tie, and ends early if an arc leads to a vertex that names nobody.
    """
    population, rng = Population.of(graph), np.random.default_rng(seed)
    if start is not None and start not in graph:
        raise ValueError(f"The graph has no vertex {start!r} to start at. It has {listing(graph)}.")
    starts = population.with_ties if start is None else [population.number[start]]
    if not len(starts) or not population.degree[v := int(rng.choice(starts))]:
        raise ValueError("The walk has no tie to follow. Start it at a vertex that has one.")
    uniform = rng.random(whole_number("steps", steps))
    path = loops.walk(population.first, population.neighbours, v, uniform)
    crossed, settings = np.column_stack([path[:-1], path[1:]]), {"steps": steps, "start": start}
    return _along("random_walk", settings, population, crossed, crossed, asked=np.unique(path))


def shortest_paths(graph: nx.Graph, sources: int, targets: int, *, seed: Seed = None) -> Sample:
    """Draw sources and other vertices as targets, and see one shortest path from each to each.

    This is how traceroute maps the internet. A pair that no path joins adds no ties.
    """
    population, rng = Population.of(graph), np.random.default_rng(seed)
    n = whole_number("sources", sources) + whole_number("targets", targets)
    ends = rng.permutation(_draw(n, len(population.nodes), rng))
    labels, steps = population.labels(ends), list[tuple[int, int]]()
    for source, target in product(labels[:sources], labels[sources:]):
        with suppress(nx.NetworkXNoPath):
            path = nx.bidirectional_shortest_path(population.tied, source, target)
            steps += pairwise(population.number[node] for node in path)
    ties, settings = np.array(steps, int).reshape(-1, 2), {"sources": sources, "targets": targets}
    return _along("shortest_paths", settings, population, ends, ties)


def _draw(n: int, N: int, seed: Seed, units: str = "vertices") -> np.ndarray:
    if whole_number("n", n) > N:
        raise ValueError(f"Cannot draw {n:,} of the {N:,} {units}. Ask for {N:,} or fewer.")
    return np.sort(np.random.default_rng(seed).choice(N, n, replace=False, shuffle=False))


def _among(
    design: str, settings: dict, population: Population, frame: np.ndarray, chosen: np.ndarray
) -> Sample:
    """Make the sample of a design that sees every pair of the chosen vertices, and no other."""
    ties = population.ties_among(chosen)
    return Sample(design, settings, population, frame, chosen, chosen, ties, None, [chosen])


def _along(
    design: str,
    settings: dict,
    population: Population,
    drawn: np.ndarray,
    ties: np.ndarray,
    asked: np.ndarray | None = None,
    blocks: Sequence[np.ndarray] = (),
) -> Sample:
    """Make the sample of a design that follows ties, and may have met one several times."""
    seen, position = np.unique(np.append(ties, drawn), return_inverse=True)
    ties = position[: ties.size].reshape(-1, 2)
    keys = np.unique((ties if population.directed else np.sort(ties)) @ [len(seen), 1])
    ties = np.column_stack(np.divmod(keys, len(seen)))
    return Sample(
        design, settings, population, population.everyone, drawn, seen, ties, asked, blocks
    )
