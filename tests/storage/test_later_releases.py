"""A stored run under another release, or with its plugin changed or gone."""

import json
import re
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from mcstudio.plugin_host import registry
from mcstudio.storage import provenance
from mcstudio.study.files import read_study
from tests.toys import MEAN, contents

VERSIONED = MEAN.replace('    name = "mean"\n', '    name = "mean"\n    state_version = 1\n').replace(
    "class Sum(Tally)", 'class Sum(Tally, stored_as="mean.sum")'
)
NOW = metadata.version("mcstudio")


def estimates(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)["estimates"]


@pytest.fixture
def saved(command, add_plugin):
    add_plugin("mean", VERSIONED)
    assert command("run", "mean", "--seed", 1, "--samples", 1000, "--out", "out").status == 0
    return Path("out")


@pytest.fixture
def upgrade(monkeypatch):
    """Makes the program, its plugins and its libraries version 9."""

    def install():
        monkeypatch.setattr(type(metadata.distribution("mcstudio")), "version", "9")
        provenance._environment.cache_clear()
        registry.reload()

    yield install
    monkeypatch.undo()
    provenance._environment.cache_clear()
    registry.reload()


def test_a_new_release_continues_a_run_and_names_both_versions(command, upgrade):
    command("run", "pi", "--seed", 1, "--samples", 1000, "--out", "out")
    upgrade()
    continued = estimates(command("resume", "out", "--samples", 3000, "--json"))
    assert continued == estimates(command("run", "pi", "--seed", 1, "--samples", 3000, "--json"))
    command("resume", "out", "--samples", 4000)
    assert read_study(Path("out/study.toml"))["versions"]["mcstudio"] == f"{NOW}, then 9"


def test_a_new_release_exports_a_run_with_the_versions_that_made_it(command, upgrade):
    command("run", "pi", "--seed", 1, "--samples", 1000, "--out", "out")
    before = contents(Path("out"))
    del before["checkpoint.zip"]
    upgrade()
    assert [command(*words).status for words in (["export", "out", "again"], ["resume", "out"])] == [0, 0]
    assert contents(Path("again")) == before
    assert before.items() <= contents(Path("out")).items()
    command("report", "out")
    assert f"mcstudio {NOW} · numpy {np.__version__}" in Path("out/report.html").read_text("utf-8")


def test_a_new_parameter_and_a_moved_and_renamed_record_do_not_end_a_run(command, saved, add_plugin, home):
    direct = estimates(command("run", "mean", "--seed", 1, "--samples", 3000, "--json"))
    (home / "plugins" / "mean.py").unlink()
    later = re.sub(r"\bSum\b", "Total", VERSIONED).replace(
        "        trusted: bool", '        new: int = parameter(3, help="New.")\n        trusted: bool'
    )
    add_plugin("moved", later)
    assert command("export", saved, "again").status == 0
    assert "new" not in read_study(Path("again/study.toml"))["parameters"]
    assert estimates(command("resume", saved, "--samples", 3000, "--json")) == direct


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            VERSIONED.replace("state_version = 1", "state_version = 2"),
            "The estimator “mean” has changed since the run, so it cannot add to the old samples",
        ),
        (VERSIONED.replace("total", "added"), "stored as 'mean.sum'"),
    ],
    ids=["new state version", "reshaped record"],
)
def test_a_changed_component_leaves_the_result_whole_and_it_reruns(command, saved, add_plugin, source, words):
    before, first = contents(saved), estimates(command("run", saved / "study.toml", "--json"))
    add_plugin("mean", source)
    outcome = command("resume", saved, "--samples", 2000)
    assert outcome.status == 2
    assert words in outcome.err
    assert 'mcstudio run "out"' in outcome.err
    assert estimates(command("run", saved, "--json")) == first
    assert contents(saved) == before


def test_a_run_exports_and_reports_without_its_plugin_or_its_study_file(command, add_plugin):
    own_records = "class Own(Estimate):\n    extra: int = 0\n\nclass Mean("
    add_plugin("mean", MEAN.replace("(Estimate(", "(Own(").replace("class Mean(", own_records))
    command("run", "mean", "--seed", 1, "--samples", 1000, "--out", "out")
    before = contents(Path("out"))
    del before["checkpoint.zip"]
    add_plugin("mean", "raise ImportError")
    Path("out/study.toml").write_text("not a study")
    assert command("export", "out", "again").status == command("report", "out").status == 0
    assert contents(Path("again")) == before
    assert "The mean of normal values." in Path("out/report.html").read_text("utf-8")


def test_a_helper_module_is_reloaded_with_its_plugin_and_counts_as_part_of_it(
    command, add_plugin, home, monkeypatch
):
    add_plugin("_shift", "SHIFT = 0")
    monkeypatch.syspath_prepend(home / "plugins")
    add_plugin("mean", "from _shift import SHIFT" + MEAN.replace(".sum())", ".sum() + SHIFT * batch.size)"))
    [before] = estimates(command("run", "mean", "--seed", 1, "--samples", 100, "--out", "out", "--json"))
    add_plugin("_shift", "SHIFT = 9")
    assert "has changed since the run" in command("resume", "out", "--samples", 200).err
    assert estimates(command("run", "out", "--json"))[0]["value"] == pytest.approx(before["value"] + 9)


def test_a_continued_run_keeps_the_notes_on_how_its_data_was_read(command):
    Path("data.csv").write_text("name,x\n" + "a,1\nb,\nc,3\n" * 1000)
    Path("mine.toml").write_text(
        'estimator = "model"\nparameters = {formulas = "y = x", inputs.x.data = "data.csv"}'
    )
    first = json.loads(command("run", "mine.toml", "--samples", 100, "--out", "out", "--json").out)["notes"]
    later = json.loads(command("resume", "out", "--samples", 200, "--json").out)["notes"]
    assert [note for note in later if "'name'" in note] == [note for note in first if "'name'" in note] != []


def test_a_run_whose_side_file_has_changed_says_so_and_does_not_go_on(command):
    np.save("a.npy", np.eye(60))
    np.save("b.npy", np.ones(60))
    settings = ["--set", "parameters.matrix=a.npy", "--set", "parameters.vector=b.npy"]
    assert command("run", "linear-system", *settings, "--samples", 100, "--out", "out").status == 0
    np.save(next(Path("out").glob("*.npy")), 2 * np.eye(60))
    assert "parameters.matrix" in command("resume", "out", "--samples", 200).err
    assert command("export", "out", "again").status == 0
    assert "changed or removed (parameters.matrix)" in Path("again/messages.csv").read_text()
