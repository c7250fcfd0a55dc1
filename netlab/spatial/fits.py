"""The result of every regression: its summary, its predictions and its checks."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from xarray import DataTree

from netlab.errors import whole_number
from netlab.graphs import Seed
from netlab.results import Result, progress_bar
from netlab.spatial import columns, stan, validation
from netlab.spatial.model import Model, Rows
from netlab.spatial.prediction import Draws, Predictor
from netlab.spatial.priors import Prior
from netlab.spatial.validation import CrossValidation, PredictiveCheck

MOST_NUMBERS = 50_000_000  # in one array of draws by rows: 400 MB


class Reader(Protocol):
    """What turns a user's table into a model's rows."""

    @property
    def outcome(self) -> str:
        """The outcome's name."""

    def read(self, table: pd.DataFrame, distances: pd.DataFrame | None = None) -> Rows:
        """Read a table like the fitted one."""


@dataclass(frozen=True, repr=False, eq=False)
class RegressionFit(Result):
    """A posterior that passed its checks.

    ``trace`` is for ArviZ, and ``trace.to_netcdf(path)`` saves it. ``data`` has the rows that were
    fitted, and ``table`` all that were given.
    """

    trace: DataTree
    data: pd.DataFrame
    priors: dict[str, Prior]
    remarks: list[str]
    table: pd.DataFrame
    model: Model
    reader: Reader
    settings: dict[str, Any]
    _interval: ClassVar[str] = "outcome"

    def draws(self, most: int | None = None) -> Draws:
        """Return each variable with its chains end to end, evenly thinned to ``most`` draws."""
        return validation.flat_draws(self.trace, most)

    def _model_draws(self, draws: Draws) -> Draws:
        """Rename draws as the model names them."""
        return draws

    def _predictor(
        self, rows: Rows, draws: int | None, seed: Seed, joint: bool = False
    ) -> Predictor:
        some = self._model_draws(self.draws(draws))
        return Predictor(self.model, some, rows, np.random.default_rng(seed), joint)

    def summary(self) -> pd.DataFrame:
        """Return the median, sd, 95% interval and diagnostics of each top-level parameter."""
        rows, posterior = {}, self.trace["posterior"].dataset
        for name in self.priors:
            variable, _, label = name.removesuffix("]").partition("[")
            if name in posterior.data_vars:
                x = posterior[name].values
            elif label and variable in posterior.data_vars:
                labels = [str(c) for c in posterior[posterior[variable].dims[2]].values]
                x = posterior[variable].values[..., labels.index(label)]
            else:
                continue
            low, median, high = np.quantile(x, [0.025, 0.5, 0.975])
            checks = round(float(array_stats.ess(x))), float(array_stats.rhat(x))
            rows[name] = (median, x.std(), low, high, *checks)
        names = ["median", "sd", "2.5%", "97.5%", "ess", "r_hat"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=names)

    def effects(self, of: str) -> pd.DataFrame:
        """Return the median and 95% interval of each effect of "site", "x|site", "gp" or "bym2"."""
        blocks = [*self.model.blocks, *([self.model.field] if self.model.rows.space else [])]
        levels = {block.name: block.levels for block in blocks}
        columns.require_choice("effect of", of, list(levels))
        return medians(self._model_draws(self.draws())[f"effect({of})"], levels[of])

    def predict(
        self,
        table: pd.DataFrame | None = None,
        distances: pd.DataFrame | None = None,
        *,
        draws: int | None = 2000,
        seed: Seed = None,
    ) -> pd.DataFrame:
        """Predict each row of a table: by default the fitted one, blank outcomes included.

        A new group gets a fresh effect, and a new place one that is like its neighbours'. After a
        fit to a distance matrix, ``distances`` has a row for each new place and a column for each
        old one. The result holds the median ``expected`` outcome with its 95% interval, and a 95%
        interval for the outcome itself. A binomial's ``expected`` is a probability.
        """
        rows = self.reader.read(self.table if table is None else table, distances)
        return validation.intervals(self._predictor(rows, draws, seed), self._interval)

    def predict_draws(
        self,
        table: pd.DataFrame | None = None,
        distances: pd.DataFrame | None = None,
        *,
        of: str = "expected",
        draws: int = 1000,
        seed: Seed = None,
    ) -> pd.DataFrame:
        """Return joint draws: a row for each draw, and a column for each row of the table.

        They are ``of`` the "expected" outcome, the "outcome" itself or the "linear" predictor.
        ``(fit.predict_draws(grid) > limit).mean()`` gives each row's chance of exceeding a limit.
        """
        columns.require_choice("kind of draw", of, ["expected", "outcome", "linear"])
        rows = self.reader.read(self.table if table is None else table, distances)
        if whole_number("draws", draws) * len(rows.X) > MOST_NUMBERS:
            raise ValueError(f"That is too many numbers. Pass draws={MOST_NUMBERS // len(rows.X)}.")
        predictor = self._predictor(rows, draws, seed, joint=True)
        outcome = predictor.outcome(slice(None))
        if of == "outcome":
            return pd.DataFrame(outcome.random(predictor.rng), columns=rows.X.index)
        return pd.DataFrame(
            outcome.eta if of == "linear" else outcome.expected(), columns=rows.X.index
        )

    def check(self, draws: int = 400, seed: Seed = None) -> PredictiveCheck:
        """Compare the outcomes with replicates of them, in a table and with ``.plot()``."""
        predictor = self._predictor(self.model.rows, draws, seed)
        return validation.replicate(self.reader.outcome, predictor)

    def kfold(
        self,
        folds: int = 5,
        by: Any = None,
        *,
        blocks: bool = False,
        executor: Any = None,
        seed: Seed = None,
    ) -> CrossValidation:
        """Refit without each fold of the rows in turn, and predict that fold.

        Parameters
        ----------
        folds
            How many. With fewer groups than that, each group is a fold.
        by
            A column, or a Series labelled like the table. Rows with one value stay together, so
            the result measures the prediction of new groups.
        blocks
            If True, each fold is a block of neighbouring places, so the result measures
            prediction far from the data.
        executor
            Anything with ``submit``, such as a process pool or a Dask client. It changes no result.
        """
        whole_number("folds", folds, least=2)
        rng, model = np.random.default_rng(seed), self.model
        if blocks and by is not None:
            raise ValueError("Give by= or blocks=True, and not both.")
        if blocks:
            fold = group = validation.spatial_blocks(model, min(folds, len(model.places)), rng)
        else:
            group = pd.factorize(self._labels(by))[0]
            fold = rng.permutation(group.max() + 1)[group] % folds
        masks = [fold == k for k in np.unique(fold)]
        if len(masks) < 2:
            raise ValueError(f"Every row has the same {by!r}, so no row can be held out.")
        jobs = [
            (model, m, self.settings, r) for m, r in zip(masks, rng.spawn(len(masks)), strict=True)
        ]
        if executor is None:
            parts = [validation.hold_out(*job) for job in progress_bar("Folds", jobs)]
        else:
            futures = [executor.submit(validation.hold_out, *job) for job in jobs]
            parts = [future.result() for future in progress_bar("Folds", futures)]
        rows = pd.concat(parts).iloc[np.argsort(np.argsort(fold, kind="stable"))]
        rows.insert(0, "observed", model.y)
        rows.insert(0, "fold", fold)
        return CrossValidation(rows, model.rows.trials, group)

    def _labels(self, by: Any) -> pd.Index:
        """Return a label for each fitted row."""
        if by is None:
            return pd.RangeIndex(len(self.data))
        if pd.api.types.is_hashable(by):
            table = self.data if by in self.data.columns else self.table
            by = columns.column(table, by)
        by = by if isinstance(by, pd.Series) else pd.Series(by, self.table.index)
        by = by if by.index.equals(self.data.index) else by.reindex(self.data.index)
        return columns.labels(by.to_frame("group"), "group")

    def pointwise(self, seed: Seed = None, thin: int = 1) -> DataTree:
        """Return the trace with each outcome's log-likelihood and a replicate of it, for ArviZ.

        The new groups are ``log_likelihood``, ``posterior_predictive`` and ``observed_data``.
        ``az.loo`` fails where an effect rests on one row, as a place's does. Use `kfold`.
        """
        thinned = replace(self, trace=self.trace.isel(draw=slice(None, None, thin)))
        posterior, y = thinned.trace["posterior"], self.model.y
        shape = (posterior.sizes["chain"], posterior.sizes["draw"], len(y))
        if np.prod(shape) > MOST_NUMBERS:
            enough = thin * int(np.ceil(1.01 * np.prod(shape) / MOST_NUMBERS))
            raise ValueError(f"That is {np.prod(shape):,} numbers a group. Pass thin={enough}.")
        predictor = thinned._predictor(self.model.rows, None, seed)
        outcome, name = predictor.outcome(slice(None)), self.reader.outcome.replace("/", "÷")
        groups = {
            "log_likelihood": {name: outcome.log_likelihood(y).reshape(shape)},
            "posterior_predictive": {name: outcome.random(predictor.rng).reshape(shape)},
            "observed_data": {name: y if self.model.family == "gaussian" else y.astype(int)},
        }
        coords = {"row": self.data.index, "draw": posterior["draw"].values}
        extra = stan.labelled(groups, {name: ["row"]}, coords)
        return DataTree.from_dict({**thinned.trace.to_dict(), **extra.to_dict()})

    def deviance(self) -> pd.Series:
        """Return the deviance, -2 log-likelihood, and the information criterion built on it.

        ``mean`` is over the posterior, and ``at_mean`` is at the posterior mean of the parameters.
        Their gap ``p_d`` is the effective number of parameters, and ``dic`` is ``mean + p_d``.
        """
        model, draws = self.model, self._model_draws(self.draws())

        def average(some: Draws) -> float:
            p = Predictor(model, some, model.rows, np.random.default_rng(0))
            return (
                -2 * sum(p.outcome(k).log_likelihood(model.y[k]).sum() for k in p.batches()) / p.n
            )

        mean = average(draws)
        at_mean = average({k: v.mean(axis=0, keepdims=True) for k, v in draws.items()})
        p_d = mean - at_mean
        return pd.Series({"mean": mean, "at_mean": at_mean, "p_d": p_d, "dic": mean + p_d})

    def plot(self, ax: Any = None) -> Any:
        """Draw the predictive check."""
        return self.check(seed=0).plot(ax)

    def _title(self) -> str:
        family = self.model.family.replace("_", " ").capitalize()
        inflated = ", with zero inflation" * bool(self.model.rows.X_zero.shape[1])
        formula = " ".join(getattr(self.reader, "text", "").split())
        return f"{family} model of {len(self.data):,} rows{inflated}: {formula}"

    def _notes(self) -> list[str]:
        chains, draws = self.trace["sample_stats"]["diverging"].shape
        priors = "; ".join(f"{name} {prior}" for name, prior in self.priors.items())
        run = f"{chains} chains of {draws:,} draws, with no divergences."
        return [f"Priors: {priors}.", *self.remarks, run]


def medians(draws: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """Return the median and the 95% interval of each column of draws."""
    quantiles = np.quantile(draws, [0.5, 0.025, 0.975], axis=0).T
    return pd.DataFrame(quantiles, index=index, columns=["median", "low", "high"])
