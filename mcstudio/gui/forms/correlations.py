"""The editor for correlations between pairs of inputs."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QWidget

from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.building import Builder
from mcstudio.gui.forms.entry import Entry
from mcstudio.gui.widgets.basic import Choice, column, discard, link, row
from mcstudio.study.settings import parse_value, text_of


class _NameChoice(Choice):
    """It lists the names only when it is used, as there may be many names and many pairs."""

    def __init__(self, title: str, editor: "CorrelationsEditor") -> None:
        super().__init__(title)
        self._editor = editor

    def put(self, name: Any, among: Sequence[str] = ()) -> None:
        self.clear()
        for option in among:
            self.addItem(option, option)
        self.choose(name)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.put(self.currentData(), self._editor.names)
        super().focusInEvent(event)

    def showPopup(self) -> None:
        self.put(self.currentData(), self._editor.names)
        super().showPopup()


class _Pair(QWidget):
    def __init__(self, editor: "CorrelationsEditor") -> None:
        super().__init__(editor)
        self.names = _NameChoice("First input", editor), _NameChoice("Second input", editor)
        self.strength = Entry("Correlation", "-1 to 1")
        self.setFocusProxy(self.strength)
        self.strength.textEdited.connect(editor.changed)
        for choice in self.names:
            choice.activated.connect(editor.changed)
        layout = row(
            *self.names, self.strength, link("×", lambda: editor.remove(self), "Remove this pair"), on=self
        )
        for place in range(3):
            layout.setStretch(place, 1)

    def state(self) -> tuple[Any, ...]:
        return *(choice.currentData() for choice in self.names), self.strength.text()

    def restore(self, state: Sequence[Any]) -> None:
        for choice, name in zip(self.names, state, strict=False):
            choice.put(name)
        self.strength.put(state[2])


class CorrelationsEditor(FieldEditor):
    wide = True

    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[_Pair] = []
        self.names: list[str] = []
        #: The entries after those of `pairs`, whose rows are yet to be built.
        self._later: list[tuple[Any, ...]] = []
        self._builder = Builder(lambda: [self._build_next] * len(self._later))
        self._layout = column(self._builder, on=self, spacing=2)

    def tools(self) -> Sequence[QWidget]:
        return [link("Add a pair", self.add_pair)]

    def value(self) -> list[list[Any]]:
        return [[first, second, parse_value(text.strip())] for first, second, text in self.state()]

    def set_value(self, value: Any) -> None:
        entries = value if isinstance(value, list) else []
        listed = ([*each, "", "", ""] if isinstance(each, list) else ["", "", each] for each in entries)
        self.restore([(str(each[0]), str(each[1]), text_of(each[2])) for each in listed])

    def state(self) -> list[tuple[Any, ...]]:
        return [pair.state() for pair in self.pairs] + self._later

    def restore(self, state: Any) -> QWidget | None:
        while len(self.pairs) > len(state):
            discard(self.pairs.pop())
        changed = [
            (pair, entry) for pair, entry in zip(self.pairs, state, strict=False) if pair.state() != entry
        ]
        for pair, entry in changed:
            pair.restore(entry)
        self._later = state[len(self.pairs) :]
        self._builder.build()
        return changed[0][0] if changed else None

    def _build_next(self) -> None:
        pair = _Pair(self)
        pair.restore(self._later.pop(0))
        self._layout.insertWidget(len(self.pairs), pair)
        self.pairs.append(pair)
        pair.show()

    def follow(self, siblings: Sequence[Any]) -> None:
        self.names = [name for inputs in siblings if isinstance(inputs, Mapping) for name in inputs]

    def rename(self, old: str, new: str) -> None:
        """An input that has no new name has been removed, and its pairs go with it."""
        pairs = [pair for pair in self.state() if new or old not in pair[:2]]
        self.restore([(*(new if name == old else name for name in names), text) for *names, text in pairs])

    def add_pair(self) -> None:
        if len(self.names) < 2:
            self.complained.emit("A correlation needs two inputs.")
            return
        taken = [set(entry[:2]) for entry in self.state()]
        free = (pair for pair in itertools.combinations(self.names, 2) if set(pair) not in taken)
        self.restore([*self.state(), (*next(free, self.names[:2]), "0")])
        while self._later:
            self._build_next()
        self.pairs[-1].strength.setFocus()
        self.pairs[-1].strength.selectAll()
        self.changed.emit()

    def remove(self, pair: _Pair) -> None:
        self.pairs.remove(pair)
        discard(pair)
        self.changed.emit()
