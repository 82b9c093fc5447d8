"""A form generated from a `Parameters` class."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, get_origin

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from mcstudio.api.parameters import Parameters
from mcstudio.core.errors import InputError
from mcstudio.gui import theme
from mcstudio.gui.forms.base import FieldEditor, Row
from mcstudio.gui.forms.correlations import CorrelationsEditor
from mcstudio.gui.forms.data import ColumnEditor, ColumnsEditor, DataEditor
from mcstudio.gui.forms.distribution import DistributionEditor
from mcstudio.gui.forms.formulas import FormulaEditor
from mcstudio.gui.forms.input_grid import Import
from mcstudio.gui.forms.inputs import InputsEditor
from mcstudio.gui.forms.known_answer import KnownAnswerEditor
from mcstudio.gui.forms.matrix import MatrixEditor
from mcstudio.gui.forms.outputs import OutputsEditor
from mcstudio.gui.forms.scalars import ChoiceEditor, LineEditor, PercentilesEditor, SwitchEditor
from mcstudio.gui.forms.variables import RangeEditor, VariablesEditor
from mcstudio.gui.widgets.basic import STRETCH, Line, Text, column, row, tooltip
from mcstudio.study.fields import Field, fields_of
from mcstudio.study.settings import text_of

LABEL_WIDTH = 128
#: From this width on, short fields stand two to a line.
TWO_COLUMNS = 640


def editor_for(field: Field) -> FieldEditor:
    match field.editor.kind if field.editor else None:
        case "matrix" | "vector":
            assert field.editor is not None
            return MatrixEditor(field.editor, field.optional, Form)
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
            return VariablesEditor(RangeEditor, [0, 1])
        case "inputs":
            return InputsEditor()
        case "distributions":
            return VariablesEditor(lambda: DistributionEditor(optional=True, compact=True), None)
        case "outputs":
            return OutputsEditor()
        case "percentiles":
            return PercentilesEditor()
        case "correlations":
            return CorrelationsEditor()
    if field.options:
        return ChoiceEditor([None, *field.options] if field.optional else field.options, field.help)
    if bool in field.types:
        return SwitchEditor(optional=field.optional and not field.default)
    listed = any(get_origin(part) in (list, tuple) for part in field.types)
    make = KnownAnswerEditor if field.known_for else LineEditor
    editor = make(textual=str in field.types and not listed, listed=listed)
    editor.line.is_whole = field.is_whole
    editor.line.setPlaceholderText(text_of(field.default) if not listed else "")
    return editor


class FieldRow(Row):
    def __init__(self, label: str, editor: FieldEditor, parent: QWidget, help: str = "") -> None:
        super().__init__(label, editor, parent)
        (editor.focusProxy() or editor).setAccessibleName(label)
        (editor.focusProxy() or editor).setAccessibleDescription(help)
        self.setStatusTip(help)
        if editor.titled:
            column(editor, on=self)
            return
        name = Line(label) if editor.wide else Text(label)
        name.setToolTip(tooltip(help))
        if editor.wide:
            heading = row(name, STRETCH, *editor.tools(), spacing=2)
            column(heading, editor, on=self, margins=(0, 2, 0, 2), spacing=2)
            return
        theme.follow(self, lambda: name.setFixedWidth(theme.scaled(LABEL_WIDTH)))
        name.setContentsMargins(0, 4, 0, 0)
        line = row(name, editor, on=self, margins=(0, 1, 0, 1))
        for part in (name, editor):
            line.setAlignment(part, Qt.AlignmentFlag.AlignTop)

    def restore(self, state: Any) -> QWidget | None:
        """Returns the part of it that changed, if any did."""
        return None if (self.editor.state(),) == (state,) else self.editor.restore(state) or self


class Form(QWidget):
    changed = Signal()
    #: A row, and what did not work in it.
    complained = Signal(object, str)
    room_wanted = Signal()
    #: An import has taken the place of its example.
    started_afresh = Signal()
    imported = Signal(object)

    def __init__(self, model: type[Parameters], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.model = model
        self._fields = fields_of(model)
        self._loading = False
        #: Its state when it was given an example.
        self.example: dict[str, Any] | None = None
        self.rows = {
            field.name: FieldRow(field.label, editor_for(field), self, field.help) for field in self._fields
        }
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(3)
        self._placed: tuple[bool, list[FieldRow]] = False, []
        for field in self._fields:
            line = self.rows[field.name]
            self._grid.addWidget(line)
            line.editor.changed.connect(self._edited)
            line.editor.complained.connect(functools.partial(self.complained.emit, line))
            for source in self._sources(field):
                source.renamed.connect(line.editor.rename)
            if isinstance(line.editor, InputsEditor):
                line.editor.is_example = lambda: self.state() == self.example
                line.editor.rewrote.connect(functools.partial(self._rewrite, field))
                line.editor.imported.connect(self._follow_import)
                line.editor.room_wanted.connect(self.room_wanted)
        self._show_relevant()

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

    def suggest(self, examples: Mapping[str, Any]) -> None:
        for name in examples.keys() & self.rows.keys():
            self.rows[name].editor.suggest(examples[name])

    def state(self) -> dict[str, Any]:
        return {name: line.editor.state() for name, line in self.rows.items()}

    def restore(self, state: Mapping[str, Any]) -> QWidget | None:
        """Returns the first part that changed."""
        self._loading, parts = True, []
        for field in sorted(self._fields, key=lambda field: bool(self._sources(field))):
            self._follow(field)
            parts.append(self.rows[field.name].restore(state[field.name]))
        self._loading = False
        self._show_relevant()
        return next(filter(None, parts), None)

    def follow_names(self) -> None:
        """Bring rows, choices and known answers up to date with the fields that they depend on."""
        for field in self._fields:
            self._follow(field)
        for field in self._fields:
            if isinstance(editor := self.editor(field.name), KnownAnswerEditor):
                editor.follow_problem([self.editor(name) for name in field.known_for if name in self.rows])

    def _sources(self, field: Field) -> list[FieldEditor]:
        names = field.editor.names_from if field.editor else ()
        return [self.rows[name].editor for name in names if name in self.rows]

    def _follow(self, field: Field) -> None:
        if field.editor and field.editor.names_from:
            self.editor(field.name).follow([source.value() for source in self._sources(field)])

    def _rewrite(self, inputs: Field, formulas: Sequence[str], afresh: bool) -> None:
        """It is part of an edit to the inputs, which will say that it has been made."""
        self._loading = True
        for field in self._fields if afresh else ():
            if field is not inputs and not field.required:
                self.editor(field.name).set_value(field.default)
        for source, text in zip(self._sources(inputs), formulas, strict=False):
            source.set_value(text)
        self._loading = False
        if afresh:
            self.started_afresh.emit()

    def _follow_import(self, table: Import) -> None:
        for line in self.rows.values() if table.is_three_point else ():
            if isinstance(line.editor, PercentilesEditor) and not line.editor.value():
                line.editor.set_value([10, 50, 90])
        self.imported.emit(table)

    def table_editor(self) -> MatrixEditor | DataEditor | InputsEditor | None:
        """That of the first field that takes a file."""
        editors = (line.editor for line in self.rows.values())
        return next(
            (each for each in editors if isinstance(each, MatrixEditor | DataEditor | InputsEditor)), None
        )

    def mark(self, error: InputError | None) -> FieldRow | None:
        """Show an error whose `field` is relative to this form. Returns the row that took it, if any."""
        name, _, rest = error.field.partition(".") if error else ("", "", "")
        inner = InputError(error.message, rest, cell=error.cell, position=error.position) if error else None
        for key, line in self.rows.items():
            line.mark(inner if key == name else None)
        if name in self.rows:
            self.rows[name].show()
            self._place()
        return self.rows.get(name)

    def _edited(self) -> None:
        if not self._loading:
            self.follow_names()
            self._show_relevant()
            self.changed.emit()

    def _show_relevant(self) -> None:
        for field in self._fields:
            conditions = field.shown_when.items()
            self.rows[field.name].setVisible(
                all(self.editor(name).value() in values for name, values in conditions)
            )
        self._place()

    def resizeEvent(self, event: object) -> None:
        self._place()

    def _place(self) -> None:
        paired = self.testAttribute(Qt.WidgetAttribute.WA_Resized) and self.width() >= theme.scaled(
            TWO_COLUMNS
        )
        shown = [line for line in self.rows.values() if not line.isHidden()]
        if (paired, shown) == self._placed:
            return
        self._placed, place = (paired, shown), 0
        for line in self.rows.values():
            self._grid.removeWidget(line)
        self._grid.setHorizontalSpacing(theme.scaled(24) * paired)
        for side in (0, 1):
            self._grid.setColumnStretch(side, 1)
        for line in shown:
            span = 1 if paired and not line.editor.wide else 2
            place += place % span
            self._grid.addWidget(line, place // 2, place % 2, 1, span)
            place += span
