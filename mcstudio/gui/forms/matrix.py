"""The editor for a matrix or a vector."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QCheckBox, QDialog, QHeaderView, QInputDialog, QMenu, QTableView, QWidget

from mcstudio.core.errors import InputError
from mcstudio.core.tables import MAX_SIZE, Matrix
from mcstudio.files import tables
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.sheet import PRESETS, Sheet
from mcstudio.gui.forms.sheet_model import SheetModel
from mcstudio.gui.forms.sources import ReaderChoices, TableSource
from mcstudio.gui.widgets.basic import STRETCH, Counter, Line, Text, button, column, link, row
from mcstudio.gui.widgets.tables import MEASURED_ROWS, add_action, compact, copy_cells, selected_block

VISIBLE_ROWS = 7
FITTING_COLUMNS = 5
#: The pixels that the cells have in the narrowest form.
ROOM = 300


class MatrixEditor(FieldEditor):
    wide = True

    def __init__(self, *, symmetric: bool = False, vector: bool = False, optional: bool = False) -> None:
        super().__init__()
        self._vector = vector
        #: A value from a study that has no cells to show. It is kept until the user edits.
        self._unreadable: Any = None
        self.model = SheetModel(self, Sheet(np.zeros((2, 1 if vector else 2))), symmetric)
        self.model.edited.connect(self._after_edit)
        read = functools.partial(tables.read_matrix, mirror=symmetric)
        parse = functools.partial(tables.parse_matrix, mirror=symmetric)
        self.source = TableSource(self, read, parse, self._replace)
        self.view = self._new_view(self)
        self.size_box = Counter("Size", 0 if optional else 1, MAX_SIZE, 2)
        self.size_box.setSpecialValueText("none" if optional else "")
        self.size_box.valueChanged.connect(self._resize)
        mirror = QCheckBox("Mirror edits")
        mirror.setToolTip("An edit also changes the cell across the diagonal.")
        mirror.setChecked(symmetric)
        mirror.toggled.connect(lambda on: setattr(self.model, "mirror", on))
        self.origin = Text(style="help")
        self.source.reading.connect(lambda text: self.origin.say(text or self.model.sheet.origin))
        self.choices = ReaderChoices(self.source)
        undo = link("Undo", self.model.undo, "Undo the last change (Ctrl+Z in the table).")
        enlarge = link("Enlarge", self._enlarge, "Edit in a window of its own.")
        column(
            self.view,
            row(Line("Size"), self.size_box, mirror, STRETCH, undo, enlarge),
            self.origin,
            self.choices,
            on=self,
            spacing=3,
        )
        mirror.setVisible(not vector)
        self.setFocusProxy(self.view)
        self._after_edit()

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
        for name in PRESETS:
            presets.addAction(name, functools.partial(self._fill, name))
        return [*made, link("Presets", presets, "Fill it, at its present size.")]

    def _new_view(self, parent: QWidget) -> QTableView:
        view = QTableView(parent)
        view.setAccessibleName("Vector" if self._vector else "Matrix")
        view.setModel(self.model)
        compact(view)
        view.horizontalHeader().setDefaultSectionSize(view.fontMetrics().horizontalAdvance("-0.000000") + 8)
        keys = QKeySequence.StandardKey
        add_action(view, "Undo", self.model.undo, keys.Undo)
        add_action(view, "Redo", self.model.redo, keys.Redo)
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
        return self.model.sheet.plain() if self.model.rowCount() else None

    def set_value(self, value: Any) -> None:
        sheet = Sheet.of(value)
        absent = value is None and self.size_box.minimum() == 0
        self.model.load(
            sheet or (Sheet(np.zeros((0, 1))) if absent else Sheet(np.zeros((1, 1)), {(0, 0): ""}))
        )
        self._unreadable = value if sheet is None else None

    def mark(self, error: InputError | None) -> bool:
        self.model.mark(error.cell if error else None)
        if error is not None and error.cell is not None and not self.view.hasFocus():
            self.view.scrollTo(self.model.index(*error.cell))
        return False

    def _after_edit(self) -> None:
        self._unreadable = None
        rows, columns = self.model.sheet.values.shape
        self.size_box.blockSignals(True)
        self.size_box.setValue(rows)
        self.size_box.blockSignals(False)
        self.origin.say(self.model.sheet.origin)
        self.choices.present(self.model.sheet.read)
        header, fits = self.view.horizontalHeader(), columns <= FITTING_COLUMNS
        header.setSectionResizeMode(
            QHeaderView.ResizeMode.Stretch if fits else QHeaderView.ResizeMode.Interactive
        )
        header.setVisible(columns > 1)
        self.view.setHidden(rows == 0)
        self.model.digits = 8 if columns <= 3 else 4
        corner = self.model.sheet.values[:MEASURED_ROWS, :MEASURED_ROWS].ravel().tolist()
        longest = max((f"{value:.{self.model.digits}g}" for value in corner), key=len, default="")
        width = self.view.fontMetrics().horizontalAdvance(longest) + 10
        header.setMinimumSectionSize(max(width, 34))
        scrolls = not fits or columns * width > ROOM
        extra = (columns > 1) * header.sizeHint().height() + scrolls * 10 + 3
        self.view.setFixedHeight(
            min(rows, VISIBLE_ROWS) * self.view.verticalHeader().defaultSectionSize() + extra
        )
        self.changed.emit()

    def _fill(self, preset: str) -> None:
        self.model.change(Sheet(PRESETS[preset](self.model.rowCount())))

    def _resize(self, size: int) -> None:
        self.model.change(self.model.sheet.resized(size, 1 if self._vector else size))

    def _replace(self, matrix: Matrix, origin: str) -> None:
        if self._vector and len(matrix.values) == 1:
            matrix = matrix.transposed()
        if sheet := Sheet.of(matrix, origin):
            self.model.change(sheet)

    def _paste_at(self, view: QTableView) -> None:
        rows, columns = selected_block(view)

        def place(matrix: Matrix, origin: str) -> None:
            """A block that fits goes in at the cursor, unless it looks like a whole new matrix."""
            (height, width), (room_down, room_across) = matrix.values.shape, self.model.sheet.values.shape
            whole = rows[0] == columns[0] == 0 and height > 1 and (height == width or self._vector)
            if whole or rows[0] + height > room_down or columns[0] + width > room_across:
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
            old = self.model.headerData(index, Qt.Orientation.Vertical)
            label, accepted = QInputDialog.getText(self, "Label", f"A name for row {index + 1}:", text=old)
            if accepted:
                self.model.change(self.model.sheet.relabelled(index, label.strip()))

    def _enlarge(self) -> None:
        dialog = QDialog(self)
        dialog.setWindowTitle(self.view.accessibleName())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        done = button("Done", dialog.accept, primary=True)
        column(self._new_view(dialog), row(STRETCH, done), on=dialog, margins=(10, 10, 10, 10))
        dialog.resize(1000, 600)
        dialog.open()
