import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mcstudio
from mcstudio.api import InputError, Scatter
from mcstudio.engine.loop import Loop, run_to_end
from mcstudio.engine.stopping import progress
from mcstudio.engine.workers import Threads
from mcstudio.storage.draws_export import export_draws
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.eigen import Eigen, paper_pass, published
from mcstudio_plugins.estimators.eigen.eigenpairs import ScaledMatrix
from mcstudio_plugins.estimators.eigen.paper_pass import PaperPass

PAPER = np.array(Eigen.example["matrix"])
PAPER_VALUES = np.array([-2.5241972, -1.13954279, 4.66373999])
#: Of the published method on the paper's example, from 3,000 repeats of an independent program.
PAPER_SPREAD, SPREAD_REPEATS = np.array([0.115, 0.178, 0.212]), 3000
METHODS = ("sequential", "published")


def study(matrix, method="sequential", *, seed=1, stop=None, samplers=None, **parameters):
    return {
        "estimator": "eigen",
        "seed": seed,
        "stop": stop or {},
        "samplers": samplers or {},
        "parameters": {"matrix": matrix, "method": method, **parameters},
    }


def run(*arguments, **settings):
    return mcstudio.run(study(*arguments, **settings), workers=1, history=False)


def values_of(report):
    return np.array([estimate.value for estimate in report.estimates.values()])


def holds(report, truth):
    return all(e.low <= true <= e.high for e, true in zip(report.estimates.values(), truth, strict=True))


def random_symmetric(size):
    half = np.random.default_rng(size).normal(size=(size, size))
    return half + half.T


def with_spectrum(values):
    turn = np.linalg.qr(random_symmetric(len(values))).Q
    matrix = turn * values @ turn.T
    return (matrix + matrix.T) / 2


@pytest.mark.parametrize("scale", [1e-300, 1e-6, 1, 1e12, 1e300])
def test_the_papers_example_at_any_scale(scale):
    report = run(PAPER * scale)
    assert values_of(report) / scale == pytest.approx(PAPER_VALUES, abs=1e-8)
    assert all(e.guaranteed and e.half_width < 1e-13 * scale for e in report.estimates.values())
    printed = [[0.83937, 0.28154, -0.46497], [-0.38262, 0.91362, -0.1375], [0.38609, 0.29332, 0.87458]]
    assert report.tables["eigenvectors"].rows == pytest.approx(np.array(printed), abs=1e-5)
    assert not report.warnings


@pytest.mark.parametrize(
    "matrix",
    [
        random_symmetric(2),
        random_symmetric(51),
        with_spectrum(np.repeat([-1.0, 0, 1], 10)),
        with_spectrum(np.logspace(-16, 0, 30)),
        np.ones((20, 20)),
        np.eye(10) + 1e-12 * random_symmetric(10),
        pytest.param(random_symmetric(200), marks=pytest.mark.slow),
        pytest.param(random_symmetric(1000), marks=pytest.mark.slow),
    ],
)
def test_sequential_finds_every_pair(matrix):
    report, truth = run(matrix), np.linalg.eigvalsh(matrix)
    values, vectors = values_of(report), report.tables["eigenvectors"].rows
    allowed = 1e-12 * np.abs(truth).max()
    assert np.abs(values - truth).max() < allowed and holds(report, truth)
    assert np.abs(vectors @ matrix - values[:, None] * vectors).max() < allowed
    assert np.abs(vectors @ vectors.T - np.eye(len(matrix))).max() < 1e-13
    assert (vectors.max(axis=1) >= -vectors.min(axis=1) * (1 - 1e-5)).all()


@pytest.mark.parametrize("diagonal", [[0.0], [-7.3], [0, 0, 0], [1, 1, 1, 1], [0.3, -1e9, 1e-9]])
def test_diagonal_matrices_are_exact(diagonal):
    assert values_of(run(np.diag(diagonal))).tolist() == sorted(diagonal)


@pytest.mark.parametrize(
    ("file", "least", "largest"),
    [
        ("LFAT5.mtx", 0.1499189349, 21452186.66),
        ("karate.mtx", -4.487229194, 6.725697728),
        ("full_symmetric.mtx", -19.61393971, 71.09700554),
        ("lund_a.mtx", 80.03510931, 223854064.4),
        ("mtcars_cor_R.csv", 0.09035093411, 4.037939558),
        ("stocks_cov.csv", 2.080563051e-6, 3.988370245),
        ("wheaton_cov_lower.txt", 2.685038442, 457.1028805),
    ],
)
def test_public_matrices(public_data, file, least, largest):
    assert values_of(run(public_data / file))[[0, -1]] == pytest.approx([least, largest], rel=1e-8)


def eigenvalues_below(matrix, bound):
    """Exactly: the sign changes in the characteristic polynomial of bound I - A count its positive roots."""
    size = len(matrix)
    identity = np.eye(size, dtype=object)
    shifted = Fraction(bound) * identity - np.array([[Fraction(x) for x in row] for row in matrix])
    coefficients, power = [1], identity
    for order in range(1, size + 1):
        power = shifted @ power
        coefficients.append(-power.trace() / order)
        power = power + coefficients[-1] * identity
    signs = [coefficient > 0 for coefficient in coefficients if coefficient]
    return sum(a != b for a, b in itertools.pairwise(signs))


