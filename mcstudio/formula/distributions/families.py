"""The distributions that can be typed: their names, their arguments, and what those must satisfy."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np

from mcstudio.core.errors import InputError
from mcstudio.formula.distributions import standard_forms as standard
from mcstudio.formula.distributions.continuous import Continuous
from mcstudio.formula.distributions.discrete import Counts, Discrete, Empirical, point
from mcstudio.formula.distributions.standard_forms import StandardForm

#: The mathematics behind a `Distribution`. Callers silence NumPy's warnings.
RandomVariable: TypeAlias = Continuous | Discrete

#: The largest variance of a count. Its probabilities are held in a table, which grows with the sd.
MAX_COUNT_VARIANCE = 1e9
#: Beyond this range of a shape argument, values overflow or the special functions lose their digits.
SHAPE_RANGE = (1e-3, 1e12)


Whole: TypeAlias = Annotated[float, "whole"]


@dataclass(frozen=True)
class Family:
    name: str
    description: str
    #: The ways to give its arguments: each a tuple of (argument name, example value).
    forms: tuple[tuple[tuple[str, str], ...], ...]
    #: For each form, the function that takes those arguments.
    builders: tuple[Callable[..., RandomVariable], ...]
    #: True where tools disagree on what unnamed arguments mean.
    needs_names: bool

    def required(self, form: int) -> list[str]:
        """The arguments of a form that have no default."""
        arguments = inspect.signature(self.builders[form]).parameters.values()
        return [argument.name for argument in arguments if argument.default is argument.empty]

    def is_whole(self, form: int, argument: str) -> bool:
        return inspect.signature(self.builders[form]).parameters[argument].annotation is Whole

    def example(self, form: int = 0) -> str:
        return f"{self.name}({', '.join(f'{name}={value}' for name, value in self.forms[form])})"


def _require(holds: bool, argument: str, rule: str) -> None:
    if not holds:
        raise InputError(f"'{argument}' must be {rule}.", argument)


def _positive(**arguments: float) -> None:
    for name, value in arguments.items():
        _require(value > 0, name, "greater than 0")


def _shape(name: str, value: float, least: float = SHAPE_RANGE[0]) -> float:
    _require(least <= value <= SHAPE_RANGE[1], name, f"between {least:g} and {SHAPE_RANGE[1]:g}")
    return value


def _scaled(form: StandardForm, shift: float, **scale: float) -> RandomVariable:
    """A scale of zero leaves a constant, which is how users switch an input's uncertainty off."""
    ((name, size),) = scale.items()
    _require(size >= 0, name, "0 or more")
    _require(abs(shift) + size < 1e300, name, "such that values stay below 1e300")
    return Continuous(form, shift, size) if size else point(shift)


def _between(form: StandardForm, low: float, high: float) -> RandomVariable:
    _require(low <= high, "high", "at least 'low'")
    _require(math.isfinite(high - low), "high", "within 1e308 of 'low'")
    return Continuous(form, low, high - low, (low, high)) if low < high else point(low)


def _triangular(low: float, mode: float, high: float) -> RandomVariable:
    _require(low <= mode <= high, "mode", "between 'low' and 'high'")
    return _between(standard.triangular((mode - low) / (high - low or 1)), low, high)


def _beta(a: float, b: float, low: float = 0.0, high: float = 1.0) -> RandomVariable:
    return _between(standard.beta(_shape("a", a), _shape("b", b)), low, high)


def _student_t(df: float, center: float = 0.0, scale: float = 1.0) -> RandomVariable:
    return _scaled(standard.student_t(_shape("df", df, 0.2)), center, scale=scale)


def _weibull(shape: float, scale: float) -> RandomVariable:
    return _stretched(standard.weibull(_shape("shape", shape, 0.02)), scale=scale)


def _lognormal_of_logs(log_mean: float, log_sd: float) -> RandomVariable:
    _require(abs(log_mean) <= 500, "log_mean", "between -500 and 500: it is the mean of the logarithm")
    _require(0 <= log_sd <= 20, "log_sd", "between 0 and 20: it is the sd of the logarithm")
    median = math.exp(log_mean)
    return Continuous(standard.lognormal(log_sd), 0.0, median) if log_sd else point(median)


def _lognormal(mean: float, sd: float) -> RandomVariable:
    _positive(mean=mean)
    _require(0 <= sd <= 1e50 * mean, "sd", "between 0 and 1e50 times the mean")
    variance = math.log1p((sd / mean) ** 2)
    median = mean * math.exp(-variance / 2)
    return _stretched(standard.lognormal(math.sqrt(variance)), mean=median) if variance else point(mean)


def _stretched(form: StandardForm, **scale: float) -> RandomVariable:
    _positive(**scale)
    return _scaled(form, 0.0, **scale)


def _at_rate(form: StandardForm, rate: float) -> RandomVariable:
    _positive(rate=rate)
    return _stretched(form, rate=1 / rate)


