"""Rough times of a block's work on one core. They set limits, which so never depend on the machine."""

import math

from mcstudio.api import Matrix, SparseMatrix
from mcstudio_plugins.estimators.spectrum.plan import BLOCK

#: Quadrature rules of m nodes take m^2 times this.
RULE_SECONDS = 1e-7
#: What a default run should take, and what its Lanczos runs may take while their brackets are open.
USUAL_SECONDS, MOST_SECONDS = 4.0, 20.0
MOST_FLOPS = 2e11
#: Lanczos on the matrix itself may always take this many steps, and is tried so far before a factorisation.
PLAIN_STEPS = 256
MOST_STEPS = 8192


def step_seconds(matrix: Matrix | SparseMatrix) -> float:
    if isinstance(matrix, Matrix):
        return 1e-9 * matrix.size**2
    return 2e-9 * len(matrix.entries) + 1.5e-8 * matrix.size


def solve_seconds(entries: int) -> float:
    return 5e-9 * entries


def default_probes(matrix: Matrix | SparseMatrix, jumps: bool) -> int:
    # A count takes about as many steps as there are rows.
    steps = min(2 * matrix.size, MOST_STEPS) if jumps else 400
    blocks = USUAL_SECONDS / (steps * step_seconds(matrix) + RULE_SECONDS * steps**2)
    return BLOCK * min(max(2 * round(blocks / 2), 4), 16)


def affordable_steps(step: float, probes: int) -> int:
    """For each block, in a run of so many probes after a pilot that costs about three blocks."""
    seconds = MOST_SECONDS / (probes / BLOCK + 3)
    return min(int(2 * seconds / (step + math.sqrt(step**2 + 4 * RULE_SECONDS * seconds))), MOST_STEPS)


def density_steps(step: float, alone: bool) -> int:
    """The fewest steps, which set the density's resolution. Beside formulas it gets only what is cheap."""
    return 96 if alone else min(max(int(0.03 / step), 16), 96)


def block_bytes(matrix: Matrix | SparseMatrix) -> int:
    """Two Lanczos vectors for each probe, and as much again for a solve."""
    return 4 * 8 * BLOCK * matrix.size
