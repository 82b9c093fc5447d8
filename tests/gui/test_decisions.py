"""Dragging limits on a histogram, and opening a trial."""

from statistics import NormalDist

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mcstudio.storage import store

LEFT = Qt.MouseButton.LeftButton
STUDY = """
format = 2
estimator = "model"
seed = 1
stop = { samples = 50000 }

[parameters]
formulas = "half = A / 2\\nY = 2 * half + B"
inputs = { A = "normal(10, 0.6)", B = { distribution = "normal(0, 0.8)", description = "Drift" } }
"""


@pytest.fixture
def running(open_window, tmp_path):
    def start(more=""):
        (tmp_path / "study.toml").write_text(STUDY + more)
        user = open_window(tmp_path / "study.toml")
        user.wait_until(lambda: "half" in str(user.page.form.values()))
        user.run()
        user.wait_until(lambda: any(card.isVisible() for card in user.window.views.results.plots.cards))
        return user, user.window.views.results

    return start


def settled(user):
    workspace = user.window.workspace
    user.wait_until(lambda: not workspace.awaits_preview and user.report.status == "finished")
    user.wait_until(lambda: not user.window.views.results.plots.is_drawing)


def test_a_limit_is_added_dragged_and_undone_on_the_histogram(running):
    user, results = running()
    card, editor = results.plots.cards[0], user.page.form.editor("outputs")
    menu = card.limits.menu()
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if each.text() == "Add high limit").trigger()
    settled(user)
    first = editor.value()["Y"]["high_limit"]
    assert list(editor.value()) == ["Y", "half"] and first == pytest.approx(12.6, abs=0.2)

    def at(value):
        return QPoint(round(canvas.picture.axes.scales[0].pixel(value)), canvas.height() // 2)

    canvas = card.canvas
    QTest.mousePress(canvas, LEFT, pos=at(first))
    for value in (12, 11):
        QTest.mouseMove(canvas, at(value))
    limit = editor.value()["Y"]["high_limit"]
    share = 1 - NormalDist(10, 1).cdf(limit)
    assert limit == pytest.approx(11, abs=0.1)
    assert float(canvas.readout.lines[1].strip("above: %")) == pytest.approx(100 * share, abs=0.7)
    QTest.mouseRelease(canvas, LEFT, pos=at(11))
    settled(user)
    assert user.report.estimates["Y.outside"].value == pytest.approx(share, abs=0.007)

    QTest.mousePress(canvas, LEFT, pos=at(limit))
    QTest.mouseMove(canvas, at(9))
    QTest.keyClick(canvas, Qt.Key.Key_Escape)
    QTest.mouseRelease(canvas, LEFT, pos=at(9))
    assert editor.value()["Y"]["high_limit"] == limit
    for expected in ({"Y": {"high_limit": first}, "half": {}}, None):
        user.window.panel.undo.trigger()
        assert editor.value() == expected


def test_a_click_opens_every_value_of_a_stored_trial(running):
    user, results = running("outputs = { Y = {}, A = {} }")
    workspace, tables, live = user.window.workspace, results.tables, user.report
    user.wait_until(lambda: not workspace.has_work)
    workspace.open_run(next(iter(store.stored_runs())))
    user.wait_until(lambda: user.report is not live and not workspace.has_work)
    results.card.outputs.setCurrentIndex(1)
    tables.tabs.setCurrentIndex(
        [tables.tabs.tabText(at) for at in range(tables.tabs.count())].index("Extreme trials")
    )
    user.click_cell(tables.view, 1, 0)
    case, trial, value = (tables.view.content.cell(1, column) for column in range(3))
    content = tables.details.view.content
    shown = {content.cell(row, 0): float(content.cell(row, 1)) for row in range(content.row_count)}
    assert tables.details.isVisible() and tables.details.title.text() == f"Trial {int(trial):,}"
    assert case == "highest" and shown["A"] == pytest.approx(float(value), rel=1e-5)
    assert shown["half"] == pytest.approx(shown["A"] / 2) and content.cell(1, 2) == "Drift"
