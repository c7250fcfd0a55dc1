"""Regression on pairs of nodes, tested by relabelling the nodes.

Pairs that share a node are dependent, so the usual standard errors do not hold. The quadratic
assignment procedure (QAP) permutes the rows and columns of a matrix together, which keeps its
structure and breaks its link with the outcome. Use these names from ``netlab.describe``.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from netlab.errors import listing, suggestion, whole_number
from netlab.graphs import Network, Seed
from netlab.results import Result, progress_bar

MOST_PAIRS = 5_000_000
MOST_ENTRIES = 50_000_000  # pairs times coefficients
NEGLIGIBLE = 1e-9  # a share of a vector's length that can only be rounding error


def pairs(graph: nx.Graph, weight: str | None = None) -> pd.DataFrame:
    """Return a table with a row for each pair of nodes, whether or not it is tied.

    The columns are ``source``, ``target`` and ``tie``, then each node attribute at both ends (as
    ``age_source`` and ``age_target``), then each matrix or graph in ``graph.graph``. A directed
    graph has a row for each ordered pair. With two modes, the source is in the first.

    Parameters
    ----------
    weight
        The edge attribute that holds the value of a tie. By default ``tie`` is 1 for an edge.
        Either way it is 0 for a pair with no edge, and NaN for an unobserved pair.

    Examples
    --------
    >>> pairs(nx.Graph([("a", "b", {"calls": 3}), ("b", "c", {"calls": 1})]), weight="calls")
      source target  tie
    0      a      b  3.0
    1      a      c  0.0
    2      b      c  1.0
    """
    from netlab.ergm.terms.attributes import pair_matrices
    from netlab.ergm.terms.stack import Stack

    network = Network.of(graph)
    i, j = _ends(network)
    nodes = pd.Series(network.nodes).to_numpy()
    columns = [("source", nodes[i]), ("target", nodes[j])]
    columns.append(("tie", _values(graph, network, weight)[i, j]))
    for name in dict.fromkeys(name for row in graph.nodes.values() for name in row):
        values = pd.Series([row.get(name) for row in graph.nodes.values()])
        for end, rows in [("source", i), ("target", j)]:
            if values.notna().to_numpy()[rows].any() and name != "bipartite":
                columns.append((f"{name}_{end}", values.iloc[rows].array))
    for name, value in graph.graph.items():
        square = getattr(value, "shape", None) == (network.n, network.n)
        if isinstance(value, nx.Graph | pd.DataFrame) or square:
            columns.append((name, pair_matrices(Stack.of(graph), name, None)[0][i, j]))
    names = pd.Index([name for name, _ in columns])
    if names.has_duplicates:
        repeated = listing(names[names.duplicated()])
        raise ValueError(f"Two columns would be called {repeated}. Rename the one in graph.graph.")
    return pd.DataFrame(dict(columns))


@dataclass(frozen=True, repr=False)
class QAP(Result):
    """A least-squares fit to pairs, with each term's ``t`` and its ``permuted`` values."""

    coef: pd.Series
    t: pd.Series
    permuted: pd.DataFrame
    r_squared: float
    observed_pairs: int
    notes: list[str]

    def summary(self) -> pd.DataFrame:
        """Return each estimate, its t statistic, and its one-sided and two-sided p-values.

        ``p`` is the share of relabellings with a t at least as far from 0 as the one observed.
        The observed labelling counts as one of them. The intercept has no test.
        """

        def share(permuted: pd.DataFrame, t: pd.Series) -> pd.Series:
            as_great = permuted.gt(t) | np.isclose(permuted, t, rtol=1e-7)
            return (as_great.sum() + 1) / (len(permuted) + 1)

        tests = {
            "t": self.t,
            "p_greater": share(self.permuted, self.t),
            "p_less": share(-self.permuted, -self.t),
            "p": share(self.permuted.abs(), self.t.abs()),
        }
        return pd.DataFrame({"estimate": self.coef, **tests}, self.coef.index)

    def plot(self, term: str | None = None, ax: Any = None) -> Any:
        """Draw one term's t against its permuted values. The default is the first term."""
        from netlab.plots.charts import distribution
        from netlab.plots.style import literal

        term = self.t.index[0] if term is None else term
        if term not in self.t:
            raise ValueError(f"There is no test of {term!r}. {suggestion(term, self.t.index)}")
        return distribution(
            self.permuted[term], self.t[term], xlabel=f"t of {literal(term)}", ax=ax
        )

    def _title(self) -> str:
        return (
            f"Least squares on {self.observed_pairs:,} pairs, "
            f"tested by {len(self.permuted):,} relabellings of the nodes (QAP)"
        )

    def _notes(self) -> list[str]:
        return [f"R-squared is {self.r_squared:.3f}. Judge t by p, not against 2.", *self.notes]


