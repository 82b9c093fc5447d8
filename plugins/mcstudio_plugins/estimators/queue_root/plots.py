"""The pictures of the queue and of its equation."""

import numpy as np

from mcstudio.api import Array, Curve, Plot, Rule, Scatter, Steps
from mcstudio_plugins.estimators.queue_root.laplace_transform import LaplaceTransform


def queue_length_plot(customers: Array, rho: float, service_rate: float, mean: float) -> Plot:
    """`customers` has a row for each of the first: the time that it stays, and the gap to the next."""
    stays, gaps = customers[: int(30 / (1 - rho))].T
    arrivals = np.concatenate([[0], np.cumsum(gaps)])
    times = np.concatenate([arrivals[:-1], arrivals[:-1] + stays])
    order = np.argsort(times, kind="stable")
    order = order[times[order] <= arrivals[-1]]
    present = np.cumsum(np.where(order < len(stays), 1.0, -1.0))
    edges = np.append(times[order], arrivals[-1]) / service_rate
    layers = (Steps(edges, present), Rule(mean, "long-run mean"))
    return Plot("Queue length", "time", "customers present", layers)


def equation_plot(transform: LaplaceTransform, sigma: float) -> Plot:
    layers = (
        Curve(np.array([0.0, 1]), np.array([0.0, 1]), "σ", "muted"),
        Curve(*transform.right_side, "A*(μ(1 − σ))"),
        Scatter(np.array([sigma]), np.array([sigma]), "estimate", 1, size=10),
    )
    return Plot("The equation", "σ", "each side", layers)
