"""One estimate across the runs of a sweep."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mcstudio.comparison import labels
from mcstudio.comparison.overlay import Outline
from mcstudio.comparison.plan import Combination
from mcstudio.core.report import Estimate, Report


class Point(NamedTuple):
    """A run that has finished."""

    #: Among all that were planned.
    place: int
    combination: Combination
    #: Without its tables and plots.
    report: Report
    outlines: list[Outline]


#: By the place of each run that has it.
Series = dict[int, Estimate]


def series(points: Sequence[Point], name: str) -> Series:
    return {point.place: point.report.estimates[name] for point in points if name in point.report.estimates}


def first(values: Series) -> Estimate:
    return next(iter(values.values()))


class Subject(NamedTuple):
    """What is shown together: an estimate, or an uncertain output's centre with its spread."""

    centre: Series
    #: The ends of its coverage interval.
    low: Series = {}
    high: Series = {}
    percentiles: Sequence[Series] = ()
    #: Its share outside the limits.
    outside: Series = {}

    @classmethod
    def of(cls, points: Sequence[Point], name: str) -> "Subject":
        centre, output = series(points, name), name.removesuffix(".mean")
        low, high, median, outside = (
            series(points, f"{output}.{k}") for k in ("low", "high", "median", "outside")
        )
        if output == name or not (low.keys() == high.keys() == centre.keys()):
            return cls(centre)
        # A mean that cannot be relied on may not exist.
        if median.keys() == centre.keys() and is_trusted(median) and not is_trusted(centre):
            centre = median
        names = dict.fromkeys(name for point in points for name in point.report.estimates)
        chosen = [
            series(points, name) for name in names if re.fullmatch(rf"{re.escape(output)}\.p\d.*", name)
        ]
        return cls(centre, low, high, chosen, outside)

    @property
    def label(self) -> str:
        estimate = first(self.centre)
        return (self.low and estimate.output) or labels.of_estimate(estimate)

    @property
    def interval(self) -> str:
        """Such as "95% interval". Where the coverage is what varies, it goes unnamed."""
        names = {each.label.partition(",")[0] for each in self.low.values()}
        return names.pop() if len(names) == 1 and "" not in names else "coverage interval"


def is_trusted(values: Series) -> bool:
    return all(each.trusted for each in values.values())
