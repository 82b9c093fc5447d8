import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel

from mcstudio.gui.forms.sheet import Sheet
from mcstudio.gui.placement import show_fitted

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def matrix(user):
    return user.page.form.editor("matrix")


def test_edits_are_mirrored_and_can_be_undone(user, matrix):
    original = matrix.model.sheet.values
    user.edit_cell(matrix, 0, 2, "0.123456789012345")
    assert matrix.model.sheet.values[2, 0] == matrix.model.sheet.values[0, 2] == 0.123456789012345
    matrix.size_box.setValue(2)
    assert matrix.value().values.shape == (2, 2)
    for _ in range(2):
        user.bot.keyClick(matrix.view, Qt.Key.Key_Z, CONTROL)
    assert np.array_equal(matrix.value().values, original)
    user.window.panel.redo.trigger()
    assert matrix.value().values[0, 2] == 0.123456789012345


def test_run_takes_a_cell_that_is_still_being_typed(user, matrix):
    matrix.size_box.setValue(1)
    user.edit_cell(matrix, 0, 0, "42", commit=False)
    user.bot.keyClick(QApplication.focusWidget(), Qt.Key.Key_R, CONTROL)
    assert user.finish().estimates["lambda_1"].value == 42


def test_a_bad_cell_is_named_beside_the_field_and_nothing_typed_is_lost(user, matrix):
    user.edit_cell(matrix, 1, 1, "oops")
    assert user.run() is None
    assert "row 2, column 2" in user.page.form.rows["matrix"].fault.lower()
    user.pick_estimator("pi")
    user.pick_estimator("eigen")
    assert user.page.form.editor("matrix").model.sheet.text(1, 1) == "oops"


@pytest.mark.parametrize(
    "text", ["2\t1\n1\t3\n", "[2 1; 1 3]", "array([[2., 1.],\n       [1., 3.]])", "2\n1 3"]
)
def test_pasted_text_replaces_the_matrix(user, matrix, text):
    QApplication.clipboard().setText(text)
    matrix.view.setFocus()
    user.bot.keyClick(matrix.view, Qt.Key.Key_V, CONTROL)
    user.wait_until(lambda: matrix.model.rowCount() == 2)
    assert matrix.value().values.tolist() == [[2, 1], [1, 3]]


def test_a_pasted_block_goes_in_at_the_cursor_and_unreadable_text_changes_nothing(user, matrix):
    matrix.view.setFocus()
    matrix.view.setCurrentIndex(matrix.model.index(0, 1))
    QApplication.clipboard().setText("8\t9")
    user.bot.keyClick(matrix.view, Qt.Key.Key_V, CONTROL)
    user.wait_until(lambda: matrix.value().values[2, 0] == 9)
    QApplication.clipboard().setText("no numbers here")
    user.click("Paste")
    user.wait_until(lambda: "Nothing was changed" in user.window.panel.foot.text())
    assert matrix.value().values[0].tolist() == [-1.25, 8, 9]


def test_a_workbook_asks_for_its_sheet(user, matrix, tmp_path):
    book = openpyxl.Workbook()
    book.active.append([1])
    book.create_sheet("Second").append([5])
    book.save(tmp_path / "book.xlsx")
    user.answer(pick="Second")
    user.window.study_files.open_any(tmp_path / "book.xlsx")
    user.wait_until(lambda: "1 × 1 from book.xlsx, sheet Second" in matrix.origin.text())
    assert matrix.value().values.tolist() == [[5]]


def test_a_larger_matrix_shows_its_numbers_whole(matrix):
    matrix.size_box.setValue(11)
    matrix.model.change(Sheet(np.full((11, 11), -1.234e-5)))
    assert matrix.view.columnWidth(0) > matrix.view.fontMetrics().horizontalAdvance("-1.234e-05")


def test_only_the_samplers_in_use_are_shown_and_approximate_ones_say_so(user):
    def shown():
        user.page.folds["sampling"].opener.setChecked(True)
        return {kind for kind, line in user.page.sampler_rows.items() if line.isVisible()}

    assert shown() == {"uniform", "normal", "sphere"}
    picker = user.page.pickers["normal"]
    picker.set_value("normal/clt")
    assert "approximate" in picker.choice.currentText()
    assert picker.caution.isVisible()
    user.pick_estimator("pi")
    assert shown() == {"uniform", "design"}


def test_a_formula_error_points_at_its_character(user):
    user.pick_estimator("integral")
    formula = user.page.form.editor("formula")
    user.type_in(formula.text, "x + $")
    user.wait_until(formula.text.extraSelections)
    assert formula.text.extraSelections()[0].cursor.selectedText() == "$"


def test_tab_reaches_every_field_in_reading_order(user):
    for fold in (user.page.folds["sampling"], user.window.panel.computing):
        fold.opener.click()
    user.window.panel.picker.setFocus()
    visited = []
    while user.window.panel.cluster not in visited:
        user.bot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        visited.append(QApplication.focusWidget())
        assert len(visited) < 40
    wanted = [user.page.form.editor("matrix").view, user.page.pickers["normal"].choice, user.page.seed.line]
    assert [widget for widget in visited if widget in wanted] == wanted


def test_users_text_is_never_markup(user, tmp_path):
    label = "<img src=x><b>A"
    (tmp_path / "odd.toml").write_text(
        f'title = "{label}"\ndescription = "{label}"\nestimator = "eigen"\n'
        f'[parameters]\nmatrix = {{values = [[2, 1], [1, 3]], labels = ["{label}", "=1+1"]}}\n'
    )
    user.open(tmp_path / "odd.toml")
    user.run()
    showing = [found for found in user.window.findChildren(QLabel) if "<img" in found.text()]
    assert showing
    assert all(found.textFormat() == Qt.TextFormat.PlainText for found in showing)
    user.window.views.results.tables.tabs.setCurrentIndex(1)
    user.click("Copy")
    assert "\t=1+1" not in QApplication.clipboard().text()


def test_a_long_formula_is_shown_whole(user):
    user.open_example("integral-lake")
    text = user.page.form.editor("region").text
    assert text.document().lineCount() > 1
    assert text.height() > text.document().lineCount() * text.fontMetrics().lineSpacing()


def test_the_window_fits_its_screen_and_a_table_can_have_all_the_room(user):
    user.run()
    user.click("Enlarge", user.window.views.results)
    user.wait_until(lambda: user.window.views.results.tables.view.height() > 400)
    user.window.resize(user.window.screen().availableSize())
    show_fitted(user.window)
    assert user.window.isMaximized()
