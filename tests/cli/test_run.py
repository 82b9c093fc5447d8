import csv
import json
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from mcstudio.files import archive
from mcstudio.storage import migrations, store
from mcstudio.storage.checkpoint import CHECKPOINT_FILE
from mcstudio.study.files import STUDY_FILE
from tests.toys import MEAN, normal_sampler


def estimates(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)["estimates"]


def test_json_has_the_documented_shape(command):
    outcome = command("run", "pi", "--seed", 1, "--samples", "1e5", "--json")
    result = json.loads(outcome.out)
    assert (result["status"], result["seed"], result["samples"]) == ("finished", 1, 100_000)
    assert {"name", "value", "low", "high", "stderr", "reference"} <= result["estimates"][0].keys()
    assert {"seconds", "tables", "warnings"} <= result.keys()
    assert store.stored_runs() == {}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "missing.toml"], "missing.toml"),
        (["run", "eigne"], "Did you mean 'eigen'?"),
        (["run", "pi", "--set", "samplers.normal"], "KEY=VALUE"),
        (["run", "pi", "--samples", "many"], "stop.samples"),
        (["run", "pi", "--workers", "0"], "--workers"),
        (["run", "eigen", "--set", "parameters.matrix=[[1, 2], [3, 4]]"], "not symmetric"),
        (["resume", "nowhere"], "no saved run"),
        (["rnu", "pi"], "Did you mean 'run'?"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(command, arguments, words):
    outcome = command(*arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err
    assert "Traceback" not in outcome.err


def test_a_failed_run_exits_with_1_and_names_the_sampler(command, add_plugin):
    add_plugin("bad", normal_sampler("bad", "return np.full(count, np.nan)"))
    outcome = command("run", "eigen-paper", "--set", "samplers.normal=bad")
    assert outcome.status == 1
    assert "normal/bad returned NaN" in outcome.err


def test_an_export_reruns_without_its_input_file(command):
    Path("matrix.csv").write_text('"","a","b"\n"a",2,0.1\n"b",0.1,3\n')
    first = estimates(
        command("run", "eigen", "--set", "parameters.matrix=matrix.csv", "--out", "out", "--json")
    )
    Path("matrix.csv").unlink()
    assert estimates(command("run", "out/study.toml", "--json")) == first
    with Path("out/estimates.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["value"]) for row in csv.DictReader(file)] == [
            estimate["value"] for estimate in first
        ]
    assert command("report", "out").status == 0
    assert "λ₂" in Path("out/report.html").read_text("utf-8")


def test_out_never_overwrites_another_run_unasked(command):
    command("run", "pi", "--seed", 1, "--samples", 100, "--out", "out")
    before = Path("out/estimates.csv").read_bytes()
    outcome = command("run", "pi", "--seed", 2, "--samples", 200, "--out", "out")
    assert (outcome.status, Path("out/estimates.csv").read_bytes()) == (2, before)
    assert command("run", "pi", "--seed", 2, "--samples", 200, "--out", "out", "--overwrite").status == 0
    assert Path("out/estimates.csv").read_bytes() != before


def test_overwriting_leaves_no_table_of_the_earlier_run_and_spares_other_files(command):
    command("run", "eigen-paper", "--out", "out")
    Path("out/mine.csv").write_text("1")
    command("run", "pi", "--samples", 100, "--out", "out", "--overwrite")
    assert not Path("out/eigenvectors.csv").exists()
    assert Path("out/mine.csv").exists()


def test_resume_with_more_samples_equals_a_longer_run(command):
    command("run", "pi", "--seed", 1, "--samples", 1001, "--out", "out")
    resumed = estimates(command("resume", "out", "--samples", 5000, "--json"))
    assert resumed == estimates(command("run", "pi", "--seed", 1, "--samples", 5000, "--json"))
    assert estimates(command("resume", "out", "--json")) == resumed


@pytest.fixture
def saved(command, add_plugin):
    add_plugin("mean", MEAN)
    command("run", "mean", "--seed", 1, "--samples", 1000, "--out", "out")
    return Path("out")


def test_a_damaged_checkpoint_is_named(command, saved):
    path = saved / CHECKPOINT_FILE
    whole = path.read_bytes()
    with zipfile.ZipFile(path) as opened:
        inside_state = opened.getinfo("state.json").header_offset + 200
    for damaged in (
        whole[: len(whole) // 2],
        whole[:inside_state] + b"7" + whole[inside_state + 1 :],
        b"",
    ):
        path.write_bytes(damaged)
        outcome = command("resume", saved, "--samples", 2000)
        assert outcome.status == 2
        assert "checkpoint.zip is damaged" in outcome.err


def test_a_changed_input_or_plugin_is_named(command, saved, add_plugin):
    study = saved / STUDY_FILE
    original = study.read_text()
    study.write_text(original.replace("seed = 1", "seed = 2"))
    assert "has changed since the checkpoint: seed" in command("resume", saved).err
    study.write_text(original)
    add_plugin("mean", MEAN + "# edited\n")
    assert "estimator “mean” has changed" in command("resume", saved).err
    assert store.report_of(saved).samples == 1000


def test_a_checkpoint_from_a_newer_release_says_so(command, saved):
    with (saved / CHECKPOINT_FILE).open("wb") as file:
        archive.write(file, {"header": {"format": migrations.FORMAT + 1}})
    assert "newer MC Studio" in command("resume", saved).err


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals to send")
def test_an_interrupted_run_resumes_to_the_same_bits(command, add_plugin, how):
    add_plugin("mean", MEAN)
    arguments = ["run", "mean", "--seed", "4", "--samples", "1e14", "--json"]
    # Checkpoints come sooner than usual, to keep the test short.
    code = "import mcstudio.engine.run as r, mcstudio.cli.main as m; r.SAVE_SECONDS = 0.1; exit(m.main())"
    with subprocess.Popen(
        [sys.executable, "-c", code, *arguments], stdout=subprocess.PIPE, text=True
    ) as process:
        while not any(run.samples > 10**6 for run in store.stored_runs().values()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(getattr(signal, how))
        printed = process.communicate()[0]
    ((folder, run),) = store.stored_runs().items()
    if how != "SIGKILL":
        assert process.returncode == 130
        assert (json.loads(printed)["status"], json.loads(printed)["samples"]) == ("stopped", run.samples)
    total = run.samples + 300_001
    resumed = estimates(command("resume", folder.name, "--samples", total, "--json"))
    assert resumed == estimates(command("run", "mean", "--seed", 4, "--samples", total, "--json"))
    assert folder.name in command("runs").out
    command("runs", "--delete", folder.name)
    assert not folder.exists()


def test_plugins_lists_failures_and_switches_plugins_off(command, add_plugin):
    add_plugin("broken", "import a_module_that_is_not_there")
    listed = {plugin["name"]: plugin for plugin in json.loads(command("plugins", "--json").out)["plugins"]}
    assert "a_module_that_is_not_there" in listed.pop("broken")["traceback"]
    assert not any(plugin["error"] for plugin in listed.values())
    assert "Switched off: pi" in command("plugins", "--disable", "pi").out
    assert "'pi' is switched off" in command("run", "pi").err
    command("plugins", "--enable", "pi")
    assert command("run", "pi", "--samples", 10).status == 0


@pytest.mark.parametrize(("option", "name"), [("--draws", "data.csv"), ("--report", "mine.toml")])
def test_an_export_never_replaces_the_runs_own_input(command, option, name):
    Path("data.csv").write_text("x\n1\n2\n")
    Path("mine.toml").write_text('estimator = "statistic"\nparameters.data = "data.csv"\n')
    before = Path(name).read_text()
    assert command("run", "mine.toml", option, name).status == 2
    assert Path(name).read_text() == before


def test_a_report_that_cannot_be_written_is_refused_before_the_run(command):
    Path("file").touch()
    outcome = command("run", "pi", "--report", "file/report.html")
    assert (outcome.status, outcome.out) == (1, "")


@pytest.mark.parametrize(
    ("arguments", "file"), [(["run"], "estimates.csv"), (["compare", "--repeats", 2], "comparison.csv")]
)
def test_files_are_written_even_if_standard_output_fails(command, monkeypatch, arguments, file):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("mcstudio.cli.terminal.show", full)
    outcome = command(*arguments, "pi", "--samples", 100, "--out", "out")
    assert (outcome.status, outcome.err) == (1, "Error: No space left on device\n")
    assert Path("out", file).exists()


def test_a_tolerance_that_cannot_be_met_is_explained_during_the_run(command, monkeypatch):
    monkeypatch.setattr("mcstudio.cli.running.PATIENCE_SECONDS", 0)
    monkeypatch.setattr("mcstudio.engine.run.QUIET_SECONDS", 0.01)

    def interrupt(_, message):
        if "No tolerance is met" in message:
            assert message.startswith("Warning: ")
            raise KeyboardInterrupt

    monkeypatch.setattr("mcstudio.cli.terminal.ProgressBar.say", interrupt)
    outcome = command("run", "model-heavy-tails", "--set", "stop={tolerance=1, seconds=30}")
    assert outcome.status == 130
