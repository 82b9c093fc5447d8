"""The mixture of normal distributions that proposes the chains' moves."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mcstudio.api import Array, Record


class Component(NamedTuple):
    """A normal distribution that resembles part of the density."""

    centre: Array
    #: The lower Cholesky factor of its covariance.
    factor: Array
    #: The mode that it belongs to, or -1 if it spans several.
    mode: int = -1


class Mixture(Record, stored_as="density.mixture"):
    weights: Array
    centres: Array
    factors: Array
    inverses: Array
    modes: Array

    @classmethod
    def of(cls, components: Sequence[Component], weights: Array) -> Self:
        centres, factors, modes = (np.array(each, dtype=float) for each in zip(*components, strict=True))
        return cls(weights / weights.sum(), centres, factors, np.array([invert(f) for f in factors]), modes)


def invert(factor: Array) -> Array:
    """Rows are scaled first, so that pivoting is not misled by variables of very different sizes."""
    diagonal = factor.diagonal()
    return np.ascontiguousarray(np.linalg.inv(factor / diagonal[:, None]) / diagonal)


def robust_moments(points: Array) -> tuple[Array, Array]:
    """A mean and a covariance that far outliers cannot take over, since the density may have neither."""
    middle = np.median(points, axis=1)
    offsets = points - middle[:, None]
    squares = (offsets * offsets).sum(axis=0)
    offsets *= np.sqrt(np.minimum(1, 16 * np.median(squares) / (squares + 1e-300)))
    mean = offsets.mean(axis=1)
    covariance = offsets @ offsets.T / len(squares) - np.outer(mean, mean)
    return middle + mean, covariance + np.eye(len(mean)) * (1e-4 + 1e-12 * covariance.trace())
