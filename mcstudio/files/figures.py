"""Any plot as a PNG or SVG figure."""

import io
import re
import threading
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError
from mcstudio.core.palette import DARK, LIGHT, Palette
from mcstudio.core.plots import (
    Band,
    Bars,
    Curve,
    Image,
    Layer,
    Plot,
    Rule,
    Scatter,
    Steps,
    Texts,
    value_range,
)
from mcstudio.files.atomic import write_bytes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("png", "svg")
INCHES = 6.0, 3.8
DOTS_PER_INCH = 200
MOST_TICKS = 24
MOST_LEGEND_ENTRIES = 12

_drawing = threading.Lock()  # Matplotlib's settings are global.


def save_figure(path: Path, plot: Plot, *, dark: bool = False) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"A figure's name must end in .png or .svg, unlike {path.name}.")
    write_bytes(path, _rendered(plot, kind, DARK if dark else LIGHT))


def figure_svg(plot: Plot) -> str:
    """An <svg> element, in the light colours."""
    text = _rendered(plot, "svg", LIGHT).decode()
    return text[text.index("<svg") :]


def _rendered(plot: Plot, kind: str, palette: Palette) -> bytes:
    import matplotlib.style

    file = io.BytesIO()
    blank = dict.fromkeys(("Date", "Creator", "Format", "Type") if kind == "svg" else ())
    with _drawing, matplotlib.style.context(["default", _style(palette)]), warnings.catch_warnings():
        # Such as for an empty log axis, or a letter that the font lacks: the figure is still right.
        warnings.simplefilter("ignore")
        _figure(plot, palette).savefig(file, format=kind, dpi=DOTS_PER_INCH, metadata=blank)
    return file.getvalue()


def _style(palette: Palette) -> dict[str, Any]:
    return {
        **dict.fromkeys(("figure.facecolor", "axes.facecolor", "savefig.facecolor"), palette.background),
        **dict.fromkeys(
            ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), palette.ink
        ),
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color", "grid.color"), palette.muted),
        "font.size": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.limits": (-4, 6),
        "grid.alpha": 0.2,
        "svg.fonttype": "none",
        "svg.hashsalt": "mcstudio",  # The same plot gives the same file.
    }


