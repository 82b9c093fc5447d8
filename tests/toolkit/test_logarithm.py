import numpy as np
import pytest

from mcstudio.formula import Formula, Program
from mcstudio.toolkit.logarithm import in_logs


@pytest.mark.parametrize(
    "text",
    [
        "x^3*exp(-x)/(2 + x)",
        "exp(x) - exp(2*x) + 0.3",
        "-abs(x)^2.5*sqrt(exp(x))",
        "where(x > 0, exp(-x), -x^9)",
        "max(exp(x), 1, -exp(-x)) - min(exp(x), x)",
        "gamma(x)/cosh(x) + factorial(x)",
        "exp(log(1 + exp(x))*sin(x))",
        "sqrt(x)*x^x",
    ],
)
def test_the_logarithm_is_the_same_function(text):
    formula, x = Formula.parse(text), np.linspace(-2.93, 3.1, 41)[None]
    form = in_logs(formula.root)
    trees = [formula.root, form.log, form.sign]
    value, log, sign = Program([Formula.of(text, tree) for tree in trees], ["x"]).evaluate(x)
    np.testing.assert_allclose(sign * np.exp(log), value, rtol=1e-10)
