"""Tables that come into the grid, and what is typed there afterwards."""

import pytest
from PySide6.QtCore import Qt

from mcstudio.gui import dialogs
from mcstudio.gui.forms.figures import shortened, ungrouped
from mcstudio.gui.forms.input_columns import ARGUMENTS, KIND, NAME
from mcstudio.gui.views.gallery import Gallery
from tests.gui.test_input_grid import NORMAL, keys, parameters, paste, select, show


def costs(*names):
    return "Item\tMin\tMost likely\tMax\tOwner\n" + "".join(
        f"{name}\t{at}\t{2 * at}\t{at * at + 9}\tAnn\n" for at, name in enumerate(names, 1)
    )


def test_typing_where_nothing_can_be_typed_changes_nothing_and_tab_goes_on(user):
    editor = show(user, "Y = a", {"a": NORMAL})
    user.click_cell(editor.grid, 1, ARGUMENTS[0])
    keys(user, "12.5\n")
    assert editor.value() == {"a": NORMAL}
    user.click_cell(editor.grid, 0, ARGUMENTS[0])
    keys(user, "\t1,500,000\n")
    assert editor.rows[0].cells == ("1", "1500000")
    user.type_in_cell(editor.grid, 0, ARGUMENTS[0], "250,000")
    user.wait_until(lambda: "comma" in user.window.panel.foot.text())
    user.click("Use 250000")
    assert editor.rows[0].cells[0] == "250000"
    editor.grid.setFocus()
    user.bot.keyClick(editor.grid, Qt.Key.Key_Escape)
    keys(user, "\t")
    assert not editor.grid.hasFocus()


def test_the_sum_holds_the_imported_rows_and_no_other(user):
    editor = show(user, "", {})
    paste(user, editor, costs("a", "b", "c", "d"))
    text = user.page.form.editor("formulas").text
    user.type_in(text, "total = sum(a : d); over = total > budget")
    user.type_in_cell(editor.grid, 4, KIND, "50")
    user.type_in(text, "total = sum(a : d)")
    assert editor.outside.text() == "Not in the sum: budget."
    user.type_in_cell(editor.grid, 0, NAME, "1st fix")
    select(editor.grid, 3, NAME, 3, NAME)
    user.bot.keyClick(editor.grid, Qt.Key.Key_Delete)
    assert parameters(user)["formulas"] == 'total = sum("1st fix" : c)'
    user.click("Add to the sum")
    assert editor.sheet.runs() == [("1st fix", "b", "c", "budget")] and not editor.outside.text()


@pytest.mark.parametrize(("answer", "items"), [("Replace the inputs", "zbe"), ("Add to them", "abcze")])
def test_a_revised_table_replaces_or_adds_as_the_user_says(user, monkeypatch, answer, items):
    given = {**dict.fromkeys("abc", NORMAL), "budget": 9}
    editor, asked = show(user, "total = sum(a : c)\nover = total > budget", given), []
    monkeypatch.setattr(dialogs, "ask", lambda _, *words: asked.append(words[0]) or answer)
    paste(user, editor, costs(*"zbe"))
    assert "not in the clipboard: a, c." in asked[0]
    assert editor.sheet.runs() == [tuple(items)] and list(editor.value()) == [*items, "budget"]
    assert "Owner" in user.page.study()["description"]
    user.window.panel.undo.trigger()
    assert editor.value() == given and "description" not in user.page.study()


def test_a_table_of_inputs_goes_to_the_model_and_its_doubts_are_buttons(user, tmp_path):
    (tmp_path / "costs.csv").write_text("Item,Min,Likely,Max\na,1,2,3\nb,1,2,4\nc,1,2,5\nrest,3,6,12\n")
    user.answer(ask="It is an item")
    user.window.study_files.open_any(tmp_path / "costs.csv")
    user.wait_until(lambda: parameters(user).get("formulas") == "total = sum(a : rest)")
    assert parameters(user)["percentiles"] == [10, 50, 90]


def test_the_notes_on_an_import_outlast_the_example_that_it_replaced(user):
    user.open_example("model-mass-calibration")
    editor = user.page.form.editor("inputs")
    paste(user, editor, costs("a", "b"))
    user.type_in_cell(editor.grid, 0, ARGUMENTS[0], "0")
    assert user.page.study()["description"].startswith("Inputs were read from the clipboard. A PERT")


def test_readings_take_their_units_from_their_headings(user):
    editor = show(user, "R = V / I", {})
    user.answer(ask="Paired readings")
    paste(user, editor, "U (V)\tI [mA]\tx (run 1)\n5.007\t19.663\t1\n4.994\t19.639\t2\n5.005\t19.640\t4\n")
    user.type_in_cell(editor.grid, editor.sheet.names.index("U"), NAME, "V")
    assert {row.name: row.unit for row in editor.rows} == {"V": "V", "I": "mA", "x (run 1)": ""}
    assert parameters(user)["formulas"] == "R = V / I"


def test_a_heading_holds_for_its_whole_column(user):
    editor = show(user, "Y = a + b + c", {"a": "pert(1, 2, 3)", "b": NORMAL, "c": "pert(1, 2, 3)"})
    user.type_in_cell(editor.grid, 2, KIND, "Rectangular")
    assert editor.value()["c"] == "uniform(low=1, high=3)"
    assert editor.grid.headings[ARGUMENTS[0] : ARGUMENTS[-1]] == ["low or mean", "", "high"]


def test_numbers_lose_only_what_is_safe_to_lose():
    assert [*map(ungrouped, ["1,500.5 kg", "1,500", "1,50,000"])] == ["1500.5 kg", "1,500", "1,50,000"]
    for text, short in {"1300000.0": "1.3M", "1357000": "≈1.4M", "0.00001234": "≈1e-5"}.items():
        assert next(each for each in shortened(text) if len(each) <= 5) == short


def test_the_gallery_puts_matching_titles_first(user):
    gallery = user.window.findChild(Gallery)
    gallery.search.setText("cost")
    user.wait_until(lambda: gallery.tiles.entries)
    assert "cost" in gallery.tiles.entries[1].title.lower()


def test_a_revised_budget_brings_its_coefficients(user):
    editor, headings = show(user, "", {}), "Name\tValue\tStandard uncertainty\tSensitivity coefficient\n"
    paste(user, editor, headings + "a\t1\t0.1\t1\nb\t0\t0.2\t3\n")
    assert parameters(user)["formulas"] == "total = a + 3 * b"
    user.answer(ask="Replace the inputs")
    paste(user, editor, headings + "a\t1\t0.1\t2\nc\t0\t0.2\t1\n")
    assert parameters(user)["formulas"] == "total = 2 * a + c" and list(editor.value()) == ["a", "c"]
