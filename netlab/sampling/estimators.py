"""Estimates of a population from a sample, which rest on the design and on no model.

Horvitz and Thompson's rule counts each thing seen 1 / (its chance of being seen) times. Hajek's
takes the ratio of two such totals. A design offers one of two kinds of evidence:

- ``vertices`` sees a tie or a triple only when all of its vertices are drawn.
- The others draw *units* that each report on their surroundings: egos, a snowball's seeds, edges,
  or the steps of a walk. A triangle is reported by three vertices, or three edges, so each report
  counts a third of it.
"""

from math import log, nan, sqrt

import numpy as np
import pandas as pd

from netlab.sampling import loops
from netlab.sampling.intervals import Estimate, all_drawn, induced_variance, interval, missed
from netlab.sampling.reports import Reports
from netlab.sampling.sample import NO_PROBABILITIES, Sample


def edge_count(sample: Sample, level: float = 0.95) -> Estimate:
    """Estimate the number of ties in the population.

    >>> import networkx as nx
    >>> from netlab import sampling
    >>> round(edge_count(sampling.vertices(nx.complete_graph(10), n=5)).estimate)
    45
    """
    reports = _reports(sample, size=2)
    if sample.design == "edges":  # the list that they were drawn from gives their number
        listed = float(len(sample._population.edges))
        return Estimate(estimate=listed, se=0.0, low=listed, high=listed)
    if reports:  # a missed unit holds at least one end of a tie
        found = reports.total(reports.edges(), more=1 / 2, level=level)
    else:
        n, m, ties = sample.n, sample.m, sample._ties
        # S_2 is the sum over pairs of their ties squared, so each returned arc adds one to m.
        returned = np.isin(ties @ [n, 1], ties @ [1, n]).sum() if sample._population.directed else 0
        degree = np.bincount(ties.ravel(), minlength=n)
        # A hub that was not drawn leaves no trace. Under the heaviest power law that has a mean,
        # the hubs beyond the largest one drawn hold ties in proportion to log(N / n).
        hubs = log(sample.N / n) * missed(degree - degree.mean())
        found = _induced_total(sample, m, degree, [m + int(returned)], max(hubs, 1), level)
    return Estimate(found, high=min(found["high"], max(found["estimate"], sample._possible)))


def mean_degree(sample: Sample, level: float = 0.95) -> Estimate:
    """Estimate the mean degree within the population: 2m / N, or m / N if it is directed."""
    return edge_count(sample, level).times((1 if sample._population.directed else 2) / sample.N)


def density(sample: Sample, level: float = 0.95) -> Estimate:
    """Estimate the share of the population's pairs that are tied: with two modes, those across."""
    return edge_count(sample, level).times(1 / (sample._possible or nan))


def triangles(sample: Sample, level: float = 0.95) -> Estimate:
    """Estimate the number of triangles in an undirected population."""
    if reports := _reports(sample, size=3):
        found, paths = reports.triangles(), reports.two_paths()
        # The paths through hubs that were named but not asked may be closed as often as the rest.
        at_hubs = reports.paths_at_hubs(0) * max(found.sum(), 1 / 3) / max(paths.sum(), 1)
        return reports.total(found, max(at_hubs, 1 / 3), level)
    by_vertex, pair_squares = loops.triple_sums(sample.n, sample._ties, closed=1.0, open_=0.0)
    seen = round(by_vertex.sum() / 3)
    # A missed hub that was tied to a vertex and to its neighbours would close each of those ties.
    degree = np.bincount(sample._ties.ravel(), minlength=sample.n)
    closes = max(missed(degree - degree.mean()), 1)
    return _induced_total(sample, seen, by_vertex, [pair_squares, seen], closes, level)


