"""The distributions that can be typed: their names, their arguments, and what those must satisfy."""

import functools
import inspect
import itertools
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np
import scipy

from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError
from mcstudio.formula.distributions import standard_forms as standard
from mcstudio.formula.distributions.continuous import Continuous
from mcstudio.formula.distributions.discrete import Counts, Discrete, Empirical, point
from mcstudio.formula.distributions.risk_event import RiskEvent, risk_event
from mcstudio.formula.distributions.standard_forms import StandardForm

#: The mathematics behind a `Distribution`. Callers silence NumPy's warnings.
RandomVariable: TypeAlias = Continuous | Discrete | RiskEvent

#: The largest variance of a count. Its probabilities are held in a table, which grows with the sd.
MAX_COUNT_VARIANCE = 1e9
#: Beyond this range of a shape argument, values overflow or the special functions lose their digits.
SHAPE_RANGE = (1e-3, 1e12)
#: `integer` holds its values in a table.
MAX_INTEGER_RANGE = 1_000_000
#: The arguments that are themselves distributions.
NESTED = ("distribution", "impact")


Whole: TypeAlias = Annotated[float, "whole"]


@functools.lru_cache(maxsize=256)
def percentile_level(argument: str) -> float | None:
    """0.9 for p90 and 0.025 for p2_5. None if it names no percentile."""
    found = re.fullmatch(r"p(\d\d?(_\d+)?)", argument)
    return (float(found[1].replace("_", ".")) / 100 or None) if found else None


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

    def takes(self, form: int, names: Collection[str]) -> bool:
        """Whether a form has a place for each of these arguments. Any percentile may stand for another."""
        own = dict(self.forms[form])
        percentiles = [name for name in names if percentile_level(name)]
        has_room = len(percentiles) <= sum(1 for name in own if percentile_level(name))
        return has_room and all(name in own or name in percentiles for name in names)

    def missing(self, form: int, names: Collection[str]) -> list[str]:
        """The required arguments of a form that are not among these."""
        lacking = [name for name in self.required(form) if name not in names]
        stand_ins = sum(name not in dict(self.forms[form]) for name in names)
        percentiles = [name for name in lacking if percentile_level(name)]
        return [name for name in lacking if name not in percentiles[:stand_ins]]

    def required(self, form: int) -> list[str]:
        """The arguments of a form that have no default."""
        names = [name for name, _ in self.forms[form]]
        return names[: len(names) - len(self.builders[form].__defaults__ or ())]

    def is_whole(self, form: int, argument: str) -> bool:
        return self.builders[form].__annotations__.get(argument) is Whole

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


def _around(form: StandardForm, center: float, half_width: float) -> RandomVariable:
    _require(0 <= half_width < 1e300 - abs(center), "half_width", "0 or more, with limits below 1e300")
    low, high = center - half_width, center + half_width
    return Continuous(form, low, 2 * half_width, (low, high)) if low < high else point(center)


def _certificate(mean: float, U: float, k: float) -> RandomVariable:
    _positive(k=k)
    return _scaled(standard.NORMAL, mean, U=U / k)


def _peaked(shape: Callable[[float], StandardForm], low: float, mode: float, high: float) -> RandomVariable:
    _require(low <= high, "high", "at least 'low', so swap them")
    _require(low <= mode <= high, "mode", "between 'low' and 'high'")
    _require(math.isfinite(high - low), "high", "within 1e308 of 'low'")
    return _between(shape((mode - low) / (high - low or 1)), low, high)


def _trapezoid(low: float, top_low: float, top_high: float, high: float) -> RandomVariable:
    _require(low <= top_low <= top_high, "top_low", "between 'low' and 'top_high'")
    _require(top_high <= high, "high", "at least 'top_high'")
    width = high - low or 1
    return _between(standard.trapezoid((top_low - low) / width, (top_high - low) / width), low, high)


def _even_trapezoid(center: float, half_width: float, beta: float) -> RandomVariable:
    _require(0 <= beta <= 1, "beta", "between 0 and 1: it is the top's width as a share of the base's")
    return _around(standard.trapezoid((1 - beta) / 2, (1 + beta) / 2), center, half_width)


def _solved(
    rising: Callable[[float], float], wanted: float, ends: tuple[float, float], argument: str, rule: str
) -> float:
    _require(rising(ends[0]) <= wanted <= rising(ends[1]), argument, rule)
    return float(scipy.optimize.brentq(lambda x: rising(x) - wanted, *ends, xtol=1e-14))


