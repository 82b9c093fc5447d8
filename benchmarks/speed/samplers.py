"""Each sampler beside MKL, NumPy, or the same algorithm written in vectorised NumPy."""

import functools
import importlib.util
import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import scipy

import mcstudio
from benchmarks.harness import Row
from mcstudio.api import Array
from mcstudio_plugins.samplers.sphere.rejection import acceptance

Draw = Callable[[int], object]
#: NumPy's fastest generator.
rng = np.random.Generator(np.random.SFC64(1))

#: Values in a row's work. Each peer may draw them at once or in blocks, whichever is faster.
TOTAL = 1 << 21
BLOCKS = (1 << 13, 1 << 15, TOTAL)


def box_muller(count: int) -> Array:
    u, v = rng.random((2, count // 2))
    radius, angle = np.sqrt(-2 * np.log(1 - u)), 2 * np.pi * v
    return np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])


def clt(count: int) -> Array:
    return rng.random((12, count)).sum(axis=0) - 6


# A peer that rejects makes the mean number of trials and does not top up, which is in its favour.
def butcher_1(count: int) -> Array:
    u, v = rng.random((2, round(count / 0.7602)))
    u = 2 * u - 1
    size = -np.log(np.abs(u))
    return np.copysign(size, u).compress(v < np.exp(-0.5 * (size - 1) ** 2))


def butcher_2(count: int) -> Array:
    u, v = rng.random((2, round(count / 0.8355)))
    u = 2 * u - 1
    share = np.abs(u)
    outer = share <= 1 / 3
    size = np.where(outer, 1 - 0.5 * np.log(3 * share), 1.5 * (1 - share))
    return np.copysign(size, u).compress(v < np.exp(-0.5 * (size - 2.0 * outer) ** 2))


def inverse(count: int) -> Array:
    return scipy.special.ndtri(rng.random(count))


def gaussian(count: int, dimension: int) -> Array:
    points = rng.standard_normal((dimension, count))
    points /= np.sqrt(np.einsum("ij,ij->j", points, points))
    return points.T


def rejection(count: int, dimension: int) -> Array:
    points = rng.random((dimension, round(count / acceptance(dimension))))
    points -= 0.5
    squares = np.einsum("ij,ij->j", points, points)
    kept = np.flatnonzero(squares < 0.25)
    return (points.take(kept, axis=1) / np.sqrt(squares[kept])).T


def _from_latitudes(latitude_sine: Callable[[int, int], Array], count: int, dimension: int) -> Array:
    points, length = np.empty((dimension, count)), 1.0
    for angle in range(dimension - 2, 0, -1):
        sine = latitude_sine(angle, count)
        points[angle + 1], length = length * sine, length * np.sqrt(1 - sine * sine)
    longitude = 2 * np.pi * rng.random(count)
    points[0], points[1] = length * np.cos(longitude), length * np.sin(longitude)
    return points.T


def _proper_sine(angle: int, count: int) -> Array:
    if angle == 1:
        return 2 * rng.random(count) - 1
    return np.sqrt(1 - rng.random(count) ** (2 / angle)) * np.cos(np.pi * rng.random(count))


def _published_sine(angle: int, count: int) -> Array:
    return np.sin(np.pi * (rng.random(count) - 0.5))


NORMALS = {"clt": clt, "butcher-1": butcher_1, "butcher-2": butcher_2, "inverse": inverse}
SPHERES = {
    "gaussian": gaussian,
    "rejection": rejection,
    "spherical": functools.partial(_from_latitudes, _proper_sine),
    "spherical-published": functools.partial(_from_latitudes, _published_sine),
}


def _in_blocks(draw: Draw, total: int, block: int) -> Callable[[], None]:
    def work() -> None:
        for done in range(0, total, block):
            draw(min(block, total - done))

    return work


def _row(work: str, ours: Draw, peers: Mapping[str, Draw], target: float, cost: int = 1) -> Row:
    """`cost` is the values behind one unit. Ours draws middling blocks, and is not given the choice."""
    total = TOTAL // cost
    timed = {
        f"{name}, {block // cost:,} at a time": _in_blocks(draw, total, block // cost)
        for name, draw in peers.items()
        for block in BLOCKS
    }
    unit = "value" if cost == 1 else "point"
    return Row(work, _in_blocks(ours, total, (1 << 17) // cost), timed, target, total, unit)


def _draw(name: str) -> Callable[..., Array]:
    return mcstudio.sampler(name, seed=1).draw


def _mkl_rows() -> Iterator[Row]:
    import mkl_random

    mkl = mkl_random.MKLRandomState(1, brng="SFMT19937")
    for name, method, draw in (
        ("uniform/sfc64", "", mkl.random_sample),
        ("normal/ziggurat", " ICDF", functools.partial(mkl.standard_normal, method="ICDF")),
        ("normal/box-muller", " BoxMuller2", functools.partial(mkl.standard_normal, method="BoxMuller2")),
    ):
        peer, ours, large = f"mkl_random SFMT19937{method}", _draw(name), 10**7
        yield _row(f"`{name}`", ours, {peer: draw}, 2)
        at_once = {peer: functools.partial(draw, large)}
        yield Row(f"`{name}`, 1e7 in one array", functools.partial(ours, large), at_once, 2, large, "value")


def rows() -> Iterator[Row]:
    if importlib.util.find_spec("mkl_random"):  # It exists only for x86-64.
        yield from _mkl_rows()
    default = {"NumPy default_rng": np.random.default_rng(1).standard_normal}
    yield _row("`normal/ziggurat`", _draw("normal/ziggurat"), default, 8)
    yield _row("`normal/box-muller`", _draw("normal/box-muller"), {"NumPy": box_muller}, 8)
    for name, normal in NORMALS.items():
        yield _row(f"`normal/{name}`", _draw(f"normal/{name}"), {"NumPy": normal}, 4)
    for name, sphere in SPHERES.items():
        for dimension in (3, 10):
            ours = functools.partial(_draw(f"sphere/{name}"), dimension=dimension)
            peers = {"NumPy": functools.partial(sphere, dimension=dimension)}
            cost = math.ceil(dimension / acceptance(dimension)) if name == "rejection" else dimension
            yield _row(f"`sphere/{name}`, {dimension} dimensions", ours, peers, 4, cost)
