"""Terms that wrap round, however that is written: they jump from one end of their range to the other."""

from collections.abc import Mapping

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Kind, Program, Term
from mcstudio.formula.language.running_error import STEPS

#: A jump is sought between so many of a term's least and greatest values, by so many halvings.
PAIRS, HALVINGS = 4, 52
#: A term with more than this share of its values at an end has a floor or a ceiling there.
PILED = 1 / 3
ARC_TANGENTS = ("atan", "arctan")


def may_wrap(program: Program) -> list[Term]:
    """The arc tangents, which jump at a pole, and the terms that an input moves in steps and smoothly."""
    stepped: dict[Term, frozenset[Term]] = {}
    smooth: dict[Term, frozenset[Term]] = {}
    for term in program.trace(np.ones((len(program.inputs), 1))):
        own = () if term.operands or term.kind == Kind.CONSTANT else (term,)
        stepped[term] = frozenset[Term]().union(*map(stepped.__getitem__, term.operands))
        smooth[term] = frozenset(own).union(*map(smooth.__getitem__, term.operands))
        if term.operation in STEPS:
            stepped[term], smooth[term] = stepped[term] | smooth[term], frozenset()
    return [
        term
        for term in stepped
        if stepped[term] & smooth[term] or (smooth[term] and term.operation in ARC_TANGENTS)
    ]


def wraps(
    program: Program, terms: list[Term], trials: Array, trace: Mapping[Term, Array]
) -> dict[Term, float]:
    """The period of each that does. Its range must start at 0, or up to four quarters of a period below."""
    found = {}
    for term, (low, high) in _jumps(program, terms, trials, trace).items():
        start, period = float(np.median(low)), float(np.median(high - low))
        slack, values = 1e-6 * period, trace[term]
        if (
            (np.abs([low - start, high - start - period]) < slack).all(axis=0).mean() > 0.5
            and not (np.abs(values - start - period / 2) > period / 2 + slack).any()
            and np.abs(start / period + np.arange(5) / 4).min() < 1e-3
        ):
            found[term] = float(f"{period:.12g}")
    return found


def _jumps(
    program: Program, terms: list[Term], trials: Array, trace: Mapping[Term, Array]
) -> dict[Term, Array]:
    """A term's values on each side of the jumps that cross most of its range, if there are any."""
    ends, sides = {}, {}
    for term in terms:
        defined = np.flatnonzero(np.isfinite(trace[term]))
        values = trace[term][defined]
        if len(values) and max(np.mean(values == each) for each in (values.min(), values.max())) < PILED:
            # Only one trial may have crossed, so the most extreme is paired with several.
            order = defined[values.argsort()]
            lowest, highest = (np.resize(each, PAIRS) for each in (order, order[::-1]))
            pairs = np.array([[*lowest, *[order[0]] * PAIRS], [*[order[-1]] * PAIRS, *highest]])
            ends[term], sides[term] = trials[:, pairs], trace[term][pairs]
    least = {term: np.ptp(each) / 2 for term, each in sides.items()}
    for _ in range(HALVINGS):
        if not ends:
            break
        middles = np.stack([each.mean(axis=1) for each in ends.values()], axis=1)
        found = program.trace(middles.reshape(len(trials), -1))
        for at, term in enumerate(list(ends)):
            # The middle replaces the end that it is more like.
            values = found[term].reshape(-1, 2 * PAIRS)[at]
            nearer = np.abs(sides[term] - values).argmin(axis=0), np.arange(2 * PAIRS)
            ends[term][:, *nearer], sides[term][nearer] = middles[:, at], values
            if not (np.diff(sides[term], axis=0) > least[term]).any():
                del ends[term]
    return {term: sides[term][:, np.diff(sides[term], axis=0)[0] > least[term]] for term in ends}
