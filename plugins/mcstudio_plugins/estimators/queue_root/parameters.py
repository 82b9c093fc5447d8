"""What a study of a queue can set, and which queues are refused."""

import math
from typing import Literal

from mcstudio.api import InputError, Parameters, parameter
from mcstudio.formula import Distribution, DistributionField

HEAVIEST_TRAFFIC = 0.9999


class QueueParameters(Parameters):
    interarrival: DistributionField = parameter(
        label="Time between arrivals", help="Any distribution that is never negative."
    )
    service_rate: float = parameter(help="Customers served per unit of time; service is exponential.", gt=0)
    method: Literal["waiting", "time-average"] = parameter(
        "waiting",
        help="waiting: sigma is the share of customers who wait. time-average: sigma = 1 - rho / L for "
        "the time-average number of customers L, as published; it is noisier.",
    )


def traffic_intensity(interarrival: Distribution, service_rate: float) -> float:
    if (shortest := interarrival.support[0]) < 0:
        raise InputError(
            f"A time between arrivals cannot be negative, but this one goes down to {shortest:g}. "
            f"To cut it off, write truncate({interarrival.text}, low=0).",
            "interarrival",
        )
    mean = interarrival.mean
    if not 0 < mean < math.inf:
        raise InputError(
            f"The mean time between arrivals must be above 0 and finite, not {mean:g}.", "interarrival"
        )
    rho = 1 / service_rate / mean
    if rho >= 1:
        raise InputError(
            f"The queue is unstable: its traffic intensity rho = {rho:.6g} is not below 1, so the equation "
            f"has no root below 1. The service rate must exceed the arrival rate, {1 / mean:.6g}.",
            "service_rate",
        )
    if rho > HEAVIEST_TRAFFIC + 1e-9:
        raise InputError(
            f"The traffic intensity rho = {rho:.12g} is above {HEAVIEST_TRAFFIC}: the queue would take "
            "too long to settle.",
            "service_rate",
        )
    return rho
