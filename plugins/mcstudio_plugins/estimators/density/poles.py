"""Jumps to every scale around a pole, where chains would otherwise stick, and never reach the inner mass."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.funnels import Funnel, poles_and_funnels
from mcstudio.toolkit.bounds.poles import Singularity
from mcstudio.toolkit.factors import Factor
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.peaks import Peak
from mcstudio.toolkit.trees import build, log_program
from mcstudio_plugins.estimators.density.mixture import Component
from mcstudio_plugins.estimators.density.terms import Term

#: Distances from a pole. A jump's heavy tails bridge the gap from one to the next.
_RADII = 16.0 ** np.arange(-250, 100)
#: The least volume that a component may have beside the widest, so that their densities stay in range.
SMALLEST = 1e-100
#: A scale with less than this share of the heaviest one's mass is never needed.
_NEGLIGIBLE = 1e-7
#: A funnel's slices in a decade. A decade with less than this share of the heaviest's mass gets none.
_SLICES, _LIGHTEST_SLICE = 2, 1e-4


def poles_of(factor: Factor, places: Array) -> tuple[list[Singularity], list[Funnel]]:
    box, log = factor.box, factor.where_defined(factor.form.log)
    return poles_and_funnels(box, log, np.column_stack([places[:, :8], box.low, box.high]))


def with_slices(terms: list[Term], factor: Factor, funnel: Funnel) -> list[Term]:
    """Each slice of a funnel gets a fit of its own, in place of the peaks that climbed down its neck."""
    (axis,), box, pole = funnel.pole.axes, factor.box, funnel.pole
    if pole.diverges():
        return terms
    heavy = np.flatnonzero(funnel.masses > funnel.masses.max() + math.log(_LIGHTEST_SLICE))
    sections = funnel.sections[heavy[0] : heavy[-1] + 1]
    end, side = pole.point[axis], np.sign(sections[0].z[axis] - pole.point[axis])
    kept = [
        term._replace(
            peaks=[p for p in term.peaks if not 0 <= (p.z[axis] - end) * side < sections[-1].widths[axis]]
        )
        for term in terms
    ]
    distance = build("*", float(side), build("-", Node("name", box.names[axis], 0), float(end)))
    for section, step in itertools.product(sections, range(_SLICES)):
        near, middle, far = section.widths[axis] * 10 ** (-(step + np.array([1, 0.5, 0])) / _SLICES)
        within = build("and", build("<", float(near), distance), build("<", distance, float(far)))
        plain = LogDensity(log_program(box.names, build("+", factor.form.log, build("log", within))), box)
        z, widths = section.z.copy(), section.widths.copy()
        z[axis], widths[axis] = end + side * middle, (far - near) / 4
        kept.append(Term(plain, [Peak(z, float(plain.at(z[:, None])[0]), widths)], -math.inf, -math.inf))
    return kept


@np.errstate(all="ignore")
def around(pole: Singularity, density: LogDensity, fitted: Component) -> Iterator[Component]:
    """Along the pole they are as `fitted` is. A stretched range has no pole left."""
    box, axes = density.box, pole.axes
    if pole.diverges() or pole.narrowing or density.stretched[axes].any():
        return
    across = np.isin(np.arange(box.dimension), axes)
    centre = np.where(across, pole.point, fitted.centre)
    radii = _RADII[np.spacing(np.abs(centre[axes]).max()) <= _RADII]
    logs = np.fmax(*(density.at(centre[:, None] + np.outer(side * across, radii)) for side in (1, -1)))
    masses = np.where(logs < np.inf, logs, -np.inf) + len(axes) * np.log(radii)
    radii = radii[masses > masses.max() + math.log(_NEGLIGIBLE)]
    along = np.linalg.cholesky(fitted.factor[~across] @ fitted.factor[~across].T)
    for radius in radii[(radii / radii.max(initial=0)) ** len(axes) > SMALLEST]:
        factor = np.diag(radius * across)
        factor[np.ix_(~across, ~across)] = along
        yield Component(centre, factor)


@np.errstate(all="ignore")
def unresolved_share(pole: Singularity, density: LogDensity, draw: Array, spread: Array) -> float:
    """Of the mass, what lies closer to the pole than chains can come. `draw` is any ordinary point."""
    across, sizes = np.isin(np.arange(len(draw)), pole.axes), np.abs(pole.point)
    near = np.where(across, pole.point + np.outer([1e-6, 1e-9], spread + 1e-6 * sizes), draw).T
    if pole.power > 0 and 0 <= np.diff(density.at(density.coordinates(near)))[0] < pole.power:
        sizes = sizes + spread  # It does not rise there, so the pole is slanted, and seldom lies at 0.
    gap = (np.maximum(np.spacing(sizes), np.finfo(float).tiny) / spread)[across].max()
    if not density.stretched[across].any():
        gap = max(gap, SMALLEST ** (1 / across.sum()))
    return float(min(gap, 1) ** max(pole.dimension - pole.power, 0))
