"""Every output's pictures. What rests only on the first trials is made once."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from mcstudio.api import Array, Bars, Estimate, History, Layer, Plot, Rule, labelled
from mcstudio.formula import Program
from mcstudio.stats.head import Head
from mcstudio.stats.histogram_2d import FIRST_DRAWS
from mcstudio.stats.quantiles import Sketch
from mcstudio.toolkit.histograms import Histogram
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_answers import RARE
from mcstudio.toolkit.output_plots import distribution_plots, mean_plot, scatter_plot, with_extremes
from mcstudio.toolkit.output_summary import OutputSummary
from mcstudio.toolkit.outputs import Output
from mcstudio.toolkit.tornado_results import Tornado
from mcstudio_plugins.estimators.model import drivers, margins
from mcstudio_plugins.estimators.model.backdrops import Plane
from mcstudio_plugins.estimators.model.first_order import FirstOrder, whole_df
from mcstudio_plugins.estimators.model.sensitivity import ModelTally

MOST_DRIVERS = 8
#: Each input of each output costs an evaluation. Beyond so many in all, rankings are of first order.
MOST_SWAPS = 2000
#: An input with this share of the main one's effect serves as well for a scatter.
NEARLY = 0.7
#: Error bars shorter than this share of the longest bar could not be seen.
UNSEEN = 0.001
UNSETTLED = "Order unsure where error bars overlap."


class ModelPlots:
    """For one set of first trials."""

    def __init__(
        self,
        head: Head,
        program: Program,
        inputs: Inputs,
        margins: margins.Margins,
        planes: Sequence[Plane],
        first_order: Mapping[str, FirstOrder],
        is_measurement: bool,
    ) -> None:
        self._is_measurement = is_measurement
        self.head, self._inputs, self._margins, self._first_order = head, inputs, margins, first_order
        self._program, self._planes = program, {plane: at for at, plane in enumerate(planes)}
        self._trials = head.rows[:, : len(inputs.names)].T
        self._names = (
            *inputs.names,
            *(inputs.lines.get(name, name) for name in program.outputs),
            *["margin"] * len(margins.outputs),
        )
        self._rankings: dict[Output, drivers.Ranking] = {}
        self._scatters: dict[tuple[Output, Plane], tuple[Plot, tuple[float, float]]] = {}
        self._spans: dict[Output, tuple[float, float]] = {}
        self._histograms: dict[str, tuple[object, Plot]] = {}

    @cached_property
    def _columns(self) -> list[Array]:
        """The first trials' inputs, outputs and margins. Plots that share one are stored with one copy."""
        results = self.head.rows.T[len(self._trials) :]
        return list(
            np.concatenate([self._inputs.shown(self._trials), results, self._margins.evaluate(self._trials)])
        )

    def _column(self, output: Output, is_margin: bool = False) -> int:
        return len(self._inputs.names) + is_margin * len(self._program.outputs) + output.row

    @cached_property
    def _usable_margins(self) -> dict[str, Output]:
        return {
            name: margin
            for name, margin in self._margins.outputs.items()
            if margins.agrees(
                self._columns[self._column(margin, True)], self._columns[self._names.index(name)]
            )
        }

    def plots(
        self,
        summaries: Sequence[OutputSummary],
        tally: ModelTally,
        estimates: Mapping[str, Estimate],
        history: History,
        noun: str,
        tornadoes: Sequence[Tornado],
    ) -> list[Plot]:
        drawn: list[Plot] = []
        swaps, names = 0, [each.name for each in summaries]
        for at, summary in enumerate(summaries):
            swaps += len(summary.output.drivers)
            by_input = self._by_input(summary, tally, tally.sample(at), estimates, swaps <= MOST_SWAPS)
            mean = mean_plot(summary, history, noun)
            tornado = [each.plot() for each in tornadoes if each.output is summary.output]
            if summary.output.is_condition:
                drawn += [mean, *self._margin_plots(summary, tally), *by_input, *tornado]
            else:
                linear = self._first_order[summary.name]
                scale = linear.uncertainty if self._is_measurement else 0.0
                plots = distribution_plots(
                    summary, linear.value, scale, "first order (GUM)", names, whole_df(linear.df)
                )
                drawn += [*plots[:1], *tornado, *reversed(by_input), *plots[1:], mean]
        return drawn

    def _margin_plots(self, summary: OutputSummary, tally: ModelTally) -> list[Plot]:
        name, margin = summary.name, self._usable_margins.get(summary.name)
        if not (margin and tally.margins and (sketch := tally.margins[margin.row]).count):
            return []
        # To three digits the probability soon settles, and the plot with it.
        tail = float(f"{min(summary.mean.value, 1 - summary.mean.value):.2e}")
        probability = tail if summary.mean.value < 0.5 else 1 - tail
        key = sketch, probability, tally.count > FIRST_DRAWS
        known, plot = self._histograms.get(name, (None, None))
        if plot is None or known != key:
            plot = self._margin_plot(name, *key)
            self._histograms[name] = key, plot
        return [plot]

    def _margin_plot(self, name: str, sketch: Sketch, probability: float, is_partial: bool) -> Plot:
        histogram = Histogram(self._margins.label(name), sketch)
        threshold = Rule(-histogram.offset, self._threshold_label(name, "left of"), 1, vertical=True)
        plot = histogram.plot(f"{name}: margin", threshold).replace(output=name)
        if unit := self._margins.unit(name):
            plot = plot.replace(x_label=labelled(plot.x_label, unit), x_unit=unit)
        if is_partial and sketch.count == FIRST_DRAWS and not histogram.offset:
            plot = plot.replace(
                cumulative=margins.through_probability(histogram.cumulative, sketch.count, probability)
            )
        return plot.replace(y_label="density, first trials") if is_partial else plot

    def _threshold_label(self, name: str, side: str) -> str:
        margin = self._columns[self._column(self._margins.outputs[name], True)]
        is_true_at_zero = (self._columns[self._names.index(name)][margin == 0] == 1).any()
        return f"{name} is true {'at or ' if is_true_at_zero else ''}{side} this line"

    def _by_input(
        self,
        summary: OutputSummary,
        tally: ModelTally,
        sample: drivers.TrialSample | None,
        estimates: Mapping[str, Estimate],
        may_swap: bool,
    ) -> list[Plot]:
        """The scatters and the rankings. A rare condition needs every input, so its margin is ranked too."""
        output, name, inputs = summary.output, summary.name, self._inputs.names
        margin, results = self._usable_margins.get(name), self._columns[self._column(output)]
        if not output.drivers or not np.isfinite(results).any():
            return []
        mean, sd = float(summary.moments.mean[0]), float(summary.moments.sd[0])
        rankings: list[tuple[Array, Plot]] = []
        by_margin = margin and (min(mean, 1 - mean) < RARE or not may_swap)
        if f"{name}.total.{inputs[output.drivers[0]]}" in estimates and (sd > 0 or not by_margin):
            rankings.append(_by_sobol_indices(output, inputs, estimates))
        elif not may_swap and name in self._first_order:
            rankings.append(self._by_first_order(output, output))
        elif not by_margin or (sd > 0 and may_swap):
            effects = self._ranking(output, self._program).effects(mean, sd, sample)
            rankings.append(_by_size(output, inputs, effects, "standard deviation due to each input"))
        if margin and by_margin:
            if may_swap:
                effects = self._ranking(margin, self._margins.program).of_first_trials
                sizes, plot = _by_size(output, inputs, effects, "standard deviation due to each input")
            else:
                sizes, plot = self._by_first_order(output, margin)
            rankings.append((sizes, plot.replace(title=f"{name}: drivers of the margin")))
        scatters = self._scatter_plots(output, margin, rankings[-1][0], tally)
        if not output.is_condition:
            scatters = [self._noting_later_trials(plot, summary) for plot in scatters]
        return [*scatters, *(plot for _, plot in reversed(rankings))]

    def _noting_later_trials(self, scatter: Plot, summary: OutputSummary) -> Plot:
        """The first trials can miss a rare value altogether."""
        if summary.output not in self._spans:
            results = self._columns[self._column(summary.output)]
            results = results[np.isfinite(results)]
            self._spans[summary.output] = float(results.min()), float(results.max())
        span, ends = self._spans[summary.output], summary.sketch.knots[0]
        return with_extremes(scatter, len(self.head.rows), span, (float(ends[0]), float(ends[-1])))

    def _by_first_order(self, output: Output, ranked: Output) -> tuple[Array, Plot]:
        sizes = np.nan_to_num(self._first_order[ranked.name].contributions, posinf=0)
        return _by_size(output, self._inputs.names, drivers.Effects(sizes), "first-order contribution")

    def _ranking(self, output: Output, program: Program | None) -> drivers.Ranking:
        assert program is not None
        if output not in self._rankings:
            results = self._columns[self._column(output, program is not self._program)]
            self._rankings[output] = drivers.Ranking(program, self._inputs, output, self._trials, results)
        return self._rankings[output]

    def _scatter_plots(
        self, output: Output, margin: Output | None, sizes: Array, tally: ModelTally
    ) -> list[Plot]:
        """Where the choice of inputs is close, it goes to those that have a backdrop."""
        name, order, found = output.name, _main_drivers(output, sizes), []
        results = self._columns[self._column(output)]
        if output.is_condition and len(order) > 1 and (not margin or 0 < np.nanmean(results) < 1):
            good = {row for row in output.drivers if sizes[row] >= NEARLY * sizes[order[1]]}
            pairs = (plane for plane in self._planes if order[0] in plane and good.issuperset(plane))
            found.append(self._scatter(f"{name}: scatter", output, next(pairs, Plane(*order[:2])), tally))
        if margin or not found:
            column = self._column(margin or output, margin is not None)
            planes = [Plane(row, column) for row in order if sizes[row] >= NEARLY * sizes[order[0]]]
            plane = next((each for each in planes if each in self._planes), Plane(order[0], column))
            title = f"{name}: margin by input" if margin else f"{name}: scatter"
            found.append(self._scatter(title, output, plane, tally))
        return [plot for plot in found if plot]

    def _scatter(self, title: str, output: Output, plane: Plane, tally: ModelTally) -> Plot | None:
        if (output, plane) not in self._scatters:
            x, y, results = (self._columns[column] for column in (*plane, self._column(output)))
            if not (shown := np.isfinite([x, y, results]).all(axis=0)).any():
                return None
            if not shown.all():
                x, y, results = x[shown], y[shown], results[shown]
            held = results == 1 if output.is_condition else None
            plot, offsets = scatter_plot(title, [self._names[column] for column in plane], x, y, held)
            units = {
                "margin": self._margins.unit(output.name),
                **self._inputs.units,
                output.name: output.unit,
            }
            across, up = (units.get(self._names[column]) for column in plane)
            plot = plot.replace(x_label=labelled(plot.x_label, across), y_label=labelled(plot.y_label, up))
            if plane.y >= len(self._inputs.names) + len(self._program.outputs):
                threshold = Rule(-offsets[1], self._threshold_label(output.name, "below"), 1)
                plot = plot.replace(
                    layers=(*plot.layers, threshold), y_range=_holding(plot, y - offsets[1], threshold.at)
                )
            self._scatters[output, plane] = plot.replace(output=output.name), offsets
        plot, offsets = self._scatters[output, plane]
        if tally.backdrops and plane in self._planes:
            return plot.replace(layers=(*tally.backdrops.images(self._planes[plane], offsets), *plot.layers))
        return plot


