import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcstudio.api import InputError
from mcstudio.files.tables import parse_matrix, parse_table, read_table

PLAIN = "mass,age,name\n1.5,20,Ann\n2.25,31,Bo\n4,42,Cy\n"
FORMS = {
    "plain": PLAIN,
    "European": PLAIN.replace(",", ";").replace(".", ","),
    "spaces": PLAIN.replace(",", "  "),
    "quoted after spaces": '"mass", "age", "name"\n1.5, 20, "Ann"\n2.25, 31, "Bo"\n4, 42, "Cy"',
    "title": "Survey, first wave\n\n" + PLAIN,
    "details": "Year,2024\nRows,3\n" + PLAIN,
    "padded details": "Year,2024,\n,,\n" + PLAIN,
    "group names": "body,,person\n" + PLAIN,
    "units": PLAIN.replace("name\n", "name\n(kg),(years),\n"),
    "savetxt": "# " + PLAIN.replace(",", " "),
    "savetxt with commas": "# " + PLAIN,
    "R row names": '"mass","age","name"\n"1",1.5,20,"Ann"\n"2",2.25,31,"Bo"\n"3",4,42,"Cy"',
    "pandas index": ",mass,age,name\n0,1.5,20,Ann\n1,2.25,31,Bo\n2,4,42,Cy",
    "printed": "   mass  age name\n0  1.50   20  Ann\n1  2.25   31   Bo\n2  4.00   42   Cy",
    "empty column": PLAIN.replace("name\n", "name,remarks\n"),
    "footnote": PLAIN + "Source: us,,\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    table = parse_table(FORMS[form])
    assert table.names == ("mass", "age", "name")
    assert [column.tolist() for column in table.columns] == [
        [1.5, 2.25, 4],
        [20, 31, 42],
        ["Ann", "Bo", "Cy"],
    ]


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("1\n2\n3", None, [1, 2, 3]),
        ("0\n0.5\n1.5", None, [0, 0.5, 1.5]),
        ("Body mass, g\n1.5\n2.5\n3", "Body mass, g", [1.5, 2.5, 3]),
        ("x\n1,5\n2,5\n3,5", "x", [1.5, 2.5, 3.5]),
        ("x\n1,5\n2,5", "x", [1.5, 2.5]),
        ("1,25e-3\n2,5e-3\n3,5e-3", None, [1.25e-3, 2.5e-3, 3.5e-3]),
        ("Results, 2024\n\nx,y\n1,2\n3,4", "x", [1, 3]),
        ("a,1\n\nb,2\nc,3", None, [1, 2, 3]),
        ("1,5\n2\n3,25", None, [1.5, 2, 3.25]),
        ("x,y\n1,5\n2,5\n3,5", "x", [1, 2, 3]),
        ("x,y\nNA,1\n,2\n#N/A,3\n-,4\n5,5", "x", [np.nan] * 4 + [5]),
        ("name,x\na,\nb,2\nc,", "x", [np.nan, 2, np.nan]),
        ('x,y\n"1,234",1\n987,2', "x", [1234, 987]),
        ('x,y\n"1,234",1.5\n2,2', "x", [1234, 2]),
        ('x,y\n"12,34,567",1\n2,2', "x", [1234567, 2]),
        ("x;y\n1.234;1,5\n2;2", "x", [1234, 2]),
        ("x;y\n1.234;1\n2;2", "x", [1.234, 2]),
        ("x\n5%\n12.5 %", "x", [0.05, 0.125]),
        ('x,y\n"$1,200.50",a\n-€3,b', "x", [1200.5, -3]),
        ("city,x\nNew York 1,5\nSan Jose 2,6", "x", [5, 6]),
        ("name x\na 1,5\nb 2,5", "x", [1.5, 2.5]),
        ('x,note\n1,5" pipe\n2,"two\nlines"', "x", [1, 2]),
        ("x,note\n1,a;b\n2,c;d", "x", [1, 2]),
        ("x,x\n1,2", "x (2)", [2]),
        ("name,x\na,1\nb,2\nTotal,3", "x", [1, 2]),
        ("name,x\nmode,1\nmedian,2\nmean,7", "x", [1, 2, 7]),
        ("country,2019,2020\nFrance,1,2\nItaly,3,4", "2019", [1, 3]),
        ("id,10,20\n1,1.5,2.5\n2,3.5,4.5", "10", [1.5, 3.5]),
        (pd.DataFrame([[0.5, 1], [2, 3.5]]).to_csv(index=False), "1", [1, 3.5]),
        (pd.DataFrame([[5, 1], [2, 3]]).to_csv(), "1", [1, 3]),
        (pd.Series([0.5, 2]).to_csv(), None, [0.5, 2]),
        (str(pd.Series([0.5, 2, 3], name="x")), None, [0.5, 2, 3]),
    ],
)
def test_columns(text, name, values):
    np.testing.assert_array_equal(parse_table(text).column(name), values)


