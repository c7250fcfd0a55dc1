"""Turn a sketch into the data of regression.stan, whose opening comment explains the coordinates.

The effects are taken in order: the field's waves, the dense blocks, the coefficients, the sparse
blocks. For each, A = V^-1 Z, where V is the covariance of the stand-ins that is due to all that
comes later. Then A' y is the score, A' Z the information, and A' Z_earlier the coupling.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import eigh

from netlab.spatial import families, priors
from netlab.spatial.grid import Grid, Knots
from netlab.spatial.model import DISPERSION, KNOWN, NOISE, RANGE, SMOOTH, Block, Model
from netlab.spatial.sketch import Sketch

MOST_DENSE = 150  # levels in a block that is rotated, at a cost of their square
LOG_UNITS = 1e4  # A unit this far above a range or a share keeps it on a log scale.
LOW_NOISE = 6  # sds below the mode of the noise's log, whose lower tail is long

type Data = dict[str, Any]


def split(model: Model) -> tuple[list[Block], list[Block]]:
    """Return the dense blocks and the sparse ones. Given the rest, the last is exactly diagonal."""
    if model.integrated:
        return model.blocks, []
    dense = sum(len(block.levels) <= MOST_DENSE for block in model.blocks[:-1])
    return model.blocks[:dense], model.blocks[dense:]


def stan_data(sketch: Sketch, knots: Knots | None, grid: Grid | None) -> Data:
    """Return all of the program's data."""
    model, variance = sketch.problem.model, sketch.variance
    dense, others = split(model)
    # Waves are hardest to whiten where the places have least noise of their own, since the places
    # then differ most in weight. Coordinates made for that case serve the rest too.
    quiet = sketch.variance
    if NOISE in model.free:
        at = model.free.index(NOISE)
        quiet[NOISE] *= max(np.exp(-2 * LOW_NOISE * sketch.covariance[at, at] ** 0.5), 0.01)
    if grid:
        left_out = variance[SMOOTH] * max(
            grid.knots.mix(sketch.theta[RANGE]) @ grid.left_out, 1e-12
        )
        variance[NOISE] += left_out
        quiet[NOISE] += left_out
    data = theta_data(sketch) | _knots(knots) | _waves(sketch, quiet, grid)
    data |= _effects(sketch, variance, grid, data["patterns"])
    # The design of Stan's `effect`. The coefficients' columns are passed apart, being dense.
    columns = ([model.field.Z] if grid else []) + [block.Z for block in dense]
    later = [block.Z for block in others]
    X = sketch.problem.coefficients
    design = sparse.hstack([*columns, X, *later], format="csr")
    Z = sparse.hstack([*columns, sparse.csr_array(X.shape), *later], format="csr")
    return data | _turned(sketch, knots, design) | _rows(sketch, Z)


def theta_data(sketch: Sketch) -> Data:
    """Return the priors of theta, and its coordinates."""
    model = sketch.problem.model
    chosen = [model.theta_priors[k] for k in model.free]
    is_sd = [k != RANGE and model.names[k] != "share" for k in model.free]
    spread = sketch.covariance.diagonal() ** 0.5
    units = np.where(is_sd, spread, LOG_UNITS)
    # Invert value = 4 unit sinh(t), with t = log(1 + exp(x)) / 4, and find dx / d log value.
    t = np.arcsinh(1 / (4 * units))
    stretch = 4 * np.tanh(t) / -np.expm1(-4 * t)
    # Only the field's sd follows the range. Other correlations at the mode end as an sd nears 0,
    # and to follow them there would make its tail narrow and oblique.
    root = np.diag(spread)
    if RANGE in model.free and SMOOTH in model.free:
        pair = np.ix_(*[[model.free.index(RANGE), model.free.index(SMOOTH)]] * 2)
        root[pair] = np.linalg.cholesky(sketch.covariance[pair])
    return {
        "H": len(model.names),
        "held": sketch.theta,
        "F": len(chosen),
        "free": np.array(model.free, int) + 1,
        "prior": [priors.FAMILIES.index(prior.family) + 1 for prior in chosen],
        "prior_a": [prior.mean for prior in chosen],
        "prior_b": [prior.scale for prior in chosen],
        "power": [prior.power for prior in chosen],
        "inverse_upper": [1 / prior.upper for prior in chosen],
        "guess": np.log(np.expm1(4 * t)),
        "unit": units * np.exp(sketch.logs),
        "guess_root": stretch[:, None] * root,
        "has_share": int(model.names[NOISE] == "share"),
    }


def _knots(knots: Knots | None) -> Data:
    logs = knots.logs if knots else np.empty(0)
    first, step = (logs[0], logs[1] - logs[0]) if len(logs) > 1 else (0, 1)
    return {"G": len(logs), "first_knot": first, "knot_step": step, "left_out": 0 * logs}