def qap(
    graph: nx.Graph, formula: str, *, weight: str | None = None, n: int = 999, seed: Seed = None
) -> QAP:
    """Regress the ties on pair covariates by least squares, and test each by relabelling nodes.

    Each covariate in turn is replaced by its residuals from the others. Their rows and columns
    are permuted together, within each mode, and its t statistic is computed again with the others
    in the model. This is the double semi-partialling of Dekker, Krackhardt and Snijders (2007).
    With one covariate it is Mantel's test. Unobserved pairs are left out of every regression.

    Parameters
    ----------
    formula
        ERGM terms that depend only on a pair's two nodes, such as ``edgecov``, ``absdiff``,
        ``nodematch`` or ``sender``. There is always an intercept, so ``edges`` is optional.
    weight
        The edge attribute that holds the value of a tie, as in ``pairs``.
    n
        The number of relabellings.

    Examples
    --------
    >>> from netlab.datasets import florentine
    >>> business = florentine("business")
    >>> business.graph["marriage"] = florentine("marriage")
    >>> result = qap(business, "edgecov('marriage') + absdiff('wealth')", seed=1)
    >>> result.summary().loc["edgecov.marriage", ["estimate", "p"]].round(2).tolist()
    [0.36, 0.0]
    """
    whole_number("n, the number of relabellings,", n)
    network = Network.of(graph)
    i, j = _ends(network)
    names, x = _covariates(graph, formula, np.column_stack([i, j]))
    y = _values(graph, network, weight)[i, j]
    seen = ~np.isnan(y)
    regression = _Regression(x[seen], y[seen], names)

    # Covariates are known for unobserved pairs too, so a relabelling can draw on every pair.
    residuals = np.asfortranarray(_partialled(*np.linalg.qr(_centred(x))))
    row = np.zeros((network.n, network.n), np.int32)
    row[j, i] = np.arange(len(i))  # An undirected pair has one row, whichever way it is met.
    row[i, j] = np.arange(len(i))
    i, j = i[seen], j[seen]
    modes = [np.arange(network.n)]
    if network.mode is not None:
        modes = [np.flatnonzero(network.mode == mode) for mode in (0, 1)]
    rng, label, permuted = np.random.default_rng(seed), np.arange(network.n), []
    for _ in progress_bar("Relabelling", range(n)):
        for members in modes:
            label[members] = rng.permutation(members)
        moved = row.take(label[i] * network.n + label[j])
        # Each column stays together in memory, where its sums are several times as quick.
        permuted.append(regression.t(residuals.T.take(moved, axis=1).T))

    slopes = regression.slopes
    intercept = y[seen].mean() - x[seen].mean(axis=0) @ slopes
    notes = ["Edge weights are ignored: pass weight= to use them."] * (
        network.weighted and not weight
    )
    if not seen.all():
        notes.append(f"{(~seen).sum():,} of {len(seen):,} pairs are unobserved.")
    return QAP(
        pd.Series([intercept, *slopes], ["Intercept", *names]),
        pd.Series(regression.t(residuals[seen]), names),
        pd.DataFrame(permuted, columns=names),
        regression.r_squared,
        int(seen.sum()),
        notes,
    )


