"""A model's outputs in words, with what the user is after first."""

from collections.abc import Mapping, Sequence

from mcstudio.api import Answer, Findings, stated
from mcstudio.formula import Formulas
from mcstudio.toolkit.few_readings import FewReadingsSummary
from mcstudio.toolkit.output_answers import output_answer, percentiles_answer
from mcstudio.toolkit.output_limits import limits_answer
from mcstudio.toolkit.output_summary import QUANTILES, OutputSummary
from mcstudio_plugins.estimators.model import gum
from mcstudio_plugins.estimators.model.angles import Branch, Split
from mcstudio_plugins.estimators.model.first_order import FirstOrder
from mcstudio_plugins.estimators.model.gum_tables import validations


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
    first_order: Mapping[str, FirstOrder],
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
    checks = validations(findings)
    for summary in summaries if is_chosen else ordered:
        name = summary.name
        usual = [output_answer(summary, estimates, remarks.get(name, ""))]
        if isinstance(summary, FewReadingsSummary) and summary.long_tailed and summary.undefined:
            usual[0] = usual[0].replace(trusted=all(estimates[f"{name}.{key}"].trusted for key in QUANTILES))
        if name in checks:
            usual = gum.answers(
                usual[0],
                first_order[name],
                checks[name],
                summary.output.unit or "",
                summary.coverage,
                gum.simulated_k(name, estimates),
            )
        lead, *rest = filter(None, (percentiles_answer(summary, estimates), *usual))
        found += lead, limits_answer(summary, estimates), *rest
    return [each for each in found if each]


def _angle_remark(branch: Branch) -> str:
    start, end = (stated(float(f"{at:.4g}")) for at in (branch.start, branch.start + branch.period))
    return f"An angle, given from {start} to {end}."
