"""The ranking of drivers, without Sobol indices."""

import math

import numpy as np
import pytest

import mcstudio

#: A share of the variance rests on 1,000 trials. Its terms have a relative sd below 3 where the share is a
#: fifth or more, so its root has a standard error below 3 / (2 sqrt(1000)). This is three of those.
ROUGHLY = 0.15


def bars(report):
    plot = next(plot for plot in report.plots if plot.title.endswith("drivers"))
    return dict(zip(plot.y_ticks, plot.layers[0].heights.tolist(), strict=True))


@pytest.mark.parametrize("design", ["random", "sobol"])
@pytest.mark.parametrize("seed", range(4))
def test_a_rare_risk_with_a_quarter_of_the_variance_is_ranked_first(study, seed, design):
    items = {f"c{i}": "normal(100, 10)" for i in range(39)}
    given = study(f"Y = {' + '.join(items)} + 1080*H", {**items, "H": "binomial(1, 0.001)"}, 1 << 18, design)
    found = bars(mcstudio.run({**given, "seed": seed}, workers=1, plots=True))
    assert next(iter(found)) == "H"
    assert found["H"] == pytest.approx(1080 * math.sqrt(0.001 * 0.999), rel=ROUGHLY)


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (1e9, 1), (0, 1e200), (0, 1e-200)])
def test_inputs_that_act_only_in_a_rare_event_are_seen(run, shift, scale):
    inputs = {"X": "normal(0, 1)", "H": "binomial(1, 0.0002)", "C": "normal(0, 100)"}
    found = bars(run(f"Y = {shift} + {scale} * (X + H*C)", inputs, 4_000_000))
    expected = {"H": math.sqrt(2) * scale, "C": math.sqrt(2) * scale, "X": scale}
    assert found == pytest.approx(expected, rel=ROUGHLY, abs=0)


def test_close_inputs_are_ranked_exactly_in_a_sum_and_otherwise_with_error_bars(run):
    inputs = {f"x{i}": f"normal(0, {1 + i / 40})" for i in range(1, 41)}
    report = run([f"Y = {' + '.join(inputs)}", f"Z = {'^2 + '.join(inputs)}^2"], inputs, 20_000)
    linear, curved = (plot for plot in report.plots if plot.title.endswith("drivers"))
    assert linear.y_ticks == tuple(f"x{i}" for i in range(40, 32, -1))
    assert linear.layers[0].heights == pytest.approx(1 + np.arange(40, 32, -1) / 40, rel=0.005)
    assert linear.note == "The 8 largest of 40 inputs."
    assert "Order unsure" in curved.note
    exact = [math.sqrt(2) * (1 + int(name[1:]) / 40) ** 2 for name in curved.y_ticks]
    (found,) = curved.layers
    assert (abs(found.heights - exact) < found.high - found.low).all()  # Four standard errors.


def test_undefined_trials_are_passed_over(run):
    inputs = {"X": "normal(0, 1)", "H": "binomial(1, 0.0005)", "U": "uniform(-0.1, 1)"}
    found = bars(run("Y = X + 100*H + 0*log(U)", inputs, 1_000_000))
    assert found == pytest.approx({"H": math.sqrt(5), "X": 1, "U": 0}, rel=ROUGHLY)


@pytest.mark.parametrize("paired", [True, False])
def test_inputs_that_cancel_are_held_to_what_they_do_together(run, paired):
    common, own = np.random.default_rng(1).normal(size=(2, 500))
    table = {"a": (10 * common).tolist(), "b": (10 * common + own).tolist()}
    if paired:
        inputs, more = {name: {"data": table, "column": name, "paired": True} for name in table}, {}
    else:
        inputs, more = dict.fromkeys(table, "normal(0, 10)"), {"correlations": [["a", "b", 0.995]]}
    found = bars(run("Y = a - b + Z", {**inputs, "Z": "normal(0, 2)"}, **more))
    assert found == pytest.approx({"Z": 2, "a": 1, "b": 1}, rel=ROUGHLY)


@pytest.mark.parametrize("seed", range(8))
def test_a_heavy_tailed_input_causes_nearly_all_of_the_sd_and_no_more(study, seed):
    given = study("Y = T + Z", {"T": "t(2)", "Z": "normal(0, 0.1)"}, 20_000)
    report = mcstudio.run({**given, "seed": seed}, workers=1, plots=True)
    assert 1 - ROUGHLY < bars(report)["T"] / report.estimates["Y.sd"].value <= 1
