"""A matrix that is too large for a table, as a picture of its entries beside some facts."""

import functools

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mcstudio.core.pattern import PIXELS, Pattern, pattern_of
from mcstudio.core.tables import AnyMatrix
from mcstudio.gui import theme
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import Line, row

#: The opacity of the faintest entry, which must still show.
FAINTEST = 0.2


class _Picture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(PIXELS + 2, PIXELS + 2)
        self.setAccessibleName("The pattern of the matrix")
        self.setToolTip("Where the entries are. The stronger the colour, the more they weigh there.")
        self.weights = np.zeros((PIXELS, PIXELS))

    def paintEvent(self, event: QPaintEvent) -> None:
        pixels = np.empty((PIXELS, PIXELS, 4), np.uint8)
        pixels[..., :3] = list(bytes.fromhex(theme.colour("accent").removeprefix("#")))
        filled = self.weights > 0
        least = np.clip(self.weights.min(where=filled, initial=1), 1e-6, 0.1)
        fading = np.log(np.maximum(self.weights, least)) / np.log(least)
        pixels[..., 3] = 255 * filled * (1 - (1 - FAINTEST) * fading)
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.colour("border")))
            painter.setBrush(QColor(theme.colour("field")))
            painter.drawRect(0, 0, PIXELS + 1, PIXELS + 1)
            painter.drawImage(1, 1, QImage(pixels.data, PIXELS, PIXELS, QImage.Format.Format_RGBA8888))


class PatternView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture, self._names, self.facts = _Picture(), Line(), Line()
        self._matrix: AnyMatrix | None = None
        self._tasks = Tasks(self)
        row(self.picture, self._names, self.facts, on=self, spacing=8).setStretch(2, 1)
        for label in (self._names, self.facts):
            label.setAlignment(Qt.AlignmentFlag.AlignTop)

    def present(self, matrix: AnyMatrix | None) -> None:
        self.setVisible(matrix is not None)
        if matrix is not self._matrix:
            self._matrix = matrix
            self._tasks.cancel("look")
            self._say("Drawing…")
            if matrix is not None:
                work = functools.partial(pattern_of, matrix)
                self._tasks.start("look", work, self._show, lambda error: self._say(str(error)))

    def _say(self, text: str) -> None:
        self._show(Pattern(np.zeros((PIXELS, PIXELS)), {"": text}))

    def _show(self, pattern: Pattern) -> None:
        self.picture.weights = pattern.weights
        self.picture.update()
        self._names.setText("\n".join(name and f"{name}:" for name in pattern.facts))
        self.facts.setText("\n".join(pattern.facts.values()))
