"""Chosen percentiles and outputs, and limits."""

import math
from statistics import NormalDist

import numpy as np
import pytest

import mcstudio
from mcstudio.api import InputError, Rule

NORMAL = NormalDist(10, 2)
X = {"X": "normal(10, 2)"}


def holds(estimate, truth):
    """At twice the 95% interval, which misses one time in 10,000."""
    return 2 * estimate.low - estimate.value <= truth <= 2 * estimate.high - estimate.value


@pytest.mark.parametrize("design", ["random", "sobol", "antithetic"])
def test_percentiles_shares_and_cpk_hold_their_true_values(run, design):
    outputs = {"Y": {"low_limit": 4, "high_limit": 15}}
    report = run("Y = X", X, 65_536, design, percentiles=[10, 50, 99.5], outputs=outputs)
    below, above = NORMAL.cdf(4), 1 - NORMAL.cdf(15)
    truths = {f"p{each}": NORMAL.inv_cdf(each / 100) for each in (10, 50, 99.5)}
    truths |= {"below": below, "above": above, "outside": below + above, "cpk": 5 / 6}
    for key, truth in truths.items():
        assert holds(report.estimates[f"Y.{key}"], truth), key
    assert report.answers[0].text.startswith("Y: P10 7.4") and ", P99.5 15." in report.answers[0].text
    assert report.answers[1].text.endswith("Cpk 0.83") and "normal" not in report.answers[1].detail
    labels = [layer.label for layer in report.plots[0].layers if isinstance(layer, Rule)]
    assert labels[0] == "P10, P50, P99.5" and labels[-1].startswith("high limit: 0.6")


def test_the_share_outside_is_a_count_and_cpk_has_bissells_interval(run):
    report = run("Y = X", {"X": "binomial(10, 0.5)"}, 5000, outputs={"Y": {"high_limit": 7}})
    assert holds(report.estimates["Y.outside"], 56 / 1024)  # A value at the limit is within it.
    report = run("Y = X", X, outputs={"Y": {"low_limit": -2}})
    outside, cpk = report.estimates["Y.outside"], report.estimates["Y.cpk"]
    assert (outside.value, outside.low) == (0, 0) and outside.high == pytest.approx(3.69e-5, rel=0.01)
    assert cpk.half_width == pytest.approx(1.96 * math.sqrt((1 / 9 + 2**2 / 2) / 1e5), rel=0.05)
    assert "37 ppm" in report.answers[-1].detail


@pytest.mark.parametrize(("given", "word"), [("exponential(mean=1)", "far from normal"), ("t(2)", "no Cpk")])
def test_cpk_is_qualified_where_it_would_mislead(run, given, word):
    assert word in run("Y = X", {"X": given}, outputs={"Y": {"high_limit": 5}}).answers[-1].detail


def test_only_the_chosen_outputs_are_reported_in_their_order(run, draws):
    text, outputs = "a = 2*X\nb = a + 1\nY = b^2\nbig = Y > 400", {"b": {}, "X": {}, "big": {}}
    report, whole = run(text, X, 3000, outputs=outputs), run(text, X, 3000)
    assert [answer.output for answer in report.answers] == ["b", "X", "big"]
    assert {plot.output for plot in report.plots} == set(outputs)
    assert report.estimates["b.sd"].value == whole.estimates["b.sd"].value
    assert report.estimates["X.sd"].value == pytest.approx(whole.estimates["a.sd"].value / 2)
    columns = draws(text, X, 10, outputs=outputs)
    assert list(columns) == ["X", "b", "big"] and np.allclose(columns["b"], 2 * columns["X"] + 1)


@pytest.mark.parametrize(
    ("parameters", "field", "words"),
    [
        ({"outputs": {"totl": {}}}, "outputs.totl", "total"),
        ({"outputs": {"big": {"low_limit": 0}}}, "outputs.big", "condition"),
        ({"outputs": {"total": {"low_limit": 2, "high_limit": 1}}}, "outputs.total.low_limit", "below"),
        ({"percentiles": [50, 100]}, "percentiles", "below 100"),
    ],
)
def test_bad_choices_name_their_field(study, parameters, field, words):
    with pytest.raises(InputError, match=words) as raised:
        mcstudio.run(study("total = X\nbig = X > 1", X, 10, **parameters))
    assert raised.value.field.endswith(field)
