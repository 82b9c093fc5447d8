"""What is on screen belongs to the form beside it, or says that it does not."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mcstudio.engine.pace import Pace
from tests.toys import normal_sampler

DRAW = "return self.stream.generator.standard_normal(count)"


def step(user):
    before = user.report
    user.press("step")
    user.wait_until(lambda: user.report not in (None, before) and user.report.status == "paused")


def test_a_paused_run_goes_on_only_while_the_form_still_asks_for_it(user):
    user.pick_estimator("pi")
    control, commands = user.window.workspace, user.window.commands
    step(user)
    user.type_in(user.page.seed.line, "oops")
    user.press("run")
    user.wait_until(lambda: "was not run" in user.banner)
    assert control.state == "paused"
    user.type_in(user.page.seed.line, "5")
    user.wait_until(lambda: not user.banner)
    step(user)
    assert (user.report.seed, commands.run.text()) == (5, "&Resume")
    user.pick_estimator("eigen")
    assert user.finish() is None
    user.pick_estimator("pi")
    assert (user.report.seed, user.report.status) == (5, "stopped")
    step(user)
    user.type_in(user.page.stop.editor("samples").line, "500")
    assert user.run().samples == 500


def test_a_result_stays_with_its_form_when_another_run_takes_over(user):
    user.open_example("pi-billion")
    user.set_pace(Pace.WATCH)
    user.type_in(user.page.stop.editor("samples").line, "1e13")
    user.press("run")
    user.wait_until(lambda: user.report and user.report.samples)
    user.pick_estimator("eigen")
    user.set_pace(Pace.FULL)
    user.run()
    user.pick_estimator("pi")
    assert "pi" in user.report.estimates
    assert user.window.commands.continue_run.isEnabled()


def test_an_edited_example_no_longer_lends_its_title(user):
    user.type_in(user.page.seed.line, "2")
    assert "title" in user.page.study()
    user.edit_cell(user.page.form.editor("matrix"), 0, 0, "7")
    assert not {"title", "description"} & user.page.study().keys()
    user.answer(ask="Discard")
    user.window.commands.new.trigger()
    user.wait_until(lambda: not user.page.model.modified)


def test_reloading_keeps_results_and_edits_and_marks_what_it_outdates(add_plugin, open_window):
    path = add_plugin("mine", normal_sampler("mine", DRAW))
    user = open_window()
    window, lab = user.window, user.window.views.lab
    user.edit_cell(user.page.form.editor("matrix"), 0, 0, "7")
    report = user.run()
    user.reload_plugins()
    assert (user.report, window.workspace.is_stale) == (report, False)
    window.panel.undo.trigger()
    assert user.page.form.editor("matrix").value().values[0, 0] == -1.25
    for picker in (user.page.pickers["normal"], lab.picker):
        picker.set_value("normal/mine")
    user.run()
    lab.summary.say("It passed.")
    path.write_text("def (")
    user.reload_plugins()
    assert window.workspace.is_stale
    assert (lab.picker.value(), lab.summary.text()) == ("normal/mine", "")


def test_a_comparison_says_when_the_form_has_moved_on_and_obeys_the_main_stop(user):
    view = user.window.views.compare
    user.window.views.tabs.setCurrentIndex(2)
    view.repeats.setFocus()
    user.bot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
    assert not user.page.model.modified
    view.repeats.setValue(50_000)
    user.click("Compare", view)
    user.press("stop")
    user.wait_until(lambda: not view.is_busy)
    assert view.stale.text() == ""
    user.pick_estimator("pi")
    assert "other settings" in view.stale.text()


def test_a_run_that_ends_does_not_move_the_selection_in_the_list(user):
    user.pick_estimator("pi")
    runs, first = user.window.views.runs, user.run()
    for count in (1, 2):
        user.window.views.tabs.setCurrentIndex(1)
        user.wait_until(lambda count=count: len(runs.runs) == count)
        assert [runs.runs[folder].seed for folder in runs.selected()] == [first.seed]
        user.run()