def _percentiles(given: dict[str, float]) -> tuple[list[str], Array, list[float]]:
    """Their names, levels and values, in order."""
    names = sorted(given, key=lambda name: percentile_level(name) or 0)
    for lower, higher in itertools.pairwise(names):
        _require(percentile_level(lower) != percentile_level(higher), higher, "another percentile")
        _require(given[lower] <= given[higher], higher, f"at least '{lower}'")
    return names, np.array([percentile_level(name) for name in names]), [given[name] for name in names]


def _through(form: StandardForm, given: dict[str, float]) -> RandomVariable:
    """Shifted and scaled to have the lowest and the highest of these percentiles."""
    names, levels, values = _percentiles(given)
    first, *_, last = form.quantile(levels).tolist()
    scale = (values[-1] - values[0]) / (last - first)
    return _scaled(form, values[0] - scale * first, **{names[-1]: scale})


def _positive_through(
    shape: Callable[[float], StandardForm], shapes: tuple[float, float], given: dict[str, float]
) -> RandomVariable:
    """The ratio of two percentiles sets the shape. `shapes` are those of the narrowest and the widest."""
    names, levels, (low, high) = _percentiles(given)
    _positive(**given)
    if low == high:
        return point(low)

    def form_at(share: float) -> StandardForm:
        return shape(shapes[0] * (shapes[1] / shapes[0]) ** share)

    def log_ratio(share: float) -> float:
        return float(np.ptp(np.log(np.maximum(form_at(share).quantile(levels), 1e-300))))

    rule = f"neither so near to '{names[0]}' nor so far from it"
    form = form_at(_solved(log_ratio, math.log(high) - math.log(low), (0, 1), names[1], rule))
    return _stretched(form, **{names[1]: float(high / form.quantile(levels)[1])})


def _peaked_through(shape: Callable[[float], StandardForm], given: dict[str, float]) -> RandomVariable:
    """The mode, or a third percentile, sets the skew by its place between the outer two."""
    mode = given.pop("mode", None)
    names, levels, values = _percentiles(given)
    name, middle = (names[1], values[1]) if mode is None else ("mode", mode)
    if values[0] == middle == values[-1]:
        return point(middle)

    def place(peak: float) -> float:
        x = shape(peak).quantile(levels)
        return float(((x[1] if mode is None else peak) - x[0]) / (x[-1] - x[0]))

    wanted = (middle - values[0]) / (values[-1] - values[0] or math.nan)
    rule = f"nearer to halfway between '{names[0]}' and '{names[-1]}'; for more skew, use lognormal"
    return _through(shape(_solved(place, wanted, (0, 1), name, rule)), given)


def _gumbel_of_moments(mean: float, sd: float) -> RandomVariable:
    centre, spread = standard.GUMBEL.moments()
    return _scaled(standard.GUMBEL, mean - centre * sd / spread, sd=sd / spread)


def _gamma_of_moments(mean: float, sd: float) -> RandomVariable:
    _positive(mean=mean)
    _require(sd == 0 or 1e-6 <= sd / mean <= 30, "sd", "0, or between 1e-6 and 30 times the mean")
    return _stretched(standard.gamma((mean / sd) ** 2), mean=sd / mean * sd) if sd else point(mean)


def _weibull_of_moments(mean: float, sd: float) -> RandomVariable:
    _positive(mean=mean)
    if sd == 0:
        return point(mean)

    def variation(power: float) -> float:
        centre, spread = standard.weibull(1 / power).moments()
        return spread / centre

    power = _solved(variation, sd / mean, (1e-5, 50), "sd", "0, or between 2e-5 and 1e14 times the mean")
    return _stretched(standard.weibull(1 / power), mean=mean / math.gamma(1 + power))


def _beta(a: float, b: float, low: float = 0.0, high: float = 1.0) -> RandomVariable:
    return _between(standard.beta(_shape("a", a), _shape("b", b)), low, high)


def _student_t(df: float, center: float = 0.0, scale: float = 1.0) -> RandomVariable:
    form = standard.student_t(_shape("df", df, 0.2))
    _require(scale < 1e300 / 1e17 ** (1 / df), "scale", "such that values stay below 1e300")
    return _scaled(form, center, scale=scale)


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


def _integer(low: Whole, high: Whole) -> RandomVariable:
    for name, end in (("low", low), ("high", high)):
        _require(abs(end) <= 1e15 and end % 1 == 0, name, "a whole number, of size up to 1e15")
    _require(low <= high, "high", "at least 'low'")
    _require(high - low <= MAX_INTEGER_RANGE, "high", "within a million of 'low'; above that, use uniform")
    return Empirical(np.arange(low, high + 1))


