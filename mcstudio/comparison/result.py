"""A comparison at one moment: immutable, with its tables and plots made when first asked for."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from mcstudio.comparison import finding, plots, slopes, tables
from mcstudio.comparison.export import export, folder_for, portable_study
from mcstudio.comparison.finding import FEW_REPEATS
from mcstudio.comparison.plan import Plan
from mcstudio.comparison.repeats import Outcome
from mcstudio.comparison.slopes import has_truth
from mcstudio.core.plots import Plot
from mcstudio.core.report import Status, Table, strict
from mcstudio.storage.output_folder import OutputFolder


class Picture(NamedTuple):
    """All that is shown of one estimate."""

    name: str
    finding: str
    table: Table
    #: The rows whose intervals hold the truth too seldom.
    undercovering: tuple[int, ...]
    plots: tuple[Plot, ...]
    #: Each row's colour in the plots.
    colours: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Comparison:
    #: "failed" when some combination did; the others' figures still stand.
    status: Status
    plan: Plan = field(repr=False)
    outcomes: tuple[Outcome, ...] = field(repr=False)
    #: From 0 to 1.
    progress: float
    #: Why each combination that failed did so. `warnings` includes these.
    errors: tuple[str, ...] = ()
    run_warnings: tuple[str, ...] = field(default=(), repr=False)
    _pictures: dict[str, Picture] = field(default_factory=dict, init=False, repr=False)

    @property
    def seed(self) -> int:
        return self.plan.seed

    @property
    def summary(self) -> str:
        runs, count = sum(len(outcome.costs) for outcome in self.outcomes), len(self.plan.combinations)
        wanted = f"{count} combination{'s' * (count != 1)} × {self.plan.settings.repeats:,} repeats"
        return f"{self.status.capitalize()}: {runs:,} run{'s' * (runs != 1)} of {wanted}, seed {self.seed}"

    @cached_property
    def labels(self) -> dict[str, str]:
        """By name, what people call each estimate. Those with a true value come first."""
        found = {name: label for outcome in self.outcomes for name, label in outcome.labels.items()}
        return {name: found[name] for name in sorted(found, key=lambda n: not has_truth(self.outcomes, n))}

    @cached_property
    def curves(self) -> tables.Curves:
        return {name: slopes.curves(self.outcomes, name) for name in self.labels}

    @cached_property
    def table(self) -> Table:
        """At full precision, with a row for each combination and estimate."""
        return tables.exact(self.plan, self.outcomes, self.curves)

    @cached_property
    def display_table(self) -> Table:
        """As text, each figure rounded to its own error."""
        return tables.rounded(self.outcomes, self.curves)

    def about(self, name: str | None = None) -> Picture:
        """One estimate, or else the first."""
        if not self.labels:
            return Picture("", "", self.display_table, (), ())
        if name is None or name not in self.labels:
            name = next(iter(self.labels))
        if name not in self._pictures:
            label, curves = self.labels[name], slopes.curves(self.outcomes, name)
            having = [outcome for outcome in self.outcomes if name in outcome.estimates]
            found, colours = [each.estimates[name] for each in having], plots.colours_of(self.outcomes)
            self._pictures[name] = Picture(
                name,
                finding.sentence(self.outcomes, name, label, curves),
                tables.rounded(self.outcomes, {name: curves}, name),
                tuple(row for row, each in enumerate(found) if finding.undercovers(each, len(found))),
                plots.of(self.outcomes, name, label, curves),
                tuple(colours[each.combination.family] for each in having),
            )
        return self._pictures[name]

    @property
    def finding(self) -> str:
        return self.about().finding

    @property
    def plots(self) -> tuple[Plot, ...]:
        return self.about().plots

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return (*self.errors, *self._doubts(), *self.run_warnings)

    def _doubts(self) -> Iterator[str]:
        rows = [
            (outcome.labels[name], found)
            for outcome in self.outcomes
            for name, found in outcome.estimates.items()
        ]
        if unknown := [name for name, found in rows if found.count and math.isnan(found.truth)]:
            yield (
                f"There is no reference answer for {_listed(unknown)}, so bias, RMSE and coverage "
                "cannot be measured. If you know the true value, give it under [compare.truth]."
            )
        if gaps := [name for name, found in rows if found.count < len(found.results)]:
            yield f"Some repeats gave no finite value for {_listed(gaps)}. The figures leave them out."
        if self.status != "running" and any(len(outcome.costs) < FEW_REPEATS for outcome in self.outcomes):
            yield f"With fewer than {FEW_REPEATS} repeats, the ± errors are themselves rough."

    def to_json(self) -> dict[str, Any]:
        """Data for strict JSON: None stands for a figure that cannot be measured."""
        table = self.table
        return {
            "status": self.status,
            "seed": self.seed,
            "repeats": self.plan.settings.repeats,
            "vary": list(self.plan.settings.vary),
            "rows": [dict(zip(table.columns, map(strict, row), strict=True)) for row in table.rows],
            "warnings": list(self.warnings),
            "error": " ".join(self.errors) or None,
        }

    def export(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the figures and every repeat as CSV, and a study.toml that gives them again anywhere."""
        with folder_for(Path(folder), self.plan, "comparison") as held:
            return self.export_to(held)

    def export_to(self, folder: OutputFolder) -> list[Path]:
        every = (
            tables.repeats(self.plan, self.outcomes),
            self.table,
            tables.errors(self.outcomes, self.curves),
        )
        return export(folder, portable_study(self.plan), every, self.warnings)


def _listed(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:5]) + (f" and {len(distinct) - 5:,} more" if len(distinct) > 5 else "")
