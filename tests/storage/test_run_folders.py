"""A run's folder has one writer, changes whole or not at all, and keeps the run's inputs."""

import errno
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import mcstudio
from mcstudio.files.atomic import STAGING_PREFIX
from mcstudio.storage import store
from mcstudio.storage.checkpoint import summary_of
from tests.toys import MEAN, contents

ENDLESS = ["run", "pi", "--seed", "1", "--samples", "1e15", "--workers", "1", "--out", "out"]
QUICK_CHECKPOINTS = (
    "import mcstudio.engine.run as r, mcstudio.cli.main as m; r.SAVE_SECONDS = 0.1; exit(m.main())"
)
SCORES = "a,b\n1,2\n2,3.5\n3,7\n4,8\n5,11\n"


@pytest.fixture
def background(command):
    processes = []

    def start(arguments, until):
        process = subprocess.Popen(
            [sys.executable, "-c", QUICK_CHECKPOINTS, *arguments], stdout=subprocess.DEVNULL
        )
        processes.append(process)
        while not until():
            assert process.poll() is None
            time.sleep(0.02)
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def out(command):
    assert command("run", "eigen-published", "--out", "out").status == 0
    return Path("out")


@pytest.fixture
def checkpoint_always(monkeypatch):
    monkeypatch.setattr("mcstudio.engine.run.SAVE_SECONDS", 0)
    monkeypatch.setattr("mcstudio.engine.run.QUIET_SECONDS", 0.001)


def test_a_second_writer_is_refused_until_the_first_has_died(command, background):
    first = background(ENDLESS, Path("out/checkpoint.zip").exists)
    for arguments in (
        ["run", "pi", "--out", "out", "--overwrite"],
        ["compare", "pi", "--out", "out", "--overwrite"],
        ["resume", "out"],
    ):
        outcome = command(*arguments)
        assert (outcome.status, outcome.out) == (2, "")
        assert "Another run is writing to out" in outcome.err
    assert command("report", "out", "so-far.html").status == 0
    first.kill()
    first.wait()
    assert command("resume", "out", "--samples", summary_of(Path("out")).samples + 1).status == 0
    assert not list(Path("out").glob("mcstudio*"))


def test_an_overwriting_run_that_is_killed_leaves_nothing_of_the_earlier_one(out, background):
    background([*ENDLESS, "--overwrite"], lambda: summary_of(out).title == "pi").kill()
    assert {name for name in contents(out) if not name.startswith("mcstudio")} == {
        "checkpoint.zip",
        "study.toml",
    }


def test_a_resume_without_dask_leaves_the_folder_as_it_was(command, out, monkeypatch):
    before = contents(out)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "needs Dask" in command("resume", out, "--samples", 5000, "--cluster", "local").err
    assert (contents(out), store.stored_runs()) == (before, {})


@pytest.mark.parametrize("arguments", [["resume", "out"], ["run", "out", "--out", "out", "--overwrite"]])
def test_a_late_failure_leaves_the_folder_as_it_was_and_keeps_the_progress_elsewhere(
    command, add_plugin, checkpoint_always, arguments
):
    add_plugin("mean", MEAN.replace("0.0005 * (batch.size % 3)", "0.02 * (batch.start > 100)"))
    command("run", "mean", "--set", "parameters.fail_after=5000", "--samples", 100, "--out", "out")
    before = contents(Path("out"))
    outcome = command(*arguments, "--samples", 10_000, "--workers", 1)
    ((folder, kept),) = store.stored_runs().items()
    assert (outcome.status, contents(Path("out"))) == (1, before)
    assert "as planned" in outcome.err
    assert folder.name in outcome.err
    assert kept.samples >= 5000


@pytest.mark.parametrize("arguments", [["run", "pi", "--out", "out", "--overwrite"], ["resume", "out"]])
def test_a_table_that_is_open_in_excel_leaves_the_folder_as_it_was(command, out, hold_open, arguments):
    before = contents(out)
    hold_open(out / "estimates.csv")
    outcome = command(*arguments, "--samples", 5000)
    assert (outcome.status, contents(out)) == (1, before)
    assert "estimates.csv" in outcome.err
    assert [(run.status, run.samples) for run in store.stored_runs().values()] == [("finished", 5000)]


@pytest.mark.parametrize("files_that_fit", range(5))
def test_a_full_disk_leaves_the_folder_as_it_was_and_is_an_error(command, out, monkeypatch, files_that_fit):
    before, room = contents(out), iter(range(files_that_fit))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    outcome = command("run", "pi", "--samples", 100, "--out", out, "--overwrite")
    assert (outcome.status, contents(out)) == (1, before)
    assert "No space left" in outcome.err


def test_a_comparison_takes_a_run_s_place_whole(command, out):
    assert command("compare", "pi", "--samples", 10, "--repeats", 2, "--out", out, "--overwrite").status == 0
    assert set(contents(out)) == {"comparison.csv", "errors.csv", "repeats.csv", "messages.csv", "study.toml"}


