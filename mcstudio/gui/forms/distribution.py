"""Picks a distribution by name and fills in its named arguments, or takes it as text."""

import functools
from typing import Any

from PySide6.QtCore import QSignalBlocker

from mcstudio.core.errors import InputError
from mcstudio.formula import FAMILIES, Distribution
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.distribution_line import DistributionLine
from mcstudio.gui.forms.entry import Entry
from mcstudio.gui.forms.input_row import taken_apart
from mcstudio.gui.forms.preview import NO_PREVIEW, preview_of
from mcstudio.gui.forms.wording import about_arguments, in_words
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import column
from mcstudio.study.settings import text_of

NONE, TEXT = "none", "text"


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

    def __init__(self, *, optional: bool = False, compact: bool = False) -> None:
        """A `compact` one keeps to one line until it is opened."""
        super().__init__()
        self.line = DistributionLine(compact)
        self.choice = self.line.choice
        if optional:
            self.choice.add("(none)", NONE)
        for item in _families():
            self.choice.add(*item)
        self.choice.add("As text", TEXT, "Type it as in a study file, such as normal(mean=0, sd=1).")
        self.choice.currentIndexChanged.connect(lambda: self._picked())
        self.arguments: dict[str, Entry] = {}
        self._typed: dict[str, str] = {}
        self._tasks = Tasks(self)
        column(self.line, on=self, spacing=3)
        self.setFocusProxy(self.choice)
        self.changed.connect(self._refresh)
        self.line.detail_changed.connect(self._refresh)
        self._mode = ""

    def value(self) -> Any:
        if self._mode == NONE:
            return None
        if self._mode == TEXT:
            return self.arguments[TEXT].text()
        given = (
            f"{name}={line.text().strip()}" for name, line in self.arguments.items() if line.text().strip()
        )
        return f"{self._mode.partition('/')[0]}({', '.join(given)})"

    def set_value(self, value: Any) -> None:
        self.restore((self.choice.itemData(0), {}) if value is None else _taken_apart(text_of(value)))

    def state(self) -> Any:
        return self._mode, self._typed | {name: line.text() for name, line in self.arguments.items()}

    def restore(self, state: Any) -> None:
        mode, self._typed = state
        if mode != self._mode:
            with QSignalBlocker(self.choice):
                self.choice.choose(mode)
            self._build(mode)
        for name, line in self.arguments.items():
            line.put(self._typed.get(name, ""))
        self._refresh()

    def explain(self, error: InputError) -> str:
        message, typed = super().explain(error), {name: line.text() for name, line in self.arguments.items()}
        return message if self._mode == TEXT else about_arguments(message, typed)

    def _picked(self) -> None:
        mode, before = self.choice.currentData(), self.value()
        self._typed = self.state()[1]
        if isinstance(before, str) and self._mode != TEXT:
            self._typed[TEXT] = before
            if mode == "truncate/0":
                self._typed |= {"distribution": before, "low": "", "high": ""}
        self._build(mode)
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

    def _refresh(self) -> None:
        family = FAMILIES.get(self._mode.partition("/")[0])
        self.setStatusTip(
            f"{self.choice.currentText()}: {family.description}" if family and self.line.compact else ""
        )
        if self.line.is_detailed:
            text, present = self.value(), self.line.show_preview
            self._tasks.start(
                "preview",
                lambda: preview_of(Distribution.parse(text)),
                present,
                lambda _: present(NO_PREVIEW),
            )


def _taken_apart(text: str) -> tuple[str, dict[str, str]]:
    """The picker's item for a distribution, and the text of each of its arguments."""
    kind, arguments = taken_apart(text)
    for number, form in enumerate(FAMILIES[kind.family].forms if kind.is_call else ()):
        if arguments.keys() <= dict(form).keys():
            return f"{kind.family}/{number}", arguments
    return TEXT, {TEXT: text}
