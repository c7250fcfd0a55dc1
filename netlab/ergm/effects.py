"""What the coefficients mean for a single tie, given the rest of the graph."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from netlab.ergm.chains.draws import Distribution
from netlab.ergm.chains.proposals import HUGE
from netlab.ergm.estimate.pseudo import some_pairs
from netlab.graphs import Seed

IMPUTATIONS = 200
AVERAGED_PAIRS = 500_000  # of each sort; a graph with more gets a sample, of negligible error


def _conditionals(
    law: Distribution, pairs: np.ndarray, seed: Seed
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the pairs' change statistics and probabilities, for each completion of the data."""
    space, model = law.space, law.space.model
    if space.conditioned:
        raise ValueError("Under this constraint, the rest of the graph decides every tie.")
    weights, free = model.weights(law.coef), space.free.contains(pairs)
    coef = model.decays.linear(law.coef) + HUGE * space.barrier
    alone = not (model.looks_at_graph or space.capped or len(law.taper.strength))
    for edges in [space.edges] if alone else law.completions(IMPUTATIONS, seed):
        rows, tied = model.changes(pairs, edges, weights), model.stack.among(pairs, edges)
        odds = rows @ coef
        if len(law.taper.strength):
            gap = law.statistics(edges) - law.statistics(space.edges) - law.taper.centre
            odds -= (rows * (2 * gap + rows * (1 - 2 * tied[:, None]))) @ law.taper.strength
        ends = pairs + [0, len(space.cap) - model.stack.n]
        room = (space.degrees(edges)[ends] - tied[:, None] < space.cap[ends]).all(axis=1)
        yield rows, np.where(free, np.exp(-np.logaddexp(0, -odds)) * room, tied)


def tie_probabilities(law: Distribution, pairs: Iterable[tuple] | None, seed: Seed) -> pd.Series:
    """Return each pair's probability of a tie. A panel has none where the wave before is blank."""
    model = law.space.model
    numbered, index = model.numbered(pairs)
    total, count = np.zeros(len(numbered)), 0
    for _, p in _conditionals(law, numbered, seed):
        total, count = total + p, count + 1
    total[model.stack.among(numbered, model.stack.undecided)] = np.nan
    return pd.Series(total / count, index, name="probability")


def marginal_effects(
    law: Distribution, covariance: np.ndarray, seed: Seed
) -> tuple[np.ndarray, np.ndarray]:
    """Return each average marginal effect, and its standard error by the delta method.

    The effect of statistic k is coef[k] * mean(p (1 - p)): the slope of a tie's probability in its
    change statistic, averaged over the observed free pairs. In a panel, a term of formation is
    averaged over the pairs that could form, and one of persistence over those that could persist.
    """
    model, rng = law.space.model, np.random.default_rng(seed)
    pairs, weight = some_pairs(law.space, min(AVERAGED_PAIRS, 10**7 // model.p), rng)
    process = model.stack.persisting[pairs[:, 0]] == np.array([[False], [True]])
    shares = process * weight / np.maximum(process @ weight, 1)[:, None]
    slope, gradient, count = np.zeros(2), np.zeros((2, model.p)), 0
    for rows, p in _conditionals(law, pairs, rng):
        slope += shares @ (p * (1 - p))
        gradient += shares * (p * (1 - p) * (1 - 2 * p)) @ rows * model.decays.slopes(law.coef)
        count += 1
    own = 1 * model.by_statistic(term.persisting for term in model.terms)
    jacobian = (np.diag(slope[own]) + law.coef[:, None] * gradient[own]) / count
    variance = np.einsum("kj,kj->k", jacobian @ covariance, jacobian)
    return law.coef * slope[own] / count, np.sqrt(variance)
