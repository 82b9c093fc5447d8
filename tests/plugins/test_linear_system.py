import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mcstudio
from mcstudio.api import InputError
from mcstudio.storage.draws_export import export_draws
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.linear_system import LinearSystem, alias_table, random_walks
from mcstudio_plugins.estimators.linear_system.fixed_point import FixedPointSystem

CHAINS = ("absorbing", "ergodic")
METHODS = (*CHAINS, "jackson")
SIGNED = [[0.1, 0.3], [0.4, -0.2]]
#: 2.5 half-widths are 4.9 standard errors, which one estimate in a million exceeds by chance.
HALF_WIDTHS = 2.5


def study(matrix, vector, method="absorbing", form="fixed-point", samples=100_000, **more):
    parameters = {"matrix": matrix, "vector": vector, "method": method, "form": form, **more}
    return {"estimator": "linear-system", "seed": 1, "stop": {"samples": samples}, "parameters": parameters}


def run(*arguments, **settings):
    return mcstudio.run(study(*arguments, **settings), workers=1, history=False, plots=True)


def agrees(report, truth, precision=0.03):
    """Whether every estimate is near the truth, with an interval narrow enough for that to mean something."""
    widest = precision * np.abs(truth).max()
    pairs = zip(report.estimates.values(), truth, strict=True)
    return all(abs(e.value - true) <= HALF_WIDTHS * e.half_width <= HALF_WIDTHS * widest for e, true in pairs)


@pytest.mark.parametrize("method", CHAINS)
@pytest.mark.parametrize("scale", [1e-290, 1, 1e290])
def test_signed_entries_and_weights(method, scale):
    report = run(SIGNED, [scale, 2 * scale], method, weights=[1, -1])
    assert list(report.estimates) == ["x_1", "x_2", "product"]
    truth = np.array([15 / 8, 55 / 24, -5 / 12]) * scale
    assert agrees(report, truth)
    assert [e.reference for e in report.estimates.values()] == pytest.approx(truth, rel=1e-12, abs=0)


@pytest.mark.parametrize("method", METHODS)
def test_the_standard_form_with_a_signed_vector(method):
    report = run(**LinearSystem.example, method=method, form="standard")
    assert agrees(report, [1, 2, 3]) and not report.warnings
    assert len(report.plots) >= 4


@pytest.mark.parametrize("method", METHODS)
def test_a_larger_sparse_system(method):
    generator = np.random.default_rng(1)
    matrix = generator.random((40, 40)) * (generator.random((40, 40)) < 0.2)
    matrix *= 0.9 / matrix.sum(axis=0).max()
    vector = generator.normal(size=40)
    assert agrees(run(matrix, vector, method, samples=20_000), np.linalg.solve(np.eye(40) - matrix, vector))


@pytest.mark.parametrize("method", METHODS)
def test_a_slow_series_is_not_cut_short(method):
    assert agrees(run([[0.995]], [1], method, samples=10_000), [200])


def test_the_check_fails_walks_that_are_cut_short(monkeypatch):
    chain = random_walks.RandomWalks._chain

    def without_roulette(self, count, stream):
        return chain(self, count, stream)._replace(floors=np.full(count, random_walks.ROULETTE))

    monkeypatch.setattr(random_walks.RandomWalks, "_chain", without_roulette)
    assert not agrees(run([[0.995]], [1], "ergodic", samples=10_000), [200])


@pytest.mark.parametrize("method", CHAINS)
@pytest.mark.parametrize(
    ("matrix", "vector"),
    [
        ([[0.1, 3], [-0.2, 0]], [1, 1]),
        ([[0, 3e-10], [4e8, 0]], [1, 2e9]),
        (np.eye(30, k=1) * 2, np.ones(30)),
        ([[0.5, 0], [0, 0.5]], [1, 1e12]),
    ],
)
def test_heavy_rows_and_unlike_units_get_every_unknown_to_a_few_percent(method, matrix, vector):
    truth = np.linalg.solve(np.eye(len(vector)) - np.array(matrix), vector)
    for estimate, true in zip(
        run(matrix, vector, method, samples=30_000).estimates.values(), truth, strict=True
    ):
        assert abs(estimate.value - true) <= HALF_WIDTHS * estimate.half_width < 0.15 * abs(true)


@pytest.mark.parametrize("method", METHODS)
def test_a_path_that_was_never_taken_is_inside_the_interval(method):
    estimate = run([[0, 1e-7], [0, 0]], [1, 1], method, samples=1000).estimates["x_1"]
    assert estimate.low <= 1 + 1e-7 <= estimate.high