def _errors(
    sketch: Sketch, A: Any, information: np.ndarray, later: list[Block], coefficients: bool
) -> np.ndarray:
    """Split the variance of each score A' y among the variances, and divide by its information."""
    p = sketch.problem

    def squares(matrix: Any) -> np.ndarray:
        return (matrix * matrix).sum(axis=0)

    parts = np.zeros((len(information), len(p.model.names)))
    parts[:, DISPERSION] = squares(A)
    parts[:, KNOWN] = sketch.noise @ (A * A) + (squares(p.X.T @ A) if coefficients else 0)
    for block in later:
        parts[:, block.slot] = squares(block.Z.T @ A)
    if p.model.integrated:
        sums = p.model.field.Z.T @ A
        parts[:, SMOOTH] = np.sum(sums * (p.correlation(sketch.theta[RANGE]) @ sums), axis=0)
    tiny = 1e-14 * information.max() + 1e-300  # An effect with no information keeps its prior.
    parts[:, KNOWN] += tiny
    return np.maximum(parts, 0) / (information + tiny)[:, None]


def _waves(sketch: Sketch, variance: np.ndarray, grid: Grid | None) -> Data:
    p = sketch.problem
    if not grid:
        empty = ["patterns", "roots", "pull", "strength", "wave_error"]
        return {"places": 0, "M": 0, "field_variance": 0} | {name: [] for name in empty}
    design = p.model.field.Z @ grid.patterns
    A = p.normal(sketch.noise, variance, p.model.blocks).solve(design)
    precision, score = design.T @ A, sketch.estimate @ A
    # A rotation of S is a root too. Take the one under which the waves' heights are on average
    # independent, so that each can be centred or non-centred by itself.
    likely = zip(grid.knots.share, grid.roots, strict=True)
    roots = grid.roots @ eigh(sum(share * S @ precision @ S for share, S in likely if share))[1]
    pull, strength = [], []
    for S in roots:
        information = S.T @ precision @ S
        pull.append(np.linalg.solve(np.eye(len(S)) + variance[SMOOTH] * information, score @ S))
        strength.append(np.sqrt(np.maximum(information.diagonal(), 0)))
    usual, single = grid.knots.share.argmax(), len(roots) == 1
    return {
        "places": len(grid.patterns),
        "M": len(score),
        # Rounded, they are shorter to write out. A single root is folded into the patterns.
        "patterns": (grid.patterns @ roots[0] if single else grid.patterns).round(8),
        "roots": [] if single else roots.round(7),
        "left_out": grid.left_out,
        "field_variance": variance[SMOOTH],
        "pull": np.transpose(pull),
        "strength": np.transpose(strength),
        "wave_error": _errors(sketch, A @ roots[usual], strength[usual] ** 2, p.model.blocks, True),
    }


def _effects(sketch: Sketch, variance: np.ndarray, grid: Grid | None, patterns: Any) -> Data:
    p, model = sketch.problem, sketch.problem.model
    dense, others = split(model)
    smooth = p.correlation(sketch.theta[RANGE]) if model.integrated else None
    earlier = [model.field.Z @ patterns] if grid else []
    score, information, error, links = [], [], [], []
    for k, Z in enumerate([*(block.Z.toarray() for block in dense), p.X]):
        later, before_X = [*dense[k + 1 :], *others], k < len(dense)
        A = p.normal(sketch.noise, variance, later, smooth, before_X).solve(Z)
        values, rotation = eigh(Z.T @ A)
        A = A @ rotation
        information.append(np.maximum(values, 0))
        score.append(sketch.estimate @ A)
        error.append(_errors(sketch, A, information[-1], later, before_X))
        links.append(np.hstack([*(A.T @ other for other in earlier), rotation]))
        earlier.append(Z @ rotation)
    links = [np.pad(rows, [(0, 0), (0, links[-1].shape[1] - rows.shape[1])]) for rows in links]

    earlier = [model.field.Z] if grid else []
    earlier += [*(block.Z for block in dense), p.coefficients]
    couplings = [sparse.csr_array((len(values), 1)) for values in information]
    for k, block in enumerate(others):
        a = _deflated(block, others[k + 1 :], 1 / (sketch.noise + variance[DISPERSION]), variance)
        A = sparse.csr_array((a, block.level, block.Z.indptr), block.Z.shape)
        information.append(np.maximum(A.T @ block.value, 0))
        score.append(A.T @ sketch.estimate)
        error.append(_errors(sketch, A, information[-1], others[k + 1 :], False))
        couplings.append(sparse.csr_array(A.T @ sparse.hstack(earlier, format="csr")))
        if not couplings[-1].nnz:  # Stan's sparse product needs an entry.
            couplings[-1] = sparse.csr_array(([0.0], ([0], [0])), couplings[-1].shape)
        earlier.append(block.Z)
    slots = [*(block.slot for block in dense), KNOWN, *(block.slot for block in others)]
    return {
        "B": len(slots),
        "dense": len(links),
        "D": sum(map(len, links)),
        "Q": sum(map(len, score)),
        "width": list(map(len, score)),
        "variance_of": np.array(slots) + 1,
        "score": np.concatenate(score),
        "information": np.concatenate(information),
        "error": np.vstack(error),
        "links": np.vstack(links),
        "link_first": np.cumsum([1, *(each.nnz for each in couplings)]),
        "link_value": np.concatenate([each.data for each in couplings]),
        "link_column": np.concatenate([each.indices for each in couplings]) + 1,
        "link_start": np.concatenate([each.indptr for each in couplings]) + 1,
    }


