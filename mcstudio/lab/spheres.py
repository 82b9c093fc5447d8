"""The statistical tests of sphere samplers."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import scipy

from mcstudio.core.arrays import Array
from mcstudio.lab import plots, uniformity
from mcstudio.lab.drawing import Examination, SamplerUnderTest
from mcstudio.lab.report import Verdict
from mcstudio.lab.significance import Finding, cells_of, evenness, grid_side, judge_parts, mean_finding

#: Three comes first because a fault is easiest to picture there.
DIMENSIONS = (3, 2, 7)
POINTS = 1 << 17
CALL = 1 << 12
LENGTH_TOLERANCE = 1e-12


class Cloud:
    """Points of one dimension, and each coordinate made uniform by its distribution function."""

    def __init__(self, points: Array) -> None:
        self.count, self.dimension = points.shape
        self.axes = np.ascontiguousarray(points.T)
        self.names = (
            list("xyz") if self.dimension <= 3 else [f"x{axis + 1}" for axis in range(self.dimension)]
        )
        self.uniforms = dict(zip(self.names, self.made_uniform(self.axes), strict=False))

    def made_uniform(self, projections: Array) -> Array:
        half = (self.dimension - 1) / 2
        return np.asarray(scipy.special.betainc(half, half, np.clip((projections + 1) / 2, 0, 1)))

    def even_moment(self, power: int) -> float:
        return math.prod((k + 1) / (k + self.dimension) for k in range(0, power, 2))


def examine(subject: SamplerUnderTest, shapes: list[tuple[int, ...]]) -> Examination:
    samples = [subject.sample(POINTS, subject.affordable(CALL, s), *s, share=1 / len(shapes)) for s in shapes]
    clouds = [Cloud(sample.values) for sample in samples]
    parts = {f"in {cloud.dimension} dimensions": cloud for cloud in clouds}
    tested = ", ".join(str(dimension) for (dimension,) in sorted(shapes))
    verdicts = [
        _norms(clouds),
        judge_parts("Isotropy", parts, _isotropy, f"No direction is favoured (dimensions tested: {tested})."),
        judge_parts("Moments", parts, _moments, "The first four moments of every coordinate are right."),
        *uniformity.judge_coordinates({where: cloud.uniforms for where, cloud in parts.items()}, "Points"),
        uniformity.judge_repeats({where: cloud.axes.T for where, cloud in parts.items()}),
    ]
    return Examination(samples, verdicts, plots.of_sphere(samples[0].values, clouds[0].names))


def _norms(clouds: list[Cloud]) -> Verdict:
    for cloud in clouds:
        lengths = np.sqrt(np.einsum("ij,ij->j", cloud.axes, cloud.axes))
        worst = lengths[np.abs(lengths - 1).argmax()]
        if not abs(worst - 1) <= LENGTH_TOLERANCE:
            complaint = f"In {cloud.dimension} dimensions, a point has length {worst:.13g} instead of 1."
            return Verdict("Norms", False, complaint)
    return Verdict("Norms", True, f"Every point has length 1, to within {LENGTH_TOLERANCE:g}.")


def _moments(cloud: Cloud) -> Iterator[Finding]:
    terms = np.ones_like(cloud.axes)
    for power, sign in enumerate(("", "²", "³", "⁴"), 1):
        terms *= cloud.axes
        mean = 0.0 if power % 2 else cloud.even_moment(power)
        variance = cloud.even_moment(2 * power) - mean**2
        for name, observed in zip(cloud.names, terms.mean(axis=1), strict=False):
            yield mean_finding(f"the mean of {name}{sign}", observed, cloud.count, mean, variance, 1)


def _isotropy(cloud: Cloud) -> Iterator[Finding]:
    dimension, count = cloud.dimension, cloud.count
    scatter = cloud.axes @ cloud.axes.T / count
    fourth, names = cloud.even_moment(4), cloud.names
    for i in np.argsort(-scatter.diagonal()):
        crowd = "crowd towards" if scatter[i, i] > 1 / dimension else "avoid"
        hint = f"The points {crowd} the poles of the {names[i]} axis."
        yield mean_finding(
            f"the mean of {names[i]}²", scatter[i, i], count, 1 / dimension, fourth - dimension**-2, 1, hint
        )
    side = grid_side(count, 1, 64)
    for i, j in itertools.combinations(range(dimension), 2):
        yield mean_finding(f"the mean of {names[i]}·{names[j]}", scatter[i, j], count, 0, fourth / 3, 1 / 2)
        # The angle in any plane is uniform, which it is not for a cube pushed onto the sphere.
        turns = np.arctan2(cloud.axes[j], cloud.axes[i]) / (2 * np.pi) + 0.5
        yield evenness(f"the angles in the {names[i]}-{names[j]} plane", cells_of(turns, side), side)
    diagonal = cloud.made_uniform(cloud.axes.sum(axis=0) / math.sqrt(dimension))
    yield from uniformity.fit(diagonal, "projections on the diagonal")
