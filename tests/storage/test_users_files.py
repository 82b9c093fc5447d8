"""Only what MC Studio wrote is replaced, and what could be mistaken for a new result is named."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.toys import contents

PI = ["run", "pi", "--seed", 1, "--samples", 100]
OLD_RUNS = Path(__file__).parents[1] / "releases/0.1.0/runs"


@pytest.fixture
def out(command):
    assert command(*PI, "--out", "out").status == 0
    return Path("out")


def old_export(name):
    return Path(shutil.copytree(OLD_RUNS / name, "old", ignore=shutil.ignore_patterns("checkpoint.zip")))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("stem", ["estimates", "messages", "convergence"])
@pytest.mark.parametrize("place", ["own", "out", "old"])
def test_a_table_of_the_user_s_stays_and_the_result_s_name_is_given(command, out, stem, place):
    old_export("pi-finished")
    Path("own").mkdir()
    mine = Path(place, f"{stem}.csv")
    # Where the results are listed, or there are none, even their own header proves nothing.
    content = b"mine,x\n" if place == "old" else (out / mine.name).read_bytes() + b"mine\r\n"
    mine.write_bytes(content)
    for arguments in ([*PI, "--out", place, "--overwrite"], ["resume", place, "--samples", 200]):
        outcome = command(*arguments)
        assert (outcome.status, mine.read_bytes()) == (0, content)
        assert f"The table is in {stem}-2.csv" in outcome.err
        assert {path.stem for path in mine.parent.glob(f"{stem}*")} == {stem, f"{stem}-2"}


@pytest.mark.parametrize("name", ["checkpoint.zip", "study.toml"])
def test_a_folder_with_another_program_s_checkpoint_or_study_is_refused(command, out, name):
    Path("own").mkdir()
    with zipfile.ZipFile(Path("own", name), "w") as archive:
        archive.writestr("header.json", '{"epoch": 3}')
    before = contents(Path("own"))
    for arguments in ([*PI, "--out"], ["compare", "pi", "--out"], ["export", out]):
        outcome = command(*arguments, "own", "--overwrite")
        assert (outcome.status, contents(Path("own"))) == (2, before)
        assert name in outcome.err


@pytest.mark.parametrize("run", sorted(OLD_RUNS.glob("*-finished")), ids=lambda run: run.name)
def test_a_run_of_0_1_0_makes_way_whole(command, out, run):
    shutil.copytree(run, "old")
    assert "Warning" not in command(*PI, "--out", "old", "--overwrite").err
    assert contents(Path("old")).keys() == contents(out).keys()


@pytest.mark.parametrize("source", ["eigen-published", "old/study.toml"])
def test_an_export_of_0_1_0_gives_up_its_names_even_to_other_columns(command, source):
    old = old_export("eigen-finished")
    before = contents(old)
    assert command("run", source, "--seed", 99, "--out", old, "--overwrite").status == 0
    assert not list(old.glob("*-2.csv"))
    assert (old / "eigenvectors.csv").read_bytes() != before["eigenvectors.csv"]


def test_an_export_never_costs_a_saved_run(command, out):
    shutil.copytree(out, "other")
    outcome = command("export", out, "other", "--overwrite")
    assert (outcome.status, contents(Path("other"))) == (2, contents(out))
    assert "saved run" in outcome.err


@pytest.mark.parametrize("content", [b"a,b\r\n1.5,2.5\r\n", b"x,y,hit\r\n1,2,3\r\n", b"<html>Mine</html>"])
def test_a_report_or_draws_replace_no_unrelated_file(command, out, content):
    Path("mine.csv").write_bytes(content)
    for arguments in (["report", out], [*PI, "--report"], [*PI, "--draws"], ["resume", out, "--draws"]):
        outcome = command(*arguments, "mine.csv")
        assert (outcome.status, outcome.out, Path("mine.csv").read_bytes()) == (2, "", content)
        assert "delete it first" in outcome.err


def test_a_report_or_draws_replace_an_empty_file_or_their_own_kind(command):
    Path("a").touch()
    for _ in range(2):
        assert command(*PI, "--report", "a", "--draws", "b").status == 0
    assert command(*PI, "--report", "b").status == command(*PI, "--draws", "a").status == 2
    Path("draws.csv").write_bytes(b"u,v,w\r\n-1e-7,NaN,2.0\r\n")
    assert command(*PI, "--draws", "draws.csv").status == 0


def test_an_older_report_or_draws_beside_new_results_are_named(command, out):
    both = ["--report", "out/report.html", "--draws", "out/raw.csv"]
    assert "older" not in command("resume", out, "--samples", 200, *both).err
    assert "older" not in command("resume", out).err
    assert "older" not in command("resume", out, "--samples", 300, *both).err
    assert "no part of them: raw.csv." in command("resume", out, "--samples", 400, *both[:2]).err
    shutil.copytree(out, "other")
    for arguments in ([*PI, "--out"], ["compare", *PI[1:], "--repeats", 2, "--out"], ["export", "other"]):
        assert "no part of them: raw.csv, report.html." in command(*arguments, out, "--overwrite").err


@pytest.mark.parametrize("release", ["0.1.0", "this"])
@pytest.mark.parametrize(("key", "was"), [("seed", 7), ("samples", 300)])
def test_a_run_s_edited_study_is_the_one_that_runs(command, release, key, was):
    if release == "this":
        command("run", OLD_RUNS / "pi-finished", "--out", "run")
    else:
        shutil.copytree(OLD_RUNS / "pi-finished", "run")
    assert "edited" not in command("run", "run").err
    edit(Path("run/study.toml"), f"{key} = {was}", f"{key} = 55")
    outcome = command("run", "run", "--json")
    assert json.loads(outcome.out)[key] == 55
    assert "has been edited" in outcome.err


def test_an_exported_folder_runs_and_a_damaged_run_points_to_its_study(command, out):
    command("export", out, "copy")
    estimates = [json.loads(command("run", each, "--json").out)["estimates"] for each in (out, "copy")]
    assert estimates[0] == estimates[1]
    assert f'mcstudio run "{Path("copy/study.toml")}"' in command("resume", "copy").err
    (out / "checkpoint.zip").write_bytes((out / "checkpoint.zip").read_bytes()[:300])
    for arguments in (["run", out], ["resume", out], ["export", out, "again"], ["report", out]):
        outcome = command(*arguments)
        assert outcome.status == 2
        assert f'mcstudio run "{out / "study.toml"}"' in outcome.err
    assert command("run", out / "study.toml", "--out", out, "--overwrite").status == 0
