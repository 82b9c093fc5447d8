"""Finds the modes, and fits a part of the proposal to each."""

import math
from collections.abc import Sequence
from dataclasses import field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, InputError, Record, Stream
from mcstudio.formula import Program
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.peaks import NEGLIGIBLE_MASS, Peak, find_peaks, has_valley
from mcstudio_plugins.estimators.density.metropolis import sweep
from mcstudio_plugins.estimators.density.mixture import Component, Mixture, invert, robust_moments
from mcstudio_plugins.estimators.density.tuning import TUNING

CHAINS = TUNING.chains


class PeakFit(NamedTuple):
    peak: Peak
    component: Component
    log_mass: float
    #: Where its chains ended.
    z: Array
    ran_away: bool = False


class Survey(Record, stored_as="density.survey"):
    """What is known of the density before the first counted draw."""

    #: The variables whose range is stretched over the whole line.
    stretched: NDArray[np.bool_]
    mixture: Mixture
    #: The chains' coordinates, and the variables at each mode's peak: one point to a column.
    z: Array
    peaks: Array
    #: A rough probability for each of `peaks`.
    masses: Array
    usual_log: float
    ran_away: bool
    #: False if random walks pass freely between the peaks, or there were too many to keep.
    has_separate_modes: bool
    #: Whether some term of a sum was zero wherever it was tried.
    lost_term: bool = False
    #: Some draws of the variables from the end of the warm-up.
    pilot: Array = field(default_factory=lambda: np.empty(0))
    #: The sweeps in which the chains forgot where they began; infinite if they never did.
    memory: float = math.inf


def refuse_if_negative(density: LogDensity, usual_log: float) -> None:
    point, log = density.most_negative()
    if log > usual_log - TUNING.negligible_negative:
        raise InputError(
            f"A density cannot be negative, but this one is at {density.box.describe(point)}. "
            "Narrow the bounds, or if the formula is the density's logarithm, set log_density.",
            "parameters.formula",
        )


def find_modes(density: LogDensity, terms: Sequence[Program], stream: Stream) -> Survey:
    """Each of the `terms` of a sum is also climbed alone, which finds a narrow mode that a wide one hides."""
    peaks, left_out = find_peaks(density, TUNING.most_tries, stream)
    alone = (LogDensity(program, density.box, density.stretched) for program in terms)
    by_term = [_fit_each(term, find_peaks(term, TUNING.most_tries, stream)[0], stream) for term in alone]
    # A term may have a peak where another cancels it, or where the whole is undefined.
    fits, drop = [fit for each in by_term for fit in each], 10 * density.box.dimension + 20
    fits = [fit for fit in fits if np.median(density.at(fit.z, note_faults=True)) > fit.peak.log - drop]
    fits += _fit_each(density, [peak for peak in peaks if not any(_covers(f, peak) for f in fits)], stream)
    fits.sort(key=lambda fit: -fit.log_mass)
    refuse_if_negative(density, float(np.median(density.at(fits[0].z))) if fits else -math.inf)
    if not fits:
        state = "undefined or zero" if density.undefined().count else "zero"
        advice = "If it is positive somewhere, narrow the bounds."
        raise InputError(f"The density was {state} at every point tried. {advice}", "parameters.formula")
    fits = [fit for fit in fits if fit.log_mass >= fits[0].log_mass - NEGLIGIBLE_MASS]
    return _survey(density, fits, left_out).replace(lost_term=not all(by_term))


