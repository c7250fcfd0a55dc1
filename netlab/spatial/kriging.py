"""Draw a smooth field at any places, given noisy values of it at the fitted ones.

Write the field's covariance at the fitted places as s^2 U diag(values) U'. The field there is
s U sqrt(values) h, for standard normal heights h, and values with noise make each height normal
and independent of the rest. Elsewhere the field is s (B h + rest), with B = R U / sqrt(values).

Each range needs its own U, so draws with nearly the same range share one.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, eigh, lapack

from netlab.spatial.model import Field

RANGES = 12
MOST_JOINT = 10_000  # new places, whose covariance is a dense matrix
_BATCH = 5000


def _alike(reach: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Sort draws into bins of the range. Yield each bin's draws and their median."""
    low, high = np.quantile(reach, [0.01, 0.99])
    edges = np.geomspace(low, high, RANGES + 1)[1:-1]
    bins = np.searchsorted(np.sort(edges), reach)
    for each in np.unique(bins):
        yield np.flatnonzero(bins == each), float(np.median(reach[bins == each]))


def krige(
    space: Field,
    old: np.ndarray,
    new: np.ndarray,
    seen: np.ndarray,
    variances: tuple[np.ndarray, np.ndarray],
    reach: np.ndarray,
    rng: np.random.Generator,
    joint: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the field's mean and variance at the ``new`` places, and a draw, as (draw, place).

    ``seen`` is the field plus noise at the ``old`` places, and ``variances`` are the field's and
    that noise's. Unless ``joint``, the draws are right only for each place on its own.
    """
    if joint and len(new) > MOST_JOINT:
        raise ValueError(
            f"Joint draws take up to {MOST_JOINT:,} new places, not {len(new):,}. "
            "Use a coarser grid, or predict(), which takes any number."
        )
    mean, variance, draw = np.empty((3, len(seen), len(new)))
    among_old, same = space.between(old, old), np.array_equal(old, new)
    # Single precision is ample for the part that the old places leave open, and twice as fast.
    among_new = space.between(new, new).astype(np.float32) if joint and not same else None
    for some, typical in _alike(reach):
        values, U = eigh(space.covariance(among_old, typical), driver="evd")
        keep = values > 1e-10 * values[-1]
        root, U = np.sqrt(values[keep]), U[:, keep]
        smooth, noise = (v[some, None] for v in variances)
        total = smooth * root**2 + noise
        # The heights, times s.
        centre, spread = smooth * root * (seen[some] @ U) / total, smooth * noise / total
        heights = rng.normal(centre, np.sqrt(spread))
        for part in np.array_split(np.arange(len(new)), 1 if joint else 1 + len(new) // _BATCH):
            B = U * root if same else space.covariance(space.between(new[part], old), typical) @ U
            B = B[part] if same else B / root
            rest = np.maximum(space.variance(new[part]) - np.square(B).sum(axis=1), 0)
            z = rng.standard_normal((len(some), len(part)))
            if among_new is None:
                z *= np.sqrt(rest)
            else:
                z = _correlated(z, space.covariance(among_new, typical), B.astype(np.float32))
            cells = np.ix_(some, part)
            mean[cells], variance[cells] = centre @ B.T, spread @ np.square(B.T) + smooth * rest
            draw[cells] = heights @ B.T + np.sqrt(smooth) * z
    return mean, variance, draw


def _correlated(z: np.ndarray, prior: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Give standard normal rows the covariance prior - B B'. With pivots, that may be singular."""
    rest = blas.ssyrk(-1, B, 1, prior.T, lower=True)
    factor, order, rank, _ = lapack.spstrf(rest, lower=True, tol=1e-5, overwrite_a=True)
    z[:, rank:] = 0
    return blas.strmm(1, factor, z.T, lower=True).T[:, np.argsort(order)]
