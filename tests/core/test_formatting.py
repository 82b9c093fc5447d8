from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcstudio.api import Estimate, Table
from mcstudio.core.formatting import number, plus_minus, rounded, table_row


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (3.14092, 0.00321, "3.1409 ± 0.0032"),
        (1234.5, 99.7, "1230 ± 100"),
        (1e9 + 0.00012, 0.00003, "1000000000.000120 ± 0.000030"),
        (1.2345e-30, 2.1e-33, "1.2345e-30 ± 2.1e-33"),
        (4.6e12, 3.3e9, "4.6000e12 ± 3.3e9"),
        (-0.00001, 0.02, "0.000 ± 0.020"),
        (2.0, 0.0, "2 ± 0"),
        (0.5, None, "0.5"),
        (float("nan"), 1.0, "– ± 1.0"),
    ],
)
def test_a_value_keeps_the_digits_that_its_error_supports(value, error, text):
    assert plus_minus(value, error) == text


@given(st.floats(-1e300, 1e300), st.floats(1e-300, 1e300))
def test_a_rounded_interval_contains_the_exact_one(value, width):
    low, high = value - width, value + width
    shown = rounded(Estimate("x", value, low, high)).interval.strip("[]").split(", ")
    if low < high:
        assert Decimal(shown[0]) <= Decimal(repr(low))
        assert Decimal(repr(high)) <= Decimal(shown[1])


@pytest.mark.parametrize(
    ("value", "text"),
    [(100000.05, "100000.05"), (1 / 3, "0.333333"), (1e9 + 1 / 3, "1000000000.333"), (7.0, "7")],
)
def test_a_table_cell_does_not_lose_what_tells_it_from_a_round_number(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("row", "errors", "texts"),
    [
        ((1e7 + 2.8e-5, 1e7 + 3.2e-5), (), ["10000000.0000280", "10000000.0000320"]),
        ((12345678.91234567, 1e-5), (("a", "b"),), ["12345678.912346", "1e-05"]),
        ((10000000.00003, 0.0), (("a", "b"),), ["10000000.00003", "0"]),
        ((1 / 3, 0.01), (("a", "b"),), ["0.333333", "0.01"]),
        ((0.5**0.5, 1 / 2**0.5), (), ["0.707107", "0.707107"]),
        ((float("nan"), None), (("a", "b"),), ["–", "–"]),
    ],
)
def test_a_row_has_digits_enough_for_its_errors_and_differences(row, errors, texts):
    assert table_row(Table("t", ("a", "b"), (row,), errors=errors), 0) == texts
