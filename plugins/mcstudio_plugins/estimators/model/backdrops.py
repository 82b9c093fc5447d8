"""What is kept of a share of the trials, for the pictures behind the scatters and of the margins."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Batch
from mcstudio.stats.histogram_2d import FIRST_DRAWS, Histogram2D, leading_share
from mcstudio.stats.quantiles import Sketch
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output
from mcstudio_plugins.estimators.model.margins import Margins

#: After the first trials, one in so many is counted.
ONE_IN = 512
#: Up to `FEW_OUTPUTS` get a plane for each of their main drivers. Others get one.
MAIN_DRIVERS, FEW_OUTPUTS = 3, 8


class Plane(NamedTuple):
    """Two columns among the inputs, the outputs and then the margins."""

    x: int
    y: int


def planes_of(
    outputs: list[Output], margins: Margins, inputs: int, sizes: Mapping[str, Array]
) -> list[Plane]:
    """The main driver is known only later, so it is guessed from each input's first-order `sizes`."""
    planes = []
    for output in outputs:
        shown = margins.outputs.get(output.name, output)
        size = np.nan_to_num(sizes.get(shown.name, np.zeros(inputs)), nan=np.inf)
        likely = sorted(output.drivers, key=size.__getitem__, reverse=True)
        if output.is_condition and len(likely) > 1:
            planes.append(Plane(*likely[:2]))
        if not shown.is_condition:
            column = inputs + shown.row + len(outputs) * output.is_condition
            most = MAIN_DRIVERS if len(outputs) <= FEW_OUTPUTS else 1
            planes += [Plane(row, column) for row in likely[:most]]
    return list(dict.fromkeys(planes))


class BackdropRecorder:
    """Gathers one batch's share, a block of trials at a time."""

    def __init__(self, batch: Batch) -> None:
        self._start, self._wanted = batch.start, leading_share(batch.start, batch.size, ONE_IN)
        self._blocks: list[Array] = []

    def add(self, trials: Array, results: Array) -> None:
        if self._wanted > 0:
            self._blocks.append(np.concatenate([trials[:, : self._wanted], results[:, : self._wanted]]))
            self._wanted -= trials.shape[1]

    def tallies(
        self, planes: list[Plane], margins: Margins, inputs: Inputs
    ) -> tuple[Histogram2D | None, tuple[Sketch, ...] | None]:
        """The planes' points, and each margin in the first trials."""
        if not (planes and self._blocks):
            return None, None
        columns = np.concatenate(self._blocks, axis=1)
        trials, results = np.split(columns, [len(inputs.names)])
        own = margins.evaluate(trials)
        points = np.concatenate([inputs.shown(trials), results, own]).take(planes, axis=0)
        first = FIRST_DRAWS - self._start
        return Histogram2D(points), tuple(map(Sketch.of, own[:, :first])) if first > 0 else None
