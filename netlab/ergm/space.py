"""The sample space: which graphs a model may put probability on.

Its pairs are free or held (see pairs.py). Constraints on the edge count and the degrees are not of
that kind, and remain a choice of the sampler's moves.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from netlab.ergm.kernel.changes import DEGREE, MATRIX, MUTUAL
from netlab.ergm.model import Model, types_of
from netlab.ergm.pairs import FreePairs
from netlab.ergm.terms import dyadic
from netlab.ergm.terms.catalogue import B1, B2, Use, apply
from netlab.ergm.terms.formula import Call, parse
from netlab.errors import listing


@dataclass(frozen=True, eq=False)
class Space:
    """The graphs that differ from ``edges`` only in the ``free`` pairs, and keep the constraints.

    ``kept`` and ``cap`` have an entry for each node's degree or out-degree and then, in a directed
    graph, for each in-degree. ``direction`` has the signs of the infinite coefficients. Minus
    infinity on a term such as nodematch just holds some pairs untied. On a term such as triangle,
    it must be enforced move by move, and ``barrier`` keeps the signs of those terms alone.
    """

    model: Model
    free: FreePairs
    edges: np.ndarray
    kept: np.ndarray
    cap: np.ndarray
    barrier: np.ndarray
    direction: np.ndarray
    fixed_edges: bool = False

    @classmethod
    def of(cls, model: Model, constraints: str | None = None) -> "Space":
        """Free the pairs that the networks allow, and apply constraints written as in R."""
        stack = model.stack
        free, rows = FreePairs.within(stack.layer, stack.directed), stack.n * (1 + stack.directed)
        if stack.mode is not None:
            free = replace(free, block=stack.mode, open=~np.eye(2, dtype=bool))
        if stack.kind == "panel":  # the earlier ties are the exceptions, in both kinds of layer
            free = free.where(lambda pairs: ~stack.persisting[pairs[:, 0]], stack.persisting)
            free = replace(free, flipped=np.sort(free.keys(stack.earlier))).without(stack.undecided)
        nothing = np.zeros(rows, bool)
        space = cls(
            model, free, stack.edges, nothing, np.full(rows, stack.n), *np.zeros((2, model.p))
        )
        for call in parse(constraints) if constraints else []:
            if not isinstance(call, Call) or call.name not in _CONSTRAINTS:
                raise ValueError(
                    f"Cannot use the constraint {getattr(call, 'text', call)!r}. "
                    f"netlab has {', '.join(name for name in _CONSTRAINTS if name != '.')}."
                )
            space = apply(_CONSTRAINTS[call.name], space, call)
        if space.constrained and stack.kind == "panel":
            raise ValueError(
                "A panel takes no constraint on edges or degrees, since formation and persistence "
                "would then depend on one another. Model the degrees with terms, such as odegree."
            )
        if space.conditioned and len(space.unobserved):
            raise ValueError(
                "With unobserved pairs the edge count and the degrees are unknown, so they "
                "cannot be held fixed. Drop the constraint."
            )
        return space

    @property
    def conditioned(self) -> bool:
        """Whether the edge count or some degrees are held fixed."""
        return self.fixed_edges or bool(self.kept.any())

    @property
    def constrained(self) -> bool:
        """Whether there is any constraint besides held pairs."""
        return self.conditioned or self.capped

    @property
    def capped(self) -> bool:
        """Whether some degrees have an upper bound."""
        return bool(self.cap.min() < self.model.stack.n)

    @cached_property
    def unobserved(self) -> np.ndarray:
        """The free pairs that were not observed."""
        pairs = self.model.stack.unobserved
        return pairs[self.free.contains(pairs)] if len(pairs) else pairs

    @cached_property
    def seen(self) -> FreePairs:
        """The free pairs that were observed."""
        return self.free.without(self.unobserved)

    @cached_property
    def is_held(self) -> np.ndarray:
        """Mark the edges that can never be removed."""
        return ~self.free.contains(self.edges)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Values that each statistic cannot go below or above, where they are easy to see."""
        model = self.model
        lowest, highest = np.where(model.is_count, 0, -np.inf), np.full(model.p, np.inf)
        if self.is_held.any():
            least = model.statistics(self.edges[self.is_held])
            lowest = np.where(model.is_growing & model.is_count, least, lowest)
        for first, part in model.stepping:  # every node has a degree that is worth the most
            if part.kind == DEGREE and np.min(part.value) >= 0:
                highest[model.columns(first, part)] = np.sum(part.value) * part.f.max(axis=0)
        return lowest, np.where(model.decays.mask | np.roll(model.decays.mask, -1), np.inf, highest)

    def degrees(self, edges: np.ndarray) -> np.ndarray:
        """Count the degrees of a graph, in the order of ``cap``."""
        heads = len(self.cap) - self.model.stack.n
        return np.bincount((edges + [0, heads]).ravel(), minlength=len(self.cap))

    def imputing(self) -> "Space":
        """Return the graphs that agree with the data on every observed pair."""
        return replace(self, free=self.free.only(self.unobserved))

    def sampled(self) -> list["Space"]:
        """List the spaces that a likelihood needs: this, and that of any unobserved pairs."""
        return [self, self.imputing()] if len(self.unobserved) else [self]

    def limit(self, direction: np.ndarray) -> "Space":
        """Return the graphs that remain as the coefficients go to infinity in a direction."""
        model = self.model
        if np.array_equal(direction, self.direction):
            return self
        which = model.dyadic_parts(direction != 0)
        if not len(which):
            return replace(self, barrier=direction, direction=direction)
        mutual = model.kinds[which] == MUTUAL

        def verdict(pairs: np.ndarray) -> np.ndarray:
            """Return +1 where every best state of the dyad has the arc, and -1 where none has."""
            slots, amounts = model.tabulate(which, pairs)
            levels = direction[slots] * amounts
            gain = levels[:, ~mutual].sum(axis=1)
            if mutual.any():
                slots, amounts = model.tabulate(which[~mutual], pairs[:, ::-1])
                back = (direction[slots] * amounts).sum(axis=1)
                both, free = levels[:, mutual].sum(axis=1), self.free.contains(pairs[:, ::-1])
                tied = model.stack.among(pairs[:, ::-1], self.edges)
                gain += np.where(
                    free, np.maximum(back + both, 0) - np.maximum(back, 0), both * tied
                )
            return np.sign(gain) * (np.abs(gain) > 1e-9 * np.abs(levels).max(axis=1))

        # A matrix, or an arc back that may be held, makes the verdict differ from pair to pair.
        kinds = {x.kind for t in which for x in (model.counted[t][1], *model.counted[t][1].factors)}
        marks = None if MATRIX in kinds or MUTUAL in kinds else model.marks(which)
        free = self.free.where(lambda pairs: verdict(pairs) == 0, marks)
        forced = self.free.where(lambda pairs: verdict(pairs) > 0, marks).all()
        edges = np.vstack([self.edges[self.is_held | free.contains(self.edges)], forced])
        if self.conditioned and (self.degrees(edges) != self.degrees(self.edges)).any():
            raise ValueError(
                "An infinite coefficient rules out the graph that the constraint keeps."
            )
        barrier = direction if mutual.any() else direction * model.is_dependent
        return replace(self, free=free, edges=edges, barrier=barrier, direction=direction)


