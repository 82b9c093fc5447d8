"""What a new plugin's author starts from: the templates, the example package and the tutorial."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import mcstudio
from mcstudio import InputError
from mcstudio.cli.main import main
from mcstudio.plugin_host import registry, scaffold

ROOT = Path(__file__).parents[2]
TUTORIAL = (ROOT / "docs" / "plugin-tutorial.md").read_text("utf-8")
#: Each block of the tutorial that begins with a comment naming its file.
FILES = dict(re.findall(r"```\w+\n# (\S+\.(?:py|toml))\n(.*?)```", TUTORIAL, re.DOTALL))


def install_and_test(packages, site):
    """Installs as a user would, but into a folder, and runs the packages' own tests."""
    environment = {**os.environ, "PYTHONPATH": str(site)}
    pip = ["pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    tests = ["pytest", "-q", "-p", "no:cacheprovider", "--import-mode=importlib", "-c", os.devnull]
    for command in (pip, tests):
        done = subprocess.run(
            [sys.executable, "-m", *command, *packages],
            env={**environment, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            cwd=site.parent,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
    return int(re.search(r"(\d+) passed", done.stdout)[1])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "kinds", [["sphere", "estimator"], pytest.param(["uniform", "normal", "design"], marks=pytest.mark.slow)]
)
def test_a_new_package_installs_and_passes_its_own_tests(folder, kinds):
    for kind in kinds:
        assert main(["new-plugin", f"2nd {kind}.é", "--kind", kind]) == 0
    assert install_and_test(list(folder.iterdir()), folder / "site") == 2 * len(kinds)


@pytest.mark.parametrize("kind", scaffold.PLUGIN_KINDS)
def test_a_new_single_file_works_as_it_is(kind, add_plugin, capsys):
    assert main(["new-plugin", "My Own", "--kind", kind, "--single-file"]) == 0
    registry.reload()
    suggested = capsys.readouterr().out.splitlines()[-1]
    assert main(shlex.split(suggested)[1:]) == 0


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("class", "class"),
        ("numpy", "numpy"),
        ("3D", "3d"),
        ("mcstudio_x", "x"),
        ('a"b $c', "a-b-c"),
        ("Zoë", "zoe"),
    ],
)
def test_odd_names_give_valid_code(folder, name, short):
    module = scaffold.write_package(folder, name, "normal")
    namespace = {"__name__": "odd"}
    exec(module.read_text("utf-8"), namespace)
    assert [sampler.name for sampler in namespace["mcstudio_samplers"]()] == [short]
    project = tomllib.loads((folder / name / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["entry-points"]["mcstudio"] == {short: module.stem}


@pytest.mark.parametrize("name", ["", "..", "../up", "a\\b", "a\nb", "日本", "x" * 61, "CLT", "plugins"])
def test_unusable_or_taken_names_are_refused_and_nothing_is_written(folder, name, capsys):
    assert main(["new-plugin", name, "--kind", "normal"]) == 2
    assert "name" in capsys.readouterr().err
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("write", [scaffold.write_package, scaffold.write_single_file])
def test_nothing_is_overwritten(folder, write):
    path = write(folder, "mine", "normal")
    path.write_text("an afternoon's work")
    with pytest.raises(InputError, match="already exists"):
        write(folder, "mine", "normal")
    assert path.read_text() == "an afternoon's work"


def test_the_example_package_is_found_once_installed(folder, monkeypatch, add_plugin):
    assert install_and_test([ROOT / "plugins" / "example"], folder / "site") == 4
    with monkeypatch.context() as patch:
        patch.syspath_prepend(folder / "site")
        plugins = registry.reload()
    for key in ("normal/polar", "estimator/buffon"):
        assert plugins.owner(key).source.origin == "mcstudio-example"


def test_the_tutorial_works_as_single_files(add_plugin, capsys):
    first, second = re.findall(r"```python\n# ratio\.py\n(.*?)```", TUTORIAL, re.DOTALL)
    add_plugin("ratio", first)
    assert mcstudio.sampler("normal/ratio", seed=1).draw(5).shape == (5,)
    add_plugin("ratio", second)
    add_plugin("dice", FILES["dice.py"])
    commands = re.findall(r"^mcstudio ((?:check|compare|run) [^#\n]*)(# fails)?", TUTORIAL, re.MULTILINE)
    assert len(commands) == 4
    for command, fails in commands:
        assert main(shlex.split(command)) == bool(fails), command
    [quoted] = re.findall(r"^FAIL +(\w+) ", TUTORIAL, re.MULTILINE)
    assert f"FAIL  {quoted}" in capsys.readouterr().out


@pytest.mark.slow
def test_the_tutorial_works_as_a_package(folder):
    assert main(shlex.split(re.search(r"^mcstudio (new-plugin ratio.*)", TUTORIAL, re.MULTILINE)[1])) == 0
    (folder / "ratio" / "mcstudio_ratio.py").write_text(FILES["ratio.py"])
    (folder / "ratio" / "tests" / "test_mcstudio_ratio.py").write_text(FILES["tests/test_mcstudio_ratio.py"])
    assert install_and_test([folder / "ratio"], folder / "site") == 2
