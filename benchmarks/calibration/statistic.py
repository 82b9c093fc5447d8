"""Sampling distributions that are known exactly."""

import math

import numpy as np
from scipy import stats

from benchmarks.harness import Problem

ENDS = [0.025, 0.975]


def study(
    samples: int = 2000, stop: dict[str, float] | None = None, **parameters: object
) -> dict[str, object]:
    return {"estimator": "statistic", "stop": stop or {"samples": samples}, "parameters": parameters}


def truth(law, target: float) -> dict[str, float]:
    low, high = law.ppf(ENDS)
    return {"mean": law.mean(), "sd": law.std(), "bias": law.mean() - target, "low": low, "high": high}


def ideal_bca(data: np.ndarray) -> dict[str, float]:
    """With endless resamples, for the mean of whole numbers: the law of their sum is a convolution."""
    size, total = len(data), int(data.sum())
    points = 1 << int(size * data.max()).bit_length()
    mass = np.fft.irfft(np.fft.rfft(np.bincount(data) / size, points) ** size)
    cdf = np.cumsum(mass)
    bias = stats.norm.ppf(cdf[total] - mass[total] / 2)
    acceleration = stats.skew(data) / (6 * math.sqrt(size))
    shifted = bias + stats.norm.ppf(ENDS)
    levels = stats.norm.cdf(bias + shifted / (1 - acceleration * shifted))
    low, high = np.argmax(cdf >= levels[:, None], axis=1) / size
    return {"mean": data.mean(), "sd": data.std() / math.sqrt(size), "low": low, "high": high}


SKEWED = np.round(1000 * stats.lognorm(1).ppf((np.arange(30) + 0.5) / 30)).astype(int)
ODD = np.sort(np.random.default_rng(1).normal(size=101))
# A resample's median is at most the k-th value when more than half of its values are.
MEDIAN_MASS = np.diff(stats.binom.sf(50, 101, np.arange(102) / 101))
MEDIAN_LAW = stats.rv_discrete(values=(np.arange(101), MEDIAN_MASS / MEDIAN_MASS.sum()))
MEDIAN_MEAN = MEDIAN_MASS @ ODD
EXPONENTIAL = {"population": "exponential(mean=1)", "size": 5}
MEAN_OF_FIVE = truth(stats.gamma(5, scale=1 / 5), 1)

PROBLEMS = [
    Problem("mean of 5 exponential values", study(**EXPONENTIAL), MEAN_OF_FIVE, quick=True),
    Problem("the same, from 200 samples", study(200, **EXPONENTIAL), MEAN_OF_FIVE),
    Problem("the same, to a tolerance", study(stop={"tolerance": 0.08}, **EXPONENTIAL), MEAN_OF_FIVE),
    Problem(
        "variance of 3 normal values (skewed)",
        study(population="normal(5, 2)", size=3, statistic="var(x)"),
        truth(stats.expon(scale=4), 4),
    ),
    Problem(
        "median of 9 uniform values",
        study(population="uniform(0, 1)", size=9, statistic="median(x)"),
        truth(stats.beta(5, 5), 0.5),
    ),
    Problem(
        "a rare event: any of 5 normal values above 3",
        study(5000, population="normal(0, 1)", size=5, statistic="max(x) > 3"),
        {"mean": 1 - stats.norm.cdf(3) ** 5},
    ),
    Problem(
        "mean of 10 Cauchy values",
        study(population="t(1)", size=10),
        dict(zip(("low", "high"), stats.cauchy.ppf(ENDS), strict=True)),
    ),
    Problem("BCa for the mean of 30 skewed values", study(4000, data={"v": SKEWED}), ideal_bca(SKEWED)),
    Problem(
        "percentile bootstrap of the median of 101 values",
        study(data={"v": ODD}, statistic="median(x)", method="percentile"),
        {
            "mean": MEDIAN_MEAN,
            "sd": math.sqrt(MEDIAN_MASS @ (ODD - MEDIAN_MEAN) ** 2),
            **dict(zip(("low", "high"), ODD[MEDIAN_LAW.ppf(ENDS).astype(int)], strict=True)),
        },
        conservative="discrete",
    ),
]
