"""A model as its user stated it, turned into what trials need: plain numbers, drawn and evaluated."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mcstudio.formula import Formulas
from mcstudio.toolkit.input_fields import Correlation, InputSource, OutputDetails
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output, outputs_of


class ResolvedModel(NamedTuple):
    #: They take each input in its own unit, and give each line in its own.
    formulas: Formulas
    inputs: Inputs
    #: The lines that are reported, in order.
    outputs: list[Output]


def resolve(
    formulas: Formulas,
    sources: Mapping[str, InputSource],
    correlations: Sequence[Correlation],
    wanted: Mapping[str, OutputDetails] | None,
) -> ResolvedModel:
    inputs = Inputs(sources, correlations)
    outputs = outputs_of(formulas, inputs)
    if wanted:
        by_name = {each.name: each for each in outputs}
        outputs = [by_name[name]._replace(**dict(details)) for name, details in wanted.items()]
    return ResolvedModel(formulas, inputs, outputs)
