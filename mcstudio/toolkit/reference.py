"""Reference answers in one or two dimensions, by double-exponential quadrature."""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from mcstudio.api import Array
from mcstudio.stats.quadrature import QuadratureRule


@np.errstate(all="ignore")
def checked_integrals(
    function: Callable[[Array], Array], breaks: Sequence[Array], rule: QuadratureRule, agreement: float
) -> Array | None:
    """The integral of each row of `function`; None unless a rule of twice the step agrees with them all.

    `breaks` cut each axis into pieces, from bound to bound, and the rule is applied to each piece.
    `agreement` is a share of the integral of the absolute value.
    """
    # The coarser rule also stops short, so that a tail that matters spoils the agreement.
    coarsening = np.zeros(len(rule.nodes))
    coarsening[(short := len(coarsening) // 50 + 1) : -short : 2] = 2
    axes = (np.hstack([_on_piece(rule, *ends) for ends in itertools.pairwise(each)]) for each in breaks)
    nodes, fine = zip(*axes, strict=True)
    coarse = [weights * np.resize(coarsening, len(weights)) for weights in fine]
    # The first axis comes last, so that each product with weights sums over the next one.
    points = np.stack(np.meshgrid(*nodes, copy=False))
    values = function(points.reshape(len(nodes), -1)).reshape(-1, *points.shape[1:])
    totals, sizes = (functools.reduce(np.matmul, fine, each) for each in (values, np.abs(values)))
    errors = np.abs(totals - functools.reduce(np.matmul, coarse, values))
    return totals if ((errors < agreement * sizes) & (sizes < np.inf)).all() else None


def _on_piece(rule: QuadratureRule, low: float, high: float) -> tuple[Array, Array]:
    """The rule's nodes and weights, carried from (0, 1) to a range whose ends may be infinite."""
    nodes, complements, weights = rule
    if np.isfinite(high - low):
        width = high - low
        return np.where(nodes < 0.5, low + width * nodes, high - width * complements), width * weights
    distances, log_weights = np.sqrt(nodes / complements), weights / (2 * nodes * complements)
    if np.isinf(low) and np.isinf(high):
        return distances - 1 / distances, (distances + 1 / distances) * log_weights
    return (high - distances if np.isinf(low) else low + distances), distances * log_weights