def _holding(plot: Plot, y: Array, threshold: float) -> tuple[float, float] | None:
    low, high = plot.y_range or (float(y.min()), float(y.max()))
    low, high = min(low, threshold), max(high, threshold)
    return (low - (high - low) / 10, high + (high - low) / 10) if low < high else None


def _main_drivers(output: Output, sizes: Array) -> list[int]:
    return sorted(output.drivers, key=sizes.__getitem__, reverse=True)[:MOST_DRIVERS]


def _by_size(
    output: Output, inputs: Sequence[str], effects: drivers.Effects, measure: str
) -> tuple[Array, Plot]:
    """The size of each input's effect, and the plot of the largest."""
    sizes, low, high = effects
    order = _main_drivers(output, sizes)
    width = min(0.2 * (len(order) + 1), 0.8)  # A lone bar would fill the plot.
    bars = Bars(np.arange(float(len(order))), sizes[order], width=width, horizontal=True)
    notes = [f"The {len(order)} largest of {len(output.drivers)} inputs."] * (
        len(order) < len(output.drivers)
    )
    if low is not None and high is not None:
        low, high = low[order], high[order]
        if (high - low).max() > UNSEEN * sizes[order[0]]:
            bars = bars.replace(low=low, high=high)
            notes += [UNSETTLED] * bool((high[1:] > low[:-1]).any())
    measure = labelled(measure, output.unit)
    ticks, name = tuple(inputs[row] for row in order), output.name
    return sizes, Plot(
        f"{name}: drivers", measure, "", (bars,), y_ticks=ticks, output=name, note=" ".join(notes)
    )


def _by_sobol_indices(
    output: Output, inputs: Sequence[str], estimates: Mapping[str, Estimate]
) -> tuple[Array, Plot]:
    totals = np.zeros(len(inputs))
    totals[list(output.drivers)] = [
        estimates[f"{output.name}.total.{inputs[row]}"].value for row in output.drivers
    ]
    sizes, plot = _by_size(
        output._replace(unit=None), inputs, drivers.Effects(np.sqrt(np.fmax(totals, 0))), "share of variance"
    )
    bars: list[Layer] = []
    for colour, (kind, label) in enumerate((("first", "alone"), ("total", "with interactions"))):
        found = [estimates[f"{output.name}.{kind}.{each}"] for each in plot.y_ticks]
        value, low, high = np.array([(each.value, each.low, each.high) for each in found], dtype=float).T
        places = np.arange(len(found)) + 0.4 * colour - 0.2
        bars.append(Bars(places, np.nan_to_num(value), label, colour, 0.4, low, high, horizontal=True))
    return sizes, plot.replace(layers=tuple(bars))
