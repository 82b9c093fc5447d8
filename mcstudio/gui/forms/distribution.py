"""Picks a distribution by name and fills in its named arguments; or takes text, or a column of data."""

import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable
from mcstudio.formula import FAMILIES, Distribution
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.data import ColumnEditor, DataEditor
from mcstudio.gui.forms.distribution_line import DistributionLine
from mcstudio.gui.forms.entry import Entry
from mcstudio.gui.forms.preview import Preview, preview_of
from mcstudio.gui.forms.wording import in_words
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import STRETCH, Line, column, row
from mcstudio.study.settings import text_of

NONE, TEXT, DATA = "none", "text", "data"
#: Advice on the distribution written out as text, which the picker does not show.
_ABOUT_THE_TEXT = re.compile(r" (Write, for example,|See character) .*")
_WITH_COMMA = re.compile(r"[^[(]*,")


@functools.cache
def _families() -> list[tuple[str, str, str]]:
    """The text, value and tip of an item for each way to give each family."""
    return [
        (
            in_words(family.name)
            + (
                f" ({', '.join(name for name, _ in form).replace('_', ' ')})" if len(family.forms) > 1 else ""
            ),
            f"{family.name}/{number}",
            family.description,
        )
        for family in FAMILIES.values()
        for number, form in enumerate(family.forms)
    ]


class DistributionEditor(FieldEditor):
    wide = True

    def __init__(self, *, allow_data: bool = False, optional: bool = False, compact: bool = False) -> None:
        """A `compact` one keeps to one line until it is opened."""
        super().__init__()
        self.line = DistributionLine(compact)
        self.choice = self.line.choice
        if optional:
            self.choice.add("(none)", NONE)
        for item in _families():
            self.choice.add(*item)
        if allow_data:
            self.choice.add("Data", DATA, "Draw from the values in a column of a table.")
        self.choice.add("As text", TEXT, "Type it as in a study file, such as normal(mean=0, sd=1).")
        self.choice.currentIndexChanged.connect(lambda: self._picked())
        self.arguments: dict[str, Entry] = {}
        self._typed: dict[str, str] = {}
        self._data: _DataPicker | None = None
        self._tasks = Tasks(self)
        self._layout = column(self.line, on=self, spacing=3)
        self.setFocusProxy(self.choice)
        self.changed.connect(self._refresh)
        self.line.detail_changed.connect(self._refresh)
        self._mode = ""

    def value(self) -> Any:
        if self._mode == NONE:
            return None
        if self._mode == DATA and self._data is not None:
            return self._data.value()
        if self._mode == TEXT:
            return self.arguments[TEXT].text()
        given = (
            f"{name}={line.text().strip()}" for name, line in self.arguments.items() if line.text().strip()
        )
        return f"{self._mode.partition('/')[0]}({', '.join(given)})"

    def set_value(self, value: Any) -> None:
        mode = self.choice.itemData(0)
        typed: dict[str, str] = {}
        if isinstance(value, Mapping):
            mode = DATA
        elif value is not None:
            mode, typed = _taken_apart(text_of(value))
        self.restore((mode, typed, None))
        if self._data is not None and isinstance(value, Mapping):
            self._data.set_value(value)
            self._refresh()

    def state(self) -> Any:
        typed = self._typed | {name: line.text() for name, line in self.arguments.items()}
        return self._mode, typed, self._data.state() if self._data and self._mode == DATA else None

    def restore(self, state: Any) -> None:
        mode, self._typed, data = state
        if mode != self._mode:
            with QSignalBlocker(self.choice):
                self.choice.choose(mode)
            self._build(mode)
        for name, line in self.arguments.items():
            line.put(self._typed.get(name, ""))
        if self._data is not None and data is not None:
            self._data.restore(data)
        self._refresh()

    def mark(self, error: InputError | None) -> bool:
        if error is not None and self._mode == DATA:
            self.line.opener.setChecked(True)
        return False

    def explain(self, error: InputError) -> str:
        if self._mode == TEXT:
            return super().explain(error)
        for name, line in self.arguments.items():
            if _WITH_COMMA.match(line.text()):
                return f"'{name}' has a comma. Write a number as 1234.5, and a list as [1, 2]."
        if self._mode == DATA and self.value().get("data") is None:
            return "Open, paste or type a table."
        return _ABOUT_THE_TEXT.sub("", super().explain(error))

    def _picked(self) -> None:
        mode, before = self.choice.currentData(), self.value()
        self._typed = self.state()[1]
        if isinstance(before, str) and self._mode != TEXT:
            self._typed[TEXT] = before
            if mode == "truncate/0":
                self._typed |= {"distribution": before, "low": "", "high": ""}
        self._build(mode)
        if mode == DATA:
            self.line.opener.setChecked(True)
        self.changed.emit()

    def _build(self, mode: str) -> None:
        self._mode = mode
        family, _, number = mode.partition("/")
        form = FAMILIES[family].forms[int(number)] if number else ()
        if mode == TEXT:
            form = ((TEXT, "normal(mean=0, sd=1)"),)
        self.arguments = {name: Entry(name, f"e.g. {example}") for name, example in form}
        for name, line in self.arguments.items():
            line.put(self._typed.get(name, ""))
            line.is_whole = bool(number) and FAMILIES[family].is_whole(int(number), name)
            line.textEdited.connect(self.changed)
        self.line.present(self.arguments)
        if mode == DATA and self._data is None:
            self._data = _DataPicker()
            self._data.changed.connect(self.changed)
            self._data.complained.connect(self.complained)
            self._layout.addWidget(self._data)

    def _refresh(self) -> None:
        if self._data is not None:
            self._data.setVisible(self._mode == DATA and self.line.opener.isChecked())
            self.line.name_column(self._data.summary() if self._mode == DATA else "")
        family = FAMILIES.get(self._mode.partition("/")[0])
        self.setStatusTip(
            f"{self.choice.currentText()}: {family.description}" if family and self.line.compact else ""
        )
        if self.line.is_detailed:
            work, present = functools.partial(_preview, self.value()), self.line.show_preview
            self._tasks.start("preview", work, present, lambda _: present(Preview(np.empty(0), "")))