def _deflated(
    block: Block, later: list[Block], weight: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    """Return each row's entry of A, as if the later blocks were nested in this one."""
    a = weight * block.value
    for other in reversed(later):
        cell = pd.factorize(block.level * len(other.levels) + other.level)[0]
        shrink = 1 / (1 + variance[other.slot] * np.bincount(cell, weight * other.value**2))
        explained = variance[other.slot] * shrink * np.bincount(cell, a * other.value)
        a = a - weight * other.value * explained[cell]
        if np.all(other.value == 1):
            weight = weight * shrink[cell]
    return a


def _turned(sketch: Sketch, knots: Knots | None, design: sparse.csr_array) -> Data:
    """Turn the rows into independent ones at each knot, if the field is integrated out."""
    p, values, ys, designs = sketch.problem, [], [], []
    for reach in np.exp(knots.logs) if knots and p.model.integrated else []:
        eigenvalues, vectors = eigh(p.correlation(reach), driver="evd")
        vectors = vectors[p.model.field.level]
        values.append(np.maximum(eigenvalues, 0))
        ys.append(sketch.estimate @ vectors)
        designs.append((design.T @ vectors).T)
    E, columns = design.shape if values else (0, 0)
    turned = {"eigenvalues": values, "turned_y": ys, "turned_design": designs}
    return {"E": E, "E_columns": columns} | {name: np.array(x) for name, x in turned.items()}


def _rows(sketch: Sketch, Z: sparse.csr_array) -> Data:
    """Return the outcomes and their design, with like rows added up where the family allows."""
    p, model = sketch.problem, sketch.problem.model
    y, trials, baseline, within = model.y, model.rows.trials, p.baseline, 0.0
    baseline_zero, X_zero = model.standard(model.rows.X_zero)
    first = np.arange(0 if model.integrated else len(y))
    if len(first) and model.family != "negative_binomial" and not X_zero.shape[1]:
        keys = [*p.X.T, *(x for block in model.blocks for x in (block.level, block.value))]
        keys += [baseline] * (model.family == "binomial")
        kind = pd.DataFrame(np.transpose(keys)).groupby(list(range(len(keys)))).ngroup().to_numpy()
        first, trials = np.unique(kind, return_index=True)[1], np.bincount(kind, trials)
        if model.family == "gaussian":
            y, baseline = np.bincount(kind, y - baseline) / trials, np.zeros(len(first))
            within = np.sum((sketch.estimate - y[kind]) ** 2)
        else:
            y, extra = np.bincount(kind, y), baseline - baseline[first][kind]
            summed = np.log(np.bincount(kind, np.exp(extra))) if model.family == "poisson" else 0
            baseline = baseline[first] + summed
    N, Z = len(first), Z[first]
    counted = y if model.family == "negative_binomial" else y[:0]
    count, frequency = np.unique(counted, return_counts=True)
    zero_row = np.flatnonzero((y == 0) & bool(X_zero.shape[1])) + 1
    return {
        **{"family": families.FAMILIES.index(model.family) + 1, "N": N, "within": within},
        **{"y": y[:N], "trials": trials[:N], "baseline": baseline[:N]},
        **{"C": len(count), "count": count, "frequency": frequency},
        **{"R": X_zero.shape[1], "X_zero": X_zero if X_zero.size else []},
        **{"baseline_zero": baseline_zero if X_zero.size else []},
        **{"zeros": len(zero_row), "zero_row": zero_row, "P": p.X.shape[1], "X": p.X[first]},
        **{"Z_size": Z.nnz, "Z_value": Z.data, "Z_column": Z.indices + 1, "Z_start": Z.indptr + 1},
    }
