import math
import threading
import time

import numpy as np
import pytest
import scipy.sparse

import mcstudio
from benchmarks.calibration.spectrum import with_eigenvalues
from benchmarks.matrices import grid as grid_matrix
from benchmarks.matrices import grid_eigenvalues
from mcstudio.api import InputError, Matrix, RunError, SparseMatrix
from mcstudio.core.errors import Cancelled
from mcstudio.core.symmetry import AVERAGED
from mcstudio.engine.loop import Loop
from mcstudio.engine.workers import Threads
from mcstudio.files import archive
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.spectrum import costs, findings, quadrature
from mcstudio_plugins.estimators.spectrum.enclosure import enclosure_of
from mcstudio_plugins.estimators.spectrum.operators import Factoriser
from mcstudio_plugins.estimators.spectrum.summands import Summands
from tests.plugins.estimator_checks import outcome, run_states


def grid(*shape):
    return {"preset": "grid", "shape": list(shape)}


def study(matrix, formulas, **stop):
    parameters = {"matrix": matrix, "formulas": formulas}
    return {"estimator": "spectrum", "seed": 1, "stop": stop, "parameters": parameters}


def run(matrix, formulas, **stop):
    return mcstudio.run(study(matrix, formulas, **stop), workers=1, plots=True)


def assert_holds(estimate, truth, within=math.inf):
    """Twice the interval's reach is four standard errors."""
    assert estimate.trusted
    assert 2 * estimate.low - estimate.value <= truth <= 2 * estimate.high - estimate.value
    assert estimate.half_width <= within


def path_laplacian(size):
    degrees = np.r_[1, np.full(size - 2, 2.0), 1]
    return scipy.sparse.diags_array([-np.ones(size - 1), degrees, -np.ones(size - 1)], offsets=[-1, 0, 1])


def star(leaves):
    """Its eigenvalues are ±sqrt(leaves), and otherwise 0."""
    matrix = scipy.sparse.lil_array((leaves + 1, leaves + 1))
    matrix[0, 1:] = matrix[1:, 0] = 1
    return matrix


@pytest.mark.parametrize("shape", [(2,), (3, 4), (30, 31), (70, 80), (25, 26, 27)], ids=str)
def test_sums_on_grids(shape):
    report = run(grid(*shape), "logdet = log(x)\ninverse = 1/x\nheat = exp(-x)\nroot = sqrt(x)")
    x = grid_eigenvalues(shape)
    for name, values in {"logdet": np.log(x), "inverse": 1 / x, "heat": np.exp(-x), "root": x**0.5}.items():
        estimate = report.estimates[name]
        # No probe's sd is above this, and truncation adds little.
        assert_holds(estimate, values.sum(), 3 * math.sqrt(2 * (values**2).sum() / report.samples))
        assert estimate.reference == (pytest.approx(values.sum()) if x.size <= 1000 else None)
    assert not report.warnings


@pytest.mark.parametrize("shape", [(300, 300), (50_000,)], ids=str)
def test_the_trace_of_an_ill_conditioned_inverse_is_not_cut_short(shape):
    truth = (1 / grid_eigenvalues(shape)).sum()
    assert_holds(run(grid(*shape), "t = 1/x").estimates["t"], truth, 0.015 * truth)


@pytest.mark.parametrize("dense", [False, True])
def test_ten_decades_give_the_log_determinant_and_a_readable_density(dense):
    x = np.geomspace(1e-3, 1e7, 1002)
    matrix = with_eigenvalues(x)
    report = run(matrix.toarray() if dense else matrix, "logdet = log(x)", samples=32)
    assert_holds(report.estimates["logdet"], np.log(x).sum(), 150)
    assert report.plots[0].log_x
    places, density = report.tables["density"].rows[:, :2].T
    assert density[(places > 0.1) & (places < 1e5)] == pytest.approx(0.1, rel=0.25)


@pytest.mark.parametrize(
    ("name", "formula", "truth"), [("bcsstk13", "log(x)", 38330.04462), ("bcspwr10", "exp(x)", 61926.98801)]
)
def test_public_matrices(public_data, name, formula, truth):
    assert_holds(run(public_data / f"{name}.mtx", f"y = {formula}").estimates["y"], truth, 0.01 * truth)


