"""What the formulas say of each output before any trial."""

from typing import NamedTuple

from mcstudio.formula import Formulas
from mcstudio_plugins.estimators.model.inputs import Inputs


class Output(NamedTuple):
    name: str
    #: Its row among the program's results.
    row: int
    is_condition: bool
    #: The rows of the inputs that it uses, directly or through other outputs.
    uses: tuple[int, ...]
    #: Those of them that are not constant.
    drivers: tuple[int, ...]


def outputs_of(formulas: Formulas, inputs: Inputs) -> list[Output]:
    """Results first, then conditions, then the steps on the way to a result; otherwise as written."""
    uses = {name: {row} for row, name in enumerate(inputs.names)}
    steps: set[str] = set()
    for name, root in formulas.roots.items():
        named = {node.text for node in root.walk() if node.kind == "name" and node.text in uses}
        uses[name] = {row for other in named for row in uses[other]}
        if name not in formulas.conditions:
            steps |= named
    varying = set(inputs.varying)
    outputs = [
        Output(
            name, row, name in formulas.conditions, (*sorted(uses[name]),), (*sorted(uses[name] & varying),)
        )
        for row, name in enumerate(formulas.outputs)
    ]
    return sorted(outputs, key=lambda output: (not output.drivers, output.name in steps, output.is_condition))
