"""Linear systems solved by Markov chains or by a queueing network."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.linear_system.estimator import LinearSystem


@hookimpl
def mcstudio_estimators() -> list[type[LinearSystem]]:
    return [LinearSystem]
