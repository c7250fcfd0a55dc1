"""Fetch the parts of a large graph that the next proposals will read. No result depends on this.

Once a graph outgrows the processor's cache, a proposal spends most of its time waiting for memory,
one read after another. But most of the coming pairs can be foreseen: the edges at the front of the
queue, the likely pairs in stock, and the triads, whose random numbers have a generator of their
own. Asked for together, their rows arrive together.
"""

import numpy as np

from netlab.ergm.kernel.adjacency import EDGES, HELD, Adjacency, queued
from netlab.ergm.kernel.changes import Parts
from netlab.ergm.kernel.jit import called, index, inlined, prefetch, uniform
from netlab.ergm.kernel.moves import Cells, Dice, Proposal, cell_of, random_half, triad

EVERY = 64  # proposals, of which about half are deaths
DEATHS, BIRTHS = 36, 20  # how many to foresee; of births, so many by each of two routes
SCRATCH = DEATHS + 2 * BIRTHS


@inlined
def fetch_cell(cells: Cells, proposal: Proposal, cell: int) -> None:
    """Ask for a cell's entries in the tables."""
    prefetch(proposal.table, cell)
    prefetch(cells.slots[index(cell)], 0)
    prefetch(cells.amounts[index(cell)], 0)


@inlined
def _fetch(
    graph: Adjacency, parts: Parts, cells: Cells, proposal: Proposal, pairs: np.ndarray
) -> None:
    """Ask for what is held by node, and then for the rows and cells that it points to."""
    for k in range(len(pairs)):
        for side in range(2):
            v = index(pairs[k, side])
            for row in range(v, graph.n + graph.incoming, graph.n):
                prefetch(graph.bits[index(row)], 0)
                prefetch(graph.start, row)
                prefetch(graph.size, row)
            for t in cells.unfolded:
                prefetch(parts.code[t], v)
            prefetch(cells.row, v)
            prefetch(cells.type_of, v)
    for k in range(len(pairs)):
        for side in range(2):
            for row in range(pairs[k, side], graph.n + graph.incoming, graph.n):
                prefetch(graph.neighbour, graph.start[index(row)])
                prefetch(graph.half, graph.start[index(row)])
        fetch_cell(cells, proposal, cell_of(cells, pairs[k, 0], pairs[k, 1]))


@called
def look_ahead(
    graph: Adjacency, parts: Parts, cells: Cells, proposal: Proposal, dice: Dice, pairs: np.ndarray
) -> None:
    """Foresee some pairs, in the scratch space ``pairs``, and fetch what they need."""
    triads = BIRTHS * (proposal.shares[1] > 0 and graph.counts[EDGES] > 0)
    rng, before = dice.triads, dice.triads[0]
    for k in range(triads):
        pairs[k, 0] = random_half(graph, graph.counts[HELD], rng)
        prefetch(graph.end, pairs[k, 0])
        prefetch(graph.place, pairs[k, 0])
        uniform(rng)  # which would choose the other edge
    for k in range(triads):
        pairs[k, 0], pairs[k, 1] = graph.end[pairs[k, 0]], graph.end[pairs[k, 0] ^ 1]
    for k in range(DEATHS):
        for side in range(2):
            pairs[triads + k, side] = graph.end[queued(graph, 2 * k + side)]
    _fetch(graph, parts, cells, proposal, pairs[: triads + DEATHS])
    rng[0], likely = before, min(BIRTHS, dice.stock[0, 0])
    for k in range(triads):
        pairs[k, 0], pairs[k, 1] = triad(graph, rng)
    for k in range(likely):
        for side in range(2):
            pairs[triads + k, side] = dice.stock[dice.stock[0, 0] - k, side]
    rng[0] = before
    _fetch(graph, parts, cells, proposal, pairs[: triads + likely])