@pytest.mark.parametrize("method", METHODS)
def test_a_rare_path_that_matters_widens_the_interval_and_says_so(method):
    report = run([[0.5, 1e-9], [0, 0]], [1, 3e9], method, samples=1000)
    assert report.estimates["x_1"].high >= 8 and "too rare" in report.warnings[0]


@pytest.mark.parametrize("ergodic", [False, True])
def test_the_walks_know_nothing_of_the_solution(ergodic):
    matrix = np.array([[0.1, 3], [0.2, 0]])
    one, other = (
        random_walks.RandomWalks(FixedPointSystem(matrix, np.array(f), False), ergodic)
        for f in ([1.0, 1], [1e6, 1])
    )
    assert (one._table == other._table).all()
    assert one.units / one.units[0] == pytest.approx(other.units / other.units[0])


@pytest.mark.parametrize("method", METHODS)
def test_zeros_stay_zero(method):
    assert all(e.low == e.high == 0 for e in run(np.full((2, 2), 0.2), [0, 0], method).estimates.values())
    assert run([[0.5, 0], [0.2, 0.1]], [0, 1], method).estimates["x_1"].high == 0


@pytest.mark.parametrize("matrix", [[[0, 2], [3, -1]], [[-0.5, 2], [3, -1]]])
def test_equations_are_reordered_for_a_zero_or_weak_diagonal(matrix):
    report = run(matrix, [1, 2], form="standard")
    assert agrees(report, np.linalg.solve(matrix, [1, 2])) and "reordered" in report.notes[0]


def test_no_estimate_comes_from_lapack(monkeypatch):
    monkeypatch.setattr(np.linalg, "solve", lambda matrix, vector: np.zeros(len(vector)))
    assert agrees(run(SIGNED, [1, 2]), [15 / 8, 55 / 24])


def test_raw_draws_average_to_the_estimates(tmp_path):
    settings = study(SIGNED, [1, 2], samples=500, weights=[2, 1])
    export_draws(tmp_path / "draws.csv", prepare(settings), 500)
    means = np.loadtxt(tmp_path / "draws.csv", delimiter=",", skiprows=1).mean(axis=0)
    assert means == pytest.approx([e.value for e in mcstudio.run(settings).estimates.values()])


def test_few_samples_are_not_trusted():
    report = run(SIGNED, [1, 2], samples=5)
    assert report.warnings and not report.estimates["x_1"].trusted


@pytest.mark.parametrize(
    ("settings", "field", "words"),
    [
        (study([[0.5, 1], [1, 0.5]], [1, 1]), "matrix", "series diverges.* 1.5"),
        (study([[0, 1], [1, 0]], [1, 1], "jackson"), "matrix", "series diverges"),
        (study([[0.6, -0.6], [0.6, 0.6]], [1, 1]), "matrix", "variance is infinite.* 0.848528.* 1.44"),
        (study([[1 - 1e-9]], [1]), "matrix", "too slowly.* 0.999999999"),
        (study(np.ones((3, 3)) + np.eye(3) / 4, [1, 1, 1], form="standard"), "matrix", "Jacobi.* 1.6"),
        (study([[0, 0], [3, 1]], [1, 2], form="standard"), "matrix", "singular"),
        (study(SIGNED, [1, 2], "jackson"), "matrix", "negative entry in row 2, column 2"),
        (study([[0, 3], [0.2, 0]], [1, 2], "jackson"), "matrix", "column 2 of A sums to 3"),
        (study(SIGNED, [1, 2, 3]), "vector", "3 numbers.* 2 rows"),
        (study(SIGNED, [1, 2], weights=[1]), "weights", "1 numbers.* 2 rows"),
        (study([[0.9]], [1e308]), "vector", "may pass"),
        (study([[1e-200]], [1e200], form="standard"), "vector", "may pass"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_refusals_give_the_reason(settings, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        prepare(settings)
    assert refusal.value.field == f"parameters.{field}"


@given(arrays(float, (2, 7), elements=st.sampled_from([0, 0, 1e-9, 0.1, 1 / 3, 1, 1, 50])))
def test_alias_tables_give_each_outcome_its_chance(weights):
    weights[:, 3] += 1e-3
    table = alias_table.alias_table(weights, np.arange(7))
    mask = (1 << alias_table.OUTCOME_BITS) - 1
    for row, wanted in zip(table, weights, strict=True):
        own = (row >> 2 * alias_table.OUTCOME_BITS) / 2**alias_table.CUTOFF_BITS
        chances = np.bincount(row & mask, own, 7) + np.bincount(
            row >> alias_table.OUTCOME_BITS & mask, 1 - own, 7
        )
        assert chances / len(row) == pytest.approx(wanted / wanted.sum(), abs=1e-11)
    assert all(weights[1, alias_table.choose(table, 1, edge)] > 0 for edge in (0.0, 1 - 2.0**-53))
