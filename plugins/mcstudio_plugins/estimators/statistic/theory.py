"""What needs no sampling: the value that a statistic estimates, and the answers that theory gives."""

import math
from collections.abc import Mapping

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.formula import Distribution
from mcstudio_plugins.estimators.statistic.limit import limit
from mcstudio_plugins.estimators.statistic.reductions import WeightedValues
from mcstudio_plugins.estimators.statistic.statistic import Stage, Statistic
from mcstudio_plugins.estimators.statistic.tally import Estimand

#: Two grids, as (cells, the log-odds that they reach). What they disagree by measures their error.
FINE, COARSE = (1 << 16, 36.0), (23_457, 27.0)
#: A value that rounding can move by this share of it is worked out with more digits.
CANCELLED = 1e-10
#: About this share of that rounding is then left.
LEFT = 1e-8


def true_value(statistic: Statistic, population: Distribution, size: int) -> Estimand:
    """Its value is not finite if there is none."""
    exact = {stage.name: _exact(stage, population) for stage in statistic.stages}
    known = {name: value for name, value in exact.items() if value is not None}
    if len(known) == len(exact):
        return limit(statistic, WeightedValues(np.zeros(1), np.ones(1), size), known)
    if population.atoms is not None and math.isfinite(population.support[1]):
        wholes = [WeightedValues(*population.atoms, size)]
    else:
        wholes = [_grid(population, size, *grid) for grid in (FINE, COARSE)]
    found = _agreed([limit(statistic, whole, known) for whole in wholes])
    # Where means cancel, as in mean(x^2) - mean(x)^2, they must have more digits and come from one grid.
    if (lost := _lost(statistic, wholes[0], known)) > CANCELLED * abs(found.value):
        precise = _agreed([limit(statistic, whole, {}, precisely=True) for whole in wholes])
        if precise.error < found.error + lost < math.inf:
            return precise.replace(error=precise.error + LEFT * lost)
    return found


def _agreed(found: list[Estimand]) -> Estimand:
    """The finest grid's, with what the coarsest differs by."""
    fine, *others = found
    return fine.replace(error=fine.error + sum(abs(fine.value - each.value) for each in others))


def _lost(statistic: Statistic, whole: WeightedValues, known: Mapping[str, float]) -> float:
    """How far the rounding of its reductions' results can move the statistic."""
    if len(statistic.stages) == 1:
        return 0.0
    results = statistic.of_population(whole, known)
    moved = (
        statistic.joined({**results, each.name: np.nextafter(results[each.name], math.inf)})
        for each in statistic.stages
    )
    return float(np.nansum([abs(float(each[0]) - float(statistic.joined(results)[0])) for each in moved]))


def of_data(statistic: Statistic, data: Array, observed: float) -> Estimand:
    """Resamples come from the data as a population, whose variance has the divisor n."""
    if not (statistic.depends_on_size or any(each.function in ("var", "sd") for each in statistic.stages)):
        return Estimand(observed)
    found = limit(statistic, WeightedValues(data, np.full(len(data), 1 / len(data)), len(data)), {})
    is_other = abs(found.value - observed) > 1e-12 * abs(observed)
    return found.replace(value=observed, resampled=found.value) if is_other else Estimand(observed)


def _exact(stage: Stage, population: Distribution) -> float | None:
    if stage.program is not None:
        return None
    if stage.function in ("median", "quantile"):
        p = stage.settings[0] if stage.settings else 0.5
        if p in (0, 1):
            return population.support[int(p)]
        return None if population.discrete else float(population.quantile(p))
    return {
        "mean": population.mean,
        "sum": population.mean,
        "sd": population.sd,
        "var": population.sd * population.sd,
        "min": population.support[0],
        "max": population.support[1],
    }.get(stage.function)


def _grid(population: Distribution, size: int, cells: int, reach: float) -> WeightedValues:
    """The population in narrow cells, which are finest in probability far out in the tails."""
    if population.atoms is not None:
        values, masses = population.atoms
        kept = masses > math.exp(-reach)
        return WeightedValues(values[kept], masses[kept] / masses[kept].sum(), size)
    # It is lopsided, so that no value is the very median, where a formula may be 0/0, and no poles cancel.
    log_odds = np.sinh(np.linspace(-1, 0.999, 2 * cells + 1) * math.asinh(reach))
    probabilities = 1 / (1 + np.exp(-log_odds))
    weights = np.diff(probabilities[::2])
    values = population.quantile(probabilities[1::2])
    return WeightedValues(values[weights > 0], weights[weights > 0] / weights.sum(), size)


def infinite_moment(statistic: Statistic, population: Distribution) -> str:
    """The lowest that theory knows to be infinite. A large sample's mean can look normal all the same."""
    is_sum = statistic.simple and statistic.simple.function in ("mean", "sum")
    if not is_sum or math.isfinite(population.sd):
        return ""
    return "variance" if math.isfinite(population.mean) else "mean"


def references(statistic: Statistic, population: Distribution, size: int, tail: float) -> dict[str, float]:
    """The estimates that theory gives. `low` and `high` are the quantiles at `tail` and 1 - `tail`."""
    function = statistic.simple.function if statistic.simple else ""
    ends = np.array([tail, 1 - tail])
    found: dict[str, float] = {}
    if function in ("mean", "sum"):
        factor = size if function == "sum" else 1
        mean, sd = population.mean * factor, population.sd * factor / math.sqrt(size)
        found = {"mean": mean, "sd": sd}
        if population.family == "normal":
            found["low"], found["high"] = mean + sd * scipy.special.ndtri(ends)
    elif function == "var":
        found = {"mean": population.sd * population.sd}
    elif function in ("min", "max") or (function == "median" and size % 2):
        # An order statistic of uniform values has a beta distribution.
        rank = {"min": 1, "max": size, "median": (size + 1) // 2}[function]
        found["low"], found["high"] = population.quantile(
            scipy.special.betaincinv(rank, size + 1 - rank, ends)
        )
    return {name: float(value) for name, value in found.items() if math.isfinite(value)}
