"""An output's mean in each tenth of each input's values, as sums over a share of the trials.

What the other independent inputs add along a straight line has a known mean, so it is taken out first.
That control variate changes no expectation, and leaves little noise where the output is nearly linear.
"""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Record, kernel
from mcstudio.formula import Program
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output
from mcstudio.toolkit.trial_share import Bulk, share_of, spacing

GROUPS = 10
#: The sums for each group: of weights w and scaled values u, those of w, w u, w², w² u and w² u².
WEIGHT, TOTAL, SQUARED_WEIGHT, SQUARED_TOTAL, SQUARES, COLUMNS = range(6)
#: The first outputs get a tornado, as far as they make no more than so many pairs with the inputs.
MOST_PAIRS = 2000
#: In the end, one ordinary trial in so many is taken.
WIDEST_SPACING = 256


class TornadoPlan(Record, stored_as="trials.tornado_plan"):
    """Fixed before the run."""

    #: The rows of the inputs that vary, and of the outputs that get a tornado.
    inputs: NDArray[np.intp]
    outputs: NDArray[np.intp]
    #: For each input, its group is the number of these that it exceeds.
    edges: Array
    means: Array
    #: Shape (inputs, outputs), in the unit of the output's bulk.
    slopes: Array

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls,
        inputs: Inputs,
        outputs: list[Output],
        program: Program,
        bulk: Bulk,
        trials: Array,
        results: Array,
    ) -> Self:
        """`trials` and `results` are a pilot's."""
        rows = np.array(inputs.varying, np.intp)
        wanted = np.array([each.row for each in outputs if each.drivers], np.intp)
        wanted = wanted[: max(MOST_PAIRS // max(len(rows), 1), 1)]
        levels = np.array([1e-12, *np.arange(1, GROUPS) / GROUPS, 1 - 1e-12])
        distributions = [inputs.distributions[row] for row in rows]
        quantiles = np.array([each.quantile(levels) for each in distributions]).reshape(-1, GROUPS + 1)
        # A value at an edge goes to the outer group. So a risk event has two, however rare it is.
        edges = quantiles[:, 1:-1].copy()
        edges[:, GROUPS // 2 :] = np.nextafter(edges[:, GROUPS // 2 :], -np.inf)
        dependent = set(inputs.dependent)
        is_known = [
            math.isfinite(each.sd) and inputs.names[row] not in dependent
            for row, each in zip(rows, distributions, strict=True)
        ]
        means = np.where(is_known, [each.mean for each in distributions], 0.0)
        slopes = _secants(program, trials[:, 0], rows, quantiles)[:, wanted] * bulk.per_unit[wanted]
        slopes = np.where(np.isfinite(slopes) & np.array(is_known, bool)[:, None], slopes, 0.0)
        # The line is shrunk as far as the pilot shows that the output does not follow it.
        deviations = np.nan_to_num(trials[rows] - means[:, None])
        for at, row in enumerate(wanted):
            line = (slopes[:, at, None] * deviations).sum(axis=0)
            values = (results[row] - bulk.centre[row]) * bulk.per_unit[row]
            line, values = line[np.isfinite(values)], values[np.isfinite(values)]
            if len(line) < results.shape[1]:  # Among the defined trials, the inputs have other means.
                slopes[:, at] = 0
            elif np.ptp(line):
                slopes[:, at] *= np.nan_to_num(((line - line.mean()) * values).mean() / line.var()).clip(0, 1)
        return cls(rows, wanted, np.sort(edges), means, np.ascontiguousarray(slopes))


def _secants(program: Program, trial: Array, rows: NDArray[np.intp], quantiles: Array) -> Array:
    """Between each input's outer edges, or else its extremes, with the others at their medians."""
    ends = np.where(quantiles[:, 1:2] < quantiles[:, -2:-1], quantiles[:, [1, -2]], quantiles[:, [0, -1]])
    points = np.tile(trial[:, None, None], (1, len(rows), 2))
    points[rows] = quantiles[:, GROUPS // 2, None, None]
    points[rows, np.arange(len(rows))] = ends
    values = program.evaluate(points.reshape(len(trial), 2 * len(rows)))
    return np.asarray((values[:, 1::2] - values[:, ::2]).T / np.diff(ends))


class TornadoRecorder:
    """Builds one batch's sums, of shape (outputs, inputs, GROUPS, COLUMNS)."""

    def __init__(self, start: int, plan: TornadoPlan, bulk: Bulk) -> None:
        inputs, outputs = plan.slopes.shape
        burden = max(inputs * outputs / (4 * (inputs + outputs) or 1), 1)
        self._plan, self._bulk, self._done = plan, bulk, start
        self._one_in = spacing(start, int(WIDEST_SPACING * burden), burden)
        self.sums = np.zeros((outputs, inputs, GROUPS, COLUMNS))

    def add(self, trials: Array, results: Array) -> None:
        plan, bulk = self._plan, self._bulk
        picked, weights = share_of(results, bulk, self._done, self._one_in)
        planned = plan.inputs, plan.outputs, plan.edges, plan.means, plan.slopes
        _add(trials, results, picked, weights, *planned, bulk.centre, bulk.per_unit, self.sums)
        self._done += trials.shape[1]


@kernel
def _add(
    trials: Array,
    results: Array,
    picked: NDArray[np.intp],
    weights: Array,
    inputs: NDArray[np.intp],
    outputs: NDArray[np.intp],
    edges: Array,
    means: Array,
    slopes: Array,
    centre: Array,
    per_unit: Array,
    sums: Array,
) -> None:
    count = len(picked)
    rest, values, groups = (
        np.empty((len(outputs), count)),
        np.empty((len(inputs), count)),
        np.empty(count, np.intp),
    )
    for out, row in enumerate(outputs):
        for n in range(count):
            rest[out, n] = (results[row, picked[n]] - centre[row]) * per_unit[row]
    for at, row in enumerate(inputs):
        own, drawn, mean = values[at], trials[row], means[at]
        for n in range(count):
            own[n] = drawn[np.uintp(picked[n])]
        for out in range(len(outputs)):
            left, slope = rest[out], slopes[at, out]
            for n in range(count if slope else 0):
                left[n] -= slope * (own[n] - mean)
    for at in range(len(inputs)):
        own, mean = values[at], means[at]
        groups[:] = 0
        for edge in edges[at]:
            for n in range(count):
                groups[n] += own[n] > edge
        for out in range(len(outputs)):
            left, slope, table = rest[out], slopes[at, out], sums[out, at]
            for n in range(count):
                group, weight = np.uintp(groups[n]), weights[n]
                value = weight * (left[n] + slope * (own[n] - mean))
                if abs(value) < np.inf:
                    table[group, WEIGHT] += weight
                    table[group, TOTAL] += value
                    table[group, SQUARED_WEIGHT] += weight * weight
                    table[group, SQUARED_TOTAL] += weight * value
                    table[group, SQUARES] += value * value
