import math
import re

import pytest


def phasor(re, im, sd=0.02):
    return {"re": f"normal({re}, {sd})", "im": f"normal({im}, {sd})"}


def close(estimate, truth):
    """Within four standard errors, and the second-order terms that the truths here leave out."""
    return abs(estimate.value - truth) <= 2 * estimate.half_width + 1e-3


SD = math.degrees(0.02)


@pytest.mark.parametrize(
    ("formulas", "inputs", "mean", "sd"),
    [
        ("Y = degrees(atan2(im, re))", phasor(-1, 0.01), 180 - math.degrees(math.atan(0.01)), SD),
        ("Y = atan2(im, re)", phasor(-1, 0), math.pi, 0.02),
        ("Y = 90 - a * 180 / pi; a = atan2(im, re)", phasor(-1, -0.01), 270 - math.degrees(0.01), SD),
        ("Y = degrees(atan2(im, re))", phasor(-1, 0.08), 180 - math.degrees(math.atan(0.08)), SD / 1.0032),
        ("Y = where(a < 0, a + 360, a); a = degrees(atan2(im, re))", phasor(1, 0), 0, SD),
        ("Y = degrees(atan(im / re))", phasor(0.01, 1), 90 - math.degrees(0.01), SD),
        (
            "Y = atan2(im, re) - atan2(1, 1) + Z",
            {**phasor(-1, 0), "Z": "normal(0, 0.015)"},
            0.75 * math.pi,
            0.025,
        ),
        ("Y = mod(H + 180, 360) - 180", {"H": "normal(179, 2)"}, 179, 2),
        ("Y = H - 360 * floor(H / 360)", {"H": "normal(1, 2)"}, 1, 2),
        ("Y = H - 360 * round(H / 360)", {"H": "normal(173, 2)"}, 173, 2),
        ("Y = where(H > 180, H - 360, H)", {"H": "normal(179, 2)"}, 179, 2),
        ("Y = 2 + degrees(a); a = H - 6.2832 * (H >= 6.2832)", {"H": "normal(6.27, 0.02)"}, 361.2445, SD),
        ("Y = atan(im / re) + pi * (re < 0)", phasor(0.01, -1), math.atan(0.01) - math.pi / 2, 0.02),
        ("Y = degrees(atan(im / re)) + 180 * (re < 0) * sign(im)", phasor(-1, 0.01), 180 - SD / 2, SD),
        ("Y = where(a < 0, a + 180, a); a = degrees(atan(im / re))", phasor(1, 0), 0, SD),
        ("Y = sign(im) * acos(re / sqrt(re^2 + im^2))", phasor(-1, 0.01), math.pi - 0.01, 0.02),
        ("Y = mod(T, 360)", {"T": "triangular(345, 345, 645)"}, 85, 300 / 18**0.5),
        ("Y = 2 * atan(tan(A / 2))", {"A": "normal(3.1, 0.1)"}, 3.1, 0.1),
        ("Y = atan(2 * im * re^-1)", phasor(0, 0.5), math.pi / 2, 0.02),
    ],
)
def test_an_angle_across_its_cut_stays_together(run, formulas, inputs, mean, sd):
    report = run(formulas, inputs, 200_000)
    assert close(report.estimates["Y.mean"], mean) and close(report.estimates["Y.sd"], sd)
    assert report.notes[0].startswith("Y is an angle")
    assert "triangular" in str(inputs) or not any("Y is not valid" in note for note in report.notes)


def test_a_broad_angle_is_cut_opposite_its_mean(run):
    assert close(run("Y = atan2(im, re)", phasor(-1, 0, 0.6), 500_000).estimates["Y.mean"], math.pi)


@pytest.mark.parametrize(
    ("formulas", "inputs", "mean"),
    [
        ("Y = atan2(im, re)", phasor(0, 0, 1), 0),
        ("Y = atan2(im, re)", phasor(1, 0, 0.6), 0),
        ("Y = mod(X, 360)", {"X": "uniform(100, 820)"}, 180),
        ("Y = mod(X, 100)", {"X": "exponential(mean=5)"}, 5),
        ("Y = X - mod(X, 1)", {"X": "normal(3, 0.01)"}, 2.5),
        ("Y = where(X > 1000, X - 360, X)", {"X": "normal(1000, 2)"}, 820),
        ("Y = where(X > 180, X - 90, X)", {"X": "normal(180, 2)"}, 135),
        ("Y = X - 360 * floor(X / 360)", {"X": "uniform(100, 820)"}, 180),
        (
            "Y = atan(im / re) + pi * (re < 0)",
            {"re": "discrete([-1, 1])", "im": "normal(0, 0.02)"},
            math.pi / 2,
        ),
        ("Y = atan(X / Z)", {"X": "normal(0, 100)", "Z": "normal(1, 0.01)"}, 0),
        ("Y = mod(N, 7)", {"N": "discrete([6, 7])"}, 3),
        ("Y = atan2(im, re) < 0", phasor(-1, 0), 0.5),
        ("Y = degrees(atan2(im, re)) + 360 * N", {**phasor(1, 0), "N": "binomial(1, 0.5)"}, 180),
    ],
)
def test_other_outputs_are_left_as_written(run, formulas, inputs, mean):
    report = run(formulas, inputs)
    assert close(report.estimates["Y.mean"], mean)
    assert not any("angle" in note or "jumps" in note for note in report.notes)


def test_a_line_that_uses_an_angle_sees_it_as_written(run):
    assert close(run("Y = atan2(im, re); p = Y < 0", phasor(-1, 0)).estimates["p.mean"], 0.5)


@pytest.mark.parametrize(
    ("formula", "mean"),
    [
        ("where(T >= 24, T - 24, T)", 12),
        ("T - floor(T)", 0.5),
        ("mod(T, 6)", 3),
        ("12 - mod(T, 12)", 6),
        ("100000.3 + mod(T, 6)", 100003.3),
    ],
)
def test_a_wrap_that_need_not_be_an_angle_stays_as_written_with_advice_that_works(run, formula, mean):
    inputs = {"T": "normal(24, 0.05)"}
    report = run(f"Y = {formula}", inputs)
    assert close(report.estimates["Y.mean"], mean)
    assert not any("Use the Monte Carlo" in note for note in report.notes)
    joined = run(f"Y = {formula}; Z = {re.search('add a line for (.*).$', report.notes[0])[1]}", inputs)
    assert close(joined.estimates["Z.sd"], 0.05)
    assert not any(note.startswith("Z") for note in joined.notes)
