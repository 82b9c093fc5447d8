"""Draws any report: its plots, its estimates and tables, and what it warns of."""

import functools

from PySide6.QtWidgets import QSpinBox, QTabBar, QWidget

from mcstudio.core import formatting
from mcstudio.core.report import Report
from mcstudio.gui.plots.grid import PlotGrid
from mcstudio.gui.widgets.basic import Line, column, link, menu_text, row, stacked
from mcstudio.gui.widgets.remarks import Remarks
from mcstudio.gui.widgets.tables import PAGE_COLUMNS, Content, TableView

STALE = "These results are for other settings"
PLACEHOLDER = "Press Run (Ctrl+R) to watch the estimate converge.\nThe Examples menu has more to try."


class ResultsView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.report: Report | None = None
        self.plots = PlotGrid(PLACEHOLDER)
        self.table = TableView("Results")
        self.table_tabs = QTabBar(expanding=False, drawBase=False)
        self.table_tabs.setAccessibleName("Tables")
        self.table_tabs.addTab("Estimates")
        self.table_tabs.currentChanged.connect(lambda: self.show_table())
        self.first_column = QSpinBox(prefix="From column ", singleStep=PAGE_COLUMNS)
        self.first_column.setKeyboardTracking(False)
        self.first_column.setAccessibleName("First column")
        self.first_column.setToolTip(f"A wide table is shown {PAGE_COLUMNS:,} columns at a time.")
        self.first_column.valueChanged.connect(lambda: self._show_page())
        self.first_column.valueChanged.connect(lambda: self.table.horizontalScrollBar().setValue(0))
        self.first_column.hide()
        self._whole = Content()
        self.stale = Line(style="caution")
        self.remarks = Remarks()
        self._names: list[str] = []
        self._tabled: tuple[object, ...] = ()
        self.enlarge = link("Enlarge", self.toggle_plots, "Hide the plots, or show them again (Ctrl+T).")
        below = self._below = QWidget()
        heading = row(
            self.table_tabs,
            None,
            self.stale,
            self.first_column,
            self.enlarge,
            link("Copy", self._copy_all, "Copy the whole table."),
        )
        column(heading, self.table, self.remarks, on=below, spacing=3)
        self.table.setMinimumHeight(48)
        self.splitter = stacked(self.plots, below, (7, 3))
        column(self.splitter, on=self)
        self._table_only = False
        self._share_room()

    def toggle_plots(self) -> None:
        self._table_only = not self._table_only
        self._share_room()

    def _share_room(self) -> None:
        self._below.setHidden(self.report is None)
        self.plots.setHidden(self._table_only and self.report is not None)
        self.enlarge.setText("Show plots" if self._table_only else "Enlarge")
        waiting = self.report is not None and self.report.status in ("running", "paused")
        self.plots.placeholder.setText("Starting…" if waiting else PLACEHOLDER)

    def present(self, report: Report | None) -> None:
        if report is self.report:
            return
        self.report = report
        self._share_room()
        self.plots.present(
            report.plots if report else (), moving=report is not None and report.status == "running"
        )
        names = list(report.tables) if report else []
        if names != self._names:
            self._names = names
            chosen = self.table_tabs.tabText(self.table_tabs.currentIndex())
            self.table_tabs.blockSignals(True)
            while self.table_tabs.count() > 1:
                self.table_tabs.removeTab(1)
            titles = [menu_text(table.title) for table in report.tables.values()] if report else []
            for title in titles:
                self.table_tabs.addTab(title)
            self.table_tabs.setCurrentIndex(titles.index(chosen) + 1 if chosen in titles else 0)
            self.table_tabs.blockSignals(False)

    def follow_theme(self) -> None:
        self.plots.follow_theme()
        self._tabled = ()
        self.show_table()

    def show_table(self) -> None:
        report, index = self.report, self.table_tabs.currentIndex()
        if (report, index) == self._tabled:
            return
        self._tabled = report, index
        if report is None:
            self._show_content(Content())
            self.remarks.present(())
        elif index > 0:
            table = report.tables[self._names[index - 1]]
            self._show_content(Content.of_table(table))
            self.remarks.present(report.warnings, [table.caption])
        else:
            estimates = list(report.estimates.values())
            # Rounding is slow enough to matter with a thousand estimates, so only rows in view get it.
            header = formatting.estimate_header(estimates)
            cells = functools.cache(lambda row: formatting.estimate_row(estimates[row]))
            doubtful = frozenset(row for row, estimate in enumerate(estimates) if not estimate.trusted)
            self._show_content(
                Content(header, len(estimates), lambda row, at: cells(row)[at], flagged=doubtful)
            )
            self.remarks.present(report.warnings, report.notes)

    def _show_content(self, whole: Content) -> None:
        self._whole, is_wide = whole, len(whole.columns) > PAGE_COLUMNS
        self.first_column.setRange(1, len(whole.columns) if is_wide else 1)
        self.first_column.setVisible(is_wide)
        self._show_page()

    def _show_page(self) -> None:
        self.table.present(self._whole.page(self.first_column.value() - 1))

    def table_in_view(self, report: Report) -> str | None:
        """Its name, if it is one of this report's."""
        name = [None, *self._names][self.table_tabs.currentIndex()]
        return name if self.table.isVisible() and name in report.tables else None

    def _copy_all(self) -> None:
        whole = self._whole
        self.table.copy_block(whole, range(whole.row_count), range(len(whole.columns)))
