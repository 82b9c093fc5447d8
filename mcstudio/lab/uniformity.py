"""Tests of values that should be independent and uniform on [0, 1].

Every kind of sampler comes down to these, through its distribution function.
"""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import scipy

from mcstudio.core.arrays import Array
from mcstudio.lab.report import Verdict
from mcstudio.lab.significance import (
    LEVEL,
    Finding,
    cells_of,
    chi_square_finding,
    count_finding,
    evenness,
    grid_side,
    judge_parts,
    mean_finding,
)

#: Powers of two are where vectorised generators and the halves of a block meet.
LAGS = (1, 2, 3, 4, 5, 6, 7, *(2**power for power in range(3, 17)))
#: A generator with this many distinct values is good enough, so the repeats that it causes are allowed.
RESOLUTION = 2.0**31


def judge_coordinates(parts: Mapping[str, Mapping[str, Array]], independent: str) -> list[Verdict]:
    """For samples of points, each given as its named coordinates. `independent` names what should be."""

    def verdict(test: str, find: Callable[[Array, str], Iterator[Finding]], praise: str) -> Verdict:
        def in_each(columns: Mapping[str, Array]) -> list[Finding]:
            return [found for name, column in columns.items() for found in find(column, f"values of {name}")]

        return judge_parts(test, parts, in_each, praise)

    return [
        verdict("Tails", tails, "Every coordinate reaches its ends as often as it should."),
        verdict("Goodness of fit", fit, "Every coordinate follows its distribution."),
        verdict("Serial dependence", serial, f"{independent} are unrelated to each other."),
    ]


def judge_repeats(parts: Mapping[str, Array]) -> Verdict:
    """For points as they were drawn: a distribution function can round distinct ones together."""
    return judge_parts(
        "Repeated values", parts, lambda points: [repeats(points[:, 0])], "Points do not repeat."
    )


def moments(uniforms: Array, subject: str = "") -> Iterator[Finding]:
    centred = uniforms - 0.5
    squares = centred * centred
    count = len(uniforms)
    yield mean_finding(f"the mean{subject}", uniforms.mean(), count, 1 / 2, 1 / 12, 1 / 2)
    yield mean_finding(f"the variance{subject}", squares.mean(), count, 1 / 12, 1 / 180, 1 / 6)
    yield mean_finding(
        f"the third central moment{subject}", float(squares @ centred) / count, count, 0, 1 / 448, 1 / 8
    )
    yield mean_finding(
        f"the fourth central moment{subject}",
        float(squares @ squares) / count,
        count,
        1 / 80,
        1 / 3600,
        1 / 20,
    )


def fit(uniforms: Array, subject: str = "values") -> Iterator[Finding]:
    """Kolmogorov's distance on a fine grid, by the Dvoretzky-Kiefer-Wolfowitz bound, then Pearson's test."""
    count, fine = len(uniforms), 4096
    cumulative = np.bincount(cells_of(uniforms, fine), minlength=fine).cumsum() / count
    gaps = np.abs(cumulative - np.arange(1, fine + 1) / fine)
    at = int(gaps.argmax())
    exponent = 2 * count * gaps[at] ** 2
    complaint = (
        f"{cumulative[at]:.2%} of the {subject} lie below the point that {(at + 1) / fine:.2%} should."
    )
    yield Finding(2 * math.exp(-exponent), complaint)
    for side in sorted({grid_side(count, 1, 32), grid_side(count, 1, 1024)}):
        yield evenness(f"the {subject}", cells_of(uniforms, side), side)


def tails(uniforms: Array, subject: str = "values") -> Iterator[Finding]:
    low, high = uniforms[uniforms < 0.01], 1 - uniforms[uniforms > 0.99]
    for power in range(2, 8):
        share = 10.0**-power
        for end, distances in (("lowest", low), ("highest", high)):
            place = f"{subject} lie in the {end} {share * 100:.{power - 2}f}% of the distribution"
            yield count_finding(place, int((distances < share).sum()), len(uniforms), share)


def _evened(uniforms: Array) -> Array:
    """Ranks in place of values that do not fit, so that a wrong shape is not also called dependence."""
    if all(finding.chance >= LEVEL for finding in fit(uniforms)):
        return uniforms
    shuffled = np.random.default_rng(0).permutation(len(uniforms))  # Breaks ties fairly.
    ranks = np.empty(len(uniforms))
    ranks[shuffled[uniforms[shuffled].argsort()]] = (np.arange(len(uniforms)) + 0.5) / len(uniforms)
    return ranks


def serial(uniforms: Array, subject: str = "values", call: int | None = None) -> Iterator[Finding]:
    """Pairs and triples never overlap, so that they are independent. Each call gave `call` values."""
    uniforms = _evened(uniforms)
    centred = (uniforms - 0.5) * math.sqrt(12)
    side = grid_side(len(uniforms) // 3, 2, 16)
    cells = cells_of(uniforms, side)
    for lag, skip in [(1, 1), *((lag, 0) for lag in LAGS if lag <= len(uniforms) // 4)]:
        used = slice(skip, skip + (len(uniforms) - skip) // (2 * lag) * 2 * lag)
        first, second = centred[used].reshape(-1, 2, lag).transpose(1, 0, 2)
        correlation = float(np.einsum("ij,ij->", first, second)) / first.size
        yield mean_finding(f"the correlation of {subject} {lag:,} apart", correlation, first.size, 0, 1, 3)
        pairs = cells[used].reshape(-1, 2, lag)
        yield evenness(f"pairs of {subject} {lag:,} apart", pairs[:, 0] * side + pairs[:, 1], side**2)
    side = grid_side(len(uniforms) // 3, 3, 24)
    x, y, z = cells_of(uniforms[: len(uniforms) // 3 * 3], side).reshape(-1, 3).T
    yield evenness(f"triples of consecutive {subject}", (x * side + y) * side + z, side**3)
    if call is not None:
        yield _call_means(uniforms, call)


def _call_means(uniforms: Array, call: int) -> Finding:
    """Catches a sampler that centres each array it returns, or shifts it as a whole."""
    normals = scipy.special.ndtri(np.clip(uniforms, 2.0**-53, 1 - 2.0**-53))
    means = normals.reshape(-1, call).mean(axis=1)
    return chi_square_finding(
        float(call * means @ means),
        len(means),
        "the means of separate calls differ too much",
        "the means of separate calls vary too little for independent values",
    )


def repeats(values: Array) -> Finding:
    ordered = np.sort(values)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated) == 0:
        return Finding(1.0, "")
    distinct, extra = np.unique(repeated, return_counts=True)
    complaint = (
        f"{len(repeated):,} of {len(values):,} values repeat an earlier one; "
        f"{distinct[extra.argmax()]:.6g} occurs {extra.max() + 1:,} times."
    )
    if np.array_equal(repeated, repeated.astype(np.float32)) and len(distinct) > 100:
        complaint += " They have only single precision; draw float64 values."
    # The union bound on one value occurring so often, and Poisson's tail for repeats in all.
    piled = math.exp(min(0.0, math.log(RESOLUTION) + (extra.max() + 1) * math.log(len(values) / RESOLUTION)))
    scattered = scipy.special.pdtrc(len(repeated) - 1, len(values) ** 2 / 2 / RESOLUTION)
    return Finding(2 * min(piled, scattered), complaint)
