import os
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp

import mcstudio
from benchmarks.matrices import grid, grid_eigenvalues, membrane, membrane_eigenvalues, plate
from mcstudio.api import InputError, RunError
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.eigen.subspace import accuracy, method, ritz
from tests.plugins import estimator_checks as checks

SQUARE, CUBE = (36, 37), (11, 11, 11)


def study(matrix, stop=None, seed=1, **parameters):
    parameters = {"matrix": matrix, "method": "subspace", **parameters}
    return {"estimator": "eigen", "seed": seed, "parameters": parameters, "stop": stop or {}}


def columns(report):
    return np.array([(each.value, each.low, each.high) for each in report.estimates.values()]).T


def holds(report, spectrum, which="smallest"):
    """The closed forms are themselves rounded, by a few units in their last place."""
    values, lows, highs = columns(report)
    truth = spectrum[: len(values)] if which == "smallest" else spectrum[-len(values) :]
    slack = 8 * np.spacing(np.abs(truth))
    return bool(((lows - slack <= truth) & (truth <= highs + slack)).all())


def diagonal(values):
    return sp.diags_array(np.asarray(values, dtype=float), format="csr")


@pytest.fixture(params=["factor", "products"])
def route(request, monkeypatch):
    """Small matrices would all be factorised."""
    if request.param == "products":
        monkeypatch.setattr(method, "FLOPS_AN_ENTRY", 0)
    return request.param


def _copies(count, shape):
    return sp.kron(sp.eye_array(count), grid(shape), format="csr"), np.repeat(grid_eigenvalues(shape), count)


def _star(size):
    spokes = sp.coo_array((np.ones(size - 1), (np.zeros(size - 1, int), np.arange(1, size))), (size, size))
    return sp.csr_array(spokes + spokes.T), np.sqrt(size - 1) * np.r_[-1, np.zeros(size - 2), 1]


def _cliques(count, size):
    clique = size * np.eye(size) - 1
    return sp.kron(sp.eye_array(count), clique, format="csr"), np.repeat(
        [0.0, size], [count, count * (size - 1)]
    )


def _hidden_outlier():
    values = np.r_[1 - 1e-6, 1 + 1e-9 * np.linspace(0, 1, 20_000)]
    return diagonal(values), values


SPARSE = {
    "square": lambda: (grid(SQUARE), grid_eigenvalues(SQUARE)),
    "cube, with sixfold values": lambda: (grid(CUBE), grid_eigenvalues(CUBE)),
    "indefinite": lambda: (grid(SQUARE) - 3 * sp.eye_array(36 * 37), grid_eigenvalues(SQUARE) - 3),
    "far from zero": lambda: (grid(SQUARE) + 1024 * sp.eye_array(36 * 37), grid_eigenvalues(SQUARE) + 1024),
    "tiny": lambda: (grid(SQUARE) * 2.0**-700, grid_eigenvalues(SQUARE) * 2.0**-700),
    "huge": lambda: (grid(SQUARE) * 2.0**700, grid_eigenvalues(SQUARE) * 2.0**700),
    "a hundred copies": lambda: _copies(100, (4, 3)),
    "a cluster wider than the block": lambda: (
        sp.kronsum(2.0**-20 * grid([40]), grid([6, 6])),
        np.sort(np.add.outer(2.0**-20 * grid_eigenvalues([40]), grid_eigenvalues([6, 6])).ravel()),
    ),
    "singular": lambda: (diagonal(range(2000)), np.arange(2000.0)),
    "identity": lambda: (sp.eye_array(1500), np.ones(1500)),
    "zero": lambda: (sp.csr_array((1500, 1500)), np.zeros(1500)),
    "star": lambda: _star(1200),
    "zeros under one wide value": lambda: _cliques(8, 150),
}


@pytest.mark.parametrize("which", ["smallest", "largest"])
@pytest.mark.parametrize("name", SPARSE)
def test_ten_extreme_pairs(name, which, route):
    matrix, spectrum = SPARSE[name]()
    report = mcstudio.run(study(matrix, which=which))
    values, lows, highs = columns(report)
    norm = np.abs(spectrum).max() or 1.0
    assert list(report.estimates) == [f"lambda_{rank}" for rank in range(1, 11)] and not report.warnings
    assert holds(report, spectrum, which)
    assert (highs - lows <= 1e-6 * np.abs(values) + 1e-11 * norm).all()
    vectors = report.tables["eigenvectors"].rows
    assert np.linalg.norm((matrix @ vectors.T - vectors.T * values) / norm, axis=0).max() < 1e-8
    assert np.allclose(vectors @ vectors.T, np.eye(10), atol=1e-9)
    assert (vectors.max(axis=1) >= -vectors.min(axis=1) * (1 - 1e-6)).all()


def test_the_note_names_the_route(route):
    note = mcstudio.run(study(grid(SQUARE))).notes[0]
    assert ("Cholesky" in note) == (route == "factor") and "Converged" in note


