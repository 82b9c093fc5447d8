"""What the normal samplers share."""

from typing import Any, ClassVar

from mcstudio.api import Array, NormalSampler, Parameters, Stream
from mcstudio_plugins.samplers.feed import Feed, Pump

#: Uniforms in a step: enough to hide a loop's start, and few enough for a tiny draw to stay cheap.
BLOCK = 1024


class FedNormal(NormalSampler):
    """A normal sampler that is one step."""

    pump: ClassVar[Pump]
    takes: ClassVar[int] = BLOCK
    gives: ClassVar[int] = BLOCK

    def __init__(self, stream: Stream, parameters: Parameters) -> None:
        super().__init__(stream, parameters)
        self._feed = Feed(stream, type(self).pump, self.takes, self.gives, self.constants())

    def constants(self) -> Any:
        return None

    def fill(self, out: Array) -> None:
        self._feed.fill(out)
