"""Bounds on z'f(A)z for each probe z, from a Lanczos run that was cut short."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.spectrum import density, quadrature
from mcstudio_plugins.estimators.spectrum.enclosure import EPSILON
from mcstudio_plugins.estimators.spectrum.lanczos import Lanczos
from mcstudio_plugins.estimators.spectrum.operators import Operator
from mcstudio_plugins.estimators.spectrum.plan import BLOCK, Axis, Extent
from mcstudio_plugins.estimators.spectrum.summands import Summands

#: A bracket is closed at this share of a standard error, where it widens the interval by 4%.
SHARE = 0.6
#: For the density it is enough to be within this share of the peak.
DENSITY_SHARE = 0.005
GROWTH = 1.25


class Brackets(NamedTuple):
    """A row for each formula and then for each point of the density, and a column for each probe."""

    middles: Array
    widths: Array
    #: The part of the widths that no more steps can remove.
    rounding: Array

    @property
    def sd(self) -> Array:
        return Moments.of(self.middles).sd

    def excess(self, probes: float, sd: Array | None = None) -> Array:
        """For each formula, and last for the density: its width over what suits a run of so many probes."""
        rounding = self.rounding.mean(axis=1)
        allowed = np.maximum(SHARE * (self.sd if sd is None else sd) / math.sqrt(probes), rounding)
        points = slice(-density.POINTS, None)
        allowed[points] = np.maximum(allowed[points], DENSITY_SHARE * self.middles[points].mean(axis=1).max())
        open_by = self.widths.mean(axis=1) - rounding
        with np.errstate(all="ignore"):
            ratios = np.where(open_by > 0, open_by / allowed, 0)
        return np.append(ratios[: -density.POINTS], ratios[points].max())


def rows_of(served: Sequence[int], formulas: int) -> NDArray[np.bool_]:
    """Which rows of the brackets belong to these formulas, and to the density, which is numbered last."""
    return np.isin(np.minimum(np.arange(formulas + density.POINTS), formulas), served)


def more_steps(steps: int, most: int) -> int:
    return min(math.ceil(steps * GROWTH), most)


def brackets_of(run: Lanczos, summands: Summands, extent: Extent, axis: Axis, stream: Stream) -> Brackets:
    operator, (alphas, betas) = run.operator, run.coefficients
    bounds = sorted(operator.node(end) for end in (extent.low, extent.high))
    nodes, weights = quadrature.rules(alphas, betas, bounds[0], bounds[1], stream)
    weights *= run.mass
    error = quadrature.node_error(alphas, betas)

    def eigenvalues(offset: float) -> Array:
        return np.asarray(operator.eigenvalue(np.clip(nodes + offset, *bounds)))

    # Each node stands for all that rounding cannot tell from it, which matters on the edge of a count.
    sides = eigenvalues(-error), eigenvalues(error)
    left, right = _blurred(operator, np.minimum(*sides), np.maximum(*sides), extent)
    least, most = summands.ranges(left, right)
    stream.raise_if_cancelled()
    with np.errstate(all="ignore"):
        noise = EPSILON * (8 + run.steps) + float(np.finfo(operator.dtype).eps)
        lows = ((least - noise * np.abs(least)) * weights).sum(axis=1)
        highs = ((most + noise * np.abs(most)) * weights).sum(axis=1)
        overlooked, heights = _overlooked(run, extent, (left[:-1, 0] + right[:-1, 0]) / 2, len(lows), stream)
        # Every rule is within `overlooked` of the truth, so the furthest rule gives the nearest bound.
        slack = EPSILON * heights[:, None] * run.mass
        low = np.minimum(lows.min(axis=1), highs.max(axis=1) - overlooked) - slack
        high = np.maximum(highs.max(axis=1), lows.min(axis=1) + overlooked) + slack
        rounding = (highs - lows).min(axis=1) + 2 * slack
        places = [np.clip(eigenvalues(0), extent.low, extent.high)]
        if axis.logarithmic and (np.log10(right / left) > axis.bandwidth).any():
            places += [left, right]
        flat = weights.reshape(len(nodes), -1)
        curves = np.hstack([density.smoothed(axis, each.reshape(flat.shape), flat) for each in places])
        curves = curves.reshape(density.POINTS, -1, BLOCK)
        low, high = np.vstack([low, curves.min(axis=1)]), np.vstack([high, curves.max(axis=1)])
        return Brackets(
            low / 2 + high / 2, high - low, np.vstack([rounding, np.zeros((density.POINTS, BLOCK))])
        )


def _blurred(operator: Operator, left: Array, right: Array, extent: Extent) -> Array:
    ends = [left - operator.blur_at(left), right + operator.blur_at(right)]
    return np.asarray(np.clip(ends, extent.low, extent.high))


def _overlooked(
    run: Lanczos, extent: Extent, nodes: Array, count: int, stream: Stream
) -> tuple[Array, Array]:
    """What each formula's jumps and unresolved peaks can add to a rule's error, and their total height."""
    operator, (alphas, betas) = run.operator, run.coefficients
    overlooked, heights = np.zeros((count, BLOCK)), np.zeros(count)
    error = quadrature.node_error(alphas, betas)
    for formula, left, right, height, is_jump in extent.features:
        stream.raise_if_cancelled()
        ends = _blurred(operator, left, right, extent)
        first, last = np.sort(operator.node(ends))
        mass = quadrature.most_mass(alphas, betas, np.linspace(first - error, last + error, 3)).max(axis=0)
        resolved = ((left < nodes) & (nodes < right)).sum(axis=0) >= 2
        overlooked[int(formula)] += height * mass * run.mass * (~resolved | bool(is_jump))
        heights[int(formula)] += height
    return overlooked, heights


def single_precision_probes(brackets: Brackets, formulas: Sequence[int]) -> int:
    """From brackets in single precision: up to how many probes its rounding counts as a closed bracket."""
    rounding, sd = brackets.rounding.mean(axis=1), brackets.sd
    ratios = [SHARE * sd[at] / rounding[at] for at in formulas if rounding[at] > 0]
    return int(min([1e5, *np.nan_to_num(ratios)]) ** 2)
