"""What a user tells the model estimator."""

from collections.abc import Mapping, Sized
from typing import Annotated, Any, TypeAlias

import pydantic

from mcstudio.api import Data, Editor, InputError, Parameters, parameter
from mcstudio.formula import Distribution, FormulasField

MAX_INPUTS = 1000
MAX_OUTPUTS = 200


class DataColumn(Parameters):
    """An input that is drawn from a column of data."""

    data: Data
    column: str | None = None
    #: All paired inputs take the same row in a trial.
    paired: bool = False


Source: TypeAlias = Distribution | DataColumn
Correlation: TypeAlias = tuple[str, str, float]


def _source(value: Any, info: pydantic.ValidationInfo) -> Source:
    if isinstance(value, Distribution | DataColumn):
        return value
    if isinstance(value, Mapping):
        return _data_column(value, info.context or {})
    if isinstance(value, Sized) and not isinstance(value, str):
        return DataColumn.parse({"data": value})
    return Distribution.parse(str(value))


def _data_column(value: Mapping[str, Any], context: dict[str, Any]) -> DataColumn:
    """Inputs that name the same file share one reading of it."""
    tables, given = context.setdefault("tables", {}), value.get("data")
    key = given if isinstance(given, str) else id(given)
    if isinstance(given, Mapping) and isinstance(given.get("file"), str):
        key = repr(given)
    source = DataColumn.parse(
        {**value, "data": tables[key]} if key in tables else value, context.get("folder")
    )
    tables[key] = source.data
    return source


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


class ModelParameters(Parameters):
    formulas: FormulasField = parameter(
        help="One output to a line, such as Y = A * B. Lines may use each other. "
        "A condition, such as fail = R < S, gives a probability."
    )
    inputs: Annotated[
        dict[str, Annotated[Source, pydantic.PlainValidator(_source)]],
        Editor("inputs", names_from=("formulas",)),
    ] = parameter({}, help="A distribution, a constant or a column of data for each name in the formulas.")
    correlations: Annotated[
        list[Correlation],
        pydantic.PlainValidator(_correlations),
        Editor("correlations", names_from=("inputs",)),
    ] = parameter([], help="Pearson correlations between inputs. Pairs that are not listed are uncorrelated.")
    coverage: float = parameter(
        0.95, label="Coverage probability", help="The share of an output that its intervals hold.", gt=0, lt=1
    )
    sensitivity: bool = parameter(
        False,
        label="Sobol indices",
        help="Also find each input's share of each output's variance. It costs one more evaluation "
        "for each input, and the inputs must be independent.",
    )

    @pydantic.model_validator(mode="after")
    def _names_fit(self) -> "ModelParameters":
        for field, count, limit in (
            ("formulas", len(self.formulas.outputs), MAX_OUTPUTS),
            ("inputs", len(self.inputs), MAX_INPUTS),
        ):
            if count > limit:
                raise InputError(f"There are {count:,} {field}; the limit is {limit:,}.", field)
        for name in self.formulas.outputs:
            if name in self.inputs:
                raise InputError(
                    f"'{name}' is defined by a formula, so it cannot be an input.", f"inputs.{name}"
                )
        for name in self.formulas.variables:
            if name not in self.inputs:
                unused = [given for given in self.inputs if given not in self.formulas.variables]
                advice = f" No formula uses {', '.join(unused[:5])}: is a name misspelled?" if unused else ""
                message = f"'{name}' needs a distribution, such as normal(mean=0, sd=1), or a value.{advice}"
                raise InputError(message, f"inputs.{name}")
        return self
