"""Inputs, entered as people have them."""

import numpy as np
import pytest
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from mcstudio.gui import dialogs
from mcstudio.gui.forms.fit_dialog import FitDialog
from mcstudio.gui.forms.input_columns import ARGUMENTS, KIND, NAME
from mcstudio.workspace.documents import Document
from tests.gui.user import pixels_in

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
NORMAL = "normal(mean=1, sd=0.1)"


def show(user, formulas, inputs, **more):
    parameters = {"formulas": formulas, "inputs": inputs, **more}
    user.window.study_files.show(Document({"estimator": "model", "parameters": parameters}))
    QApplication.processEvents()
    return user.page.form.editor("inputs")


def parameters(user):
    return user.page.study()["parameters"]


def keys(user, text):
    """Types wherever the focus is. A tab or a new line is that key."""
    for letter in text:
        user.bot.keyClick(
            QApplication.focusWidget(), {"\t": Key.Key_Tab, "\n": Key.Key_Return}.get(letter, letter)
        )
        QApplication.processEvents()


def select(grid, top, left, bottom, right):
    grid.setFocus()
    grid.go_to(top, left)
    block = QItemSelection(grid.model().index(top, left), grid.model().index(bottom, right))
    grid.selectionModel().select(block, QItemSelectionModel.SelectionFlag.ClearAndSelect)


def paste(user, editor, text=None):
    if text is not None:
        QApplication.clipboard().setText(text)
    editor.grid.setFocus()
    user.bot.keyClick(editor.grid, Key.Key_V, CONTROL)
    user.wait_until(lambda: not editor.source.is_reading)


def test_rows_follow_the_names_typed_and_none_with_anything_in_it_is_lost(user):
    editor = show(user, "Y = d", {"d": NORMAL})
    text = user.page.form.editor("formulas").text
    user.type_in(text, "Y = 2 * lambda + dt")  # On its way, this names d.
    assert list(editor.value()) == ["d", "lambda", "dt"]
    user.wait_until(lambda: user.window.panel.foot.text() == "Inputs › lambda: 'mean' is missing.")
    assert editor.grid.faults == {(1, ARGUMENTS[0])}
    user.click_cell(editor.grid, 1, KIND)
    menu = editor.grid.findChild(QMenu)
    chosen = next(action for action in menu.actions() if action.text().startswith("Constant"))
    user.bot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(chosen).center())
    user.window.activateWindow()
    user.wait_until(user.window.isActiveWindow)
    keys(user, "5\n")
    editor.grid.go_to(2, KIND)
    keys(user, "unif\n0\t1,5\n")
    user.wait_until(lambda: "dt: 'high' has a comma" in user.window.panel.foot.text())
    assert editor.grid.faults == {(2, ARGUMENTS[1])}
    user.type_in_cell(editor.grid, 2, ARGUMENTS[1], "sqrt(12)")
    editor.grid.go_to(2, NAME)
    user.wait_until(lambda: "mean 1.732, sd 1\n" in editor.figures.text())
    assert editor.value() == {
        "d": NORMAL,
        "lambda": "constant(value=5)",
        "dt": "uniform(low=0, high=sqrt(12))",
    }
    user.click("Remove unused")
    assert list(editor.value()) == ["lambda", "dt"]


def test_a_row_is_added_renamed_and_removed_in_the_grid(user):
    editor = show(user, "Y = a*b + tan(a)  # a", {"a": NORMAL, "b": NORMAL}, correlations=[["a", "b", 0.5]])
    user.click("Full width")
    QApplication.processEvents()
    select(editor.grid, 2, NAME, 2, NAME)
    keys(user, "c\tThe third\tmm\t\t3\t0.5\t12\n")
    third = {"distribution": "normal(mean=3, sd=0.5)", "df": 12, "unit": "mm", "description": "The third"}
    assert editor.value()["c"] == third
    user.type_in_cell(editor.grid, 0, NAME, "gap")
    assert parameters(user)["formulas"] == "Y = gap*b + tan(gap)  # a"
    assert parameters(user)["correlations"] == [["gap", "b", 0.5]]
    user.type_in_cell(editor.grid, 0, NAME, "b")
    assert "already an input called b" in user.window.panel.foot.text()
    user.type_in(user.page.form.editor("formulas").text, "Y = gap")
    select(editor.grid, 1, NAME, 1, NAME)
    user.bot.keyClick(editor.grid, Key.Key_Delete)
    assert parameters(user)["inputs"] == {"gap": NORMAL, "c": third}
    assert parameters(user)["correlations"] == []


