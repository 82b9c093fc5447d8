"""Sources and statistics for the samplers' tests."""

import numpy as np
from scipy import stats

from mcstudio.api import Parameters, Stream, UniformSampler
from mcstudio.api.stream import SamplerChoice
from mcstudio.study.job import choose_samplers

UNIFORMS = ("sfc64", "pcg64", "mt19937", "philox")
EXACT_NORMALS = ("ziggurat", "box-muller", "butcher-1", "butcher-2", "inverse")
NORMALS = (*EXACT_NORMALS, "clt")
EXACT_SPHERES = ("gaussian", "rejection", "spherical")
SPHERES = (*EXACT_SPHERES, "spherical-published")
LARGEST_UNIFORM = 1 - 2.0**-53

#: The chance that one comparison fails a sound sampler. There are a few hundred in all.
ALPHA = 1e-6
SIGMAS = stats.norm.isf(ALPHA / 2)

PLAIN_NUMPY_PLUGIN = """
    import numpy as np
    from mcstudio.api import UniformSampler, hookimpl

    class Plain(UniformSampler):
        name = "plain"
        description = "A third party's source, which defines only draw."

        def draw(self, count):
            return self.stream.generator.random(count)

    @hookimpl
    def mcstudio_samplers():
        return [Plain]
"""


def sampler_over(name, draw_uniforms):
    """The sampler "kind/name" over a source whose `draw` is the given function."""

    class Given(UniformSampler):
        name = "given"

        def draw(self, count):
            return draw_uniforms(count)

    kind, short_name = name.split("/")
    choices = {**choose_samplers({kind: short_name}, {}), "uniform": SamplerChoice(Given, Parameters())}
    return Stream(choices, 1).sampler(kind)


def cycling(values):
    """A `draw` that goes round `values`."""
    drawn = 0

    def draw(count):
        nonlocal drawn
        drawn += count
        return np.take(values, np.arange(drawn - count, drawn) % len(values))

    return draw


def uniform_p_value(values, bins=256):
    return stats.chisquare(
        np.bincount(np.minimum(values * bins, bins - 1).astype(int), minlength=bins)
    ).pvalue
