"""These need the package to be installed, as a user would have it."""

import math

import numpy as np
import pytest

import mcstudio
from mcstudio.testing import assert_sampler_ok

STUDY = {"estimator": "buffon", "seed": 1, "stop": {"samples": 5000}}


def test_polar_passes_the_sampler_lab():
    assert_sampler_ok("normal/polar")


def test_buffon_intervals_hold_the_truth_for_short_and_long_needles():
    repeats = 300
    rows = mcstudio.compare(STUDY, {"parameters.length": [0.2, 1.0]}, repeats).to_json()["rows"]
    assert len(rows) == 4
    for row in rows:
        assert row["coverage"] == pytest.approx(0.95, abs=4 * math.sqrt(0.95 * 0.05 / repeats))


def test_buffon_draws_each_needle_at_its_length():
    report = mcstudio.run({**STUDY, "stop": {"samples": 50}, "parameters": {"length": 0.5}}, plots=True)
    *_, misses, crosses = report.plots[0].layers
    assert len(misses.x) + len(crosses.x) == 3 * 50
    assert len(crosses.x) / 3 / 50 == pytest.approx(report.estimates["crossing"].value)
    assert np.hypot(crosses.x[::3] - crosses.x[1::3], crosses.y[::3] - crosses.y[1::3]) == pytest.approx(0.5)


def test_buffon_does_not_trust_a_run_without_a_crossing():
    report = mcstudio.run({**STUDY, "stop": {"samples": 10}, "parameters": {"length": 1e-9}})
    assert not report.estimates["pi"].trusted
    assert report.warnings
