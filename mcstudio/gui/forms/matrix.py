"""The editor for a matrix or a vector."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QHeaderView,
    QInputDialog,
    QMenu,
    QProgressBar,
    QTableView,
    QWidget,
)

from mcstudio.api.parameters import Editor
from mcstudio.api.presets import PRESETS, Sized, preset_matrix
from mcstudio.core.errors import InputError
from mcstudio.core.symmetry import PARTS, offer, symmetric
from mcstudio.core.tables import MAX_SIZE, AnyMatrix, Matrix, SparseMatrix, is_large
from mcstudio.files import tables
from mcstudio.gui import theme
from mcstudio.gui.forms.base import FieldEditor, Given
from mcstudio.gui.forms.pattern import PatternView
from mcstudio.gui.forms.preset import FormMaker, PresetSettings
from mcstudio.gui.forms.sheet import Sheet
from mcstudio.gui.forms.sheet_model import SheetModel
from mcstudio.gui.forms.sources import ReaderChoices, TableSource
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import STRETCH, Counter, Line, Text, button, column, link, row
from mcstudio.gui.widgets.tables import (
    MEASURED_ROWS,
    add_action,
    compact,
    copy_cells,
    fit_rows,
    selected_block,
)

VISIBLE_ROWS = 7
SCROLL_BAR = 10
#: The significant digits of a cell: the most that let all columns fit, or else the fewest.
DIGITS = (12, 8, 6, 4)
#: How long typing must rest before a preset is made. The study's check comes later, and finds it ready.
REST_MILLISECONDS = 150

REMEDIES = {"symmetric": "Use its symmetric part", "triangle": "Mirror its triangle"}


def _read(reader: Callable[..., AnyMatrix], editor: Editor, *source: Any) -> AnyMatrix:
    matrix = reader(*source, mirror=editor.symmetric, large=editor.large)
    if is_large(matrix):
        with contextlib.suppress(InputError):  # Averaged once here, and not at each check of the study.
            return symmetric(matrix)
    return matrix


class MatrixEditor(FieldEditor):
    wide = True

    def __init__(self, editor: Editor, optional: bool, make_form: FormMaker) -> None:
        super().__init__()
        vector = editor.kind == "vector"
        self._vector, self._large, self._optional = vector, editor.large, optional
        #: A value from a study that has no cells to show. It is kept until the user edits.
        self._unreadable: Any = None
        self._blank = Sheet.empty() if optional else Sheet(np.zeros((2, 1 if vector else 2)))
        self.model = SheetModel(self, self._blank, editor.symmetric)
        self._state: tuple[Sheet, Given | None] = self._blank, None
        self.model.edited.connect(self._after_edit)
        self.model.outgrown.connect(self._fit_columns, Qt.ConnectionType.QueuedConnection)
        read, parse = (
            functools.partial(_read, reader, editor) for reader in (tables.read_matrix, tables.parse_matrix)
        )
        self.source = TableSource(self, read, parse, self._replace)
        self.pattern = PatternView()
        self.preset = PresetSettings(make_form)
        self.preset.edited.connect(self._ask_for)
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self._make)
        self._making = Tasks(self)
        #: Whether the sheet is changing to what the value already was.
        self._settling = False
        self.view = self._new_view(self)
        self.size_box = Counter("Size", 0 if optional else 1, MAX_SIZE, 2)
        self.size_box.setSpecialValueText("none" if optional else "")
        self.size_box.valueChanged.connect(self._resize)
        self._mirror = QCheckBox("Mirror edits")
        self._mirror.setToolTip("An edit also changes the cell across the diagonal.")
        self._mirror.setChecked(editor.symmetric)
        self._mirror.toggled.connect(lambda on: setattr(self.model, "mirror", on))
        self.origin = Text(style="help")
        self.busy = QProgressBar(maximum=0, textVisible=False)
        self.busy.setFixedHeight(4)
        self.source.reading.connect(self._say)
        self.choices = ReaderChoices(self.source)
        self._size_label = Line("Size")
        self._clear = link("Clear", lambda: self.model.change(self._blank), "Take away these numbers.")
        self._enlarger = link("Enlarge", self._enlarge, "Edit in a window of its own.")
        column(
            self.view,
            self.pattern,
            self.busy,
            row(self._size_label, self.size_box, self._mirror, STRETCH, self._clear, self._enlarger),
            self.preset,
            self.origin,
            self.choices,
            on=self,
            spacing=3,
        )
        self.setFocusProxy(self.view)
        self._after_edit()
        theme.follow(self, self._fit)
        self.view.viewport().installEventFilter(self)

    def tools(self) -> Sequence[QWidget]:
        made = [
            link(
                "Open…",
                self.source.choose_file,
                "Read a CSV, text, spreadsheet, Matrix Market or NumPy file.",
            ),
            link(
                "Paste",
                self.source.paste,
                "Replace it with cells from a spreadsheet, or NumPy, MATLAB or R text.",
            ),
        ]
        if self._vector:
            return made
        presets = QMenu(self)
        for name, preset in PRESETS.items():
            if self._large or issubclass(preset, Sized):
                presets.addAction(preset.title, functools.partial(self.fill, name))
        return [*made, link("Presets", presets, "Make a matrix of any size from a few settings.")]

    def _new_view(self, parent: QWidget) -> QTableView:
        view = QTableView(parent)
        view.setAccessibleName("Vector" if self._vector else "Matrix")
        view.setModel(self.model)
        compact(view)
        view.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        keys = QKeySequence.StandardKey
        add_action(view, "Copy", lambda: self._copy(view), keys.Copy)
        add_action(view, "Paste", lambda: self._paste_at(view), keys.Paste)
        add_action(view, "Set to zero", lambda: self._zero(view), keys.Delete)
        add_action(view, "Name this row…", lambda: self._rename(max(view.currentIndex().row(), 0)))
        for header in (view.horizontalHeader(), view.verticalHeader()):
            header.sectionDoubleClicked.connect(self._rename)
        return view

    def value(self) -> Any:
        if self._unreadable is not None:
            return self._unreadable
        return self.model.sheet.plain()

    def set_value(self, value: Any) -> None:
        sheet = Sheet.of(value)
        absent = value is None and self._optional
        shown = sheet or (self._blank if absent else Sheet(np.zeros((1, 1)), {(0, 0): ""}))
        self.restore((shown, Given(value) if sheet is None else None))

    def state(self) -> Any:
        return self._state

    def restore(self, state: Any) -> None:
        (sheet, unreadable), before = state, self.model.sheet.values
        self.model.change(sheet)
        self._state, self._unreadable = state, unreadable and unreadable.value
        if self.isVisible() and before.shape == sheet.values.shape and before.size:
            row, column = divmod(int(np.argmax(before != sheet.values)), before.shape[1])
            self.view.setCurrentIndex(self.model.index(row, column))

    def mark(self, error: InputError | None) -> bool:
        self.model.mark(error.cell if error else None)
        if error is not None and error.cell is not None and not self.view.hasFocus():
            self.view.scrollTo(self.model.index(*error.cell))
        return self.preset.mark(error)

    def remedies(self, error: InputError) -> Mapping[str, Callable[[], object]]:
        return {
            text: functools.partial(self._take_part, part)
            for part, text in REMEDIES.items()
            if offer(part) in error.message and self._unreadable is None
        }

    def explain(self, error: InputError) -> str:
        text = super().explain(error)
        for part in PARTS:
            text = text.replace(offer(part), "")
        return text.strip()

    def _say(self, doing: str) -> None:
        self.origin.say(doing or self.model.sheet.origin)
        self.busy.setVisible(bool(doing))

    def _after_edit(self) -> None:
        self._unreadable = None
        sheet = self.model.sheet
        rows = len(sheet.values)
        self._making.cancel("make")
        self._say("")
        if sheet.awaited:
            self._rest.start()
        self.pattern.present(sheet.large)
        self.preset.present(sheet.preset)
        for part, shown in (
            *((part, not (sheet.large or sheet.preset)) for part in (self._size_label, self.size_box)),
            (self._mirror, rows and not self._vector),
            (self._enlarger, rows),
            (self._clear, sheet.large or sheet.preset or (self._optional and rows)),
        ):
            part.setVisible(bool(shown))
        for outdated in (self.view, self.pattern, self._enlarger):
            outdated.setEnabled(not sheet.awaited)
        self.size_box.blockSignals(True)
        self.size_box.setValue(rows)
        self.size_box.blockSignals(False)
        self.choices.present(sheet.read if isinstance(sheet.read, Matrix) else None)
        self.view.setHidden(rows == 0)
        self._fit()
        if not self._settling:
            self._state = sheet, None
            self.source.cancel()  # What it brought would overwrite this later change.
            self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent) and event.size().width() != event.oldSize().width():
            self._fit()
        return False

    def _fit(self) -> None:
        fit_rows(self.view)
        corner = self.model.sheet.values[:MEASURED_ROWS, :MEASURED_ROWS].ravel().tolist()
        for digits in DIGITS:
            self.model.digits = digits
            self.model.longest = max((f"{value:.{digits}g}" for value in corner), key=len, default="")
            if self._columns_fit():
                break
        self._fit_columns()

    def _column_width(self) -> int:
        # No character of a number is wider than "0" but "+".
        return self.view.fontMetrics().horizontalAdvance("+".ljust(max(len(self.model.longest), 3), "0")) + 8

    def _columns_fit(self) -> bool:
        return self.model.columnCount() * self._column_width() <= self.view.viewport().width()

    def _fit_columns(self) -> None:
        (rows, columns), fits = self.model.sheet.values.shape, self._columns_fit()
        # Only whole columns are in view, so that the edge cuts no number.
        room, least = self.view.viewport().width(), self._column_width()
        width = max(room // max(room // least, 1), least)
        self.view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        for view in self.findChildren(QTableView):
            header = view.horizontalHeader()
            header.setSectionResizeMode(
                QHeaderView.ResizeMode.Stretch if fits else QHeaderView.ResizeMode.Interactive
            )
            header.setVisible(columns > 1)
            header.setMinimumSectionSize(least)
            header.setDefaultSectionSize(width)
            view.viewport().update()
        extra = (columns > 1) * self.view.horizontalHeader().sizeHint().height() + (not fits) * SCROLL_BAR + 3
        self.view.setFixedHeight(
            min(rows, VISIBLE_ROWS) * self.view.verticalHeader().defaultSectionSize() + extra
        )

    def fill(self, name: str) -> None:
        """With a preset, at the present size unless it has one of its own."""
        preset, size = PRESETS[name], self.model.sheet.size or 2
        if issubclass(preset, Sized):
            self._ask_for({"preset": name, "size": size if preset.width is not None else min(size, MAX_SIZE)})
        else:
            self._ask_for({"preset": name})

    def _ask_for(self, preset: Mapping[str, Any]) -> None:
        self.model.change(self.model.sheet.awaiting(preset))

    def _make(self) -> None:
        def settle(matrix: AnyMatrix) -> None:
            if made := Sheet.of(matrix):
                self._settling = True
                self.model.change(replace(made, preset=preset))
                self._settling = False

        if self.model.sheet.awaited and (preset := self.model.sheet.preset):
            self._say("Making the matrix…")
            work = functools.partial(preset_matrix, preset, large=self._large)
            # The check of the study names any fault.
            self._making.start("make", work, settle, lambda _: self._say(""))

    def _take_part(self, part: str) -> None:
        work = functools.partial(symmetric, self.value(), part)
        self.source.start("Making it symmetric…", work, lambda matrix: self._replace(matrix, ""))

    def _resize(self, size: int) -> None:
        self.model.change(self.model.sheet.resized(size, 1 if self._vector else size))

    def _replace(self, matrix: AnyMatrix, origin: str) -> None:
        if self._vector and isinstance(matrix, Matrix) and matrix.size == 1:
            matrix = matrix.transposed()
        if sheet := Sheet.of(matrix, origin):
            self.model.change(sheet)

    def _paste_at(self, view: QTableView) -> None:
        rows, columns = selected_block(view)

        def place(matrix: AnyMatrix, origin: str) -> None:
            """A block that fits goes in at the cursor, unless it looks like a whole new matrix."""
            (height, width), (room_down, room_across) = matrix.shape, self.model.sheet.values.shape
            whole = rows[0] == columns[0] == 0 and height > 1 and (height == width or self._vector)
            if (
                isinstance(matrix, SparseMatrix)
                or whole
                or rows[0] + height > room_down
                or columns[0] + width > room_across
            ):
                self._replace(matrix, origin)
            else:
                self.model.change(
                    self.model.sheet.with_block(rows[0], columns[0], matrix.values, self.model.mirrored)
                )

        self.source.paste(place)

    def _copy(self, view: QTableView) -> None:
        rows, columns = selected_block(view)
        copy_cells([[self.model.sheet.text(row, column) for column in columns] for row in rows])

    def _zero(self, view: QTableView) -> None:
        sheet = self.model.sheet
        for part in view.selectionModel().selection():  # type: ignore[attr-defined]
            sheet = sheet.with_block(
                part.top(), part.left(), np.zeros((part.height(), part.width())), self.model.mirrored
            )
        self.model.change(sheet)

    def _rename(self, index: int) -> None:
        if index < self.model.rowCount():
            labels = self.model.sheet.row_labels
            old = labels[index] if labels else str(index + 1)
            label, accepted = QInputDialog.getText(self, "Label", f"A name for row {index + 1}:", text=old)
            if accepted:
                self.model.change(self.model.sheet.relabelled(index, label.strip()))

    def _enlarge(self) -> None:
        dialog = QDialog(self)
        dialog.setWindowTitle(self.view.accessibleName())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        done = button("Done", dialog.accept, primary=True)
        column(self._new_view(dialog), row(STRETCH, done), on=dialog, margins=(10, 10, 10, 10))
        ancestor: QWidget | None = self
        while ancestor is not None and not ancestor.isWindow():  # Undo and Redo work here too.
            dialog.addActions(ancestor.actions())
            ancestor = ancestor.parentWidget()
        self._fit_columns()
        dialog.resize(1000, 600)
        dialog.open()
