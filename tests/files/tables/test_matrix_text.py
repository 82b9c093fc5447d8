import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mcstudio.api import InputError
from mcstudio.files.reading import decode
from mcstudio.files.tables import parse_matrix, read_matrix

EXPECTED = [[1.5, -2, 300], [-2, 4.25, 0.5], [300, 0.5, 6]]
PLAIN = "1.5,-2,300\n-2,4.25,0.5\n300,0.5,6\n"
LABELLED = ",a,b,c\na,1.5,-2,300\nb,-2,4.25,0.5\nc,300,0.5,6\n"
ABC = ("a", "b", "c")

UNLABELLED_FORMS = {
    "commas": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "spaces": PLAIN.replace(",", "   "),
    "comma and space": PLAIN.replace(",", ", "),
    "comma and tab": PLAIN.replace(",", ",\t"),
    "semicolons": PLAIN.replace(",", ";"),
    "semicolons, decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs, decimal commas": PLAIN.replace(",", "\t").replace(".", ","),
    "spaces, decimal commas": PLAIN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": '"1,5",-2,300\n-2,"4,25","0,5"\n300,"0,5",6',
    "declared separator": "sep=;\n" + PLAIN.replace(",", ";"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "doubled carriage returns": PLAIN.replace("\n", "\r\r\n"),
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "empty rows": "\n\n" + PLAIN.replace("\n", "\n,,\n \n"),
    "empty first column": "".join(f",{line}\n" for line in PLAIN.split()),
    "Unicode minus": PLAIN.replace("-", "−"),
    "Fortran": PLAIN.replace("300", "0.3D+03"),
    "title": "Stiffness matrix\n" + PLAIN,
    "padded title": "Stiffness,,\n,,\n" + PLAIN,
    "title with a comma": "Stiffness, in N/m\n" + PLAIN,
    "numbered title": "Table 1\n" + PLAIN.replace(",", " "),
    "comments": "# 3 by 3\n# made on 2 May\n" + PLAIN.replace(",", " ") + "# end\n",
    "footnote": PLAIN + "\nSource: our own tests\n",
    "code fence": f"```csv\n{PLAIN}```\n",
    "lower": "1.5\n-2 4.25\n300 0.5 6",
    "lower, padded": "1.5,,\n-2,4.25,\n300,0.5,6",
    "lower, NA": "1.5 NA NA\n-2 4.25 NA\n300 0.5 6",
    "lower, decimal commas": "1,5\n-2;4,25\n300;0,5;6",
    "upper": "1.5,-2,300\n,4.25,0.5\n,,6",
    "upper, aligned": "1.5   -2 300\n    4.25 0.5\n           6",
    "NumPy print": str(np.array(EXPECTED)),
    "NumPy repr": repr(np.array(EXPECTED, dtype=np.float32)),
    "NumPy session": f">>> A\n{np.array(EXPECTED)!r}\n>>> ",
    "NumPy scalars": str([list(row) for row in np.array(EXPECTED)]),
    "Python": f"A = np.array({EXPECTED})",
    "Mathematica": str(EXPECTED).replace("[", "{").replace("]", "}"),
    "MATLAB": "A = [1.5 -2 300; -2 4.25 .5; 300 .5 6];",
    "MATLAB lines": "A = [ % stiffness\n 1.5, -2, 300\n -2, 4.25, .5\n 300, .5, 6\n]",
    "MATLAB continued": "[1.5 -2 ...\n 300; -2 4.25 .5; 300 .5 6]'",
    "MATLAB bare": "1.5 -2 300; -2 4.25 .5; 300 .5 6",
    "MATLAB output": ">> A\n\nA =\n\n    1.5000   -2.0000  300.0000\n   -2.0000    4.2500    0.5000\n"
    "  300.0000    0.5000    6.0000\n",
    "MATLAB scaled blocks": "A =\n\n   1.0e+02 *\n\n  Columns 1 through 2\n\n    0.0150   -0.0200\n"
    "   -0.0200    0.0425\n    3.0000    0.0050\n\n  Column 3\n\n    3.0000\n    0.0050\n    0.0600\n",
    "R": "> A\n      [,1]  [,2]  [,3]\n"
    "[1,]   1.5 -2.00 300.0\n[2,]  -2.0  4.25   0.5\n[3,] 300.0  0.50   6.0",
    "R wrapped": "[,1]  [,2]\n[1,]   1.5 -2.00\n[2,]  -2.0  4.25\n[3,] 300.0  0.50\n"
    "      [,3]\n[1,] 300.0\n[2,]   0.5\n[3,]   6.0",
}
FRAME = pd.DataFrame(EXPECTED, index=ABC, columns=ABC)
LABELLED_FORMS = {
    "pandas": LABELLED,
    "totals": LABELLED + "Total,299.5,2.75,306.5",
    "named corner": "name" + LABELLED,
    "R write.table": '"a" "b" "c"\n"a" 1.5 -2 300\n"b" -2 4.25 0.5\n"c" 300 0.5 6\n',
    "R write.csv2": LABELLED.replace(",", ";").replace(".", ","),
    "title and details": "Covariances, 2024\nn,150\n\n" + LABELLED,
    "lower": "Covariances\n,a,b,c\na,1.5\nb,-2,4.25\nc,300,0.5,6",
    "lower, spaces": "  a b c\na 1.5\nb -2 4.25\nc 300 0.5 6",
    "pandas print": str(FRAME),
    "pandas print, stripped": str(FRAME).strip(),
    "pandas print, wrapped": FRAME.to_string(line_width=16),
    "R wrapped": "      a     b\na   1.5 -2.00\nb  -2.0  4.25\nc 300.0  0.50\n"
    "      c\na 300.0\nb   0.5\nc   6.0",
    "Markdown": "| | a | b | c |\n|--|--:|---|---|\n| a | 1.5 | -2 | 300 |\n|b|-2|4.25|0.5|\n|c|300|0.5|6|",
}


@pytest.mark.parametrize("form", UNLABELLED_FORMS)
def test_unlabelled_forms(form):
    matrix = parse_matrix(UNLABELLED_FORMS[form])
    assert (matrix.values.tolist(), matrix.row_labels, matrix.column_labels) == (EXPECTED, (), ())


@pytest.mark.parametrize("form", LABELLED_FORMS)
def test_labelled_forms(form):
    matrix = parse_matrix(LABELLED_FORMS[form])
    assert (matrix.values.tolist(), matrix.row_labels, matrix.column_labels) == (EXPECTED, ABC, ABC)


@pytest.mark.parametrize("labels", [[0, 1, 2], [1, 2, 3], [2019, 2020, 2022], ["1", "x", "3"]])
def test_labels_that_look_like_numbers(labels):
    frame = pd.DataFrame(EXPECTED, index=labels, columns=labels)
    for text in (frame.to_csv(), frame.to_csv(sep="\t"), str(frame), frame.rename_axis("id").to_csv()):
        matrix = parse_matrix(text)
        assert (matrix.values.tolist(), matrix.column_labels) == (EXPECTED, tuple(map(str, labels))), text


def test_default_pandas_labels_on_one_side():
    frame = pd.DataFrame(EXPECTED)
    for text in (frame.to_csv(index=False), frame.to_csv(header=False), str(frame).strip()):
        assert parse_matrix(text).values.tolist() == EXPECTED


def test_row_names_with_spaces_and_digits():
    frame = pd.DataFrame(EXPECTED, index=["Fiat 128", "Merc 450 SE", "Valiant"], columns=ABC)
    matrix = parse_matrix(str(frame))
    assert (matrix.values.tolist(), matrix.row_labels) == (EXPECTED, tuple(frame.index))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("7", [[7]]),
        ("0,1\n1,0", [[0, 1], [1, 0]]),
        ("0 1 2\n1 2 3\n2 3 4", [[0, 1, 2], [1, 2, 3], [2, 3, 4]]),
        ("My matrix\n1 2 3\n2 4 5\n3 5 6", [[1, 2, 3], [2, 4, 5], [3, 5, 6]]),
        ("1\n2 3", [[1, 2], [2, 3]]),
        ("1,2,3", [[1, 2, 3]]),
        ("0\n1\n2", [[0], [1], [2]]),
        ("b\n1,5\n2,5\n3,5", [[1.5], [2.5], [3.5]]),
        ("x,1\ny,2", [[1], [2]]),
        ("c(1, 2)", [[1], [2]]),
        ("[1] 5 6\n[3] 7", [[5], [6], [7]]),
        (str(np.arange(50.0)), [[index] for index in range(50)]),
        (repr(np.arange(50.0)), [[index] for index in range(50)]),
        (str(np.arange(80.0).reshape(2, 40)), np.arange(80).reshape(2, 40).tolist()),
        ("11,834;6,947\n6,947;9,364", [[11.834, 6.947], [6.947, 9.364]]),
        ("1.234,5;2.000\n2.000;7,5", [[1234.5, 2000], [2000, 7.5]]),
        ("1,234.5\t2,000\n2,000\t7.5", [[1234.5, 2000], [2000, 7.5]]),
        ("1 234,5;2\xa0000\n2'000;7,5", [[1234.5, 2000], [2000, 7.5]]),
    ],
)
def test_small_cases(text, values):
    assert parse_matrix(text).values.tolist() == values


