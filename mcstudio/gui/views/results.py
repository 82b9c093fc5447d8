"""Draws any report: its answer, then its plots, then its tables. With none, it shows the gallery."""

from PySide6.QtWidgets import QStackedLayout, QWidget

from mcstudio.core.answers import answers_of, sentence
from mcstudio.core.report import Report
from mcstudio.gui import theme
from mcstudio.gui.plots.grid import PlotGrid
from mcstudio.gui.views.answer_card import AnswerCard
from mcstudio.gui.views.gallery import Gallery
from mcstudio.gui.views.result_tables import ResultTables
from mcstudio.gui.widgets.basic import column, row, stacked

ANY_HEIGHT = 2**24 - 1
STALE = "This answer is for other settings than those in the form."
PREVIEW = "A preview, which is not stored."
NO_ANSWER = {"running": "Starting…", "paused": "Paused before the first sample", "failed": "The run failed"}


class ResultsView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.report: Report | None = None
        self._ghost: Report | None = None
        self._worded: tuple[Report | None, str] = None, ""
        self.gallery = Gallery()
        self.card = AnswerCard()
        self.plots = PlotGrid("")
        self.tables = ResultTables()
        self.card.output_chosen.connect(self._show_output)
        self.tables.enlarge_wanted.connect(self.toggle_plots)
        self.splitter = stacked(self.plots, self.tables, (7, 3))
        self._result = QWidget()
        body = row(self.splitter, self.tables.details)
        body.setStretch(0, 5)
        body.setStretch(1, 3)
        column(self.card, body, on=self._result).setStretch(1, 1)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.gallery)
        self._pages.addWidget(self._result)
        self._tables_only = self._plots_only = False
        self._standing = False, False
        theme.follow(self, self._share_room)

    def show_gallery(self, shown: bool = True) -> None:
        self._pages.setCurrentWidget(self.gallery if shown or self.report is None else self._result)

    def toggle_plots(self) -> None:
        self._tables_only, self._plots_only = not self._tables_only, False
        self._share_room()

    def hide_tables(self, hidden: bool) -> None:
        self._plots_only, self._tables_only = hidden, self._tables_only and not hidden
        self._share_room()

    def _share_room(self) -> None:
        self.tables.setHidden(self._plots_only)
        if self._plots_only:
            self.tables.details.hide()
        self.plots.setHidden(self._tables_only)
        # Short tables leave their room to the plots.
        self.tables.setMaximumHeight(ANY_HEIGHT if self._tables_only else self.tables.needed_height())
        self.tables.enlarge.setText("Show plots" if self._tables_only else "Enlarge")

    def present(self, report: Report | None, ghost: Report | None = None) -> None:
        """Plots follow at once. Words and tables wait for `show_words`, as fast digits cannot be read."""
        if report is self.report and ghost is self._ghost:
            return
        had_none, self.report, self._ghost = self.report is None, report, ghost
        if had_none or report is None:
            self.show_gallery(False)
        if report is None or report.estimates:
            self.card.offer(_outputs(report))
        self._show_plots()

    def show_words(self) -> None:
        report, output = self.report, self.card.output
        if report is self._worded[0] and output == self._worded[1]:
            return
        self._worded = report, output
        if report is not None:
            self.card.present(answers_of(report), report.warnings, NO_ANSWER.get(report.status, "No answer"))
        self.tables.present(report, output, self.card.listed)
        self._share_room()

    def qualify(self, *, stale: bool, preview: bool) -> None:
        """Say if the answer is for other settings, or is a preview, and then of what it took the place."""
        answers = answers_of(self._ghost) if self._ghost and preview else ()
        before = [f"Before: {sentence(each)}" for each in answers if each.output in ("", self.card.output)]
        words = STALE if stale else " ".join([PREVIEW, *before[:1]]) if preview else ""
        self.card.qualify(words, can_keep=preview)
        self._standing = stale, preview

    def _show_output(self) -> None:
        self._show_plots()
        self.show_words()
        self.qualify(stale=self._standing[0], preview=self._standing[1])

    def _show_plots(self) -> None:
        report, output = self.report, self.card.output
        self.plots.present(
            [plot for plot in report.plots if plot.output in ("", output)] if report else (),
            moving=report is not None and (report.status == "running" or self._ghost is not None),
            ghosts=self._ghost.plots if self._ghost else (),
            others=report.plots if report else (),
        )


def _outputs(report: Report | None) -> list[str]:
    if report is None:
        return []
    parts = (report.answers, report.estimates.values(), report.tables.values(), report.plots)
    return list(dict.fromkeys(filter(None, (each.output for part in parts for each in part))))
