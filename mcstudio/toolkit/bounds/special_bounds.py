"""Bounds on the special functions, as formulas that interval arithmetic works out.

In a rule, a special function stands for the span of its values at the corners of its box. That holds all its
values wherever it rises or falls along each argument. Rules have these operations too:

    least(x), most(x)    an end of a range
    hull(a, b, ...)      the range that holds them all; one that is empty, as is `none`, adds nothing
    on(x, low, high)     the part of a range between two limits, which may be empty
    meet(a, b)           what two ranges share
"""

import functools
import math
from collections.abc import Mapping

from mcstudio.formula.language.graph import Graph, Slot, Value
from mcstudio.formula.language.parser import parse_expression
from mcstudio.formula.language.special import COUNT_QUANTILES, SPECIAL
from mcstudio.toolkit.bounds.arithmetic import OPERATIONS

#: The relative error of SciPy's functions, with room to spare.
SPECIAL_ERROR = 1e-10
_CONSTANTS = {"pi": math.pi, "none": math.nan, "error": SPECIAL_ERROR}

#: Parts of rules: their arguments and their formulas.
_PARTS = {
    "on": ("x, low, high", "meet(x, hull(low, high))"),
    "positive": ("x", "on(x, 0, inf)"),
    "negative": ("x", "on(x, -inf, 0)"),
    "share": ("x", "on(x, 0, 1)"),
    "shape": ("a", "max(positive(a), 1e-300)"),
    "about": ("x", "hull(-x, x)"),
    # It holds the range, and is relative to the size of terms that may have cancelled.
    "loose": ("x, size", "x + about(error*size)"),
    # A function of a negative argument, from its value at the positive one. Only whole orders have it.
    "mirrored": ("v, x, y", "where(least(x) < 0, (-1)^v*y, none)"),
    # hypot(J, Y) falls with x and rises with the order (Watson, 1944, 13.74).
    "modulus": ("w, x", "where(x > 2*w + 1, sqrt(2/pi/x/sqrt(1 - (w/x)^2)), hypot(jv(w, x), yv(w, x)))"),
    "envelope": ("v, x, more, cap", "min(most(modulus(most(abs(v)) + more, least(x))), cap)"),
    "width": ("x", "where(least(x) == most(x), 0, most(x) - least(x))"),
    # Between corners, an oscillation is held by its curvature along x and by its slope along the order.
    "wave": (
        "y, v, x, cap",
        """meet(y + about(width(x)^2/8*envelope(v, x, 2, cap) + width(v)*(10 + 8*envelope(v, x, 1, inf))
        + (error + 1e-15*most(x))*envelope(v, x, 0, cap)), about(envelope(v, x, 0, cap)))""",
    ),
    # Up to their order, J and Y rise with x and fall with the order.
    "before": ("v, x, turn", "where(least(v) >= 0, on(x, 0, max(least(v), turn)), none)"),
    "after": ("v, x, turn", "on(x, where(least(v) >= 0, max(least(v), turn), 0), inf)"),
    "j_cap": ("v", "where(least(v) >= 0 or width(v) == 0 and v == floor(v), 1, inf)"),
    "j_right": (
        "v, x",
        "hull(jv(v, before(v, x, 0)), wave(jv(v, after(v, x, 0)), v, after(v, x, 0), j_cap(v)))",
    ),
    "bessel_j": ("v, x", "hull(j_right(v, x), mirrored(v, x, j_right(v, -x)))"),
    "bessel_y": (
        "v, x",
        "hull(yv(v, before(v, x, 0.8)), wave(yv(v, after(v, x, 0.8)), v, after(v, x, 0.8), inf))",
    ),
    # I of a negative order has a multiple of K added.
    "k_share": (
        "v",
        "where(least(v) < 0 and not (width(v) == 0 and v == floor(v)), loose(sin(-pi*negative(v)), 1), 0)",
    ),
    "i_right": ("v, x", "positive(iv(abs(v), x)) + 2/pi*hull(k_share(v), k_share(most(v)))*kv(abs(v), x)"),
    # ive has one peak, which is beyond v^2, and x*ive rises.
    "ive_peak": (
        "v, x",
        "where(most(x) <= least(v)^2, none, min(i0e(least(x)), most(ive(v, x))*most(x)/least(x)))",
    ),
    "ive_right": (
        "v, x",
        """on(hull(ive(abs(v), x), ive_peak(abs(v), x)), 0, i0e(least(x)))
        + 2/pi*hull(k_share(v), k_share(most(v)))*kve(abs(v), x)*exp(-2*x)""",
    ),
    "log_gamma": ("x", "loose(lgamma(x), abs(lgamma(x)) + 1)"),
    "gamma_sign": ("x", "(-1)^floor(min(x, 0))"),
    # exp(y)/gamma(x) has no poles. For negative x, it comes from the reflection formula.
    "over_gamma": (
        "y, x",
        """hull(exp(y - log_gamma(positive(x))),
        loose(sin(pi*negative(x)), 1)*exp(y + log_gamma(1 - negative(x)))/pi)""",
    ),
    # A probability, which at a shape of 0 may be less than that at `shape`.
    "chance": ("p", "clip(p + about(1e-280), 0, 1)"),
    "near_sinc": ("x", "hull(sinc(on(x, 0, 1)), sin(pi*on(x, 1, inf))/(pi*on(x, 1, inf)))"),
    "zeta_left": (
        "x",
        "2*exp((x - 1)*log(2*pi) + log_gamma(1 - x))*loose(sin(pi*x/2), 1)*(1 + zetac(1 - x)) - 1",
    ),
}

