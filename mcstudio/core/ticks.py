"""Where an axis has its ticks, and how they read: with no factor or offset left for the reader to apply."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from mcstudio.core.answers import power_of_ten
from mcstudio.core.arrays import Array
from mcstudio.core.plots import Band, Bars, Curve, Layer, Plot, Rule, Scatter, Steps

_PREFIXES = {6: " M", 9: " G", 12: " T"}
#: The powers of ten that are written out.
PLAIN = range(-4, 15)
#: More ticks than this are clutter, however much room there is.
MOST_TICKS = 11
#: The length along the axis that a tick's text needs, with the space beside it.
Room = Callable[[str], float]


class Tick(NamedTuple):
    at: float
    text: str


def ticks(
    low: float, high: float, length: float, room: Room, *, log: bool = False, whole: bool = False
) -> list[Tick]:
    """As many round values between `low` and `high` as fit on an axis of this `length`."""
    low, high = sorted((float(low), float(high)))
    if not 0 < high - low < math.inf or (log and low <= 0):
        return []
    place: Callable[[float], float] = math.log10 if log else float
    span = place(high) - place(low)

    def fit(marks: Sequence[Tick]) -> bool:
        return all(
            (place(right.at) - place(left.at)) / span * length >= (room(left.text) + room(right.text)) / 2
            for left, right in itertools.pairwise(marks)
        )

    if span <= 0:
        return []
    finer: list[Tick] = []
    wide = log and high > 10 * low
    for marks in _logarithmic(low, high, whole) if wide else _linear(low, high, whole):
        if len(marks) < 2:
            # Two ticks are the fewest that give a scale.
            ends = finer[:1] + finer[1:][-1:]
            return ends if ends and fit(ends) else marks or finer[len(finer) // 2 :][:1]
        if len(marks) <= MOST_TICKS and fit(marks):
            return marks
        finer = marks
    return []


def _round_steps(least: float) -> Iterator[Decimal]:
    powers = itertools.count(math.floor(math.log10(least)))
    steps = (Decimal(digit).scaleb(power) for power in powers for digit in (1, 2, 5))
    return (step for step in steps if step >= least)


def _multiples(step: Decimal, low: float, high: float) -> range:
    return range(math.ceil(Decimal(repr(low)) / step), math.floor(Decimal(repr(high)) / step) + 1)


def _linear(low: float, high: float, whole: bool) -> Iterator[list[Tick]]:
    least = max((high - low) / MOST_TICKS, 2 * math.ulp(max(-low, high)))
    for step in _round_steps(max(least, 1) if whole and math.ceil(low) <= high else least):
        values = [step * index for index in _multiples(step, low, high)]
        yield list(map(Tick, map(float, values), _worded(values, step.adjusted(), short=True)))


def _logarithmic(low: float, high: float, whole: bool) -> Iterator[list[Tick]]:
    first, last = math.log10(low), math.log10(high)

    def marks(digits: Sequence[int], powers: range) -> list[Tick]:
        values = [Decimal(digit).scaleb(power) for power in powers for digit in digits]
        values = [value for value in values if low <= float(value) <= high and (value >= 1 or not whole)]
        if all(value.adjusted() in PLAIN for value in values):
            return [Tick(float(each), _worded([each], each.adjusted(), short=True)[0]) for each in values]
        powers_of_ten = (_power(each, each.adjusted(), 0).removeprefix("1×") for each in values)
        return [
            Tick(float(at), text.replace("10⁰", "1")) for at, text in zip(values, powers_of_ten, strict=True)
        ]

    if last - first < 2:
        yield from (
            marks(digits, range(math.floor(first), math.ceil(last) + 1)) for digits in ((1, 2, 5), (1, 3))
        )
    for step in itertools.count(max(math.floor((last - first) / MOST_TICKS), 1)):
        yield marks((1,), range(math.floor(first / step) * step, math.ceil(last) + 1, step))


def _power(value: Decimal, power: int, decimals: int) -> str:
    return f"{value.scaleb(-power):.{decimals}f}×{power_of_ten(power)}"


def _worded(values: Sequence[Decimal], place: int, *, short: bool = False) -> list[str]:
    """In one style, down to the digit of 10 to the `place`. With `short`, millions may be written M."""
    size = max((value.adjusted() for value in values if value), default=0)
    group = size // 3 * 3
    if size not in PLAIN:
        texts = [_power(value, size, max(size - place, 0)) if value else "0" for value in values]
    elif short and group in _PREFIXES and place >= group - 3:
        form = f".{max(group - place, 0)}f"
        texts = [f"{value.scaleb(-group):{form}}{_PREFIXES[group]}" if value else "0" for value in values]
    else:
        form = f",.{max(-place, 0)}f"
        texts = [f"{value:{form}}" if value else "0" for value in values]
    return [text.replace("-", "−") for text in texts]


def rounded(value: float, step: float) -> float:
    """To the digit that resolves `step`."""
    return round(float(value), -math.floor(math.log10(step) + 1e-9)) if 0 < step < math.inf else float(value)


def plain(value: float, step: float = 0.0) -> str:
    """One number in the ticks' style, to the digit that resolves `step`, or else with all that it has."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞" if value > 0 else "−∞"
    exact = Decimal(repr(float(value)) if step else f"{value:.15g}").normalize()
    place = int(exact.as_tuple().exponent)
    if 0 < step < math.inf:
        place = max(place, math.floor(math.log10(step) + 1e-9))
    return _worded([exact.quantize(Decimal(1).scaleb(place))], place)[0]


def parsed(text: str) -> float:
    """A number as `plain` and `ticks` write it, or as Python does. Raises ValueError."""
    text = text.strip().translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", " "))
    # A comma that does not group thousands may be meant as a decimal point, so it is refused.
    if re.match(r"[-+]?[1-9]\d{0,2}(,\d{3})+(?![\d,])", text):
        text = text.replace(",", "")
    text = re.sub("[kMGT]$", lambda prefix: f"e{3 + 3 * 'kMGT'.index(prefix[0])}", text.replace("×10", "e"))
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def is_whole(plot: Plot, axis: int) -> bool:
    """Whether the x (0) or y (1) axis holds only whole numbers, such as rounds or counts."""
    parts = [part for layer in plot.layers for part in _coordinates(layer, axis)]
    return bool(parts) and not any((np.abs(part - np.rint(part)) > 0).any() for part in parts)


def _coordinates(layer: Layer, axis: int) -> list[Array]:
    parts: Sequence[Array | Sequence[float]]
    match layer:
        case Curve() | Scatter():
            parts = [(layer.x, layer.y)[axis]]
        case Band():
            parts = [layer.low, layer.high] if axis else [layer.x]
        case Bars():
            parts = [layer.x if axis == layer.horizontal else layer.heights]
        case Steps():
            parts = [layer.heights if axis else np.add(layer.edges[1:], layer.edges[:-1]) / 2]
        case Rule():
            parts = []
        case _:
            parts = [[0.5]]  # Images and words lie anywhere.
    return [np.asarray(part, dtype=float)[np.isfinite(part)] for part in parts]
