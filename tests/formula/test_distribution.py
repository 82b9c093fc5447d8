import math
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mcstudio
from mcstudio.core.errors import InputError
from mcstudio.formula import FAMILIES, Distribution

LAWS = {
    "normal(3, sqrt(4))": stats.norm(3, 2),
    "uniform(high=5, low=-1)": stats.uniform(-1, 6),
    "triangular(1, 2, 5)": stats.triang(0.25, 1, 4),
    "triangular(0, 0, 1)": stats.triang(0),
    "triangular(0, 1, 1)": stats.triang(1),
    "t(5, 1, 2)": stats.t(5, 1, 2),
    "lognormal(log_mean=1, log_sd=0.4)": stats.lognorm(0.4, scale=math.e),
    "lognormal(mean=2, sd=2)": stats.lognorm(math.log(2) ** 0.5, scale=2**0.5),
    "exponential(mean=4)": stats.expon(scale=4),
    "exponential(rate=4)": stats.expon(scale=0.25),
    "gamma(shape=2.5, scale=3)": stats.gamma(2.5, scale=3),
    "gamma(shape=0.3, rate=2)": stats.gamma(0.3, scale=0.5),
    "beta(2, 0.7, 1, 3)": stats.beta(2, 0.7, 1, 2),
    "weibull(shape=1.7, scale=2)": stats.weibull_min(1.7, scale=2),
    "gumbel(mode=1, scale=2)": stats.gumbel_r(1, 2),
    "arcsine(-1, 3)": stats.arcsine(-1, 4),
    "pert(2, 5, 14)": stats.beta(2, 4, 2, 12),
    "trapezoid(1, 2, 4, 9)": stats.trapezoid(1 / 8, 3 / 8, 1, 8),
    "trapezoid(0, 0, 1, 1)": stats.uniform(),
    "trapezoid(center=1, half_width=2, beta=0.5)": stats.trapezoid(0.25, 0.75, -1, 4),
    "chi_square(3)": stats.chi2(3),
    "normal(mean=5, U=0.6, k=3)": stats.norm(5, 0.2),
    "uniform(center=1, half_width=2)": stats.uniform(-1, 4),
    "triangular(center=1, half_width=2)": stats.triang(0.5, -1, 4),
    "arcsine(center=1, half_width=2)": stats.arcsine(-1, 4),
    "gamma(mean=6, sd=3)": stats.gamma(4, scale=1.5),
    "weibull(mean=2, sd=sqrt(20))": stats.weibull_min(0.5),
    "gumbel(mean=0.5772156649015329, sd=pi/sqrt(6))": stats.gumbel_r(),
    "bernoulli(0.2)": stats.bernoulli(0.2),
    "integer(-2, 4)": stats.randint(-2, 5),
    "risk(0.2, 7)": stats.rv_discrete(values=([0, 7], [0.8, 0.2])),
    "poisson(3.5)": stats.poisson(3.5),
    "poisson(1e5)": stats.poisson(1e5),
    "binomial(20, 0.9)": stats.binom(20, 0.9),
    "binomial(1e9, 2e-9)": stats.binom(10**9, 2e-9),
    "discrete([5, 1, 2, 1, 9], [3, 1, 5, 2, 0])": stats.rv_discrete(
        values=([1, 2, 5], np.array([3, 5, 3]) / 11)
    ),
    "truncate(normal(1, 2), low=0)": stats.truncnorm(-0.5, np.inf, 1, 2),
    "truncate(normal(0, 1), low=30)": stats.truncnorm(30, np.inf),
    "truncate(normal(0, 1), low=-9, high=-8)": stats.truncnorm(-9, -8),
    "truncate(normal(50, 1), low=3, high=4)": stats.truncnorm(-47, -46, 50),
    "truncate(truncate(normal(0, 1), low=40), high=40.05)": stats.truncnorm(40, 40.05),
    "truncate(exponential(rate=1), low=5000)": stats.expon(5000),
    "truncate(gamma(shape=5, scale=1), high=1e-80)": stats.powerlaw(5, scale=1e-80),
    "truncate(beta(2000, 1), high=0.5)": stats.powerlaw(2000, scale=0.5),
    "truncate(t(3), low=1e70)": stats.pareto(3, scale=1e70),
    "truncate(truncate(normal(0, 1), low=1), high=2)": stats.truncnorm(1, 2),
    "truncate(exponential(rate=1), low=500)": stats.expon(500),
    "truncate(gamma(shape=1, scale=1), low=100, high=102)": stats.truncexpon(2, 100),
}
COUNT = 100_000
#: By the Dvoretzky-Kiefer-Wolfowitz inequality, true draws stray further than this once in a million.
LARGEST_GAP = math.sqrt(math.log(2e6) / (2 * COUNT))
P = np.array([1e-6, 0.013, 0.31, 0.52, 0.87, 1 - 1e-6])