def test_a_study_passes_through_unchanged_and_a_copy_pastes_back(user):
    given = {
        "a": "normal( 1,2 )",
        "b": 5,
        "c": {"distribution": "uniform(0, 1)", "df": 4, "type": "A", "description": "=1+1"},
        "d": "not a distribution",
        "e": {"readings": [1.5, 2, 4], "paired": True, "unit": "V"},
    }
    editor = show(user, "Y = a", given)
    assert {**editor.value(), "e": given["e"]} == given
    user.type_in_cell(editor.grid, 2, ARGUMENTS[1], "2")
    given["c"]["distribution"] = "uniform(low=0, high=2)"
    assert {**editor.value(), "e": given["e"]} == given
    editor.grid.selectAll()
    user.bot.keyClick(editor.grid, Key.Key_C, CONTROL)
    assert "\t=1+1" not in QApplication.clipboard().text()
    other = show(user, "Y = a", {})
    paste(user, other)
    assert other.value()["e"] == given["e"]
    assert other.value()["c"] == {"distribution": "uniform(low=0, high=2)", "df": 4, "description": "=1+1"}


def test_a_block_is_pasted_into_the_selection_as_one_step(user):
    given = dict.fromkeys("abc", NORMAL)
    editor = show(user, "Y = a + b + c", given)
    select(editor.grid, 1, ARGUMENTS[0], 1, ARGUMENTS[0])
    paste(user, editor, "1,200.50\t30\r\n7\t0.20\r\n")
    assert [row.cells for row in editor.rows] == [("1", "0.1"), ("1200.5", "30"), ("7", "0.2")]
    user.window.panel.undo.trigger()
    assert editor.value() == given
    select(editor.grid, 0, ARGUMENTS[1], 2, ARGUMENTS[1])
    paste(user, editor, "0.50\n")
    assert set(editor.value().values()) == {"normal(mean=1, sd=0.50)"}


def test_pasted_numbers_are_never_silently_resampled(user, monkeypatch):
    editor, asked = show(user, "Y = d", {}), []
    monkeypatch.setattr(dialogs, "ask", lambda _, *words: asked.append(words) or words[1])
    select(editor.grid, 0, ARGUMENTS[0], 0, ARGUMENTS[0])
    paste(user, editor, "212\n219\n209\n221\n214\n")
    assert asked[0][:3] == ("What are these 5 values of d?", "Repeated readings", "Data to resample")
    assert editor.value()["d"]["readings"].column().tolist() == [212, 219, 209, 221, 214]
    user.wait_until(lambda: "mean 215, u 2.214" in editor.figures.text())  # The root of 98 / 4 / 5.
    paste(user, editor, "V\tI\n5.007\t19.663\n4.994\t19.639\n5.005\t19.640\n")
    assert [(name, editor.value()[name]["paired"]) for name in "VI"] == [("V", True), ("I", True)]
    assert editor.grid.cell(2, ARGUMENTS[0]).text == "19.663, 19.639, 19.64"
    editor.picker.paired.click()
    assert "paired" not in editor.value()["V"]


