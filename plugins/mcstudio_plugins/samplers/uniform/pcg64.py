"""NumPy's PCG64."""

import numpy as np

from mcstudio.api import Sampler, hookimpl
from mcstudio_plugins.samplers.uniform.base import NumpyUniform


class Pcg64(NumpyUniform):
    name = "pcg64"
    state_version = 1
    description = "PCG64, the generator behind NumPy's default_rng."
    bits = np.random.PCG64


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Pcg64]
