"""The generator of random problems: its answers, its range and its verdicts."""

import itertools
import math
import tomllib

import numpy as np
import pytest
from scipy import integrate, stats

from benchmarks.generated import __main__ as command
from benchmarks.generated import problems, products, wells
from benchmarks.generated.dice import Dice
from benchmarks.generated.inputs import Inputs
from benchmarks.generated.judging import Outcome, Score, judge
from benchmarks.generated.problems import Generated, generate
from mcstudio.core.report import Estimate
from mcstudio.formula import Distribution, Formula, Program

POINTS = 2**16
#: Some thousands of means are compared, so chance alone passes this in about one suite of 10,000.
SIGMAS = 5.5


class MildDice(Dice):
    """The same formulas, with nothing so narrow, far or rare that plain sampling cannot check it."""

    def decades(self, low, high):
        return super().decades(*np.clip([-0.7, 0.3], low, high))


def values_of(formula, names, points):
    return Program([Formula.parse(formula)], list(names)).evaluate(np.ascontiguousarray(points))[0]


def assert_mean(values, expected, precision):
    error = values.std() / math.sqrt(len(values))
    assert abs(values.mean() - expected) <= SIGMAS * error + 1e-12 * abs(expected)
    assert error <= precision, "too noisy to show anything"


def weighted_points(integrand, parameters, seed):
    """Importance sampling. The parts only guide it, so it is unbiased even if they are wrong."""
    rng = np.random.default_rng(seed)
    guides = [(part.mean[:, None], np.sqrt(part.variance)[:, None]) for part in integrand.parts]
    dimension = len(integrand.bounds)
    guide = stats.multivariate_t(np.zeros(dimension), df=2, seed=rng)
    steps = guide.rvs(POINTS).reshape(POINTS, dimension).T
    points = np.hstack([mean + sd * steps[:, i :: len(guides)] for i, (mean, sd) in enumerate(guides)])
    density = np.mean([guide.pdf(((points - mean) / sd).T) / sd.prod() for mean, sd in guides], axis=0)
    low, high = np.array(integrand.bounds).T[:, :, None]
    inside = np.all((low < points) & (points < high), axis=0)
    inside &= values_of(parameters.get("region", "1"), parameters["bounds"], points) != 0
    return points, np.where(
        inside, values_of(parameters["formula"], parameters["bounds"], points), 0
    ) / density


@pytest.mark.parametrize("kind", problems.INTEGRANDS)
def test_integrals_and_moments_agree_with_importance_sampling(kind):
    for seed in range(24):
        dice = MildDice(seed)
        integrand = problems.INTEGRANDS[kind](dice, 1 + seed % 4, 6)
        parameters, truth = problems.integral(dice, integrand)
        assert_mean(weighted_points(integrand, parameters, seed)[1] / truth["integral"], 1, 0.05)
        parameters, truth = problems.density(integrand)
        points, weights = weighted_points(integrand, parameters, seed)
        for name, row in zip(parameters["bounds"], points, strict=True):
            z = (row - truth[f"{name}.mean"]) / truth[f"{name}.sd"]
            assert_mean(weights / weights.mean() * z, 0, 0.1)
            assert_mean(weights / weights.mean() * (z**2 - 1), 0, 0.1)


@pytest.mark.parametrize("kind", problems.MODELS)
def test_the_moments_of_models_agree_with_plain_sampling(kind):
    for seed in range(40):
        inputs = Inputs(MildDice(seed))
        output = problems.MODELS[kind](inputs, 1 + seed % 5)
        rng = np.random.default_rng(seed)
        draws = [
            Distribution.parse(text).quantile(rng.random(POINTS)) for text in inputs.distributions.values()
        ]
        if any(
            text.startswith("discrete") and text.count("[") == 1 for text in inputs.distributions.values()
        ):
            # Decimals become whole numbers, whose sums are exact.
            left, sign, limit = output.formula.strip("()").rsplit(" ", 2)
            values = values_of(
                f"{left} {sign} round({limit}*1e6)", inputs.distributions, np.round(np.array(draws) * 1e6)
            )
        else:
            values = values_of(output.formula, inputs.distributions, draws)
        z = (values - output.mean) / math.sqrt(output.variance)
        assert_mean(z, 0, 0.01)
        assert_mean(z**2, 1, 0.15)


