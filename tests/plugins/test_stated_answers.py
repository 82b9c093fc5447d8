"""What the estimators of matrices, data, optima and queues say in words, and how they name things."""

import math

import numpy as np
import pytest

import mcstudio
from mcstudio.api import Bars, Curve
from mcstudio.study import examples

CHAIN = 2 * np.eye(30) - np.eye(30, k=1) - np.eye(30, k=-1)


def run(estimator, samples=None, **parameters):
    stop = {"samples": samples} if samples else {}
    study = {"estimator": estimator, "seed": 1, "parameters": parameters, "stop": stop}
    return mcstudio.run(study, workers=1, plots=True)


def plot_of(report, title):
    return next(plot for plot in report.plots if plot.title == title)


def colours_of(plot):
    return {layer.label.split()[-1]: layer.colour for layer in plot.layers if "λ" in layer.label}


def test_eigen_gives_the_papers_eigenvalues():
    (answer,) = mcstudio.run(examples.paths()["eigen-paper"]).answers
    assert answer.text == "λ₁ = −2.5242, λ₂ = −1.13954, λ₃ = 4.66374"


def test_eigen_begins_at_the_wanted_end():
    (answer,) = run("eigen", matrix=np.diag([1.0, 2, 3, 4]), count=2, which="largest").answers
    assert answer.text == "λ₂ = 4, λ₁ = 3"
    assert answer.detail.startswith("The 2 largest eigenvalues of 4.")


def test_eigen_gives_frequencies_unless_a_mode_is_unstable():
    mass = np.diag([1.0, 2])
    assert run("eigen", matrix=np.diag([4.0, 18]), mass=mass).answers[0].text == "ω₁ = 2, ω₂ = 3"
    assert run("eigen", matrix=np.diag([-4.0, 18]), mass=mass).answers[0].text == "λ₁ = −4, λ₂ = 9"


@pytest.mark.parametrize("which", ["smallest", "largest"])
def test_an_axis_of_the_cloud_has_its_eigenvalues_colour(which):
    matrix = np.diag([1.0, 2, 3, 4, 5]) + 0.3
    report = run("eigen", matrix=matrix, method="sequential", count=4, which=which)
    axes, values = (colours_of(plot_of(report, title)) for title in ("Sample cloud", "Eigenvalues"))
    assert axes and axes.items() <= values.items()


@pytest.mark.parametrize(("which", "count"), [("smallest", 14), ("largest", 3)])
def test_a_mode_shape_has_its_eigenvalues_colour(which, count):
    report = run("eigen", matrix=CHAIN, method="subspace", count=count, which=which)
    shapes = plot_of(report, "Mode shapes")
    curves = [layer.colour for layer in shapes.layers if isinstance(layer, Curve)]
    assert dict(zip(shapes.y_ticks, curves, strict=True)) == colours_of(plot_of(report, "Eigenvalues"))


def test_spectrum_answers_for_each_line():
    report = run("spectrum", 64, matrix=np.diag([1.0, 2, 3, 4]), formulas="trace = x\nlow = x < 2.5")
    assert [(each.output, each.text) for each in report.answers] == [
        ("trace", "trace = 10"),
        ("low", "low = 2"),
    ]
    assert {plot.output for plot in report.plots} == {"", "trace", "low"}


def test_spectrum_without_lines_says_where_the_eigenvalues_lie():
    (answer,) = run("spectrum", 64, matrix=CHAIN).answers
    low, high = (float(word) for word in answer.text.split()[-3::2])
    least = 2 - 2 * math.cos(math.pi / 31)
    assert 0 <= low <= least * (1 + 1e-5) and (4 - least) * (1 - 1e-5) <= high <= 4


def test_pca_gives_the_shares_and_a_short_equation():
    x = np.arange(100.0)
    (answer,) = run("pca", 200, data={"a": x, "b": 3 - 2 * x}).answers
    assert answer.text == "PC1 explains 100% of the variance, PC2 0%"
    assert "b = 3 − 2 × a." in answer.detail
    (nearly,) = run("pca", 200, data={"a": x, "b": x + 0.1 * np.sin(x**2)}).answers
    assert nearly.text.startswith("PC1 explains 99.999")


BOX = {"x": [-5, 5], "y": [-3, 4]}


def test_optimise_calls_only_a_proven_value_the_optimum():
    (proven,) = run("optimise", formula="3 - (x - 1)^2 - y^2", bounds=BOX, goal="max").answers
    assert proven.text == "Maximum 3 at x = 1, y = 0" and proven.detail.startswith("It is proven")
    (early,) = run("optimise", 100, formula="(x - 1)^2 + y^2", bounds=BOX).answers
    assert early.text.startswith("Lowest found") and "not proven" in early.detail


def test_optimise_keeps_a_tiny_coordinate_that_matters_and_doubts_an_unbounded_problem():
    (tiny,) = run("optimise", formula="(1e9*x - 1)^2", bounds={"x": [-1, 1]}).answers
    assert "x = 0" not in tiny.text and "× 10⁻" in tiny.text.partition(" at ")[2]
    assert not run("optimise", formula="x", bounds={"x": ["-inf", 1]}).answers[0].trusted


def test_labelled_rows_name_the_unknowns(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("wheat,4,1\nsteel,1,3\n")
    report = run("linear-system", 1000, matrix=str(path), vector=[1, 2])
    assert [(each.name, each.label) for each in report.estimates.values()] == [
        ("x_1", "wheat"),
        ("x_2", "steel"),
    ]
    assert report.answers[0].text.startswith("wheat = 0.")
    solution = plot_of(report, "Solution")
    assert solution.y_ticks == ("wheat", "steel")
    assert [layer.horizontal for layer in solution.layers if isinstance(layer, Bars)] == [True]


def test_the_queue_says_what_sigma_means_and_doubts_it_without_a_wait():
    (answer,) = run("queue-root", 100, interarrival="uniform(5, 6)", service_rate=10).answers
    assert answer.text.startswith("σ = 0") and "has to wait" in answer.detail and not answer.trusted


def test_a_chains_mode_shapes_fill_their_plot():
    shapes = plot_of(run("eigen", matrix=CHAIN, method="subspace", count=2), "Mode shapes")
    heights = np.concatenate([layer.y for layer in shapes.layers])
    assert np.ptp(heights) > 0.8 * np.ptp(shapes.y_range)
