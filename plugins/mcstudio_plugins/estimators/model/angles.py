"""Outputs that are angles: each is summarised on the branch that does not split its values."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.formula import Formulas, Kind, Node, Program, Term
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.trees import build
from mcstudio.toolkit.wraps import ARC_TANGENTS, may_wrap, wraps

WRAPPING = ("atan2", "arctan2", "mod")
TRIALS = 4096
#: As many trials again have their normal scores stretched by this, to show a cut that is rarely crossed.
STRETCH = 1.5
#: The cut is at one of so many marks round the circle, so that it does not depend on the trials' luck.
MARKS = 72
#: An angle has no branch if its density within `GAP` turns of the cut is above this share of an even one.
THIN = 0.25
#: An empty arc of this many turns takes the cut, if that would otherwise part so many values from the rest.
GAP, STRAYS = 0.02, 8
#: The formula's own cut is kept unless the new one leaves less than this share of the variance.
WORTHWHILE = 0.95


class Branch(NamedTuple):
    name: str
    start: float
    period: float

    @property
    def note(self) -> str:
        return (
            f"{self.name} is an angle whose values lie across the point where it wraps round. "
            f"To keep them together, it is given from {self.start:.4g} to {self.start + self.period:.4g}."
        )


class Split(NamedTuple):
    """An output that wraps round at a period which need not be a turn. It is left as written."""

    name: str
    #: Of the range that would keep its values together.
    start: float
    period: float

    @property
    def note(self) -> str:
        shift = f"{abs(self.start):.{4 + max(round(math.log10(abs(self.start) / self.period + 0.1)), 0)}g}"
        there, back = "+-" if self.start < 0 else "-+"
        return (
            f"{self.name} jumps by {self.period:.4g}, from one end of its range to the other, so its values "
            "form two groups, which the first-order result does not show. If it goes round, as a time of day "
            "does, its mean and sd mislead: to join the groups, add a line for "
            f"mod({self.name} {there} {shift}, {self.period:.12g}) {back} {shift}."
        )


def find(formulas: Formulas, inputs: Inputs) -> tuple[list[Branch], list[Split]]:
    """From fixed trials, so that every worker and every seed finds the same."""
    program = Program(formulas, inputs.names, inputs.kinds)
    calls = (node.text for root in formulas.roots.values() for node in root.walk() if node.kind == "call")
    if not ((stepping := may_wrap(program)) or any(name in WRAPPING for name in calls)):
        return [], []
    scores = np.random.default_rng(0).standard_normal((inputs.dimension, TRIALS))
    trials = np.empty((len(inputs.names), 2 * TRIALS))
    inputs.from_points(scipy.special.ndtr(np.hstack([scores, STRETCH * scores])), trials)

    def branches(known: Mapping[Term, float]) -> list[Branch]:
        periods, outputs = _periods(trace, known), zip(formulas.outputs, program.results, strict=True)
        found = (_branch(name, trace[term], periods[term]) for name, term in outputs if term in periods)
        return [each for each in found if each]

    with np.errstate(all="ignore"):
        trace = program.trace(trials)
        wrapping = wraps(program, stepping, trials, trace) | _remainders(trace)
        turns = {term: period for term, period in wrapping.items() if _is_turn(term, period)}
        angles = branches(turns)
        others = branches(wrapping) if len(turns) < len(wrapping) else []
    moved = {each.name for each in angles}
    return angles, [Split(*each) for each in others if each.name not in moved]


def _remainders(trace: Mapping[Term, Array]) -> dict[Term, float]:
    """The period of each `mod` by a constant, unless it is a count, such as a day of the week."""
    divisors = {term: trace[term.operands[1]] for term in trace if term.operation == "mod"}
    return {
        term: abs(float(by[0]))
        for term, by in divisors.items()
        if np.ptp(by) == 0 and (by[0] == 360 or not _are_multiples(trace[term], 1.0))
    }


def _is_turn(term: Term, period: float) -> bool:
    """As typed, perhaps to few digits. An arc tangent has a period of half a turn."""
    periods = (period, 2 * period) if _has_arc_tangent(term) else (period,)
    return any(math.isclose(each, turn, rel_tol=1e-3) for each in periods for turn in (360, math.tau))


def _has_arc_tangent(term: Term) -> bool:
    waiting, seen = [term], {term}
    while waiting:
        new = set(waiting.pop().operands) - seen
        waiting += new
        seen |= new
    return any(each.operation in ARC_TANGENTS for each in seen)


def on_branches(formulas: Formulas, found: Sequence[Branch]) -> Formulas:
    """The formulas with those outputs moved by whole turns. Lines that use them see them as written."""
    roots, outputs = dict(formulas.roots), list(formulas.outputs)
    for name, start, period in found:
        angle, moved = Node("name", name, 0), f"{name} on its branch"
        turns = build("floor", build("/", build("-", angle, start), period))
        roots[moved], outputs[outputs.index(name)] = build("-", angle, build("*", turns, period)), moved
    return dataclasses.replace(formulas, roots=roots, outputs=tuple(outputs))


def _periods(trace: Mapping[Term, Array], known: Mapping[Term, float]) -> dict[Term, float]:
    """A full turn of each term that is an angle, given some that are `known`."""
    periods: dict[Term, float] = {}
    uses: dict[Term, frozenset[Term]] = {}
    for term in trace:
        own = () if term.operands or term.kind == Kind.CONSTANT else (term,)
        uses[term] = frozenset(own).union(*map(uses.__getitem__, term.operands))
        if (
            uses[term]
            and 0 < (period := known.get(term) or abs(_period(term, trace, periods, uses))) < math.inf
        ):
            periods[term] = period
    return periods


def _period(
    term: Term,
    trace: Mapping[Term, Array],
    periods: Mapping[Term, float],
    uses: Mapping[Term, frozenset[Term]],
) -> float:
    """0 if the term is not an angle."""
    match term.operation, term.operands:
        case "atan2" | "arctan2", [_, _]:
            return math.tau
        case "negate" | "degrees" | "radians", [angle] if angle in periods:
            return periods[angle] * {"degrees": 180 / math.pi, "radians": math.pi / 180}.get(
                term.operation, 1
            )
        case "*" | "/", [angle, factor] if angle in periods and not uses[factor]:
            return float(periods[angle] * trace[factor][0] ** (1 if term.operation == "*" else -1))
        case "*", [factor, angle] if angle in periods and not uses[factor]:
            return float(periods[angle] * trace[factor][0])
        case "where", [_, a, b] if a in periods and _are_multiples(trace[a] - trace[b], periods[a]):
            return 0.0 if _has_arc_tangent(a) else periods[a]
        case "+" | "-", [a, b] if a in periods or b in periods:
            angle, other = (a, b) if a in periods else (b, a)
            period, added = periods[angle], trace[other][np.isfinite(trace[other])]
            if other in periods:
                return period if math.isclose(period, periods[other]) else 0.0
            # Only whole turns, as in a + 360*(a < 0). An arc tangent's may be what gives its quadrant.
            if uses[other] & uses[angle]:
                return period if _are_multiples(added, period) and not _has_arc_tangent(angle) else 0.0
            return (
                period
                if len(added) and np.subtract(*np.quantile(added, [0.999, 0.001])) < period / 2
                else 0.0
            )
    return 0.0


def _are_multiples(values: Array, period: float) -> bool:
    turns = values / period
    return not (np.abs(turns - np.rint(turns)) > 1e-9).any()


def _branch(name: str, values: Array, period: float) -> Branch | None:
    plain, stretched = (each[np.isfinite(each)] / period for each in np.split(values, 2))
    if len(plain) < TRIALS / 10 or np.ptp(plain) > 2:  # Beyond a difference of angles, turns are counted.
        return None
    if (cut := _cut(plain % 1, stretched % 1)) is None:
        return None
    if not any(
        len(each) and ((each - cut) % 1).var() < WORTHWHILE * each.var() - 1e-20
        for each in (plain, stretched)
    ):
        return None
    # Most values stay where they are. In an even split, 0 is better than 360, and 180 than -180.
    turns, counts = np.unique(np.floor(plain - cut), return_counts=True)
    start = min(cut + turns[counts >= 0.8 * counts.max()], key=lambda start: abs(start + 0.4))
    return Branch(name, float(start) * period, period)


def _cut(phases: Array, stretched: Array) -> float | None:
    """In turns: opposite the mean that leaves the least variance, or else in an empty arc."""
    marks = np.arange(MARKS) / MARKS
    folded = (phases - marks[:, None]) % 1
    best = folded.var(axis=1).argmin()
    cut = round(MARKS * float(marks[best] + folded[best].mean() - 0.5)) / MARKS
    ahead = (phases - cut) % 1
    crowded = np.mean((ahead < GAP) | (ahead > 1 - GAP)) > THIN * 2 * GAP
    every = np.sort(np.concatenate([ahead, (stretched - cut) % 1]))
    gaps = np.diff(every, append=every[0] + 1)
    middle = float(every[gaps.argmax()] + gaps.max() / 2) % 1
    if gaps.max() > GAP and (crowded or min((ahead < middle).sum(), (ahead > middle).sum()) >= STRAYS):
        return cut + middle
    return None if crowded else cut
