"""Counts at places whose effects are more alike the nearer they are.

    count ~ Poisson(exposure * exp(intercept + X beta + effect))
    effect ~ multivariate normal(0, K)
    K = etasq * exp(-rhosq * D^2) + jitter * I

D holds the distances. This is `fit` with a gp() term, under a textbook's names: etasq is
sd(gp)^2, rhosq is 1 / range^2, and the jitter is sd(place)^2.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netlab.errors import listing
from netlab.graphs import Seed
from netlab.spatial import columns
from netlab.spatial.fits import RegressionFit
from netlab.spatial.model import Model, Rows
from netlab.spatial.places import Places, kernel, locate
from netlab.spatial.prediction import Draws
from netlab.spatial.priors import changed
from netlab.spatial.sampling import restated, run_settings, sample, stacked

MOST_EXACT = 400
# Each name is a power of one of the regression's, and a number sets a prior of this family.
POWERS = {"etasq": ("sd(gp)", 2), "rhosq": ("range", -2), "jitter": ("sd(place)", 2)}
TEXTBOOK = {"etasq": "half-Cauchy", "rhosq": "half-Cauchy", "jitter": "fixed"}


@dataclass(frozen=True, eq=False)
class PlaceColumns:
    """Where a table keeps its covariates, its exposure and its places."""

    covariates: list[Hashable]
    exposure: Hashable | None
    places: Places
    outcome = "count"

    def read(self, table: pd.DataFrame, distances: pd.DataFrame | None = None) -> Rows:
        """Read a table with a row for each place."""
        X = columns.covariates(table, self.covariates).rename(columns=lambda name: f"beta[{name}]")
        if not len(table):
            raise ValueError("The table of new places has no rows.")
        space, place = self.places.locate(table, distances)
        rows = Rows.of_counts(X, columns.exposures(table, self.exposure))
        return replace(rows, space=space, place=place)


@dataclass(frozen=True, repr=False, eq=False)
class GPFit(RegressionFit):
    """The posterior of the Gaussian-process model. ``covariates`` is the matrix X."""

    covariates: pd.DataFrame
    places: Places
    kernel: str
    method: str
    _interval: ClassVar[str] = "count"

    def _title(self) -> str:
        name = self.kernel.replace("_", "-")
        return f"Poisson model of {len(self.data):,} places, with a {name} Gaussian process"

    def _model_draws(self, draws: Draws) -> Draws:
        named = dict(zip(self.model.rows.X, [draws["intercept"], *draws["beta"].T], strict=True))
        named |= {to: draws[name] ** (1 / k) for name, (to, k) in POWERS.items() if name in draws}
        first = np.unique(self.model.rows.place, return_index=True)[1]
        return named | {"effect(gp)": draws["effect"][:, first]}

    def _kernel_draws(self, most: int | None = None) -> list[np.ndarray]:
        """Return draws of etasq, rhosq and the jitter, whether estimated or held."""
        draws = self.draws(most)
        held = np.ones_like(draws["intercept"])
        return [draws[n] if n in draws else held * self.priors[n].upper for n in POWERS]

    def correlation(self) -> pd.DataFrame:
        """Return the effects' correlations, at the posterior medians of the kernel's parameters."""
        etasq, rhosq, jitter = np.median(self._kernel_draws(), axis=1)
        place, labels = self.model.rows.place, self.data.index
        distance = self.places.between(place, place)
        K = etasq * kernel(distance, rhosq, self.kernel) + jitter * (place[:, None] == place)
        return pd.DataFrame(K / K[0, 0], index=labels, columns=labels)

    def covariance(self, distance: ArrayLike, draws: int | None = None) -> pd.DataFrame:
        """Return draws of the covariance curve: a row for each distance, a column for each draw."""
        (etasq, rhosq, _), d = self._kernel_draws(draws), np.atleast_1d(distance)
        curves = etasq * kernel(d[:, None], rhosq, self.kernel)
        return pd.DataFrame(curves, index=pd.Index(d, name="distance"))

    def plot(self, ax: Any = None) -> Any:
        """Draw the covariance against distance."""
        from netlab.plots.spatial import covariance_curve

        return covariance_curve(self, ax=ax)


def fit_gp(
    table: pd.DataFrame,
    count: Hashable = "count",
    covariates: Sequence[Hashable] = (),
    *,
    distances: pd.DataFrame | None = None,
    coordinates: Sequence[Hashable] | None = None,
    latitude: Hashable | None = None,
    longitude: Hashable | None = None,
    exposure: Hashable | None = None,
    kernel: str = "squared_exponential",
    method: str = "auto",
    priors: Mapping[str, Any] | None = None,
    seed: Seed = None,
    chains: int = 4,
    draws: int | None = None,
    warmup: int = 250,
) -> GPFit:
    """Fit a Poisson regression with a Gaussian process to a table with a row for each place.

    Parameters
    ----------
    count, covariates, exposure
        Column names. A place with a blank count is left out.
    distances, coordinates, latitude, longitude
        Where the places are, in one of three ways: a DataFrame labelled like the table's index;
        the columns of planar coordinates; or two columns in degrees, which give distances in km.
    kernel
        "squared_exponential", "exponential", "matern32" or "matern52". See `kernel`.
    method
        "exact" keeps a wave for each place, up to 400 places. Any other value ("auto", "grid" or
        "basis") keeps the fewest waves that agree with the exact kernel.
    priors
        Changes to the defaults, which are those of `fit`, in the data's own units: (mean, sd) for
        "intercept", "beta" and "beta[column]"; a half-Cauchy scale for "etasq" and "rhosq"; a value
        at which to hold the "jitter"; or a `Prior`.
    draws
        In each chain: by default 1,000, or 500 beyond 1,000 places.

    Examples
    --------
    >>> from netlab.datasets import island_distances, islands
    >>> fit = fit_gp(islands(), "tools", ["log_population"], distances=island_distances(), seed=1)
    >>> fit.correlation()["Tikopia"].nlargest(2).index.tolist()
    ['Tikopia', 'Santa Cruz']
    """
    columns.require_choice("method", method, ["auto", "exact", "grid", "basis"])
    y = columns.counts(table, count)
    blank = np.isnan(y)
    remarks = [f"Left out for having no count: {listing(table.index[blank])}."] * int(blank.any())
    table = table[~blank]
    _require_places(table, method)
    places = locate(table, distances, coordinates, latitude, longitude, kernel)
    names: list[Hashable] = [covariates] if isinstance(covariates, str) else list(covariates)
    reader = PlaceColumns(names, exposure, places)
    model = Model.with_defaults("poisson", reader.read(table), y[~blank])

    slopes = list(model.rows.X)[1:]
    renaming = {"intercept": ("Intercept", 1), **{name: (name, 1) for name in slopes}, **POWERS}
    defaults = {name: model.priors[to].of_root(1 / k) for name, (to, k) in renaming.items()}
    chosen = changed(defaults, priors, TEXTBOOK)
    changes = {
        to: chosen[n].of_root(k) for n, (to, k) in renaming.items() if chosen[n] is not defaults[n]
    }
    model = model.with_priors(model.priors | changes)
    settings = run_settings(model, chains, draws, warmup)
    trace, approximated = sample(model, np.random.default_rng(seed), settings, method == "exact")

    found = {str(name): draws.values for name, draws in trace["posterior"].data_vars.items()}
    posterior = {
        "intercept": found["Intercept"],
        "beta": stacked(trace, model.rows.X)[..., 1:],
        **{name: found[to] ** k for name, (to, k) in POWERS.items() if to in found},
        "effect": found["effect(gp)"][..., model.field.level],
    }
    dims = {"beta": ["covariate"], "effect": ["place"]}
    coords = {"covariate": pd.Index(names), "place": table.index}
    trace = restated(trace, posterior, dims, coords)
    effort = columns.exposures(table, exposure)
    data = pd.DataFrame({"count": model.y.astype(int), "exposure": effort}, index=table.index)
    shared = chosen, [*remarks, *places.remarks, *approximated], table, model, reader, settings
    X = columns.covariates(table, names)
    return GPFit(trace, data, *shared, X, places, kernel, "grid" if approximated else "exact")


def _require_places(table: pd.DataFrame, method: str) -> None:
    if method == "exact" and len(table) > MOST_EXACT:
        raise ValueError(f"method='exact' takes up to {MOST_EXACT} places. Leave method= out.")
    if table.index.has_duplicates:
        raise ValueError(
            f"The table's index repeats {listing(table.index[table.index.duplicated()].unique())}. "
            "Give each place one row and its own label, as table.reset_index() does."
        )
