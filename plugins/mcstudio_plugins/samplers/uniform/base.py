"""A uniform source that is one of NumPy's bit generators."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from mcstudio.api import Array, Parameters, Stream, UniformSampler


class NumpyUniform(UniformSampler):
    bits: ClassVar[Callable[[np.random.SeedSequence], np.random.BitGenerator]]

    def __init__(self, stream: Stream, parameters: Parameters) -> None:
        super().__init__(stream, parameters)
        self._generator = np.random.Generator(type(self).bits(stream.seed))

    def fill(self, out: Array) -> None:
        self._generator.random(out=out)
