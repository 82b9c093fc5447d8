"""Watching a method that ends by itself."""

import pytest

from mcstudio.engine.loop import Loop
from mcstudio.engine.pace import WATCH_SECONDS, watch_delay
from mcstudio.engine.workers import Threads
from mcstudio.study.job import prepare

BOWL = {"formula": "(x - 1)^2 + y^2", "bounds": {"x": [-5, 5], "y": [-3, 4]}}


@pytest.mark.parametrize(("extra", "stop"), [({}, {}), ({"target": 1e-6}, {"samples": 10**9})])
def test_a_run_that_ends_by_itself_lasts_long_enough_to_be_watched(extra, stop):
    job = prepare({"estimator": "optimise", "seed": 1, "parameters": BOWL | extra, "stop": stop})
    seconds = 0.0
    for state in Loop(job, Threads(1)):
        seconds += max(watch_delay(job, None, state.replace(seconds=seconds)), 0)
    assert 1 < seconds <= WATCH_SECONDS
