"""Columns keep their places, and rows that may not be data are the user's to decide on."""

import json

import numpy as np
import openpyxl
import pytest
from odf import opendocument
from odf import table as ods

import mcstudio
from mcstudio.api import InputError
from mcstudio.files.tables import parse_matrix, parse_table, read_matrix, read_table

GAPPED = "Gain,2,,0.5,10\nRate,7,,0.25,20\n,,,0.75,40\n"
BARE_TOTAL = "name,x\na,1\nb,2\nc,4\n,7\n"


def bootstrap(data, column, **study):
    parameters = {"data": data, "column": column}
    return {"estimator": "statistic", "seed": 1, "stop": {"samples": 64}, "parameters": parameters, **study}


def said(report):
    return " ".join([*report.notes, *report.warnings])


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        (GAPPED, "column 4", [0.5, 0.25, 0.75]),
        (",,1.5,7\n,,2.5,9\n", "column 3", [1.5, 2.5]),
        ("x,,x\n1,,2\n3,,5\n", "x (3)", [2, 5]),
        (",a,,b\nu,1,2,3\nv,4,5,6\n", "column 3", [2, 5]),
        ("| 1.5 | 7 |\n| 2.5 | 9 |\n", "column 1", [1.5, 2.5]),
    ],
)
def test_a_column_has_the_number_of_its_place(text, name, values):
    assert parse_table(text).column(name).tolist() == values


