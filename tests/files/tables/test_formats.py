import contextlib
import datetime
import io
import os
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from mcstudio.api import DataTable, InputError
from mcstudio.files.tables import binary, parse_matrix, read_matrix, read_table, sheet_names, workbooks

VALUES = np.array([[1.234, -2, 0], [-2, 1 / 4, 5e-20], [0, 5e-20, 600]])
FRAME = pd.DataFrame(VALUES, index=["a", "ü", "c"], columns=["a", "ü", "c"])
BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_sheet_with_labels_away_from_the_corner(suffix, tmp_path):
    path = tmp_path / f"m.{suffix}"
    FRAME.to_excel(path, sheet_name="Cov", startrow=2, startcol=1)
    matrix = read_matrix(path)
    assert (matrix.values.tolist(), matrix.row_labels) == (VALUES.tolist(), ("a", "ü", "c"))
    assert sheet_names(path) == ["Cov"]


def test_sheets_are_never_guessed(tmp_path):
    path = workbook(tmp_path / "m.xlsx", Notes=[["Read me"]], A=[[1]], Empty=[], B=[[2]])
    with pytest.raises(InputError, match="'A', 'B'"):
        read_matrix(path)
    with pytest.raises(InputError, match="Did you mean 'B'"):
        read_matrix(path, "b")
    assert read_matrix(path, "B").values.tolist() == [[2]]
    assert read_matrix(workbook(path, Notes=[["Read me"]], A=[[1]])).values.tolist() == [[1]]


@pytest.mark.parametrize("cell", ["#DIV/0!", datetime.date(2024, 5, 1), "1,234", True])
def test_a_sheet_cell_that_is_no_number_is_named(cell, tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[[], [], [None, "x"], [None, 1.5], [None, cell], [None, 3]])
    with pytest.raises(InputError, match="sheet row 5"):
        read_table(path)


def test_numbers_held_as_text_beside_real_ones(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[["x"], ["1.200"], ["2,5"], [1.125]])
    assert read_table(path).column().tolist() == [1200, 2.5, 1.125]


def test_two_far_corners_are_refused_before_the_rectangle_is_allocated(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "m.xlsx")
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "m.xlsx")


def test_repeated_cells_count_towards_the_limit(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.ods", "w") as archive:
        archive.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="1000000"><table:table-cell '
            'table:number-columns-repeated="1000" office:value="1"/></table:table-row></table:table>',
        )
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "m.ods")


def test_an_archive_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1_000_000)
    path = workbook(tmp_path / "m.xlsx", A=[[1]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2_000_000)
    with pytest.raises(InputError, match="unpacks to 2 MB"):
        read_matrix(path)


@pytest.mark.parametrize("container", [np.array, scipy.sparse.coo_array])
@pytest.mark.parametrize(
    ("values", "symmetry"),
    [
        (VALUES, "symmetric"),
        (VALUES[:2], "general"),
        (np.array([[0, -3, 1], [3, 0, 2], [-1, -2, 0]]), "skew-symmetric"),
    ],
)
def test_matrix_market_layouts(container, values, symmetry, tmp_path):
    scipy.io.mmwrite(tmp_path / "m.mtx", container(values), symmetry=symmetry)
    assert read_matrix(tmp_path / "m.mtx").values.tolist() == values.tolist()


def test_matrix_market_as_fortran_and_windows_write_it():
    text = BANNER.upper() + "% note\r\n\r\n 2 2 2\r\n1\t1 +1.5D+02\r\n\r\n2 1 −.5\r\n"
    assert parse_matrix(text).values.tolist() == [[150, -0.5], [-0.5, 0]]
    assert parse_matrix(BANNER.replace("real", "pattern") + "2 2 1\n2 1").values.tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BANNER + "1000000000 1000000000 1\n1 1 1", "limit"),
        (BANNER + "5000 5000 1\n1 1 1", "limit"),
        (BANNER + "2 2 1000000000\n1 1 1", "1,000,000,000 entries, but 1"),
        (BANNER + "2 2 1\n1 1 1,5", "Line 3"),
        (BANNER + "%\n%\n2 2 1\n3 1 1", "Line 5"),
        (BANNER + "2 2 2\n2 1 1\n1 2 1", "given twice"),
        (BANNER.replace("real", "complex") + "1 1 1\n1 1 1 1", "complex"),
        (BANNER, "size line"),
        ("A title\n" + BANNER + "2 2 2\n1 1 1\n2 2 1", "first line must be"),
    ],
)
def test_matrix_market_refusals(text, words):
    with pytest.raises(InputError, match=words):
        parse_matrix(text)


@pytest.mark.parametrize(
    "array", [VALUES[:2], np.asfortranarray(VALUES[:2]), np.eye(2, dtype=">i2"), VALUES[0]]
)
def test_npy(array, tmp_path):
    np.save(tmp_path / "m.npy", array)
    assert read_matrix(tmp_path / "m.npy").values.tolist() == array.reshape(len(array), -1).tolist()


def test_npy_with_fields_is_a_table(tmp_path):
    np.save(tmp_path / "t.npy", np.array([(1.5, "a"), (np.nan, "b")], dtype=[("x", "f8"), ("name", "U1")]))
    np.testing.assert_array_equal(read_table(tmp_path / "t.npy").column(), [1.5, np.nan])
    (tmp_path / "t.npy").write_bytes((tmp_path / "t.npy").read_bytes()[:-1] + b"\x7f")
    with pytest.raises(InputError, match="damaged"):
        read_table(tmp_path / "t.npy")


@pytest.mark.parametrize(
    ("descr", "shape", "words"),
    [
        ("<f8", (10**9, 3), "limit"),
        ("<f8", (1000, 3), "cut short"),
        ("|O", (1,), "pickled"),
        ("<c16", (1,), "real numbers"),
        ("<f8", (1, 1, 1), "3 dimensions"),
    ],
)
def test_npy_refusals(descr, shape, words, tmp_path):
    with (tmp_path / "m.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": shape})
        file.write(bytes(64))
    with pytest.raises(InputError, match=words):
        read_matrix(tmp_path / "m.npy")


def test_what_is_not_a_readable_file(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(600_000_000)
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) + bytes(51))
    cases = {
        "huge.csv": "limit is 500 MB",
        "none.csv": "No such file",
        ".": "folder",
        "picture.png": "not text",
    }
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe")
        cases["pipe"] = "pipe"
    for name, words in cases.items():
        with pytest.raises(InputError, match=words):
            read_table(tmp_path / name)


@pytest.fixture(scope="module")
def samples():
    sheet = io.BytesIO()
    FRAME.to_excel(sheet)
    parquet = binary.parquet_bytes(DataTable(("x",), (VALUES[0],)))
    market = f"{BANNER}2 2 2\n1 1 1.5\n2 1 3\n".encode()
    return [b"", FRAME.to_csv().encode("utf-16"), binary.npy_bytes(VALUES), market, sheet.getvalue(), parquet]


@given(
    which=st.integers(0, 5), at=st.floats(0, 1), removed=st.integers(0, 4), inserted=st.binary(max_size=40)
)
def test_any_bytes_give_a_result_or_an_input_error(samples, tmp_path_factory, which, at, removed, inserted):
    start = int(at * len(samples[which]))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(samples[which][:start] + inserted + samples[which][start + removed :])
    with contextlib.suppress(InputError):
        assert np.isfinite(read_matrix(path).values).all()
    with contextlib.suppress(InputError):
        assert read_table(path).row_count > 0
