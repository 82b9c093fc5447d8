"""Buffon's needle: one of length L, dropped on lines 1 apart, crosses a line with probability 2L/pi."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcstudio import api
from mcstudio.stats.head import Head
from mcstudio.stats.intervals import proportion_estimate

BOARDS = 4
SHOWN_NEEDLES = 120


class Needle(api.Parameters):
    length: float = api.parameter(0.8, help="The needle's length; the lines are 1 apart.", gt=0, le=1)


class Drops(api.Tally):
    """Tallies merge field by field: the counts add, and the head keeps the first few rows."""

    needles: int
    crossings: int
    #: For each needle: x and y of its middle, x and y from there to its tip, and whether it crosses.
    first: Head


class Buffon(api.Estimator[Needle, None, Drops]):
    name = "buffon"
    title = "Buffon's needle"
    description = "Estimates pi from how often a dropped needle crosses the lines between floorboards."
    sample_noun = "needles"
    Parameters = Needle

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("uniform", "sphere")

    def schedule(self, state: None) -> api.Schedule:
        return api.Schedule(largest=1 << 17)

    def draw(self, state: None, batch: api.Batch) -> Drops:
        middles = BOARDS * batch.stream.uniform.draw(2 * batch.size).reshape(-1, 2)
        # A direction from the sphere sampler, since an angle would need the pi that is being estimated.
        tips = self.parameters.length / 2 * batch.stream.sphere.draw(batch.size, 2)
        crosses = np.floor(middles[:, 1] - tips[:, 1]) != np.floor(middles[:, 1] + tips[:, 1])
        shown = np.column_stack([column[:SHOWN_NEEDLES] for column in (middles, tips, crosses)])
        return Drops(batch.size, int(crosses.sum()), Head.of(shown, batch.start, SHOWN_NEEDLES))

    def findings(self, state: None, tally: Drops | None) -> api.Findings:
        assert tally is not None
        twice = 2 * self.parameters.length
        share = proportion_estimate("crossing", tally.crossings, tally.needles, reference=twice / math.pi)
        # Pi falls as the share rises, so the ends of the interval change places.
        value, low, high = (twice / end if end else math.inf for end in (share.value, share.high, share.low))
        pi = api.Estimate("pi", value, low, high, reference=math.pi, trusted=share.trusted, label="π")
        warnings = () if share.trusted else ("Too few needles have crossed or missed a line. Drop more.",)
        return api.Findings((pi, share.replace(label="Chance of crossing")), warnings=warnings)

    def answers(self, state: None, tally: Drops | None, findings: api.Findings) -> list[api.Answer]:
        assert tally is not None
        answer = api.answer_for(findings.estimates[0])
        crossed = f"{tally.crossings:,} of {tally.needles:,} needles crossed a line."
        return [answer.replace(detail=f"{crossed} {answer.detail}")]

    def plots(
        self, state: None, tally: Drops | None, findings: api.Findings, history: api.History
    ) -> list[api.Plot]:
        assert tally is not None
        rows, pi = tally.first.rows, findings.estimates[0]
        floor: tuple[api.Layer, ...] = (
            *(api.Rule(line) for line in range(BOARDS + 1)),
            _needles(rows[rows[:, 4] == 0], "misses", 0),
            _needles(rows[rows[:, 4] == 1], "crosses", 1),
        )
        return [
            api.Plot("The first needles", "along the boards", "across", floor, equal_aspect=True),
            api.convergence_plot(history, [pi], self.sample_noun),
            api.error_plot(history, pi, self.sample_noun),
        ]


def _needles(rows: api.Array, label: str, colour: int) -> api.Curve:
    """One curve for all of them: NaN lifts the pen between needles."""
    middles, tips = rows[:, :2], rows[:, 2:4]
    x, y = np.stack([middles - tips, middles + tips, middles * np.nan], axis=1).reshape(-1, 2).T
    return api.Curve(x, y, label, colour)


@api.hookimpl
def mcstudio_estimators() -> list[type[Buffon]]:
    return [Buffon]
