"""Pictures of a graph: nodes and edges, or the adjacency matrix."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, is_color_like, to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.path import Path

from netlab.errors import listing, suggestion
from netlab.graphs import second_mode, ties_only
from netlab.plots.labels import SIZE, name_points, name_ticks, room, wrapped, xy
from netlab.plots.layouts import numbered_edges, places
from netlab.plots.style import BLUE, COLOURS, GREY, INK, LIGHT, ORANGE, literal, panels

__all__ = ["adjacency", "network"]

SQUARE = Path(0.9 * (Path.unit_rectangle().vertices - 0.5), closed=True)  # type: ignore[operator]
BRIGHTNESS = [0.3, 0.59, 0.11]  # of red, green and blue, to the eye
MOST_CELLS = 400  # along a side of a matrix's image


def network(
    graph: nx.Graph,
    pos: Mapping[Any, Any] | None = None,
    *,
    colour: Any = BLUE,
    size: Any = None,
    labels: bool | Iterable[Hashable] | None = None,
    highlight: Iterable[Hashable] | None = None,
    highlight_edges: Iterable[tuple[Hashable, Hashable]] | None = None,
    legend: bool = True,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a graph, with arrowheads if it is directed, and squares for a second mode.

    Parameters
    ----------
    pos
        A place (x, y) for each node. The default is ``layout(graph)``.
    colour
        One colour, the name of a node attribute, or a value for each node (a dict, a Series or a
        list). Categories get a legend, numbers a colour bar, and colours are used as they are.
    size
        A diameter in points, or an attribute or a value for each node, shown as area.
    labels
        True, False, the nodes to label, an attribute's name, or a dict from node to text. By
        default the nodes of a graph of up to 30 are labelled, if there is room.
    highlight, highlight_edges
        Nodes and edges to pick out in orange. Nodes coloured by a value get a ring.

    Examples
    --------
    >>> club = nx.karate_club_graph()
    >>> ax = network(club, colour="club", size=dict(club.degree), labels=[0, 33])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['Mr. Hi', 'Officer']
    """
    _require_graph(graph)
    graph, ax = ties_only(graph), ax or panels(height=4.2)
    ax.set_axis_off()
    if title is not None:
        ax.set_title(title)
    if not (n := len(graph)):
        return ax
    points, edges, side = places(graph, pos), numbered_edges(graph), room(ax).min()
    # The usual diameter, in points. A name of two letters goes inside a node of 9 or more.
    usual = np.clip(0.3 * side / np.sqrt(n), 2, 17)
    if labels is None:  # Names may take up a quarter of the picture.
        covered = 0.8 * SIZE**2 * sum(len(str(node)) for node in graph)
        labels = n <= 30 and usual >= 9 and covered < side**2 / 4
    texts = _texts(graph, labels)
    inside = size is None and usual >= 9 and all(len(text) <= 2 for text in texts.values())
    diameters = _diameters(graph, size, max(usual, 16) if texts and inside else usual)

    wanted = set() if highlight is None else set(_several(graph, highlight))
    chosen, second = np.array([node in wanted for node in graph]), second_mode(graph)
    rims, rim_widths = to_rgba_array(["white"] * n), np.minimum(diameters / 12, 1)
    if _is_one_colour(graph, colour):
        fills = to_rgba_array([colour] * n)
        fills[second & (colour == BLUE)], fills[chosen] = to_rgba(GREY), to_rgba(ORANGE)
    else:  # The fill shows a value, so a chosen node gets a ring.
        fills = _fills(ax, _values(graph, colour), legend)
        rims[chosen], rim_widths[chosen] = to_rgba(INK), 1.8

    _draw_edges(ax, graph, edges, points @ [1, 1j], diameters, highlight_edges)
    order = np.arange(n)
    if n > 200:  # Nodes will overlap, so the chosen, the large and the hubs go on top.
        order = np.lexsort([np.bincount(edges.ravel(), minlength=n), diameters, chosen])
    dots: dict[str, Any] = {"c": fills[order], "ec": rims[order], "lw": rim_widths[order]}
    drawn = ax.scatter(
        points[order, 0], points[order, 1], diameters[order] ** 2, clip_on=False, **dots
    )
    if second.any():
        drawn.set_paths([SQUARE if square else drawn.get_paths()[0] for square in second[order]])
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.04 + diameters.max() / side / 2 + 0.05 * (bool(texts) and not inside))
    if inside:
        for i, text in texts.items():
            ink = INK if fills[i, :3] @ BRIGHTNESS > 0.55 else "white"
            x, y = points[i]
            ax.text(x, y, literal(text), color=ink, ha="center", va="center_baseline", size=SIZE)
    elif texts:
        name_points(ax, texts, points, diameters, edges)
    return ax


