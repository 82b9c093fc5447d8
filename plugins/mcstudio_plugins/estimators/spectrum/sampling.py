"""A block of probes, each run until its brackets are small beside the sampling error."""

import math

import numpy as np

from mcstudio.api import Array, Batch, Stream
from mcstudio.stats.moments import Moments
from mcstudio.toolkit.matrices.products import Panel
from mcstudio_plugins.estimators.spectrum import costs, density, trend
from mcstudio_plugins.estimators.spectrum.brackets import Brackets, brackets_of, more_steps, rows_of
from mcstudio_plugins.estimators.spectrum.lanczos import Lanczos, signs
from mcstudio_plugins.estimators.spectrum.operators import pieces, summed
from mcstudio_plugins.estimators.spectrum.plan import BLOCK, Pass, Plan, Probes
from mcstudio_plugins.estimators.spectrum.problem import Problem


def draw_block(problem: Problem, plan: Plan, batch: Batch) -> Probes:
    count = len(problem.summands.names)
    found, steps = np.zeros((3, count + density.POINTS, BLOCK)), []
    with problem.room_for_block(batch.stream):
        for each in plan.passes:
            dtype = problem.operator(each, batch.start, batch.stream).dtype
            probes = signs(problem.size, batch.stream.uniform, dtype, batch.stream)
            if each.deflation is not None:
                deflate(probes, problem.directions(each, plan.seed, batch.stream), batch.stream)
            brackets, taken = closed_brackets(problem, plan, each, probes, batch.start, batch.stream)
            rows = rows_of(each.serves, count)
            part = 0 if each.deflation is None else each.deflation.part[:, rows, None]
            found[:, rows] = np.array(brackets)[:, rows] + part
            steps.append(taken * batch.size)
    for formula, total, width in () if plan.factored is None else plan.factored:
        found[:, int(formula)] = [[total], [width], [width]]
    middles, widths, rounding = found[..., : batch.size]
    if batch.draws is not None and count:
        batch.draws.append(middles[:count].T)
    return Probes(Moments.of(middles), widths.sum(axis=1), rounding.sum(axis=1), np.array(steps, float))


def deflate(probes: Panel, directions: Panel, stream: Stream) -> None:
    along = summed(lambda rows: directions[rows].T @ probes[rows], pieces(len(probes)), stream)
    for rows in pieces(len(probes)):
        stream.raise_if_cancelled()
        probes[rows] -= directions[rows] @ along


def closed_brackets(
    problem: Problem,
    plan: Plan,
    each: Pass,
    starts: Panel,
    before: int,
    stream: Stream,
    sd: Array | None = None,
) -> tuple[Brackets, int]:
    """Later probes go further, so that truncation shrinks with the sampling error however long the run is.

    `sd` is that of a probe, where `starts` do not show it themselves.
    """
    # The mean of 1/sqrt(4k) up to n is 1/sqrt(n).
    probes = problem.probes if before < problem.probes else 4 * before
    most = min(int(each.most_steps * math.sqrt(max(before / problem.probes, 1))), costs.MOST_STEPS)
    run = Lanczos(problem.operator(each, before, stream), starts, stream)
    run.advance_to(most if each.steps == each.most_steps else each.steps)
    while True:
        brackets = brackets_of(run, problem.summands, plan.extent, plan.axis, stream)
        brackets = trend.without(each.trend, brackets, run, problem.enclosure)
        if run.steps >= most or not (brackets.excess(probes, sd)[list(each.serves)] > 1).any():
            return brackets, run.steps
        run.advance_to(more_steps(run.steps, most))