def _preview(value: Any) -> Preview:
    if not isinstance(value, Mapping):
        return preview_of(Distribution.parse(value))
    values = value["data"].column(value.get("column"))
    return preview_of(Distribution.of_data(values[~np.isnan(values)]))


def _taken_apart(text: str) -> tuple[str, dict[str, str]]:
    """The picker's item for a distribution, and the text of each of its arguments."""
    if text.endswith("()") and text[:-2] in FAMILIES:
        return f"{text[:-2]}/0", {}
    try:
        distribution = Distribution.parse(text)
    except InputError:
        return TEXT, {TEXT: text}
    arguments = dict(distribution.argument_texts)
    for number, form in enumerate(FAMILIES[distribution.family].forms):
        if arguments and arguments.keys() <= dict(form).keys():
            return f"{distribution.family}/{number}", arguments
    return TEXT, {TEXT: text}


class _DataPicker(FieldEditor):
    def __init__(self) -> None:
        super().__init__()
        self.table, self.column = DataEditor(), ColumnEditor()
        self.paired = QCheckBox("Paired")
        self.paired.setToolTip("All paired inputs take the same row in each trial.")
        self.table.changed.connect(lambda: self.column.follow([self.table.value()]))
        for signal in (self.table.changed, self.column.changed, self.paired.toggled):
            signal.connect(self.changed)
        self.table.complained.connect(self.complained)
        choices = row(Line("column", "help"), self.column, self.paired)
        choices.setStretch(1, 1)
        column(row(*self.table.tools(), STRETCH), self.table, choices, on=self, spacing=3)

    def value(self) -> dict[str, Any]:
        given = {"data": self.table.value(), "column": self.column.value(), "paired": self.paired.isChecked()}
        return {key: item for key, item in given.items() if item is not None}

    def set_value(self, value: Mapping[str, Any]) -> None:
        self.table.set_value(value.get("data"))
        self.column.set_value(value.get("column"))
        self.paired.setChecked(value.get("paired") is True)
        if isinstance(self.table.value(), DataTable):
            self.column.follow([self.table.value()])

    def summary(self) -> str:
        if not isinstance(table := self.table.value(), DataTable):
            return "no table yet"
        return ", ".join(
            filter(
                None, (self.column.value(), f"{table.row_count:,} rows", "paired" * self.paired.isChecked())
            )
        )

    def state(self) -> Any:
        return self.table.state(), self.column.value(), self.paired.isChecked()

    def restore(self, state: Any) -> None:
        self.table.restore(state[0])
        self.column.follow([self.table.value()])
        self.column.set_value(state[1])
        self.paired.setChecked(state[2])
