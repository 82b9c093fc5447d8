"""Parameter types that take text and give parsed formulas, distributions and bounds."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import PlainValidator

from mcstudio.api.parameters import Editor
from mcstudio.core.errors import InputError
from mcstudio.formula.distributions.distribution import Distribution
from mcstudio.formula.language.formulas import Formula, Formulas, FormulasWithUnits, Parsed

T = TypeVar("T", bound=Parsed)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _parsed(kind: type[T], value: Any, example: str) -> T:
    if isinstance(value, kind):
        return value
    if isinstance(value, str) or _is_number(value):
        return kind.parse(str(value))
    raise InputError(f'Must be text, such as "{example}".')


def _formula(value: Any) -> Formula:
    return _parsed(Formula, value, "x^2 + 1")


def _condition(value: Any) -> Formula:
    formula = _parsed(Formula, value, "x^2 + y^2 <= 1")
    if not formula.is_condition:
        raise InputError("A condition is needed, such as x^2 + y^2 <= 1.", position=0)
    return formula


def _lines(value: Any, kind: type[Formulas]) -> Formulas:
    if isinstance(value, list | tuple) and all(isinstance(line, str) for line in value):
        value = "\n".join(value)
    return _parsed(kind, value.text if isinstance(value, Formulas) else value, "Y = A + B")


def _formulas(value: Any) -> Formulas:
    return _lines(value, Formulas)


def _formulas_with_units(value: Any) -> Formulas:
    return _lines(value, FormulasWithUnits)


def _distribution(value: Any) -> Distribution:
    if isinstance(value, list | tuple | np.ndarray):
        present = [cell for cell in value if cell is not np.ma.masked]
        if all(map(_is_number, present)):
            return Distribution.of_data(present)
    return _parsed(Distribution, value, "normal(mean=0, sd=1)")


def _distribution_without_units(value: Any) -> Distribution:
    if (found := _distribution(value)).unit:
        raise InputError(f"Only plain numbers can be used here, so leave out the unit {found.unit}.")
    return found


def constant(value: Any) -> float:
    """A number, or a formula without variables such as "2*pi" or "-inf". It is never NaN."""
    is_plain = isinstance(value, float) or (_is_number(value) and abs(value) < 1e308)
    number = float(value) if is_plain else _parsed(Formula, value, "2*pi").number()
    if math.isnan(number):
        raise InputError(f"{value} is undefined.", position=0)
    return number


def _range(ends: Any) -> tuple[float, float]:
    if not isinstance(ends, list | tuple | np.ndarray) or len(ends) != 2:
        raise InputError("Give the two ends, as in [0, 1].")
    if any(isinstance(end, str) and not end.strip() for end in ends):
        raise InputError("Both ends are needed. Write -inf or inf where there is no limit.")
    low, high = map(constant, ends)
    if not low < high:
        raise InputError(f"The lower end, {low:g}, must be below the upper end, {high:g}.")
    return low, high


def _bounds(value: Any) -> dict[str, tuple[float, float]]:
    if not isinstance(value, Mapping):
        raise InputError("Give a range for each variable, as in {x = [0, 1], y = [0, inf]}.")
    bounds = {}
    for name, ends in value.items():
        try:
            bounds[str(name)] = _range(ends)
        except InputError as error:
            raise error.within(str(name)) from None
    return bounds


FormulaField = Annotated[Formula, PlainValidator(_formula), Editor("formula")]
ConditionField = Annotated[Formula, PlainValidator(_condition), Editor("formula")]
FormulasField = Annotated[Formulas, PlainValidator(_formulas), Editor("formulas")]
FormulasWithUnitsField = Annotated[Formulas, PlainValidator(_formulas_with_units), Editor("formulas")]
DistributionField = Annotated[
    Distribution, PlainValidator(_distribution_without_units), Editor("distribution")
]
DistributionWithUnitsField = Annotated[Distribution, PlainValidator(_distribution), Editor("distribution")]
BoundsField = Annotated[
    dict[str, tuple[float, float]],
    PlainValidator(_bounds),
    Editor("bounds", names_from=("formula", "region")),
]
