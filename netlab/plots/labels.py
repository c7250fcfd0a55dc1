"""Fit names into a figure, along an axis or beside points. Lengths are in printer's points."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from netlab.plots.style import INK, literal

SIZE = 9  # of a label beside a point
LETTER = 0.58  # the width of an average letter, in units of its size


def room(ax: Axes) -> np.ndarray:
    """Return the width and height of the Axes."""
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def wrapped(name: object, letters: int = 24, lines: int = 4) -> str:
    """Break a long name into lines. If it needs too many, keep its start and its end.

    >>> wrapped("Ministry of Silly Walks, room 12", letters=16, lines=1)
    'Ministry…room 12'
    """
    text = str(name)
    rows = textwrap.wrap(text, letters) if len(text) > letters else [text]
    if len(rows) > lines:
        half = (letters - 1) // 2
        rows = [*rows[: lines - 1], f"{' '.join(rows[lines - 1 :])[: half + 1]}…{text[-half:]}"]
    return literal("\n".join(rows))


def name_ticks(
    ax: Axes,
    axis: str,
    names: Iterable[object],
    places: ArrayLike | None = None,
    size: float = 9.5,
) -> None:
    """Write names along the "x" or "y" axis: wrapped, turned, shrunk or thinned until they fit."""
    texts = list(map(str, names))
    places = np.arange(len(texts)) if places is None else np.asarray(places)
    length = 1.12 * room(ax)["xy".index(axis)]  # The figure's layout will narrow its margins.
    slot, ticks = length / max(len(texts), 1), getattr(ax, f"{axis}axis")
    if axis == "x":
        across = slot / (LETTER * size)  # letters to a name, if they are evenly spread
        widths = np.array([max(map(len, text.split("\n"))) for text in texts])
        apart = np.diff(places) * (len(texts) - 1) / (np.ptp(places) if len(texts) > 1 else 1)
        if ((widths[1:] + widths[:-1]) / 2 <= across * apart).all():
            ticks.set_ticks(places, list(map(literal, texts)), size=size)
            return
        if max(len(word) for word in " ".join(texts).split()) <= (across := across * apart.min()):
            ticks.set_ticks(places, [wrapped(text, int(across), 6) for text in texts], size=size)
            return
    else:  # names stand in place of a scale
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
    lines = max(int(slot / 10), 1)
    letters = 24 if axis == "x" else 36 if lines > 1 else 52
    step = 1 if slot >= 7 else int(np.ceil(12 / slot))
    texts = [wrapped(text, letters, lines) for text in texts[::step]]
    lines = 1 + max((text.count("\n") for text in texts), default=0)
    size = min(size, 0.8 * step * slot / lines**1.2)
    ticks.set_ticks(places[::step], texts, size=size, rotation=90 * (axis == "x"))


def name_points(
    ax: Axes,
    names: Mapping[int, object],
    points: np.ndarray,
    diameters: np.ndarray,
    edges: np.ndarray | None = None,
) -> None:
    """Put the name of each numbered point where it covers least, with a line to it if far off."""
    ax.autoscale_view()
    page = extent = room(ax)
    if ax.get_aspect() == 1:  # The data will fill one direction only.
        spans = np.array(ax.viewLim.size)
        extent = spans * np.min(page / np.abs(spans))
    # Places are complex numbers, measured from the centre of the Axes.
    on_page = ((ax.transScale + ax.transLimits).transform(points) - 0.5) * extent @ [1, 1j]
    ink, darkness = on_page, np.ones(len(points))
    if edges is not None:  # Ten dots stand for an edge, and are as bad to cover as one point.
        tails, heads = on_page[edges[:500].T]
        dots = np.linspace(tails, heads, 12)[1:-1].ravel()
        ink, darkness = np.append(ink, dots), np.append(darkness, np.full(len(dots), 0.1))
    # The places to try: eight sides, at each of five distances.
    sides = np.tile(np.exp(0.25j * np.pi * np.array([2, 6, 0, 4, 1, 3, 5, 7])), 5)
    gaps = np.repeat([0, 16, 32, 52, 76], 8)
    signs = np.sign(xy(sides).round(3))
    taken = np.empty((0, 2, 2))  # the centre and half-size of each name so far
    for i, name in names.items():
        text = wrapped(name)
        rows = text.split("\n")
        half = SIZE * np.array([LETTER * max(map(len, rows)), 1.15 * len(rows)]) / 2
        shifts = xy(sides * (diameters[i] / 2 + 2 + gaps)) + signs * half
        centres = xy(on_page[i]) + shifts
        near = np.abs(ink - on_page[i]) < 90 + diameters[i] + 2 * np.hypot(*half)
        near[i] = False
        # A place costs more for the ink under it, the names it meets and its reach off the page.
        under = (np.abs(xy(ink[near]) - centres[:, None]) < half + [4, 6]).all(axis=2)
        clashes = (np.abs(taken[:, 0] - centres[:, None]) < half + taken[:, 1]).all(axis=2)
        outside = (np.abs(centres) + half - page / 2 - 8).clip(0).sum(axis=1)
        cost = 12 * np.log1p(under @ darkness[near]) + 100 * clashes.sum(axis=1) + 4 * outside
        lost = np.sum(np.abs(on_page - on_page[i]) < 15) > 15  # in a crowd, so it needs a line
        best = np.argmin(cost + 1.5 * gaps + 1000 * lost * (gaps == 0))
        taken = np.append(taken[-200:], [[centres[best], half]], axis=0)
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": SIZE}
        style["bbox"] = {"fc": "white", "ec": "none", "alpha": 0.7, "pad": 0.5}
        if gaps[best]:
            style["arrowprops"] = {"arrowstyle": "-", "color": INK, "lw": 0.6, "shrinkA": 0}
        ax.annotate(text, points[i], shifts[best], textcoords="offset points", **style)


def xy(points: np.ndarray) -> Any:
    """Turn complex numbers into pairs (x, y)."""
    return np.stack([points.real, points.imag], axis=-1)
