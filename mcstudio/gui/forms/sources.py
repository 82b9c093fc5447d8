"""Brings a file or the clipboard into an editor, in the background."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QWidget

from mcstudio.core.tables import Choice, DataTable, Matrix
from mcstudio.files import tables
from mcstudio.files.tables.options import without_advice
from mcstudio.gui import dialogs
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import Text, column, discard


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
        #: A command that waits for what is being read. It is dropped if that fails.
        self.waiting: Callable[[], object] | None = None

    @property
    def is_reading(self) -> bool:
        return self._tasks.is_busy()

    def choose_file(self) -> None:
        if path := dialogs.file_to_open(self._editor, "Open a table", dialogs.TABLES):
            self.open(path)

    def open(self, path: Path) -> None:
        self.paths.add(path.resolve())
        self.start(
            f"Reading {path.name}…",
            lambda: tables.sheet_names(path),
            lambda sheets: self._open_sheet(path, sheets),
        )

    def _open_sheet(self, path: Path, sheets: list[str]) -> None:
        sheet, origin, read = None, path.name, self._read
        if len(sheets) > 1:
            if (sheet := dialogs.pick(self._editor, "Which sheet?", sheets)) is None:
                return
            origin += f", sheet {sheet}"
        self.start(f"Reading {origin}…", lambda: read(path, sheet), lambda found: self._accept(found, origin))

    def paste(self, accept: Callable[[Any, str], None] | None = None) -> None:
        self.take_text(QGuiApplication.clipboard().text(), "the clipboard", accept)

    def take_text(self, text: str, origin: str, accept: Callable[[Any, str], None] | None = None) -> None:
        parse, chosen = self._parse, accept or self._accept
        self.start(f"Reading {origin}…", lambda: parse(text), lambda found: chosen(found, origin))

    def reread(self, table: Matrix | DataTable, choice: Choice) -> None:
        """Read the same source with this choice made the other way."""
        again, chosen = table.reread, {choice.key: "skip" if choice.kept else "keep"}
        if again is not None:
            self.start("Reading it again…", lambda: again(**chosen), lambda found: self._accept(found, ""))

    def cancel(self) -> None:
        self._tasks.cancel("read")
        self.waiting = None
        self.reading.emit("")

    def start(self, doing: str, work: Callable[[], Any], done: Callable[[Any], None]) -> None:
        """Do `work` in the background, in place of any that is under way."""

        def finish(result: Any) -> None:
            self.reading.emit("")
            waiting, self.waiting = self.waiting, None
            done(result)
            if waiting:
                waiting()

        def fail(error: BaseException) -> None:
            self.waiting = None
            self.reading.emit("")
            self._editor.complained.emit(f"Nothing was changed. {error}")

        self.reading.emit(doing)
        self._tasks.start("read", work, finish, fail)


class ReaderChoices(QWidget):
    """The reader's warnings, and a box to tick for each thing that may or may not be data."""

    def __init__(self, source: TableSource) -> None:
        super().__init__()
        self._source = source
        self.warnings = Text(style="caution")
        self.boxes: list[QCheckBox] = []
        self._layout = column(self.warnings, on=self, spacing=2)

    def present(self, table: Matrix | DataTable | None) -> None:
        for box in self.boxes:
            discard(box)
        self.boxes = [self._box(table, choice) for choice in table.choices] if table else []
        self.warnings.say(" ".join(map(without_advice, table.warnings)) if table else "")
        self.setVisible(bool(table and (table.choices or table.warnings)))

    def _box(self, table: Matrix | DataTable, choice: Choice) -> QCheckBox:
        def flip() -> None:
            box.setChecked(choice.kept)  # It shows what is in use, and the reading may fail.
            self._source.reread(table, choice)

        box = QCheckBox(choice.label)
        box.setChecked(choice.kept)
        box.clicked.connect(flip)
        self._layout.addWidget(box)
        return box
