import io
import math
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import mcstudio
from mcstudio.api import Table
from mcstudio.files.xlsx import xlsx_bytes


def read_back(*tables):
    content, remarks = xlsx_bytes(tables)
    return openpyxl.load_workbook(io.BytesIO(content)), remarks


def test_numbers_keep_every_digit_and_gaps_stay_gaps():
    numbers = (0.1 + 0.2, 5e-300, -1.7976931348623157e308, 3, *np.random.default_rng(1).normal(size=50))
    odd = (math.inf, -math.inf, math.nan, None, 2**63 - 1, np.True_)
    book, _ = read_back(Table("t", ("x",), tuple((each,) for each in (*numbers, *odd))))
    assert [row[0] for row in book["T"].values] == [
        "x",
        *numbers,
        "∞",
        "−∞",
        None,
        None,
        str(2**63 - 1),
        True,
    ]


def test_text_stays_text():
    texts = ("=cmd()", "+1", "@x", "{=A1}", "http://a.example", "007", "<r><t>x</t></r>", "a\x01b")
    book, _ = read_back(Table("t", texts, (texts,)))
    for row in book["T"].rows:
        assert {(cell.data_type, cell.hyperlink) for cell in row} == {("s", None)}
        assert tuple(cell.value.strip().replace("_x0001_", "\x01") for cell in row) == texts


def test_sheets_have_valid_and_distinct_names():
    labels = ("a/b: [c]?", "A B C", "History", "'", "x" * 40, "x" * 41)
    book, _ = read_back(*(Table("t", ("x",), (), label=label) for label in labels))
    assert book.sheetnames == ["a b c", "A B C-2", "History-2", "Table", "x" * 27, "x" * 27 + "-2"]


def test_what_excel_has_no_room_for_is_said():
    wide = Table("wide", tuple(map(str, range(16_400))), np.ones((1, 16_400)))
    book, remarks = read_back(Table("first", ("a", "b"), (("x" * 40_000, 1),)), wide)
    assert book["Wide"].max_column == 16_384 and "16,400 columns" in remarks[1] and "32,767" in remarks[0]
    assert [row[1] for row in book["First"].values][2:] == remarks


def test_a_run_has_a_sheet_for_each_table(tmp_path):
    study = {"estimator": "eigen", "notes": "=1+1", "parameters": {"matrix": [[2, 1], [1, 3]]}}
    report = mcstudio.run(study, xlsx=tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert ("Notes", "=1+1") in book["Summary"].values
    assert [row[1] for row in book["Estimates"].values][1:] == [x.value for x in report.estimates.values()]
    vectors = np.array([row[-2:] for row in book["Eigenvectors"].values][1:])
    assert (vectors == np.array(report.tables["eigenvectors"].rows)[:, -2:]).all()


def test_only_an_untouched_workbook_is_replaced(command):
    assert command("run", "pi", "--samples", 100, "--out", "out", "--xlsx", "t.xlsx").status == 0
    assert command("export", "out", "t.xlsx").status == 0
    openpyxl.load_workbook("t.xlsx").save("t.xlsx")
    before = Path("t.xlsx").read_bytes()
    assert command("export", "out", "t.xlsx").status == 2
    with pytest.raises(mcstudio.InputError, match="edited since"):
        mcstudio.export("out", "t.xlsx")
    assert Path("t.xlsx").read_bytes() == before
