from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mcstudio.gui.forms.scalars import PercentilesEditor
from mcstudio.workspace.documents import Document

INPUTS = {"X": "normal(mean=10, sd=1)"}


def show(user, **parameters):
    parameters = {"formulas": "a = X\nb = 2*a\nc = a + b", "inputs": INPUTS, **parameters}
    user.window.study_files.show(Document({"estimator": "model", "parameters": parameters}))
    return user.page.form.editor("outputs")


def test_lines_are_chosen_ordered_and_limited_and_follow_their_names(user):
    editor = show(user)
    assert editor.value() is None
    assert not editor.grid.isVisible()
    user.click("Outputs", editor)
    QApplication.processEvents()
    user.click_cell(editor.grid, 0, 0)
    user.type_in_cell(editor.grid, 2, 5, "33")
    user.click("Move up", editor)
    assert list(editor.value().items()) == [("c", {"high_limit": 33}), ("b", {})]
    text = user.page.form.editor("formulas").text
    cursor = text.textCursor()
    cursor.setPosition(text.toPlainText().index("c ="))
    text.setTextCursor(cursor)
    user.bot.keyClick(text, Qt.Key.Key_Delete)
    user.bot.keyClicks(text, "total")
    assert list(editor.value().items()) == [("total", {"high_limit": 33}), ("b", {})]
    assert editor.opener.summary == "total ≤ 33, b"
    while user.window.panel.undo.isEnabled():
        user.window.panel.undo.trigger()
    assert editor.value() is None


def test_outputs_pass_through_and_a_fault_is_marked_at_its_cell(user):
    outputs = {"c": {"low_limit": "x"}, "a": {}}
    editor = show(user, outputs=outputs)
    assert user.page.study()["parameters"]["outputs"] == outputs
    assert [(line.name, line.reported) for line in editor.lines] == [("c", True), ("a", True), ("b", False)]
    user.wait_until(lambda: editor.grid.faults)
    assert editor.grid.faults == {(0, 4)}
    assert editor.grid.isVisible()


def test_percentiles_are_taken_as_people_write_them(qtbot):
    editor = PercentilesEditor()
    qtbot.addWidget(editor)
    qtbot.keyClicks(editor.line, "2.5%; P10 p50, 90,")
    assert editor.value() == [2.5, 10, 50, 90]
