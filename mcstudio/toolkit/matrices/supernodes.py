"""Where a sparse Cholesky factor has entries: its elimination tree, and its columns in dense supernodes."""

from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.toolkit.matrices.ordering import Ints, Longs
from mcstudio.toolkit.vectorised import allocation_free

#: The most columns in a supernode. Their rows of a block then stay in the first cache during a solve.
WIDEST = 192
#: Zeros that a supernode may hold, besides a tenth of its entries: about what one more supernode costs.
PADDING = 16


class Tree:
    """The elimination tree of an order, renumbered so that each subtree is a range, with the largest last."""

    def __init__(self, starts: Ints, columns: Ints, order: Ints, stream: Stream) -> None:
        size = len(order)
        self.order, self.place, self.parent, self.heights = (np.empty(size, np.int32) for _ in range(4))
        scratch = np.zeros((4, size + 1), np.int32)
        self.place[order] = np.arange(size, dtype=np.int32)
        _find_parents(starts, columns, order, self.place, scratch[0], scratch[1])
        stream.raise_if_cancelled()
        _renumber(order, scratch, self.order, self.place, self.parent)
        _count_columns(starts, columns, self.order, self.place, self.parent, scratch, self.heights)
        stream.raise_if_cancelled()
        self.flops = float(np.square(self.heights, dtype=float).sum())
        self.entries = int(self.heights.sum(dtype=np.int64))


class Layout(NamedTuple):
    """Supernode s has columns `firsts[s]:firsts[s + 1]` and rows `rows[tops[s]:tops[s + 1]]`, its own first.

    Its values start at `offsets[s]`, row after row. It is updated by `sources[updates[s]:updates[s + 1]]`.
    """

    firsts: Ints
    tops: Longs
    offsets: Longs
    rows: Ints
    updates: Longs
    sources: Ints


def find_layout(starts: Ints, columns: Ints, tree: Tree, stream: Stream) -> tuple[Layout, Ints, Array]:
    """Also each supernode's parent, which for a root is their number, and the flops that go into it."""
    size = len(tree.order)
    firsts, owner = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
    count = _group_columns(tree.parent, tree.heights, firsts, owner)
    firsts = firsts[: count + 1].copy()
    lasts, widths = firsts[1:] - 1, np.diff(firsts).astype(np.int64)
    heights = tree.heights[lasts] + widths - 1
    parents = owner[tree.parent[lasts]]
    tops, offsets, updates = np.zeros((3, count + 1), np.int64)
    np.cumsum(heights, out=tops[1:])
    np.cumsum(heights * widths, out=offsets[1:])
    layout = Layout(
        firsts, tops, offsets, np.empty(tops[-1], np.int32), updates, np.empty(tops[-1], np.int32)
    )
    flops = (heights * widths * widths).astype(float)
    stream.raise_if_cancelled()
    marks = np.full((2, count), -1, np.int32)
    _list_rows(starts, columns, tree.order, tree.place, owner, parents, layout, tops.copy(), marks, flops)
    return layout._replace(sources=layout.sources[: updates[-1]].copy()), parents, flops


def schedule(parents: Ints, work: Array, grain: float) -> list[list[tuple[int, int]]]:
    """Ranges of supernodes with about `grain` of work, in waves. A range needs only earlier waves."""
    count = len(parents)
    pieces = np.empty((count, 2), np.int64)
    made = _cut_tree(parents, work, grain, np.zeros(count + 1), np.zeros(count + 1, np.int32), pieces)
    firsts, turns = pieces[:made].T.tolist()
    waves: list[list[tuple[int, int]]] = [[] for _ in range(max(turns) + 1)]
    for first, last, turn in zip(firsts, [*firsts[1:], count], turns, strict=True):
        waves[turn].append((first, last))
    return waves


@allocation_free
def _find_parents(
    starts: Ints, columns: Ints, order: Ints, place: Ints, parent: Ints, ancestor: Ints
) -> None:
    """Liu's algorithm. A root's parent is the number of rows."""
    for row in range(len(order)):
        parent[row] = ancestor[row] = len(order)
        for other in columns[starts[order[row]] : starts[order[row] + 1]]:
            node = place[other]
            while node < row:
                above, ancestor[node] = ancestor[node], row
                if above > row:
                    parent[node] = row
                node = above


