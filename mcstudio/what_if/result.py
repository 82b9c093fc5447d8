"""A sweep at one moment: immutable, with its tables and plots made when first asked for."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mcstudio.comparison import labels
from mcstudio.comparison.export import export, folder_for, portable_study
from mcstudio.comparison.overlay import MOST_RUNS, Overlay, StoredCurves, output_of
from mcstudio.comparison.plan import Plan
from mcstudio.core import answers, formatting
from mcstudio.core.formatting import labelled
from mcstudio.core.plots import Plot
from mcstudio.core.report import Cell, Estimate, Status, Table, strict
from mcstudio.files import figures
from mcstudio.files.names import free_name
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.study import scenarios
from mcstudio.what_if import finding, plots
from mcstudio.what_if.axis import SCENARIO, Axis
from mcstudio.what_if.series import Point, Series, Subject, first

FIGURES = ("value", "low", "high", "stderr", "trusted", "unit")
#: The outputs that get figures in a folder, and a table in the terminal.
MOST_OUTPUTS = 6
ERROR = "Simulation error, ±"


class Picture(NamedTuple):
    """All that is shown of one estimate, or of one output."""

    name: str
    finding: str
    #: As text, with a row for each run.
    table: Table
    #: The rows that cannot be relied on.
    unreliable: tuple[int, ...] = ()
    plots: tuple[Plot, ...] = ()
    #: By row, the colour of its distribution in the plots.
    colours: Mapping[int, int] = {}


@dataclass(frozen=True, eq=False)
class Sweep:
    #: "failed" when some run did; the others still stand.
    status: Status
    plan: Plan = field(repr=False)
    axis: Axis = field(repr=False)
    points: tuple[Point, ...] = field(repr=False)
    #: Why each run that failed did so. `warnings` includes these.
    errors: tuple[str, ...] = ()
    _pictures: dict[str, Picture] = field(default_factory=dict, init=False, repr=False)

    @property
    def seed(self) -> int:
        return self.plan.seed

    @property
    def progress(self) -> float:
        return (len(self.points) + len(self.errors)) / len(self.plan.combinations)

    @property
    def summary(self) -> str:
        count = len(self.plan.combinations)
        done = f"{len(self.points)} of {count} run{'s' * (count != 1)}"
        return f"{self.status.capitalize()}: {done}, seed {self.seed}"

    @property
    def of_scenarios(self) -> bool:
        return not self.plan.settings.vary

    @cached_property
    def _estimates(self) -> dict[str, Estimate]:
        return {name: each for point in self.points for name, each in point.report.estimates.items()}

    @cached_property
    def _leading(self) -> list[str]:
        """The first estimate of each output, in the order of the answers."""
        firsts = {each.output: name for name, each in reversed(self._estimates.items())}
        order = [answer.output for point in self.points for answer in answers.answers_of(point.report)]
        return [firsts[output] for output in dict.fromkeys([*order, *reversed(firsts)]) if output in firsts]

    @cached_property
    def labels(self) -> dict[str, str]:
        """By name, what people call each estimate. The first of each output leads, and stands for it."""
        rest = {name: labels.of_estimate(each) for name, each in self._estimates.items()}
        leading = {name: Subject.of(self.points, name).label for name in self._leading}
        return {**leading, **rest, **leading}

    @cached_property
    def table(self) -> Table:
        """At full precision, with a row for each run and estimate."""
        rows = tuple(
            (*point.combination.cells, name, *(getattr(estimate, figure) for figure in FIGURES))
            for point in self.points
            for name, estimate in point.report.estimates.items()
        )
        return Table("sweep", (*(self.plan.settings.vary or [SCENARIO]), "estimate", *FIGURES), rows)

    @property
    def rows(self) -> list[dict[str, Any]]:
        return [dict(zip(self.table.columns, map(strict, row), strict=True)) for row in self.table.rows]

    def about(self, name: str | None = None) -> Picture:
        """One estimate, or else the first."""
        if not self.labels:
            return Picture("", "", Table("sweep", self.axis.headings, ()))
        if name is None or name not in self.labels:
            name = next(iter(self.labels))
        if name not in self._pictures:
            subject = Subject.of(self.points, name)
            cases = {point.place: point.combination.label for point in self.points}
            words = finding.sentence(self.axis, subject, cases)
            overlaid = [point.place for point in self.points[:MOST_RUNS] if point.outlines]
            colours = {row: overlaid.index(at) for row, at in enumerate(subject.centre) if at in overlaid}
            self._pictures[name] = Picture(name, words, *self._shown(subject), self._plots(subject), colours)
        return self._pictures[name]

    def _plots(self, subject: Subject) -> tuple[Plot, ...]:
        drawn = [plots.against(self.axis, subject)]
        if subject.outside:
            drawn.append(plots.against(self.axis, Subject(subject.outside)))
        runs = [
            StoredCurves(Path(), p.combination.label, p.report, p.outlines)
            for p in self.points[:MOST_RUNS]
            if p.outlines
        ]
        histograms, cumulative = Overlay(runs).distributions(output_of(first(subject.centre)))
        return (*histograms, *cumulative, *drawn) if subject.low else (*drawn, *histograms, *cumulative)

    def _shown(self, subject: Subject) -> tuple[Table, tuple[int, ...]]:
        columns = [subject.centre, subject.low, subject.high, *subject.percentiles, subject.outside]
        columns = [each for each in columns if each]
        headings = [labelled(first(each).label or first(each).name, first(each).unit) for each in columns]
        if subject.low:
            share = subject.interval.removesuffix(" interval")
            headings[1:3] = f"{share} from", f"{share} to"
        rows: list[tuple[Cell, ...]] = []
        unreliable = []
        for place, centre in subject.centre.items():
            if not all(each[place].trusted for each in columns if place in each):
                unreliable.append(len(rows))
            value, *others = (_rounded(each, place) for each in columns)
            error = formatting.rounded(centre)[1] or formatting.MISSING
            cells = map(formatting.number, self.plan.combinations[place].cells)
            rows.append((*cells, value, error, *others, answers.UNRELIABLE * (len(rows) in unreliable)))
        names = (*self.axis.headings, headings[0], ERROR, *headings[1:], "Remark")
        width = len(names) - (not unreliable)
        return Table(subject.label, names[:width], tuple(row[:width] for row in rows)), tuple(unreliable)

    @property
    def finding(self) -> str:
        return self.about().finding

    @property
    def plots(self) -> tuple[Plot, ...]:
        return self.about().plots

    @property
    def display_tables(self) -> list[Table]:
        return [self.about(name).table for name in self._leading[:MOST_OUTPUTS]]

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        cases: dict[str, list[str]] = {}
        for point in self.points:
            for warning in point.report.warnings:
                cases.setdefault(warning, []).append(point.combination.label)
        from_runs = [
            text
            if len(each) == len(self.points)
            else f"With {each[0]}{f' and {len(each) - 1} more' * (len(each) > 1)}: {text}"
            for text, each in cases.items()
        ]
        if self.of_scenarios and len(self.points) > MOST_RUNS:
            from_runs.append(f"Only the first {MOST_RUNS} scenarios' distributions are overlaid.")
        return (*self.errors, *self.plan.warnings(), *from_runs)

    def to_json(self) -> dict[str, Any]:
        """Data for strict JSON: None stands for a number that is missing or not finite."""
        return {
            "status": self.status,
            "seed": self.seed,
            "vary": list(self.plan.settings.vary or [SCENARIO]),
            "rows": self.rows,
            "finding": self.finding,
            "warnings": list(self.warnings),
            "error": " ".join(self.errors) or None,
        }

    def export(self, folder: str | os.PathLike[str], name: str | None = None) -> list[Path]:
        """Write the rows, the plots of each output and of the estimate `name`, and a study.toml."""
        with folder_for(Path(folder), self.plan, "sweep") as held:
            return self.export_to(held, name)

    def export_to(self, folder: OutputFolder, name: str | None = None) -> list[Path]:
        pictures: dict[str, bytes] = {}
        for each in dict.fromkeys([self.about(name).name, *self._leading[:MOST_OUTPUTS]]):
            for plot in self.about(each).plots:
                stem = free_name(figures.figure_stem(plot), "", lambda stem: stem not in pictures)
                pictures[stem] = figures.rendered([plot], "png")
        return export(folder, self._study(), [self.table], self.warnings, pictures)

    def _study(self) -> dict[str, Any]:
        """For scenarios, the first takes the study's place."""
        study = portable_study(self.plan)
        vary = study.pop("compare").get("vary")
        if vary:
            return {
                **{key: each for key, each in study.items() if key != "scenarios"},
                "sweep": {"vary": vary},
            }
        named = {each.label: scenarios.Scenario.of(each.job.study()) for each in self.plan.combinations}
        study |= next(iter(named.values())).settings
        return {**study, "scenarios": scenarios.stored(study, named)}


def _rounded(values: Series, place: int) -> str:
    return formatting.rounded(values[place])[0] if place in values else formatting.MISSING
