"""The outputs' estimates with their Sobol indices, set beside the first-order result."""

import math
from collections.abc import Iterator, Mapping, Sequence

from mcstudio.api import Estimate, Findings, Table
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_limits import limit_estimates
from mcstudio.toolkit.output_rounding import OutputRounding
from mcstudio.toolkit.output_summary import OutputSummary, output_findings
from mcstudio_plugins.estimators.model import sensitivity
from mcstudio_plugins.estimators.model.first_order import BUDGET_COLUMNS, NO_RESULT, FirstOrder, Row
from mcstudio_plugins.estimators.model.parameters import ModelParameters

#: The methods agree when the ends of their intervals are within this many standard uncertainties. It is
#: the tolerance of JCGM 101, 8.2, at its widest for an uncertainty stated to two digits.
AGREEMENT = 0.05
ROUNDING = 1e-14
MOST_NOTES = 4


def findings(
    parameters: ModelParameters,
    inputs: Inputs,
    summaries: Sequence[OutputSummary],
    roundings: Sequence[OutputRounding],
    first_order: Mapping[str, FirstOrder],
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
        limits = limit_estimates(summary, *own[:2]) if summary.output.has_limits else []
        limits = [each.replace(trusted=False) if spoiling else each for each in limits]
        estimates |= {each.name: each for each in (*own, *limits)}
    warnings = [*(each.warning for each in rounded.values() if each.warning), *found.warnings]
    # Rounding spoils both methods, so neither is held against the other. It can hide a derivative, too.
    spoiled = {name for name, each in rounded.items() if each.warning}
    comparable = {name: result for name, result in first_order.items() if name not in spoiled | split}
    shown = {
        name: result
        if name not in spoiled or _holds(estimates[f"{name}.sd"], result.uncertainty)
        else NO_RESULT
        for name, result in first_order.items()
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
        _tables(shown, estimates, parameters.coverage),
        tuple(warnings),
        (
            *found.notes,
            *(each.note for each in rounded.values() if each.note),
            *_first_order_notes(comparable, estimates),
            *inputs.notes,
            *_name_notes(parameters),
        ),
    )


def _holds(estimate: Estimate, value: float) -> bool:
    return estimate.low is not None and estimate.high is not None and estimate.low <= value <= estimate.high


def _sobol_warnings(output: str, indices: list[Estimate]) -> Iterator[str]:
    if any(math.isnan(index.value) for index in indices):
        yield f"{output} has no Sobol indices, since it is sometimes undefined or has not varied."
    elif not all(index.trusted for index in indices):
        yield f"The Sobol indices of {output} rest on too few trials to be relied on."


def _name_notes(parameters: ModelParameters) -> Iterator[str]:
    used = {*parameters.formulas.variables, *parameters.formulas.constants}
    if unused := [name for name in parameters.inputs if name not in used]:
        yield f"No formula uses {', '.join(unused)}."
    if "e" in parameters.formulas.constants and "e" not in parameters.inputs:
        yield "e is 2.71828…, since no input has that name."


def _tables(
    results: Mapping[str, FirstOrder], estimates: Mapping[str, Estimate], coverage: float
) -> tuple[Table, ...]:
    if not results:
        return ()
    methods: list[Row] = []
    budget: list[Row] = []
    for name, result in results.items():
        mean, sd, low, high = (estimates[f"{name}.{key}"].value for key in ("mean", "sd", "low", "high"))
        methods.append((name, "Monte Carlo", mean, sd, low, high))
        methods.append((name, "first order (GUM)", result.value, result.uncertainty, result.low, result.high))
        budget += [*result.budget, (name, "(combined)", "Monte Carlo", mean, sd, None, None, None)]
    output = next(iter(results)) if len(results) == 1 else ""
    return (
        Table(
            "first_order",
            ("output", "method", "value", "standard uncertainty", "low", "high"),
            tuple(methods),
            caption=f"Symmetric {100 * coverage:g}% coverage intervals. "
            "The first-order one takes the output to be normal.",
            errors=tuple((column, "standard uncertainty") for column in ("value", "low", "high")),
            label="Monte Carlo and first order",
            column_labels=("Output", "Method", "Value", "Standard uncertainty", "Low end", "High end"),
            output=output,
        ),
        Table(
            "budget",
            BUDGET_COLUMNS,
            tuple(budget),
            caption="Uncertainty budget: contribution = |sensitivity coefficient| × standard uncertainty.",
            errors=(("value", "standard uncertainty"),),
            label="Uncertainty budget",
            column_labels=tuple(column.capitalize() for column in BUDGET_COLUMNS),
            output=output,
        ),
    )


def _first_order_notes(results: Mapping[str, FirstOrder], estimates: Mapping[str, Estimate]) -> list[str]:
    """Where the first-order result is missing, or differs by more than the simulation's own error."""
    found = []
    for name, result in results.items():
        sd, low, high = (estimates[f"{name}.{key}"] for key in ("sd", "low", "high"))
        allowed = AGREEMENT * result.uncertainty + ROUNDING * abs(result.value)
        if not math.isfinite(result.value + result.uncertainty):
            found.append(
                f"{name} has no first-order result: it has no derivative at the inputs' means, "
                "or an input has no finite variance."
            )
        elif any(
            end.trusted and abs(end.value - linear) > allowed + 2 * (end.half_width or 0)
            for end, linear in ((low, result.low), (high, result.high))
        ):
            cause = "the output is not normal"
            # Where trials have missed a rare value, the first-order uncertainty may be the better one.
            if not (
                math.isclose(result.uncertainty, sd.value, rel_tol=AGREEMENT)
                or _holds(sd, result.uncertainty)
            ):
                cause = f"it has a standard uncertainty of {result.uncertainty:.3g} against {sd.value:.3g}"
            found.append(
                f"The first-order (GUM) interval for {name} is not valid: {cause}. Use the Monte Carlo one."
            )
    if len(found) > MOST_NOTES:
        found[MOST_NOTES:] = [f"The first-order result fails for {len(found) - MOST_NOTES} more outputs."]
    return found
