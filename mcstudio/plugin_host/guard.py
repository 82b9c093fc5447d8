"""Checks around a third party's sampler, so that its fault ends a run with its name."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from mcstudio.api.samplers import Sampler
from mcstudio.core.arrays import Array
from mcstudio.core.errors import RunError, blaming


def guarded(sampler: type[Sampler]) -> type[Sampler]:
    """A subclass whose `draw` and `fill` raise `RunError` rather than pass on anything unusable."""
    subject = f"The sampler {sampler.kind}/{sampler.name}"
    original: Any = sampler

    def call(method: Callable[..., Any], *arguments: Any) -> Any:
        with blaming(subject):
            return method(*arguments)

    def check(values: Array) -> None:
        if values.size == 0:
            return
        low, high = values.min(), values.max()
        if not (np.isfinite(low) and np.isfinite(high)):
            raise RunError(f"{subject} returned {'NaN' if np.isnan(low) else 'an infinite value'}.")
        if sampler.kind in ("uniform", "design") and not 0 <= low <= high < 1:
            raise RunError(f"{subject} returned {low if low < 0 else high}, which is outside [0, 1).")

    def __init__(self: Any, *arguments: Any) -> None:
        call(original.__init__, self, *arguments)

    def draw(self: Any, *shape: int) -> Array:
        values = call(np.asarray, call(original.draw, self, *shape))
        if values.dtype.kind not in "fiu":
            raise RunError(f"{subject} did not return an array of real numbers.")
        if values.shape != shape:
            raise RunError(f"{subject} returned shape {values.shape} when asked for {shape}.")
        check(values)
        return np.require(values, np.float64, ["C", "W"])

    def filling(method: Callable[..., None]) -> Callable[..., None]:
        def fill(*arguments: Any) -> None:
            call(method, *arguments)
            check(arguments[-1])

        return fill

    members = {
        "__init__": __init__,
        "draw": draw,
        "fill": filling(original.fill),
        "__module__": sampler.__module__,
    }
    if sampler.kind == "design":
        members["fill_columns"] = filling(original.fill_columns)
        members["sequence"] = lambda self, dimension: filling(call(original.sequence, self, dimension))
    return cast(type[Sampler], type(sampler.__name__, (sampler,), members))
