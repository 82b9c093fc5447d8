"""Editors for numbers, text, switches and choices."""

import re
from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox

from mcstudio.core.errors import InputError
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.entry import Entry
from mcstudio.gui.forms.wording import in_words
from mcstudio.gui.widgets.basic import Choice, restyle, row
from mcstudio.study.settings import parse_value, text_of


class LineEditor(FieldEditor):
    """One line. Unless it is `textual`, what reads as a TOML value is passed on as one."""

    def __init__(self, *, textual: bool = False, listed: bool = False) -> None:
        super().__init__()
        self._textual, self._listed = textual, listed
        self.line = Entry()
        self.line.textEdited.connect(self.changed)
        self.setFocusProxy(self.line)
        row(self.line, on=self)

    def value(self) -> Any:
        text = self.line.text()
        if not text.strip():
            return [] if self._listed else None
        if self._textual:
            return text
        if self._listed and isinstance(items := parse_value(f"[{text.strip().strip('[]')}]"), list):
            return items
        return parse_value(text.strip())

    def set_value(self, value: Any) -> None:
        text = text_of(value)
        self.line.setText(text.strip("[]") if self._listed else text)
        self.line.setCursorPosition(0)

    def state(self) -> str:
        return self.line.text()

    def restore(self, state: Any) -> None:
        self.line.put(state)

    def mark(self, error: InputError | None) -> bool:
        restyle(self.line, "invalid", error is not None)
        return False


class PercentilesEditor(LineEditor):
    """Takes "10, 50, 90", and as well "P10 P50 P90" or "2.5%; 97.5%"."""

    def __init__(self) -> None:
        super().__init__(listed=True)
        self.line.setPlaceholderText("e.g. 10, 50, 90")

    def value(self) -> list[Any]:
        return [parse_value(word.lstrip("Pp")) for word in re.findall(r"[^\s,;%]+", self.line.text())]


class ChoiceEditor(FieldEditor):
    def __init__(self, options: Sequence[Any], help: str = "") -> None:
        super().__init__()
        self.choice = Choice()
        for option in options:
            self.choice.add("(none)" if option is None else in_words(option, help), option)
        if len({self.choice.itemText(index) for index in range(len(options))}) < len(options):
            for index, option in enumerate(options):  # Words must not make two of them look alike.
                self.choice.setItemText(index, str(option))
        self.choice.currentIndexChanged.connect(self.changed)
        self.setFocusProxy(self.choice)
        row(self.choice, on=self)

    def value(self) -> Any:
        return self.choice.currentData()

    def set_value(self, value: Any) -> None:
        if value is None:
            self.choice.setCurrentIndex(0)
        else:
            self.choice.choose(value)


class SwitchEditor(FieldEditor):
    def __init__(self, *, optional: bool = False) -> None:
        super().__init__()
        self._off = None if optional else False
        self.box = QCheckBox(" ")
        self.box.toggled.connect(self.changed)
        self.setFocusProxy(self.box)
        row(self.box, on=self)

    def value(self) -> bool | None:
        return self.box.isChecked() or self._off

    def set_value(self, value: Any) -> None:
        self.box.setChecked(value is True)
