"""Poles whose neighbourhood narrows, as in a hierarchical model."""

from math import inf, pi, sqrt

import numpy as np
import pytest
from scipy.integrate import quad

import mcstudio

LINE, SCALE = [-inf, inf], [0, inf]
TWO_GROUPS = "exp(-((a - m)^2 + (b - m)^2)/(2*t^2) - (a - 1)^2/2 - (b - 3)^2/2)/t^2"
GROUPS = {"t": SCALE, "m": LINE, "a": LINE, "b": LINE}


def run(estimator, formula, bounds):
    parameters = {"formula": formula, "bounds": bounds}
    return mcstudio.run(
        {"estimator": estimator, "seed": 1, "stop": {"samples": 1 << 17}, "parameters": parameters}
    )


def holds(estimate, truth):
    # Two half-widths are about four standard errors.
    return estimate.trusted and abs(estimate.value - truth) < 2 * estimate.half_width < truth / 10


@pytest.mark.parametrize(
    ("formula", "bounds", "truth"),
    [
        ("exp(-x^2/(2*t^2) - t)/t", {"t": SCALE, "x": LINE}, sqrt(2 * pi)),
        ("exp(-(x - m)^2/(2*t^2) - t - m^2/2)/t", {"t": SCALE, "x": LINE, "m": LINE}, 2 * pi),
    ],
)
def test_a_funnel_has_an_integral_though_a_line_through_it_has_none(formula, bounds, truth):
    assert holds(next(iter(run("integral", formula, bounds).estimates.values())), truth)


def test_a_funnel_that_narrows_too_slowly_diverges():
    report = run("integral", "exp(-x^2/(2*t^2) - t)/t^2", {"t": SCALE, "x": LINE})
    assert report.answers[0].text == "The integral diverges"


def test_a_hierarchical_posterior_is_sampled():
    def marginal(t):
        return np.exp(-t - 1 / (1 + t * t)) / np.sqrt(1 + t * t)

    mean = quad(lambda t: t * marginal(t), 0, 50)[0] / quad(marginal, 0, 50)[0]
    report = run("density", f"{TWO_GROUPS}*exp(-t)", GROUPS)
    assert holds(report.estimates["t.mean"], mean) and not report.warnings


def test_a_prior_of_one_over_the_scale_leaves_it_improper():
    report = run("density", f"{TWO_GROUPS}*exp(-t)/t", GROUPS)
    assert "appears improper" in report.warnings[0] and not report.estimates["t.mean"].trusted
