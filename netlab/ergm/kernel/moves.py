"""Proposals: which pairs the sampler tries to toggle next.

Each kind of move keeps the model's distribution by itself, so the kinds may take turns on a fixed
schedule. A move's ratio q(back) / q(forth) pays for its bias, and is 0 if it cannot be made.
"""

from typing import NamedTuple

import numpy as np

from netlab.ergm.kernel.adjacency import (
    EDGES,
    FRONT,
    HELD,
    Adjacency,
    at,
    degree,
    has,
    queued,
)
from netlab.ergm.kernel.changes import ITP, OTP, Events
from netlab.ergm.kernel.jit import (
    below,
    bit_length,
    called,
    compiled,
    index,
    inlined,
    random_bits,
    signed,
    uniform,
)

# Two moves toggle one pair. SERIES makes a few of those in a row, and LEAP a few at one node.
# REWIRE and ROTATE move the ends of edges.
BIRTH_DEATH, SWEEP, SERIES, LEAP, REWIRE, ROTATE = range(6)
LONGEST_SERIES = 4  # toggles
LONGEST_ROTATION = 4  # edges
LONGEST_MOVE = 12  # toggles
STOCK = 128  # likely pairs are drawn this many at a time
# By cell: the folded terms' log odds of an edge, and the chance that _likely_pair picks one pair.
CELL = np.dtype([("odds", "f8"), ("chance", "f8")])
# An entry of an alias table: a cutoff, and a pair of sets of nodes on each side of it.
ALIAS = np.dtype([("cutoff", "f8"), ("sets", "u4", (2, 2))])


class Cells(NamedTuple):
    """The free pairs. Nodes that the folded terms cannot tell apart are of one type.

    A cell is two types of one group. Its pairs are all free or all held, but for a few that are
    flipped. The sets of nodes are first the types, and then each node by itself.
    """

    type_of: np.ndarray  # by node
    row: np.ndarray  # by node: with the other node's type, this adds up to a pair's cell
    group: np.ndarray  # by node: the first type of its group, and one past the last
    members: np.ndarray  # the nodes, set after set
    first: np.ndarray  # by set: where its members begin
    slots: np.ndarray  # by cell and folded part
    amounts: np.ndarray  # by cell and folded part
    unfolded: np.ndarray  # the other parts, with those that visit every neighbour last
    cheap: int  # how many of them come before those
    restricted: bool  # whether any pair is held
    open: np.ndarray  # by cell
    flipped: np.ndarray  # the other ends of the flipped pairs, sorted within each row of the graph
    flipped_start: np.ndarray  # by row of the graph


class Proposal(NamedTuple):
    """All that the sampler needs to know of the coefficients and the constraints."""

    gain: np.ndarray  # by slot: what one unit adds to the log weight of the graph
    ceiling: np.ndarray  # for a birth and a death: the costly parts' most gain by neighbour
    weights: np.ndarray  # by step and statistic
    taper: np.ndarray  # by statistic: the price of its squared distance from the centre, or empty
    centre: np.ndarray  # by statistic, less that of the chain's first graph
    table: np.ndarray  # by cell
    alias: np.ndarray
    shares: tuple[float, float, float]  # of the three routes to a birth
    schedule: np.ndarray  # 8 kinds of move, taken in turn
    in_order: bool  # whether deaths take the front edge of the queue, or a random one
    sweep: np.ndarray  # the free pairs, if they are few enough to be visited in turn
    leap: int  # the most toggles in a LEAP
    fixed_edges: bool
    kept: np.ndarray  # by row of the graph: whether its degree must stay as it is
    cap: np.ndarray  # by row of the graph: its highest degree, or empty
    most_edges: int
    large: bool  # whether the graph outgrows the cache


class Dice(NamedTuple):
    """A chain's sources of chance."""

    rng: np.ndarray
    triads: np.ndarray  # a second generator, so that the coming triads can be foreseen
    stock: np.ndarray  # likely pairs, drawn ahead. Row 0 says how many are left.


@inlined
def cell_of(cells: Cells, i: int, j: int) -> int:
    """Return the number of a pair's cell."""
    return index(cells.row[index(i)] + cells.type_of[index(j)])


@inlined
def is_free(cells: Cells, i: int, j: int) -> bool:
    """Say whether a pair may change."""
    if i == j or not cells.restricted:
        return i != j
    if cells.group[index(i), 0] != cells.group[index(j), 0]:
        return False
    low = signed(cells.flipped_start[index(i)])
    size = cells.flipped_start[index(i + 1)] - low
    while size > 1:  # bisection
        low += size // 2 * (cells.flipped[index(low + size // 2)] <= j)
        size -= size // 2
    return cells.open[cell_of(cells, i, j)] != (size > 0 and cells.flipped[index(low)] == j)


