"""Jumps to every scale around a pole, where chains would otherwise stick, and never reach the inner mass."""

import math
from collections.abc import Iterator

import numpy as np

from mcstudio.api import Array
from mcstudio.toolkit.bounds.poles import Singularity, SingularitySearch
from mcstudio.toolkit.factors import Factor
from mcstudio.toolkit.log_density import LogDensity
from mcstudio_plugins.estimators.density.mixture import Component

#: Distances from a pole. A jump's heavy tails bridge the gap from one to the next.
_RADII = 16.0 ** np.arange(-250, 100)
#: The least volume that a component may have beside the widest, so that their densities stay in range.
SMALLEST = 1e-100
#: A scale with less than this share of the heaviest one's mass is never needed.
_NEGLIGIBLE = 1e-7


def poles_of(factor: Factor, places: Array) -> list[Singularity]:
    box = factor.box
    search = SingularitySearch(box.names, factor.where_defined(factor.form.log), box.low, box.high)
    return search.poles(np.column_stack([places[:, :8], box.low, box.high]))


@np.errstate(all="ignore")
def around(pole: Singularity, density: LogDensity, fitted: Component) -> Iterator[Component]:
    """Along the pole they are as `fitted` is. A stretched range has no pole left."""
    box, axes = density.box, pole.axes
    if pole.diverges() or density.stretched[axes].any():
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
    return float(min(gap, 1) ** max(across.sum() - pole.power, 0))
