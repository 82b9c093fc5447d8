"""The study that every export carries, so that its numbers can be had again."""

import platform
from importlib import metadata
from typing import Any

from mcstudio.core.report import Report
from mcstudio.study import fingerprint
from mcstudio.study.job import Job


def versions(job: Job) -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("mcstudio", "numpy", "scipy", "numba")}
    system = {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}
    return {**libraries, **system, **fingerprint.plugins(job)}


def rerun_study(job: Job, report: Report) -> dict[str, Any]:
    """The study with the count that was reached as its stop rule.

    A clock or a click on Stop never ends a run at the same place twice, and a tolerance may have
    been set only after part of the run.
    """
    study = job.study()
    ended_by_itself = report.status == "finished" and not job.stop.plain()
    if report.samples and not ended_by_itself:
        study["stop"] = {"samples": report.samples}
        if report.status != "finished" or job.stop.seconds is not None or job.stop.exact:
            study["stop"]["exact"] = True  # It may have ended inside a round.
    return study
