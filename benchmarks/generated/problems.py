"""From a seed to a study and its answers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.generated import mixtures, models, products, shapes, wells
from benchmarks.generated.dice import Dice, number, scaled
from benchmarks.generated.inputs import Inputs, Term
from benchmarks.generated.integrands import Integrand, variables
from mcstudio.formula import Formula

DESIGNS = "random", "antithetic", "latin-hypercube", "sobol", "halton"
#: From the dice, the dimension, and the least index that a heavy tail may have.
INTEGRANDS: dict[str, Callable[[Dice, int, int], Integrand]] = {
    "shapes": lambda dice, dimension, _: shapes.union(dice, dimension),
    "mixture": mixtures.mixture,
    "product": products.product,
    "wells": lambda dice, dimension, _: wells.wells(dice, dimension),
}
MODELS: dict[str, Callable[[Inputs, int], Term]] = {
    "shapes": models.union,
    "mixture": models.mixture,
    "product": models.product,
    "rare": models.rare_branch,
    "discrete": models.discrete,
}
#: How often each estimator gets each kind.
WEIGHTS = {
    **{("integral", kind): 5 for kind in INTEGRANDS},
    **{("density", kind): 3 for kind in INTEGRANDS},
    **{("model", kind): 2 for kind in MODELS},
    ("model", "rare"): 7,
    ("model", "discrete"): 5,
}
SAMPLES = {"integral": (2**15, 2**18), "density": (20_000, 100_000), "model": (20_000, 200_000)}

Answered = tuple[dict[str, Any], dict[str, float]]


@dataclass(frozen=True)
class Generated:
    seed: int
    kind: str
    study: dict[str, Any]
    truth: dict[str, float]
    #: The one estimate that counts, so that the problems' outcomes are independent.
    judged: str

    @property
    def estimator(self) -> str:
        return str(self.study["estimator"])

    @property
    def dimension(self) -> int:
        parameters = self.study["parameters"]
        return len(parameters.get("bounds") or parameters["inputs"])


def _parameters(integrand: Integrand) -> dict[str, Any]:
    bounds = zip(variables(len(integrand.bounds)), integrand.bounds, strict=True)
    return {"formula": integrand.formula, "bounds": {name: [float(a), float(b)] for name, (a, b) in bounds}}


def integral(dice: Dice, integrand: Integrand) -> Answered:
    parameters = _parameters(integrand)
    answer = math.fsum(part.mass for part in integrand.parts)
    if integrand.is_condition:
        weight = "1"
        if dice.chance(0.3):
            # A second moment, about a point one sd from the mean.
            whole, axis = integrand.whole, dice.randrange(len(integrand.bounds))
            sd = math.sqrt(whole.variance[axis])
            origin = whole.mean[axis] + sd
            weight = f"{scaled(list(parameters['bounds'])[axis], origin, sd)}^2"
            answer = math.fsum(
                part.mass * (part.variance[axis] + (part.mean[axis] - origin) ** 2) / sd**2
                for part in integrand.parts
            )
        if dice.chance(0.5):
            # A sum or maximum of conditions is not itself one.
            region = integrand.formula + ("" if _is_condition(integrand.formula) else " > 0")
            parameters |= {"formula": weight, "region": region}
        elif weight != "1":
            parameters["formula"] += f"*{weight}"
    if dice.chance(0.3):
        factor = dice.sign() * dice.scale()
        parameters["formula"] = f"{number(factor)}*({parameters['formula']})"
        answer *= factor
    return parameters, {"integral": answer}


def _is_condition(formula: str) -> bool:
    return Formula.parse(formula).is_condition


def density(integrand: Integrand) -> Answered:
    whole, truth = integrand.whole, {}
    for name, mean, variance in zip(variables(len(whole.mean)), whole.mean, whole.variance, strict=True):
        truth |= {f"{name}.mean": float(mean), f"{name}.sd": math.sqrt(variance)}
    return _parameters(integrand), truth


def model(inputs: Inputs, output: Term) -> Answered:
    truth = {"Y.mean": output.mean}
    if not _is_condition(output.formula):
        truth["Y.sd"] = math.sqrt(output.variance)
    return {"formulas": f"Y = {output.formula}", "inputs": inputs.distributions}, truth


def generate(seed: int) -> Generated:
    dice = Dice(seed)
    [(estimator, kind)] = dice.choices(list(WEIGHTS), list(WEIGHTS.values()))
    # Most problems that people bring have few dimensions.
    [dimension] = dice.choices(range(1, 11), (3, 3, 3, 2, 2, 2, 1, 1, 1, 1))
    if estimator == "integral":
        parameters, truth = integral(dice, INTEGRANDS[kind](dice, dimension, 1))
    elif estimator == "density":
        # An sd has an error bar only if the fourth moment is finite.
        parameters, truth = density(INTEGRANDS[kind](dice, dimension, 6))
    else:
        inputs = Inputs(dice)
        parameters, truth = model(inputs, MODELS[kind](inputs, dimension))
    stop: dict[str, float] = {"samples": round(2 ** dice.uniform(*map(math.log2, SAMPLES[estimator])))}
    if dice.chance(0.15):
        stop["relative_tolerance"] = dice.decades(-3, -1.3)
    study = {"estimator": estimator, "seed": seed, "stop": stop, "parameters": parameters}
    if estimator != "density":
        study["samplers"] = {"design": dice.choice(DESIGNS)}
    return Generated(seed, kind, study, truth, dice.choice(list(truth)))