def stream():
    return mcstudio.sampler("normal", seed=1).stream


def gap(draws, law):
    probes = law.ppf(np.linspace(0.001, 0.999, 101))
    return np.abs(np.searchsorted(np.sort(draws), probes, "right") / COUNT - law.cdf(probes)).max()


@pytest.mark.parametrize("text", LAWS)
def test_agrees_with_scipy(text):
    ours, law = Distribution.parse(text), LAWS[text]
    x = law.ppf(P)
    np.testing.assert_allclose(ours.quantile(P), x, rtol=1e-8)
    np.testing.assert_allclose(ours.cdf(x), law.cdf(x), rtol=1e-6)
    np.testing.assert_allclose(ours.density(x), law.pmf(x) if ours.discrete else law.pdf(x), rtol=1e-6)
    np.testing.assert_allclose([ours.mean, ours.sd], [law.mean(), law.std()], rtol=1e-6)
    np.testing.assert_allclose(ours.support, law.support())
    assert ours.cdf([-np.inf, np.inf]).tolist() == [0, 1]
    assert ours.density([-np.inf, np.inf, np.nextafter(ours.support[0], -np.inf)]).tolist() == [0, 0, 0]


@pytest.mark.parametrize("text", LAWS)
def test_draws_follow_the_law(text):
    ours = Distribution.parse(text)
    draws = ours.draw(stream(), COUNT)
    assert gap(draws, LAWS[text]) < LARGEST_GAP
    assert ours.support[0] <= draws.min() <= draws.max() <= ours.support[1]


@pytest.mark.parametrize(
    ("family", "law", "percents", "more"),
    [
        ("normal", stats.norm(3, 2), (95, 5), ""),
        ("uniform", stats.uniform(3, 2), (10, 90), ""),
        ("gumbel", stats.gumbel_r(3, 2), (50, 99), ""),
        ("lognormal", stats.lognorm(0.7, scale=40), (2.5, 50), ""),
        ("weibull", stats.weibull_min(1.7, scale=2), (10, 90), ""),
        ("gamma", stats.gamma(0.6, scale=2), (20, 80), ""),
        ("triangular", stats.triang(0.25, 1, 4), (10, 90), ", mode=2"),
        ("pert", stats.beta(2, 4, 2, 12), (5, 50, 95), ""),
    ],
)
def test_percentiles_give_back_their_law(family, law, percents, more):
    given = ", ".join(f"p{str(each).replace('.', '_')}={law.ppf(each / 100)}" for each in percents)
    np.testing.assert_allclose(Distribution.parse(f"{family}({given}{more})").quantile(P), law.ppf(P), 1e-8)


def test_cauchy_agrees_with_scipy():
    ours, law = Distribution.parse("cauchy(1, 2)"), stats.cauchy(1, 2)
    np.testing.assert_allclose(ours.quantile(P), law.ppf(P), rtol=1e-8)
    assert gap(ours.draw(stream(), COUNT), law) < LARGEST_GAP


def test_a_risk_is_zero_or_its_impact():
    ours, impact = Distribution.parse("risk(0.3, normal(1, 2))"), stats.norm(1, 2)
    x = np.array([-6, -0.5, 0.5, 9])
    below = 0.3 * impact.cdf(x) + 0.7 * (x >= 0)
    np.testing.assert_allclose([ours.cdf(x), ours.quantile(below)], [below, x])
    assert ours.quantile([0.1, 0.5, 0.79]).tolist() == [0, 0, 0]
    np.testing.assert_allclose([ours.mean, ours.sd**2], [0.3, 0.3 * 5 - 0.09])
    assert np.abs((ours.draw(stream(), COUNT)[:, None] <= x).mean(axis=0) - below).max() < LARGEST_GAP
    kept = Distribution.parse("truncate(risk(0.5, uniform(0, 2)), high=1)")
    assert kept.mean == pytest.approx(1 / 6)


def test_the_check_on_draws_sees_a_slightly_wrong_law():
    draws = Distribution.parse("gamma(shape=2.6, scale=3)").draw(stream(), COUNT)
    assert gap(draws, LAWS["gamma(shape=2.5, scale=3)"]) > LARGEST_GAP


@pytest.mark.parametrize("edge", [0.0, 1 - 2.0**-53])
@pytest.mark.parametrize("text", LAWS)
def test_the_extreme_uniforms_give_finite_values(text, edge):
    real = stream()

    def fill(out):
        real.uniform.fill(out)
        out[::2] = edge
        return out

    uniform = SimpleNamespace(fill=fill, draw=lambda count: fill(np.empty(count)))
    ours = Distribution.parse(text)
    assert np.isfinite(ours.draw(SimpleNamespace(uniform=uniform, normal=real.normal), 100)).all()
    assert np.isfinite(ours.quantile([0, 1])).all()