def assert_quadrature_agrees(formula, edges, mass, mean, variance):
    program = Program([Formula.parse(formula)], ["x"])

    def moments(x):
        z = (x - mean) / math.sqrt(variance)
        return program.evaluate(np.array([[x]]))[0, 0] / mass * np.array([1, z, z * z])

    found = sum(integrate.quad_vec(moments, a, b, epsabs=1e-11)[0] for a, b in itertools.pairwise(edges))
    assert found == pytest.approx([1, 0, 1], abs=1e-8)


def test_factors_agree_with_quadrature_to_many_digits():
    for seed in range(40):
        factor = products.factor(MildDice(seed), 6)
        edges = factor.low, factor.mean, factor.high
        assert_quadrature_agrees(
            factor.formula.format(t="x"), edges, factor.mass, factor.mean, factor.variance
        )


@pytest.mark.parametrize("depth", [0.3, 20, 30_000])
def test_wells_agree_with_quadrature_to_many_digits(depth):
    edges = -math.inf, -1.1, -1, -0.9, 0, 0.9, 1, 1.1, math.inf
    for energy, mass, variance in {wells._well(Dice(seed), "x", depth) for seed in range(10)}:
        assert_quadrature_agrees(f"exp(-{energy})", edges, mass, 0, variance)


def test_a_seed_gives_one_problem_and_seeds_give_every_kind_design_and_dimension():
    found = [generate(seed) for seed in range(1000)]
    assert found[:50] == [generate(seed) for seed in range(50)]
    assert {(problem.estimator, problem.kind) for problem in found} == set(problems.WEIGHTS)
    assert all(math.isfinite(value) for problem in found for value in problem.truth.values())
    for estimator in problems.SAMPLES:
        own = [problem for problem in found if problem.estimator == estimator]
        assert {problem.dimension for problem in own} == set(range(1, 11))
        if estimator != "density":
            assert {problem.study["samplers"]["design"] for problem in own} == set(problems.DESIGNS)


@pytest.mark.parametrize(
    ("estimate", "verdict"),
    [
        (Estimate("a", 10.5, 9.5, 11.5), "held"),
        (Estimate("a", 12.9, 11.9, 13.9), "missed"),
        (Estimate("a", 13.1, 12.1, 14.1), "far"),
        (Estimate("a", 10.001, 10.001, 10.001), "far"),
        (Estimate("a", 10, 9, 11, trusted=False), "untrusted"),
        (Estimate("a", 10, 9, math.inf), "untrusted"),
        (Estimate("a", 10), "untrusted"),
        (None, "failed"),
    ],
)
def test_verdicts(estimate, verdict):
    assert Outcome(Generated(1, "shapes", {}, {"a": 10.0}, "a"), estimate).verdict == verdict


def test_a_refusal_counts_as_not_trusted():
    outcome = judge(Generated(1, "shapes", {"estimator": "integral"}, {"integral": 1.0}, "integral"))
    score = Score.of([outcome])
    assert (score.count, score.trusted, score.failed) == (1, 0, 1)


def test_each_target_counts():
    assert Score(2000, 1800, 1675, 2, 0, 0).meets_targets
    for trusted, held, far in (1799, 1675, 2), (1800, 1673, 2), (1800, 1675, 3):
        assert not Score(2000, trusted, held, far, 0, 0).meets_targets


def test_the_command_lists_misses_and_fails(monkeypatch, capsys):
    monkeypatch.setattr(
        command, "judge", lambda problem: Outcome(problem, Estimate("a", -1e300, -1e300, -1e300))
    )
    assert command.main(["--count", "3", "--kind", "rare"]) == 1
    printed = capsys.readouterr().out
    assert printed.count("model, rare") == 3
    assert "| all | all | 3 | 100.0% | 0.0% | 3 | 0 |" in printed


def test_show_prints_a_study_file(capsys):
    problem = next(problem for problem in map(generate, range(100)) if problem.estimator == "model")
    assert command.main(["--show", str(problem.seed)]) == 0
    assert tomllib.loads(capsys.readouterr().out)["parameters"] == problem.study["parameters"]


@pytest.mark.parametrize("first", [1, 21, 41])
def test_generated_problems_are_solved(first):
    score = Score.of([judge(generate(seed)) for seed in range(first, first + 20)])
    # At the targets of 90% trusted and 93% held, twenty problems do worse than this once in a thousand times.
    assert score.far == score.failed == 0
    assert score.trusted >= stats.binom.ppf(0.001, 20, 0.9)
    assert score.held >= stats.binom.ppf(0.001, score.trusted, 0.93)
