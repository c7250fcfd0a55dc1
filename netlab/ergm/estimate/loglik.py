"""The log-likelihood, by integrating along a path from a model where it is known.

Its derivative along the path is the score times the velocity, and the score is an average
that a chain can estimate. The integral is a Gauss-Legendre sum, with a chain at each point.
Every path gives the same integral, but not at the same cost.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from netlab.ergm.chains.chain import Chain, Runaway
from netlab.ergm.chains.proposals import Sampler, Taper
from netlab.ergm.chains.runs import Run, Workers, autocorrelation_time, extend
from netlab.ergm.estimate.logit import Estimate
from netlab.ergm.estimate.newton import SIGNS
from netlab.ergm.space import Space

LOGLIK_ERROR = 0.2  # AIC is then good to 0.4, which is small beside the 2 that a term costs
MOST_POINTS = 12
BEND_ABOVE = 8  # a shorter path is too cheap to repay the draws that bending it takes
BUDGET = 2e8  # proposals. A fixed error costs the square of the graph, so past this it grows
BATCHES = 24  # a run is cut into this many, and the spread of their means checks its variance
SHORT = 30  # effective draws, at which a run's own estimate of its variance is about half too low


@dataclass(frozen=True)
class Path:
    """The coefficients origin + t * chord - log(1 - t) * to_infinity, for t from 0 to 1.

    A cubic bends that line, so that its velocity gains ``first`` at the start and ``last`` at the
    end. ``length`` is its rough size in standard deviations.
    """

    origin: np.ndarray
    chord: np.ndarray
    to_infinity: np.ndarray
    length: float
    first: np.ndarray | float = 0.0
    last: np.ndarray | float = 0.0

    def at(self, t: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients and their velocity."""
        bend = t * (1 - t) * (self.first * (1 - t) - self.last * t)
        turn = self.first * (1 - t) * (1 - 3 * t) - self.last * t * (2 - 3 * t)
        coef = self.origin + t * self.chord + bend - np.log1p(-t) * self.to_infinity
        return coef, self.chord + turn + self.to_infinity / (1 - t)

    def level(self, steer: np.ndarray, at_start: np.ndarray, at_end: np.ndarray) -> "Path":
        """Bend the coefficients in ``steer`` to hold their statistics level, given some draws.

        Along the straight line the graphs thin out and then fill up again, and their density is
        the slowest thing for a chain to average. Taking out of the velocity its regression on
        those statistics keeps their means still, and roughly halves the work.
        """

        def correction(draws: np.ndarray) -> np.ndarray:
            draws = draws - draws.mean(axis=0)
            scale, change = draws[:, steer].std(axis=0) + 1e-300, np.zeros(len(steer))
            slopes = np.linalg.lstsq(draws[:, steer] / scale, draws @ self.chord, rcond=0.01)[0]
            change[steer] = -slopes / scale
            return 0.9 * change  # too little bend is safer than too much

        return replace(self, first=correction(at_start), last=correction(at_end))


