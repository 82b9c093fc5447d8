"""What the window's commands mean, without the window."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import mcstudio
from mcstudio.engine.pace import Pace
from mcstudio.storage import store
from mcstudio.workspace import exports
from mcstudio.workspace.documents import read_document
from tests.toys import MEAN, bits, contents

PI = {"estimator": "pi", "seed": 1, "stop": {"samples": 1000}}


def direct(samples):
    return bits(mcstudio.run({**PI, "stop": {"samples": samples}}))


def test_it_imports_no_qt():
    code = (
        "import sys, mcstudio.workspace.workspace, mcstudio.workspace.drafts; exit('PySide6' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_continue_doubles_a_run_or_goes_to_the_new_rule_in_the_same_folder(desk):
    desk.start(PI)
    assert bits(desk.do(desk.continue_run)) == direct(2000)
    desk.study.edit({"stop": {"samples": 2500}}, desk.study.problem)
    assert bits(desk.do(desk.continue_run)) == direct(2500)
    assert not desk.is_stale
    assert [run.samples for run in store.stored_runs().values()] == [2500]


def test_each_study_keeps_its_own_result_and_an_edit_makes_it_stale(desk):
    report = desk.start(PI)
    pi = desk.study
    assert "lambda_1" in desk.start({"estimator": "eigen", "parameters": {"matrix": [[2]]}}).estimates
    assert (desk.do(desk.switch_to, pi), desk.is_stale) == (report, False)
    pi.edit({"seed": "oops"})
    assert (desk.do(desk.run), desk.is_stale) == (report, True)
    assert desk.message.startswith("seed")


def test_continue_takes_up_what_the_command_line_has_added(desk, command):
    desk.start(PI)
    assert command("resume", desk.result.folder, "--samples", 50_000).status == 0
    assert bits(desk.do(desk.continue_run)) == direct(100_000)
    assert "100000,pi" in (desk.result.folder / "convergence.csv").read_text()


def test_continue_leaves_alone_a_folder_that_now_holds_another_run(desk, command):
    command("run", "pi", "--seed", 1, "--samples", 1000, "--out", "out")
    desk.do(desk.open_run, Path("out"))
    command("run", "pi", "--seed", 2, "--samples", 10, "--out", "out", "--overwrite")
    before = contents(Path("out"))
    assert bits(desk.do(desk.continue_run)) == direct(2000)
    assert contents(Path("out")) == before
    assert list(store.stored_runs()) == [desk.result.folder]


def test_a_run_that_is_paused_here_is_written_and_deleted_by_no_one_else(desk, command):
    desk.start(PI)
    folder, other = desk.result.folder, type(desk)()
    other.do(other.open_run, folder)
    desk.set_pace(Pace.STEP)
    desk.do(desk.continue_run, until=lambda: desk.state == "paused")
    for arguments in (["resume", folder], ["runs", "--delete", folder.name]):
        assert "Another run is writing" in command(*arguments).err
    assert other.do(other.continue_run).samples == 1000
    assert "Another run is writing" in other.message
    desk.do(desk.delete_runs, [folder])
    assert (desk.result, store.stored_runs()) == (None, {})


def test_a_continuation_that_fails_leaves_the_finished_result(desk, add_plugin, monkeypatch):
    report = desk.start(PI)
    before = contents(desk.result.folder)
    monkeypatch.setitem(sys.modules, "distributed", None)
    desk.options = replace(desk.options, cluster="local")
    assert desk.do(desk.continue_run) is report
    assert "needs Dask" in desk.message
    assert contents(desk.result.folder) == before
    desk.options = replace(desk.options, cluster=None)
    assert bits(desk.do(desk.continue_run)) == direct(2000)


def test_rerun_gives_a_new_run_from_the_seed_of_one_that_cannot_go_on(desk, add_plugin, tmp_path):
    add_plugin("mean", MEAN)
    first = desk.start({"estimator": "mean", "stop": {"samples": 500}})
    folder = desk.result.folder
    add_plugin("mean", MEAN + "# edited\n")
    desk.do(desk.open_run, folder)
    assert not desk.can_continue
    assert "Rerun" in desk.message
    with pytest.raises(mcstudio.InputError, match="cannot be made again"):
        exports.export_draws(desk.result, tmp_path / "draws.csv", 10)
    assert bits(desk.do(desk.rerun)) == bits(first)
    assert desk.can_continue
    assert len(store.stored_runs()) == 2


def test_no_export_replaces_a_file_that_the_study_read_when_it_was_opened(desk, tmp_path):
    (tmp_path / "data.csv").write_text("x\n1\n2\n4\n")
    (tmp_path / "mine.toml").write_text(
        'estimator = "statistic"\nstop.samples = 50\nparameters.data = "data.csv"\n'
    )
    desk.start(read_document(tmp_path / "mine.toml"))
    before = contents(tmp_path)
    for _ in ("as it ended", "reopened"):
        for name in before:
            with pytest.raises(mcstudio.InputError, match="is an input of this run"):
                exports.export_draws(desk.result, tmp_path / name, 10)
        desk.do(desk.open_run, desk.result.folder)
    assert contents(tmp_path) == before
