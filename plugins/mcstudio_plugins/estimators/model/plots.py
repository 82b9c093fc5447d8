"""The ranking of the inputs that drive an output. Its other pictures come from the toolkit."""

from collections.abc import Mapping, Sequence

import numpy as np

from mcstudio.api import Array, Bars, Estimate, Layer, Plot
from mcstudio.toolkit.output_plots import scatter_plot
from mcstudio.toolkit.output_summary import OutputSummary

MOST_DRIVERS = 8


def driver_plots(
    summary: OutputSummary, inputs: Sequence[str], effects: Array, estimates: Mapping[str, Estimate]
) -> list[Plot]:
    """The scatter and the ranking, by Sobol indices if there are any and otherwise by `effects`."""
    name, rows = summary.name, summary.output.drivers
    if not rows:
        return []
    totals = {row: estimates.get(f"{name}.total.{inputs[row]}") for row in rows}
    sizes = {row: np.nan_to_num(total.value) if total else effects[row] for row, total in totals.items()}
    order = sorted(rows, key=sizes.__getitem__, reverse=True)[:MOST_DRIVERS]
    ticks, x = tuple(inputs[row] for row in order), np.arange(float(len(order)))
    measure = "sd due to the input"
    bars: list[Layer] = [Bars(x, effects[order])]
    if any(totals.values()):
        measure, bars = "share of variance", []
        for colour, (kind, label) in enumerate((("first", "first order"), ("total", "total"))):
            found = [estimates[f"{name}.{kind}.{tick}"] for tick in ticks]
            value, low, high = np.array([(each.value, each.low, each.high) for each in found], dtype=float).T
            bars.append(Bars(x + 0.4 * colour - 0.2, np.nan_to_num(value), label, colour, 0.4, low, high))
    ranking = Plot(f"{name}: drivers", "input", measure, tuple(bars), x_ticks=ticks)
    scatter = scatter_plot(summary, inputs, order)
    return [scatter, ranking] if scatter else []
