"""What a run shows before its first batch, and what a tiny run is spared."""

import threading
import time

import numpy as np
import pytest

import mcstudio
from mcstudio.engine.run import Run
from mcstudio.engine.workers import Threads
from mcstudio.study.job import prepare
from tests.plugins.estimator_checks import with_steps

SPECTRUM = {
    "estimator": "spectrum",
    "seed": 1,
    "parameters": {"matrix": {"preset": "grid", "shape": [40, 40]}},
}


def test_the_pilot_is_shown_until_the_first_batch_and_is_no_result():
    job, released = prepare(SPECTRUM), threading.Event()
    held = with_steps(job, draw=lambda *arguments: released.wait(60) and job.estimator.draw(*arguments))
    run, deadline = Run(held, lambda: Threads(1), live=True), time.monotonic() + 120
    while not (report := run.report).plots:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert report.answers[0].text.startswith("Preparing") and not report.estimates
    (curve,) = report.plots[0].layers
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(1, abs=0.01)
    run.stop()
    assert run.wait(60) and not (run.report.answers or run.report.plots)
    released.set()


def test_tiny_runs_are_not_put_into_words():
    study = {"estimator": "eigen", "seed": 1, "parameters": {"matrix": [[2, 1], [1, 2]]}}
    assert mcstudio.run(study).answers and not mcstudio.run(study, history=False).answers
