"""Pairs of points that mirror each other through the centre of the cube."""

import numpy as np

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio_plugins.samplers.design.base import BELOW_ONE, ColumnDesign


class Antithetic(ColumnDesign):
    name = "antithetic"
    state_version = 1
    description = "Each point u is followed by 1 - u, which cancels the error of any linear trend."
    group = 2

    def fill_columns(self, out: Array) -> None:
        dimension, count = out.shape
        pairs = (count + 1) // 2
        first = self.stream.uniform.draw(dimension * pairs).reshape(dimension, pairs)
        out[:, ::2] = first
        # Mirroring about the largest uniform value, not 1, keeps the image of 0 inside the cube.
        np.subtract(BELOW_ONE, first[:, : count // 2], out=out[:, 1::2])


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Antithetic]
