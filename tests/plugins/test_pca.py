import math
import time

import numpy as np
import pytest
import scipy.stats

import mcstudio
from benchmarks.calibration.pca import POPULATIONS, bootstrap_coverage, tied_coverage
from mcstudio.api import InputError
from mcstudio.core.blas import one_blas_thread
from mcstudio.storage.draws_export import export_draws
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.pca.estimator import Pca
from mcstudio_plugins.estimators.pca.orthogonal_regression import Equations
from mcstudio_plugins.estimators.pca.resampling import Groups

MIXING = np.array([[2.0, 1, 0.5], [0, 1, -0.7], [0, 0, 0.3]])


def study(data, samples=200, **parameters):
    return {
        "estimator": "pca",
        "seed": 1,
        "stop": {"samples": samples},
        "parameters": {"data": data, **parameters},
    }


def run(*arguments, **parameters):
    return mcstudio.run(study(*arguments, **parameters), workers=1, plots=True)


def values_of(report):
    return np.array([estimate.value for estimate in report.estimates.values()])


def cloud(rows):
    return np.random.default_rng(rows).normal(size=(rows, 3)) @ MIXING + [10, -5, 3]


@pytest.mark.parametrize("rows", [2, 40, 50_000])
@pytest.mark.parametrize("standardise", [False, True])
def test_components_agree_with_the_singular_value_decomposition(rows, standardise):
    data = cloud(rows)
    centred = (data - data.mean(axis=0)) / (data.std(axis=0, ddof=1) if standardise else 1)
    _, singular, components = np.linalg.svd(centred, full_matrices=False)
    report = run(data, standardise=standardise)
    assert values_of(report)[: len(singular)] == pytest.approx(singular**2 / (rows - 1), abs=1e-12)
    assert abs(report.tables["components"].rows[0] @ components[0]) == pytest.approx(1)
    assert all(e.guaranteed and e.half_width < 1e-10 for e in report.estimates.values())
    assert len(report.plots) == 5


def test_public_tables(public_data):
    iris = run(public_data / "iris.csv")
    assert values_of(iris)[[0, -1]] == pytest.approx([4.22824171, 0.02383509], abs=1e-8)
    assert "Columns of text were left out: species." in iris.notes
    cars = run(public_data / "mtcars.csv", standardise=True)
    assert values_of(cars)[[0, -1]] == pytest.approx([6.608400253, 0.02204440601], rel=1e-9)


def test_a_large_offset_costs_no_digits():
    data = np.round(cloud(5000) * 1024) / 1024
    assert values_of(run(data + 2.0**40)) == pytest.approx(values_of(run(data)), rel=1e-12)


def graded(columns, rows=400):
    """One column near 1e13, placed last, and the rest near 0.01, with the second 0.03 times the first."""
    data = 0.01 * np.random.default_rng(columns).normal(size=(rows, columns))
    data[:, 1] = 0.03 * data[:, 0] + 1e-3 * data[:, 1]
    data[:, -1] *= 1e15
    return data


def without_the_last_column(data):
    """The variances and last component that are left beside a column so large that it is PC1 by itself."""
    centred = data - data.mean(axis=0)
    rest, last = centred[:, :-1], centred[:, -1]
    _, singular, components = np.linalg.svd(rest - np.outer(last, last @ rest) / (last @ last))
    return singular**2 / (len(data) - 1), components[-1]


@pytest.mark.parametrize("columns", [3, 40])
def test_a_huge_column_costs_the_small_ones_no_digits(columns):
    data = graded(columns)
    variances, normal = without_the_last_column(data)
    report = run(data)
    assert values_of(report)[1:] == pytest.approx(variances, rel=1e-10, abs=0)
    for estimate, variance in zip(list(report.estimates.values())[1:], variances, strict=True):
        assert estimate.low <= variance <= estimate.high < estimate.low * (1 + 1e-9)
    assert abs(report.tables["components"].rows[-1, :-1] @ normal) == pytest.approx(1, abs=1e-12)
    assert not report.warnings


def test_a_slope_beside_a_huge_column_is_that_of_the_same_data_at_a_modest_scale():
    data = graded(3)
    _, (x, y) = without_the_last_column(data)
    slope = run(data).tables["fit"].rows[1]
    assert slope[0] == pytest.approx(-x / y, rel=1e-10) == pytest.approx(0.03, abs=2e-4)
    assert slope == pytest.approx(run(data * [1, 1, 1e-10]).tables["fit"].rows[1], rel=1e-8)


