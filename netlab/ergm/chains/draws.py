"""Draw graphs at given coefficients, far enough apart to be nearly independent."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from netlab.ergm.chains.chain import Chain, Runaway
from netlab.ergm.chains.proposals import NO_TAPER, Sampler, Taper
from netlab.ergm.chains.runs import CHAINS, Run, Workers, extend
from netlab.ergm.kernel.adjacency import EDGES
from netlab.ergm.model import tidy
from netlab.ergm.space import Space
from netlab.ergm.terms.stack import MOST_EDGES, Graphs
from netlab.errors import whole_number
from netlab.graphs import Seed

# A chain has forgotten its start after this many autocorrelation times, and proposals for each edge
SETTLED_TIMES, SETTLED_PASSES = 25, 20


@dataclass(frozen=True, eq=False)
class Distribution:
    """An ERGM at known coefficients. Those that are infinite have become part of the space."""

    space: Space
    coef: np.ndarray
    taper: Taper = NO_TAPER

    def imputing(self) -> "Distribution":
        """Condition on the observed pairs."""
        return replace(self, space=self.space.imputing())

    def next_step(self, waves: Graphs, constraints: str | None) -> "Distribution":
        """Return the distribution of the last of some waves, given the one before it."""
        if len(self.taper.strength):
            raise ValueError("A taper is centred on the observed steps, so it cannot run forward.")
        space = Space.of(self.space.model.on(waves), constraints)
        last = space.model.stack.layer >= len(space.model.stack.sizes) - 2
        free = space.free.where(lambda pairs: last[pairs[:, 0]], last)
        return replace(self, space=replace(space, free=free).limit(self.space.direction))

    def completions(self, n: int, seed: Seed) -> Iterable[np.ndarray]:
        """Yield the observed edges or, if some pairs are unobserved, n draws that fill those in."""
        if not len(self.space.unobserved):
            return [self.space.edges]
        return self.imputing().edge_lists(n, seed)

    def edge_lists(self, n: int, seed: Seed, **spacing: Any) -> Iterator[np.ndarray]:
        """Yield the edges of n simulated graphs."""
        return (chain.edges for chain, _ in self._walk(n, seed, pause=True, **spacing))

    def statistics(self, edges: np.ndarray) -> np.ndarray:
        """Count a graph's statistics, at this distribution's decays."""
        return self.space.model.statistics(edges, self.space.model.weights(self.coef))

    def rows(self, n: int, seed: Seed, **spacing: Any) -> np.ndarray:
        """Return the statistics of n simulated graphs, chain by chain."""
        draws = np.vstack([rows for _, rows in self._walk(n, seed, **spacing)])
        return tidy(draws + self.statistics(self.space.edges))

    def _walk(
        self,
        n: int,
        seed: Seed,
        interval: int | None = None,
        burnin: int | None = None,
        pause: bool = False,
        apart: bool = False,
    ) -> Iterator[tuple[Chain, np.ndarray]]:
        """Yield each chain with its draws: all at once, or with a ``pause`` after each one.

        Chains fork from one burn-in, unless they are to run ``apart`` from the observed graph on.
        """
        n = _whole("n", n, 1)
        interval = None if interval is None else _whole("interval", interval, 1)
        burnin = None if burnin is None else _whole("burnin", burnin, 0)
        sampler, rng = Sampler(self.space), np.random.default_rng(seed)
        proposal = sampler.proposal(self.coef, self.taper)
        chains = [Chain(sampler, rng) for _ in range(CHAINS if apart else 1)]
        try:
            with Workers() as workers:
                spacing = interval or 0
                if interval is None or burnin is None:
                    pilots = chains if burnin is None else [Chain(sampler, rng)]
                    spacing = _settle(Run(pilots, proposal, sampler.size / 4), workers)
                if burnin:
                    workers.advance([(chains[0], proposal, 1, burnin)])
                while interval is None and burnin is None and len(chains) < min(CHAINS, n):
                    chains.append(Chain(sampler, rng, chains[0]))
                block, spacing = 1 if pause else -(-n // len(chains)), interval or spacing
                for done in range(0, n, block * len(chains)):
                    workers.fraction = done / n
                    counts = np.clip(n - done - block * np.arange(len(chains)), 0, block).tolist()
                    jobs = [
                        (c, proposal, k, spacing) for c, k in zip(chains, counts, strict=True) if k
                    ]
                    yield from zip(chains, workers.advance(jobs), strict=False)
        except Runaway as runaway:
            message = f"At these coefficients the graph grows past {MOST_EDGES:,} edges."
            raise runaway.explained(message, self.space, self.coef) from None


def _whole(name: str, value: Any, least: int) -> int:
    """Check a count, which may be written as 1e6."""
    is_whole = isinstance(value, float) and value.is_integer() and value < 2**53
    return whole_number(name, int(value) if is_whole else value, least)


def _settle(run: Run, workers: Workers) -> int:
    """Run until the chains have forgotten their start, and return a spacing for the draws."""
    extend([(run, 128)], workers)
    while True:
        kept, time = run.settled()
        edges, length = int(run.chains[0].graph.counts[EDGES]), run.proposals // len(run.chains)
        # A graph that is still filling or emptying may hide behind a constant statistic.
        if kept.shape[1] >= SETTLED_TIMES * time and length >= SETTLED_PASSES * edges:
            return int(max(1.5 * time * run.interval, 4 * edges))
        if length > 2e7 + 100 * SETTLED_PASSES * edges:
            warnings.warn(
                "The chain moves very slowly at these coefficients, so the draws depend on "
                "one another and on the starting graph. The model may be degenerate.",
                stacklevel=5,
            )
            return length // 200
        extend([(run, run.draws.shape[1])], workers)