def exactly_bounded(matrix, estimates):
    size = len(matrix)
    return all(
        eigenvalues_below(matrix, e.low) <= rank and eigenvalues_below(-matrix, -e.high) < size - rank
        for rank, e in enumerate(estimates)
    )


@given(
    st.integers(1, 4).flatmap(lambda size: arrays(float, (size, size), elements=st.floats(-4, 4))),
    st.sampled_from([1e-300, 1e-20, 1, 1e20, 1e300]),
    st.sampled_from(METHODS),
    st.sampled_from([1, 2, 100]),
    st.sampled_from([{}, {"samples": 1}, {"samples": 2500}]),
)
def test_bounds_hold_in_exact_arithmetic(half, scale, method, directions, stop):
    matrix = (half + half.T) * scale
    report = run(matrix, method, directions=directions, stop=stop)
    assert exactly_bounded(matrix, report.estimates.values())


def test_the_exact_check_fails_a_bound_without_an_allowance_for_rounding():
    bare = [e.replace(low=e.value, high=e.value) for e in run(PAPER).estimates.values()]
    assert not exactly_bounded(PAPER, bare)


@pytest.mark.parametrize("method", METHODS)
def test_no_estimate_comes_from_lapack(monkeypatch, method):
    honest = values_of(run(PAPER, method))
    monkeypatch.setattr(np.linalg, "eigvalsh", lambda matrix: np.zeros(len(matrix)))
    monkeypatch.delattr(np.linalg, "eigh")
    assert (values_of(run(PAPER, method)) == honest).all()


def literal_pass(matrix, normals, directions, divisor):
    """Section 2 of the paper with no shortcut: explicit rotations, and sum (4) over every vector."""
    size = len(matrix)
    shift = max(np.abs(row).sum() - abs(row[i]) - row[i] for i, row in enumerate(matrix)) + 1
    found, values = [], []
    for stage in range(size - 1):
        basis = list(found)
        for axis in np.eye(size):
            rest = axis - sum((axis @ b) * b for b in basis)
            if np.linalg.norm(rest) > 1e-6:
                basis.append(rest / np.linalg.norm(rest))
        rotation = np.array(basis)[stage:]
        tried = directions @ rotation.T
        tried[np.linalg.norm(tried, axis=1) < 1e-6] = np.eye(size - stage)[0]
        tried /= np.linalg.norm(tried, axis=1, keepdims=True)
        sums = ((tried @ rotation @ normals.T) ** 2).sum(axis=1)
        found.append(tried[sums.argmin()] @ rotation)
        values.append(sums.min() / divisor)
        directions = tried @ rotation
    return np.sort([*values, matrix.trace() + size * shift - sum(values)]) - shift


@pytest.mark.parametrize(("size", "count"), [(2, 1200), (3, 1000), (7, 300)])
@pytest.mark.parametrize("quick_pass", [paper_pass.QUICK_PASS, 0])
@pytest.mark.parametrize("variance", ["biased", "unbiased"])
def test_published_is_the_paper_step_for_step(tmp_path, monkeypatch, size, count, variance, quick_pass):
    monkeypatch.setattr(paper_pass, "QUICK_PASS", quick_pass)
    matrix = random_symmetric(size)
    job = prepare(study(matrix, "published", stop={"samples": count}, variance=variance))
    *_, last = Loop(job, Threads(1))
    export_draws(tmp_path / "draws.csv", job, count)
    normals = np.loadtxt(tmp_path / "draws.csv", delimiter=",", skiprows=1)
    assert normals.shape == (count, size)
    expected = literal_pass(matrix, normals, last.state.directions.T, count - (variance == "unbiased"))
    report = run_to_end(job, Threads(1), history=False)
    assert report.samples == count
    assert values_of(report) == pytest.approx(expected, abs=1e-7)


def has_the_papers_spread(samplers, repeats=300):
    job = prepare(study(PAPER, "published", samplers=samplers))
    found = [values_of(run_to_end(job.replace(seed=n), Threads(1), history=False)) for n in range(repeats)]
    # A standard deviation of n near-normal values has a relative error of 1 / sqrt(2n).
    allowed = 4.5 * math.sqrt(1 / (2 * repeats) + 1 / (2 * SPREAD_REPEATS))
    return np.abs(np.std(found, axis=0, ddof=1) / PAPER_SPREAD - 1).max() < allowed


@pytest.mark.parametrize("normal", ["clt", "box-muller", "butcher-1"])
@pytest.mark.parametrize("sphere", ["spherical-published", "rejection"])
def test_published_spread_for_the_papers_sampler_pairs(normal, sphere):
    assert has_the_papers_spread({"normal": normal, "sphere": sphere})


def test_the_spread_check_fails_half_as_many_vectors(monkeypatch):
    monkeypatch.setattr(published.PublishedMethod, "default_stop", lambda self: published.Stop(samples=500))
    assert not has_the_papers_spread({})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("samplers", [{"normal": "clt"}, {"sphere": "spherical"}, {"uniform": "pcg64"}])
