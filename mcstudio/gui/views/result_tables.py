"""A report's estimates and tables, for the output in view, over its notes."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QSpinBox, QTabBar, QWidget

from mcstudio.core import formatting
from mcstudio.core.answers import about, called, estimate_headings, own_first, row_headings, typeset_cells
from mcstudio.core.report import Details, Estimate, Report, Table
from mcstudio.gui import theme
from mcstudio.gui.views.row_details import RowDetails
from mcstudio.gui.widgets.basic import column, link, menu_text, row
from mcstudio.gui.widgets.remarks import Remarks
from mcstudio.gui.widgets.tables import PAGE_COLUMNS, Content, TableView

ESTIMATES, ALL_OUTPUTS = "Estimates", "All outputs"
#: More than any screen holds.
MANY_ROWS = 200


class ResultTables(QWidget):
    enlarge_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.view = TableView("Results", sortable=True)
        theme.follow(self, lambda: self.view.setMinimumHeight(theme.scaled(54)))
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Tables")
        self.tabs.currentChanged.connect(lambda: self._show_table())
        self.first_column = QSpinBox(prefix="From column ", singleStep=PAGE_COLUMNS)
        self.first_column.setKeyboardTracking(False)
        self.first_column.setAccessibleName("First column")
        self.first_column.setToolTip(f"A wide table is shown {PAGE_COLUMNS:,} columns at a time.")
        self.first_column.valueChanged.connect(lambda: self._show_page())
        self.first_column.valueChanged.connect(lambda: self.view.horizontalScrollBar().setValue(0))
        self.first_column.hide()
        self.notes = Remarks("Notes", most_lines=2)
        self.enlarge = link(
            "Enlarge", self.enlarge_wanted.emit, "Hide the plots, or show them again (Ctrl+T)."
        )
        copy = link("Copy", self._copy_all, "Copy the whole table.")
        heading = row(self.tabs, None, self.first_column, self.enlarge, copy)
        #: It is tall, so its place is beside the plots too.
        self.details = RowDetails()
        self.view.selectionModel().currentRowChanged.connect(lambda: self._follow_row())
        self.view.clicked.connect(lambda: self._open_row())
        self.view.activated.connect(lambda: self._open_row())
        column(heading, self.view, self.notes, on=self, spacing=3)
        self._details: Details | None = None
        self._whole = Content()
        self._report: Report | None = None
        self._output, self._longest = "", 0
        self._outputs: Sequence[str] = ()
        self._tables: dict[str, Table] = {}
        #: Each tab's title, and its table's name. Estimates have none.
        self._listed: list[tuple[str, str | None]] = []

    def present(self, report: Report | None, output: str, outputs: Sequence[str]) -> None:
        if report is self._report and output == self._output:
            return
        self._report, self._output, self._outputs = report, output, outputs
        own = (about(table, output, outputs) for table in (report.shown_tables if report else ()))
        self._tables = {table.name: table for table in own if table is not None}
        listed = [
            (ESTIMATES, None),
            *[(ALL_OUTPUTS, None)] * (len(outputs) > 1),
            *((table.title, name) for name, table in self._tables.items()),
        ]
        if listed != self._listed:
            chosen = self._listed[self.tabs.currentIndex()][0] if self._listed else ESTIMATES
            self._listed, titles = listed, [title for title, _ in listed]
            with QSignalBlocker(self.tabs):
                while self.tabs.count():
                    self.tabs.removeTab(0)
                for title in titles:
                    self.tabs.addTab(menu_text(title))
                self.tabs.setCurrentIndex(titles.index(chosen) if chosen in titles else 0)
        lengths = [len(table.rows) for table in self._tables.values()]
        self._longest = max([len(report.estimates) if report else 0, *lengths])
        self._show_table()

    def needed_height(self) -> int:
        """For the longest of its tables, so that the tabs stay in place when one is clicked."""
        view, rows = self.view, min(self._longest, MANY_ROWS)
        table = (
            rows + 1
        ) * view.verticalHeader().defaultSectionSize() + view.horizontalScrollBar().sizeHint().height()
        notes = self.notes.most_lines * self.notes.fontMetrics().lineSpacing()
        return self.tabs.sizeHint().height() + table + notes + theme.scaled(16)

    def name_in_view(self, report: Report) -> str | None:
        """The table's name, if it is one of this report's."""
        name = self._listed[self.tabs.currentIndex()][1] if self._listed else None
        return name if self.view.isVisible() and name in report.tables else None

    def _show_table(self) -> None:
        report, (title, name) = self._report, self._listed[self.tabs.currentIndex()]
        self._details = self._tables[name].details if report and name else None
        if report is None:
            self._whole, notes = Content(), []
        elif name is not None:
            table = self._tables[name]
            self._whole = replace(Content.of_table(table), row_labels=row_headings(table, report))
            notes = [table.caption + " Click a row to see all its values." * bool(table.details)]
        else:
            shown = [
                estimate
                for estimate in report.estimates.values()
                if title == ALL_OUTPUTS or estimate.output in ("", self._output)
            ]
            self._whole = estimates_content(shown, title == ALL_OUTPUTS)
            notes = own_first(report.notes, self._output, self._outputs)
        is_wide = len(self._whole.columns) > PAGE_COLUMNS
        self.first_column.setRange(1, len(self._whole.columns) if is_wide else 1)
        self.first_column.setVisible(is_wide)
        self.notes.present((), notes)
        self._show_page()
        self._follow_row()

    def _follow_row(self) -> None:
        if not self.details.isHidden():
            self._open_row()

    def _open_row(self) -> None:
        if self._details is None or (at := self.view.current_row()) is None:
            self.details.hide()
        else:
            self.details.present(self._details, at)

    def _show_page(self) -> None:
        self.view.present(self._whole.page(self.first_column.value() - 1))

    def _copy_all(self) -> None:
        whole = self._whole
        self.view.copy_block(whole, range(whole.row_count), range(len(whole.columns)))


def estimates_content(estimates: Sequence[Estimate], with_outputs: bool) -> Content:
    header = estimate_headings(estimates)

    def name(estimate: Estimate) -> str:
        return called(estimate) if with_outputs else estimate.label or estimate.name

    # Rounding is slow enough to matter with a thousand estimates, so only rows in view get it.
    @functools.cache
    def cells(row: int) -> list[str]:
        each = estimates[row]
        return formatting.under(header, [name(each), *formatting.estimate_row(each)[1:]], each)

    @functools.cache
    def shown(row: int) -> list[str]:
        each = estimates[row]
        return formatting.under(header, [name(each), *typeset_cells(each)], each)

    def key(row: int, column: int) -> Any:
        each = estimates[row]
        error = None if each.reference is None else each.value - each.reference
        keys = name(each), each.value, formatting.reach(each), each.low, each.reference, error
        return formatting.under(header, keys, each)[column]

    return Content(
        header,
        len(estimates),
        lambda row, column: cells(row)[column],
        flagged=frozenset(row for row, estimate in enumerate(estimates) if not estimate.trusted),
        numeric=range(1, len(header) - (formatting.UNIT in header)),
        key=key,
        shown=lambda row, column: shown(row)[column],
    )
