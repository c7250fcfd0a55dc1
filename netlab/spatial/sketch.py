"""A quick normal sketch of the posterior, made before any sampling.

Over the bulk of the posterior, an outcome acts like a normal estimate of its linear predictor.
With such stand-ins every effect integrates out, and theta can be found by scoring. That gives the
sampler its coordinates, and lets an approximate field be compared with the exact one.

Gilmour, A. R., Thompson, R. and Cullis, B. R. (1995). Average information REML. Biometrics 51,
1440-1450.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit

from netlab.spatial import families
from netlab.spatial.families import NODES, WEIGHTS
from netlab.spatial.model import DISPERSION, NOISE, RANGE, SMOOTH, Block, Model
from netlab.spatial.normal import Normal

MOST_STEPS = 30
PROFILE_STEP = 0.6  # in log range
PROFILE_FALL = 8  # in log density: beyond it lies about one draw in 20,000
_H = 1e-4  # for numerical derivatives


class Problem:
    """A model's fixed arrays. Below, ``logs`` is the free part of theta, on an unbounded scale."""

    def __init__(self, model: Model) -> None:
        self.model = model
        baseline, self.X = model.standard(model.rows.X)
        self.baseline = baseline + model.rows.offset
        self.coefficients = sparse.csr_array(self.X)
        self.upper = np.array([prior.upper for prior in model.theta_priors])
        if model.rows.space:
            self.between = model.rows.space.between(model.places, model.places)

    def theta(self, logs: np.ndarray) -> np.ndarray:
        """Return all of theta."""
        theta, free = self.upper.copy(), self.model.free
        theta[free] = 1 / (np.exp(-logs) + 1 / self.upper[free])
        return theta

    def log_priors(self, logs: np.ndarray) -> np.ndarray:
        """Return the log prior density of each of ``logs``."""
        theta, free = self.theta(logs), self.model.free
        heights = [self.model.theta_priors[k].log_density(theta[k]) for k in free]
        return heights + 2 * np.log(theta[free]) - logs

    def correlation(self, reach: float) -> np.ndarray:
        """Return the smooth field's covariance at an sd of 1."""
        assert self.model.rows.space
        return self.model.rows.space.covariance(self.between, reach)

    def normal(
        self,
        noise: np.ndarray,
        variance: np.ndarray,
        blocks: list[Block],
        smooth: np.ndarray | None = None,
        coefficients: bool = True,
    ) -> Normal:
        """Factorise the covariance of rows with this noise, these blocks and a smooth field."""
        if smooth is not None:
            inner, K = self.model.field.Z, variance[SMOOTH] * smooth
            K[np.diag_indices_from(K)] += variance[NOISE]
            blocks = [block for block in blocks if block.slot != NOISE]
        elif blocks:
            inner, K, blocks = blocks[-1].Z, variance[blocks[-1].slot], blocks[:-1]
        else:
            inner, K = sparse.csr_array(np.ones((len(noise), 1))), 0.0
        outer = [self.coefficients * coefficients, *(b.Z * variance[b.slot] ** 0.5 for b in blocks)]
        weight = 1 / (noise + variance[DISPERSION])
        return Normal(weight, inner, K, sparse.hstack(outer, format="csr"))


