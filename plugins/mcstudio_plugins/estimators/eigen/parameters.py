"""What a study of eigenvalues can set."""

from typing import Literal

from mcstudio.api import Parameters, SymmetricMatrix, parameter


class EigenParameters(Parameters):
    matrix: SymmetricMatrix = parameter(label="Matrix", help="A real symmetric matrix of up to 1,000 rows.")
    method: Literal["sequential", "published"] = parameter(
        "sequential",
        label="Method",
        help="Sequential refines the paper's pass until only rounding error is left. "
        "Published is the paper's single pass, for study: expect two digits at best.",
    )
    directions: int = parameter(
        1000, label="Directions", help="How many points of the sphere the paper's pass tries.", ge=1
    )
    variance: Literal["biased", "unbiased"] = parameter(
        "biased",
        label="Variance",
        help="Divide the least sum by the number of normal vectors (biased), or by one fewer (unbiased).",
        shown_when={"method": ["published"]},
    )