@dataclass(frozen=True, eq=False)
class Bridge:
    """All that is needed to work a fit's log-likelihood out later, with the same result each time.

    It starts from the ``submodel``, on that model's ``space``. Under constraints on the edges or
    the degrees, the submodel is the one that makes all allowed graphs alike. ``at_end`` holds the
    search's last draws, ``time`` their autocorrelation time, and ``spent`` its proposals.
    """

    space: Space
    submodel: Estimate
    estimate: Estimate
    taper: Taper
    at_end: np.ndarray
    time: float
    spent: int
    most_edges: int
    precision: float
    seed: int

    @property
    def line(self) -> Path:
        """The straight path."""
        origin, decays = self.submodel.finite, self.space.model.decays
        origin = np.where(decays.mask, self.estimate.finite, origin)  # decays stay where they end
        chord, beyond = (
            self.estimate.finite - origin,
            self.estimate.direction - self.submodel.direction,
        )
        return Path(origin, chord, beyond, float((self.at_end @ chord).std()) + 5 * beyond.any())

    def goal(self, path: Path) -> float:
        """Return the Monte Carlo error to aim for."""
        return float(np.clip(path.length / 30, 0.05, LOGLIK_ERROR)) / self.precision

    @property
    def proposals(self) -> float:
        """A forecast of the work."""
        return (self.line.length / self.goal(self.line)) ** 2 * self.time

    def cross(self, workers: Workers) -> tuple[float, float]:
        """Return the log-likelihood, and its Monte Carlo error."""
        line, rng = self.line, np.random.default_rng(self.seed)
        spaces = self.space.sampled()
        plain = not (self.space.constrained or line.to_infinity.any() or len(self.taper.strength))
        samplers = [Sampler(space, self.most_edges) for space in spaces]
        if plain and line.length > BEND_ABOVE:
            with suppress(Runaway):  # the bend led through graphs that are too dense
                proposal, count = samplers[0].proposal(line.origin), 200 + 4 * self.space.model.p
                at_start = Chain(samplers[0], rng).run(proposal, count, 2 * len(self.space.edges))
                path = line.level(self.submodel.free, at_start[10:], self.at_end)
                return self._rise(samplers, path, rng, workers)
        return self._rise([Sampler(space) for space in spaces], line, rng, workers)

    def _rise(
        self, samplers: list[Sampler], path: Path, rng: np.random.Generator, workers: Workers
    ) -> tuple[float, float]:
        """Integrate along a path, and lengthen its points' runs until the error is small enough.

        Each point has a run of whole graphs and, with unobserved pairs, one of those alone. A run's
        ``term`` holds what ``_average`` needs to turn its draws into its share of the integral.
        """
        curved = path.to_infinity.any() or len(self.taper.strength)
        count = MOST_POINTS if curved else int(np.clip(3 + path.length / 2, 3, MOST_POINTS))
        points, weights = np.polynomial.legendre.leggauss(count)
        runs, terms = [], []
        for t, weight in zip((points + 1) / 2, weights / 2, strict=True):
            coef, velocity = path.at(t)
            for sampler, sign in zip(samplers, SIGNS, strict=False):
                proposal = sampler.proposal(coef, self.taper.times(t))
                runs.append(Run([Chain(sampler, rng)], proposal, sampler.size // 4))
                terms.append((sign * weight, velocity, np.abs(path.to_infinity).max() / (1 - t)))
        goal, budget = self.goal(path), max(BUDGET * self.precision**2, self.spent / 3)
        workers.stage, workers.fraction = "Log-likelihood", 0.0
        growth = np.full(len(runs), 192)
        while True:
            extend([(run, k) for run, k in zip(runs, growth, strict=True) if k > 0], workers)
            averages = [self._average(run, *term) for run, term in zip(runs, terms, strict=True)]
            mean, variance, size = np.transpose(averages)
            cost = np.array([run.proposals for run in runs])
            # No run's variance is believed on under 8 effective draws, unless they cost too much.
            done = variance.sum() <= goal**2 or cost.sum() > 0.95 * budget
            if done and (size.min() >= 8 or cost.sum() > 3 * budget):
                return self.submodel.loglik + float(mean.sum()), float(np.sqrt(variance.sum()))
            # Neyman's allocation: spend where a proposal removes the most variance.
            share = np.sqrt(variance * cost)
            total = min(1.05 * share.sum() ** 2 / goal**2, budget)
            factor = np.clip(total * share / (share.sum() + 1e-300) / cost, 1 + (size < 8), 3)
            growth = np.ceil((factor - 1) * [run.draws.shape[1] for run in runs]).astype(int)
            workers.fraction = cost.sum() / max(total, 1)

    def _average(
        self, run: Run, weight: float, velocity: np.ndarray, rare: float
    ) -> tuple[float, float, float]:
        """Return one point's term, its variance, and its effective draws.

        The chain starts at the observed graph, which is far from typical, so its burn-in is long.
        The series has a faint slow part, which its autocorrelation time can miss and batch means
        see. A count on its way to being impossible may not occur in the draws at all, so the
        variance allows for one more of them, which is worth ``rare``.
        """
        series = -run.draws[0] @ velocity
        if len(self.taper.strength):  # the taper grows along the path too
            series += (run.draws[0] - self.taper.centre) ** 2 @ self.taper.strength
        length = len(series)
        time = run.time = autocorrelation_time(series[None, length // 3 :, None])[0]
        kept = series[int(min(4 * time + length / 50 + 1, length / 2)) :]
        batches = kept[len(kept) % BATCHES :].reshape(BATCHES, -1).mean(axis=1)
        variance = max(kept.var() * time / len(kept), batches.var(ddof=1) / BATCHES)
        variance *= 1 + SHORT * time / len(kept)
        variance += (rare * max(time, self.time / run.interval) / len(kept)) ** 2
        return weight * kept.mean(), weight**2 * variance, len(kept) / time