@inlined
def has_room(graph: Adjacency, proposal: Proposal, i: int, j: int) -> bool:
    """Say whether a new edge would keep to the caps on degrees."""
    cap, head = proposal.cap, j + graph.incoming
    return len(cap) == 0 or (degree(graph, i) < cap[i] and degree(graph, head) < cap[head])


@inlined
def _member(cells: Cells, low: int, high: int, rng: np.ndarray) -> int:
    """Draw a node from the sets numbered low to high - 1."""
    first = signed(cells.first[index(low)])
    return signed(cells.members[index(first + below(rng, cells.first[index(high)] - first))])


@inlined
def _likely_pair(
    cells: Cells, proposal: Proposal, rng: np.ndarray, stock: np.ndarray
) -> tuple[int, int]:
    """Draw a pair with the probability ``chance``, by Walker's alias method.

    These pairs do not depend on the graph, so they are drawn ahead, which lets the processor work
    on several at once.
    """
    if stock[0, 0] == 0:
        stock[0, 0] = STOCK
        for k in range(1, STOCK + 1):
            spot = uniform(rng) * len(proposal.alias)
            entry = proposal.alias[index(signed(spot))]
            side = index(spot - signed(spot) >= entry.cutoff)
            a, b = entry.sets[side, 0], entry.sets[side, 1]
            stock[k, 0], stock[k, 1] = _member(cells, a, a + 1, rng), _member(cells, b, b + 1, rng)
    k = index(stock[0, 0])
    stock[0, 0] -= 1
    return stock[k, 0], stock[k, 1]


@inlined
def random_half(graph: Adjacency, held: int, rng: np.ndarray) -> int:
    """Draw a half of one of the queued edges, or of so many held ones.

    Counting back by the front's number lets a random number mean the same half while the front
    moves on, so that ``look_ahead`` can tell which it will be.
    """
    free, halves = 2 * graph.counts[EDGES], 2 * (graph.counts[EDGES] + held)
    k, mask = halves, (1 << bit_length(halves - 1)) - 1
    while k >= halves:
        k = (signed(random_bits(rng, 32)) - graph.counts[FRONT]) & mask
    return queued(graph, k) if k < free else index(graph.queue + k - free)


@inlined
def _random_edge(graph: Adjacency, held: int, rng: np.ndarray) -> tuple[int, int]:
    """Draw an arc, or an undirected edge facing either way."""
    half = random_half(graph, held, rng) & (~1 if graph.incoming else ~0)
    return signed(graph.end[index(half)]), signed(graph.end[index(half ^ 1)])


@inlined
def triad(graph: Adjacency, rng: np.ndarray) -> tuple[int, int]:
    """Draw a half-edge, and another edge of its node. Return the far ends of the two."""
    half = random_half(graph, graph.counts[HELD], rng)
    middle, i = signed(graph.end[half]), signed(graph.end[index(half ^ 1)])
    outward = signed(degree(graph, middle))
    others = outward - 1 + (degree(graph, middle + graph.incoming) if graph.incoming else 0)
    k = signed(below(rng, others))
    if others == 0:
        return i, i
    own = signed(graph.place[half]) - graph.start[index(middle + graph.incoming * (half & 1))]
    own += outward * (half & 1) if graph.incoming else 0
    k += k >= own
    row, place = (middle, k) if k < outward else (middle + graph.incoming, k - outward)
    j = signed(at(graph, row, place))
    # Face the pair so that it would close a transitive triple, and never a cycle.
    return (j, i) if (k >= outward) & (half & 1 == 0) else (i, j)


@inlined
def _triad_ways(graph: Adjacency, events: Events) -> float:
    """Return the chance that ``triad`` draws this pair, were it not tied, times the half-edges.

    A middle node of degree d is reached by either of two half-edges, and then picks the other
    with 1 / (d - 1). Two arcs that both enter or both leave it face this way half the time.
    """
    flip, ways = graph.incoming, 0.0
    for option in range(ITP if flip else 1):
        for c in range(events.found[option]):
            k = events.partners[option, c]
            others = degree(graph, k) - 1 + (degree(graph, k + flip) if flip else 0)
            ways += (2 if option == OTP else 1) / others
    return ways


@inlined
def birth_or_death(
    graph: Adjacency,
    cells: Cells,
    proposal: Proposal,
    dying: int,
    dice: Dice,
) -> tuple[int, int, bool]:
    """Pick an edge to remove or a pair to tie, and say whether that can be done.

    A death picks any of the queued edges alike. A birth picks a pair that the folded terms favour,
    or one that closes a triangle, or the arc that returns another.
    """
    rng, (likely, closing, _) = dice.rng, proposal.shares
    edges, held, route = graph.counts[EDGES], graph.counts[HELD], 1.0 if dying else uniform(rng)
    if route < likely:
        i, j = _likely_pair(cells, proposal, rng, dice.stock)
    elif edges == 0 and (dying or held == 0):
        return 0, 0, False
    elif dying and proposal.in_order:
        i, j = signed(graph.end[queued(graph, 0)]), signed(graph.end[queued(graph, 1)])
    elif dying:
        i, j = _random_edge(graph, 0, rng)
    elif route < likely + closing:
        i, j = triad(graph, dice.triads)
    else:
        j, i = _random_edge(graph, held, rng)
    return i, j, dying == 1 or (is_free(cells, i, j) and not has(graph, i, j))


