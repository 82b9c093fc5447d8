"""Finds the modes, and fits a part of the proposal to each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, InputError, Record, Stream
from mcstudio.formula import Program
from mcstudio_plugins.estimators.density.chains import Component, Mixture, invert, sweep
from mcstudio_plugins.estimators.density.peaks import Peak, find_peaks, is_apart
from mcstudio_plugins.estimators.density.target import UNDEFINED, Target

CHAINS = 128
MOST_WINDOWS = 70
#: A variable whose spread is this many times its spread given the others lies on an endless ridge.
ENDLESS_RIDGE = 1e8
#: Chains that get this far are taken to be following a density that never falls off.
RUN_AWAY = 1e60


class Fit(NamedTuple):
    peak: Peak
    component: Component
    log_mass: float
    #: Where its chains ended.
    z: Array
    ran_away: bool = False


class Survey(Record, stored_as="density.survey"):
    """What is known of the density before the first counted draw."""

    #: 1 for each variable whose range is stretched over the whole line.
    stretched: Array
    mixture: Mixture
    #: The chains' coordinates, the peaks, and some draws of the variables: one point to a column.
    z: Array
    peaks: Array
    pilot: Array
    #: A rough probability for each of `peaks`.
    masses: Array
    usual_log: float
    ran_away: bool
    #: False if random walks pass freely between the peaks, or there were too many to keep.
    has_separate_modes: bool
    #: Whether some term of a sum was zero wherever it was tried.
    lost_term: bool = False
    #: The sweeps in which the chains forgot where they began; infinite if they never did.
    memory: float = math.inf


def explore(target: Target, terms: Sequence[Program], stream: Stream) -> Survey:
    box, machine = target.box, target.machine()
    peaks, strays = find_peaks(target, machine, 1 << 21, stream)
    fits: list[Fit] = []
    lost_term = False
    for program in terms:
        term = Target(program, box, target.stretched)
        term_peaks = find_peaks(term, term.machine(), 1 << 21, stream)[0]
        lost_term |= not term_peaks
        fits += _fit_each(term, term_peaks, stream)
    # A term may have a peak where another cancels it, or where the whole is undefined.
    fits = [
        fit
        for fit in fits
        if np.median(target.at(fit.z, machine)[1]) > fit.peak.log - 10 * box.dimension - 20
    ]
    fits += _fit_each(target, [peak for peak in peaks if not any(_covers(f, peak) for f in fits)], stream)
    if not fits:
        target.refuse_if_negative(machine, -np.inf)
        state = "undefined or zero" if machine[-1][UNDEFINED, -1] else "zero"
        message = (
            f"The density was {state} at every point tried. If it is positive somewhere, narrow the bounds."
        )
        raise InputError(message, "parameters.formula")
    fits.sort(key=lambda fit: -fit.log_mass)
    fits = [fit for fit in fits if fit.log_mass >= fits[0].log_mass - 40]
    target.refuse_if_negative(machine, float(np.median(target.at(fits[0].z)[1])))
    return _assemble(target, fits, strays).replace(lost_term=lost_term)


def _assemble(target: Target, fits: list[Fit], strays: Array) -> Survey:
    tops = np.array([fit.peak.z for fit in fits]).T
    modes, leaders = _modes(target, tops)
    components = [
        fit.component._replace(mode=mode if fit.component.mode >= 0 else -1)
        for fit, mode in zip(fits, modes, strict=True)
    ]
    masses = np.exp(np.array([fit.log_mass for fit in fits]) - fits[0].log_mass)
    weights = 0.8 * masses / masses.sum() + 0.2 / len(fits)
    # Chains start in every mode alike, and at the peaks left out, so that a failure to mix will show.
    z = np.array([fits[i % len(fits)].z[:, i] for i in range(CHAINS)]).T
    z[:, CHAINS - min(strays.shape[1], CHAINS // 2) :] = strays[:, : CHAINS // 2]
    x, logs = target.at(z)
    z[:, logs == -np.inf], x[:, logs == -np.inf] = z[:, [logs.argmax()]], x[:, [logs.argmax()]]
    if len(leaders) > 1:
        components.append(Component(z.mean(axis=1), np.diag(z.std(axis=1) + fits[0].peak.widths)))
        weights = np.append(weights, 0.5 if strays.size else 0.05)
    own = masses * [fit.component.mode >= 0 for fit in fits] + 1e-300
    return Survey(
        target.stretched.astype(float),
        Mixture.of(components, weights),
        np.ascontiguousarray(z),
        target.at(tops[:, leaders])[0],
        x,
        np.bincount(modes, own) / masses.sum(),
        float(np.median(logs[logs > -np.inf])),
        any(fit.ran_away for fit in fits),
        len(leaders) > 1 and not strays.size and all(fit.component.mode >= 0 for fit in fits),
    )


def _modes(target: Target, tops: Array) -> tuple[list[int], list[int]]:
    """A mode's number for each peak, and a peak for each mode. Peaks with no valley between share a mode."""
    logs, modes, leaders = target.at(tops)[1], [0], [0]
    for index in range(1, len(logs)):
        joined = ~is_apart(target, tops[:, index], tops[:, leaders], np.minimum(logs[leaders], logs[index]))
        modes.append(int(joined.argmax()) if joined.any() else len(leaders))
        if not joined.any():
            leaders.append(index)
    return modes, leaders


