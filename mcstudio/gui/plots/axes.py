"""Axes whose ticks stay short and apart in a small plot."""

import html
import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetrics

from mcstudio.gui import theme

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
LONGEST_NAME = 22


class Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str) -> None:
        super().__init__(side)
        self._setting: tuple[str, bool, tuple[str, ...]] = ("", False, ())
        self._upright = side == "left"
        self.enableAutoSIPrefix(False)
        self.setTickFont(theme.small_font())
        self.follow_theme()
        self.setStyle(tickAlpha=255, tickTextOffset=3, hideOverlappingLabels=False)
        self.setGrid(150)
        self._show_ticks(True)

    def _show_ticks(self, ticked: bool) -> None:
        self._ticked = ticked
        self.setStyle(showValues=ticked)
        if self._upright:
            self.setVisible(ticked)
        else:
            self.setHeight((1 + ticked) * QFontMetrics(theme.small_font()).height() + 1)

    def paint(self, *arguments: Any) -> None:
        if self._ticked:
            super().paint(*arguments)

    def follow_theme(self) -> None:
        self.setPen(theme.colour("border"))
        self.setTickPen(theme.colour("line"))
        self.setTextPen(theme.colour("muted"))
        self._setting = ("", False, ())

    def boundingRect(self) -> QRectF:
        # Otherwise the label of a tick at either end is left out.
        bounds: QRectF = super().boundingRect()
        return bounds.adjusted(0, -8, 0, 8) if self._upright else bounds.adjusted(-14, 0, 14, 0)

    def updateAutoSIPrefix(self) -> None:
        """pyqtgraph would set the label's rich text again at every change of range."""

    def describe(self, label: str, log: bool, names: tuple[str, ...], ticked: bool = True) -> None:
        if ticked != self._ticked:
            self._show_ticks(ticked)
        if (label, log, names) != self._setting:
            self._setting = label, log, names
            size = f"{theme.small_font().pointSizeF()}pt"
            self.setLabel(html.escape(label), **{"color": theme.colour("muted"), "font-size": size})
            self.resizeEvent()  # Centres the label, which pyqtgraph leaves where the last one began.

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, list[float]]]:
        _, log, names = self._setting
        low, high = sorted((minVal, maxVal))
        longest = min(max(map(len, names), default=7), LONGEST_NAME)
        room = (13 if names else 24) if self._upright else 7 * longest + 12
        rough = (high - low) / max(size / room, 1)
        if not 0 < rough < math.inf:
            return []
        if not log or high - low > 2:
            step = float(math.ceil(rough)) if names or log else _round_step(rough)
            return [(step, _multiples(step, low, high))]
        if not -300 < low < 300:
            return []
        if high - low > 0.7:
            digits = (1, 2, 5) if rough < 0.35 else (1, 3)
            marks = [
                digit * 10.0**power for power in range(math.floor(low), math.ceil(high)) for digit in digits
            ]
        else:
            marks = _multiples(_round_step(10**high * (1 - 10**-rough)), 10**low, 10**high)
        return [(0.5, [at for at in map(math.log10, marks) if low <= at <= high])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[Any]:
        _, log, names = self._setting
        if names:
            return [_shortened(names[round(at)]) if 0 <= round(at) < len(names) else "" for at in values]
        if log:
            return [_power_of_ten(at, spacing) for at in values]
        return [f"{at + 0.0:.{max(-math.floor(math.log10(spacing) + 1e-9), 0)}f}" for at in values]


def _round_step(rough: float) -> float:
    unit = 10.0 ** math.floor(math.log10(rough))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough * 0.85)


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"


def _power_of_ten(exponent: float, spacing: float) -> str:
    if spacing < 1:
        return f"{10**exponent:.5g}".replace("e+0", "e").replace("e-0", "e-")
    return f"{10**exponent:g}" if 0 <= exponent <= 1 else "10" + str(round(exponent)).translate(_SUPERSCRIPT)
