import numpy as np
import pytest
from scipy import special, stats

from mcstudio.formula import Distribution
from mcstudio.formula.distributions.quantile_table import QuantileTable

_GENERATOR = np.random.default_rng(1)
_TAIL = 10 ** -_GENERATOR.uniform(0, 9, 500)
P = np.concatenate([_GENERATOR.random(1000), _TAIL, 1 - _TAIL, 0.5 ** np.arange(1, 20)])
LAWS = {
    "normal(0, 1)": stats.norm(),
    "t(5)": stats.t(5),
    "t(0.2)": stats.t(0.2),
    "gamma(shape=0.3, scale=1)": stats.gamma(0.3),
    "gamma(shape=1e6, scale=1)": stats.gamma(1e6),
    "beta(2, 3)": stats.beta(2, 3),
    "beta(0.1, 0.1)": stats.beta(0.1, 0.1),
    "gumbel(mode=0, scale=1)": stats.gumbel_r(),
    "truncate(normal(0, 1), low=2, high=3)": stats.truncnorm(2, 3),
}


@pytest.mark.parametrize("text", LAWS)
def test_many_quantiles_at_once_keep_their_digits(text):
    found = Distribution.parse(text).quantile(P.reshape(-1, 3)).ravel()
    np.testing.assert_allclose(found, LAWS[text].ppf(P), rtol=1e-11, atol=1e-13)


def test_only_the_far_tails_are_left_to_the_slow_function():
    asked = []

    def quantile(p):
        asked.append(p.size)
        return special.stdtrit(5, p)

    table = QuantileTable(quantile, lambda q: -quantile(q))
    asked.clear()
    table((np.arange(100_000) + 0.5) / 100_000)
    assert sum(asked) <= 20
