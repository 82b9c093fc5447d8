"""The outputs' estimates with their Sobol indices, set beside the first-order result."""

import math
from collections.abc import Iterator, Sequence

from mcstudio.api import Estimate, Findings
from mcstudio.toolkit.few_readings import FewReadingsSummary
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_limits import limit_estimates
from mcstudio.toolkit.output_rounding import OutputRounding
from mcstudio.toolkit.output_summary import OutputSummary, output_findings
from mcstudio_plugins.estimators.model import gum, sensitivity
from mcstudio_plugins.estimators.model.gum_tables import GumTables
from mcstudio_plugins.estimators.model.parameters import ModelParameters


def findings(
    parameters: ModelParameters,
    inputs: Inputs,
    summaries: Sequence[OutputSummary],
    roundings: Sequence[OutputRounding],
    first_order: GumTables,
    tally: sensitivity.ModelTally,
    split: set[str],
) -> Findings:
    """Which method is right for an output that is `split` by wrapping round depends on what it means."""
    found = output_findings(summaries, inputs.names)
    rounded = {
        summary.name: rounding.applied(summary.estimates)
        for summary, rounding in zip(summaries, roundings, strict=True)
    }
    estimates: dict[str, Estimate] = {}
    for summary in summaries:
        own, spoiling, _ = rounded[summary.name]
        if unit := summary.output.unit:
            own = [each.replace(unit=unit) for each in own]
        limits = limit_estimates(summary, *own[:2]) if summary.output.has_limits else []
        limits = [each.replace(trusted=False) if spoiling else each for each in limits]
        estimates |= {each.name: each for each in (*own, *limits)}
    warnings = [*(each.warning for each in rounded.values() if each.warning), *found.warnings]
    # Rounding spoils both methods, so neither is held against the other. It can hide a derivative, too.
    spoiled = {name for name, each in rounded.items() if each.warning}
    results = first_order.results
    lost = {
        name
        for name in spoiled & set(results)
        if not gum.holds(estimates[f"{name}.sd"], results[name].uncertainty)
    }
    unsettled = {each.name for each in summaries if isinstance(each, FewReadingsSummary) and each.long_tailed}
    comparable = {
        name: each
        for name, each in results.items()
        if first_order.is_measurement and name not in spoiled | split
    }
    checks = {
        each.name: gum.validate(comparable[each.name], each, estimates, parameters.validation_digits)
        for each in summaries
        if each.name in comparable and each.output.drivers and comparable[each.name].exists
    }
    indices: list[Estimate] = []
    for summary in summaries:
        if tally.sensitivity is not None and summary.output.drivers:
            trusted = summary.is_well_drawn and summary.name not in spoiled
            own = sensitivity.indices(summary.output, inputs, tally.sensitivity, trusted)
            indices += own
            warnings += () if summary.name in spoiled else _sobol_warnings(summary.name, own)
    if parameters.sensitivity and inputs.dependent:
        warnings.append(
            "There are no Sobol indices: they share the variance among independent inputs, "
            f"but {', '.join(inputs.dependent)} are correlated or paired."
        )
    return Findings(
        (*estimates.values(), *indices),
        tuple(first_order.tables(estimates, checks, lost, unsettled)),
        tuple(warnings),
        (
            *found.notes,
            *(each.note for each in rounded.values() if each.note),
            *gum.notes(comparable, checks, estimates),
            *inputs.notes,
            *_name_notes(parameters),
        ),
    )


def _sobol_warnings(output: str, indices: list[Estimate]) -> Iterator[str]:
    if any(math.isnan(index.value) for index in indices):
        yield f"{output} has no Sobol indices, since it is sometimes undefined or has not varied."
    elif not all(index.trusted for index in indices):
        yield f"The Sobol indices of {output} rest on too few trials to be relied on."


def _name_notes(parameters: ModelParameters) -> Iterator[str]:
    if "e" in parameters.formulas.constants and "e" not in parameters.inputs:
        yield "e is 2.71828…, since no input has that name."
