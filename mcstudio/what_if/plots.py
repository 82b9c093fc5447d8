"""A result against what was varied. An output's own spread is shaded; the simulation's error is a bar."""

from collections.abc import Iterator, Sequence

import numpy as np

from mcstudio.comparison.overlay import MOST_BANDS
from mcstudio.core.arrays import Array
from mcstudio.core.formatting import labelled
from mcstudio.core.plots import Band, Colour, Curve, Layer, Plot, Scatter
from mcstudio.what_if.axis import Axis
from mcstudio.what_if.series import Series, Subject, first

#: Positive values that span this ratio get a log axis.
WIDE_RATIO = 1000


def against(axis: Axis, subject: Subject) -> Plot:
    centre, curves = subject.centre, list(dict.fromkeys(axis.curves))
    layers: list[Layer] = []
    for colour, curve in enumerate(curves):
        if places := sorted((at for at in centre if axis.curves[at] == curve), key=axis.x.__getitem__):
            layers += _curve(axis, subject, places, curve * (len(curves) > 1), colour, len(curves))
    places, is_sure = list(centre), all(each.guaranteed for each in centre.values())
    error = "guaranteed bound" if is_sure else "simulation's error (95%)"
    x, low, high = _x(axis, places), _y(centre, places, "low"), _y(centre, places, "high")
    if np.isfinite(high - low).any():
        layers.append(_bars(x, low, high, error, "ink", 1))
    if doubtful := [at for at in places if not centre[at].trusted]:
        layers.append(Scatter(_x(axis, doubtful), _y(centre, doubtful), "unreliable", "muted", size=12))
    lowest, highest = _y(subject.low or centre, places), _y(subject.high or centre, places)
    return Plot(
        f"{subject.label} against {axis.name}" if axis.name else f"{subject.label} in each case",
        labelled(axis.name, axis.unit),
        labelled(subject.label, first(centre).unit),
        tuple(layers),
        log_x=axis.is_logarithmic,
        log_y=bool(0 < WIDE_RATIO * lowest.min() < highest.max()),
        x_range=(-0.5, len(axis.ticks) - 0.5) if axis.ticks else None,
        x_ticks=axis.ticks,
    )


def _curve(
    axis: Axis, subject: Subject, places: list[int], label: str, colour: int, count: int
) -> Iterator[Layer]:
    x, y, is_line = _x(axis, places), _y(subject.centre, places), not axis.ticks and len(places) > 1
    if subject.low:
        low, high = _y(subject.low, places), _y(subject.high, places)
        spread = f"{subject.interval} of {subject.label}" * (count == 1)
        if not is_line:
            yield _bars(x, low, high, spread, colour, 3)
        elif count <= MOST_BANDS:
            yield Band(x, low, high, spread, colour)
    elif is_line and count <= MOST_BANDS:
        yield Band(x, _y(subject.centre, places, "low"), _y(subject.centre, places, "high"), "", "muted")
    for number, each in enumerate(subject.percentiles if count == 1 else (), 1):
        values, name = _y(each, places), first(each).label
        yield (
            Curve(x, values, name, number, dashed=True)
            if is_line
            else Scatter(x, values, name, number, size=7)
        )
    if is_line:
        yield Curve(x, y, "", colour)
    yield Scatter(
        x,
        y,
        label or first(subject.centre).label.lower() * bool(subject.low),
        colour,
        size=7 if is_line else 11,
    )


def _bars(x: Array, low: Array, high: Array, label: str, colour: Colour, width: float) -> Curve:
    ends = np.column_stack([low, high, np.full(len(x), np.nan)])
    return Curve(np.repeat(x, 3), ends.ravel(), label, colour, width=width)


def _x(axis: Axis, places: Sequence[int]) -> Array:
    return np.array([axis.x[at] for at in places], float)


def _y(values: Series, places: Sequence[int], part: str = "value") -> Array:
    found = np.array([getattr(values.get(at), part, None) for at in places], float)
    return np.where(np.isfinite(found), found, np.nan)
