"""The line or plane nearest to the rows: the span of the first components (Pearson, 1901)."""

import numpy as np

from mcstudio.api import Array, Record

#: A column is solved for, not left free, once the fit moves it less than this fraction of the most.
STEEPEST = 1e-3


class Equations(Record, stored_as="pca.equations"):
    """The best-fitting line or plane, as equations for the `solved` columns in the `free` ones."""

    free: tuple[int, ...]
    solved: tuple[int, ...]

    @classmethod
    def spanned_by(cls, components: Array) -> "Equations":
        """Leaves the first columns free, passing over any that the fit hardly moves along."""
        # A Cholesky factorisation of the projection gives what is left of each column's squared length.
        projection, factor = components.T @ components, np.empty_like(components)
        squares = projection.diagonal().copy()
        free: list[int] = []
        for step in range(len(components)):
            free.append(column := int(np.argmax(squares >= STEEPEST**2 * squares.max())))
            factor[step] = (projection[column] - factor[:step, column] @ factor[:step]) / np.sqrt(
                squares[column]
            )
            squares -= factor[step] ** 2
            squares[column] = 0
        return cls(tuple(sorted(free)), tuple(sorted(set(range(len(squares))) - set(free))))

    def coefficients(self, components: Array, centres: Array, scales: Array) -> Array:
        """For a stack of analyses: each solved column's intercept and then slopes, in the data's units."""
        free, solved = list(self.free), list(self.solved)
        spanning = components[:, : len(free)]
        square = spanning[:, :, free]
        vertical = np.linalg.slogdet(square).sign == 0
        square[vertical] = np.eye(len(free))
        slopes = np.linalg.solve(square, spanning[:, :, solved]).mT
        slopes[vertical] = np.nan
        slopes = slopes * scales[:, solved, None] / scales[:, None, free]
        return np.concatenate([centres[:, solved, None] - slopes @ centres[:, free, None], slopes], axis=2)

    @property
    def noun(self) -> str:
        return {1: "line", 2: "plane"}.get(len(self.free), f"{len(self.free)}-dimensional plane")