def _printable(text: str, longest: int = 90) -> str:
    text = re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _figure(plot: Plot, palette: Palette) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(INCHES, layout="constrained")
    axes = figure.add_subplot()
    if plot.log_x:
        axes.set_xscale("log", nonpositive="mask")
    if plot.log_y:
        axes.set_yscale("log", nonpositive="mask")
    if not plot.axes:
        axes.set(xticks=[], yticks=[], frame_on=False)
    drawn = [(_draw(axes, layer, palette), layer.label) for layer in plot.layers]
    axes.grid(not any(isinstance(layer, Image) for layer in plot.layers))
    axes.set_title(_printable(plot.title), loc="left", fontweight="bold", fontsize=11, parse_math=False)
    lying = any(isinstance(layer, Bars) and layer.horizontal for layer in plot.layers)
    for axis, label, names in (
        (axes.xaxis, plot.x_label, plot.x_ticks),
        (axes.yaxis, plot.y_label, plot.y_ticks),
    ):
        axis.set_label_text(_printable(label), parse_math=False)
        if names:
            places = range(0, len(names), -(-len(names) // MOST_TICKS))
            shown = [_printable(names[place], 90 if lying else 20) for place in places]
            crowded = axis is axes.xaxis and len(shown) * max(map(len, shown)) > 55
            slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            axis.set_ticks(places, shown, parse_math=False, **(slant if crowded else {}))
    for set_range, ends in ((axes.set_xlim, plot.x_range), (axes.set_ylim, plot.y_range)):
        if ends is not None and np.isfinite(ends).all():
            set_range(*ends)
    axes.yaxis.set_inverted(lying)
    axes.set_aspect("equal" if plot.equal_aspect else "auto")
    if entries := [(handle, label) for handle, label in drawn if handle and label][:MOST_LEGEND_ENTRIES]:
        labels = [_printable(label, 40) for _, label in entries]
        lines = -(-len(entries) // max(1, 78 // (max(map(len, labels)) + 8)))
        legend = figure.legend(
            [handle for handle, _ in entries],
            [" "] * len(entries),  # Matplotlib would drop a label that begins with an underscore.
            loc="outside lower center",
            ncols=-(-len(entries) // lines),
            columnspacing=1.4,
            frameon=False,
            markerscale=1.5,
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, parse_math=False)
    return figure


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _draw(axes: "Axes", layer: Layer, palette: Palette) -> Any:
    """Draw a layer, and give its handle for the legend."""
    if isinstance(layer, Image):
        _draw_image(axes, layer, palette)
        return None
    colour = palette.colour(layer.colour)
    match layer:
        case Curve():
            marker = "o" if np.isfinite(layer.y).sum() == 1 else ""
            style = "--" if layer.dashed else "-"
            line: dict[str, Any] = {"color": colour, "linewidth": 1.5 * layer.width}
            # Dots that follow a hairline go over it, as in the window.
            return axes.plot(
                layer.x, _finite(layer.y), style + marker, zorder=min(2 * layer.width, 2), **line
            )[0]
        case Band():
            return axes.fill_between(layer.x, layer.low, layer.high, color=colour, alpha=0.2, linewidth=0)
        case Scatter():
            dots: dict[str, Any] = {"s": (0.75 * layer.size) ** 2, "linewidths": 0}
            dots["rasterized"] = len(layer.x) > 500  # Keeps an SVG small.
            if layer.values is None:
                return axes.scatter(layer.x, layer.y, color=colour, alpha=0.8, **dots)
            dots["vmin"], dots["vmax"] = value_range(layer)
            scale = _scale(getattr(palette, layer.scale))
            points = axes.scatter(layer.x, layer.y, c=layer.values, cmap=scale, **dots)
            _colour_bar(axes, points, layer.label)
            return None
        case Steps():
            heights = np.nan_to_num(_finite(layer.heights))
            if not len(heights) or not np.isfinite(layer.edges).all():
                return None
            return axes.stairs(heights, layer.edges, fill=True, color=colour, alpha=0.55, linewidth=0)
        case Bars():
            bar, whisker = (axes.barh, axes.hlines) if layer.horizontal else (axes.bar, axes.vlines)
            bars = bar(layer.x, _finite(layer.heights), layer.width, color=colour)
            if layer.low is not None and layer.high is not None:
                whisker(layer.x, _finite(layer.low), _finite(layer.high), palette.ink, linewidth=1.2)
            return bars
        case Rule():
            rule = axes.axvline if layer.vertical else axes.axhline
            return (
                rule(layer.at, color=colour, linestyle="--", linewidth=1) if np.isfinite(layer.at) else None
            )
        case Texts():
            words: dict[str, Any] = {"ha": "center", "va": "bottom", "fontsize": 8, "parse_math": False}
            for x, y, text in zip(layer.x, layer.y, layer.texts, strict=False):
                axes.annotate(_printable(text, 40), (x, y), color=colour, **words)
            axes.update_datalim(np.column_stack([layer.x, layer.y]))
            return None


def _scale(stops: tuple[str, ...]) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("", stops)


def _draw_image(axes: "Axes", layer: Image, palette: Palette) -> None:
    values = _finite(layer.values)
    if np.isnan(values).all() or not np.isfinite(layer.extent).all():
        return
    low, high = value_range(layer)
    scale = _scale(getattr(palette, layer.scale))
    image = axes.imshow(
        values, scale, vmin=low, vmax=high, origin="lower", extent=layer.extent, interpolation="nearest"
    )
    _colour_bar(axes, image, layer.label)


def _colour_bar(axes: "Axes", shaded: Any, label: str) -> None:
    if label:
        bar = axes.figure.colorbar(shaded, ax=axes, pad=0.02, shrink=1 if axes.get_frame_on() else 0.55)
        bar.set_label(_printable(label, 50), parse_math=False)
        bar.ax.set_frame_on(False)
