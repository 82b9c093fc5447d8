"""Builds a long list of rows a few to each turn of the event loop."""

import time
from collections.abc import Callable, Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from mcstudio.gui.forms.entry import line_height

TURN_SECONDS = 0.008


class Builder(QWidget):
    """It stands below the rows, and holds the room of those to come, so that nothing under it moves."""

    def __init__(self, waiting: Callable[[], Sequence[Callable[[], object]]]) -> None:
        """`waiting` gives a function for each row that is yet to be built."""
        super().__init__()
        self._waiting = waiting
        self._next_turn = QTimer(self, singleShot=True, interval=0)
        self._next_turn.timeout.connect(self.build)

    def build(self) -> None:
        """Nothing is built while it is out of view."""
        waiting, deadline = list(self._waiting()), time.perf_counter() + TURN_SECONDS
        while waiting and self.isVisible() and time.perf_counter() < deadline:
            waiting.pop(0)()
        self.setFixedHeight(len(waiting) * (line_height(self) + 2))
        if waiting and self.isVisible():
            self._next_turn.start()

    def showEvent(self, event: object) -> None:
        self._next_turn.start()
