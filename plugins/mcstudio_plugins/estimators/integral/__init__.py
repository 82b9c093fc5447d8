"""The integral of a formula over a box, which may be infinite, or over a region inside it."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.integral.estimator import Integral


@hookimpl
def mcstudio_estimators() -> list[type[Integral]]:
    return [Integral]
