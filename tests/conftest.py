import os
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from mcstudio.cli.main import main
from mcstudio.plugin_host import registry

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps every test away from the user's own plugins, runs and settings."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("MCSTUDIO_HOME", str(folder))
    monkeypatch.delenv("MCSTUDIO_PLUGIN_PATH", raising=False)
    return folder


@pytest.fixture
def add_plugin(home):
    """Writes a single-file plugin into the user's plugin folder and loads it."""

    def add(name, source):
        path = home / "plugins" / f"{name}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        registry.reload()
        return path

    yield add
    for path in [*home.glob("plugins/*.py"), *home.glob("disabled-plugins.txt")]:
        path.unlink()
    registry.reload()


@pytest.fixture
def public_data():
    """A folder of public matrices and tables, which are not ours to ship."""
    folder = Path(os.environ.get("MCSTUDIO_TEST_DATA", ""))
    if not (folder / "iris.csv").exists():
        pytest.skip("MCSTUDIO_TEST_DATA does not name the folder of public data")
    return folder


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())


@pytest.fixture
def hold_open(monkeypatch):
    """Makes a file behave as one that is open in Excel on Windows: it cannot be moved or replaced."""

    def hold(path):
        def replace(source, target, original=os.replace):
            if path.resolve() in (Path(source).resolve(), Path(target).resolve()):
                raise PermissionError(13, "Access is denied")
            original(source, target)

        monkeypatch.setattr(os, "replace", replace)
        monkeypatch.setattr("mcstudio.files.atomic.RETRY_SECONDS", ())

    return hold