def test_short_runs_leave_a_wide_interval_that_still_holds(monkeypatch):
    for name in ("MOST_FLOPS", "MOST_SECONDS"):
        monkeypatch.setattr(costs, name, 0)
    monkeypatch.setattr(costs, "PLAIN_STEPS", 100)
    report = run(grid(5000), "logdet = log(x)\nn = x < 0.7", samples=256)
    x = grid_eigenvalues([5000])
    for name, truth in {"logdet": math.log(5001), "n": (x < 0.7).sum()}.items():
        estimate = report.estimates[name]
        assert estimate.low < truth < estimate.high
        assert estimate.half_width > 3 * estimate.stderr
        assert any(f"leaves {name} open" in note for note in report.notes)


def test_a_peak_that_no_node_has_seen_is_counted():
    x = np.r_[np.linspace(0, 4, 1000), np.full(30, 1.2345)]
    report = run(scipy.sparse.diags_array(x), "y = exp(-((x - 1.2345) / 1e-5)^2)", samples=32)
    assert_holds(report.estimates["y"], 30, 1)


@pytest.mark.parametrize("leaves", [30, 1500])
def test_eigenvalues_on_an_edge_could_be_on_either_side(leaves):
    report = run(star(leaves), "below = x < 0\nat = x == 0\nclear = x < 1e-9")
    for name, truths in {"below": (1, leaves), "at": (0, leaves - 1), "clear": (leaves,)}.items():
        for truth in truths:
            assert_holds(report.estimates[name], truth)
    assert report.estimates["clear"].half_width < 0.5
    assert [text.split(",")[0].split()[-1] for text in report.warnings] == ["below", "at"]


@pytest.mark.parametrize("formula", ["exp(x)", "1/(1 + exp(1000*(x - 7)))", "cbrt(x)"])
def test_a_steep_formula_has_no_jump_to_warn_of(formula):
    assert not run(np.ones((50, 50)), f"y = {formula}").warnings


@pytest.mark.parametrize(
    ("matrix", "formula", "cause"),
    [
        ([[1, 2], [2, 1]], "log(x)", "undefined at x = -1.*not positive definite"),
        ([[1, 2], [2, 1]], "1/x", "infinite at x = 0"),
        ([[1, 2], [2, 1]], "log(abs(x))", r"pole between the ends(?!.*definite).*write where\(abs\(x\) >"),
        ([[1e20 + 1, -1e20, 0], [-1e20, 1e20, 0], [0, 0, 1]], "log(x)", "range of scales(?!.*singular)"),
        ([[1, 2], [2, 1]], "tan(x)", "infinite at x = 1.5708"),
        ([[0]], "1/x", "singular"),
        ([[0.5, 0.5], [0.5, 0.5]], "log(1 - x)", "infinite at x = 1"),
        ([[1000]], "exp(x)", "infinite at x = 1000"),
        (path_laplacian(30_000), "log(x)", "singular"),
        (abs(path_laplacian(30_000)), "log(x)", "singular"),
        (with_eigenvalues(np.r_[0, np.geomspace(1e-6, 1, 1999)]), "log(x)", "singular"),
        (with_eigenvalues(np.r_[-1e-9, np.geomspace(1e-6, 1, 1999)]), "log(x)", "not positive definite"),
    ],
)
def test_a_formula_that_is_not_finite_on_the_spectrum_is_refused(matrix, formula, cause):
    with pytest.raises(RunError, match=cause):
        run(matrix, f"y = {formula}")


def test_a_sum_is_not_trusted_until_the_matrix_is_shown_to_be_positive(monkeypatch):
    for name in ("MOST_FLOPS", "MOST_SECONDS"):
        monkeypatch.setattr(costs, name, 0)
    report = run(with_eigenvalues(np.r_[-1e-9, np.geomspace(1e-9, 1, 1999)]), "y = log(x)", samples=32)
    assert not report.estimates["y"].trusted
    assert "could not be ruled out" in report.warnings[0]


@pytest.mark.parametrize("size", [40, 1500])
def test_formulas_that_are_finite_at_0_work_on_a_singular_matrix(size):
    formulas = "root = sqrt(x)\nentropy = where(x > 0, x*log(x), 0)\ntrees = where(x > 1e-9, log(x), 0)"
    report = run(path_laplacian(size), formulas, samples=64)
    x = grid_eigenvalues([size - 1])
    for name, values in {"root": x**0.5, "entropy": x * np.log(x), "trees": np.log(x)}.items():
        assert_holds(report.estimates[name], values.sum(), math.sqrt((values**2).sum()))


