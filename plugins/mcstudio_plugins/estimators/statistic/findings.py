"""The estimates with what they mean, and the reasons to doubt them."""

import math
from collections.abc import Iterator
from statistics import NormalDist

from mcstudio.api import Findings, Table
from mcstudio.stats.intervals import mean_doubt
from mcstudio_plugins.estimators.statistic.estimates import Reading, Setting, read
from mcstudio_plugins.estimators.statistic.tally import Statistics, Target

#: With fewer values than this, bootstrap intervals cover noticeably less than they claim.
FEWEST_FOR_BOOTSTRAP = 15


def findings(setting: Setting, target: Target, tally: Statistics) -> Findings:
    reading = read(setting, target, tally)
    infinite = setting.infinite or tally.tail.infinite
    doubted = 5 if tally.undefined else 3 if infinite else 0
    estimates = tuple(
        estimate.replace(trusted=False) if place < doubted else estimate
        for place, estimate in enumerate(reading.estimates)
    )
    warnings = (*_simulation_doubts(setting, tally, reading, infinite), *_bootstrap_doubts(setting, reading))
    table = _intervals(setting, target, tally, reading)
    return Findings(estimates, (table,), warnings, _meaning(setting, target, reading))


def _simulation_doubts(setting: Setting, tally: Statistics, reading: Reading, infinite: str) -> Iterator[str]:
    if tally.undefined:
        yield (
            f"The statistic is undefined or infinite for {tally.undefined:,} of "
            f"{tally.undefined + tally.moments.count:,} samples. The estimates describe only the others."
        )
    if setting.constant:
        yield "Every value is the same, so the statistic does not vary."
        return
    if infinite:
        # Resamples are finite in number, and theory may know the variance.
        finite = setting.bootstrap or "sd" in setting.references
        effect = "far more samples are needed" if finite else f"its {infinite} looks infinite"
        yield (
            f"The statistic's tails are so heavy that {effect}. "
            "Do not rely on mean, sd or bias; low and high still hold."
        )
    elif doubt := mean_doubt(tally.moments):
        yield doubt
    elif not reading.estimates[1].trusted:
        yield "A few extreme samples dominate the spread, so the interval for sd may be too narrow."
    if not all(end.trusted for end in reading.estimates[3:]):
        yield "Too few samples lie beyond low or high to say how precise they are."


def _bootstrap_doubts(setting: Setting, reading: Reading) -> Iterator[str]:
    if setting.bootstrap is None:
        return
    if reading.fallback:
        yield f"BCa is undefined, because {reading.fallback}. The percentile interval is given instead."
    if setting.size < FEWEST_FOR_BOOTSTRAP:
        yield f"With only {setting.size} values, a bootstrap interval tends to be too narrow."
    if any(stage.is_extreme(setting.size) for stage in setting.statistic.stages):
        yield (
            "A resample cannot go beyond the data, so for a minimum, a maximum or a quantile near one, "
            "low and high are not a valid confidence interval."
        )
    low, high = reading.estimates[3:]
    if low.value == high.value and low.trusted and not setting.constant:
        yield "Ties give nearly every resample the same statistic, so the interval is too narrow."


def _is_bca(setting: Setting, reading: Reading) -> bool:
    return setting.bootstrap == "bca" and not reading.fallback


def _percent(setting: Setting) -> str:
    return f"{100 - 200 * setting.tail:.10g}%"


def _intervals(setting: Setting, target: Target, tally: Statistics, reading: Reading) -> Table:
    mean, sd, _, low, high = (estimate.value for estimate in reading.estimates)
    centre = target.value if setting.bootstrap else mean
    reach = -NormalDist().inv_cdf(setting.tail) * sd
    rows = {"BCa": (low, high)} if _is_bca(setting, reading) else {}
    rows["percentile"] = tuple(tally.sketch.quantile([setting.tail, 1 - setting.tail]).tolist())
    rows["normal approximation"] = (centre - reach, centre + reach)
    caption = f"{_percent(setting)} intervals for {setting.statistic.label}, by each method."
    return Table("intervals", ("low", "high"), tuple(rows.values()), tuple(rows), caption)


def _meaning(setting: Setting, target: Target, reading: Reading) -> tuple[str, ...]:
    label, percent = setting.statistic.label, _percent(setting)
    if setting.bootstrap:
        method = "BCa" if _is_bca(setting, reading) else "percentile"
        return (
            f"For the {setting.size:,} values of the data, {label} is {target.value:.13g}.",
            f"low to high is its {percent} {method} confidence interval, and sd its standard error: "
            "the data's uncertainty. Each ± is only the simulation's error.",
        )
    about_range = f"In {percent} of samples of {setting.size:,}, {label} is between low and high."
    if math.isnan(reading.estimates[2].value):
        return (
            about_range,
            f"There is no bias to report: for the whole population, {label} has no known finite value.",
        )
    digits = 5 if target.error else 12
    return about_range, f"bias is measured from the population's own value, {target.value:.{digits}g}."
