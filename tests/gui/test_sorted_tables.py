"""Tables sort by value, and their selection and copies follow."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QTableView

from mcstudio.api import Table
from mcstudio.gui.widgets.tables import Content, TableView

VALUES = [10.0, -2.5, np.nan, 123456.0, 9.0]


def shown(view, column):
    return [view.model().index(row, column).data() for row in range(view.model().rowCount())]


@pytest.fixture(params=["rows", "array"])
def view(qtbot, request):
    rows = tuple((value, float(at)) for at, value in enumerate(VALUES))
    rows = np.array(rows) if request.param == "array" else rows
    made = TableView("Table", sortable=True)
    qtbot.addWidget(made)
    made.present(Content.of_table(Table("t", ("a", "b"), rows, tuple("vwxyz"), column_labels=("Cost", "B"))))
    made.show()
    return made


def click_header(qtbot, view):
    qtbot.mouseClick(view.horizontalHeader().viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 8))


def test_a_click_sorts_by_value_up_then_down_then_not_at_all(qtbot, view):
    first = shown(view, 0)
    click_header(qtbot, view)
    assert shown(view, 0) == ["−2.5", "9", "10", "123,456", "–"]
    assert view.model().headerData(0, Qt.Orientation.Vertical) == "w"
    click_header(qtbot, view)
    assert shown(view, 0) == ["123,456", "10", "9", "−2.5", "–"]
    click_header(qtbot, view)
    assert shown(view, 0) == first


def test_numbers_stand_to_the_right_and_are_copied_plainly_as_sorted(qtbot, view):
    assert view.model().index(0, 0).data(Qt.ItemDataRole.TextAlignmentRole) & Qt.AlignmentFlag.AlignRight
    click_header(qtbot, view)
    view.copy()
    lines = QGuiApplication.clipboard().text().splitlines()
    assert lines[:2] == ["\tCost\tB", "w\t-2.5\t1"]
    assert lines[4] == "y\t123456\t3"


def test_selected_rows_stay_selected_through_a_sort(qtbot, view):
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.select_rows([0, 1])
    click_header(qtbot, view)
    assert view.selected_rows() == [1, 0]


def test_painting_a_long_selection_asks_only_about_the_rows_in_view(qtbot, monkeypatch):
    asked = []
    monkeypatch.setattr("mcstudio.gui.widgets.tables._Model.rowCount", lambda *_: asked.append(1) or 5000)
    view = TableView("Table")
    qtbot.addWidget(view)
    view.present(Content(("a", "b"), 5000))
    view.selectAll()
    asked.clear()
    view.grab()
    assert 0 < len(asked) < 5000
