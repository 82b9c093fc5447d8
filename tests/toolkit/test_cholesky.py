import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import Delaunay

from mcstudio.api import Stream
from mcstudio.core.errors import Cancelled
from mcstudio.toolkit.matrices import cholesky, ordering
from mcstudio.toolkit.matrices.cholesky import analyse

STREAM = Stream({}, 1)


def links(rows, columns, size):
    return sparse.coo_array((np.ones(len(rows)), (rows, columns)), shape=(size, size))


def grid(*sides):
    graph = sparse.csr_array((1, 1))
    for side in sides:
        graph = sparse.kronsum(graph, sparse.eye_array(side, k=1), format="csr")
    return graph


def tangle(rng, size, count):
    return links(*rng.integers(size, size=(2, count)), size)


def tree(rng, size):
    return links(np.arange(1, size), rng.integers(np.arange(1, size)), size)


def triangles(rng, size):
    starts, columns = Delaunay(rng.random((size, 2))).vertex_neighbor_vertices
    return sparse.csr_array((np.ones(len(columns)), columns, starts))


def with_unknowns(graph, count):
    return sparse.kron(graph + sparse.eye_array(graph.shape[0]), np.ones((count, count)))


def with_dense_row(graph):
    size = graph.shape[0]
    return graph + links(np.zeros(size, int), np.arange(size), size)


def definite(graph, rng):
    """Renumbered, with random entries, and eigenvalues of at least 1."""
    graph = sparse.coo_array(graph)
    name = rng.permutation(graph.shape[0])
    half = sparse.coo_array((rng.normal(size=graph.nnz), (name[graph.row], name[graph.col])), graph.shape)
    matrix = half + half.T
    return sparse.csr_array(matrix + sparse.diags_array(abs(matrix).sum(axis=1) + 1))


