"""Any plot as a PNG, SVG or PDF figure."""

import contextlib
import io
import logging
import math
import re
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError
from mcstudio.core.left_out import notes_of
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
    runs_down,
    turned,
    value_range,
)
from mcstudio.core.ticks import is_whole
from mcstudio.files import fonts
from mcstudio.files.atomic import write_bytes, write_together
from mcstudio.files.names import free_name, safe_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
CM_AN_INCH = 2.54
MOST_PIXELS = 100_000_000
MOST_TICKS = 24
MOST_LEGEND_ENTRIES = 24
LONGEST_TEXT = 200
#: No name beside a bar gets a smaller font, in points.
SMALLEST_TEXT = 4

_drawing = threading.Lock()  # Matplotlib's settings are global.
#: Without dates, the same plot gives the same file.
_BLANK = {"png": (), "svg": ("Date", "Creator", "Format", "Type"), "pdf": ("CreationDate",)}


class Size(NamedTuple):
    """Of a figure in centimetres, of its dots, and of its text in points."""

    width: float = 15.24
    height: float = 9.65
    dots_per_inch: float = 200
    text: float = 10

    @property
    def pixels(self) -> tuple[int, int]:
        return round(self.width / CM_AN_INCH * self.dots_per_inch), round(
            self.height / CM_AN_INCH * self.dots_per_inch
        )

    def letters(self, centimetres: float) -> int:
        """About how many fit in this length."""
        return max(int(centimetres / CM_AN_INCH * 72 / self.text / 0.58), 4)

    def check(self) -> None:
        if not all(0 < number < math.inf for number in self) or min(self.pixels) < 1:
            raise InputError("A figure's width, height, dots per inch and text must all be above zero.")
        if math.prod(self.pixels) > MOST_PIXELS:
            size = "{:,} × {:,} pixels".format(*self.pixels)
            raise InputError(f"{size} are too many. Choose a smaller size, or fewer dots per inch.")


USUAL = Size()


def save_figure(path: Path, plot: Plot, *, dark: bool = False, size: Size = USUAL) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"A figure's name must end in .png, .svg or .pdf, unlike {path.name}.")
    write_bytes(path, rendered([plot], kind, dark=dark, size=size))


def save_pages(path: Path, plots: Sequence[Plot], *, dark: bool = False, size: Size = USUAL) -> None:
    """One PDF file, with a page for each plot."""
    write_bytes(path, rendered(plots, "pdf", dark=dark, size=size))


def save_each(
    folder: Path, plots: Sequence[Plot], kind: str, *, dark: bool = False, size: Size = USUAL
) -> None:
    """A file for each plot, named after its title: all of them or none. Nothing there is replaced."""
    contents = [rendered([plot], kind, dark=dark, size=size) for plot in plots]
    taken, files = {path.name.casefold() for path in folder.glob("*")}, {}
    for plot, content in zip(plots, contents, strict=True):
        name = free_name(figure_stem(plot), f".{kind}", lambda name: name.casefold() not in taken)
        files[name] = content
        taken.add(name.casefold())
    write_together(folder, files)


def figure_stem(plot: Plot) -> str:
    words = plot.title if plot.output in plot.title else f"{plot.output} {plot.title}"
    return safe_name(words.lower().replace("'", "")) if re.search(r"\w", words) else "plot"


def figure_svg(plot: Plot) -> str:
    """An <svg> element, in the light colours."""
    text = rendered([plot], "svg").decode()
    return text[text.index("<svg") :]


def rendered(plots: Sequence[Plot], kind: str, *, dark: bool = False, size: Size = USUAL) -> bytes:
    """Only a PDF can hold more than one."""
    size.check()
    file, palette, blank = io.BytesIO(), DARK if dark else LIGHT, dict.fromkeys(_BLANK[kind])
    style, words = _style(palette, size), []
    if kind != "svg":  # An SVG leaves the font to its viewer.

        def spelled_out(text: str) -> str:
            words.append(text)
            return fonts.spelled_out(text)

        plots = [_reworded(plot, spelled_out) for plot in plots]
        if len(families := fonts.families_for("".join(words))) > 1:
            style |= {"font.family": families, "pdf.fonttype": 3}  # Not every font can be embedded whole.
    with _styled(style):
        if kind == "pdf":
            from matplotlib.backends.backend_pdf import PdfPages

            with PdfPages(file, metadata=blank) as pages:
                for plot in plots:
                    pages.savefig(_figure(plot, palette, size), dpi=size.dots_per_inch)
        else:
            (plot,) = plots
            _figure(plot, palette, size).savefig(file, format=kind, dpi=size.dots_per_inch, metadata=blank)
    return file.getvalue()


