"""Brings a file or the clipboard into an editor, in the background."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from mcstudio.files import tables
from mcstudio.gui import dialogs
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.tasks import Tasks


class TableSource(QObject):
    #: What is being read, or "" when nothing is.
    reading = Signal(str)

    def __init__(
        self,
        editor: FieldEditor,
        read: Callable[[Path, str | None], Any],
        parse: Callable[[str], Any],
        accept: Callable[[Any, str], None],
    ) -> None:
        """`accept` gets what was read, and a few words on where it came from."""
        super().__init__(editor)
        self._editor, self._read, self._parse, self._accept = editor, read, parse, accept
        self._tasks = Tasks(self)
        #: The files that it has been asked to read, which an export must not replace.
        self.paths: set[Path] = set()

    def choose_file(self) -> None:
        if path := dialogs.file_to_open(self._editor, "Open a table", dialogs.TABLES):
            self.open(path)

    def open(self, path: Path) -> None:
        self.paths.add(path.resolve())
        self._start(
            path.name, lambda: tables.sheet_names(path), lambda sheets: self._open_sheet(path, sheets)
        )

    def _open_sheet(self, path: Path, sheets: list[str]) -> None:
        sheet, origin, read = None, path.name, self._read
        if len(sheets) > 1:
            if (sheet := dialogs.pick(self._editor, "Which sheet?", sheets)) is None:
                return
            origin += f", sheet {sheet}"
        self._start(origin, lambda: read(path, sheet), lambda found: self._accept(found, origin))

    def paste(self, accept: Callable[[Any, str], None] | None = None) -> None:
        self.take_text(QGuiApplication.clipboard().text(), "the clipboard", accept)

    def take_text(self, text: str, origin: str, accept: Callable[[Any, str], None] | None = None) -> None:
        parse, chosen = self._parse, accept or self._accept
        self._start(origin, lambda: parse(text), lambda found: chosen(found, origin))

    def _start(self, origin: str, work: Callable[[], Any], done: Callable[[Any], None]) -> None:
        def finish(result: Any) -> None:
            self.reading.emit("")
            done(result)

        def fail(error: BaseException) -> None:
            self.reading.emit("")
            self._editor.complained.emit(f"Nothing was changed. {error}")

        self.reading.emit(f"Reading {origin}…")
        self._tasks.start("read", work, finish, fail)
