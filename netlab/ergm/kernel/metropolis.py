"""The Metropolis-Hastings loop. The plain sampler of chapter 5 is the short version of this file.

That sampler picks a pair at random and toggles it with probability min(1, exp(coef . change)).
In a sparse graph nearly all such proposals are births that fail. This one picks its pairs with
care (see moves.py), and pays for the bias by accepting y -> y' with probability

    min(1, exp(coef . (s(y') - s(y))) * q(y | y') / q(y' | y)).

The folded terms' share of that exponent is looked up by cell, so only the other terms are
computed. The tally is brought up to date on acceptance. Start reading at ``_toggle_one``.

Births and deaths avoid two kinds of aimless wandering, and keep the same distribution. Think of
the chain's state as the graph, a direction (birth or death) and an order of the edges, with all
directions and orders equally likely. One reversible step adds an edge at the front of the order
and turns the direction to death, or removes the front edge and turns it to birth. As a graph has
E! orders, that step has the same ratio as one that removes a random edge. Two one-to-one maps
follow, which cannot disturb a uniform distribution: if the direction is death, the front edge
goes to the back; then the direction is reversed. The net effect is that edges face death in turn,
and that births follow births, and deaths follow deaths, until one is rejected.
"""

from typing import NamedTuple

import numpy as np

from netlab.ergm.kernel import moves
from netlab.ergm.kernel.adjacency import (
    EDGES,
    ROOM,
    Adjacency,
    add,
    degree,
    has,
    remove,
    requeue,
    toggle,
)
from netlab.ergm.kernel.changes import Events, Parts, add_event, change, dyadwise
from netlab.ergm.kernel.jit import (
    LOG_ERROR,
    below,
    called,
    compiled,
    index,
    inlined,
    rough_log,
    signed,
    uniform,
)
from netlab.ergm.kernel.lookahead import EVERY, fetch_cell, look_ahead
from netlab.ergm.kernel.moves import LEAP, SERIES, SWEEP, Cells, Dice, Proposal, cell_of

PROPOSED, SWEPT, DYING, STEPS = range(4)  # the entries of State.clock
# A sweep toggles a pair at odds r with probability min(1, r, EAGERNESS * r / (1 + r)). 1 would be
# Gibbs sampling. 2 would be Metropolis, which at even odds just turns a graph into its complement.
EAGERNESS = 1.4


class State(NamedTuple):
    """What one chain carries besides its graph."""

    dice: Dice
    tally: np.ndarray  # by slot: the change since the chain left the observed graph
    clock: np.ndarray  # proposals made, the sweep's place, the direction, and step slots in use
    legs: np.ndarray  # the toggles of the current move: i, j, the cell, and +1 or -1
    foreseen: np.ndarray  # scratch space for look_ahead
    gap: np.ndarray  # under a taper: the statistics less their centre, and the move's change


@called
def _taper(
    cells: Cells, proposal: Proposal, state: State, events: Events, m: int, legs: int
) -> float:
    """Return what a move pays for straying from the centre, and note its change."""
    gap, step, price = state.gap[0], state.gap[1], 0.0
    for k in range(len(step)):
        step[k] = 0
    for e in range(m):
        add_event(step, proposal.weights, events.slot[e], events.amount[e])
    for leg in range(legs):
        cell, sign = state.legs[leg, 2], state.legs[leg, 3]
        for t in range(cells.slots.shape[1]):
            step[cells.slots[cell, t]] += sign * cells.amounts[cell, t]
    for k in range(len(step)):
        price += proposal.taper[k] * step[k] * (2 * gap[k] + step[k])
    return price


