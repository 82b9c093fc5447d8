"""Large matrices stay as sparse or dense as they were given, and are checked as small ones are."""

import numpy as np
import pytest
import scipy.sparse

from mcstudio.api import (
    InputError,
    LargeSymmetricMatrix,
    Matrix,
    Parameters,
    SparseMatrix,
    SquareMatrix,
    SymmetricMatrix,
    check_memory,
    machine_memory,
)
from mcstudio.core import memory, symmetry

FORMATS = ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"]


class Matrices(Parameters):
    large: LargeSymmetricMatrix | None = None
    symmetric: SymmetricMatrix | None = None
    square: SquareMatrix | None = None


def parsed(value, kind="large"):
    return getattr(Matrices.parse({kind: value}), kind)


def chain(size, dtype=float):
    return scipy.sparse.diags_array([-1, 2, -1], offsets=[-1, 0, 1], shape=(size, size), dtype=dtype).tocsr()


def dense(matrix):
    return matrix.values if isinstance(matrix, Matrix) else matrix.csr.toarray()


@pytest.mark.parametrize("dtype", [float, np.float32, np.int8])
@pytest.mark.parametrize("form", FORMATS)
def test_every_sparse_format_stays_sparse(form, dtype):
    matrix = parsed(chain(1001, dtype).asformat(form))
    assert isinstance(matrix, SparseMatrix) and matrix.size == 1001 and not matrix.notes
    assert (matrix.starts.dtype, matrix.columns.dtype, matrix.entries.dtype) == (np.int32, np.int32, float)
    assert (matrix.csr != chain(1001)).nnz == 0


@pytest.mark.parametrize("kind", ["large", "symmetric", "square"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_small_sparse_matrix_becomes_dense(form, kind):
    assert np.array_equal(
        parsed(scipy.sparse.csr_matrix(chain(5)).asformat(form), kind).values, chain(5).toarray()
    )


def test_a_sparse_record_is_checked_too():
    matrix = parsed(chain(1001)).replace(notes=("Kept.",))
    assert parsed(matrix).notes == ("Kept.",)
    with pytest.raises(InputError, match="damaged"):
        parsed(matrix.replace(columns=matrix.columns + 1))


def test_a_tidy_matrix_is_not_copied():
    sparse, values = chain(1001), chain(1001).toarray()
    assert np.shares_memory(parsed(sparse).csr.data, sparse.data)
    for given in (values, values.T):
        found = parsed(given).values
        assert np.shares_memory(found, values) and found.flags.c_contiguous


def test_an_untidy_matrix_is_tidied_in_a_copy():
    starts = np.array([0, 4, 5] + [5] * 999)
    given = scipy.sparse.csr_array(([1.0, 0, 2, 7, 3], [1, 5, 1, 0, 0], starts), (1001, 1001))
    matrix = parsed(given)
    assert matrix.columns.tolist() == [0, 1, 0] and matrix.entries.tolist() == [7, 3, 3]
    assert given.indices.tolist() == [1, 5, 1, 0, 0] and given.data.tolist() == [1, 0, 2, 7, 3]


@pytest.mark.parametrize("size", [3, 1001])
def test_duplicates_of_small_integers_do_not_overflow(size):
    given = scipy.sparse.coo_array((np.int8([100, 100]), ([0, 0], [0, 0])), (size, size))
    assert dense(parsed(given))[0, 0] == 200


@pytest.mark.parametrize("form", [scipy.sparse.csr_array, np.asarray])
class TestEitherForm:
    def changed(self, form, row, column, value):
        values = chain(1100).toarray()
        values[row, column] = value
        return form(values)

    @pytest.mark.parametrize("cell", [(3, 1050), (1050, 3), (1098, 1099), (1099, 1098)])
    def test_asymmetry_is_named_and_the_symmetric_part_is_offered(self, form, cell):
        given = self.changed(form, *cell, 0.5)
        with pytest.raises(InputError, match=r'not symmetric.*part = "symmetric"') as caught:
            parsed(given)
        assert caught.value.cell == tuple(sorted(cell))
        part, values = parsed({"values": given, "part": "symmetric"}), self.changed(np.asarray, *cell, 0.5)
        assert np.array_equal(dense(part), (values + values.T) / 2) and part.notes == (
            symmetry.PARTS["symmetric"][1],
        )
        assert given[cell] == 0.5

    @pytest.mark.parametrize("side", [np.tril, np.triu])
    def test_one_triangle_is_named_and_can_be_mirrored(self, form, side):
        whole = chain(1100).toarray()
        with pytest.raises(InputError, match=r'only one side.*part = "triangle"'):
            parsed(form(side(whole)))
        assert np.array_equal(dense(parsed({"values": form(side(whole)), "part": "triangle"})), whole)
        with pytest.raises(InputError, match='part = "symmetric"'):
            parsed({"values": self.changed(form, 3, 1050, 0.5), "part": "triangle"})

    def test_rounding_is_averaged(self, form):
        matrix = parsed(self.changed(form, 700, 701, -1 + 1e-12))
        assert np.array_equal(dense(matrix), dense(matrix).T) and matrix.notes == (symmetry.AVERAGED,)

    @pytest.mark.parametrize("value", [np.nan, np.inf])
    @pytest.mark.parametrize("cell", [(1099, 1099), (900, 2)])
    def test_a_cell_that_is_no_number_is_named(self, form, cell, value):
        with pytest.raises(InputError, match=f"(?i)row {cell[0] + 1}, column {cell[1] + 1}") as caught:
            parsed({"values": self.changed(form, *cell, value), "part": "symmetric"})
        assert caught.value.cell == cell

    def test_other_faults_are_named(self, form):
        values = chain(1100).toarray()
        for given, kind, cause in [
            (values * 1j, "large", "complex"),
            (values[:-1], "large", "must be square"),
            (values, "symmetric", "limit is 1,000"),
            (values, "square", "limit is 1,000"),
        ]:
            with pytest.raises(InputError, match=cause):
                parsed(form(given), kind)


def test_the_symmetry_of_any_pattern_is_told():
    generator = np.random.default_rng(1)
    for _ in range(2000):
        values = np.triu(generator.random((4, 4)) < 0.5)
        values = (values | values.T) ^ (generator.random((4, 4)) < 0.08)
        matrix = SparseMatrix.of(scipy.sparse.csr_array(values))
        assert symmetry.is_symmetric(matrix) == np.array_equal(values, values.T)


def test_limits_are_checked_before_memory_is_spent(monkeypatch):
    with pytest.raises(InputError, match="limit is 10,000,000 rows"):
        parsed(scipy.sparse.coo_array((10**10, 10**10)))
    with pytest.raises(InputError, match="limit is 200,000,000 entries"):
        parsed(np.broadcast_to(1.0, (20_000, 20_000)))
    check_memory(machine_memory(), "All of it")
    monkeypatch.setattr(memory, "machine_memory", lambda: 5 * 10**8)
    with pytest.raises(InputError, match="needs about 800 MB of memory; this machine has 500 MB"):
        parsed(np.broadcast_to(1.0, (10_000, 10_000)))
