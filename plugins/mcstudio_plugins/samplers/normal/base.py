"""What the normal samplers share."""

from typing import Any, ClassVar

from mcstudio.api import Array, NormalSampler, Parameters, Stream
from mcstudio_plugins.samplers.blockwise import BlockLoop, BlockTransform

#: Uniforms in a block: enough to hide a loop's start, and few enough for a tiny draw to stay cheap.
BLOCK = 1024


class BlockNormal(NormalSampler):
    """A normal sampler that transforms uniforms a block at a time."""

    transform: ClassVar[BlockLoop]
    takes: ClassVar[int] = BLOCK
    gives: ClassVar[int] = BLOCK

    def __init__(self, stream: Stream, parameters: Parameters) -> None:
        super().__init__(stream, parameters)
        self._values = BlockTransform(stream, type(self).transform, self.takes, self.gives, self.constants())

    def constants(self) -> Any:
        return None

    def fill(self, out: Array) -> None:
        self._values.fill(out)
