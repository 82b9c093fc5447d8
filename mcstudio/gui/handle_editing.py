"""Puts what is done to a plot's handles into the form, as if the number had been dragged there."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from PySide6.QtCore import QObject

from mcstudio.core.plots import Handle
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.plots.handles import HandleEdits
from mcstudio.workspace.workspace import Workspace

STALE = "This plot is for other settings than those in the form. Run the study before you change it here."


class HandleEditing(QObject):
    def __init__(
        self,
        edits: HandleEdits,
        panel: StudyPanel,
        workspace: Workspace,
        say: Callable[[str, Literal["note"]], object],
    ) -> None:
        super().__init__(panel)
        self._panel, self._workspace, self._say = panel, workspace, say
        self._is_editing = False
        edits.began.connect(self._begin)
        edits.moved.connect(self._move)
        edits.cancelled.connect(lambda: panel.dragger.cancelled.emit() if self._is_editing else None)
        edits.ended.connect(lambda: panel.dragger.ended.emit() if self._is_editing else None)

    def _begin(self) -> None:
        self._is_editing = not self._workspace.is_stale or self._workspace.awaits_preview
        if self._is_editing:
            self._panel.dragger.began.emit()
        else:
            self._say(STALE, "note")

    def _move(self, handle: Handle, number: float | None) -> None:
        page, (name, *keys) = self._panel.page, handle.path
        if self._is_editing and page is not None and name in page.form.rows:
            editor = page.form.editor(name)
            editor.set_value(_with(editor.value() or {entry: {} for entry in handle.entries}, keys, number))
            editor.changed.emit()
            self._panel.dragger.moved.emit()


def _with(value: Any, keys: Sequence[str], number: float | None) -> Any:
    if not keys:
        return number
    entries = dict(value) if isinstance(value, Mapping) else {}
    entries[keys[0]] = _with(entries.get(keys[0]), keys[1:], number)
    return {key: entry for key, entry in entries.items() if entry is not None}
