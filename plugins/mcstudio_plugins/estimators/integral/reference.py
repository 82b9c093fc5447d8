"""A reference answer in one or two dimensions, by double-exponential quadrature."""

import functools

import numpy as np

from mcstudio.api import Array
from mcstudio_plugins.estimators.integral.integrand import Integrand

NODES = {1: 8193, 2: 257}
AGREEMENT = 1e-12


def quadrature(integrand: Integrand) -> float | None:
    """The integral, if the rule agrees with itself at twice the step and its outermost terms vanish."""
    if integrand.dimension not in NODES or integrand.region is not None:
        return None
    with np.errstate(all="ignore"):
        rules = [_rule(low, high, NODES[integrand.dimension]) for low, high in integrand.bounds]
        points = np.stack(np.meshgrid(*(nodes for nodes, _ in rules), indexing="ij"))
        weights = functools.reduce(np.multiply.outer, (weights for _, weights in rules))
        terms = integrand.values(points.reshape(len(rules), -1)).reshape(weights.shape) * weights
        total, size = terms.sum(), np.abs(terms).sum()
        coarse = terms[(slice(None, None, 2),) * terms.ndim].sum() * 2**terms.ndim
        rim = sum(np.abs(terms.take([0, -1], axis)).sum() for axis in range(terms.ndim)) * len(terms)
        return float(total) if abs(total - coarse) + rim < AGREEMENT * size < np.inf else None


def _rule(low: float, high: float, count: int) -> tuple[Array, Array]:
    t, step = np.linspace(-4.5, 4.5, count, retstep=True)
    inner, slope = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t) * step
    if np.isinf(low) and np.isinf(high):
        return np.sinh(inner), np.cosh(inner) * slope
    if np.isinf(low) or np.isinf(high):
        return (high - np.exp(inner) if np.isinf(low) else low + np.exp(inner)), np.exp(inner) * slope
    gap = (high - low) / (1 + np.exp(2 * np.abs(inner)))
    return np.where(t < 0, low + gap, high - gap), (high - low) / 2 * slope / np.cosh(inner) ** 2
