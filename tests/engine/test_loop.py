import pickle
import tracemalloc

import pytest

import mcstudio
from mcstudio.api import Schedule, Stop
from mcstudio.engine.loop import Loop
from mcstudio.engine.state import report_at
from mcstudio.engine.workers import Threads
from mcstudio.files import archive
from mcstudio.study import examples
from mcstudio.study.files import read_study
from mcstudio.study.job import prepare
from tests.toys import MEAN, bits


@pytest.fixture
def study(add_plugin):
    add_plugin("mean", MEAN)
    return {"estimator": "mean", "seed": 5}


def last(loop):
    *_, position = loop
    return position


@pytest.mark.parametrize("count", [1, 7, 8, 9, 1000, 123_457])
def test_a_count_is_met_exactly(study, count):
    assert mcstudio.run({**study, "stop": {"samples": count}}).samples == count


@pytest.mark.parametrize("stop", [{"samples": 1_000_003}, {"tolerance": 2e-3}])
def test_the_worker_count_changes_no_bit(study, stop):
    reports = [mcstudio.run({**study, "stop": stop}, workers=count) for count in (1, 2, 5)]
    assert bits(reports[0]) == bits(reports[1]) == bits(reports[2])
    assert bits(mcstudio.run({**study, "stop": stop, "seed": 6})) != bits(reports[0])


def test_a_tolerance_ends_the_run_soon_after_it_is_met(study):
    report = mcstudio.run({**study, "stop": {"tolerance": 0.01}})
    needed = (1.96 / 0.01) ** 2
    assert needed <= report.samples <= needed * (1 + Schedule().growth)


def test_an_untrusted_interval_never_meets_a_tolerance(study):
    stop = {"tolerance": 1.0, "samples": 5000}
    assert mcstudio.run({**study, "stop": stop}).samples == 8
    assert mcstudio.run({**study, "stop": stop, "parameters": {"trusted": False}}).samples == 5000


def test_a_time_rule_ends_the_run(study):
    report = mcstudio.run({**study, "stop": {"seconds": 0.05, "samples": 10**14}})
    assert report.seconds >= 0.05
    assert 0 < report.samples < 10**14


def test_a_continued_run_equals_one_that_was_never_interrupted(study):
    job = prepare({**study, "stop": {"samples": 1001}})
    longer = job.replace(stop=Stop(samples=5000))
    continued = last(Loop(longer, Threads(2), last(Loop(job, Threads(2)))))
    assert bits(report_at(longer, continued, "finished")) == bits(mcstudio.run(longer.study()))


def test_a_fresh_seed_is_reported_and_repeats_the_run(study):
    first = mcstudio.run({"estimator": "mean", "stop": {"samples": 100}})
    assert bits(mcstudio.run({"estimator": "mean", "stop": {"samples": 100}, "seed": first.seed})) == bits(
        first
    )


def test_an_estimator_that_raises_is_named(study):
    with pytest.raises(mcstudio.RunError, match="The estimator mean raised ZeroDivisionError: as planned"):
        mcstudio.run({**study, "parameters": {"fail_after": 100_000}}, workers=2)


def test_memory_does_not_grow_with_the_sample_count():
    def peak(samples):
        tracemalloc.start()
        mcstudio.run({"estimator": "pi", "seed": 1, "stop": {"samples": samples}}, workers=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10**6)
    assert peak(2 * 10**9) < 2_000_000  # A bit for every hundred points would be more.


@pytest.mark.parametrize("name", examples.paths())
def test_every_example_goes_on_from_a_stored_position_to_the_same_bits(name, monkeypatch):
    monkeypatch.setattr(pickle, "dumps", None)
    job = prepare(read_study(examples.paths()[name]), examples.FOLDER)
    job = job.replace(stop=job.stop.model_copy(update={"samples": min(job.stop.samples or 10**9, 60_000)}))
    positions = list(Loop(job, Threads(1)))
    stored = archive.from_bytes(archive.to_bytes(positions[(len(positions) - 1) // 2]))
    resumed = [stored, *Loop(prepare(job.study()), Threads(2), stored)][-1]
    assert bits(report_at(job, resumed, "finished")) == bits(report_at(job, positions[-1], "finished"))


@pytest.mark.parametrize(
    ("schedule", "asked", "given"),
    [
        (Schedule(first=4, multiple=4), 9, 12),
        (Schedule(first=32, doubling=True), 33, 64),
        (Schedule(first=32, doubling=True), 128, 128),
        (Schedule(total=50, whole=True), 3, 50),
        (Schedule(total=50), 70, 50),
    ],
)
def test_counts_are_rounded_up_to_what_a_design_or_round_needs(schedule, asked, given):
    assert schedule.round_up(asked) == given
