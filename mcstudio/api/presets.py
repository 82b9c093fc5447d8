"""Symmetric matrices of any size from a short description, such as {preset = "grid", shape = [30, 30]}.

Studies hold only the description, so the numbers that one gives must never change.
"""

import math
import threading
import weakref
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pydantic

from mcstudio.api.parameters import Parameters, parameter
from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError, suggestion
from mcstudio.core.memory import check_memory
from mcstudio.core.tables import AnyMatrix, Matrix, check_size, from_scipy

_SIZE = "The number of rows."
_SEED = "The same seed gives the same matrix."


class Preset(Parameters):
    title: ClassVar[str]

    def extent(self) -> tuple[int, int | None]:
        """Its rows and, if it is sparse, about how many entries it has."""
        raise NotImplementedError

    def build(self) -> Any:
        """A NumPy array, or a SciPy sparse one."""
        raise NotImplementedError


class Sized(Preset):
    """One that has no size of its own."""

    size: int = parameter(help=_SIZE, ge=1)
    #: The entries in a row; None if it is dense.
    width: ClassVar[int | None] = None

    def extent(self) -> tuple[int, int | None]:
        return self.size, None if self.width is None else self.width * self.size


def _banded(size: int, diagonal: float | Array, neighbours: Mapping[int, float | Array] = {}) -> Any:
    """`neighbours` has the diagonals on either side of the main one, by their distance from it."""
    import scipy.sparse

    bands = {
        0: diagonal,
        **{side * k: band for k, band in neighbours.items() if k < size for side in (-1, 1)},
    }
    return scipy.sparse.diags_array(
        list(bands.values()), offsets=list(bands), shape=(size, size), format="csr"
    )


class Identity(Sized):
    title, width = "Identity", 1

    def build(self) -> Any:
        return _banded(self.size, 1.0)


class Zeros(Sized):
    title, width = "Zeros", 0

    def build(self) -> Any:
        return _banded(self.size, 0.0)


class Chain(Sized):
    title, width = "Chain: second difference (2, −1)", 3

    def build(self) -> Any:
        return Grid(shape=[self.size]).build()


class Decaying(Sized):
    title = "Decaying correlation (0.5^|i − j|)"

    def build(self) -> Any:
        import scipy.linalg

        return scipy.linalg.toeplitz(np.ldexp(1.0, -np.arange(self.size)))


class Hilbert(Sized):
    title = "Hilbert (ill-conditioned)"

    def build(self) -> Any:
        import scipy.linalg

        return scipy.linalg.hilbert(self.size)


class Random(Sized):
    title = "Random symmetric"
    seed: int = parameter(1, help=_SEED, ge=0)

    def build(self) -> Any:
        values = _generator(self.seed).standard_normal((self.size, self.size))
        return np.round((values + values.T) / 2, 2)


