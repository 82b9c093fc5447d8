"""Turns statistics into verdicts at a known false-alarm rate.

Each finding carries the chance that a perfect sampler does as badly. A verdict fails when one of its
k findings has a chance below LEVEL / k, so whatever their dependence it is a false alarm with
probability at most LEVEL. No check has more than six such verdicts, which makes 0.012% in all.
Every chance is exact or an upper bound at any sample size, except Pearson's, which is used only with
at least FEWEST_EXPECTED values to a cell.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.lab.report import Verdict

T = TypeVar("T")

LEVEL = 2e-5
FEWEST_EXPECTED = 50


class Finding(NamedTuple):
    chance: float
    #: What is wrong, if the chance is too small to believe.
    complaint: str


def judge(test: str, findings: Iterable[Finding], praise: str) -> Verdict:
    """A failure quotes the first damning finding, so list the plainest first."""
    found = list(findings)
    for chance, complaint in found:
        if not chance * len(found) >= LEVEL:
            return Verdict(test, False, complaint[0].upper() + complaint[1:])
    return Verdict(test, True, praise)


def judge_parts(
    test: str, parts: Mapping[str, T], find: Callable[[T], Iterable[Finding]], praise: str
) -> Verdict:
    """One verdict on several samples, each named by a phrase such as "in 3 dimensions"."""
    found = (
        Finding(chance, f"{where}, {text}") for where, part in parts.items() for chance, text in find(part)
    )
    return judge(test, found, praise)


def off_by(errors: float) -> str:
    return f"{errors:,.0f} standard errors off" if errors < 1e6 else "over a million standard errors off"


def mean_finding(
    subject: str, observed: float, count: int, expected: float, variance: float, reach: float, hint: str = ""
) -> Finding:
    """Bernstein's bound, for the mean of independent terms that lie within `reach` of `expected`."""
    gap = abs(observed - expected)
    exponent = count * gap * gap / (2 * (variance + reach * gap / 3))
    errors = gap / math.sqrt(variance / count)
    complaint = f"{subject} is {observed:.4g} instead of {expected:.4g}, {off_by(errors)}."
    return Finding(2 * math.exp(-exponent), f"{complaint} {hint}".strip())


def count_finding(subject: str, hits: int, count: int, probability: float) -> Finding:
    """The exact two-sided binomial test."""
    fewer = scipy.special.bdtr(hits, count, probability)
    more = scipy.special.bdtrc(hits - 1, count, probability)
    expected = count * probability
    due = f"{expected:,.0f}" if expected >= 10 else f"{expected:.2g}"
    complaint = f"{hits:,} of {count:,} {subject}, where about {due} should."
    return Finding(2 * min(fewer, more), complaint)


def chi_square_finding(statistic: float, freedom: int, too_large: str, too_small: str) -> Finding:
    """Two-sided: values that are too regular are no more independent than values that clump."""
    above, below = scipy.special.chdtrc(freedom, statistic), scipy.special.chdtr(freedom, statistic)
    complaint = too_large if above < below else too_small
    figures = f"chi-square {statistic:,.0f} on {freedom:,} degrees of freedom"
    return Finding(2 * min(above, below), f"{complaint} ({figures}).")


def evenness(subject: str, cells: NDArray[Any], cell_count: int) -> Finding:
    """Pearson's test that the whole numbers in `cells` are equally likely."""
    expected = cells.size / cell_count
    statistic = float(np.square(np.bincount(cells.ravel(), minlength=cell_count) - expected).sum() / expected)
    return chi_square_finding(
        statistic,
        cell_count - 1,
        f"{subject} fill {cell_count:,} equally likely cells unevenly",
        f"{subject} fill {cell_count:,} equally likely cells more evenly than chance allows",
    )


def cells_of(uniforms: Array, side: int) -> NDArray[np.uint16]:
    return np.minimum((uniforms * side).astype(np.uint16), side - 1)


def grid_side(count: int, axes: int, most: int) -> int:
    """The finest grid that leaves enough of `count` points to each cell."""
    return max(2, min(most, int((count / FEWEST_EXPECTED) ** (1 / axes))))
