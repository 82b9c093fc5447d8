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

#: The eigenvectors of longer Lanczos runs take too long to find.
MOST_STEPS = 600
#: One eigenvalue dominates if its term is this share of a probe's sd: it then gives a third of the variance.
DOMINANT = 0.4


def deflated(
    problem: Problem,
    plan: Plan,
    each: Pass,
    pilot: Brackets | None,
    sd: Array,
    run: tuple[Array, Array],
    stream: Stream,
) -> Pass:
    """The same pass with a deflation, if that helps. Any directions leave the estimates unbiased.

    `pilot` has no trend taken out, and `sd` is that of the pass as it stands.
    """
    formulas = [number for number in each.serves if number < len(problem.summands.names)]
    if problem.size <= SMALL or not formulas or pilot is None:
        return each
    operator = problem.operator(each, 0, stream)
    ends = problem.summands.values(_reached(operator, run, plan))
    means = pilot.middles.mean(axis=1)[: len(ends)] / problem.size
    terms, raw_sd = np.abs(ends - means[:, None]).max(axis=1), pilot.sd
    errors = pilot.widths.mean(axis=1)
    chosen = [at for at in formulas if terms[at] > DOMINANT * raw_sd[at] and sd[at] > errors[at]]
    if not chosen:
        return each
    coefficients = _coefficients(problem, plan, each, run, chosen, means, stream)
    deflation = Deflation(coefficients, each.single_until > 0, np.empty(0))
    trial = each.replace(deflation=deflation)
    if each.trend is not None:
        # Their trends were fitted to the dominant eigenvalues, and would only add noise to the rest.
        trial = trial.replace(trend=each.trend * np.isin(np.arange(len(ends)), chosen, invert=True)[:, None])
    directions = problem.directions(trial, plan.seed, stream)
    probes = problem.pilot_probes(operator, plan.seed + 1, stream)
    deflate(probes, directions, stream)
    after, steps = closed_brackets(problem, plan, trial, probes, 0, stream)
    # Signs do best of all on a matrix that is nearly diagonal, which deflation can spoil.
    spoilt = after.sd > np.maximum(2 * sd, after.widths.mean(axis=1))
    if spoilt[formulas].any() or not (after.sd < 0.7 * sd)[chosen].any():
        return each
    trial = trial.replace(steps=steps, single_until=0)
    starts = new_panels(problem.size)
    starts[:] = directions
    # This part is summed only once, so its brackets must do for a far longer run.
    part, _ = closed_brackets(problem, plan, trial, starts, 0, stream, after.sd / BLOCK / 30)
    single_until = single_precision_probes(after, formulas) if each.single_until else 0
    deflation = deflation.replace(part=np.array(part).sum(axis=2))
    return trial.replace(deflation=deflation, single_until=single_until)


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
        values = problem.summands.values(x)[formula] - means[formula]
        coefficients[:, probe] = vectors @ (vectors[0] * values / (np.abs(values).max() or 1))
    return coefficients
