"""Each family as a formula in its arguments and one standard value, S, so that the arguments may vary."""

import functools
import itertools
import operator
import random
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from mcstudio.api import InputError
from mcstudio.formula import DependentDistribution, Distribution, Formula, Node
from mcstudio.formula.distributions.families import percentile_level
from mcstudio.toolkit.precise import SeriesRadius
from mcstudio.toolkit.trees import build, filled, number


class Recipe(NamedTuple):
    value: str
    #: The distribution of S, with any shapes in braces.
    standard: str
    #: S from a standard normal score z, for when the shapes vary.
    at_score: str
    #: Definitions, in order. Each is used if its name is not yet known and all that it uses is.
    derived: str = ""
    #: The score of a value x. Without it, the family cannot be truncated.
    score: str = ""
    #: For two percentiles: "line" if the value is linear in S, and "curve" if its logarithm is.
    through: str = ""


_NORMAL, _UNIFORM = ("normal(0, 1)", "z"), ("uniform(0, 1)", "ndtr(z)")
_EXPONENTIAL = "exponential(mean=1)", "-log_ndtr(-z)"
_GAMMA = "gamma(shape={shape}, scale=1)", "gamma_at(shape, z)"
_BETA = "beta({a}, {b})", "beta_at(a, b, z)"
_LIMITS = "low = center - half_width; width = 2*half_width; width = high - low"
_PEAK = f"{_LIMITS}; peak = (mode - low)/(width + 1e-300); peak = 0.5"
_SPAN = "low + width*S"
_RECIPES = {
    "normal": Recipe("mean + sd*S", *_NORMAL, "sd = U/k", "(x - mean)/sd", "line"),
    "lognormal": Recipe(
        "exp(log_mean + log_sd*S)",
        *_NORMAL,
        "log_sd = sqrt(log1p((sd/mean)^2)); log_mean = log(mean) - log_sd^2/2",
        "(log(max(x, 0)) - log_mean)/log_sd",
        "curve",
    ),
    "uniform": Recipe(_SPAN, *_UNIFORM, _LIMITS, "ndtri(clip((x - low)/width, 0, 1))", "line"),
    "arcsine": Recipe(_SPAN, "arcsine(0, 1)", "sin(1.5707963267948966*ndtr(z))^2", _LIMITS),
    "triangular": Recipe(_SPAN, "triangular(0, {peak}, 1)", "triangular_at(peak, z)", _PEAK),
    "pert": Recipe(_SPAN, *_BETA, f"{_PEAK}; a = 1 + 4*peak; b = 5 - 4*peak"),
    "beta": Recipe(_SPAN, *_BETA, "low = 0; high = 1; width = high - low"),
    "trapezoid": Recipe(
        """low + where(S*area < rise/2, sqrt(2*S*area*rise), where((1 - S)*area < fall/2,
        rise + top + fall - sqrt(2*(1 - S)*area*fall), S*area + rise/2))""",
        *_UNIFORM,
        """low = center - half_width; rise = (1 - beta)*half_width; fall = rise; top = 2*beta*half_width;
        rise = top_low - low; top = top_high - top_low; fall = high - top_high;
        area = top + (rise + fall)/2""",
    ),
    "t": Recipe("center + scale*S", "t({df})", "t_at(df, z)", "center = 0; scale = 1"),
    "cauchy": Recipe("center + scale*S", "t(1)", "t_at(1, z)"),
    "exponential": Recipe(
        "scale*S", *_EXPONENTIAL, "scale = mean; scale = 1/rate", "-ndtri(exp(-max(x, 0)/scale))"
    ),
    "weibull": Recipe(
        "scale*S^(1/shape)", *_EXPONENTIAL, "", "-ndtri(exp(-(max(x, 0)/scale)^shape))", "curve"
    ),
    "gamma": Recipe(
        "scale*S",
        *_GAMMA,
        "shape = (mean/sd)^2; scale = sd^2/mean; scale = 1/rate",
        "-ndtri(gammaincc(shape, max(x, 0)/scale))",
    ),
    "chi_square": Recipe("2*S", *_GAMMA, "shape = df/2"),
    "gumbel": Recipe(
        "mode + scale*S",
        "gumbel(mode=0, scale=1)",
        "-log(-log_ndtr(z))",
        "scale = 0.779696801233676*sd; mode = mean - 0.5772156649015329*scale",
        "-ndtri(-expm1(-exp((mode - x)/scale)))",
        "line",
    ),
    "poisson": Recipe("poisson_at(mean, S)", *_NORMAL),
    "binomial": Recipe("binomial_at(n, p, S)", *_NORMAL),
    "bernoulli": Recipe("ndtr(-S) < p", *_NORMAL),
    "integer": Recipe(
        "low + min(floor(S*(width + 1)), width) + 0*log(low == floor(low) and high == floor(high))",
        *_UNIFORM,
        "width = high - low",
    ),
    "constant": Recipe("value", "0", "0"),
}
#: Each check is 0 where an argument is valid and otherwise undefined. Unlike a condition, it is no branch.
_CHECKS = {
    **dict.fromkeys(
        ("sd", "log_sd", "scale", "half_width", "width", "rise", "top", "fall", "weights"),
        ("0*sqrt(x)", "0 or more"),
    ),
    **dict.fromkeys(("k", "rate", "shape", "df", "a", "b"), ("0*log(x)", "greater than 0")),
    **dict.fromkeys(("p", "beta", "peak"), ("0*sqrt(x*(1 - x))", "between 0 and 1")),
}
#: The score at which a normal that is kept between two others has the score z, from the nearer tail.
_BELOW, _ABOVE = "(ndtr(low)*ndtr(-z) + ndtr(high)*ndtr(z))", "(ndtr(-low)*ndtr(-z) + ndtr(-high)*ndtr(z))"
_EXACT: dict[str, Callable[..., Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "negate": operator.neg,
}
_OUT_OF_ORDER = "The arguments are out of order."
_ONE_FUNCTION = SeriesRadius("number", "0.0", 0)


def standard_of(given: DependentDistribution) -> Distribution:
    """What is drawn in its place. Where its shape is fixed, that is of its own family, which is fastest."""
    try:
        return Distribution.parse(_fixed_standard(given) or _NORMAL[0])
    except InputError as error:  # It quotes a text that the user has not typed.
        is_peak = given.family in ("triangular", "pert")
        raise InputError(_OUT_OF_ORDER if is_peak else error.message.partition(" See ")[0]) from None


def quantile_tree(given: DependentDistribution, trees: Sequence[Node], drawn: Node) -> Node:
    """Its value, from a tree for each of its arguments and the value that is `drawn` from its standard."""
    levels = [(family, list[tuple[str, Node]]()) for family in given.families]
    for each, tree in zip(given.arguments, trees, strict=True):
        levels[each.depth][1].append((each.name, tree))
    if _fixed_standard(given):
        return _value(*levels[0], drawn)
    return _at_score(levels, drawn)


def _fixed_standard(given: DependentDistribution) -> str | None:
    if given.family not in _RECIPES:
        return None
    trees = {each.name: each.formula.root for each in given.arguments}
    recipe, known = _RECIPES[given.family], _completed(given.family, trees, is_checked=False)
    shapes = {name: _fixed_shape(tree) for name, tree in known.items() if f"{{{name}}}" in recipe.standard}
    is_fixed = len(shapes) == recipe.standard.count("{") and None not in shapes.values()
    return recipe.standard.format(**shapes) if is_fixed else None


def _fixed_shape(tree: Node) -> float | None:
    """Its value if it has only one, as the peak of pert(0.9*b, b, 1.3*b) has.

    A ratio of polynomials is constant if exact arithmetic gives it the same value at random points.
    """
    found, generator = set[Fraction](), random.Random(0)
    for _ in range(3):
        names, values = dict[str, Fraction](), dict[Node, Fraction]()
        for node in tree.walk():
            operands = [values[each] for each in node.operands]
            try:
                if node.kind == "name":
                    values[node] = names.setdefault(node.text, Fraction(generator.getrandbits(60)))
                elif node.kind == "number" and not node.unit:
                    values[node] = Fraction(repr(float(node.text)))
                else:
                    values[node] = _EXACT[node.text](*operands)
            except (KeyError, ValueError, ZeroDivisionError):
                return _number(tree)
        found.add(values[tree])
    return float(found.pop()) if max(found) - min(found) < 1e-280 else _number(tree)


def _at_score(levels: Sequence[tuple[str, list[tuple[str, Node]]]], z: Node) -> Node:
    """Each level is a family and its arguments. All but the last enclose the next."""
    (family, pairs), inner = levels[0], levels[1:]
    if family == "discrete":
        return _listed(pairs, filled("ndtr(z)", z=z))
    known = _completed(family, dict(pairs))
    if family == "risk":
        score = filled("-ndtri(ndtr(-z)/p)", z=z, p=known["p"])
        return filled("where(ndtr(-z) < p, impact, 0)", z=z, p=known["p"], impact=_at_score(inner, score))
    if family == "truncate":
        return _truncated(inner, known, z)
    return _value(family, pairs, _filled(family, _RECIPES[family].at_score, known | {"z": z}))


def _truncated(
    inner: Sequence[tuple[str, list[tuple[str, Node]]]], limits: Mapping[str, Node], z: Node
) -> Node:
    family, pairs = inner[0]
    if family not in _RECIPES or not _RECIPES[family].score:
        able = ", ".join(name for name, each in _RECIPES.items() if each.score)
        raise InputError(f"Where arguments depend on other inputs, only these can be truncated: {able}.")
    known, ends = _completed(family, dict(pairs)), {"low": number(-np.inf), "high": number(np.inf)}
    scores = ends | {
        end: _filled(family, _RECIPES[family].score, known | {"x": x}) for end, x in limits.items()
    }
    kept = f"where(zero < {_ABOVE} - {_BELOW}, ndtri({_BELOW}), -ndtri({_ABOVE})) + 0*log(low < high)"
    value = _at_score(inner, filled(kept, z=z, zero=_ONE_FUNCTION, **scores))
    return filled("clip(x, low, high)", x=value, **(ends | dict(limits)))


def _listed(pairs: Sequence[tuple[str, Node]], share: Node) -> Node:
    values = [tree for name, tree in pairs if name == "values"]
    weights = [_checked(name, tree) for name, tree in pairs if name == "weights"] or [number(1.0)] * len(
        values
    )
    if len(weights) != len(values):
        raise InputError(f"'weights' must be a list of {len(values)} numbers, one for each value.")
    totals = list(itertools.accumulate(weights, functools.partial(build, "+")))
    tree = filled("last + 0*log(total)", last=values[-1], total=totals[-1])
    for value, total in zip(values[-2::-1], totals[-2::-1], strict=True):
        tree = build("where", build("<", share, build("/", total, totals[-1])), value, tree)
    return tree


def _value(family: str, pairs: Sequence[tuple[str, Node]], standard: Node) -> Node:
    recipe = _RECIPES[family]
    points = sorted((level, at) for at, (name, _) in enumerate(pairs) if (level := percentile_level(name)))
    if not (points and recipe.through):
        return _filled(family, recipe.value, _completed(family, dict(pairs)) | {"S": standard})
    first, last = Distribution.parse(recipe.standard).quantile([level for level, _ in points]).tolist()
    low, high = (pairs[at][1] for _, at in points)
    if family == "weibull":
        standard, first, last = build("log", standard), float(np.log(first)), float(np.log(last))
    share = filled("(S - first)/gap", S=standard, first=first, gap=last - first)
    width = _checked("width", build("-", high, low))
    joined = (
        "low + width*share" if recipe.through == "line" else "low*exp(log1p(width/low)*share) + 0*log(low)"
    )
    return filled(joined, low=low, width=width, share=share)


def _completed(family: str, given: Mapping[str, Node], is_checked: bool = True) -> dict[str, Node]:
    """The arguments as given, and those that follow from them."""
    known = {name: _checked(name, tree) if is_checked else tree for name, tree in given.items()}
    for definition in filter(None, _RECIPES[family].derived.split(";") if family in _RECIPES else ()):
        name, formula = map(str.strip, definition.split("="))
        if name not in known and known.keys() >= set(Formula.parse(formula).variables):
            tree = filled(formula, **known)
            known[name] = _checked(name, tree) if is_checked else tree
    return known


def _filled(family: str, template: str, known: Mapping[str, Node]) -> Node:
    try:
        return filled(template, **known)
    except KeyError:
        raise InputError(
            f"In this form, the arguments of {family} cannot depend on other inputs. Use its first form; "
            "or draw a factor with fixed arguments, and multiply by it in a formula."
        ) from None


def _checked(name: str, tree: Node) -> Node:
    if name not in _CHECKS:
        return tree
    check, rule = filled(_CHECKS[name][0], x=tree), _CHECKS[name][1]
    if (fixed := _number(check)) is None:
        return build("+", tree, check)
    if np.isnan(fixed):
        is_derived = name in ("width", "peak", "rise", "top", "fall")
        raise InputError(_OUT_OF_ORDER if is_derived else f"'{name}' must be {rule}.")
    return tree


def _number(tree: Node) -> float | None:
    formula = Formula.of("", tree)
    return None if formula.variables or any(node.unit for node in tree.walk()) else formula.number()
