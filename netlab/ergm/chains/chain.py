"""Keep one chain's state between runs of the compiled loop."""

from threading import Event
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from netlab.ergm.chains.proposals import Sampler
from netlab.ergm.kernel import adjacency
from netlab.ergm.kernel.adjacency import EDGES, ROOM
from netlab.ergm.kernel.changes import workspace
from netlab.ergm.kernel.lookahead import SCRATCH
from netlab.ergm.kernel.metropolis import STEPS, State, advance, record
from netlab.ergm.kernel.moves import LONGEST_MOVE, STOCK, Dice, Proposal
from netlab.ergm.space import Space
from netlab.errors import FitError

BATCH_SECONDS = 0.05  # how often the loop comes back to Python, so that Interrupt works
PADDING = 16  # spare entries, which keep two threads from writing to one cache line


class DegeneracyError(FitError):
    """An ERGM whose networks run away from the observed one, to nearly empty or nearly full.

    ``statistics`` holds the last chain, ``observed`` the data's values and ``coef`` the
    coefficients at which it ran.
    """

    def plot(self, ax: Any = None) -> Any:
        """Draw the chain as it leaves the observed network."""
        from netlab.plots.ergm import runaway

        return runaway(self.statistics, self.observed, ax=ax)


class Runaway(Exception):
    """A chain left the observed graph far behind, or barely moved."""

    @property
    def draws(self) -> np.ndarray:
        """The chain's statistics so far, less those of its first graph."""
        return self.args[0]

    def explained(self, message: str, space: Space, coef: np.ndarray) -> DegeneracyError:
        """Make the error that the user sees."""
        names, first = space.model.names, space.model.statistics(space.edges)
        return DegeneracyError(
            message,
            statistics=pd.DataFrame(np.vstack([first, self.draws + first]), columns=names),
            observed=pd.Series(first, names),
            coef=pd.Series(coef, names),
        )


class Chain:
    """One Markov chain. It starts at its space's first graph, or where a ``parent`` has got to."""

    def __init__(
        self, sampler: Sampler, rng: np.random.Generator, parent: "Chain | None" = None
    ) -> None:
        self.sampler, self.space, model = sampler, sampler.space, sampler.model
        self.events = workspace(model.stack.sizes.max(), model.parts, LONGEST_MOVE)
        rng_state, triad_state = rng.integers(2**64, size=(2, PADDING), dtype=np.uint64)
        self.state = State(
            dice=Dice(rng_state, triad_state, np.zeros((1 + STOCK, 2), np.int64)),
            tally=np.zeros(model.p + model.steps + PADDING),
            clock=np.zeros(PADDING, np.int64),
            legs=np.zeros((LONGEST_MOVE, 4), np.int64),
            foreseen=np.zeros((SCRATCH, 2), np.int64),
            gap=np.zeros((2, model.p)),
        )
        self.proposal: Proposal | None = None
        if parent:
            self.state.tally[:], self.state.clock[:] = parent.state.tally, parent.state.clock
        self.batch, self.held = 20_000, self.space.edges[self.space.is_held]
        free = parent.edges[len(self.held) :] if parent else self.space.edges[~self.space.is_held]
        self._load(np.vstack([self.held, free[rng.permutation(len(free))]]))

    def _load(self, edges: np.ndarray) -> None:
        model, clock = self.space.model, self.state.clock
        sizes, directed = model.stack.sizes, model.stack.directed
        self.graph = adjacency.build(sizes, directed, edges, len(self.held), LONGEST_MOVE)
        # No degree or count of partners can pass the room in two rows.
        steps = 2 * int(np.diff(self.graph.start).max()) * model.stride
        clock[STEPS] = max(clock[STEPS], min(steps, model.steps))

    @property
    def edges(self) -> np.ndarray:
        """The edges of the current graph."""
        return adjacency.edge_list(self.graph)

    def statistics(self, weights: np.ndarray) -> np.ndarray:
        """Return the statistics of the current graph, less those of the first."""
        row = np.zeros(self.space.model.p)
        record(self.state, weights, row)
        return row

    def run(
        self, proposal: Proposal, n: int, interval: int, halt: Event | None = None
    ) -> np.ndarray:
        """Return n rows of such statistics, ``interval`` proposals apart."""
        model, cells, state = self.space.model, self.sampler.cells, self.state
        out, position = np.zeros((n, model.p)), 0
        if proposal is not self.proposal:  # the stock's pairs were likely under other coefficients
            self.proposal, state.dice.stock[0] = proposal, 0
        if len(proposal.taper):
            state.gap[0] = self.statistics(proposal.weights) - proposal.centre
        while position < n * interval and not (halt and halt.is_set()):
            began, stop = perf_counter(), min(position + self.batch, n * interval)
            tables = self.graph, model.parts, cells, proposal, state, self.events
            position = advance(*tables, out, interval, position, stop)
            pace = BATCH_SECONDS / (perf_counter() - began + 1e-9)  # batches do not affect draws
            self.batch = int(min(max(self.batch * min(pace, 16), 100), 500_000))
            if self.graph.counts[EDGES] > proposal.most_edges:
                last = self.statistics(proposal.weights)
                raise Runaway(np.vstack([out[: position // interval], last]))
            if self.graph.counts[ROOM] <= LONGEST_MOVE:
                self._load(self.edges)
        return model.checked(out)
