"""NumPy's Philox."""

import numpy as np

from mcstudio.api import Sampler, hookimpl
from mcstudio_plugins.samplers.uniform.base import NumpyUniform


class Philox(NumpyUniform):
    name = "philox"
    state_version = 1
    description = "Philox 4x64, a counter-based generator."
    bits = np.random.Philox


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Philox]
