"""The open studies and the one run in view: what Run, Step, Continue and Rerun mean just now."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mcstudio.api.schedule import Stop
from mcstudio.core.errors import InputError
from mcstudio.core.report import ENDED, Report
from mcstudio.core.tasks import TaskGroup
from mcstudio.engine.pace import Pace
from mcstudio.storage import store
from mcstudio.workspace.documents import Document, OpenStudy, editable
from mcstudio.workspace.events import Event
from mcstudio.workspace.previews import Previews
from mcstudio.workspace.runs import (
    ActiveRun,
    Result,
    RunOptions,
    keep_words,
    latest,
    new_result,
    stored_result,
)

#: How long closing waits for a stopped run's last checkpoint.
CLOSING_SECONDS = 2.0
#: A run that has gone on for longer than this is not stopped for a preview.
BRIEF_SECONDS = 10.0
FAILED = "The run failed."


class _Origin(NamedTuple):
    """An open study as it was when a run began."""

    study: OpenStudy
    problem: object
    seed: Any
    stop: Any

    @classmethod
    def of(cls, study: OpenStudy) -> "_Origin":
        return cls(study, study.problem, study.values.get("seed"), study.values.get("stop") or {})


class _Before(NamedTuple):
    """The study and the view as they were when a drag began."""

    typed: _Origin
    result: Result | None
    origin: _Origin | None
    run: ActiveRun | None
    ghost: Report | None


class Workspace:
    """One thread calls all its methods, and calls `poll` often while it `has_work`. None of them waits."""

    def __init__(self) -> None:
        #: One for each estimator that has been used, and the one in view.
        self.studies: dict[str, OpenStudy] = {}
        self.study: OpenStudy | None = None
        self.result: Result | None = None
        self.options = RunOptions(pace=Pace.WATCH, live=True)
        #: The run behind `result`, if it was started here, and whether it began at a pace that slows it.
        self._run: ActiveRun | None = None
        self.watched = False
        self._unsaved: list[ActiveRun] = []
        self._origin: _Origin | None = None
        #: By estimator, the last result of each study that is out of view.
        self._set_aside: dict[str, tuple[_Origin, Result]] = {}
        #: Whether the result in view is to make way for that of the study in view, once its run has ended.
        self._leaving = False
        #: While the result is a preview, the one from before the number was dragged.
        self.ghost: Report | None = None
        self._previewed: _Origin | None = None
        self._before: _Before | None = None

        #: The result or the state has changed, or there is new work to poll.
        self.changed: Event[[]] = Event()
        #: A result is about to appear.
        self.showing: Event[[]] = Event()
        #: The study in view could not be run, for this reason.
        self.refused: Event[[BaseException]] = Event()
        self.said: Event[[str, Literal["error", "warning", "note"]]] = Event()
        #: Runs have been saved or deleted.
        self.store_changed: Event[[]] = Event()
        #: A stored run's study awaits a form. Call the function once it is the study in view.
        self.study_wanted: Event[[Document, Callable[[], None]]] = Event()
        self._tasks = TaskGroup(self.changed.emit)
        self._previews = Previews(self._show_preview, self.changed.emit)

    @property
    def state(self) -> str:
        """ "idle", "preparing", "running" or "paused"."""
        if self._tasks.is_busy("prepare"):
            return "preparing"
        return self._run.status if self._run is not None and self._run.status not in ENDED else "idle"

    @property
    def has_work(self) -> bool:
        return self._tasks.is_busy() or bool(self._unsaved) or self.awaits_preview

    @property
    def awaits_preview(self) -> bool:
        return self._previews.is_busy

    @property
    def is_opening(self) -> bool:
        return self._tasks.is_busy("open")

    @property
    def is_stale(self) -> bool:
        """Whether the result in view is for anything other than the study in view."""
        study, origin = self.study, self._origin
        if not (study and origin and (origin.study, origin.problem) == (study, study.problem)):
            return True
        return study.values.get("seed") not in (
            origin.seed,
            self.result.report.seed if self.result else origin.seed,
        )

    @property
    def can_resume(self) -> bool:
        """Whether a run is paused, and the study still asks for just that run."""
        return self.state == "paused" and self._is_as_typed()

    @property
    def can_continue(self) -> bool:
        return self.state == "idle" and self.result is not None and self.result.can_continue

    @property
    def words(self) -> dict[str, str]:
        """The title, author and notes for the result in view: its study's, which may be newer."""
        study = self.result.provenance.study if self.result else {}
        if self.study is not None and not self.is_stale:
            study = _titled(self.study).study
        return {key: str(study.get(key, "")) for key in ("title", "author", "notes")}

    @property
    def open_folders(self) -> list[Path]:
        """Those of the result in view, and of each other study's last result."""
        results = [self.result, *(result for _, result in self._set_aside.values())]
        return [result.folder for result in results if result and result.folder]

    def _is_as_typed(self) -> bool:
        origin = self._origin
        return origin is not None and not self.is_stale and origin.stop == _Origin.of(origin.study).stop

    # Studies

    def switch_to(self, study: OpenStudy) -> None:
        """Each study keeps its own last result; a run under way stays in view."""
        self.study = self.studies[study.estimator] = study
        self._previews.cancel()
        self._leaving = self.state != "running" or (self._run is not None and self._run.is_preview)
        if self._leaving:
            self.stop()
            self._swap_results()

    def unsaved(self) -> list[OpenStudy]:
        """The studies with unsaved edits, the one in view last."""
        return sorted(
            (each for each in self.studies.values() if each.modified), key=lambda each: each is self.study
        )

    # Commands

    def run(self, *, stepping: bool = False) -> None:
        if self._run is not None and self.can_resume:
            self.showing.emit()
            self._run.set_pace(Pace.WATCH if self.options.pace is Pace.STEP else self.options.pace)
            self._run.resume()
            self.changed.emit()
        elif self.study is not None:
            work = functools.partial(new_result, _titled(self.study))
            self._prepare(work, _Origin.of(self.study), self.refused.emit, stepping)

    def begin_previews(self) -> None:
        """A number is about to be dragged. The result in view becomes the ghost, if it is of this study."""
        own, typed = self._own_result(), _Origin.of(self.study) if self.study else None
        self._before = _Before(typed, self.result, self._origin, self._run, self.ghost) if typed else None
        self.ghost, self._previewed = own.report if own else None, typed

    def take_back_previews(self) -> None:
        """If the study is again as it was before the last drag, so is the view."""
        if (before := self._before) is None or self.study is None or before.typed != _Origin.of(self.study):
            return
        self._previews.cancel()
        if self.result is not None and self.result.is_preview:
            run = before.run
            self._take_view(
                run.result() if run else before.result, before.origin, run if run in self._unsaved else None
            )
            self._set_aside.pop(self.study.estimator, None)
        self.ghost, self._before = before.ghost, None
        self.changed.emit()

    def preview(self) -> None:
        """Run the study as it now is, at full speed and on the seed in view, without keeping the run."""
        if self.study is None or (origin := _Origin.of(self.study)) == self._previewed:
            return
        run, self._previewed = self._run, origin
        if run and self.state != "idle" and not run.is_preview and run.report.seconds > BRIEF_SECONDS:
            self.said.emit("A long run is under way. Stop it to see a dragged number's effect.", "note")
            return
        self._tasks.cancel("prepare")
        if run is not None:
            run.stop()
        document = _titled(self.study)
        if own := self._own_result():
            document = replace(document, study={"seed": own.report.seed, **document.study})
        options = replace(self.options, pace=Pace.FULL, cluster=None, preview=True)
        self._previews.request(document, options, origin)

    def rerun(self) -> None:
        """Run the result in view again from its seed, as a new run."""
        if self.result is not None:
            self._prepare(functools.partial(new_result, self.result.document()), self._origin, self._complain)

    def step(self) -> None:
        stopped = self.result is not None and self.result.report.status == "stopped"
        if self._run is not None and (self.state == "running" or self.can_resume):
            self.showing.emit()
            self._run.step()
        elif stopped and self.can_continue and self._is_as_typed():
            self.continue_run(stepping=True)
        else:
            self.run(stepping=True)

    def continue_run(self, factor: int = 2, *, stepping: bool = False) -> None:
        """Finish a stopped run, or grow a finished one by `factor`, or go on to the study's new stop rule."""
        if self.result is None or not self.can_continue:
            return
        stop, origin = None, self._origin
        if origin is not None and origin.study is self.study:
            typed = _Origin.of(origin.study).stop
            try:
                stop = Stop.parse(typed) if typed and typed != origin.stop else None
            except InputError as error:
                self.refused.emit(error.within("stop"))
                return
            origin = origin._replace(stop=typed)
        work = functools.partial(_saved_result, self.result, self._run)
        self._prepare(work, origin, self._complain, stepping, lambda result: stop or result.longer(factor))

    def reword(self, **words: str) -> bool:
        """Give the result in view another title, author or notes. True if it is of the study in view."""
        if self.result is not None:
            self.result = self.result.reworded(**words)
            self._tasks.start(object(), functools.partial(keep_words, self.result), bool, self._complain)
        return self._own_result() is not None

    def pause(self) -> None:
        if self._run is not None:
            self._run.pause()
            self.changed.emit()

    def stop(self) -> None:
        self._tasks.cancel("prepare")
        self._previews.cancel()
        if self._run is not None:
            self._run.stop()
        self.changed.emit()

    def set_pace(self, pace: Pace) -> None:
        self.options = replace(self.options, pace=pace)
        if self._run is not None:
            self._run.set_pace(pace)
        self.changed.emit()

    def open_run(self, folder: Path) -> None:
        """Offer a stored run's study for editing, and show the run once that is in the form."""

        def show(result: Result, origin: _Origin | None) -> None:
            self._take_view(result, origin)
            self.showing.emit()
            if result.obstacle:
                advice = "Its result is whole." + " Rerun runs it again from its seed." * result.can_rerun
                self.said.emit(f"{result.obstacle} {advice}", "warning")
            else:
                self.said.emit(result.report.error and f"{FAILED} {result.report.error}", "error")

        def opened(found: tuple[Result, Document | None]) -> None:
            result, document = found
            if document is None:
                show(result, None)
            else:
                self.study_wanted.emit(
                    document, lambda: show(result, _Origin.of(self.study) if self.study else None)
                )

        self._tasks.start("open", functools.partial(_opened, folder), opened, self._complain)

    def delete_runs(self, folders: Sequence[Path]) -> None:
        self._set_aside = {
            name: (origin, kept)
            for name, (origin, kept) in self._set_aside.items()
            if kept.folder not in folders
        }
        self._before = None
        if self.result is not None and self.result.folder in folders:
            self._origin = None
            self._take_view(None, None)
        work = functools.partial(_delete, folders, [run for run in self._unsaved if run.status in ENDED])

        def fail(error: BaseException) -> None:
            self._complain(error)
            self.store_changed.emit()

        self._tasks.start(object(), work, lambda _: self.store_changed.emit(), fail)

    def close(self) -> None:
        """Stop, and give the last checkpoint a moment to be written."""
        self.stop()
        for run in self._unsaved:
            run.wait(CLOSING_SECONDS)

    def poll(self) -> None:
        """Take up finished tasks and the newest report."""
        self._tasks.collect()
        self._previews.poll()
        saved = [run for run in self._unsaved if run.wait(0)]
        self._unsaved = [run for run in self._unsaved if run not in saved]
        if (run := self._run) and self.result and (run.report is not self.result.report or run in saved):
            self.result = run.result()
            self.changed.emit()
        for run in saved:
            self._after_saving(run)
        if saved:
            self._swap_results()
        if not all(run.is_preview for run in saved):
            self.store_changed.emit()

    def _after_saving(self, run: ActiveRun) -> None:
        result = run.result()
        if result.report.status == "failed":
            self.said.emit(f"{FAILED} {run.failure_message}", "error")
            if run.start.state is not None and not run.note:
                result = run.start  # Its folder is as it was.
        elif run.note:
            self.said.emit(f"{run.save_failure} {run.note}", "error")
        elif remarks := run.remarks():
            self.said.emit(" ".join(remarks), "warning")
        for name, (origin, kept) in self._set_aside.items():
            if kept.job is run.job:
                self._set_aside[name] = origin, result
        if run is self._run:
            self._run, self.result = None, result
            self.changed.emit()

    # The result in view

    def _own_result(self) -> Result | None:
        return self.result if self._origin is not None and self._origin.study is self.study else None

    def _show_preview(self, run: ActiveRun, origin: _Origin) -> None:
        self._unsaved.append(run)
        self.watched = False
        self.showing.emit()
        self._take_view(run.result(), origin, run)
        if origin != self._previewed:  # The cores are needed for the next one.
            run.stop()

    def _prepare(
        self,
        work: Callable[[], Result],
        origin: _Origin | None,
        refuse: Callable[[BaseException], None],
        stepping: bool = False,
        stop_for: Callable[[Result], Stop | None] = lambda _: None,
    ) -> None:
        """Get a run's start in the background. Only if that works does it end a run under way."""

        def fail(error: BaseException) -> None:
            refuse(error)
            self.changed.emit()

        def begin(start: Result) -> None:
            options = replace(self.options, pace=Pace.STEP) if stepping else self.options
            try:
                run = ActiveRun(start, options, stop=stop_for(start))
            except (InputError, OSError) as error:
                fail(error)
                return
            if start.state and self.result and self.result.saved not in ("", start.saved) and not self._run:
                outcome = "goes on from there" if start.folder else "is saved as a new one"
                self.said.emit(
                    f"Another program has changed this run's folder, so the run {outcome}.", "note"
                )
            self._unsaved.append(run)
            self.watched = options.pace is Pace.WATCH and start.state is None and not run.job.stop.seconds
            self._take_view(run.result(), origin, run)

        self._leaving = False
        self._previews.cancel()
        self.said.emit("", "note")
        self.showing.emit()
        self._tasks.start("prepare", work, begin, fail)

    def _take_view(self, result: Result | None, origin: _Origin | None, run: ActiveRun | None = None) -> None:
        """The result that was in view is stopped, and kept for its study."""
        self._tasks.cancel("prepare")
        if run is None or not run.is_preview:
            self._previews.cancel()
            self.ghost = self._before = None
        if self._run is not None:
            self._run.stop()
        if self._origin is not None and self.result is not None:
            self._set_aside[self._origin.study.estimator] = self._origin, self.result
        self.result, self._origin, self._run, self._leaving = result, origin, run, False
        self.watched &= run is not None
        self.changed.emit()

    def _swap_results(self) -> None:
        if self._leaving and not self._unsaved and self.study is not None:
            self._take_view(None, None)
            origin, result = self._set_aside.pop(self.study.estimator, (None, None))
            if origin is not None and origin.study is self.study:
                self._take_view(result, origin)

    def _complain(self, error: BaseException) -> None:
        self.said.emit(str(error), "error")


def _titled(study: OpenStudy) -> Document:
    document = study.document()
    return replace(document, study={**document.study, "title": study.title})


def _saved_result(result: Result, run: ActiveRun | None) -> Result:
    if run is not None:
        run.wait()  # It holds its folder until its last checkpoint is written.
        result = run.result()
    return latest(result)


def _opened(folder: Path) -> tuple[Result, Document | None]:
    result = stored_result(folder)
    with contextlib.suppress(InputError):  # No form can hold it, as when its plugin has gone.
        return result, editable(result.document())
    return result, None


def _delete(folders: Sequence[Path], stopped: Sequence[ActiveRun]) -> None:
    for run in stopped:
        run.wait()
    for folder in folders:
        store.delete(folder)
