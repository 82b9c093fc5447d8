"""A matrix's pattern tells its shape, and each vector is drawn on it."""

import functools
import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse

from mcstudio.api import Curve, Image, Matrix, Scatter, SparseMatrix, Texts
from mcstudio.files.figures import figure_svg
from mcstudio.toolkit.matrices.graph_layout import layout
from mcstudio.toolkit.matrices.grids import Grid, grid_of
from mcstudio.toolkit.matrices.mode_shapes import ModeShapes

NAMES = [f"lambda_{number}" for number in range(1, 21)]


def band(size, reach=1, ring=False):
    offsets = [*range(-reach, reach + 1), *(1 - size, size - 1) * ring]
    return sparse.diags_array([1.0] * len(offsets), offsets=offsets, shape=(size, size)).tocsr()


def star(*sides, **options):
    """Five points in the plane, and seven in space."""
    return functools.reduce(sparse.kronsum, [band(side, **options) for side in reversed(sides)])


def box(*sides):
    return functools.reduce(sparse.kron, [band(side) for side in sides])


def pattern(matrix):
    matrix = sparse.csr_array(matrix)
    matrix.eliminate_zeros()
    matrix.sum_duplicates()
    return matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32)


def shapes_of(matrix):
    starts, columns = pattern(matrix)
    return ModeShapes(SparseMatrix(starts, columns, np.ones(len(columns))))


def shuffled(matrix):
    order = np.random.default_rng(1).permutation(matrix.shape[0])
    return sparse.csr_array(matrix)[order][:, order], order


def network(size, edges):
    ends = np.random.default_rng(2).integers(size, size=(2, edges))
    half = sparse.coo_array((np.ones(edges), ends), shape=(size, size))
    return half + half.T


def layers(plot, kind):
    return [layer for layer in plot.layers if isinstance(layer, kind)]


@pytest.mark.parametrize("stencil", [star, box])
@pytest.mark.parametrize(
    "sides", [(4, 4), (5, 5), (10, 11), (11, 10), (12, 90), (90, 12), (5, 6, 7), (20, 20, 20), (30, 8, 9)]
)
def test_a_grids_sides_are_found(stencil, sides):
    assert grid_of(*pattern(stencil(*sides))) == Grid(sides)


@pytest.mark.parametrize(
    ("matrix", "grid"),
    [
        (band(100), Grid((100,))),
        (band(100, reach=2), Grid((100,))),
        (band(100, ring=True), Grid((100,))),
        (sparse.eye_array(50), Grid((50,))),
        (star(12, 15, ring=True), Grid((12, 15))),
        (star(20, 30) @ star(20, 30), Grid((20, 30))),
        (sparse.kron(band(50), np.ones((2, 2))), Grid((50, 2), 1)),
        (sparse.kron(box(12, 15), np.ones((2, 2))), Grid((12, 15, 2), 2)),
        (sparse.kron(box(8, 9, 10), np.ones((3, 3))), Grid((8, 9, 10, 3), 3)),
        (sparse.kron(np.ones((3, 3)), star(12, 15)), Grid((3, 12, 15), 0)),
        (shuffled(star(12, 15))[0], None),
        (network(9, 9), None),
        (network(36, 60), None),
        (network(3600, 9000), None),
    ],
)
def test_other_patterns_are_told_apart(matrix, grid):
    assert grid_of(*pattern(matrix)) == grid


def test_a_grids_picture_is_its_vector_under_its_name():
    vectors = np.random.default_rng(0).normal(size=(12, 180))
    (plot,) = ModeShapes(Matrix(star(12, 15).toarray())).plots(vectors, NAMES)
    images, (texts,) = layers(plot, Image), layers(plot, Texts)
    assert texts.texts == tuple(NAMES[:10])
    for image, vector, x, y in zip(images, vectors[:10], texts.x, texts.y, strict=True):
        assert image.values == pytest.approx(vector.reshape(12, 15) / np.abs(vector).max())
        assert image.extent[0] < x < image.extent[1]
        assert 0 < y - image.extent[3] < 0.1
    assert "lambda_10" in figure_svg(plot)


