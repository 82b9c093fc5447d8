"""Where each run of a sweep stands in its plots."""

import math
from typing import NamedTuple

import numpy as np

from mcstudio.comparison import labels
from mcstudio.comparison.plan import Plan
from mcstudio.core.answers import typeset
from mcstudio.core.formatting import labelled, number
from mcstudio.formula.distributions.calls import quantity
from mcstudio.study.keys import unit_at

SCENARIO = "scenario"


class Axis(NamedTuple):
    """It runs along the first key whose values are numbers in one unit, or else names the runs."""

    #: For people: each varied key's name, with its unit.
    headings: tuple[str, ...]
    #: As in a phrase.
    name: str
    unit: str
    #: For each run, its place; and what the other keys are, which sets its curve apart.
    x: tuple[float, ...]
    curves: tuple[str, ...]
    ticks: tuple[str, ...] = ()

    @classmethod
    def of(cls, plan: Plan) -> "Axis":
        runs, keys = plan.combinations, list(plan.settings.vary)
        names = [labels.heading(plan.study, key) for key in keys] or [SCENARIO.capitalize()]
        units = [unit_at(plan.study, key, plan.folder) for key in keys] or [""]
        are_bare = [not any(isinstance(run.cells[at], str) for run in runs) for at in range(len(names))]
        headings = tuple(
            labelled(n, unit * bare) for n, unit, bare in zip(names, units, are_bare, strict=True)
        )
        for at in sorted(range(len(keys)), key=lambda at: len(plan.settings.vary[keys[at]]) == 1):
            found = [each for run in runs if (each := quantity(run.cells[at])) and math.isfinite(each[0])]
            if len(found) == len(runs) and len(own := {unit or units[at] for _, unit in found}) == 1:
                curves = tuple(
                    ", ".join(
                        labels.phrase(run.job.study(), key, run.cells[o])
                        for o, key in enumerate(keys)
                        if o != at
                    )
                    for run in runs
                )
                return cls(
                    headings,
                    labels.in_phrase(names[at], keys[at]),
                    own.pop(),
                    tuple(value for value, _ in found),
                    curves,
                )
        ticks = tuple(run.label for run in runs)
        return cls(headings, "", "", tuple(range(len(runs))), ("",) * len(runs), ticks)

    @property
    def is_one_line(self) -> bool:
        return not self.ticks and len(set(self.curves)) == 1

    @property
    def is_logarithmic(self) -> bool:
        """Whether the values are more evenly spaced on such a scale, and span two decades."""
        x = np.unique(np.array(self.x, float))
        if self.ticks or len(x) < 3 or not 0 < 100 * x[0] <= x[-1]:
            return False
        linear, logarithmic = (np.diff(each).max() / np.ptp(each) for each in (x, np.log(x)))
        return bool(logarithmic < linear)

    def value(self, place: int) -> str:
        return f"{typeset(number(self.x[place]))} {self.unit}".rstrip()
