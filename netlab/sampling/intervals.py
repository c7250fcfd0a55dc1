"""Variances under a design, and intervals that hold up when little was seen.

"Estimate plus or minus two standard errors" fails on networks: a sample that sees few ties has a
low estimate and a low standard error together, and one that sees none has an interval of no width.
So each end of an interval here supposes that one more unit had been drawn, an unfavourable one.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, inf, nan, perm, sqrt
from operator import mul

import numpy as np
from scipy import special

from netlab.results import number

# The unit that was missed is this many times the largest seen, if that one supplied all of the
# variance. It was tuned to cover 90% of the time from a few egos under a power law.
REACH = 12


class Estimate(dict[str, float]):
    """A dict of ``estimate``, ``se`` and the ends ``low`` and ``high`` of an interval."""

    def __getattr__(self, name: str) -> float:
        if name not in self:
            raise AttributeError(f"An estimate has estimate, se, low and high, not {name!r}.")
        return self[name]

    def times(self, factor: float) -> "Estimate":
        """Return the same estimate in other units."""
        return Estimate({name: value * factor for name, value in self.items()})

    def __repr__(self) -> str:
        return "{} (standard error {}, interval {} to {})".format(*map(number, self.values()))


def all_drawn(k: int, n: int, N: int) -> float:
    """Return p_k, the chance that k given vertices are all among n drawn from N."""
    return perm(n, k) / perm(N, k)


def any_drawn(k: np.ndarray, n: int, N: int) -> np.ndarray:
    """Return 1 - C(N - k, n) / C(N, n), the chance that n drawn from N hold any of k given units.

    >>> any_drawn(np.array([1, 2, 4]), n=2, N=4).round(3).tolist()
    [0.5, 0.833, 1.0]
    """
    left = N - np.arange(k.max(initial=0))  # each is missed in turn, with chance 1 - n / left
    return 1 - np.cumprod(np.maximum(1 - n / left, 0))[k - 1]


def induced_variance(sums: Sequence[float], n: int, N: int) -> float:
    """Estimate, without bias, the variance of a Horvitz-Thompson total over sets of k vertices.

    Two sets with scores y and z that share j vertices add y z (1 / p_k^2 - 1 / p_(2k - j)).
    ``sums`` holds S_0 to S_k: S_j adds up, over each set of j vertices, the square of the total
    score of the k-sets that hold it. Two k-sets that share i vertices count C(i, j) times in S_j.
    """
    return sum(map(mul, _coefficients(len(sums) - 1, n, N), sums))


@lru_cache
def _coefficients(k: int, n: int, N: int) -> list[float]:
    if n < 2 * k:  # two separate sets are never seen together
        return [0.0 if n == N else nan] * (k + 1)
    adds = [all_drawn(k, n, N) ** -2 - 1 / all_drawn(2 * k - j, n, N) for j in range(k + 1)]
    return [sum((-1) ** (i - j) * comb(i, j) * adds[j] for j in range(i + 1)) for i in range(k + 1)]


def jackknife(y: np.ndarray, x: np.ndarray, unseen: float) -> float:
    """Return the variance of sum(y) / sum(x) over uniform units, unbiased if x is constant.

    ``unseen`` is the finite-population correction: the share of all units that was not drawn.
    """
    n, total = len(y), float(x.sum())
    if n == 1:
        return nan if unseen else 0.0
    # How far the ratio moves when each unit is left out. One that holds all of x moves nothing.
    moves = (y - float(y.sum()) / total * x) / np.where(x < total, total - x, inf)
    return unseen * (n - 1) / n * float(moves @ moves)


def missed(parts: np.ndarray) -> float:
    """Return the part that a missed unit might have had, given those of the units drawn.

    The fewer the units that supply the variance, the heavier the tail, and the further beyond the
    largest it is put. Their number is Kish's effective size of the squared parts.

    >>> missed(np.array([3.0, 0, 0])), missed(np.tile([3.0, -3.0], 50))
    (36.0, 0.36)
    """
    squares = parts * parts
    total = float(squares.sum())
    return REACH * float(parts.max()) * float(squares @ squares) / total**2 if total else 0.0


def interval(
    value: float, variance: float, df: int, down: float, up: float, level: float, share: bool
) -> Estimate:
    """Find each end as if one more unit had pulled the estimate ``down``, or ``up``, by so much.

    That unit adds the square of its move to the variance. The end is then a quantile of the gamma
    distribution with the new mean and variance, or for a ``share``, of the beta. For equal weights
    these are close to the exact Poisson and binomial limits. For a weighted count, this is the
    method of Fay and Feuer (1997).
    """
    tail, variance = _tail(level, df), max(variance, 0.0)

    def end(pull: float, room: float, chance: float) -> float:
        move = pull / (1 + abs(pull) / room) if room else 0  # a ratio never passes its bound
        mean, spread = value + move, variance + move**2
        if mean == 0 or spread == 0 or (share and mean == 1):
            return mean
        if share:
            trials = mean * (1 - mean) / spread
            return float(special.betaincinv(mean * trials, (1 - mean) * trials, chance))
        return float(special.gammaincinv(mean**2 / spread, chance)) * spread / mean

    low, high = end(-down, value, tail), end(up, 1 - value if share else inf, 1 - tail)
    return Estimate(estimate=value, se=sqrt(variance), low=min(low, value), high=max(high, value))


@lru_cache
def _tail(level: float, df: int) -> float:
    """Return the chance beyond each end, made smaller as Student's t does for a rough variance."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return max(float(special.ndtr(special.stdtrit(max(df, 1), (1 - level) / 2))), 1e-15)
