"""Series and tails change how a formula is worked out, and never what it is."""

import random

import numpy as np
import pytest

from mcstudio.formula import Formula
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.rounding import rounding
from mcstudio.toolkit.saturation import with_tails
from mcstudio.toolkit.series import with_series
from mcstudio.toolkit.trees import program_of

NAMES = ("x", "y")
POINTS = np.array(
    [[-7.3, -0.83, -1.3e-3, 1.7e-5, 0.013, 0.11, 0.57, 1.003, 2.9, 8.1], np.geomspace(3.1, 1.1e-3, 10)]
)
#: Forms that are apt to cancel, or to level off.
FORMS = """
    1-A 1-A 1+A A-1 A+B A-B A*B A/B 1/A 1/(1+A) A/(1+A) A^2 A^6 A^-1 A^0.5 1-(1-A)^2 1-(1-A)^B
    exp(A) exp(-A) log(A) log(1+A) sqrt(1+A) sin(A) cos(A) erf(A) erfc(A) tanh(A) pi/2-atan(A)
    abs(A) max(A,B) where(A<1,A,B)
"""


def random_formula(rng, depth):
    if not depth:
        return rng.choice(["x", "x", "x", "x", "y", "2", "0.5"])
    first, second = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    return rng.choice(FORMS.split()).replace("A", f"({first})").replace("B", f"({second})")


@np.errstate(all="ignore")
def assert_same_function(text):
    root = Formula.parse(text).root
    rewritten = with_series(with_tails(root), NAMES, np.array([-10.0, 0]), np.array([10.0, 10]))
    before, after = (
        rounding(program_of(NAMES, root), POINTS)[0],
        program_of(NAMES, rewritten).evaluate(POINTS)[0],
    )
    sound = before.error.size < 1e-12 * np.abs(before.values)
    changed = sound & ~np.isclose(after, before.values, rtol=1e-9, atol=0)
    truth = precise_values(NAMES, root, POINTS[:, changed])
    assert np.isclose(after[changed], truth, rtol=1e-9, atol=0)[np.isfinite(truth)].all(), text


@pytest.mark.parametrize(
    "text", ["1 - (1 - 1/(1 + x))^2", "1 - (1 - 1/(1 + x)^6)^2", "log(1 - (1/(1 + x))^6)/x"]
)
def test_a_cancellation_around_another(text):
    assert_same_function(text)


def test_random_formulas_keep_their_sound_values():
    rng = random.Random(1)
    for _ in range(60):
        assert_same_function(random_formula(rng, rng.randint(2, 4)))
