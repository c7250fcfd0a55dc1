"""One regression for observations that are grouped, tied or near.

    outcome ~ family(eta)
    eta = offset + X beta + group effects + a Gaussian process or a BYM2 field

All three kinds of effect are normal. They differ only in a covariance that says what is near what.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from netlab.graphs import Seed
from netlab.spatial import columns
from netlab.spatial.families import FAMILIES
from netlab.spatial.fits import RegressionFit
from netlab.spatial.formula import Formula, with_index
from netlab.spatial.model import Model, Rows
from netlab.spatial.priors import changed
from netlab.spatial.sampling import run_settings, sample


def fit(
    table: pd.DataFrame,
    formula: str,
    *,
    family: str,
    trials: str | None = None,
    zero_inflation: str | None = None,
    neighbours: Any = None,
    distances: pd.DataFrame | None = None,
    priors: Mapping[str, Any] | None = None,
    seed: Seed = None,
    chains: int = 4,
    draws: int | None = None,
    warmup: int = 250,
) -> RegressionFit:
    """Fit a regression with group effects, a Gaussian process or effects on a neighbour graph.

    Parameters
    ----------
    table
        A DataFrame or GeoDataFrame. A row with a blank outcome is not fitted, but is predicted.
    formula
        The outcome, ``~``, and a sum of terms: covariates, ``C(factor)`` and ``a * b`` as in
        formulaic; ``offset(log(effort))``; groups, as ``(1|site)``, ``(1|region/site)`` or
        ``(0 + x|site)``; and one of ``gp(x, y, kernel='exponential')``,
        ``gp(latitude=lat, longitude=lon)``, ``gp(geometry)``, ``gp(place)`` or ``bym2(area)``.
    family
        "poisson", "negative_binomial", "binomial" or "gaussian".
    trials
        For a binomial, the column of totals. Without it, each outcome is 0 or 1.
    zero_inflation
        A formula for the log odds of an extra zero, such as "~ 1" or "~ habitat". With a binomial
        of detections in repeated visits, that is the log odds that a site is unoccupied.
    neighbours
        For ``bym2(area)``, a networkx or PySAL graph whose vertices are the areas.
    distances
        For ``gp(place)``, a DataFrame with the places on its rows and columns.
    priors
        Changes to the defaults, by the names in the summary and in the data's units: (mean, sd)
        for a coefficient, an exponential's mean for an sd, a half-normal scale for the
        "overdispersion", (low, high) to hold 90% of the "range", two beta shapes for the "share",
        or a `Prior`.
    seed
        One seed gives one result.
    chains, draws, warmup
        The length of the run. ``draws`` is for each chain: 1,000, or 500 beyond 1,000 places or
        10,000 rows.

    Raises
    ------
    netlab.FitError
        If three runs fail their checks.

    Examples
    --------
    >>> from netlab.datasets import ticks
    >>> chicks = fit(ticks(), "ticks ~ height + (1|brood)", family="negative_binomial", seed=1)
    >>> list(chicks.summary().index)
    ['Intercept', 'height', 'sd(brood)', 'overdispersion']
    """
    columns.require_choice("family", family, FAMILIES)
    if trials is not None and family != "binomial":
        raise ValueError("trials= is for family='binomial'. For effort, add offset(log(effort)).")
    if zero_inflation is not None and family in ("binomial", "gaussian") and trials is None:
        raise ValueError("zero_inflation= is for counts, or for a binomial with trials=.")
    table = with_index(table)
    reader = Formula.of(formula, table, zero_inflation, trials, neighbours, distances)
    rows = reader.read(table)
    y = _outcomes(reader, table, family, rows)
    seen = ~np.isnan(y)
    model = Model.with_defaults(family, rows.take(seen), y[seen])
    model = model.with_priors(changed(model.priors, priors))
    settings = run_settings(model, chains, draws, warmup)
    trace, remarks = sample(model, np.random.default_rng(seed), settings)
    remarks = [*_remarks(model, len(y) - seen.sum()), *remarks]
    return RegressionFit(trace, table[seen], model.priors, remarks, table, model, reader, settings)


def _outcomes(reader: Formula, table: pd.DataFrame, family: str, rows: Rows) -> np.ndarray:
    """Return the outcomes, with NaN for a blank, if the family could have made them."""
    frame = reader.outcomes(table)
    name = frame.columns[0]
    if family in ("poisson", "negative_binomial"):
        return columns.counts(frame, name)
    y = columns.numbers(frame, name, blanks=True)
    if np.isnan(y).all():
        raise ValueError(f"Column {name!r} is blank in every row.")
    if family == "binomial":
        rule = "It must be 0 or 1. For a number of successes, name the totals with trials=."
        if reader.trials is not None:
            columns.numbers(table[~np.isnan(y)], reader.trials)
            rule = f"It must be a whole number, from 0 up to {reader.trials!r}."
        columns.refuse(frame, name, (y < 0) | (y % 1 > 0) | (y > rows.trials), rule)
    return y


def _remarks(model: Model, blanks: int) -> list[str]:
    remarks = list(model.rows.space.remarks) if model.rows.space else []
    if model.centre.any():
        remarks.append("An intercept's default prior applies at the covariates' means.")
    if model.integrated:
        remarks.append("With one row for each place, a place's own noise is part of sigma.")
    if blanks:
        remarks.append(f"Rows with a blank outcome, which predict() fills in: {blanks:,}.")
    return remarks
