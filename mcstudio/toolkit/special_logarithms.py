"""The logarithms of the special functions whose values easily leave the range of floats."""

from mcstudio.formula import Node
from mcstudio.formula.language.special import ALIASES, SPECIAL
from mcstudio.toolkit.trees import ONE, filled

#: exp(-x)*expi(x) far from 0, by its asymptotic series.
_EXPI = "(1 + (1 + (2 + (6 + (24 + (120 + 720/{0})/{0})/{0})/{0})/{0})/{0})/{0}"
#: Each is the logarithm of the function's size. Beyond 1e9, SciPy's ive and kve are undefined.
_NEVER_NEGATIVE = {
    "ndtr": "log_ndtr(x)",
    "expit": "log_expit(x)",
    "erfcx": "where(x < 0, min(x, 0)^2 + log(erfc(min(x, 0))), log(erfcx(max(x, 0))))",
    "i0": "abs(x) + log(i0e(x))",
    "k0": "log(k0e(x)) - x",
    "k1": "log(k1e(x)) - x",
    "kv": "log(kve(v, min(x, 1e9))) - log(max(x/1e9, 1))/2 - x",
    "exp1": f"where(x < 700, log(exp1(min(x, 700))), log(-{_EXPI.format('(-max(x, 700))')}) - x)",
    "comb": "where(min(k, n - k) < 0, -inf, -log(max(n, 0) + 1) - betaln(max(k, 0) + 1, max(n - k, 0) + 1))",
}
_SIGNED = {
    "i1": "abs(x) + log(abs(i1e(x)))",
    "iv": "abs(x) + log(abs(ive(v, clip(x, -1e9, 1e9)))) - log(max(abs(x)/1e9, 1))/2",
    "beta": "betaln(a, b)",
    "expi": f"""where(abs(x) < 700, log(abs(expi(clip(x, -700, 700)))),
        x + log(abs({_EXPI.format("(sign(x)*max(abs(x), 700))")})))""",
}


def special_logarithm(operation: str, value: Node) -> tuple[Node, Node | None] | None:
    """The logarithm of its size, and its sign if that is always 1. None for any other operation."""
    name = ALIASES.get(operation, operation)
    if not (template := _NEVER_NEGATIVE.get(name) or _SIGNED.get(name)):
        return None
    arguments = SPECIAL["binom" if name == "comb" else name].split(", ")
    log = filled(template, **dict(zip(arguments, value.operands, strict=True)))
    return log, ONE if name in _NEVER_NEGATIVE else None
