import pytest

import mcstudio


def run(statistic, population, size):
    parameters = {"source": "population", "population": population, "size": size, "statistic": statistic}
    study = {"estimator": "statistic", "seed": 1, "stop": {"samples": 20_000}, "parameters": parameters}
    return mcstudio.run(study, workers=1)


@pytest.mark.parametrize(
    ("statistic", "population", "size", "mean"),
    [
        ("sum(x) <= 0.3", "discrete([0.1, 0.2])", 2, 0.75),
        ("sum(x) == 0", "discrete([-0.3, 0.1, 0.2])", 3, 6 / 27),
        ("mean(x) <= 0.15", "discrete([0.1, 0.2])", 100, 0.5 + 0.0795892 / 2),
        ("mean(x + 0.2 <= 0.3)", "discrete([0.1, 0.2])", 5, 0.5),
        ("mean(x == mean(x))", "discrete([0.1, 0.2, 0.3])", 3, 5 / 27),
        ("max(x) - min(x) >= 0.1", "discrete([0.2, 0.3])", 2, 0.5),
    ],
)
def test_values_that_differ_only_by_rounding_tie(statistic, population, size, mean):
    report = run(statistic, population, size)
    found = report.estimates["mean"]
    assert abs(found.value - mean) < 2 * found.half_width < 0.02
    assert not any("Rounding" in text for text in (*report.warnings, *report.notes))


def test_cancellation_between_reductions_is_in_the_interval():
    report = run("mean(x^2) - mean(x)^2", "normal(1e8, 1)", 10)
    for name, truth in (("mean", 0.9), ("sd", 0.18**0.5)):
        assert report.estimates[name].low <= truth <= report.estimates[name].high
    assert "'mean(x^2) - mean(x)^2' subtracts nearly equal numbers" in report.warnings[0]
    assert not run("mean(x^2) - mean(x)^2", "normal(100, 1)", 10).warnings
