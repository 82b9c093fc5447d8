"""The integral in words. One that diverges, or has no interval, is given no number."""

from mcstudio.api import Answer, Estimate, answer_for
from mcstudio.toolkit.output_answers import two_digits, within
from mcstudio_plugins.estimators.integral.edges import divergence
from mcstudio_plugins.estimators.integral.sampling import IntegralPlan, Scores


def answer(plan: IntegralPlan, scores: Scores, estimate: Estimate) -> Answer:
    if found := divergence(plan.unreached):
        return found.answer
    if not (scores.hits or plan.is_zero):
        detail = "The integral may be 0, or lie in a part too small to have been hit."
        if estimate.half_width:
            detail += f" The simulation allows {within(estimate)}."
        return Answer("No point has met a value other than 0", detail, trusted=False)
    if estimate.half_width is None:
        detail = (
            f"The points so far give about {two_digits(estimate.value)}, but the error could be of any size."
        )
        return Answer("The integral is not known", detail, trusted=False)
    return answer_for(estimate)
