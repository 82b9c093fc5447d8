"""95% intervals for a mean, a proportion and independent replicates."""

import functools
import math
import sys
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.report import Estimate
from mcstudio.stats.moments import Moments

Z95 = NormalDist().inv_cdf(0.975)
FEWEST_SAMPLES = 30
SMALL_COUNT = 50
#: Kurtosis over count is about one over the number of samples that the variance really rests on.
FEWEST_BEHIND_VARIANCE = 8
#: The skewness of the mean itself, up to which correcting for it works.
MOST_SKEWNESS = 0.3
#: An event that is never seen may still be expected this many times (2.5% of runs would miss it).
UNSEEN_EVENTS = -math.log(0.025)
#: The Poisson means at which 1, 2 and 3 or more events have a chance of 5%.
_FEW_HITS_LOW = (0.051293, 0.355362, 0.817691)


@functools.lru_cache(maxsize=256)
def t_quantile(df: float, p: float = 0.975) -> float:
    """Student's t quantile. The usual cases use a series, good to five digits, and import nothing."""
    if df < 7 or not 0.025 <= p <= 0.975:
        from scipy.special import stdtrit

        return float(stdtrit(df, p))
    z = NormalDist().inv_cdf(p)
    s = z * z
    terms = (
        1.0,
        (s + 1) / 4,
        ((5 * s + 16) * s + 3) / 96,
        (((3 * s + 19) * s + 17) * s - 15) / 384,
        ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160,
    )
    return z * sum(term * (1 / df) ** power for power, term in enumerate(terms))


def mean_doubt(moments: Moments, series: int = 0) -> str:
    """A sentence on why `mean_estimate` is not trusted; empty when it is."""
    count = moments.count
    if count < FEWEST_SAMPLES:
        return f"Fewer than {FEWEST_SAMPLES} samples are too few for a reliable interval."
    sd = moments.sd[series]
    if not math.isfinite(sd):
        return "Some values are not finite, so their mean has no interval."
    if sd == 0:
        return "Every sample gave the same value, so a rare different one cannot be ruled out."
    if (
        moments.kurtosis[series] * FEWEST_BEHIND_VARIANCE > count
        or abs(moments.skewness[series]) > MOST_SKEWNESS * count**0.5
    ):
        return "A few extreme samples dominate the spread, so the interval may be too narrow."
    return ""


def mean_estimate(
    name: str, moments: Moments, series: int = 0, *, scale: float = 1, reference: float | None = None
) -> Estimate:
    """`scale` times the mean of independent values: a t interval, with Hall's correction for skew."""
    count, mean, sd = moments.count, float(moments.mean[series]), float(moments.sd[series])
    if not math.isfinite(sd):
        return Estimate(name, mean * scale, reference=reference, trusted=False)
    stderr, t = sd / count**0.5, t_quantile(count - 1)
    skewness = float(moments.skewness[series]) / count**0.5 if sd else 0.0
    low, high = (mean - stderr * skewed_quantile(end, skewness) for end in (t, -t))
    return _scaled(name, mean, low, high, stderr, scale, reference, not mean_doubt(moments, series))


def skewed_quantile(quantile: float, skewness: float) -> float:
    """The inverse of Hall's cubic, which removes the skew of a studentised mean."""
    shifted = quantile - skewness / 6
    root = math.cbrt(1 + skewness * shifted)
    return 3 * shifted / (root * root + root + 1)


def proportion_estimate(
    name: str, hits: int, count: int, *, scale: float = 1, reference: float | None = None
) -> Estimate:
    """`scale` times a proportion: Wilson's interval, with Poisson ends where hits or misses are few."""
    if count == 0:
        return Estimate(name, math.nan, reference=reference, trusted=False)
    hits, count = int(hits), int(count)
    share = hits / count
    low, high = _lowest_share(hits, count), 1 - _lowest_share(count - hits, count)
    stderr = math.sqrt(share * (1 - share) / count) or None
    return _scaled(name, share, low, high, stderr, scale, reference, 0 < hits < count)


def _lowest_share(hits: int, count: int) -> float:
    if hits == 0:
        return 0.0
    if hits == count:
        return math.exp(-UNSEEN_EVENTS / count)
    centre = (hits + Z95**2 / 2) / (count + Z95**2)
    if count < SMALL_COUNT:  # Agresti and Coull's wider form, where Wilson's coverage dips.
        low = max(centre - Z95 * math.sqrt(centre * (1 - centre) / (count + Z95**2)), 0.0)
    else:
        low = centre - Z95 * math.sqrt(hits * (count - hits) / count + Z95**2 / 4) / (count + Z95**2)
    return min(low, _FEW_HITS_LOW[hits - 1] / count) if hits <= len(_FEW_HITS_LOW) else low


def replicate_estimate(
    name: str, values: Array, *, reference: float | None = None, resolution: float = 0.0, jumps: bool = False
) -> Estimate:
    """The mean of independent, unbiased estimates, with a t interval.

    Replicates that all agree say nothing of the error, and are not trusted unless `resolution`
    gives the most that one point could change a replicate. Where the function `jumps`, they
    can nearly agree by chance as well, so the interval always allows for such a point.
    """
    values = np.asarray(values, dtype=np.float64)
    count, size = len(values), float(np.abs(values).max())
    if count < 2 or not math.isfinite(size):
        return Estimate(name, sum(values.tolist()) / count, reference=reference, trusted=False)
    deviations = (values - values[0]) / (size or 1.0)
    shift = float(deviations.sum()) / count
    deviations -= shift
    mean = float(values[0]) + shift * size
    stderr = size * math.sqrt(float(deviations @ deviations) / (count * (count - 1)))
    rounding = 4 * sys.float_info.epsilon * size
    varies = stderr > rounding
    unseen = UNSEEN_EVENTS * resolution / count if jumps or not varies else 0.0
    half_width = rounding + max(t_quantile(count - 1) * stderr, unseen)
    trusted = varies or resolution > 0
    return Estimate(name, mean, mean - half_width, mean + half_width, stderr, reference, trusted=trusted)


def mapped(estimate: Estimate, rising: Callable[[float], float]) -> Estimate:
    """A rising function of an estimate, with its interval carried through."""
    value, low, high, stderr = estimate.value, estimate.low, estimate.high, estimate.stderr
    if low is None or high is None:
        return estimate.replace(value=rising(value))
    if stderr:
        stderr = (rising(value + stderr / 100) - rising(value)) * 100
    return estimate.replace(value=rising(value), low=rising(low), high=rising(high), stderr=stderr)


def _scaled(
    name: str,
    value: float,
    low: float,
    high: float,
    stderr: float | None,
    scale: float,
    reference: float | None,
    trusted: bool,
) -> Estimate:
    low, high = sorted((low * scale, high * scale))
    stderr = None if stderr is None else stderr * abs(scale)
    return Estimate(name, value * scale, low, high, stderr, reference, trusted=trusted)