@pytest.mark.parametrize(
    ("data", "standardise"),
    [(cloud(30), False), (cloud(30), True), (graded(3), False), (graded(40), False), (cloud(30).T, True)],
)
def test_a_resample_is_analysed_as_its_rows_would_be(data, standardise):
    def started(rows):
        job = prepare(study(rows, standardise=standardise, dimension=2))
        return job.estimator.start(job.stream(0)), job.stream(1)

    weights = np.arange(len(data)) % 3 + (len(data) < 10)
    state, stream = started(data)
    (resampled,) = state.bootstrap.groups.analysed(weights[None], state.data, stream)
    assert resampled == pytest.approx(
        started(data.repeat(weights, axis=0))[0].data.quantities, rel=1e-8, abs=0
    )


def test_a_resample_that_misses_an_outlier_keeps_its_digits():
    data = cloud(50)
    data[0, 0] = 1e8
    job = prepare(study(data))
    state, weights = job.estimator.start(job.stream(0)), np.sign(np.arange(50.0))
    (resampled,) = state.bootstrap.groups.analysed(weights[None], state.data, job.stream(1))
    assert resampled[:3] == pytest.approx(values_of(run(data[1:])), rel=1e-6)


@pytest.mark.parametrize("stop", [{"tolerance": 1e-3}, {"tolerance": 1e-30}, {"relative_tolerance": 1e-30}])
def test_a_tolerance_alone_draws_the_usual_resamples(stop):
    samplers = {"normal": "butcher-1", "sphere": "rejection"}
    report = mcstudio.run({**study(cloud(60)), "stop": stop, "samplers": samplers}, workers=1)
    assert (report.status, report.samples) == ("finished", 5000)
    assert (report.tables["fit"].rows == run(cloud(60), 5000).tables["fit"].rows).all()


def test_resamples_beyond_the_usual_number_add_to_the_first():
    histogram = next(plot for plot in run(cloud(60), 7000).plots if plot.title == "Bootstrap of PC1")
    assert histogram.layers[0].heights.sum() == pytest.approx(7000, abs=4)  # It leaves out 0.04%.


@pytest.mark.parametrize("standardise", [False, True])
def test_equations_of_exact_lines_and_planes(standardise):
    x, y = cloud(30)[:, :2].T
    plane = run({"x": x, "y": y, "z": 4 + 2 * x - 3 * y}, standardise=standardise)
    assert plane.notes[0].endswith("z = 4 + 2 * x - 3 * y")
    assert plane.tables["fit"].rows == pytest.approx(np.repeat([[4], [2], [-3]], 3, axis=1))
    line = run({"x": x, "y": 1 - x, "z": 2 + 5 * x}, dimension=1, standardise=standardise)
    assert line.notes[0].endswith("y = 1 - 1 * x; z = 2 + 5 * x")


def test_a_vertical_line_is_solved_for_its_first_column():
    assert run({"x": [2, 2, 2], "y": [1, 4, 9]}).notes[0].endswith("x = 2 + 0 * y")


def test_the_fit_is_orthogonal_not_least_squares():
    data = cloud(200)[:, :2]
    (xx, xy), (_, yy) = np.cov(data.T)
    slope = (yy - xx + math.hypot(yy - xx, 2 * xy)) / (2 * xy)
    assert run(data).tables["fit"].rows[1, 0] == pytest.approx(slope)
    assert abs(slope - xy / xx) > 0.05


def test_text_and_gaps_are_left_out_and_named():
    data = {"name": list("abcde"), "x": [1, 2, None, 4, 6], "y": [2, 1, 5, 3, None], "none": [None] * 5}
    report = run(data)
    assert values_of(report).sum() == pytest.approx(np.var([1, 2, 4], ddof=1) + 1)
    assert report.notes[2:] == (
        "Columns of text were left out: name.",
        "Empty columns were left out: none.",
        "Rows with gaps were left out: 3, 5.",
    )
    assert report.tables["scores"].row_labels == ("1", "2", "4")


