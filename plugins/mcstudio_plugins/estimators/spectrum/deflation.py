"""Takes the few eigenvalues that dominate a sum out of the probes, whose values they would skew."""

import numpy as np
from scipy.linalg import eigh_tridiagonal

from mcstudio.api import Array, Stream
from mcstudio.toolkit.matrices.products import new_panels
from mcstudio_plugins.estimators.spectrum.brackets import Brackets, single_precision_probes
from mcstudio_plugins.estimators.spectrum.operators import Operator
from mcstudio_plugins.estimators.spectrum.plan import BLOCK, SMALL, Deflation, Pass, Plan
from mcstudio_plugins.estimators.spectrum.problem import Problem
from mcstudio_plugins.estimators.spectrum.quadrature import ritz_range
from mcstudio_plugins.estimators.spectrum.sampling import closed_brackets, deflate
from mcstudio_plugins.estimators.spectrum.trend import trend_at

#: The eigenvectors of longer Lanczos runs take too long to find.
MOST_STEPS = 600
#: One eigenvalue dominates if its term is this share of a probe's sd: it then gives a third of the variance.
DOMINANT = 0.4


def deflated(
    problem: Problem, plan: Plan, each: Pass, pilot: Brackets | None, run: tuple[Array, Array], stream: Stream
) -> Pass:
    """The same pass with a deflation, if that helps. Any directions leave the estimates unbiased."""
    formulas = [number for number in each.serves if number < len(problem.summands.names)]
    if problem.size <= SMALL or not formulas or pilot is None:
        return each
    operator = problem.operator(each, 0, stream)
    ends = _sampled(problem, each, _reached(operator, run, plan))
    means = pilot.middles.mean(axis=1)[: len(ends)] / problem.size
    terms, sd = np.abs(ends - means[:, None]).max(axis=1), pilot.sd
    errors = pilot.widths.mean(axis=1)
    chosen = [at for at in formulas if terms[at] > DOMINANT * sd[at] and sd[at] > errors[at]]
    if not chosen:
        return each
    coefficients = _coefficients(problem, plan, each, run, chosen, means, stream)
    trial = each.replace(deflation=Deflation(coefficients, np.empty(0)))
    directions = problem.directions(trial, plan.seed, stream)
    probes = problem.pilot_probes(operator, plan.seed + 1, stream)
    deflate(probes, directions, stream)
    after, steps = closed_brackets(problem, plan, each, probes, 0, stream)
    with np.errstate(all="ignore"):
        ratios = np.nan_to_num(after.sd[formulas] / sd[formulas], nan=1)
    # Signs do best of all on a matrix that is nearly diagonal, which deflation can spoil.
    if ratios.min() > 0.7 or ratios.max() > 2:
        return each
    trial = trial.replace(steps=steps, single_until=0)
    starts = new_panels(problem.size)
    starts[:] = directions
    # This part is summed only once, so its brackets must do for a far longer run.
    part, _ = closed_brackets(problem, plan, trial, starts, 0, stream, after.sd / BLOCK / 30)
    single_until = single_precision_probes(after, formulas) if each.single_until else 0
    # The directions are made again in the precision of the first probes.
    single_until = max(single_until, min(each.single_until, 1))
    deflation = Deflation(coefficients, np.array(part).sum(axis=2))
    return trial.replace(deflation=deflation, single_until=single_until)


def _sampled(problem: Problem, each: Pass, x: Array) -> Array:
    values = problem.summands.values(x)
    return values if each.trend is None else values - trend_at(each.trend, x, problem.enclosure)


def _reached(operator: Operator, run: tuple[Array, Array], plan: Plan) -> Array:
    ends: Array = operator.eigenvalue(np.array(ritz_range(*run)))
    return np.clip(ends, plan.extent.low, plan.extent.high)


def _coefficients(
    problem: Problem,
    plan: Plan,
    each: Pass,
    run: tuple[Array, Array],
    chosen: list[int],
    means: Array,
    stream: Stream,
) -> Array:
    """f(T) e1 for each probe, whose Lanczos vectors so add up to f(A) z. The formulas share the probes."""
    operator, (alphas, betas) = problem.operator(each, 0, stream), (rows[:MOST_STEPS] for rows in run)
    coefficients = np.empty(alphas.shape)
    bounds = sorted(operator.node(end) for end in (plan.extent.low, plan.extent.high))
    for probe in range(BLOCK):
        stream.raise_if_cancelled()
        nodes, vectors = eigh_tridiagonal(alphas[:, probe], betas[:-1, probe])
        x = np.clip(operator.eigenvalue(np.clip(nodes, *bounds)), plan.extent.low, plan.extent.high)
        formula = chosen[probe % len(chosen)]
        values = _sampled(problem, each, x)[formula] - means[formula]
        coefficients[:, probe] = vectors @ (vectors[0] * values / (np.abs(values).max() or 1))
    return coefficients