def test_a_small_residual_alone_does_not_end_the_run(monkeypatch):
    monkeypatch.setattr(method, "FLOPS_AN_ENTRY", 0)
    matrix, spectrum = _hidden_outlier()
    assert holds(mcstudio.run(study(matrix)), spectrum)


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_a_run_that_is_cut_short_still_holds_each_rank(rounds, route):
    for seed in range(3):
        report = mcstudio.run(study(grid(SQUARE), {"samples": 16 * rounds}, seed))
        assert holds(report, grid_eigenvalues(SQUARE))


def test_residuals_alone_would_not(monkeypatch):
    monkeypatch.setattr(accuracy, "PLACED", 1e300)
    monkeypatch.setattr(accuracy, "cluster_radii", lambda centres, radii, gram: radii)
    monkeypatch.setattr(method, "FLOPS_AN_ENTRY", 0)
    monkeypatch.setattr(method, "FIRST_DEGREE", 2)
    assert not holds(mcstudio.run(study(grid(SQUARE), {"samples": 16})), grid_eigenvalues(SQUARE))


def test_overlapping_intervals_are_widened_together():
    radii = ritz.cluster_radii(np.array([0.0, 1.0, 9.0]), np.array([0.6, 0.8, 0.1]), np.eye(3))
    assert np.allclose(radii, [1, 1, 0.1])


@pytest.mark.parametrize("size", [2000, 20_000])
def test_a_stiff_beam_gets_six_digits(size):
    report = mcstudio.run(study(plate([size])))
    values, lows, highs = columns(report)
    assert holds(report, grid_eigenvalues([size]) ** 2) and (highs - lows < 1e-6 * values).all()


def test_supports_held_by_huge_springs():
    held = grid([3001]).tolil()
    held[1000, 1000] = 1e20
    spectrum = np.sort(np.r_[grid_eigenvalues([1000]), grid_eigenvalues([2000])])
    assert np.allclose(columns(mcstudio.run(study(held))), spectrum[:10], rtol=1e-6, atol=0)


@pytest.mark.parametrize("which", ["smallest", "largest"])
@pytest.mark.parametrize("shape", [(5, 6), SQUARE])
def test_a_consistent_mass(shape, which):
    stiffness, mass = membrane(*shape)
    report = mcstudio.run(study(stiffness * 2.0**30, mass=mass / 2**10, which=which, method="auto"))
    assert holds(report, membrane_eigenvalues(*shape) * 2.0**40, which)
    vectors, values = report.tables["eigenvectors"].rows, columns(report)[0]
    assert len(values) == (30 if shape == (5, 6) else 10)
    assert np.allclose(vectors @ mass @ vectors.T / 2**10, np.eye(len(vectors)), atol=1e-9)
    assert np.allclose(np.array(report.tables["frequencies"].rows)[:, 1], np.sqrt(values) / 2 / np.pi)


def test_a_lumped_mass(route):
    masses = np.random.default_rng(1).uniform(1, 9, 36 * 37)
    truth = scipy.linalg.eigvalsh(grid(SQUARE).toarray(), np.diag(masses))
    values, lows, highs = columns(mcstudio.run(study(grid(SQUARE), mass=diagonal(masses))))
    assert np.allclose(values, truth[:10], rtol=1e-9, atol=0) and (highs - lows < 1e-6 * values).all()


@pytest.mark.parametrize("masses", [10, 1000])
def test_rows_without_mass(masses):
    size = 2 * masses + 1
    report = mcstudio.run(study(grid([size]), mass=diagonal(np.arange(size) % 2), method="auto"))
    assert len(report.estimates) == 10 and holds(report, grid_eigenvalues([masses]) / 2)


@pytest.mark.parametrize(
    ("spectrum", "which"),
    [
        (np.linspace(-1, 1, 300), "smallest"),
        (np.r_[np.zeros(1089), np.logspace(-8, 0, 11)], "largest"),
        (np.logspace(-9, 0, 300), "smallest"),
        (np.arange(17.0), "smallest"),
    ],
)
def test_dense_matrices(spectrum, which):
    turn = np.linalg.qr(np.random.default_rng(2).normal(size=(len(spectrum),) * 2))[0]
    report = mcstudio.run(study(turn * spectrum @ turn.T, count=10, which=which))
    values, lows, highs = columns(report)
    truth = spectrum[:10] if which == "smallest" else spectrum[-10:]
    forming = len(spectrum) * np.spacing(spectrum.max())
    assert ((lows - forming <= truth) & (truth <= highs + forming)).all() and not report.warnings
    assert (highs - lows < 1e-6 * np.abs(values) + 1e-11).all()


def test_a_tolerance_goes_past_the_default_goal(route):
    default, tight = (mcstudio.run(study(grid(SQUARE), stop)) for stop in ({}, {"tolerance": 2e-13}))
    assert default.estimates["lambda_10"].half_width > 2e-13 >= tight.estimates["lambda_10"].half_width
    assert holds(tight, grid_eigenvalues(SQUARE)) and not tight.warnings


