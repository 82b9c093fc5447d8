"""What the samples of `statistic` have missed is in its intervals, and nothing else is."""

import math

import numpy as np
import pytest
from scipy.stats import binom, chi2, norm, poisson, t

import mcstudio
from mcstudio.formula import Distribution
from mcstudio_plugins.estimators.statistic.blocks import WIDTH, Blocks
from mcstudio_plugins.estimators.statistic.statistic import Statistic

LARGE = 250_000


def run(statistic, population, size=None):
    """Without a size, `population` is data to resample."""
    source = {"population": population, "size": size} if size else {"data": list(population)}
    stop, parameters = {"samples": 200 if size == LARGE else 5000}, {**source, "statistic": statistic}
    study = {"estimator": "statistic", "seed": 1, "stop": stop, "parameters": parameters}
    return mcstudio.run(study, workers=1)


@pytest.mark.parametrize(
    ("statistic", "population", "size", "usual", "added"),
    [
        ("mean(x)", "discrete([1, 2, 1e10], [5e7, 5e7, 1])", 10, 1.5, 100),
        ("mean(x)", "discrete([-1e12, 1, 2], [1, 5e9, 5e9])", 1000, 1.5, -100),
        ("mean(x + 1e9*(x > 5.5))", "normal(0, 1)", 10, 0, 1e9 * norm.sf(5.5)),
        ("mean(x) - 1e9*(mean(x) < -0.5)", "normal(0, 1)", 100, 0, -1e9 * norm.sf(5)),
        ("var(x) + 1e9*(var(x) > 3.5)", "normal(0, 1)", 21, 1, 1e9 * chi2.sf(70, 20)),
        ("mean(x) + 1e9*(sum(x) > 45)", "poisson(2)", 10, 2, 1e9 * poisson.sf(45, 20)),
        ("mean(x) + 1e9*(sum(x) >= 7)", "binomial(1, 0.01)", 40, 0.01, 1e9 * binom.sf(6, 40, 0.01)),
        ("mean(x) + 1e9*(mean(x)/sd(x)*sqrt(n) > 15)", "normal(0, 1)", 10, 0, 1e9 * t.sf(15, 9)),
        ("mean(x) + 1e9*(median(x) > 0.85)", "uniform(0, 1)", 41, 0.5, 1e9 * binom.sf(20, 41, 0.15)),
        ("min(x) + mean(x)/1e9", "discrete([1, 1e9], [14, 86])", 100, 1.86, 1e9 * 0.86**100),
        ("mean(x)", "discrete([1, 2, 1e14], [5e11, 5e11, 1])", LARGE, 1.5, 100),
        ("mean(x + 1e13*(x > 7.1))", "normal(0, 1)", LARGE, 0, 1e13 * norm.sf(7.1)),
        ("mean(x) + 1e9*(max(x) < 85)", range(100), None, 49.5, 1e9 * 0.85**100),
        ("mean(x) + 1e9*(sum(x) >= 55)", [0] * 70 + [1] * 30, None, 0.3, 1e9 * binom.sf(54, 100, 0.3)),
        ("median(x)", [*range(73), *[1e12] * 28], None, 50, 1e12 * binom.sf(50, 101, 28 / 101)),
    ],
)
def test_the_interval_holds_what_rare_samples_add(statistic, population, size, usual, added):
    report = run(statistic, population, size)
    mean = report.estimates["mean"]
    assert mean.trusted
    assert mean.low <= usual + added <= mean.high
    assert mean.high - mean.low < 5 * abs(added)
    assert any("Rare samples" in note for note in report.notes)


@pytest.mark.parametrize(
    ("branch", "size", "chance"),
    [
        ("sum(x > 4) >= 6", 3000, binom.sf(5, 3000, norm.sf(4))),
        pytest.param("sum(x > 4) == 7", 3000, binom.pmf(7, 3000, norm.sf(4)), marks=pytest.mark.slow),
        ("sum(x > 2) == 0", 1000, norm.cdf(2) ** 1000),
    ],
)
def test_a_rare_count_counts(branch, size, chance):
    mean = run(f"mean(x) + 1e12*({branch})", "normal(0, 1)", size).estimates["mean"]
    assert mean.trusted and mean.value < 1e12 * chance < mean.high < 1e14 * chance


