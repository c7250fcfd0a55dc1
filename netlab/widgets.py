"""``explore()``: a figure with controls, in Lab, in the book and on paper.

The variable ``NETLAB_WIDGETS`` chooses what a call displays:

- unset: a live widget, which asks the kernel for each new picture. Without its kernel, as in a
  notebook opened the next day, the first picture stands in for it.
- ``frames``: HTML that holds every picture and needs no kernel, with a still for print.
- ``still``: the first picture alone.

A redraw is quick because the figure is drawn once (its margins and empty Axes are made
beforehand), travels as a small palette PNG, and is never asked for twice. While a control has the
mouse or the focus, the positions next to it are drawn ahead. The browser's half is widgets.js.
"""

import gc
import inspect
import json
import os
import sys
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from io import BytesIO
from itertools import islice
from math import isfinite, prod
from numbers import Real
from operator import getitem
from types import FunctionType
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox
from PIL import Image

from netlab.errors import listing, suggestion
from netlab.plots.style import HEIGHT, INK, WIDTH, literal

__all__ = ["control", "explore"]

DPI = 144
SPARE_TICKS = 10  # as many as matplotlib puts on a linear axis
MOST_FRAMES = 60
MOST_VALUES = 10_000
# Lab shows an error for a widget whose kernel has gone. This output comes just after the widget's,
# and takes its place unless the widget is live. Other programs keep it hidden.
STAND_IN = """\
<div class="netlab-saved tex2jax_ignore mathjax_ignore" style="display: none; max-width: 730px">
<img src="data:image/png;base64,{png}" alt="{description}">
<p style="text-align: center">{caption}<br>
<b>To use the controls, run the cells above and then this one.</b></p></div>
<style>
.jp-OutputArea-child:not(:has(.netlab-live)) + * .netlab-saved {{ display: block !important; }}
.jp-OutputArea-child:not(:has(.netlab-live)):has(+ * .netlab-saved),
.jp-OutputArea-child:has(.netlab-live) + .jp-OutputArea-child:has(.netlab-saved) {{ display: none }}
</style>"""

type Position = tuple[int, ...]  # Which value each control is at.
type Outputs = list[tuple[dict[str, Any], dict[str, Any]]]  # Jupyter's data and metadata for each


@dataclass(frozen=True)
class Control:
    """The values that one argument can take, and how each is written."""

    values: list[Any]
    texts: list[str]
    slider: bool
    label: str | None
    start: Any


def control(values: Iterable[Any], label: str | None = None, start: Any = None) -> Control:
    """Describe a control of ``explore``, to give it a label or a starting value.

    ``values`` that are numbers make a slider. Anything else makes buttons, as does a dict from
    text to value. ``label`` replaces the argument's name, and ``start`` its default.

    >>> control(np.linspace(0, 0.3, 4), "Edge probability", start=0.1).texts
    ['0', '0.1', '0.2', '0.3']
    """
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"A control needs a list of values, such as range(10), not {values!r}.")
    items = list(islice(values, MOST_VALUES + 1))
    if not 0 < len(items) <= MOST_VALUES:
        raise ValueError(f"A control needs from 1 to {MOST_VALUES:,} values.")
    if isinstance(values, Mapping):
        return Control(list(values.values()), list(map(str, items)), False, label, start)
    items = [item.item() if isinstance(item, np.generic) else item for item in items]
    slider = all(isinstance(item, Real) and not isinstance(item, bool) for item in items)
    if slider and len(items) > 2:  # np.arange(-0.3, 0.4, 0.1) holds 5.6e-17 where it means 0.
        noise = 1e-9 * sorted(map(abs, items))[1]
        items = [0.0 if type(x) is float and abs(x) < noise else x for x in items]
    items = [float(f"{x:.12g}") if type(x) is float else x for x in items]
    texts = [f"{x:.4g}" if type(x) is float and abs(x) < 1000 else str(x) for x in items]
    if len(set(texts)) < len(texts):
        texts = list(map(str, items))
    return Control(items, [text.removesuffix(".0") for text in texts], slider, label, start)


