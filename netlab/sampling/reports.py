"""What egos, seeds, edges or the steps of a walk report, and ratios of the reports' totals."""

from dataclasses import dataclass
from math import ceil, inf, nan, sqrt

import numpy as np

from netlab.sampling import loops
from netlab.sampling.intervals import Estimate, interval, jackknife, missed
from netlab.sampling.population import Population

MOST_GROUPS = 20  # enough for a steady variance; beyond it, longer groups are worth more


@dataclass
class Reports:
    """Each unit's part in the population's totals. ``units`` are vertices, or rows of ties."""

    population: Population
    design: str
    units: np.ndarray

    def __post_init__(self) -> None:
        population, units = self.population, self.units
        self.by_ties, self.N = units.ndim == 2, len(population.nodes)
        every = {"edges": len(population.edges), "random_walk": inf}.get(self.design, self.N)
        self.unseen = 1 - len(units) / every
        # A row for each unit: the degrees that it reports, and how much of a vertex each is worth.
        # Ties lead to a vertex in proportion to its degree, which the weight undoes.
        ends = units.reshape(len(units), -1)
        self.degree = population.degree[ends[:, :1] if population.directed else ends]
        self.weight = 1 / self.degree if self.by_ties else np.ones(self.degree.shape)
        self.vertices = self.weight.sum(axis=1)
        self.heaviest = 1.0  # the most weight that one more vertex could add
        # Ways of grouping the units, each with the share of such groups that went unseen.
        self.groupings = [(np.arange(len(units)), self.unseen)]
        if self.design == "random_walk":
            self._group_steps()

    def edges(self) -> np.ndarray:
        return (self.weight * self.degree).sum(axis=1) / (1 if self.population.directed else 2)

    def two_paths(self) -> np.ndarray:
        return (self.weight * self.degree * (self.degree - 1) / 2).sum(axis=1)

    def triangles(self) -> np.ndarray:
        population, units = self.population, self.units
        ties = units if self.by_ties else population.ties_of(units)
        shared = loops.shared(population.first, population.neighbours, ties)
        if self.by_ties:
            return shared / 3
        return np.bincount(np.searchsorted(units, ties[:, 0]), shared, len(units)) / 6

    def paths_at_hubs(self, more: int) -> float:
        """Return how many paths of two ties the egos seem to lack, for want of a hub among them.

        A hub that was not drawn leaves a trace: many egos name it. Two who name the same vertex
        are the ends of a path, and such pairs, with ``more`` for luck, give a second count of the
        paths. Designs that follow ties find the hubs themselves.
        """
        if self.by_ties:
            return 0
        named = np.unique(self.population.ties_of(self.units)[:, 1], return_counts=True)[1]
        pairs = np.append(named * (named - 1) / 2, more)
        weight = (self.N - 1) / max(len(self.units) - 1, 1)
        # An excess that is spread over many vertices is chance, and no sign of a hub.
        return min(weight * pairs.sum() - self.two_paths().sum(), weight * missed(pairs))

    def total(self, y: np.ndarray, more: float, level: float) -> Estimate:
        """Scale the parts y up by a total that is known: the edges drawn from, or else N."""
        known, x = self.N, self.vertices
        if self.design == "edges":
            known, x = len(self.population.edges), self.edges()
        return self.ratio(y, x, more, self.heaviest, level, share=False).times(known)

    def ratio(
        self,
        y: np.ndarray,
        x: np.ndarray,
        more: float,
        less: float,
        level: float,
        share: bool = True,
    ) -> Estimate:
        """Estimate sum(y) / sum(x). A missed unit could add ``more`` to y, or ``less`` to x."""
        if not (total := float(x.sum())):
            return Estimate(estimate=nan, se=nan, low=nan, high=nan)
        value = min(float(y.sum()) / total, 1 if share else inf)
        # A unit pulls the ratio by its y - value x. In a share, what is added to y joins x too.
        parts, down, up = y - value * x, value * less, more * (1 - value if share else 1)
        if self.by_ties:  # hubs are found, and may pull either way
            down, up = max(missed(-parts), down), max(missed(parts), up)
        elif not share:  # hubs are missed, and would add to a count
            up = max(missed(parts), up)
        return self._interval(value, self._variance(y, x), down / total, up / total, level, share)

    def degree_shares(self, level: float) -> list[Estimate]:
        """Estimate the share with each degree. Here the most that a unit can weigh is known."""
        degree, weight, total = self.degree, self.weight, float(self.vertices.sum())
        shares = np.minimum(np.bincount(degree.ravel(), weight.ravel()) / total, 1)
        pull = self.heaviest / total

        def row(k: int, share: float) -> Estimate:
            # A tie leads to a vertex of degree k with k times the chance, so it weighs 1 / k.
            variance = share and self._variance(np.vecdot(weight, degree == k), self.vertices)
            up = (1 - share) * pull / max(k * self.by_ties, 1)
            return self._interval(share, variance, share * pull, up, level, share=True)

        return [row(k, share) for k, share in enumerate(shares.tolist())]

    def _group_steps(self) -> None:
        """Cut a walk into groups of steps that are nearly independent.

        A step resembles those just before, and also any others in the same neighbourhood. So the
        walk is cut both into stretches of time and into patches of vertices, in the order found.
        A walk that stays near home gets few of each, and so a wide interval.
        """
        _, first, vertex = np.unique(self.units[:, 1], return_index=True, return_inverse=True)
        steps, found = len(vertex), len(first)
        groups, unseen = min(ceil(found ** (1 / 3)), MOST_GROUPS), 1 - found / self.N
        patch = first.argsort().argsort()[vertex] * groups // found
        self.groupings = [(np.arange(steps) * groups // steps, 1), (patch, unseen)]
        # A vertex is reported on arriving and on leaving, and a missed one might have been
        # visited as often as those that were found.
        self.heaviest = 2 * max(steps / found * sqrt(unseen), 1)

    def _variance(self, y: np.ndarray, x: np.ndarray) -> float:
        return max(
            jackknife(np.bincount(group, y), np.bincount(group, x), unseen)
            for group, unseen in self.groupings
        )

    def _interval(
        self, value: float, variance: float, down: float, up: float, level: float, share: bool
    ) -> Estimate:
        df = int(self.groupings[0][0][-1])  # the groups are numbered from 0
        pull = sqrt(self.unseen)  # the finite-population correction, as for a standard error
        return interval(value, variance, df, pull * down, pull * up, level, share)
