"""From eigenpairs to estimates, tables and the answer, with each method's warnings and notes."""

import math
from typing import Any, TypeAlias

import numpy as np

from mcstudio.api import Answer, Estimate, Findings, Table, answer_for_all, subscripted
from mcstudio_plugins.estimators.eigen.eigenpairs import Eigenpairs
from mcstudio_plugins.estimators.eigen.paper_pass import NormalVectors, PaperPass
from mcstudio_plugins.estimators.eigen.parameters import EigenParameters
from mcstudio_plugins.estimators.eigen.published import PAPER_VECTORS, PublishedMethod
from mcstudio_plugins.estimators.eigen.sequential import MOST_ROUNDS, Refinement, SequentialMethod
from mcstudio_plugins.estimators.eigen.tables import accuracy_table, names_of

#: Warnings and notes.
Remarks: TypeAlias = tuple[tuple[str, ...], tuple[str, ...]]


def answer_of(parameters: EigenParameters, findings: Findings) -> Answer:
    """From the wanted end inwards. With a mass matrix it gives frequencies, unless a mode is unstable."""
    estimates, size = findings.estimates, parameters.matrix.size
    count, end = len(estimates), parameters.which
    noun, among, units = "eigenvalue" + "s" * (count > 1), "" if parameters.mass else f" of {size:,}", ""
    if parameters.mass and None not in (omegas := [row[0] for row in findings.tables[0].rows]):
        estimates = tuple(map(_frequency, estimates, omegas, subscripted("ω", count)))
        noun = "natural frequencies" if count > 1 else "natural frequency"
        units = " (ω = √λ, in rad/s if K is in N/m and M in kg)"
    answer = answer_for_all(estimates[::-1] if end == "largest" else estimates)
    if count == size:
        which = f"The {count:,} {noun}, {end} first" if count > 1 else f"The only {noun}"
    else:
        which = f"The {count:,} {end} {noun}{among}" if count > 1 else f"The {end} {noun}{among}"
    return Answer(answer.text, f"{which}{units}. {answer.detail}".strip())


def _frequency(eigenvalue: Estimate, omega: Any, label: str) -> Estimate:
    low, high = (math.sqrt(max(end or 0, 0)) for end in (eigenvalue.low, eigenvalue.high))
    return Estimate(label, omega, low, high, guaranteed=True)


def findings_of(
    method: SequentialMethod | PublishedMethod,
    state: Any,
    tally: NormalVectors | None,
    wanted: slice,
    labels: tuple[str, ...],
    headings: tuple[str, ...],
    matrix_notes: tuple[str, ...],
) -> Findings:
    matrix, pairs = method.matrix, method.eigenpairs(state, tally)
    values, lapack = pairs.values[wanted] * matrix.unit, matrix.lapack[wanted]
    # Scaling back can underflow, which moves a number by up to the smallest float.
    bound = pairs.bound * matrix.unit + (math.ulp(0.0) if pairs.bound else 0.0)
    norm = matrix.least_norm * matrix.unit
    names = names_of(len(values))
    rows = zip(names, subscripted("λ", len(values)), values.tolist(), lapack.tolist(), strict=True)
    estimates = tuple(
        Estimate(name, value, value - bound, value + bound, None, reference, True, scale=norm, label=label)
        for name, label, value, reference in rows
    )
    bounds, residuals = np.full(len(values), pairs.bound * matrix.unit), pairs.residuals[wanted] * matrix.unit
    vectors_caption = "One unit vector to a row, with its largest component positive."
    accuracy_caption = "The residual is the length of Av − λv; the error is the eigenvalue less LAPACK's."
    tables = (
        Table(
            "eigenvectors",
            labels,
            pairs.vectors[wanted],
            names,
            vectors_caption,
            (),
            "Eigenvectors",
            headings,
        ),
        accuracy_table((values, bounds, residuals, lapack, values - lapack), accuracy_caption),
    )
    if isinstance(method, SequentialMethod):
        warnings, notes = _sequential_remarks(state, method.round_size)
    else:
        warnings, notes = _published_remarks(method.paper, pairs, state.with_tally(tally).count)
    return Findings(estimates, tables, warnings, (*notes, *matrix_notes))


def _sequential_remarks(state: Refinement, round_size: int) -> Remarks:
    rounds = f"{state.rounds} round{'' if state.rounds == 1 else 's'} of {round_size:,} normal vectors"
    if state.converged:
        return (), (f"Converged to rounding error in {rounds}.",)
    if state.rounds < MOST_ROUNDS:
        stage = "in the first round" if state.trial else f"after {rounds}"
        return (), (f"Not converged: {stage}. The bounds hold, and more rounds narrow them.",)
    cause = "The bounds still hold. Check that the normal sampler gives independent N(0, 1) values."
    return (f"The method did not converge in {rounds}. {cause}",), ()


def _published_remarks(paper: PaperPass, pairs: Eigenpairs, vector_count: int) -> Remarks:
    matrix, values = paper.matrix, pairs.values.tolist()
    note = f"Formula (3) shifts the diagonal by {paper.shift * matrix.unit:.6g}."
    norm = max(matrix.least_norm, max(-values[0], values[-1]) - pairs.bound)
    if pairs.bound > norm / 2 and matrix.size > 1:
        # The method is judged by what it would reach with as many vectors as the paper draws.
        if pairs.bound * math.sqrt(vector_count / PAPER_VECTORS) <= norm / 2:
            early = f"The bound is wide, since only {vector_count:,} normal vectors have been drawn."
            return (), (note, early)
        warning = (
            f"The bound, ±{pairs.bound * matrix.unit:.3g}, is so wide that the answer is useless. "
            "The published method suits small matrices with entries near 1: use the sequential method."
        )
        return (warning,), (note,)
    trace = sum(values) + matrix.size * paper.shift
    if pairs.bound > 10 * trace / math.sqrt(vector_count) and matrix.size > 1:
        warning = "More normal vectors will not narrow the bound: the number of directions limits it."
        return (warning,), (note,)
    return (), (note,)
