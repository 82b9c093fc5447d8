"""Stored runs on the same axes: their distributions, and how their estimates converged."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mcstudio.comparison import labels
from mcstudio.core.errors import InputError
from mcstudio.core.left_out import Beyond, beyond
from mcstudio.core.plots import Band, Bars, Curve, Layer, Plot, Rule, Steps
from mcstudio.core.report import Estimate, Report
from mcstudio.storage.checkpoint import open_checkpoint

#: As many as there are colours.
MOST_RUNS = 8
#: More bands than this hide each other.
MOST_BANDS = 3
MOST_CHOICES = 200
MOST_DISTRIBUTIONS = 2
_SHARES = ("density", "probability", "share of values")
#: An axis over a narrow range far from zero counts from an offset, which its label gives.
_OFFSET = re.compile(r"(.+) ([−+]) (\d[\d.]*(?:e[-+]\d+)?)")


class Outline(NamedTuple):
    """A run's distribution of one quantity."""

    output: str
    x_label: str
    y_label: str
    histogram: Curve
    cumulative: Curve | None
    left_out: list[Beyond]


class StoredCurves(NamedTuple):
    folder: Path
    label: str
    report: Report
    outlines: list[Outline]


@dataclass(frozen=True)
class Overlay:
    runs: Sequence[StoredCurves] = ()
    noun: str = "samples"

    @classmethod
    def of(cls, folders: Sequence[Path]) -> "Overlay":
        """Of the first few that can be read. It needs no plugin."""
        stored = []
        for folder in folders[:MOST_RUNS]:
            with contextlib.suppress(InputError), open_checkpoint(folder) as checkpoint:
                stored.append((folder, checkpoint.provenance(), checkpoint.report(without=["tables"])))
        named = labels.differences([provenance for _, provenance, _ in stored])
        runs = []
        for place, (label, (folder, _, report)) in enumerate(zip(named, stored, strict=True)):
            twin = f" ({named[: place + 1].count(label)})" if named.count(label) > 1 else ""
            runs.append(
                StoredCurves(folder, label + twin, replace(report, plots=()), outlines_of(report.plots))
            )
        nouns = {provenance.sample_noun for _, provenance, _ in stored}
        return cls(runs, nouns.pop() if len(nouns) == 1 else "samples")

    def _estimates(self) -> dict[str, Estimate]:
        """Those that have a history."""
        found: dict[str, Estimate] = {}
        for _, _, report, _ in self.runs:
            for name in report.history.names[:MOST_CHOICES]:
                if name in report.estimates and not (name in found and found[name].label):
                    found[name] = report.estimates[name]
        return found

    def choices(self) -> dict[str, str]:
        """By an estimate's name, its label. Each stands for its output too, so the first of each leads."""
        estimates = self._estimates()
        firsts = {output_of(each): name for name, each in reversed(estimates.items())}.values()
        return {
            name: labels.of_estimate(estimates[name])
            for name in sorted(estimates, key=lambda n: n not in firsts)
        }

    def plots(self, name: str) -> tuple[Plot, ...]:
        if (estimate := self._estimates().get(name)) is None:
            return ()
        histograms, cumulative = self.distributions(output_of(estimate))
        return (*histograms, *self._convergence(estimate), *cumulative)

    def distributions(self, output: str) -> tuple[list[Plot], list[Plot]]:
        """The histograms, and the cumulative curves."""
        outputs = set(map(output_of, self._estimates().values()))
        histograms: dict[tuple[str, str], list[Layer]] = {}
        cumulative: dict[str, list[Layer]] = {}
        left_out: dict[str, list[Beyond]] = {}
        for colour, (_, label, _, outlines) in enumerate(self.runs):
            # One that is not about any output in particular is about them all.
            for each in (each for each in outlines if each.output == output or each.output not in outputs):
                curve = each.histogram.replace(label=label, colour=colour)
                histograms.setdefault((each.x_label, each.y_label), []).append(curve)
                left_out.setdefault(each.x_label, []).extend(each.left_out)
                if each.cumulative is not None:
                    curve = each.cumulative.replace(label=label, colour=colour)
                    cumulative.setdefault(each.x_label, []).append(curve)
        first = [
            Plot(
                f"Distribution of {x}" + f" ({y})" * (y != "density"),
                x,
                y,
                tuple(curves),
                note=_note(left_out[x]),
            )
            for (x, y), curves in list(histograms.items())[:MOST_DISTRIBUTIONS]
        ]
        # A cumulative curve reaches the farthest outlier, so it takes the histograms' range.
        ranges = {plot.x_label: _range(plot) for plot in first}
        return first, [
            Plot(f"Cumulative distribution of {x}", x, "probability", tuple(curves), x_range=ranges[x])
            for x, curves in cumulative.items()
            if x in ranges
        ]

    def _convergence(self, estimate: Estimate) -> tuple[Plot, Plot]:
        paths: list[Layer] = []
        widths: list[Layer] = []
        references = set()
        for colour, (_, label, report, _) in enumerate(self.runs):
            if estimate.name in report.estimates:
                samples, (value, low, high) = report.history.samples, report.history.of(estimate.name)
                if len(self.runs) <= MOST_BANDS:
                    paths.append(Band(samples, low, high, "", colour))
                paths.append(Curve(samples, value, label, colour))
                widths.append(Curve(samples, np.abs(high - low) / 2, label, colour))
                references.add(report.estimates[estimate.name].reference)
        if len(references) == 1 and (reference := references.pop()) is not None:
            paths.append(Rule(reference, "reference"))
        return (
            Plot("Convergence", self.noun, labels.of_estimate(estimate), tuple(paths), log_x=True),
            Plot("Precision", self.noun, "half-width", tuple(widths), log_x=True, log_y=True),
        )