def _keeping(space: Space, nodes: Any, out: bool = True, into: bool = True) -> Space:
    stack = space.model.stack
    if out != into and not stack.directed:
        raise ValueError("this graph is undirected. Use degrees.")
    nodes = np.broadcast_to(nodes, stack.n)
    rows = np.concatenate([nodes & out, nodes & into][: 1 + stack.directed])
    return replace(space, kept=space.kept | rows)


def _keeping_mode(space: Space, side: Any) -> Space:
    if not side.suits(space.model.stack):
        raise ValueError("this graph has one mode. Use degrees.")
    return _keeping(space, Use(space.model.stack, "", side).among)


def _bounded(space: Space, *, maxout: Any = None, maxin: Any = None) -> Space:
    """Cap the out-degrees and the in-degrees. In an undirected graph, either caps the degrees."""
    stack, caps = space.model.stack, [maxout, maxin]
    if caps == [None, None] or not all(x is None or (type(x) is int and x >= 0) for x in caps):
        raise ValueError("give maxout= or maxin= as one whole number.")
    caps = [stack.n if cap is None else cap for cap in caps]
    cap = np.minimum(space.cap, np.repeat(caps if stack.directed else min(caps), stack.n))
    if len(over := np.flatnonzero(space.degrees(space.edges) > cap)):
        nodes = listing(dict.fromkeys(stack.nodes[row % stack.n] for row in over))
        raise ValueError(f"the degree of {nodes} is already above the cap of {cap[over[0]]}.")
    return replace(space, cap=cap)


def _block_diagonal(space: Space, attr: Any) -> Space:
    """Allow ties only within each level of an attribute."""
    stack = space.model.stack
    codes = Use(stack, "blockdiag").factor(attr).codes
    if len(across := space.edges[codes[space.edges[:, 0]] != codes[space.edges[:, 1]]]):
        ties = listing((stack.nodes[i], stack.nodes[j]) for i, j in across)
        raise ValueError(
            f"the ties {ties} join two blocks. Remove them, or hold such pairs as they are "
            "with blocks(attr, levels2=...)."
        )
    return replace(space, free=space.free.grouped(codes))


def _blocks(
    space: Space,
    attr: Any,
    levels: Any = True,
    levels2: Any = False,
    b1levels: Any = True,
    b2levels: Any = True,
) -> Space:
    """Hold the pairs that nodemix would count."""
    if levels2 is False:
        raise ValueError("say with levels2= which pairs of levels to hold, as in nodemix.")
    use = Use(space.model.stack, "nodemix")
    parts = dyadic.nodemix(use, attr, None, b1levels, b2levels, levels, levels2).parts
    code, held = parts[0].code, np.any([part.table >= 0 for part in parts], axis=0)
    free = space.free.where(lambda pairs: ~held[tuple(code[pairs].T)], types_of([code], len(code)))
    return replace(space, free=free)


_CONSTRAINTS: dict[str, Any] = {
    ".": lambda space: space,
    "edges": lambda space: replace(space, fixed_edges=True),
    "degrees": lambda space: _keeping(space, True),
    "odegrees": lambda space: _keeping(space, True, into=False),
    "idegrees": lambda space: _keeping(space, True, out=False),
    "b1degrees": lambda space: _keeping_mode(space, B1),
    "b2degrees": lambda space: _keeping_mode(space, B2),
    "bd": _bounded,
    "blockdiag": _block_diagonal,
    "blocks": _blocks,
}
