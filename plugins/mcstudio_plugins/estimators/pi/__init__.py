"""Pi, from the share of the unit square's points that fall under the quarter circle."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.pi.estimator import Pi


@hookimpl
def mcstudio_estimators() -> list[type[Pi]]:
    return [Pi]
