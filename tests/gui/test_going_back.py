"""Esc, Undo and Cancel leave things as they were, and a known answer stays with its problem."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mcstudio.gui.forms.dragging import PIXELS_TO_A_STEP
from mcstudio.gui.views.results import STALE

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier


def drag(user, line, steps, keys=Qt.KeyboardModifier.NoModifier, *, escape=False):
    user.wait_until(line.isVisible)
    line.clearFocus()
    handle, start = user.window.windowHandle(), line.mapTo(user.window, QPoint(11, 12))
    end = start + QPoint(steps * PIXELS_TO_A_STEP, 0)
    QTest.mousePress(handle, LEFT, keys, start)
    QTest.mouseEvent(QTest.MouseAction.MouseMove, handle, Qt.MouseButton.NoButton, keys, end)
    user.finish()
    assert user.window.workspace.result.is_preview
    if escape:
        QTest.keyClick(handle, Qt.Key.Key_Escape)
    QTest.mouseRelease(handle, LEFT, keys, end)
    return user.finish()


def standing(user):
    return user.window.views.results.card.standing.text()


def upper_end(user):
    rows = user.page.form.editor("bounds")
    user.wait_until(lambda: rows.rows)
    return next(iter(rows.rows.values())).editor.high


def test_a_known_answer_counts_only_for_its_own_problem(user):
    user.open_example("integral-disc")
    known, panel = user.page.form.editor("exact"), user.window.panel
    given = known.value()

    def in_use():
        return user.page.study()["parameters"].get("exact")

    assert drag(user, upper_end(user), 1).estimates["integral"].reference != given
    assert (in_use(), float(known.line.text())) == (None, given)
    panel.undo.trigger()
    assert (in_use(), known.use.isVisible()) == (given, False)
    panel.redo.trigger()
    assert in_use() is None
    drag(user, upper_end(user), -1)
    user.page.form.editor("method").set_value("mean")
    assert in_use() == given
    drag(user, upper_end(user), 2)
    user.click("Use")
    assert in_use() == given
    user.type_in(upper_end(user), "7")
    assert in_use() is None
    user.type_in(known.line, "2.5")
    assert in_use() == 2.5


@pytest.mark.parametrize("has_run", [False, True])
def test_escape_leaves_no_trace_of_a_drag(user, has_run):
    user.open_example("integral-disc")
    window, report = user.window, user.run() if has_run else None
    before = user.page.study(), window.windowTitle(), user.page.description
    assert drag(user, upper_end(user), 2, escape=True) is report
    assert (user.page.study(), window.windowTitle(), user.page.description) == before
    assert not (window.isWindowModified() or window.panel.undo.isEnabled() or window.panel.redo.isEnabled())
    assert window.workspace.ghost is None
    assert not has_run or standing(user) == ""
    user.pick_estimator("pi")
    user.pick_estimator("integral")
    assert user.finish() is report


def test_undo_back_to_a_results_settings_makes_it_current_again(user):
    report, panel = user.run(), user.window.panel
    user.edit_cell(user.page.form.editor("matrix"), 0, 0, "9")
    user.page.pickers["uniform"].choice.choose("uniform/pcg64")
    for _ in range(2):
        assert standing(user) == STALE
        panel.undo.trigger()
    assert (standing(user), user.report) == ("", report)
    panel.redo.trigger()
    assert standing(user) == STALE
    user.run()
    panel.keep_seed()
    assert standing(user) == ""
    panel.undo.trigger()
    panel.undo.trigger()
    assert standing(user) == STALE


def test_a_whole_field_stays_whole_and_undo_brings_back_the_result(user):
    user.open_example("statistic-bias")
    report, size = user.run(), user.page.form.editor("size")
    drag(user, size.line, -3, SHIFT)
    assert (size.line.text(), user.page.study()["parameters"]["true_value"]) == ("7", 100)
    user.window.panel.undo.trigger()
    assert (user.finish(), standing(user)) == (report, "")


def test_a_stored_run_is_not_opened_once_the_question_is_cancelled(user):
    user.pick_estimator("pi")
    user.run()
    workspace = user.window.workspace
    folder = workspace.result.folder
    user.type_in(user.page.seed.line, "5")
    page, report = user.page, user.run()
    user.answer(ask=None)
    workspace.open_run(folder)
    assert (user.finish(), user.page, standing(user)) == (report, page, "")
    user.answer(ask="Discard")
    workspace.open_run(folder)
    user.finish()
    assert (workspace.result.folder, standing(user)) == (folder, "")


def test_neither_zoom_nor_presenting_changes_the_users_layout(open_window):
    user = open_window()
    window, room = user.window, user.window.room

    def settled_width():
        QTest.qWait(30)
        return user.window.panel.width()

    room.set_zoom(3.0)
    room.show_form()
    settled_width()
    assert window.width() == 1280
    room.set_zoom(1.0)
    settled_width()
    room.splitter.setSizes([450, 825])
    room.present(True)
    room.present(False)
    assert settled_width() == 450
    room.present(True)
    room.show_form()
    settled_width()
    window.close()
    user = open_window()
    assert settled_width() == pytest.approx(450, abs=40)


def test_the_gallery_selects_its_old_search_and_a_refusal_names_the_field(user):
    search = user.window.views.results.gallery.search
    search.setText("beam")
    user.window.commands.gallery.trigger()
    assert search.selectedText() == "beam"
    user.edit_cell(user.page.form.editor("matrix"), 0, 0, "x")
    user.run()
    assert user.banner.startswith("The study was not run. Check “Matrix” in the form. ")
