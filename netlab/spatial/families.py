"""The distributions of an outcome, given its linear predictor eta.

A count has mean m = exp(eta), and variance m, or m + (dispersion * m)^2 if it is negative
binomial. A binomial has log odds eta. With zero inflation, either is replaced by 0 with some
probability. A Gaussian has mean eta, and its dispersion is its sd.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaln, expit, gammaln, log_expit

from netlab.graphs import Seed

FAMILIES = ["poisson", "negative_binomial", "binomial", "gaussian"]  # in regression.stan's order
DISPERSION = {"negative_binomial": "overdispersion", "gaussian": "sigma"}
MOST_LOG = 300  # Far tails of a prior would overflow.
# Gauss-Hermite quadrature, to average a likelihood over a standard normal.
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(9)
WEIGHTS /= WEIGHTS.sum()


@dataclass(frozen=True, eq=False)
class Outcome:
    """A family with its parameters, as arrays that broadcast against each other."""

    family: str
    eta: np.ndarray
    dispersion: Any = 0.0
    trials: Any = 1
    zero_log_odds: np.ndarray | None = None

    @property
    def _mean_count(self) -> np.ndarray:
        return np.exp(np.clip(self.eta, -MOST_LOG, MOST_LOG))

    def expected(self) -> np.ndarray:
        """Return the mean, which for a binomial is that of one trial."""
        if self.family == "gaussian":
            return self.eta
        mean = expit(self.eta) if self.family == "binomial" else self._mean_count
        return mean * (1 if self.zero_log_odds is None else expit(-self.zero_log_odds))

    def log_likelihood(self, y: np.ndarray) -> np.ndarray:
        """Return the log probability, or density, of y."""
        if self.family == "gaussian":
            z = (y - self.eta) / self.dispersion
            return -0.5 * z**2 - np.log(self.dispersion * np.sqrt(2 * np.pi))
        mean = self._mean_count
        if self.family == "binomial":
            choose = -np.log1p(self.trials) - betaln(self.trials - y + 1, y + 1)
            log_p = choose + y * self.eta + self.trials * log_expit(-self.eta)
        elif self.family == "poisson":
            log_p = y * np.log(mean) - mean - gammaln(y + 1)
        else:
            phi = 1 / (self.dispersion**2 + 1e-8)
            choose = -np.log(y + phi) - betaln(phi, y + 1)
            log_p = choose + y * np.log(mean / phi) - (y + phi) * np.log1p(mean / phi)
        if self.zero_log_odds is None:
            return log_p
        either = np.where(y == 0, np.logaddexp(log_p, self.zero_log_odds), log_p)
        return either + log_expit(-self.zero_log_odds)

    def random(self, seed: Seed) -> np.ndarray:
        """Draw an outcome for each eta."""
        rng = np.random.default_rng(seed)
        if self.family == "gaussian":
            return rng.normal(self.eta, self.dispersion)
        if self.family == "binomial":
            counts = rng.binomial(np.asarray(self.trials, int), expit(self.eta))
        else:
            counts = random_counts(self._mean_count, self.dispersion, rng)
        if self.zero_log_odds is None:
            return counts
        return counts * (rng.random(counts.shape) >= expit(self.zero_log_odds))


def random_counts(mean: np.ndarray, overdispersion: Any, seed: Seed) -> np.ndarray:
    """Draw counts with variance mean + (overdispersion * mean)^2."""
    rng = np.random.default_rng(seed)
    if np.any(overdispersion):
        mean = rng.gamma(overdispersion**-2.0, overdispersion**2 * mean)
    return rng.poisson(np.minimum(mean, 1e18))  # numpy's limit


def alone(family: str, y: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Estimate each eta from its own outcome. Return that, and its variance less the dispersion."""
    if family == "gaussian":
        return y, np.zeros(len(y))
    if family == "binomial":
        return np.log((y + 0.5) / (trials - y + 0.5)), 1 / (y + 0.5) + 1 / (trials - y + 0.5)
    return np.log(y + 0.5), 1 / (y + 0.5)
