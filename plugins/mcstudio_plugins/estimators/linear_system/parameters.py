"""What a study of a linear system can set."""

from typing import Literal

from mcstudio.api import Array, InputError, Matrix, Parameters, SquareMatrix, Vector, parameter


class LinearSystemParameters(Parameters):
    form: Literal["standard", "fixed-point"] = parameter(
        "standard",
        label="Form",
        help="Standard is Ax = b, solved by Jacobi splitting. Fixed-point is x = Ax + f.",
    )
    matrix: SquareMatrix = parameter(label="Matrix A", help="A square matrix of up to 1,000 rows.")
    vector: Vector = parameter(label="Vector b or f", help="One number for each row of the matrix.")
    method: Literal["absorbing", "ergodic", "jackson"] = parameter(
        "absorbing",
        label="Method",
        help="Văduva's absorbing chain, Ermakov's ergodic chain, or a Jackson queueing network.",
    )
    weights: Vector | None = parameter(
        None, label="Weights h", help="Optional: also estimate the scalar product of these with the solution."
    )


def entries(vector: Matrix, size: int, field: str) -> Array:
    if len(vector.values) != size:
        raise InputError(
            f"There are {len(vector.values):,} numbers, but the matrix has {size:,} rows.", field
        )
    return vector.values[:, 0]
