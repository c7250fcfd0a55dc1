"""Charts that many chapters need. Further keywords go to ``ax.set``: xlabel, title, ylim, ..."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from netlab.plots.labels import name_ticks, wrapped
from netlab.plots.style import BLUE, COLOURS, GREY, INK, ORANGE, SKY, panels

__all__ = ["bars", "curves", "degrees", "distribution", "intervals"]


def distribution(
    draws: ArrayLike | Mapping[str, ArrayLike] | pd.DataFrame,
    observed: float | None = None,
    *,
    label: str = "observed",
    bins: Any = None,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw a histogram of draws, or of several named sets, with a line at the observed value.

    Whole numbers get bars centred on them. ``bins`` is the number of bars, or their edges, and
    ``label`` names the line.

    >>> ax = distribution([1, 2, 2, 3], observed=5, xlabel="Triangles")
    >>> ax.patches[0].get_data().values.tolist()
    [0.25, 0.5, 0.25]
    """
    ax = ax or panels()
    sets = [(name, np.asarray(values, float).ravel(), c) for name, values, c in _named(draws)]
    pooled = np.concatenate([values for _, values, _ in sets])
    if not len(pooled := pooled[np.isfinite(pooled)]):
        raise ValueError("There is nothing to draw: none of the draws is a finite number.")
    if bins is None and not (pooled % 1).any():
        step = np.ptp(pooled) // 50 + 1
        bins = np.arange(pooled.min() - 0.5, pooled.max() + step, step)
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    bins = np.histogram_bin_edges(pooled, 30 if bins is None else bins)
    for name, values, colour in sets:
        shares = np.histogram(values, bins)[0] / len(values)
        fill = (colour, 0.45) if len(sets) > 1 else (SKY, 0.7)
        ax.stairs(shares, bins, fill=True, fc=fill, ec=colour, lw=1, label=name)
    ax.margins(y=0.15)
    if observed is not None:
        ax.axvline(observed, ymax=0.92, color=ORANGE if len(sets) == 1 else INK)
        ax.text(observed, 0.94, label, transform=ax.get_xaxis_transform(), ha="center")
    return _finish(ax, {"ylabel": "Share of draws", **settings})


