"""Small plugins for testing the engine and the window, as the text of single files."""

MEAN = """
import time
from mcstudio.api import *

class Sum(Tally):
    count: int
    total: float

class Mean(Estimator):
    name = "mean"
    title = "Mean"
    description = "The mean of normal values."

    class Parameters(Parameters):
        fail_after: int = parameter(0, help="Raise once this many samples are drawn.", ge=0)
        trusted: bool = parameter(True, help="Whether the interval can be relied on.")

    @classmethod
    def sampler_kinds(cls, values):
        return ("normal",)

    def schedule(self, state):
        return Schedule(first=8, largest=1 << 17)

    def draw(self, state, batch):
        if 0 < self.parameters.fail_after <= batch.start:
            raise ZeroDivisionError("as planned")
        time.sleep(0.0005 * (batch.size % 3))  # Makes batches finish out of order.
        return Sum(batch.size, batch.stream.normal.draw(batch.size).sum())

    def findings(self, state, tally):
        mean, width = tally.total / tally.count, 1.96 / tally.count**0.5
        trusted = self.parameters.trusted
        return Findings((Estimate("mean", mean, mean - width, mean + width, trusted=trusted),))

@hookimpl
def mcstudio_estimators():
    return [Mean]
"""


def normal_sampler(name, body):
    """A normal sampler whose `draw(self, count)` has this one-line body."""
    return f"""
import threading
import numpy as np
from mcstudio.api import NormalSampler, hookimpl

class Toy(NormalSampler):
    name = "{name}"
    description = "A sampler for a test."

    def draw(self, count):
        {body}

@hookimpl
def mcstudio_samplers():
    return [Toy]
"""


def bits(report):
    """All that must agree between two runs of the same study."""
    estimates = [
        (e.name, repr(float(e.value)), repr(e.low and float(e.low))) for e in report.estimates.values()
    ]
    return report.samples, estimates, report.history.samples.tolist(), report.history.value.tobytes()


def contents(folder):
    """Everything in a folder, hidden or not."""
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


WIDE = """
import numpy as np
from mcstudio.api import *

class Count(Tally):
    count: int

class Block(Record):
    values: Array

class Wide(Estimator):
    name = "wide"
    title = "Wide"
    description = "A table of ten long rows, which is also its state."
    state_version = 1

    class Parameters(Parameters):
        width: int = parameter(120_000, help="The columns.")

    def start(self, stream):
        return Block(stream.uniform.draw(10 * self.parameters.width).reshape(10, -1))

    def default_stop(self):
        return Stop(samples=10)

    def draw(self, state, batch):
        return Count(batch.size)

    def findings(self, state, tally):
        names = tuple(f"v{number}" for number in range(10))
        table = Table("vectors", Numbered("x", self.parameters.width), state.values, names)
        return Findings((Estimate("count", tally.count),), (table, Table("words", ("a",), (("b",),))))

@hookimpl
def mcstudio_estimators():
    return [Wide]
"""


TRACE = """
from mcstudio.api import *

class Sum(Tally):
    total: float

class Trace(Estimator):
    name = "trace"
    title = "Trace"
    description = "The sum of z'Az over normal vectors z."

    class Parameters(Parameters):
        matrix: LargeSymmetricMatrix = parameter(help="A.")
        other: LargeSymmetricMatrix | None = parameter(None, help="Added to A.")

    example = {"matrix": [[2, 1], [1, 3]]}

    def default_stop(self):
        return Stop(samples=40)

    def schedule(self, state):
        return Schedule(first=2, largest=2)

    def draw(self, state, batch):
        given = [matrix for _, matrix in self.parameters if matrix is not None]
        z = batch.stream.normal.draw(given[0].size * batch.size).reshape(-1, batch.size)
        return Sum(sum((z * ((m.csr if isinstance(m, SparseMatrix) else m.values) @ z)).sum() for m in given))

    def findings(self, state, tally):
        return Findings((Estimate("total", tally.total),), notes=self.parameters.matrix.notes)

@hookimpl
def mcstudio_estimators():
    return [Trace]
"""