def test_a_sheet_counts_from_column_a_and_so_do_its_messages(tmp_path):
    book = openpyxl.Workbook()
    for row in ([None, None, 1.5, None, 1], [None, None, 2.5, None, 2], [None, None, 3.5, None, "2x"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert table.names == ("column 3", "column 5")
    with pytest.raises(InputError, match="row 3, column 5"):
        table.column("column 5")


def test_a_study_of_format_1_keeps_its_column_and_says_which_it_is(tmp_path):
    (path := tmp_path / "t.csv").write_text(GAPPED)
    old, new = (mcstudio.run(bootstrap(str(path), "column 4", format=number)) for number in (1, 2))
    assert "mean(x) is 23.33" in said(old)
    assert "'column 4' is column 5" in old.warnings[0]
    assert "mean(x) is 0.5." in said(new)
    inputs = {"X": {"data": {"file": str(path)}, "column": "column 3"}}
    study = {"format": 1, "estimator": "model", "parameters": {"formulas": "Y = X", "inputs": inputs}}
    assert mcstudio.run({**study, "stop": {"samples": 64}}).estimates["Y.mean"].value <= 0.75


@pytest.mark.parametrize(
    ("text", "rows", "warned"),
    [
        (BARE_TOTAL, 3, True),
        ("name,x\na,1\nb,2\nc,4\nd,7\n", 4, True),
        ("x\n1\n2\n4\n7\n", 4, True),
        ("firm,x\nShell,1\nBP,2\nEni,4\nTotal,3\n", 3, True),
        ("name,x\na,1\nb,2\nc,4\nTotal,7\n", 3, False),
    ],
)
def test_a_last_row_that_may_be_a_total_can_be_kept_or_skipped(text, rows, warned):
    table = parse_table(text)
    assert (table.row_count, bool(table.warnings)) == (rows, warned)
    assert "line 5" in " ".join(table.warnings or table.notes)
    for totals, count in (("keep", 4), ("skip", 3)):
        chosen = parse_table(text, totals=totals)
        assert (chosen.row_count, chosen.warnings) == (count, ())


def test_ordinary_rows_raise_no_doubt():
    for found in (
        parse_table("x\n1\n-2\n1\n0"),
        parse_table("x,y\n1,1\n2,1\n4,1\n7,1"),
        parse_matrix("1\n2\n4\n7"),
    ):
        assert (found.warnings, found.choices) == ((), ())


@pytest.mark.parametrize("rows", [3, 3000])
def test_a_guess_is_a_warning_of_the_run_even_when_it_goes_on(rows, command, tmp_path):
    lines = "".join(f"a{row},{row + 1}\n" for row in range(rows))
    (tmp_path / "t.csv").write_text(f"name,x\n{lines},{rows * (rows + 1) // 2}\n")
    start = ["run", "statistic", "--samples", 64, "--json", "--set"]
    first, later = (
        command(*start, "parameters.data=t.csv", "--out", "r"),
        command("resume", "r", "--samples", 99, "--json"),
    )
    for outcome in (first, later):
        assert 'totals = "keep"' in json.loads(outcome.out)["warnings"][0]
    kept = command(*start, 'parameters.data={file="t.csv", totals="keep"}').out
    assert f"For the {rows + 1:,} values" in kept
    assert "totals =" not in kept
    assert 'must be "keep" or "skip"' in command(*start, 'parameters.data={file="t.csv", totals=true}').err


def xlsx(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    book.active.row_dimensions[2].hidden = True
    sheet = book.create_sheet("R&D")
    for row in rows:
        sheet.append(row)
    sheet.row_dimensions[3].hidden = sheet.row_dimensions[40].hidden = sheet.column_dimensions["C"].hidden = (
        True
    )
    book.save(path)


def open_document(path, rows):
    book, first, sheet = opendocument.OpenDocumentSpreadsheet(), ods.Table(name="A"), ods.Table(name="R&D")
    first.addElement(ods.TableRow(visibility="collapse", numberrowsrepeated=2))
    sheet.addElement(ods.TableColumn(numbercolumnsrepeated=2))
    sheet.addElement(ods.TableColumn(visibility="collapse"))
    for index, cells in enumerate(rows):
        sheet.addElement(row := ods.TableRow(visibility="filter" if index == 2 else "visible"))
        for cell in cells:
            row.addElement(ods.TableCell() if cell is None else ods.TableCell(valuetype="float", value=cell))
    book.spreadsheet.addElement(first)
    book.spreadsheet.addElement(sheet)
    book.save(path)


@pytest.mark.parametrize("write", [xlsx, open_document])
def test_hidden_rows_are_read_with_a_warning_until_the_user_chooses(write, tmp_path):
    write(path := tmp_path / "book", [[None], [None, 2, 9, 1], [None, 9, 9, 9], [None, 1, 9, 3]])
    table = read_table(path)
    assert table.column("column 2").tolist() == [2, 9, 1]
    assert "hidden row 3 and column 3." in table.warnings[0]
    assert read_table(path, hidden="keep").warnings == ()
    assert read_table(path, hidden="skip").names == ("column 2", "column 4")
    assert read_matrix(path, hidden="skip").values.tolist() == [[2, 1], [1, 3]]
    for matrix, size in ((str(path), 3), ({"file": str(path), "hidden": "skip"}, 2)):
        report = mcstudio.run({"estimator": "eigen", "parameters": {"matrix": matrix}})
        assert (len(report.estimates), len(report.warnings)) == (size, size - 2)


@pytest.mark.parametrize("label", [None, "Sum"])
@pytest.mark.parametrize("total", [15, 13])
@pytest.mark.parametrize(("hidden", "values"), [("keep", [1, 2, 4, 8]), ("skip", [1, 4, 8])])
def test_a_total_is_known_whether_or_not_it_counts_hidden_rows(label, total, hidden, values, tmp_path):
    xlsx(tmp_path / "t.xlsx", [["name", "x"], ["a", 1], ["b", 2], ["c", 4], ["d", 8], [label, total]])
    assert read_table(tmp_path / "t.xlsx", hidden=hidden).column("x").tolist() == values


@pytest.mark.parametrize(
    ("entry", "value"),
    [
        ("0.1234567+101", 1.234567e100),
        ("-0.1234567-101", -1.234567e-102),
        ("+.15D+03", 150),
        ("1.5Q-01", 0.15),
        *((entry, None) for entry in ("1+2", "1.5+3", "1.5++003", "1.5E 03", "+-1", "1.5+", "*******")),
    ],
)
@pytest.mark.parametrize("top", ["array real general\n1 1\n", "coordinate real general\n1 1 1\n1 1 "])
def test_a_matrix_market_entry_is_read_whole_or_refused(top, entry, value):
    text = f"%%MatrixMarket matrix {top}{entry}\n"
    if value is None:
        with pytest.raises(InputError, match="Line 3"):
            parse_matrix(text)
    else:
        assert parse_matrix(text).values.item() == value


def test_fortran_output_is_read_in_plain_text_but_a_range_is_not():
    found = parse_matrix(" 0.1500000+101  0.2000000E+01\n 0.2000000D+01 -0.2500000-100\n").values
    np.testing.assert_array_equal(found, [[1.5e100, 2], [2, -2.5e-101]])
    assert parse_table("band,x\n0.5-100,1\n0.2-200,2\n").numeric_names == ("x",)
