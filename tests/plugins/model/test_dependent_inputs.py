import numpy as np
import pytest
from scipy import special, stats

from mcstudio.api import InputError
from mcstudio.formula import Distribution, Program
from mcstudio.toolkit.resolved_model import resolve
from mcstudio_plugins.estimators.model.parameters import ModelParameters


def resolved(formulas, inputs, **more):
    given = ModelParameters.parse({"formulas": formulas, "inputs": inputs, **more})
    return resolve(given.formulas, given.inputs, given.correlations, given.outputs)


def values_of(text, a, levels):
    """Those of an input at these probabilities, where the input `a` that it names has the value given."""
    formulas, inputs, *_ = resolved("Y = X", {"X": text, "a": "uniform(0, 1)"})
    trials = np.array([inputs.distributions[0].quantile(levels), np.full(len(levels), float(a))])
    return Program(formulas, inputs.names, inputs.kinds).evaluate(trials)[0]


FORMS = """normal(@, 0.1*@); normal(mean=@, U=0.2, k=@); normal(p5=1, p90=@); uniform(0, @)
uniform(p10=1, p50=@); uniform(center=@, half_width=@/4); triangular(1, @, 7)
triangular(center=@, half_width=1); pert(1, @, 9); pert(center=1, half_width=@)
trapezoid(0, 1, @, 7); trapezoid(center=@, half_width=2, beta=0.3); t(@); t(4, @, 2)
lognormal(mean=@, sd=1); lognormal(log_mean=1, log_sd=@/9); lognormal(p10=1, p90=@)
exponential(rate=@); exponential(mean=@); gamma(shape=@, rate=2); gamma(shape=2, scale=@)
gamma(mean=@, sd=1); beta(@, 2); beta(2, 5, 1, @); weibull(shape=@, scale=2)
weibull(p10=1, p90=@); gumbel(mode=@, scale=2); gumbel(mean=1, sd=@); gumbel(p10=1, p90=@)
arcsine(1, @); chi_square(@); cauchy(1, @); bernoulli(1/@); integer(-1, @); constant(@)
poisson(@); poisson(1000*@); binomial(@, 0.3); binomial(1000*@, 0.9)
discrete([1, @, 7], [1, 2, @]); risk(1/@, pert(1, 2, 5)); risk(0.4, 2*@)
risk(0.3, truncate(normal(@, 2), low=1)); truncate(normal(0, 1), low=4*@)
truncate(lognormal(mean=@, sd=1), low=1, high=4); truncate(gamma(shape=@, scale=1), high=2)
truncate(weibull(shape=2, scale=@), low=1); truncate(gumbel(mode=@, scale=1), high=4)
truncate(exponential(mean=@), high=1); truncate(uniform(0, @), low=1)
pert(0.9*@, @, 1.3*@); triangular(@ - 1, @, @ + 3); gamma(mean=@, sd=@/5)"""


@pytest.mark.parametrize("form", FORMS.replace("\n", "; ").split("; "))
def test_each_form_has_the_quantiles_that_it_has_with_a_number(form):
    levels = np.array([1e-6, 0.013, 0.21, 0.47, 0.73, 0.93, 1 - 1e-6])
    expected = Distribution.parse(form.replace("@", "3")).quantile(levels)
    assert values_of(form.replace("@", "a"), 3, levels) == pytest.approx(expected, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("mean", [1e-7, 0.3, 40, 99.9, 250, 3e5])
def test_counts_agree_with_scipy(mean):
    levels = special.ndtr(np.linspace(-6.01, 5, 200))
    assert (values_of("poisson(a)", mean, levels) == stats.poisson.ppf(levels, mean)).all()
    n = int(3 * mean) + 5
    assert (values_of(f"binomial({n}, a)", mean / n, levels) == stats.binom.ppf(levels, n, mean / n)).all()


@pytest.mark.parametrize(
    "text",
    [
        "normal(0, a)",
        "uniform(0, a)",
        "poisson(a)",
        "binomial(-a, 0.5)",
        "bernoulli(a)",
        "triangular(0, a, 1)",
        "gamma(shape=a, scale=1)",
        "integer(a, 3)",
        "risk(a, 5)",
        "truncate(normal(0, 1), low=0, high=a)",
    ],
)
def test_invalid_arguments_leave_a_trial_undefined(text):
    assert np.isnan(values_of(text, -0.5, np.array([0.1, 0.9]))).all()


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"X": "normal(Y, 1)"}, "'X' depends on itself: X uses Y uses X"),
        ({"X": "poisson(rat)", "rate": 2}, "'rat' is neither an input nor a line. Did you mean"),
        ({"X": "normal(a, -1)", "a": 2}, "'sd' must be 0 or more"),
        ({"X": "pert(0, 2*a, a)", "a": 2}, "out of order"),
        ({"X": "weibull(mean=a, sd=1)", "a": 2}, "cannot depend on other inputs"),
        ({"X": "truncate(poisson(a), low=1)", "a": 2}, "only these can be truncated"),
        ({"X": "normal(a, 1 kg)", "a": "2 mm"}, "units do not match"),
        ({"X": "poisson(a)", "a": "2 1/h"}, "a plain number is needed"),
    ],
)
def test_what_cannot_be_drawn_is_refused(inputs, message):
    with pytest.raises(InputError, match=message) as caught:
        resolved("Y = X", inputs)
    assert caught.value.field == "inputs.X"


@pytest.mark.parametrize("sd", ["20 um", "1 %", "0.01*L"])
def test_arguments_are_converted_to_the_unit_of_the_input(sd):
    model = resolved("Y = X", {"L": "uniform(1 mm, 3 mm)", "X": f"normal(mean=L, sd={sd})"})
    assert model.inputs.units["X"] == model.outputs[0].unit == "mm"
    assert model.inputs.shown(np.array([[2.0], [1.5]]))[1] == pytest.approx(2.03)


COUNTS = {"rate": "gamma(shape=4, scale=2)", "N": "poisson(rate)", "K": "binomial(N, 0.25)"}


def test_a_chain_of_counts_has_its_moments_and_its_budget(run):
    report = run("Y = 2*K", COUNTS, 100_000, outputs={"N": {}, "Y": {}})
    for key, truth in {"N.mean": 8, "N.sd": 24**0.5, "Y.mean": 4, "Y.sd": 12**0.5}.items():
        found = report.estimates[key]
        assert abs(found.value - truth) < found.high - found.low, key
    budget = {row[1]: row[2:6] for row in report.tables["budget"].rows if row[0] == "Y"}
    assert budget["N"] == ("poisson(rate)", pytest.approx(8), pytest.approx(8**0.5), pytest.approx(0.5))
    assert budget["K"] == ("binomial(N, 0.25)", pytest.approx(2), pytest.approx(1.5**0.5), pytest.approx(2))
    assert not report.warnings and "as drawn" not in repr(report)


def test_draws_hold_its_own_values_under_its_own_name(draws):
    found = draws("Y = 2*K", COUNTS, 1000)
    assert list(found) == ["rate", "N", "K", "Y"]
    assert (found["Y"] == 2 * found["K"]).all() and (found["K"] <= found["N"]).all()
