"""Set the compiled loop up: its cells for a sample space, and its tables for some coefficients."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from netlab.ergm.kernel import moves
from netlab.ergm.kernel.changes import (
    ALIKE_PARTNERS,
    CUSTOM,
    DEGREE,
    DYADWISE,
    EDGEWISE,
    MUTUAL,
    RTP,
)
from netlab.ergm.kernel.moves import BIRTH_DEATH, LEAP, REWIRE, ROTATE, SERIES, SWEEP
from netlab.ergm.model import types_of
from netlab.ergm.space import Space
from netlab.ergm.terms.stack import MOST_EDGES
from netlab.errors import listing

HUGE = 1e9  # stands in for an infinite coefficient, since inf - inf and 0 * inf are undefined
CACHED_CELLS = 1 << 17  # a table of this size is quick to build, and stays in the cache
CACHED_ROWS = 8000  # a graph with more rows gains from looking ahead, which costs a little
MATRIX_CELLS = 1 << 22  # a pair covariate says so much about where ties go that it earns more
SWEEP_BELOW = 4  # free pairs for each edge: under this, visiting each in turn beats searching
CLOSING, RETURNING = 1.2, 0.6  # births by these routes for each likely pair, tuned on mesa
WORTH_CLOSING = 0.2  # the gain from a shared partner at which that route repays its cost
DEEP = 4.0  # single toggles cross a shallower dip in log weight sooner than leaps do


class Taper(NamedTuple):
    """A graph's log weight loses sum(strength * (s - s(first graph) - centre)^2)."""

    strength: np.ndarray
    centre: np.ndarray

    def times(self, factor: float) -> "Taper":
        """Strengthen or weaken the taper."""
        return Taper(self.strength * factor, self.centre)


NO_TAPER = Taper(np.zeros(0), np.zeros(0))


