import numpy as np
import pytest

from mcstudio.stats.tails import KEPT, Tail

COUNT = 200_000
DRAWS = {
    "normal": (lambda g: g.normal(size=COUNT), ""),
    "lognormal": (lambda g: g.lognormal(size=COUNT), ""),
    "t with 4 degrees": (lambda g: g.standard_t(4, COUNT), ""),
    "constant": (lambda g: np.ones(COUNT), ""),
    "a bounded rare jump": (lambda g: (g.random(COUNT) < 1e-3) + 1e-6 * g.random(COUNT), ""),
    "t with 2 degrees": (lambda g: g.standard_t(2, COUNT), "variance"),
    "a lower tail": (lambda g: -(g.random(COUNT) ** -0.65), "variance"),
    "Cauchy far from 0": (lambda g: 1e9 + g.standard_cauchy(COUNT), "mean"),
    "Cauchy at 1e-30": (lambda g: 1e-30 * g.standard_cauchy(COUNT), "mean"),
}


@pytest.mark.parametrize("name", DRAWS)
def test_verdict(name):
    draw, expected = DRAWS[name]
    assert Tail.of(draw(np.random.default_rng(1))).infinite == expected


def test_index_of_a_pareto_tail():
    index = Tail.of(np.random.default_rng(1).random(COUNT) ** -0.7).index
    assert index == pytest.approx(0.7, rel=4 / KEPT**0.5)


@pytest.mark.parametrize("cut", [0, 3, 700, 50_000])
@pytest.mark.parametrize("order", [np.asarray, np.sort, np.round])
def test_merging_keeps_exactly_the_extremes(cut, order):
    values = order(np.random.default_rng(1).normal(size=COUNT))
    tail = Tail.of(values[:cut]).merge(Tail.of(values[cut:]))
    assert tail.count == COUNT
    np.testing.assert_array_equal(tail.extremes, np.sort(values)[np.r_[:KEPT, -KEPT:0]])