def explore(function: Callable[..., Any], /, **controls: Iterable[Any] | Control) -> None:
    """Display a figure that is redrawn as its controls move.

    Parameters
    ----------
    function
        Draws one picture. Each parameter that has neither a control nor a default receives an
        empty Axes, side by side. A string that it returns is shown under the picture, and its
        docstring describes the picture to screen readers. It must give the same picture for the
        same values, so seed what is random. It sees variables as they are now, even if later
        cells reuse their names.
    controls
        The values of each argument: a list, range, array, dict or ``control(...)``. A control
        starts at the parameter's default, if it has one. In the book, long sliders are thinned
        to leave at most 60 pictures.

    Examples
    --------
    >>> def wave(ax, frequency=2):
    ...     "A sine wave."
    ...     x = np.linspace(0, 1, 200)
    ...     ax.plot(x, np.sin(2 * np.pi * frequency * x))
    ...     return f"One cycle takes {1 / frequency:.2f} seconds."
    >>> explore(wave, frequency=range(1, 6))
    {...}
    """
    from IPython.display import display

    modes = {"": _live, "frames": _frames, "still": _still}
    if (mode := os.environ.get("NETLAB_WIDGETS", "")) not in modes:
        raise ValueError(f"NETLAB_WIDGETS is {mode!r}. Unset it, or use 'frames' or 'still'.")
    explorer = Explorer(function, controls)
    for data, metadata in modes[mode](explorer):
        metadata = {"image/png": {"width": round(100 * WIDTH)}, **metadata}
        display({"text/plain": explorer.description, **data}, raw=True, metadata=metadata)


