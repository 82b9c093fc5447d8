"""The statistic in words: the data's value with its confidence interval, or how it varies over samples."""

import math

from mcstudio.api import Answer, Estimate, Findings, stated
from mcstudio.stats.intervals import proportion_estimate
from mcstudio.stats.quantiles import quantile_estimate
from mcstudio.toolkit import output_answers as words
from mcstudio.toolkit.output_summary import percent
from mcstudio.toolkit.unseen.allowance import much_wider
from mcstudio_plugins.estimators.statistic.findings import StatisticSummary


def answer(summary: StatisticSummary, findings: Findings) -> Answer:
    problem, tally = summary.problem, summary.tally
    name = problem.statistic.label.replace("the statistic", "The statistic")
    if tally.moments.count == 0:
        return Answer(f"{name} has been undefined in every sample")
    if problem.bootstrap:
        found = _of_data(name, summary, findings)
    elif problem.statistic.is_condition:
        hits = round(float(tally.moments.mean[0]) * tally.moments.count)
        share = (
            findings.estimates[0] if problem.constant else proportion_estimate("", hits, tally.moments.count)
        )
        found = words.probability_answer(name, share, tally.moments.count, f"samples of {problem.size:,}")
    else:
        found = _over_samples(name, summary, findings)
    return words.with_undefined(found, tally.undefined, tally.undefined + tally.moments.count, "samples")


def _of_data(name: str, summary: StatisticSummary, findings: Findings) -> Answer:
    _, sd, _, low, high = findings.estimates
    value, problem = summary.estimand.value, summary.problem
    trusted = low.trusted and high.trusted and not summary.interval_doubts
    if not low.value < high.value:
        detail = "This is the data's own value. The resamples do not vary enough to give it an interval."
        return Answer(f"{name} = {stated(value)}", detail, trusted=trusted and not problem.constant)
    level = f"{percent(problem.coverage)} confidence"
    figures = words.with_range(Estimate("", value, value, value), low, high, level)
    error = f"; its standard error is {words.supported(sd, sd.value)}" if sd.trusted else ""
    detail = f"The value for the data, and its bootstrap confidence interval ({summary.method}){error}."
    return Answer(
        f"{name} = {figures}", f"{detail} {words.simulation_error(low, high)}".strip(), trusted=trusted
    )


def _over_samples(name: str, summary: StatisticSummary, findings: Findings) -> Answer:
    mean, sd, bias, low, high = findings.estimates
    problem, tally = summary.problem, summary.tally
    is_rounded = bool(much_wider((mean, summary.estimates[0])))
    if tally.moments.min[0] == tally.moments.max[0]:
        return words.constant_answer(name, mean, not problem.constant, is_rounded, "sample")
    median = quantile_estimate("", tally.sketch, 0.5)
    spread = words.Spread(
        tally.sketch,
        problem.coverage,
        summary.infinite,
        summary.known_infinite,
        is_rounded,
        mean,
        sd,
        median,
        low,
        high,
    )
    remark = ""
    if bias.trusted and math.isfinite(bias.value) and not (bias.low or 0.0) <= 0 <= (bias.high or 0.0):
        remark = f" and its bias is {words.supported(bias, abs(bias.value))}"
    wording = words.Wording("samples", f"samples of {problem.size:,}", "standard error", remark)
    return words.spread_answer(name, spread, wording)
