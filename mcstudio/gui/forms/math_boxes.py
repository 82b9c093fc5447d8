"""Boxes of typeset mathematics, and the ways to put them together. The baseline is at y = 0."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPainterPath
from PySide6.QtWidgets import QApplication

#: Everything is laid out at this many pixels to the em, and scaled when it is painted.
EM = 100
#: The height of a fraction's rule above the baseline.
AXIS = 0.31 * EM
RULE = 0.065 * EM
GAP = 0.13 * EM
SCRIPT = 0.74
#: Each fence's stroke, down a box of unit size. Three points after the first make a curve.
_STROKES: dict[str, Sequence[Sequence[tuple[float, float]]]] = {
    "(": [[(0.8, 0)], [(0.1, 0.25), (0.1, 0.75), (0.8, 1)]],
    "|": [[(0.5, 0)], [(0.5, 1)]],
    "⌊": [[(0.3, 0)], [(0.3, 1)], [(0.9, 1)]],
    "⌈": [[(0.9, 0)], [(0.3, 0)], [(0.3, 1)]],
    "{": [[(1, 0)], [(0, 0), (1, 0.5), (0, 0.5)], [(1, 0.5), (0, 1), (1, 1)]],
}


@dataclass(frozen=True)
class Box:
    width: float
    above: float = 0
    below: float = 0
    #: Each inner box, with its place and its scale.
    parts: Sequence[tuple["Box", float, float, float]] = ()
    text: str = ""
    italic: bool = False
    stroke: QPainterPath | None = None

    @property
    def height(self) -> float:
        return self.above + self.below

    def paint(self, painter: QPainter) -> None:
        if self.text:
            painter.setFont(_font(self.italic))
            painter.drawText(QPointF(0, 0), self.text)
        if self.stroke is not None:
            painter.drawPath(self.stroke)
        for box, x, y, scale in self.parts:
            painter.save()
            painter.translate(x, y)
            painter.scale(scale, scale)
            box.paint(painter)
            painter.restore()


def _font(italic: bool) -> QFont:
    font = QApplication.font()
    font.setPixelSize(EM)
    font.setItalic(italic)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font


def _holding(*parts: tuple[Box, float, float, float]) -> Box:
    return Box(
        max(x + box.width * scale for box, x, _, scale in parts),
        max(box.above * scale - y for box, _, y, scale in parts),
        max(box.below * scale + y for box, _, y, scale in parts),
        parts,
    )


def _line(*points: tuple[float, float]) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    for point in points[1:]:
        path.lineTo(*point)
    return path


def word(text: str, *, italic: bool = False) -> Box:
    width = QFontMetricsF(_font(italic)).horizontalAdvance(text) + 0.04 * EM * italic
    return Box(width, 0.78 * EM, 0.2 * EM, text=text, italic=italic)


def sign(text: str, room: float = 0.2) -> Box:
    return beside(Box(room * EM), word(text), Box(room * EM))


def beside(*boxes: Box) -> Box:
    parts, x = [], 0.0
    for box in boxes:
        parts.append((box, x, 0.0, 1.0))
        x += box.width
    return _holding(*parts)


def raised(base: Box, exponent: Box) -> Box:
    lift = max(base.above - 0.38 * EM, exponent.below * SCRIPT + 0.25 * EM)
    return _holding((base, 0, 0, 1), (exponent, base.width, -lift, SCRIPT))


def lowered(base: Box, index: Box) -> Box:
    return _holding((base, 0, 0, 1), (index, base.width, 0.18 * EM, SCRIPT))


def fraction(top: Box, bottom: Box, overhang: float = GAP) -> Box:
    width = max(top.width, bottom.width) + 2 * overhang + GAP
    return _holding(
        (top, (width - top.width) / 2, -AXIS - GAP - top.below, 1),
        (bottom, (width - bottom.width) / 2, -AXIS + GAP + bottom.above, 1),
        (Box(width, stroke=_line((GAP / 2, -AXIS), (width - GAP / 2, -AXIS))), 0, 0, 1),
    )


def root(inner: Box, degree: str = "") -> Box:
    top, foot, left = -inner.above - GAP, inner.below, 0.65 * EM
    width, hook = left + inner.width + GAP, foot - 0.5 * EM
    path = _line((5, hook + 8), (18, hook), (35, foot), (left - 8, top), (width - GAP / 2, top))
    parts = [(Box(width, RULE - top, foot, stroke=path), 0.0, 0.0, 1.0), (inner, left, 0.0, 1.0)]
    return _holding(*parts, *([(word(degree), 0.0, hook - GAP, 0.55)] if degree else []))


def fence(shape: str, inner: Box, *, closing: bool = False) -> Box:
    """A bracket as tall as `inner`."""
    width, path = min(0.3 * EM + 0.07 * inner.height, 0.6 * EM), QPainterPath()
    for number, piece in enumerate(_STROKES[shape]):
        points = [
            QPointF((1 - x if closing else x) * width, y * inner.height - inner.above) for x, y in piece
        ]
        if len(points) == 3:
            path.cubicTo(points[0], points[1], points[2])
        else:
            (path.lineTo if number else path.moveTo)(points[0])
    return Box(width, inner.above + RULE / 2, inner.below + RULE / 2, stroke=path)


def fenced(inner: Box, shape: str = "(") -> Box:
    return beside(fence(shape, inner), inner, fence(shape, inner, closing=True))


def cases(rows: Sequence[tuple[Box, Box]]) -> Box:
    """Values beside their conditions, behind a brace."""
    column = max(value.width for value, _ in rows) + 0.8 * EM
    lines = [_holding((value, 0, 0, 1), (condition, column, 0, 1)) for value, condition in rows]
    y, parts = -AXIS - (sum(line.height + GAP for line in lines) - GAP) / 2, []
    for line in lines:
        parts.append((line, GAP, y + line.above, 1.0))
        y += line.height + GAP
    table = _holding(*parts)
    return beside(fence("{", table), table)
