"""The sampler lab: tests that a sampler gives what its kind promises, with a plain verdict for each."""

from mcstudio.lab.check import check_sampler
from mcstudio.lab.report import LabReport, Verdict

__all__ = ["LabReport", "Verdict", "check_sampler"]
