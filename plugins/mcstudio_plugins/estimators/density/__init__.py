"""Draws from a density typed as a formula, by many Metropolis chains or by rejection."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.density.estimator import Density


@hookimpl
def mcstudio_estimators() -> list[type[Density]]:
    return [Density]
