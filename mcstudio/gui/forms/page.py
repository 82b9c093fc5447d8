"""The form for one estimator's study: parameters, samplers, stop rule and seed."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QWidget

from mcstudio.api.samplers import KINDS
from mcstudio.api.schedule import Stop
from mcstudio.core.errors import InputError
from mcstudio.gui.forms.fold import Fold, unfold
from mcstudio.gui.forms.foot import Notice
from mcstudio.gui.forms.form import FieldRow, Form
from mcstudio.gui.forms.input_grid import Import
from mcstudio.gui.forms.samplers import SamplerPicker
from mcstudio.gui.forms.scalars import LineEditor
from mcstudio.gui.forms.sources import TableSource
from mcstudio.gui.tasks import Tasks, ignore
from mcstudio.gui.widgets.basic import Text, column, discard
from mcstudio.plugin_host import registry
from mcstudio.study.job import WORDS, Job, kinds_in_use, preferred_samplers, prepare
from mcstudio.study.settings import stop_in_words
from mcstudio.workspace.documents import OpenStudy
from mcstudio.workspace.history import History, Snapshot, changed_keys

#: How long typing must rest before the study is checked.
REST_MILLISECONDS = 300
_IN_ORDER = (*KINDS[1:], KINDS[0])
_PROBLEM = ("parameters", *KINDS)


class StudyPage(QWidget):
    edited = Signal()
    #: The study has been found valid, and gives this job.
    checked = Signal(object)
    #: Its `notices` have changed.
    noticed = Signal()
    room_wanted = Signal()

    def __init__(
        self, model: OpenStudy, gesture: Callable[[], object], parent: QWidget, *, blank: bool = False
    ) -> None:
        """`gesture` tells which edits are undone together. A `blank` study shows no error until edited."""
        super().__init__(parent)
        self.hide()
        self.model, self._gesture, self._blank = model, gesture, blank
        self.estimator = registry.current().estimator(model.estimator)
        #: The kinds whose sampler the study or the user has named. The others follow the estimator.
        self._named_kinds = set(model.values.get("samplers", {}))
        self._error: Notice | None = None
        #: Something that did not work, and the state of its field then.
        self._complaint: tuple[Notice, Any] | None = None
        self._default_stop: Stop | None = None
        self.folds = {name: Fold(name.capitalize(), self) for name in ("about", "sampling", "stop")}
        about, sampling, stop = self.folds.values()
        self.about = Text(style="help")
        self.form = self._new_form()
        self.pickers = {kind: SamplerPicker((kind,), described=False) for kind in KINDS}
        self.sampler_rows = {
            kind: FieldRow(kind.capitalize(), picker, sampling.content)
            for kind, picker in self.pickers.items()
        }
        self.stop = Form(Stop, stop.content)
        self.seed = LineEditor()
        self.seed.line.is_whole = True
        self.seed.line.setPlaceholderText("fresh for each run")
        self._seed_row = FieldRow(
            "Seed",
            self.seed,
            sampling.content,
            "The same seed gives the same result. Left empty, each run draws one.",
        )
        about.add(self.about)
        sampling.add(*(self.sampler_rows[kind] for kind in _IN_ORDER), self._seed_row)
        stop.add(self.stop)
        stop.setStatusTip("The first rule that is reached ends the run.")
        self._layout = column(about, self.form, sampling, stop, on=self, spacing=2)
        self._tasks = Tasks(self)
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self._check)
        self._load(dict(model.values))
        self.history = History(self._snapshot())
        self.form.example = self.form.state() if model.is_example else None
        #: The revision that was last saved, and what was typed then.
        self._saved: tuple[int, Snapshot] | None = None
        self._before_drag: tuple[History, tuple[int, Snapshot] | None] = self.history, None
        model.problem = self._problem(self.history.present)
        self._restoring = False
        for kind, picker in self.pickers.items():
            picker.changed.connect(functools.partial(self._named_kinds.add, kind))
            picker.complained.connect(functools.partial(self._complain, self.sampler_rows[kind]))
            picker.changed.connect(self.note_edit)
        for part in (self.seed, self.stop):
            part.changed.connect(lambda: self.note_edit(changes_problem=False))

    def _new_form(self) -> Form:
        form = Form(self.estimator.Parameters, self)
        form.suggest(self.estimator.example)
        form.changed.connect(self._edit_problem)
        form.complained.connect(self._complain)
        form.room_wanted.connect(self.room_wanted)
        form.started_afresh.connect(self._forget_example)
        form.imported.connect(self._note_import)
        return form

    def _load(self, study: Mapping[str, Any]) -> None:
        self._describe(study.get("description") or self.estimator.description)
        self.form.set_values(study.get("parameters", {}))
        self.stop.set_values(study.get("stop", {}))
        self.seed.set_value(study.get("seed"))
        for kind, name in study.get("samplers", {}).items():
            self.pickers[kind].set_value(f"{kind}/{name}")
        self._show_samplers_in_use()
        for kind, values in study.get("sampler_parameters", {}).items():
            self.pickers[kind].set_parameters(values)
        self.commit()
        self._summarise()
        self._rest.start(0)

    def take(self, settings: Mapping[str, Any]) -> None:
        """Put parameters and samplers in place of the form's, as one edit."""
        self._restoring = True
        self._named_kinds.clear()
        self._named_kinds.update(settings["samplers"])
        own = {kind: {} for kind in KINDS} | settings["sampler_parameters"]
        self._load({**self.model.values, **settings, "sampler_parameters": own})
        self._restoring = False
        self.note_edit()

    def _describe(self, text: str) -> None:
        self.description = text
        self.about.say(text)
        self.folds["about"].summarise(" ".join(text.split()))

    def _summarise(self) -> None:
        pickers = [self.pickers[kind] for kind in _IN_ORDER if not self.sampler_rows[kind].isHidden()]
        # The seed leads, as it would be the first to go from a line that is too long.
        seed = "fresh seed" if self.seed.value() is None else f"seed {self.seed.state().strip()}"
        self.folds["sampling"].summarise(" · ".join([seed, *(each.choice.currentText() for each in pickers)]))
        self.folds["stop"].summarise(
            stop_in_words(self.stop.values(), self._default_stop, self.estimator.sample_noun)
        )

    def _snapshot(self) -> Snapshot:
        return {
            "parameters": self.form.state(),
            **{kind: picker.state() for kind, picker in self.pickers.items()},
            "named": frozenset(self._named_kinds),
            "seed": self.seed.state(),
            "stop": self.stop.state(),
            "words": (
                {key: self.model.values[key] for key in WORDS if key in self.model.values},
                self.description,
            ),
        }

    def _problem(self, snapshot: Snapshot) -> object:
        """What is typed and the code that reads it, so that going back gives an equal one."""
        code = self.estimator, *(picker.sampler for picker in self.pickers.values())
        return code, [snapshot[key] for key in _PROBLEM]

    def begin_drag(self) -> None:
        self._note_saved()
        self._before_drag = self.history.copy(), self._saved

    def cancel_drag(self) -> None:
        """Leave no trace of it, not even in what Undo and Redo offer."""
        before = self.history.present
        self.history, self._saved = self._before_drag
        self._restore(self.history.present, changed_keys(before, self.history.present))

    def travel(self, *, back: bool) -> QWidget | None:
        """Undo or redo one step. Returns the part of the form that changed."""
        self._note_saved()
        before, snapshot = self.history.present, self.history.undo() if back else self.history.redo()
        keys = changed_keys(before, snapshot)
        return self._restore(snapshot, keys) if keys else None

    def _restore(self, snapshot: Snapshot, keys: list[str]) -> QWidget | None:
        """`keys` are those in which it differs from what is typed."""
        self._restoring = True
        parts = [
            self.form.restore(snapshot["parameters"]),
            *(line.restore(snapshot[kind]) for kind, line in self.sampler_rows.items()),
            self._seed_row.restore(snapshot["seed"]),
            self.stop.restore(snapshot["stop"]),
        ]
        self._named_kinds.clear()
        self._named_kinds |= snapshot["named"]
        words, description = snapshot["words"]
        self.model.values = {
            key: value for key, value in self.model.values.items() if key not in WORDS
        } | words
        self._describe(description)
        self._restoring = False
        self._show_samplers_in_use()
        self.history.present = self._snapshot()
        self.model.edit(
            self._typed(), self._problem(snapshot) if {*keys} & {*_PROBLEM} else self.model.problem
        )
        if (
            self._saved
            and self._saved[0] == self.model.saved_revision
            and not changed_keys(self._saved[1], snapshot)
        ):
            self.model.saved_revision = self.model.revision
        self._check_soon()
        return next(filter(None, parts), None)

    def _note_saved(self) -> None:
        if not self.model.modified:
            self._saved = self.model.revision, self.history.present

    def _edit_problem(self) -> None:
        if self.form.state() != self.history.present["parameters"]:
            self._leave_example()
            self.note_edit()

    def retitle(self, title: str) -> None:
        self._leave_example()
        self.model.values["title"] = title
        self.note_edit(changes_problem=False)

    def annotate(self, author: str, notes: str) -> None:
        self.model.values |= {"author": author or None, "notes": notes or None}
        self.note_edit(changes_problem=False)

    def _leave_example(self) -> None:
        if description := self.model.leave_example():
            self._describe(f"Edited from this example: {description}")

    def _forget_example(self) -> None:
        self.model.leave_example()
        self._describe(self.estimator.description)

    def _note_import(self, table: Import) -> None:
        self._leave_example()
        self.model.note_import(table.origin, table.notes, replaces=table.replaces)
        self._describe(self.model.values.get("description") or self.estimator.description)

    def follow_plugins(self) -> None:
        """Take up the plugins as they now are, keeping what was typed."""
        before, plugins = self._code_in_use(), registry.current()
        if self.estimator.name in plugins.names("estimator"):
            self.estimator = plugins.estimator(self.estimator.name)
            if self.estimator.Parameters is not self.form.model:
                form = self._new_form()
                form.set_values(self.form.values())
                self._layout.insertWidget(self._layout.indexOf(self.form), form)
                discard(self.form)
                form.show()
                self.form, self._error, self._complaint, self._saved = form, None, None, None
                self.history = History(self._snapshot())  # Its steps were those of other fields.
        for picker in self.pickers.values():
            picker.follow_plugins()
        has_changed = self._code_in_use() != before
        self._show_samplers_in_use()
        self.history.present = self._snapshot()
        if has_changed:
            self.model.problem = self._problem(self.history.present)
        self._check_soon()

    def _code_in_use(self) -> list[object]:
        return [self.estimator, *(self.pickers[kind].sampler for kind in self.kinds_in_use())]

    def commit(self) -> None:
        """Bring the model up to date with what is no edit, such as a preset's matrix once it is made."""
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

    @property
    def notices(self) -> list[Notice]:
        return [notice for notice in (self._complaint and self._complaint[0], self._error) if notice]

    def _complain(self, line: FieldRow, text: str) -> None:
        self._complaint = Notice(text, line, {"Dismiss": self._dismiss}), line.editor.state()
        self.noticed.emit()

    def _dismiss(self) -> None:
        self._complaint = None
        self.noticed.emit()

    def mark(self, error: BaseException | None) -> Notice | None:
        """Mark the field of an error, or clear them all."""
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
        if place := next(filter(None, shown), None):
            unfold(place)
            self._error = Notice(place.at_fault().fault, place, place.at_fault().remedies)
        else:
            message = error.message if isinstance(error, InputError) and not rest else str(error)
            self._error = None if error is None else Notice(message)
        self.noticed.emit()
        return self._error

    def note_edit(self, *, changes_problem: bool = True) -> None:
        if self._restoring:
            return
        self._note_saved()
        self._show_samplers_in_use()
        snapshot = self._snapshot()
        if not changed_keys(self.history.present, snapshot):
            self._saved = None  # Something else was edited, which Undo does not take back.
        self.history.record(snapshot, self._gesture())
        self.model.edit(self._typed(), self._problem(snapshot) if changes_problem else self.model.problem)
        self._blank = False
        self._check_soon()

    def _check_soon(self) -> None:
        if (
            self._complaint
            and (line := self._complaint[0].row)
            and (line.editor.state(),) != self._complaint[1:]
        ):
            self._dismiss()
        self._summarise()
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
        work = functools.partial(prepare, self.study(), self.model.folder)
        self._tasks.start("check", work, self._accept, ignore if self._blank else self.mark)

    def _accept(self, job: Job) -> None:
        self.mark(None)
        ruled = bool(self.stop.values())
        self._default_stop = self._default_stop if ruled else job.stop
        self._summarise()
        for name, value in job.stop.model_dump(exclude={"exact"}).items():
            default = "when converged" if name == "samples" and not job.stop.has_rule else ""
            self.stop.editor(name).line.setPlaceholderText(
                default if ruled or value is None else f"{value:,}"
            )
        self.checked.emit(job)
