"""Asks which stored runs to delete, by a rule, and says beforehand what will go."""

import functools
from collections import Counter as Tally
from collections.abc import Collection
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QRadioButton, QWidget

from mcstudio.gui import theme
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import STRETCH, Counter, Line, Text, button, column, row
from mcstudio.storage import pruning
from mcstudio.storage.pruning import Candidate, Reason, Rule
from mcstudio.workspace.run_list import amount


class PruneDialog(QDialog):
    #: The folders that were counted on the screen, and no others.
    chosen = Signal(object)

    def __init__(self, parent: QWidget, open_folders: Collection[Path]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Prune the stored runs")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._candidates: list[Candidate] | None = None
        self._going: list[Path] = []
        self._rules = QGridLayout()
        self._rules.setColumnStretch(2, 1)
        self.by_age, self.days = self._add_rule("Delete runs older than", 30, "days")
        self.by_count, self.count = self._add_rule("Delete all but the newest", 100, "runs")
        self.by_size, self.megabytes = self._add_rule("Delete the oldest, down to", 500, "MB")
        self.spare = {
            Reason.UNFINISHED: QCheckBox("Spare unfinished runs: stopped, cut off or unreadable"),
            Reason.OWN_FILES: QCheckBox("Spare folders that hold files of your own"),
        }
        for box in self.spare.values():
            box.setChecked(True)
            box.toggled.connect(lambda: self._count())
        self.outcome, self.rest = Text("Looking through the runs…", "heading"), Text()
        self.delete_button = button("Delete", self._delete)
        self.delete_button.setEnabled(False)
        cancel = button("Cancel", self.reject)
        cancel.setDefault(True)
        column(
            self._rules,
            *self.spare.values(),
            Line("Runs that are open or under way always stay.", "help"),
            self.outcome,
            self.rest,
            STRETCH,
            row(STRETCH, self.delete_button, cancel),
            on=self,
            margins=(14, 12, 14, 12),
            spacing=8,
        )
        self.by_age.setChecked(True)
        self.rest.show()
        self.rest.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.rest.setMinimumSize(theme.scaled(420), 3 * self.fontMetrics().lineSpacing())
        theme.follow(self, self._restyle)
        self._tasks = Tasks(self)
        look = functools.partial(pruning.candidates, open_folders)
        self._tasks.start("look", look, self._take, lambda error: self.outcome.say(str(error)))

    def _restyle(self) -> None:
        """Qt's own radio buttons can hardly be seen in the dark theme."""
        radius, ring, dot = theme.scaled(7), theme.colour("muted"), theme.colour("accent")
        self.setStyleSheet(
            f"QRadioButton::indicator {{ width: {2 * radius - 2}px; height: {2 * radius - 2}px; "
            f"border: 1px solid {ring}; border-radius: {radius}px }}"
            f"QRadioButton::indicator:checked {{ background: {dot}; border-color: {dot} }}"
        )

    def _add_rule(self, words: str, value: int, unit: str) -> tuple[QRadioButton, Counter]:
        choice, limit = QRadioButton(words), Counter(f"{words} so many {unit}", 0, 9_999_999, value)
        limit.setKeyboardTracking(True)
        limit.valueChanged.connect(lambda: choice.setChecked(True))
        for signal in (limit.valueChanged, choice.toggled):
            signal.connect(lambda: self._count())
        line = self._rules.rowCount()
        for place, widget in enumerate((choice, limit, Line(unit))):
            self._rules.addWidget(widget, line, place)
        return choice, limit

    def _take(self, candidates: list[Candidate]) -> None:
        self._candidates = candidates
        self._count()

    def _rule(self) -> Rule:
        if self.by_age.isChecked():
            return Rule("days", self.days.value())
        if self.by_count.isChecked():
            return Rule("runs", self.count.value())
        return Rule("bytes", 1e6 * self.megabytes.value())

    def _count(self) -> None:
        if self._candidates is None:
            return
        spare = [Reason.IN_USE, *(reason for reason, box in self.spare.items() if box.isChecked())]
        going, staying, spared = pruning.prune(self._candidates, self._rule(), spare)
        self._going = [run.folder for run in going]
        self.outcome.say(f"{amount(going)} will be deleted for good." if going else "No run will be deleted.")
        reasons = ", ".join(f"{count:,} {reason.value}" for reason, count in Tally(spared).items())
        exactly = f"That frees {sum(run.size for run in going):,} bytes. " * bool(going)
        self.rest.say(f"{exactly}{amount(staying)} will stay." + f" Spared: {reasons}." * bool(spared))
        self.delete_button.setEnabled(bool(going))

    def _delete(self) -> None:
        self.chosen.emit(self._going)
        self.accept()
