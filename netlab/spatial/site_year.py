"""Counts over sites and years.

    count[i, t] ~ Poisson(exposure[i, t] * rate[i, t])
    log rate[i, t] = site_effect[i] + beta . (x, x^2, x^3) + year_effect[t]
    site_effect[i] ~ normal(mu, sd_site)
    year_effect[t] ~ normal(0, sd_year)

With t = 1, ..., T from the first year to the last, x = (t - round(T / 2)) / (T / 2).
This is `fit` with (1|site) + (1|year), under a textbook's names.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netlab.graphs import Seed
from netlab.spatial import columns, sampling, site_year_sampling, stan
from netlab.spatial.model import Model
from netlab.spatial.priors import Prior, changed
from netlab.spatial.site_year_fit import NAMES, SiteYearFit
from netlab.spatial.surveys import Survey, read_cells

MOST_DEGREE = 8
TREND_SCALE = 10  # x runs from -1 to 1 in any survey, and its powers largely cancel.
UNPOOLED_SD = 10


def fit_site_year(
    table: pd.DataFrame,
    site: Hashable = "site",
    year: Hashable = "year",
    count: Hashable = "count",
    *,
    exposure: Hashable | None = None,
    pooling: str = "partial",
    degree: int | None = None,
    family: str = "auto",
    year_effects: bool = True,
    priors: Mapping[str, Any] | None = None,
    seed: Seed = None,
    chains: int = 4,
    draws: int | None = None,
    warmup: int = 250,
) -> SiteYearFit:
    """Fit site effects, a polynomial trend and year effects to a table with a row for each cell.

    Parameters
    ----------
    site, year, count, exposure
        Column names. A cell that was not surveyed has no row, or a blank count.
    pooling
        Of the sites: "partial" learns sd_site, "complete" fixes it at 0 and "none" at 10.
    degree
        Of the trend: 0 for none. By default 3, or as much as two or three years allow.
    family
        "negative_binomial", for a variance of mean + (overdispersion * mean)^2, or "poisson",
        which holds the overdispersion at 0. "auto" estimates it, so is the negative binomial.
    year_effects
        False fixes sd_year at 0.
    priors
        Changes to the defaults: (mean, sd) for "mu" and "beta", a uniform prior's upper bound for
        "sd_site" and "sd_year", a half-normal scale for "overdispersion", or a `Prior`.

    Raises
    ------
    netlab.FitError
        If three runs fail their checks, or the posterior presses on a bound that you set.

    Examples
    --------
    >>> from netlab.spatial import simulate_site_year
    >>> fit = fit_site_year(simulate_site_year(20, 12, seed=1), degree=1, seed=1)
    >>> list(fit.summary().index)
    ['mu', 'beta[1]', 'sd_site', 'sd_year', 'overdispersion']
    """
    columns.require_choice("pooling", pooling, ["partial", "complete", "none"])
    columns.require_choice("family", family, ["auto", "poisson", "negative_binomial"])
    cells, sites, years = read_cells(table, site, year, count, exposure)
    most = min(MOST_DEGREE, cells["year"].nunique() - 1)
    degree = min(3, most) if degree is None else degree
    if not isinstance(degree, int | np.integer) or not 0 <= degree <= most:
        raise ValueError(
            f"With {cells['year'].nunique()} years surveyed, the trend's degree must be a whole "
            f"number from 0 to {most}, not {degree!r}. Set degree=."
        )

    survey = Survey(site, year, exposure, sites, years, degree)
    rows = replace(survey, site="site", year="year", exposure="exposure").read(cells)
    family = "poisson" if family == "poisson" else "negative_binomial"
    model = Model.with_defaults(family, rows, cells["count"].to_numpy(float))
    ours = {to: name for name, to in NAMES.items()}
    defaults = {ours.get(name, name): prior for name, prior in model.priors.items()}
    defaults |= dict.fromkeys(list(rows.X)[1:], Prior("normal", TREND_SCALE))
    if pooling != "partial":
        defaults["sd_site"] = Prior("fixed", UNPOOLED_SD if pooling == "none" else 0)
    if not year_effects:
        defaults["sd_year"] = Prior("fixed", 0)
    bounded = [name for name in ("sd_site", "sd_year") if defaults[name].family != "fixed"]
    chosen = changed(defaults, priors, dict.fromkeys(bounded, "uniform"))
    renamed = {NAMES.get(name, name): prior for name, prior in chosen.items()}
    model = replace(model, priors=renamed, centre=0 * model.centre)

    rng, settings = np.random.default_rng(seed), sampling.run_settings(model, chains, draws, warmup)
    if family == "poisson":
        trace = site_year_sampling.sample(model, survey, rng, settings)
    else:
        trace = sampling.sample(model, rng, settings)[0]
    found = {str(name): draws.values for name, draws in trace["posterior"].data_vars.items()}
    posterior = {
        "mu": found["Intercept"],
        "beta": sampling.stacked(trace, rows.X)[..., 1:],
        **{ours.get(model.names[k], model.names[k]): found[model.names[k]] for k in model.free},
        "site_effect": found["Intercept"][..., None] + found["effect(site)"],
        "year_effect": found["effect(year)"],
    }
    dims = {"beta": ["power"], "site_effect": ["site"], "year_effect": ["year"]}
    coords = {"power": np.arange(1, degree + 1), "site": sites, "year": years}
    trace = sampling.restated(trace, posterior, dims, coords)
    for name, prior in chosen.items():
        # A flat prior puts 5% in its top twentieth. Half as much again is a posterior cut short.
        if prior.family == "uniform" and np.mean(posterior[name] > 0.95 * prior.upper) > 0.075:
            raise stan.SamplingError(
                f"The posterior of {name} is pressed against its prior's upper bound, "
                f"{prior.upper:g}. Raise it: priors={{'{name}': {3 * prior.upper:g}}}.",
                trace=trace,
                diagnosis=stan.diagnose(trace, chosen),
            )
    return SiteYearFit(
        trace, cells, chosen, [], table, model, survey, settings, sites, years, pooling
    )
