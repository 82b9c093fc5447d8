"""The box that a formula's variables live in, for the estimators that must first find their way in it."""

from collections.abc import Iterable, Mapping

import numpy as np

from mcstudio.api import Array, InputError, Stream

#: Stands in for an infinite bound. Its square is still far from overflow.
FAR = 1e100


class Box:
    def __init__(self, bounds: Mapping[str, tuple[float, float]], used: Iterable[str], most: int) -> None:
        """`used` are the formulas' variables, and `most` is the limit on the dimension."""
        if missing := [name for name in dict.fromkeys(used) if name not in bounds]:
            message = f"Give bounds for {', '.join(missing)}, such as {missing[0]} = [-10, 10]."
            raise InputError(message, "bounds")
        if not 1 <= len(bounds) <= most:
            raise InputError(f"There must be from 1 to {most} variables, not {len(bounds)}.", "bounds")
        for name, (low, high) in bounds.items():
            if not max(low, -FAR) < min(high, FAR):
                message = (
                    f"The lower bound must be below the upper one, and both within ±{FAR:g} or infinite."
                )
                raise InputError(message, f"bounds.{name}")
        self.names = tuple(bounds)
        self.dimension = len(bounds)
        ends = np.clip(np.array(list(bounds.values()), dtype=float), -FAR, FAR)
        self.low, self.high = ends[:, 0].copy(), ends[:, 1].copy()
        self.open_below, self.open_above = self.low == -FAR, self.high == FAR
        self.finite = ~(self.open_below | self.open_above)
        #: The middle of a finite range, the end of a half-line, or zero.
        self.anchor: Array = np.where(
            self.open_below,
            np.where(self.open_above, 0.0, self.high),
            np.where(self.open_above, self.low, (self.low + self.high) / 2),
        )

    def scatter(self, stream: Stream, count: int, decades: tuple[float, float] = (-1, 4)) -> Array:
        """Points, one to a column: uniform in a finite range, and of many sizes in an infinite one."""
        shares = stream.uniform.draw(self.dimension * count).reshape(self.dimension, count)
        points: Array = self.low[:, None] + (self.high - self.low)[:, None] * shares
        if not self.finite.all():
            sizes = 10 ** (decades[0] + (decades[1] - decades[0]) * stream.uniform.draw(count))
            offsets = (shares * self.open_above[:, None] - (1 - shares) * self.open_below[:, None]) * sizes
            points = np.where(self.finite[:, None], points, self.anchor[:, None] + offsets)
        return points

    def describe(self, point: Array) -> str:
        return ", ".join(f"{name} = {value:.6g}" for name, value in zip(self.names, point, strict=True))