def matches_normal_theory(rows):
    """The variance of a normal sample has a standard error of λ sqrt(2 / n)."""
    table = run(cloud(rows), 4000).tables["explained_variance"]
    assert "data's uncertainty" in table.caption
    values, lows, highs = table.rows[:, :3].T
    ratios = (highs - lows) / (2 * 1.96 * values * math.sqrt(2 / rows))
    # The width's own error comes from the resamples, and from the fourth moments of the groups or rows.
    allowed = 4.5 * math.hypot(1 / math.sqrt(4000), math.sqrt(max(14 / rows, 2 / 2000)) / 2)
    return np.abs(ratios - 1).max() < allowed


@pytest.mark.parametrize("rows", [1500, 200_000])
def test_bootstrap_intervals_have_the_width_that_theory_gives(rows):
    assert matches_normal_theory(rows)


def test_the_width_check_fails_a_resample_of_half_the_groups(monkeypatch):
    analysed = Groups.analysed

    def halved(groups, weights, *rest):
        return analysed(groups, weights * (np.arange(len(groups.sums)) % 2), *rest)

    monkeypatch.setattr(Groups, "analysed", halved)
    assert not matches_normal_theory(1500)


def test_sorted_rows_do_not_narrow_the_intervals():
    data = cloud(20_000)
    widths = [
        np.diff(run(rows, 4000).tables["explained_variance"].rows[0, 1:3])
        for rows in (data, data[data[:, 0].argsort()])
    ]
    assert widths[0] == pytest.approx(widths[1], rel=0.15)


def test_intervals_before_widening_agree_with_scipys_bca(monkeypatch):
    data = np.exp(cloud(400) / 8)

    def share(rows):
        values = np.linalg.eigvalsh(np.cov(data[rows].T))
        return values[-1] / values.sum()

    theirs = scipy.stats.bootstrap((np.arange(400),), share, n_resamples=4000, vectorized=False, rng=1)
    monkeypatch.setattr(scipy.special, "stdtrit", lambda freedom, level: np.full_like(freedom, 1.96))
    ours = run(data, 20_000).tables["explained_variance"].rows[0, 4:6]
    # An end from 4,000 resamples has an error of up to 0.08 standard errors in a long tail.
    assert ours == pytest.approx(list(theirs.confidence_interval), abs=0.35 * theirs.standard_error)


@pytest.mark.slow
@pytest.mark.parametrize(("population", "rows"), [("normal", 20), ("uniform", 50), ("exponential", 300)])
def test_intervals_hold_the_populations_values(population, rows):
    tables = 1000
    coverage = bootstrap_coverage(rows, POPULATIONS[population], tables)
    assert coverage[:2] == pytest.approx(0.95, abs=3.5 * math.sqrt(0.95 * 0.05 / tables))


@pytest.mark.parametrize(
    ("variances", "standardise"), [([4, 4, 4, 1], False), ([1.1, 1.05, 1, 1], False), ([1, 1, 1, 1], True)]
)
def test_intervals_of_equal_variances_hold_them(variances, standardise):
    tables = 150
    coverage = tied_coverage(variances, 100, POPULATIONS["normal"], tables, standardise=standardise)
    assert coverage.min() > 0.95 - 3.5 * math.sqrt(0.95 * 0.05 / tables)


@pytest.mark.parametrize(
    "variances", [[1.5] * 8 + [1] * 8, pytest.param([2] + [1] * 15, marks=pytest.mark.slow)]
)
def test_intervals_hold_where_the_runs_of_equal_variances_are_unclear(variances):
    tables = 50
    coverage = tied_coverage(variances, 200, POPULATIONS["normal"], tables)
    assert coverage.min() > 0.95 - 4 * math.sqrt(0.95 * 0.05 / tables)


def test_only_variances_that_may_be_equal_are_tied():
    data = np.random.default_rng(1).normal(size=(500, 7)) * [1e9, 3, 3, 3, 1, 1e-3, 1e-3]
    job = prepare(study(data))
    sds = job.estimator.start(job.stream(0)).bootstrap.ties.sds
    assert (np.diff(sds) == 0).tolist() == [[False, True, True, False, False, True]]


