"""What a statistic estimates: its value for a whole population, as n grows."""

import math
from collections.abc import Mapping
from typing import Any

from mcstudio.toolkit.precise import WithoutOverflow
from mcstudio_plugins.estimators.statistic.reductions import WeightedValues
from mcstudio_plugins.estimators.statistic.statistic import Statistic
from mcstudio_plugins.estimators.statistic.tally import Estimand

#: Sizes at which only a formula's leading term is left, and the bits that keep 1/n beside 1 there.
VAST, BITS = (2**200, 2**240, 2**280), 1024
#: Inside a reduction there are only floats, which keep half the digits of 1 + 1/n at this size.
LARGE = 2**26
#: Reductions are moved by about this, so that a population's mean of 0 does not hide the leading term.
NUDGE = 1e-9


def limit(
    statistic: Statistic, whole: WeightedValues, known: Mapping[str, float], precisely: bool = False
) -> Estimand:
    """One that shrinks as a power of n, like a standard error, estimates its leading term.

    One with no such term or limit, like a sum, keeps the sample's n. `known` is as for `of_population`.
    `precisely` keeps twice the digits of each mean, for a formula in which they cancel.
    """
    kept = statistic.joined(statistic.of_population(whole, known))
    if not (statistic.depends_on_size or precisely):
        return Estimand(float(kept[0]))
    if statistic.simple:
        return Estimand(float(kept[0]), power=math.inf)
    precise = WithoutOverflow()
    mp = precise.context
    mp.prec = BITS
    means = statistic.precise_means(whole) if precisely else {}

    def at(size: int, nudge: float = 0.0) -> Any:
        results = statistic.of_population(whole._replace(size=size), known, nudge)
        values = {name: mp.mpf(float(each[0])) for name, each in results.items()}
        for stage in (each for each in statistic.stages if each.name in means and not nudge):
            values[stage.name] = mp.fsum(means[stage.name]) * (size if stage.function == "sum" else 1)
        return precise.value(statistic.root, values)

    if precisely:
        kept[0] = float(at(whole.size))
    if not statistic.depends_on_size:
        return Estimand(float(kept[0]))
    first, second, third = (at(size, NUDGE) for size in VAST)
    power, later = (
        0.0 if a == b else float(mp.log(abs(b / a), VAST[1] // VAST[0])) if a else math.nan
        for a, b in ((first, second), (second, third))
    )
    if not (abs(power - later) < NUDGE and (power := round(later, 12)) <= 0):
        return Estimand(float(kept[0]), power=math.inf)
    is_inside = any(stage.program and "n" in stage.program.inputs for stage in statistic.stages)
    # What is left of the other terms is below the least digit of the leading one.
    value, check = (
        float(mp.chop(at(size) * (mp.mpf(whole.size) / size) ** power, 1e-20 * abs(kept[0])))
        for size in (VAST[-1], LARGE if is_inside else VAST[-1])
    )
    return Estimand(value, abs(value - check), power=power)
