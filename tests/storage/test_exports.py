import dataclasses
import errno
import itertools
import os
import shutil
import threading

import numpy as np
import pandas as pd
import pytest

import mcstudio
from mcstudio.api import Table
from mcstudio.core.errors import Cancelled
from mcstudio.engine.loop import Loop, run_to_end
from mcstudio.engine.state import report_at
from mcstudio.engine.workers import Threads
from mcstudio.files.atomic import WriteError
from mcstudio.files.exports import inert, write_table
from mcstudio.storage import draws_export
from mcstudio.storage.draws_export import export_draws
from mcstudio.storage.provenance import Provenance
from mcstudio.study.files import read_study
from mcstudio.study.job import prepare
from mcstudio.workspace.exports import export_tables
from mcstudio.workspace.runs import Result

PI = {"estimator": "pi", "seed": 3, "stop": {"samples": 5000}}


def finished(study, folder=None):
    job = prepare(study, folder)
    return job, run_to_end(job, Threads(1))


def export_run(folder, job, report):
    export_tables(Result(Provenance.of(job), report), folder, overwrite=True)


def read_csv(path):
    return pd.read_csv(path)


def numbers(report):
    return report.samples, [(each.value, each.low, each.high) for each in report.estimates.values()]


def test_an_export_reruns_elsewhere_without_the_input_file(tmp_path):
    (tmp_path / "m.csv").write_text(",größe,=1+1\ngröße,2,0.1\n=1+1,0.1,1\n", encoding="utf-8")
    job, report = finished({"estimator": "eigen", "parameters": {"matrix": "m.csv"}}, tmp_path)
    export_run(tmp_path / "out", job, report)
    (tmp_path / "m.csv").unlink()
    moved = shutil.move(tmp_path / "out", tmp_path / "moved")
    assert numbers(mcstudio.run(moved / "study.toml")) == numbers(report)
    assert read_study(moved / "study.toml")["versions"]["numpy"] == np.__version__
    assert read_csv(moved / "estimates.csv")["value"].tolist() == [e.value for e in report.estimates.values()]
    assert list(read_csv(moved / "eigenvectors.csv")) == ["label", "größe", "'=1+1"]
    history = read_csv(moved / "convergence.csv").query("name == 'lambda_2'")
    assert history["value"].tolist() == report.history.of("lambda_2")[0].tolist()


@pytest.mark.parametrize("batches", [1, 12])
@pytest.mark.parametrize(
    "study",
    [
        {**PI, "stop": {"seconds": 100}},
        {
            "estimator": "integral",
            "stop": {"tolerance": 1e-15},
            "samplers": {"design": "sobol"},
            "parameters": {"formula": "x^2", "bounds": {"x": [0, 1]}},
        },
        {"estimator": "eigen", "parameters": {"matrix": [[2, 1], [1, 3]], "method": "published"}},
        {"estimator": "model", "parameters": {"formulas": "Y = A^2", "inputs": {"A": "normal(0, 1)"}}},
    ],
)
def test_a_stopped_run_reruns_to_the_same_numbers(study, batches, tmp_path):
    job = prepare({"seed": 1, **study})
    *_, position = itertools.islice(Loop(job, Threads(1)), batches)
    report = report_at(job, position, "stopped")
    export_run(tmp_path, job, report)
    assert numbers(mcstudio.run(tmp_path / "study.toml")) == numbers(report)


def test_tables_get_safe_and_distinct_file_names(tmp_path):
    job, report = finished(PI)
    names = ["../up", "Estimates", "a/b", "a:b", "CON", ""]
    tables = {name: Table(name, ("x",), ((index,),)) for index, name in enumerate(names)}
    report = dataclasses.replace(report, tables=tables, warnings=("Look, out",))
    export_run(tmp_path / "out", job, report)
    for index, stem in enumerate(["up", "Estimates-2", "a-b", "a-b-2", "_CON", "table"]):
        assert read_csv(tmp_path / "out" / f"{stem}.csv")["x"].tolist() == [index]
    assert "Look, out" in read_csv(tmp_path / "out/messages.csv")["text"].tolist()


def test_a_failed_export_changes_no_file(tmp_path, monkeypatch):
    export_run(tmp_path, *finished(PI))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(os, "access", lambda path, _: path.name != "study.toml")
    with pytest.raises(WriteError, match=r"study\.toml"):
        export_run(tmp_path, *finished({**PI, "seed": 4}))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-x"])
def test_formulas_stay_text(text):
    assert inert(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1.5", "-1.5e-3 ± 0.2", "-inf", "a=b", "", "[-1, 1]"])
def test_other_text_is_left_alone(text):
    assert inert(text) == text


def test_cells_of_every_kind(tmp_path):
    rows = ((np.float64(0.1) + 0.2, None, 'a,"b"\nλ'), (-np.inf, np.nan, "=A1"))
    write_table(tmp_path / "t.csv", Table("t", ("x", "gap", "text"), rows))
    frame = read_csv(tmp_path / "t.csv")
    assert frame["x"].tolist() == [0.1 + 0.2, -np.inf]
    assert frame["gap"].isna().all()
    assert frame["text"].tolist() == ['a,"b"\nλ', "'=A1"]
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(draws_export, "CHUNK_CELLS", 1000)


def test_draws_are_those_behind_the_estimate(small_chunks, tmp_path):
    job, report = finished(PI)
    counts = []
    export_draws(tmp_path / "d.csv", job, report.samples, counts.append)
    draws = read_csv(tmp_path / "d.csv")
    assert len(draws) == counts[-1] == 5000
    assert 4 * (draws["x"] ** 2 + draws["y"] ** 2 <= 1).mean() == pytest.approx(report.estimates["pi"].value)


def test_cancelled_draws_leave_no_file(small_chunks, tmp_path):
    cancelled = threading.Event()
    with pytest.raises(Cancelled):
        export_draws(tmp_path / "d.csv", prepare(PI), 10**12, lambda _: cancelled.set(), cancelled)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_not_blamed_on_the_estimator(small_chunks, tmp_path):
    resource = pytest.importorskip("resource")
    job, _ = finished(PI)
    export_draws(tmp_path / "d.csv", job, 10)
    before, limits = (tmp_path / "d.csv").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(WriteError, match=os.strerror(errno.EFBIG)):
            export_draws(tmp_path / "d.csv", job, 100_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "d.csv").read_bytes() == before