def _covers(fit: Fit, peak: Peak) -> bool:
    white = invert(fit.component.factor) @ (peak.z - fit.component.centre)
    return bool(white @ white < len(white) + 8)


def _fit_each(target: Target, peaks: list[Peak], stream: Stream) -> list[Fit]:
    """Chains that wander over several peaks give one wide component; each such peak keeps its own too."""
    fits: list[Fit] = []
    wide: list[Fit] = []
    for peak in peaks:
        if not any(_covers(fit, peak) for fit in wide):
            fit = _fit(target, peak, stream)
            if not any(_covers(fit, other) for other in peaks if other is not peak):
                fits.append(fit)
                continue
            wide.append(fit._replace(component=fit.component._replace(mode=-1)))
        at_peak = np.repeat(peak.z[:, None], CHAINS, axis=1)
        own = Component(peak.z, np.diag(peak.widths), 0)
        fits.append(Fit(peak, own, peak.log_mass - len(peak.z) / 2, at_peak))
    return fits + wide


def _fit(target: Target, peak: Peak, stream: Stream) -> Fit:
    """Random walks from a peak, whose steps follow the chains' covariance until it stops changing."""
    dimension, machine = len(peak.z), target.machine()
    z, length = np.repeat(peak.z[:, None], CHAINS, axis=1), 8 + 10 * dimension
    centre, factor, level, ran_away = peak.z, np.diag(peak.widths), math.inf, False
    for _ in range(MOST_WINDOWS):
        mixture = Mixture.of([Component(centre, factor)], np.ones(1))
        sweeps = list(sweep(machine, mixture, z, length, stream, jumps=False))
        path = np.concatenate([each.z for each in sweeps])
        kept = path[length // 2 :: dimension]
        # A chain that began on a pole would stay there for ever.
        if 0 < (moved := np.flatnonzero((path[0] != z).any(axis=0))).size < CHAINS:
            z = np.ascontiguousarray(z[:, np.resize(moved, CHAINS)])
        shift, covariance = _shape(mixture.inverses[0] @ (np.hstack(list(kept)) - centre[:, None]))
        centre, factor = centre + factor @ shift, factor @ np.linalg.cholesky(covariance)
        earlier, level = level, float(np.median(sweeps[-1].logs[-1]))
        sizes = np.linalg.eigvalsh(covariance)
        if sizes[0] > 0.3 and sizes[-1] < 2.5 and abs(level - earlier) < 0.5 + 0.3 * dimension**0.5:
            break
        ridge = np.abs(factor).max(axis=1) / factor.diagonal()
        ran_away = bool(
            ((ridge > ENDLESS_RIDGE) | (np.abs(z).max(axis=1) > RUN_AWAY))[~target.box.finite].any()
        )
        if ran_away:
            break
    log_mass = level + float(np.log(factor.diagonal()).sum())
    return Fit(peak, Component(centre, factor, 0), log_mass, z, ran_away)


def _shape(points: Array) -> tuple[Array, Array]:
    """A mean and a covariance that far outliers cannot take over, since the density may have neither."""
    middle = np.median(points, axis=1)
    offsets = points - middle[:, None]
    squares = (offsets * offsets).sum(axis=0)
    offsets *= np.sqrt(np.minimum(1, 16 * np.median(squares) / (squares + 1e-300)))
    mean = offsets.mean(axis=1)
    covariance = offsets @ offsets.T / len(squares) - np.outer(mean, mean)
    return middle + mean, covariance + np.eye(len(mean)) * (1e-4 + 1e-12 * covariance.trace())
