"""The graph that the sampler edits: neighbour lists, a queue of edges and bitsets, kept in step.

Row v lists the nodes that v points to, and row ``v + incoming`` those that point to v. In an
undirected graph ``incoming`` is 0, so the two rows are one. Edge e has two halves, 2e at its tail
and 2e + 1 at its head, and each half knows its place in its row: that makes removal O(1).
The edges' numbers run on from that of the front edge, and wrap round at the end of the queue.
Edges that may never change are *held*: they are numbered after the queue, and never join it.

Each row also has a bitset, in which node v has bit number v modulo the row's length. Networks
that lie side by side never meet, so a row needs only as many bits as the largest has nodes. In a
large sparse network even that would take n^2 space, so its nodes share bits. A set bit then
means "look in the list".
"""

from typing import NamedTuple

import numpy as np

from netlab.ergm.kernel.jit import (
    BLOCK,
    called,
    compare_blocks,
    compiled,
    count_bits,
    index,
    inlined,
    lowest_bit,
    signed,
)

EDGES, HELD, ROOM, FRONT = range(4)  # the entries of Adjacency.counts
MOST_WORDS = 64  # past 4,096 nodes, a bit for each no longer fits the processor's cache


class Adjacency(NamedTuple):
    """A simple graph on the nodes 0, ..., n - 1."""

    n: int
    incoming: int
    wrap: int  # node v has bit number v & wrap
    shared: bool  # whether two nodes of one network may have the same bit
    queue: int  # the number of half-edges that the queue can hold, a power of 2
    counts: np.ndarray  # queued edges, held edges, the least room in any array, the front half-edge
    first: np.ndarray  # by row: the first node of its network
    start: np.ndarray  # by row: where its places begin
    size: np.ndarray  # by row: how many are in use
    bits: np.ndarray  # by row
    neighbour: np.ndarray  # by place
    half: np.ndarray  # by place
    end: np.ndarray  # by half-edge: its own node
    place: np.ndarray  # by half-edge


def _aligned(length: int, dtype: type) -> np.ndarray:
    """Make zeros that begin at the start of a cache line."""
    spare = np.zeros(length * np.dtype(dtype).itemsize + 8 * BLOCK, np.uint8)
    return spare[-spare.ctypes.data % (8 * BLOCK) :][: len(spare) - 8 * BLOCK].view(dtype)


