"""Sampling distributions that are known exactly.

Whether a bootstrap interval holds the population's value needs fresh data each time, not a fresh seed:
`python -m benchmarks.calibration.statistic` measures that.
"""

import math

import numpy as np
from scipy import stats

import mcstudio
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


def ideal_studentised(data: np.ndarray) -> dict[str, float]:
    """For the mean of data that are skewed to the right, from 400,000 resamples."""
    generator = np.random.default_rng(0)
    blocks = (generator.choice(data, (10_000, len(data))) for _ in range(40))
    low, high = np.quantile(
        [(data.mean() - block.mean(axis=1)) / block.std(axis=1) for block in blocks], ENDS
    )
    return {"low": data.mean() + low * data.std(), "high": data.mean() + (2 * high + low) * data.std()}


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
    Problem(
        "BCa for the mean of 30 skewed values",
        study(4000, data={"v": SKEWED}, method="bca"),
        ideal_bca(SKEWED),
    ),
    Problem("studentised, for the same", study(4000, data={"v": SKEWED}), ideal_studentised(SKEWED)),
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


def bootstrap_coverage(law, size, statistic, true_value, data_sets, **parameters):
    """The shares of runs that hold the true value, that warn, and that hold it if they do not warn."""
    held, warned = np.zeros((2, data_sets), dtype=bool)
    for seed in range(data_sets):
        data = law.rvs(size, random_state=np.random.default_rng(seed)).astype(float)
        given = {**study(4000, data={"v": data}, statistic=statistic, **parameters), "seed": seed}
        report = mcstudio.run(given, workers=1, history=False)
        held[seed] = report.estimates["low"].value <= true_value <= report.estimates["high"].value
        warned[seed] = bool(report.warnings)
    return held.mean(), warned.mean(), held[~warned].mean()


BOOTSTRAPS = {
    "mean of 20 normal values": (stats.norm(), 20, "mean(x)", 0),
    "sd of 30 normal values": (stats.norm(), 30, "sd(x)", 1),
    "mean of 30 exponential values": (stats.expon(), 30, "mean(x)", 1),
    "variance of 50 exponential values": (stats.expon(), 50, "var(x)", 1),
    "sd over mean of 50 exponential values": (stats.expon(), 50, "sd(x) / mean(x)", 1),
    "a share of 0.2 in 50 values": (stats.uniform(), 50, "mean(x < 0.2)", 0.2),
    "mean of 30 lognormal values, log_sd 1.5": (stats.lognorm(1.5), 30, "mean(x)", math.exp(1.125)),
    "mean of 50 lognormal values, log_sd 2": (stats.lognorm(2), 50, "mean(x)", math.exp(2)),
}

if __name__ == "__main__":
    print("| Statistic | Held | Warned | Held, of those not warned | Held by BCa |\n" + "|---" * 5 + "|")
    for name, case in BOOTSTRAPS.items():
        shares = *bootstrap_coverage(*case, 1000), bootstrap_coverage(*case, 1000, method="bca")[0]
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
