"""A table of millions of numbers reaches files whole, and nothing else has to hold its text."""

import csv
import io
import json
import time
import tracemalloc

import numpy as np
import pytest

import mcstudio
from mcstudio.api import InputError, Numbered, Table
from mcstudio.engine.run import Run
from mcstudio.engine.workers import Threads
from mcstudio.files import archive, exports
from mcstudio.storage import ownership, store
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.storage.run_writer import RunWriter
from mcstudio.study.job import prepare
from mcstudio.workspace.runs import stored_result
from tests.toys import WIDE, contents


@pytest.fixture
def saved(add_plugin, command, tmp_path):
    add_plugin("wide", WIDE)
    printed = command("run", "wide", "--seed", 1, "--out", "out")
    assert printed.status == 0
    return printed.out, stored_result(tmp_path / "out")


def test_numbered_names_are_a_sequence():
    names = Numbered("x", 10**9)
    assert (len(names), names[0], names[-1], names[1:3]) == (10**9, "x1", "x1000000000", ("x2", "x3"))
    assert names == archive.from_bytes(archive.to_bytes(names)) != Numbered("x", 5)
    assert Numbered("x", 2) == ("x1", "x2") == tuple(Numbered("x", 2))


@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (5, 7), (7, 5), (3, 14), (4, 20)])
@pytest.mark.parametrize("label", [None, "v", '=ö,"\n'])
@pytest.mark.parametrize("prefix", ["x", "-é"])
def test_a_table_in_pieces_is_the_same_file(shape, label, prefix, monkeypatch):
    monkeypatch.setattr(exports, "PIECE_CELLS", 7)
    rows = np.random.default_rng(0).uniform(1, 2, shape[::-1]).T
    rows.flat[[0, 6, 7, 9, 11, -1]] = np.nan, np.inf, -np.inf, 3, -0.0, np.nan
    labels = tuple(f"{label}{row}" for row in range(shape[0])) if label else ()
    table = Table("t", Numbered(prefix, shape[1]), rows, labels)
    assert b"".join(exports.csv_pieces(table)) == exports.table_bytes(table)


def test_numbers_of_every_size_come_back_exactly(tmp_path):
    rows = np.random.default_rng(0).integers(2**63 - 2**52, size=(2, 60_000)).view(float)
    exports.write_table(tmp_path / "t.csv", Table("t", Numbered("x", 60_000), rows))
    assert (np.loadtxt(tmp_path / "t.csv", delimiter=",", skiprows=1) == rows).all()


def test_a_run_writes_both_kinds_of_file_and_shows_a_head(saved, tmp_path):
    printed, result = saved
    rows = result.report.tables["vectors"].rows
    assert (np.load(tmp_path / "out" / "vectors.npy") == rows).all()
    header, *lines = csv.reader(io.StringIO((tmp_path / "out" / "vectors.csv").read_text()))
    assert (header[:2], header[-1], lines[-1][0]) == (["label", "x1"], "x120000", "v9")
    assert (np.array([line[1:] for line in lines], float) == rows).all()
    assert f"{rows[9, 5]:.6g}" in printed
    assert "10 rows by 120,000 columns: use --out to" in printed
    # The state and the report share the array.
    assert (tmp_path / "out" / "checkpoint.zip").stat().st_size < 1.1 * rows.nbytes
    assert not store.report_of(tmp_path / "out", without=["tables"]).tables


def test_json_and_the_report_stay_small(saved, command, tmp_path):
    tables = json.loads(command("run", "wide", "--json", "--report", "r.html").out)["tables"]
    assert tables["vectors"] == {"columns": None, "rows": None, "row_labels": None, "shape": [10, 120_000]}
    assert tables["words"]["rows"] == [["b"]]
    assert "The first 12 of 120,000 columns" in (tmp_path / "r.html").read_text("utf-8")


def test_overwriting_replaces_its_own_array_and_keeps_the_users(saved, command, tmp_path):
    out = tmp_path / "out"
    assert command("run", "wide", "--out", "out", "--overwrite", "--set", "parameters.width=3").status == 0
    assert not (out / "vectors.npy").exists()
    np.save(out / "vectors.npy", [1])
    assert "vectors-2.npy" in command("run", "wide", "--out", "out", "--overwrite").err
    assert (np.load(out / "vectors.npy").shape, np.load(out / "vectors-2.npy").shape) == ((1,), (10, 120_000))


def test_one_table_is_exported_by_name(saved, command, tmp_path):
    assert command("export", "out", "v.npy", "--table", "vectors").status == 0
    assert (np.load(tmp_path / "v.npy") == saved[1].report.tables["vectors"].rows).all()
    assert command("export", "out", "v.npy", "--table", "vectors", "--overwrite").status == 0
    for arguments, cause in [
        ("v.npy --table vectors", "already exists"),
        ("w.npy --table vector", "Did you mean"),
        ("w.npy --table words", "holds text"),
        ("w.txt --table words", "must end in"),
        ("w.npy", "--table"),
        ("out/vectors.npy --table vectors --overwrite", "a run's own files"),
    ]:
        assert cause in command("export", "out", *arguments.split()).err


def test_any_table_of_numbers_can_be_an_array(tmp_path):
    exports.write_table(tmp_path / "t.npy", Table("t", ("a", "b"), ((1, None), (2.5, 3))))
    np.testing.assert_equal(np.load(tmp_path / "t.npy"), [[1, np.nan], [2.5, 3]])
    with pytest.raises(InputError, match="holds text"):
        exports.write_table(tmp_path / "t.npy", Table("t", ("a",), (("b",),)))


def test_a_line_end_between_two_pieces_leaves_the_digest_the_same():
    pieces = (b"a\r", b"\nb\r", b"\r\n", b"\r")
    assert ownership._digest(lambda file: file.writelines(pieces)) == ownership._digest(b"".join(pieces))


def test_saving_over_a_large_run_holds_no_copy_and_can_be_undone(add_plugin, command, tmp_path):
    add_plugin("wide", WIDE)
    command("run", "wide", "--out", "out", "--set", "parameters.width=10")
    study = {"estimator": "wide", "parameters": {"width": 1_000_000}}
    run = Run(prepare(study), lambda: Threads(1))
    run.wait()
    result, folder = stored_result(tmp_path / "out"), OutputFolder(store.new_folder("wide"))
    RunWriter(run.job, result.provenance, (), folder).save(run.state, run.report)
    folder.close()
    before = contents(folder.path)
    with OutputFolder(folder.path) as folder:
        tracemalloc.start()
        RunWriter(run.job, result.provenance, (), folder, with_tables=True).save(run.state, run.report)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert not (folder.path / "vectors.csv").exists()
        folder.undo()
    assert peak < run.state.state.values.nbytes / 2
    assert contents(folder.path) == before


def test_slow_checkpoints_come_less_often(monkeypatch):
    monkeypatch.setattr("mcstudio.engine.run.SAVE_SECONDS", 0.01)
    saves = []

    class Slow:
        def save(self, state, report):
            began = time.perf_counter()
            time.sleep(0.06)
            saves.append((began, time.perf_counter()))

        def close(self):
            pass

    mcstudio.run({"estimator": "pi", "stop": {"samples": 10}})
    run = Run(prepare({"estimator": "pi", "stop": {"seconds": 60}}), lambda: Threads(1), writer=Slow())
    while len(saves) < 2:
        assert not run.wait(0.05)
    run.stop()
    run.wait()
    (began, ended), (again, _) = saves[:2]
    assert ended - began < 0.1 * (again - began)