def _poisson(mean: float) -> RandomVariable:
    _require(0 <= mean <= MAX_COUNT_VARIANCE, "mean", "between 0 and 1e9; above that, use normal")
    return Counts(mean, mean**0.5, (0.0, math.inf), lambda k: mean / (k + 1)) if mean else point(0.0)


def _binomial(n: Whole, p: float) -> RandomVariable:
    _require(0 <= n <= 1e15 and n % 1 == 0, "n", "a whole number from 0 to 1e15")
    _require(0 <= p <= 1, "p", "between 0 and 1")
    variance = n * p * (1 - p)
    _require(
        variance <= MAX_COUNT_VARIANCE, "n", "such that n p (1 - p) is at most 1e9; above that, use normal"
    )
    if variance == 0:
        return point(n * p)
    return Counts(n * p, variance**0.5, (0.0, n), lambda k: (n - k) / (k + 1) * (p / (1 - p)))


def _discrete(values: tuple[float, ...], weights: tuple[float, ...] | None = None) -> RandomVariable:
    _require(len(values) > 0, "values", "a list of at least one number")
    if weights is None:
        return Empirical(np.array(values))
    _require(len(weights) == len(values), "weights", f"a list of {len(values)} numbers, one for each value")
    _require(min(weights) >= 0 and max(weights) > 0, "weights", "0 or more, and not all 0")
    return Discrete.of(np.array(values), np.array(weights))


def _truncate(distribution: RandomVariable, low: float = -math.inf, high: float = math.inf) -> RandomVariable:
    _require(low <= high, "high", "at least 'low'")
    if (kept := distribution.truncated(low, high)) is None:
        raise InputError(f"The distribution has no probability between {low:g} and {high:g}.")
    return kept


def _family(
    name: str,
    description: str,
    *forms: tuple[Callable[..., RandomVariable], *tuple[str, ...]],
    needs_names: bool = False,
) -> Family:
    """Each form is a builder, whose signature names the arguments, and an example of each."""
    named = tuple(
        tuple(zip(inspect.signature(builder).parameters, examples, strict=True))
        for builder, *examples in forms
    )
    return Family(name, description, named, tuple(form[0] for form in forms), needs_names)


_ALL = (
    _family(
        "normal",
        "The bell curve, by its mean and standard deviation.",
        (lambda mean, sd: _scaled(standard.NORMAL, mean, sd=sd), "0", "1"),
    ),
    _family(
        "uniform",
        "Equally likely anywhere between two limits (rectangular).",
        (lambda low, high: _between(standard.UNIFORM, low, high), "0", "1"),
    ),
    _family("triangular", "Between two limits, and most likely at the mode.", (_triangular, "0", "0.5", "1")),
    _family(
        "t",
        "Student's t, shifted and scaled: a bell with heavy tails. The scale is not its sd.",
        (_student_t, "5", "0", "1"),
    ),
    _family(
        "lognormal",
        "Positive and skewed: its logarithm is normal.",
        (_lognormal, "1", "0.5"),
        (_lognormal_of_logs, "0", "0.5"),
        needs_names=True,
    ),
    _family(
        "exponential",
        "The wait for an event that comes at a steady rate.",
        (lambda mean: _stretched(standard.weibull(1.0), mean=mean), "1"),
        (lambda rate: _at_rate(standard.weibull(1.0), rate), "1"),
        needs_names=True,
    ),
    _family(
        "gamma",
        "Positive and skewed: the wait for several events.",
        (lambda shape, scale: _stretched(standard.gamma(_shape("shape", shape)), scale=scale), "2", "1"),
        (lambda shape, rate: _at_rate(standard.gamma(_shape("shape", shape)), rate), "2", "1"),
        needs_names=True,
    ),
    _family("beta", "A flexible shape between two limits.", (_beta, "2", "5", "0", "1")),
    _family("weibull", "Lifetimes and strengths.", (_weibull, "2", "1"), needs_names=True),
    _family(
        "gumbel",
        "The largest of many values, such as a yearly peak.",
        (lambda mode, scale: _scaled(standard.GUMBEL, mode, scale=scale), "0", "1"),
        needs_names=True,
    ),
    _family(
        "arcsine",
        "U-shaped: a quantity that swings between two limits.",
        (lambda low, high: _between(standard.ARCSINE, low, high), "-1", "1"),
    ),
    _family("poisson", "The count of events that come at a steady rate.", (_poisson, "4")),
    _family("binomial", "The count of successes in n trials.", (_binomial, "10", "0.5")),
    _family("discrete", "Listed values, with relative weights.", (_discrete, "[1, 2, 3]", "[1, 2, 1]")),
    _family("constant", "One value, without uncertainty.", (lambda value: point(value), "1")),
    _family(
        "truncate",
        "Another distribution, kept between limits.",
        (_truncate, "normal(mean=0, sd=1)", "0", "inf"),
        needs_names=True,
    ),
)
FAMILIES = {family.name: family for family in _ALL}
