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
    #: The points that try out a plan: enough for a rough interval and tail index.
    trial_points: int = 8192
    #: A term whose mean is at least this share of its upper bound hides nothing from even points.
    broad: float = 1 / 64
    #: The points that stand for a part when a plan is checked.
    part_points: int = 512
    #: The points from which the formula's rounding is judged.
    rounding_points: int = 256
    #: A share of the integral that is too small to need a channel. It is allowed for in the interval.
    negligible: float = 1e-10
    #: A part needs no channel if one of the first few gives its scores a mean square of this, relatively.
    served: float = 2
    compared_channels: int = 8
    #: A shape fills its box if even points give a mean square of at most this.
    filled: float = 16
    #: This share of the points is spread equally over the channels, or over a survey's boxes.
    defensive_share: float = 0.03
    #: The iterations that balance the channels' shares.
    share_rounds: int = 12
    #: VEGAS must cut the trial's error by this factor: its points cost more, and even ones gain less with n.
    vegas_handicap: float = 2.5
    #: Hit-or-miss's box is this much higher than the trial saw, so that the curve seldom leaves it.
    headroom: float = 1.05


TUNING = IntegralTuning()
