import subprocess
import sys

import numpy as np
import pytest

from mcstudio.api import Data, InputError, Matrix, Parameters, SquareMatrix, SymmetricMatrix, Vector


class Fields(Parameters):
    symmetric: SymmetricMatrix | None = None
    square: SquareMatrix | None = None
    vector: Vector | None = None
    data: Data | None = None


def parsed(field, value, folder=None):
    return getattr(Fields.parse({field: value}, folder), field)


def refusal(field, value, folder=None):
    with pytest.raises(InputError) as caught:
        parsed(field, value, folder)
    assert caught.value.field == field
    return caught.value


@pytest.mark.parametrize(
    "value",
    [
        [[1, -2.5], [-2.5, 300]],
        [["1", "−2.5"], [" -2,5 ", "3D2"]],
        np.array([[1, -2.5], [-2.5, 300]], dtype=np.float32),
        Matrix(np.array([[1, -2.5], [-2.5, 300]])),
        {"values": [[1, -2.5], [-2.5, 300]], "labels": ["a", "b"]},
        "inner/m.csv",
        "inner\\m.csv",
        {"file": "inner/m.csv"},
    ],
)
def test_every_form_gives_the_same_matrix(value, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/m.csv").write_text("1,-2.5\n-2.5,300\n")
    assert parsed("symmetric", value, tmp_path).values.tolist() == [[1, -2.5], [-2.5, 300]]


def test_inline_numbers_need_no_heavy_import():
    script = """if True:
        import sys
        from mcstudio.api import Data, Parameters, SymmetricMatrix
        class P(Parameters):
            matrix: SymmetricMatrix
            data: Data
        P.parse({"matrix": [[1, "2"], [2, 3]], "data": {"x": [1], "name": ["a"]}})
        print([name for name in ("polars", "numba", "charset_normalizer") if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_the_callers_array_is_copied():
    array = np.eye(2)
    matrix = parsed("symmetric", array)
    array[0, 0] = 5
    assert matrix.values[0, 0] == 1


@pytest.mark.parametrize(
    "cell", ["", "x", None, float("nan"), "inf", "1e999", "1_0", "1,234", [1], 1j, 10**400]
)
def test_a_bad_cell_is_named(cell):
    error = refusal("square", {"values": [[1, 2], [cell, 4]], "labels": ["a", "b"]})
    assert error.cell == (1, 0)
    assert "row 2 ('b'), column 1 ('a')" in error.message


@pytest.mark.parametrize("scale", [1e-300, 1e-6, 1, 1e12, 4e307])
def test_symmetry_is_judged_relative_to_scale(scale):
    values = parsed("symmetric", np.array([[1, 2], [2 + 1e-12, 3]]) * scale).values
    assert values[0, 1] == values[1, 0] == pytest.approx(2 * scale, rel=1e-11, abs=0)
    assert refusal("symmetric", np.array([[1, 2], [2.001, 3]]) * scale).cell == (0, 1)


def test_a_huge_variance_does_not_hide_a_small_asymmetry():
    error = refusal("symmetric", [[1e10, 0, 0], [0, 1, 0.5], [0, 0.6, 1]])
    assert "row 2, column 3 is 0.5, but row 3, column 2 is 0.6" in error.message


def test_rounding_noise_around_zero_is_symmetric():
    assert parsed("symmetric", [[0, 1e-17, 1], [-1e-17, 0, 1], [1, 1, 0]]).values[0, 1] == 0


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("square", [[1, 2, 3], [4, 5, 6]], "2 x 3"),
        ("square", [[1, 2], [3]], "Row 2 has 1 cells"),
        ("square", [], "no numbers"),
        ("square", [[]], "no numbers"),
        ("square", 5, "list"),
        ("square", np.zeros((1001, 1001)), "limit is 1,000"),
        ("square", np.zeros((2, 2, 2)), "3 dimensions"),
        ("square", {"valeus": [[1]]}, "Did you mean 'values'"),
        ("square", {"values": [[1]], "labels": ["a", "b"]}, "2 labels for 1"),
        ("square", "nowhere.csv", "nowhere.csv"),
        ("square", "data\new.csv", "backslash"),
        ("vector", [[1, 2], [3, 4]], "one row or one column"),
        ("data", {"a": [1, 2], "b": [1]}, "'b' has 1 values"),
        ("data", {"a": ["x", "y"]}, "no column of numbers"),
        ("data", {"a": []}, "no rows"),
        ("data", {}, "no rows"),
        ("data", [1, 2, "x"], "row 3"),
    ],
)
def test_refusals_name_the_cause(field, value, words):
    assert words in refusal(field, value).message


@pytest.mark.parametrize("values", [[1, 2], [[1, 2]], [[1], [2]]])
def test_a_vector_is_a_labelled_column(values):
    vector = parsed("vector", {"values": values, "labels": ["a", "b"]})
    assert (vector.values.tolist(), vector.row_labels) == ([[1], [2]], ("a", "b"))


def test_data_by_rows_and_by_columns():
    by_rows = parsed("data", {"values": [[1, "a"], ["NA", "b"]], "labels": ["values", "file"]})
    by_columns = parsed("data", {"values": [1, None], "file": ["a", "b"]})
    for table in (by_rows, by_columns):
        assert (table.names, table.numeric_names, table.row_count) == (("values", "file"), ("values",), 2)
        np.testing.assert_array_equal(table.column(None), [1, np.nan])


@pytest.mark.parametrize(
    ("name", "words"),
    [(None, "2 columns"), ("mas", "Did you mean 'mass'"), ("name", "holds text"), ("age", "row 2, column 3")],
)
def test_asking_for_an_unusable_column(name, words):
    table = parsed("data", {"mass": [1, 2, 3], "name": ["a", "b", "c"], "age": [1, "2x", 3]})
    assert table.numeric_names == ("mass", "age")
    with pytest.raises(InputError, match=words):
        table.column(name)
