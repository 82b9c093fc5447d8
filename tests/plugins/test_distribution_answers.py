"""The answers, labels and pictures of statistic, density and integral."""

import math
import re

import numpy as np
import pytest
from scipy import special

import mcstudio
from mcstudio.api import Image
from mcstudio.stats.histogram_2d import FIRST_DRAWS

LINE = ["-inf", "inf"]
DATA = {
    "source": "data",
    "data": {"x": (50 + 10 * special.ndtri(np.arange(0.005, 1, 0.01))).tolist()},
    "column": "x",
}


def run(estimator, count, **parameters):
    study = {"estimator": estimator, "seed": 1, "stop": {"samples": count}, "parameters": parameters}
    report = mcstudio.run(study, workers=1, plots=True)
    assert all(each.label for each in report.estimates.values())
    assert all(each.label and len(each.column_labels) == len(each.columns) for each in report.tables.values())
    return report


def titled(report, title):
    return next(plot for plot in report.plots if plot.title == title)


def read(plot, x):
    return np.interp(x, plot.cumulative.x, plot.cumulative.y)


def within_sampling_error(found, true, count):
    """4.5 standard errors, and twice what the curve may stray from the tally."""
    tail = np.minimum(true, 1 - true)
    return (np.abs(found - true) <= 4.5 * np.sqrt(tail / count) + 2 * np.minimum(1e-4, tail / 500)).all()


def test_a_bootstrap_leads_with_the_datas_value_and_its_confidence_interval():
    report = run("statistic", 100_000, statistic="mean(x)", **DATA)
    (answer,), data = report.answers, np.array(DATA["data"]["x"])
    value, width = re.fullmatch(r"mean\(x\) = (.*) ± (.*) \(95% confidence\)", answer.text).groups()
    assert value == f"{data.mean():.1f}" and answer.trusted
    assert float(width) == pytest.approx(1.98 * data.std(ddof=1) / 10, abs=0.1)


def test_a_bootstrap_of_a_maximum_is_not_trusted():
    assert not run("statistic", 10_000, statistic="max(x)", **DATA).answers[0].trusted


@pytest.mark.parametrize(
    ("population", "statistic", "text", "detail"),
    [
        ("normal(10, 2)", "mean(x)", r"mean\(x\) = 10\.0 ± 2\.0 \(95%\)", "standard error is 1.0."),
        ("uniform(0, 1)", "max(x)", r"max\(x\) = 0\.80 \(95%: 0\.40 to 0\.99\)", "bias is −0.20"),
        ("t(1)", "mean(x)", r"mean\(x\): median 0 ± 13 \(95%\)", "no mean"),
        ("normal(0, 2)", "mean(x) > 1", r"mean\(x\) > 1: 15\.[89]% of the time", "probability"),
    ],
)
def test_a_statistic_is_stated_with_its_spread_over_samples(population, statistic, text, detail):
    (answer,) = run("statistic", 1_000_000, population=population, size=4, statistic=statistic).answers
    assert re.fullmatch(text, answer.text) and detail in answer.detail and answer.trusted


def test_the_population_and_the_statistic_each_have_their_cumulative_curve():
    report = run("statistic", 1_000_000, population="normal(0, 2)", size=4, statistic="mean(x)")
    x = np.linspace(-4, 4, 33)
    assert within_sampling_error(read(titled(report, "Population"), 2 * x), special.ndtr(x), math.inf)
    assert within_sampling_error(read(titled(report, "Sampling distribution"), x), special.ndtr(x), 1_000_000)
    dice = run("statistic", 100, population="discrete([1, 2])", size=4, statistic="sum(x)")
    curve = titled(dice, "Population").cumulative
    assert (curve.x.tolist(), curve.y.tolist()) == ([1, 1, 2, 2], [0, 0.5, 0.5, 1])


def test_every_variable_of_a_density_has_its_answer_and_its_plots():
    formula = "exp(-(x - 5)^2/2 - y^2/8 - z^2/2)"
    report = run("density", 1_000_000, formula=formula, bounds=dict.fromkeys("xyz", LINE))
    assert [answer.text for answer in report.answers[:2]] == [
        "x: mean 5.0, standard deviation 1.0",
        "y: mean 0.0, standard deviation 2.0",
    ]
    assert all(answer.trusted for answer in report.answers)
    assert [plot.output for plot in report.plots if plot.cumulative] == ["x", "y", "z"]
    image = titled(report, "Draws").layers[0]
    assert isinstance(image, Image) and (np.nan_to_num(image.values) ** 3).sum() > 3 * FIRST_DRAWS


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("1/(1 + x^2)", "x has no mean or standard deviation"),
        ("(2 + x^2)^-1.5", "x has a mean, but no standard deviation"),
        ("1/(1 + abs(x))", "The density appears to be improper"),
    ],
)
def test_a_density_gives_no_number_for_what_does_not_exist(formula, text):
    assert run("density", 50_000, formula=formula, bounds={"x": LINE}).answers[0].text == text


def test_a_densitys_cumulative_curve_goes_on_beyond_its_histogram():
    count, x = 500_000, np.array([-190, -120, -50, -10, -1, 0, 0.5, 3, 30, 100, 150])
    report = run(
        "density", count, formula="1/(1 + x^2)", bounds={"x": [-200, 200]}, method="rejection", ceiling=1.01
    )
    plot = titled(report, "Distribution of x")
    assert plot.layers[0].edges[-1] < 100
    true = 0.5 + np.arctan(x) / (2 * math.atan(200))
    # A chord of width h misses the curve by h^2 / 8 times the density's slope, which is at most 0.21.
    chord = (np.ptp(plot.layers[0].edges) / 640) ** 2 / 8 * 0.21 * (np.abs(x) < 5)
    assert (
        np.abs(read(plot, x) - true) <= 4.5 * np.sqrt(np.minimum(true, 1 - true) / count) + 1e-4 + chord
    ).all()


def test_a_divergent_integral_is_given_no_number():
    (answer,) = run("integral", 10_000, formula="1/x", bounds={"x": [0, 1]}).answers
    assert answer.text == "The integral diverges" and "x = 0" in answer.detail and answer.trusted


def test_the_disc_is_round_and_a_ball_has_its_points_behind_the_first():
    disc = run("integral", 100_000, formula="1", region="x^2 + y^2 < 1", bounds=dict.fromkeys("xy", (-1, 1)))
    assert disc.plots[0].equal_aspect and disc.answers[0].text.startswith("Integral = 3.14")
    ball = run("integral", 100_000, formula="exp(-x^2 - y^2 - z^2)", bounds=dict.fromkeys("xyz", LINE))
    image = ball.plots[0].layers[0]
    assert isinstance(image, Image) and (np.nan_to_num(image.values) ** 3).sum() > 0.9 * FIRST_DRAWS
