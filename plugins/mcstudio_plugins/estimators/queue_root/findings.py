"""Sigma and the mean number of customers, with intervals from regeneration cycles."""

import math

from mcstudio.api import Answer, Estimate, Findings, answer_for
from mcstudio.stats.intervals import mapped, mean_doubt, mean_estimate, proportion_estimate, t_quantile
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.queue_root.lindley import AREA, BOTH, DURATION, WAITERS

#: Below this sigma, waits come almost one at a time, so their count is binomial.
LONE_WAITS = 0.02


def findings_of(moments: Moments, method: str, rho: float, root: float) -> Findings:
    """`root` is only the reference."""
    if method == "waiting":
        sigma, doubt = _share_who_wait(moments)
        length = mapped(sigma, lambda share: rho / (1 - share) if share < 1 else math.inf)
    else:
        length, doubt = _time_average(moments)
        sigma = mapped(length, lambda mean: max(1 - rho / mean, 0.0) if mean else 0.0)
        if not sigma.low:
            sigma = sigma.replace(trusted=False)
            doubt = doubt or "The time average cannot tell sigma from 0. Use the method 'waiting'."
    estimates = (
        sigma.replace(name="sigma", reference=root, label="σ"),
        length.replace(name="mean_customers", reference=rho / (1 - root), label="Mean number of customers"),
    )
    note = f"Traffic intensity rho = {rho:.6g}. The intervals rest on {moments.count:,} regeneration cycles."
    return Findings(estimates, warnings=(doubt,) if doubt else (), notes=(note,))


def answer_of(findings: Findings) -> Answer:
    sigma = answer_for(findings.estimates[0])
    detail = f"The root σ is the chance that an arriving customer has to wait. {sigma.detail}"
    return sigma.replace(detail=detail.strip())


def _share_who_wait(moments: Moments) -> tuple[Estimate, str]:
    waiters = mean_estimate("sigma", moments, WAITERS)
    # Bursts of arrivals make waits come together even when they are rare.
    if waiters.value > LONE_WAITS or moments.variance[WAITERS] > 1.2 * waiters.value:
        return mapped(waiters, lambda mean: max(mean, 0) / (1 + max(mean, 0))), _doubt(moments, WAITERS)
    waits = round(waiters.value * moments.count)
    share = proportion_estimate("sigma", waits, waits + moments.count)
    return share, "" if waits else "No customer has had to wait, so only an upper bound on sigma is known."


def _time_average(moments: Moments) -> tuple[Estimate, str]:
    """Total area over total time. The delta method is applied to its logarithm, which is less skewed."""
    area, duration = float(moments.mean[AREA]), float(moments.mean[DURATION])
    doubt = _doubt(moments, AREA) or (_doubt(moments, DURATION) if moments.sd[DURATION] else "")
    if moments.count < 2:
        return Estimate("", area / duration, trusted=False), doubt
    of_area, of_duration, of_both = (float(moments.variance[series]) for series in (AREA, DURATION, BOTH))
    twice_covariance = of_both - of_area - of_duration
    # When the durations dwarf the areas, rounding is all that is left of that difference.
    limit = 2 * math.sqrt(of_area * of_duration)
    twice_covariance = 0.0 if duration > 1e12 * area else min(twice_covariance, limit)
    variance = of_area / area / area - twice_covariance / area / duration + of_duration / duration / duration
    relative = math.sqrt(max(variance, 0) / moments.count)
    ratio, factor = area / duration, math.exp(t_quantile(moments.count - 1) * relative)
    return Estimate("", ratio, ratio / factor, ratio * factor, ratio * relative, trusted=not doubt), doubt


def _doubt(moments: Moments, series: int) -> str:
    if not mean_doubt(moments, series):
        return ""
    return "There are too few regeneration cycles, or a few long ones dominate. Simulate more customers."
