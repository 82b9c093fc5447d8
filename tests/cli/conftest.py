from typing import NamedTuple

import pytest

from mcstudio.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())
