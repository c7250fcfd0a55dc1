"""Change statistics: what adding the edge i -> j does to each kind of count.

Every term is a weighted sum of a few kinds of count. A change is reported as events, each of
which adds an amount to a slot of the tally. Slots 0 to p - 1 are the statistics themselves. The
later slots count steps, such as "a node's degree went from k to k + 1" or "an edge's shared
partners went from k to k + 1". A statistic sum f(degree) gives the step from k the weight
f(k + 1) - f(k), so stars, degrees and their geometric sums share one change statistic.

Nodes that the terms weigh differently, such as those of the two modes, count their steps in
different slots. The observed statistics, the pseudolikelihood and the sampler all call ``change``.
"""

from typing import NamedTuple

import numpy as np

from netlab.ergm.kernel.adjacency import (
    Adjacency,
    at,
    count_common,
    degree,
    has,
    list_common,
    toggle,
)
from netlab.ergm.kernel.jit import (
    call_address,
    called,
    compiled,
    count_bits,
    index,
    inlined,
    signed,
)

# Kinds whose amount depends on the two nodes alone. MUTUAL also needs the edge j -> i.
SENDER, RECEIVER, MATCH, MIX, DIFFERENCE, MATRIX, MUTUAL = range(7)
# Kinds that look at the rest of the graph. An ALIKE kind sees only nodes with equal values.
TWO_PATH, ALIKE_PARTNERS, CUSTOM = range(7, 10)
# Kinds that count steps.
DEGREE, EDGEWISE, DYADWISE, ALIKE_DEGREE, ALIKE_DYADWISE = range(10, 15)
# Which arcs a degree counts.
OUT, IN, ALL = 1, 2, 3
# A shared partner k of (a, b) has a -> k -> b, a -> k <- b, a <- k -> b, a <- k <- b, or
# a <-> k <-> b. The names are R's. In the first four numbers, 2 stands for a <- k and 1 for k <- b.
TYPES = ["OTP", "OSP", "ISP", "ITP", "RTP"]
OTP, OSP, ISP, ITP, RTP = range(len(TYPES))


class Parts(NamedTuple):
    """The counts that a model needs, as arrays with a row for each part, and for each factor."""

    kind: np.ndarray
    option: np.ndarray  # a partner type, a kind of degree, a number of levels or an address
    slot: np.ndarray  # the part's first slot
    width: np.ndarray  # the distance between the slots of two neighbouring levels
    more: np.ndarray  # whether the next row is a factor, to be multiplied in
    stride: int  # a node's step from k has the slot code + k * stride
    code: np.ndarray  # by row and node: a level or a slot, or -1 for none
    value: np.ndarray  # by row and node: a number
    offset: np.ndarray  # where the row's matrix or constants start in `table`
    table: np.ndarray
    listed: int  # a pair's shared partners are listed for this many types


class Events(NamedTuple):
    """Working space: the events of one proposal, and the shared partners of its pair."""

    slot: np.ndarray
    amount: np.ndarray
    partners: np.ndarray  # by type
    found: np.ndarray  # by type: how many there are


def workspace(n: int, parts: Parts, toggles: int = 1) -> Events:
    """Make room for the events of some toggles in a network of n nodes."""
    most = toggles * int(np.where(parts.kind > DEGREE, 5 * n, 2).sum())
    partners, found = np.empty((RTP, n + 2), np.uint32), np.zeros(RTP, np.int64)
    return Events(np.empty(most, np.uint32), np.empty(most), partners, found)


@inlined
def emit(events: Events, count: int, slot: int, amount: float) -> int:
    """Append an event, and return the new number of events."""
    events.slot[index(count)], events.amount[index(count)] = slot, amount
    return count + 1


