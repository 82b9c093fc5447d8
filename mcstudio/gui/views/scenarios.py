"""The row of a study's named scenarios: keep the form's settings, go back to some, rename, delete."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcstudio.comparison import labels
from mcstudio.gui import dialogs
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.widgets.basic import Choice, link, row
from mcstudio.study.scenarios import UNSET, Scenario, differences


class ScenarioRow(QWidget):
    complained = Signal(str)

    def __init__(self, panel: StudyPanel) -> None:
        super().__init__()
        self._panel = panel
        self.names = Choice("Scenarios")
        keep = link("Keep…", self._keep, "Keep the form's present settings under a name")
        self._tools = (
            link("Go back to it", self._go_back, "Put its settings in the form. Undo takes that back"),
            link("Rename…", self._rename),
            link("Delete", self._delete),
        )
        row(self.names, keep, *self._tools, on=self, spacing=2).setStretch(0, 1)

    @property
    def scenarios(self) -> Mapping[str, Scenario]:
        return self._panel.page.model.scenarios if self._panel.page else {}

    def follow_study(self, chosen: str | None = None) -> None:
        chosen = chosen or self.names.currentData()
        self.names.clear()
        for name, scenario in self.scenarios.items():
            self.names.add(f"{name} – {self._remark(scenario)}", name)
        if not self.scenarios:
            self.names.add("none yet", None)
        self.names.setCurrentIndex(max(self.names.findData(chosen), 0))
        for each in (self.names, *self._tools):
            each.setEnabled(bool(self.scenarios))

    def _remark(self, scenario: Scenario) -> str:
        if scenario.fault or self._panel.page is None:
            return "does not fit this study"
        study = self._panel.page.model.values
        found = differences(study, scenario)
        words = [labels.noun(study, key) for key in (*found.pop(UNSET, ()), *found)]
        if len(words) > labels.MOST_DIFFERENCES:
            return f"differs in {len(words)} settings"
        return f"differs in {', '.join(words)}" if words else "as in the form"

    def _store(self, scenarios: Mapping[str, Scenario], chosen: str | None = None) -> None:
        if page := self._panel.page:
            page.model.set_scenarios(scenarios)
            page.note_edit(changes_problem=False)
            self.follow_study(chosen)

    def _ask_name(self, question: str, offered: str, own: str = "") -> str:
        name = " ".join((dialogs.text(self, question, offered) or "").split())
        is_taken = name != own and name in self.scenarios
        return (
            ""
            if is_taken and not dialogs.confirm(self, f"There is a scenario “{name}” already.", "Replace")
            else name
        )

    def _keep(self) -> None:
        offered = f"Scenario {len(self.scenarios) + 1}" if self.scenarios else "Base"
        if (page := self._panel.page_as_typed()) and (
            name := self._ask_name("Keep the present settings as:", offered)
        ):
            self._store({**self.scenarios, name: Scenario.of(page.study())}, name)

    def _rename(self) -> None:
        old = self.names.currentData()
        if (new := self._ask_name("The scenario's name:", old, old)) and new != old:
            kept = {
                new if name == old else name: each for name, each in self.scenarios.items() if name != new
            }
            self._store(kept, new)

    def _delete(self) -> None:
        old = self.names.currentData()
        if dialogs.confirm(self, f"Delete the scenario “{old}”? This cannot be undone.", "Delete"):
            self._store({name: each for name, each in self.scenarios.items() if name != old})

    def _go_back(self) -> None:
        scenario = self.scenarios[self.names.currentData()]
        if scenario.fault:
            self.complained.emit(str(scenario.fault))
        elif (page := self._panel.page_as_typed()) and differences(page.model.values, scenario):
            page.take(scenario.settings)
