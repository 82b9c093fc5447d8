"""The form gives its room to the problem, and holds still."""

import itertools

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from mcstudio.gui import theme
from mcstudio.gui.forms.input_columns import ARGUMENTS, NAME, PREVIEW
from mcstudio.gui.forms.sheet import Sheet
from mcstudio.gui.forms.wording import in_words
from mcstudio.gui.widgets.basic import Line
from mcstudio.workspace.documents import Document

LONG_NAME = "the_modulus_of_elasticity_of_the_steel"
SHAPES = ["normal(9.615e+05, 4.8e+04)", "triangular(1, 2, 3)", "t(18, 50000623, 25)", "uniform(0, 1)"]


def settle(user):
    for _ in range(5):
        QApplication.processEvents()


@pytest.fixture
def inputs(user):
    given = {name: SHAPES[at % 4] for at, name in enumerate([LONG_NAME, *(f"x{n}" for n in range(40))])}
    given["x39"] = "beta(2.123456789, 5.123456789, -1.23456789e-05, 1.23456789e+05)"
    parameters = {"formulas": "Y = " + "+".join(given), "inputs": given}
    user.window.study_files.show(
        Document({"estimator": "model", "description": "Many words. " * 70, "parameters": parameters})
    )
    editor = user.page.form.editor("inputs")
    assert editor.value() == given
    settle(user)
    return editor


def test_twelve_inputs_fit_and_one_click_gives_every_column_its_room(user, inputs):
    grid = inputs.grid
    assert grid.viewport().visibleRegion().boundingRect().height() >= 12 * grid.rowHeight(0)
    assert LONG_NAME in grid.model().index(0, NAME).data(Qt.ItemDataRole.ToolTipRole)
    user.click("Full width")
    user.wait_until(lambda: "mean 2," in grid.cell(1, PREVIEW).text)
    assert grid.width() > 1200 and not any(map(grid.isColumnHidden, range(PREVIEW)))
    for row, column in itertools.product(range(41), ARGUMENTS):
        cell = grid.cell(row, column)
        assert grid.placed(cell, grid.visualRect(grid.model().index(row, column)))[0] == cell.text
    user.press("run")
    assert user.window.views.isVisible()


def test_an_error_moves_nothing_and_is_named_while_out_of_view(user, inputs):
    def places():
        return [each.mapTo(user.window, QPoint()) for each in parts]

    def cell():
        return grid.visualRect(grid.model().index(39, ARGUMENTS[1]))

    panel, grid = user.window.panel, inputs.grid
    parts = [each for each in user.page.findChildren(QWidget) if each.isVisible()]
    before = places()
    grid.edited.emit(39, ARGUMENTS[0], "5")
    user.wait_until(lambda: panel.foot.text().startswith("Inputs › x38: 'high'"))
    settle(user)
    assert places() == before and not grid.viewport().rect().contains(cell())
    user.click("Show", panel.foot)
    user.wait_until(lambda: grid.viewport().visibleRegion().contains(cell().center()))
    assert grid.viewport().grab(cell()).toImage().pixelColor(2, 2).name() == theme.colour("error_tint")


def test_help_follows_the_focus_and_the_pointer(user):
    foot, form = user.window.panel.foot, user.page.form
    form.editor("which").setFocus()
    assert foot.help.text() == form.rows["which"].statusTip() != ""
    QTest.mouseMove(user.window.windowHandle(), form.editor("count").mapTo(user.window, QPoint(9, 9)))
    assert foot.help.text() == form.rows["count"].statusTip() != ""


def test_settings_fold_under_a_summary_and_open_for_a_key_or_an_error(user):
    user.pick_estimator("integral")
    sampling, stop, samples = (
        user.page.folds["sampling"],
        user.page.folds["stop"],
        user.page.stop.editor("samples"),
    )
    assert not any(each.isVisible() for each in (user.page.seed, samples, user.window.panel.workers))
    user.bot.keyClick(sampling.opener, Qt.Key.Key_Space)
    assert user.page.seed.isVisible()
    user.type_in(user.page.seed.line, "7")
    user.type_in(samples.line, "1e6")
    assert sampling.opener.summary.startswith("seed 7 · Sobol")
    assert stop.opener.summary == f"at 1,000,000 {user.page.estimator.sample_noun}"
    user.type_in(samples.line, "lots")
    user.wait_until(samples.isVisible)


def test_a_complaint_lasts_until_its_own_field_changes(user):
    foot, checks = user.window.panel.foot, []
    QApplication.clipboard().setText("no numbers here")
    user.click("Paste")
    user.wait_until(lambda: "Matrix: Nothing was changed" in foot.text())
    user.type_in(user.page.seed.line, "3")
    user.window.panel.checked.connect(checks.append)
    user.wait_until(lambda: checks)
    assert "Nothing was changed" in foot.text()
    user.page.form.editor("matrix").fill("chain")
    assert foot.text() == ""


def test_a_long_number_far_down_a_matrix_widens_its_columns(user):
    matrix, values = user.page.form.editor("matrix"), np.eye(60)
    values[59, 59] = -1.234e-105
    matrix.model.change(Sheet(values))
    matrix.view.scrollTo(matrix.model.index(59, 59))
    matrix.view.grab()
    settle(user)
    assert matrix.view.columnWidth(59) > matrix.view.fontMetrics().horizontalAdvance("-1.234e-105") + 6


def test_the_least_width_follows_the_zoom(user):
    before = user.window.panel.minimumWidth()
    theme.apply("light", 1.5)
    zoomed = user.window.panel.minimumWidth()
    theme.apply("light")
    assert zoomed == round(1.5 * before)


def test_a_line_leaves_out_a_number_rather_than_cut_it(qtbot):
    line = Line("at most 9.615e+05 of them")
    line.resize(line.fontMetrics().horizontalAdvance("at most 9.615e+0"), 20)
    line.grab()
    assert line.shown() == "at most …" and "9.615e+05" in line.toolTip()


@pytest.mark.parametrize(
    ("option", "words"),
    [("hit-or-miss", "Hit or miss"), ("bca", "BCa"), ("pcg64", "PCG64"), ("x", "x"), ("mK", "mK"), (2, "2")],
)
def test_choices_read_as_words(option, words):
    assert in_words(option, "Use BCa, or hit or miss.") == words