@pytest.mark.parametrize("verb", ["run", "compare"])
def test_results_never_replace_the_study_that_they_came_from(command, verb):
    Path("scores.csv").write_text(SCORES)
    Path("study.toml").write_text('estimator = "pca"  # Mine.\nparameters.data = "scores.csv"\n')
    before = contents(Path())
    outcome = command(verb, "study.toml", "--out", ".", "--overwrite")
    assert (outcome.status, contents(Path())) == (2, before)
    assert "your own study" in outcome.err


def test_a_table_gives_way_to_the_data_of_the_same_name_for_good(command):
    Path("scores.csv").write_text(SCORES)
    run = ["run", "pca", "--set", "parameters.data=scores.csv", "--samples", 200, "--out", ".", "--overwrite"]
    for arguments in (run, ["resume", ".", "--samples", 300], run, ["run", ".", "--out", ".", "--overwrite"]):
        assert command(*arguments).status == 0
        assert {path.name for path in Path().glob("scores*")} == {"scores.csv", "scores-2.csv"}
        assert Path("scores.csv").read_text() == SCORES
    for name in ("scores.csv", "scores-2.csv", "study.toml", "checkpoint.zip"):
        assert command("report", ".", name).status == command("resume", ".", "--draws", name).status == 2
    assert command("export", ".", ".", "--overwrite").status == 2


def test_a_run_s_own_study_reruns_in_place_until_it_is_edited(command, out):
    arguments = ["run", out / "study.toml", "--out", out, "--overwrite"]
    assert command(*arguments).status == 0
    (out / "study.toml").write_text((out / "study.toml").read_text().replace("seed = ", "seed = 9"))
    assert command(*arguments).status == 2


def test_draws_that_were_cut_off_by_a_kill_are_in_plain_sight_and_go_at_the_next_write(command, background):
    arguments = ["run", "pi", "--samples", "1e8", "--draws", "draws.csv"]
    process = background(arguments, lambda: list(Path().glob(f"{STAGING_PREFIX}*/new/draws.csv")))
    process.kill()
    process.wait()
    assert all(name.startswith(STAGING_PREFIX) for name in contents(Path()))
    assert command("run", "pi", "--samples", 10, "--draws", "other.csv").status == 0
    assert list(contents(Path())) == ["other.csv"]


def test_no_report_or_draws_replace_a_file_of_the_run_that_is_run_again(command, out):
    before = contents(out)
    for source in (out, out / "study.toml"):
        for name in before:
            assert command("run", source, "--draws", out / name).status == 2
    assert command("run", out, "--draws", "a", "--report", "a").status == 2
    assert contents(out) == before


def test_data_is_safe_from_a_study_that_no_longer_names_its_file(command):
    Path("scores.csv").write_text(SCORES)
    command("run", "pca", "--set", "parameters.data=scores.csv", "--samples", 200, "--out", "out")
    assert command("run", "out/study.toml", "--draws", "scores.csv").status == 2
    for source in ("out/study.toml", "study.toml", "pi"):
        assert command("run", source, "--samples", 200, "--out", ".", "--overwrite").status == 0
        assert Path("scores.csv").read_text() == SCORES
    assert not Path("scores-2.csv").exists()


def test_results_without_a_checkpoint_are_replaced_whole_too(command, out):
    command("export", out, "copy")
    command("compare", "pi", "--samples", 10, "--repeats", 2, "--out", "compared")
    shutil.copytree(Path(__file__).parents[1] / "releases/0.1.0/runs/model-finished", "old")
    command("run", "pi", "--samples", 10, "--out", "fresh")
    for folder in ("copy", "compared", "old"):
        assert command("run", "pi", "--samples", 10, "--out", folder, "--overwrite").status == 0
        assert contents(Path(folder)).keys() == contents(Path("fresh")).keys()


def test_an_edited_study_is_kept_when_its_run_goes_on(command, out):
    edited = b"# Mine.\n" + (out / "study.toml").read_bytes()
    (out / "study.toml").write_bytes(edited)
    assert command("resume", out, "--samples", 2000).status == command("resume", out).status == 0
    assert [path.read_bytes() for path in out.glob("study-*")] == [edited]


def test_a_script_does_not_export_a_comparison_over_a_saved_run(out):
    with pytest.raises(mcstudio.InputError, match="holds a saved run"):
        mcstudio.compare({"estimator": "pi", "stop": {"samples": 10}}, repeats=2).export(out)


def test_checkpoints_are_taken_back_when_the_end_cannot_be_written(
    command, add_plugin, checkpoint_always, hold_open
):
    add_plugin("mean", MEAN.replace("0.0005 * (batch.size % 3)", "0.02 * (batch.start > 100)"))
    command("run", "mean", "--samples", 100, "--out", "out")
    before = contents(Path("out"))
    hold_open(Path("out/estimates.csv"))
    assert (command("resume", "out", "--samples", 1000).status, contents(Path("out"))) == (1, before)
