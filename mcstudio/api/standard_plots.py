"""Plots that most estimators want."""

from collections.abc import Sequence

import numpy as np

from mcstudio.core.answers import called
from mcstudio.core.plots import Band, Curve, Layer, Plot, Rule
from mcstudio.core.report import Estimate, History

MOST_CURVES = 8


def _spread_out(estimates: Sequence[Estimate]) -> list[Estimate]:
    count = min(len(estimates), MOST_CURVES)
    return [estimates[round(at)] for at in np.linspace(0, len(estimates) - 1, count)]


def convergence_plot(
    history: History, estimates: Sequence[Estimate], noun: str = "samples", title: str = "Convergence"
) -> Plot:
    """Each estimate, its interval and its reference against the sample count."""
    shown = _spread_out(estimates)
    alone = len(shown) == 1
    outputs = {estimate.output for estimate in shown}
    output = outputs.pop() if len(outputs) == 1 else ""
    bands: list[Layer] = []
    lines: list[Layer] = []
    for colour, estimate in enumerate(shown):
        value, low, high = history.of(estimate.name)
        interval = "guaranteed bound" if estimate.guaranteed else "95% interval"
        bands.append(Band(history.samples, low, high, interval if alone else "", colour))
        if estimate.reference is not None:
            bands.append(Rule(estimate.reference, "" if colour else "reference"))
        label = (estimate.label or estimate.name) if output else called(estimate)
        lines.append(Curve(history.samples, value, label, colour))
    y_label = called(shown[0]) if alone else "estimate"
    return Plot(title, noun, y_label, (*bands, *lines), log_x=True, output=output)


def error_plot(history: History, estimate: Estimate, noun: str = "samples", title: str = "Error") -> Plot:
    """On log axes: the interval's half-width, the true error if known, and the 1/sqrt(n) law."""
    value, low, high = history.of(estimate.name)
    half_width = (high - low) / 2
    layers: list[Layer] = [Curve(history.samples, half_width, "half-width of interval", 0)]
    if estimate.reference is not None:
        layers.append(Curve(history.samples, np.abs(value - estimate.reference), "true error", 1))
    usable = np.flatnonzero(np.isfinite(half_width) & (half_width > 0))
    if len(usable):
        # Half of the half-width is about one standard error, which keeps the two lines apart.
        law = half_width[usable[0]] / 2 * np.sqrt(history.samples[usable[0]] / history.samples)
        layers.append(Curve(history.samples, law, "1/√n", "ink", dashed=True))
    return Plot(title, noun, "absolute error", tuple(layers), log_x=True, log_y=True, output=estimate.output)
