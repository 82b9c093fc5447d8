"""Latin hypercube sampling (McKay, Beckman and Conover, 1979)."""

from mcstudio.api import Array, Sampler, hookimpl, kernel
from mcstudio_plugins.samplers.design.base import BELOW_ONE, ColumnDesign


class LatinHypercube(ColumnDesign):
    name = "latin-hypercube"
    state_version = 1
    description = (
        "One point in each of n equal slices of every axis, which evens out each input's own effect."
    )

    def fill_columns(self, out: Array) -> None:
        self.stream.uniform.fill(out.reshape(-1))
        _shuffle_slices(out, self.stream.uniform.draw(out.size).reshape(out.shape))


@kernel
def _shuffle_slices(out: Array, picks: Array) -> None:
    """Turn each row of uniforms into one value from each slice, in the order of a Fisher-Yates shuffle."""
    count = out.shape[1]
    for axis in range(out.shape[0]):
        row = out[axis]
        for index in range(count):
            value = min((index + row[index]) / count, BELOW_ONE)
            place = int(picks[axis, index] * (index + 1))
            row[index] = row[place]
            row[place] = value


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [LatinHypercube]
