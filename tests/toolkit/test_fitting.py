import numpy as np
import pytest
from scipy import stats

from mcstudio.core.errors import InputError
from mcstudio.toolkit.fitting import fit


def sample(law, count=20_000):
    return law.rvs(count, random_state=np.random.default_rng(1))


def fitted(values, family):
    return next(each for each in fit(values).ranked if each.distribution.family == family)


@pytest.mark.parametrize(
    ("family", "law", "fixed"),
    [
        ("lognormal", stats.lognorm(0.6, scale=40), {"floc": 0}),
        ("gamma", stats.gamma(2.5, scale=3), {"floc": 0}),
        ("weibull", stats.weibull_min(1.7, scale=2), {"floc": 0}),
        ("gumbel", stats.gumbel_r(-50, 2), {}),
        ("t", stats.t(4, -3, 2), {"loc": -3, "scale": 2}),
    ],
)
def test_the_true_family_comes_first_with_scipys_estimates(family, law, fixed):
    values = sample(law, 5000)
    best, theirs = (
        fit(values).ranked[0],
        law.dist(*law.dist.fit(values, *law.args[: law.dist.numargs], **fixed)),
    )
    assert (best.distribution.family, best.is_plausible) == (family, True)
    p = [0.01, 0.5, 0.99]
    np.testing.assert_allclose(best.distribution.quantile(p), theirs.ppf(p), rtol=1e-3)
    size = len(best.distribution.arguments)
    assert best.aic == pytest.approx(2 * size - 2 * theirs.logpdf(values).sum(), abs=0.05)
    assert best.gap == pytest.approx(stats.kstest(values, theirs.cdf).statistic, abs=2e-4)


@pytest.mark.parametrize(
    ("family", "law"),
    [
        ("triangular", stats.triang(0.2, 5, 10)),
        ("pert", stats.beta(2, 4, 2, 12)),
        ("normal", stats.norm(1e9, 1e-3)),
        ("poisson", stats.poisson(3)),
        ("binomial", stats.binom(12, 0.6)),
        ("integer", stats.randint(-2, 5)),
    ],
)
def test_a_fit_is_at_least_as_likely_as_the_truth(family, law):
    values = sample(law)
    found = fitted(values, family)
    truth = (law.logpmf if found.distribution.discrete else law.logpdf)(values).sum()
    assert found.is_plausible
    if family != "normal":  # At that offset the values tie, so they have chances and no density.
        assert np.log(found.distribution.density(values)).sum() >= truth - 1e-3
    assert found.distribution.sd == pytest.approx(law.std(), rel=0.03)


def test_rounded_values_fit_and_two_humps_do_not():
    values = sample(stats.norm(20, 1), 3000)
    assert fitted(values.round(1), "normal").is_plausible
    assert fit(np.append(values, values + 8)).verdict.startswith("No family fits")


@pytest.mark.parametrize(
    "values", [[1, 2, 2, 9, np.nan], [0, 0, 0, 1] * 9, [-0.5] * 40 + [7.25], [0, 1e-9, 3, 1e12]]
)
def test_awkward_samples_give_a_histogram_of_all_their_values(values):
    bars = fit(values).plot().layers[0]
    assert np.diff(bars.edges) @ bars.heights == pytest.approx(1)


@pytest.mark.parametrize(("values", "cause"), [([1, 2], "at least 4"), ([3] * 9, "no spread")])
def test_what_cannot_be_fitted(values, cause):
    with pytest.raises(InputError, match=cause):
        fit(values)
