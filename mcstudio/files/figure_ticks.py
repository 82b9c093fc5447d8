"""The window's plain axis numbers, for matplotlib."""

from collections.abc import Sequence

from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import FuncFormatter, Locator, NullLocator

from mcstudio.core.ticks import ticks

#: The width of a usual letter or digit, as a share of the font's size.
LETTER = 0.6


class _Plain(Locator):
    def __init__(self, axis: Axis, points: float, whole: bool) -> None:
        self._axis, self._points, self._whole = axis, points, whole
        self.texts: dict[float, str] = {}

    def __call__(self) -> Sequence[float]:
        axis, box = self._axis, self._axis.axes.bbox
        across = isinstance(axis, XAxis)
        length = (box.width if across else box.height) * 72 / axis.figure.dpi / self._points
        low, high = axis.get_view_interval()
        marks = ticks(
            low,
            high,
            length,
            lambda text: LETTER * len(text) + 2 if across else 2.2,
            log=axis.get_scale() == "log",
            whole=self._whole,
        )
        self.texts = dict(marks)
        return list(self.texts)


def use_plain_numbers(axis: Axis, points: float, *, whole: bool = False) -> None:
    """`points` is the size of their font."""
    axis.get_view_interval()  # This settles the range, while the scale's own locator can still mend it.
    locator = _Plain(axis, points, whole)
    axis.set_major_locator(locator)
    axis.set_major_formatter(FuncFormatter(lambda value, _: locator.texts.get(value, "")))
    axis.set_minor_locator(NullLocator())
