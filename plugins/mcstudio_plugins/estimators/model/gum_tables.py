"""The tables of the first-order result. Only a measurement shows those that are about the GUM."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mcstudio.api import Estimate, Findings, Table
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output
from mcstudio.toolkit.readable_budget import UNCERTAINTY, with_fitting_units
from mcstudio_plugins.estimators.model.first_order import FirstOrder
from mcstudio_plugins.estimators.model.gum import Validation

Row = tuple[float | str | None, ...]
SHARE = "share of variance (%)"
_LABELS = {
    UNCERTAINTY: "Std. uncertainty",
    "sensitivity coefficient": "Sensitivity",
    SHARE: "Variance (%)",
    "df": "df",
    "k": "k",
    "low": "Low end",
    "high": "High end",
    "d_low": "Gap at low end",
    "d_high": "Gap at high end",
    "delta": "Tolerance",
    "error": "Simulation error",
}
_DF = " df is degrees of freedom."
#: For a model that is not a measurement.
_PLAIN_LABELS = {UNCERTAINTY: "Standard deviation", "sensitivity coefficient": "Slope"}


def validations(findings: Findings) -> dict[str, Validation]:
    """Read back from their table, so that an answer cannot differ from it."""
    rows: list[Any] = [row for table in findings.tables if table.name == "validation" for row in table.rows]
    return {name: Validation(*cells) for name, *cells in rows}


class GumTables:
    """What does not depend on the trials is made once."""

    def __init__(
        self,
        inputs: Inputs,
        outputs: Sequence[Output],
        results: Mapping[str, FirstOrder],
        coverage: float,
        is_measurement: bool,
    ) -> None:
        self.results, self.is_measurement = results, is_measurement
        self._inputs, self._coverage = inputs, coverage
        self._outputs = {each.name: each for each in outputs if each.name in results}
        self._has_units = bool(inputs.units) or any(each.unit for each in self._outputs.values())
        self._readable: tuple[object, Table | None] = None, None
        amounts = "value", UNCERTAINTY, *["unit"] * self._has_units
        effects = "sensitivity coefficient", "contribution", SHARE
        # A measurement's budget is wide, so its figures come before its words.
        cells = (
            (*amounts, "df", *effects, "type", "distribution")
            if is_measurement
            else ("distribution", *amounts, *effects)
        )
        self._budget_columns = "output", "input", *cells, *["description"] * bool(inputs.descriptions)

    def tables(
        self,
        estimates: Mapping[str, Estimate],
        checks: Mapping[str, Validation],
        lost: set[str],
        unsettled: set[str],
    ) -> Iterator[Table]:
        """Rounding has `lost` some first-order results, and `unsettled` outputs have no simulated sd."""
        if not self.results:
            return
        methods: list[Row] = []
        budget: list[Row] = []
        for name, result in self.results.items():
            mean, sd, low, high = (estimates[f"{name}.{key}"].value for key in ("mean", "sd", "low", "high"))
            moments = (None, None) if name in unsettled else (mean, sd)
            unit = self._outputs[name].unit or ""
            linear = (
                result.value,
                result.uncertainty,
                result.low,
                result.high,
                result.df,
                result.k,
                result.expanded,
            )
            methods.append(
                (name, "Monte Carlo", *moments, low, high, None, None, None, *[unit] * self._has_units)
            )
            methods.append(
                (
                    name,
                    "first order (GUM)",
                    *([np.nan] * 7 if name in lost else linear),
                    *[unit] * self._has_units,
                )
            )
            budget += () if name in lost else self._budgets[name]
            if not (self.is_measurement or name in unsettled):
                budget.append(
                    self._row(
                        name,
                        "(combined)",
                        {"distribution": "Monte Carlo", "value": mean, UNCERTAINTY: sd, "unit": unit},
                    )
                )
        columns = (
            "output",
            "method",
            "value",
            UNCERTAINTY,
            "low",
            "high",
            "df",
            "k",
            "U",
            *["unit"] * self._has_units,
        )
        yield self._table("first_order", "GUM and Monte Carlo", columns, methods).replace(
            caption=f"Symmetric {100 * self._coverage:g}% coverage intervals. The GUM's is its value ± U, "
            f"where U = k × standard uncertainty.{_DF}",
            errors=tuple((column, UNCERTAINTY) for column in ("value", "low", "high")),
            shown=self.is_measurement,
        )
        yield self._budget(budget)
        if checks:
            rows = [(name, *check) for name, check in checks.items()]
            yield self._table("validation", "Validation", ("output", *Validation._fields), rows).replace(
                caption="The GUM interval is validated when both ends are within the tolerance of the "
                "Monte Carlo ones (JCGM 101, section 8). Figures are in the output's unit."
            )
        if self.is_measurement and self._correlations:
            yield self._correlations

    def _table(self, name: str, label: str, columns: tuple[str, ...], rows: Sequence[Row]) -> Table:
        labels = _LABELS if self.is_measurement else _LABELS | _PLAIN_LABELS
        return Table(
            name,
            columns,
            tuple(rows),
            label=label,
            column_labels=tuple(labels.get(column, column.capitalize()) for column in columns),
            output=next(iter(self.results)) if len(self.results) == 1 else "",
        )

    def _budget(self, rows: Sequence[Row]) -> Table:
        label, rule = "Uncertainty budget", "|sensitivity| × standard uncertainty"
        if not self.is_measurement:
            label, rule = "Contributions", "|slope| × standard deviation, as if the model were linear"
        table = self._table("budget", label, self._budget_columns, rows).replace(
            caption=f"Contribution = {rule}{', in the unit of the output' * self._has_units}."
            + _DF * self.is_measurement,
            errors=(("value", UNCERTAINTY),),
        )
        if not (self.is_measurement and self._has_units):
            return table
        if self._readable[0] != table.rows:
            self._readable = table.rows, with_fitting_units(table)
        return table.replace(readable=self._readable[1])

    def _row(self, output: str, name: str, cells: Mapping[str, float | str | None]) -> Row:
        return output, name, *map(cells.get, self._budget_columns[2:])

    @cached_property
    def _budgets(self) -> dict[str, list[Row]]:
        return {name: list(self._budget_rows(output)) for name, output in self._outputs.items()}

    def _budget_rows(self, output: Output) -> Iterator[Row]:
        inputs, result = self._inputs, self.results[output.name]
        with np.errstate(all="ignore"):
            shares = 100 * (result.terms / (result.uncertainty or np.nan)) ** 2
        dependent = set(inputs.dependent)
        paired = {*inputs.paired, *inputs.paired_readings}
        for row in output.uses:
            name, each = inputs.names[row], inputs.evaluations[row]
            cells: dict[str, float | str | None] = {
                "distribution": each.text + ", paired" * (name in paired),
                "type": each.type if each.uncertainty else None,
                "value": each.value,
                UNCERTAINTY: each.uncertainty,
                "unit": inputs.units.get(name),
                "df": each.df if each.uncertainty else None,
                "sensitivity coefficient": float(result.slopes[row]),
                "contribution": abs(float(result.terms[row])),
                SHARE: float(shares[row]),
                "description": inputs.descriptions.get(name),
            }
            yield self._row(output.name, name, cells)
        if sum(inputs.names[row] in dependent for row in output.uses) > 1:
            yield self._row(
                output.name, "(correlations)", {"distribution": "", SHARE: float(100 - shares.sum())}
            )
        cells = {
            "distribution": "first order",
            "value": result.value,
            UNCERTAINTY: result.uncertainty,
            "unit": output.unit,
            "df": result.df,
            SHARE: 100 if result.uncertainty > 0 else None,
            "description": output.description,
        }
        yield self._row(output.name, "(combined)", cells)

    @cached_property
    def _correlations(self) -> Table | None:
        """JCGM 100, H.9."""
        results = {name: each for name, each in self.results.items() if each.exists and each.uncertainty}
        if len(results) < 2:
            return None
        terms = np.array([each.terms / each.uncertainty for each in results.values()])
        matrix = (terms @ self._inputs.correlation_matrix() @ terms.T).clip(-1, 1)
        return Table(
            "first_order_correlations",
            ("output", *results),
            tuple((name, *row) for name, row in zip(results, matrix.tolist(), strict=True)),
            caption="Correlations between the outputs, by the GUM's first order.",
            label="GUM correlations",
            column_labels=("Output", *results),
        )
