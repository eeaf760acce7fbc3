"""All that tracking needs of the previous snapshot: mostly columns, which pass quickly between processes."""

from operator import attrgetter
from typing import Any, NamedTuple

from numpy.typing import NDArray

from mosaic.analysis._peaks import PEAKS, Peaks
from mosaic.analysis._sampling import watched_rows
from mosaic.analysis.columns import Floats, many_numbers
from mosaic.model import Snapshot


class Earlier(NamedTuple):
    """The columns are aligned with its jobs."""

    ids: list[str]
    started: Floats
    wall: Floats
    watched: NDArray[Any]
    peaks: Peaks
    samples: bytes

    @classmethod
    def of(cls, previous: Snapshot | None) -> "Earlier":
        """Take it from a snapshot, or from none."""
        previous = previous or Snapshot(time=None, nodes=())
        figures = many_numbers(previous.jobs, "started", "wall", *PEAKS)
        ids, peaks = list(map(attrgetter("id"), previous.jobs)), Peaks.of(previous, figures)
        return cls(ids, figures["started"], figures["wall"], watched_rows(previous), peaks, previous.samples)
