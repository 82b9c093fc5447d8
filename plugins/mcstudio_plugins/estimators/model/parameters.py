"""What a user tells the model estimator."""

import re
from typing import Literal, Self

import pydantic

from mcstudio.api import InputError, Parameters, parameter
from mcstudio.formula import FormulasWithUnitsField
from mcstudio.toolkit.input_fields import (
    CorrelationsField,
    InputsField,
    OutputsField,
    PercentilesField,
    check_inputs,
)

MAX_OUTPUTS = 200


class ModelParameters(Parameters):
    formulas: FormulasWithUnitsField = parameter(
        help="One output to a line, such as Y = A * B. Lines may use each other. "
        "A condition, such as fail = R < S, gives a probability."
    )
    inputs: InputsField = parameter(
        {}, help="A distribution, a constant or a column of data for each name in the formulas."
    )
    correlations: CorrelationsField = parameter(
        [], help="Pearson correlations between inputs. Pairs that are not listed are uncorrelated."
    )
    outputs: OutputsField = parameter(
        None, help="The lines to report, in order, each with any unit and limits. If empty, all are reported."
    )
    percentiles: PercentilesField = parameter(
        [], help="Percentiles to give for each output, such as 10, 50, 90. They then lead the answer."
    )
    coverage: float = parameter(
        0.95, label="Coverage probability", help="The share of an output that its intervals hold.", gt=0, lt=1
    )
    measurement: Literal["auto", "yes", "no"] = parameter(
        "auto",
        label="Give the GUM result",
        help="Whether the model is a measurement, which gets the GUM's statement and its validation. "
        "With auto it is one if an input has readings, degrees of freedom, or a certificate's U and k.",
    )
    validation_digits: int = parameter(
        2,
        label="Digits to validate",
        help="The meaningful digits of the standard uncertainty. The GUM interval is validated if its ends "
        "are within half the last of them of the Monte Carlo ones.",
        shown_when={"measurement": ["auto", "yes"]},
        ge=1,
        le=3,
    )
    sensitivity: bool = parameter(
        False,
        label="Sobol indices",
        help="Also find each input's share of each output's variance. It costs one more evaluation "
        "for each input, and the inputs must be independent.",
    )

    @pydantic.field_validator("coverage", mode="before")
    @classmethod
    def _from_percent(cls, given: object) -> object:
        found = re.fullmatch(r"\s*(\d+\.?\d*)\s*%\s*", given) if isinstance(given, str) else None
        return float(f"{found[1]}e-2") if found else given

    @pydantic.model_validator(mode="after")
    def _names_fit(self) -> Self:
        if (count := len(self.formulas.outputs)) > MAX_OUTPUTS:
            raise InputError(f"There are {count:,} formulas; the limit is {MAX_OUTPUTS:,}.", "formulas")
        for number, name in re.findall(r"\b(\d[\d.]*(?:[eE][-+]?\d+)?) +/(K|deg[CF])\b", self.formulas.text):
            if name in self.formulas.variables and name not in self.inputs:
                message = f"In a formula, write the unit as in {number} 1/{name}. Or make {name} an input."
                raise InputError(message, f"inputs.{name}")
        check_inputs(self.inputs, self.formulas.variables, self.formulas.outputs)
        return self
