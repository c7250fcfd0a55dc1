"""A formula and its networks, turned into the arrays that the compiled code reads."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from netlab.ergm.kernel import adjacency, changes
from netlab.ergm.kernel.changes import (
    ALIKE_PARTNERS,
    CUSTOM,
    EDGEWISE,
    ISP,
    ITP,
    MUTUAL,
    SENDER,
    Parts,
)
from netlab.ergm.terms.catalogue import Part, terms_of
from netlab.ergm.terms.decays import Decays, geometric
from netlab.ergm.terms.formula import is_call, parse
from netlab.ergm.terms.operators import STEP_OPERATORS
from netlab.ergm.terms.stack import Graphs, Stack
from netlab.errors import listing

MOST_ENTRIES = 50_000_000  # statistics times nodes, or times slots for steps


class Model:
    """The statistics of a formula on a stack of networks. It reads the graphs only once.

    ``counted`` lists the parts that the kernel works out, each with the statistic of its first
    slot. Parts that count the same steps are worked out once, and then weighed by ``weights``.
    """

    def __init__(self, data: Graphs, formula: str) -> None:
        self.formula, calls = formula, parse(formula)
        inner = [
            x for call in calls for x in (call.arguments if is_call(call, "offset") else [call])
        ]
        steps = [any(is_call(call, name) for name in STEP_OPERATORS) for call in inner]
        stack = self.stack = Stack.of(data, panel=any(steps))
        self.terms = [term for call in calls for term in terms_of(stack, call)]
        if any(steps) and not (all(steps) and len({term.persisting for term in self.terms}) == 2):
            raise ValueError(
                "A panel's formula has terms for formation and for persistence, and no others: "
                "'Form(~edges + ...) + Persist(~edges + ...)'."
            )
        self.names = [name for term in self.terms for name in term.names]
        self.p, sizes = len(self.names), [len(term.names) for term in self.terms]
        self._require_room(stack.n)
        self.term_of = np.repeat(np.arange(len(sizes)), sizes)
        self.is_offset = self.by_statistic(term.offset for term in self.terms)
        firsts = (np.cumsum(sizes) - sizes).tolist()
        curved = [
            (k + 1, t.decay) for k, t in zip(firsts, self.terms, strict=True) if t.decay is not None
        ]
        self.decays = Decays(
            self.names, np.array([k for k, _ in curved], int), np.array([x for _, x in curved])
        )
        placed = [(k, part) for k, t in zip(firsts, self.terms, strict=True) for part in t.parts]
        self.stepping = [(k + part.slot, part) for k, part in placed if part.steps]
        self.counted = [(k + part.slot, part) for k, part in placed if not part.steps]
        self._share_steps()

    def _require_room(self, rows: int) -> None:
        if self.p * rows > MOST_ENTRIES:
            raise ValueError(
                f"{self.p:,} statistics times {rows:,} nodes or counts passes the limit of "
                f"{MOST_ENTRIES:,}. netlab.p1 fits an effect for every node of a large graph."
            )

    def _share_steps(self) -> None:
        """Give each family of parts a slot for each class of nodes that its parts weigh alike.

        For example, degree(2), kstar(3) and gwdegree(1) are one family: each is known once the loop
        has counted how many nodes stepped up to each degree. So it counts those steps once, and
        ``weights`` turns them into the statistics. degree(2, by='sex') makes two classes of node.
        """
        n, families = self.stack.n, dict[Any, list[int]]()
        for s, (first, part) in enumerate(self.stepping):
            family = part.kind, part.option, np.array(part.code).tobytes()
            families.setdefault(family, []).append(s)
            if part.kind == EDGEWISE:  # a new edge starts with no partners, which is no step
                for k in np.flatnonzero(part.f[0]):
                    alone = Part(SENDER, value=part.value * part.f[0, k])
                    self.counted.append((first + k * part.width, alone))
        self.stride, self._classes = 0, dict[int, tuple[int, np.ndarray]]()
        for members in families.values():
            values = np.array([np.broadcast_to(self.stepping[s][1].value, n) for s in members])
            weighed, code = values.any(axis=0), np.full(n, -1)
            classes = types_of(values[:, weighed], int(weighed.sum()))
            examples = np.unique(classes, return_index=True)[1]
            code[weighed] = self.p + self.stride + classes
            for s, value in zip(members, values, strict=True):
                self._classes[s] = self.stride, value[weighed][examples]
            part = self.stepping[members[0]][1]
            self.counted.append((0, Part(part.kind, code, part.code, part.option)))
            self.stride += len(examples)
        self._require_room(self.stride * self.stack.sizes.max())

    def by_statistic(self, flags: Iterable[bool]) -> np.ndarray:
        """Spread a flag for each term over the term's statistics."""
        return np.array(list(flags))[self.term_of]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "parts"}

    @cached_property
    def rows(self) -> np.ndarray:
        """Where each counted part begins in ``parts``. Its factors follow it."""
        sizes = np.array([1 + len(part.factors) for _, part in self.counted])
        return (sizes.cumsum() - sizes).astype(np.uint32)

    @cached_property
    def kinds(self) -> np.ndarray:
        """The kind of each counted part."""
        return np.array([part.kind for _, part in self.counted])

    @cached_property
    def slots(self) -> np.ndarray:
        """The first statistic of each counted part that has no steps."""
        return np.array([slot for slot, _ in self.counted])

    @cached_property
    def parts(self) -> Parts:
        """The counted parts, as the kernel reads them."""
        rows = [row for _, part in self.counted for row in (part, *part.factors)]
        shape, tables = (len(rows), self.stack.n), [np.ravel(row.table) for row in rows]
        code, value = np.empty(shape, np.int64), np.empty(shape)
        for t, row in enumerate(rows):
            code[t], value[t] = row.code, row.value
        slot, more = np.zeros(len(rows), np.int64), np.ones(len(rows), bool)
        slot[self.rows], more[self.rows.astype(int) - 1] = self.slots, False
        return Parts(
            kind=np.array([row.kind for row in rows], np.int64),
            option=np.array([int(row.option) for row in rows], np.int64),
            slot=slot,
            width=np.array([row.width for row in rows], np.int64),
            more=more,
            stride=self.stride,
            code=code,
            value=value,
            offset=np.cumsum([0, *map(len, tables)], dtype=np.int64),
            table=np.concatenate(tables, dtype=float),
            listed=self._listed,
        )

    @property
    def _listed(self) -> int:
        """Count the types of shared partner that the terms, or births that close triads, need."""
        closing = [x for _, x in self.counted if x.kind in (EDGEWISE, ALIKE_PARTNERS, CUSTOM)]
        if not (closing and self.stack.directed):
            return min(len(closing), 1)
        return 1 + (ITP if any(part.option == ITP for part in closing) else ISP)

    def weights(self, coef: np.ndarray | None = None) -> np.ndarray:
        """Return each step's weight in each statistic, at the decays among these coefficients."""
        return self._weights(coef) if self.decays and coef is not None else self._first_weights

    @cached_property
    def _first_weights(self) -> np.ndarray:
        return self._weights(None)

    @property
    def steps(self) -> int:
        """The number of slots that count steps."""
        return len(self._first_weights)

    def _weights(self, coef: np.ndarray | None) -> np.ndarray:
        longest = max((len(part.f) - 1 for _, part in self.stepping), default=0)
        weights = np.zeros((longest, self.stride, self.p))
        for s, (first, part) in enumerate(self.stepping):
            f, (low, values) = part.f, self._classes[s]
            if coef is not None and first + 1 in self.decays.places:
                f = geometric(np.arange(longest + 1.0)[:, None], coef[first + 1])
            rises = np.diff(f * 1.0, axis=0)[:, None, :] * values[:, None]
            weights[:, low : low + len(values), self.columns(first, part)] += rises
        return weights.reshape(-1, self.p)

    @staticmethod
    def columns(first: int, part: Part) -> slice:
        """Return the statistics of a part that counts steps."""
        return slice(first, first + part.width * part.f.shape[1], part.width)

    def marks(self, which: Iterable[int]) -> np.ndarray:
        """Number the types of node that some counted parts can tell apart."""
        parts = [x for t in which for x in (self.counted[t][1], *self.counted[t][1].factors)]
        return types_of([x for part in parts for x in (part.code, part.value)], self.stack.n)

    def tabulate(self, which: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the slots and amounts of some parts that need no graph, by pair and part."""
        shape = (len(pairs), len(which))
        slots, amounts = np.empty(shape, np.uint32), np.empty(shape)
        changes.tabulate(self.parts, self.rows[which], np.ascontiguousarray(pairs), slots, amounts)
        return slots, amounts

    def by_layer(self, edges: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Count each layer's statistics, by adding its edges to the empty graph one at a time."""
        stack = self.stack
        out = np.zeros((len(stack.sizes), self.p))
        for first, part in self.stepping:
            units = np.bincount(stack.layer, np.ones(stack.n) * part.value * part.units, len(out))
            out[:, self.columns(first, part)] += np.outer(units, part.f[0])
        graph = adjacency.empty(stack.sizes, stack.directed, edges)
        return self._add_changes(graph, edges, stack.layer[edges[:, 0]], weights, out, grow=True)

    def statistics(self, edges: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Count the statistics of the graph with these edges."""
        return self.by_layer(edges, weights).sum(axis=0)

    @cached_property
    def observed(self) -> np.ndarray:
        """The statistics of the networks that the model was made from."""
        observed = self.statistics(self.stack.edges)
        if CUSTOM in self.kinds:
            backwards = self.stack.edges[::-1, :: 1 if self.stack.directed else -1]
            if (wrong := ~np.isclose(observed, self.statistics(backwards), rtol=1e-7)).any():
                raise ValueError(
                    f"The change statistic of {self.names[wrong.argmax()]} is not the change in "
                    "any one statistic: adding the edges in another order gives another total."
                )
        return observed

    def changes(
        self, pairs: np.ndarray, edges: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Return each pair's change statistics, in the graph with these edges."""
        graph = adjacency.build(self.stack.sizes, self.stack.directed, edges)
        out = np.zeros((len(pairs), self.p))
        return self._add_changes(graph, pairs, np.arange(len(pairs)), weights, out, grow=False)

    def _add_changes(
        self, graph: Any, pairs: np.ndarray, rows: np.ndarray, weights: Any, out: Any, grow: bool
    ) -> np.ndarray:
        weights = self.weights() if weights is None else weights
        events = changes.workspace(self.stack.sizes.max(), self.parts)
        pairs = np.ascontiguousarray(pairs, dtype=np.int64)
        changes.add_changes(graph, self.parts, self.rows, weights, pairs, rows, grow, events, out)
        return self.checked(out)

    def numbered(self, pairs: Iterable[tuple] | None) -> tuple[np.ndarray, Any]:
        """Number some pairs of labels, or all pairs if their change statistics fit in memory."""
        count = int((self.stack.sizes**2).sum()) // (2 - self.stack.directed)
        if pairs is None and count * self.p > 4 * MOST_ENTRIES:
            raise ValueError(f"The graph has about {count:,} pairs. Choose some with pairs=.")
        return self.stack.numbered(pairs)

    def on(self, data: Graphs) -> "Model":
        """Apply the formula to other networks, with a user's terms as they were defined here."""
        model = Model(data, self.formula)
        model.counted = [
            (slot, replace(part, option=old.option) if part.kind == CUSTOM else part)
            for (slot, part), (_, old) in zip(model.counted, self.counted, strict=False)
        ]
        if model.names != self.names:
            names = listing(sorted(set(model.names) ^ set(self.names)))
            raise ValueError(f"The fit has no coefficient for {names}, which the last wave needs.")
        return model

    def checked(self, rows: np.ndarray) -> np.ndarray:
        """Pass rows of statistics on, unless a term has failed to give a number."""
        if (failed := ~np.isfinite(rows).all(axis=0)).any():
            raise ValueError(
                f"The change statistic of {self.names[failed.argmax()]} raised an error, or was "
                "not a finite number, for some pair."
            )
        return rows

    def dyadic_parts(self, statistics: np.ndarray) -> np.ndarray:
        """List the counted parts of some statistics whose terms leave the dyads independent."""
        terms = np.isin(self.term_of, self.term_of[statistics]) & ~self.is_dependent
        return np.flatnonzero((self.kinds <= MUTUAL) & terms[self.slots])

    @cached_property
    def is_dependent(self) -> np.ndarray:
        """Mark the statistics that make one dyad depend on another."""
        return self.by_statistic(term.dependent for term in self.terms)

    @property
    def looks_at_graph(self) -> bool:
        """Whether a pair's change statistics depend on any other pair."""
        return bool((self.kinds >= MUTUAL).any())

    @cached_property
    def is_growing(self) -> np.ndarray:
        """Mark the statistics that a new edge can never lower."""
        return self.by_statistic(term.grows for term in self.terms)

    @cached_property
    def is_count(self) -> np.ndarray:
        """Mark the statistics that are never negative."""
        return self.by_statistic(term.counts for term in self.terms) & ~self.decays.mask


def tidy(values: np.ndarray) -> np.ndarray:
    """Make whole again the counts that were summed in thirds."""
    whole = values.round() + 0.0
    error = 1e-13 * np.abs(values).max(axis=0, initial=1)
    return np.where(np.abs(values - whole) < error, whole, values)


def types_of(columns: Iterable[Any], n: int) -> np.ndarray:
    """Number the distinct combinations of some values by node, in order of the first value."""
    keys = [column for column in columns if np.ndim(column)]
    types = np.zeros(n, np.int64)
    if keys:
        order = np.lexsort(keys[::-1])
        ranked = np.array(keys)[:, order]
        types[order[1:]] = (ranked[:, 1:] != ranked[:, :-1]).any(axis=0).cumsum()
    return types
