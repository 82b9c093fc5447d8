"""The special functions, which are SciPy's compiled code, called by address.

An address is part of a program and not of the kernel that runs it. So that kernel can be cached, and SciPy
is imported only for a formula that needs it.
"""

import functools
from typing import Any

import numpy as np
import scipy

from mcstudio.formula.language.scipy_exports import address_in_scipy

#: The arguments of each. They are named as in `scipy.special`.
FROM_SCIPY = {
    **dict.fromkeys(("ellipk", "ellipe"), "m"),
    **dict.fromkeys(("j0", "j1", "y0", "y1", "i0", "i1", "k0", "k1", "i0e", "i1e", "k0e", "k1e"), "x"),
    **dict.fromkeys(("jv", "yv", "iv", "kv", "ive", "kve"), "v, x"),
    **dict.fromkeys(("ndtr", "log_ndtr", "erfinv", "erfcinv", "erfcx", "expit", "log_expit"), "x"),
    **dict.fromkeys(("ndtri", "logit", "ellipkm1"), "p"),
    **dict.fromkeys(("psi", "expi", "exp1", "zetac"), "x"),
    **dict.fromkeys(("beta", "betaln"), "a, b"),
    **dict.fromkeys(("gammainc", "gammaincc"), "a, x"),
    "gammaincinv": "a, p",
    "betainc": "a, b, x",
    "betaincinv": "a, b, p",
    "binom": "n, k",
}
#: Quantiles at a standard normal score z, for inputs that depend on others.
COUNT_QUANTILES = {"poisson_at": "mean, z", "binomial_at": "n, p, z"}
QUANTILES = {
    **COUNT_QUANTILES,
    "gamma_at": "a, z",
    "beta_at": "a, b, z",
    "t_at": "df, z",
    "triangular_at": "c, z",
}
#: With those that are in `special_kernels`.
SPECIAL = {**FROM_SCIPY, "sinc": "x", "lambertw": "x", "gammainccinv": "a, p", **QUANTILES}
#: Those that only other operations use.
UNLISTED = ("binom", *QUANTILES)
ALIASES = {"normcdf": "ndtr", "norminv": "ndtri", "digamma": "psi", "gammaln": "lgamma"}


def arity(name: str) -> int:
    return SPECIAL[name].count(",") + 1


def compute_special(name: str, *operands: Any) -> Any:
    arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in operands))
    if name in FROM_SCIPY:
        return getattr(scipy.special, name)(*arrays)
    from mcstudio.formula.language.addresses import apply_at

    out, flat = np.empty(arrays[0].size), [each.flatten() for each in arrays]
    apply_at(address_of(name), len(flat), out, *(flat * 3)[:3])
    return out.reshape(arrays[0].shape)[()]


@functools.cache
def address_of(name: str) -> int:
    """Of a C function that takes the doubles and then an int, which it ignores. It needs no GIL."""
    if name in FROM_SCIPY:
        return address_in_scipy(name, arity(name))
    from mcstudio.formula.language import special_kernels

    return special_kernels.address_of(name, arity(name))