class Explorer:
    """A drawing function and its controls: turns a position into a picture."""

    def __init__(self, function: Callable[..., Any], controls: Mapping[str, Any]) -> None:
        parameters = inspect.signature(function).parameters
        for name in controls.keys() - parameters.keys():
            raise ValueError(f"The function has no {name!r}. {suggestion(name, parameters)}")
        defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
        self.panels = [name for name in parameters if name not in {*controls, *defaults}]
        if not self.panels or not controls:
            raise ValueError(
                "explore needs an Axes to draw on and a control. Write def draw(ax, p): ..., "
                "then explore(draw, p=[0.1, 0.2])."
            )
        self.function = _as_it_stands(function)
        self.description = " ".join((function.__doc__ or "An interactive figure.").split())
        self.controls = {
            k: c if isinstance(c, Control) else control(c) for k, c in controls.items()
        }
        self.labels = [c.label or name.replace("_", " ") for name, c in self.controls.items()]
        self.start = tuple(_start(name, c, defaults.get(name)) for name, c in self.controls.items())
        self.boxes: list[Bbox] = []
        self.spare: Figure | None = None

    def empty_figure(self) -> Figure:
        """Make a figure with an Axes for each panel."""
        margins = "none" if self.boxes else ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06)
        figure = Figure((WIDTH, HEIGHT), DPI, layout=margins)  # type: ignore[arg-type]
        FigureCanvasAgg(figure)
        figure.subplots(1, len(self.panels))
        for ax, box in zip(figure.axes, self.boxes, strict=False):
            ax.set_position(box)
            for axis in ax.xaxis, ax.yaxis:  # Made now, while nobody waits, and not in the drawing.
                axis.get_major_ticks(SPARE_TICKS)
        return figure

    def figure(self, position: Position) -> tuple[Figure, str]:
        """Call the function on a new figure, so that no picture depends on the one before."""
        figure, self.spare = self.spare or self.empty_figure(), None
        axes = figure.axes
        values = {k: c.values[i] for (k, c), i in zip(self.controls.items(), position, strict=True)}
        open_before = plt.get_fignums()
        note = self.function(**dict(zip(self.panels, axes, strict=True)), **values)
        if plt.get_fignums() != open_before and not any(ax.has_data() for ax in axes):
            raise ValueError(
                f"The function drew on a figure of its own. Use {self.panels[0]}.plot(...) "
                f"for plt.plot(...), and pass ax={self.panels[0]} to whatever else draws."
            )
        return figure, note if isinstance(note, str) else ""

    def caption(self, note: str) -> str:
        """Describe the starting picture, where there are no controls to show its values."""
        rows = zip(self.labels, self.controls.values(), self.start, strict=True)
        return "; ".join(f"{label}: {c.texts[i]}" for label, c, i in rows) + f". {note}"

    def fix_margins(self) -> None:
        """Find margins that suit the start and both ends, and keep them for every picture."""
        last = tuple(len(c.values) - 1 for c in self.controls.values())
        extents = []
        for position in {self.start, (0,) * len(last), last}:
            figure, _ = self.figure(position)
            if len(figure.axes) != len(self.panels):
                return  # With a colour bar or a twin axis, each picture is laid out afresh.
            figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
            extents.append([ax.get_position(original=True).extents for ax in figure.axes])
        low, high = np.max(extents, axis=0)[:, :2], np.min(extents, axis=0)[:, 2:]
        self.boxes = [Bbox(corners) for corners in np.stack([low, high], axis=1)]

    def picture(self, position: Position, compression: int = 1) -> tuple[bytes, str]:
        """Return a PNG and the note to go under it."""
        figure, note = self.figure(position)
        canvas: Any = figure.canvas
        canvas.draw()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        image = image.quantize(method=Image.Quantize.FASTOCTREE)
        # Quantising averages the paper with the palest ink, which would leave a grey box.
        palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
        palette[palette.min(axis=1) >= 250] = 255
        image.putpalette(palette.tobytes())
        image.save(png := BytesIO(), "png", compress_level=compression)
        return png.getvalue(), note

    def spec(
        self, stops: Sequence[Sequence[int]], keys: Iterable[Position], compression: int
    ) -> dict[str, Any]:
        """Tell the browser where each control can stop, and draw the pictures at these stops."""
        self.fix_margins()
        frames = {}
        for key in keys:
            png, note = self.picture(tuple(map(getitem, stops, key)), compression)
            frames[",".join(map(str, key))] = {"png": b64encode(png).decode(), "note": note}
        rows = zip(self.controls.values(), self.labels, stops, self.start, strict=True)
        controls = [
            {"label": label, "slider": c.slider, "texts": [c.texts[i] for i in kept]}
            | {"start": kept.index(start)}
            for c, label, kept, start in rows
        ]
        return {"controls": controls, "description": self.description, "frames": frames}


def _start(name: str, control: Control, default: Any) -> int:
    start = default if control.start is None else control.start
    if start is None:
        return 0
    if control.slider and isinstance(start, Real) and isfinite(start):
        return int(np.nanargmin(np.abs(np.array(control.values, float) - float(start))))
    for i, (value, text) in enumerate(zip(control.values, control.texts, strict=True)):
        if value is start or str(start) in (text, str(value)):
            return i
    raise ValueError(f"{name} cannot start at {start!r}. Its values are {listing(control.texts)}.")


def _as_it_stands(function: Any) -> Any:
    """Copy a function, and those defined beside it, with their global names bound as they are.

    A widget is used long after its cell has run, when ``graph`` may name another graph.
    """
    if not isinstance(function, FunctionType):
        return function
    names = dict(function.__globals__)

    def rebound(f: FunctionType) -> FunctionType:
        copy = FunctionType(f.__code__, names, f.__name__, f.__defaults__, f.__closure__)
        copy.__kwdefaults__ = f.__kwdefaults__
        return copy

    for name, value in names.items():
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            names[name] = rebound(value)
    return rebound(function)


