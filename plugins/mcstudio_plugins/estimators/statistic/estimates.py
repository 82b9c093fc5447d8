"""From the tally to the five estimates."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from mcstudio.api import Estimate
from mcstudio.stats.intervals import mean_estimate
from mcstudio.stats.quantiles import quantile_estimate
from mcstudio.stats.spread import sd_estimate
from mcstudio_plugins.estimators.statistic.bca import Level, corrected_level
from mcstudio_plugins.estimators.statistic.statistic import Statistic
from mcstudio_plugins.estimators.statistic.tally import Statistics, Target

#: A true value counts as found when two integrations agree to this fraction of the statistic's spread.
LARGEST_TARGET_ERROR = 0.02


class Setting(NamedTuple):
    statistic: Statistic
    size: int
    #: The probability left out on each side of the interval from low to high.
    tail: float
    #: None when the samples come from a population.
    bootstrap: Literal["bca", "percentile"] | None
    #: Whether every value that can be drawn is the same.
    constant: bool
    references: Mapping[str, float]
    #: The statistic's lowest moment that is known to be infinite; empty if none is.
    infinite: str


class Reading(NamedTuple):
    #: mean, sd, bias, low and high.
    estimates: tuple[Estimate, ...]
    #: Why BCa, if it was asked for, gave way to the percentile interval.
    fallback: str


def without_intervals(target: Target, tally: Statistics) -> list[Estimate]:
    """For the first few samples, whose intervals would cost more than they say."""
    mean, sd = float(tally.moments.mean[0]), float(tally.moments.sd[0])
    bias = mean - target.value if math.isfinite(target.value) and not target.error else math.nan
    values = {"mean": mean, "sd": sd, "bias": bias, "low": math.nan, "high": math.nan}
    return [Estimate(name, value, trusted=False) for name, value in values.items()]


def read(setting: Setting, target: Target, tally: Statistics) -> Reading:
    sketch, references = tally.sketch, setting.references
    # Unlike the sd, this suits any tails.
    low, high = sketch.quantile([0.05, 0.95]).tolist()
    spread = float(high - low or tally.moments.max[0] - tally.moments.min[0]) / 3.3
    mean = mean_estimate("mean", tally.moments, reference=references.get("mean"))
    sd = sd_estimate("sd", tally.moments, sketch, tally.tail, None).replace(reference=references.get("sd"))
    if setting.infinite and sd.low is not None:
        sd = sd.replace(high=math.inf, stderr=None)
    estimates = [mean, sd, _bias(mean, target, spread)]
    levels, fallback = (Level(setting.tail), Level(1 - setting.tail)), ""
    if setting.bootstrap == "bca":
        found = _bca_levels(target, tally, setting.tail, spread)
        levels, fallback, references = (
            (levels, found, references) if isinstance(found, str) else (found, "", {})
        )
    for name, (p, efficiency) in zip(("low", "high"), levels, strict=True):
        count = None if efficiency == 1 else sketch.count * efficiency
        estimates.append(
            quantile_estimate(name, sketch, p, reference=references.get(name), effective_count=count)
        )
    if setting.constant:
        if math.isclose(mean.value, target.value, rel_tol=1e-14):  # They are summed in different orders.
            estimates[2] = Estimate("bias", 0.0)
        return Reading(tuple(map(_exact, estimates)), fallback)
    return Reading(tuple(estimate.replace(scale=spread) for estimate in estimates), fallback)


def _exact(estimate: Estimate) -> Estimate:
    value = 0.0 if estimate.name == "sd" else estimate.value
    return estimate if math.isnan(value) else Estimate(estimate.name, value, value, value, 0.0)


def _bias(mean: Estimate, target: Target, spread: float) -> Estimate:
    allowed = max(1e-12 * abs(target.value), LARGEST_TARGET_ERROR * spread)
    if not (math.isfinite(target.value) and target.error <= allowed):
        return Estimate("bias", math.nan, binding=False)
    low, high, reference = mean.low, mean.high, mean.reference
    if reference is not None:
        reference = 0.0 if math.isclose(reference, target.value, rel_tol=1e-14) else reference - target.value
    return mean.replace(
        name="bias",
        value=mean.value - target.value,
        low=None if low is None else low - target.value - target.error,
        high=None if high is None else high - target.value + target.error,
        reference=reference,
        # It is as precise as the mean, and often so near zero that no relative tolerance could be met.
        binding=False,
    )


def _bca_levels(target: Target, tally: Statistics, tail: float, spread: float) -> tuple[Level, Level] | str:
    """The two levels, or why there are none."""
    if math.isnan(target.acceleration):
        return "leaving out one value at a time gives the same statistic every time, or none"
    # Resamples that tie with the data, up to rounding, count half.
    margin = 4 * math.ulp(target.value) + 1e-9 * spread
    below = float(tally.sketch.cdf([target.value - margin, target.value + margin]).mean())
    if not 0 < below < 1:
        return "every resample so far falls on the same side of the data's own value"
    low, high = (corrected_level(p, below, target.acceleration) for p in (tail, 1 - tail))
    return (low, high) if low and high else "its correction is too large at this coverage"
