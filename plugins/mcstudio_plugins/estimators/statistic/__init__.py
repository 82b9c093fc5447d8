"""The sampling distribution of a statistic, from a population or by the bootstrap."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.statistic.estimator import SamplingDistribution


@hookimpl
def mcstudio_estimators() -> list[type[SamplingDistribution]]:
    return [SamplingDistribution]