def outline(text: str, *, bold: bool = False) -> tuple[list[Array], float]:
    """The polygons of a line of text in any alphabet, and its width, in ems."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path as Shape
    from matplotlib.textpath import text_to_path

    with _styled({}):
        em = text_to_path.FONT_SCALE
        font = FontProperties(family=fonts.families_for(text), weight="bold" if bold else "normal", size=em)
        points, codes = text_to_path.get_text_path(font, text, ismath=False)
        width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    shapes = Shape(points, codes).to_polygons() if len(points) else []
    return [np.asarray(shape) / em for shape in shapes], width / em


@contextlib.contextmanager
def _styled(style: dict[str, Any]) -> Iterator[None]:
    import matplotlib.style

    # It would say of each font that has no bold that it uses the regular one.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with _drawing, matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Such as for an empty log axis: the figure is still right.
        yield


def _reworded(plot: Plot, change: Callable[[str], str]) -> Plot:
    layers = [layer.replace(label=change(layer.label)) for layer in plot.layers]
    return plot.replace(
        **{key: change(getattr(plot, key)) for key in ("title", "x_label", "y_label", "note")},
        **{key: tuple(map(change, getattr(plot, key))) for key in ("x_ticks", "y_ticks")},
        layers=tuple(
            each.replace(texts=tuple(map(change, each.texts))) if isinstance(each, Texts) else each
            for each in layers
        ),
    )


def _style(palette: Palette, size: Size) -> dict[str, Any]:
    return {
        **dict.fromkeys(("figure.facecolor", "axes.facecolor", "savefig.facecolor"), palette.background),
        **dict.fromkeys(
            ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), palette.ink
        ),
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color", "grid.color"), palette.muted),
        "font.size": size.text,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.alpha": 0.2,
        "pdf.fonttype": 42,  # Journals ask for fonts that can be searched and edited.
        "svg.fonttype": "none",
        "svg.hashsalt": "mcstudio",  # The same plot gives the same file.
    }


def _printable(text: str, letters: int = LONGEST_TEXT) -> str:
    """In lines of at most so many letters."""
    text = re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
    text = text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"
    return textwrap.fill(text, letters, break_on_hyphens=False)


def _figure(plot: Plot, palette: Palette, size: Size) -> "Figure":
    from matplotlib.figure import Figure

    from mcstudio.files.figure_ticks import use_plain_numbers

    if _is_crowded(plot.x_ticks, size):
        plot = turned(plot) or plot
    # A little more, since matplotlib rounds a picture's size down.
    width, height = ((pixels + 0.01) / size.dots_per_inch for pixels in size.pixels)
    figure = Figure((width, height), layout="constrained")
    axes = figure.add_subplot()
    if plot.log_x:
        axes.set_xscale("log", nonpositive="mask")
    if plot.log_y:
        axes.set_yscale("log", nonpositive="mask")
    axes.set_frame_on(plot.axes)
    drawn = [(_draw(axes, layer, palette, size), layer.label) for layer in plot.layers]
    axes.grid(not any(isinstance(layer, Image) for layer in plot.layers))
    if title := _printable(plot.title, size.letters(0.78 * size.width)):
        figure.suptitle(
            title, x=0.01, ha="left", fontweight="bold", fontsize=1.1 * size.text, parse_math=False
        )
    if notes := notes_of(plot):
        small = size._replace(text=0.85 * size.text)
        lines = "\n".join(_printable(note, small.letters(0.75 * size.width)) for note in notes)
        axes.set_title(lines, loc="right", fontsize=small.text, parse_math=False)
    axes.set_xlabel(_printable(plot.x_label, size.letters(0.75 * size.width)), parse_math=False)
    axes.set_ylabel(_printable(plot.y_label, size.letters(0.7 * size.height)), parse_math=False)
    for set_range, ends in ((axes.set_xlim, plot.x_range), (axes.set_ylim, plot.y_range)):
        if ends is not None and np.isfinite(ends).all():
            set_range(*ends)
    if runs_down(plot):
        axes.yaxis.set_inverted(True)
    axes.set_aspect("equal" if plot.equal_aspect else "auto")
    if plot.axes:
        for number, (axis, names) in enumerate(((axes.xaxis, plot.x_ticks), (axes.yaxis, plot.y_ticks))):
            if not names:
                use_plain_numbers(axis, size.text, whole=is_whole(plot, number))
        _name_places(axes, plot, size)
    else:
        axes.set(xticks=[], yticks=[])
    _add_legend(figure, [(handle, label) for handle, label in drawn if handle and label], size)
    return figure


def _is_crowded(names: Sequence[str], size: Size) -> bool:
    """Whether they cannot stand side by side."""
    return len(names) * (max(map(len, names), default=0) + 1) > size.letters(0.8 * size.width)


def _name_places(axes: "Axes", plot: Plot, size: Size) -> None:
    if names := plot.x_ticks:
        places = range(0, len(names), -(-len(names) // MOST_TICKS))
        shown = [_printable(names[place], 24) for place in places]
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(places, shown, parse_math=False, **(slant if _is_crowded(shown, size) else {}))
    if names := plot.y_ticks:
        # The font shrinks until every name fits, in no more than two fifths of the width.
        height, points = size.height / CM_AN_INCH * 72, size.text
        room = 0.9 * max(height - 9 * points, height / 3)  # Less a title, an axis and a legend.
        while True:
            shown = [_printable(name, size._replace(text=points).letters(0.4 * size.width)) for name in names]
            needed = points * len(names) * (1.2 * max(name.count("\n") for name in shown) + 1.3)
            if needed <= room or points <= SMALLEST_TEXT:
                break
            points *= 0.9
        step = math.ceil(needed / room)
        axes.set_yticks(range(0, len(names), step), shown[::step], parse_math=False, fontsize=points)


def _add_legend(figure: "Figure", entries: Sequence[tuple[Any, str]], size: Size) -> None:
    from matplotlib.patches import Patch

    if not entries:
        return
    if (more := len(entries) - MOST_LEGEND_ENTRIES) > 0:
        entries = [*entries[:MOST_LEGEND_ENTRIES], (Patch(visible=False), f"… {more} more")]
    room = size.letters(size.width)
    labels = [_printable(label, max(room - 8, 4)) for _, label in entries]
    lines = -(-len(entries) // max(1, (room + 2) // (max(map(len, labels)) + 7)))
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


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _draw(axes: "Axes", layer: Layer, palette: Palette, size: Size) -> Any:
    """Draw a layer, and give its handle for the legend."""
    if isinstance(layer, Image):
        _draw_image(axes, layer, palette, size)
        return None
    # Lines and dots grow with the text.
    colour, zoom = palette.colour(layer.colour), size.text / USUAL.text
    match layer:
        case Curve():
            marker = "o" if np.isfinite(layer.y).sum() == 1 else ""
            style = "--" if layer.dashed else "-"
            line: dict[str, Any] = {"color": colour, "linewidth": 1.5 * zoom * layer.width}
            # Dots that follow a hairline go over it, as in the window.
            return axes.plot(
                layer.x, _finite(layer.y), style + marker, zorder=min(2 * layer.width, 2), **line
            )[0]
        case Band():
            return axes.fill_between(layer.x, layer.low, layer.high, color=colour, alpha=0.2, linewidth=0)
        case Scatter():
            dots: dict[str, Any] = {"s": (0.75 * zoom * layer.size) ** 2, "linewidths": 0}
            dots["rasterized"] = len(layer.x) > 500  # Keeps an SVG small.
            if layer.values is None:
                return axes.scatter(layer.x, layer.y, color=colour, alpha=0.8, **dots)
            dots["vmin"], dots["vmax"] = value_range(layer)
            scale = _scale(getattr(palette, layer.scale))
            points = axes.scatter(layer.x, layer.y, c=layer.values, cmap=scale, **dots)
            _colour_bar(axes, points, layer.label, size)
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
                whisker(layer.x, _finite(layer.low), _finite(layer.high), palette.ink, linewidth=1.2 * zoom)
            return bars
        case Rule():
            rule = axes.axvline if layer.vertical else axes.axhline
            return (
                rule(layer.at, color=colour, linestyle="-" if layer.is_marker else "--", linewidth=zoom)
                if np.isfinite(layer.at)
                else None
            )
        case Texts():
            words: dict[str, Any] = {
                "ha": "center",
                "va": "bottom",
                "fontsize": 8 * zoom,
                "parse_math": False,
            }
            for x, y, text in zip(layer.x, layer.y, layer.texts, strict=False):
                axes.annotate(_printable(text), (x, y), color=colour, **words)
            axes.update_datalim(np.column_stack([layer.x, layer.y]))
            return None


def _scale(stops: tuple[str, ...]) -> Any:
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("", stops)


def _draw_image(axes: "Axes", layer: Image, palette: Palette, size: Size) -> None:
    values = _finite(layer.values)
    if np.isnan(values).all() or not np.isfinite(layer.extent).all():
        return
    low, high = value_range(layer)
    scale = _scale(getattr(palette, layer.scale))
    image = axes.imshow(
        values, scale, vmin=low, vmax=high, origin="lower", extent=layer.extent, interpolation="nearest"
    )
    _colour_bar(axes, image, layer.label, size)


def _colour_bar(axes: "Axes", shaded: Any, label: str, size: Size) -> None:
    from mcstudio.files.figure_ticks import use_plain_numbers

    if label:
        bar = axes.figure.colorbar(shaded, ax=axes, pad=0.02, shrink=1 if axes.get_frame_on() else 0.55)
        bar.set_label(_printable(label, size.letters(0.7 * size.height)), parse_math=False)
        use_plain_numbers(bar.ax.yaxis, size.text)
        bar.ax.set_frame_on(False)
