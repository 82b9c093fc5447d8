import contextlib
import dataclasses
import shutil
from pathlib import Path

import mcstudio
from mcstudio.engine.pace import Pace
from mcstudio.storage import store
from mcstudio.storage.run_writer import RunWriter
from tests.toys import bits

RELEASED = Path(__file__).parents[1] / "releases" / "0.1.0"


def test_a_saved_study_opens_again_and_reruns_from_python(open_window, tmp_path):
    user = open_window()
    user.edit_cell(user.page.form.editor("matrix"), 0, 1, "0.1")
    assert user.window.isWindowModified()
    user.answer(file_to_save=tmp_path / "mine.toml")
    user.window.commands.save.trigger()
    user.finish()
    assert not user.window.isWindowModified()
    assert bits(user.run()) == bits(mcstudio.run(tmp_path / "mine.toml"))
    user.window.commands.set_theme("dark")
    user.window.close()
    again = open_window()
    again.window.commands.recent.aboutToShow.emit()
    again.window.commands.recent.actions()[0].trigger()
    again.wait_until(lambda: again.page.model.path == tmp_path / "mine.toml")
    assert again.page.form.editor("matrix").value().values[1, 0] == 0.1
    assert again.window.commands.themes["dark"].isChecked()


def test_a_study_with_a_mistake_is_saved_and_opened_as_typed(user, tmp_path):
    user.edit_cell(user.page.form.editor("matrix"), 0, 0, "oops")
    user.type_in(user.page.stop.editor("samples").line, "lots")
    user.answer(file_to_save=tmp_path / "draft.toml")
    user.window.commands.save.trigger()
    user.finish()
    user.window.banner.hide()
    user.open(tmp_path / "draft.toml")
    assert user.banner == ""
    assert user.page.form.editor("matrix").model.sheet.text(0, 0) == "oops"
    assert user.page.stop.values() == {"samples": "lots"}


def test_closing_asks_about_unsaved_edits_and_stays_open_if_saving_fails(user, tmp_path):
    user.type_in(user.page.seed.line, "77")
    user.answer(ask=None)
    assert not user.window.close()
    (tmp_path / "file").touch()
    user.answer(ask="Save", file_to_save=tmp_path / "file" / "impossible.toml")
    user.window.close()
    user.finish()
    assert user.window.isVisible()
    assert "Could not write" in user.banner
    user.answer(file_to_save=tmp_path / "kept.toml")
    user.window.close()
    user.wait_until(user.window.isHidden)
    assert "seed = 77" in (tmp_path / "kept.toml").read_text()


def test_unsaved_edits_come_back_after_a_crash_but_are_not_taken_from_a_live_window(open_window, home):
    first = open_window()
    first.edit_cell(first.page.form.editor("matrix"), 2, 2, "half typed")
    first.wait_until(lambda: list(home.glob("drafts/*.zip")))
    assert not open_window().page.model.modified
    (draft,) = home.glob("drafts/*.zip")
    draft.rename(draft.with_stem("crashed"))
    later = open_window()
    assert "brought back" in later.banner
    assert later.page.model.modified
    assert later.page.form.editor("matrix").model.sheet.text(2, 2) == "half typed"


def test_a_bad_study_file_is_refused_and_the_form_stays(user, tmp_path):
    before = user.page
    for text, words in {
        'estimator = "gone"': "No plugin provides the estimator 'gone'",
        'estimator = "eigen"\n[parameters]\nmetod = "published"': "Did you mean 'method'?",
        "format = 9": "newer MC Studio",
    }.items():
        (tmp_path / "bad.toml").write_text(text)
        user.window.banner.hide()
        user.open(tmp_path / "bad.toml")
        assert words in user.banner
        assert user.page is before


def test_a_run_cut_off_by_closing_goes_on_in_the_next_window_to_the_same_bits(open_window):
    user = open_window()
    user.open_example("pi-primer")
    study = user.page.study()
    user.set_pace(Pace.STEP)
    user.press("run")
    user.wait_until(lambda: user.window.workspace.state == "paused")
    assert user.window.close()
    later = open_window()
    runs = later.window.views.runs
    later.window.views.tabs.setCurrentIndex(1)
    later.wait_until(lambda: runs.runs)
    later.click("Open", runs)
    later.wait_until(lambda: later.report and not later.window.workspace.is_stale)
    assert later.report.status == "stopped"
    later.press("continue_run")
    assert bits(later.finish()) == bits(mcstudio.run(study))
    assert [run.status for run in store.stored_runs().values()] == ["finished"]


