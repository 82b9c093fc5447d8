"""Propagation of distributions through the user's formulas."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.model.estimator import Model


@hookimpl
def mcstudio_estimators() -> list[type[Model]]:
    return [Model]
