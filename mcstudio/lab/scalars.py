"""The statistical tests of uniform and normal samplers."""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from mcstudio.core.arrays import Array
from mcstudio.lab import plots, uniformity
from mcstudio.lab.drawing import Examination, SamplerUnderTest
from mcstudio.lab.report import Verdict
from mcstudio.lab.significance import Finding, chi_square_finding, count_finding, judge, mean_finding, off_by

#: Enough to expect a hundred values beyond 4.2 standard deviations.
VALUES = 1 << 22
CALL = 1 << 15
TAIL_POINTS = (2, 3, 3.5, 4, 4.25, 4.5, 5, 5.5, 6, 7)
#: Skewness and kurtosis leave out values beyond this, because Bernstein's bound needs bounded terms.
REACH = 6.0


def examine_uniform(subject: SamplerUnderTest, shapes: list[tuple[int, ...]]) -> Examination:
    sample = subject.sample(VALUES, subject.affordable(CALL, ()))
    uniforms = sample.values
    verdicts = [
        judge(
            "Moments", uniformity.moments(uniforms), "The first four moments are those of a uniform value."
        ),
        judge(
            "Tails", uniformity.tails(uniforms), "Values come as close to 0 and to 1 as often as they should."
        ),
        *_shared(uniforms, uniforms, sample.call),
    ]
    return Examination([sample], verdicts, plots.of_uniforms(uniforms))


def examine_normal(subject: SamplerUnderTest, shapes: list[tuple[int, ...]]) -> Examination:
    sample = subject.sample(VALUES, subject.affordable(CALL, ()))
    normals = sample.values
    uniforms = scipy.special.ndtr(normals)
    shape = f"The mean is {normals.mean():.4f} and the standard deviation {normals.std():.4f}"
    farthest = f"The tails hold their share; the farthest value is {np.abs(normals).max():.2f} out."
    verdicts = [
        judge("Moments", _moments(normals), f"{shape}; these, skewness and kurtosis are all within chance."),
        judge("Tails", _tails(normals), farthest),
        *_shared(normals, uniforms, sample.call),
    ]
    return Examination([sample], verdicts, plots.of_normals(normals))


def _shared(values: Array, uniforms: Array, call: int) -> list[Verdict]:
    return [
        judge(
            "Goodness of fit", uniformity.fit(uniforms), "The values follow the distribution over its range."
        ),
        judge(
            "Serial dependence",
            uniformity.serial(uniforms, call=call),
            "Values are unrelated to near and far neighbours, and to those of other calls and batches.",
        ),
        judge(
            "Repeated values", [uniformity.repeats(values)], "No more values repeat than rounding explains."
        ),
    ]


def _moments(normals: Array) -> Iterator[Finding]:
    count = len(normals)
    # With no reach, the bound is Chernoff's for a normal mean.
    yield mean_finding("the mean", normals.mean(), count, 0, 1, 0)
    total = float(normals @ normals)
    sd, errors = math.sqrt(total / count), abs(total - count) / math.sqrt(2 * count)
    spread = f"the standard deviation is {sd:.5g} instead of 1, {off_by(errors)}."
    yield chi_square_finding(total, count, "", "")._replace(complaint=spread)
    # Hermite polynomials, which a small error in the mean or the scale leaves alone. Cutting them off
    # moves their means by less than a thousandth of a standard error.
    inner = normals[np.abs(normals) < REACH]
    squares = inner * inner
    third, fourth = float(inner @ (squares - 3)), float(squares @ (squares - 6)) + 3 * len(inner)
    yield mean_finding("the skewness", third / count, count, 0, 6, REACH**3)
    yield mean_finding("the excess kurtosis", fourth / count, count, 0, 24, REACH**4)


def _tails(normals: Array) -> Iterator[Finding]:
    outer = normals[np.abs(normals) > TAIL_POINTS[0]]
    for point in TAIL_POINTS:
        share = scipy.special.ndtr(-point)
        above, below = int((outer > point).sum()), int((outer < -point).sum())
        yield count_finding(f"values lie beyond ±{point}", above + below, len(normals), 2 * share)
        yield count_finding(f"values lie above {point}", above, len(normals), share)
        yield count_finding(f"values lie below -{point}", below, len(normals), share)
