"""The statistical tests of designs.

The points of one design may depend on each other. What it promises is that each point by itself is
uniform in the cube, and that separate randomisations are independent. So these tests follow single
points across many randomisations.
"""

import itertools
import math
from collections.abc import Iterator, Mapping

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.errors import blaming
from mcstudio.lab import plots, uniformity
from mcstudio.lab.drawing import PROBE, Examination, SamplerUnderTest
from mcstudio.lab.report import Verdict
from mcstudio.lab.significance import Finding, cells_of, evenness, grid_side, judge_parts

DIMENSIONS = (3,)
RANDOMISATIONS = 1 << 13
POINTS = 16
SHOWN_POINTS = 256


def examine(subject: SamplerUnderTest, shapes: list[tuple[int, ...]]) -> Examination:
    (dimension,) = shapes[0]
    size = math.lcm(POINTS, subject.group)
    small = subject.sample(RANDOMISATIONS * size, size, dimension, share=0.7, fewest=512 * size)
    large = subject.sample(1 << 17, subject.affordable(1 << 12, shapes[0]), dimension, share=0.3)
    designs = small.values.reshape(-1, size, dimension)
    # One point from each randomisation, so the rows are independent. Taking turns covers every position.
    followed = {
        "for the first point": designs[:, 0],
        "for the last point": designs[:, -1],
        "for points taken in turn": designs[np.arange(len(designs)), np.arange(len(designs)) % size],
    }
    if subject.sampler_class.independent:
        followed["among points that it declares independent"] = large.values
    columns = {
        where: {f"coordinate {axis}": column for axis, column in enumerate(points.T, 1)}
        for where, points in followed.items()
    }
    unrelated = "Points" if subject.sampler_class.independent else "Separate randomisations"
    verdicts = [
        judge_parts("Moments", columns, _moments, "Each point has the moments of a uniform one."),
        judge_parts("Joint uniformity", followed, _joint, "The coordinates of a point are unrelated."),
        *uniformity.judge_coordinates(columns, unrelated),
        uniformity.judge_repeats(followed),
    ]
    if subject.sampler_class.is_sequence:
        verdicts.append(_continuation(subject, dimension))
    shown = subject.sampler(PROBE).draw(math.lcm(SHOWN_POINTS, subject.group), dimension)
    return Examination(
        [large, small], verdicts, plots.of_design(shown, followed["for points taken in turn"][:, 0])
    )


def _continuation(subject: SamplerUnderTest, dimension: int) -> Verdict:
    """A run draws a sequence in pieces, in any order, from one randomisation."""
    whole, pieces = np.full((2, dimension, 64 * subject.group), np.nan)
    with blaming(f"The sampler design/{subject.sampler_class.name}"):
        subject.sampler(PROBE).sequence(dimension)(0, whole)
        continue_at = subject.sampler(PROBE).sequence(dimension)
        for start, end in np.array([(32, 64), (0, 8), (16, 32), (8, 16)]) * subject.group:
            piece = np.empty((dimension, end - start))
            continue_at(int(start), piece)
            pieces[:, start:end] = piece
    if np.allclose(whole, pieces, rtol=0, atol=1e-12):
        return Verdict(
            "Continuation", True, "Drawn in pieces, the sequence has the same points as in one go."
        )
    return Verdict("Continuation", False, "Drawn in pieces, the sequence has other points than in one go.")


def _moments(columns: Mapping[str, Array]) -> Iterator[Finding]:
    for name, column in columns.items():
        yield from uniformity.moments(column, f" of {name}")


def _joint(points: Array) -> Iterator[Finding]:
    side = grid_side(len(points), 2, 8)
    cells = cells_of(points.T, side)
    for i, j in itertools.combinations(range(len(cells)), 2):
        yield evenness(f"coordinates {i + 1} and {j + 1} together", cells[i] * side + cells[j], side**2)
    octants = (points >= 0.5) @ (1 << np.arange(points.shape[1]))
    yield evenness("all coordinates together", octants, 1 << points.shape[1])
