"""Sobol indices, from pairs of independent trials that swap one input at a time."""

import math

import numpy as np

from mcstudio.api import Array, Estimate, kernel
from mcstudio.formula import Program
from mcstudio.stats.histogram_2d import Histogram2D
from mcstudio.stats.intervals import t_quantile
from mcstudio.stats.quantiles import Sketch
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output, PilotRun, TrialTally, scaled
from mcstudio_plugins.estimators.model.drivers import TrialSample
from mcstudio_plugins.estimators.model.whole_run import WholeRunTally

#: Each index is a ratio of sums, of a term over a term for the variance. The columns hold the
#: variance's terms and their squares, and for each index its terms, squares and cross products.
VARIANCE, VARIANCE_SQUARES, FIRST, TOTAL, COLUMNS = 0, 1, 2, 5, 8
#: An interval is trusted when the variance rests on at least this many trials.
FEWEST_BEHIND_VARIANCE = 50


class ModelTally(TrialTally, stored_as="model.tally"):
    #: With Sobol indices, shape (replicates, outputs, inputs, COLUMNS).
    sensitivity: Array | None
    whole_run: WholeRunTally
    #: For the ranking of drivers, one for each of the main outputs, and for each of the others.
    samples: tuple[TrialSample, ...] | None = None
    other_samples: tuple[TrialSample, ...] | None = None
    backdrops: Histogram2D | None = None
    #: Each condition's margin in the first trials.
    margins: tuple[Sketch, ...] | None = None

    def sample(self, index: int) -> TrialSample | None:
        samples = (self.samples or ()) + (self.other_samples or ())
        return samples[index] if index < len(samples) else None


def add_swaps(
    program: Program,
    pilot: PilotRun,
    rows: list[int],
    trials: Array,
    results: Array,
    partners: Array,
    sums: Array,
) -> None:
    """`results` are those of `trials`, and `partners` are as many independent trials."""
    results, of_partners = np.ascontiguousarray(results), program.evaluate(partners)
    swapped = np.empty_like(results)
    for row in rows:
        own = trials[row].copy()
        trials[row] = partners[row]
        program.evaluate(trials, swapped)
        trials[row] = own
        _add_terms(results, of_partners, swapped, pilot.centre, pilot.scale, row, sums)


@kernel(fastmath={"reassoc"})
def _add_terms(
    own: Array, partner: Array, swapped: Array, centre: Array, scale: Array, row: int, sums: Array
) -> None:
    """Saltelli's (2010) term for the first-order index, and Jansen's (1999) for the total."""
    for output in range(own.shape[0]):
        middle, per_unit = centre[output], 1 / scale[output]
        v = vv = f = ff = fv = t = tt = tv = 0.0
        for i in range(own.shape[1]):
            change = scaled(swapped[output, i], own[output, i], per_unit)
            variance = scaled(partner[output, i], own[output, i], per_unit) ** 2 / 2
            first = scaled(partner[output, i], middle, per_unit) * change
            total = change * change / 2
            v, vv = v + variance, vv + variance * variance
            f, ff, fv = f + first, ff + first * first, fv + first * variance
            t, tt, tv = t + total, tt + total * total, tv + total * variance
        for column, term in enumerate((v, vv, f, ff, fv, t, tt, tv)):
            sums[output, row, column] += term


def indices(output: Output, inputs: Inputs, sums: Array, trusted: bool) -> list[Estimate]:
    """The indices of the inputs that vary, with intervals by the delta method."""
    names, rows = inputs.names, inputs.varying
    parts = sums[:, output.row][:, rows]
    whole, count = parts.sum(axis=0), len(parts)
    variance = whole[:, VARIANCE]
    estimates = []
    for kind, column, extent in (("first", FIRST, "alone"), ("total", TOTAL, "with interactions")):
        with np.errstate(all="ignore"):
            values = whole[:, column] / variance
            if count == 1:
                squares = whole[:, column + 1] - 2 * values * whole[:, column + 2]
                squares += values**2 * whole[:, VARIANCE_SQUARES]
            else:
                squares = (
                    ((parts[..., column] - values * parts[..., VARIANCE]) ** 2).sum(0) * count / (count - 1)
                )
            errors = np.sqrt(np.maximum(squares, 0)) / variance
            enough = variance**2 >= FEWEST_BEHIND_VARIANCE * whole[:, VARIANCE_SQUARES]
        factor = t_quantile(count - 1 if count > 1 else math.inf)
        for row, value, error, settled in zip(
            rows, values.tolist(), errors.tolist(), enough.tolist(), strict=True
        ):
            name = f"{output.name}.{kind}.{names[row]}"
            label = f"Share of variance from {names[row]} {extent}"
            index = Estimate(name, math.nan, trusted=False, binding=False, label=label, output=output.name)
            if math.isfinite(error):
                low, high = value - factor * error, value + factor * error
                index = index.replace(
                    value=value, low=low, high=high, stderr=error, trusted=trusted and settled
                )
            estimates.append(index)
    return estimates
