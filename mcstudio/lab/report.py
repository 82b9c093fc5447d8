"""What the lab found."""

from dataclasses import dataclass, field
from typing import Any

from mcstudio.core.plots import Plot
from mcstudio.core.report import Table, strict


@dataclass(frozen=True)
class Verdict:
    test: str
    passed: bool
    explanation: str


@dataclass(frozen=True, eq=False)
class LabReport:
    #: The full name, such as "normal/clt".
    sampler: str
    seed: int
    verdicts: tuple[Verdict, ...] = ()
    #: How many numbers the statistical tests saw. Each coordinate of a point counts as one.
    values: int = 0
    #: The time for one of them, or None if nothing could be drawn.
    nanoseconds: float | None = None
    notes: tuple[str, ...] = ()
    plots: tuple[Plot, ...] = field(default=(), repr=False)
    #: True when the check was cancelled, and so says nothing about the sampler.
    stopped: bool = False

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if not verdict.passed]

    @property
    def passed(self) -> bool:
        return not self.stopped and not self.failures

    @property
    def summary(self) -> str:
        if self.stopped:
            return f"The check of {self.sampler} was stopped before it reached a verdict."
        if self.passed:
            return f"{self.sampler} passed all {len(self.verdicts)} tests on {self.values:,} values."
        return f"{self.sampler} failed: {', '.join(verdict.test.lower() for verdict in self.failures)}."

    @property
    def table(self) -> Table:
        rows = tuple(
            (self.sampler, self.seed, each.test, "passed" if each.passed else "failed", each.explanation)
            for each in self.verdicts
        )
        return Table("tests", ("sampler", "seed", "test", "verdict", "explanation"), rows)

    def to_json(self) -> dict[str, Any]:
        return {
            "status": "stopped" if self.stopped else "finished",
            "sampler": self.sampler,
            "seed": self.seed,
            "passed": self.passed,
            "summary": self.summary,
            "values": self.values,
            "nanoseconds": strict(self.nanoseconds),
            "verdicts": [vars(verdict).copy() for verdict in self.verdicts],
            "notes": list(self.notes),
        }
