"""The least or greatest value of a formula, by random search, annealing or evolution."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.optimise.estimator import Optimise


@hookimpl
def mcstudio_estimators() -> list[type[Optimise]]:
    return [Optimise]
