"""What a study of `integral` may set."""

from typing import Any, Literal

import pydantic

from mcstudio.api import Parameters, parameter
from mcstudio.formula import BoundsField, ConditionField, FormulaField


class IntegralParameters(Parameters):
    formula: FormulaField = parameter(label="Integrand", help="The function to integrate, such as exp(-x^2).")
    bounds: BoundsField = parameter(label="Bounds", help="Each variable's range. An end may be inf or -inf.")
    region: ConditionField | None = parameter(
        None, label="Region", help="Optional. Integrate only where this holds, such as x^2 + y^2 <= 1."
    )
    method: Literal["auto", "mean", "hit-or-miss", "vegas"] = parameter(
        "auto",
        label="Method",
        help="auto: a pilot picks the method, and the design is sobol unless you choose another. "
        "mean: average the integrand. hit-or-miss: count points under it. "
        "vegas: gather points where it is large.",
    )
    exact: float | None = parameter(
        None,
        label="Known answer",
        help="Optional. Shown as the reference, and used only to plot the true error.",
        known_for=("formula", "bounds", "region"),
    )

    @pydantic.field_validator("region", mode="before")
    @classmethod
    def _blank_is_none(cls, value: Any) -> Any:
        return None if isinstance(value, str) and not value.strip() else value