def _survey(density: LogDensity, fits: list[PeakFit], left_out: Array) -> Survey:
    tops, own = np.array([fit.peak.z for fit in fits]).T, np.array([fit.component.mode >= 0 for fit in fits])
    modes, leaders = _modes(density, tops)
    components = [f.component._replace(mode=m) for f, m in zip(fits, np.where(own, modes, -1), strict=True)]
    masses = np.exp(np.array([fit.log_mass for fit in fits]) - fits[0].log_mass)
    weights = (1 - TUNING.equal_share) * masses / masses.sum() + TUNING.equal_share / len(fits)
    # Chains start in every mode alike, and at the peaks left out, so that a failure to mix will show.
    z = np.array([fits[i % len(fits)].z[:, i] for i in range(CHAINS)]).T
    z[:, CHAINS - min(left_out.shape[1], CHAINS // 2) :] = left_out[:, : CHAINS // 2]
    logs = density.at(z)
    z = np.ascontiguousarray(np.where(logs > -np.inf, z, z[:, [logs.argmax()]]))
    if len(leaders) > 1:  # One more component spans them all, to reach any that have none of their own.
        components.append(Component(z.mean(axis=1), np.diag(z.std(axis=1) + fits[0].peak.widths)))
        weights = np.append(weights, 0.5 if left_out.size else 0.05)
    return Survey(
        density.stretched,
        Mixture.of(components, weights),
        z,
        density.variables_and_logs(tops[:, leaders])[0],
        np.bincount(modes, masses * own + 1e-300) / masses.sum(),
        float(np.median(logs[logs > -np.inf])),
        any(fit.ran_away for fit in fits),
        len(leaders) > 1 and not left_out.size and bool(own.all()),
    )


def _modes(density: LogDensity, tops: Array) -> tuple[list[int], list[int]]:
    """A mode's number for each peak, and a peak for each mode. Peaks with no valley between share a mode."""
    logs, modes, leaders = density.at(tops), [0], [0]
    for index in range(1, len(logs)):
        lower = np.minimum(logs[leaders], logs[index])
        joined = ~has_valley(density, tops[:, index], tops[:, leaders], lower)
        modes.append(int(joined.argmax()) if joined.any() else len(leaders))
        if not joined.any():
            leaders.append(index)
    return modes, leaders


def _covers(fit: PeakFit, peak: Peak) -> bool:
    white = invert(fit.component.factor) @ (peak.z - fit.component.centre)
    return bool(white @ white < len(white) + 8)


def _fit_each(density: LogDensity, peaks: list[Peak], stream: Stream) -> list[PeakFit]:
    """Chains that wander over several peaks give one wide component; each such peak keeps its own too."""
    fits: list[PeakFit] = []
    wide: list[PeakFit] = []
    for peak in peaks:
        if not any(_covers(fit, peak) for fit in wide):
            fit = _fit(density, peak, stream)
            if not any(_covers(fit, other) for other in peaks if other is not peak):
                fits.append(fit)
                continue
            wide.append(fit._replace(component=fit.component._replace(mode=-1)))
        at_peak = np.repeat(peak.z[:, None], CHAINS, axis=1)
        own = Component(peak.z, np.diag(peak.widths), 0)
        fits.append(PeakFit(peak, own, peak.log_mass - len(peak.z) / 2, at_peak))
    return fits + wide


def _fit(density: LogDensity, peak: Peak, stream: Stream) -> PeakFit:
    """Adaptive Metropolis (Haario et al., 2001): steps follow the chains' covariance until it settles."""
    dimension = len(peak.z)
    z, length = np.repeat(peak.z[:, None], CHAINS, axis=1), 8 + 10 * dimension
    centre, factor, level, ran_away = peak.z, np.diag(peak.widths), math.inf, False
    for _ in range(TUNING.most_windows):
        mixture = Mixture.of([Component(centre, factor)], np.ones(1))
        sweeps = list(sweep(density, mixture, z, length, stream, jumps=False))
        path = np.hstack([each.z for each in sweeps])
        # A chain that began on a pole would stay there for ever, so it joins one that has moved.
        if 0 < (moved := np.flatnonzero((path[:, 0] != z).any(axis=0))).size < CHAINS:
            z = np.ascontiguousarray(z[:, np.resize(moved, CHAINS)])
        kept = path[:, length // 2 :: dimension].reshape(dimension, -1)
        # In the units of the last fit, so that a fit that has settled has a covariance near 1.
        shift, covariance = robust_moments(mixture.inverses[0] @ (kept - centre[:, None]))
        centre, factor = centre + factor @ shift, factor @ np.linalg.cholesky(covariance)
        earlier, level = level, float(np.median(sweeps[-1].logs[-1]))
        sizes = np.linalg.eigvalsh(covariance)
        if sizes.min() > 0.3 and sizes.max() < 2.5 and abs(level - earlier) < 0.5 + 0.3 * dimension**0.5:
            break
        on_ridge = np.abs(factor).max(axis=1) > TUNING.endless_ridge * factor.diagonal()
        too_far = np.abs(z).max(axis=1) > TUNING.run_away
        if ran_away := bool((on_ridge | too_far)[~density.box.finite].any()):
            break
    log_mass = level + float(np.log(factor.diagonal()).sum())
    return PeakFit(peak, Component(centre, factor, 0), log_mass, z, ran_away)
