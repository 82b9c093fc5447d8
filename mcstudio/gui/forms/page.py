"""The form for one estimator's study: parameters, samplers, stop rule and seed."""

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mcstudio.api.samplers import KINDS
from mcstudio.api.schedule import Stop
from mcstudio.core.errors import InputError
from mcstudio.gui.forms.form import FieldRow, Form
from mcstudio.gui.forms.samplers import SamplerPicker
from mcstudio.gui.forms.scalars import LineEditor
from mcstudio.gui.forms.sources import TableSource
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import Line, Text, column, discard, tooltip
from mcstudio.plugin_host import registry
from mcstudio.study.job import Job, kinds_in_use, preferred_samplers, prepare
from mcstudio.workspace.documents import OpenStudy

#: How long typing must rest before the study is checked.
REST_MILLISECONDS = 300


class StudyPage(QWidget):
    edited = Signal()
    #: The study has been found valid, and gives this job.
    checked = Signal(object)

    def __init__(self, model: OpenStudy) -> None:
        super().__init__()
        self.model = model
        self.estimator = registry.current().estimator(model.estimator)
        #: The kinds whose sampler the study or the user has named. The others follow the estimator.
        self._named_kinds = set(model.values.get("samplers", {}))
        self.about = Text(style="help")
        self.error = Text(style="error")
        self.form = Form(self.estimator.Parameters)
        self.pickers = {kind: SamplerPicker((kind,)) for kind in KINDS}
        self.sampler_rows = {
            kind: FieldRow(kind.capitalize(), picker) for kind, picker in self.pickers.items()
        }
        self.stop = Form(Stop, brief=True)
        self.seed = LineEditor()
        self.seed.line.setPlaceholderText("fresh for each run")
        self._seed_row = FieldRow("Seed", self.seed)
        self._seed_row.setToolTip(
            tooltip("The same seed gives the same result. Left empty, each run draws one.")
        )
        self._layout = column(
            *(self.about, self.error, self.form),
            *(Line("Samplers", "section"), *(self.sampler_rows[kind] for kind in (*KINDS[1:], KINDS[0]))),
            *(self._seed_row, Line("Stop at the first of", "section"), self.stop),
            on=self,
        )
        self._tasks = Tasks(self)
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self._check)
        self._load(dict(model.values))
        self.form.changed.connect(self._leave_example)
        for kind, picker in self.pickers.items():
            picker.changed.connect(functools.partial(self._named_kinds.add, kind))
        for part in (self.form, self.seed, *self.pickers.values()):
            part.changed.connect(self.note_edit)  # type: ignore[attr-defined]
        self.stop.changed.connect(lambda: self.note_edit(changes_problem=False))

    def _load(self, study: Mapping[str, Any]) -> None:
        self.about.say(study.get("description") or self.estimator.description)
        self.form.set_values(study.get("parameters", {}))
        self.stop.set_values(study.get("stop", {}))
        self.seed.set_value(study.get("seed"))
        for kind, name in study.get("samplers", {}).items():
            self.pickers[kind].set_value(f"{kind}/{name}")
        self._show_samplers_in_use()
        for kind, values in study.get("sampler_parameters", {}).items():
            self.pickers[kind].set_parameters(values)
        self.commit()
        self._rest.start(0)

    def retitle(self, title: str) -> None:
        self._leave_example()
        self.model.values["title"] = title
        self.note_edit(changes_problem=False)

    def _leave_example(self) -> None:
        if description := self.model.leave_example():
            self.about.say(f"Edited from this example: {description}")

    def follow_plugins(self) -> None:
        """Take up the plugins as they now are, keeping what was typed."""
        before, plugins = self._code_in_use(), registry.current()
        if self.estimator.name in plugins.names("estimator"):
            estimator = plugins.estimator(self.estimator.name)
            if estimator.Parameters is not self.form.model:
                form = Form(estimator.Parameters)
                form.set_values(self.form.values())
                form.changed.connect(self.note_edit)
                self._layout.replaceWidget(self.form, form)
                discard(self.form)
                self.form = form
            self.estimator = estimator
        for picker in self.pickers.values():
            picker.follow_plugins()
        self.model.problem_revision += self._code_in_use() != before
        self._show_samplers_in_use()
        self._check_soon()

    def _code_in_use(self) -> list[object]:
        return [self.estimator, *(self.pickers[kind].sampler for kind in self.kinds_in_use())]

    def commit(self) -> None:
        """Bring the model up to date with rows that follow names, which lag while the user types."""
        self.form.follow_names()
        self.model.values |= self._typed()
        self.model.sources = self.model.sources.union(
            *(each.paths for each in self.findChildren(TableSource))
        )

    def study(self) -> Mapping[str, Any]:
        self.commit()
        return self.model.document().study

    def _typed(self) -> dict[str, Any]:
        chosen = {kind: picker for kind, picker in self.pickers.items() if picker.value()}
        return {
            "seed": self.seed.value(),
            "stop": self.stop.values(),
            "samplers": {kind: picker.value().partition("/")[2] for kind, picker in chosen.items()},
            "sampler_parameters": {
                kind: values for kind, picker in chosen.items() if (values := picker.parameters())
            },
            "parameters": self.form.values(),
        }

    def kinds_in_use(self) -> list[str]:
        samplers = {kind: picker.sampler for kind, picker in self.pickers.items() if picker.sampler}
        try:
            return kinds_in_use(self.estimator, self.form.values(), samplers)
        except Exception:  # A plugin's fault must not cost the user the form; running will report it.
            return list(KINDS)

    def mark(self, error: BaseException | None) -> Text:
        """Show an error beside its field, or clear them all. Returns the label that shows it."""
        section, _, rest = error.field.partition(".") if isinstance(error, InputError) else ("", "", "")

        def inner(*sections: str, field: str = rest) -> InputError | None:
            if not isinstance(error, InputError) or section not in sections:
                return None
            return InputError(error.message, field, cell=error.cell, position=error.position)

        shown = [self.form.mark(inner("parameters")), self.stop.mark(inner("stop"))]
        faults = {self._seed_row: inner("seed")}
        kind, _, parameter = rest.partition(".")
        for name, line in self.sampler_rows.items():
            faults[line] = inner("samplers", "sampler_parameters", field=parameter) if name == kind else None
        for line, fault in faults.items():
            line.mark(fault)
            if fault is not None:
                line.show()
                shown.append(line)
        place = next((widget for widget in shown if widget is not None), self.error)
        message = error.message if isinstance(error, InputError) and not rest else str(error)
        self.error.say(message if error is not None and place is self.error else "")
        labels = (label for label in place.findChildren(Text, "error") if label.isVisibleTo(place))
        return next(labels, self.error)

    def note_edit(self, *, changes_problem: bool = True) -> None:
        self._show_samplers_in_use()
        self.model.edit(self._typed(), changes_problem=changes_problem)
        self._check_soon()

    def _check_soon(self) -> None:
        self._tasks.cancel("check")
        self._rest.start(REST_MILLISECONDS)
        self.edited.emit()

    def _show_samplers_in_use(self) -> None:
        with contextlib.suppress(Exception):  # Running reports a plugin's fault.
            preferred = preferred_samplers(self.estimator, self.form.values())
            for kind in set(KINDS) - self._named_kinds:
                offered = [preferred[kind]] if kind in preferred else registry.current().names(kind)
                with QSignalBlocker(self.pickers[kind]):
                    self.pickers[kind].set_value(f"{kind}/{offered[0]}")
        used = self.kinds_in_use()
        for kind, line in self.sampler_rows.items():
            line.setVisible(kind in used)

    def _check(self) -> None:
        self._tasks.start(
            "check", functools.partial(prepare, self.study(), self.model.folder), self._accept, self.mark
        )

    def _accept(self, job: Job) -> None:
        self.mark(None)
        ruled = bool(self.stop.values())
        for name, value in job.stop.model_dump(exclude={"exact"}).items():
            default = "when converged" if name == "samples" and not job.stop.has_rule else ""
            self.stop.editor(name).line.setPlaceholderText(
                default if ruled or value is None else f"{value:,}"
            )
        self.checked.emit(job)