GRAPHS = {
    "diagonal": lambda rng, k: sparse.eye_array(k),
    "dense": lambda rng, k: np.ones((k * k // 2 + 1,) * 2),
    "chain": lambda rng, k: grid(k * k),
    "beam": lambda rng, k: with_unknowns(grid(4 * k, 2), 3),
    "square": lambda rng, k: grid(k, k + 1),
    "solid": lambda rng, k: with_unknowns(grid(k // 4 + 1, 6, 5), 3),
    "triangles": lambda rng, k: with_unknowns(triangles(rng, 10 * k), 2),
    "tree": lambda rng, k: tree(rng, k * k),
    "network": lambda rng, k: tree(rng, k * k) + tangle(rng, k * k, 4 * k),
    "tangle": lambda rng, k: tangle(rng, k * k, int(rng.integers(5 * k * k))),
    "islands": lambda rng, k: sparse.block_diag([grid(side, 4) for side in range(1, k + 1)]),
    "dense row": lambda rng, k: with_dense_row(grid(k, k)),
}


@pytest.mark.parametrize("small_tasks", [False, True])
@pytest.mark.parametrize("kind", GRAPHS)
def test_a_solve_agrees_with_a_dense_one(kind, small_tasks, monkeypatch):
    if small_tasks:
        monkeypatch.setattr(cholesky, "TASK_FLOPS", (1, 1e5))
        monkeypatch.setattr(cholesky, "TASK_ENTRIES", (1, 500))
    rng = np.random.default_rng(1)
    for scale in 1, 2, 3, 5, 8, 13, 28:
        matrix = definite(GRAPHS[kind](rng, scale), rng)
        block = rng.normal(size=(matrix.shape[0], 16))
        found = analyse(matrix, np.inf, STREAM).factor(matrix, STREAM).solve(block, STREAM)
        assert np.abs(found - np.linalg.solve(matrix.toarray(), block)).max() < 1e-12


@pytest.mark.parametrize("kind", GRAPHS)
def test_the_cost_is_that_of_the_true_factor_and_near_that_of_superlu(kind):
    rng = np.random.default_rng(2)
    matrix = definite(GRAPHS[kind](rng, 24), rng)
    analysis = analyse(matrix, np.inf, STREAM)
    order = analysis._order
    heights = np.count_nonzero(np.linalg.cholesky(matrix.toarray()[np.ix_(order, order)]), axis=0)
    assert (analysis.entries, analysis.flops) == (heights.sum(), heights @ heights)
    peer = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
    assert analysis.entries < 1.2 * peer.L.nnz
    assert analysis.bytes > 8 * analysis.entries


@pytest.mark.parametrize("kind", ["chain", "square", "dense", "tangle"])
def test_one_analysis_tells_which_shifts_are_definite(kind):
    rng = np.random.default_rng(3)
    matrix = definite(GRAPHS[kind](rng, 20), rng)
    matrix = matrix - sparse.diags_array(matrix.diagonal())
    analysis, identity = analyse(matrix, np.inf, STREAM), sparse.eye_array(matrix.shape[0])
    least = np.linalg.eigvalsh(matrix.toarray())[0]
    assert analysis.factor(matrix - (least - 1e-9) * identity, STREAM) is not None
    for shift in least + 1e-9, 0, np.nan, -np.inf:
        assert analysis.factor(matrix - shift * identity, STREAM) is None


def test_a_pattern_may_have_more_entries_than_the_matrix_but_not_fewer():
    rng = np.random.default_rng(4)
    matrix, block = definite(grid(20, 20), rng), rng.normal(size=(400, 16))
    wider = sparse.csr_array(abs(matrix) + tangle(rng, 400, 100))  # The added ones are on one side only.
    found = analyse(wider, np.inf, STREAM).factor(matrix, STREAM).solve(block, STREAM)
    assert np.abs(matrix @ found - block).max() < 1e-12
    with pytest.raises(ValueError, match="outside the pattern"):
        analyse(sparse.eye_array(400, format="csr"), np.inf, STREAM).factor(matrix, STREAM)


def test_the_bits_do_not_depend_on_the_workers():
    rng = np.random.default_rng(5)
    matrix = definite(grid(32, 32, 32), rng)
    block, found = rng.normal(size=(matrix.shape[0], 16)), []
    for workers in 1, 3:
        with ThreadPoolExecutor(workers) as pool:
            stream = Stream({}, 1, mapper=pool.map)
            found.append(analyse(matrix, np.inf, stream).factor(matrix, stream).solve(block, stream))
    assert np.array_equal(*found)
    assert np.abs(matrix @ found[0] - block).max() < 1e-12


def test_a_small_denser_region_is_ordered_like_the_rest():
    rng = np.random.default_rng(9)
    parts = [definite(graph, rng) for graph in (grid(50_000, 2), with_unknowns(grid(20, 20), 10))]
    apart = sum(analyse(part, np.inf, STREAM).entries for part in parts)
    assert analyse(sparse.block_diag(parts, "csr"), np.inf, STREAM).entries < 1.2 * apart


def test_the_limit_on_flops_is_kept():
    matrix = definite(grid(12, 12, 12), np.random.default_rng(6))
    flops = analyse(matrix, np.inf, STREAM).flops
    assert analyse(matrix, 1.5 * flops, STREAM).flops <= 1.5 * flops
    assert analyse(matrix, flops / 2, STREAM) is None


def test_an_expander_is_given_up_at_its_first_cut(monkeypatch):
    rng, calls = np.random.default_rng(7), []
    for name in "_dissect", "_eliminate":
        real = getattr(ordering, name)
        monkeypatch.setattr(ordering, name, lambda *given, real=real: calls.append(real) or real(*given))
    assert analyse(definite(tangle(rng, 50_000, 200_000), rng), 5e9, STREAM) is None
    assert len(calls) == len(set(calls))


def test_every_stage_can_be_stopped():
    stop = threading.Event()
    stream, matrix = Stream({}, 1, cancelled=stop), definite(grid(9, 9), np.random.default_rng(8))
    analysis = analyse(matrix, np.inf, stream)
    factor = analysis.factor(matrix, stream)
    stop.set()
    for stage in (
        lambda: analyse(matrix, np.inf, stream),
        lambda: analysis.factor(matrix, stream),
        lambda: factor.solve(np.ones((81, 16)), stream),
    ):
        with pytest.raises(Cancelled):
            stage()
