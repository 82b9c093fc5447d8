"""The numbers that steer `density`'s warm-up and its checks. No value of them would bias the draws."""

from typing import NamedTuple


class DensityTuning(NamedTuple):
    #: Enough for the spread of their means to give an interval, and for the kernels' loops to vectorise.
    chains: int = 128
    #: In operations: the survey in which a term's last peaks are sought, and the one that chains jump by.
    work_for_peaks: int = 1 << 19
    work_for_jumps: int = 1 << 23
    most_peaks: int = 256
    #: Ends the fitting of a peak whose covariance never settles.
    most_windows: int = 70
    #: A variable whose spread is this many times its spread given the others lies on an endless ridge.
    endless_ridge: float = 1e8
    #: Chains that get this many widths away are taken to be following a density that never falls off.
    run_away: float = 1e60
    #: This share of the jumps is split equally among the peaks, since their masses are only rough.
    equal_share: float = 0.2
    #: The warm-up ends when chains vary between each other this much less than within themselves.
    warm_ratio: float = 0.2
    #: In sweeps: chains that are not warm after a slow window also jump by a survey; the longest ends it.
    slow_window: int = 64
    longest_window: int = 2000
    #: In more dimensions than these, the boxes of a survey fit too loosely to jump by.
    most_surveyed: int = 6
    #: Slow chains keep only one sweep in several, until about so many draws are worth an independent one.
    kept_memory: float = 8
    longest_stride: int = 32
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
