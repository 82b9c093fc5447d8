"""Help for a plugin author's own test suite."""

from typing import Any

from mcstudio.api.samplers import Sampler
from mcstudio.lab import LabReport, check_sampler


def assert_sampler_ok(sampler: str | type[Sampler], **options: Any) -> LabReport:
    """Raise `AssertionError`, with the reasons, unless a sampler passes the lab.

    `sampler` is a class, or a name such as "normal/polar". `options` are those of `check_sampler`.
    """
    __tracebackhide__ = True  # Makes pytest point at the author's line.
    report = check_sampler(sampler, **options)
    if not report.passed:
        reasons = [f"  {verdict.test}: {verdict.explanation}" for verdict in report.failures]
        raise AssertionError("\n".join([report.summary, *reasons]))
    return report
