"""The outputs that a user asks for. Other lines are only steps on the way, and nothing is kept of them."""

from collections.abc import Mapping
from dataclasses import replace

from mcstudio.api import InputError
from mcstudio.core.errors import suggestion
from mcstudio.formula import Formulas
from mcstudio.toolkit.input_fields import OutputDetails
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output, outputs_of


def chosen_outputs(
    formulas: Formulas, inputs: Inputs, wanted: Mapping[str, OutputDetails] | None
) -> tuple[Formulas, list[Output]]:
    """The formulas with only the `wanted` lines and inputs as their outputs, and those outputs in order."""
    if not wanted:
        return formulas, outputs_of(formulas, inputs)
    known = [*dict.fromkeys((*formulas.outputs, *formulas.roots)), *inputs.names]
    for name, details in wanted.items():
        if name not in known:
            message = f"'{name}' is neither a line of the formulas nor an input. {suggestion(name, known)}"
            raise InputError(message, f"outputs.{name}")
        if name in formulas.conditions and (details.low_limit, details.high_limit) != (None, None):
            message = f"'{name}' is a condition, which is only true or false, so it cannot have limits."
            raise InputError(message, f"outputs.{name}")
    formulas = replace(formulas, outputs=tuple(wanted))
    outputs = sorted(outputs_of(formulas, inputs), key=lambda each: each.row)
    return formulas, [each._replace(**dict(wanted[each.name])) for each in outputs]
