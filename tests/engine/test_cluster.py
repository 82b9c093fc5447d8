import os
import signal
import socket
from unittest import mock

import pytest

import mcstudio
from mcstudio.engine import cluster as cluster_module
from mcstudio.engine.loop import Loop
from mcstudio.engine.state import report_at
from mcstudio.engine.workers import workers_for
from mcstudio.study.job import prepare
from tests.toys import MEAN, bits

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def worker_plugins(tmp_path_factory):
    return tmp_path_factory.mktemp("worker-plugins")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, worker_plugins):
    environment = {
        "MCSTUDIO_HOME": str(tmp_path_factory.mktemp("home")),
        "MCSTUDIO_PLUGIN_PATH": str(worker_plugins),
    }
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, env=environment, **options) as made:
        yield made


@pytest.fixture
def study(add_plugin, worker_plugins):
    (worker_plugins / "mean.py").write_bytes(add_plugin("mean", MEAN).read_bytes())
    return {"estimator": "mean", "seed": 3, "stop": {"samples": 30_000_000}}


def test_a_method_with_rounds_matches_threads(cluster):
    study = {"estimator": "eigen", "seed": 1, "parameters": {"matrix": [[2, 1, 0], [1, 3, 1], [0, 1, 5]]}}
    assert bits(mcstudio.run(study, cluster=cluster.scheduler_address)) == bits(mcstudio.run(study))


def test_a_worker_killed_in_mid_run_changes_no_bit(cluster, study):
    job = prepare(study)
    with workers_for(cluster=cluster.scheduler_address) as workers:
        for state in Loop(job, workers):
            if state.batches == 60:
                os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
    assert state.batches > 200
    assert bits(report_at(job, state, "finished")) == bits(mcstudio.run(study))


def test_a_plugin_that_differs_or_is_missing_on_the_workers_is_named(cluster, study, worker_plugins):
    (worker_plugins / "mean.py").write_text(MEAN + "# edited\n")
    with pytest.raises(mcstudio.RunError, match="estimator/mean is different"):
        mcstudio.run(study, cluster=cluster.scheduler_address)
    (worker_plugins / "mean.py").unlink()
    with pytest.raises(mcstudio.RunError, match=r"On the worker .* No plugin provides the estimator 'mean'"):
        mcstudio.run(study, cluster=cluster.scheduler_address)


def test_a_comparison_runs_on_the_cluster_to_the_same_figures(cluster, study, worker_plugins):
    def means(**where):
        result = mcstudio.compare(study, {"stop.samples": [50, 500]}, 3, **where)
        return [row["mean"] for row in result.to_json()["rows"]]

    assert means(cluster=cluster.scheduler_address) == means()
    (worker_plugins / "mean.py").unlink()
    with pytest.raises(mcstudio.RunError, match="On the worker"):
        means(cluster=cluster.scheduler_address)


def test_local_worker_processes_run_a_single_file_plugin(study):
    study["stop"] = {"tolerance": 5e-3}
    assert bits(mcstudio.run(study, cluster="local", workers=2)) == bits(mcstudio.run(study))


def test_an_address_without_a_host_is_refused_before_any_connection(monkeypatch):
    connecting = mock.Mock(side_effect=AssertionError("It tried to connect."))
    for name in ("Client", "LocalCluster"):
        monkeypatch.setattr(distributed, name, connecting)
    with pytest.raises(mcstudio.InputError, match="names no host") as refusal:
        mcstudio.run({"estimator": "pi"}, cluster="tcp://")
    assert refusal.value.field == "cluster"
    connecting.assert_not_called()


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:  # Bound but not listening, so nothing else can be there.
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(mcstudio.RunError, match=f"Could not reach a Dask scheduler at {address}"):
            mcstudio.run({"estimator": "pi"}, cluster=address)
