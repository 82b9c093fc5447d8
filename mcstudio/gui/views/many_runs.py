"""What Compare and What-if share: many runs of the study in the form, shown one estimate at a time."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtWidgets import QLayout

from mcstudio.comparison import Comparison
from mcstudio.gui import theme
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.page import StudyPage
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.views.results import STALE
from mcstudio.gui.views.task_view import TaskView
from mcstudio.gui.widgets.basic import Choice, Text, column, row, stacked
from mcstudio.gui.widgets.tables import TableView
from mcstudio.what_if.result import Sweep

MOST_OFFERED = 1000

Result = TypeVar("Result", Comparison, Sweep)


class ManyRunsView(TaskView[Result]):
    def __init__(
        self, verb: str, placeholder: str, table: TableView, panel: StudyPanel, exporter: Exporter
    ) -> None:
        super().__init__(verb, placeholder, table)
        self._panel, self._exporter = panel, exporter
        #: The page that was run, and what was asked of it then.
        self._source: tuple[StudyPage, object] | None = None
        self.stale = Text(style="caution")
        panel.switched.connect(self.show_staleness)
        panel.edited.connect(self.show_staleness)
        self._latest: Result | None = None
        self._offered: list[tuple[str, str]] = []
        #: The estimate that the user chose, in a list that the worker reads too.
        self._picked: list[str | None] = [None]
        self.estimate = Choice("Estimate to show")
        self.estimate.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.estimate.setMinimumContentsLength(2)
        theme.follow(self, lambda: self.estimate.setMaximumWidth(theme.scaled(190)))
        self.remarks.most_lines = 2
        self.estimate.activated.connect(lambda: self._pick())
        self.caption = Text(style="help")
        self.progress.setFixedWidth(110)

    def lay_out(self, settings: QLayout, tools: QLayout, shares: tuple[int, int]) -> None:
        """`shares` are those of the plots and the table."""
        finding = row(self.summary, self.estimate)
        finding.setStretch(0, 1)
        split = stacked(self.plots, self.table, shares)
        column(
            settings, tools, self.stale, finding, split, self.caption, self.remarks, on=self, spacing=4
        ).setStretch(4, 1)
        self.estimate.hide()

    def asked(self, page: StudyPage) -> object:
        """Equal whenever the page and this view ask for the same runs."""
        raise NotImplementedError

    def draw(self, result: Result, name: str) -> None:
        raise NotImplementedError

    def show_staleness(self) -> None:
        page = self._panel.page
        self.stale.say(STALE if page and self._source and self._source != (page, self.asked(page)) else "")

    def run(self, page: StudyPage, function: Callable[..., Result], *arguments: Any) -> None:
        """`function` is `compare` or `sweep`."""
        self._source = page, self.asked(page)
        self.show_staleness()
        options, folder, picked = self._panel.workspace.options, page.model.folder, self._picked

        def worked_out(result: Result) -> Result:
            """Fills its cached tables and plots, so that the window's thread need not."""
            _ = result.about(picked[0]), result.warnings
            return result

        def work(progress: Callable[[Any], None], cancelled: threading.Event) -> Result:
            result = function(
                *arguments,
                workers=options.workers,
                cluster=options.cluster,
                folder=folder,
                progress=lambda now: progress(worked_out(now)),
                cancelled=cancelled,
            )
            return worked_out(result)

        self.launch(work)

    def clear(self) -> None:
        super().clear()
        self._latest = None
        self.caption.say("")
        self.estimate.hide()

    def show_progress(self, progress: Result) -> None:
        self._latest = progress
        self.progress.setValue(round(1000 * progress.progress))
        offered = list(progress.labels.items())[:MOST_OFFERED]
        if offered != self._offered:
            self._offered = offered
            self.estimate.clear()
            for name, label in offered:
                self.estimate.add(label, name, label)
        self.estimate.setVisible(len(offered) > 1)
        self._draw()

    def show_result(self, result: Result) -> None:
        self.show_progress(result)

    def _pick(self) -> None:
        self._picked[0] = self.estimate.currentData()
        self._draw()

    def _draw(self) -> None:
        if (result := self._latest) is None:
            return
        picture = result.about(self._picked[0])
        self.estimate.setCurrentIndex(self.estimate.findData(picture.name))
        self.plots.present(picture.plots, moving=result.status == "running")
        self.remarks.present(result.warnings)
        self.draw(result, picture.name)
