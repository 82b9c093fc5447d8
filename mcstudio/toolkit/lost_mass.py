"""Measures the mass that rounding takes from a formula, as where a difference wrongly rounds to 0."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.logarithm import LogForm
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.rounding import NEGLIGIBLE, rounding
from mcstudio.toolkit.sound_range import NOISY
from mcstudio.toolkit.trees import program_of

#: Distances along a ray, in units of the sample's spread.
_DISTANCES = np.geomspace(1e-2, 1e9, 128)
#: The most axes that are followed.
_AXES = 6
#: Precise values are slow. So many rays are checked, each at so many of its first doubtful places.
_RAYS, _PLACES = 4, 32


class Loss(NamedTuple):
    #: A column for each place along one ray, and the mass that is wrong there as a share of its line's.
    points: Array
    shares: Array


@np.errstate(all="ignore")
def losses(form: LogForm, used: Callable[[Array], Array], box: Box, sample: Array) -> list[Loss]:
    """Along lines through a `sample` of the mass. `used` gives the logarithms that a run takes for `form`."""
    program = program_of(box.names, form.value)
    drawn = rounding(program, sample)[0]
    worst_drawn = np.nan_to_num(drawn.error.size / np.abs(drawn.values)).argmax()
    points, widths = _lines(box, sample, sample[:, worst_drawn])
    flat = points.reshape(box.dimension, -1)
    logs = np.fmax(used(flat), -np.inf).reshape(widths.shape)
    found = rounding(program, flat)[0]
    errors = np.where(logs.ravel() == -np.inf, np.abs(found.values), 0) + found.error.size
    errors = np.log(errors).reshape(widths.shape)
    totals = np.logaddexp.reduce(
        np.where((errors < logs) & (logs < np.inf), logs + widths, -np.inf), axis=(1, 2), keepdims=True
    )
    weights = widths - totals
    doubtful = (errors > logs + np.log(NOISY)) & (errors + weights > np.log(NEGLIGIBLE)) & (totals > -np.inf)
    worst = np.where(doubtful, errors + weights, -np.inf).max(axis=2)
    results = []
    for ray in sorted(map(tuple, np.argwhere(doubtful.any(axis=2))), key=lambda ray: -worst[ray])[:_RAYS]:
        places = np.flatnonzero(doubtful[ray])
        # Those with no digit left come first.
        at = (*ray, places[np.argsort((errors < logs)[ray][places], kind="stable")[:_PLACES]])
        truths = precise_values(box.names, form.log, points[:, *at])
        shares = np.abs(np.exp(truths + weights[at]) - np.exp(logs[at] + weights[at]))
        results.append(Loss(points[:, *at], np.nan_to_num(shares, posinf=1)))
    return results


def _lines(box: Box, sample: Array, worst: Array) -> tuple[Array, Array]:
    """Points by variable, line, way and distance; and the logarithm of the length that each stands for."""
    origin, centre = sample[:, sample.shape[1] // 2], np.median(sample, axis=1)
    spreads = np.median(np.abs(sample.T - centre), axis=0)
    # The axes to follow are those on which the `worst` rounded point is furthest out.
    axes = np.argsort(-np.abs(worst - centre) / spreads)[:_AXES]
    directions = np.eye(box.dimension)[:, axes]
    if box.dimension > 1:  # A ridge leads away from the axes.
        directions = np.hstack([directions, np.nan_to_num(np.cov(sample) / sample.var(axis=1))[:, axes]])
    rays = directions[:, :, None] * [-1, 1]
    ends = np.where(rays > 0, (box.high - origin)[:, None, None], (box.low - origin)[:, None, None])
    room = np.where(rays == 0, np.inf, ends / rays).min(axis=0)[..., None]
    units = np.resize(spreads[axes], len(room))[:, None, None]
    # They crowd at the origin, and at a finite end.
    distances = 1 / (1 / room + 1 / (np.minimum(units, room) * _DISTANCES))
    return origin[:, None, None, None] + rays[..., None] * distances, np.log(np.gradient(distances, axis=2))