_RULES = {
    **{name: f"{name}(x)" for name in ("ndtr", "log_ndtr", "erfcx", "expit", "log_expit")},
    **{name: f"{name}(share(p))" for name in ("ndtri", "logit")},
    **{name: f"{name}(positive(x))" for name in ("k0", "k1", "k0e", "k1e", "exp1")},
    **{name: f"{name}(on(m, -inf, 1))" for name in ("ellipk", "ellipe")},
    "ellipkm1": "ellipkm1(positive(p))",
    "erfinv": "erfinv(on(x, -1, 1))",
    "erfcinv": "erfcinv(on(x, 0, 2))",
    "lambertw": "lambertw(on(x, -0.36787944117144233, inf))",
    "expi": "loose(hull(expi(negative(x)), expi(positive(x))), x > 0)",
    "sinc": "near_sinc(abs(x))",
    "j0": "bessel_j(0, x)",
    "j1": "bessel_j(1, x)",
    "jv": "bessel_j(v, x)",
    "y0": "bessel_y(0, x)",
    "y1": "bessel_y(1, x)",
    "yv": "bessel_y(v, x)",
    "i0": "i0(min(abs(x), 1e300))",
    "i1": "i1(clip(x, -1e300, 1e300))",
    "iv": "hull(i_right(v, positive(x)), mirrored(v, x, i_right(v, positive(-x))))",
    "kv": "positive(kv(abs(v), positive(x)))",
    "i0e": "i0e(abs(x))",
    "i1e": "hull(i1e(x), i1e(on(x, 1.545127, 1.545128)), i1e(on(x, -1.545128, -1.545127)))",
    "ive": "hull(ive_right(v, positive(x)), mirrored(v, x, ive_right(v, positive(-x))))",
    "kve": "positive(kve(abs(v), positive(x)))",
    "psi": "where(least(x) < 0 and ceil(least(x)) <= most(x), about(inf), loose(psi(x + 0), 1))",
    "zetac": """where(least(x) < -250, about(inf),
        hull(zetac(on(x, 1, inf)), zetac(on(x, -2, 1 - 1e-16)), zeta_left(on(x, -inf, -2))))""",
    "beta": """where(least(min(a, b)) >= 0, positive(beta(shape(a), shape(b))),
        gamma_sign(a)*gamma_sign(b)*over_gamma(log_gamma(a) + log_gamma(b), a + b))""",
    "betaln": """where(least(min(a, b)) >= 0, loose(betaln(shape(a), shape(b)), 1),
        log_gamma(a) + log_gamma(b) - log_gamma(a + b))""",
    # Only for k from 0 to n, as in `comb`. It rises with n, and has its peak where k is half of n.
    "binom": """hull(where(least(n) >= most(k), binom(n, positive(k)), 1),
        binom(most(n), clip(most(n)/2, least(k), most(k))))""",
    **{name: f"chance({name}(shape(a), positive(x)))" for name in ("gammainc", "gammaincc")},
    **{name: f"positive({name}(shape(a), share(p)))" for name in ("gammaincinv", "gammainccinv")},
    "betainc": "chance(betainc(shape(a), shape(b), share(x)))",
    "betaincinv": "share(betaincinv(shape(a), shape(b), share(p)))",
    "poisson_at": "positive(poisson_at(positive(mean), z))",
    "binomial_at": "on(binomial_at(floor(positive(n)), share(p), z), 0, most(n))",
    "gamma_at": "positive(gamma_at(shape(a), z))",
    "beta_at": "share(beta_at(shape(a), shape(b), z))",
    "t_at": "t_at(on(df, 0.2, inf), z)",
    "triangular_at": "triangular_at(share(c), z)",
}
_parsed = functools.cache(lambda text: list(parse_expression(text).walk()))


class BoundingGraph(Graph):
    """A graph in which each special function is replaced by its rule."""

    def __init__(self, input_count: int) -> None:
        super().__init__(input_count, kept=OPERATIONS)
        #: The steps within rules, whose values no formula goes through.
        self.helpers: set[Slot] = set()

    def apply(self, operation: str, *operands: Value) -> Value:
        if operation not in SPECIAL or not any(isinstance(each, Slot) for each in operands):
            return super().apply(operation, *operands)
        first = self.input_count + len(self.steps)
        bound = self._expand(SPECIAL[operation], _RULES[operation], operands)
        if operation not in COUNT_QUANTILES:
            bound = self.apply("*", bound, self._do("hull", 1 - SPECIAL_ERROR, 1 + SPECIAL_ERROR))
        self.helpers |= set(map(Slot, range(first, self.input_count + len(self.steps)))) - {bound}
        return bound

    def _expand(self, arguments: str, text: str, operands: tuple[Value, ...]) -> Value:
        known: Mapping[str, Value] = _CONSTANTS | dict(zip(arguments.split(", "), operands, strict=True))
        values: dict[object, Value] = {}
        for node in _parsed(text):
            if node.operands:
                values[node] = self._do(node.text, *(values[each] for each in node.operands))
            else:
                values[node] = known[node.text] if node.kind == "name" else float(node.text)
        return values[node]

    def _do(self, operation: str, *operands: Value) -> Value:
        if operation in _PARTS:
            return self._expand(*_PARTS[operation], operands)
        if operation in ("least", "most") and not isinstance(operands[0], Slot):
            return operands[0]
        if operation == "where" and not isinstance(operands[0], Slot):
            return operands[1 if operands[0] else 2]
        if operation in ("least", "most", "meet"):
            return self.step(operation, operands)
        if operation == "hull":
            return functools.reduce(lambda a, b: self.step("hull", (a, b)), operands)
        return super().apply(operation, *operands)
