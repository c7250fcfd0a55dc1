"""Sample at one set of coefficients, for just as long as the search's next decision needs.

Far from the answer, that is a few dozen effective draws, which show a clear step to take. At the
answer, it is as many as the precision needs.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from netlab.ergm.chains.chain import Chain, Runaway
from netlab.ergm.chains.proposals import Sampler, Taper
from netlab.ergm.chains.runs import CHAINS, Run, Workers, extend
from netlab.ergm.estimate.newton import Solution, Step, newton_step, solve
from netlab.errors import FitError

# When to stop
COEF_ERROR = 0.045  # every Monte Carlo error is this share of its standard error,
SE_ERROR = 0.028  # and every standard error is known this closely
NEAR = 0.3  # the longest step, squared and in standard errors, that reweighting may take

# How large a sample is
FIRST_DRAWS, DRAWS_PER_TIME = 96, 10  # at first, about ten autocorrelation times in each chain
FEWEST = 16  # effective draws, and two more for each coefficient, before a covariance is believed
CLEAR = 4  # a step is taken once its squared length is this many times its noise,
QUIET = 0.4 * NEAR  # or once the noise is too small to hide a step that is not near
SURROUND = 300  # effective draws, which would surround the data if they were not at an edge

# A fit that needs more proposals than this barely moves. A small graph gets fewer and a huge one
# more, within these bounds for each edge and node.
BUDGET, BUDGET_BOUNDS = 1_500_000_000, (30_000, 300_000)
FIRST_SHARE = 1 / 40  # of the budget: the most that may go on reaching FEWEST draws
SMALLEST = 200  # added to the edges and nodes, since even a tiny graph takes time to mix


class Stuck(Runaway):
    """The chains barely move."""


class Vanishing(Exception):
    """Some estimates turn out to be infinite. The argument gives their signs."""


class Samples:
    """The chains, which stay warm from one sample to the next, and the pace at which they mix.

    ``samplers`` draw whole graphs and then, if there are any, the unobserved pairs alone.
    ``metric`` is a guess at the information. Steps are measured in its units, ``scale``.
    """

    def __init__(
        self,
        samplers: list[Sampler],
        metric: np.ndarray,
        precision: float,
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        self.samplers, self.model = samplers, samplers[0].model
        self.precision, self.rng, self.workers = precision, rng, workers
        self.scale = np.sqrt(np.diag(metric))
        self.metric = metric / np.outer(self.scale, self.scale)
        self.size = samplers[0].size + SMALLEST
        self.budget = np.clip(BUDGET, *np.multiply(BUDGET_BOUNDS, self.size))
        self.budget *= len(samplers) ** 2 * max(1.0, precision**2)
        self.first = self.model.statistics(samplers[0].space.edges)
        self.centre = np.zeros(self.model.p)  # the data's statistics, less those of the first graph
        self.times = [3.0 * x.size for x in samplers]  # to forget a graph, in proposals
        self.floor = self.size / 2  # the least such time that is believed
        self.fewest = FEWEST
        self.runs: list[Run] = []  # the latest sample,
        self.free = np.zeros(self.model.p, bool)  # and the coefficients that its step moves
        self.restart()

    def restart(self) -> None:
        """Put every chain back at the observed graph."""
        self.chains = [[Chain(x, self.rng) for _ in range(CHAINS)] for x in self.samplers]

    @property
    def trace(self) -> np.ndarray:
        """The first chain's latest draws."""
        return self.runs[0].draws[0]

    def at(
        self, coef: np.ndarray, taper: Taper, free: np.ndarray, finish: bool, patience: float
    ) -> Step | Solution:
        """Draw until there is a clear step to take or, with ``finish``, a pinned-down maximum.

        ``patience`` is the most proposals, for each edge and node, to reach FEWEST draws.
        """
        floors = [max(time / 2, self.floor) for time in self.times]  # a short run can miss a detour
        self.runs = [
            Run(chains, sampler.proposal(coef, taper), max(time, self.floor) / DRAWS_PER_TIME)
            for chains, sampler, time in zip(self.chains, self.samplers, self.times, strict=True)
        ]
        most = min(patience * self.size, self.budget * FIRST_SHARE)
        extend([(run, FIRST_DRAWS) for run in self.runs], self.workers)
        while True:
            kept, times = zip(*(run.settled() for run in self.runs), strict=True)
            self.times = [
                max(t * x.interval, low) for t, x, low in zip(times, self.runs, floors, strict=True)
            ]
            sizes = [CHAINS * draws.shape[1] / t for draws, t in zip(kept, times, strict=True)]
            found, need = self._decide(coef, free, kept, min(sizes), finish)
            if need <= 1:
                return found
            self.workers.fraction = 1 / need
            if min(sizes) < FEWEST and self.runs[0].proposals > most:
                raise Stuck(self.trace)
            if self.workers.proposals > self.budget:
                raise self._imprecise(coef, min(sizes))
            # A run that already has more effective draws than another can wait.
            wanted = min(sizes) * np.clip(1.1 * need, 1.2, 2 if min(sizes) < FEWEST else 4)
            growth = [
                (run, run.draws.shape[1] * (wanted / size - 1))
                for run, size in zip(self.runs, sizes, strict=True)
            ]
            extend([(run, int(more) + 1) for run, more in growth if more > 0], self.workers)

    def _decide(
        self, coef: np.ndarray, free: np.ndarray, kept: tuple, effective: float, finish: bool
    ) -> tuple[Step | Solution, float]:
        """Return what the draws suggest, and the factor by which they are too few to be sure."""
        decays, self.free = self.model.decays, free
        units = (decays.slopes(coef) / self.scale)[free]
        samples = [draws[:, :, free] * units for draws in kept]
        step = newton_step(samples, self.metric[np.ix_(free, free)], effective)
        if (blocked := decays.blocked(coef, self.spread(step.step))).any():
            return self._decide(coef, free & ~blocked, kept, effective, finish)
        need = (self.fewest + 2 * len(units)) / effective
        if need <= 1 and len(kept) == 2:
            self.centre = kept[1].mean(axis=(0, 1))
            self.check_imputed(kept, free)
        need = max(need, step.noise / max(QUIET, step.length / CLEAR))
        if need > 1 or step.length > NEAR or not finish:
            return step, need
        solution = solve(samples)
        if solution is None:  # the data lie at the edge of the draws, or the draws are too few
            return step, 2 if effective < SURROUND * len(samples) ** 2 else 0
        move = self.spread(solution.step)
        if decays.stride(coef, 4 * move) < 1 or (coef + move)[decays.places].min(initial=0) < 0:
            return replace(step, length=2 * NEAR), 0  # for a decay, this step is not near
        coef_error = (solution.mc_se / np.sqrt(np.diag(solution.covariance))).max()
        excess = max(coef_error / COEF_ERROR, solution.se_error.max() / SE_ERROR) * self.precision
        if self.workers.proposals >= self.budget / 3:  # errors of twice the goal will have to do
            excess /= 2
        return solution, excess**2

    def check_imputed(self, kept: Sequence, free: np.ndarray, share: float = 0.5) -> None:
        """With unobserved pairs, the data's statistics are known only as the mean of their draws.

        A statistic's small distance from its bound shrinks by the same factor in both samples as
        its coefficient moves that way. So if the distance is much less given the data, it stays
        so, and the likelihood rises all the way to infinity.
        """
        whole, imputed = (draws.mean(axis=(0, 1)) + self.first for draws in kept)
        for sign, bound in zip((-1, 1), self.samplers[0].space.bounds, strict=True):
            near = np.abs(imputed - bound) < np.minimum(0.25, np.abs(whole - bound) * share + 1e-9)
            if (near & free).any():
                raise Vanishing(sign * (near & free))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Take values by free coefficient, in the search's units, back to the user's."""
        full = np.zeros(self.model.p)
        full[self.free] = values
        return full / self.scale

    def _imprecise(self, coef: np.ndarray, effective: float) -> Exception:
        """Explain why the budget ran out. Chains that did mix have too little to go on."""
        if len(self.samplers) == 1 or effective < 200:
            return Stuck(self.trace)
        return FitError(
            "The observed pairs say too little about these terms for the fit to settle. Observe "
            "more pairs, or drop the terms that depend most on the unobserved ones.",
            coef=pd.Series(coef, self.model.names),
        )
