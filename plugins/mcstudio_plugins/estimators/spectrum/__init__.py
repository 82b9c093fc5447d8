"""The density of a symmetric matrix's eigenvalues, and sums over them, from random probes."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.spectrum.estimator import Spectrum


@hookimpl
def mcstudio_estimators() -> list[type[Spectrum]]:
    return [Spectrum]
