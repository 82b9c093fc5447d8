"""The root of the G/M/1 equation, found by simulating the queue."""

from mcstudio.api import hookimpl
from mcstudio_plugins.estimators.queue_root.estimator import QueueRoot


@hookimpl
def mcstudio_estimators() -> list[type[QueueRoot]]:
    return [QueueRoot]
