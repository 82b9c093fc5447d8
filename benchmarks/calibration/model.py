"""Models whose answers are known in closed form or by quadrature."""

import math
from statistics import NormalDist

from benchmarks.harness import Problem

Z = NormalDist().inv_cdf(0.975)
UNIT = "normal(0, 1)"
ISHIGAMI = "Y = sin(X1) + 7 * sin(X2)^2 + 0.1 * X3^4 * sin(X1)"
ANGLES = dict.fromkeys(("X1", "X2", "X3"), "uniform(-pi, pi)")
UNIFORMS = dict.fromkeys("ABCD", "uniform(-sqrt(3), sqrt(3))")
BEAM = {"R": "lognormal(mean=3e6, sd=3e5)", "F": "normal(750, 50)"}

_alone = (1 + 0.1 * math.pi**4 / 5) ** 2 / 2
_together = 0.01 * math.pi**8 * (1 / 18 - 1 / 50)
_variance = _alone + 49 / 8 + _together
INDICES = {
    "Y.first.X1": _alone / _variance,
    "Y.first.X3": 0.0,
    "Y.total.X2": 49 / 8 / _variance,
    "Y.total.X3": _together / _variance,
}
FOUR_UNIFORMS = {"Y.mean": 0.0, "Y.sd": 2.0, "Y.median": 0.0, "Y.high": 3.879407}
SUMMARY = {"Y.mean": 3.5, "Y.sd": math.sqrt(_variance), "Y.median": 3.5}
#: Antithetic pairs straddle the median of a monotone model, which leaves it no error to measure.
EXACT = ("antithetic", "Y.median")


def lognormal(log_sd):
    mean = math.exp(log_sd**2 / 2)
    sd = mean * math.sqrt(math.expm1(log_sd**2))
    return {"Y.mean": mean, "Y.sd": sd, "Y.median": 1.0, "Y.high": math.exp(Z * log_sd)}


def study(formulas, inputs, stop, design="random", **more):
    return {
        "estimator": "model",
        "stop": stop if isinstance(stop, dict) else {"samples": stop},
        "samplers": {"design": design},
        "parameters": {"formulas": formulas, "inputs": inputs, **more},
    }


PROBLEMS = [
    Problem(
        "four uniforms, 10,000 trials",
        study("Y = A + B + C + D", UNIFORMS, 10_000),
        FOUR_UNIFORMS | {"Y.shortest_low": -3.879407, "Y.shortest_high": 3.879407},
    ),
    Problem(
        "normal at 1e9 with sd 1e-3, 40 trials",
        study("Y = X", {"X": "normal(1e9, 1e-3)"}, 40),
        {"Y.mean": 1e9, "Y.sd": 1e-3, "Y.median": 1e9},
        quick=True,
    ),
    Problem("lognormal, 5,000 trials", study("Y = exp(X)", {"X": UNIT}, 5000), lognormal(1)),
    Problem(
        "Student's t with 3 degrees of freedom, 5,000 trials",
        study("Y = X", {"X": "t(3, 0, 1)"}, 5000),
        {"Y.mean": 0.0, "Y.sd": math.sqrt(3), "Y.low": -3.182446},
    ),
    Problem(
        "comparison loss with correlation 0.9, 2,000 trials",
        study("Y = A^2 + B^2", dict.fromkeys("AB", "normal(0, 0.005)"), 2000, correlations=[["A", "B", 0.9]]),
        {
            "Y.mean": 50e-6,
            "Y.sd": 50e-6 * math.sqrt(1.81),
            "Y.shortest_low": 0.0,
            "Y.shortest_high": 185.1e-6,
        },
    ),
    Problem(
        "rare failure, 500 trials", study("fail = R < F / (1e-4 * pi)", BEAM, 500), {"fail.mean": 0.02919819}
    ),
    Problem(
        "failure, to a relative tolerance of 0.2",
        study("fail = R < F / (1e-4 * pi)", BEAM, {"relative_tolerance": 0.2}),
        {"fail.mean": 0.02919819},
    ),
    Problem(
        "lognormal, to a tolerance of 0.08",
        study("Y = exp(X / 2)", {"X": UNIT}, {"tolerance": 0.08}),
        lognormal(0.5),
    ),
    Problem(
        "Ishigami's Sobol indices, 2,000 trials", study(ISHIGAMI, ANGLES, 2000, sensitivity=True), INDICES
    ),
    Problem(
        "Ishigami's Sobol indices, sobol design",
        study(ISHIGAMI, ANGLES, 2048, "sobol", sensitivity=True),
        INDICES | SUMMARY,
    ),
    *(
        Problem(
            f"skewed product, {design} design",
            study("Y = exp(0.3 * A + 0.4 * B)", dict.fromkeys("AB", UNIT), 2048, design),
            {name: value for name, value in lognormal(0.5).items() if (design, name) != EXACT},
        )
        for design in ("antithetic", "latin-hypercube", "sobol", "halton")
    ),
    *(
        Problem(
            f"a jump expected {hits} times a run, {design} design",
            study(f"Y = X + 100 * (U < {hits / 4096})", {"X": UNIT, "U": "uniform(0, 1)"}, 4096, design),
            {"Y.mean": 100 * hits / 4096, "Y.sd": math.sqrt(1 + 1e4 * hits / 4096 * (1 - hits / 4096))},
            conservative="Allows for hits that were missed",
        )
        for hits, design in ((0.5, "random"), (2, "antithetic"), (2, "sobol"), (8, "random"))
    ),
    Problem(
        "a normal tail's probability, sobol design",
        study("Y = X > 2.5", {"X": UNIT}, 1 << 14, "sobol"),
        {"Y.mean": NormalDist().cdf(-2.5)},
        conservative="Allows for replicates that agree by chance",
    ),
]
