"""What a study of `optimise` may set."""

from typing import Literal

from mcstudio.api import Parameters, parameter
from mcstudio.formula import BoundsField, ConditionField, FormulaField


class OptimiseParameters(Parameters):
    formula: FormulaField = parameter(help="The function to make least or greatest.")
    bounds: BoundsField = parameter(help="The range of each variable. An end may be -inf or inf.")
    region: ConditionField | None = parameter(None, help="A condition that the point must meet.")
    goal: Literal["min", "max"] = parameter("min", help="Whether to seek the least or the greatest value.")
    method: Literal["evolution", "annealing", "random"] = parameter(
        "evolution",
        help="evolution: adaptive differential evolution, the strongest. annealing: simulated annealing. "
        "random: pure random search.",
    )
    target: float | None = parameter(None, help="End the run once a value at least this good is found.")
