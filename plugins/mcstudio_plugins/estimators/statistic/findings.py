"""From the tally to estimates, with their reasons for doubt."""

import math
from collections.abc import Mapping
from statistics import NormalDist

from mcstudio.api import Estimate, Table
from mcstudio.stats.intervals import mean_doubt, mean_estimate
from mcstudio.stats.quantiles import quantile_estimate
from mcstudio.stats.spread import sd_estimate
from mcstudio_plugins.estimators.statistic.bca import Level, corrected_level
from mcstudio_plugins.estimators.statistic.tally import Statistics, Target

#: A true value counts as found when two integrations agree to this fraction of the statistic's spread.
LARGEST_TARGET_ERROR = 0.02


def spread_of(tally: Statistics) -> float:
    """The width of the bulk of the sampling distribution, whatever its tails."""
    low, high = tally.sketch.quantile([0.05, 0.95])
    return float(high - low or tally.moments.max[0] - tally.moments.min[0]) / 3.3


def has_target(target: Target, tally: Statistics) -> bool:
    if not math.isfinite(target.value):
        return False
    return target.error <= 1e-9 * abs(target.value) or target.error <= LARGEST_TARGET_ERROR * spread_of(tally)


def moment_estimates(
    target: Target, tally: Statistics, references: Mapping[str, float]
) -> tuple[tuple[Estimate, ...], str]:
    """The mean, sd and bias, and why they are not to be trusted, if they are not."""
    mean = mean_estimate("mean", tally.moments, reference=references.get("mean"))
    sd = sd_estimate("sd", tally.moments, tally.sketch, tally.tail, None)
    sd = sd.replace(reference=references.get("sd"))
    doubt = mean_doubt(tally.moments)
    if infinite := tally.tail.infinite:
        doubt = (
            f"The statistic's tails are so heavy that its {infinite} looks infinite. "
            "Do not rely on mean, sd or bias; low and high still hold."
        )
        mean, sd = (each.replace(trusted=False) for each in (mean, sd))
    elif not (doubt or sd.trusted):
        doubt = "A few extreme samples dominate the spread, so the interval for sd may be too narrow."
    return (mean, sd, _bias(mean, target, tally)), doubt


def _bias(mean: Estimate, target: Target, tally: Statistics) -> Estimate:
    if not has_target(target, tally):
        return Estimate("bias", math.nan, binding=False)
    low, high = mean.low, mean.high
    return mean.replace(
        name="bias",
        value=mean.value - target.value,
        low=None if low is None else low - target.value - target.error,
        high=None if high is None else high - target.value + target.error,
        reference=None if mean.reference is None else mean.reference - target.value,
        # It has the width of the mean, and is often zero, which no relative tolerance could meet.
        binding=False,
    )


def bca_levels(target: Target, tally: Statistics, tail: float) -> tuple[Level, Level] | str:
    """The two levels, or why there are none."""
    if math.isnan(target.acceleration):
        return "leaving out one value at a time does not change the statistic, or makes it undefined"
    # Resamples that tie with the data, up to rounding, count half.
    margin = 4 * math.ulp(target.value) + 1e-9 * spread_of(tally)
    below = (
        float(tally.sketch.share_below(target.value - margin) + tally.sketch.cdf(target.value + margin)) / 2
    )
    if not 0 < below < 1:
        return "every resample so far falls on the same side of the data's own value"
    low, high = (corrected_level(p, below, target.acceleration) for p in (tail, 1 - tail))
    return (low, high) if low and high else "its correction for skew is too large at this coverage"


def end_estimates(
    tally: Statistics, levels: tuple[Level, Level], references: Mapping[str, float]
) -> tuple[Estimate, ...]:
    sketch = tally.sketch
    return tuple(
        quantile_estimate(
            name, sketch, p, reference=references.get(name), effective_count=sketch.count * worth
        )
        for name, (p, worth) in zip(("low", "high"), levels, strict=True)
    )


def interval_table(
    tally: Statistics, tail: float, centre: float, bca: tuple[Estimate, ...], caption: str
) -> Table:
    """The interval by each method. The normal approximation is centred on `centre`."""
    reach = -NormalDist().inv_cdf(tail) * float(tally.moments.sd[0])
    rows = {"BCa": tuple(end.value for end in bca)} if bca else {}
    rows["percentile"] = tuple(tally.sketch.quantile([tail, 1 - tail]).tolist())
    rows["normal approximation"] = (centre - reach, centre + reach)
    return Table("intervals", ("low", "high"), tuple(rows.values()), tuple(rows), caption)
