"""The numbers that steer `density`'s warm-up and its checks. No value of them would bias the draws."""

from typing import NamedTuple


class DensityTuning(NamedTuple):
    #: Enough for the spread of their means to give an interval, and for the kernels' loops to vectorise.
    chains: int = 128
    #: Scattered points that are tried before the density is taken to be zero: about a tenth of a second.
    most_tries: int = 1 << 21
    #: Ends the fitting of a peak whose covariance never settles.
    most_windows: int = 70
    #: A variable whose spread is this many times its spread given the others lies on an endless ridge.
    endless_ridge: float = 1e8
    #: Chains that get this far are taken to be following a density that never falls off.
    run_away: float = 1e60
    #: This share of the jumps is split equally among the peaks, since their masses are only rough.
    equal_share: float = 0.2
    #: The warm-up ends when chains vary between each other this much less than within themselves.
    warm_ratio: float = 0.2
    #: In sweeps: chains that are not warm after a slow window get a better proposal; the longest ends it.
    slow_window: int = 60
    longest_window: int = 2000
    #: That proposal adds so many components, which in more dimensions than these could not follow a curve.
    refitted_components: int = 16
    most_refitted: int = 6
    #: They are fitted to this power of the density, which reaches further into the tails.
    flattening: float = 0.3
    #: The highest R-hat allowed. Chains too short to reach it may have more, if the warm-up saw them mix.
    mixed: float = 1.01
    mixed_if_short: float = 1.05
    #: A mode with fewer visits than this has no reliable weight.
    fewest_visits: int = 20
    #: The draws must reach far enough out to cover this share of the variance along each axis.
    covered_variance: float = 0.98
    #: Allowed in comparing a tail's measured power with a whole number.
    slack: float = 0.02
    #: In logarithms: a negative value this far below the usual density is taken for a rounding error.
    negligible_negative: float = 25


TUNING = DensityTuning()
