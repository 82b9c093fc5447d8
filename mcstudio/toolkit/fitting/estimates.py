"""Maximum likelihood estimates of each family's arguments, from sorted values that are not all equal."""

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
import scipy

from mcstudio.api import Array

#: A family's name and its arguments.
Candidate: TypeAlias = tuple[str, dict[str, float]]

#: A search sees the values in about this many groups, which are single values towards either end.
GROUPS = 2000
#: With less spread than this share of the mean, a gamma cannot be told from a normal.
LEAST_VARIATION = 1e-4
#: Fewer values than this do not pin down three arguments.
FEWEST_FOR_THREE = 10


def continuous(values: Array, step: float) -> Iterator[Candidate]:
    """`step` is what the values were rounded to, or 0."""
    mean, sd = float(values.mean()), float(values.std())
    scores = (values - mean) / sd
    yield "normal", {"mean": mean, "sd": sd}
    yield "uniform", {"low": values[0] - step / 2, "high": values[-1] + step / 2}
    mode, scale = _gumbel(scores)
    yield "gumbel", {"mode": mean + sd * mode, "scale": sd * scale}
    if values[0] >= 0:
        yield "exponential", {"mean": mean}
    if values[0] >= 0 and (values[0] or step):
        yield from _positive(np.where(values > 0, values, step / 4))  # A 0 stands for the first half step.
    if len(values) >= FEWEST_FOR_THREE:
        x, weights = _grouped(scores)
        df, center, scale = _student(x, weights, step / sd)
        yield "t", {"df": df, "center": mean + sd * center, "scale": sd * scale}
        for name, log_density in (("triangular", _log_triangular), ("pert", _log_pert)):
            ends = mean + sd * _three_points(x, weights, log_density)
            yield name, dict(zip(("low", "mode", "high"), ends, strict=True))


def discrete(values: Array) -> Iterator[Candidate]:
    """For whole numbers."""
    mean, most = float(values.mean()), values[-1]
    yield "integer", {"low": values[0], "high": most}
    if values[0] >= 0:
        yield "poisson", {"mean": mean}
    if values[0] == 0 and most == 1:
        yield "bernoulli", {"p": mean}
    elif values[0] >= 0 and values.var() < mean:  # Otherwise the likeliest n is infinite.
        counts, times = np.unique(values, return_counts=True)
        n = np.unique(np.append(most + np.arange(200), np.geomspace(most, 100 * most, 400).round()))
        ways = [
            times @ (scipy.special.gammaln(each + 1) - scipy.special.gammaln(each - counts + 1)) for each in n
        ]
        heights = ways + len(values) * (mean * np.log(mean / n) + (n - mean) * np.log1p(-mean / n))
        yield "binomial", {"n": n[heights.argmax()], "p": mean / n[heights.argmax()]}


def _positive(values: Array) -> Iterator[Candidate]:
    mean = float(values.mean())
    logs = np.log(values / mean)
    centre, spread = float(logs.mean()), float(logs.std())
    yield "lognormal", {"log_mean": math.log(mean) + centre, "log_sd": spread}
    mode, scale = _gumbel((centre - logs) / spread)  # Minus the logarithm of a Weibull value is a Gumbel one.
    yield "weibull", {"shape": 1 / (spread * scale), "scale": mean * math.exp(centre - spread * mode)}
    if spread > LEAST_VARIATION:
        # log(a) - digamma(a) lies between 1/(2a) and 1/a.
        shape = scipy.optimize.brentq(
            lambda a: math.log(a) - scipy.special.digamma(a) + centre, -0.4 / centre, -1.1 / centre
        )
        yield "gamma", {"shape": shape, "scale": mean / shape}


def _gumbel(scores: Array) -> tuple[float, float]:
    """The mode and scale, for values with mean 0 and sd 1."""
    least = scores.min()

    def weights(scale: float) -> Array:
        return np.asarray(np.exp((least - scores) / scale))

    scale = scipy.optimize.brentq(lambda s: s + np.average(scores, weights=weights(s)), 1e-9, 1 - least)
    return least - scale * math.log(weights(scale).mean()), scale


def _grouped(values: Array) -> tuple[Array, Array]:
    half = np.geomspace(1, len(values) / 2, GROUPS // 2).astype(int)
    edges = np.unique(np.concatenate([[0], half, len(values) - half, [len(values)]]))
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges), np.diff(edges) / len(values)


def _likeliest(height: Callable[[Array], float], start: list[float]) -> Array:
    simplex = np.vstack([start, start + np.eye(len(start)) / 2])
    options = {"initial_simplex": simplex, "fatol": 1e-9, "xatol": 1e-4, "maxfev": 500}
    found = scipy.optimize.minimize(lambda at: -height(at), start, method="Nelder-Mead", options=options)
    return np.asarray(found.x)


def _student(x: Array, weights: Array, least_scale: float) -> tuple[float, float, float]:
    """Ties would draw the scale down to 0, so it is kept above their spacing's own spread."""
    low, middle, high = x[np.searchsorted(np.cumsum(weights), [0.25, 0.5, 0.75])]
    unit = high - low or 1.0

    def arguments(at: Array) -> tuple[float, float, float]:
        df, scale = np.exp(np.clip(at[:2], [0, -10], [6, 10]))
        return df, middle + unit * at[2], max(unit * scale, least_scale / math.sqrt(12))

    def height(at: Array) -> float:
        df, center, scale = arguments(at)
        tails = (df + 1) / 2 * (weights @ np.log1p(((x - center) / scale) ** 2 / df))
        return float(-tails - math.log(scale * math.sqrt(df)) - scipy.special.betaln(df / 2, 0.5))

    return arguments(_likeliest(height, [1.5, -0.5, 0]))


def _log_triangular(u: Array, peak: float) -> Array:
    return np.asarray(np.log(2 * np.fmin(u / peak, (1 - u) / (1 - peak))))


def _log_pert(u: Array, peak: float) -> Array:
    a, b = 4 * peak, 4 - 4 * peak
    return np.asarray(a * np.log(u) + b * np.log1p(-u) - scipy.special.betaln(a + 1, b + 1))


def _three_points(x: Array, weights: Array, log_density: Callable[[Array, float], Array]) -> Array:
    def arguments(at: Array) -> tuple[float, float, float]:
        # The limits stay far enough beyond the values to be rounded.
        below, above = np.exp(np.clip(at[:2], -7, 5))
        return x[0] - below, float(scipy.special.expit(at[2])), x[-1] + above

    def height(at: Array) -> float:
        low, peak, high = arguments(at)
        return float(weights @ log_density((x - low) / (high - low), peak) - math.log(high - low))

    low, peak, high = arguments(
        _likeliest(height, [-1.5, -1.5, float(np.clip(-(weights @ x**3) * 2, -2, 2))])
    )
    return np.array([low, low + peak * (high - low), high])