@dataclass(frozen=True, eq=False)
class Sketch:
    """Stand-ins for the outcomes, and a value of ``logs``.

    ``estimate`` is of eta - baseline, and ``noise`` is its variance, apart from the dispersion's.
    """

    problem: Problem
    estimate: np.ndarray
    noise: np.ndarray
    logs: np.ndarray

    @property
    def theta(self) -> np.ndarray:
        """All of theta."""
        return self.problem.theta(self.logs)

    @property
    def variance(self) -> np.ndarray:
        """The variances that theta stands for."""
        return self.problem.model.variances(self.theta)

    @cached_property
    def normal(self) -> Normal:
        """The stand-ins' covariance, under the exact model."""
        p = self.problem
        smooth = p.correlation(self.theta[RANGE]) if p.model.rows.space else None
        return p.normal(self.noise, self.variance, p.model.blocks, smooth)

    @property
    def height(self) -> float:
        """The log posterior of ``logs``."""
        return self.normal.log_likelihood(self.estimate) + self.problem.log_priors(self.logs).sum()

    def fitted(self, normal: Normal) -> np.ndarray:
        """Return the posterior mean of eta - baseline."""
        return self.estimate - normal.solve(self.estimate) / normal.weight

    @cached_property
    def row_variance(self) -> np.ndarray:
        """The posterior variance of each eta."""
        return self.normal.variance()

    @cached_property
    def slope(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of `height`, and the average information, which stands for its curvature."""
        p, model, normal, variance = self.problem, self.problem.model, self.normal, self.variance
        alpha = normal.solve(self.estimate)
        # For each log variance, and the log range: V's derivative times alpha, and tr(V^-1 dV).
        change, trace = np.zeros((len(variance), len(alpha))), np.zeros(len(variance))
        change[DISPERSION] = variance[DISPERSION] * alpha
        if variance[DISPERSION]:
            kept = np.maximum(1 - normal.weight * self.row_variance, 0)
            trace[DISPERSION] = variance[DISPERSION] * normal.weight @ kept
        learnt, start = 1 - np.square(normal.outer_root).sum(axis=1), p.X.shape[1]
        for block in model.blocks:
            change[block.slot] = variance[block.slot] * (block.Z @ (block.Z.T @ alpha))
            if block.Z is normal.inner:
                trace[block.slot] = normal.inner_trace(variance[block.slot])
            else:
                trace[block.slot] = learnt[start : (start := start + len(block.levels))].sum()
        if model.rows.space:
            Z, R = model.field.Z, p.correlation(self.theta[RANGE])
            derivatives = {SMOOTH: R}
            if RANGE in model.free:
                derivatives[RANGE] = (p.correlation(self.theta[RANGE] * np.exp(_H)) - R) / _H
            for slot, matrix in derivatives.items():
                change[slot] = variance[SMOOTH] * (Z @ (matrix @ (Z.T @ alpha)))
                trace[slot] = variance[SMOOTH] * normal.inner_trace(matrix)

        def natural(logs: np.ndarray) -> np.ndarray:
            values = model.variances(theta := p.theta(logs))
            values[RANGE] = theta[RANGE]
            return np.log(values + 1e-300)

        steps = self.logs + _H * np.eye(len(self.logs))
        chain = np.reshape([natural(x) - natural(self.logs) for x in steps], (-1, len(trace))) / _H
        change, trace = chain @ change, chain @ trace
        below, here, above = (p.log_priors(self.logs + h) for h in (-0.01, 0, 0.01))
        gradient = 0.5 * (change @ alpha - trace) + (above - below) / 0.02
        prior = np.maximum((2 * here - above - below) / 0.01**2, 0)
        # Where an sd is near 0 the information vanishes, but its log still has a spread near 1.
        floor = [0.05 if slot == RANGE else 1 for slot in model.free]
        return gradient, 0.5 * change @ normal.solve(change.T) + np.diag(prior + floor)

    @cached_property
    def covariance(self) -> np.ndarray:
        """The posterior covariance of ``logs``, if they are at the mode."""
        return np.linalg.inv(self.slope[1])

    def step(self, moving: np.ndarray, most: float) -> np.ndarray:
        """Return a scoring step in some of the logs, no longer than ``most`` in any."""
        (gradient, curvature), step = self.slope, np.zeros(len(self.logs))
        step[moving] = np.linalg.solve(curvature[np.ix_(moving, moving)], gradient[moving])
        return step / max(abs(step).max(initial=0) / most, 1)

    def refined(self) -> "Sketch":
        """Move each stand-in towards the one that suits its row's whole posterior.

        That is the variational fit. The mode would do for large counts, but not among zeros.
        """
        p, model = self.problem, self.problem.model
        if model.family == "gaussian":
            return self
        mean, variance = self.fitted(self.normal), np.minimum(self.row_variance, 16)
        eta = np.clip(p.baseline + mean + np.outer(NODES, variance**0.5), -30, 30)
        if model.family == "binomial":
            expected = model.rows.trials * expit(eta)
            information, share = expected * expit(-eta), np.ones_like(eta)
        else:
            information = expected = np.exp(eta)
            share = 1 / (1 + self.variance[DISPERSION] * expected)
        weight = WEIGHTS @ (information * share) + 1e-10
        residual = WEIGHTS @ ((model.y - expected) * share) / weight
        if model.rows.X_zero.shape[1]:  # A zero counts as far as the count itself explains it.
            outcome = families.Outcome(model.family, eta, self.theta[DISPERSION], model.rows.trials)
            chance = WEIGHTS @ np.exp(outcome.log_likelihood(np.zeros(1)))
            extra = np.clip((np.mean(model.y == 0) - chance.mean()) / (1 - chance.mean()), 0.1, 0.9)
            weight *= np.where(model.y, 1, 1 - extra / (extra + (1 - extra) * chance)) + 1e-6
        # A larger weight lowers the variance, so a whole step would overshoot.
        move = np.clip(np.log(weight / self.normal.weight) / (1 + variance / 2), -2, 1.5)
        damped = self.normal.weight * np.exp(move)
        noise = np.maximum(1 / damped - self.variance[DISPERSION], 1e-3 / damped)
        return replace(self, estimate=mean + residual * np.minimum(weight / damped, 1), noise=noise)


def find_mode(problem: Problem) -> Sketch:
    """Refit the stand-ins and theta by turns, from the best of a few ranges."""
    model = problem.model
    estimate, noise = families.alone(model.family, model.y, model.rows.trials)
    starts = []
    for prior in (model.theta_priors[k] for k in model.free):
        typical = {"log-normal": np.exp(prior.mean), "beta": 1}.get(prior.family, prior.scale / 2)
        starts.append(np.log(typical) / prior.power)
    sketch = Sketch(problem, estimate - problem.baseline, noise, np.array(starts)).refined()
    if RANGE in model.free:
        apart = problem.between[problem.between > 0]
        logs = np.tile(sketch.logs, (6, 1))
        nearest = np.quantile(apart, 1 / len(problem.between))
        logs[:, model.free.index(RANGE)] = np.log(np.geomspace(nearest, apart.max(), 7)[:-1])
        sketch = max((replace(sketch, logs=x) for x in logs), key=lambda each: each.height)
    for k in range(MOST_STEPS):
        step = sketch.step(np.arange(len(starts)), 0.9**k)  # shrinking, so that it cannot cycle
        following = replace(sketch.refined(), logs=sketch.logs + step)
        moved = np.log1p((following.noise - sketch.noise) * sketch.normal.weight)
        if step @ sketch.slope[1] @ step < 0.05 and np.mean(moved**2) < 0.05**2:
            break
        sketch = following
    return sketch


def profile(mode: Sketch) -> list[tuple[np.ndarray, float]]:
    """Walk along the range both ways, with the rest of theta following, until the posterior ends.

    Return the ``logs`` at each stop, and its height relative to the mode's.
    """
    at, top = mode.problem.model.free.index(RANGE), mode.height
    others = np.delete(np.arange(len(mode.logs)), at)
    ridge = mode.covariance[at]
    stops = [(mode.logs, 0.0)]
    for sign in (-1, 1):
        logs, stride = mode.logs, sign * min(PROFILE_STEP, 5 * ridge[at] ** 0.5) * ridge / ridge[at]
        for _ in range(MOST_STEPS):
            here = replace(mode, logs=logs + np.clip(stride, -1, 1))
            step = here.step(others, 1)
            logs, height = here.logs + step, here.height + 0.5 * here.slope[0] @ step - top
            stops.append((logs, height))
            stride = np.where(np.arange(len(logs)) == at, stride, stride / 2)
            if height < max(h for _, h in stops) - PROFILE_FALL:
                break
    return stops
