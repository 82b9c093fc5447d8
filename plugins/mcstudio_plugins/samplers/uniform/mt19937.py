"""NumPy's MT19937."""

import numpy as np

from mcstudio.api import Sampler, hookimpl
from mcstudio_plugins.samplers.uniform.base import NumpyUniform


class Mt19937(NumpyUniform):
    name = "mt19937"
    state_version = 1
    description = "The Mersenne Twister, the default of R, MATLAB and Python."
    bits = np.random.MT19937


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Mt19937]