@allocation_free
def _renumber(old_order: Ints, scratch: Ints, order: Ints, place: Ints, parent: Ints) -> None:
    """Takes the old parents in `scratch[0]`, and leaves each node's first descendant in `scratch[3]`."""
    size = len(order)
    old_parent, below, largest, first = scratch[0], scratch[1], scratch[2], scratch[3]
    for node in range(size + 1):
        below[node], largest[node] = 1, -1
    for node in range(size):
        above = old_parent[node]
        below[above] += below[node]
        if largest[above] < 0 or below[node] >= below[largest[above]]:
            largest[above] = node
    # Once a node is placed, `below` holds the end of the room that is left for its lesser children.
    below[size] = size - below[largest[size]]
    for node in range(size - 1, -1, -1):
        above, count = old_parent[node], below[node]
        new_parent = place[old_order[above]] if above < size else size
        new = new_parent - 1
        if node != largest[above]:
            new, below[above] = below[above] - 1, below[above] - count
        order[new], place[old_order[node]], parent[new] = old_order[node], new, new_parent
        first[new] = new - count + 1
        below[node] = new - below[largest[node]]


@allocation_free
def _count_columns(
    starts: Ints, columns: Ints, order: Ints, place: Ints, parent: Ints, scratch: Ints, heights: Ints
) -> None:
    """Gilbert, Ng and Peyton's count of each column's entries, in about the time of reading the matrix."""
    size = len(order)
    ancestor, neighbour, leaf, first = scratch[0], scratch[1], scratch[2], scratch[3]
    for node in range(size):
        ancestor[node], neighbour[node], leaf[node], heights[node] = node, -1, -1, first[node] == node
    for node in range(size):
        for other in columns[starts[order[node]] : starts[order[node] + 1]]:
            row = place[other]
            if row > node:
                if neighbour[row] < first[node]:  # The node is a leaf of the row's subtree.
                    heights[node] += 1
                    common, leaf[row] = leaf[row], node
                    if common >= 0:
                        while ancestor[common] != common:
                            ancestor[common] = ancestor[ancestor[common]]
                            common = ancestor[common]
                        heights[common] -= 1
                neighbour[row] = node
        if parent[node] < size:
            ancestor[node] = parent[node]
            heights[parent[node]] += heights[node] - 1


@allocation_free
def _group_columns(parent: Ints, heights: Ints, firsts: Ints, owner: Ints) -> int:
    """A column joins its last child's supernode if that adds few zeros. Gives the number of supernodes."""
    count, width, zeros = 0, 0, 0
    for node in range(len(parent)):
        joins = 0 < width < WIDEST and parent[node - 1] == node
        added = width * (heights[node] + 1 - heights[node - 1])
        if joins and zeros + added <= PADDING + width * (heights[node] + width // 2) // 10:
            width, zeros = width + 1, zeros + added
        else:
            firsts[count], width, zeros = node, 1, 0
            count += 1
        owner[node] = count - 1
    firsts[count], owner[len(parent)] = len(parent), count
    return count


@allocation_free
def _list_rows(
    starts: Ints,
    columns: Ints,
    order: Ints,
    place: Ints,
    owner: Ints,
    parents: Ints,
    layout: Layout,
    ends: Longs,
    marks: Ints,
    flops: Array,
) -> None:
    """Row by row, climbs the tree from each entry of the matrix, so the lists come out sorted."""
    firsts, tops, _, rows, updates, sources = layout
    found = 0
    for row in range(len(order)):
        target = owner[row]
        rows[ends[target]], marks[0, target] = row, row
        ends[target] += 1
        for other in columns[starts[order[row]] : starts[order[row] + 1]]:
            s = owner[place[other]]
            while s < target and marks[0, s] != row:
                flops[target] += 2.0 * (tops[s + 1] - ends[s]) * (firsts[s + 1] - firsts[s])
                rows[ends[s]], marks[0, s] = row, row
                ends[s] += 1
                if marks[1, s] != target:
                    sources[found], marks[1, s] = s, target
                    found += 1
                s = parents[s]
        updates[target + 1] = found


@allocation_free
def _cut_tree(parents: Ints, work: Array, grain: float, below: Array, turns: Ints, pieces: Longs) -> int:
    """Fills `pieces` with each range's first supernode and wave. Light subtrees stay whole."""
    for s in range(len(parents)):
        below[s] += work[s]
        below[parents[s]] += below[s]
    made, first, load = 0, 0, 0.0
    for s in range(len(parents)):
        load += work[s]
        after = s + 1
        if after == len(parents):
            ends = True
        elif below[s] > grain:
            ends = parents[s] != after or load + work[after] > grain
        else:
            is_top = parents[s] == len(parents) or below[parents[s]] > grain
            ends = is_top and (below[after] > grain or load > grain / 2)
        if ends:
            turn = 0
            for member in range(first, after):
                turn = max(turn, turns[member])
            for member in range(first, after):
                turns[parents[member]] = max(turns[parents[member]], turn + 1)
            pieces[made, 0], pieces[made, 1] = first, turn
            made, first, load = made + 1, after, 0.0
    return made
