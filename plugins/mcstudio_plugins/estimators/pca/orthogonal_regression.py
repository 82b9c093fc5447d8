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
        left = components.copy()
        free: list[int] = []
        for _ in components:
            lengths = np.linalg.norm(left, axis=0)
            free.append(int(np.argmax(lengths >= STEEPEST * lengths.max())))
            pivot = left[:, free[-1]] / lengths[free[-1]]
            left -= np.outer(pivot, pivot @ left)
        return cls(tuple(sorted(free)), tuple(sorted(set(range(left.shape[1])) - set(free))))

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
