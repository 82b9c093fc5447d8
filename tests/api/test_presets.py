"""A preset gives the matrix that its description names, at any size."""

import functools

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from mcstudio.api import InputError, LargeSymmetricMatrix, Parameters, SparseMatrix, SquareMatrix
from mcstudio.api.presets import PRESETS
from mcstudio.study.fingerprint import digest


class Matrices(Parameters):
    large: LargeSymmetricMatrix | None = None
    square: SquareMatrix | None = None


def made(preset, **settings):
    return Matrices.parse({"large": {"preset": preset, **settings}}).large


def sized(name, size):
    key = next(iter(PRESETS[name].model_fields))
    return made(name, **{key: [size] if key == "shape" else size})


@pytest.mark.parametrize("size", [4, 1001])
@pytest.mark.parametrize("name", PRESETS)
def test_each_is_symmetric_and_describes_itself(name, size):
    matrix = sized(name, size)
    assert matrix.size == size and not matrix.notes
    assert isinstance(matrix, SparseMatrix) == (size > 1000 and name not in ("decaying", "hilbert", "random"))
    assert digest(made(**matrix.preset)) == digest(matrix)


def test_their_numbers_never_change():
    assert {name: digest(sized(name, 30))[:6] for name in PRESETS} == {
        "identity": "02a162",
        "zeros": "5e3738",
        "chain": "5c42d2",
        "decaying": "4e5e41",
        "hilbert": "ef02e7",
        "random": "c66eea",
        "grid": "5c42d2",
        "building-stiffness": "9627d3",
        "building-mass": "19f406",
        "power-law": "40276a",
        "communities": "e21a1a",
    }


@pytest.mark.parametrize("shape", [[1], [7], [3, 5], [1, 4], [4, 1], [2, 3, 4], [3, 1, 2]])
def test_a_grid_is_the_sum_of_a_chain_along_each_axis(shape):
    chains = [2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1) for n in shape]
    terms = (
        functools.reduce(np.kron, [chain if other is chain else np.eye(len(other)) for other in chains])
        for chain in chains
    )
    assert np.array_equal(made("grid", shape=shape).values, sum(terms))


def test_a_building_has_the_frequencies_of_a_shear_beam():
    stiffness, mass = (
        made("building-stiffness", floors=9, stiffness=8),
        made("building-mass", floors=9, mass=2),
    )
    squares = np.sort(np.linalg.eigvals(np.linalg.solve(mass.values, stiffness.values)))
    assert np.sqrt(squares) == pytest.approx(4 * np.sin((2 * np.arange(9) + 1) * np.pi / 36))


@pytest.mark.parametrize("name", ["power-law", "communities"])
def test_a_graph_is_simple_connected_and_seeded(name):
    adjacency, laplacian = made(name, form="adjacency").csr, made(name).csr
    assert set(adjacency.data) == {1} and not adjacency.diagonal().any()
    assert connected_components(adjacency)[0] == 1 and 9.8 < adjacency.nnz / 10_000 <= 10
    assert np.array_equal((laplacian + adjacency).data, adjacency.sum(axis=1))
    assert (made(name, seed=2).csr != laplacian).nnz > 0


def test_degrees_follow_a_power_law():
    degrees = made("power-law", size=100_000).csr.diagonal()
    assert 3 < (degrees >= 40).sum() / (degrees >= 80).sum() < 5.5  # 4, from about 400 nodes.


def test_few_links_leave_their_community():
    rows, columns = made("communities", groups=5, mixing=0.1, form="adjacency").csr.nonzero()
    # Four links in five are random, and four in five of those that may go anywhere do leave.
    assert np.mean(rows // 2000 != columns // 2000) == pytest.approx(0.1 * 0.8 * 0.8, abs=0.005)


@pytest.mark.parametrize(
    ("description", "words"),
    [
        ({"preset": "gird"}, "Did you mean 'grid'"),
        ({"preset": "grid", "shap": [3]}, "Did you mean 'shape'"),
        ({"preset": "grid", "shape": [3, 0]}, "shape.1: Must be greater"),
        ({"preset": "grid", "shape": [1000] * 3}, "limit is 10,000,000 rows"),
        ({"preset": "grid", "file": "a.mtx"}, "only one of"),
        ({"preset": "chain"}, "size: A value is needed"),
        ({"preset": "hilbert", "size": 10**6}, "limit is 200,000,000 entries"),
        ({"preset": "communities", "size": 3}, "4 groups, but only 3 nodes"),
    ],
)
def test_refusals(description, words):
    with pytest.raises(InputError, match=words):
        made(**description)


def test_a_field_for_small_matrices_keeps_its_limit():
    assert Matrices.parse({"square": {"preset": "identity", "size": 2}}).square.values.tolist() == [
        [1, 0],
        [0, 1],
    ]
    with pytest.raises(InputError, match="limit is 1,000 x 1,000"):
        Matrices.parse({"square": {"preset": "grid"}})
