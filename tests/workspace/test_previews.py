"""A dragged number reruns the study on the same seed, and stores nothing."""

import pytest

import mcstudio
from mcstudio.storage import store
from mcstudio.workspace import exports, workspace
from tests.toys import bits


def study(mean, sd=1):
    parameters = {"formulas": "Y = 2*X", "inputs": {"X": f"normal({mean}, {sd})"}}
    return {"estimator": "model", "stop": {"samples": 5000}, "parameters": parameters}


def drag(desk, *studies):
    desk.begin_previews()
    for each in studies:
        desk.study.edit({"parameters": each["parameters"]})
        desk.preview()
        desk.poll()
    return desk.do(lambda: None)


@pytest.fixture
def first(desk):
    return desk.start(study(1))


def test_the_last_value_is_run_on_the_seed_in_view_beside_its_ghost(desk, first):
    report = drag(desk, *map(study, range(2, 30)))
    assert bits(report) == bits(mcstudio.run({**study(29), "seed": first.seed}))
    assert desk.ghost is first
    assert desk.result.is_preview and not desk.is_stale
    assert len(store.stored_runs()) == 1


def test_a_preview_can_be_exported_and_kept(desk, first, tmp_path):
    report = drag(desk, study(5))
    exports.export_tables(desk.result, tmp_path / "out")
    assert "Y.mean" in (tmp_path / "out" / "estimates.csv").read_text("utf-8-sig")
    assert bits(desk.do(desk.rerun)) == bits(report)
    assert not desk.result.is_preview and desk.ghost is None
    assert len(store.stored_runs()) == 2


def test_a_value_that_is_not_allowed_leaves_the_last_result_marked_as_stale(desk, first):
    assert drag(desk, study(1, sd=-1)) is first
    assert desk.is_stale and desk.message == ""


def test_a_long_run_is_not_stopped_for_a_preview(desk, monkeypatch):
    monkeypatch.setattr(workspace, "BRIEF_SECONDS", 0)
    endless = {**study(1), "stop": {"seconds": 600}}
    desk.start(endless, until=lambda: desk.result and desk.result.report.samples)
    desk.begin_previews()
    desk.study.edit({"parameters": study(2)["parameters"]})
    desk.preview()
    assert desk.state == "running" and not desk.awaits_preview
    assert "long run" in desk.message


def test_stop_and_run_each_end_a_preview_that_is_on_its_way(desk, first):
    desk.study.edit({"parameters": study(2)["parameters"]})
    desk.preview()
    assert desk.do(desk.stop) is first
    desk.study.edit({"parameters": study(3)["parameters"]})
    desk.preview()
    desk.do(desk.run)
    assert not desk.result.is_preview