def test_the_chosen_samplers_are_used(method, samplers):
    stop = {"samples": 1000}
    chosen = run(PAPER, method, samplers=samplers, stop=stop)
    assert (values_of(chosen) != values_of(run(PAPER, method, stop=stop))).any()
    assert holds(chosen, PAPER_VALUES)


@pytest.mark.parametrize(
    ("matrix", "method", "stop"),
    [
        (random_symmetric(40), "sequential", {}),
        (PAPER, "published", {"samples": 1000}),
        (PAPER, "published", {"samples": 700}),
        (PAPER, "published", {"samples": 3_000_000}),
    ],
)
def test_same_bits_at_any_worker_count_watched_or_not(matrix, method, stop):
    watched = mcstudio.run(study(matrix, method, stop=stop), workers=3, history=True)
    assert (values_of(watched) == values_of(run(matrix, method, stop=stop))).all()


def test_published_warns_when_it_is_useless_or_cannot_improve():
    assert not run(PAPER, "published").warnings
    for matrix in (PAPER * 1e-6, random_symmetric(20)):
        assert "useless" in run(matrix, "published").warnings[0]
    (warning,) = run(PAPER, "published", directions=100, stop={"samples": 10**6}).warnings
    assert "number of directions" in warning


@pytest.mark.parametrize("count", [8, 16, 32, 100])
def test_published_is_not_called_useless_for_having_only_begun(count):
    for seed in range(20):
        begun = {**study(PAPER, "published", stop={"samples": count}), "seed": seed}
        assert not mcstudio.run(begun).warnings
    assert "useless" in run(PAPER * 1e-6, "published", stop={"samples": count}).warnings[0]


def test_a_faulty_normal_sampler_gets_a_warning_and_true_bounds(add_plugin):
    add_plugin(
        "wide",
        """
        from mcstudio.api import NormalSampler, hookimpl

        class Wide(NormalSampler):
            name = "wide"
            description = "Far too wide."

            def draw(self, count):
                return 20 * self.stream.uniform.draw(count) - 10

        @hookimpl
        def mcstudio_samplers():
            return [Wide]
        """,
    )
    report = run(PAPER, samplers={"normal": "wide"})
    assert "did not converge" in report.warnings[0] and holds(report, PAPER_VALUES)


def test_sequential_unfolds_and_ends_by_itself():
    job = prepare(study(PAPER))
    positions = list(Loop(job, Threads(1)))
    fractions = [progress(job, position) for position in positions]
    assert len(positions) > 15 and positions[0].samples < 10
    assert fractions == sorted(fractions) and fractions[-2] < fractions[-1] == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_slow_pass_can_be_stopped_and_no_report_repeats_it(method, monkeypatch):
    settings = {**study(random_symmetric(100), method), "stop": {"samples": 300}}
    minimise, checks = PaperPass.minimise, []

    def watched(self, covariance, directions, check_cancelled):
        checks.append(check_cancelled.__name__)
        return minimise(self, covariance, directions, check_cancelled)

    monkeypatch.setattr(PaperPass, "minimise", watched)
    mcstudio.run(settings, workers=1, plots=True)
    assert set(checks) == {"raise_if_cancelled"}


@pytest.mark.parametrize("method", METHODS)
def test_tables_carry_labels_residuals_and_errors(method):
    report = run({"values": PAPER, "labels": ["a", "b", "=c"]}, method)
    vectors, accuracy, values = report.tables["eigenvectors"], report.tables["accuracy"], values_of(report)
    assert vectors.columns == ("a", "b", "=c")
    columns = dict(zip(accuracy.columns, accuracy.rows.T, strict=True))
    residuals = np.linalg.norm(vectors.rows @ PAPER - values[:, None] * vectors.rows, axis=1)
    assert columns["residual"] == pytest.approx(residuals, abs=1e-14)
    assert columns["error"] == pytest.approx(values - PAPER_VALUES, abs=1e-8)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [1, 2, 3, 15])
def test_plots_at_any_size(method, size):
    plots = mcstudio.run(study(random_symmetric(size), method), plots=True).plots
    assert len(plots) == 5 + (size == 15)
    assert all(plot.layers and plot.x_label and plot.y_label for plot in plots[:5])
    cloud, directions = (next(x for x in plot.layers if isinstance(x, Scatter)) for plot in plots[2:4])
    assert len(cloud.x) == len(directions.values) == 1000


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        (study(random_symmetric(30), samplers={"sphere": "rejection"}), "samplers.sphere"),
        (study(PAPER, directions=10**9), "parameters.directions"),
        (study(np.full((3, 3), 1e308)), "parameters.matrix"),
        (study([[1, 2], [3, 4]]), "parameters.matrix"),
    ],
)
def test_hopeless_work_is_refused_before_running(settings, field):
    with pytest.raises(InputError) as refusal:
        prepare(settings)
    assert refusal.value.field == field


def test_vectors_that_are_not_a_basis_get_no_bound():
    assert ScaledMatrix(PAPER).eigenpairs(np.eye(3)[[0, 0, 1]]).bound == math.inf