def test_a_run_cut_off_by_a_crash_is_pointed_out(open_window):
    user = open_window()
    user.run()
    result = user.window.workspace.result
    with contextlib.closing(RunWriter(result.job, result.provenance, ())) as writer:
        writer.save(result.state, dataclasses.replace(result.report, status="running"))
    later = open_window()
    later.wait_until(lambda: "is unfinished" in later.banner)


def test_runs_overlay_export_and_delete(user, tmp_path):
    user.pick_estimator("pi")
    seeds = {user.run().seed for _ in range(2)}
    runs = user.window.views.runs
    user.window.views.tabs.setCurrentIndex(1)
    user.wait_until(lambda: {run.seed for run in runs.runs.values()} == seeds)
    runs.table.selectAll()
    user.wait_until(lambda: runs.plots.plots and any(len(plot.layers) == 2 for plot in runs.plots.plots))
    user.answer(folder_to_fill=tmp_path, ask="Delete")
    user.click("Export CSV…", runs)
    user.finish()
    assert len(list(tmp_path.glob("*/estimates.csv"))) == 2
    user.click("Delete…", runs)
    user.wait_until(lambda: not runs.runs)
    assert store.stored_runs() == {}


def test_a_long_selection_of_runs_is_restored_in_one_step(user):
    user.pick_estimator("pi")
    user.run()
    folder, runs = user.window.workspace.result.folder, user.window.views.runs
    for copy in range(99):
        shutil.copytree(folder, f"{folder}-{copy}")
    user.window.views.tabs.setCurrentIndex(1)
    user.wait_until(lambda: len(runs.runs) == 100)
    runs.table.selectAll()
    chosen, changes = runs.selected(), []
    runs.table.selectionModel().selectionChanged.connect(lambda: changes.append(1))
    user.run()
    user.window.views.tabs.setCurrentIndex(1)
    user.wait_until(lambda: len(runs.runs) == 101)
    assert set(runs.selected()) == set(chosen)
    assert len(changes) <= 2  # Each change reads the selected runs again.


def test_a_run_whose_plugin_has_gone_is_shown_and_exported(user, tmp_path):
    folder = shutil.copytree(RELEASED / "runs" / "third-party-finished", tmp_path / "run")
    commands = user.window.commands
    assert not commands.buttons["rerun"].isVisible()
    user.open(folder)
    assert "No plugin provides the estimator third-party" in user.banner
    assert (user.report.samples, commands.continue_run.isEnabled()) == (400, False)
    user.answer(folder_to_fill=tmp_path)
    commands.export_tables.trigger()
    user.finish()
    assert (tmp_path / "third-party/estimates.csv").read_bytes() == (folder / "estimates.csv").read_bytes()


def test_rerun_is_offered_for_a_run_that_cannot_go_on(add_plugin, open_window, tmp_path):
    add_plugin("third_party", (RELEASED / "plugins" / "third_party.py").read_text() + "# edited\n")
    user = open_window()
    user.open(shutil.copytree(RELEASED / "runs" / "third-party-finished", tmp_path / "run"))
    user.wait_until(lambda: user.page.estimator.name == "third-party" and "Rerun" in user.banner)
    stored = user.report
    user.press("rerun")
    assert bits(user.finish()) == bits(stored)
    assert user.report is not stored
    assert user.window.commands.continue_run.isEnabled()


def test_draws_do_not_replace_a_table_that_was_opened_in_the_form(user, tmp_path):
    (tmp_path / "matrix.csv").write_text("2,1\n1,3\n")
    user.window.study_files.open_any(tmp_path / "matrix.csv")
    user.wait_until(lambda: user.page.model.modified)
    user.run()
    user.answer(file_to_save=tmp_path / "matrix.csv")
    user.window.commands.export_draws.trigger()
    user.finish()
    assert "is an input of this run" in user.banner
    assert (tmp_path / "matrix.csv").read_text() == "2,1\n1,3\n"


def test_a_request_to_end_keeps_the_edits_and_a_last_checkpoint(open_window):
    user = open_window()
    user.pick_estimator("pi")
    user.type_in(user.page.stop.editor("samples").line, "1e14")
    user.press("run")
    user.wait_until(lambda: user.report and user.report.samples)
    user.window.terminate()
    user.wait_until(user.window.isHidden)
    assert [run.status for run in store.stored_runs().values()] == ["stopped"]
    assert open_window().page.stop.editor("samples").line.text() in ("1e14", "100000000000000")
