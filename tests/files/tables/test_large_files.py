"""Files of matrices with more than 1,000 rows."""

import gzip

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from mcstudio.api import InputError, Matrix, SparseMatrix
from mcstudio.core import memory
from mcstudio.files import tables
from mcstudio.files.tables import binary, read_matrix, sheet_names

SIZE = 1001
GENERAL = scipy.sparse.random_array((SIZE, SIZE), density=0.003, rng=1).tocsr()
BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_BYTES", 50_001)
    monkeypatch.setattr(binary, "BLOCK_BYTES", 50_001)


def zipped(path):
    path.write_bytes(gzip.compress(path.read_bytes(), 1))


@pytest.mark.parametrize("pack", [bool, zipped])
@pytest.mark.parametrize("field", ["real", "integer", "pattern"])
@pytest.mark.parametrize(("symmetry", "sign"), [("general", 0), ("symmetric", 1), ("skew-symmetric", -1)])
def test_coordinates_stay_sparse(symmetry, sign, field, pack, tmp_path):
    given = {"real": GENERAL, "integer": (100 * GENERAL).astype(int), "pattern": (GENERAL != 0) * 1.0}[field]
    if sign:
        given = scipy.sparse.tril(given, -1) + sign * scipy.sparse.tril(given, -1).T
    scipy.io.mmwrite(path := tmp_path / "m.mtx", given, field=field, symmetry=symmetry)
    pack(path)
    found = read_matrix(path, large=True)
    assert isinstance(found, SparseMatrix) and (found.csr != given).nnz == 0
    assert sheet_names(path) == []
    with pytest.raises(InputError, match="limit is 1,000 x 1,000"):
        read_matrix(path)


def save_market(path, values):
    scipy.io.mmwrite(path, values, symmetry="symmetric")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("m.mtx", save_market),
        ("m.npy", np.save),
        ("m.npz", np.savez_compressed),
        ("m.csv.gz", lambda path, values: np.savetxt(path, values, "%d", ",")),
    ],
)
def test_an_array_stays_dense(name, save, tmp_path):
    values = np.round(100 * (GENERAL + GENERAL.T).toarray())
    save(tmp_path / name, values)
    found = read_matrix(tmp_path / name, large=True)
    assert isinstance(found, Matrix) and np.array_equal(found.values, values)


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_npz(form, compressed, tmp_path):
    given = scipy.sparse.tril(scipy.sparse.triu(GENERAL, -20), 30).tocsr()
    scipy.sparse.save_npz(path := tmp_path / "m.npz", given.asformat(form), compressed)
    assert (read_matrix(path, large=True).csr != given).nnz == 0 and sheet_names(path) == []
    scipy.sparse.save_npz(path, given[:90, :90].asformat(form), compressed)
    assert np.array_equal(read_matrix(path).values, given[:90, :90].toarray())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"indices": np.full(GENERAL.nnz, 10**8)}, "damaged"),
        ({"indptr": np.r_[0, 10**8, np.zeros(SIZE - 1, int)]}, "damaged"),
        ({"data": GENERAL.data * 1j}, "complex"),
        ({"data": GENERAL.data * np.nan}, "'nan', which is not a finite number"),
        ({"data": GENERAL.data.astype(object)}, "damaged"),
        ({"shape": (SIZE, 2 * SIZE)}, "must be square"),
        ({"shape": (10**9, 10**9)}, "limit is 10,000,000 rows"),
        ({"format": None}, "holds 4 arrays, not a sparse matrix"),
    ],
)
def test_npz_refusals(changes, words, tmp_path):
    arrays = {key: getattr(GENERAL, key) for key in ("data", "indices", "indptr", "shape")}
    arrays |= {"format": b"csc", **changes}
    np.savez(tmp_path / "m.npz", **{key: array for key, array in arrays.items() if array is not None})
    with pytest.raises(InputError, match=words):
        read_matrix(tmp_path / "m.npz", large=True)


def diagonal_file(path, last):
    lines = "".join(f"{row} {row} 2.5\r\n" for row in range(1, 20_000))
    path.write_bytes(f"{BANNER}% a note\n\n20000 20000 20000\n{lines}{last}".encode())
    return path


def test_fortran_is_read_far_into_a_file(tmp_path):
    found = read_matrix(diagonal_file(tmp_path / "m.mtx", "  20000\t20000   −.15D+03"), large=True)
    assert found.entries.tolist() == [2.5] * 19_999 + [-150]


@pytest.mark.parametrize(
    ("last", "words"),
    [
        ("20000 20000 1,5", "Line 20004 is not a valid real entry"),
        ("20000 20000 nan", "Line 20004 is not a valid real entry"),
        ("20000 20000", "Line 20004 is not a valid real entry"),
        ("20000 0 1", "Line 20004 has the index 0"),
        ("20001 1 1", "Line 20004 lies outside"),
        ("20000 20000 1e999", "row 20000, column 20000 is 'inf'"),
        ("7 7 1", "Row 7, column 7 is given twice"),
        ("", "calls for 20,000 entries, but 19,999"),
        ("2 1 1\n3 1 1", "calls for 20,000 entries, but 20,001"),
    ],
)
def test_a_fault_far_into_a_file_is_named(last, words, tmp_path):
    with pytest.raises(InputError, match=words):
        read_matrix(diagonal_file(tmp_path / "m.mtx", last), large=True)


def test_a_gzipped_file_that_is_cut_short_is_refused(tmp_path):
    zipped(path := diagonal_file(tmp_path / "m.mtx.gz", "2 1 1"))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="ended before"):
        read_matrix(path, large=True)


@pytest.mark.parametrize(
    ("top", "words"),
    [
        (BANNER + "10000001 10000001 1", "limit is 10,000,000 rows"),
        (BANNER + "1000000 1000000 101000000", "limit is 200,000,000 entries"),
        (BANNER + "1000000 1000000 50000000", "this machine has 2.0 GB"),
        (BANNER.replace("coordinate", "array") + "15000 15000", "limit is 200,000,000 entries"),
        (BANNER.replace("symmetric", "general") + "2000 3000 1", "must be square"),
    ],
)
def test_the_header_alone_is_enough_to_refuse(top, words, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "machine_memory", lambda: 2 * 10**9)
    (tmp_path / "m.mtx").write_text(top)
    with pytest.raises(InputError, match=words):
        read_matrix(tmp_path / "m.mtx", large=True)