@inlined
def _factor(parts: Parts, t: int, i: int, j: int) -> tuple[int, float]:
    """Return the level and the amount of one row, as far as the two nodes decide them."""
    kind, table, at_0 = parts.kind[t], parts.table, parts.offset[t]
    a, b, x, y = parts.code[t, i], parts.code[t, j], parts.value[t, i], parts.value[t, j]
    if kind == SENDER:
        return max(a, 0), x * (a >= 0)
    if kind == RECEIVER:
        return max(b, 0), y * (b >= 0)
    if kind == MATCH:
        return max(a, 0), 1.0 * ((a >= 0) & (x == y))
    if kind == MIX:
        level = signed(table[at_0 + a * parts.option[t] + b])
        return max(level, 0), 1.0 * (level >= 0)
    if kind == DIFFERENCE:  # an undirected pair runs from the lower code to the higher
        gap, power, least = x - y if a <= b else y - x, table[at_0], table[at_0 + 1]
        size = abs(gap) if power == 1 else abs(gap) ** power
        return 0, size * table[at_0 + 2 + (gap < 0)] * (abs(gap) > least)
    return 0, table[at_0 + a + j] if kind == MATRIX else 1.0


@inlined
def product(parts: Parts, t: int, i: int, j: int) -> tuple[int, float]:
    """Multiply a part by its factors. Return the slot and the amount."""
    slot, amount = parts.slot[t], 1.0
    while True:
        level, factor = _factor(parts, index(t), index(i), index(j))
        slot, amount = slot + parts.width[t] * level, amount * factor
        if not parts.more[t]:
            return slot, amount
        t += 1


@inlined
def _degrees(
    graph: Adjacency, parts: Parts, t: int, i: int, j: int, present: int, events: Events, m: int
) -> int:
    """The edge is a step for its tail, for its head or for both."""
    flip, which = graph.incoming, parts.option[t]
    for end in range(OUT, IN + 1):
        v, own = (i, 0) if end == OUT else (j, flip)
        slot = parts.code[t, index(v)]
        if which & end and slot >= 0:
            before = degree(graph, v + own) - present
            if flip and which == ALL:
                before += degree(graph, v + flip - own)
            m = emit(events, m, slot + parts.stride * before, 1.0 - 2 * present)
    return m


@inlined
def _gain_partner(
    graph: Adjacency,
    pairs: tuple[int, int, int],
    others: tuple[np.ndarray, int, int],
    steps: tuple[int, int],
    present: int,
    events: Events,
    m: int,
) -> int:
    """Node v gains a shared partner with each of some other nodes.

    ``pairs`` is as ``_gainer`` gives it, ``others`` is a stretch of an array, and ``steps`` is the
    first slot with the stride.
    """
    (v, own, other), (nodes, start, count), (slot, stride) = pairs, others, steps
    sign = 1.0 - 2 * present
    if graph.bits.shape[1] == 1:  # the same as below, in a loop of half the length
        bits = graph.bits[index(v + own), 0]
        for c in range(count):
            w = nodes[index(start + c)]
            before = count_bits(graph.bits[index(w + other), 0] & bits) - present
            m = emit(events, m, slot + stride * before, sign) - (w == v)
        return m
    for c in range(count):
        w = nodes[index(start + c)]
        before = count_common(graph, w + other, v + own) - present
        m = emit(events, m, slot + stride * before, sign) - (w == v)  # v is no pair with itself
    return m


@inlined
def _rows(graph: Adjacency, option: int) -> tuple[int, int]:
    """For this type, the partners of (a, b) are what rows a + left and b + right share."""
    return graph.incoming * (option >> 1), graph.incoming * (1 - option & 1)


@inlined
def _gainer(graph: Adjacency, option: int, side: int, i: int, j: int) -> tuple[int, int, int]:
    """Return the end of i -> j that gains partners in pairs where it comes first, or second.

    The arc puts j in the out-row of i, and i in the in-row of j. When a row of v that the type
    looks at gains u, v gains u as a partner with every other node w whose row holds u. The sides
    of those two rows are returned too.
    """
    left, right = _rows(graph, option)
    own, other = (left, right) if side == 0 else (right, left)
    return i if own == 0 and (graph.incoming or side == 0) else j, own, other