def _still(explorer: Explorer) -> Outputs:
    """Draw the starting picture, with the controls' values written under it."""
    figure, note = explorer.figure(explorer.start)
    figure.supxlabel(literal(explorer.caption(note)), size=9, color=INK, wrap=True)
    figure.set_figheight(HEIGHT + 0.3)
    figure.set_layout_engine("constrained")
    for ax in figure.axes:
        ax.set_in_layout(True)
    figure.savefig(png := BytesIO(), format="png", dpi=200)
    return [({"image/png": b64encode(png.getvalue()).decode()}, {})]


def _frames(explorer: Explorer) -> Outputs:
    """Draw every picture beforehand, and put them in one piece of HTML."""
    stops = _thinned(list(explorer.controls.values()), explorer.start)
    spec = explorer.spec(stops, np.ndindex(*map(len, stops)), compression=7)
    data = json.dumps(spec).replace("<", r"\u003c")
    html = (
        f'<div class="netlab-explore" data-frames="{len(spec["frames"])}">'
        f'<script type="application/json">{data}</script>'
        f"<noscript>{escape(explorer.description)} This figure needs JavaScript.</noscript></div>"
        f"<style>{_asset('css')}</style>"
        f"<script>(() => {{{_asset('js')}\nshowFrames();}})()</script>"
    )
    return [({"text/html": html, **still}, metadata) for still, metadata in _still(explorer)]


def _thinned(controls: list[Control], start: Position) -> list[list[int]]:
    """Choose evenly spread stops for each slider, keeping its two ends and its start."""
    counts = [len(c.values) for c in controls]
    while prod(counts) > MOST_FRAMES:
        if not (long := [k for k, c in enumerate(controls) if c.slider and counts[k] > 3]):
            raise ValueError(
                f"These controls need {prod(counts)} pictures, and a page holds {MOST_FRAMES}. "
                "Use fewer controls, or fewer buttons."
            )
        counts[max(long, key=counts.__getitem__)] -= 1
    stops = []
    for c, count, first in zip(controls, counts, start, strict=True):
        kept = np.linspace(0, len(c.values) - 1, count).round().astype(int).tolist()
        if first not in kept:
            kept[1 + np.argmin(np.abs(np.subtract(kept[1:-1], first)))] = first
        stops.append(kept)
    return stops


def _live(explorer: Explorer) -> Outputs:
    """Make a widget that answers each request from the browser with a picture."""
    import anywidget
    import traitlets

    class Live(anywidget.AnyWidget):
        _esm = _asset("js") + "\nexport default { render: showLive };"
        _css = _asset("css")
        spec = traitlets.Dict().tag(sync=True)

    def answer(widget: Live, key: str, buffers: object) -> None:
        # A figure that lives through a garbage collection counts as old. Enough of those set off
        # a sweep of the whole kernel, which takes several times as long as a picture.
        gc.disable()
        try:
            png, note = explorer.picture(tuple(map(int, key.split(","))))
            widget.send({"key": key, "note": note, "png": b64encode(png).decode()})
        except (Exception, KeyboardInterrupt) as error:  # The browser waits for an answer.
            widget.send({"key": key, "note": f"{type(error).__name__}: {error}"})
        finally:
            sys.stdout.flush()  # This waits for the thread that sends, which would have to compete.
            gc.enable()
        gc.collect(1)
        explorer.spare = explorer.empty_figure()

    stops = [range(len(c.values)) for c in explorer.controls.values()]
    widget = Live(spec=explorer.spec(stops, [explorer.start], compression=1))
    (first,) = widget.spec["frames"].values()
    widget.on_msg(answer)
    explorer.spare = explorer.empty_figure()
    view, metadata = widget._repr_mimebundle_()  # type: ignore[misc]
    stand_in = STAND_IN.format(
        png=first["png"],
        description=escape(explorer.description),
        caption=escape(explorer.caption(first["note"])),
    )
    view |= {"text/plain": explorer.description, "image/png": first["png"]}
    return [(view, metadata), ({"text/plain": "", "text/html": stand_in}, {})]


def _asset(extension: str) -> str:
    return files("netlab").joinpath(f"widgets.{extension}").read_text(encoding="utf-8")