class Grid(Preset):
    title = "Grid: Laplacian with fixed edges"
    shape: list[Annotated[int, pydantic.Field(ge=1)]] = parameter(
        [100, 100], help="The points along each of one to three axes.", min_length=1, max_length=3
    )

    def extent(self) -> tuple[int, int | None]:
        size = math.prod(self.shape)
        return size, size + sum(2 * (size - size // length) for length in self.shape)

    def build(self) -> Any:
        size, neighbours = math.prod(self.shape), {}
        for axis, length in enumerate(self.shape):
            if length > 1:
                step = math.prod(self.shape[axis + 1 :])
                line = np.repeat(np.r_[np.full(length - 1, -1.0), 0], step)
                neighbours[step] = np.tile(line, size // len(line))[:-step]
        return _banded(size, 2.0 * len(self.shape), neighbours)


class _Building(Preset):
    floors: int = parameter(20, help="The number of floors, each of which sways as one.", ge=1)

    def extent(self) -> tuple[int, int | None]:
        return self.floors, 3 * self.floors


class BuildingStiffness(_Building):
    title = "Building: stiffness"
    stiffness: float = parameter(1.0, help="The shear stiffness of each storey.", gt=0)

    def build(self) -> Any:
        return _banded(self.floors, np.r_[np.full(self.floors - 1, 2.0), 1], {1: -1.0}) * self.stiffness


class BuildingMass(_Building):
    title = "Building: mass"
    mass: float = parameter(1.0, help="The mass of each floor. The roof has half as much.", gt=0)

    def build(self) -> Any:
        return _banded(self.floors, np.r_[np.ones(self.floors - 1), 0.5]) * self.mass


class _Graph(Preset):
    size: int = parameter(10_000, help="The number of nodes.", ge=2)
    degree: int = parameter(10, help="About how many neighbours a node has, on average.", ge=4)
    form: Literal["laplacian", "adjacency"] = parameter(
        "laplacian", help="The adjacency matrix has 1 for each link. The Laplacian is the degrees less that."
    )
    seed: int = parameter(1, help=_SEED, ge=0)

    def links(self, generator: np.random.RandomState, count: int) -> tuple[Any, Any]:
        """The two ends of about `count` links, which connect all the nodes."""
        raise NotImplementedError

    def extent(self) -> tuple[int, int | None]:
        return self.size, self.size * (min(self.degree, self.size) + 1)

    def build(self) -> Any:
        import scipy.sparse

        ends = self.links(_generator(self.seed), self.size * min(self.degree, self.size) // 2)
        first, second = (end.astype(np.int32) for end in ends)
        links = scipy.sparse.coo_array((first != second, (first, second)), (self.size, self.size)).tocsr()
        adjacency = (links + links.T).astype(float)
        return (
            adjacency if self.form == "adjacency" else _banded(self.size, adjacency.sum(axis=1)) - adjacency
        )


class PowerLaw(_Graph):
    title = "Graph: power law"

    def links(self, generator: np.random.RandomState, count: int) -> tuple[Any, Any]:
        # Each node links to earlier ones, with chances that fall as 1/√rank. As under preferential
        # attachment, the share of nodes of degree k then falls as 1/k³.
        nodes = 1 + np.arange(count) % (self.size - 1)
        return nodes, nodes * np.square(generator.random_sample(count))


class Communities(_Graph):
    title = "Graph: communities"
    groups: int = parameter(4, help="The number of communities, each a run of consecutive nodes.", ge=1)
    mixing: float = parameter(0.05, help="The share of links that may go to any node.", ge=0, le=1)

    def links(self, generator: np.random.RandomState, count: int) -> tuple[Any, Any]:
        if self.groups > self.size:
            raise InputError(f"There are {self.groups:,} groups, but only {self.size:,} nodes.")
        path = np.arange(1, self.size)
        nodes = np.arange(max(count - len(path), 0)) % self.size
        edges = -(-np.arange(self.groups + 1) * self.size // self.groups)
        group, roams = nodes * self.groups // self.size, generator.random_sample(len(nodes)) < self.mixing
        low, high = np.where(roams, 0, edges[group]), np.where(roams, self.size, edges[group + 1])
        others = low + np.floor((high - low) * generator.random_sample(len(nodes)))
        return np.r_[path, nodes], np.r_[path - 1, others]


def _generator(seed: int) -> np.random.RandomState:
    # Unlike `Generator`, it promises the same numbers in every release of NumPy.
    return np.random.RandomState(np.random.PCG64(seed))


PRESETS: dict[str, type[Preset]] = {
    "identity": Identity,
    "zeros": Zeros,
    "chain": Chain,
    "decaying": Decaying,
    "hilbert": Hilbert,
    "random": Random,
    "grid": Grid,
    "building-stiffness": BuildingStiffness,
    "building-mass": BuildingMass,
    "power-law": PowerLaw,
    "communities": Communities,
}

#: Those still in use, so that checking a form does not make again the matrix that its editor shows.
_made: weakref.WeakValueDictionary[str, AnyMatrix] = weakref.WeakValueDictionary()
_making = threading.Lock()


def preset_matrix(description: Mapping[str, Any], *, large: bool) -> AnyMatrix:
    settings = dict(description)
    if (name := str(settings.pop("preset"))) not in PRESETS:
        raise InputError(f"Unknown preset '{name}'. {suggestion(name, PRESETS)}")
    preset = PRESETS[name].parse(settings)
    size, entries = preset.extent()
    check_size(size, size, large=large, entries=entries)
    check_memory(24 * size**2 if entries is None else 40 * entries, "Making the matrix")
    description = {"preset": name, **preset.plain()}
    with _making:
        if (matrix := _made.get(repr(description))) is None:
            built = preset.build()
            matrix = Matrix(built) if entries is None else from_scipy(built, large=large)
            matrix = _made[repr(description)] = matrix.replace(preset=description)
    return matrix
