"""Undo, renaming and new studies."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QTableView

from mcstudio.core.tables import DataTable, Matrix
from mcstudio.gui.forms.input_columns import ARGUMENTS, KIND, NAME
from mcstudio.study.tables import map_tables

Key, CONTROL, SHIFT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
V, R = "normal(mean=12, sd=0.1)", "uniform(low=90, high=110)"


def press(user, key, modifiers=CONTROL):
    user.bot.keyClick(QApplication.focusWidget() or user.window, key, modifiers)


def typed(user):
    def cells(table, _):
        assert isinstance(table, Matrix | DataTable)
        return table.values.tolist() if isinstance(table, Matrix) else [*map(list, table.columns)]

    return map_tables(user.page.study(), cells)


def check_each_is_one_step(user, edits):
    seen = [typed(user)]
    for edit in edits:
        edit()
        user.wait_until(lambda: typed(user) != seen[-1])
        seen.append(typed(user))
    for study in seen[-2::-1]:
        press(user, Key.Key_Z)
        assert typed(user) == study
    assert not (user.window.panel.undo.isEnabled() or user.page.model.modified)
    for number, study in enumerate(seen[1:]):
        press(user, *((Key.Key_Y,) if number % 2 else (Key.Key_Z, CONTROL | SHIFT)))
        assert typed(user) == study
    assert not user.window.panel.redo.isEnabled()


def test_every_kind_of_edit_to_a_model_is_one_step(user):
    user.open_example("model-mass-calibration")
    page, form = user.page, user.page.form
    formulas, grid = form.editor("formulas").text, form.editor("inputs").grid
    check_each_is_one_step(
        user,
        [
            lambda: user.type_in_cell(grid, 0, ARGUMENTS[0], "1234.5"),
            lambda: user.type_in_cell(grid, 0, ARGUMENTS[1], "1,("),
            lambda: user.type_in_cell(grid, 1, KIND, "triangular(1, 2, 3)", Key.Key_Tab),
            lambda: user.type_in_cell(grid, 2, KIND, "data", Key.Key_Tab),
            lambda: user.type_in_cell(grid, 3, NAME, "weight"),
            lambda: user.type_in_cell(grid, 5, NAME, "spare"),
            lambda: user.click("Add a pair"),
            lambda: user.type_in(form.editor("correlations").pairs[0].strength, "0.5"),
            lambda: form.editor("sensitivity").box.click(),
            lambda: page.pickers["design"].set_value("design/sobol"),
            lambda: user.type_in(page.stop.editor("samples").line, "5000"),
            lambda: user.type_in(page.seed.line, "42"),
            lambda: page.retitle("Mine"),
            lambda: user.type_in(formulas, "Y = m + new"),
            lambda: user.click("×", form.editor("correlations")),
        ],
    )


def test_cells_pastes_files_and_choices_are_steps(user, tmp_path):
    (tmp_path / "m.csv").write_text("5,1\n1,6\n")
    matrix = user.page.form.editor("matrix")
    QApplication.clipboard().setText("[2 1; 1 3]")
    check_each_is_one_step(
        user,
        [
            lambda: user.edit_cell(matrix, 0, 1, "oops"),
            lambda: user.click("Paste"),
            lambda: user.page.form.editor("which").choice.choose("largest"),
            lambda: matrix.source.open(tmp_path / "m.csv"),
        ],
    )
    matrix.fill("chain")
    user.wait_until(matrix.view.isEnabled)
    user.type_in(user.page.seed.line, "9")
    for _ in range(2):
        press(user, Key.Key_Z)
    assert matrix.value().values.tolist() == [[5, 1], [1, 6]]
    user.click("Enlarge", matrix)
    dialog = matrix.findChild(QDialog)
    dialog.activateWindow()
    user.wait_until(dialog.isActiveWindow)
    user.bot.keyClick(dialog.findChild(QTableView), Key.Key_Z, CONTROL)
    assert matrix.value().values.tolist() == [[2, 1], [1, 3]]
    dialog.accept()


def test_undoing_a_table_brings_back_its_column(user):
    user.open_example("statistic-bootstrap")
    data, column = user.page.form.editor("data"), user.page.form.editor("column")
    check_each_is_one_step(
        user,
        [
            lambda: data.source.take_text("a,b\n1,2\n3,4\n", "a test"),
            lambda: column.choice.choose("b"),
            lambda: data.source.take_text("c,d\n5,6\n7,8\n", "a test"),
        ],
    )


def test_undo_opens_the_fold_of_its_field_and_each_study_has_its_own(user):
    user.type_in(user.page.seed.line, "42")
    user.pick_estimator("pi")
    assert not user.window.panel.undo.isEnabled()
    user.pick_estimator("eigen")
    user.window.commands.pace.setFocus()
    assert not user.page.seed.isVisible()
    press(user, Key.Key_Z)
    assert user.page.seed.isVisible() and user.page.seed.value() == 1


def test_a_drag_is_one_step_and_reaches_the_study_at_once(user):
    user.pick_estimator("model")
    grid = user.page.form.editor("inputs").grid
    QApplication.processEvents()
    cell = grid.visualRect(grid.model().index(0, ARGUMENTS[0]))
    handle, start = (
        user.window.windowHandle(),
        grid.viewport().mapTo(user.window, cell.topRight() + QPoint(-9, 9)),
    )
    QTest.mousePress(handle, Qt.MouseButton.LeftButton, pos=start)
    seen = set()
    for pixels in (12, 24, 36):
        QTest.mouseMove(handle, start + QPoint(pixels, 0))
        seen.add(user.page.model.values["parameters"]["inputs"]["V"])
    QTest.mouseRelease(handle, Qt.MouseButton.LeftButton, pos=start + QPoint(36, 0))
    assert len(seen - {V}) == 3
    press(user, Key.Key_Z)
    assert grid.cell(0, ARGUMENTS[0]).text == "12" and not user.window.panel.undo.isEnabled()


def retype(user, text, at, deleted, letters):
    cursor = text.textCursor()
    cursor.setPosition(at)
    text.setFocus()
    text.setTextCursor(cursor)
    for _ in range(deleted):
        user.bot.keyClick(text, Key.Key_Backspace)
    user.bot.keyClicks(text, letters)


@pytest.mark.parametrize(
    ("formula", "edits", "names"),
    [
        ("P = V/R", [(5, 0, "olts")], ["Volts", "R"]),
        ("P = V/R", [(7, 1, "Vload")], ["V", "Vload"]),  # By way of another input's name.
        ("P = V/R", [(7, 1, "pie")], ["V", "pie"]),  # By way of a constant.
        ("P = 1 - V + R", [(9, 1, "U")], ["U", "R"]),  # By way of a valid formula without it.
        ("P = V*V/R", [(5, 0, "in"), (9, 0, "in")], ["Vin", "R"]),
        ("P = V/R", [(4, 0, "sqrt("), (10, 0, ")")], ["V", "R"]),
        ("P = V/R", [(5, 1, "U"), (7, 1, "S"), (5, 1, "V")], ["V", "S"]),
    ],
)
def test_a_renamed_input_keeps_its_distribution_and_correlations(user, formula, edits, names):
    user.pick_estimator("model")
    formulas = user.page.form.editor("formulas")
    formulas.set_value(formula)
    user.click("Add a pair")
    before = typed(user)
    for edit in edits:
        retype(user, formulas.text, *edit)
    parameters = user.page.model.values["parameters"]
    assert list(parameters["inputs"].items()) == list(zip(names, (V, R), strict=True))
    assert parameters["correlations"] == [[*names, 0]]
    while typed(user)["parameters"]["formulas"] != formula:
        press(user, Key.Key_Z)
    assert typed(user) == before


def test_a_name_that_is_added_takes_nothing_from_its_neighbours(user):
    user.pick_estimator("integral")
    text = user.page.form.editor("formula").text
    user.page.form.editor("formula").set_value("x*x*y")
    retype(user, text, 3, 1, "z")
    retype(user, text, 0, 0, "k*")
    retype(user, text, 7, 1, "height")
    bounds = user.page.model.values["parameters"]["bounds"]
    assert bounds == {"x": [-2, 2], "height": [-2, 2], "z": [0, 1], "k": [0, 1]}


def test_a_new_study_has_nothing_of_the_example_but_a_hint(user):
    user.pick_estimator("model")
    before = user.page
    user.window.commands.new.trigger()
    user.wait_until(lambda: user.page is not before)
    text = user.page.form.editor("formulas").text
    assert not text.toPlainText() and "V^2 / R" in text.placeholderText()
    user.type_in(text, "Y = V")
    user.wait_until(lambda: "Inputs › V: 'mean' is missing" in user.window.panel.foot.text())
