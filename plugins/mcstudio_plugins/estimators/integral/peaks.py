"""Finds peaks that no scattered point would meet, by climbing the logarithm of the formula's terms."""

import math

from mcstudio.api import Stream
from mcstudio.formula import Formula, Node, Program
from mcstudio.toolkit.domains import FAR, Box
from mcstudio.toolkit.trees import build, number
from mcstudio_plugins.estimators.density.logarithm import in_logs
from mcstudio_plugins.estimators.density.peaks import find_peaks
from mcstudio_plugins.estimators.density.target import Target
from mcstudio_plugins.estimators.integral.grid import Grid
from mcstudio_plugins.estimators.integral.integrand import Integrand

PEAKS_A_TERM = 4
#: In terms times the square of the dimension: about a second of climbing.
MOST_WORK = 30_000


def grids_at_peaks(integrand: Integrand, seems_zero: bool, stream: Stream) -> list[Grid]:
    """A grid about each peak. Training finds a lone term's peak by itself, unless its slopes underflow."""
    form, (low, high) = in_logs(integrand.formula.root, signed=True), integrand.bounds.T
    if len(form.terms) == 1 and not seems_zero:
        return []
    may_peak = form.extreme or any(_divides_by_variable(node) for node in integrand.formula.root.walk())
    if not may_peak or len(form.terms) * integrand.dimension**2 > MOST_WORK or max(*low, *-high) >= FAR:
        return []
    box = Box(dict(zip(integrand.names, zip(low, high, strict=True), strict=True)), (), integrand.dimension)
    grids = []
    for term in form.terms:
        target = Target(_program(integrand, term), box)
        peaks, _ = find_peaks(target, target.machine(), 1, stream)
        for peak in peaks[:PEAKS_A_TERM]:
            knots = Grid.knots_within(integrand.bounds, peak.z, peak.widths)
            if (knots[:, 1:] > knots[:, :-1]).all():
                grids.append(Grid.through(knots, low < high))
    return grids


def _divides_by_variable(node: Node) -> bool:
    """As in 1/(1 + x^2) or (1 + x^2)^-1."""
    match node.text, node.operands:
        case "/", [_, divisor]:
            return divisor.kind != "number"
        case "^", [_, power]:
            return power.text == "negate"
    return False


def _program(integrand: Integrand, log: Node) -> Program:
    if integrand.region is not None:
        log = build("where", integrand.region.root, log, -math.inf)
    return Program([Formula.of(integrand.formula.text, root) for root in (log, number(1.0))], integrand.names)
