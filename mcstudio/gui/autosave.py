"""Backs up unsaved edits within a second of each change."""

import functools

from PySide6.QtCore import QObject, QTimer, Signal

from mcstudio.gui.tasks import Tasks, ignore
from mcstudio.workspace.drafts import Drafts
from mcstudio.workspace.workspace import Workspace

DELAY_MILLISECONDS = 1000


class Autosave(QObject):
    failed = Signal(str)

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.drafts = Drafts()
        self._tasks = Tasks(self)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self._write)

    def note_change(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _write(self) -> None:
        if self._tasks.is_busy():
            self._timer.start()
            return
        work = functools.partial(self.drafts.write, [study.document() for study in self._workspace.unsaved()])
        self._tasks.start(
            "write", work, ignore, lambda error: self.failed.emit(f"Edits are not backed up. {error}")
        )
