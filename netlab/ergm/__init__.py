"""Exponential random graph models.

An ERGM gives a graph y the probability

    P(Y = y) = exp(coef . s(y)) / kappa(coef),

where s(y) counts features such as edges and triangles, and kappa sums the numerator over all
graphs on the same nodes. That sum is out of reach, but it cancels from the odds of one tie given
the rest, which are exp(coef . change in s). Everything here is built on those changes.

To read the code, follow a formula through it:

    terms/, model, space, pairs    from text to arrays, and the graphs that are allowed
    kernel/, chains/               the compiled sampler, and running it
    estimate/, fit                 estimating
    result, checks, effects, tables, simulate    what can be done with a model

The code has some words of its own:

    stack      the networks of a fit, laid side by side as one graph
    part       one kind of count, with weights for the nodes. A term is a sum of parts.
    slot       a place in the vector that the loop adds to: a statistic, or else a step
    step       a degree, or a count of shared partners, going from k - 1 to k
    type       nodes that the dyad-independent terms cannot tell apart
    cell       a pair of types, for which those terms are worked out once
    free pair  a pair that the chain may toggle. The others are held as the data have them.
    route      a way to pick the pair for a birth: by its cell, by a two-path, or by its reverse
    leash      a taper that the search puts on for a while, to stop chains from running away
"""

from netlab.ergm.chains.chain import DegeneracyError
from netlab.ergm.fit import fit
from netlab.ergm.result import ErgmFit
from netlab.ergm.simulate import change_statistics, simulate, simulate_statistics, statistics
from netlab.ergm.tables import Comparison, compare
from netlab.ergm.terms.custom import term

__all__ = [
    "Comparison",
    "DegeneracyError",
    "ErgmFit",
    "change_statistics",
    "compare",
    "fit",
    "simulate",
    "simulate_statistics",
    "statistics",
    "term",
]
