"""The GUM's law of propagation of uncertainty (JCGM 100, 5.1 and 5.2), and its coverage factor (annex G)."""

import math
import sys
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Distribution, Program
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output
from mcstudio.toolkit.rounding import rounding

#: Steps for numerical derivatives, in standard uncertainties. The long ones see through rounding,
#: and the short ones through curvature.
STEPS = 0.5 ** np.arange(40)
#: A step overrules a longer one that differs from it by this many times its own error.
OVERRULING = 16


class FirstOrder(NamedTuple):
    """One output. The uncertainty is not finite where the law does not apply."""

    value: float
    uncertainty: float
    #: The effective degrees of freedom, and the coverage factor that they give.
    df: float
    k: float
    #: For each of the model's inputs: the sensitivity coefficient, and that times the standard uncertainty.
    slopes: Array
    terms: Array
    #: Inputs that are correlated but differ in degrees of freedom, which Welch-Satterthwaite does not cover.
    unequal: tuple[str, ...]

    @property
    def exists(self) -> bool:
        return math.isfinite(self.value + self.uncertainty)

    @property
    def expanded(self) -> float:
        return self.k * self.uncertainty

    @property
    def low(self) -> float:
        return self.value - self.expanded

    @property
    def high(self) -> float:
        return self.value + self.expanded

    @property
    def contributions(self) -> Array:
        return np.abs(self.terms)


@np.errstate(all="ignore")
def propagate(
    program: Program, inputs: Inputs, outputs: list[Output], coverage: float, plain: Program | None = None
) -> dict[str, FirstOrder]:
    """The result for each output that is not a condition.

    A series holds the constant inputs fixed. If `program` has one, the slopes along those are `plain`'s.
    """
    centre = np.array([each.value for each in inputs.evaluations])
    uncertainties = np.array([each.uncertainty for each in inputs.evaluations])
    values = program.evaluate(centre[:, None].copy())[:, 0]
    slopes = np.empty((len(centre), len(values)))
    for row, distribution in enumerate(each.drawn for each in inputs.evaluations):
        along = plain if plain and distribution.sd == 0 else program
        slopes[row] = _slopes(along, centre, values, row, _step_unit(distribution))
    correlations = inputs.correlation_matrix()
    results = {}
    for output in (output for output in outputs if not output.is_condition):
        rows, terms = list(output.drivers), np.zeros(len(centre))
        terms[rows] = slopes[rows, output.row] * uncertainties[rows]
        size = np.abs(terms).max(initial=0.0) or 1.0
        combined = float(size * np.sqrt(_variance(terms / size, correlations, rows)))
        df, unequal = _effective_df(inputs, terms / size, correlations)
        k = coverage_factor(whole_df(df), coverage)
        value = float(values[output.row])
        results[output.name] = FirstOrder(value, combined, df, k, slopes[:, output.row], terms, unequal)
    return results


def _variance(terms: Array, correlations: Array, rows: list[int]) -> float:
    return float(np.maximum(terms[rows] @ correlations[np.ix_(rows, rows)] @ terms[rows], 0))


def _effective_df(inputs: Inputs, terms: Array, correlations: Array) -> tuple[float, tuple[str, ...]]:
    """Welch-Satterthwaite (JCGM 100, G.4.1), in which inputs that depend on each other are one term.

    That is Willink's (2007) extension, for those that were estimated from the same observations.
    """
    dfs = {row: inputs.evaluations[row].df for row in np.flatnonzero(terms).tolist()}
    if not np.isfinite(terms).all():
        return math.nan, ()
    if min(dfs.values(), default=math.inf) == math.inf:
        return math.inf, ()
    total, doubt, unequal = 0.0, 0.0, list[str]()
    for rows in inputs.groups(dfs):
        variance, own = _variance(terms, correlations, rows), {dfs[row] for row in rows}
        total, doubt = total + variance, doubt + variance**2 / min(own)
        unequal += [inputs.names[row] for row in rows if len(own) > 1]
    return total**2 / doubt if doubt else math.inf, tuple(unequal)


def whole_df(df: float) -> float:
    """Truncated, as in JCGM 100, G.6.4, though not for a rounding error."""
    return math.floor(df * (1 + 1e-9)) or df if math.isfinite(df) else df


def coverage_factor(df: float, coverage: float) -> float:
    tail = (1 - coverage) / 2
    return -NormalDist().inv_cdf(tail) if df == math.inf else -float(scipy.special.stdtrit(float(df), tail))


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
    noise = 4 * sys.float_info.epsilon * np.abs(values[:, None]) / widths[3:]
    estimates, errors = estimates[:, 1:-1], np.maximum(changes[:, :-1], changes[:, 1:]) + noise
    errors[~np.isfinite(errors + steepest)] = np.nan
    # Long steps also agree where they pass over a kink, a narrow peak or whole periods.
    if (missed := _missed(estimates, errors)).any():
        lost = np.array([each.error.size for each in rounding(program, points)])
        lost = np.add(*np.split(lost, 2, axis=1)) / widths
        errors += np.maximum(lost[:, 2:-1], lost[:, 3:])
        missed = _missed(estimates, errors)
    errors = np.where(missed | np.isnan(errors), np.inf, errors)
    settled = (errors < np.inf) & (errors <= 1e-6 * steepest)
    best = np.where(settled.any(axis=1), settled.argmax(axis=1), errors.argmin(axis=1))
    each = np.arange(len(values))
    slope, error = estimates[each, best], errors[each, best]
    exists = (error < np.inf) & (error <= 0.01 * steepest[each, best] + 2 * noise[each, best])
    # Only the digits that stand above the error are kept.
    digits = np.clip(np.nan_to_num(np.log10(np.abs(slope) / error)) - 1, 1, 11).astype(int)
    rounded = [float(f"{value:.{places}e}") for value, places in zip(slope, digits, strict=True)]
    return np.where(exists, np.where(np.abs(slope) <= error, 0.0, rounded), np.nan)


def _missed(estimates: Array, errors: Array) -> NDArray[np.bool_]:
    """The steps whose estimates lie outside what some shorter step allows."""
    low = np.fmax.accumulate((estimates - OVERRULING * errors)[:, ::-1], axis=1)[:, ::-1]
    high = np.fmin.accumulate((estimates + OVERRULING * errors)[:, ::-1], axis=1)[:, ::-1]
    return np.asarray((estimates + errors < low) | (estimates - errors > high))
