"""All that tracking needs of the previous snapshot: mostly columns, which pass quickly between processes."""

from collections.abc import Iterable, Sequence
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mosaic.analysis._peaks import PEAKS, Peaks
from mosaic.analysis.columns import Floats, many_numbers
from mosaic.model import Job, Snapshot

_FIGURES = ("started", "wall", *PEAKS)


class Earlier(NamedTuple):
    """The columns are aligned with its jobs."""

    ids: list[str]
    started: Floats
    wall: Floats
    watched: bytes
    peaks: Peaks
    samples: bytes

    @classmethod
    def of(cls, previous: Snapshot | None, batches: Iterable[Sequence[Job]] | None = None) -> "Earlier":
        """Take it from a snapshot, or from none. `batches` stand in for its jobs, and need not all be in memory."""
        previous = previous or Snapshot(time=None, nodes=())
        ids: list[str] = []
        with_members: dict[int, Job] = {}
        parts = [many_numbers((), *_FIGURES)]
        for jobs in [previous.jobs] if batches is None else batches:
            with_members.update(compress(enumerate(jobs, len(ids)), map(attrgetter("members"), jobs)))
            ids += map(attrgetter("id"), jobs)
            parts.append(many_numbers(jobs, *_FIGURES))
        figures = {name: np.concatenate([part[name] for part in parts]) for name in _FIGURES}
        devices = {node.name: node.gpus for node in previous.nodes if node.gpus}
        peaks = Peaks({peak: figures[peak] for peak in PEAKS}, with_members, devices)
        return cls(ids, figures["started"], figures["wall"], previous.watched, peaks, previous.samples)