@pytest.mark.parametrize(
    ("text", "words", "cell"),
    [
        ("1,2,3\n2,,5\n3,5,6", "row 2, column 2 is blank", (1, 1)),
        (",2,3\n2,4,5\n3,5,6", "row 1, column 1 is blank", (0, 0)),
        ("x,2,3\n2,4,5\n3,5,6", "'x'", (0, 0)),
        ("1,x\n2,3", "'x'", (0, 1)),
        ("1,x,y\n2,4,5\n3,5,6", "'x'", (0, 1)),
        ("1,NaN\n2,3", "'NaN'", (0, 1)),
        ("1,2\n2,", "blank", (1, 1)),
        ("1,2\n2,inf", "'inf'", (1, 1)),
        ("1 2 3\n2 4\n3 5 6", "That row has 2 cells", (1, 2)),
        ("1 2 3\n2 4 5\nx y z", "'x'", (2, 0)),
        (LABELLED.replace("4.25", "4.2.5"), "row 2 ('b'), column 2 ('b') on line 3", (1, 1)),
        ("1,234\t2\n2\t3", "ambiguous", (0, 0)),
        ("[[1, 2], [3]]", "Row 2 has 1 cells", (1, 1)),
        ("[[1, 2], [3, x]]", "'x'", (1, 1)),
        ("[[nan, x], [3, 4]]", "'nan'", (0, 0)),
        ("[[1, 2], [x, y]]", "'x'", (1, 0)),
        ("[[1, 2], [3, 4]", "brackets", None),
        ("[[[1]], [[2]]]", "two deep", None),
        (str(np.eye(40)), "leaves out", None),
        (repr(np.arange(2000)), "leaves out", None),
        (str(pd.DataFrame(np.eye(70))), "leaves out", None),
        ('  [,1]\n[1,] 1\n [ reached getOption("max.print") -- omitted 9 rows ]', "max.print", None),
        ("  Columns 3 through 4\n 1 2", "column 1", None),
        ('1,"2\n3,4', "Line 1 has a quote", None),
        (" \n", "empty", None),
        ("a,b\n", "no numbers", None),
    ],
)
def test_refusals_name_the_cause_and_the_cell(text, words, cell):
    with pytest.raises(InputError) as caught:
        parse_matrix(text)
    assert words in caught.value.message
    assert caught.value.cell == cell


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(encoding, tmp_path):
    (tmp_path / "m.csv").write_bytes(";Größe;año\r\nGröße;1,5;–2\r\naño;–2;3\r\n".encode(encoding))
    matrix = read_matrix(tmp_path / "m.csv")
    assert (matrix.values.tolist(), matrix.row_labels) == ([[1.5, -2], [-2, 3]], ("Größe", "año"))


