"""The jobs' caveats and requests, as columns."""

from collections.abc import Sequence, Sized
from typing import Literal

import numpy as np

from mosaic.analysis.columns import Flags, Floats, Ints, numbers
from mosaic.model import UNLISTED, Caveat, Proof, Request

Figure = Literal["cpu", "memory", "gpu"]


class Caveats:
    """What each job's figures prove."""

    def __init__(self, sets: Sequence[tuple[Caveat, ...]], index: Ints) -> None:
        self.sets = [*sets, ()]
        """The last is that of the jobs whose index is `UNLISTED`."""
        self.index = index

    def where(self, figure: Figure, *proofs: Proof) -> Flags:
        """Return which jobs have one of these caveats on that figure."""
        found = [any(each.figure == figure and each.proof in proofs for each in caveats) for caveats in self.sets]
        return np.array(found, bool)[self.index]


class Requests:
    """How each job was asked for. A job without a request has NaN and False."""

    def __init__(self, records: Sequence[Request], index: Ints) -> None:
        self.records = [*records, Request()]
        self.index = index
        self.known: Flags = index != UNLISTED
        self.cores: Floats = numbers(self.records, "cores")[index]
        self.memory: Floats = numbers(self.records, "memory")[index]
        self.whole_nodes: Flags = (numbers(self.records, "whole_nodes") > 0)[index]
        self.fixed: Flags = (numbers(self.records, "fixed") > 0)[index]


def renumbered(index: Floats, source: Ints, lists: Sequence[Sized]) -> Ints:
    """Turn indexes into each source's own list into indexes into all those lists, joined."""
    first = np.cumsum([0, *map(len, lists)])[source]
    return np.where(index == UNLISTED, UNLISTED, index + first).astype(np.int64)
