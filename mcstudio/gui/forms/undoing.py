"""Undo and Redo for the study in view, and which edits make one step."""

import time

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

#: A longer pause ends a burst of typing.
PAUSE_SECONDS = 1.5


class Undoing(QObject):
    """Watches the keys of the field that has the focus."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.undo, self.redo = QAction("&Undo", self, enabled=False), QAction("&Redo", self, enabled=False)
        self.undo.setShortcuts(QKeySequence.StandardKey.Undo)
        usual = [QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")]
        own = [keys for keys in QKeySequence.keyBindings(QKeySequence.StandardKey.Redo) if keys not in usual]
        self.redo.setShortcuts(usual + own)
        parent.addActions([self.undo, self.redo])
        self._drag: object = None
        self._burst, self._typing, self._typed_at = object(), False, 0.0

    def gesture(self) -> object:
        """The drag or the burst of typing that an edit made just now belongs to, if any."""
        typing, self._typing = self._typing, False
        return self._drag or (self._burst if typing else None)

    def begin_drag(self) -> None:
        self._drag = object()

    def end_drag(self) -> None:
        self._drag = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.FocusOut:
            self._typing, self._typed_at = False, 0.0
        elif isinstance(event, QKeyEvent):
            if kind == QEvent.Type.ShortcutOverride:  # A text field would claim these for its own undo.
                return QKeySequence(event.keyCombination()) in self.undo.shortcuts() + self.redo.shortcuts()
            self._typing = kind == QEvent.Type.KeyPress and _types(watched, event)
            if self._typing:
                if time.monotonic() - self._typed_at > PAUSE_SECONDS:
                    self._burst = object()
                self._typed_at = time.monotonic()
        return False


def _types(field: QObject, event: QKeyEvent) -> bool:
    """Whether a key types or deletes, which pasting and cutting do not count as."""
    keys = QKeySequence.StandardKey
    return (
        isinstance(field, QLineEdit | QPlainTextEdit)
        and (bool(event.text()) or event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete))
        and not (event.matches(keys.Paste) or event.matches(keys.Cut))
    )