def test_moments_that_do_not_exist():
    assert Distribution.parse("t(2)").sd == math.inf
    assert math.isnan(Distribution.parse("t(1)").mean)
    assert Distribution.parse("truncate(t(1), low=0)").mean == math.inf
    assert Distribution.parse("truncate(t(2), low=0)").mean == pytest.approx(2**0.5)
    assert Distribution.parse("truncate(t(1), low=-1, high=1)").sd == pytest.approx((4 / math.pi - 1) ** 0.5)


@pytest.mark.parametrize(
    ("whole", "law", "low", "high"),
    [
        ("lognormal(log_mean=0, log_sd=0.1)", stats.lognorm(0.1), 100, 110),
        ("lognormal(log_mean=0, log_sd=0.1)", stats.lognorm(0.1), 0.009, 0.01),
        ("gamma(shape=3000, scale=2)", stats.gamma(3000, scale=2), 100, 102),
        ("weibull(shape=3, scale=1)", stats.weibull_min(3), 20, 20.05),
        ("gumbel(mode=50, scale=2)", stats.gumbel_r(50, 2), 29.99, 30),
        ("beta(3, 4000, 10, 20)", stats.beta(3, 4000, 10, 10), 15, 15.05),
        ("t(5000)", stats.t(5000), -61, -60),
        ("normal(0, 1)", stats.norm(), 1, 1 + 2.0**-24),
        ("triangular(0, 0.3, 1)", stats.triang(0.3), 0, 1e-70),
    ],
)
def test_a_part_too_small_for_the_cdf_follows_the_density(whole, law, low, high):
    ours = Distribution.parse(f"truncate({whole}, low={low}, high={high})")
    nodes, weights = np.polynomial.legendre.leggauss(200)
    shares = (nodes + 1) / 2
    logs = law.logpdf(low + (high - low) * shares)
    weights *= np.exp(logs - logs.max())
    mean = np.average(shares, weights=weights)
    sd = np.average((shares - mean) ** 2, weights=weights) ** 0.5
    found = (ours.mean - low) / (high - low), ours.sd / (high - low)
    assert found == pytest.approx((mean, sd), abs=1e-7 * sd)
    np.testing.assert_allclose(ours.cdf(ours.quantile(P)), P, atol=1e-7)


def test_the_spread_survives_any_distance_from_the_centre():
    ours = Distribution.parse("truncate(normal(1e12, 1), high=0)")
    assert (ours.mean, ours.sd) == pytest.approx((-1e-12, 1e-12), rel=1e-8, abs=0)
    assert Distribution.parse("truncate(gumbel(mode=0, scale=1), high=-800)").support == (-800, -800)
    assert Distribution.parse("truncate(t(2), low=1e80)").sd == math.inf


@pytest.mark.parametrize("design", ["random", "antithetic", "latin-hypercube", "sobol", "halton"])
def test_a_far_tail_under_every_design(design):
    parameters = {"formulas": "Y = X", "inputs": {"X": "truncate(normal(50, 1), low=3, high=4)"}}
    study = {"estimator": "model", "seed": 1, "stop": {"samples": 1 << 14}, "parameters": parameters}
    mean = mcstudio.run({**study, "samplers": {"design": design}}, workers=1).estimates["Y.mean"]
    law = stats.truncnorm(-47, -46, 50)
    assert mean.value == pytest.approx(law.mean(), abs=4 * law.std() / 128)


@pytest.mark.parametrize(
    ("whole", "law", "low", "high"),
    [
        ("poisson(1)", stats.poisson(1), 165, 300),
        ("poisson(2)", stats.poisson(2), 5000, 5100),
        ("poisson(5000)", stats.poisson(5000), 0, 10),
        ("binomial(10000, 0.5)", stats.binom(10000, 0.5), 9990, 10000),
    ],
)
def test_a_count_may_be_cut_far_in_its_tail(whole, law, low, high):
    values = np.arange(low, high + 1)
    mean = np.average(values, weights=np.exp(law.logpmf(values) - law.logpmf(values).max()))
    ours = Distribution.parse(f"truncate({whole}, low={low}, high={high})")
    assert ours.mean == pytest.approx(mean, abs=1e-9)


def test_truncating_a_count_keeps_both_ends():
    values, masses = Distribution.parse("truncate(poisson(1), low=50, high=51)").atoms
    assert values.tolist() == [50, 51]
    np.testing.assert_allclose(masses, [51 / 52, 1 / 52])


