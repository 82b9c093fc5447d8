"""Eigenvalues and eigenvectors of a symmetric matrix, from the principal axes of a normal sample."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.eigen.estimator import Eigen


@hookimpl
def mcstudio_estimators() -> list[type[Eigen]]:
    return [Eigen]
