"""From sums over rows to the reported quantities. Functions take stacks, one entry for each resample."""

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio_plugins.estimators.eigen.rotations import diagonalise

MOST_GROUPS = 2000
#: The most numbers that all the groups' sums together may hold.
MOST_SUMS = 1 << 24
#: A column is solved for, not left free, once the flat moves it less than this fraction of the most.
STEEPEST = 1e-3


def group_sums(table: Array, stream: Stream) -> tuple[Array, int]:
    """Each group's matrix of sums of products, and the longest chain of additions in their total.

    A small table has a row to a group. A large one is dealt at random into groups, which are then as
    independent as the rows were, so that a resample costs the same for any number of rows.
    """
    rows, width = table.shape
    count = min(MOST_GROUPS, MOST_SUMS // width**2)
    if rows <= count:
        return table[:, :, None] * table[:, None, :], rows
    groups = (stream.uniform.draw(rows) * count).astype(np.int16)
    order, sizes = groups.argsort(kind="stable"), np.bincount(groups, minlength=count)
    dealt = np.empty((width, rows))
    for column, out in zip(table.T, dealt, strict=True):
        stream.raise_if_cancelled()
        column.take(order, out=out, mode="clip")
    sums = np.empty((count, width, width))
    for out, members in zip(sums, np.split(dealt, sizes.cumsum()[:-1], axis=1), strict=True):
        stream.raise_if_cancelled()
        np.matmul(members, members.T, out=out)
    return sums, count + int(sizes.max())


class Model(Record, stored_as="pca.model"):
    """What is asked of the data."""

    origins: Array
    units: Array
    standardise: bool

    def moments(self, sums: Array) -> tuple[Array, Array, Array]:
        """The means, what each column is divided by, and the covariance or correlation matrices."""
        count = sums[:, :1, :1]
        means = sums[:, :1, 1:] / count
        covariance = (sums[:, 1:, 1:] - count * means * means.mT) / np.maximum(count - 1, 1)
        centres = self.origins + means[:, 0] * self.units
        if not self.standardise:
            return centres, np.ones_like(centres), covariance * np.outer(self.units, self.units)
        variances = covariance.diagonal(axis1=1, axis2=2)
        # A resample may happen to make a column constant; it then has no share in any component.
        varies = variances > 1e-12 * sums.diagonal(axis1=1, axis2=2)[:, 1:] / count[:, 0]
        sds = np.sqrt(np.where(varies, variances, 1.0))
        correlation = covariance / (sds[:, :, None] * sds[:, None, :])
        diagonal = np.arange(len(self.units))
        correlation[:, diagonal, diagonal] = varies
        return centres, sds * self.units, correlation


class Flat(Record, stored_as="pca.flat"):
    """The best-fitting line or plane, as equations for the `solved` columns in the `free` ones."""

    free: tuple[int, ...]
    solved: tuple[int, ...]

    @classmethod
    def spanned_by(cls, components: Array) -> "Flat":
        """Leaves the first columns free, passing over any that the flat hardly moves along."""
        left = components.copy()
        free: list[int] = []
        for _ in components:
            lengths = np.linalg.norm(left, axis=0)
            free.append(int(np.argmax(lengths >= STEEPEST * lengths.max())))
            pivot = left[:, free[-1]] / lengths[free[-1]]
            left -= np.outer(pivot, pivot @ left)
        return cls(tuple(sorted(free)), tuple(sorted(set(range(left.shape[1])) - set(free))))

    def coefficients(self, components: Array, centres: Array, scales: Array) -> Array:
        """For each solved column its intercept and then its slopes, in the data's own units."""
        free, solved = list(self.free), list(self.solved)
        spanning = components[:, : len(free)]
        square = spanning[:, :, free]
        vertical = np.linalg.slogdet(square).sign == 0
        square[vertical] = np.eye(len(free))
        slopes = np.linalg.solve(square, spanning[:, :, solved]).mT
        slopes[vertical] = np.nan
        slopes = slopes * scales[:, solved, None] / scales[:, None, free]
        return np.concatenate([centres[:, solved, None] - slopes @ centres[:, free, None], slopes], axis=2)


def quantities(values: Array, coefficients: Array) -> Array:
    """Side by side: the eigenvalues, their shares, their running shares and the flat's coefficients."""
    totals = values.cumsum(axis=1)
    with np.errstate(invalid="ignore"):
        shares = values / totals[:, -1:], totals / totals[:, -1:]
    return np.hstack([values, *shares, coefficients.reshape(len(values), -1)])


def reanalyse(sums: Array, model: Model, flat: Flat, components: Array, largest: float) -> Array:
    """`quantities` for other weightings of the rows, by rotating on from the data's own components."""
    centres, scales, matrices = model.moments(sums)
    rotated = components @ (matrices / largest) @ components.T
    frames = np.tile(components, (len(sums), 1, 1))
    diagonalise(rotated, frames, 1e-15)
    values = rotated.diagonal(axis1=1, axis2=2)
    each, order = np.arange(len(sums))[:, None], np.argsort(-values, axis=1)
    values = np.maximum(values[each, order], 0) * largest
    return quantities(values, flat.coefficients(frames[each, order], centres, scales))
