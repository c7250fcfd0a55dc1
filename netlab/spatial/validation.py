"""Test a fit against its data: by replicates of the table, and by predicting rows held out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans2
from scipy.linalg import eigh
from scipy.special import logsumexp
from xarray import DataTree

from netlab.results import Result
from netlab.spatial import families
from netlab.spatial.model import Model
from netlab.spatial.prediction import Draws, Predictor
from netlab.spatial.sampling import sample

HELD_OUT_DRAWS = 1000


def flat_draws(trace: DataTree, most: int | None = None) -> Draws:
    """Return each variable with its chains end to end, evenly thinned to ``most`` draws."""
    posterior = trace["posterior"]
    n = posterior.sizes["chain"] * posterior.sizes["draw"]
    if most is not None and most < 1:
        raise ValueError(f"The number of draws must be 1 or more, not {most}.")
    keep: Any = slice(None) if most is None or most >= n else np.arange(most) * n // most
    return {str(k): v.values.reshape(n, *v.shape[2:])[keep] for k, v in posterior.data_vars.items()}


@dataclass(frozen=True, repr=False, eq=False)
class PredictiveCheck(Result):
    """The ``observed`` outcomes, and a row of ``replicates`` for each posterior draw.

    ``scatter`` has two deviances under each draw: of the data, and of its replicate.
    """

    name: str
    observed: np.ndarray
    replicates: np.ndarray
    scatter: np.ndarray

    def summary(self) -> pd.DataFrame:
        """Compare statistics with their replicates. ``p`` is the share of those that are larger."""
        statistics: dict[str, Any] = {"mean": np.mean, "sd": np.std, "largest": np.max}
        if self.replicates.dtype.kind == "i":
            statistics["zeros"] = lambda y, axis: np.sum(y == 0, axis)
        else:
            statistics["smallest"] = np.min
        pairs = {k: (f(self.observed, -1), f(self.replicates, -1)) for k, f in statistics.items()}
        pairs["deviance"] = tuple(self.scatter.T)
        rows = {
            name: (np.mean(seen), *np.quantile(made, [0.025, 0.975]), _share_above(made, seen))
            for name, (seen, made) in pairs.items()
        }
        return pd.DataFrame.from_dict(rows, "index", columns=["observed", "2.5%", "97.5%", "p"])

    def plot(self, ax: Any = None) -> Any:
        """Draw the distribution of the outcomes over those of their replicates."""
        from netlab.plots.spatial import replicates

        return replicates(self.observed, self.replicates, ax=ax, xlabel=self.name)

    def _title(self) -> str:
        return f"{self.name} against {len(self.replicates):,} replicates from the posterior"

    def _notes(self) -> list[str]:
        return ["A p near 0 or 1 marks something that the model cannot reproduce."]


def _share_above(made: np.ndarray, seen: np.ndarray) -> float:
    return float(np.mean(made > seen) + np.mean(made == seen) / 2)


def replicate(name: str, predictor: Predictor) -> PredictiveCheck:
    """Replicate the fitted outcomes once for each of the predictor's draws."""
    y, parts, scatter = predictor.model.y, [], np.zeros((predictor.n, 2))
    for some in predictor.batches():
        outcome = predictor.outcome(some)
        parts.append(outcome.random(predictor.rng))
        for k, values in enumerate([y[some], parts[-1]]):
            scatter[:, k] -= 2 * outcome.log_likelihood(values).sum(axis=1)
    return PredictiveCheck(name, y, np.hstack(parts), scatter)