def test_a_dropped_cost_sheet_replaces_the_example_and_is_summed(user, tmp_path):
    sheet = "Item,Min,Most likely,Max\nSite preparation,2,5,14\nFit-out,10,20,30\nTotal,12,25,44\n"
    (tmp_path / "costs.csv").write_text(sheet)
    user.open_example("model-mass-calibration")
    editor, example = user.page.form.editor("inputs"), parameters(user)
    user.window.study_files.open_any(tmp_path / "costs.csv")
    user.wait_until(lambda: not editor.source.is_reading)
    assert parameters(user)["formulas"] == 'total = sum(Site preparation : "Fit-out")'
    assert list(editor.value()) == ["Site preparation", "Fit-out"]
    estimates = user.run().estimates
    assert abs(estimates["total.mean"].value - 26) < 2.5 * estimates["total.mean"].half_width
    assert estimates["total.p10"].value < estimates["total.p50"].value < estimates["total.p90"].value
    user.type_in(user.page.form.editor("formulas").text, 'both = Site preparation + "Fit-out"')
    user.type_in_cell(editor.grid, 0, NAME, "2nd fix")
    assert parameters(user)["formulas"] == 'both = "2nd fix" + "Fit-out"'
    user.answer(ask="Add to them")
    paste(user, editor, "Item\tMin\tMost likely\tMax\nRoof\t1\t2\t3\n")  # It is no longer an example.
    assert list(editor.value()) == ["2nd fix", "Fit-out", "Roof"]
    while user.window.panel.undo.isEnabled():
        user.window.panel.undo.trigger()
    assert parameters(user) == example


def test_arguments_carry_units_and_name_other_inputs(user):
    editor = show(user, "Y = n*m + 5 m", {"n": "poisson(3)", "m": "normal(mean=2 m, U=6 mm, k=2)"})
    user.type_in_cell(editor.grid, 0, ARGUMENTS[0], "rate")
    assert list(editor.value()) == ["n", "m", "rate"]
    user.type_in_cell(editor.grid, 2, NAME, "pace")
    user.type_in_cell(editor.grid, 1, NAME, "span")
    assert parameters(user)["formulas"] == "Y = n*span + 5 m"
    assert editor.value()["n"] == "poisson(mean=pace)"
    editor.grid.go_to(1, ARGUMENTS[1])
    user.bot.keyClick(editor.grid, Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    user.wait_until(lambda: "span: mean 2, sd 0.0035 m" in editor.figures.text())
    assert editor.grid.cell(1, KIND).text == "Certificate"


def test_pasted_data_is_fitted_and_one_click_uses_the_best(user):
    editor = show(user, "Y = load", {})
    user.answer(ask="Fit a distribution…")
    select(editor.grid, 0, KIND, 0, KIND)
    paste(user, editor, "\n".join(map(str, np.random.default_rng(1).lognormal(1, 0.8, 2000))))
    dialog = editor.findChild(FitDialog)
    user.wait_until(lambda: dialog.fits)
    user.wait_until(lambda: pixels_in(dialog.canvas, 1) > 200)
    user.click("Use Lognormal", dialog)
    # The standard errors are 0.8 over the root of 2,000 and of 4,000.
    assert [float(text) for text in editor.rows[0].cells] == pytest.approx([1, 0.8], abs=0.07)
    assert editor.value()["load"].startswith("lognormal(log_mean=")


def test_readings_whose_commas_are_unclear_are_refused_at_their_cell(user):
    editor = show(user, "Y = d", {"d": {"readings": [1, 2]}})
    user.type_in_cell(editor.grid, 0, ARGUMENTS[0], "212,219, 209")
    user.wait_until(lambda: editor.grid.faults == {(0, ARGUMENTS[0])})
    assert "d: Give bare numbers" in user.window.panel.foot.text()


def test_two_hundred_rows_are_edited_with_no_widget_for_each(user):
    editor = show(user, "Y = sum(inputs)", {f"item {at}": "pert(1, 2, 5)" for at in range(200)})
    assert len(editor.findChildren(QWidget)) < 40
    select(editor.grid, 0, KIND, 199, KIND)
    user.bot.keyClick(editor.grid, Key.Key_Space)
    menu = editor.grid.findChild(QMenu)
    next(each for each in menu.findChildren(QAction) if each.text().startswith("Triangular\t")).trigger()
    menu.close()
    assert set(editor.value().values()) == {"triangular(low=1, mode=2, high=5)"}