@pytest.mark.parametrize(
    "check",
    [
        checks.workers_change_no_bit,
        checks.a_continued_run_equals_a_direct_one,
        checks.records_survive_the_archive,
    ],
)
def test_bits(check, route):
    matrix = grid((200, 210))
    check(checks.Case(lambda samples: prepare(study(matrix, {"samples": samples}))))


def test_the_chosen_sampler_gives_the_start():
    first, second = (
        mcstudio.run(study(grid(SQUARE), {"samples": 16}) | {"samplers": {"normal": name}})
        for name in ("ziggurat", "box-muller")
    )
    assert first.estimates["lambda_5"].value != second.estimates["lambda_5"].value


@pytest.mark.parametrize("chosen", ["auto", "sequential", "published", "subspace"])
def test_every_method_takes_count_and_which(chosen):
    report = mcstudio.run(study(grid([4]).toarray(), method=chosen, count=2, which="largest"), plots=True)
    assert list(report.estimates) == ["lambda_1", "lambda_2"] and holds(
        report, grid_eigenvalues([4]), "largest"
    )
    assert report.tables["eigenvectors"].rows.shape == (2, 4)
    assert report.estimates["lambda_2"].reference == pytest.approx(grid_eigenvalues([4])[-1])


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"count": 5}, "no more than 4"),
        ({"matrix": grid(SQUARE), "count": 1001}, "spectrum"),
        ({"matrix": grid(SQUARE), "method": "sequential"}, "at most 1,000 rows"),
        ({"mass": np.eye(4), "method": "published"}, "no mass matrix"),
        ({"mass": np.eye(3)}, "3 rows, but the matrix has 4"),
        ({"mass": np.diag([1, -1, 1, 1])}, "row 2 is negative"),
        ({"mass": np.zeros((4, 4))}, "no mass"),
        ({"mass": np.diag([1, 0, 1, 1]), "count": 4}, "Only 3 rows have mass"),
        ({"mass": np.diag([1, 0, 1, 1]), "which": "largest"}, "Row 2 has no mass"),
        ({"mass": 2 * np.ones((4, 4)) - np.eye(4)}, "not positive semidefinite"),
        ({"mass": np.ones((4, 4))}, "singular"),
        ({"matrix": -np.eye(4), "mass": np.diag([1, 0, 1, 1])}, "neither mass nor"),
        ({"matrix": np.full((4, 4), 1e308)}, "Scale the matrix"),
    ],
)
def test_refusals(parameters, words):
    with pytest.raises((InputError, RunError), match=words):
        mcstudio.run(study(**{"matrix": np.eye(4), **parameters}))


@pytest.mark.skipif("MCSTUDIO_TEST_DATA" not in os.environ, reason="needs the public matrices")
@pytest.mark.parametrize(
    ("name", "smallest", "largest"),
    [("bcsstk13.mtx", 284.3328127, 3.114811969e12), ("bcspwr10.mtx", -3.086803335, 6.815356096)],
)
def test_public_matrices(name, smallest, largest):
    path = str(Path(os.environ["MCSTUDIO_TEST_DATA"], name))
    low, high = (
        columns(mcstudio.run(study(path, method="auto", which=end))) for end in ("smallest", "largest")
    )
    assert np.allclose(low[:, 0], smallest, rtol=1e-6, atol=0) and np.allclose(
        high[:, -1], largest, rtol=1e-6
    )
    assert (low[0, 0], high[0, -1]) == pytest.approx((smallest, largest), rel=1e-9)


@pytest.mark.parametrize("size", [3, 5, 40])
def test_a_free_chain_has_a_rigid_mode_beside_exact_ones(size):
    stiffness = grid([size]).toarray()
    stiffness[0, 0] = stiffness[-1, -1] = 1
    report = mcstudio.run(study(stiffness, mass=3 * np.eye(size), method="auto"))
    assert holds(report, 4 * np.sin(np.arange(size) * np.pi / (2 * size)) ** 2 / 3) and not report.warnings
    assert report.tables["frequencies"].rows[0] == (0, 0, None)


def test_a_stiff_free_part_among_soft_ones():
    """The stiff part's rounding is far beyond the soft parts', so the first shift is too near."""
    free = grid([30]).tolil()
    free[0, 0] = free[-1, -1] = 1
    matrix = sp.block_diag([grid([1200]), 2.0**30 * free], format="csr")
    report = mcstudio.run(study(matrix))
    assert holds(report, np.r_[0, grid_eigenvalues([1200])]) and not report.warnings


def test_an_indefinite_stiffness_of_many_scales():
    links = np.logspace(0, 12, 39)
    stiffness, mass = np.diag(links, 1) + np.diag(links, -1), membrane(40, 1)[1].toarray()
    report = mcstudio.run(study(stiffness, mass=mass, count=2))
    assert np.allclose(columns(report), scipy.linalg.eigvalsh(stiffness, mass)[:2], rtol=1e-6, atol=0)
