"""Ties each result to the form that it came from: what Run, Step and Continue mean just now."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from mcstudio.api.schedule import Stop
from mcstudio.core.errors import InputError
from mcstudio.engine.pace import Pace
from mcstudio.gui.control import Result, RunControl, read_result
from mcstudio.gui.forms.page import StudyPage
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.library import Library
from mcstudio.gui.tasks import Tasks
from mcstudio.storage import store

REFUSED = "The study was not run."


class _Source(NamedTuple):
    """A page as it was when a run began."""

    page: StudyPage
    revision: int
    stop: dict[str, Any]

    @classmethod
    def of(cls, page: StudyPage) -> "_Source":
        return cls(page, page.problem_revision, page.stop.values())


class Session(QObject):
    #: A result is about to appear.
    showing = Signal()
    said = Signal(str, str)

    def __init__(self, panel: StudyPanel, control: RunControl, library: Library) -> None:
        super().__init__(panel)
        self._panel, self._control, self._library = panel, control, library
        self._tasks = Tasks(self)
        self._source: _Source | None = None
        #: By estimator, the last result of each page that is out of view.
        self._set_aside: dict[str, tuple[_Source, Result]] = {}
        panel.switched.connect(self._follow_page)
        control.refused.connect(self._refuse)
        #: Whether the result in view is to make way for that of the page in view, once its run has ended.
        self._leaving = False
        control.stored.connect(self._swap_results)

    @property
    def is_stale(self) -> bool:
        """Whether the result in view is for anything other than the form in view."""
        page, source = self._panel.page, self._source
        return (
            page is None or source is None or (source.page, source.revision) != (page, page.problem_revision)
        )

    @property
    def can_resume(self) -> bool:
        """Whether a run is paused, and the form still asks for just that run."""
        return self._control.state == "paused" and self._is_as_typed()

    def _is_as_typed(self) -> bool:
        source = self._source
        return source is not None and not self.is_stale and source.stop == source.page.stop.values()

    def run(self, *, stepping: bool = False) -> None:
        page = self._panel.page_as_typed()
        if self.can_resume:
            self.showing.emit()
            self._control.resume()
        elif page is not None:
            self._prepare_view()
            title = page.kept.get("title") or page.name
            accepted = functools.partial(self._take_source, _Source.of(page))
            stepping = stepping or self._control.pace is Pace.STEP
            self._control.start(page.document(), title, accepted, stepping=stepping)

    def step(self) -> None:
        self._panel.page_as_typed()
        result, state = self._control.result, self._control.state
        if state == "running" or self.can_resume:
            self.showing.emit()
            self._control.step()
        elif result and result.report.status == "stopped" and result.can_continue and self._is_as_typed():
            self._prepare_view()
            self._control.go_on(stepping=True)
        else:
            self.run(stepping=True)

    def go_on(self, factor: int = 2) -> None:
        """Continue the result in view; to the form's stop rule, if that was changed since."""
        stop, source = None, self._source
        if source is not None and source.page is self._panel.page:
            typed = source.page.stop.values()
            try:
                stop = Stop.parse(typed) if typed and typed != source.stop else None
            except InputError as error:
                self._refuse(error.within("stop"))
                return
            self._source = source._replace(stop=typed)
        self._prepare_view()
        self._control.go_on(stop, factor, stepping=self._control.pace is Pace.STEP)

    def keep_seed(self) -> None:
        if self._panel.page is not None and self._control.result is not None:
            self._panel.page.seed.set_value(self._control.result.report.seed)
            self._panel.page.note_edit(changes_problem=False)

    def open_run(self, folder: Path) -> None:
        """Show a saved run, and bring its study into the form."""

        def show(result: Result, source: _Source | None) -> None:
            self._take_source(source)
            self._control.show(result)
            self.showing.emit()
            self.said.emit(result.obstacle, "warning")

        def opened(result: Result) -> None:
            show(result, None)
            if result.job is not None:
                panel = self._panel
                self._library.open(
                    folder / store.STUDY,
                    own_file=False,
                    then=lambda: show(result, _Source.of(panel.page) if panel.page else None),
                )

        work = functools.partial(read_result, folder)
        self._tasks.start("open", work, opened, lambda error: self.said.emit(str(error), "error"))

    def forget_runs(self, folders: list[Path]) -> None:
        """Let go of runs that are about to be deleted, so that nothing saves them again."""
        self._set_aside = {
            name: kept for name, kept in self._set_aside.items() if kept[1].saver.folder not in folders
        }
        if self._control.result is not None and self._control.result.saver.folder in folders:
            self._control.close()
            self._control.show(None)

    def _prepare_view(self) -> None:
        self._leaving = False
        self.said.emit("", "note")
        self.showing.emit()
        self._control.workers = self._panel.workers.value()
        self._control.cluster = self._panel.cluster.text().strip()

    def _refuse(self, error: BaseException) -> None:
        words = self._panel.point_at(error) or str(error).partition("\n")[0]
        field = error.field.removeprefix("parameters.") if isinstance(error, InputError) else ""
        place = f"{field}: " if field and f"{field}: " not in words else ""
        self.said.emit(f"{REFUSED} {place}{words}", "error")

    def _take_source(self, source: _Source | None) -> None:
        """Another result is about to take the view; the one there is kept for its page."""
        result = self._control.result
        if self._source is not None and result is not None:
            if result.report.status in ("running", "paused"):
                result = replace(result, report=replace(result.report, status="stopped"))
            self._set_aside[self._source.page.estimator.name] = self._source, result
        self._source, self._leaving = source, False

    def _follow_page(self) -> None:
        """Each page keeps its own last result; a run under way stays in view."""
        self._leaving = self._control.state != "running"
        if self._leaving:
            self._control.stop()
            self._swap_results()

    def _swap_results(self) -> None:
        if not self._leaving or not self._control.is_settled or (page := self._panel.page) is None:
            return
        self._take_source(None)
        source, result = self._set_aside.pop(page.estimator.name, (None, None))
        belongs = source is not None and source.page is page
        self._source = source if belongs else None
        self._control.show(result if belongs else None)
