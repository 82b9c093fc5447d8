"""Editors with a row for each variable, which appears as its name is typed in a formula."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QInputDialog, QWidget

from mcstudio.core.errors import InputError
from mcstudio.formula import Formula, FormulasWithUnits
from mcstudio.gui import theme
from mcstudio.gui.forms.base import FieldEditor, Given, Row
from mcstudio.gui.forms.building import Builder
from mcstudio.gui.forms.entry import Entry, line_height
from mcstudio.gui.forms.renaming import Renaming
from mcstudio.gui.widgets.basic import Line, Text, column, discard, link, row
from mcstudio.study.settings import parse_value, text_of

MOST_ROWS = 500
#: The most of a row's width that its name may take.
NAME_SHARE = 0.25


class RangeEditor(FieldEditor):
    def __init__(self) -> None:
        super().__init__()
        self.low, self.high = Entry("Lower end", "-inf"), Entry("Upper end", "inf")
        for line in (self.low, self.high):
            line.textEdited.connect(self.changed)
        self.setFocusProxy(self.low)
        row(Line("from", "help"), self.low, Line("to", "help"), self.high, on=self)

    def value(self) -> list[Any]:
        return [parse_value(line.text().strip() or line.placeholderText()) for line in (self.low, self.high)]

    def set_value(self, value: Any) -> None:
        ends = value if isinstance(value, list | tuple) and len(value) == 2 else (value, "?")
        self.restore([text_of(end) for end in ends])

    def state(self) -> tuple[str, str]:
        return self.low.text(), self.high.text()

    def restore(self, state: Any) -> None:
        self.low.put(state[0])
        self.high.put(state[1])


class _VariableRow(Row):
    def __init__(self, editor: FieldEditor, remove: Callable[[], None], parent: QWidget) -> None:
        super().__init__("", editor, parent)
        self.label, self._remove = Line(), remove
        self._remover: QWidget | None = None
        self._layout = row(self.label, editor, on=self, margins=(0, 1, 0, 1), spacing=4)
        self._layout.setStretch(1, 1)
        self._layout.setAlignment(self.label, Qt.AlignmentFlag.AlignTop)

    def present(self, name: str, name_width: int, removable: bool) -> None:
        self.title = name
        self.label.setText(name)
        self.label.setFixedSize(name_width, line_height(self))
        self.setAccessibleName(name)
        if removable and self._remover is None:
            self._remover = link("×", self._remove, "Remove this variable")
            self._remover.setAccessibleName(f"Remove {name}")
            self._layout.addWidget(self._remover, 0, Qt.AlignmentFlag.AlignTop)
        if self._remover is not None:
            self._remover.setVisible(removable)


@dataclass(frozen=True)
class _Entered:
    #: A `Given` value until it is edited, and then its editor's state.
    state: Any
    value: Any = field(compare=False)

    @classmethod
    def of(cls, value: Any) -> "_Entered":
        return cls(Given(value), value)


@dataclass(eq=False)
class _Variable:
    """It has a row only while it is in use, and not at once."""

    name: str
    entered: _Entered
    row: _VariableRow | None = None

    def fill(self, editor: FieldEditor) -> None:
        with QSignalBlocker(editor):
            if isinstance(self.entered.state, Given):
                editor.set_value(self.entered.value)
            else:
                editor.restore(self.entered.state)


class VariablesEditor(FieldEditor):
    """What was entered for a name follows it when it is changed, and comes back if it is typed again."""

    wide = True

    def __init__(self, make_editor: Callable[[], FieldEditor], blank: Any) -> None:
        """A new name has the value `blank`."""
        super().__init__()
        self._make_editor, self._blank = make_editor, _Entered.of(blank)
        #: Each variable by every name that it has had.
        self._known: dict[str, _Variable] = {}
        #: Those in use, in the order of the study's, which its random numbers depend on.
        self._used: list[_Variable] = []
        self._ranks: dict[_Variable, int] = {}
        self._in_formulas: Sequence[str] = ()
        #: Rows that stay without being a free name: a variable called e, or one that only adds a dimension.
        self._pinned: frozenset[str] = frozenset()
        self._renaming: Renaming | None = None
        #: Whether the formulas have been read since the value was set.
        self._matched = False
        #: The name that a renaming under way has reached.
        self._passing = ""
        self._name_width = 0
        self._builder = Builder(
            lambda: [functools.partial(self._row_of, each) for each in self._used if not each.row]
        )
        self._empty = Text("Rows appear here as you type names.", "help")
        self._layout = column(self._empty, self._builder, on=self, spacing=0)
        theme.follow(self, self._label_rows)

    @property
    def rows(self) -> dict[str, Row]:
        """Those that have been built so far."""
        return {each.name: each.row for each in self._used if each.row}

    def tools(self) -> Sequence[QWidget]:
        return [link("Add…", self._ask_name, "Add a variable by hand, such as one of your own called e.")]

    def value(self) -> dict[str, Any]:
        return {each.name: each.entered.value for each in self._used if each.entered.value is not None}

    def set_value(self, value: Any) -> None:
        given = value if isinstance(value, Mapping) else {}
        self._known = {name: _Variable(name, _Entered.of(item)) for name, item in given.items()}
        self._in_formulas, self._pinned, self._renaming, self._matched = (), frozenset(given), None, False
        self._arrange(list(given))

    def state(self) -> Any:
        used = {each.name: (each, each.entered) for each in self._used}
        return used, self._pinned, tuple(self._in_formulas), self._matched

    def restore(self, state: Any) -> QWidget | None:
        used, self._pinned, self._in_formulas, self._matched = state
        self._renaming, self._passing = self._renaming and Renaming(self._renaming.text), ""
        changed = [each for each, entered in used.values() if each.entered != entered]
        for name, (each, entered) in used.items():
            self._known[name], each.name, each.entered = each, name, entered
            if each.row and each in changed:
                each.fill(each.row.editor)
        self._arrange(list(used))
        return self._row_of(changed[0]) if changed else None

    def follow(self, siblings: Sequence[Any]) -> None:
        texts = [text for text in siblings if text]
        joined = "\n".join(texts)
        if self._renaming is None:
            self._renaming = Renaming(joined)
        elif joined == self._renaming.text:
            return
        else:
            self._lend(self._renaming.follow(joined), self._renaming.words)
        with contextlib.suppress(InputError):
            self._in_formulas = [name for text in texts for name in _free_names(text)][:MOST_ROWS]
            if not self._matched:
                self._pinned, self._matched = self._pinned - set(self._in_formulas), True
            self._arrange()

    def _lend(self, goes_on: bool, words: tuple[str, str] | None) -> None:
        """Let a name that is being typed over another stand for the same variable."""
        if goes_on:
            self._known.pop(self._passing, None)
        self._passing = ""
        old, new = words or ("", "")
        lender, own = self._known.get(old), self._known.get(new)
        if lender and new and own is not lender and (own is None or own.entered is self._blank):
            self._known[new], self._passing = lender, new

    def mark(self, error: InputError | None) -> bool:
        name = error.field.partition(".")[0] if error else None
        at_fault = next((self._row_of(each) for each in self._used if each.name == name), None)
        for line in self.rows.values():
            if line is at_fault or line.fault:
                line.mark(error if line is at_fault else None)
        return at_fault is not None

    def _arrange(self, names: Sequence[str] | None = None) -> None:
        wanted = dict.fromkeys([*self._in_formulas, *sorted(self._pinned)] if names is None else names)
        used: dict[_Variable, str] = {}
        # Of two names for one variable, the one that it has now keeps it.
        for name in sorted(wanted, key=lambda name: name in self._known and self._known[name].name != name):
            if name not in self._known or self._known[name] in used:
                self._known[name] = _Variable(name, self._blank)
            used[self._known[name]] = name
        for each in self._used:
            if each.row and each not in used:
                discard(each.row)
                each.row = None
        for each, name in used.items():
            self._ranks.setdefault(each, len(self._ranks))
            old, each.name = each.name, name
            if old != name and old not in wanted:
                self.renamed.emit(old, name)
        self._used = sorted(used, key=self._ranks.__getitem__)
        self._empty.setVisible(not used)
        self._label_rows()
        self._builder.build()

    def resizeEvent(self, event: Any) -> None:
        if event.size().width() != event.oldSize().width():
            self._label_rows()

    def _row_of(self, variable: _Variable) -> Row:
        def take() -> None:
            variable.entered = _Entered(editor.state(), editor.value())
            self.changed.emit()

        if variable.row is None:
            editor = self._make_editor()
            variable.fill(editor)
            editor.changed.connect(take)
            variable.row = _VariableRow(editor, lambda: self._pin(variable.name, False), self)
            self._label(variable)
            above = sum(each.row is not None for each in self._used[: self._used.index(variable)])
            self._layout.insertWidget(1 + above, variable.row)
            variable.row.show()
        return variable.row

    def _label_rows(self) -> None:
        metrics = self.fontMetrics()
        longest = max((metrics.horizontalAdvance(each.name) for each in self._used), default=0) + 2
        self._name_width = max(
            min(longest, round(NAME_SHARE * self.width()), theme.scaled(160)), theme.scaled(20)
        )
        for each in self._used:
            self._label(each)

    def _label(self, variable: _Variable) -> None:
        if variable.row:
            removable = variable.name in self._pinned and variable.name not in self._in_formulas
            variable.row.present(variable.name, self._name_width, removable and self._matched)

    def _ask_name(self) -> None:
        name, accepted = QInputDialog.getText(self, "Add a variable", "Its name:")
        if accepted and name.strip():
            self._pin(name.strip(), True)

    def _pin(self, name: str, pinned: bool) -> None:
        self._pinned = self._pinned | {name} if pinned else self._pinned - {name}
        self._arrange()
        self.changed.emit()


def _free_names(text: str) -> Sequence[str]:
    try:
        return Formula.parse(text).variables
    except InputError:
        return FormulasWithUnits.parse(text).variables
