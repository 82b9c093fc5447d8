"""Spherical coordinates with every angle uniform, as Ciuiu and Costinescu (2008) have them."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import sincos_turns
from mcstudio_plugins.samplers.feed import Done, Feed, Work, take_steps
from mcstudio_plugins.samplers.sphere.angles import Angles, angle_feed, to_points
from mcstudio_plugins.samplers.sphere.base import FedSphere
from mcstudio_plugins.samplers.vectorised import inlined, lean


@inlined
def _step(uniforms: Array, out: Array, angles: Angles) -> int:
    dimension, sines, cosines = angles
    points = sines.shape[1]
    for angle in range(1, dimension - 1):
        row = uniforms[angle * points :]
        for point in range(points):
            sines[angle, point], cosines[angle, point] = sincos_turns(0.5 * row[point] - 0.25)
    return to_points(uniforms, angles, out)


@lean
def _pump(work: Work, constants: Angles) -> Done:
    return take_steps(_step, work, constants)


class SphericalPublished(FedSphere):
    name = "spherical-published"
    state_version = 1
    description = "Uniform angles, as published: not uniform above two dimensions, but crowded at the poles."
    approximate = True

    def feed(self, dimension: int) -> Feed:
        return angle_feed(self.stream, _pump, dimension, dimension - 1)


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [SphericalPublished]
