"""Finds the parts of an integrand that evenly spread points do not meet."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from mcstudio.api import Stream
from mcstudio.formula import Node
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.logarithm import in_logs
from mcstudio.toolkit.peaks import find_peaks
from mcstudio.toolkit.trees import build, number, program_of
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand, Probe
from mcstudio_plugins.estimators.integral.tuning import TUNING
from mcstudio_plugins.estimators.integral.vegas import Trainer

PEAKS_A_TERM = 4
#: The powers of ten by which a search zooms in, or out along an infinite axis.
DECADES = (*range(1, 13), *range(16, 160, 8))
ZOOM_POINTS = 512


def seems_zero(probe: Probe) -> bool:
    return bool(np.count_nonzero(probe.weights) < TUNING.fewest_hits)


def grids_at_peaks(integrand: Integrand, opening: Probe, stream: Stream) -> Iterator[VegasGrid]:
    """A grid about each peak that is found by climbing the logarithm of one of the formula's terms."""
    root, region, box = integrand.formula.root, integrand.region, integrand.box
    form = in_logs(root, signed=True)
    # Training finds a lone term's peak by itself, unless its slopes underflow.
    needed = len(form.terms) > 1 or seems_zero(opening)
    may_peak = needed and (form.extreme or any(map(_divides_by_variable, root.walk())))
    if not may_peak or len(form.terms) * box.dimension**2 > TUNING.most_climbing:
        return
    for term in form.terms:
        log = term if region is None else build("where", region.root, term, -math.inf)
        peaks, _ = find_peaks(LogDensity(program_of(box.names, log, number(1.0)), box), 1, stream)
        for peak in peaks[:PEAKS_A_TERM]:
            knots = VegasGrid.knots_within(box.bounds, peak.z, peak.widths)
            if (knots[:, 1:] > knots[:, :-1]).all():
                yield VegasGrid.through(knots, np.ones(box.dimension, bool))


def richest_probe(trainer: Trainer, whole: VegasGrid, peaks: list[VegasGrid]) -> tuple[Probe, Probe | None]:
    """For an integrand that seems to be 0: look at its peaks, then with more points, and at other scales.

    Also gives the larger probe of the whole, if it came to that.
    """
    at_peaks = [trainer.probe(whole.taking(grid, trainer.free), trainer.round_size) for grid in peaks]
    if at_peaks and (best := max(at_peaks, key=_richness)).weights.any():
        return best, None
    larger = trainer.probe(whole, TUNING.search_points)
    if not seems_zero(larger):
        return larger, larger
    zoomed = (trainer.probe(grid, ZOOM_POINTS) for grid in _zooms(trainer, whole))
    return max(itertools.chain([larger], zoomed), key=_richness), larger


def _zooms(trainer: Trainer, whole: VegasGrid) -> Iterator[VegasGrid]:
    """Grids that close in on the origin, the centre and two corners, or that reach further out."""
    bounds, finite = trainer.integrand.bounds, trainer.integrand.finite
    origin = np.clip(0, *bounds.T)
    ends = np.where(finite[:, None], bounds, origin[:, None])
    for anchors in np.unique([origin, *ends.T, ends.mean(axis=1)], axis=0):
        for sign, axes in ((-1, trainer.free), (1, ~finite)):
            for decade in DECADES:
                knots = VegasGrid.knots_about(bounds, anchors, 10.0 ** (sign * decade))
                if (grid := whole.moved(knots[:, 1:-1], axes)) is not whole:
                    yield grid


def _richness(probe: Probe) -> tuple[bool, float]:
    """Whether it has enough hits to train on, and then the logarithm of the mass that it found."""
    mass = float(np.abs(probe.weights).mean())
    return not seems_zero(probe), math.log2(mass) + probe.grid.exponent if mass else -math.inf


def _divides_by_variable(node: Node) -> bool:
    """As in 1/(1 + x^2) or (1 + x^2)^-1."""
    match node.text, node.operands:
        case "/", [_, divisor]:
            return divisor.kind != "number"
        case "^", [_, power]:
            return power.text == "negate"
    return False
