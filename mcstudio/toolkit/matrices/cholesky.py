"""Sparse Cholesky factors whose cost is known beforehand, which solve for sixteen vectors at once.

The method is supernodal and left-looking, so it needs little memory besides the factor. It imports Numba.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mcstudio.api import Array, Stream
from mcstudio.core.blas import one_blas_thread
from mcstudio.toolkit.matrices import elimination, substitution
from mcstudio.toolkit.matrices.lanes import WIDTH
from mcstudio.toolkit.matrices.ordering import Ints, Ordering
from mcstudio.toolkit.matrices.products import new_panels
from mcstudio.toolkit.matrices.supernodes import WIDEST, Tree, find_layout, schedule
from mcstudio.toolkit.vectorised import allocation_free

#: The work is cut into about so many tasks, whatever the number of workers.
TASKS = 16
#: The least and most in a task: enough to be worth a thread, and at most about a tenth of a second.
TASK_FLOPS, TASK_ENTRIES = (3e7, 1e9), (3e5, 1e7)
#: What a supernode's row costs besides its arithmetic: in flops to factor, and in entries to solve.
ROW_FLOPS, ROW_ENTRIES = 500, 3
#: The flops that take as long as a step of minimum degree.
STEP_FLOPS = 600


def analyse(pattern: csr_array, most_flops: float, stream: Stream) -> "Analysis | None":
    """Plans the factor of any matrix within a pattern and its diagonal, unless it costs over `most_flops`."""
    starts, columns = _indices(pattern)
    if not (pattern.has_canonical_format and _is_symmetric(starts, columns)):
        marks = csr_array((np.ones(len(columns), bool), columns.copy(), starts.copy()), pattern.shape)
        marks.sum_duplicates()
        starts, columns = _indices(marks + marks.T)
    ordering = Ordering(starts, columns)

    def by_dissection() -> Tree | None:
        order = ordering.by_dissection(most_flops, stream)
        return None if order is None else Tree(starts, columns, order, stream)

    def by_degree() -> tuple[Ints, float] | None:
        # It gets a share of the time allowed: a small one if the graph has no cheap cut, as it seldom helps.
        share = 0.25 if ordering.least_flops <= most_flops else 0.005
        return ordering.by_degree(most_flops, share * most_flops / STEP_FLOPS, stream)

    ways: list[Callable[[], Any]] = [by_dissection, by_degree]
    tree, rival = stream.map(operator.call, ways)
    if rival and (tree is None or 0 < rival[1] < tree.flops):
        other = Tree(starts, columns, rival[0], stream)
        tree = other if tree is None or other.flops < tree.flops else tree
    return Analysis(starts, columns, tree, stream) if tree and tree.flops <= most_flops else None


class Analysis:
    """`flops` and `entries` are those of L. `bytes` is the most memory for this, one factor and one solve."""

    def __init__(self, starts: Ints, columns: Ints, tree: Tree, stream: Stream) -> None:
        self.flops, self.entries = tree.flops, tree.entries
        self._order, self._place = tree.order, tree.place
        layout, parents, flops = find_layout(starts, columns, tree, stream)
        self._layout, self._heights = layout, np.diff(layout.tops)
        self._work = flops + ROW_FLOPS * self._heights
        self._grain = float(np.clip(self._work.sum() / TASKS, *TASK_FLOPS))
        self._factor_waves = schedule(parents, self._work, self._grain)
        work = np.diff(layout.offsets) + float(ROW_ENTRIES) * self._heights
        self._solve_waves = schedule(parents, work, float(np.clip(work.sum() / TASKS, *TASK_ENTRIES)))
        stream.raise_if_cancelled()
        ends = np.array(sorted(last for wave in self._solve_waves for _, last in wave), np.int32)
        self._rows, self._slots = tree.order[layout.rows], np.empty_like(layout.rows)
        links = np.zeros(len(layout.rows), np.int32)
        self._links = links[: substitution.find_slots(layout, tree.order, ends, self._slots, links)].copy()
        kept = sum(each.nbytes for each in (*vars(self).values(), *layout) if isinstance(each, np.ndarray))
        self.bytes = kept + 8 * (int(layout.offsets[-1]) + WIDTH * len(self._links))

    def factor(self, matrix: csr_array, stream: Stream) -> "Cholesky | None":
        """None if the symmetric matrix is not positive definite."""
        if matrix.shape != (len(self._order),) * 2:
            raise ValueError("The matrix is not the size of the pattern that was analysed.")
        given = *_indices(matrix), np.ascontiguousarray(matrix.data, float), self._order, self._place
        layout, values = self._layout, np.zeros(self._layout.offsets[-1])

        def factor(task: tuple[int, int, int, int]) -> bool:
            local, buffer = np.empty_like(self._order), np.empty(elimination.CHUNK * WIDEST)
            return elimination.factor(given, layout, values, task, local, buffer, elimination.WORDS.copy())

        def divide(task: tuple[int, int, int, int]) -> None:
            elimination.divide(layout, values, task[0], task[2], task[3], elimination.WORDS.copy())

        with one_blas_thread:
            for wave in self._factor_waves:
                tasks = [task for first, last in wave for task in self._tasks(first, last)]
                if not all(stream.map(factor, tasks)):
                    return None
                stream.map(divide, [task for task in tasks if task[3]])
        return Cholesky(self, values)

    def _tasks(self, first: int, last: int) -> list[tuple[int, int, int, int]]:
        """A large supernode is shared out by its rows. The first share holds its triangle."""
        height, work = int(self._heights[first]), self._work[first]
        shares = min(height // WIDEST, 2 * int(np.ceil(work / TASK_FLOPS[1])))
        if last > first + 1 or shares < 2:
            return [(first, last, 0, 0)]
        return [(first, last, height * i // shares, height * (i + 1) // shares) for i in range(shares)]


class Cholesky:
    def __init__(self, analysis: Analysis, values: Array) -> None:
        self._analysis, self._values = analysis, values

    def log_pivots(self) -> Array:
        """Their sum is the matrix's log-determinant."""
        layout = self._analysis._layout
        widths = np.diff(layout.firsts).astype(np.int64)
        within = np.arange(layout.firsts[-1]) - np.repeat(layout.firsts[:-1], widths)
        places = np.repeat(layout.offsets[:-1], widths) + within * np.repeat(widths + 1, widths)
        return np.asarray(2 * np.log(self._values[places]))

    def solve(self, block: Array, stream: Stream) -> Array:
        """The inverse of the matrix times a block of shape (rows, 16), as a new block."""
        plan, block = self._analysis, np.ascontiguousarray(block, float)
        if block.shape != (len(plan._order), WIDTH):
            raise ValueError(f"The block must have shape {len(plan._order), WIDTH}, not {block.shape}.")
        factor, x = (plan._layout, self._values), new_panels(len(plan._links))

        def forward(task: tuple[int, int]) -> None:
            substitution.forward(
                *factor, plan._slots, plan._links, plan._order, *task, block, x, new_panels(WIDEST)
            )

        def backward(task: tuple[int, int]) -> None:
            substitution.backward(*factor, plan._rows, plan._order, *task, x, new_panels(WIDEST))

        for wave in plan._solve_waves:
            stream.map(forward, wave)
        for wave in reversed(plan._solve_waves):
            stream.map(backward, wave)
        return x[: len(block)]


def _indices(matrix: csr_array) -> tuple[Ints, Ints]:
    return np.ascontiguousarray(matrix.indptr, np.int32), np.ascontiguousarray(matrix.indices, np.int32)


@allocation_free
def _is_symmetric(starts: Ints, columns: Ints) -> bool:
    """By a checksum in which mirrored entries cancel. A zero may be stored on one side only."""
    total = 0
    for row in range(len(starts) - 1):
        for column in columns[starts[row] : starts[row + 1]]:
            mixed = ((min(row, column) << 32) + max(row, column)) * 0x2545F4914F6CDD1D
            total += (row - column) * (mixed ^ (mixed >> 29))
    return total == 0
