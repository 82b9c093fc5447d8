"""The pictures of the solution, and of the method at work."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Bars, Curve, History, Plot, Scatter, Steps, Stream
from mcstudio.toolkit.linear_algebra import MOST_TICKS
from mcstudio_plugins.estimators.linear_system.jackson_network import JacksonNetwork
from mcstudio_plugins.estimators.linear_system.random_walks import RandomWalks

SHOWN_WALKS, SHOWN_STEPS, SHOWN_EVENTS = 5, 40, 120


def solution_plot(history: History, reference: Array, labels: tuple[str, ...]) -> Plot:
    size = len(reference)
    named = size <= MOST_TICKS
    places = np.arange(size, dtype=float) + (not named)
    value, low, high = (rows[-1, :size] for rows in (history.value, history.low, history.high))
    bars = Bars(places, value, "estimate", low=low, high=high, horizontal=named)
    if named:
        return Plot(
            "Solution", "value", "", (bars, Scatter(reference, places, "LAPACK", 1, 7)), y_ticks=labels
        )
    return Plot("Solution", "unknown", "value", (bars, Scatter(places, reference, "LAPACK", 1, 3)))


def example_plots(
    method: RandomWalks | JacksonNetwork, labels: Sequence[str], stream: Stream
) -> tuple[Plot, ...]:
    """Some walks or events that are drawn apart from the estimate."""
    if isinstance(method, JacksonNetwork):
        present = method.trace(SHOWN_EVENTS, stream)
        layer = Steps(np.arange(len(present) + 1.0), present)
        return (Plot("Customers in the network", "event", "customers", (layer,)),) if len(present) else ()
    visited, totals = method.trace(SHOWN_WALKS, SHOWN_STEPS, stream)
    ticks = tuple(labels) if len(labels) <= MOST_TICKS else ()
    set_apart = visited + (not ticks) + np.linspace(-0.12, 0.12, SHOWN_WALKS)
    walks = _walks_plot("Five walks", "unknown visited", set_apart).replace(y_ticks=ticks)
    return walks, _walks_plot("Their scores", "score", totals)


def _walks_plot(title: str, label: str, heights: Array) -> Plot:
    # Each visit is a level stretch, so that a walk of one visit shows.
    steps = np.repeat(np.arange(SHOWN_STEPS), 2) + np.tile([0.0, 0.6], SHOWN_STEPS)
    curves = tuple(Curve(steps, np.repeat(walk, 2), "", colour) for colour, walk in enumerate(heights.T))
    return Plot(title, "step", label, curves)
