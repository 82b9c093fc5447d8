"""Places a graph's nodes in the plane, so that near nodes are near: pivot MDS, after Brandes and Pich."""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.toolkit.matrices.grids import Indices

#: A component up to this size has every node as a pivot, and its stress is then minimised.
MOST_REFINED = 500
STRESS_SWEEPS = 100
FEWEST_PIVOTS, MOST_PIVOTS = 6, 50
#: The entries that all searches together may visit, unless that leaves too few pivots.
SEARCH_BUDGET = 30_000_000
#: The principal axes are found from about this many nodes.
SAMPLED_NODES = 5000
#: Smaller components than these share one block.
MOST_COMPONENTS = 16


def layout(starts: Indices, columns: Indices) -> Array:
    """An x and a y for each node. They begin at 0, and the larger ends at 1."""
    order, ends = _components(starts, columns)
    sizes = np.diff(ends)
    largest = [each for each in np.argsort(-sizes, kind="stable")[:MOST_COMPONENTS] if sizes[each] > 1]
    places = np.zeros((len(order), 2))
    blocks = [np.sort(order[ends[each] : ends[each + 1]]) for each in largest]
    for nodes in blocks:
        _place(starts, columns, nodes, places)
    rest = order[~np.repeat(np.isin(np.arange(len(sizes)), largest), sizes)]
    if len(rest):
        side = math.isqrt(len(rest) - 1) + 1
        line, place = np.divmod(np.arange(len(rest)), side)
        # Back and forth, so that a small component stays together at the end of a line.
        places[rest] = np.column_stack([np.where(line % 2, side - 1 - place, place), line])
        blocks.append(rest)
    if len(blocks) > 1:
        _pack(blocks, places)
    return _fitted(places)


def _fitted(places: Array) -> Array:
    moved = places - [places[:, 0].min(), places[:, 1].min()]
    moved /= moved.max() or 1.0
    return np.asarray(moved)


def _pack(blocks: list[Indices], places: Array) -> None:
    """On shelves, each with an area in proportion to its nodes."""
    width = 1.5 * math.sqrt(len(places))
    gap = 0.06 * width
    x = top = bottom = 0.0
    for nodes in blocks:
        block = _fitted(places[nodes]) * math.sqrt(len(nodes))
        across, down = block[:, 0].max(), block[:, 1].max()
        if x + across > width:
            x, top = 0.0, bottom - gap
        places[nodes] = block + np.array([x, top - down])
        x, bottom = x + across + gap, min(bottom, top - down)


