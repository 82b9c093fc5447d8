"""What a study of eigenvalues can set."""

from typing import Literal, Self

import numpy as np
import pydantic

from mcstudio.api import InputError, LargeSymmetricMatrix, Matrix, Parameters, parameter
from mcstudio_plugins.estimators.eigen.eigenpairs import MOST_SMALL
from mcstudio_plugins.estimators.eigen.subspace.state import block_width

DEFAULT_COUNT = 10


class EigenParameters(Parameters):
    matrix: LargeSymmetricMatrix = parameter(
        label="Matrix", help="A real symmetric matrix, dense or sparse, of up to ten million rows."
    )
    count: int | None = parameter(
        None, label="How many", help="Left empty: all of them up to 1,000 rows, and ten above that.", ge=1
    )
    which: Literal["smallest", "largest"] = parameter(
        "smallest", label="Which end", help="By signed value, so −5 is smaller than 1."
    )
    mass: LargeSymmetricMatrix | None = parameter(
        None,
        label="Mass matrix",
        help="M in Kx = λMx, where the matrix is K. Each λ is then a frequency ω squared.",
    )
    method: Literal["auto", "sequential", "published", "subspace"] = parameter(
        "auto",
        label="Method",
        help="Subspace refines a block of normal vectors, for a few eigenvalues of a matrix of any size. "
        "Sequential refines the paper's pass until only rounding error is left. "
        "Published is the paper's single pass, for study: expect two digits at best. "
        "Auto is sequential for the whole spectrum of a small matrix, and otherwise subspace.",
    )
    directions: int = parameter(
        1000,
        label="Directions",
        help="How many points of the sphere the paper's pass tries.",
        ge=1,
        shown_when={"method": ["sequential", "published"]},
    )
    variance: Literal["biased", "unbiased"] = parameter(
        "biased",
        label="Variance",
        help="Divide the least sum by the number of normal vectors (biased), or by one fewer (unbiased).",
        shown_when={"method": ["published"]},
    )

    @property
    def wanted_count(self) -> int:
        if self.count or self.matrix.size > MOST_SMALL:
            return self.count or DEFAULT_COUNT
        # A row without mass has no finite eigenvalue.
        return (
            int(np.count_nonzero(self.mass.values.diagonal()))
            if isinstance(self.mass, Matrix)
            else self.matrix.size
        )

    @property
    def chosen_method(self) -> str:
        if self.method != "auto":
            return self.method
        is_most_of_it = block_width(self.wanted_count) >= self.matrix.size
        return (
            "sequential" if is_most_of_it and self.matrix.size <= MOST_SMALL and not self.mass else "subspace"
        )

    @pydantic.model_validator(mode="after")
    def _fit_together(self) -> Self:
        size, mass = self.matrix.size, self.mass
        if self.count and self.count > size:
            raise InputError(f"A matrix of {size:,} rows has no more than {size:,} eigenvalues.", "count")
        if self.wanted_count > MOST_SMALL:
            advice = "For the density of all of them, or a sum over them, use the estimator spectrum."
            raise InputError(f"At most {MOST_SMALL:,} eigenvalues can be found. {advice}", "count")
        if self.chosen_method != "subspace" and (mass or size > MOST_SMALL):
            limit = "no mass matrix" if mass else f"at most {MOST_SMALL:,} rows, and this matrix has {size:,}"
            raise InputError(f"The {self.method} method takes {limit}. Choose auto or subspace.", "method")
        if mass and mass.size != size:
            raise InputError(f"It has {mass.size:,} rows, but the matrix has {size:,}.", "mass")
        return self