class _Regression:
    """Least squares with an intercept, ready to try a stand-in for each covariate.

    To adjust a vector for every covariate but the kth, adjust it for them all and give back its
    part along ``own[:, k]``, the direction that only the kth has. One QR then serves every test.
    """

    def __init__(self, x: np.ndarray, y: np.ndarray, names: list[str]) -> None:
        self.df = len(y) - len(names) - 1
        if self.df < 1:
            raise ValueError(f"{len(y)} observed pairs are too few for {len(names) + 1} estimates.")
        if np.ptp(y) == 0:
            raise ValueError(f"Every observed pair has the value {y[0]:g}: nothing varies.")
        self.basis, r = np.linalg.qr(_centred(x))
        if (spare := np.abs(r.diagonal()) <= NEGLIGIBLE * np.linalg.norm(x, axis=0)).any():
            raise ValueError(
                f"{names[spare.argmax()]} is constant, or follows from the terms before it, on "
                "the observed pairs. Leave it out."
            )
        self.own, y = np.asfortranarray(_partialled(self.basis, r)), _centred(y)
        self.slopes = solve_triangular(r, self.basis.T @ y)
        errors = y - self.basis @ (self.basis.T @ y)
        self.r_squared = float(1 - errors @ errors / (y @ y))
        if self.r_squared > 1 - NEGLIGIBLE:
            raise ValueError(
                "The terms fit every pair exactly. Is one of them the ties themselves?"
            )
        self.outcomes = errors[:, None] + self.own * (y @ self.own)
        self.outcomes /= np.linalg.norm(self.outcomes, axis=0)

    def t(self, e: np.ndarray) -> np.ndarray:
        """Return the t statistic of each column of e, were it to stand in for that covariate."""
        # All that e meets below is centred, so its own mean matters only to its length.
        squares = _dots(e, e) - e.sum(axis=0) ** 2 / len(e)
        squares += _dots(self.own, e) ** 2 - ((self.basis.T @ e) ** 2).sum(axis=0)
        # A stand-in that the other covariates explain entirely is evidence of nothing.
        lengths = np.sqrt(np.where(squares > NEGLIGIBLE, squares, np.inf))
        correlation = _dots(self.outcomes, e) / lengths
        return correlation * np.sqrt(self.df / np.maximum(1 - correlation**2, NEGLIGIBLE))


def _partialled(q: np.ndarray, r: np.ndarray) -> np.ndarray:
    """Return each column of QR less its regression on the others, scaled to length 1."""
    residuals = solve_triangular(r, q.T).T
    return residuals / np.linalg.norm(residuals, axis=0)


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=0)


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vecdot(a.T, b.T)


def _covariates(graph: nx.Graph, formula: str, ends: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Return the names and the values of a formula's change statistics, without ``edges``."""
    from netlab.ergm.kernel.changes import MUTUAL
    from netlab.ergm.model import Model

    model = Model(graph, formula)
    for term in model.terms:
        if term.offset:
            raise ValueError(f"qap takes no offset, such as {term.names[0]}.")
        if any(part.kind >= MUTUAL for part in term.parts):
            raise ValueError(
                f"{term.names[0]} depends on other ties, and qap takes only terms that depend on "
                "a pair's two nodes. netlab.ergm.fit() models dependence between ties."
            )
    if not (kept := [k for k, name in enumerate(model.names) if name != "edges"]):
        raise ValueError("The formula needs a term to test, such as absdiff('age').")
    if len(ends) * model.p > MOST_ENTRIES:
        raise ValueError(
            f"{len(ends):,} pairs times {model.p:,} statistics is over the limit, {MOST_ENTRIES:,}."
        )
    return [model.names[k] for k in kept], model.changes(ends, ends[:0])[:, kept]


def _ends(network: Network) -> tuple[np.ndarray, ...]:
    """Return the two ends of every pair that could be tied."""
    if max(network.pairs, network.n**2 // 10) > MOST_PAIRS:
        raise ValueError(
            f"{network.n:,} nodes and {network.pairs:,} pairs are too many to list. The limits "
            f"are {int((10 * MOST_PAIRS) ** 0.5):,} and {MOST_PAIRS:,}."
        )
    if network.mode is not None:
        return np.nonzero(network.mode[:, None] < network.mode)
    different = ~np.eye(network.n, dtype=bool)
    return np.nonzero(different if network.directed else np.triu(different))


def _values(graph: nx.Graph, network: Network, weight: Hashable | None) -> np.ndarray:
    """Return the matrix of the ties' values, with NaN for the unobserved pairs."""
    y = np.zeros((network.n, network.n))
    if weight is None:
        y[tuple(network.edges.T)] = 1
    else:
        known = dict.fromkeys(name for *_, data in graph.edges(data=True) for name in data)
        if known.keys().isdisjoint([weight]) and graph.size():
            raise ValueError(f"No edge has the attribute {weight!r}. {suggestion(weight, known)}")
        number = {node: i for i, node in enumerate(graph)}
        for u, v, data in graph.edges(data=True):
            value = data.get(weight, "absent")
            blank = value is None or value is pd.NA
            if not blank and (not isinstance(value, Real | np.bool_) or abs(value) == np.inf):
                raise ValueError(
                    f"The {weight!r} of the edge {(u, v)} is {value}. Give it a finite number, or "
                    "None if the pair was not observed."
                )
            y[number[u], number[v]] = np.nan if blank else value
    y[tuple(network.unobserved.T)] = np.nan
    return y if network.directed else y + y.T