def _place(starts: Indices, columns: Indices, nodes: Indices, places: Array) -> None:
    """Lays out one component."""
    is_small = len(nodes) <= MOST_REFINED
    count = len(nodes) if is_small else min(max(SEARCH_BUDGET // len(columns), FEWEST_PIVOTS), MOST_PIVOTS)
    distances = _pivot_distances(starts, columns, nodes, count)
    sample = distances[:, :: max(len(nodes) // SAMPLED_NODES, 1)].astype(float) ** 2
    sample -= sample.mean(axis=0)
    sample -= sample.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(sample @ sample.T)
    # Projecting squares each axis's length, and this takes the root again.
    axes = axes[:, :-3:-1] / np.maximum(variances[:-3:-1], 1e-6 * variances[-1]) ** 0.25
    found = _projected(distances, axes - axes.mean(axis=0))
    if is_small:
        found = _fitted(found) * distances.max()
        # Nodes with the same distances must start apart.
        found += np.random.default_rng(0).normal(0, 0.05, found.shape)
        _relax(distances, found)
        places[nodes] = found
    else:
        places[nodes] = found
        _smooth(starts, columns, nodes, places, max(count // 8, 3))
        places[nodes] = _opened(places[nodes])
    places[nodes] = _squared_up(places[nodes])


def _opened(places: Array) -> Array:
    """Draws in the few far nodes of a network, which would leave its core a dot. A mesh has none."""
    sample = slice(None, None, max(len(places) // SAMPLED_NODES, 1))
    places = places - places[sample].mean(axis=0)
    radii = np.sqrt(np.einsum("ij,ij->i", places, places))
    near = 1.5 * np.quantile(radii[sample], 0.8)
    if near > 0:
        far = radii > near
        places[far] *= (near * (1.3 - 0.3 * near / radii[far]) / radii[far])[:, None]
    return np.asarray(places)


def _squared_up(places: Array) -> Array:
    """Turned to fill the most of a box that is wider than tall."""
    sample = places[:: max(len(places) // SAMPLED_NODES, 1)]
    angles = np.radians(np.arange(0, 180, 2))
    directions = np.array([np.cos(angles), np.sin(angles)])
    widths = np.ptp(sample @ directions, axis=0)
    heights = np.roll(widths, len(angles) // 2)
    x, y = directions[:, np.where(widths >= heights, widths * heights, np.inf).argmin()]
    return np.asarray(places @ np.array([[x, -y], [y, x]]))


@kernel
def _search(starts: Indices, columns: Indices, first: int, depths: Indices, queue: Indices) -> int:
    """Breadth first, through the nodes of negative depth. They are left in `queue`; returns how many."""
    queue[0], depths[first] = first, 0
    done, count = 0, 1
    while done < count:
        node = queue[done]
        done += 1
        for entry in range(starts[node], starts[node + 1]):
            other = columns[entry]
            if depths[other] < 0:
                depths[other] = depths[node] + 1
                queue[count] = other
                count += 1
    return count


@kernel
def _components(starts: Indices, columns: Indices) -> tuple[Indices, Indices]:
    """The nodes by component, and where each component begins and ends among them."""
    size = len(starts) - 1
    depths, order = np.full(size, -1, np.int32), np.empty(size, np.int32)
    ends, count = np.zeros(size + 1, np.int32), 0
    for node in range(size):
        if depths[node] < 0:
            ends[count + 1] = ends[count] + _search(starts, columns, node, depths, order[ends[count] :])
            count += 1
    return order, ends[: count + 1]


@kernel
def _pivot_distances(starts: Indices, columns: Indices, nodes: Indices, count: int) -> NDArray[np.float32]:
    """A row for each pivot. Each is the farthest node from those before, unless all nodes are pivots."""
    distances = np.empty((count, len(nodes)), np.float32)
    depths, queue = np.empty(len(starts) - 1, np.int32), np.empty(len(nodes), np.int32)
    nearest = np.full(len(nodes), len(nodes), np.int32)
    farthest = 0
    for pivot in range(count):
        for node in nodes:
            depths[node] = -1
        _search(starts, columns, np.int64(nodes[pivot if count == len(nodes) else farthest]), depths, queue)  # type: ignore[arg-type]
        reach = -1
        for at in range(len(nodes)):
            distances[pivot, at] = depths[nodes[at]]
            nearest[at] = min(nearest[at], depths[nodes[at]])
            if nearest[at] > reach:
                farthest, reach = at, nearest[at]
    return distances


@kernel
def _projected(distances: NDArray[np.float32], axes: Array) -> Array:
    places = np.zeros((distances.shape[1], 2))
    for at in range(len(places)):
        for pivot in range(len(axes)):
            square = np.float64(distances[pivot, at]) ** 2
            places[at, 0] += square * axes[pivot, 0]
            places[at, 1] += square * axes[pivot, 1]
    return places


@kernel
def _relax(distances: NDArray[np.float32], places: Array) -> None:
    """Stress majorisation: each node moves to where the others, the near ones most, would have it."""
    for _ in range(STRESS_SWEEPS):
        for node in range(len(places)):
            x = y = total = 0.0
            for other in range(len(places)):
                if other != node:
                    across, up = places[node, 0] - places[other, 0], places[node, 1] - places[other, 1]
                    wanted = distances[node, other]
                    stretch, weight = wanted / (math.sqrt(across**2 + up**2) + 1e-9), 1 / wanted**2
                    x += weight * (places[other, 0] + stretch * across)
                    y += weight * (places[other, 1] + stretch * up)
                    total += weight
            places[node, 0], places[node, 1] = x / total, y / total


@kernel
def _smooth(starts: Indices, columns: Indices, nodes: Indices, places: Array, sweeps: int) -> None:
    """Distances are whole numbers, which heaps nodes up. Moving each towards its neighbours parts them."""
    for _ in range(sweeps):
        for node in nodes:
            x = y = 0.0
            for entry in range(starts[node], starts[node + 1]):
                x += places[columns[entry], 0]
                y += places[columns[entry], 1]
            degree = starts[node + 1] - starts[node]
            places[node, 0] = (places[node, 0] + x / degree) / 2
            places[node, 1] = (places[node, 1] + y / degree) / 2
