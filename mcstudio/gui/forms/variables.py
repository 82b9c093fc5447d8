"""Editors with a row for each variable, which appears as its name is typed in a formula."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLineEdit, QWidget

from mcstudio.core.errors import InputError
from mcstudio.formula import Formula, Formulas
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.widgets.basic import Line, Text, column, discard, link, row
from mcstudio.study.settings import parse_value, text_of

MOST_ROWS = 500


class RangeEditor(FieldEditor):
    def __init__(self) -> None:
        super().__init__()
        self.low, self.high = QLineEdit(placeholderText="-inf"), QLineEdit(placeholderText="inf")
        for line, name in ((self.low, "Lower end"), (self.high, "Upper end")):
            line.setAccessibleName(name)
            line.textEdited.connect(self.changed)
        row(Line("from", "help"), self.low, Line("to", "help"), self.high, on=self)

    def value(self) -> list[Any]:
        return [parse_value(line.text().strip() or line.placeholderText()) for line in (self.low, self.high)]

    def set_value(self, value: Any) -> None:
        ends = (
            (0, 1)
            if value is None
            else value
            if isinstance(value, list | tuple) and len(value) == 2
            else (value, "?")
        )
        self.low.setText(text_of(ends[0]))
        self.high.setText(text_of(ends[1]))


class _Row(QWidget):
    def __init__(self, name: str, editor: FieldEditor, remove: Callable[[], None]) -> None:
        super().__init__()
        self.editor, self.edited = editor, False
        self.error = Text(style="error")
        self.remove = link("×", remove, f"Remove {name}")
        label = Line(name, "heading")
        label.setToolTip(name if name.isidentifier() else "")
        label.setFixedWidth(max(min(label.sizeHint().width(), 96), 34))
        label.setContentsMargins(0, 4, 0, 0)
        line = row(label, column(editor, self.error, spacing=2), self.remove, on=self)
        line.setStretch(1, 1)
        for widget in (label, self.remove):
            line.setAlignment(widget, Qt.AlignmentFlag.AlignTop)


class VariablesEditor(FieldEditor):
    """A row whose name leaves the formulas is only hidden, so that what was typed in it comes back."""

    wide = True

    def __init__(self, make_editor: Callable[[], FieldEditor], spacing: int) -> None:
        super().__init__()
        self._make_editor = make_editor
        self.rows: dict[str, _Row] = {}
        self._in_formulas: list[str] | None = None
        #: Rows that stay without being a free name: a variable called e, or one that only adds a dimension.
        self._pinned: set[str] = set()
        self._empty = Text("Rows appear here as you type names.", "help")
        self._layout = column(self._empty, on=self, spacing=spacing)

    def tools(self) -> Sequence[QWidget]:
        return [link("Add…", self._ask_name, "Add a variable by hand, such as one of your own called e.")]

    def _in_use(self) -> list[str]:
        if self._in_formulas is None:
            return list(self.rows)
        return [name for name in self.rows if name in self._in_formulas or name in self._pinned]

    def value(self) -> dict[str, Any]:
        values = {name: self.rows[name].editor.value() for name in self._in_use()}
        return {name: value for name, value in values.items() if value is not None}

    def set_value(self, value: Any) -> None:
        while self.rows:
            discard(self.rows.popitem()[1])
        self._in_formulas = None
        for name, item in (value if isinstance(value, Mapping) else {}).items():
            self._add(name, item).edited = True
        self._arrange()

    def follow(self, siblings: Sequence[Any]) -> None:
        try:
            names = [name for text in siblings if text for name in _free_names(text)][:MOST_ROWS]
        except InputError:
            return
        if names == self._in_formulas:
            return
        if self._in_formulas is None:
            self._pinned = set(self.rows) - set(names)
        self._in_formulas = names
        for name in names:
            if name not in self.rows:
                self._add(name, None)
        self._arrange()

    def mark(self, error: InputError | None) -> bool:
        at_fault = error.field.partition(".")[0] if error else None
        for name, line in self.rows.items():
            line.error.say(line.editor.explain(error) if error and name == at_fault else "")
        return at_fault in self._in_use()

    def _add(self, name: str, value: Any) -> _Row:
        editor = self._make_editor()
        editor.set_value(value)
        line = self.rows[name] = _Row(name, editor, lambda: self._pin(name, False))
        editor.changed.connect(lambda: setattr(line, "edited", True))
        editor.changed.connect(self.changed)
        editor.complained.connect(line.error.say)
        self._layout.addWidget(line)
        return line

    def _arrange(self) -> None:
        in_use = self._in_use()
        for name, line in list(self.rows.items()):
            if name not in in_use and not line.edited:
                discard(self.rows.pop(name))
            else:
                line.setVisible(name in in_use)
                line.remove.setVisible(name in self._pinned and name not in (self._in_formulas or ()))
        self._empty.setVisible(not in_use)

    def _ask_name(self) -> None:
        name, accepted = QInputDialog.getText(self, "Add a variable", "Its name:")
        if accepted and name.strip():
            self._pin(name.strip(), True)

    def _pin(self, name: str, pinned: bool) -> None:
        self._pinned = self._pinned | {name} if pinned else self._pinned - {name}
        if name not in self.rows:
            self._add(name, None)
        self._arrange()
        self.changed.emit()


def _free_names(text: str) -> Sequence[str]:
    try:
        return Formula.parse(text).variables
    except InputError:
        return Formulas.parse(text).variables
