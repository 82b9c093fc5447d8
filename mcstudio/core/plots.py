"""Descriptions of plots. The window and the exported figures draw them; a plugin needs no Qt."""

from typing import Literal, TypeAlias

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.records import Record

#: An index into the colour-blind-safe palette, the text colour, or a quiet grey.
Colour: TypeAlias = int | Literal["ink", "muted"]
#: "diverging" is centred on zero, which fades into the background; "signed" too, but zero stays visible.
#: "faint" is a backdrop for other layers.
Scale: TypeAlias = Literal["sequential", "diverging", "signed", "faint"]


class Curve(Record, stored_as="curve"):
    """A line through points. NaN breaks it."""

    x: Array
    y: Array
    label: str = ""
    colour: Colour = 0
    dashed: bool = False
    #: As a multiple of the usual width.
    width: float = 1


class Band(Record, stored_as="band"):
    """The shaded area between two curves."""

    x: Array
    low: Array
    high: Array
    label: str = ""
    colour: Colour = 0


class Scatter(Record, stored_as="scatter"):
    """Points, at most about 2,000 to a plot. With `values`, a colour scale replaces `colour`."""

    x: Array
    y: Array
    label: str = ""
    colour: Colour = 0
    size: float = 4
    values: Array | None = None
    scale: Scale = "sequential"


class Steps(Record, stored_as="steps"):
    """A filled histogram: one more edge than heights."""

    edges: Array
    heights: Array
    label: str = ""
    colour: Colour = 0


class Bars(Record, stored_as="bars"):
    """Bars centred on `x`, with optional error bars. Name them with `Plot.x_ticks`."""

    x: Array
    heights: Array
    label: str = ""
    colour: Colour = 0
    width: float = 0.8
    low: Array | None = None
    high: Array | None = None
    #: True lays them along the x axis, so that `x` is their place on the y axis, named by `Plot.y_ticks`.
    horizontal: bool = False


class Image(Record, stored_as="image"):
    """A grid of values: `values[row, column]`, with row 0 at the bottom. NaN is transparent."""

    values: Array
    #: Left, right, bottom, top.
    extent: tuple[float, float, float, float]
    #: Names the colour scale. Without a label, no scale is shown.
    label: str = ""
    scale: Scale = "sequential"


class Handle(Record, stored_as="handle"):
    """Ties a rule to a number among the study's parameters."""

    #: The parameter's name, and any keys within it.
    path: tuple[str, ...]
    #: What people call it, such as "low limit".
    name: str
    #: The number is the rule's place plus this.
    offset: float = 0.0
    #: -1 or 1 for a limit, to read the share of `Plot.cumulative` that is below it or above it.
    side: int = 0
    #: True for a number that may be left out.
    optional: bool = False
    #: The entries that the parameter stands for while it is empty, which it is given along with the number.
    entries: tuple[str, ...] = ()


class Rule(Record, stored_as="rule"):
    """A dashed line across the whole plot, at y = `at`, or at x = `at` if vertical."""

    at: float
    label: str = ""
    colour: Colour = "ink"
    vertical: bool = False
    #: The window's marker, in a plot that is exported. Its line is solid.
    is_marker: bool = False
    #: For an upright rule that the window lets its user drag: the number that it stands for.
    handle: Handle | None = None


class Texts(Record, stored_as="texts"):
    """A few words, each centred above its point."""

    x: Array
    y: Array
    texts: tuple[str, ...]
    label: str = ""
    colour: Colour = "ink"


Layer: TypeAlias = Curve | Band | Scatter | Steps | Bars | Image | Rule | Texts


class Plot(Record, stored_as="plot"):
    """Layers drawn in order. Those with a label are in the legend. The title identifies the plot."""

    title: str
    x_label: str
    y_label: str
    layers: tuple[Layer, ...]
    log_x: bool = False
    log_y: bool = False
    equal_aspect: bool = False
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    #: Names for the positions 0, 1, 2... on each axis.
    x_ticks: tuple[str, ...] = ()
    y_ticks: tuple[str, ...] = ()
    #: False for a picture whose coordinates mean nothing. `x_label` is then its caption.
    axes: bool = True
    #: The output that it is about, where a result has several.
    output: str = ""
    #: For a plot of a distribution: the chance `y` of a value at or below each `x`, both ascending. It is
    #: straight between its points, and an `x` given twice is a jump. It is not drawn: the marker reads it.
    cumulative: Curve | None = None
    #: A short sentence that is shown with it, such as that it has only the largest of many bars.
    note: str = ""
    #: Rules whose numbers are not set, each at a place to start from. The window offers to add them.
    offers: tuple[Rule, ...] = ()
    #: The unit that the marker reads in. `x_label` ends with it, in brackets.
    x_unit: str = ""


def value_range(layer: Image | Scatter) -> tuple[float, float]:
    """The values at the two ends of a layer's colour scale."""
    values = np.asarray(layer.values, dtype=float)
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if layer.scale in ("diverging", "signed"):
        largest = max(-low, high) or 1.0
        return -largest, largest
    return low, high


def runs_down(plot: Plot) -> bool:
    """Whether the y axis points down, so that the first of its horizontal bars is at the top."""
    return any(isinstance(layer, Bars) and layer.horizontal for layer in plot.layers)


def turned(plot: Plot) -> Plot | None:
    """A plot of named upright bars on its side, where long names fit. None for any other plot."""
    layers: list[Layer] = []
    for layer in plot.layers:
        match layer:
            case Bars(horizontal=False):
                layers.append(layer.replace(horizontal=True))
            case Rule():
                layers.append(layer.replace(vertical=not layer.vertical))
            case Curve() | Scatter() | Texts():
                layers.append(layer.replace(x=layer.y, y=layer.x))
            case _:
                return None
    if not plot.x_ticks or not any(isinstance(layer, Bars) for layer in layers):
        return None
    pairs = ("x_label", "y_label"), ("log_x", "log_y"), ("x_range", "y_range"), ("x_ticks", "y_ticks")
    swapped = {one: getattr(plot, other) for pair in pairs for one, other in (pair, pair[::-1])}
    return plot.replace(layers=tuple(layers), cumulative=None, **swapped)