def _risk(p: float, impact: RandomVariable) -> RandomVariable:
    _require(0 <= p <= 1, "p", "between 0 and 1")
    return risk_event(p, impact)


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
    """Each form is a builder and an example of each argument, which is named there or in the signature."""

    def named(builder: Callable[..., RandomVariable], *examples: str) -> tuple[tuple[str, str], ...]:
        if re.match(r"\w+=", examples[0]):
            return tuple(example.partition("=")[::2] for example in examples)
        return tuple(zip(inspect.signature(builder).parameters, examples, strict=True))

    builders = tuple(form[0] for form in forms)
    return Family(name, description, tuple(named(*form) for form in forms), builders, needs_names)


def _three_point(name: str, description: str, shape: Callable[[float], StandardForm]) -> Family:
    return _family(
        name,
        description,
        (lambda low, mode, high: _peaked(shape, low, mode, high), "0", "0.5", "1"),
        (lambda center, half_width: _around(shape(0.5), center, half_width), "0", "1"),
        (lambda **given: _peaked_through(shape, given), "p10=8", "mode=10", "p90=14"),
        (lambda **given: _peaked_through(shape, given), "p10=8", "p50=10", "p90=13"),
    )


_RANGE = ("p10=8", "p90=12")


_ALL = (
    _family(
        "normal",
        "The bell curve, by its mean and standard deviation.",
        (lambda mean, sd: _scaled(standard.NORMAL, mean, sd=sd), "0", "1"),
        (_certificate, "10", "0.2", "2"),
        (lambda **given: _through(standard.NORMAL, given), *_RANGE),
    ),
    _family(
        "uniform",
        "Equally likely anywhere between two limits (rectangular).",
        (lambda low, high: _between(standard.UNIFORM, low, high), "0", "1"),
        (lambda center, half_width: _around(standard.UNIFORM, center, half_width), "0", "1"),
        (lambda **given: _through(standard.UNIFORM, given), *_RANGE),
    ),
    _three_point("triangular", "Between two limits, and most likely at the mode.", standard.triangular),
    _three_point("pert", "A smooth three-point estimate, whose limits are seldom reached.", standard.pert),
    _family(
        "trapezoid",
        "Between two limits, with a flat top.",
        (_trapezoid, "0", "1", "2", "3"),
        (_even_trapezoid, "0", "1", "0.5"),
    ),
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
        (lambda **given: _positive_through(standard.lognormal, (1e-12, 20), given), *_RANGE),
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
        (_gamma_of_moments, "10", "2"),
        (lambda **given: _positive_through(standard.gamma, (1e10, 0.02), given), *_RANGE),
        needs_names=True,
    ),
    _family("beta", "A flexible shape between two limits.", (_beta, "2", "5", "0", "1")),
    _family(
        "weibull",
        "Lifetimes and strengths.",
        (_weibull, "2", "1"),
        (_weibull_of_moments, "10", "2"),
        (lambda **given: _positive_through(standard.weibull, (1e10, 0.02), given), *_RANGE),
        needs_names=True,
    ),
    _family(
        "gumbel",
        "The largest of many values, such as a yearly peak.",
        (lambda mode, scale: _scaled(standard.GUMBEL, mode, scale=scale), "0", "1"),
        (_gumbel_of_moments, "10", "2"),
        (lambda **given: _through(standard.GUMBEL, given), *_RANGE),
        needs_names=True,
    ),
    _family(
        "arcsine",
        "U-shaped: a quantity that swings between two limits.",
        (lambda low, high: _between(standard.ARCSINE, low, high), "-1", "1"),
        (lambda center, half_width: _around(standard.ARCSINE, center, half_width), "0", "1"),
    ),
    _family(
        "chi_square",
        "The sum of the squares of df standard normal values.",
        (lambda df: Continuous(standard.gamma(_shape("df", df, 0.002) / 2), 0.0, 2.0), "3"),
    ),
    _family(
        "cauchy",
        "A bell with tails so heavy that it has no mean.",
        (lambda center, scale: _student_t(1, center, scale), "0", "1"),
    ),
    _family(
        "risk",
        "An event with probability p: its impact if it happens, and otherwise 0.",
        (_risk, "0.1", "pert(10, 20, 50)"),
    ),
    _family("bernoulli", "1 with probability p, and otherwise 0.", (lambda p: _risk(p, point(1.0)), "0.5")),
    _family("integer", "Whole numbers, equally likely, including both limits.", (_integer, "1", "6")),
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
