import pytest

import mcstudio
from mcstudio.api import InputError

pytestmark = pytest.mark.parametrize("estimator", ["integral", "density", "optimise"])


def run(estimator, formula, *names):
    parameters = {"formula": formula, "bounds": {name: [1, 5] for name in names}}
    return mcstudio.run(
        {"estimator": estimator, "seed": 1, "stop": {"samples": 512}, "parameters": parameters}
    )


@pytest.mark.parametrize(("extra", "is_slip"), [("X1", True), ("x_1", True), ("y", False)])
def test_a_bounded_variable_that_no_formula_uses_is_named(estimator, extra, is_slip):
    report = run(estimator, "x1^2", "x1", extra)
    assert any(f"No formula uses {extra}." in note for note in report.notes)
    assert any(f"'{extra}' has bounds, but the formula uses 'x1'" in w for w in report.warnings) == is_slip


def test_variables_in_use_get_no_remark_whatever_their_names(estimator):
    report = run(estimator, "x + X + e", "x", "X", "e")
    assert "formula uses" not in " ".join([*report.notes, *report.warnings])


def test_missing_bounds_point_at_those_that_are_unused(estimator):
    with pytest.raises(InputError, match=r"'x' needs bounds.*No formula uses X: is a name misspelled"):
        run(estimator, "x^2", "X")
