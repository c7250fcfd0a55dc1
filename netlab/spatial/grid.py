"""A smooth field as a mixture of fixed patterns, with its covariance found on a grid of ranges.

The patterns F are leading eigenvectors of the field's covariance R, averaged over the posterior.
At each knot of the grid, R is replaced by F S S' F' + left_out * I, where left_out is the mean
variance in the directions beyond F. With a pattern for each place, that is exact. The columns of
F S are the waves. Any kernel, any valid distances and any neighbour graph will do.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax

from netlab.errors import FitError
from netlab.spatial.model import RANGE
from netlab.spatial.normal import Normal
from netlab.spatial.sketch import Sketch, profile

KNOT_STEP = 0.3  # in log range; cubic interpolation then errs by under 0.005 in a correlation
PATTERNS = (100, 150, 200, 300, 400, 600, 800, 1100, 1600, 2400)
MOST_NUMBERS = 15_000_000  # in the roots, of which each chain keeps a copy
MOST_GAP = 0.15  # how far the patterns may move theta or the rows' means, in posterior sds


@dataclass(frozen=True, eq=False)
class Knots:
    """Evenly spaced log ranges that cover the posterior, and values of theta that stand for it."""

    logs: np.ndarray
    share: np.ndarray
    stops: list[np.ndarray]

    @classmethod
    def around(cls, mode: Sketch) -> "Knots":
        """Follow the posterior along the range, if that is estimated."""
        model = mode.problem.model
        near = list(mode.logs + np.linalg.cholesky(mode.covariance).T)
        if RANGE not in model.free:
            return cls(np.log(mode.theta[[RANGE]]), np.ones(1), near)
        stops, heights = zip(*profile(mode), strict=True)
        ranges = np.log([mode.problem.theta(logs)[RANGE] for logs in stops])
        step, at = KNOT_STEP, model.free.index(RANGE)
        if model.integrated:  # Its log likelihood is interpolated, and errs by curvature * step^3.
            step = min(step, mode.slope[1][at, at] ** (-1 / 3))
        logs = np.arange(ranges.min() - step, ranges.max() + 2.01 * step, step)
        # Averages favour the tails, since that is where trajectories diverge.
        nearest = np.round((ranges - logs[0]) / step).astype(int)
        share = np.bincount(nearest, softmax(np.array(heights) / 2), len(logs))
        likely = [x for x, h in zip(stops[1:], heights[1:], strict=True) if h > max(heights) - 2]
        return cls(logs, share, near + likely)

    def mix(self, reach: float) -> np.ndarray:
        """Return each knot's weight in the cubic interpolation that Stan will make."""
        weights = np.zeros(len(self.logs))
        if len(weights) == 1:
            return weights + 1
        position = (np.log(reach) - self.logs[0]) / (self.logs[1] - self.logs[0])
        g, t = divmod(np.clip(position, 1, len(weights) - 2 - 1e-9), 1)
        s = 1 - t
        cubic = [-t * s**2, 2 + t**2 * (3 * t - 5), 2 + s**2 * (3 * s - 5), -s * t**2]
        weights[int(g) - 1 : int(g) + 3] = cubic
        return weights / 2


@dataclass(frozen=True, eq=False)
class Grid:
    """The patterns F, and a root S and a variance left out for each knot."""

    knots: Knots
    patterns: np.ndarray
    roots: np.ndarray
    left_out: np.ndarray
    gap: float = 0.0

    @classmethod
    def of(cls, knots: Knots, patterns: np.ndarray, projected: list, trace: float) -> "Grid":
        """Take the symmetric root of each F' R F: of all roots, it changes least with the range."""
        (n, M), roots, left_out = patterns.shape, [], []
        for matrix in projected:
            values, vectors = eigh(matrix, driver="evd")
            left_out.append(max(trace - values.sum(), 0) / (n - M) if n > M else 0)
            roots.append(vectors * np.sqrt(np.maximum(values - left_out[-1], 0)) @ vectors.T)
        return cls(knots, patterns, np.array(roots), np.array(left_out))

    def covariance(self, reach: float) -> np.ndarray:
        """Return what stands for R at this range."""
        mix = self.knots.mix(reach)
        waves = self.patterns @ np.tensordot(mix, self.roots, 1)
        matrix = waves @ waves.T
        matrix[np.diag_indices_from(matrix)] += max(mix @ self.left_out, 0)
        return matrix


def fewest_patterns(mode: Sketch, knots: Knots, exact: bool = False) -> Grid:
    """Return the smallest grid that agrees with the exact field, under the normal stand-ins."""
    p, n, G = mode.problem, len(mode.problem.between), len(knots.logs)
    sizes = [M for M in PATTERNS if n > M and not exact] + [n]
    sizes = [M for M in sizes if G == 1 or G * M**2 <= MOST_NUMBERS or exact]
    weighted = zip(knots.share, np.exp(knots.logs), strict=True)
    average = sum(share * p.correlation(reach) for share, reach in weighted if share > 1e-3)
    trace = np.trace(p.correlation(1))
    vectors = eigh(average, overwrite_a=True, driver="evd")[1][:, ::-1]
    fitted, heights = mode.fitted(mode.normal), np.empty(0)

    def rough(grid: Grid, logs: np.ndarray) -> Normal:
        at = replace(mode, logs=logs)
        return p.normal(mode.noise, at.variance, p.model.blocks, grid.covariance(at.theta[RANGE]))

    projected: list[np.ndarray] = []
    for M in sizes:
        if not projected or len(projected[0]) < M:  # Kernels are slow, so look a few sizes ahead.
            F = vectors[:, : min(3 * M, sizes[-1])].copy()
            projected = [F.T @ p.correlation(reach) @ F for reach in np.exp(knots.logs)]
        grid = Grid.of(knots, vectors[:, :M].copy(), [x[:M, :M] for x in projected], trace)
        if n == M:
            return grid
        normal = rough(grid, mode.logs)
        gap = np.sqrt(np.mean((mode.fitted(normal) - fitted) ** 2 / mode.row_variance))
        if gap > MOST_GAP:
            continue
        # An error of e in the log likelihood, one sd from the mode, moves the mode by e sds.
        if not len(heights):
            exacts = (
                replace(mode, logs=x).normal.log_likelihood(mode.estimate) for x in knots.stops
            )
            heights = np.fromiter(exacts, float) - mode.normal.log_likelihood(mode.estimate)
        errors = np.array([rough(grid, x).log_likelihood(mode.estimate) for x in knots.stops])
        errors -= normal.log_likelihood(mode.estimate) + heights
        gap = max(gap, np.sqrt(errors @ errors / max(len(errors), 1)))
        if gap <= MOST_GAP:
            return replace(grid, gap=float(gap))
    raise FitError(
        "No affordable number of waves is close enough to the exact kernel: the effects may vary "
        "over too short a range for so large a region. Fit parts of it."
    )
