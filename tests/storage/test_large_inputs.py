"""A large matrix is stored as it was given, once, and a preset as its description."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import mcstudio
from mcstudio.api.presets import preset_matrix
from mcstudio.files import archive
from mcstudio.files.tables import binary
from mcstudio.study import fingerprint
from mcstudio.study.files import read_study, write_study
from mcstudio.study.job import prepare
from mcstudio.workspace.documents import Document, read_document
from mcstudio.workspace.drafts import Drafts
from tests.toys import TRACE, bits

GRID = {"preset": "grid", "shape": [40, 30]}
SPARSE = preset_matrix(GRID, large=True).csr


@pytest.fixture(autouse=True)
def trace(add_plugin):
    add_plugin("trace", TRACE)


def study(matrix, **more):
    return {"estimator": "trace", "seed": 1, "parameters": {"matrix": matrix, **more}}


def total(outcome):
    assert outcome.status == 0 and "Warning" not in outcome.err, outcome.err
    return json.loads(outcome.out)["estimates"]


@pytest.mark.parametrize(
    ("matrix", "suffixes"),
    [
        (SPARSE, [".npz"]),
        ({"values": scipy.sparse.tril(SPARSE), "part": "symmetric"}, [".npz"]),
        (SPARSE.toarray(), [".npy"]),
        (GRID, []),
        ({"preset": "chain", "size": 2, "labels": ["a", "b"]}, []),
    ],
)
def test_it_is_saved_resumed_and_exported(matrix, suffixes, command):
    write_study(Path("s.toml"), prepare(study(matrix)).study())
    assert [path.suffix for path in Path().glob("s-*")] == suffixes
    assert suffixes or read_study(Path("s.toml"))["parameters"] == {"matrix": matrix}
    assert bits(mcstudio.run("s.toml")) == bits(mcstudio.run(study(matrix)))
    whole = total(command("run", "s.toml", "--json"))
    assert command("run", "s.toml", "--samples", 10, "--out", "out").status == 0
    assert total(command("resume", "out", "--samples", 40, "--json", "--report", "r.html")) == whole
    assert command("export", "out", "again").status == 0
    for folder in ("out", "again"):
        assert [path.suffix for path in Path(folder).glob("study-*")] == suffixes
        assert total(command("run", f"{folder}/study.toml", "--json")) == whole
    assert Path("out/checkpoint.zip").stat().st_size < SPARSE.data.nbytes


def counted(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_checkpoints_neither_encode_nor_hash_it_again(command, monkeypatch):
    write_study(Path("s.toml"), prepare(study(SPARSE, other=GRID)).study())
    monkeypatch.setattr("mcstudio.engine.run.SAVE_SECONDS", 0)
    monkeypatch.setattr("mcstudio.engine.run.QUIET_SECONDS", 0.001)
    encoded, hashed = counted(monkeypatch, binary, "npz_bytes"), counted(monkeypatch, fingerprint, "inputs")
    saves = counted(monkeypatch, archive, "write")
    mcstudio.run("s.toml")
    assert not (encoded or hashed or saves)
    assert command("run", "s.toml", "--samples", 4000, "--out", "out").status == 0
    assert len(saves) > 1 == len(encoded) == len(hashed)


def test_a_changed_side_file_stops_a_run_from_going_on(command):
    write_study(Path("s.toml"), prepare(study(SPARSE)).study())
    assert command("run", "s.toml", "--out", "out").status == 0
    scipy.sparse.save_npz(next(Path("out").glob("*.npz")), 2 * SPARSE)
    assert "parameters.matrix" in command("resume", "out", "--samples", 80).err


def test_worker_processes_give_the_same_bits():
    given = study(SPARSE, other=GRID)
    assert bits(mcstudio.run(given, cluster="local", workers=1)) == bits(mcstudio.run(given))


def test_a_draft_writes_it_once_and_brings_it_back(home, tmp_path):
    write_study(tmp_path / "s.toml", prepare(study(SPARSE, other=GRID)).study())
    document, drafts = read_document(tmp_path / "s.toml"), Drafts()
    drafts.write([document])
    (beside,) = home.glob("drafts/*.matrix")
    written = beside.stat()
    drafts.close([Document({**document.study, "title": "Edited"})])
    assert list(home.glob("drafts/*.matrix")) == [beside] and beside.stat().st_mtime_ns == written.st_mtime_ns
    assert next(home.glob("drafts/*.zip")).stat().st_size < 2000
    later = Drafts()
    parameters = later.recover(pytest.fail)[0].study["parameters"]
    assert np.array_equal(parameters["matrix"].entries, SPARSE.data) and parameters["other"] == GRID
    later.close([])
    assert not list(home.glob("drafts/*.matrix"))
