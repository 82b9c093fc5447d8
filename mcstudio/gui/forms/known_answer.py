"""A known answer, which counts only for the problem that it was given for."""

from collections.abc import Sequence
from typing import Any

from mcstudio.gui.forms.base import FieldEditor, Given
from mcstudio.gui.forms.scalars import LineEditor
from mcstudio.gui.widgets.basic import link, restyle

SET_ASIDE = "Not used, since it was given for the problem as it was before."


class KnownAnswerEditor(LineEditor):
    """While the problem is another, its text stays but is struck out, and the study goes without it."""

    def __init__(self, *, textual: bool = False, listed: bool = False) -> None:
        super().__init__(textual=textual, listed=listed)
        #: The text that was given, and the states and the values of the problem's fields then.
        self._given: Given | None = None
        self._is_aside = False
        self.use = link("Use", self._use, f"{SET_ASIDE} Press if it holds for this one too.")
        self.use.hide()
        if layout := self.layout():
            layout.addWidget(self.use)

    def follow_problem(self, editors: Sequence[FieldEditor]) -> None:
        now = self.line.text(), [each.state() for each in editors], [each.value() for each in editors]
        if not now[0].strip():
            self._given = None
        elif self._given is None or self._given.value[0] != now[0]:
            self._given = Given(now)
        _, states, values = self._given.value if self._given else now
        self._set_aside(states != now[1] and values != now[2])

    def value(self) -> Any:
        return None if self._is_aside else super().value()

    def set_value(self, value: Any) -> None:
        self._given = None
        self._set_aside(False)
        super().set_value(value)

    def state(self) -> Any:
        return super().state(), self._given, self._is_aside

    def restore(self, state: Any) -> None:
        text, self._given, is_aside = state
        super().restore(text)
        self._set_aside(is_aside)

    def _use(self) -> None:
        self._given = None
        self.changed.emit()

    def _set_aside(self, is_aside: bool) -> None:
        if is_aside != self._is_aside:
            self._is_aside = is_aside
            self.use.setVisible(is_aside)
            self.line.setStatusTip(SET_ASIDE * is_aside)
            restyle(self.line, "aside", is_aside)