@inlined
def _accept(
    cells: Cells,
    proposal: Proposal,
    state: State,
    events: Events,
    m: int,
    legs: int,
    gain: float,
    luck: float,
) -> bool:
    """Add m events to a move's gain in log weight, and tally the move if it is accepted.

    ``luck`` is q(back) / q(forth) over a uniform number. Its exact log is seldom needed.
    """
    for e in range(m):
        gain += proposal.gain[events.slot[e]] * events.amount[e]
    if len(proposal.taper):
        gain -= _taper(cells, proposal, state, events, m, legs)
    margin = gain + rough_log(luck)
    if abs(margin) < LOG_ERROR:
        margin = gain + np.log(luck)
    if margin < 0:  # so a NaN from a user's term is accepted, reaches the tally and is noticed
        return False
    for k in range(len(proposal.taper)):
        state.gap[0, k] += state.gap[1, k]
    for e in range(m):
        state.tally[events.slot[e]] += events.amount[e]
    for leg in range(legs):
        cell, sign = index(state.legs[leg, 2]), state.legs[leg, 3]
        for t in range(cells.slots.shape[1]):
            state.tally[cells.slots[cell, t]] += sign * cells.amounts[cell, t]
    return True


@inlined
def _costly(
    graph: Adjacency,
    parts: Parts,
    cells: Cells,
    proposal: Proposal,
    i: int,
    j: int,
    present: int,
    events: Events,
    m: int,
    margin: float,
) -> int:
    """Add the costly parts' events, or return -1 if even their best could not save the move."""
    neighbours = degree(graph, i) + degree(graph, j)
    if graph.incoming:
        neighbours += degree(graph, i + graph.incoming) + degree(graph, j + graph.incoming)
    for e in range(m):
        margin += proposal.gain[events.slot[e]] * events.amount[e]
    if margin + proposal.ceiling[present] * neighbours < 0 and not len(proposal.taper):
        return -1
    for t in cells.unfolded[cells.cheap :]:
        m = dyadwise(graph, parts, t, i, j, present, events, m)
    return m


@inlined
def _toggle_one(
    graph: Adjacency,
    parts: Parts,
    cells: Cells,
    proposal: Proposal,
    state: State,
    events: Events,
    move: int,
) -> None:
    """Propose a birth or a death, or redraw the next pair of a sweep."""
    clock, u = state.clock, 1 - uniform(state.dice.rng)
    if move == SWEEP:
        k = clock[SWEPT] = clock[SWEPT] + 1 if clock[SWEPT] + 1 < len(proposal.sweep) else 0
        i, j = signed(proposal.sweep[index(k), 0]), signed(proposal.sweep[index(k), 1])
        present, possible = has(graph, i, j), True
    else:
        present = clock[DYING]
        i, j, possible = moves.birth_or_death(graph, cells, proposal, present, state.dice)
    if possible and (present or moves.has_room(graph, proposal, i, j)):
        cell, sign = cell_of(cells, i, j), 1 - 2 * present
        state.legs[0, 2], state.legs[0, 3] = cell, sign
        fetch_cell(cells, proposal, cell)
        m = change(graph, parts, cells.unfolded[: cells.cheap], i, j, present, events, signed(0))
        if move == SWEEP:
            luck = min(1, EAGERNESS - u) / u
        else:
            luck = moves.return_ratio(graph, cells, proposal, i, j, present, events) / u
        gain = sign * proposal.table[cell].odds
        if cells.cheap < len(cells.unfolded):
            margin = gain + rough_log(luck) + LOG_ERROR
            m = _costly(graph, parts, cells, proposal, i, j, present, events, m, margin)
        if m >= 0 and _accept(cells, proposal, state, events, m, signed(1), gain, luck):
            if present:
                remove(graph, i, j)
            else:
                add(graph, i, j)
            return
    if move != SWEEP:
        clock[DYING] = 1 - present
        if present and graph.counts[EDGES]:
            requeue(graph)