def output_of(estimate: Estimate) -> str:
    """Older runs tell it only in a name such as "gap.mean"."""
    return estimate.output or estimate.name.partition(".")[0]


def _note(left_out: Sequence[Beyond]) -> str:
    """The most that any run leaves out on each side."""
    parts = []
    for side, farthest in enumerate((np.min, np.max)):
        if found := [each for each in left_out if each.side == side]:
            share, reach = max(each.share for each in found), farthest([each.farthest for each in found])
            parts.append(Beyond(0, side, share, float(reach)).words())
    return f"Not shown of a run: up to {'; '.join(parts)}." if parts else ""


def _range(plot: Plot) -> tuple[float, float]:
    x = np.concatenate([layer.x for layer in plot.layers if isinstance(layer, Curve)])
    return float(x.min()), float(x.max())


def outlines_of(plots: Sequence[Plot]) -> list[Outline]:
    """Of the plots that say that they are distributions. In older runs, only their words tell."""
    for candidates in (
        [plot for plot in plots if plot.cumulative is not None],
        [plot for plot in plots if re.search("histogram|distribution", plot.title, re.IGNORECASE)],
        [plot for plot in plots if plot.y_label in (*_SHARES, "count")],
    ):
        if found := {(each.output, each.x_label): each for plot in candidates for each in _outline(plot)}:
            return list(found.values())
    return []


def _outline(plot: Plot) -> Iterator[Outline]:
    layer = next((each for each in plot.layers if isinstance(each, Steps | Bars)), None)
    if layer is None or not np.any(layer.heights) or plot.x_ticks or plot.y_ticks:
        return
    heights, y_label = np.asarray(layer.heights, dtype=float), plot.y_label
    if isinstance(layer, Steps):
        if y_label not in _SHARES:  # Counts grow with the run.
            heights, y_label = heights / (heights @ np.diff(layer.edges)), "density"
        x, y = np.repeat(layer.edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]])
    else:
        if y_label not in _SHARES:
            heights, y_label = heights / heights.sum(), "probability"
        x = np.add.outer(layer.x, layer.width / 2 * np.array([-1, -1, 1, 1])).ravel()
        y = np.outer(heights, [0, 1, 1, 0]).ravel()
    name, offset = plot.x_label, 0.0
    if (parts := _OFFSET.fullmatch(name)) and float(parts[3]) > 1000 * np.abs(x).max():
        name, offset = parts[1], float(parts[3]) * (1 if parts[2] == "−" else -1)
    cumulative = plot.cumulative and Curve(plot.cumulative.x + offset, plot.cumulative.y)
    left_out = [each._replace(farthest=each.farthest + offset) for each in beyond(plot) if not each.axis]
    yield Outline(plot.output or name, name, y_label, Curve(x + offset, y), cumulative, left_out)