def intervals(
    estimate: pd.Series | Mapping[Any, float],
    low: ArrayLike,
    high: ArrayLike,
    *,
    reference: float | None = 0,
    truth: ArrayLike | None = None,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw labelled estimates, a row each, with intervals from ``low`` to ``high``.

    ``estimate`` is a Series or a dict, whose labels name the rows. ``reference`` places a vertical
    line, and ``truth`` a cross in each row.

    >>> b = pd.Series({"edges": -2.0, "mutual": 1.5})
    >>> ax = intervals(b, b - 0.4, b + 0.4, xlabel="Log odds")
    """
    estimate = pd.Series(estimate)
    ax = ax or panels(height=min(1 + 0.28 * len(estimate), 9))
    rows = np.arange(len(estimate))

    def by_row(values: Any) -> np.ndarray:
        return pd.Series(values, index=estimate.index).to_numpy(float)

    if reference is not None:
        ax.axvline(reference, color=GREY, lw=1, ls="--")
    ax.hlines(rows, by_row(low), by_row(high), BLUE, lw=2 if len(rows) <= 40 else 0.7)
    ax.plot(estimate, rows, "o", color=BLUE, ms=6 if len(rows) <= 40 else 2)
    if truth is not None:
        ax.plot(by_row(truth), rows, "x", color=ORANGE, ms=7, mew=2, label="truth")
    name_ticks(ax, "y", estimate.index)
    return _finish(ax, {"ylim": (len(rows) - 0.4, -0.6), **settings})


def curves(
    x: ArrayLike,
    y: ArrayLike | Mapping[str, ArrayLike] | pd.DataFrame,
    *,
    band: tuple[ArrayLike, ArrayLike] | None = None,
    marker: str = "",
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw one curve, or several named ones that differ in colour and in dashes.

    ``y`` holds a value for each ``x``, or is a dict or DataFrame of such curves. ``marker`` is one
    of matplotlib's, such as "o", and ``band`` is a pair (low, high) to shade.

    >>> ax = curves([0, 1, 2], {"line": [0, 1, 2], "square": [0, 1, 4]}, xlabel="x")
    """
    ax = ax or panels()
    x = np.asarray(x)
    if band is not None:
        ax.fill_between(x, *band, color=SKY, alpha=0.3, lw=0)
    for (name, values, colour), dashes in zip(_named(y), cycle(["-", "--", "-.", ":"])):
        ax.plot(x, np.asarray(values), color=colour, ls=dashes, marker=marker, label=name)
    return _finish(ax, settings)


def bars(
    heights: pd.Series | pd.DataFrame | Mapping[Any, float],
    *,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw a bar for each label. The columns of a DataFrame stand side by side.

    ``heights`` is a Series, a dict or a DataFrame.

    >>> ax = bars({"mutual": 28, "asymmetric": 32, "null": 93}, ylabel="Dyads")
    """
    ax = ax or panels()
    table = heights if isinstance(heights, pd.DataFrame) else pd.Series(heights).to_frame("")
    places, width = np.arange(len(table)), 0.8 / table.shape[1]
    for k, (name, values, colour) in enumerate(_named(table)):
        x = places - 0.4 + (k + 0.5) * width
        if table.size <= 300:
            ax.bar(x, values, width, color=colour, label=name)
        else:  # A bar would be thinner than a line, and each is slow to draw.
            ax.vlines(x, 0, values, colour, lw=1, label=name)
    name_ticks(ax, "x", table.index)
    return _finish(ax, settings)


def degrees(
    graphs: nx.Graph | Mapping[str, nx.Graph],
    *,
    kind: str = "total",
    tail: bool = False,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw the distribution of the "total", "in" or "out" degree in one graph or several.

    ``graphs`` is one graph, or a dict of them by name, and ``kind`` chooses the degree.
    ``tail=True`` draws the share of vertices with each degree or more, on logarithmic axes.

    >>> degrees(nx.star_graph(3), tail=True).lines[0].get_xydata().tolist()
    [[1.0, 1.0], [3.0, 0.25]]
    """
    views = {"total": "degree", "in": "in_degree", "out": "out_degree"}
    named = {"": graphs} if isinstance(graphs, nx.Graph) else graphs
    if kind not in views or not all(hasattr(graph, views[kind]) for graph in named.values()):
        raise ValueError("kind must be 'total' or, for a directed graph, 'in' or 'out'.")
    sets = {name: [d for _, d in getattr(graph, views[kind])] for name, graph in named.items()}
    settings = {"xlabel": views[kind].replace("_", "-").capitalize(), **settings}
    if not tail:
        return distribution(sets, ax=ax, **{"ylabel": "Share of vertices", **settings})
    ax = ax or panels()
    for (name, values, colour), marker in zip(_named(sets), cycle("os^Dv")):
        degree, count = np.unique(values, return_counts=True)
        share = count[::-1].cumsum()[::-1] / len(values)
        ax.loglog(degree[degree > 0], share[degree > 0], marker, color=colour, ms=4, label=name)
    return _finish(ax, {"ylabel": "Share with this degree or more", **settings})


def _named(data: Any) -> list[tuple[str, Any, str]]:
    """Give one series, or each of several, its name in the legend and its colour."""
    series = data if isinstance(data, Mapping | pd.DataFrame) else {"": data}
    return [  # A legend leaves out a name that starts with an underscore.
        (" " * str(name).startswith("_") + wrapped(name, 45, 99), series[name], colour)
        for name, colour in zip(series, cycle(COLOURS))
    ]


def _finish(ax: Axes, settings: dict[str, Any]) -> Axes:
    ax.set(**settings)
    if ax.get_legend_handles_labels()[0]:
        ax.legend()
    return ax
