"""Rejection sampling (von Neumann, 1951), valid only while the density stays under the envelope."""

import math

import numpy as np

from mcstudio.api import Array, InputError, RunError, Stream
from mcstudio.toolkit.bounds.cells import Cells
from mcstudio.toolkit.bounds.parts import log_sum
from mcstudio.toolkit.factors import Factor, joined
from mcstudio.toolkit.log_density import LogDensity
from mcstudio_plugins.estimators.density.modes import Survey
from mcstudio_plugins.estimators.density.parameters import DensityParameters
from mcstudio_plugins.estimators.density.tuning import TUNING

BLOCK = 1 << 13
LOWEST_ACCEPTANCE = 1e-4
#: A ceiling that is the density's very maximum may be passed by this much, through rounding.
ROUNDING = 1e-9
#: In logarithms: where there is this much less mass than in the whole, the envelope may be too low.
NEGLIGIBLE = 22


def _telling_places(factor: Factor, survey: Survey) -> Array:
    """The peaks, the highest places that bounds can find, and the middle of every box that has some mass."""
    plain, pilot = factor.density, survey.pilot
    tall, heavy = (Cells.of(plain, factor.form.log, TUNING.work_for_peaks, by).boxes for by in (False, True))
    tall_places, places = (tall.low + tall.high) / 2, (heavy.low + heavy.high) / 2
    middle = pilot.mean(axis=1, keepdims=True)
    wider = np.hstack([tall_places, *(middle + (pilot - middle) * times for times in (2, 5, 30))])
    high = plain.at(wider) > np.median(plain.at(pilot)) - NEGLIGIBLE
    masses = plain.at(places) + heavy.log_volumes
    return np.hstack([survey.peaks, pilot, wider[:, high], places[:, masses > log_sum(masses) - NEGLIGIBLE]])


class Envelope:
    """The ceiling times the density of independent proposals. An unnamed one's density counts as 1."""

    def __init__(self, plain: LogDensity, parameters: DensityParameters) -> None:
        box, proposals, ceiling = plain.box, parameters.envelope, parameters.ceiling
        if ceiling is None or not (parameters.log_density or ceiling > 0):
            raise InputError("Rejection needs a ceiling above 0 that the density never passes.", "ceiling")
        if unknown := [name for name in proposals if name not in box.names]:
            raise InputError(f"'{unknown[0]}' is not one of the variables.", f"envelope.{unknown[0]}")
        for name, finite in zip(box.names, box.finite, strict=True):
            if name in proposals and proposals[name].discrete:
                raise InputError("An envelope must be a continuous distribution.", f"envelope.{name}")
            if name not in proposals and not finite:
                raise InputError(
                    f"{name} has an infinite bound, so it needs an envelope distribution.", "envelope"
                )
        self._plain, self._log_ceiling = plain, ceiling if parameters.log_density else math.log(ceiling)
        self._proposals = {box.names.index(name): proposal for name, proposal in proposals.items()}

    def acceptance(self, factors: list[Factor], surveys: list[Survey], stream: Stream) -> float:
        """The share of proposals that will be kept. Also checks the envelope where the density matters."""
        worst = joined(factors, [survey.pilot[:, -1] for survey in surveys])
        for factor, survey in zip(factors, surveys, strict=True):
            # The density over the envelope is a product too, so each factor has its own worst place.
            places = _telling_places(factor, survey)
            points = np.repeat(worst[:, None], places.shape[1], axis=1)
            points[factor.rows] = places
            worst = points[:, self._log_chances(points, self._plain.at(points)).argmax()]
        total = tried = 0.0
        while total < 10 and tried * LOWEST_ACCEPTANCE < 10:
            points = self._propose(stream, BLOCK if tried else 512)
            total += float(np.exp(self._log_chances(points, self._plain.at(points))).sum())
            tried += points.shape[1]
        if total < LOWEST_ACCEPTANCE * tried:
            raise InputError(
                f"Fewer than 1 in {1 / LOWEST_ACCEPTANCE:,.0f} proposals would be accepted. Lower the "
                "ceiling, fit the envelope more closely, or use the method 'metropolis'.",
                "parameters.ceiling",
            )
        return total / tried

    def draw(self, density: LogDensity, count: int, rate: float, stream: Stream) -> tuple[Array, int]:
        """`count` accepted points, and the proposals that they took. `density` is this thread's own."""
        accepted, proposed = [], 0
        while count:
            stream.raise_if_cancelled()
            points = self._propose(stream, min(int(1.2 * count / rate) + 16, BLOCK))
            chances = np.exp(self._log_chances(points, density.at(points, note_faults=True)))
            kept = np.flatnonzero(stream.uniform.draw(len(chances)) < chances)[:count]
            accepted.append(points[:, kept])
            count -= len(kept)
            proposed += len(chances) if count else int(kept[-1]) + 1
        return np.ascontiguousarray(np.hstack(accepted)), proposed

    def log_height(self, points: Array) -> Array:
        heights = np.full(points.shape[1], self._log_ceiling)
        with np.errstate(divide="ignore"):
            for row, proposal in self._proposals.items():
                heights += np.log(proposal.density(points[row]))
        return heights

    def _propose(self, stream: Stream, count: int) -> Array:
        points = self._plain.box.scatter(stream, count)
        for row, proposal in self._proposals.items():
            points[row] = proposal.draw(stream, count)
        return points

    def _log_chances(self, points: Array, logs: Array) -> Array:
        with np.errstate(invalid="ignore"):
            chances = np.where(logs > -np.inf, logs - self.log_height(points), -np.inf)
        if (worst := float(chances.max())) > ROUNDING:
            excess = f"{math.exp(worst):.7g} times" if worst < 700 else "far above"
            raise RunError(
                f"The envelope is violated: at {self._plain.box.describe(points[:, chances.argmax()])} the "
                f"density is {excess} the envelope, so the draws would be wrong. Raise the ceiling or widen "
                "the envelope."
            )
        return chances
