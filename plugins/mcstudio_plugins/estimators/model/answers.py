"""A model's outputs in words, with what the user is after first."""

from collections.abc import Sequence

from mcstudio.api import Answer, Findings, stated
from mcstudio.formula import Formulas
from mcstudio.toolkit.output_answers import output_answer, percentiles_answer
from mcstudio.toolkit.output_limits import limits_answer
from mcstudio.toolkit.output_summary import OutputSummary
from mcstudio_plugins.estimators.model.angles import Branch, Split


def steps_of(formulas: Formulas) -> set[str]:
    """The outputs that other lines use."""
    named = {node.text for root in formulas.roots.values() for node in root.walk() if node.kind == "name"}
    return named & set(formulas.outputs)


def answers(
    summaries: Sequence[OutputSummary],
    findings: Findings,
    steps: set[str],
    angles: Sequence[Branch],
    splits: Sequence[Split],
    is_chosen: bool,
) -> list[Answer]:
    """Outputs that the user has chosen keep their order."""
    estimates = {estimate.name: estimate for estimate in findings.estimates}
    remarks = {each.name: _angle_remark(each) for each in angles}
    for each in splits:
        remarks[each.name] = (
            f"It wraps round by {stated(float(f'{each.period:.4g}'))}, so its values form two groups."
        )
    ordered = sorted(summaries, key=lambda each: (not each.output.drivers, each.name in steps))
    found: list[Answer | None] = []
    for summary in summaries if is_chosen else ordered:
        usual = output_answer(summary, estimates, remarks.get(summary.name, ""))
        found += percentiles_answer(summary, estimates), usual, limits_answer(summary, estimates)
    return [each for each in found if each]


def _angle_remark(branch: Branch) -> str:
    start, end = (stated(float(f"{at:.4g}")) for at in (branch.start, branch.start + branch.period))
    return f"An angle, given from {start} to {end}."
