"""Finds the modes, and fits a part of the proposal to each."""

import math
from collections.abc import Sequence
from dataclasses import field
from itertools import chain, compress, cycle
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, InputError, Record, Stream
from mcstudio.toolkit.bounds.cells import Cells
from mcstudio.toolkit.bounds.poles import Singularity
from mcstudio.toolkit.domains import FAR
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.peaks import NEGLIGIBLE_MASS, Peak, has_valley, peaks_from
from mcstudio_plugins.estimators.density.metropolis import component_masses, sweep
from mcstudio_plugins.estimators.density.mixture import Component, Mixture, invert, robust_moments
from mcstudio_plugins.estimators.density.poles import around
from mcstudio_plugins.estimators.density.terms import Term
from mcstudio_plugins.estimators.density.tuning import TUNING

CHAINS = TUNING.chains


class PeakFit(NamedTuple):
    peak: Peak
    #: The first is fitted to the chains. Each peak that they wandered over has its own too.
    components: list[Component]
    log_mass: float
    #: Where its chains ended; empty if the whole density is not there.
    z: Array
    ran_away: bool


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
    #: False if there were too many peaks to keep, or some are only pieces of one mode, as along a ring.
    has_separate_modes: bool = True
    #: Whether bounds leave room for a part that was not found, and for a whole term that was not.
    unresolved: bool = False
    lost_term: bool = False
    cells: Cells | None = None
    #: The sweeps from one draw that is kept to the next.
    stride: int = 1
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


def has_run_away(distances: Array, sizes: Array) -> NDArray[np.bool_]:
    """Whether chains are far beyond the density's own sizes, or about to meet the end of the search."""
    return distances > np.clip(TUNING.run_away * sizes, TUNING.run_away, FAR / 100)


def fit_modes(
    density: LogDensity, terms: Sequence[Term], poles: Sequence[Singularity], stream: Stream
) -> Survey:
    by_term = [_fit_each(term, density, stream) for term in terms]
    fits = sorted(chain(*by_term), key=lambda fit: -fit.log_mass)
    usual = density.at(fits[0].z if fits else density.box.scatter(stream, CHAINS), note_faults=True)
    refuse_if_negative(density, float(np.median(usual)))
    if not fits:
        state = "undefined or zero" if density.undefined().count else "zero"
        advice = "If it is positive somewhere, narrow the bounds."
        raise InputError(f"The density was {state} at every point tried. {advice}", "parameters.formula")
    # A light part still counts in the variance if it is far away.
    top, least = fits[0].peak, fits[0].log_mass - NEGLIGIBLE_MASS
    fits = [
        f for f in fits if f.log_mass + 2 * np.log1p(np.abs(f.peak.z - top.z) / top.widths).max() >= least
    ]
    unsure = [term for term in terms if term.unresolved > max(term.mass for term in terms) - NEGLIGIBLE_MASS]
    has_all = all(len(term.peaks) < TUNING.most_peaks for term in terms)
    pieces = any(len(each) > 1 and any(len(fit.components) > 1 for fit in each) for each in by_term)
    tops = density.variables_and_logs(np.array([fit.peak.z for fit in fits]).T)[0]
    for pole in poles:
        nearest = fits[np.abs(tops.T - pole.point)[:, pole.axes].sum(axis=1).argmin()]
        nearest.components.extend(around(pole, density, nearest.components[0]))
    return _survey(density, fits, has_all, stream).replace(
        has_separate_modes=has_all and not pieces,
        unresolved=bool(unsure) or not has_all,
        lost_term=not all(term.peaks for term in unsure),
    )


