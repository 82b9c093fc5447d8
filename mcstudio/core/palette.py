"""The colours of every plot, on screen and in exported figures."""

from typing import NamedTuple


class Palette(NamedTuple):
    #: After Okabe and Ito's set, which stays distinct under the common kinds of colour blindness.
    series: tuple[str, ...]
    ink: str
    muted: str
    background: str
    #: Evenly spaced stops of the colour scales.
    sequential: tuple[str, ...]
    diverging: tuple[str, ...]
    signed: tuple[str, ...]
    faint: tuple[str, ...]

    def colour(self, colour: int | str) -> str:
        """The hex code of a layer's `colour`."""
        if isinstance(colour, str):
            return self.muted if colour == "muted" else self.ink
        return self.series[colour % len(self.series)]


_VIRIDIS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")

LIGHT = Palette(
    series=("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a6f00", "#5d5d66"),
    ink="#1f2430",
    muted="#8a93a3",
    background="#ffffff",
    sequential=_VIRIDIS,
    diverging=("#0b5a94", "#7db4d8", "#f5f5f5", "#eba46c", "#b34700"),
    signed=("#08519c", "#62a4d6", "#dddfe3", "#ee9a58", "#b33c00"),
    faint=("#ffffff", "#d5dfec", "#8fa6c4"),
)
DARK = Palette(
    series=("#56b4e9", "#f0883e", "#2fc79b", "#e095c0", "#f0e442", "#5c8dff", "#c9a227", "#c3c7cf"),
    ink="#e4e8ef",
    muted="#7d8799",
    background="#1f242d",
    sequential=("#6a3d9a", *_VIRIDIS[1:]),
    diverging=("#7cc4f2", "#2f6c96", "#2a2f38", "#a35a23", "#ffa764"),
    signed=("#8fd0fa", "#3d83b8", "#434a57", "#bd6a2b", "#ffb070"),
    faint=("#1f242d", "#344052", "#5b7091"),
)