def transitivity(sample: Sample, level: float = 0.95) -> Estimate:
    """Estimate the share of paths of two ties that a third tie closes. NaN if none was seen."""
    if reports := _reports(sample, size=3):
        unclosed = max(reports.paths_at_hubs(1), 1)
        return reports.ratio(3 * reports.triangles(), reports.two_paths(), 1, unclosed, level)
    n, N = sample.n, sample.N
    closed = round(loops.triple_sums(n, sample._ties, closed=1.0, open_=0.0)[0].sum() / 3)
    degree = np.bincount(sample._ties.ravel())
    if not (paths := int(degree @ (degree - 1)) // 2):
        return Estimate(estimate=nan, se=nan, low=nan, high=nan)
    # A ratio errs as the total of (numerator - value * denominator) does, over the denominator.
    # In that total a triangle, which is three closed paths, scores 3 - 3 value, and a path -value.
    value = 3 * closed / paths
    by_vertex, pair_squares = loops.triple_sums(n, sample._ties, 3 - 3 * value, -value)
    squares = closed * (3 - 3 * value) ** 2 + (paths - 3 * closed) * value**2
    sums = [0, float(by_vertex @ by_vertex), pair_squares, squares]
    variance = induced_variance(sums, n, N) * (all_drawn(3, n, N) / paths) ** 2
    # Downward, suppose one more hub with its paths all open. It would leave no trace in the sample,
    # so degrees are doubled first. Upward, suppose at least one more triangle.
    pulls = value * missed(2 * degree * (2 * degree - 1) / 2), max(missed(by_vertex), 3 - 3 * value)
    down, up = (sqrt(1 - n / N) * pull / paths for pull in pulls)
    return interval(value, variance, n - 1, down, up, level, share=True)


def degree_distribution(sample: Sample, level: float = 0.95) -> pd.DataFrame:
    """Estimate the share of vertices with each degree, from 0 to the largest that was reported."""
    if not (reports := _reports(sample, size=1)):
        raise ValueError(
            "A vertices sample sees only the ties within itself, so it does not know anyone's "
            "degree. Draw with ego, which asks for it."
        )
    table = pd.DataFrame(reports.degree_shares(level))
    if reports.by_ties:  # which lead only to those who have one, and the roll has the rest
        isolated = 1 - len(sample._population.with_ties) / sample.N
        table *= 1 - isolated
        table.loc[0] = [isolated, 0, isolated, isolated]
    return table.rename_axis("degree")


def _induced_total(
    sample: Sample, seen: int, by_vertex: np.ndarray, sums: list[float], more: float, level: float
) -> Estimate:
    """Scale up a count of sets of k vertices, to which one more vertex could add ``more``.

    ``sums`` are S_2 to S_k of its variance.
    """
    n, N = sample.n, sample.N
    weight = 1 / all_drawn(len(sums) + 1, n, N)
    variance = induced_variance([seen**2, float(by_vertex @ by_vertex), *sums], n, N)
    down, up = seen / n, max(missed(by_vertex - by_vertex.sum() / n), more)
    pull = sqrt(1 - n / N) * weight
    return interval(seen * weight, variance, n - 1, pull * down, pull * up, level, share=False)


def _reports(sample: Sample, size: int) -> Reports | None:
    """Gather the reports on things of ``size`` vertices. None if the design has no reports."""
    _require_estimable(sample)
    population, design, drawn = sample._population, sample.design, sample._drawn
    if size == 3 and population.directed:
        raise ValueError("Triangles are counted without direction: sample graph.to_undirected().")
    if size == 3 and population.mode is not None:
        raise ValueError("This graph has two modes, so no tie can close a triangle.")
    if size == 3 and design == "snowball" and sample.settings["waves"] == 1:
        raise ValueError(
            "One wave does not show the ties among a seed's neighbours. Use waves=2, or ego."
        )
    if design == "vertices" and len(drawn) < len(population.nodes):
        if len(drawn) < size:
            raise ValueError(f"A sample of {len(drawn)} cannot show this. Draw n={size} or more.")
        return None
    return Reports(population, design, drawn)


def _require_estimable(sample: Sample) -> None:
    if not isinstance(sample, Sample):
        raise ValueError(
            f"Expected a Sample, not {type(sample).__name__}: an estimate depends on the design. "
            "Draw one with, say, sampling.vertices(graph, n=30)."
        )
    reason = NO_PROBABILITIES.get(sample.design)
    if sample.design == "random_walk" and sample._population.directed:
        reason = "along arcs, how often a vertex is visited does not follow from its degree"
    elif sample.design == "random_walk":
        if (parts := sample._population.components) == 1:
            return
        raise ValueError(
            f"The graph has {parts:,} components, and a walk sees only one. Walk on the largest: "
            "graph.subgraph(max(nx.connected_components(graph), key=len)).copy()"
        )
    if reason:
        raise ValueError(
            f"This {sample.design} sample supports no estimate for the population: {reason}. "
            "Describe sample.graph for its own sake, or draw at random with vertices or ego."
        )
