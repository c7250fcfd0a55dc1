"""Monte Carlo maximum likelihood: Newton steps that can recover from a step too far.

The short version is in chapter 6: simulate at the current coefficients, compare the mean statistics
with the observed ones, take a Newton step, and repeat. samples.py decides how long to simulate.

If a chain runs away, the fault may lie with the coefficients and not with the model. The search
then goes on with the chains on a leash, which is a taper (see ``Taper``). That finds where the
answer must be, if there is one. Only if the chains run away from there too, once they are let go,
is the model called degenerate.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from netlab.ergm.chains.chain import Runaway
from netlab.ergm.chains.proposals import NO_TAPER, Taper
from netlab.ergm.estimate.logit import Estimate
from netlab.ergm.estimate.newton import Solution, Step
from netlab.ergm.estimate.samples import BUDGET, CLEAR, FEWEST, NEAR, Samples, Stuck
from netlab.ergm.space import Space
from netlab.ergm.terms.stack import MOST_EDGES
from netlab.errors import FitError, listing

# When to give a climb up. A hasty one is cheap to abandon for a leash.
HASTY, PATIENT = 1_000, 30_000  # proposals for each edge and node, to reach FEWEST draws
WANDERING = 10_000  # the same, for a stage of loosening that three steps have not finished,
LEAST_WANDERING = BUDGET / 50  # and no fewer proposals than this in all
SLOWER = 30 * FEWEST  # autocorrelation times of the last point, to reach FEWEST draws at the next
HASTY_TURNS, MOST_TURNS = 20, 60  # an ordinary fit takes under ten
FEW_SETBACKS, SETBACKS = 2, 6  # an overshoot counts one, and a runaway three
AT_EDGE = 3  # samples that are close to the data, and yet have the data at their very edge
NEARBY, FAR = 3, 6  # times the data's ties, at which a chain has run away: if hasty, and later
CHANCE_TIES = 60  # and this many more, which a small graph may gain by chance

CAREFUL = 3  # times as many draws once a leash has been needed, since the tails are then long

# Multiples of the standard taper
LOOSENINGS = 4, 2, 1.4  # a leash is let out by the first of these that works,
SLACK = 0.05  # until it takes no more than this from a typical graph's log weight
TIGHTENINGS = 1, 4, 16, 64  # a taper that was asked for is the first of these that works

JUMP = 4.0  # standard deviations from the data, at which a loosened chain is among other graphs


def most_edges(space: Space, factor: int = NEARBY) -> int:
    """Return the ties at which a chain has so many times the data's, or that share of its gaps."""
    ties = (~space.is_held).sum() * space.free.count / max(space.seen.count, 1)
    gaps = space.free.count - ties
    nearly_full = space.free.count - gaps / (factor + 1) * (gaps > CHANCE_TIES)
    return int(min(factor * ties + CHANCE_TIES, nearly_full, MOST_EDGES))


