"""Answers in words for the runs of release 0.1.0, which stored none.

Its first estimate speaks for most runs. For a model, a statistic or a density that is a mean with the
simulation's error, which would be taken for the spread of the quantity itself.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mcstudio.core.answers import stated
from mcstudio.core.report import Answer, Estimate, Report
from mcstudio.toolkit import output_answers as words
from mcstudio.toolkit.output_summary import percent


def reworded(report: Report, parameters: Mapping[str, Any]) -> Report:
    """`parameters` are the run's, with None for a value that is no longer known."""
    answers = _answers(report, parameters)
    outputs = {answer.output for answer in answers}

    def output_of(text: str, mark: str) -> str:
        return name if (name := text.partition(mark)[0]) in outputs else ""

    return replace(
        report,
        answers=answers,
        estimates={
            name: each.replace(output=output_of(name, ".")) for name, each in report.estimates.items()
        },
        plots=[plot.replace(output=output_of(plot.title, ":")) for plot in report.plots],
    )


def _answers(report: Report, parameters: Mapping[str, Any]) -> list[Answer]:
    by_output: dict[str, dict[str, Estimate]] = {}
    for name, estimate in report.estimates.items():
        output, figure = name.split(".", 1) if "." in name else ("", name)
        by_output.setdefault(output, {})[figure] = estimate
    level = percent(parameters["coverage"]) if parameters.get("coverage") else ""
    found = []
    for output, figures in by_output.items():
        name = output or str(parameters.get("statistic") or "The statistic")
        if math.isnan(figures["mean"].value):
            answer = Answer(f"{name} has no value", trusted=False)
        elif "sd" not in figures:
            answer = words.probability_answer(name, figures["mean"], report.samples, "trials")
        elif not (level and "low" in figures and figures["low"].value < figures["high"].value):
            answer = _moments(name, figures["mean"], figures["sd"])
        elif "data" in parameters:
            answer = _confidence(name, figures["low"], figures["high"], level)
        else:
            answer = _range(name, figures, level)
        found.append(answer.replace(output=output))
    return found


def _moments(name: str, mean: Estimate, sd: Estimate) -> Answer:
    if sd.value == 0:
        return Answer(f"{name} = {stated(mean.value)}", "It did not vary.", trusted=mean.trusted)
    return words.moments_answer(name, mean, sd)


def _confidence(name: str, low: Estimate, high: Estimate, level: str) -> Answer:
    ends = " to ".join(words.supported(end, (high.value - low.value) / 2) for end in (low, high))
    detail = f"The bootstrap's confidence interval. {words.simulation_error(low, high)}"
    return Answer(
        f"{name}: {ends} ({level} confidence)", detail.strip(), trusted=low.trusted and high.trusted
    )


def _range(name: str, figures: Mapping[str, Estimate], level: str) -> Answer:
    mean, low, high = figures["mean"], figures["low"], figures["high"]
    has_mean = "median" not in figures or (mean.trusted and low.value <= mean.value <= high.value)
    centre = mean if has_mean else figures["median"]
    detail = f"The {'mean' if has_mean else 'median'}, and the range that holds {level} of its values."
    return Answer(
        f"{name}{' =' if has_mean else ': median'} {words.with_range(centre, low, high, level)}",
        f"{detail} {words.simulation_error(centre, low, high)}".strip(),
        trusted=centre.trusted and low.trusted and high.trusted,
    )
