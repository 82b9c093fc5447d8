from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcstudio.api import Estimate
from mcstudio.core.formatting import number, plus_minus, rounded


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