@pytest.mark.parametrize("diagonal", [[3], [0, 0, 0], [1] * 2000, [-1, 2, 2, 5], range(100)], ids=len)
def test_a_diagonal_matrix_gives_exact_sums(diagonal):
    x = np.array(diagonal, float)
    report = run(scipy.sparse.diags_array(x), "y = log(x + 2)\nn = x < 2.5")
    assert_holds(report.estimates["y"], np.log(x + 2).sum(), 1e-7)
    assert_holds(report.estimates["n"], (x < 2.5).sum(), 1e-7)
    assert not report.warnings


@pytest.mark.parametrize("scale", [2.0**-333, 2.0**333])
@pytest.mark.parametrize("size", [20, 3000])
def test_the_scale_changes_nothing(scale, size):
    matrix = path_laplacian(size) + 1e-6 * scipy.sparse.eye_array(size)
    usual, scaled = (run(matrix * s, "y = 1/x", samples=32).estimates["y"] for s in (1, scale))
    assert scaled.value * scale == pytest.approx(usual.value, rel=1e-6)
    assert scaled.half_width * scale == pytest.approx(usual.half_width, rel=1e-3)


def test_the_density_and_its_band_are_those_of_the_smoothed_eigenvalues():
    report = run(grid(50, 60), " ")
    x, density, low, high = report.tables["density"].rows.T
    width = float(report.tables["density"].caption.split()[-1].rstrip("."))
    # The caption rounds the width, and the grid goes 3.5 of them past the eigenvalues.
    width, shown = (x[-1] - x[0]) / (96 / 1.1 + 7), width
    assert shown == pytest.approx(width, rel=0.01)
    distances = np.subtract.outer(x, grid_eigenvalues([50, 60])) / width
    truth = np.exp(-(distances**2) / 2).mean(axis=1) / (width * math.sqrt(2 * math.pi))
    assert np.trapezoid(density, x) == pytest.approx(1, abs=1e-3)
    assert (np.abs(density - truth) <= high - low).all()
    assert (high - low).max() < 0.03 * density.max()
    assert report.estimates["peak_density"].value == density.max()


def test_a_tolerance_is_met():
    report = run(grid(40, 40), "y = log(x)", relative_tolerance=1e-3)
    truth = np.log(grid_eigenvalues([40, 40])).sum()
    assert_holds(report.estimates["y"], truth, 1.01e-3 * truth)


def test_the_rules_bracket_the_truth_and_share_its_moments():
    # The Jacobi matrix of the uniform measure on [1, 3].
    k = np.tile(np.arange(1, 6.0)[:, None], 16)
    stream = prepare(study([[1]], None)).stream(0)
    nodes, weights = quadrature.rules(np.full(k.shape, 2.0), k / np.sqrt(4 * k * k - 1), 1, 3, stream)
    assert (weights * nodes**9).sum(axis=0) == pytest.approx((3**10 - 1) / 20)
    errors = (weights / nodes).sum(axis=0)[:, 0] - math.log(3) / 2
    assert np.sign(errors).tolist() == [-1, 1, -1, 1]
    assert np.abs(errors).max() < 1e-5


@pytest.mark.parametrize("bias", [0, 0.3, 1, 10])
def test_a_widened_interval_holds_95_percent_at_the_worst_bias(bias):
    reach = findings.widened(1.959964, bias)
    held = (math.erf((reach - bias) / 2**0.5) + math.erf((reach + bias) / 2**0.5)) / 2
    assert held == pytest.approx(0.95, abs=1e-4)


def test_a_dominant_matrix_gets_a_positive_bound_only_if_every_part_is_held():
    held = path_laplacian(2000) + scipy.sparse.diags_array(np.eye(1, 2000)[0])
    lowest = 4 * math.sin(math.pi / 8002) ** 2
    assert lowest / 2 < enclosure_of(SparseMatrix.of(held)).low < lowest
    assert enclosure_of(SparseMatrix.of(scipy.sparse.block_diag([held, path_laplacian(5)]))).low == 0


def test_a_factored_and_deflated_run_goes_on_elsewhere_to_the_same_bits():
    described = study(grid(150_000), "y = 1/x", samples=48)
    direct = run_states(prepare(described))
    assert any(each.deflation and each.shift for each in direct[0].state.passes)
    stored = archive.to_bytes(direct[0])
    assert len(stored) < 100_000
    assert outcome(run_states(prepare(described), 2, archive.from_bytes(stored))) == outcome(direct)
    assert outcome(run_states(prepare(described), 2)) == outcome(direct)


def test_deflation_is_not_spoilt_by_the_single_precision_of_the_pilot():
    x = np.r_[np.linspace(-3, 3, 19_999), 30]
    described = study(with_eigenvalues(x), "y = exp(x)", samples=32)
    [each] = run_states(prepare(described))[0].state.passes
    assert each.deflation.single
    assert_holds(mcstudio.run(described).estimates["y"], np.exp(x).sum(), 1e-4 * math.exp(30))


