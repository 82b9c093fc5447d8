"""A thumbnail of a distribution, and the figures that it implies."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from mcstudio.core.arrays import Array
from mcstudio.formula import Distribution
from mcstudio.gui import theme

BINS = 48


class Preview(NamedTuple):
    #: Each from 0 to 1.
    heights: Array
    figures: str


NO_PREVIEW = Preview(np.empty(0), "")


def preview_of(
    distribution: Distribution, unit: str = "", evaluated: tuple[float, float] | None = None
) -> Preview:
    """`evaluated` is a mean and its standard uncertainty, to give in place of its moments."""
    first, low, high, last = (
        float(end) for end in distribution.quantile(np.array([0.003, 0.025, 0.975, 0.997]))
    )
    margin = (last - first) / 12 or abs(first) or 1.0
    # Differences of the cumulative curve treat densities, masses and data alike.
    masses = np.diff(distribution.cdf(np.linspace(first - margin, last + margin, BINS + 1)))
    size = max(abs(low), abs(high))
    digits = min(4 + max(round(math.log10(size / (high - low))), 0), 15) if 0 < high - low < math.inf else 10

    def shown(value: float, digits: int) -> str:
        if math.isnan(value):
            return "undefined"
        text = f"{value:.{digits}g}"
        return f"{float(text):.0f}" if "e+" in text and abs(value) < 1e12 else text

    mean, sd = evaluated or (distribution.mean, distribution.sd)
    figures = f"mean {shown(mean, digits)}, {'u' if evaluated else 'sd'} {shown(sd, 4)} {unit}".strip()
    return Preview(
        masses / (masses.max() or 1), f"{figures}\n95% in [{shown(low, digits)}, {shown(high, digits)}]"
    )


class Thumbnail(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heights: Array = np.empty(0)
        self.setAccessibleName("Shape of the distribution")

    def present(self, heights: Array) -> None:
        self.heights = np.nan_to_num(heights)
        self.update()

    def paintEvent(self, event: object) -> None:
        with QPainter(self) as painter:
            draw_shape(painter, self.rect(), self.heights)


def draw_shape(painter: QPainter, box: QRect, heights: Array) -> None:
    if len(heights) == 0:
        return
    left, width, base = box.left(), box.width(), box.bottom()
    points = [
        QPointF(left + (index + 0.5) * width / len(heights), base - height * (box.height() - 2))
        for index, height in enumerate(heights.tolist())
    ]
    fill = QColor(theme.colour("accent"))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(fill, 1, Qt.PenStyle.SolidLine))
    fill.setAlpha(70)
    painter.setBrush(fill)
    painter.drawPolygon(QPolygonF([QPointF(left, base), *points, QPointF(left + width, base)]))
    painter.restore()
