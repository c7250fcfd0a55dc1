"""Prepare a Monte Carlo fit: which estimates are infinite, where to start, and when to give up.

The *submodel* holds the terms that can be fitted exactly. The *anchor* is its estimate, extended to
the other terms with 0, with an offset, or with infinity where a statistic is as extreme as can be.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from netlab.ergm.chains.chain import Chain, Runaway
from netlab.ergm.chains.proposals import NO_TAPER, Sampler, Taper
from netlab.ergm.chains.runs import Workers
from netlab.ergm.estimate import logit, pseudo
from netlab.ergm.estimate.exact import solvable
from netlab.ergm.estimate.logit import Estimate
from netlab.ergm.estimate.loglik import Bridge
from netlab.ergm.estimate.samples import Samples, Vanishing
from netlab.ergm.estimate.search import Search, most_edges
from netlab.ergm.space import Space
from netlab.errors import listing

_INSTEAD: dict[str | tuple[str, ...], str] = {
    ("triangle", "ttriple", "ctriple"): "gwesp(0.25) in place of the count of triangles",
    "kstar": "gwdegree(0.5) in place of kstar",
    "istar": "gwidegree(0.5) in place of istar",
    "ostar": "gwodegree(0.5) in place of ostar",
    "b1star": "gwb1degree(0.5) in place of b1star",
    "b2star": "gwb2degree(0.5) in place of b2star",
}


class Options(NamedTuple):
    """What the user asked of the search. ``start`` is NaN where no value was given."""

    start: np.ndarray
    tapered: float
    precision: float


class Found(NamedTuple):
    """An estimate, with its Monte Carlo errors, its taper and the way to its log-likelihood."""

    estimate: Estimate
    mc_se: np.ndarray
    taper: Taper = NO_TAPER
    tapering: float = 0
    bridge: Bridge | None = None


def maximise(
    space: Space,
    offsets: Estimate,
    submodel: Estimate,
    changes: pseudo.Changes,
    options: Options,
    rng: np.random.Generator,
    workers: Workers,
) -> Found:
    """Fit all the terms, given the fit of those that can be fitted exactly."""
    model, exact = space.model, solvable(space)
    inner = space.limit(submodel.direction)
    extreme = _extremes(inner, offsets) * ~exact
    anchor = _anchor(space, submodel, offsets, extreme)
    if submodel.loglik > -1e-9:  # the data have probability 1 already, as when they are empty
        identified = anchor.identified & (exact | model.is_offset)
        return Found(replace(anchor, identified=identified, free=submodel.free), np.zeros(model.p))
    while True:
        try:
            found, samples = _search(space, anchor, changes, options, rng, workers)
            break
        except Vanishing as vanishing:
            extreme = extreme + vanishing.args[0]
            anchor = _anchor(space, submodel, offsets, extreme)
    if space.constrained:  # the log-likelihood is measured from the uniform model
        origin = offsets.direction * exact
        inner, submodel = space, replace(submodel, finite=0 * origin, direction=origin, loglik=0.0)
    bridge = Bridge(
        inner,
        submodel,
        found.estimate,
        found.taper,
        at_end=samples.runs[0].draws.reshape(-1, model.p) if samples.runs else np.eye(model.p),
        time=samples.times[0],
        spent=workers.proposals,
        most_edges=most_edges(samples.samplers[0].space),
        precision=options.precision,
        seed=int(rng.integers(2**63)),
    )
    return found._replace(bridge=bridge)


def _search(
    space: Space,
    anchor: Estimate,
    changes: pseudo.Changes,
    options: Options,
    rng: np.random.Generator,
    workers: Workers,
) -> tuple[Found, Samples]:
    """Search for the coefficients that the anchor leaves free."""
    model, limit = space.model, space.limit(anchor.direction)
    samplers = [Sampler(x, most_edges(limit)) for x in limit.sampled()]
    if space.conditioned:  # only a walk among the allowed graphs shows what the constraint fixes
        proposal = samplers[0].proposal(anchor.finite * model.decays.mask)
        draws = Chain(samplers[0], rng).run(proposal, 1000, samplers[0].size // 10 + 1).round(8)
        pseudo.refuse_collinear(model, draws.T @ draws, anchor.free, " under the constraint")
    start, metric = _start(space, anchor, changes, given=np.full(model.p, np.nan))
    safe = (start + anchor.finite) / 2
    if not np.isnan(options.start).all():
        start, _ = _start(space, anchor, changes, given=options.start)
    samples = Samples(samplers, metric, options.precision, rng, workers)
    if not anchor.free.any():
        return Found(anchor, np.zeros(model.p)), samples
    search = Search(samples, anchor)
    try:
        estimate, mc_se = search.maximise(start, safe, options.tapered)
    except Runaway as runaway:
        chain, coef = search.escape or (runaway, search.coef)
        raise chain.explained(_degenerate(model.names, options), limit, coef) from None
    return Found(estimate, mc_se, search.taper, search.leash), samples


def _extremes(space: Space, offsets: Estimate) -> np.ndarray:
    """Return -1 or +1 where a statistic is as low or as high as it can be, and so is infinite."""
    model = space.model
    observed, (lowest, highest) = model.statistics(space.edges), space.bounds
    extreme = 1.0 * np.isclose(observed, highest, rtol=1e-12)
    extreme -= np.isclose(observed, lowest, rtol=1e-12, atol=1e-9) & (extreme == 0)
    forced = (offsets.direction != 0) & ~solvable(space)
    if (wrong := forced & (extreme != offsets.direction)).any():
        raise ValueError(
            f"An infinite offset_coef needs {listing(np.compress(wrong, model.names))} to be "
            "as low or as high in the observed graph as it can ever be."
        )
    # Unobserved ties could take a statistic off its bound, unless it is at the top and only grows.
    sure = (model.is_growing & (extreme > 0)) | (len(space.unobserved) == 0)
    return extreme * (forced | (~model.is_offset & sure)) * ~model.decays.mask


def _anchor(space: Space, submodel: Estimate, offsets: Estimate, extreme: np.ndarray) -> Estimate:
    """Extend the submodel's estimate to all terms, with those that must be infinite."""
    exact, places = solvable(space), space.model.decays.places
    fitted = ~exact & ~space.model.is_offset
    free = fitted & (extreme == 0)
    free[places] = free[places - 1]
    return replace(
        submodel,
        finite=np.where(exact, submodel.finite, offsets.finite),
        direction=submodel.direction + extreme,
        free=submodel.free | free,
        identified=submodel.identified & (free | ~fitted),
    )