def empty(sizes: np.ndarray, directed: bool, edges: np.ndarray, spare: int = 2) -> Adjacency:
    """Make empty networks of these sizes, with room for the edges and well over ``spare`` more."""
    n, largest = int(sizes.sum()), int(sizes.max())
    incoming = n if directed else 0
    degree = np.bincount((edges + [0, incoming]).ravel(), minlength=n + incoming)
    typical = 2 * len(edges) // len(degree)
    room = np.minimum(degree + np.maximum(degree, typical) + 12, largest) + 2 * spare
    room += -room % (2 * BLOCK)  # so that each row begins a line of the cache
    words = 1 << ((largest - 1) // 64).bit_length()
    if shared := words > MOST_WORDS:
        words = min(max(BLOCK, 1 << (typical // 4).bit_length()), words)
    width = 1 if words == 1 else BLOCK * -(-min(64 * words, n) // (64 * BLOCK))
    places, queue = int(room.sum()), 1 << (3 * (len(edges) + n + 4 * spare)).bit_length()
    return Adjacency(
        n=n,
        incoming=incoming,
        wrap=64 * words - 1,
        shared=shared,
        queue=queue,
        counts=np.array([0, 0, 2 * spare, 0], np.int64),
        first=np.resize(np.repeat(sizes.cumsum() - sizes, sizes), len(degree)).astype(np.uint32),
        start=np.concatenate([[0], room.cumsum()]).astype(np.uint32),
        size=np.zeros(len(degree), np.uint32),
        bits=_aligned(len(degree) * width, np.int64).reshape(-1, width),
        neighbour=_aligned(places, np.uint32),
        half=_aligned(places, np.uint32),
        end=np.zeros(queue + 2 * len(edges), np.uint32),
        place=np.zeros(queue + 2 * len(edges), np.uint32),
    )


def build(
    sizes: np.ndarray, directed: bool, edges: np.ndarray, held: int = 0, spare: int = 2
) -> Adjacency:
    """Make the graph with these edges, of which the first few are held."""
    graph = empty(sizes, directed, edges, spare)
    _add_all(graph, np.ascontiguousarray(edges, dtype=np.int64), held)
    return graph


def edge_list(graph: Adjacency) -> np.ndarray:
    """Return the edges, a row each, with the held ones first."""
    held = graph.queue + np.arange(2 * graph.counts[HELD])
    free = (graph.counts[FRONT] + np.arange(2 * graph.counts[EDGES])) % graph.queue
    return graph.end[np.concatenate([held, free])].reshape(-1, 2).astype(np.int64)


@inlined
def queued(graph: Adjacency, k: int) -> int:
    """Return the number of the kth half-edge from the front."""
    return index((graph.counts[FRONT] + k) & (graph.queue - 1))


@inlined
def at(graph: Adjacency, row: int, k: int) -> int:
    """Return the kth neighbour in a row."""
    return graph.neighbour[index(graph.start[index(row)] + k)]


@inlined
def degree(graph: Adjacency, row: int) -> int:
    """Count the neighbours in a row."""
    return graph.size[index(row)]


@inlined
def _find(graph: Adjacency, row: int, node: int) -> int:
    for k in range(degree(graph, row)):
        if at(graph, row, k) == node:
            return graph.start[index(row)] + k
    return -1


@inlined
def has(graph: Adjacency, row: int, node: int) -> int:
    """Return 1 if a row holds a node, and 0 if not."""
    bit = graph.bits[index(row), index((node & graph.wrap) >> 6)] >> (node & 63) & 1
    if not graph.shared or bit == 0:
        return bit
    return 1 if _find(graph, row, node) >= 0 else 0


@inlined
def _common_bits(graph: Adjacency, a: int, b: int) -> tuple[int, int]:
    """Count the bits that two rows share, and mark the first 64 words if they hold any."""
    width = graph.bits.shape[1]
    if width == 1:
        return count_bits(graph.bits[index(a), 0] & graph.bits[index(b), 0]), 1
    total, marks = compare_blocks(graph.bits, a * width, b * width)
    word = BLOCK
    while word < width:
        count, marked = compare_blocks(graph.bits, a * width + word, b * width + word)
        total, marks, word = total + count, marks | marked << (word & 63), word + BLOCK
    return total, marks


@inlined
def count_common(graph: Adjacency, a: int, b: int) -> int:
    """Count the nodes that two rows share."""
    total, _ = _common_bits(graph, a, b)
    if graph.shared and total:
        total = 0
        for k in range(degree(graph, a)):
            total += has(graph, b, at(graph, a, k))
    return total


@inlined
def list_common(graph: Adjacency, a: int, b: int, out: np.ndarray) -> int:
    """Write the nodes that two rows share to ``out``, and return their number."""
    total, marks = _common_bits(graph, a, b)
    if graph.bits.shape[1] == 1:
        both, first = graph.bits[index(a), 0] & graph.bits[index(b), 0], graph.first[index(a)]
        for k in range(total):
            out[k] = first + ((lowest_bit(both) - first) & 63)
            both &= both - 1
    elif not graph.shared:
        unread = 0  # bits of the current word
        for k in range(total):  # one loop for all words, as the end of each loop is mispredicted
            word, first = lowest_bit(marks), graph.first[index(a)]
            both = graph.bits[index(a), index(word)] & graph.bits[index(b), index(word)]
            unread |= both * (unread == 0)
            out[k] = first + ((64 * word + lowest_bit(unread) - first) & graph.wrap)
            unread &= unread - 1
            marks &= marks - (unread == 0)
    elif total:
        total = 0
        for k in range(degree(graph, a)):  # write first and count after, so that nothing branches
            node = out[index(total)] = at(graph, a, k)
            total += has(graph, b, node)
    return total


@inlined
def _flip_bit(graph: Adjacency, row: int, node: int) -> None:
    """Bring a node's bit up to date, when the node has just joined or left a row."""
    word, bit = index((node & graph.wrap) >> 6), 1 << (node & 63)
    if not graph.shared:
        graph.bits[index(row), word] ^= bit
        return
    shared = False
    for k in range(degree(graph, row)):
        shared |= (at(graph, row, k) ^ node) & graph.wrap == 0
    graph.bits[index(row), word] = graph.bits[index(row), word] & ~bit | bit * shared


@inlined
def _attach(graph: Adjacency, half: int, own: int, row: int, other: int) -> None:
    place = index(graph.start[index(row)] + degree(graph, row))
    graph.size[index(row)] += 1
    graph.neighbour[place], graph.half[place] = other, half
    graph.end[index(half)], graph.place[index(half)] = own, place
    graph.counts[ROOM] = min(graph.counts[ROOM], signed(graph.start[index(row + 1)]) - place)
    _flip_bit(graph, row, other)


@inlined
def _detach(graph: Adjacency, half: int, row: int, other: int) -> None:
    """Fill a half-edge's place with the last neighbour of its row."""
    graph.size[index(row)] -= 1
    place = graph.place[index(half)]
    last = index(graph.start[index(row)] + degree(graph, row))
    graph.neighbour[place], graph.half[place] = graph.neighbour[last], graph.half[last]
    graph.place[graph.half[place]] = place
    _flip_bit(graph, row, other)


@inlined
def _move_front(graph: Adjacency, to: int) -> None:
    """Give the front edge another number, and let the next edge be the front."""
    front = graph.counts[FRONT]
    if to != front:
        for side in range(2):
            graph.end[index(to + side)] = graph.end[index(front + side)]
            place = graph.place[index(to + side)] = graph.place[index(front + side)]
            graph.half[place] = to + side
    graph.counts[FRONT] = queued(graph, 2)


@inlined
def requeue(graph: Adjacency) -> None:
    """Send the front edge to the back of the queue."""
    _move_front(graph, signed(queued(graph, 2 * graph.counts[EDGES])))


@inlined
def add(graph: Adjacency, i: int, j: int) -> None:
    """Add the edge from i to j, at the back of the queue."""
    half = queued(graph, 2 * graph.counts[EDGES])
    _attach(graph, half, i, i, j)
    _attach(graph, half + 1, j, j + graph.incoming, i)
    graph.counts[EDGES] += 1
    graph.counts[ROOM] = min(graph.counts[ROOM], graph.queue // 2 - graph.counts[EDGES])


@inlined
def remove(graph: Adjacency, i: int, j: int) -> None:
    """Remove the edge from i to j. The front edge takes its place in the queue."""
    half = graph.counts[FRONT]
    if graph.end[index(half)] != i or graph.end[index(half + 1)] != j:
        half = signed(graph.half[index(_find(graph, i, j))])
    _detach(graph, half, i, j)
    _detach(graph, half ^ 1, j + graph.incoming, i)
    _move_front(graph, half & ~1)
    graph.counts[EDGES] -= 1


@called
def toggle(graph: Adjacency, i: int, j: int) -> None:
    """Add the edge from i to j, or remove it if it is there."""
    if has(graph, i, j):
        remove(graph, i, j)
    else:
        add(graph, i, j)


@compiled
def _add_all(graph: Adjacency, edges: np.ndarray, held: int) -> None:
    for e in range(held):
        i, j = edges[e, 0], edges[e, 1]
        _attach(graph, graph.queue + 2 * e, i, i, j)
        _attach(graph, graph.queue + 2 * e + 1, j, j + graph.incoming, i)
    graph.counts[HELD] = held
    for e in range(held, len(edges)):
        toggle(graph, edges[e, 0], edges[e, 1])