class Sampler:
    """The tables of one sample space. A chain that passes ``most_edges`` free ties has run away.

    The terms that depend on the two nodes alone are *folded* into a table by types of node, so that
    the loop looks them up, and so that births can favour the pairs that they favour.
    """

    def __init__(self, space: Space, most_edges: int = MOST_EDGES) -> None:
        self.space, self.model, self.most_edges = space, space.model, most_edges
        self.size = len(space.edges) + space.model.stack.n  # a sweep's worth of proposals, roughly
        free = space.free
        self.folded, self.types = self._fold()
        self.members, self.sizes = np.argsort(self.types, kind="stable"), np.bincount(self.types)
        examples = self.members[self.sizes.cumsum() - self.sizes]
        groups = free.group[examples]
        low, high = groups.searchsorted(groups), groups.searchsorted(groups, "right")
        row = (high - low).cumsum() - high  # the cell of the types a and b is row[a] + b
        a = np.repeat(np.arange(len(examples)), high - low)
        self.cell_types = np.column_stack([a, np.arange(len(a)) - row[a]])
        pairs = examples[self.cell_types]
        is_open, flipped = free.in_open_block(pairs), free.pairs(free.flipped)
        n, rows = len(self.types), len(space.cap)
        ends = np.vstack([flipped, flipped[:, ::-1] + [rows - n, 0]])
        ends = ends[np.lexsort(ends.T[::-1])]
        costly = np.delete(self._costly, self.folded)
        self.cells = moves.Cells(
            self.types.astype(np.uint32),
            row[self.types],
            np.column_stack([low, high])[self.types],
            np.concatenate([self.members, np.arange(n)]).astype(np.uint32),
            np.concatenate([[0], self.sizes, np.ones(n)]).cumsum().astype(np.uint32),
            *self.model.tabulate(self.folded, pairs),
            unfolded=np.delete(self.model.rows, self.folded)[np.argsort(costly, kind="stable")],
            cheap=int((~costly).sum()),
            restricted=bool(len(flipped) or not is_open.all()),
            open=is_open,
            flipped=ends[:, 1].astype(np.uint32),
            flipped_start=ends[:, 0].searchsorted(np.arange(rows + 1)),
        )

    @property
    def most_cells(self) -> int:
        """The size of table that is worth building. A large graph's chains repay a larger one."""
        return max(CACHED_CELLS, 20 * self.size, min(len(self.model.parts.table), MATRIX_CELLS))

    def _fold(self) -> tuple[np.ndarray, np.ndarray]:
        """Fold as many parts as a small table can hold, those with the fewest levels first."""
        model, free = self.model, self.space.free
        n, candidates = model.stack.n, np.flatnonzero(model.kinds < MUTUAL)

        def fits(types: np.ndarray) -> bool:
            groups = free.group[np.unique(types, return_index=True)[1]]
            return int((np.bincount(groups) ** 2).sum()) <= self.most_cells

        if fits(types := types_of([free.group, free.block, model.marks(candidates)], n)):
            return candidates, types
        folded, types = [], types_of([free.group, free.block], n)
        for t in sorted(candidates.tolist(), key=lambda t: model.marks([t]).max()):
            if fits(finer := types_of([types, model.marks([t])], n)):
                folded.append(t)
                types = finer
        return np.array(folded, int), types

    @cached_property
    def _sweep(self) -> np.ndarray:
        """The free pairs if they are few, in an order in which neighbours seldom share a node."""
        free = self.space.free
        if free.count >= SWEEP_BELOW * len(self.space.edges):
            return np.zeros((0, 2), np.uint32)
        pairs = free.all()
        order = np.lexsort([pairs[:, 1] - pairs[:, 0], free.group[pairs[:, 0]]])
        return pairs[order].astype(np.uint32)

    @cached_property
    def _births(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each open cell and listed pair: its two sets of nodes, its cell and its pairs."""
        a, b = self.cell_types.T
        cells = np.flatnonzero(self.cells.open & ((a != b) | (self.sizes[a] > 1)))
        listed, twice = self.space.free.listed, 2.0 - self.model.stack.directed
        return (
            np.vstack([self.cell_types[cells], listed + len(self.sizes)]),
            np.concatenate([cells, self.cells.row[listed[:, 0]] + self.types[listed[:, 1]]]),
            np.concatenate([self.sizes[a[cells]] * self.sizes[b[cells]], [twice] * len(listed)]),
        )

    def proposal(self, coef: np.ndarray, taper: Taper = NO_TAPER) -> moves.Proposal:
        """Work out the tables that depend on the coefficients."""
        model, space = self.model, self.space
        weights, finite = model.weights(coef), model.decays.linear(coef)
        coef = finite + HUGE * space.barrier
        gain = np.concatenate([coef, weights @ coef])
        leap = self._leap(weights, coef)
        schedule = self._schedule(leap)
        return moves.Proposal(
            gain,
            self._ceiling(gain),
            weights,
            *taper,
            *self._tables(finite),
            shares=self._shares(gain),
            schedule=np.resize(schedule, 8),
            # Other moves, and a user's term, which toggles the edge, would upset the queue's order.
            in_order=set(schedule) == {BIRTH_DEATH} and CUSTOM not in model.kinds,
            sweep=self._sweep,
            leap=leap,
            fixed_edges=space.fixed_edges,
            kept=space.kept,
            cap=space.cap if space.capped else space.cap[:0],
            most_edges=self.most_edges,
            large=len(space.cap) > CACHED_ROWS and BIRTH_DEATH in schedule,
        )

    def _tables(self, finite: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Tabulate the folded terms by cell, and let births favour the pairs that they favour."""
        cells, (sets, cell, pairs) = self.cells, self._births
        table = np.empty(len(cells.open), moves.CELL)
        table["odds"] = odds = np.einsum("ct,ct->c", finite[cells.slots], cells.amounts)
        if self.space.barrier.any():
            table["odds"] += HUGE * (self.space.barrier[cells.slots] * cells.amounts).sum(axis=1)
        weight = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))  # even an unlikely pair is within reach
        mass = weight[cell] * pairs if len(cell) else np.ones(1)
        table["chance"] = weight / mass.sum() * (2 - self.model.stack.directed)
        alias, cutoff = np.zeros(len(mass), moves.ALIAS), mass / mass.mean()
        other = np.arange(len(mass))
        moves.fill_alias(cutoff, other, np.flatnonzero(cutoff < 1), np.flatnonzero(cutoff >= 1))
        if len(cell):
            alias["cutoff"], alias["sets"][:, 0], alias["sets"][:, 1] = cutoff, sets, sets[other]
        return table, alias

    def _classes(self, which: Any) -> np.ndarray:
        """List the slots of the first step, for some of the parts that count steps."""
        codes = self.model.parts.code[self.model.rows[which]]
        return np.unique(codes[codes >= 0])

    @property
    def _costly(self) -> np.ndarray:
        """Mark the parts that visit every neighbour of both ends."""
        return (self.model.kinds == DYADWISE) & (self.model.parts.option[self.model.rows] != RTP)

    def _ceiling(self, gain: np.ndarray) -> np.ndarray:
        """Bound the gain from pairs' shared partners. A neighbour is in one such pair, or two."""
        model, total = self.model, np.zeros(2)
        for t in np.flatnonzero(self._costly):
            steps = gain[model.p :].reshape(-1, model.stride)[:, self._classes(t) - model.p]
            total += steps.max(initial=0), -steps.min(initial=0)
        return total * (1 + model.stack.directed)

    @property
    def _banned(self) -> np.ndarray:
        """Mark the statistics that edges can only add to, and that must not grow."""
        return (self.space.barrier < 0) & self.model.is_growing

    def _shares(self, gain: np.ndarray) -> tuple[float, float, float]:
        """Split births among the routes that the coefficients reward."""
        kinds = self.model.kinds
        slots = [*self._classes(kinds == EDGEWISE), *self.model.slots[kinds == ALIKE_PARTNERS]]
        closure = gain[slots].max(initial=0) > WORTH_CLOSING
        closure |= CUSTOM in kinds and self.model.stack.mode is None
        returns = not self._banned[self.model.slots[kinds == MUTUAL]].all()
        returns |= CUSTOM in kinds and self.model.stack.directed  # which may reward either
        routes = np.array([1.0, CLOSING * closure, RETURNING * returns])
        likely, closing, returning = (routes / routes.sum()).tolist()
        return likely, closing, returning

    def _leap(self, weights: np.ndarray, coef: np.ndarray) -> int:
        """Return the toggles that it takes to cross the widest dip among the degrees, or 0.

        A term such as degree(1:2) can make some counts all but impossible, with others on both
        sides. Single toggles cannot pass them. Where no move can, the model is refused.
        """
        model, space = self.model, self.space
        if model.is_growing[model.is_dependent].all() or not model.stride:
            return 0
        rises = (weights @ (coef * ~model.is_growing)).reshape(-1, model.stride)
        # worth[k] is the log weight of the count k. Picture it as ground, with water up to the rim.
        worth = np.vstack([np.zeros(model.stride), rises]).cumsum(axis=0)
        rim = np.minimum(np.maximum.accumulate(worth), np.maximum.accumulate(worth[::-1])[::-1])
        by_degree, widest = self._classes(model.kinds == DEGREE) - model.p, 0
        for column in np.flatnonzero((rim - worth > DEEP).any(axis=0)):
            dip = (rim - worth)[:, column]
            turns = np.flatnonzero(np.diff(dip > DEEP))
            width = int((turns[1::2] - turns[::2]).max()) + 1
            if column in by_degree and width <= moves.LONGEST_MOVE and not space.conditioned:
                widest = max(widest, width)
            elif dip.max() > HUGE / 1e3:
                self._refuse_gap(weights, ((dip > HUGE / 1e3).argmax() - 1) * model.stride + column)
        return widest

    def _refuse_gap(self, weights: np.ndarray, step: int) -> None:
        """Refuse a forbidden count that the data lie beyond, having taken this step."""
        model, counter = self.model, np.zeros_like(weights)
        counter[step] = 1
        taken = [model.statistics(self.space.edges, w)[0] for w in (counter, 0 * counter)]
        if taken[0] > taken[1] + 0.5 and not self.space.kept.all():
            names = np.compress(weights[step] * self.space.barrier, model.names)
            raise ValueError(
                f"{listing(names)} has an infinite coefficient, which forbids a count that lies "
                "between others in the graph, and the chain cannot cross that gap. Drop the term, "
                "or use a geometrically weighted one."
            )

    def _schedule(self, leap: int) -> list[int]:
        """Return the moves that take turns."""
        space = self.space
        if space.kept.any():
            return [ROTATE] + [REWIRE] * 7 * (not space.kept.all())
        if space.fixed_edges:
            return [SERIES] * 3 + [REWIRE]
        others = [REWIRE] * space.capped + [LEAP] * (leap > 0)
        # Any other infinite coefficient may part the allowed graphs, and a series steps across.
        others += [SERIES] * bool(space.barrier[~self._banned].any())
        return [SWEEP if len(self._sweep) else BIRTH_DEATH] * 2 + others
