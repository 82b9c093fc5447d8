import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcstudio.api import Data, DataTable, InputError, Matrix, Parameters, SquareMatrix, Vector
from mcstudio.files.tables import parse_table
from mcstudio.study.files import read_study, study_bytes, write_study

STUDY = 'title = "Größe – µ"\r\nestimator = "pi"\r\n'
AWKWARD = ["=1+1", "0", "NA", 'a "b", c\\', "身長\n2"]


class Inner(Parameters):
    data: Data


class Fields(Parameters):
    matrix: SquareMatrix | None = None
    vector: Vector | None = None
    inputs: dict[str, Inner] = {}


def round_trip(folder, **values):
    write_study(folder / "study.toml", {"parameters": values})
    return Fields.parse(read_study(folder / "study.toml")["parameters"], folder)


def numbers(*shape):
    generator = np.random.default_rng(1)
    return generator.normal(size=shape) * 10.0 ** generator.integers(-300, 300, shape)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_studies_from_windows_editors(encoding, tmp_path):
    (tmp_path / "s.toml").write_bytes(STUDY.encode(encoding))
    assert read_study(tmp_path / "s.toml") == {"title": "Größe – µ", "estimator": "pi"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r'matrix = "C:\Users\me\m.csv"', "single quotes"),
        ("method = “published”", "straight quotes"),
        ("method = published", "in quotes"),
        ("tolerance = 0,5", "decimal point"),
        ("tolerance = .5", "both sides"),
        ("standardise = True", "lower case"),
        ("matrix = [[1, 2]", "[[1, 2]"),
    ],
)
def test_a_syntax_error_names_the_line_and_the_cure(line, words, tmp_path):
    (tmp_path / "s.toml").write_bytes((STUDY + line).encode())
    with pytest.raises(InputError, match="line 3") as caught:
        read_study(tmp_path / "s.toml")
    assert words in caught.value.message


@pytest.mark.parametrize("content", [b"a = " + b"[" * 5000, b"a = " + b"9" * 5000, bytes(range(256))])
def test_nonsense_is_an_input_error(content, tmp_path):
    (tmp_path / "s.toml").write_bytes(content)
    with pytest.raises(InputError):
        read_study(tmp_path / "s.toml")


@pytest.mark.parametrize("size", [1, 5, 60])
def test_matrices_come_back_bit_for_bit(size, tmp_path):
    labels = tuple((AWKWARD * 12)[:size])
    matrix, vector = Matrix(numbers(size, size), labels, labels[::-1]), Matrix(numbers(size, 1), labels)
    back = round_trip(tmp_path, matrix=matrix, vector=vector)
    for before, after in ((matrix, back.matrix), (vector, back.vector)):
        assert after.values.tobytes() == before.values.tobytes()
        assert (after.row_labels, after.column_labels) == (before.row_labels, before.column_labels)
    assert len(list(tmp_path.iterdir())) == (2 if size == 60 else 1)


@pytest.mark.parametrize("repeats", [1, 400])
@pytest.mark.parametrize("labelled", [False, True])
def test_nested_tables_come_back_bit_for_bit(repeats, labelled, tmp_path):
    values = np.append(numbers(5 * repeats - 1), np.nan)
    text = np.array(AWKWARD * repeats, dtype=object)
    table = DataTable(("values", "file", "0"), (values, text, -values), tuple(text) if labelled else ())
    back = round_trip(tmp_path, inputs={"A": {"data": table}}).inputs["A"].data
    assert (back.names, back.row_labels) == (table.names, table.row_labels)
    for before, after in zip(table.columns, back.columns, strict=True):
        np.testing.assert_array_equal(after, before)


@pytest.mark.parametrize("repeats", [1, 700])
def test_a_faulty_column_is_still_faulty_when_read_back(repeats, tmp_path):
    table = parse_table("x;y\n" + "1,5;1\n2,5;2\n" * repeats + "oops;3")
    back = round_trip(tmp_path, inputs={"A": {"data": table}}).inputs["A"].data
    with pytest.raises(InputError, match="oops"):
        back.column("x")


def test_a_file_in_the_way_is_left_alone(tmp_path):
    matrix = Matrix(numbers(60, 60))
    round_trip(tmp_path, matrix=matrix)
    round_trip(tmp_path, matrix=matrix)
    (beside,) = tmp_path.glob("*.npy")
    beside.write_text("mine")
    np.testing.assert_array_equal(round_trip(tmp_path, matrix=matrix).matrix.values, matrix.values)
    assert beside.read_text() == "mine"


VALUES = st.recursive(
    st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text(max_size=3), VALUES, max_size=4))
def test_any_plain_data_comes_back_in_the_same_order(parameters):
    assert repr(tomllib.loads(study_bytes({"parameters": parameters}).decode())) == repr(
        {"parameters": parameters}
    )
