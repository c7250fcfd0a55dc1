"""Run regression.stan on a model, and return its draws in the data's units."""

from typing import Any

import numpy as np
import pandas as pd
from xarray import DataTree

from netlab.errors import whole_number
from netlab.spatial import stan
from netlab.spatial.coordinates import split, stan_data
from netlab.spatial.grid import Knots, fewest_patterns
from netlab.spatial.kriging import krige
from netlab.spatial.model import DISPERSION, RANGE, SMOOTH, Model
from netlab.spatial.sketch import Problem, Sketch, find_mode

MANY_PLACES, MANY_ROWS = 1000, 10_000  # Beyond either, chains are half as long by default.


def run_settings(
    model: Model, chains: int = 4, draws: int | None = None, warmup: int = 250
) -> dict[str, Any]:
    """Check the length of a run, before any time is spent."""
    if draws is None:
        draws = 500 if len(model.places) > MANY_PLACES or len(model.y) > MANY_ROWS else 1000
    settings = {"chains": chains, "draws": draws, "warmup": warmup}
    return {name: whole_number(name, value) for name, value in settings.items()}


def tuned(sketch: Sketch, settings: dict[str, Any]) -> dict[str, Any]:
    """Add Stan's adapt_delta: higher, for shorter steps, where the posterior bends or has a wall.

    The log likelihood of a count falls exponentially in eta. A posterior that is wide in eta, as
    among many zeros, meets that as a wall, and steps must be short beside the width. With a range
    to estimate, the variances lie along a curved ridge. The fewer the places of a Gaussian outcome,
    the further that ridge reaches towards a sigma of 0, where a longer range meets a wall too.
    """
    model, rejections = sketch.problem.model, 0.25
    if model.family != "gaussian":
        rejections /= (1 + np.quantile(sketch.row_variance, 0.95)) ** 2
    if RANGE in model.free:
        rejections = min(rejections, 0.08)
        if model.integrated:
            rejections = min(rejections, len(model.places) / 1500)
    return {"inits": 1, "adapt_delta": 1 - max(rejections, 0.005), **settings}


def sample(
    model: Model, rng: np.random.Generator, settings: dict[str, Any], exact: bool = False
) -> tuple[DataTree, list[str]]:
    """Return a trace that passed its checks, and remarks on any approximation."""
    sketch = find_mode(Problem(model))
    knots = Knots.around(sketch) if model.rows.space else None
    grid = fewest_patterns(sketch, knots, exact) if knots and not model.integrated else None
    data, remarks = stan_data(sketch, knots, grid), []
    if grid and data["M"] < data["places"]:
        remarks.append(
            f"The smooth effects are approximated by {data['M']:,} waves. In a check against the "
            f"exact model, that moved the estimates by {grid.gap:.2f} posterior sds."
        )

    def attempt(**options: Any) -> DataTree:
        found, statistics = stan.run("regression", data, rng, **stan.short_warmup(options))
        return trace_of(model, _named(sketch, found, rng), statistics)

    return stan.until_trusted(attempt, tuned(sketch, settings), model.priors), remarks


def _named(
    sketch: Sketch, found: dict[str, np.ndarray], rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Take Stan's vectors apart."""
    p, model, theta = sketch.problem, sketch.problem.model, found["theta"]
    (dense, others), places = split(model), len(model.places) * (not model.integrated)
    widths = [
        places,
        *(len(b.levels) for b in dense),
        p.X.shape[1],
        *(len(b.levels) for b in others),
    ]
    smooth, *parts = np.split(found["effect"], np.cumsum(widths)[:-1], axis=-1)
    c = parts.pop(len(dense))
    effects = {block.name: part for block, part in zip(model.blocks, parts, strict=True)}
    if model.integrated:
        residual = sketch.estimate - c @ p.X.T
        for block in model.blocks:
            residual -= effects[block.name][..., block.level] * block.value
        seen = np.concatenate(residual[..., np.argsort(model.field.level)])
        flat, space = np.concatenate(theta), model.rows.space
        variances = flat[:, SMOOTH] ** 2, flat[:, DISPERSION] ** 2
        assert space
        draws = krige(space, model.places, model.places, seen, variances, flat[:, RANGE], rng, True)
        effects[model.field.name] = draws[2].reshape(residual.shape)
    elif places:
        effects[model.field.name] += smooth
    named = model.coefficients(model.rows.X, c)
    if "zero_coefficient" in found and model.rows.X_zero.shape[1]:
        named |= model.coefficients(model.rows.X_zero, found["zero_coefficient"])
    named |= {model.names[k]: theta[..., k] for k in model.free}
    named = {name: named[name] for name in model.priors if name in named}
    return named | {f"effect({name})": draws for name, draws in effects.items()}


def trace_of(model: Model, posterior: dict[str, np.ndarray], statistics: dict) -> DataTree:
    """Label the effects. A dimension is named apart from any coefficient of the same column."""
    dims, coords = {}, {}
    for block in [*model.blocks, *([model.field] if model.rows.space else [])]:
        dim = f"level({block.name})"
        dims[f"effect({block.name})"], coords[dim] = [dim], block.levels
        if block.levels.dtype == object:  # netCDF holds neither tuples nor mixed types.
            coords[dim] = block.levels.map(str)
    return stan.labelled({"posterior": posterior, "sample_stats": statistics}, dims, coords)


def stacked(trace: DataTree, X: pd.DataFrame) -> np.ndarray:
    """Return the draws of X's coefficients, as (chain, draw, column)."""
    return np.stack([trace["posterior"].dataset[name].values for name in X], axis=-1)


def restated(trace: DataTree, posterior: dict, dims: dict, coords: dict) -> DataTree:
    """Put the variables of a textbook's model in place of the regression's."""
    trace["posterior"] = stan.labelled({"posterior": posterior}, dims, coords)["posterior"]
    return trace