def intervals(predictor: Predictor, outcome_name: str = "outcome") -> pd.DataFrame:
    """Summarise each row's expectation, and an outcome with that expectation."""
    parts = []
    for some in predictor.batches():
        outcome = predictor.outcome(some)
        drawn = np.quantile(outcome.random(predictor.rng), [0.025, 0.975], 0, method="inverted_cdf")
        parts.append([*np.quantile(outcome.expected(), [0.5, 0.025, 0.975], axis=0), *drawn])
    names = [
        "expected",
        "expected_low",
        "expected_high",
        f"{outcome_name}_low",
        f"{outcome_name}_high",
    ]
    values = map(np.concatenate, zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(names, values, strict=True)), index=predictor.rows.X.index)


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Result):
    """Each row's prediction by a fit that did not see its fold.

    ``rows`` has the ``fold``, the ``observed`` outcome, the columns of a prediction, and ``elpd``,
    the log of the probability or density that the prediction gave to the outcome. ``unit``
    numbers what was held out as a whole: a row, a group or a block.
    """

    rows: pd.DataFrame
    trials: np.ndarray
    unit: np.ndarray

    def _error_of_sum(self, scores: np.ndarray) -> float:
        """Return a standard error that lets the scores within a unit be correlated."""
        totals = np.bincount(self.unit, scores - scores.mean())[np.unique(self.unit)]
        return float(totals.std(ddof=1) * np.sqrt(len(totals)))

    def summary(self) -> pd.DataFrame:
        """Return the total ``elpd`` with its standard error, the error and the 95% coverage."""
        rows = self.rows
        error = rows["observed"] - rows["expected"] * self.trials
        found = {
            "elpd": rows["elpd"].sum(),
            "se": self._error_of_sum(rows["elpd"].to_numpy()),
            "rmse": np.sqrt(np.mean(error**2)),
            "coverage": rows["observed"].between(rows["outcome_low"], rows["outcome_high"]).mean(),
        }
        return pd.Series(found).to_frame("value")

    def compare(self, other: "CrossValidation") -> pd.Series:
        """Return this ``elpd`` less another's on the same folds, and the difference's ``se``."""
        if not self.rows[["fold", "observed"]].equals(other.rows[["fold", "observed"]]):
            raise ValueError("Compare fits of one outcome on the same folds: give both one seed.")
        gain = self.rows["elpd"].to_numpy() - other.rows["elpd"].to_numpy()
        return pd.Series({"elpd": gain.sum(), "se": self._error_of_sum(gain)})

    def _title(self) -> str:
        return f"{self.rows['fold'].nunique()}-fold cross-validation of {len(self.rows):,} rows"

    def _notes(self) -> list[str]:
        return ["A larger elpd is better."]


def spatial_blocks(model: Model, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Number each row's block of neighbouring places, found by k-means."""
    space, n = model.rows.space, len(model.places)
    if not space:
        raise ValueError("Blocks need a gp() or bym2() term. Or give each row's block as by=.")
    points = getattr(space, "points", None)
    if points is None:  # The broadest patterns of the covariance serve as coordinates.
        between = space.between(model.places, model.places)
        values, vectors = eigh(space.covariance(between, between.max()))
        points = (vectors * np.sqrt(np.maximum(values, 0)))[:, -min(folds + 1, n) :]
    else:
        points = points[model.places]
    # Equal slices along the longest axis start the search, so that no block is a lone outlier.
    centred = points - points.mean(axis=0)
    order = np.argsort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0])
    starts = np.array([centred[rng.choice(part)] for part in np.array_split(order, folds)])
    return kmeans2(centred, starts, iter=50, minit="matrix")[1][model.field.level]


def hold_out(
    model: Model, held: np.ndarray, settings: dict[str, Any], rng: np.random.Generator
) -> pd.DataFrame:
    """Fit the other rows, with the same priors, and predict these."""
    rest = replace(model, rows=model.rows.take(~held), y=model.y[~held])
    draws = flat_draws(sample(rest, rng, settings)[0], HELD_OUT_DRAWS)
    predictor, y = Predictor(rest, draws, model.rows.take(held), rng), model.y[held]
    elpd = [_log_predictive(predictor, some, y[some]) for some in predictor.batches()]
    return intervals(predictor).assign(elpd=np.concatenate(elpd))


def _log_predictive(predictor: Predictor, some: slice, y: np.ndarray) -> np.ndarray:
    """Average the likelihood over the draws, and over the fresh effects by quadrature.

    A large count has so narrow a likelihood that few fresh draws would land on it. So the nodes
    are placed where the prediction and the outcome's own estimate of eta agree.
    """
    outcome, (mean, variance) = predictor.outcome(some), predictor.before_fresh(some)
    estimate, noise = families.alone(outcome.family, y, outcome.trials)
    noise = noise + outcome.dispersion**2
    if outcome.family != "gaussian":  # A zero, or all successes, bounds eta on one side only.
        noise = np.where(
            (y == 0) | (y == outcome.trials) & (outcome.family == "binomial"), 1e9, noise
        )
    kept = noise / (noise + variance)
    centre = (estimate - mean) * np.sqrt(variance) / (noise + variance)
    total = np.full(mean.shape, -np.inf)
    for node, weight in zip(families.NODES, families.WEIGHTS, strict=True):
        z = centre + np.sqrt(kept) * node
        height = replace(outcome, eta=mean + np.sqrt(variance) * z).log_likelihood(y)
        total = np.logaddexp(total, height + np.log(weight) + (np.log(kept) + node**2 - z**2) / 2)
    return logsumexp(total, axis=0) - np.log(len(total))