@pytest.mark.parametrize(
    ("branch", "population", "chance"),
    [
        ("var(x) > 1.014", "normal(0, 1)", chi2.sf(1.014 * (LARGE - 1), LARGE - 1)),
        ("sum(x) > 126250", "binomial(1, 0.5)", binom.sf(126_250, LARGE, 0.5)),
        ("quantile(x, 0.3) > 0.3046", "uniform(0, 1)", binom.cdf(0.3 * LARGE, LARGE, 0.3046)),
    ],
)
def test_a_rare_branch_counts_in_large_samples(branch, population, chance):
    mean = run(f"(mean(x) - {0 if 'normal' in population else 0.5}) + 1e9*({branch})", population, LARGE)
    mean = mean.estimates["mean"]
    assert mean.trusted and mean.value < 1e9 * chance < mean.high < 1e11 * chance


@pytest.mark.parametrize(
    "statistic", ["sum(x)", "sd(x)", "max(x)", "median(x)", "trimmed_mean(x, 0.1)", "mean(x > 1)"]
)
def test_blocks_of_ranks_vary_as_whole_samples_do(statistic):
    population, generator, count = Distribution.parse("exponential(mean=1)"), np.random.default_rng(1), 2000
    whole, rough = (
        Statistic(statistic).of_samples(each.values(each.drawn(count, generator)), each.counts)
        for each in (Blocks(population, 2001), Blocks(population, 2001, WIDTH))
    )
    # Four standard errors of each difference, for a kurtosis of up to 5.4, which is the maximum's.
    assert abs(rough.mean() - whole.mean()) < 4 * whole.std() * math.sqrt(2 / count)
    assert abs(math.log(rough.std() / whole.std())) < 4 * math.sqrt(4.4 / 2 / count)


def test_a_statistic_too_fine_for_blocks_is_not_trusted():
    report = run("mean(sin(1e6 * x))", "normal(0, 1)", LARGE)
    assert not report.estimates["mean"].trusted
    assert "what rare samples could add to its mean, standard error and bias is unknown" in report.warnings[0]


@pytest.mark.parametrize(
    ("statistic", "population", "size", "moment"),
    [
        ("1/mean(x)", "normal(1, 1)", 25, "mean"),
        ("mean(1/x)", "normal(5.5, 1)", 10, "mean"),
        ("abs(mean(x))^-0.7", "normal(1, 1)", 25, "variance"),
        ("1/mean(x)", "poisson(1.5)", 10, "mean"),
        ("1/mean(x)", "normal(0.01, 1)", LARGE, "mean"),
        ("1/sd(x)", [1, 2] * 10, None, "mean"),
        ("1/sd(x)", range(8), None, "mean"),
        ("1/mean(x)", np.random.default_rng(1).normal(0.6, 1, 60), None, "variance"),
    ],
)
def test_a_pole_that_no_sample_came_near_makes_a_moment_infinite(statistic, population, size, moment):
    report = run(statistic, population, size)
    assert not report.estimates["mean"].trusted
    assert report.estimates["sd"].high == math.inf
    assert f"{moment} looks infinite, because" in report.warnings[0]


@pytest.mark.parametrize("population", ["normal(10, 1)", "gamma(shape=4, scale=1)", "poisson(30)"])
@pytest.mark.parametrize(
    "statistic",
    ["mean(x)", "max(x)", "sd(x)/mean(x)", "mean(log(x))", "median(abs(x - median(x)))", "1/mean(x)"],
)
def test_ordinary_statistics_are_left_alone(statistic, population):
    report = run(statistic, population, 20)
    assert not any("infinite" in warning for warning in report.warnings)
    assert not any("Rare samples" in note for note in report.notes)


@pytest.mark.parametrize(
    ("population", "size"),
    [("gamma(shape=4, scale=1)", LARGE), (np.random.default_rng(1).gamma(4, 1, 30), None)],
)
@pytest.mark.parametrize("statistic", ["median(x)", "mean(x)/sd(x)", "mean(x > 4)", "abs(mean(x))"])
def test_so_are_large_samples_and_bootstraps(statistic, population, size):
    report = run(statistic, population, size)
    assert report.estimates["mean"].trusted
    assert not any("Rare samples" in note for note in report.notes)


def test_a_true_value_of_zero_is_not_given_as_rounding_error():
    notes = run("mean((x - mean(x))^3)", "normal(0, 1)", 20).notes
    assert "The bias is measured from the population's own value, 0." in notes