@pytest.mark.parametrize("axis", range(3))
def test_a_solid_is_cut_across_its_nodal_plane(axis):
    waves = [np.sin(np.arange(1, 11) * np.pi / 11 * (1 + (each == axis))) for each in range(3)]
    (plot,) = shapes_of(star(10, 10, 10)).plots(np.einsum("i,j,k", *waves).reshape(1, -1), NAMES)
    (image,) = layers(plot, Image)
    assert (image.values.min(), image.values.max()) == pytest.approx((-1, 1))


@pytest.mark.parametrize(
    "matrix", [band(50_000), star(210, 230), star(30, 31, 32), network(30_000, 40_000)], ids=range(4)
)
def test_a_mode_on_one_row_shows_in_a_plot_of_bounded_size(matrix):
    vector = np.full((1, matrix.shape[0]), 1e-6)
    vector[0, 12_345] = -1
    (plot,) = shapes_of(matrix).plots(vector, NAMES)
    drawn = layers(plot, Image)[0].values if layers(plot, Image) else layers(plot, Curve)[-1].y / 0.46
    assert drawn.size <= 10_000
    assert np.nanmin(drawn) == pytest.approx(-1)


@pytest.mark.parametrize("sides", [(8, 12), (40, 60)])
def test_a_mesh_in_any_order_is_laid_out_in_its_own_shape(sides):
    matrix, order = shuffled(star(*sides))
    places = layout(*pattern(matrix))
    for found, true in zip(places.T, np.divmod(order, sides[1])[::-1], strict=True):
        assert abs(np.corrcoef(found, true)[0, 1]) > 0.97


def test_a_piece_of_a_grid_keeps_its_outline():
    y, x = np.mgrid[-10:11, -15:16]
    inside = (np.hypot(x / 15.5, y / 10.5) < 1) & (np.hypot(x - 4, y) > 3)
    kept = np.flatnonzero(inside)
    field = np.where(inside, x + 0.1 * y, np.nan)
    (plot,) = shapes_of(sparse.csr_array(star(21, 31))[kept][:, kept]).plots(field[inside][None], NAMES)
    np.testing.assert_allclose(layers(plot, Image)[0].values, field / np.nanmax(np.abs(field)))


def test_components_do_not_overlap():
    parts = [star(30, 30), band(40, ring=True), box(5, 5), band(2), sparse.eye_array(7)]
    places = layout(*pattern(sparse.block_diag(parts)))
    blocks = np.split(places, np.cumsum([part.shape[0] for part in parts])[:-1])
    for one, other in itertools.combinations(blocks, 2):
        assert ((one.max(axis=0) < other.min(axis=0)) | (other.max(axis=0) < one.min(axis=0))).any()


def test_a_small_graph_has_a_dot_for_each_node():
    vectors = np.random.default_rng(0).normal(size=(3, 36))
    (plot,) = shapes_of(network(36, 60)).plots(vectors, NAMES)
    (dots,) = layers(plot, Scatter)
    scaled = vectors / np.abs(vectors).max(axis=1, keepdims=True)
    assert np.sort(dots.values) == pytest.approx(np.sort(scaled, axis=None))


def test_a_dense_matrix_gives_curves_unless_it_is_small():
    assert ModeShapes(Matrix(np.ones((4, 4)))).plots(np.eye(4), NAMES) == []
    (plot,) = ModeShapes(Matrix(np.ones((40, 40)))).plots(np.eye(40), NAMES)
    assert plot.y_ticks == tuple(NAMES[:10])


def test_new_vectors_are_drawn_anew_also_after_pickling():
    shapes, first = shapes_of(band(30)), np.eye(30)
    assert shapes.plots(first, NAMES)[0] is shapes.plots(first, NAMES)[0]
    for each in (shapes, pickle.loads(pickle.dumps(shapes))):
        assert each.plots(-first, NAMES)[0].layers[0].y[0] == -0.46
