"""From residuals to a bound on each eigenvalue, and how far that is from good enough."""

import math

import numpy as np

from mcstudio.api import Array
from mcstudio_plugins.estimators.eigen.eigenpairs import EPSILON
from mcstudio_plugins.estimators.eigen.subspace.pencil import Pencil
from mcstudio_plugins.estimators.eigen.subspace.ritz import cluster_radii
from mcstudio_plugins.estimators.eigen.subspace.state import DIGITS, RESIDUAL, Accuracy, RitzBlock

#: Rounding keeps a bound from going far below this share of its scale.
FLOOR = 64 * EPSILON
#: A pair has its place in the spectrum once its bound is this share of its distance to the block's end.
PLACED = 0.01
#: The factor's own rounding may understate a squared residual by this much.
FACTOR_ERROR = 2.0


def needs_compensation(rounding: float, values: Array) -> bool:
    """Whether the rounding of a plain product could cost these values their digits."""
    return 10 * rounding > DIGITS * float(np.abs(values).min())


def direct_accuracy(pencil: Pencil, block: RitzBlock, count: int, compensated: bool) -> Accuracy:
    """A residual's length bounds the distance to an eigenvalue."""
    values, slack = block.values, pencil.stiffness.slack
    rounding = (slack**2 if compensated else slack) * pencil.reach + 4 * EPSILON * np.abs(values)
    radii = _rounded_up(block.weighted_residuals, pencil) + rounding
    bounds = cluster_radii(values[:count], radii[:count], block.mass[:count, :count])
    floors = math.sqrt(count) * (FLOOR * pencil.reach + 2 * rounding[:count])
    return _judged(pencil, block, bounds, floors, pencil.lowest, radii)


def inverse_accuracy(
    pencil: Pencil, block: RitzBlock, count: int, energies: Array, shift: float, margin: float, scale: float
) -> Accuracy:
    """The same for 1/(λ - σ), which gives a relative bound. `energies` are r'(K - σM)⁻¹r."""
    values, energy = block.values, block.stiffness - shift * block.mass
    heights = np.maximum(values - shift, margin / 2)
    rounding = 8 * EPSILON * np.abs(values) / np.sqrt(heights * heights[0])
    shares = np.sqrt(FACTOR_ERROR * np.abs(energies[: len(values)] / energy.diagonal()[: len(values)]))
    shares = _rounded_up(shares, pencil) + rounding + 4 * EPSILON
    wanted = heights[:count]
    joint = wanted * cluster_radii(-1 / wanted, shares[:count] / wanted, energy[:count, :count])
    with np.errstate(divide="ignore", invalid="ignore"):
        bounds = (
            np.where(joint < 1, wanted * joint / (1 - joint), math.inf)
            + np.abs(values - shift - heights)[:count]
        )
    scale = max(scale, float(block.sizes[:count].max()))
    floors = math.sqrt(count) * (
        FLOOR * np.sqrt(np.maximum(scale, wanted) * wanted) + 2 * wanted * rounding[:count]
    )
    lowest = max(shift - margin, pencil.lowest)
    return _judged(pencil, block, bounds, floors, lowest, shares * np.sqrt(heights * heights[-1]))


def _rounded_up(lengths: Array, pencil: Pencil) -> Array:
    return lengths * (1 + (pencil.size + 4) * EPSILON)


def _judged(
    pencil: Pencil, block: RitzBlock, bounds: Array, floors: Array, lowest: float, radii: Array
) -> Accuracy:
    count = len(bounds)
    values, gaps = block.values[:count], block.values[-1] - block.values
    is_placed = np.logical_and.accumulate(bounds <= np.maximum(PLACED * gaps[:count], floors))
    # Until then, a lower eigenvector can hide in a vector with no more than its share of the random start.
    hidden = np.minimum(bounds * math.sqrt(pencil.size) / PLACED, np.maximum(values - lowest, floors))
    depths = np.where(is_placed | (len(block.values) == pencil.size), bounds, hidden)
    norm = max(
        pencil.stiffness.least_norm, 0.0 if pencil.mass else float(np.abs(block.values).max()), EPSILON
    )
    goals = np.maximum(DIGITS * np.abs(values), floors)
    excess = np.maximum(np.maximum(depths, bounds) / goals, block.residuals[:count] / (RESIDUAL * norm))
    digits_excess = np.divide(
        depths, DIGITS * np.abs(values), out=np.zeros(count), where=depths < np.abs(values)
    )
    return Accuracy(bounds, depths, floors, excess, digits_excess, radii / np.maximum(gaps, radii))
