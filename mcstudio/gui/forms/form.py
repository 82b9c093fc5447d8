"""A form generated from a `Parameters` class, with help and errors beside each field."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_origin

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from mcstudio.api.parameters import Parameters
from mcstudio.core.errors import InputError
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.correlations import CorrelationsEditor
from mcstudio.gui.forms.data import ColumnEditor, ColumnsEditor, DataEditor
from mcstudio.gui.forms.distribution import DistributionEditor
from mcstudio.gui.forms.formulas import FormulaEditor
from mcstudio.gui.forms.matrix import MatrixEditor
from mcstudio.gui.forms.scalars import ChoiceEditor, LineEditor, SwitchEditor
from mcstudio.gui.forms.variables import RangeEditor, VariablesEditor
from mcstudio.gui.widgets.basic import STRETCH, Line, Text, column, row, tooltip
from mcstudio.study.fields import Field, fields_of
from mcstudio.study.settings import text_of

LABEL_WIDTH = 104


def editor_for(field: Field) -> FieldEditor:
    match field.editor.kind if field.editor else None:
        case "matrix" | "vector":
            assert field.editor is not None
            return MatrixEditor(field.editor, field.optional, functools.partial(Form, brief=True))
        case "data":
            return DataEditor()
        case "column":
            return ColumnEditor()
        case "columns":
            return ColumnsEditor()
        case "formula":
            return FormulaEditor(least_lines=1)
        case "formulas":
            return FormulaEditor(least_lines=2)
        case "distribution":
            return DistributionEditor(optional=field.optional)
        case "bounds":
            return VariablesEditor(RangeEditor, spacing=3)
        case "inputs":
            return VariablesEditor(lambda: DistributionEditor(allow_data=True), spacing=9)
        case "distributions":
            return VariablesEditor(lambda: DistributionEditor(optional=True), spacing=9)
        case "correlations":
            return CorrelationsEditor()
    if field.options:
        return ChoiceEditor([None, *field.options] if field.optional else field.options)
    if bool in field.types:
        return SwitchEditor(optional=field.optional and not field.default)
    listed = any(get_origin(part) in (list, tuple) for part in field.types)
    editor = LineEditor(textual=str in field.types and not listed, listed=listed)
    editor.line.setPlaceholderText(text_of(field.default) if not listed else "")
    return editor


class FieldRow(QWidget):
    def __init__(self, label: str, editor: FieldEditor, help: str = "") -> None:
        super().__init__()
        self.editor = editor
        self.error = Text(style="error")
        self.help = Text(help, "help")
        editor.complained.connect(self.error.say)
        (editor.focusProxy() or editor).setAccessibleName(label)
        if editor.wide:
            column(
                row(Line(label), STRETCH, *editor.tools(), spacing=2),
                editor,
                self.error,
                self.help,
                on=self,
                spacing=2,
            )
            return
        name = Text(label)
        name.setFixedWidth(LABEL_WIDTH)
        name.setContentsMargins(0, 3, 0, 0)
        line = row(name, editor)
        line.setAlignment(name, Qt.AlignmentFlag.AlignTop)
        column(line, self.error, self.help, on=self, spacing=2)

    def mark(self, error: InputError | None) -> None:
        shown = self.editor.mark(error)
        self.error.say(self.editor.explain(error) if error and not shown else "")


class Form(QWidget):
    changed = Signal()

    def __init__(self, model: type[Parameters], *, brief: bool = False) -> None:
        """A `brief` form keeps its help in tooltips."""
        super().__init__()
        self.model = model
        self._fields = fields_of(model)
        self._loading = False
        self.rows = {
            field.name: FieldRow(field.label, editor_for(field), "" if brief else field.help)
            for field in self._fields
        }
        for field in self._fields:
            self.rows[field.name].editor.changed.connect(self._edited)
            self.rows[field.name].setToolTip(tooltip(field.help) if brief else "")
        column(*self.rows.values(), on=self, spacing=4 if brief else 7)

    def editor(self, name: str) -> Any:
        return self.rows[name].editor

    def values(self) -> dict[str, Any]:
        values = {name: line.editor.value() for name, line in self.rows.items()}
        return {name: value for name, value in values.items() if value is not None}

    def set_values(self, values: Mapping[str, Any]) -> None:
        self._loading = True
        for field in self._fields:
            self.rows[field.name].editor.set_value(values.get(field.name, field.default))
        self.follow_names()
        self._loading = False
        self._show_relevant()
        self.mark(None)

    def follow_names(self) -> None:
        """Bring rows and choices up to date with the fields that they take names from."""
        for field in self._fields:
            if field.editor and field.editor.names_from:
                siblings = [
                    self.editor(name).value() for name in field.editor.names_from if name in self.rows
                ]
                self.editor(field.name).follow(siblings)

    def open_table(self, path: Path) -> bool:
        """Read a file into the first field that takes one, if there is any."""
        for line in self.rows.values():
            if isinstance(line.editor, MatrixEditor | DataEditor):
                line.editor.source.open(path)
                return True
        return False

    def mark(self, error: InputError | None) -> QWidget | None:
        """Show an error whose `field` is relative to this form. Returns the row that took it, if any."""
        name, _, rest = error.field.partition(".") if error else ("", "", "")
        inner = InputError(error.message, rest, cell=error.cell, position=error.position) if error else None
        for key, line in self.rows.items():
            line.mark(inner if key == name else None)
        if name in self.rows:
            self.rows[name].show()
        return self.rows.get(name)

    def _edited(self) -> None:
        if not self._loading:
            self._show_relevant()
            self.changed.emit()

    def _show_relevant(self) -> None:
        for field in self._fields:
            conditions = field.shown_when.items()
            self.rows[field.name].setVisible(
                all(self.editor(name).value() in values for name, values in conditions)
            )