def _survey(density: LogDensity, fits: list[PeakFit], has_all_peaks: bool, stream: Stream) -> Survey:
    tops = np.array([fit.peak.z for fit in fits]).T
    modes, leaders = _modes(density, tops)
    components = [
        c._replace(mode=mode) for fit, mode in zip(fits, modes, strict=True) for c in fit.components
    ]
    masses = component_masses(density, Mixture.of(components, np.ones(len(components))), stream)
    weights = (1 - TUNING.equal_share) * masses + TUNING.equal_share / len(masses)
    # The new weights move the borders between the modes.
    masses = component_masses(density, Mixture.of(components, weights), stream)
    by_mode = np.asarray(np.bincount([each.mode for each in components], masses), float)
    # Chains start in every mode alike, so that a failure to mix will show.
    z = np.array([fit.z[:, i * fit.z.shape[1] // CHAINS] for i, fit in zip(range(CHAINS), cycle(fits))]).T
    logs = density.at(z)
    z = np.ascontiguousarray(np.where(logs > -np.inf, z, z[:, [logs.argmax()]]))
    if len(leaders) > 1:  # One more component spans them all, to reach any that have none of their own.
        components.append(Component(z.mean(axis=1), np.diag(z.std(axis=1) + fits[0].peak.widths)))
        weights = np.append(weights, 0.05 if has_all_peaks else 0.5)
    mixture, peaks = Mixture.of(components, weights), density.variables_and_logs(tops[:, leaders])[0]
    usual_log, ran_away = float(np.median(logs[logs > -np.inf])), any(fit.ran_away for fit in fits)
    return Survey(density.stretched, mixture, z, peaks, by_mode, usual_log, ran_away)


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


def _fit_each(term: Term, whole: LogDensity, stream: Stream) -> list[PeakFit]:
    stretched, box = whole.stretched, whole.box
    density, peaks, fits = term.plain.variant(stretched), term.peaks, []
    if peaks and stretched.any():  # The peaks move. One on a bound climbs from just inside it.
        tops, widths = np.array([(peak.z, peak.widths) for peak in peaks]).transpose(1, 0, 2)
        room = np.minimum(widths / 2 + 2 * np.spacing(np.abs(tops)), (box.high - box.low) / 8)
        starts = density.coordinates(np.vstack([tops, tops.clip(box.low + room, box.high - room)]).T)
        steps, peaks = np.tile(np.where(stretched, 1e-9, widths / 100).T, 2), []
        while new := peaks_from(density, starts, steps, peaks)[: len(term.peaks) - len(peaks)]:
            peaks += new
    while peaks:
        fits.append(fit := _fit(density, whole, peaks[0], stream))
        centre, factor, _ = fit.components[0]
        white = np.abs((np.array([peak.z for peak in peaks]) - centre) @ invert(factor).T)
        covered = np.append(True, np.hypot.reduce(white[1:], axis=1) < math.sqrt(len(centre) + 8))
        if covered.sum() > 1:
            fit.components.extend(
                Component(each.z, np.diag(each.widths)) for each in compress(peaks, covered)
            )
        peaks = list(compress(peaks, ~covered))
    return [fit for fit in fits if fit.z.size]


def _fit(density: LogDensity, whole: LogDensity, peak: Peak, stream: Stream) -> PeakFit:
    """Adaptive Metropolis (Haario et al., 2001): steps follow the chains' covariance until it settles."""
    dimension = len(peak.z)
    z, length = np.repeat(peak.z[:, None], CHAINS, axis=1), 8 + 10 * dimension
    centre, factor, level, ran_away = peak.z, np.diag(peak.widths), math.inf, False
    for _ in range(TUNING.most_windows):
        mixture = Mixture.of([Component(centre, factor)], np.ones(1))
        path, _, logs, *_ = sweep(density, mixture, z, length, stream, jumps=False)
        # A chain that began on a pole would stay there for ever, so it joins one that has moved.
        if 0 < (moved := np.flatnonzero((path[:, 0] != z).any(axis=0))).size < CHAINS:
            z = np.ascontiguousarray(z[:, np.resize(moved, CHAINS)])
        kept = path[:, length // 2 :: dimension].reshape(dimension, -1)
        # In the units of the last fit, so that a fit that has settled has a covariance near 1.
        shift, covariance = robust_moments(mixture.inverses[0] @ (kept - centre[:, None]))
        centre, factor = centre + factor @ shift, factor @ np.linalg.cholesky(covariance)
        earlier, level = level, float(np.median(logs[-1]))
        sizes = np.linalg.eigvalsh(covariance)
        if sizes.min() > 0.3 and sizes.max() < 2.5 and abs(level - earlier) < 0.5 + 0.3 * dimension**0.5:
            break
        on_ridge = np.abs(factor).max(axis=1) > TUNING.endless_ridge * factor.diagonal()
        too_far = has_run_away(np.abs(z).max(axis=1), peak.widths)
        if ran_away := bool((on_ridge | too_far)[~density.box.finite].any()):
            break
    log_mass = level + float(np.log(factor.diagonal()).sum())
    if logs[-1].max() > peak.log + 1:  # The climb had stalled, as on a curved ridge.
        peak = peak._replace(z=path[:, -1, logs[-1].argmax()], log=float(logs[-1].max()))
    # Another term may cancel this one, or some of it.
    z = path[:, ::-1].reshape(dimension, -1)[:, : 16 * CHAINS]
    z = z[:, whole.at(z, note_faults=True) >= density.at(z) - NEGLIGIBLE_MASS][:, :CHAINS]
    return PeakFit(peak, [Component(centre, factor)], log_mass, z, ran_away)
