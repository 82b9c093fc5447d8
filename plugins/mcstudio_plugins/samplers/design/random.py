"""Independent points."""

from mcstudio.api import Array, DesignSampler, Sampler, hookimpl


class Random(DesignSampler):
    name = "random"
    state_version = 1
    description = "Independent uniform points: plain Monte Carlo."
    independent = True
    fusable = True

    def fill(self, out: Array) -> None:
        self.stream.uniform.fill(out.reshape(-1))

    def fill_columns(self, out: Array) -> None:
        self.fill(out)


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Random]
