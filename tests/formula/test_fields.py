import math

import pytest

from mcstudio.api import InputError, Parameters
from mcstudio.formula import BoundsField, ConditionField, DistributionField, FormulaField, FormulasField


class Everything(Parameters):
    formula: FormulaField = 1
    region: ConditionField | None = None
    formulas: FormulasField = ("A = B", "B = 2")
    inputs: dict[str, DistributionField] | None = None
    bounds: BoundsField | None = None


def test_plain_data_makes_the_round_trip():
    given = {
        "region": "x < 1",
        "inputs": {"a": "t(3)", "b": 2.5, "c": [1, 2]},
        "bounds": {"x": ["-pi", math.inf], "y": ["-inf", 1e-3]},
    }
    parsed = Everything.parse(given)
    assert parsed.bounds == {"x": (-math.pi, math.inf), "y": (-math.inf, 0.001)}
    assert parsed.formulas.outputs == ("A", "B")
    assert [each.mean for each in parsed.inputs.values()] == [0, 2.5, 1.5]
    assert Everything.parse(parsed.plain()).plain() == parsed.plain()


@pytest.mark.parametrize(
    ("given", "field", "advice"),
    [
        ({"formula": "1 +"}, "formula", "value is needed"),
        ({"formula": True}, "formula", "text"),
        ({"region": "x + 1"}, "region", "condition"),
        ({"inputs": {"a": "lognormal(1, 2)"}}, "inputs.a", "ambiguous"),
        ({"inputs": {"a": []}}, "inputs.a", "one or more"),
        ({"bounds": [0, 1]}, "bounds", "each variable"),
        ({"bounds": {"x": [1, 0]}}, "bounds.x", "below"),
        ({"bounds": {"x": [0]}}, "bounds.x", "two ends"),
        ({"bounds": {"x": [0, ""]}}, "bounds.x", "Both ends"),
        ({"bounds": {"x": [0, math.nan]}}, "bounds.x", "nan"),
        ({"bounds": {"x": [0, "y"]}}, "bounds.x", "'y'"),
    ],
)
def test_refusals_name_the_field(given, field, advice):
    with pytest.raises(InputError, match=advice) as caught:
        Everything.parse(given)
    assert caught.value.field == field