@pytest.mark.parametrize(("variances", "gap"), [([2] + [1] * 29, 0), ([1] * 29 + [0.2], 28)])
def test_many_equal_variances_beside_others_are_tied_as_one(variances, gap):
    job = prepare(study(np.random.default_rng(1).normal(size=(600, 30)) * np.sqrt(variances)))
    sds = job.estimator.start(job.stream(0)).bootstrap.ties.sds
    assert [gap] in [np.flatnonzero(np.diff(row)).tolist() for row in sds]


def test_choosing_the_free_columns_of_a_wide_table_costs_less_than_its_decomposition():
    table = np.random.default_rng(1).normal(size=(700, 700))
    with one_blas_thread:
        began = time.thread_time()
        components = np.linalg.svd(table).Vh
        decomposed = time.thread_time()
        assert Equations.spanned_by(components[:-1]).solved == (699,)
        assert time.thread_time() - decomposed < decomposed - began


@pytest.mark.parametrize("standardise", [False, True])
def test_a_rows_influence_is_what_repeating_it_adds(standardise):
    data = cloud(1000) * [1, 1e3, 1e-2] + 5

    def logs(rows):
        return np.log(np.linalg.eigvalsh((np.corrcoef if standardise else np.cov)(rows.T))[::-1])

    job = prepare(study(data, standardise=standardise))
    influences = job.estimator.start(job.stream(0)).bootstrap.groups.influences
    added = logs(np.vstack([data, data[:1]])) - logs(data)
    assert influences[0] == pytest.approx(added, rel=0.02, abs=2e-5)


def test_no_variance_gets_an_interval_of_no_width():
    (value, low, high), (_, least, most) = (
        run(np.array([[1.0, 2], [3, 5]])).tables["explained_variance"].rows[:, :3]
    )
    assert low < value / 10 and high > 10 * value and least == 0 < most


def test_doubtful_results_say_so():
    assert not run(**Pca.example).warnings
    assert "may be too narrow" in run(cloud(12)).warnings[0]
    assert "much skew" in run(np.exp(cloud(100) / 2)).warnings[0]
    assert "poorly determined" in run(np.random.default_rng(1).normal(size=(200, 2))).warnings[0]


def test_same_bits_at_any_worker_count():
    one, three = (mcstudio.run(study(cloud(3000), 3000), workers=count) for count in (1, 3))
    assert (one.tables["fit"].rows == three.tables["fit"].rows).all()


def test_raw_draws_are_the_resamples_variances(tmp_path):
    export_draws(tmp_path / "draws.csv", prepare(study(cloud(500))), 200)
    draws = np.loadtxt(tmp_path / "draws.csv", delimiter=",", skiprows=1)
    assert draws.shape == (200, 3)
    assert draws.mean(axis=0) == pytest.approx(values_of(run(cloud(500))), rel=0.03)


@pytest.mark.slow
def test_a_wide_table_has_components_but_no_bootstrap():
    data = np.random.default_rng(1).normal(size=(60, 210))
    report = run(data)
    assert values_of(report) == pytest.approx(np.linalg.eigvalsh(np.cov(data.T))[::-1], abs=1e-11)
    assert "no bootstrap intervals" in report.warnings[0]


@pytest.mark.parametrize(
    ("data", "parameters", "field", "words"),
    [
        ({"x": [1, 2]}, {}, "data", "From 2 to"),
        ({"x": [1, 2], "y": [1, None]}, {}, "data", "'y' has the most gaps"),
        ({"x": [1, 1], "y": [2, 2]}, {}, "data", "Every row is the same"),
        ({"x": [1, 2, 3], "y": [1, "2o", 3]}, {}, "data", "2o"),
        ({"x": [0, 1e200], "y": [1, 2]}, {}, "data", "'x' is outside the range"),
        ({"x": [1, 2], "y": [3, 3]}, {"standardise": True}, "columns", "'y' is constant"),
        ({"mass": [1, 2], "y": [3, 5]}, {"columns": ["mas", "y"]}, "columns", "Did you mean 'mass'"),
        ({"x": [1, 2], "y": [3, 5]}, {"columns": ["x", "x"]}, "columns", "twice"),
        ({"x": [1, 2], "y": [3, 5]}, {"dimension": 3}, "dimension", "at most"),
    ],
)
def test_bad_input_is_refused(data, parameters, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        prepare(study(data, **parameters))
    assert refusal.value.field == f"parameters.{field}"
