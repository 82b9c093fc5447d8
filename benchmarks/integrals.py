"""Standard test integrals, each as a formula and as NumPy code, with its exact value."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcstudio.api import Array


@dataclass(frozen=True)
class Case:
    name: str
    formula: str
    bounds: list[tuple[float, float]]
    exact: float
    #: The same integral for a peer, from a row for each coordinate; over the unit cube if unbounded.
    function: Callable[[Array], Array]

    def study(self, samples: int, **parameters: Any) -> dict[str, Any]:
        bounds = {f"x{axis}": ends for axis, ends in enumerate(self.bounds, 1)}
        parameters = {"formula": self.formula, "bounds": bounds, **parameters}
        return {"estimator": "integral", "stop": {"samples": samples}, "parameters": parameters}


def keister(dimension: int) -> Case:
    """Peers take no infinite bounds, so they get the usual change to normal variables ready made."""
    from scipy.special import hyp1f1, ndtri

    def function(u: Array) -> Array:
        z = ndtri(u)
        return np.cos(np.sqrt(np.einsum("ij,ij->j", z, z) / 2)) * math.pi ** (dimension / 2)

    square = " + ".join(f"x{axis}^2" for axis in range(1, dimension + 1))
    exact = math.pi ** (dimension / 2) * hyp1f1(dimension / 2, 0.5, -0.25)
    bounds = [(-math.inf, math.inf)] * dimension
    return Case(
        f"Keister, {dimension} dimensions", f"cos(sqrt({square})) * exp(-({square}))", bounds, exact, function
    )


def peak(width: int) -> Case:
    height, bounds = 1013.2118364296088, [(-width, width), *[(0, width)] * 3]

    def function(x: Array) -> Array:
        offsets = x - 0.5
        return height * np.exp(-100 * np.einsum("ij,ij->j", offsets, offsets))

    formula = f"{height} * exp(-100 * ({' + '.join(f'(x{axis} - 0.5)^2' for axis in range(1, 5))}))"
    return Case(f"Peak on [-{width}, {width}] x [0, {width}]^3", formula, bounds, 1.0, function)


def genz(dimension: int = 6) -> list[Case]:
    """Genz's six families. The coefficients rise evenly, and add up to each family's difficulty."""
    from scipy.special import erf

    shares = np.linspace(1, 2, dimension) / (1.5 * dimension)
    w = np.linspace(0.3, 0.7, dimension)
    centre = w[:, None]

    def terms(template: str, c: Array, joint: str = " + ") -> str:
        pairs = enumerate(zip(c.tolist(), w.tolist(), strict=True), 1)
        return joint.join(template.format(x=f"x{axis}", c=each, w=at) for axis, (each, at) in pairs)

    def case(name: str, formula: str, exact: Any, function: Callable[[Array], Array]) -> Case:
        name = f"Genz {name}, {dimension} dimensions"
        return Case(name, formula, [(0, 1)] * dimension, float(exact), function)

    wave, product, corner, bell, kink, jump = (shares * total for total in (9, 7.25, 1.85, 7.03, 20.4, 4.3))
    vertices = np.array(list(itertools.product((0, 1), repeat=dimension)))
    reach = np.where(np.arange(dimension) < 2, w, 1)
    return [
        case(
            "oscillatory",
            f"cos({2 * math.pi * w[0]} + {terms('{c}*{x}', wave)})",
            np.cos(2 * math.pi * w[0] + wave.sum() / 2) * np.prod(2 * np.sin(wave / 2) / wave),
            lambda x: np.cos(2 * math.pi * w[0] + wave @ x),
        ),
        case(
            "product peak",
            f"1 / ({terms('({c}^-2 + ({x} - {w})^2)', product, ' * ')})",
            np.prod(product * (np.arctan(product * (1 - w)) + np.arctan(product * w))),
            lambda x: 1 / np.prod(product[:, None] ** -2 + (x - centre) ** 2, axis=0),
        ),
        case(
            "corner peak",
            f"(1 + {terms('{c}*{x}', corner)})^-{dimension + 1}",
            ((-1) ** vertices.sum(axis=1) / (1 + vertices @ corner)).sum()
            / (math.factorial(dimension) * corner.prod()),
            lambda x: (1 + corner @ x) ** -(dimension + 1.0),
        ),
        case(
            "Gaussian",
            f"exp(-({terms('{c}^2*({x} - {w})^2', bell)}))",
            np.prod(math.sqrt(math.pi) / (2 * bell) * (erf(bell * (1 - w)) + erf(bell * w))),
            lambda x: np.exp(-(bell**2) @ (x - centre) ** 2),
        ),
        case(
            "continuous",
            f"exp(-({terms('{c}*abs({x} - {w})', kink)}))",
            np.prod((2 - np.exp(-kink * w) - np.exp(-kink * (1 - w))) / kink),
            lambda x: np.exp(-kink @ np.abs(x - centre)),
        ),
        case(
            "discontinuous",
            f"where(x1 <= {w[0]} and x2 <= {w[1]}, exp({terms('{c}*{x}', jump)}), 0)",
            np.prod(np.expm1(jump * reach) / jump),
            lambda x: np.exp(jump @ x) * ((x[0] <= w[0]) & (x[1] <= w[1])),
        ),
    ]