def test_a_long_pilot_can_be_cancelled():
    run(grid(200, 200), "y = log(x)", samples=16)
    loop = Loop(prepare(study(grid(500, 500), "n = x < 1")), Threads(1))
    threading.Timer(0.5, loop.cancelled.set).start()
    began = time.process_time()
    with pytest.raises(Cancelled):
        next(iter(loop))
    assert time.process_time() - began < 1


@pytest.mark.parametrize(
    ("formulas", "message"), [("y = log(t)", "eigenvalue is called x"), ("x = 2", "x is the eigenvalue")]
)
def test_bad_formulas_are_refused(formulas, message):
    with pytest.raises(InputError, match=message):
        prepare(study([[1]], formulas))


def test_a_matrix_whose_probes_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr("mcstudio.core.memory.machine_memory", lambda: 30_000_000)
    with pytest.raises(InputError, match="block of probes"):
        prepare(study(grid(100_000), None))


def test_what_was_done_to_the_matrix_is_noted():
    assert AVERAGED in run([[2, 1], [1 + 1e-9, 2]], "y = x").notes


def test_a_dense_factorisation_can_be_cancelled():
    matrix, cancelled = Matrix(np.eye(1200) + 1), threading.Event()
    stream = prepare(study([[1]], None)).stream(0, cancelled=cancelled)
    factoriser = Factoriser(matrix, enclosure_of(matrix), stream)
    cancelled.set()
    with pytest.raises(Cancelled):
        factoriser.inverse(0.5, stream)


def penalised_chain(size, penalty):
    """Its eigenvalues are the penalty and, to within 1 / penalty, those of a chain that is one shorter."""
    return grid_matrix([size]) + scipy.sparse.diags_array(penalty * np.eye(1, size)[0])


@pytest.mark.parametrize(("size", "penalty"), [(50, 1e16), (2000, 1e20), (1200, 1e40)])
def test_a_penalty_support_does_not_drown_the_other_eigenvalues(size, penalty):
    report = run(penalised_chain(size, penalty), "logdet = log(x)\nt = 1/x\nheat = exp(-x)", samples=64)
    x = np.r_[grid_eigenvalues([size - 1]), penalty]
    assert_holds(report.estimates["logdet"], math.log(size * penalty), 1e-3)
    for name, values in {"t": 1 / x, "heat": np.exp(-x)}.items():
        assert_holds(report.estimates[name], values.sum(), 3 * math.sqrt(2 * (values**2).sum() / 64))
    assert not report.warnings
    assert report.estimates["t"].reference is None


def test_a_graded_matrix_gives_its_log_determinant_and_the_trace_of_its_inverse():
    even, scales = grid_matrix([20, 21]), np.geomspace(1e-8, 1e8, 420)
    report = run(even.toarray() * np.outer(scales, scales), "y = 1 + log10(x)\nt = 1/x", samples=64)
    assert_holds(report.estimates["y"], 420 + np.log10(grid_eigenvalues([20, 21])).sum(), 1e-6)
    trace = (np.linalg.inv(even.toarray()).diagonal() / scales**2).sum()
    assert_holds(report.estimates["t"], trace, 3 * math.sqrt(2 / 64) * trace)
    assert not report.warnings


def test_the_range_of_scales_is_blamed_where_no_factor_is_affordable(monkeypatch):
    monkeypatch.setattr(costs, "MOST_FLOPS", 0)
    with pytest.raises(RunError, match=r"range of scales(?!.*singular)"):
        run(penalised_chain(1200, 1e20) - 1e-7 * scipy.sparse.eye_array(1200), "y = log(x)")


@pytest.mark.parametrize(
    ("formula", "low", "high", "jumps"),
    [
        ("exp(-x)", 0, 1500, 0),
        ("1/(1 + exp(x))", 0, 1500, 0),
        ("log(x)", 1e-6, 1e20, 0),
        ("1/x", 1e-6, 1e200, 0),
        ("sqrt(x)", 0, 1, 0),
        ("exp(-x) + (x < 0.7)", 0, 1500, 1),
        ("x > 0", -1, 2, 1),
    ],
)
def test_only_a_real_jump_is_called_one(formula, low, high, jumps):
    formulas = prepare(study([[1]], f"y = {formula}")).estimator.parameters.formulas
    assert Summands(formulas).features(low, high)[:, 4].max(initial=0) == jumps