def _start(
    space: Space, anchor: Estimate, changes: pseudo.Changes, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pseudolikelihood estimate if it exists, and a guess at the information."""
    decays, rows = space.model.decays, changes.rows
    start = np.where(anchor.free & ~np.isnan(given), given, anchor.finite)
    linear = anchor.free & ~decays.mask & np.isnan(given)
    undecided = np.abs(rows @ anchor.direction) < 1e-9  # by any infinite effect
    if undecided.any() and linear.any():
        table = pseudo.Changes(*(column[undecided] for column in changes)).table()
        guess = logit.fit(table, linear, decays.linear(start), 0 * start)
        if guess.identified.all():
            start[linear] = guess.finite[linear]
    p = 0.5 + 0.5 * np.tanh(rows @ decays.linear(start) / 2)
    rows = rows * decays.slopes(start)
    metric = rows.T * (changes.weight * (changes.tied - p) ** 2) @ rows
    diagonal = np.diag(metric)
    return start, metric + np.diag(np.where(diagonal > 0, 1e-9 * diagonal, 1))


def _degenerate(names: list[str], options: Options) -> str:
    stems = [name.split("~")[-1] for name in names]
    advice = [new for old, new in _INSTEAD.items() if any(stem.startswith(old) for stem in stems)]
    advice += ["a fixed decay, such as 0.25"] * any(name.endswith(".decay") for name in names)
    advice = advice or ["a smaller decay, twopath, or attributes that explain the clustering"]
    taper = "" if options.tapered else " Or keep these terms, and fit them with tapered=True."
    return (
        "The model is degenerate on this graph. Where its coefficients come close to matching "
        "the data, its graphs run off to far denser or sparser ones, or barely move. "
        f"Try {' and '.join(advice)}.{taper} This error's .plot() shows such a chain."
    )
