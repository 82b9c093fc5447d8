"""Finds the peaks of each of the terms that between them cover a density."""

from typing import NamedTuple

import numpy as np

from mcstudio.api import Stream
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.cells import Cells
from mcstudio.toolkit.bounds.parts import PartSearch
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.factors import Factor
from mcstudio.toolkit.frames import Reframed
from mcstudio.toolkit.growth import along_rays
from mcstudio.toolkit.log_density import SIGN, LogDensity
from mcstudio.toolkit.peaks import NEGLIGIBLE_MASS, Peak, peaks_from
from mcstudio.toolkit.trees import log_program
from mcstudio_plugins.estimators.density.tuning import TUNING

#: Multiples of a peak's width, and the least of them that shows it to be a pole.
_STEPS, _POLE = np.logspace(0, 150, 301), 1e3
_SCATTERED = 1 << 16


class Term(NamedTuple):
    plain: LogDensity
    peaks: list[Peak]
    #: In logarithms: the mass that was found, and the most that a part which was not could hold.
    mass: float
    unresolved: float


def search_term(factor: Factor, log: Node, stream: Stream) -> Term:
    """In the term's own coordinates if it has some. If that finds peaks where the formula is not, without."""
    box, found = factor.box, []
    plain = LogDensity(log_program(box.names, log), box)
    where_defined = factor.where_defined(log)
    for frame, tree, outer in (Reframed.of(log, box) or (None, log, box), (None, where_defined, box)):
        search = PartSearch(outer, tree, stream)
        parts, volume = search.run(), frame.log_volume if frame else 0.0
        peaks = _with_hidden(search.density, tree, [part.peak for part in parts.found], parts.mass, stream)
        if factor.is_trimmed and log is factor.form.log and not frame:
            peaks += _near_origin(search.density, peaks, parts.mass, stream)
        if frame:
            widths = [1 / np.hypot.reduce(frame.inverse / peak.widths[:, None]) for peak in peaks]
            peaks = [
                Peak(frame.variables(p.z[:, None])[:, 0], p.log, w)
                for p, w in zip(peaks, widths, strict=True)
            ]
        tops = np.reshape([peak.z for peak in peaks], (-1, box.dimension)).T.copy()
        sound = (plain.at(tops) > -np.inf) & ~np.isnan(factor.density.program.evaluate(tops)[SIGN])
        found += [_off_pole(plain, peak) for peak, kept in zip(peaks, sound, strict=True) if kept]
        if sound.all():
            break
        plain = LogDensity(log_program(box.names, where_defined), box)
    return Term(plain, found, parts.mass + volume, parts.unresolved + volume)


def _near_origin(density: LogDensity, known: list[Peak], mass: float, stream: Stream) -> list[Peak]:
    """Bounds do not lead to what terms leave as they cancel, so climbs start at many distances from 0."""
    box = density.box
    endless = Box(dict.fromkeys(box.names, (-np.inf, np.inf)), {}, box.dimension)
    offsets = endless.scatter(stream, _SCATTERED, (-3, 5))
    points = np.clip(0, box.low, box.high)[:, None] + offsets
    alive = np.flatnonzero(density.at(points) > -np.inf)[: TUNING.chains]
    peaks = (
        peaks_from(density, points[:, alive], 1e-4 * np.abs(offsets[:, alive]), known) if len(alive) else []
    )
    return [peak for peak in peaks if peak.log_mass >= mass - NEGLIGIBLE_MASS]


def _with_hidden(
    density: LogDensity, log: Node, peaks: list[Peak], mass: float, stream: Stream
) -> list[Peak]:
    """A part's box may hold several peaks. The chains need each, so climbs go on until none is new."""
    cells = Cells.of(density, log, TUNING.work_for_peaks).evened()
    while len(cells.shares) and len(peaks) < TUNING.most_peaks:
        starts, widths = cells.draw(TUNING.chains, stream)
        new = peaks_from(density, starts, widths / 1000, peaks)
        if not (new := [peak for peak in new if peak.log_mass >= mass - NEGLIGIBLE_MASS]):
            break
        peaks += new
    return peaks


def _off_pole(density: LogDensity, peak: Peak) -> Peak:
    """No chain would leave a pole. Its mass lies further out, where the density begins to fall faster."""
    z, widths = peak.z.copy(), peak.widths.copy()
    for axis, unit in enumerate(np.eye(len(z))):
        rays = np.outer(unit * widths, [1, -1])
        masses = along_rays(density.at, z, rays, _STEPS) + len(z) * np.log(_STEPS)
        reach = _STEPS[(masses[:, 1:] <= masses[:, :-1]).argmax(axis=1)]
        if reach.max() > _POLE:
            z, widths[axis] = z + rays[:, reach.argmax()] * reach.max(), widths[axis] * reach.max()
    return Peak(z, float(density.at(z[:, None])[0]), widths)
