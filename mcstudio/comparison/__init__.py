"""Runs a study many times under each of several settings, and measures how well each does."""

from mcstudio.comparison.plan import MAX_COMBINATIONS, MAX_REPEATS, Settings
from mcstudio.comparison.result import Comparison
from mcstudio.comparison.running import compare
from mcstudio.formula.distributions.calls import split_values

__all__ = ["MAX_COMBINATIONS", "MAX_REPEATS", "Comparison", "Settings", "compare", "split_values"]
