"""A model as its user stated it, turned into what trials need: plain numbers, drawn and evaluated."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mcstudio.formula import Formulas
from mcstudio.toolkit.chosen_outputs import chosen_outputs
from mcstudio.toolkit.dependent_inputs import with_arguments, with_quantiles
from mcstudio.toolkit.input_fields import Correlation, InputSource, OutputDetails
from mcstudio.toolkit.input_sums import with_sums
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.model_units import without_units
from mcstudio.toolkit.outputs import Output


class ResolvedModel(NamedTuple):
    #: They take each input in its own unit, and give each reported line in its own. `roots` has every line.
    formulas: Formulas
    inputs: Inputs
    #: The lines that are reported, in order.
    outputs: list[Output]
    #: Of each input and line that has one, reported or not.
    units: Mapping[str, str]


def resolve(
    formulas: Formulas,
    sources: Mapping[str, InputSource],
    correlations: Sequence[Correlation],
    wanted: Mapping[str, OutputDetails] | None,
) -> ResolvedModel:
    formulas, notes = with_sums(formulas, sources)
    formulas, sources, drawn = with_arguments(formulas, sources, correlations)
    inputs = Inputs(sources, correlations)
    inputs.notes += notes
    formulas, units, wanted = without_units(formulas, inputs, wanted, drawn)
    formulas, outputs = chosen_outputs(formulas, inputs, wanted)
    formulas = with_quantiles(formulas, inputs, drawn)
    return ResolvedModel(
        formulas, inputs, [each._replace(unit=units.get(each.name) or None) for each in outputs], units
    )
