"""Parameter types for uncertain inputs, their correlations, and the outputs that are wanted."""

import re
from collections.abc import Collection, Mapping, Sized
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar, cast

import pydantic

from mcstudio.api import Data, Editor, InputError, Parameters
from mcstudio.formula import (
    DependentDistribution,
    Distribution,
    DistributionWithUnitsField,
    parse_input,
    unit_text,
    written_name,
)
from mcstudio.formula.distributions.calls import quantity
from mcstudio.toolkit.input_table import InputTable, tabled_inputs

MAX_INPUTS = 1000
MAX_PERCENTILES = 20
#: Fewer values than this are more likely to be repeated readings than a population.
FEW_VALUES = 30


def _unit(text: str | None) -> str | None:
    unit_text(text or "")
    return text


#: It is kept as it was typed.
UnitField = Annotated[str | None, pydantic.AfterValidator(_unit)]


def _sensitivity(given: Any) -> str:
    found = re.fullmatch(
        r"([-+]?\d*\.?\d+(?:[eE][-+]?\d{1,2})?)(?: +(.+))?", text := str(given).replace("−", "-")
    )
    if not found:
        raise InputError("It must be a number, which may have a unit, as in 0.01 mm/K.")
    unit_text(found[2] or "")
    return text


def _limit(given: Any, validate: pydantic.ValidatorFunctionWrapHandler) -> Any:
    return given if (found := quantity(given)) and found[1] else validate(given)


#: A number, or until the model is resolved, the text of one with a unit.
LimitField = Annotated[float | None, pydantic.WrapValidator(_limit)]


class InputDetails(Parameters):
    """What may be said of any input."""

    description: str | None = None
    #: Of its bare numbers.
    unit: UnitField = None
    #: What `sum` multiplies it by.
    sensitivity: Annotated[str, pydantic.BeforeValidator(_sensitivity)] | None = None


class StatedInput(InputDetails):
    """A distribution with more said of it."""

    distribution: DistributionWithUnitsField
    #: The degrees of freedom of its standard uncertainty.
    df: float | None = pydantic.Field(None, ge=1)
    #: How that was evaluated, for the budget. It is B unless given.
    type: Literal["A", "B"] | None = None

    @pydantic.model_validator(mode="after")
    def _one_df(self) -> Self:
        if self.df and self.distribution.family == "t" and self.df != self.distribution.arguments["df"]:
            raise InputError("A t distribution has its own degrees of freedom. Leave these empty.", "df")
        return self


class DependentInput(InputDetails):
    """An input whose arguments name other inputs or lines, with more said of it."""

    distribution: Annotated[
        DependentDistribution, pydantic.PlainValidator(lambda given: parse_input(str(given)))
    ]


class OutputDetails(Parameters):
    description: str | None = None
    unit: UnitField = None
    low_limit: LimitField = None
    high_limit: LimitField = None

    @pydantic.model_validator(mode="after")
    def _limits_in_order(self) -> Self:
        low, high = self.low_limit, self.high_limit
        if isinstance(low, float) and isinstance(high, float) and low >= high:
            raise InputError("The low limit must be below the high limit.", "low_limit")
        return self


class DataColumn(InputDetails):
    """An input that is drawn from a column of data."""

    data: Data
    column: str | None = None
    #: All paired inputs take the same row in a trial.
    paired: bool = False


class Readings(InputDetails):
    """An input that is the mean of repeated readings: a Type A evaluation."""

    readings: Data
    column: str | None = None
    #: Paired readings were taken together, a row at a time, which gives their correlations.
    paired: bool = False


FromTable = TypeVar("FromTable", DataColumn, Readings)
InputSource: TypeAlias = (
    Distribution | StatedInput | DependentDistribution | DependentInput | DataColumn | Readings
)
Correlation: TypeAlias = tuple[str, str, float]


def _source(value: Any, info: pydantic.ValidationInfo) -> InputSource:
    if isinstance(value, Distribution | DependentDistribution | InputDetails):
        return cast(InputSource, value)
    if isinstance(value, Mapping) and "distribution" in value:
        return _stated(value)
    if isinstance(value, Mapping) and "readings" in value:
        return _from_table(Readings, "readings", value, info.context or {})
    if isinstance(value, Mapping):
        return _from_table(DataColumn, "data", value, info.context or {})
    if isinstance(value, Sized) and not isinstance(value, str):
        if isinstance(value, list | tuple) and 0 < len(value) < FEW_VALUES:
            raise InputError(
                "Say what these values are: { readings = [...] } for the uncertainty of their mean, "
                "or { data = [...] } to draw one of them in each trial."
            )
        return DataColumn.parse({"data": value})
    return parse_input(str(value))


