"""The form for one estimator's study: parameters, samplers, stop rule and seed."""

import functools
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from mcstudio.api.samplers import KINDS
from mcstudio.api.schedule import Stop
from mcstudio.core.errors import InputError
from mcstudio.gui.forms.form import FieldRow, Form
from mcstudio.gui.forms.samplers import SamplerPicker
from mcstudio.gui.forms.scalars import LineEditor
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import Line, Text, column, discard, tooltip
from mcstudio.plugin_host import registry
from mcstudio.study import examples
from mcstudio.study.job import FORMAT, Job, kinds_in_use, prepare
from mcstudio.workspace.documents import Document

#: How long typing must rest before the study is checked.
REST_MILLISECONDS = 300


class StudyPage(QWidget):
    edited = Signal()
    #: The study has been found valid, and gives this job.
    checked = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.estimator = registry.current().estimator(document.study["estimator"])
        #: Count all edits, and those that would change a result other than by its length.
        self.revision = self.problem_revision = 0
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
        self._load(document)
        self.form.changed.connect(self._leave_example)
        for part in (self.form, self.seed, *self.pickers.values()):
            part.changed.connect(self.note_edit)  # type: ignore[attr-defined]
        self.stop.changed.connect(lambda: self.note_edit(changes_problem=False))

    def _load(self, document: Document) -> None:
        study = document.study
        self.folder, self.path = document.folder, document.path
        self._saved_revision = -1 if document.modified else 0
        #: The keys that no field edits.
        self.kept = {key: study[key] for key in ("title", "description", "compare") if key in study}
        self.about.say(study.get("description") or self.estimator.description)
        self.form.set_values(study.get("parameters", {}))
        self.stop.set_values(study.get("stop", {}))
        self.seed.set_value(study.get("seed"))
        for kind, name in study.get("samplers", {}).items():
            self.pickers[kind].set_value(f"{kind}/{name}")
        for kind, values in study.get("sampler_parameters", {}).items():
            self.pickers[kind].set_parameters(values)
        self._show_samplers_in_use()
        self._rest.start(0)

    @property
    def modified(self) -> bool:
        return self.revision != self._saved_revision

    @property
    def name(self) -> str:
        return self.path.name if self.path else str(self.kept.get("title") or self.estimator.title)

    def retitle(self, title: str) -> None:
        self._leave_example()
        self.kept["title"] = title
        self.note_edit(changes_problem=False)

    def _leave_example(self) -> None:
        """An example's title and description must not label the results of the user's own problem."""
        if self.path is None and self.folder == examples.FOLDER and "description" in self.kept:
            self.kept.pop("title", None)
            self.about.say(f"Edited from this example: {self.kept.pop('description')}")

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
        self.problem_revision += self._code_in_use() != before
        self._check_soon()

    def _code_in_use(self) -> list[object]:
        return [self.estimator, *(self.pickers[kind].sampler for kind in self.kinds_in_use())]

    def mark_saved(self, revision: int) -> None:
        self._saved_revision = revision

    def study(self) -> dict[str, Any]:
        self.form.follow_names()
        chosen = {kind: picker for kind, picker in self.pickers.items() if picker.value()}
        study = {
            "format": FORMAT,
            **{key: value for key, value in self.kept.items() if key != "compare"},
            "estimator": self.estimator.name,
            "seed": self.seed.value(),
            "stop": self.stop.values(),
            "samplers": {kind: picker.value().partition("/")[2] for kind, picker in chosen.items()},
            "sampler_parameters": {
                kind: values for kind, picker in chosen.items() if (values := picker.parameters())
            },
            "parameters": self.form.values(),
            "compare": self.kept.get("compare"),
        }
        return {key: value for key, value in study.items() if value not in (None, {})}

    def document(self) -> Document:
        return Document(self.study(), self.folder, self.path, self.modified)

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
        self.revision += 1
        self.problem_revision += changes_problem
        self._check_soon()

    def _check_soon(self) -> None:
        self._tasks.forget("check")
        self._show_samplers_in_use()
        self._rest.start(REST_MILLISECONDS)
        self.edited.emit()

    def _show_samplers_in_use(self) -> None:
        used = self.kinds_in_use()
        for kind, line in self.sampler_rows.items():
            line.setVisible(kind in used)

    def _check(self) -> None:
        self._tasks.start(
            "check", functools.partial(prepare, self.study(), self.folder), self._accept, self.mark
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
