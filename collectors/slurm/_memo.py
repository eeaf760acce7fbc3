"""What one collection leaves for the next, besides the jobs themselves."""

from typing import Literal

import msgspec

from mosaic.model import Snapshot


class Memo(msgspec.Struct, frozen=True):
    format: Literal[1]
    failed: dict[str, float] = {}
    """The age of each job when sstat was last asked about it in vain, so that it goes to the back of the line."""
    covered: dict[str, list[str]] = {}
    """The nodes that a job's figure is of, where that is not all of them."""
    loaded: dict[str, float] = {}
    """The age of each allocation without steps when its nodes last had a load that may have been its own."""

    def packed(self) -> bytes:
        return msgspec.msgpack.encode(self) if self.failed or self.covered or self.loaded else b""


def recall(previous: Snapshot | None) -> Memo:
    """The last memo; an empty one if it is missing, damaged or of another format."""
    try:
        return msgspec.msgpack.decode(previous.memo if previous else b"", type=Memo)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return Memo(1)