def _stated(value: Mapping[str, Any]) -> StatedInput | DependentInput:
    given, unit = value["distribution"], InputDetails.parse({"unit": value.get("unit")}).unit
    given = given.text if isinstance(given, Distribution) and given.unit else given
    try:
        given = parse_input(given, unit) if isinstance(given, str) else given
    except InputError as error:
        raise error.within("distribution") from None
    if not isinstance(given, DependentDistribution):
        return StatedInput.parse({**value, "distribution": given})
    if value.get("df") is not None:
        raise InputError("An input whose arguments depend on others cannot have degrees of freedom.", "df")
    return DependentInput.parse({key: each for key, each in value.items() if key not in ("df", "type")})


def _from_table(
    kind: type[FromTable], field: str, value: Mapping[str, Any], context: dict[str, Any]
) -> FromTable:
    """Inputs that name the same file share one reading of it."""
    tables, given = context.setdefault("tables", {}), value.get(field)
    key = given if isinstance(given, str) else id(given)
    if isinstance(given, Mapping) and isinstance(given.get("file"), str):
        key = repr(given)
    source = kind.parse({**value, field: tables[key]} if key in tables else value, context.get("folder"))
    tables[key] = getattr(source, field)
    return source


def _inputs(
    value: Any, validate: pydantic.ValidatorFunctionWrapHandler, info: pydantic.ValidationInfo
) -> Any:
    value = tabled_inputs(value, (info.context or {}).get("folder", Path()))
    if isinstance(value, InputTable):
        return InputTable(validate(value), value.notes, value.formula)
    return validate(value)


def _correlations(value: Any) -> list[Correlation]:
    usage = 'Write each correlation as two names and a number, as in [["A", "B", 0.9]].'
    if not isinstance(value, list | tuple):
        raise InputError(usage)
    correlations = []
    for row, entry in enumerate(value):
        if not isinstance(entry, list | tuple) or len(entry) != 3:
            raise InputError(usage, cell=(row, 0))
        first, second, given = entry
        try:
            number = float(given)
        except (TypeError, ValueError):
            number = float("nan")
        if not -1 <= number <= 1:
            message = f"The correlation of {first} and {second} must be a number from -1 to 1, not {given!r}."
            raise InputError(message, cell=(row, 2))
        correlations.append((str(first), str(second), number))
    return correlations


def _percentiles(values: list[float]) -> list[float]:
    if not all(0 < each < 100 for each in values):
        raise InputError("Each percentile must be above 0 and below 100, as in 10, 50, 90.")
    return list({f"{each:.10g}": each for each in values}.values())


PercentilesField = Annotated[
    list[float],
    pydantic.Field(max_length=MAX_PERCENTILES),
    pydantic.AfterValidator(_percentiles),
    Editor("percentiles"),
]
InputsField = Annotated[
    dict[str, Annotated[InputSource, pydantic.PlainValidator(_source)]],
    pydantic.WrapValidator(_inputs),
    Editor("inputs", names_from=("formulas",)),
]
OutputsField = Annotated[dict[str, OutputDetails] | None, Editor("outputs", names_from=("formulas",))]
CorrelationsField = Annotated[
    list[Correlation], pydantic.PlainValidator(_correlations), Editor("correlations", names_from=("inputs",))
]


def check_inputs(inputs: Collection[str], needed: Collection[str], defined: Collection[str]) -> None:
    """Refuse inputs that lack a name that the formulas need, or have one that the formulas define."""
    if len(inputs) > MAX_INPUTS:
        raise InputError(f"There are {len(inputs):,} inputs; the limit is {MAX_INPUTS:,}.", "inputs")
    for name in defined:
        if name in inputs:
            raise InputError(f"'{name}' is defined by a formula, so it cannot be an input.", f"inputs.{name}")
    for name in needed:
        if name not in inputs:
            unused = [given for given in inputs if given not in needed]
            advice = f" No formula uses {', '.join(unused[:5])}: is a name misspelled?" if unused else ""
            if odd := [each for each in unused if name in each and written_name(each) != each]:
                advice = f" To use {odd[0]}, write it in quotes: {written_name(odd[0])}."
            elif " " in name or "&" in name:
                advice += " If it is more than one name, put an operator such as * or 'and' between them."
            message = f"'{name}' needs a distribution, such as normal(mean=0, sd=1), or a value.{advice}"
            raise InputError(message, f"inputs.{name}")
