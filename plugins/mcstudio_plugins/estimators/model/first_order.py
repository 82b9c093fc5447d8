"""The GUM's law of propagation of uncertainty (JCGM 100, 5.1 and 5.2), and its uncertainty budget."""

import math
import sys
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Distribution, Program
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output

#: Steps for numerical derivatives, in standard uncertainties. The long ones see through rounding,
#: and the short ones through curvature.
STEPS = 0.5 ** np.arange(24)
BUDGET_COLUMNS = (
    "output",
    "input",
    "distribution",
    "value",
    "standard uncertainty",
    "sensitivity coefficient",
    "contribution",
    "share of variance (%)",
)
Row = tuple[float | str | None, ...]


class FirstOrder(NamedTuple):
    """One output. The uncertainty is not finite where the law does not apply."""

    value: float
    uncertainty: float
    #: The coverage interval, taking the output to be normal.
    low: float
    high: float
    budget: tuple[Row, ...]
    #: The budget's, for each of the model's inputs.
    contributions: Array


NO_RESULT = FirstOrder(math.nan, math.nan, math.nan, math.nan, (), np.empty(0))


@np.errstate(all="ignore")
def propagate(
    program: Program, inputs: Inputs, outputs: list[Output], coverage: float
) -> dict[str, FirstOrder]:
    """The result for each output that is not a condition."""
    centre = np.array([_best_estimate(each) for each in inputs.distributions])
    uncertainties = np.array([each.sd for each in inputs.distributions])
    values = program.evaluate(centre[:, None].copy())[:, 0]
    slopes = np.empty((len(centre), len(values)))
    for row, distribution in enumerate(inputs.distributions):
        slopes[row] = _slopes(program, centre, values, row, _step_unit(distribution))
    correlations = inputs.correlation_matrix()
    factor = -NormalDist().inv_cdf((1 - coverage) / 2)
    results = {}
    for output in (output for output in outputs if not output.is_condition):
        rows, value = list(output.uses), float(values[output.row])
        coefficients = slopes[rows, output.row]
        terms = np.where(uncertainties[rows] == 0, 0.0, coefficients * uncertainties[rows])
        size = np.abs(terms).max(initial=0.0) or 1.0
        unit_terms = terms / size
        combined = float(
            size * np.sqrt(np.maximum(unit_terms @ correlations[np.ix_(rows, rows)] @ unit_terms, 0))
        )
        shares = 100 * (terms / combined) ** 2 if combined else np.full(len(rows), np.nan)
        budget: list[Row] = [
            (
                inputs.names[row],
                _described(inputs, row),
                centre[row],
                uncertainties[row],
                slope,
                abs(term),
                share,
            )
            for row, slope, term, share in zip(rows, coefficients, terms, shares, strict=True)
        ]
        if len({inputs.names[row] for row in rows} & set(inputs.dependent)) > 1:
            budget.append(("(correlations)", "", None, None, None, None, 100 - shares.sum()))
        budget.append(
            ("(combined)", "first order", value, combined, None, None, 100 if combined > 0 else None)
        )
        ends = value - factor * combined, value + factor * combined
        contributions = np.zeros(len(centre))
        contributions[rows] = np.abs(terms)
        results[output.name] = FirstOrder(
            value, combined, *ends, tuple((output.name, *map(_plain, row)) for row in budget), contributions
        )
    return results


def _plain(cell: float | str | None) -> float | str | None:
    return float(cell) if isinstance(cell, float) else cell


def _described(inputs: Inputs, row: int) -> str:
    distribution = inputs.distributions[row]
    text = "constant" if distribution.family == "constant" else distribution.text.strip()
    return f"paired {text}" if inputs.names[row] in inputs.paired else text


def _best_estimate(distribution: Distribution) -> float:
    return distribution.mean if math.isfinite(distribution.mean) else float(distribution.quantile(0.5))


def _step_unit(distribution: Distribution) -> float:
    if math.isfinite(distribution.sd):
        return distribution.sd or abs(distribution.mean) / 8 or 1.0
    return float(np.ptp(distribution.quantile([0.25, 0.75])))


def _slopes(program: Program, centre: Array, values: Array, row: int, unit: float) -> Array:
    """Each output's derivative in one input; NaN where it has none."""
    points = np.repeat(centre[:, None], 2 * len(STEPS), axis=1)
    points[row] += unit * np.concatenate([STEPS, -STEPS])
    up, down = np.split(program.evaluate(points), 2, axis=1)
    widths = np.subtract(*np.split(points[row], 2))
    differences = (up - down) / widths
    estimates = (4 * differences[:, 1:] - differences[:, :-1]) / 3  # Richardson's extrapolation.
    changes = np.abs(np.diff(estimates))
    # Rounding inside a formula can exceed that of its result, and then short steps agree by chance
    # or see no change at all. So a step is judged with its neighbour, and longer ones are preferred.
    steepest = np.maximum(np.abs(up - values[:, None]), np.abs(down - values[:, None]))[:, :-3] / widths[:-3]
    rounding = 4 * sys.float_info.epsilon * np.abs(values[:, None]) / widths[3:]
    errors = np.maximum(changes[:, :-1], changes[:, 1:]) + rounding
    settled = errors <= 1e-6 * steepest
    best = np.where(
        settled.any(axis=1), settled.argmax(axis=1), np.nan_to_num(errors, nan=np.inf).argmin(axis=1)
    )
    each = np.arange(len(values))
    slope, error = estimates[each, best + 1], errors[each, best]
    exists = error <= 0.01 * steepest[each, best] + 2 * rounding[each, best]
    # Only the digits that stand above the error are kept.
    digits = np.clip(np.nan_to_num(np.log10(np.abs(slope) / error)) - 1, 1, 11).astype(int)
    rounded = [float(f"{value:.{places}e}") for value, places in zip(slope, digits, strict=True)]
    return np.where(exists, np.where(np.abs(slope) <= error, 0.0, rounded), np.nan)
