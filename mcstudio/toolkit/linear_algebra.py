"""The sign convention for eigenvectors, and their picture."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Image, Plot, kernel

#: Components this close in size count as equal, so that rounding cannot flip a vector's sign.
TIE = 1e-6
#: An axis with more positions than this shows their numbers, not their names.
MOST_TICKS = 12
MOST_PIXELS = 250


@kernel
def fix_signs(vectors: Array) -> None:
    """Make each row's largest component positive, in place. Of several that tie, the first counts."""
    for i in range(vectors.shape[0]):
        peak = 0.0
        for j in range(vectors.shape[1]):
            peak = max(peak, abs(vectors[i, j]))
        leader = 0
        while abs(vectors[i, leader]) < peak * (1.0 - TIE):
            leader += 1
        sign = -1.0 if vectors[i, leader] < 0.0 else 1.0
        for j in range(vectors.shape[1]):
            vectors[i, j] = sign * vectors[i, j] + 0.0  # Adding zero turns -0.0 into 0.0.


def vectors_plot(vectors: Array, names: Sequence[str], labels: Sequence[str], title: str) -> Plot:
    """One vector to a row. In a large matrix a pixel shows the largest component of its block."""
    rows, columns = vectors.shape
    shown = vectors
    if (step := -(-max(rows, columns) // MOST_PIXELS)) > 1:
        padded = np.pad(vectors, ((0, -rows % step), (0, -columns % step)))
        blocks = [padded[i::step, j::step] for i in range(step) for j in range(step)]
        high, low = np.maximum.reduce(blocks), np.minimum.reduce(blocks)
        shown = np.asarray(np.where(high >= -low, high, low))
    named = max(rows, columns) <= MOST_TICKS
    edge = -0.5 if named else 0.5
    image = Image(shown, (edge, columns + edge, edge, rows + edge), "component", "diverging")
    x_ticks, y_ticks = (tuple(labels), tuple(names)) if named else ((), ())
    return Plot(title, "coordinate", "vector", (image,), x_ticks=x_ticks, y_ticks=y_ticks)
