"""Which plots the overview has room for, and where each goes."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize

from mcstudio.core.plots import Bars, Plot
from mcstudio.gui import theme
from mcstudio.gui.plots.axes import names_fit, row_height
from mcstudio.gui.plots.names import metrics

GAP = 6
#: The least width of two columns and of three.
WIDTHS = 600, 1155
#: The least height of a plot; of one with a marker or equal scales; and of the first.
LEAST_HEIGHT, LEAST_TALLER, LEAST_LEADING = 155, 180, 230
#: What the heading and the x axis take.
WORDS_HEIGHT = 85
#: What a column's width loses on the way to its canvas.
CARD_MARGINS = 16


def _least_height(plot: Plot, width: float, leads: bool) -> float:
    is_taller = plot.cumulative or plot.equal_aspect
    least = theme.scaled(LEAST_LEADING if leads else LEAST_TALLER if is_taller else LEAST_HEIGHT)
    if any(isinstance(layer, Bars) for layer in plot.layers):
        names = plot.y_ticks if names_fit(plot.x_ticks, width) else plot.x_ticks
        note = metrics().height() * bool(plot.note)
        bars = len(names) * row_height(names, width - theme.scaled(CARD_MARGINS))
        return max(least, theme.scaled(WORDS_HEIGHT) + note + bars)
    return least


def places(plots: Sequence[Plot], size: QSize) -> list[QRect]:
    """For the first few plots: down each column in turn, where two share a column only if both read well."""
    columns = min(1 + sum(size.width() >= theme.scaled(width) for width in WIDTHS), len(plots))
    width = (size.width() + GAP) / max(columns, 1)
    heights = [_least_height(plot, width, not at) for at, plot in enumerate(plots[: 2 * columns])]
    found: list[QRect] = []
    for column in range(columns):
        pair, later = heights[len(found) : len(found) + 2], columns - column - 1
        left = round(column * width)
        box = QRect(left, 0, round((column + 1) * width) - left - GAP, size.height())
        # The first plots matter most, so they share only if the later columns cannot hold the rest.
        if len(plots) - len(found) - 1 > 2 * later and sum(pair) + GAP <= size.height():
            upper = pair[0] + (size.height() - GAP - sum(pair)) / 2
            found.append(box.adjusted(0, 0, 0, round(upper) - size.height()))
            box.setTop(round(upper) + GAP)
        found.append(box)
    return found
