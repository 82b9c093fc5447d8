"""The numbers that steer `integral`'s pilot. No value of them would bias the estimate."""

from typing import NamedTuple


class IntegralTuning(NamedTuple):
    #: A round of VEGAS has about this many points for each axis, since every axis's noise adds to the error.
    points_per_axis: int = 400
    #: But no fewer than fill each bin well.
    fewest_points: int = 4096
    #: Weights are flattened until this share of a round's points count, so that a few cannot decide it.
    effective_share: float = 1 / 16
    #: This share of the points stays evenly spread, so that a thin or faint part keeps some.
    even_share: float = 0.08
    #: Training goes on while a round leaves less than this share of the variance: later gains are small.
    worthwhile: float = 0.7
    #: Rounds that are spent on a long tail of weights, whose variance cannot show whether they helped.
    patience: int = 10
    #: Ends training that never settles, as for a divergent integral.
    most_rounds: int = 60
    #: In coordinates: the most in one probe, which bounds memory, and in the whole pilot, which bounds time.
    largest_probe: int = 1 << 22
    budget: int = 1 << 26
    #: How far bins may shrink or grow. A divergent integral would draw them on to the limits of floats.
    most_zoom: float = 1e70
    #: An end bin reaches further than its knots suggest: falling short costs more, and hides a divergence.
    overreach: float = 1.3
    #: Fewer points than this were met by luck: they neither train a grid nor show that it covers them.
    fewest_hits: int = 8
    #: The points that look again once a part has proved elusive: they meet a few millionths of the whole.
    search_points: int = 1 << 21
    #: In terms times the square of the dimension: about a second of climbing to peaks.
    most_climbing: int = 30_000
    #: The points that try out a plan: enough for a rough interval and tail index.
    trial_points: int = 8192
    #: The coordinates spent on checking that a grid covers the whole: a millisecond or two.
    checked_coordinates: int = 1 << 18
    #: The check goes on through the run, with one point for this many, which costs a few percent.
    points_per_check: int = 64
    #: A point is not covered if the grid would give it this many times any weight that the run has met.
    uncovered_factor: float = 8
    #: A grid that has turned away from this share of the integral is mixed with one that is trained there.
    tolerated_miss: float = 1e-3
    #: The most grids in such a mixture: each takes bins from the others.
    most_parts: int = 4
    #: VEGAS must cut the trial's error by this factor: its points cost more, and even ones gain less with n.
    vegas_handicap: float = 2.5
    #: Hit-or-miss's box is this much higher than the trial saw, so that the curve seldom leaves it.
    headroom: float = 1.05


TUNING = IntegralTuning()