@inlined
def _edgewise(
    graph: Adjacency, parts: Parts, t: int, i: int, j: int, present: int, events: Events, m: int
) -> int:
    """Shared partners of edges: those of i -> j itself, and of the edges to which it gives one.

    As v and w are tied, w is itself some type of shared partner of i and j, and is listed already.
    """
    option, slot, sign = parts.option[t], parts.code[t, index(i)], 1.0 - 2 * present
    for step in range(events.found[index(option)]):
        m = emit(events, m, slot + parts.stride * step, sign)
    for side in range(2):
        v, _, other = pairs = _gainer(graph, option, side, i, j)
        via = 2 * side + (other > 0) if v == i else 3 - side - 2 * (other > 0)
        via = index(via if graph.incoming else OTP)
        others = events.partners[via], signed(0), events.found[via]
        m = _gain_partner(graph, pairs, others, (slot, parts.stride), present, events, m)
    return m


@inlined
def dyadwise(
    graph: Adjacency, parts: Parts, t: int, i: int, j: int, present: int, events: Events, m: int
) -> int:
    """Shared partners of all pairs. Here v and w need not be tied."""
    for side in range(2):
        v, _, other = pairs = _gainer(graph, parts.option[t], side, i, j)
        holders, slot = index(i + j - v + graph.incoming - other), parts.code[t, index(v)]
        others = graph.neighbour, signed(graph.start[holders]), degree(graph, holders) * (slot >= 0)
        m = _gain_partner(graph, pairs, others, (slot, parts.stride), present, events, m)
    return m


@called
def _count_reciprocated(graph: Adjacency, a: int, b: int) -> int:
    total = 0
    for c in range(degree(graph, a)):
        k = at(graph, a, c)
        total += has(graph, k, a) & has(graph, b, k) & has(graph, k, b)
    return total


@called
def _reciprocated_partners(
    graph: Adjacency, parts: Parts, t: int, i: int, j: int, present: int, events: Events, m: int
) -> int:
    """Shared partners of type RTP. Other pairs gain one only if the arc completes i <-> j."""
    slot, sign, edgewise = parts.code[t, i], 1.0 - 2 * present, parts.kind[t] == EDGEWISE
    for step in range(_count_reciprocated(graph, i, j) * edgewise):
        m = emit(events, m, slot + parts.stride * step, sign)
    for side in range(2 * has(graph, j, i)):
        v, u = (i, j) if side == 0 else (j, i)
        for c in range(degree(graph, u)):
            w = signed(at(graph, u, c))
            if w != v and has(graph, w, u):
                pairs = has(graph, v, w) + has(graph, w, v) if edgewise else 2
                before = _count_reciprocated(graph, v, w) - present
                m = emit(events, m, slot + parts.stride * before, sign * pairs)
    return m


@called
def _alike_steps(
    graph: Adjacency, parts: Parts, t: int, i: int, j: int, present: int, events: Events, m: int
) -> int:
    """In two modes: v joins those of its own value at u, and gains a partner with each."""
    v, u = (i, j) if parts.code[t, i] >= 0 else (j, i)
    slot, sign, alike = parts.code[t, v], 1.0 - 2 * present, 0
    for c in range(degree(graph, u)):
        w = signed(at(graph, u, c))
        if w != v and parts.value[t, w] == parts.value[t, v]:
            alike += 1
            if parts.kind[t] == ALIKE_DYADWISE:
                before = count_common(graph, v, w) - present
                m = emit(events, m, slot + parts.stride * before, sign)
    if parts.kind[t] == ALIKE_DEGREE:
        m = emit(events, m, slot + parts.stride * alike, sign)
    return m


@inlined
def _alike_partners(parts: Parts, t: int, i: int, events: Events) -> int:
    """Count the shared partners of one type that have the same value as i."""
    option, alike = index(parts.option[t]), 0
    for c in range(events.found[option]):
        alike += parts.value[t, events.partners[option, c]] == parts.value[t, index(i)]
    return alike


