"""Every output's pictures, the curves that a marker reads, and what a rare condition shows."""

import math

import numpy as np
import pytest
from scipy import special

from mcstudio.api import Bars, Image, Rule, Scatter
from mcstudio.files import archive
from mcstudio.stats.histogram_2d import FIRST_DRAWS

NORMAL = {"X": "normal(0, 1)"}


def titled(report):
    return {plot.title: plot for plot in report.plots}


def read(plot, x):
    return np.interp(x, plot.cumulative.x, plot.cumulative.y)


def test_the_marker_reads_the_whole_run_far_into_both_tails(run):
    count, x = 4_000_000, np.linspace(-4, 4, 33)
    plots, true = titled(run("Y = 5e7 + X", NORMAL, count)), special.ndtr(x)
    tail = np.minimum(true, 1 - true)
    # Four standard errors, and twice what the curve may stray from the tally.
    allowed = 4.5 * np.sqrt(tail / count) + 2 * np.minimum(1e-4, tail / 500)
    for title in ("Y: histogram", "Y: cumulative"):
        assert (np.abs(read(plots[title], 5e7 + x) - true) <= allowed).all()


def test_a_discrete_output_jumps_at_its_values(run):
    curve = titled(run("Y = N", {"N": "binomial(3, 0.5)"}))["Y: histogram"].cumulative
    assert curve.x.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert curve.y == pytest.approx(np.array([0, 1, 1, 4, 4, 7, 7, 8]) / 8, abs=4 * math.sqrt(0.25 / 100_000))


def test_a_condition_that_never_held_shows_its_margin_its_bound_and_its_drivers(run):
    inputs = {"R": "normal(20, 1)", "S": "normal(0, 3)"}
    plots = titled(run("weak = R < S + 1; fails = weak or S > 30", inputs))
    margin, bound, drivers = (
        plots[f"weak: {each}"] for each in ("margin", "probability", "drivers of the margin")
    )
    assert margin.x_label == "margin: R − (S + 1)"
    assert [layer.at for layer in margin.layers if isinstance(layer, Rule)] == [0]
    assert margin.x_range[0] < 0 < 19 < margin.x_range[1]
    assert read(margin, 19) == pytest.approx(0.5, abs=4 * math.sqrt(0.25 / FIRST_DRAWS))
    assert bound.log_x and bound.log_y
    assert bound.layers[1].y[-1] == pytest.approx(-math.log(0.025) / 100_000, rel=1e-3)
    (bars,) = drivers.layers
    assert isinstance(bars, Bars) and bars.horizontal and drivers.y_ticks == ("S", "R")
    assert bars.heights == pytest.approx([3, 1], rel=0.15)  # As in test_drivers.py.
    assert "fails: margin" in plots


@pytest.mark.parametrize("condition", ["X > 2", "X > 4.2", "X < 4.2"])
def test_a_margins_curve_passes_through_the_whole_runs_probability(run, condition):
    report = run(f"f = {condition}", NORMAL, 4_000_000)
    plot = titled(report)["f: margin"]
    probability = report.estimates["f.mean"].value
    assert read(plot, 0) == pytest.approx(probability, abs=0.005 * min(probability, 1 - probability))
    assert (np.diff(plot.cumulative.x) >= 0).all() and (np.diff(plot.cumulative.y) >= 0).all()


def test_a_rare_condition_names_a_cause_that_the_first_trials_miss(run):
    plots = titled(run("f = X + 100 * H > 50", {**NORMAL, "H": "binomial(1, 1e-5)"}, 1_000_000))
    assert plots["f: drivers"].y_ticks == ("H", "X")


def test_a_great_many_pairs_of_output_and_input_are_ranked_to_first_order(run):
    inputs = {f"x{i}": f"normal(0, {i + 1})" for i in range(50)}
    lines = [*(f"y{i} = {i} + {' + '.join(inputs)}" for i in range(41)), "f = y0 > 0"]
    plots = titled(run(lines, inputs, 100))
    for plot in (plots["y40: drivers"], plots["f: drivers of the margin"]):
        assert plot.x_label == "first-order contribution"
        assert plot.layers[0].heights == pytest.approx(range(50, 42, -1))


def test_the_threshold_says_whether_a_tie_counts(run):
    plots = titled(run("a = N >= 3; b = N > 3", {"N": "poisson(3)"}, 1000))
    assert plots["a: margin"].layers[1].label == "a is true at or left of this line"
    assert plots["b: margin"].layers[1].label == "b is true left of this line"


def test_a_margin_whose_sign_does_not_tell_the_condition_is_not_shown(run):
    assert "f: margin" not in titled(run("f = where(X > 0, X > 1, X < -1)", NORMAL))


def test_a_later_output_counts_a_risk_that_the_first_trials_miss(run):
    lines = [*(f"a{i} = X + {i}" for i in range(5)), "Y = X + 1000 * H"]
    report = run(lines, {**NORMAL, "H": "binomial(1, 2e-5)"}, 1_000_000)
    assert titled(report)["Y: drivers"].y_ticks == ("H", "X")
    assert titled(report)["Y: scatter"].note.startswith("The first 2,000 trials. Later ones reach 1,00")


def test_a_long_run_has_its_density_behind_the_scatter(run):
    inputs = {**NORMAL, "Z": "normal(0, 1)"}
    assert isinstance(titled(run("Y = 3*X + Z", inputs, 5000))["Y: scatter"].layers[0], Scatter)
    image, _ = titled(run("Y = 3*X + Z", inputs, 1_000_000))["Y: scatter"].layers
    assert isinstance(image, Image)
    counts, (left, right, bottom, top) = np.nan_to_num(image.values.astype(float)) ** 3, image.extent
    x, y = np.meshgrid(
        np.linspace(left, right, 2 * counts.shape[1] + 1)[1::2],
        np.linspace(bottom, top, 2 * len(counts) + 1)[1::2],
    )
    assert counts.sum() > 0.99 * FIRST_DRAWS
    # X Y has a mean of 3 and an sd of sqrt(19).
    assert np.average(x * y, weights=counts) == pytest.approx(3, abs=4 * math.sqrt(19 / FIRST_DRAWS))


def test_fifty_outputs_have_small_plots(run):
    report = run([f"y{i} = X * {i + 1} + Z" for i in range(50)], {**NORMAL, "Z": "uniform(0, 1)"})
    assert len(report.plots) == 300
    assert len(archive.to_bytes(report.plots)) < 50 * 60_000