@inlined
def return_ratio(
    graph: Adjacency, cells: Cells, proposal: Proposal, i: int, j: int, dying: int, events: Events
) -> float:
    """Return q(back) / q(forth) for a birth or a death, once its shared partners are listed.

    A pair's chance of birth is the sum over all routes, so an edge dies easily wherever it is
    easily born.
    """
    likely, closing, returning = proposal.shares
    by_edges = returning * has(graph, j, i) if returning else 0.0
    if closing:
        by_edges += closing * _triad_ways(graph, events) / 2
    without = graph.counts[EDGES] - dying  # the queued edges of the graph that lacks this one
    birth = likely * proposal.table[cell_of(cells, i, j)].chance
    birth += by_edges / max(without + graph.counts[HELD], 1)
    return birth * (without + 1) if dying else 1 / (birth * (without + 1))


@called
def at_row(
    graph: Adjacency, cells: Cells, proposal: Proposal, row: int, dying: int, rng: np.ndarray
) -> tuple[int, int, float]:
    """Pick one of a row's edges to remove, or a likely partner to add to it."""
    inward, v = row >= graph.n, row % graph.n
    types = signed(cells.group[v, 1]) - cells.group[v, 0]
    singles = len(cells.first) - 1 - graph.n  # the first set that is one node
    total, w, start = 0.0, v, signed(cells.flipped_start[row])
    for k in range(types + cells.flipped_start[row + 1] - start):  # open cells, then flipped pairs
        one = cells.group[v, 0] + k if k < types else singles + cells.flipped[start + k - types]
        u = _member(cells, one, one + 1, rng)
        cell = cell_of(cells, u, v) if inward else cell_of(cells, v, u)
        if cells.open[cell] == (k < types):
            mass = proposal.table[cell].chance * (cells.first[one + 1] - cells.first[one])
            total += mass
            w = u if uniform(rng) * total < mass else w
    size = signed(degree(graph, row))
    if dying:
        w = signed(at(graph, row, below(rng, size))) if size else v
    i, j = (w, v) if inward else (v, w)
    if not is_free(cells, i, j) or has(graph, i, j) != dying:
        return i, j, 0.0
    birth = proposal.table[cell_of(cells, i, j)].chance / total
    return i, j, birth * size if dying else 1 / (birth * (size + 1))


@called
def moved_ends(
    graph: Adjacency, cells: Cells, proposal: Proposal, move: int, rng: np.ndarray, out: np.ndarray
) -> int:
    """List edges to remove, then as many to add, and return the length of the list.

    REWIRE moves one end of an edge. ROTATE passes the heads of some edges round, which keeps every
    degree. Two are mostly enough, but no series of such swaps turns a directed 3-cycle round.
    Both moves are as likely back as forth.
    """
    if graph.counts[EDGES] == 0:
        return 0
    a, b = _random_edge(graph, 0, rng)
    out[0, 0], out[0, 1], low, high = a, b, cells.group[a, 0], cells.group[a, 1]
    if move == REWIRE:
        c, keep_tail = _member(cells, low, high, rng), uniform(rng) < 0.5
        keep_tail = (keep_tail or proposal.kept[a]) and not proposal.kept[b + graph.incoming]
        out[1, 0], out[1, 1] = (a, c) if keep_tail else (c, b)
        return 2
    edges = 2
    while edges < LONGEST_ROTATION and below(rng, 8) == 0:
        edges += 1
    for k in range(1, edges):
        c = _member(cells, low, high, rng)
        if degree(graph, c) == 0:
            return 0
        out[k, 0], out[k, 1] = c, at(graph, c, below(rng, degree(graph, c)))
    for k in range(edges):
        out[edges + k, 0], out[edges + k, 1] = out[k, 0], out[(k + 1) % edges, 1]
    return 2 * edges


@compiled
def fill_alias(cutoff: np.ndarray, other: np.ndarray, light: np.ndarray, heavy: np.ndarray) -> None:
    """Turn weights with mean 1 into an alias table: top each light entry up from a heavy one."""
    h = 0
    for entry in light:
        if h == len(heavy):
            break
        other[entry] = heavy[h]
        cutoff[heavy[h]] -= 1 - cutoff[entry]
        while cutoff[heavy[h]] < 1 and h + 1 < len(heavy):  # it has become light itself
            other[heavy[h]] = heavy[h + 1]
            cutoff[heavy[h + 1]] -= 1 - cutoff[heavy[h]]
            h += 1
