"""Fits families to a column of data by maximum likelihood, and ranks them."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mcstudio.api import Array, Curve, InputError, Plot, Steps
from mcstudio.formula import Distribution
from mcstudio.toolkit.fitting import estimates

FEWEST_VALUES = 4
#: With fewer values than this, nearly any family passes.
FEW_VALUES = 30
#: Kolmogorov's 1% point, times the root of the count. A fitted family exceeds it more seldom still.
LARGEST_GAP = 1.63
MOST_BINS = 60


class Fit(NamedTuple):
    #: Its `text` is what an input takes.
    distribution: Distribution
    #: Akaike's criterion, corrected for small samples. Lower is better, and 2 is a slight difference.
    aic: float
    #: The largest gap between its cdf and the data's: the Kolmogorov-Smirnov distance.
    gap: float
    #: False if chance does not explain that gap.
    is_plausible: bool


class Fits(NamedTuple):
    #: Sorted, and without gaps.
    values: Array
    #: What they seem to have been rounded to, or 0.
    step: float
    #: The best comes first.
    ranked: list[Fit]

    @property
    def verdict(self) -> str:
        best, count = self.ranked[0], len(self.values)
        name = best.distribution.family
        if not any(each.is_plausible for each in self.ranked):
            gap = min(each.gap for each in self.ranked)
            return (
                f"No family fits these {count:,} values: even the nearest misplaces {gap:.1%} of them. "
                "Resampling the data keeps their shape."
            )
        if not best.is_plausible:
            return (
                f"The likeliest family is {name}, but it misplaces {best.gap:.1%} of these {count:,} values."
            )
        rivals = [each.distribution.family for each in self.ranked[1:] if each.aic < best.aic + 2]
        verdict = f"The best fit to these {count:,} values is {name}."
        verdict += f" About as good: {', '.join(rivals)}." if rivals else ""
        return verdict + " So few values say little about the shape or the tails." * (count < FEW_VALUES)

    def plot(self, shown: Sequence[Fit] | None = None, name: str = "value") -> Plot:
        """The histogram, under the densities of some fits: by default, the best three."""
        values, step = self.values, self.step
        low, high = values[0], values[-1]
        first, third = np.quantile(values, [0.25, 0.75])
        if reach := 8 * (third - first):  # A few far values would leave the rest in one bin.
            low, high = max(low, first - reach), min(high, third + reach)
        width = (high - low) / min(math.ceil(2 * len(values) ** (1 / 3)), MOST_BINS)
        if step:
            low, width = values[values.searchsorted(low)] - step / 2, math.ceil(width / step) * step
        edges = low + width * np.arange(math.ceil((high - low) / width - 1e-9) + 1)
        edges[-1] = max(edges[-1], high)
        counts = np.histogram(values, edges)[0]
        x, curves = np.linspace(edges[0] - width, edges[-1] + width, 400), []
        for fit in self.ranked[:3] if shown is None else shown:
            each = fit.distribution
            y = each.density(x.round() if each.discrete else x)
            curves.append(
                Curve(x, np.where(np.isfinite(y), y, np.nan), each.family, 1 + self.ranked.index(fit))
            )
        heights, beyond = counts / (len(values) * width), len(values) - counts.sum()
        top = min(max([heights.max(), *(np.nanmax(each.y) for each in curves)]), 2 * heights.max())
        return Plot(
            f"Fits to {name}",
            name,
            "density",
            (Steps(edges, heights, "data"), *curves),
            y_range=(0.0, float(1.05 * top)),
            note=f"Values beyond the plot: {beyond:,}." if beyond else "",
        )


@np.errstate(all="ignore")
def fit(column: ArrayLike) -> Fits:
    """Gaps are left out. Counts get only discrete families, unless none of those fits."""
    values = np.sort(np.asarray(column, dtype=float).ravel())
    values = values[~np.isnan(values)]
    if len(values) < FEWEST_VALUES:
        raise InputError(f"A fit needs at least {FEWEST_VALUES} values, and there are {len(values)}.")
    if values[0] == values[-1]:
        raise InputError(f"All the values are {values[0]:g}, so there is no spread to fit.")
    if not 0 < values.std() < math.inf:
        raise InputError("The values are too large or too small to fit. Give them in another unit.")
    distinct, times = np.unique(values, return_counts=True)
    counts = times.astype(float)
    step = _step(distinct, len(values))

    def judged(candidates: Iterable[estimates.Candidate]) -> Iterator[Fit]:
        digits = min(6 + int(math.log10(1 + abs(values.mean()) / values.std())), 17)
        for family, arguments in candidates:
            exact = family in ("uniform", "integer")
            written = (
                f"{key}={_written(value, None if exact or key == 'n' else digits)}"
                for key, value in arguments.items()
            )
            with contextlib.suppress(InputError):  # Its arguments are beyond what the family takes.
                yield _judged(Distribution.parse(f"{family}({', '.join(written)})"), distinct, counts, step)

    is_whole = step == 1 and not (distinct % 1).any()
    ranked = list(judged(estimates.discrete(values))) if is_whole else []
    if 2 * len(distinct) > len(values) or not any(each.is_plausible for each in ranked):
        ranked += judged(estimates.continuous(values, step))
    return Fits(values, step, sorted(ranked, key=lambda each: each.aic))


def _written(value: float, digits: int | None) -> str:
    return repr(float(value if digits is None else f"{value:.{digits}g}")).removesuffix(".0")


def _step(distinct: Array, count: int) -> float:
    """Values that tie, and lie on a grid, each stand for a stretch of that grid."""
    if not (distinct % 1).any() and np.ptp(distinct) < 2**53:
        whole = float(np.gcd.reduce(np.diff(distinct).astype(np.int64)))
        return whole if len(distinct) < count else 1.0
    steps = np.diff(distinct) / (step := float(np.diff(distinct).min()))
    return step if len(distinct) < count and np.abs(steps - steps.round()).max() < 1e-3 else 0.0


def _judged(distribution: Distribution, distinct: Array, counts: Array, step: float) -> Fit:
    above = distribution.cdf(distinct + step / 2)
    below = distribution.cdf(distinct - step / 2) if step else above
    # Far into a tail the difference has no digits, and the density serves.
    chances = np.where(above - below > 1e-10, above - below, distribution.density(distinct) * (step or 1))
    count, size, shares = int(counts.sum()), len(distribution.arguments), np.cumsum(counts) / counts.sum()
    aic = -2 * counts @ np.log(np.clip(chances, 1e-300, 1e300)) + 2 * size * count / (count - size - 1)
    gap = float(max(np.abs(shares - above).max(), np.abs(shares - counts / count - below).max()))
    return Fit(distribution, float(aic), gap, gap * math.sqrt(count) <= LARGEST_GAP)
