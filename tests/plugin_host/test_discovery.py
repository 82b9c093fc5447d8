"""A broken plugin is reported, and never stops the program."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import mcstudio
from mcstudio import InputError, RunError
from mcstudio.cli.main import main
from mcstudio.plugin_host import registry

GOOD = """
import numpy as np
from mcstudio.api import NormalSampler, hookimpl

class Mine(NormalSampler):
    name = "mine"
    description = "Mine."

    def draw(self, count):
        return self.stream.generator.standard_normal(count)

@hookimpl
def mcstudio_samplers():
    return [Mine]
"""
DRAW = "self.stream.generator.standard_normal(count)"
STUDY = {
    "estimator": "eigen",
    "seed": 1,
    "samplers": {"normal": "mine"},
    "parameters": {"method": "published", "matrix": [[2, 1], [1, 3]]},
}
BROKEN = {
    "syntax": (GOOD + "def (", "SyntaxError"),
    "import": ("import no_such_package\n" + GOOD, "no_such_package"),
    "exit": (GOOD + "import sys; sys.exit(3)", "SystemExit"),
    "exit-in-hook": (GOOD.replace("return [Mine]", "raise SystemExit"), "SystemExit"),
    "recursion": (GOOD + "def f(): f()\nf()", "RecursionError"),
    "misspelled-hook": (GOOD.replace("def mcstudio_samplers", "def mcstudio_sampler"), "'mcstudio_samplers'"),
    "unmarked-hook": (GOOD.replace("@hookimpl", ""), "@hookimpl"),
    "hook-with-arguments": (GOOD.replace("mcstudio_samplers()", "mcstudio_samplers(app)"), "app"),
    "instance": (GOOD.replace("[Mine]", "[Mine(None, None)]"), "not a subclass"),
    "taken-name": (GOOD.replace('"mine"', '"clt"'), "normal/clt is taken"),
    "named-twice": (GOOD.replace("[Mine]", "[Mine, Mine]"), "normal/mine is taken"),
    "odd-name": (GOOD.replace('"mine"', '"a/b"'), "may hold only"),
    "no-description": (GOOD.replace("description", "about"), "description"),
    "misspelled-draw": (GOOD.replace("def draw", "def sample"), "must define draw"),
    "bare-parameters": (GOOD + "class Bare: pass\nMine.Parameters = Bare", "Parameters"),
    "uses-as-text": (GOOD + "Mine.uses = 'uniform'", "uses"),
    "version": (GOOD + "MCSTUDIO_API = 99", "version 99"),
    "empty": ("", "adds nothing"),
}


def plugin_named(name):
    return next(plugin for plugin in registry.current().plugins if plugin.source.name == name)


@pytest.mark.parametrize(("source", "reason"), BROKEN.values(), ids=BROKEN)
def test_a_broken_plugin_is_reported_and_its_neighbours_load(add_plugin, source, reason):
    add_plugin("broken", source)
    add_plugin("later", GOOD.replace('"mine"', '"later"'))
    assert reason in plugin_named("broken").error
    assert plugin_named("broken").components == ()
    assert "mine" not in registry.current().names("normal")
    assert mcstudio.sampler("normal/later", seed=1).draw(3).shape == (3,)
    assert registry.current().owner("normal/clt").source.built_in


def test_a_broken_package_is_reported_with_its_origin_and_version(add_plugin, tmp_path, monkeypatch):
    info = tmp_path / "acme-2.5.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 2.5\n")
    (info / "entry_points.txt").write_text("[mcstudio]\nacme-good = acme_good\nacme-gone = acme_gone\n")
    (tmp_path / "acme_good.py").write_text(GOOD)
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        registry.reload()
    good, gone = plugin_named("acme-good"), plugin_named("acme-gone")
    assert (good.source.origin, good.source.version, good.error) == ("acme", "2.5", "")
    assert "acme_gone" in gone.error


def test_the_listing_shows_origin_components_and_traceback(add_plugin, capsys):
    good = add_plugin("good", GOOD)
    add_plugin("broken", "\n\n1 / 0")
    assert main(["plugins", "--json"]) == 0
    listing = json.dumps(json.loads(capsys.readouterr().out))
    for fact in (json.dumps(str(good)), "mine", "ZeroDivisionError", "line 3"):
        assert fact in listing


def test_a_plugin_that_is_switched_off_is_not_even_imported(add_plugin, tmp_path):
    trace = tmp_path / "imported"
    registry.set_enabled("mine", False)
    add_plugin("mine", GOOD + f"open({str(trace)!r}, 'w').close()")
    assert not trace.exists()
    with pytest.raises(InputError, match="'mine' is switched off"):
        mcstudio.run(STUDY)
    registry.set_enabled("mine", True)
    registry.reload()
    assert mcstudio.run(STUDY).status == "finished"


def test_a_study_says_which_plugin_it_lacks_and_why(add_plugin):
    with pytest.raises(InputError, match="normal sampler 'mine'"):
        mcstudio.run(STUDY)
    add_plugin("mine", "import no_such_package")
    with pytest.raises(InputError, match=r"'mine' failed to load.*no_such_package"):
        mcstudio.run(STUDY)


def test_reloading_sees_an_edit_and_a_deletion(add_plugin):
    for value in (1, 2):
        path = add_plugin("mine", GOOD.replace(DRAW, f"np.full(count, {value})"))
        drawn = mcstudio.sampler("normal/mine").draw(1)
        assert (drawn.dtype, list(drawn)) == (np.float64, [value])
    path.unlink()
    assert "mine" not in registry.reload().names("normal")


def test_the_plugin_path_adds_folders(add_plugin, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(GOOD)
    (tmp_path / "_helper.py").write_text("1 / 0")
    with monkeypatch.context() as patch:
        patch.setenv(
            "MCSTUDIO_PLUGIN_PATH", os.pathsep.join(map(str, [tmp_path / "absent", tmp_path, tmp_path]))
        )
        found = [plugin for plugin in registry.reload().plugins if str(tmp_path) in plugin.source.origin]
    assert [(plugin.source.name, plugin.error) for plugin in found] == [("mine", "")]


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("__import__('sys').exit()", "raised SystemExit"),
        ("np.zeros(count + 1)", "returned shape"),
        ("np.zeros((count, 1))", "returned shape"),
        ("1.0", "returned shape"),
        ("np.full(count, np.nan)", "returned NaN"),
        ("np.full(count, -np.inf)", "returned an infinite value"),
        ("np.zeros(count, complex)", "did not return an array of real numbers"),
    ],
)
def test_a_faulty_sampler_ends_its_run_by_name(add_plugin, result, reason, workers):
    add_plugin("mine", GOOD.replace(DRAW, result))
    with pytest.raises(RunError, match=f"The sampler normal/mine {reason}"):
        mcstudio.run(STUDY, workers=workers)


def test_the_faulty_source_is_blamed_and_not_the_sampler_that_draws_from_it(add_plugin):
    add_plugin("mine", GOOD.replace("NormalSampler", "UniformSampler").replace(DRAW, "np.ones(count)"))
    with pytest.raises(RunError, match=r"uniform/mine returned 1\.0, which is outside"):
        mcstudio.run({**STUDY, "samplers": {"uniform": "mine"}})


def test_a_faulty_sampler_exits_with_1_and_no_traceback(add_plugin, capsys):
    add_plugin("mine", GOOD.replace(DRAW, "1 / 0"))
    assert main(["run", "eigen", "--set", "samplers.normal=mine"]) == 1
    message = capsys.readouterr().err
    assert "normal/mine" in message
    assert "Traceback" not in message


def test_a_hung_sampler_cannot_keep_the_process_alive(add_plugin):
    add_plugin("mine", GOOD.replace(DRAW, "__import__('__main__').hang()"))
    script = f"""
import threading
from mcstudio.engine.run import Run
from mcstudio.engine.workers import Threads
from mcstudio.study.job import prepare

hung = threading.Event()
def hang():
    hung.set()
    threading.Event().wait()

run = Run(prepare({STUDY!r}), Threads)
hung.wait()
run.stop()
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=200, check=False).returncode == 0