@given(st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")))
@example("a,−2\n1/√n")
def test_valid_utf8_is_always_read_as_such(text):
    assert decode(text.encode()) == text


def test_a_triangle_that_outgrows_the_first_rows():
    values = np.add.outer(np.arange(350), np.arange(350)) + 0.5
    text = "\n".join(" ".join(map(str, row[: index + 1])) for index, row in enumerate(values))
    np.testing.assert_array_equal(parse_matrix(text).values, values)


@pytest.mark.parametrize(
    ("name", "size", "smallest", "largest"),
    [
        ("LFAT5.mtx", 14, 0.1499189349, 21452186.66),
        ("karate.mtx", 34, -4.487229194, 6.725697728),
        ("full_symmetric.mtx", 4, -19.61393971, 71.09700554),
        ("lund_a.mtx", 147, 80.03510931, 223854064.4),
        ("mtcars_cor_R.csv", 5, 0.09035093411, 4.037939558),
        ("stocks_cov.csv", 95, 2.080563051e-6, 3.988370245),
        ("wheaton_cov_lower.txt", 6, 2.685038442, 457.1028805),
    ],
)
def test_public_matrices(public_data, name, size, smallest, largest):
    eigenvalues = np.linalg.eigvalsh(read_matrix(public_data / name).values)
    assert len(eigenvalues) == size
    assert eigenvalues[[0, -1]] == pytest.approx([smallest, largest], rel=1e-7)
