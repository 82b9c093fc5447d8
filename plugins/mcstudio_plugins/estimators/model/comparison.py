"""The Monte Carlo result set beside the first-order one."""

import math
from collections.abc import Mapping

from mcstudio.api import Estimate, Table
from mcstudio_plugins.estimators.model.first_order import BUDGET_COLUMNS, FirstOrder, Row

#: The methods agree when the ends of their intervals are within this many standard uncertainties. It is
#: the tolerance of JCGM 101, 8.2, at its widest for an uncertainty stated to two digits.
AGREEMENT = 0.05
ROUNDING = 1e-14
MOST_NOTES = 4


def tables(
    results: Mapping[str, FirstOrder], estimates: Mapping[str, Estimate], coverage: float
) -> tuple[Table, ...]:
    if not results:
        return ()
    methods: list[Row] = []
    budget: list[Row] = []
    for name, result in results.items():
        mean, sd, low, high = (estimates[f"{name}.{key}"].value for key in ("mean", "sd", "low", "high"))
        methods.append((name, "Monte Carlo", mean, sd, low, high))
        methods.append((name, "first order (GUM)", result.value, result.uncertainty, result.low, result.high))
        budget += [*result.budget, (name, "(combined)", "Monte Carlo", mean, sd, None, None, None)]
    return (
        Table(
            "first_order",
            ("output", "method", "value", "standard uncertainty", "low", "high"),
            tuple(methods),
            caption=f"Symmetric {100 * coverage:g}% coverage intervals. "
            "The first-order one takes the output to be normal.",
        ),
        Table(
            "budget",
            BUDGET_COLUMNS,
            tuple(budget),
            caption="Uncertainty budget: contribution = |sensitivity coefficient| × standard uncertainty.",
        ),
    )


def notes(results: Mapping[str, FirstOrder], estimates: Mapping[str, Estimate]) -> list[str]:
    """Where the first-order result is missing, or differs by more than the simulation's own error."""
    found = []
    for name, result in results.items():
        sd, low, high = (estimates[f"{name}.{key}"] for key in ("sd", "low", "high"))
        allowed = AGREEMENT * result.uncertainty + ROUNDING * abs(result.value)
        if not math.isfinite(result.value + result.uncertainty):
            found.append(
                f"{name} has no first-order result: it has no derivative at the inputs' means, "
                "or an input has no finite variance."
            )
        elif any(
            end.trusted and abs(end.value - linear) > allowed + 2 * (end.half_width or 0)
            for end, linear in ((low, result.low), (high, result.high))
        ):
            cause = "the output is not normal"
            if not math.isclose(result.uncertainty, sd.value, rel_tol=AGREEMENT):
                cause = f"it has a standard uncertainty of {result.uncertainty:.3g} against {sd.value:.3g}"
            found.append(
                f"The first-order (GUM) interval for {name} is not valid: {cause}. Use the Monte Carlo one."
            )
    if len(found) > MOST_NOTES:
        found[MOST_NOTES:] = [f"The first-order result fails for {len(found) - MOST_NOTES} more outputs."]
    return found
