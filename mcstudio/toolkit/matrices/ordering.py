"""Orders of elimination that keep a sparse Cholesky factor small.

Nested dissection by breadth-first levels (George and Liu) suits regular meshes, and approximate minimum
degree (Amestoy, Davis and Duff) suits networks. Any order gives a right factor.
"""

from collections import deque
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Stream, kernel
from mcstudio.toolkit.vectorised import allocation_free

Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]

#: A node with this many times the mean degree would short-circuit every search, so it goes last.
HUB = 10
#: Parts of up to this many nodes are not cut.
LEAF = 8
#: Between parts of more nodes than this, the dissection looks at its limits.
LARGE = 8192
UNSEEN, PLACED = -1, -2


class Ordering:
    """Trees that hang on the graph go first, which fills nothing, and hubs last. The core is what remains."""

    def __init__(self, starts: Ints, columns: Ints) -> None:
        self._graph = starts, columns
        degree, order = np.empty((2, len(starts) - 1), np.int32)
        first, last = _peel(starts, columns, degree, order)
        self._first, self._core, self._last = order[:first], order[first:last], order[last:]
        self._level = np.full(len(order), PLACED, np.int32)
        self._dissected, self._queue = self._core.copy(), np.empty_like(self._core)
        self._parts, self.least_flops = self._cut(0, len(self._core))

    def _cut(self, first: int, last: int) -> tuple[list[tuple[int, int]], float]:
        return _dissect(*self._graph, self._level, self._dissected, self._queue, first, last)

    def by_dissection(self, most_flops: float, stream: Stream) -> Ints | None:
        """Goes on from the first cut, whose cost is `least_flops`."""
        parts, flops = deque(self._parts), self.least_flops
        while parts and flops <= most_flops:
            stream.raise_if_cancelled()
            smaller, cost = self._cut(*parts.popleft())
            parts.extend(smaller)
            flops += cost
        return np.concatenate([self._first, self._dissected, self._last]) if flops <= most_flops else None

    def by_degree(self, most_flops: float, most_steps: float, stream: Stream) -> tuple[Ints, float] | None:
        """The order, and about the flops of its core. Gives up after visiting `most_steps` entries."""
        starts, columns = self._graph
        size = len(starts) - 1
        nodes = np.zeros((11, size + 1), np.int32)
        lists, order = np.concatenate([columns, np.empty(2 * size, np.int32)]), np.empty_like(self._core)
        begins, keys = starts.astype(np.int64), np.zeros(size, np.int64)
        _list_degrees(starts, columns, self._core, nodes)
        done, used, steps, flops = 0, len(columns), 0, 0.0
        while done < len(order):
            stream.raise_if_cancelled()
            if steps > most_steps or flops > most_flops:
                return None
            if used + size > len(lists):
                lists = np.concatenate([lists, np.empty(len(lists) // 2, np.int32)])
            done, used, visited, cost = _eliminate(lists, begins, keys, nodes, order, done, used)
            steps, flops = steps + visited, flops + cost
        return np.concatenate([self._first, order, self._last]), flops


@allocation_free
def _peel(starts: Ints, columns: Ints, degree: Ints, order: Ints) -> tuple[int, int]:
    """Fills `order` with the trees, the core and the hubs, and gives the core's ends."""
    size = len(order)
    for node in range(size):
        degree[node] = 0
        for at in range(starts[node], starts[node + 1]):
            degree[node] += columns[at] != node
    first, last, done = 0, size, 0
    most = size
    for _ in range(2):  # Trees are peeled before hubs are sought, and again without them.
        for node in range(size):
            if degree[node] > most:
                last -= 1
                order[last], degree[node] = node, PLACED
        for hub in order[last:]:
            for other in columns[starts[hub] : starts[hub + 1]]:
                degree[other] -= degree[other] > 0
        for node in range(size):
            if 0 <= degree[node] <= 1:
                order[first], degree[node] = node, PLACED
                first += 1
        while done < first:
            for other in columns[starts[order[done]] : starts[order[done] + 1]]:
                degree[other] -= degree[other] > 0
                if degree[other] == 1:
                    order[first], degree[other] = other, PLACED
                    first += 1
            done += 1
        total = 0
        for node in range(size):
            if degree[node] > 0:
                order[done], total = node, total + degree[node]
                done += 1
        most, done, hubs = HUB * total // max(last - first, 1) // 2, first, size
        while hubs * hubs > size:  # Many of them are no hubs, but a denser region that needs ordering too.
            most, hubs = 2 * most + 1, 0
            for node in range(size):
                hubs += degree[node] > most
    return first, last


@allocation_free
def _search(starts: Ints, columns: Ints, level: Ints, queue: Ints, at: int, root: int) -> int:
    """Lists what `root` reaches, breadth first, from `queue[at]` on, and gives the list's end."""
    queue[at], level[root], end = root, 0, at + 1
    while at < end:
        node = np.uint32(queue[at])
        below = level[node] + 1
        for entry in range(np.uint32(starts[node]), np.uint32(starts[node + np.uint32(1)])):
            other = np.uint32(columns[entry])
            if level[other] == UNSEEN:
                queue[np.uint32(end)], level[other] = other, below
                end += 1
        at += 1
    return end


@allocation_free
def _best_level(level: Ints, order: Ints, low: int, high: int) -> tuple[int, int, float]:
    """The ends of the balanced level that is smallest for what it parts, and the mean width at a node."""
    best, ends, squares, begin = np.inf, (low, low), 0.0, low + 1
    margin = (high - low) // 4
    for end in range(low + 2, high):
        if level[order[end]] != level[order[begin]]:
            squares += float(end - begin) ** 2
            score = (end - begin) / (float(begin - low) * (high - end))
            if begin <= high - margin and (score < best or ends[1] < low + margin):
                best, ends = score, (begin, end)
            begin = end
    return ends[0], ends[1], (squares + float(high - begin) ** 2) / (high - low)


@kernel
def _dissect(
    starts: Ints, columns: Ints, level: Ints, order: Ints, queue: Ints, first: int, last: int
) -> tuple[list[tuple[int, int]], float]:
    """Orders `order[first:last]` but for the large parts, which it gives with a low guess of the flops."""
    stack, flops = [(first, last)], 0.0
    pending = stack[:0]
    while stack:
        low, stop = stack.pop()
        whole = stop - low == len(order)
        for at in range(low, stop):
            level[order[at]] = UNSEEN
        end = low
        for at in range(low, stop):
            if level[order[at]] == UNSEEN:
                end = _search(starts, columns, level, queue, end, order[at])
        while stop > low:  # Each connected piece is searched again from its far end.
            high, stop, entries = stop, stop - 1, 0
            while level[queue[stop]] != 0:
                stop -= 1
            for at in range(stop, high):
                order[at], level[queue[at]] = queue[at], UNSEEN
                entries += starts[queue[at] + 1] - starts[queue[at]]
            if high - stop <= LEAF:
                continue
            _search(starts, columns, level, order, stop, queue[high - 1])
            begin, end, width = _best_level(level, order, stop, high)
            kept, cut = begin, 0
            for node in order[begin:end]:  # Only those that touch the next level need to be cut.
                touches = False
                for other in columns[starts[node] : starts[node + 1]]:
                    touches |= level[other] > level[node]
                if touches:
                    queue[stop + cut], level[node] = node, PLACED
                    cut += 1
                else:
                    order[kept] = node
                    kept += 1
            for at in range(end, high):
                queue[stop + cut + at - end] = order[at]
            for at in range(kept, high):  # The far side runs towards the cut, which comes last.
                order[at] = queue[stop + high - 1 - at]
            flops += float(cut) ** 3
            # A narrow band fills least if it is eliminated from its two ends.
            if cut and not (whole and width * (high - stop) <= 2 * entries):
                for part in (stop, kept), (kept, high - cut):
                    (pending if part[1] - part[0] > LARGE else stack).append(part)
    return pending, flops


# Minimum degree works on the quotient graph, where an eliminated node stands for the clique that it left. A
# node's list holds both nodes and cliques. These are the rows of `nodes`.
WEIGHT, CLIQUE, LENGTH, DEGREE, HEAD, NEXT, PREVIOUS, MARK, FOLLOWER, TAIL, TWIN = range(11)
#: Entries visited between two looks at the limits.
SLICE = 1 << 18


@allocation_free
def _enlist(nodes: Ints, node: int, degree: int) -> None:
    """Puts a node first in the list of its degree."""
    after = nodes[HEAD, degree]
    nodes[DEGREE, node], nodes[NEXT, node], nodes[PREVIOUS, node] = degree, after, -1
    nodes[HEAD, degree] = nodes[PREVIOUS, after] = node


@allocation_free
def _unlist(nodes: Ints, node: int) -> None:
    before, after = nodes[PREVIOUS, node], nodes[NEXT, node]
    nodes[PREVIOUS, after] = before
    if before < 0:
        nodes[HEAD, nodes[DEGREE, node]] = after
    else:
        nodes[NEXT, before] = after


@allocation_free
def _join(nodes: Ints, leader: int, node: int) -> None:
    """From now on `node` is eliminated with `leader`."""
    nodes[FOLLOWER, nodes[TAIL, leader]], nodes[TAIL, leader] = node, nodes[TAIL, node]
    nodes[WEIGHT, leader] += nodes[WEIGHT, node]
    nodes[WEIGHT, node] = 0


@allocation_free
def _list_degrees(starts: Ints, columns: Ints, core: Ints, nodes: Ints) -> None:
    for node in range(nodes.shape[1]):
        nodes[HEAD, node] = nodes[MARK, node] = nodes[FOLLOWER, node] = -1
    for node in core:
        nodes[WEIGHT, node], nodes[TAIL, node], nodes[LENGTH, node] = 1, node, starts[node + 1] - starts[node]
    for node in core:
        degree = 0
        for other in columns[starts[node] : starts[node + 1]]:
            degree += nodes[WEIGHT, other] * (other != node)
        _enlist(nodes, node, degree)


@allocation_free
def _eliminate(
    lists: Ints, begins: Longs, keys: Longs, nodes: Ints, order: Ints, done: int, used: int
) -> tuple[int, int, int, float]:
    """Goes on for a slice, or until `lists` is full. Gives `done`, `used`, the steps and the flops."""
    weight, clique, length, degree, mark = (
        nodes[WEIGHT],
        nodes[CLIQUE],
        nodes[LENGTH],
        nodes[DEGREE],
        nodes[MARK],
    )
    least, steps, flops = 0, 0, 0.0
    while done < len(order) and steps < SLICE and used + len(keys) <= len(lists):
        while nodes[HEAD, least] < 0:
            least += 1
        pivot = nodes[HEAD, least]
        _unlist(nodes, pivot)
        mark[pivot], begin, total = pivot, used, 0
        for at in range(begins[pivot], begins[pivot] + length[pivot]):
            item = lists[at]
            low, count = (begins[item], length[item]) if clique[item] else (at, np.int32(1))
            clique[item] = 0
            for node in lists[low : low + count]:
                if weight[node] and mark[node] != pivot:
                    _unlist(nodes, node)
                    lists[used], mark[node] = node, pivot
                    used, total = used + 1, total + weight[node]
        members = lists[begin:used]
        for node in members:  # A clique's degree becomes its weight outside the new one.
            steps += length[node]
            for item in lists[begins[node] : begins[node] + length[node]]:
                if clique[item]:
                    degree[item] = (degree[item] if mark[item] == pivot else clique[item]) - weight[node]
                    mark[item] = pivot
        for node in members:
            end, outside, key = begins[node], 0, 0
            for item in lists[end : end + length[node]]:
                adds = degree[item] if clique[item] else weight[item] * (mark[item] != pivot)
                if adds:
                    mixed = (item + 1) * 0x2545F4914F6CDD1D
                    lists[end] = item
                    end, outside, key = end + 1, outside + adds, key + (mixed ^ (mixed >> 29))
                else:
                    clique[item] = 0
            lists[end], length[node] = pivot, end + 1 - begins[node]
            degree[node], keys[node] = min(degree[node], outside), key
            slot = (key & 0xFFFFFFFF) * min(len(keys), 16 * len(members)) >> 32
            twin = nodes[TWIN, slot]
            if outside == 0:
                total -= weight[node]
                _join(nodes, pivot, node)
            elif twin != node and mark[twin] == pivot and weight[twin] and keys[twin] == key:
                _join(nodes, twin, node)
            else:
                nodes[TWIN, slot] = node
        node, flops = pivot, flops + weight[pivot] * float(total) * (total + weight[pivot])
        while node >= 0:
            order[done], node = node, nodes[FOLLOWER, node]
            done += 1
        used = begin
        for node in members:
            if weight[node]:
                _enlist(nodes, node, min(degree[node] + total, len(order) - done) - weight[node])
                lists[used], least = node, min(least, degree[node])
                used += 1
        weight[pivot], clique[pivot], begins[pivot], length[pivot] = 0, total, begin, used - begin
    return done, used, steps, flops