@pytest.mark.parametrize(
    ("statistic", "size", "moment"),
    [
        ("sqrt(n)*mean(x)/sd(x)", 3, "variance"),
        ("mean(x)/(max(x) - min(x))", 3, "variance"),
        ("1/var(x)", 3, "mean"),
        ("1/var(x)", 5, "variance"),
        ("1/(quantile(x, 0.75) - quantile(x, 0.25))", 5, "variance"),
    ],
)
def test_a_spread_of_few_values_is_too_often_small_to_divide_by(statistic, size, moment):
    report = run(statistic, "normal(0, 1)", size)
    assert not report.estimates["sd"].trusted and report.estimates["sd"].high == math.inf
    assert f"{moment} looks infinite, because a sample's values can be nearly equal" in report.warnings[0]


@pytest.mark.parametrize(
    ("statistic", "size"),
    [
        ("sqrt(n)*mean(x)/sd(x)", 4),
        ("1/var(x)", 6),
        ("log(sd(x))", 2),
        ("1/(sd(x) + 0.01)", 3),
        # It is bounded, but its rounding error is not.
        ("(mean(x^3) - 3*mean(x)*mean(x^2) + 2*mean(x)^3)/sd(x)^3", 4),
    ],
)
def test_nearly_equal_values_are_not_blamed_where_the_variance_is_finite(statistic, size):
    assert not any("looks infinite" in each for each in run(statistic, "normal(0, 1)", size).warnings)


@pytest.mark.parametrize("seed", range(1, 7))
def test_extremes_that_only_look_too_heavy_leave_the_variance_finite(seed):
    parameters = {"statistic": "-1/mean(log(x))", "population": "uniform(0, 1)", "size": 3}
    report = mcstudio.run({"estimator": "statistic", "seed": seed, "parameters": parameters}, workers=1)
    # It is 3 over a gamma of shape 3, whose sd is 1.5. At 95%, two half-widths all but always hold that.
    sd = report.estimates["sd"]
    assert not report.warnings and sd.trusted and abs(sd.value - 1.5) < 2 * sd.half_width


@pytest.mark.parametrize(
    ("statistic", "size"), [("1/sum(x^2)", 4), ("1/(quantile(x, 0.52) - quantile(x, 0.48))", 51)]
)
def test_a_tail_that_only_the_extremes_show_to_be_too_heavy_is_still_doubted(statistic, size):
    parameters = {"statistic": statistic, "population": "normal(0, 1)", "size": size}
    report = mcstudio.run({"estimator": "statistic", "seed": 1, "parameters": parameters}, workers=1)
    assert "variance may be infinite" in report.warnings[0] and not report.estimates["sd"].trusted


@pytest.mark.parametrize(
    ("statistic", "population", "size"),
    [
        ("where(mean(x) > 1, 1/sd(x), mean(x))", "normal(0, 1)", 3),
        ("where(mean(x) > -2.5, mean(x), 1/sd(x))", "normal(0, 1)", 3),
        ("mean(x) + max(mean(x) - 2, 0)/var(x)", "exponential(mean=1)", 5),
        ("mean(x) + (mean(x) > 1)*(max(x) < 2)/sd(x)", "normal(0, 1)", 3),
        ("where(sd(x) > 2, 1/mean(x), sd(x))", "normal(0, 1)", 10),
    ],
)
def test_a_pole_is_found_in_a_branch_that_ordinary_samples_do_not_take(statistic, population, size):
    report = run(statistic, population, size)
    assert not report.estimates["sd"].trusted and report.estimates["sd"].high == math.inf
    assert "looks infinite, because" in report.warnings[0]


@pytest.mark.parametrize(
    ("statistic", "size"),
    [
        ("where(sd(x) > 0.1, 1/sd(x), 0)", 3),
        ("where(abs(mean(x)) > 1, 1/mean(x), 0)", 3),
        ("where(mean(x) > 1, 1/sd(x), mean(x))", 8),
        ("where(mean(x) > 5, 1/sd(x), mean(x))", 3),
    ],
)
def test_a_branch_that_is_guarded_or_out_of_reach_has_no_pole(statistic, size):
    assert not any("looks infinite" in each for each in run(statistic, "normal(0, 1)", size).warnings)