def adjacency(
    graph: nx.Graph,
    *,
    order: str | Iterable[Hashable] | None = None,
    labels: bool | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the adjacency matrix: the cell in row i and column j is dark when i is tied to j.

    ``order`` lists the nodes to show, or names an attribute to sort them by. Unobserved pairs
    are grey. Past 400 nodes a cell stands for a block of pairs, and is dark if any is tied.

    ``labels`` says whether to name the rows and columns.

    >>> adjacency(nx.DiGraph([("a", "b")])).images[0].get_array().tolist()
    [[0.0, 1.0], [0.0, 0.0]]
    """
    _require_graph(graph)
    graph, ax = ties_only(graph), ax or panels(height=4.2)
    groups = _values(graph, order).sort_values(kind="stable") if isinstance(order, str) else None
    nodes = list(groups.index if groups is not None else graph if order is None else order)
    if strangers := [node for node in nodes if node not in graph]:
        raise ValueError(f"order names {listing(strangers)}, which the graph does not have.")
    n = max(len(nodes), 1)
    side = min(n, MOST_CELLS)
    cell = {node: i * side // n for i, node in enumerate(nodes)}
    image = np.zeros((side, side))
    for shade, pairs in [(0.5, graph.graph.get("unobserved", ())), (1, graph.edges())]:
        for u, v in pairs:
            if u in cell and v in cell:
                image[cell[u], cell[v]] = shade
    image = image if graph.is_directed() else np.maximum(image, image.T)
    shades, ends = ListedColormap(["#f3f5f7", "#b4bdc6", BLUE]), (-0.5, n - 0.5)
    ax.imshow(image, shades, vmin=0, vmax=1, extent=(*ends, *ends[::-1]), interpolation="nearest")
    if n <= 40:
        _rule(ax, np.arange(n - 1) + 0.5, ends, "white")
    ticks, names = np.arange(0), []
    if labels or (labels is None and n <= 30 and groups is None):
        ticks, names = np.arange(len(nodes)), nodes
    elif groups is not None and groups.nunique() <= 20:
        sizes = groups.groupby(groups, sort=False, dropna=False).size()
        _rule(ax, sizes.to_numpy().cumsum()[:-1] - 0.5, ends, GREY)
        if labels is None:
            ticks, names = sizes.cumsum() - sizes / 2 - 0.5, list(sizes.index)
    ax.apply_aspect()
    rows = columns = list(map(str, names))
    if any(len(name) > 16 for name in rows):  # Too long to write twice, so they are numbered.
        ax.set_anchor("W")
        columns = [str(k + 1) for k in range(len(rows))]
        rows = [f"{name} ({k})" for name, k in zip(rows, columns, strict=True)]
    size = min(9.5, 0.8 * room(ax).min() / max(len(rows), 1))
    name_ticks(ax, "x", columns, ticks, max(size, 6))
    name_ticks(ax, "y", rows, ticks, max(size, 6))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if title is not None:
        ax.set_title(title)
    return ax


def _require_graph(graph: Any) -> None:
    if not isinstance(graph, nx.Graph):
        raise ValueError(
            f"Expected a networkx graph, not {type(graph).__name__}. A sample has one as .graph, "
            "and netlab.read_network() makes one from a file, a table or a matrix."
        )


def _is_one_colour(graph: nx.Graph, colour: Any) -> bool:
    """Tell "red" from an attribute's name. If it is both, such as "tan", the attribute wins."""
    if not (isinstance(colour, str | tuple) and is_color_like(colour)):
        return False
    return not any(colour in data for _, data in graph.nodes(data=True))


def _several(graph: nx.Graph, nodes: Any) -> Iterable[Hashable]:
    """Let one node stand for a list of one."""
    return [nodes] if isinstance(nodes, str) or nodes in graph else nodes


def _rule(ax: Axes, places: np.ndarray, ends: tuple[float, float], colour: str) -> None:
    ax.hlines(places, *ends, colour, lw=0.7)
    ax.vlines(places, *ends, colour, lw=0.7)


def _values(graph: nx.Graph, source: Any) -> pd.Series:
    """Read a value for each node from an attribute's name, a mapping or a list."""
    name = source if isinstance(source, str) else getattr(source, "name", None)
    if isinstance(source, str):
        source = nx.get_node_attributes(graph, name)
        if not source:
            known = {key for _, data in graph.nodes(data=True) for key in data}
            raise ValueError(f"The nodes have no attribute {name!r}. {suggestion(name, known)}")
    values = list(map(source.get, graph) if hasattr(source, "get") else source)
    if len(values) != len(graph):
        raise ValueError(f"Give a value for each of the {len(graph)} nodes, not {len(values)}.")
    return pd.Series(values, pd.Index(list(graph), tupleize_cols=False), name=name)


def _texts(graph: nx.Graph, labels: Any) -> dict[int, str]:
    if isinstance(labels, bool | np.bool_):
        labels = list(graph) if labels else []
    elif isinstance(labels, str) and labels not in graph:
        labels = _values(graph, labels).dropna()
    if not isinstance(labels, dict | pd.Series):
        labels = {node: node for node in _several(graph, labels)}
    return {i: str(labels[node]) for i, node in enumerate(graph) if node in labels}


def _diameters(graph: nx.Graph, size: Any, usual: float) -> np.ndarray:
    if size is None or isinstance(size, int | float | np.number):
        return np.full(len(graph), size or usual, float)
    values = _values(graph, size).fillna(0)
    if not pd.api.types.is_numeric_dtype(values) or not values.between(0, np.inf, "left").all():
        raise ValueError("Sizes must be finite numbers, 0 or more. Show other values by colour=.")
    areas = values.to_numpy(float) / (values.max() or 1)
    return np.maximum(np.sqrt(areas) * max(1.6 * usual, 12), 0.4 * usual)


def _fills(ax: Axes, values: pd.Series, legend: bool) -> np.ndarray:
    """Turn values into colours, and draw their key."""
    title = None if values.name is None else wrapped(values.name)
    colours = (isinstance(v, str) and len(v) > 1 and is_color_like(v) for v in values)
    if title is None and all(colours):
        return to_rgba_array(list(values))
    levels = sorted(values.dropna().unique(), key=lambda v: (isinstance(v, str), v))
    numbers = pd.api.types.is_numeric_dtype(values)
    if numbers and (len(levels) > len(COLOURS) or (values.dropna() % 1).any()):
        scale = mpl.cm.ScalarMappable(cmap=mpl.colormaps["viridis"].with_extremes(bad=LIGHT))
        fills = scale.to_rgba(np.ma.masked_invalid(values.to_numpy(float)))
        if legend:
            ax.figure.colorbar(scale, ax.inset_axes((1.01, 0.2, 0.025, 0.6)), label=title)
        return np.asarray(fills)
    if len(levels) > len(COLOURS):  # More hues than this cannot be told apart.
        levels = list(values.value_counts().index[: len(COLOURS) - 1])
    palette = dict(zip(levels, COLOURS, strict=False))
    key = [(wrapped(level, 28, 2), fill) for level, fill in palette.items()]
    if len(rest := values[~values.isin(levels)]):
        key.append(("missing" if rest.isna().all() else "other", LIGHT))
    if legend:
        dots = [Line2D([], [], ls="", marker="o", ms=8, color=fill) for _, fill in key]
        names = [name for name, _ in key]
        ax.legend(dots, names, title=title, loc="center left", bbox_to_anchor=(1, 0.5))
    return to_rgba_array([palette.get(value, LIGHT) for value in values])


def _draw_edges(
    ax: Axes,
    graph: nx.Graph,
    edges: np.ndarray,
    points: np.ndarray,
    diameters: np.ndarray,
    highlight: Any,
) -> None:
    """Draw each edge as a curve between two ``points``, which are complex numbers."""
    if not len(edges):
        return
    wanted = set() if highlight is None else {(u, v) for u, v, *_ in highlight}
    wanted |= set() if graph.is_directed() else {(v, u) for u, v in wanted}
    chosen = np.array([edge in wanted for edge in graph.edges()])
    edges, chosen = edges[np.argsort(chosen, kind="stable")], np.sort(chosen)  # Chosen on top.
    faint = np.clip(12 / np.sqrt(len(edges)), 0.1, 0.9)
    colours = np.where(chosen[:, None], to_rgba(ORANGE), to_rgba(GREY, faint))
    widths = (0.3 + faint) * np.where(chosen, 2, 1)

    tails, heads = points[edges.T]
    curves = np.column_stack([tails, heads])
    loops = edges[:, 0] == edges[:, 1]
    if graph.is_multigraph() or loops.any():  # Bow each repeat further out, and ring each loop.
        repeat = 1 + pd.DataFrame(edges).groupby([0, 1]).cumcount().to_numpy()[:, None]
        t = np.linspace(0, 1, 25)
        bow = 0.5j * (repeat // 2) * (-1) ** repeat * t * (1 - t)
        radius = 0.025 * (np.abs(points - points.mean()).max() or 1) * (2 + repeat)
        outward = np.exp(1j * np.angle(tails - points.mean()))[:, None]
        ring = loops[:, None] * radius * outward * (1 - np.exp(2j * np.pi * t))
        curves = tails[:, None] + (heads - tails)[:, None] * (t + bow) + ring
    ax.add_collection(LineCollection(list(xy(curves)), colors=colours, lw=widths, zorder=0.5))

    if graph.is_directed():  # An arrowhead is measured in points, back from its node's rim.
        heading = np.exp(1j * np.angle(heads - curves[:, -2]))[:, None]
        length = np.clip(0.6 * np.median(diameters), 2.5, 8)
        arrow = length * np.array([0, -1 + 0.35j, -1 - 0.35j]) - diameters[edges[:, 1:]] / 2
        place: dict[str, Any] = {"offsets": xy(heads), "offset_transform": ax.transData}
        arrows = PolyCollection(list(xy(arrow * heading)), [1], fc=colours, lw=0, **place)
        arrows.set(transform=mpl.transforms.IdentityTransform(), zorder=0.6)
        ax.add_collection(arrows, autolim=False)
