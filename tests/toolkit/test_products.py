from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse

from mcstudio.api import kernel
from mcstudio.toolkit.matrices import products
from mcstudio.toolkit.matrices.lanes import load, multiply_add, store


@kernel
def _arithmetic(first, second, out):
    for row in range(len(out)):
        a, b = load(first, row), load(second, row)
        a *= 2
        store(out, row, multiply_add(a, b, 1.0) - 3 * b + a)


@pytest.mark.parametrize("kinds", ["fff", "ddd", "fdd", "ddf"])
def test_lanes_follow_numpy(kinds):
    first, second = (np.arange(48.0).reshape(3, 16).astype(kind) - n for n, kind in enumerate(kinds[:2]))
    out = products.new_panels(3, dtype=kinds[2])
    _arithmetic(first, second, out)
    assert np.array_equal(out, 2 * first * second + 1 - 3 * second + 2 * first)


def test_a_sparse_product_by_pieces_is_scipys():
    generator = np.random.default_rng(1)
    matrix = scipy.sparse.random_array((300, 300), density=0.01, format="csr", rng=generator)
    panel, out = generator.normal(size=(300, 16)), products.new_panels(300)
    pieces = products.row_pieces(matrix.indptr, 100)
    for piece in pieces:
        products.sparse_product(matrix.indptr, matrix.indices, matrix.data, panel, piece.start, out[piece])
    assert len(pieces) == 9
    assert np.allclose(out, matrix @ panel, rtol=0, atol=1e-14)


@pytest.mark.parametrize("dense", [False, True])
def test_a_compensated_product_survives_cancellation(dense):
    generator = np.random.default_rng(2)
    row = np.array([0.1, -0.4, 0.6, -0.4, 0.1])
    panel, out = 1 + 1e-12 * generator.normal(size=(5, 16)), products.new_panels(1)
    columns = None if dense else np.arange(5, dtype=np.int32)
    products.compensated_product(np.array([0, 5], np.int32), columns, row, panel, 0, out)
    exact = [
        float(sum(Fraction(a) * Fraction(x) for a, x in zip(row, each, strict=True))) for each in panel.T
    ]
    assert np.allclose(out[0], exact, rtol=1e-15, atol=0)
    assert not np.allclose(row @ panel, exact, rtol=1e-6, atol=0)


@pytest.mark.parametrize("rows", [1, 2, 5])
@pytest.mark.parametrize("order", "CF")
def test_a_dense_product_is_added(rows, order):
    generator = np.random.default_rng(3)
    matrix = np.asarray(generator.normal(size=(rows, 1500)), np.float32, order)
    panel, out = generator.normal(size=(1500, 16)), np.ones((rows, 16))
    products.add_dense_product(matrix, panel, out)
    assert np.allclose(out, 1 + matrix @ panel, rtol=0, atol=1e-11)
