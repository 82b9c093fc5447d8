"""The editor for correlations between pairs of inputs."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.widgets.basic import Choice, column, discard, link, row
from mcstudio.study.settings import parse_value, text_of


class _Pair(QWidget):
    def __init__(self, editor: "CorrelationsEditor") -> None:
        super().__init__()
        self.names = Choice("First input"), Choice("Second input")
        self.strength = QLineEdit(placeholderText="-1 to 1")
        self.strength.setAccessibleName("Correlation")
        self.strength.textEdited.connect(editor.changed)
        for choice in self.names:
            choice.activated.connect(editor.changed)
        layout = row(
            *self.names, self.strength, link("×", lambda: editor.remove(self), "Remove this pair"), on=self
        )
        for place in range(3):
            layout.setStretch(place, 1)

    def offer(self, names: Sequence[str], chosen: Sequence[Any]) -> None:
        for choice, name in zip(self.names, chosen, strict=True):
            choice.clear()
            for option in names:
                choice.add(option, option)
            choice.choose(name)

    def value(self) -> list[Any]:
        return [*(choice.currentData() for choice in self.names), parse_value(self.strength.text().strip())]


class CorrelationsEditor(FieldEditor):
    wide = True

    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[_Pair] = []
        self._names: list[str] = []
        self._layout = column(on=self, spacing=3)

    def tools(self) -> Sequence[QWidget]:
        return [link("Add a pair", self.add_pair)]

    def value(self) -> list[list[Any]]:
        return [pair.value() for pair in self.pairs]

    def set_value(self, value: Any) -> None:
        while self.pairs:
            discard(self.pairs.pop())
        for entry in value if isinstance(value, list) else []:
            self._add([*entry, "", "", ""][:3] if isinstance(entry, list) else ["", "", entry])

    def follow(self, siblings: Sequence[Any]) -> None:
        names = [name for inputs in siblings if isinstance(inputs, Mapping) for name in inputs]
        if names != self._names:
            self._names = names
            for pair in self.pairs:
                pair.offer(names, pair.value()[:2])

    def add_pair(self) -> None:
        if len(self._names) < 2:
            self.complained.emit("A correlation needs two inputs.")
            return
        taken = [set(pair.value()[:2]) for pair in self.pairs]
        free = (pair for pair in itertools.combinations(self._names, 2) if set(pair) not in taken)
        self._add([*next(free, self._names[:2]), 0])
        self.pairs[-1].strength.setFocus()
        self.pairs[-1].strength.selectAll()
        self.changed.emit()

    def remove(self, pair: _Pair) -> None:
        self.pairs.remove(pair)
        discard(pair)
        self.changed.emit()

    def _add(self, entry: list[Any]) -> None:
        pair = _Pair(self)
        pair.offer(self._names, entry[:2])
        pair.strength.setText(text_of(entry[2]))
        self.pairs.append(pair)
        self._layout.addWidget(pair)