@called
def _custom(graph: Adjacency, parts: Parts, t: int, i: int, j: int, present: int) -> float:
    """Call a user's function, which always sees the graph without the edge."""
    if present:
        toggle(graph, i, j)
    amount = call_address(parts.option[t], graph, i, j, parts.value[t])
    if present:
        toggle(graph, i, j)
    return amount


@inlined
def change(
    graph: Adjacency,
    parts: Parts,
    which: np.ndarray,
    i: int,
    j: int,
    present: int,
    events: Events,
    m: int,
) -> int:
    """Append to m events those of toggling i -> j, for some of the parts.

    Removing an edge undoes adding it, so where it is ``present`` each count is taken one lower
    and each amount is negated. Returns the new number of events.
    """
    for option in range(parts.listed):
        left, right = _rows(graph, option)
        events.found[option] = list_common(graph, i + left, j + right, events.partners[option])
    for t in which:
        kind = parts.kind[t]
        if kind < DEGREE:
            slot, amount = parts.slot[t], 1.0
            if kind < MUTUAL or parts.more[t]:
                slot, amount = product(parts, signed(t), i, j)
            if kind == MUTUAL:
                amount *= has(graph, j, i)
            elif kind == TWO_PATH:
                paths = degree(graph, j) + degree(graph, i + graph.incoming)
                amount *= paths - 2.0 * has(graph, j, i)
            elif kind == ALIKE_PARTNERS:
                amount *= _alike_partners(parts, t, i, events)
            elif kind == CUSTOM and amount != 0:
                amount *= _custom(graph, parts, t, i, j, present)
            m = emit(events, m, slot, amount * (1 - 2 * present))
        elif kind == DEGREE:
            m = _degrees(graph, parts, t, i, j, present, events, m)
        elif max(parts.code[t, index(i)], parts.code[t, index(j)]) < 0:
            continue  # the term is for other networks than this one
        elif kind >= ALIKE_DEGREE:
            m = _alike_steps(graph, parts, t, i, j, present, events, m)
        elif parts.option[t] == RTP:
            m = _reciprocated_partners(graph, parts, t, i, j, present, events, m)
        elif kind == EDGEWISE:
            m = _edgewise(graph, parts, t, i, j, present, events, m)
        else:
            m = dyadwise(graph, parts, t, i, j, present, events, m)
    return m


@inlined
def add_event(out: np.ndarray, weights: np.ndarray, slot: int, amount: float) -> None:
    """Add an amount in one slot to a row of statistics."""
    if slot < len(out):
        out[slot] += amount
    else:
        for k in range(len(out)):
            out[k] += amount * weights[index(slot - len(out)), k]


@compiled
def add_changes(
    graph: Adjacency,
    parts: Parts,
    which: np.ndarray,
    weights: np.ndarray,
    pairs: np.ndarray,
    rows: np.ndarray,
    grow: bool,
    events: Events,
    out: np.ndarray,
) -> None:
    """Add each pair's change statistics to its row of ``out``. With ``grow``, then tie the pair."""
    for r in range(len(pairs)):
        i, j = pairs[r, 0], pairs[r, 1]
        present = has(graph, i, j)
        for e in range(change(graph, parts, which, i, j, present, events, signed(0))):
            add_event(out[rows[r]], weights, events.slot[e], events.amount[e] * (1 - 2 * present))
        if grow:
            toggle(graph, i, j)


@compiled
def tabulate(
    parts: Parts, which: np.ndarray, pairs: np.ndarray, slots: np.ndarray, amounts: np.ndarray
) -> None:
    """Evaluate on each pair some parts that need no graph. MUTUAL takes j -> i to be tied."""
    for r in range(len(pairs)):
        for k in range(len(which)):
            slots[r, k], amounts[r, k] = product(parts, signed(which[k]), pairs[r, 0], pairs[r, 1])
