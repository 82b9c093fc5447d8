"""The inputs' joint distribution, and drawing from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import scipy

from mcstudio.api import Array, Batch, DataTable, InputError, Stream
from mcstudio.formula import Distribution, Kind, Node, Program, unit_text
from mcstudio.stats import designs
from mcstudio.toolkit import evaluations, joint_t
from mcstudio.toolkit.copula import Copula
from mcstudio.toolkit.input_fields import (
    FEW_VALUES,
    Correlation,
    DataColumn,
    InputSource,
    Readings,
    StatedInput,
)

PLAIN_DESIGN = "random"


class Inputs:
    """Each input is one row of a block of trials, so every formula that names it sees the same draw."""

    def __init__(self, sources: Mapping[str, InputSource], correlations: Sequence[Correlation] = ()) -> None:
        self.names = tuple(sources)
        #: How the files were read, and what was left out of them.
        self.notes: list[str] = []
        columns, self.paired = self._columns(sources, DataColumn)
        readings, self.paired_readings = self._columns(sources, Readings)
        evaluated = {
            name: self._evaluation(name, source, columns.get(name, readings.get(name)))
            for name, source in sources.items()
        }
        self.evaluations = tuple(evaluated.values())
        by_name = {name: each.drawn for name, each in evaluated.items()}
        #: By name, for those that have one.
        self.units: dict[str, str] = {name: unit for name, each in sources.items() if (unit := unit_of(each))}
        self.descriptions: dict[str, str] = _details(sources, "description")
        self.distributions = tuple(by_name.values())
        unpaired = {name: each for name, each in evaluated.items() if name not in self.paired_readings}
        self.joint = [*joint_t.of_correlated(unpaired, correlations)]
        shared = {name for group in self.joint for name in group.names}
        others = [(a, b, 0.0 if {a, b} <= shared else value) for a, b, value in correlations]
        self.copula = Copula(others, by_name, [*self.paired, *self.paired_readings])
        self.joint += joint_t.of_paired(evaluated, {name: readings[name] for name in self.paired_readings})
        self._joint_rows = [[self.names.index(name) for name in group.names] for group in self.joint]

        self.paired_data = np.array([columns[name] for name in self.paired])
        self._paired_rows = [self.names.index(name) for name in self.paired]
        self._correlated_rows = [self.names.index(name) for name in self.copula.names]
        #: The rows of the inputs that are not constant.
        self.varying = [row for row, each in enumerate(self.distributions) if each.sd != 0]
        self.kinds = {name: kind_of(each) for name, each in by_name.items()}
        self._constant_rows = sorted(set(range(len(self.names))) - set(self.varying))
        self._free_rows = sorted(set(self.varying) - {*self._paired_rows, *self._correlated_rows})
        #: What is drawn for each input on its own: its distribution, or its step of a joint t.
        self.steps = list(self.distributions)
        for group, rows in zip(self.joint, self._joint_rows, strict=True):
            for row, step in zip(rows, group.steps, strict=True):
                self.steps[row] = step
        #: How many uniform numbers `from_points` turns into one trial.
        self.dimension = max(len(self._free_rows) + len(self._correlated_rows) + bool(self.paired), 1)
        self._standard_normal = Distribution.parse("normal(0, 1)")
        #: For the inputs whose arguments vary, and whose rows so hold standard values: by the name of the
        #: line that gives each its own value, the input's name, and that line to first order.
        self.lines: dict[str, str] = {}
        self.linear: dict[str, Node] = {}
        self.own_values: Program | None = None

    def shown(self, trials: Array) -> Array:
        """The trials with each input's own value in its row."""
        if self.own_values is None:
            return trials
        shown = trials.copy()
        shown[[self.names.index(name) for name in self.lines.values()]] = self.own_values.evaluate(trials)
        return shown

    @property
    def dependent(self) -> list[str]:
        """The inputs that are not drawn independently of the rest."""
        return [*self.copula.names, *self.paired, *(name for group in self.joint for name in group.names)]

    def groups(self, rows: Iterable[int]) -> list[list[int]]:
        """`rows`, in sets that are independent of each other."""
        by_name = {self.names[row]: row for row in rows}
        pairs = (each[:2] for each in self.copula.correlations)
        links = self.paired, *(each.names for each in self.joint), *pairs
        return [[by_name[name] for name in group] for group in joint_t.linked(by_name, links)]

    def blocks(self, batch: Batch, block_size: int, sets: int = 1) -> Iterator[tuple[int, Array]]:
        """The batch's trials from the study's design, as a replicate's index and a block of them.

        A block has shape (sets, inputs, trials), and the next overwrites it. Its sets are independent.
        """
        space = np.empty(sets * len(self.names) * min(block_size, batch.size))

        def empty(size: int) -> Array:
            return space[: sets * len(self.names) * size].reshape(sets, len(self.names), size)

        # Plain sampling need not go through uniform points, and is much faster when it does not.
        if batch.stream.design.name == PLAIN_DESIGN:
            for done in range(0, batch.size, block_size):
                batch.stream.raise_if_cancelled()
                block = empty(min(block_size, batch.size - done))
                for trials in block:
                    self.fill(batch.stream, trials)
                yield 0, block
        else:
            for replicate, points in designs.blocks(batch, sets * self.dimension, block_size):
                block = empty(points.shape[1])
                for trials, own in zip(block, points.reshape(sets, self.dimension, -1), strict=True):
                    self.from_points(own, trials)
                yield replicate, block

    def fill(self, stream: Stream, out: Array) -> None:
        """Independent trials, each input drawn in its fastest way."""
        for row in self._free_rows:
            self.steps[row].fill(stream, out[row])
        self._join(out)
        if self._correlated_rows:
            normals = stream.normal.draw(len(self._correlated_rows) * out.shape[1])
            self._fill_correlated(normals.reshape(-1, out.shape[1]), out)
        if self.paired:
            self._fill_paired(stream.uniform.draw(out.shape[1]), out)
        self._fill_constants(out)

    def from_points(self, points: Array, out: Array) -> None:
        """Trials from a design's points, by the inverse of each distribution function."""
        for row, uniforms in zip(self._free_rows, points, strict=False):
            out[row] = self.steps[row].quantile(uniforms)
        self._join(out)
        if self._correlated_rows:
            uniforms = points[len(self._free_rows) :][: len(self._correlated_rows)]
            self._fill_correlated(self._standard_normal.quantile(uniforms), out)
        if self.paired:
            self._fill_paired(points[-1], out)
        self._fill_constants(out)

    def correlation_matrix(self) -> Array:
        matrix = np.eye(len(self.names))
        for first, second, value in self.copula.correlations:
            row, column = self.names.index(first), self.names.index(second)
            matrix[row, column] = matrix[column, row] = value
        if self.paired:
            with np.errstate(all="ignore"):  # A constant column has no correlation.
                of_data = np.nan_to_num(np.corrcoef(self.paired_data))
            matrix[np.ix_(self._paired_rows, self._paired_rows)] = of_data
        for group, rows in zip(self.joint, self._joint_rows, strict=True):
            matrix[np.ix_(rows, rows)] = group.factor @ group.factor.T
        return matrix

    def _join(self, out: Array) -> None:
        for group, rows in zip(self.joint, self._joint_rows, strict=True):
            out[rows] = group.values(out[rows])

    def _fill_correlated(self, normals: Array, out: Array) -> None:
        for row, scores in zip(self._correlated_rows, self.copula.factor @ normals, strict=True):
            distribution = self.distributions[row]
            if distribution.family == "normal":
                np.multiply(scores, distribution.sd, out=out[row])
                out[row] += distribution.mean
            else:
                out[row] = distribution.quantile(scipy.special.ndtr(scores))

    def _fill_paired(self, uniforms: Array, out: Array) -> None:
        picked = (uniforms * self.paired_data.shape[1]).astype(np.intp)
        for row, column in zip(self._paired_rows, self.paired_data, strict=True):
            column.take(picked, out=out[row], mode="clip")

    def _fill_constants(self, out: Array) -> None:
        for row in self._constant_rows:
            out[row] = self.distributions[row].mean

    def _columns(
        self, sources: Mapping[str, InputSource], kind: type[DataColumn | Readings]
    ) -> tuple[dict[str, Array], list[str]]:
        """The values of the inputs of one kind, and the names of those that are paired."""
        chosen: dict[str, DataColumn | Readings] = {
            name: source for name, source in sources.items() if isinstance(source, kind)
        }
        notes = (note for source in chosen.values() for note in _table(source).notes)
        self.notes = list(dict.fromkeys((*self.notes, *notes)))
        columns = {name: _column(name, source) for name, source in chosen.items()}
        paired = [name for name, source in chosen.items() if source.paired]
        if len(paired) == 1:
            self.notes.append(f"Only {paired.pop()} is marked as paired, so it is drawn on its own.")
        for group in [paired, *([name] for name in chosen if name not in paired)]:
            columns |= self._without_gaps({name: columns[name] for name in group})
        return columns, paired

    def _evaluation(self, name: str, source: InputSource, column: Array | None) -> evaluations.Evaluation:
        if isinstance(source, Distribution):
            return evaluations.of_distribution(source)
        if isinstance(source, StatedInput):
            return evaluations.of_stated(source)
        assert column is not None, "`resolve` replaces the inputs that depend on others."
        if isinstance(source, DataColumn):
            if 1 < len(column) < FEW_VALUES:
                self.notes.append(
                    f"Each trial takes one of the {len(column)} values of {name}, as if there could be no "
                    "others. If they are repeated readings of one quantity, give them as readings."
                )
            return evaluations.of_distribution(Distribution.of_data(column))
        if len(column) < 2:
            message = "One reading shows no spread. Give two or more, or a distribution."
            raise InputError(message, f"inputs.{name}")
        if np.ptp(column) == 0:
            self.notes.append(
                f"The readings of {name} are all equal, so they add no uncertainty. "
                "Allow for the instrument's resolution with an input of its own."
            )
        return evaluations.of_readings(column)

    def _without_gaps(self, columns: dict[str, Array]) -> dict[str, Array]:
        """Columns that are drawn together, less the rows in which any has a gap."""
        if not columns:
            return {}
        first, *_ = names = list(columns)
        for name, column in columns.items():
            if len(column) != len(columns[first]):
                counts = f"{name} has {len(column):,} and {first} has {len(columns[first]):,}"
                raise InputError(
                    f"Paired inputs need the same number of rows, but {counts}.", f"inputs.{name}"
                )
        complete = np.isfinite(list(columns.values())).all(axis=0)
        if not complete.any():
            raise InputError(f"No row has a number for {' and '.join(names)}.", f"inputs.{first}")
        if not complete.all():
            left_out = f"{np.count_nonzero(~complete):,} of {complete.size:,}"
            self.notes.append(f"Rows with gaps were left out of {', '.join(names)}: {left_out}.")
        return {name: column[complete] for name, column in columns.items()}


def _table(source: DataColumn | Readings) -> DataTable:
    return source.data if isinstance(source, DataColumn) else source.readings


def _details(sources: Mapping[str, InputSource], key: str) -> dict[str, str]:
    return {name: value for name, source in sources.items() if (value := getattr(source, key, None))}


def unit_of(source: InputSource) -> str:
    """As it is printed: the one that is stated, or else that of its arguments."""
    given = getattr(source, "distribution", source)
    return unit_text(getattr(source, "unit", None) or getattr(given, "unit", None) or "")


def kind_of(distribution: Distribution) -> Kind:
    if distribution.sd == 0:
        return Kind.CONSTANT if distribution.mean else Kind.DISCRETE
    if distribution.mixed:
        return Kind.MIXED
    return Kind.DISCRETE if distribution.discrete else Kind.CONTINUOUS


def _column(name: str, source: DataColumn | Readings) -> Array:
    try:
        return _table(source).column(source.column or None)
    except InputError as error:
        raise error.within(f"inputs.{name}") from None
