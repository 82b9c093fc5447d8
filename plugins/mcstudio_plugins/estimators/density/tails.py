"""Probes the density where no chain would go, to learn whether it, its mean and its variance exist."""

from dataclasses import field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Record
from mcstudio.toolkit.bounds.poles import SingularitySearch
from mcstudio.toolkit.bounds.sections import curved_tails
from mcstudio.toolkit.domains import FAR
from mcstudio.toolkit.factors import Factor, joined
from mcstudio.toolkit.growth import SLOWEST_DECAY, along_rays
from mcstudio.toolkit.lost_mass import losses
from mcstudio.toolkit.sound_range import followed_outwards
from mcstudio_plugins.estimators.density.modes import Survey, has_run_away
from mcstudio_plugins.estimators.density.poles import poles_of, unresolved_share
from mcstudio_plugins.estimators.density.tuning import TUNING

#: Distances outwards, in units of the spread.
_RADII = 10.0 ** np.arange(-2, 16, 0.05)


class Tails(Record, stored_as="density.tails"):
    #: For each variable: the power from which its moments are infinite, or 0 if there is a `defect`; the
    #: share of the mass that is closer to a pole than floats can come; that pole; and what draws must reach.
    orders: Array
    unresolved: Array
    poles: Array
    reach: Array
    #: Why the density cannot be sampled, or nothing.
    defect: str
    #: For each variable, how far its mean and its sd are moved by mass that the formula loses to rounding.
    lost: Array = field(default_factory=lambda: np.zeros((1, 2)))

    @classmethod
    def of(cls, factor: Factor, survey: Survey, spread: Array) -> Self:
        box, base = factor.box, survey.pilot[:, -1]
        orders, unresolved, poles = np.full(len(base), np.inf), np.zeros(len(base)), np.zeros(len(base))
        places, defect = survey.peaks[:, :8], ""
        # Tails go on beyond where the density is trimmed.
        whole = Factor(box, list(range(box.dimension)), factor.root) if factor.is_trimmed else factor
        log = whole.where_defined(whole.form.log)
        found = SingularitySearch(box.names, log, box.low, box.high).tails(np.column_stack([base, places]))
        straight = [followed_outwards(each, whole.form, box.names) for each in found]
        for tail in straight + [each.tail for each in curved_tails(box, log, straight)]:
            orders[tail.axes] = np.minimum(orders[tail.axes], -tail.power - len(tail.axes))
        for pole in poles_of(factor, places)[0]:
            if pole.diverges():
                defect = f"its integral is infinite near {box.describe(pole.point)}"
            poles[pole.axes] = pole.point[pole.axes]
            unresolved[pole.axes] += unresolved_share(
                pole, factor.density.variant(survey.stretched), base, spread
            )
        rays = np.hstack([-np.diag(spread), np.diag(spread)])
        logs = along_rays(factor.density.at, base, rays, _RADII)
        fitted = np.where(survey.stretched, 0, np.abs(survey.mixture.factors).max(axis=(0, 2)))
        far = has_run_away(np.abs(base), np.maximum(np.abs(survey.peaks).max(axis=1), fitted))
        # Draws that reach the stand-in for infinity show a tail that bounds could not follow.
        far |= (np.abs(survey.pilot).max(axis=1) > FAR / 100) & (orders > 1)
        if survey.ran_away or far[~box.finite].any() or orders.min() <= -SLOWEST_DECAY:
            defect = "it does not fall off fast enough towards an infinite bound to have a finite integral"
        lost = np.zeros((len(base), 2))
        for points, shares in losses(whole.form, factor.density.at, box, survey.pilot[:, ::8]):
            away = np.abs((points.T - np.median(survey.pilot, axis=1)) / spread).max(axis=1)
            lost = np.fmax(lost, np.outer(spread, [shares @ away, shares @ (1 + away**2) / 2]))
        return cls(orders, unresolved, poles, _reach(logs, base, spread), defect, lost)

    @classmethod
    def of_all(cls, factors: list[Factor], surveys: list[Survey], spread: Array) -> Self:
        each = [cls.of(f, survey, spread[f.rows]) for f, survey in zip(factors, surveys, strict=True)]
        rows = joined(
            factors, [np.column_stack([t.orders, t.unresolved, t.poles, t.reach.T]) for t in each]
        ).T.copy()
        defect = max(tails.defect for tails in each)
        lost = joined(factors, [tails.lost for tails in each])
        return cls(np.zeros_like(spread) if defect else rows[0], rows[1], rows[2], rows[3:], defect, lost)

    def lack_moment(self, order: int) -> NDArray[np.bool_]:
        """For each variable, whether its moment of this order is infinite."""
        return self.orders <= order + TUNING.slack


def _reach(logs: Array, base: Array, spread: Array) -> Array:
    """Integrates the second moment along each axis, and finds where all but a little of it has been met."""
    terms = (logs + 3 * np.log(_RADII)).reshape(2, len(base), -1)
    terms = np.exp(terms - np.maximum(terms.max(axis=(0, 2), keepdims=True), -1e300))
    beyond = terms[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    needed = (beyond > (1 - TUNING.covered_variance) * terms.sum(axis=(0, 2), keepdims=True)).sum(axis=2)
    radii = np.append([0, 0], _RADII)[needed]
    return np.asarray(base + np.array([[-1], [1]]) * radii * spread)
