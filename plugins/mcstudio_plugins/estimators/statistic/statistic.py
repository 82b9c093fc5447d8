"""A statistic: the formula language, with functions that reduce the sample `x` to a number."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, InputError
from mcstudio.formula import Formula, Kind, Node, Program, Reduction, error_at
from mcstudio.toolkit.rounding import Error, Rounding, Source, rounding, short_decimal
from mcstudio.toolkit.series import with_series
from mcstudio_plugins.estimators.statistic.reductions import REDUCERS, WeightedValues, standard_error

_SIGNATURES = {name: reducer.signature for name, reducer in REDUCERS.items()}
#: A slope is taken over this fraction of a standard error.
_NUDGE = 2.0**-13
#: The relative error of a pairwise sum, with room to spare.
_ROUNDINGS = 2.0**-50


class Stage(NamedTuple):
    name: str
    function: str
    #: What is reduced.
    argument: Node
    #: Computes it. None where it is x itself.
    program: Program | None
    #: The quantile's probability or the trimmed share, if there is one.
    settings: tuple[float, ...]

    def is_extreme(self, size: int) -> bool:
        """Whether it rests on the last two or three values at one end of a sample."""
        if self.function == "quantile":
            return min(self.settings[0], 1 - self.settings[0]) * size < 3
        return self.function in ("min", "max")

    @property
    def cuts(self) -> set[float]:
        """The quantiles of x at which it cuts a sample. A formula in x may turn their order round."""
        cuts = {"min": (0.0,), "max": (1.0,), "median": (0.5,)}.get(self.function, self.settings)
        return {*cuts, *(1 - each for each in cuts if self.program or self.function == "trimmed_mean")}


Reduce = Callable[[Stage, Array], Array]


def _program_of(formula: Formula) -> Program:
    """The population is not known here, so any value may tie."""
    return Program([formula], formula.variables, dict.fromkeys(formula.variables, Kind.MIXED))


def _tidied(stage: Stage, rows: Array, results: Array) -> Array:
    """Each result as the short decimal that it misses by rounding, so that it can tie with one."""
    sizes = np.abs(rows).sum(axis=1) / (1 if stage.function == "sum" else rows.shape[1])
    if stage.function == "var":
        sizes = results + 2 * sizes * np.sqrt(results)
    elif stage.function not in ("sum", "mean", "sd"):  # These leave out the extremes.
        sizes = np.abs(results)
    return short_decimal(results, _ROUNDINGS * sizes)


def _reduce(stage: Stage, rows: Array) -> Array:
    return REDUCERS[stage.function].of_samples(rows, *stage.settings)


def _reducing(samples: Array, counts: Array | None) -> tuple[int, Reduce]:
    """The samples' size and how to reduce them, where each column may stand for a count of values."""
    if counts is None:
        return samples.shape[1], _reduce
    return int(counts.sum()), lambda stage, rows: REDUCERS[stage.function].of_counted(
        rows, counts, *stage.settings
    )


def _inputs_of(program: Program, samples: Array, results: Mapping[str, Array]) -> Array:
    """With a column for each value of each sample."""
    inputs = np.empty((len(program.inputs), *samples.shape))
    for row, name in enumerate(program.inputs):
        inputs[row] = samples if name == "x" else results[name][:, None]
    return inputs.reshape(len(inputs), -1)


def _reduced_error(stage: Stage, inner: Rounding, count: int, reduce: Reduce) -> Error:
    """A reduction moves most when all its values move one way, or else to or from their mean."""
    rows, shift, radius = (each.reshape(count, -1) for each in (inner.values, *inner.error))
    outwards = np.sign(rows - rows.mean(axis=1, keepdims=True))
    exact = reduce(stage, rows + shift)
    moves = [reduce(stage, rows + shift + way * radius) - exact for way in (1, -1, outwards, -outwards)]
    errors = exact - reduce(stage, rows.copy()), np.abs(moves).max(axis=0)
    return Error(*np.nan_to_num(errors, posinf=0, neginf=0))


