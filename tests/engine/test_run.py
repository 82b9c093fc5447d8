import threading
import time
from types import SimpleNamespace

import pytest

import mcstudio
from mcstudio.engine.pace import WATCH_SECONDS, Pace, watch_delay
from mcstudio.engine.run import Run
from mcstudio.engine.state import RunState
from mcstudio.engine.workers import Threads
from mcstudio.plugin_host import registry
from mcstudio.study.job import prepare
from tests.toys import MEAN, bits, normal_sampler

PATIENCE = 60


@pytest.fixture
def study(add_plugin):
    add_plugin("mean", MEAN)
    return {"estimator": "mean", "seed": 5, "stop": {"samples": 200_000}}


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_stepping_pausing_and_pace_change_no_bit(study):
    run = Run(prepare(study), Threads, pace=Pace.STEP, live=True)
    for batches in (1, 2, 3):
        wait_until(
            lambda batches=batches: run.report.status == "paused" and run.report.samples == 8 * batches
        )
        assert run.state.batches == batches
        run.step()
    run.set_pace(Pace.WATCH)
    run.resume()
    wait_until(lambda: run.state.batches > 6)
    run.pause()
    paused_at = run.state
    time.sleep(0.2)
    assert run.state is paused_at
    run.set_pace(Pace.FULL)
    run.resume()
    assert run.wait(PATIENCE)
    assert run.report.status == "finished"
    assert bits(run.report) == bits(mcstudio.run(study))


def test_stop_keeps_the_result_so_far_and_leaves_no_thread(study):
    before = set(threading.enumerate())
    run = Run(prepare({**study, "stop": {"samples": 10**14}}), Threads)
    wait_until(lambda: run.state is not None and run.state.samples > 10**6)
    run.stop()
    assert run.wait(PATIENCE)
    assert run.report.status == "stopped"
    assert bits(run.report) == bits(mcstudio.run({**study, "stop": {"samples": run.report.samples}}))
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_stop_does_not_wait_for_a_sampler_that_hangs(study, add_plugin):
    add_plugin("hangs", normal_sampler("hangs", "self.entered.set(); self.released.wait()"))
    sampler = registry.current().sampler("normal", "hangs")
    sampler.entered, sampler.released = threading.Event(), threading.Event()
    run = Run(prepare({**study, "samplers": {"normal": "hangs"}}), Threads)
    try:
        assert sampler.entered.wait(PATIENCE)
        run.stop()
        assert run.wait(PATIENCE)
    finally:
        sampler.released.set()
    assert (run.report.status, run.report.samples) == ("stopped", 0)


def test_a_failure_is_a_report_with_the_result_before_it(study):
    run = Run(prepare({**study, "parameters": {"fail_after": 1000}}), Threads)
    assert run.wait(PATIENCE)
    assert run.report.status == "failed"
    assert "as planned" in run.report.error
    assert run.report.samples >= 1000


def test_a_checkpoint_that_cannot_be_written_is_a_warning(study):
    def save(*_):
        raise OSError("The disk is full.")

    run = Run(prepare(study), Threads, writer=SimpleNamespace(save=save, close=bool))
    assert run.wait(PATIENCE)
    assert run.report.status == "finished"
    assert run.report.warnings == ("The run could not be saved. The disk is full.",)


def test_watching_slows_a_short_run_and_not_a_long_one(study):
    state = RunState(None, batches=10, samples=100, round_samples=100)
    short, long = (prepare({**study, "stop": {"samples": count}}) for count in (1000, 10**11))
    assert watch_delay(short, None, state) > 0.1
    assert watch_delay(long, None, state) < 1e-3
    assert watch_delay(short, None, state.replace(seconds=WATCH_SECONDS)) == 0
