"""Each variable in words: its mean and spread, as far as it has them."""

import numpy as np

from mcstudio.api import Answer, Estimate, Findings, stated
from mcstudio.toolkit.output_answers import moments_answer
from mcstudio_plugins.estimators.density.draws import DensityState


def answers(state: DensityState, findings: Findings) -> list[Answer]:
    means, sds = findings.estimates[::2], findings.estimates[1::2]
    if defect := state.tails.defect:
        detail = f"It cannot be sampled, since {defect}."
        return [Answer("The density appears to be improper", detail, mean.output) for mean in means]
    no_mean, no_sd = state.tails.lack_moment(1), state.tails.lack_moment(2)
    found = []
    for at, (mean, sd) in enumerate(zip(means, sds, strict=True)):
        if no_sd[at]:
            answer = _heavy(state, at, mean, bool(no_mean[at]))
        else:
            answer = moments_answer(mean.output, mean, sd, " under the density")
        found.append(answer.replace(output=mean.output))
    return found


def _heavy(state: DensityState, at: int, mean: Estimate, no_mean: bool) -> Answer:
    detail = "The density's tails are too heavy."
    if curve := state.draws.cumulative(state.scale, at):
        low, high = np.interp([0.25, 0.75], curve.y, curve.x).tolist()
        ends = " to ".join(stated(end, high - low, with_error=False) for end in (low, high))
        detail += f" The middle half of the draws runs from {ends}."
    lacks = "no mean or standard deviation" if no_mean else "a mean, but no standard deviation"
    return Answer(f"{mean.output} has {lacks}", detail)