class Statistic:
    def __init__(self, text: str, reach: tuple[float, float] | None = None) -> None:
        """Given the least and greatest x, ratios that cancel there keep their digits."""
        self.text, self._reach = text, reach
        #: Short enough for a sentence or an axis.
        self.label = " ".join(text.split()) if len(text) <= 30 else "the statistic"
        formula, reductions = Formula.parse_reducing(text, _SIGNATURES)
        names = {"x", "n", *(reduction.name for reduction in reductions)}
        for part in (*(reduction.arguments[0] for reduction in reductions), formula):
            for name in part.variables:
                if name not in names:
                    raise part.error_at(name, f"Unknown name '{name}'. The sample is x, and its size is n.")
        if "x" in formula.variables:
            raise formula.error_at("x", "x is the whole sample. Reduce it to a number, as in mean(x).")
        if not reductions:
            raise InputError("A statistic must use the sample, as in mean(x).", position=0)
        formula = self._with_series(formula)
        self.stages = tuple(self._stage(reduction) for reduction in reductions)
        self.least_size = max(REDUCERS[stage.function].least_size for stage in self.stages)
        self.is_condition = formula.is_condition
        #: Whether `with_influences` can be used.
        self.is_smooth = all(REDUCERS[stage.function].influences for stage in self.stages)
        #: Of the stages' results and n.
        self.root, self._program = formula.root, _program_of(formula)
        programs = (self._program, *(stage.program for stage in self.stages if stage.program))
        self._compares = any(program.compares for program in programs)
        self.depends_on_size = any("n" in program.inputs for program in programs) or any(
            stage.function == "sum" for stage in self.stages
        )
        last = self.stages[-1]
        #: The one stage, if the statistic is just one function of x itself.
        self.simple = last if formula.root.kind == "name" and last.program is None else None

    def plain(self) -> str:
        return self.text

    def _with_series(self, formula: Formula) -> Formula:
        if self._reach is None:
            return formula
        ends = [self._reach if name == "x" else (-math.inf, math.inf) for name in formula.variables]
        return replace(formula, root=with_series(formula.root, formula.variables, *np.transpose(ends)))

    def _stage(self, reduction: Reduction) -> Stage:
        argument, *rest = reduction.arguments
        if "x" not in argument.variables:
            raise error_at(self.text, reduction.position, f"{reduction.function} needs a formula in x.")
        settings = tuple(setting.number() for setting in rest)
        if reduction.function == "quantile" and not 0 <= settings[0] <= 1:
            message = "The probability must be between 0 and 1, as in quantile(x, 0.9)."
            raise error_at(self.text, rest[0].root.position, message)
        if reduction.function == "trimmed_mean" and not 0 <= settings[0] < 0.5:
            message = "The share cut from each end must be from 0 to below 0.5, as in trimmed_mean(x, 0.1)."
            raise error_at(self.text, rest[0].root.position, message)
        argument = self._with_series(argument)
        program = None if argument.root.kind == "name" else _program_of(argument)
        return Stage(reduction.name, reduction.function, argument.root, program, settings)

    def of_samples(self, samples: Array, counts: Array | None = None) -> Array:
        """The statistic of each row; NaN where it is undefined. The rows may be reordered."""
        return self._evaluate(samples, *_reducing(samples, counts))

    @np.errstate(all="ignore")
    def reduced(self, samples: Array, counts: Array | None) -> dict[str, Array]:
        """For each row, the values of the names in `root`."""
        return self._reduced(samples, *_reducing(samples, counts))

    @np.errstate(all="ignore")
    def with_influences(self, samples: Array) -> tuple[Array, Array]:
        """The statistic of each row, and each value's influence on it, up to a constant."""
        results: dict[str, Array] = {}
        influences: dict[str, Array] = {}

        def reduce(stage: Stage, rows: Array) -> Array:
            influences_of = REDUCERS[stage.function].influences
            assert influences_of is not None
            results[stage.name] = _reduce(stage, rows)
            influences[stage.name] = influences_of(rows, results[stage.name])
            return results[stage.name]

        values = self._evaluate(samples, samples.shape[1], reduce)
        if self.simple:
            return values, influences[self.simple.name]
        total = np.zeros_like(samples)
        for name, own in influences.items():
            step = np.maximum(_NUDGE * standard_error(own), 16 * np.spacing(np.abs(results[name])))
            total += own * self._slope(samples, values, results, name, step)[:, None]
        return values, total

    def _slope(
        self, samples: Array, values: Array, results: Mapping[str, Array], name: str, step: Array
    ) -> Array:
        """Of the statistic in one stage's result. It is the lesser of the two sides', to pass over a jump."""
        moved = {name}
        for stage in self.stages:
            if stage.program and moved.intersection(stage.program.inputs):
                moved.add(stage.name)
        known = {other: result for other, result in results.items() if other not in moved}
        left, right = (
            (self._evaluate(samples, samples.shape[1], _reduce, {**known, name: nudged}) - values)
            / (nudged - results[name])
            for nudged in (results[name] - step, results[name] + step)
        )
        return np.where(np.isnan(right) | (np.abs(left) < np.abs(right)), left, right)

    @np.errstate(all="ignore")
    def of_population(
        self, whole: WeightedValues, known: Mapping[str, float], nudge: float = 0.0
    ) -> dict[str, Array]:
        """As `reduced`. `known` gives some stages' results exactly, and a sum's for each value."""

        def reduce(stage: Stage, rows: Array) -> Array:
            result = known.get(stage.name)
            if result is None:
                reducer = REDUCERS[stage.function].of_population
                result = reducer(whole._replace(values=rows[0]), *stage.settings)
            if nudge:  # By unequal steps, which no difference cancels.
                size = abs(result) + float(np.abs(rows).mean()) or 1.0
                result += nudge * size * math.sqrt(self.stages.index(stage) + 2)
            return np.array([result * (float(whole.size) if stage.function == "sum" else 1)])

        return self._reduced(whole.values[None], whole.size, reduce)

    @np.errstate(all="ignore")
    def precise_means(self, whole: WeightedValues) -> dict[str, tuple[float, float]]:
        """For each mean or sum, the population's mean as a float and what rounding took from that."""
        results, found = self.of_population(whole, {}), {}
        for stage in (each for each in self.stages if each.function in ("mean", "sum")):
            values, shift = whole.values, np.zeros(1)
            if stage.program:
                (inner,) = rounding(stage.program, _inputs_of(stage.program, values[None], results))
                values, shift = inner.values, inner.error.shift
            mean = whole._replace(values=values).mean()
            found[stage.name] = mean, float(np.sum(whole.weights * (values - mean + shift)))
        return found

    @np.errstate(all="ignore")
    def joined(self, results: Mapping[str, Array]) -> Array:
        """The statistic, from its stages' results and n."""
        return np.asarray(
            self._program.evaluate(np.array([results[name] for name in self._program.inputs]))[0]
        )

    @np.errstate(all="ignore")
    def _evaluate(
        self,
        samples: Array,
        size: int,
        reduce: Reduce,
        known: Mapping[str, Array] | None = None,
    ) -> Array:
        if self.simple:
            return reduce(self.simple, samples)
        return self.joined(self._reduced(samples, size, reduce, known))

    @np.errstate(all="ignore")
    def rounding(self, samples: Array, counts: Array | None) -> Rounding:
        """The error of the formulas in the reductions, carried through the one that joins them."""
        size, reduce = _reducing(samples, counts)
        results, sources = self._reduced(samples.copy(), size, reduce), dict[str, Source]()
        for stage in self.stages:
            if program := stage.program:
                earlier = {
                    name: Source(Error(*np.repeat(error, samples.shape[1], axis=1)), inner)
                    for name, (error, inner) in sources.items()
                    if name in program.inputs
                }
                (inner,) = rounding(program, _inputs_of(program, samples, results), earlier)
                sources[stage.name] = Source(_reduced_error(stage, inner, len(samples), reduce), inner)
        return rounding(self._program, np.array([results[name] for name in self._program.inputs]), sources)[0]

    def _reduced(
        self,
        samples: Array,
        size: int,
        reduce: Reduce,
        known: Mapping[str, Array] | None = None,
    ) -> dict[str, Array]:
        """Each stage's results, and n."""
        results: dict[str, Array] = {"n": np.full(len(samples), float(size)), **(known or {})}
        for stage in self.stages:
            if stage.name in results:
                continue
            rows = samples
            if stage.program:
                rows = stage.program.evaluate(_inputs_of(stage.program, samples, results)).reshape(
                    samples.shape
                )
            result = reduce(stage, rows)
            if self._compares and rows.shape[1] == size:  # A whole population has weights, and other errors.
                result = _tidied(stage, rows, result)
            # Sorting would move undefined values to the end, out of a median's sight.
            undefined = np.isnan(rows).any(axis=1) if stage.program else False
            results[stage.name] = np.where(undefined, math.nan, result)
        return results