@called
def _toggle_several(
    graph: Adjacency,
    parts: Parts,
    cells: Cells,
    proposal: Proposal,
    state: State,
    events: Events,
    move: int,
) -> None:
    """Make a few toggles in a row, and then keep or undo them all."""
    rng, edges = state.dice.rng, graph.counts[EDGES]
    row = present = signed(0)
    if move == SERIES:
        legs = 2 + signed(0 if proposal.fixed_edges else below(rng, moves.LONGEST_SERIES - 1))
    elif move == LEAP:  # one row gains or loses several edges, and so passes a forbidden degree
        legs = 2 + signed(below(rng, proposal.leap - 1))
        row, present = signed(below(rng, len(graph.size))), signed(below(rng, 2))
    else:
        legs = moves.moved_ends(graph, cells, proposal, move, rng, state.legs)
    gain, luck, m, done = 0.0, 1 / (1 - uniform(rng)), signed(0), 0
    for leg in range(legs):
        if move == LEAP:
            i, j, ratio = moves.at_row(graph, cells, proposal, row, present, rng)
        elif move != SERIES:
            i, j, present = state.legs[leg, 0], state.legs[leg, 1], signed(2 * leg < legs)
            ratio = 1.0 * (moves.is_free(cells, i, j) and has(graph, i, j) == present)
        elif len(proposal.sweep):  # legs are drawn at random, so the reverse order is as likely
            k = below(rng, len(proposal.sweep))
            i, j = signed(proposal.sweep[k, 0]), signed(proposal.sweep[k, 1])
            present, ratio = has(graph, i, j), 1.0
        else:  # with the edges fixed, a death then a birth is undone by a death then a birth
            present = 1 - leg if proposal.fixed_edges else signed(below(rng, 2))
            i, j, possible = moves.birth_or_death(graph, cells, proposal, present, state.dice)
            ratio = 1.0 * possible
        if ratio == 0 or not (present or moves.has_room(graph, proposal, i, j)):
            break
        cell, sign = cell_of(cells, i, j), 1 - 2 * present
        state.legs[leg, 0], state.legs[leg, 1] = i, j
        state.legs[leg, 2], state.legs[leg, 3] = cell, sign
        m = change(graph, parts, cells.unfolded, i, j, present, events, m)
        if move == SERIES and not len(proposal.sweep):
            ratio = moves.return_ratio(graph, cells, proposal, i, j, present, events)
        gain, luck = gain + sign * proposal.table[cell].odds, luck * ratio
        toggle(graph, i, j)
        done += 1
    valid = done == legs and not (proposal.fixed_edges and graph.counts[EDGES] != edges)
    if not (valid and _accept(cells, proposal, state, events, m, legs, gain, luck)):
        for leg in range(done):
            toggle(graph, state.legs[leg, 0], state.legs[leg, 1])


@compiled
def record(state: State, weights: np.ndarray, out: np.ndarray) -> None:
    """Add the tally to a row of statistics."""
    for slot in range(len(out) + state.clock[STEPS]):
        if state.tally[slot] != 0:
            add_event(out, weights, slot, state.tally[slot])


@compiled
def advance(
    graph: Adjacency,
    parts: Parts,
    cells: Cells,
    proposal: Proposal,
    state: State,
    events: Events,
    out: np.ndarray,
    interval: int,
    position: int,
    stop: int,
) -> int:
    """Go from proposal number ``position`` to ``stop``, filling a row of ``out`` each interval.

    Returns the position reached. That is short of ``stop`` if an array needs to grow, or the
    graph has more than ``most_edges``.
    """
    while position < stop:
        for _ in range(min(interval - position % interval, stop - position)):
            if graph.counts[ROOM] <= len(state.legs) or graph.counts[EDGES] > proposal.most_edges:
                return position
            if proposal.large and state.clock[PROPOSED] & (EVERY - 1) == 0:
                look_ahead(graph, parts, cells, proposal, state.dice, state.foreseen)
            move = proposal.schedule[index(state.clock[PROPOSED] & 7)]
            if move < SERIES:
                _toggle_one(graph, parts, cells, proposal, state, events, move)
            else:
                _toggle_several(graph, parts, cells, proposal, state, events, move)
            state.clock[PROPOSED] += 1
            position += 1
        if position % interval == 0:
            record(state, proposal.weights, out[position // interval - 1])
    return position
