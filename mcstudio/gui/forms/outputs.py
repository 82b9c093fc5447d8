"""The editor for which lines of the formulas are reported, in what order and unit, and within what limits."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from mcstudio.core.errors import InputError
from mcstudio.gui import theme
from mcstudio.gui.forms.base import FieldEditor, Given
from mcstudio.gui.forms.figures import ungrouped
from mcstudio.gui.forms.fold import Opener
from mcstudio.gui.forms.grid import Cell, Grid
from mcstudio.gui.forms.renaming import Followed, names_in
from mcstudio.gui.widgets.basic import STRETCH, column, link, row
from mcstudio.gui.widgets.tables import add_action, selected_block
from mcstudio.study.settings import parse_value, text_of

REPORTED, NAME, DESCRIPTION = range(3)
HEADINGS = ("", "Line", "Description", "Unit", "Low limit", "High limit")
MOST_ROWS = 8
#: From this width on, there is room for descriptions.
WIDE = 560


class _Line(NamedTuple):
    """It has a field for each column."""

    reported: bool
    name: str
    description: str = ""
    unit: str = ""
    low_limit: str = ""
    high_limit: str = ""

    def details(self) -> dict[str, Any]:
        typed = {key: getattr(self, key).strip() for key in _KEYS}
        return {key: parse_value(text) if "limit" in key else text for key, text in typed.items() if text}

    def in_words(self) -> str:
        parts = {"in": self.unit, "≥": self.low_limit, "≤": self.high_limit}
        return " ".join([self.name, *(f"{word} {text}" for word, text in parts.items() if text)])


_KEYS = _Line._fields[DESCRIPTION:]


class OutputsEditor(FieldEditor):
    wide = True
    titled = True

    def __init__(self) -> None:
        super().__init__()
        self.lines: tuple[_Line, ...] = ()
        #: Until it is edited, the value is passed on as it came.
        self._given: Given | None = None
        self._names: tuple[str, ...] = ()
        #: Lines that have left the formulas, in case they come back.
        self._gone: dict[str, _Line] = {}
        self._followed = Followed()
        self.opener, self._body = Opener("Outputs"), QWidget()
        self.grid = Grid("Outputs", HEADINGS, self._cell)
        self.grid.edited.connect(lambda at, place, text: self._write([at], [place], text))
        self.grid.chosen.connect(lambda at, _: self._write([at], [REPORTED], not self.lines[at].reported))
        self.grid.resized.connect(self._show)
        add_action(self.grid, "Clear", self._clear, QKeySequence.StandardKey.Delete)
        add_action(self.grid, "Move up", lambda: self._move(-1), [QKeySequence("Ctrl+Shift+Up")])
        add_action(self.grid, "Move down", lambda: self._move(1), [QKeySequence("Ctrl+Shift+Down")])
        moves = link("Move up", lambda: self._move(-1)), link("Move down", lambda: self._move(1))
        column(self.opener, self._body, on=self, spacing=2)
        column(self.grid, row(STRETCH, *moves, spacing=2), on=self._body, spacing=0)
        self._body.hide()
        self.opener.toggled.connect(self._body.setVisible)
        self.setFocusProxy(self.opener)
        theme.follow(self, self._show)

    def value(self) -> Any:
        if self._given is not None:
            return self._given.value
        if self.lines == tuple(_Line(True, name) for name in self._names):
            return None
        return {line.name: line.details() for line in self.lines if line.reported}

    def set_value(self, value: Any) -> None:
        given = value if isinstance(value, Mapping) else {}
        before = {line.name: line for line in self.lines}
        lines = [
            _Line(True, name, *(text_of(item.get(key)) for key in _KEYS if isinstance(item, Mapping)))
            for name, item in given.items()
        ]
        others = (before.get(name, _Line(True, name)) for name in self._names if name not in given)
        lines += [line._replace(reported=False) if given else _Line(True, line.name) for line in others]
        self.restore((tuple(lines), Given(value) if given else None, self._names))

    def state(self) -> Any:
        return self.lines, self._given, self._names

    def restore(self, state: Any) -> None:
        self.lines, self._given, self._names = state
        self._followed.settle()
        self._show()

    def follow(self, siblings: Sequence[Any]) -> None:
        text = "\n".join(filter(None, siblings))
        if not self._followed.take(text):
            return
        with contextlib.suppress(InputError):
            self._arrange(tuple(names_in(text)[1]))

    def _arrange(self, names: tuple[str, ...]) -> None:
        listed = [line.name for line in self.lines]
        is_first = self._given is not None and not self._names
        in_order = listed == list(self._names)
        self._gone |= {line.name: line for line in self.lines}
        for old, new in self._followed.renames(names, listed):
            self._gone[new] = self._gone.pop(old)._replace(name=new)
            listed[listed.index(old)] = new
        if names == self._names:
            return
        # A name that came with the study stays even if it is wrong, so that validation can say so.
        kept = [] if in_order else [name for name in listed if is_first or name in names]
        lines = [self._gone.get(name, _Line(not is_first, name)) for name in dict.fromkeys([*kept, *names])]
        if not any(line.reported for line in lines):
            lines = [line._replace(reported=True) for line in lines]
        self.lines, self._given, self._names = tuple(lines), self._given if is_first else None, names
        self._show()

    def mark(self, error: InputError | None) -> bool:
        name, _, key = error.field.partition(".") if error else ("", "", "")
        place = _Line._fields.index(key) if key in _KEYS else NAME
        self.grid.faults = {(at, place) for at, line in enumerate(self.lines) if line.name == name}
        self.fault_place = name if self.grid.faults else ""
        self.grid.viewport().update()
        if error is not None:
            self.opener.setChecked(True)
        return False

    def _cell(self, at: int, place: int) -> Cell:
        line = self.lines[at]
        if place == REPORTED:
            return Cell(editable=False, ticked=line.reported, help="Whether this line is among the results.")
        text, is_limit = str(line[place]), "limit" in _Line._fields[place]
        help = "A limit, in the output's unit, gives the share of trials outside, and Cpk." * is_limit
        return Cell(text, help=help, editable=place != NAME, numeric=is_limit, muted=not line.reported)

    def _write(self, rows: Sequence[int], places: Sequence[int], content: Any) -> None:
        keys = [_Line._fields[place] for place in places]
        changes: dict[str, Any] = {key: ungrouped(content) if "limit" in key else content for key in keys}
        self._take([line._replace(**changes) if at in rows else line for at, line in enumerate(self.lines)])

    def _clear(self) -> None:
        rows, places = selected_block(self.grid)
        self._write(rows, [place for place in places if place >= DESCRIPTION], "")

    def _move(self, step: int) -> None:
        lines, now = list(self.lines), self.grid.currentIndex()
        if now.isValid() and 0 <= now.row() + step < len(lines):
            lines.insert(now.row() + step, lines.pop(now.row()))
            self._take(lines)
            self.grid.go_to(now.row() + step, now.column())

    def _take(self, lines: Sequence[_Line]) -> None:
        if not any(line.reported for line in lines):
            self.complained.emit("At least one line must be reported.")
            return
        self.restore((tuple(lines), None, self._names))
        self.changed.emit()

    def _show(self) -> None:
        reported = ", ".join(line.in_words() for line in self.lines if line.reported)
        self.opener.summarise(reported if self.value() else "every line · no limits")
        self.grid.present(len(self.lines), MOST_ROWS)
        tick, room = theme.scaled(26), self.grid.viewport().width()
        shares = (3, 6 * (room >= theme.scaled(WIDE)), 2, 3, 3)
        widths = [(room - tick) * share // sum(shares) for share in shares]
        self.grid.share([room - sum(widths), *widths])