class Search:
    """Where the search stands: at ``coef``, under ``leash`` times the standard taper.

    ``anchor`` says which coefficients are free, and holds the values of the others.
    """

    def __init__(self, samples: Samples, anchor: Estimate) -> None:
        self.samples, self.anchor, self.model = samples, anchor, samples.model
        self.standard = 1 / (4 * np.maximum(np.abs(samples.first), 1)) * anchor.free
        self.standard *= ~self.model.decays.mask
        self.coef, self.leash, self.taper = anchor.finite, 0.0, NO_TAPER
        self.turn = 0
        self.trusted = np.zeros((1, self.model.p))  # draws from the last maximum under a leash
        self.escape: tuple[Runaway, np.ndarray] | None = None  # the last chain to pass its limit

    def maximise(
        self, start: np.ndarray, safe: np.ndarray, tapered: float
    ) -> tuple[Estimate, np.ndarray]:
        """Return the estimate, and its Monte Carlo errors. ``safe`` is a second place to start."""
        free, decays, samples = self.anchor.free, self.model.decays, self.samples
        linear, self.coef = free & ~decays.mask, start
        try:  # any decays are held at first, since they mean little until the rest is near
            solution = self.climb(linear, tapered, finish=not decays, patience=HASTY)
            solution = solution or self.climb(free, tapered, patience=HASTY)
        except Runaway:
            self.coef = safe if np.array_equal(self.coef, start) else self.coef
            samples.fewest = CAREFUL * FEWEST
            for sampler in samples.samplers:
                sampler.most_edges = most_edges(sampler.space, FAR)
            solution = self.tighten(tapered) if tapered else self.loosen(linear)
        assert solution is not None
        return self.estimate(solution), samples.spread(solution.mc_se)

    def estimate(self, solution: Solution) -> Estimate:
        """Put a solution in the user's units."""
        free, scale = self.samples.free, self.samples.scale
        inverse, units = solution.covariance, np.outer(scale[free], scale[free])
        if self.leash:  # the centre moves with the data, which takes 2 * taper from their pull
            pull = inverse - 2 * np.diag(self.taper.strength[free]) * units
            inverse = pull @ np.linalg.solve(inverse, pull)
        covariance = np.zeros_like(self.anchor.covariance)
        covariance[np.ix_(free, free)] = inverse / units
        finite = self.coef + self.samples.spread(solution.step)
        return replace(self.anchor, finite=finite, covariance=covariance)

    def tighten(self, taper: float) -> Solution | None:
        """Strengthen a taper for as long as it leaves the chains two states to be stuck in."""
        for factor in TIGHTENINGS[:-1]:
            with suppress(Runaway):
                return self.climb(self.anchor.free, taper * factor, patience=HASTY)
        return self.climb(self.anchor.free, taper * TIGHTENINGS[-1])

    def loosen(self, linear: np.ndarray) -> Solution | None:
        """Follow the maximum as the leash is let out, by smaller stages wherever that fails."""
        samples, leash, stages = self.samples, 1.0, list(LOOSENINGS)
        self.climb(linear, leash, finish=False)
        pull, coef, times = self.settle(), self.coef, samples.times
        with suppress(Runaway):  # often only the way here was rough
            return self.climb(self.anchor.free, 0, patience=HASTY)
        samples.times = times
        while pull > SLACK:
            self.coef = coef
            try:
                self.climb(self.anchor.free, leash / stages[0], finish=False)
                leash, pull, coef = leash / stages[0], self.settle(), self.coef
            except Runaway as runaway:
                stages = stages[1:]
                if not stages or isinstance(runaway, Stuck):
                    raise
        self.coef = coef
        return self.climb(self.anchor.free, 0)

    def settle(self) -> float:
        """Trust the last sample. Return how much log weight the leash took from a typical graph."""
        self.trusted = self.samples.runs[0].draws.reshape(-1, self.model.p) - self.samples.centre
        return float((self.trusted**2 @ self.taper.strength).mean())

    def climb(
        self, free: np.ndarray, leash: float, finish: bool = True, patience: float = PATIENT
    ) -> Solution | None:
        """Move ``self.coef`` to the maximum and pin it down, or without ``finish`` only near it.

        ``last`` is the Newton step from ``self.coef``, the last point that was accepted. After a
        setback, that step is taken again with more ``damping`` in the direction that failed.
        """
        samples, scale, hasty = self.samples, self.samples.scale, patience == HASTY
        coef, last, damping = self.coef, None, np.zeros((self.model.p, self.model.p))
        setbacks, allowed, at_edge = 0, FEW_SETBACKS if hasty or leash >= 1 else SETBACKS, 0
        self.leash, samples.floor, wait = leash, samples.size / 2, patience
        limit = samples.workers.proposals + max(WANDERING * samples.size, LEAST_WANDERING)
        for turn in range(HASTY_TURNS if hasty else MOST_TURNS):
            if 0 < leash < 1 and not finish and turn >= 3 and samples.workers.proposals > limit:
                raise Stuck(samples.trace)
            found, tried = self.visit(coef, free, finish, wait), (coef - self.coef) * scale
            if isinstance(found, Runaway):  # the chain's last graph shows which way it went
                score = -found.draws[-1] * self.model.decays.slopes(coef) / scale
            elif isinstance(found, Solution) or (found.length <= NEAR and not finish):
                self.coef = coef
                return found if isinstance(found, Solution) else None
            else:
                score = found.score
            if isinstance(found, Step) and not (last and _overshoots(tried, last, found)):
                at_edge += found.length <= NEAR  # close by, and yet no maximum was found
                if at_edge > AT_EDGE:
                    raise self.drifting(coef, free)
                self.coef, last, damping = coef, found, damping / 2
                # A step to where the chains are far slower than here has gone too far.
                wait = np.clip(SLOWER * samples.times[0] / samples.size, HASTY, patience)
            else:
                samples.restart()
                samples.floor *= 2  # the samples were too short to be believed
                setbacks += 3 if isinstance(found, Runaway) else 1
                if not last or setbacks > allowed or samples.workers.proposals > samples.budget:
                    raise found if isinstance(found, Runaway) else Runaway(samples.trace)
                damping += _secant(tried, last.score, score * free)
            damped = np.eye(len(coef)) + last.inverse @ damping
            coef = self.moved(np.linalg.solve(damped, last.inverse @ last.score) / scale)
        rough = setbacks or hasty or self.trusted.any()
        raise Stuck(samples.trace) if rough else self.drifting(coef, free)

    def visit(
        self, coef: np.ndarray, free: np.ndarray, finish: bool, patience: float
    ) -> Step | Solution | Runaway:
        """Sample at a point. A step comes back with a place for every coefficient."""
        samples, self.turn = self.samples, self.turn + 1
        samples.workers.stage = f"Fitting, step {self.turn}"
        self.taper = Taper(self.standard * self.leash, samples.centre) if self.leash else NO_TAPER
        try:
            found = samples.at(coef, self.taper, free, finish, patience)
        except Runaway as runaway:
            if not isinstance(runaway, Stuck):
                self.escape = runaway, coef
            return runaway
        if isinstance(found, Solution):
            return found
        places = np.eye(len(coef))[samples.free]
        found = self.steadied(found)
        return replace(found, score=found.score @ places, inverse=places.T @ found.inverse @ places)

    def steadied(self, step: Step) -> Step:
        """Redirect a step that comes from chains which have jumped to quite other graphs.

        The spread of those graphs is no guide. The spread of the trusted ones shows how to make
        the others rarer at the least cost to the fit, and the step goes one standard error so.
        """
        free = self.samples.free
        rows = (self.trusted * self.model.decays.slopes(self.coef) / self.samples.scale)[:, free]
        inverse = np.linalg.pinv(rows.T @ rows / len(rows))
        distance = np.sqrt(step.score @ inverse @ step.score)
        return replace(step, inverse=inverse / distance) if distance > JUMP else step

    def drifting(self, coef: np.ndarray, free: np.ndarray) -> FitError:
        """Explain why the coefficients move on and on."""
        if len(runs := self.samples.runs) == 2:  # a drift is evidence, so a bound need only be near
            self.samples.check_imputed([run.draws for run in runs], free, share=2)
        if (free & self.model.decays.mask).any():
            return self.model.decays.adrift(coef)
        drift = np.abs((coef - self.anchor.finite) * self.samples.scale) * free
        names = np.compress(drift >= drift.max() / 3, self.model.names)
        return FitError(
            f"The likelihood has no maximum in reach: {listing(names)} keep drifting. The observed "
            "graph seems to be as extreme in some mix of these statistics as any graph can be, "
            "and then the estimate is infinite. Drop or replace one of these terms.",
            coef=pd.Series(coef, self.model.names),
        )

    def moved(self, step: np.ndarray) -> np.ndarray:
        """Take a step.

        A term adds coef * s(decay) to the data's log weight, which Newton's step takes to be linear
        in the decay. Where a decay moves, its term's coefficient is set to give that linear value.
        """
        model, terms = self.model, self.model.decays.places - 1
        coef, edges = model.decays.moved(self.coef, step), self.samples.samplers[0].space.edges
        if model.decays:  # the statistic after a term's own is its derivative in the decay
            old, new = (model.statistics(edges, model.weights(x)) for x in (self.coef, coef))
            rise = self.coef[terms] * (coef - self.coef)[terms + 1] * old[terms + 1]
            coef[terms] = (coef[terms] * old[terms] + rise) / np.maximum(new[terms], 1e-9)
        return coef


def _overshoots(step: np.ndarray, before: Step, after: Step) -> bool:
    """Say whether the likelihood now clearly falls along a step, and faster than it rose."""
    return after.length > CLEAR and step @ (before.score + after.score) < 0


def _secant(step: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the information that a step met, and its sample had missed, from the score's fall.

    It is kept to 1 to 3 times what the sample showed, so that it damps the next steps in that one
    direction by a factor of 2 to 4.
    """
    fall = before - after if (before - after) @ step > 0 else before
    shown = abs(before @ step)
    return np.outer(fall, fall) / (fall @ step) ** 2 * np.clip(fall @ step, shown, 3 * shown)
