"""Terms of degrees and shared partners, which make the dyads depend on one another.

Each is a sum of f(k): over nodes, with k the degree; over edges, with k the number of shared
partners; or over all pairs. A term says which, and gives its f as a column for each statistic.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from netlab.ergm.kernel import changes
from netlab.ergm.kernel.changes import (
    ALIKE_PARTNERS,
    DEGREE,
    DYADWISE,
    EDGEWISE,
    ISP,
    ITP,
    OSP,
    OTP,
    TYPES,
)
from netlab.ergm.terms import decays
from netlab.ergm.terms.attributes import wanted
from netlab.ergm.terms.catalogue import (
    ANY,
    B1,
    B2,
    DIRECTED,
    HEADS,
    ONE_MODE,
    TAILS,
    UNDIRECTED,
    Part,
    Term,
    Use,
    known,
)
from netlab.ergm.terms.dyadic import within
from netlab.ergm.terms.formula import as_list, spelt
from netlab.errors import suggestion

MOST_WEIGHTS = 50_000_000  # statistics times the counts that each weighs


def _k(use: Use) -> np.ndarray:
    """Every count that can occur, as a column. Arcs in and out may be counted together."""
    return np.arange(use.stack.sizes.max() * (1 + use.stack.directed) + 1.0)[:, None]


def _whole(use: Use, values: Any, least: int) -> np.ndarray:
    if not all(type(x) is int and least <= x < 10**9 for x in as_list(values) or [None]):
        raise ValueError(f"expected whole numbers from {least} up, such as 2 or 2:4.")
    if len(as_list(values)) * len(_k(use)) > MOST_WEIGHTS:
        raise ValueError("that is too many statistics for a graph of this size.")
    return np.array(as_list(values))


def _term(names: list[str], parts: list[Part]) -> Term:
    grows = all(
        (np.diff(part.f * 1.0, axis=0) >= 0).all() and np.min(part.value) >= 0 for part in parts
    )
    return Term(names, parts, grows=grows)


def _over_nodes(
    use: Use, names: list[str], f: Any, by: Any = None, levels: Any = True, label: str = "{}.{}.{}"
) -> Term:
    """Sum f(degree) over the nodes, or over those of each level of an attribute."""
    part = Part(DEGREE, option=use.side.ends, value=use.among * 1.0, f=f, units=1.0)
    if by is None:
        if levels not in (True, None):
            raise ValueError("levels= needs an attribute.")
        return _term(names, [part])
    groups = use.factor(by, levels)
    if len(groups.levels) * use.stack.n > MOST_WEIGHTS:
        raise ValueError(f"{groups.name!r} has too many levels for a graph of this size.")
    parts = [
        replace(part, value=1.0 * (groups.codes == k), slot=k * len(names))
        for k in range(len(groups.levels))
    ]
    return _term([label.format(x, groups.name, y) for y in groups.levels for x in names], parts)


@known(kstar=UNDIRECTED, istar=HEADS, ostar=TAILS, b1star=B1, b2star=B2)
def stars(use: Use, k: Any) -> Term:
    """Sets of k edges that meet at a node."""
    from scipy.special import comb

    sizes = _whole(use, k, 1)
    return _over_nodes(use, [f"{use.name}{r}" for r in sizes], comb(_k(use), sizes).round())


@known(degree=UNDIRECTED, idegree=HEADS, odegree=TAILS, b1degree=B1, b2degree=B2)
def degree(use: Use, d: Any, by: Any = None, *, levels: Any = True) -> Term:
    """Nodes of degree d."""
    stem, d = use.name if by is None else use.name.removesuffix("ree"), _whole(use, d, 0)
    return _over_nodes(use, [f"{stem}{value}" for value in d], _k(use) == d, by, levels)


@known(degrange=UNDIRECTED, idegrange=HEADS, odegrange=TAILS, b1degrange=B1, b2degrange=B2)
def degrange(use: Use, from_: Any, to: Any = np.inf, by: Any = None, *, levels: Any = True) -> Term:
    """Nodes whose degree is at least ``from`` and below ``to``."""
    low, high = np.broadcast_arrays(_whole(use, from_, 0), np.array(as_list(to), dtype=str))
    stem, high = use.name.removesuffix("range"), high.astype(float)
    names = [
        f"{stem}{a}" + (f"to{b:g}" if b < np.inf else "+") for a, b in zip(low, high, strict=True)
    ]
    return _over_nodes(use, names, (low <= _k(use)) & (_k(use) < high), by, levels, "{}.{}{}")


@known(b1mindegree=B1, b2mindegree=B2)
def mindegree(use: Use, d: Any) -> Term:
    """Nodes of degree d or more."""
    stem, d = use.name.removesuffix("ree"), _whole(use, d, 0)
    return _over_nodes(use, [f"{stem}{value}" for value in d], _k(use) >= d)


@known(concurrent=UNDIRECTED, b1concurrent=B1, b2concurrent=B2)
def concurrent(use: Use, by: Any = None, levels: Any = True) -> Term:
    """Nodes of degree 2 or more."""
    return _over_nodes(use, [use.name], _k(use) >= 2, by, levels, "{}.{}{}")


@known(isolates=ANY)
def isolates(use: Use) -> Term:
    """Nodes without any edge."""
    return _over_nodes(use, ["isolates"], _k(use) == 0)


@known(degree1_5=UNDIRECTED, idegree1_5=HEADS, odegree1_5=TAILS)
@known(degreepopularity=UNDIRECTED, idegreepopularity=HEADS, odegreepopularity=TAILS)
def popularity(use: Use) -> Term:
    """The sum of the degrees to the power 3/2."""
    return _over_nodes(use, [use.name], _k(use) ** 1.5)


@known(altkstar=UNDIRECTED)
def altkstar(use: Use, lambda_: float, fixed: bool = True) -> Term:
    """Stars of 2, 3, 4, ... edges, with weights 1, -1 / lambda, 1 / lambda^2, ..."""
    if not fixed or lambda_ < 0.5:
        raise ValueError("lambda is held fixed, at 0.5 or more. To estimate it, use gwdegree().")
    k = _k(use)
    f = lambda_**2 * ((1 - 1 / lambda_) ** k - 1) + lambda_ * k
    return _over_nodes(use, [f"altkstar.{spelt(lambda_)}"], f * (k > 1))


@known(twopath=ANY, m2star=DIRECTED)
def twopath(use: Use) -> Term:
    """Paths i -> j -> k through three different nodes."""
    if use.stack.directed:
        return Term([use.name], [Part(changes.TWO_PATH)], grows=True)
    return _over_nodes(use, [use.name], _k(use) * (_k(use) - 1) / 2)


@known(triangle=ONE_MODE, triangles=ONE_MODE)
@known(ttriple=DIRECTED, ttriad=DIRECTED, ctriple=DIRECTED, ctriad=DIRECTED)
def triangle(use: Use, attr: Any = None, diff: bool = False, levels: Any = True) -> Term:
    """Triangles. In a directed graph, transitive triples, cyclic triples or their sum."""
    name, directed = use.name.replace("triad", "triple").removesuffix("s"), use.stack.directed
    transitive, cyclic = directed and name != "ctriple", name != "ttriple"
    # A new arc may be any of the three in a transitive triple.
    types = [OTP, OSP, ISP] * transitive + [ITP * directed] * cyclic
    codes = 0 if attr is None else use.factor(attr).codes
    parts = [Part(ALIKE_PARTNERS, option=type_, value=codes) for type_ in types]
    return within(Term([name], parts, grows=True), use, attr, diff, levels)


@known(transitiveties=ONE_MODE, cyclicalties=ONE_MODE)
def closed_ties(use: Use) -> Term:
    """Edges i -> j with a two-path from i to j, or from j to i."""
    option = ITP * (use.stack.directed and use.name == "cyclicalties")
    return _term([use.name], [Part(EDGEWISE, option=option, f=_k(use) > 0)])


@known(cycle=ANY)
def cycle(use: Use, k: Any) -> list[Term]:
    """Cycles of k edges. A cycle of four has two diagonals, whose ends share two partners."""
    directed, count = use.stack.directed, _k(use)
    parts = {3: Part(ALIKE_PARTNERS, option=ITP * directed)} if use.stack.mode is None else {}
    if directed:
        parts[2] = Part(changes.MUTUAL)
    else:  # in two modes, one diagonal lies in each, so half of the work is enough
        value = 1.0 if use.stack.mode is None else 2.0 * replace(use, side=B1).among
        parts[4] = Part(DYADWISE, value=value, f=count * (count - 1) / 4)
    if not set(lengths := _whole(use, k, 2).tolist()) <= set(parts):
        raise ValueError(
            f"on this graph, netlab counts cycles of length {sorted(parts)}. "
            "Others can be added with @netlab.ergm.term."
        )
    return [Term([f"cycle{length}"], [parts[length]], grows=True) for length in lengths]


def _over_pairs(use: Use, type: Any, f: np.ndarray) -> tuple[str, list[Part]]:
    """Sum f(shared partners) over edges (esp), all pairs (dsp) or those without an edge (nsp)."""
    if str(type).upper() not in TYPES:
        raise ValueError(f"there is no type {type!r}. {suggestion(type, TYPES)}")
    stack, among, option = use.stack, use.among, TYPES.index(type.upper()) * use.stack.directed
    others = np.bincount(stack.layer, among)[stack.layer] - 1
    pairs = Part(
        DYADWISE, option=option, value=1.0 * among, f=f, units=others / (2 - stack.directed)
    )
    edges = Part(EDGEWISE, option=option, f=f)
    parts = {"esp": [edges], "dsp": [pairs], "nsp": [pairs, replace(edges, value=-1.0)]}
    stem = use.name.removeprefix("d") if use.name != "dsp" else use.name
    return f"{stem}.{TYPES[option]}" if stack.directed else stem, parts[use.name[-3:]]


@known(esp=ONE_MODE, desp=ONE_MODE, dsp=ANY, ddsp=ANY, nsp=ANY, dnsp=ANY, b1dsp=B1, b2dsp=B2)
def partners(use: Use, d: Any, type: Any = "OTP") -> Term:
    """Edges or pairs with exactly d shared partners."""
    d = _whole(use, d, 0)
    stem, parts = _over_pairs(use, type, _k(use) == d)
    return _term([f"{stem}{value}" for value in d], parts)


# R's `cutoff` bounds the counts that it keeps. All are kept here, so it has nothing to do.
@known(gwesp=ONE_MODE, dgwesp=ONE_MODE, gwdsp=ANY, dgwdsp=ANY, gwnsp=ANY, dgwnsp=ANY)
@known(gwb1dsp=B1, gwb2dsp=B2)
def geometric_partners(
    use: Use, decay: Any = None, fixed: Any = None, cutoff: float = 0, type: Any = "OTP"
) -> Term:
    """Geometrically weighted shared partners."""
    f, held = decays.weights(_k(use), decay, fixed, use.name)
    stem, parts = _over_pairs(use, type, f)
    return decays.marked(_term([f"{stem}.fixed.{spelt(decay)}"], parts), stem, decay, fixed, held)


@known(gwdegree=UNDIRECTED, gwidegree=HEADS, gwodegree=TAILS, gwb1degree=B1, gwb2degree=B2)
def geometric_degrees(
    use: Use,
    decay: Any = None,
    fixed: Any = None,
    attr: Any = None,
    cutoff: float = 0,
    levels: Any = True,
) -> Term:
    """Geometrically weighted degrees."""
    f, held = decays.weights(_k(use), decay, fixed, use.name)
    if attr is not None and not held:
        raise ValueError("with an attribute, the decay must be fixed.")
    name = use.name.removesuffix("ree") + (".fixed." if attr is None else "") + spelt(decay)
    return decays.marked(_over_nodes(use, [name], f, attr, levels), use.name, decay, fixed, held)


@known(b1nodematch=B1, b2nodematch=B2)
def alike_two_paths(
    use: Use,
    attr: Any,
    diff: bool = False,
    keep: Any = None,
    beta: float = 1,
    alpha: float = 1,
    *,
    levels: Any = ...,
) -> Term:
    """Two-paths between nodes of one mode that share a level, with an optional discount.

    ``alpha`` is a power on each such pair's shared partners. ``beta`` is a power on the number of
    such paths through each edge.
    """
    if max(alpha, beta) > 1 or max(alpha, beta) < 1:
        raise ValueError("alpha and beta lie between 0 and 1, and only one may be below 1.")
    groups, k = use.factor(attr, wanted(levels, True, keep=keep)), _k(use)
    kind, f = changes.ALIKE_DEGREE, k * np.abs(k - 1) ** beta * (k > 1) / 2
    if alpha < 1:
        kind, f = changes.ALIKE_DYADWISE, k**alpha * (k > 0)
    name, part = f"{use.name}.{groups.name}", Part(kind, code=groups.codes, f=f)
    if not diff:
        return _term([name], [replace(part, value=1.0 * (groups.codes >= 0))])
    parts = [
        replace(part, value=1.0 * (groups.codes == k), slot=k) for k in range(len(groups.levels))
    ]
    return _term([f"{name}.{level}" for level in groups.levels], parts)
