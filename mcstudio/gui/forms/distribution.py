"""Picks a distribution by name and fills in its named arguments; or takes text, or a column of data."""

import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable
from mcstudio.formula import FAMILIES, Distribution
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.data import ColumnEditor, DataEditor
from mcstudio.gui.forms.preview import Preview, Thumbnail, preview_of
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import STRETCH, Choice, Line, Text, column, discard, row
from mcstudio.study.settings import text_of

NONE, TEXT, DATA = "none", "text", "data"
#: Advice on the distribution written out as text, which the picker does not show.
_ABOUT_THE_TEXT = re.compile(r" (Write, for example,|See character) .*")
_WITH_COMMA = re.compile(r"[^[(]*,")


class DistributionEditor(FieldEditor):
    wide = True

    def __init__(self, *, allow_data: bool = False, optional: bool = False) -> None:
        super().__init__()
        self.choice = Choice("Distribution")
        if optional:
            self.choice.add("(none)", NONE)
        for family in FAMILIES.values():
            for number, form in enumerate(family.forms):
                names = f" ({', '.join(name for name, _ in form)})" if len(family.forms) > 1 else ""
                self.choice.add(family.name + names, f"{family.name}/{number}", family.description)
        if allow_data:
            self.choice.add("column of data", DATA, "Draw from the values in a column of a table.")
        self.choice.add("as text", TEXT, "Type it as in a study file, such as normal(mean=0, sd=1).")
        self.choice.currentIndexChanged.connect(lambda: self._picked())
        self.arguments: dict[str, QLineEdit] = {}
        self.thumbnail = Thumbnail()
        self.figures = Text(style="help")
        self._typed: dict[str, str] = {}
        self._data: _DataPicker | None = None
        self._fields = QWidget()
        self._tasks = Tasks(self)
        self._layout = column(
            row(self.choice, self.thumbnail), self._fields, self.figures, on=self, spacing=3
        )
        self.setFocusProxy(self.choice)
        self.changed.connect(self._refresh)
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
        mode, self._typed = self.choice.itemData(0), {}
        if isinstance(value, Mapping):
            mode = DATA
        elif value is not None:
            mode, self._typed = _taken_apart(text_of(value))
        self.choice.blockSignals(True)
        self.choice.choose(mode)
        self.choice.blockSignals(False)
        self.arguments = {}
        self._build(mode)
        if self._data is not None and isinstance(value, Mapping):
            self._data.set_value(value)
        self._refresh()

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
        self._typed |= {name: line.text() for name, line in self.arguments.items()}
        if isinstance(before, str) and self._mode != TEXT:
            self._typed[TEXT] = before
            if mode == "truncate/0":
                self._typed |= {"distribution": before, "low": "", "high": ""}
        self._build(mode)
        self.changed.emit()

    def _build(self, mode: str) -> None:
        self._mode = mode
        fields = QWidget()
        grid = QGridLayout(fields)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        family, _, number = mode.partition("/")
        form = FAMILIES[family].forms[int(number)] if number else ()
        if mode == TEXT:
            form = ((TEXT, "normal(mean=0, sd=1)"),)
        self.arguments, place = {}, 0
        for name, example in form:
            line = self.arguments[name] = QLineEdit(
                self._typed.get(name, ""), placeholderText=f"e.g. {example}"
            )
            line.setAccessibleName(name)
            line.setCursorPosition(0)
            line.textEdited.connect(self.changed)
            span = 2 if example[0] in "n[" else 1  # A distribution or a list needs the whole line.
            grid.addWidget(Line(name, "help"), place // 2, place % 2 * 2)
            grid.addWidget(line, place // 2, place % 2 * 2 + 1, 1, 2 * span - 1)
            grid.setColumnStretch(place % 2 * 2 + 1, 1)
            place += span
        self._layout.replaceWidget(self._fields, fields)
        discard(self._fields)
        self._fields = fields
        if mode == DATA and self._data is None:
            self._data = _DataPicker()
            self._data.changed.connect(self.changed)
            self._data.complained.connect(self.complained)
            self._layout.insertWidget(2, self._data)
        if self._data is not None:
            self._data.setVisible(mode == DATA)

    def _refresh(self) -> None:
        def present(preview: Preview) -> None:
            self.thumbnail.present(preview.heights)
            self.figures.say(preview.figures)

        work = functools.partial(_preview, self.value())
        self._tasks.start("preview", work, present, lambda _: present(Preview(np.empty(0), "")))


def _preview(value: Any) -> Preview:
    if not isinstance(value, Mapping):
        return preview_of(Distribution.parse(value))
    values = value["data"].column(value.get("column"))
    return preview_of(Distribution.of_data(values[~np.isnan(values)]))


def _taken_apart(text: str) -> tuple[str, dict[str, str]]:
    """The picker's item for a distribution, and the text of each of its arguments."""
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
