import math
import tracemalloc
from importlib import resources

import numpy as np
import pytest

import mcstudio
from mcstudio.api import Batch, InputError, Scatter
from mcstudio.stats.head import PLOTTED_POINTS
from mcstudio.study.job import prepare
from tests.plugins.sampling import PLAIN_NUMPY_PLUGIN, SIGMAS, UNIFORMS

DESIGNS = ("random", "antithetic", "latin-hypercube", "sobol", "halton")
#: The standard deviation of four times a hit.
SPREAD = math.sqrt(math.pi * (4 - math.pi))


def study(samples, table_at=(), **samplers):
    stop = {"samples": samples} if samples else {}
    return {
        "estimator": "pi",
        "seed": 1,
        "stop": stop,
        "samplers": samplers,
        "parameters": {"table_at": table_at},
    }


def pi_of(*arguments, **samplers):
    return mcstudio.run(study(*arguments, **samplers)).estimates["pi"]


@pytest.mark.parametrize("source", [*UNIFORMS, "plain"])
def test_the_estimate_and_its_standard_error_over_every_source(source, add_plugin):
    add_plugin("plain", PLAIN_NUMPY_PLUGIN)
    estimate = pi_of(10**6, uniform=source)
    assert abs(estimate.value - math.pi) < SIGMAS * SPREAD / 1000
    assert estimate.stderr == pytest.approx(SPREAD / 1000, rel=0.01)
    assert estimate.low < estimate.value < estimate.high


def test_the_estimate_comes_from_the_points_so_a_bad_source_shows(add_plugin):
    add_plugin("plain", PLAIN_NUMPY_PLUGIN.replace("random(count)", "random(count) ** 1.02"))
    assert pi_of(10**6, uniform="plain").value - math.pi > SIGMAS * SPREAD / 1000


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_finds_pi(design):
    estimate = pi_of(2**21, design=design)
    # Three half-widths of a t interval on 16 or more replicates: missed about once in 100,000.
    assert abs(estimate.value - math.pi) < 3 * estimate.half_width
    if design in ("sobol", "halton"):
        assert estimate.stderr < SPREAD / 2**10.5 / 5


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("source", ["sfc64", "pcg64"])
def test_raw_draws_are_the_points_that_were_counted(design, source):
    job = prepare(study(1, design=design, uniform=source))
    size, draws = 2**17 + (777 if design == "random" else 0), []
    quiet, exported = (
        job.estimator.draw(None, Batch(size, 2**17, job.stream(0), job.stream(1), sink))
        for sink in (None, draws)
    )
    x, y, hit = np.concatenate(draws).T
    assert len(x) == size
    assert np.array_equal(hit, np.hypot(x, y) <= 1)
    assert hit.sum() == quiet.hits.sum() == exported.hits.sum()


@pytest.mark.parametrize(
    ("design", "counts"), [("random", [1, 100, 1000, 30_001, 300_000]), ("sobol", [64, 4096, 2**17])]
)
def test_a_table_row_is_the_run_stopped_at_that_count(design, counts):
    report = mcstudio.run(study(None, counts[::-1], design=design))
    assert report.samples == counts[-1]
    for count, (points, value, error) in zip(counts, report.tables["errors"].rows, strict=True):
        assert points == count
        assert value == pytest.approx(pi_of(count, design=design).value, rel=1e-14)
        assert error == abs(value - math.pi) / math.pi


def test_a_table_lists_only_the_counts_reached():
    report = mcstudio.run(study(500, [100, 1000]))
    assert [row[0] for row in report.tables["errors"].rows] == [100]
    assert "1,000 points" in report.notes[-1]


@pytest.mark.parametrize("counts", [[0], [-5], [1.5], ["many"], list(range(1, 200))])
def test_bad_table_counts_are_refused(counts):
    with pytest.raises(InputError, match="table_at"):
        prepare(study(100, counts))


def test_the_primers_example_gives_its_table():
    report = mcstudio.run(resources.files("mcstudio_resources") / "examples" / "pi-primer.toml")
    counts, _, errors = np.transpose(report.tables["errors"].rows)
    assert counts.tolist() == [100, 1000, 5000, 10_000, 20_000, 30_000, 50_000]
    assert (errors * math.pi < SIGMAS * SPREAD / counts**0.5).all()


def test_one_point_is_not_trusted():
    report = mcstudio.run(study(1))
    assert not report.estimates["pi"].trusted
    assert report.estimates["pi"].low < math.pi < report.estimates["pi"].high
    assert report.warnings


@pytest.mark.parametrize("design", ["random", "sobol"])
@pytest.mark.parametrize("count", [64, 2**17])
def test_plots_show_a_capped_scatter_split_by_the_arc(design, count):
    scatter, convergence, error = mcstudio.run(study(count, design=design), plots=True).plots
    hits, misses = (layer for layer in scatter.layers if isinstance(layer, Scatter))
    assert len(hits.x) + len(misses.x) == min(count // (16 if design == "sobol" else 1), PLOTTED_POINTS)
    assert np.hypot(hits.x, hits.y).max() <= 1 < np.hypot(misses.x, misses.y).min()
    assert convergence.log_x and error.log_x and error.log_y


@pytest.mark.parametrize("count", [3 * 10**8, pytest.param(10**10, marks=pytest.mark.slow)])
def test_memory_is_flat(count):
    pi_of(10_000)  # Loading kernels is not the run's memory.
    tracemalloc.start()
    try:
        estimate = pi_of(count)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2_000_000
    assert abs(estimate.value - math.pi) < SIGMAS * SPREAD / count**0.5


def test_a_design_shows_one_randomisation_under_its_own_name():
    plot = mcstudio.run(study(16 * 256, design="sobol"), plots=True).plots[0]
    x, y = np.hstack([(layer.x, layer.y) for layer in plot.layers if isinstance(layer, Scatter)])
    assert (np.histogram2d(x, y, 16, [(0, 1), (0, 1)])[0] == 1).all()
    assert plot.title.startswith("Sobol points")
    assert mcstudio.run(study(64, design="halton"), plots=True).plots[0].title.startswith("Halton points")


def test_a_long_run_fills_in_the_quarter_circle():
    report = mcstudio.run(study(10**8), plots=True)
    counts = np.nan_to_num(report.plots[0].layers[0].values) ** 3
    assert counts.sum() > 50_000 and counts[:40, :40].all() and not counts[50:, 50:].any()
    assert report.answers[0].text.startswith("π = 3.14")