@pytest.mark.parametrize("cell", ["2x", "<0.1", "#DIV/0!", "inf", "1.2.3", "(5)"])
@pytest.mark.parametrize("row", [0, 1, 3])
@pytest.mark.parametrize("others", ["", ",7"])
def test_a_stray_cell_does_not_turn_numbers_into_text(cell, row, others):
    cells = ["1.5", "2.5", "3.5", "4.5"]
    cells[row] = cell
    text = "\n".join([f"x{others and ',y'}", *(each + others for each in cells)])
    with pytest.raises(InputError, match=f"line {row + 2}") as caught:
        parse_table(text).column("x")
    assert caught.value.cell == (row, 0)


def test_a_stray_cell_leaves_other_columns_usable():
    table = parse_table("x,y\n1,4\noops,5\n3,6")
    assert table.numeric_names == ("x", "y")
    assert table.column("y").tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n1,2\n3,4,5\n6,7", "line 3 has 3 cells"),
        ("x,y\n1,5,2,5\n3,5,4,5", "line 2 has 4 cells"),
        ("x y z\n1 2 3\n4 5\n6 7 8", "line 3 has 2 cells"),
        ("x y\n1 2\n3 4 5\n6 7", "line 3 has 3 cells"),
        ("x\ty\n1,234\t1\n2,345\t2", "ambiguous"),
        ("x;y\n1.234;1\n567;2", "ambiguous"),
        ("0,1,2\n4,5,6\n7,8,9", "ambiguous"),
        ("0\n0.53\n1.2\n7.0", "ambiguous"),
    ],
)
def test_ambiguity_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        table = parse_table(text)
        table.column(table.names[0])


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", "."), ("\t", ",")])
@pytest.mark.parametrize("odd", ["plain", "two\nlines", 'a "b"'])
def test_long_tables_keep_every_bit(separator, decimal, odd):
    generator = np.random.default_rng(1)
    frame = pd.DataFrame({"x": generator.normal(size=1000) * 10.0 ** generator.integers(-20, 20, 1000)})
    frame["name"], frame["y"] = ["word"] * 700 + [odd] * 300, np.arange(1000) / 8
    table = parse_table(frame.to_csv(sep=separator, decimal=decimal, index=False))
    assert [column.tolist() for column in table.columns] == [frame[name].tolist() for name in frame]


def test_a_fault_far_down_is_placed_on_its_line():
    lines = ["x,y", *["1,2.5"] * 500, "", *["1,2.5"] * 500, "1,oops", "1,2.5"]
    with pytest.raises(InputError, match="line 1003"):
        parse_table("\n".join(lines)).column("y")


@pytest.mark.parametrize(
    ("name", "measure", "shape", "ends"),
    [
        ("iris.csv", np.cov, (4, 150), [0.02383509, 4.22824171]),
        ("mtcars.csv", np.corrcoef, (11, 32), [0.02204440601, 6.608400253]),
    ],
)
def test_public_tables(public_data, name, measure, shape, ends):
    table = read_table(public_data / name)
    values = np.array([table.column(name) for name in table.numeric_names])
    assert values.shape == shape
    assert np.linalg.eigvalsh(measure(values))[[0, -1]] == pytest.approx(ends, rel=1e-6)


PIECES = [
    *"012,;\t\n\n \"[]().-#%|eD'x",
    "1.5",
    "1,234",
    "NA",
    "...",
    "[,1]",
    "[1,]",
    "[1] ",
    "sep=",
    "\ud800",
]
PIECES += ["Columns 1 through 2\n", "1.0e+03 *\n", "array(", "c(", "Total", "\r", "\0", "−", "   ", "inf"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_a_result_or_an_input_error(text):
    with contextlib.suppress(InputError):
        matrix = parse_matrix(text)
        assert matrix.values.size and np.isfinite(matrix.values).all()
        assert len(matrix.row_labels) in (0, matrix.values.shape[0])
        assert len(matrix.column_labels) in (0, matrix.values.shape[1])
    with contextlib.suppress(InputError):
        table = parse_table(text)
        assert {len(column) for column in table.columns} == {table.row_count}


@pytest.mark.parametrize(("last", "rows"), [("7.5", 3), ("7.6", 4)])
def test_a_total_without_a_label_is_not_an_observation(last, rows):
    assert parse_table(f"name,mass\na,1.5\nb,2.5\nc,3.5\n,{last}\n").row_count == rows