@pytest.mark.parametrize(
    "text", ["constant(2)", "2", "sqrt(4)", "normal(2, 0)", "uniform(2, 2)", "binomial(2, 1)"]
)
def test_constants(text):
    ours = Distribution.parse(text)
    assert (ours.mean, ours.sd, ours.support, ours.draw(stream(), 2).tolist()) == (2, 0, (2, 2), [2, 2])


def test_data_is_resampled_and_keeps_its_digits():
    data = 1e9 + np.array([0, 0, 1e-3, 3e-3])
    ours = Distribution.of_data(data)
    assert ours.sd == pytest.approx(np.std(data - 1e9), rel=1e-12)
    values, counts = np.unique(ours.draw(stream(), COUNT), return_counts=True)
    assert values.tolist() == data[1:].tolist()
    np.testing.assert_allclose(counts / COUNT, [0.5, 0.25, 0.25], atol=2 * LARGEST_GAP)


def test_every_form_has_an_example_that_parses():
    for family in FAMILIES.values():
        for number, form in enumerate(family.forms):
            parsed = Distribution.parse(family.example(number))
            assert (parsed.family, parsed.argument_texts) == (family.name, dict(form))


@pytest.mark.parametrize(
    ("text", "position", "advice"),
    [
        ("lognormal(5, 0.4)", 10, "lognormal(mean=5, sd=0.4) or lognormal(log_mean=5, log_sd=0.4)"),
        ("exponential(2)", 12, "exponential(mean=2) or exponential(rate=2)"),
        ("gamma(2, scale=1)", 6, "ambiguous"),
        ("weibull(1, 2)", 8, "ambiguous"),
        ("gumbel(1, 2)", 7, "ambiguous"),
        ("truncate(normal(0, 1), 0)", 23, "low="),
        ("lognormal(mean=1, log_sd=1)", 18, "does not go with"),
        ("normal(mu=0, sigma=1)", 7, "normal(mean=0, sd=1)"),
        ("normal(p5=1)", 0, "'p90' is missing"),
        ("normal(p5=2, p95=1)", 13, "at least 'p5'"),
        ("normal(p5=1, p50=2, p95=3)", 20, "does not go with"),
        ("normal(mean=1, U=2)", 0, "'k' is missing"),
        ("normal(0)", 0, "'sd' is missing"),
        ("normal(0, 1, 2)", 13, "too many"),
        ("normal(0, mean=1)", 10, "twice"),
        ("normal(sd=1, 0)", 13, "needs a name"),
        ("normal(0, -1)", 10, "0 or more"),
        ("normal(0, s)", 10, "'s'"),
        ("normal(0, 1/0)", 11, "finite"),
        ("gaussian(0, 1)", 0, "'normal'"),
        ("exp(2)", 0, "exponential"),
        ("2 * normal(0, 1)", 4, "stand alone"),
        ("uniform(2, 1)", 11, "at least 'low'"),
        ("triangular(0, 2, 1)", 14, "between"),
        ("binomial(2.5, 0.5)", 9, "whole"),
        ("poisson(1e30)", 8, "use normal"),
        ("discrete([1, 2], [1])", 17, "2 numbers"),
        ("discrete(1, 2)", 9, "list"),
        ("truncate(uniform(0, 1), low=2)", 0, "no probability"),
        ("truncate(poisson(3), low=1.2, high=1.8)", 0, "no probability"),
    ],
)
def test_mistakes_are_placed_and_explained(text, position, advice):
    with pytest.raises(InputError) as caught:
        Distribution.parse(text)
    assert caught.value.position == position
    assert advice in caught.value.message


NUMBERS = st.sampled_from([0, 1, -1, 0.5, 3, 0.002, 0.2, 1e-320, 1e-30, 1e6, 1e12, 1e299, -1e308, 1e308])
FORMS = [
    (family.name, [name for name, _ in form])
    for family in FAMILIES.values()
    for form in family.forms
    if family.name not in ("discrete", "truncate")
]


@pytest.mark.parametrize(("family", "names"), FORMS)
@settings(max_examples=40)
@given(st.lists(NUMBERS, min_size=4, max_size=4))
def test_any_arguments_are_refused_or_give_finite_draws(family, names, numbers):
    arguments = ", ".join(f"{name}={number}" for name, number in zip(names, numbers, strict=False))
    try:
        ours = Distribution.parse(f"{family}({arguments})")
    except InputError as error:
        assert "must be" in error.message
    else:
        assert np.isfinite([*ours.draw(stream(), 50), *ours.quantile([0, 0.5, 1])]).all()
        assert not ours.sd < 0


@pytest.mark.parametrize("text", ["5 +- 0.1", "5+-0.1", "5 +/- 0.1", "5 ± 0.1", "normal(5 +- 0.1, 1)"])
def test_plus_or_minus_is_not_taken_for_arithmetic(text):
    with pytest.raises(InputError, match="as a distribution"):
        Distribution.parse(text)
