"""The fields of jobs that every render reads, taken in one pass."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from mosaic.analysis.columns import Floats, Labels, _all_columns
from mosaic.model import Job

_NUMBERS = (
    *("cores", "cores_measured", "wall", "cpu", "cpu_wall", "efficiency", "backfill", "count"),
    *("memory", "memory_limit", "resident", "resident_peak", "gpus", "gpu_use"),
    *("request", "caveats", "seconds_measured", "samples", "gpus_measured", "gpu_share", "other_device", "limit"),
)
_TEXTS = ("state", "basis", "user", "group", "type", "queue", "batch", "alias", "phase", "name", "gpu_model")
_OTHERS = ("id", "nodes", "members")


class JobFields(NamedTuple):
    """Columns by the names of their fields."""

    numbers: dict[str, Floats]
    texts: dict[str, Labels]
    others: dict[str, list[Any]]

    @classmethod
    def of(cls, jobs: Sequence[Job]) -> "JobFields":
        """Take them from records."""
        return cls(*_all_columns(jobs, _NUMBERS, _TEXTS, _OTHERS))

    @classmethod
    def joined(cls, parts: Sequence["JobFields"]) -> "JobFields":
        """Put the rows of one or more parts after each other."""
        if len(parts := [part for part in parts if part.others["id"]] or parts[:1]) == 1:
            return parts[0]
        return cls(
            {name: np.concatenate([part.numbers[name] for part in parts]) for name in _NUMBERS},
            {name: _joined_labels([part.texts[name] for part in parts]) for name in _TEXTS},
            {name: list(chain(*(part.others[name] for part in parts))) for name in _OTHERS},
        )


def _joined_labels(parts: Sequence[Labels]) -> Labels:
    every = Labels.of(chain(*(part.names for part in parts)))
    firsts = np.cumsum([0, *(len(part.names) for part in parts)])
    codes = np.concatenate([part.codes + first for part, first in zip(parts, firsts, strict=False)])
    return Labels(every.names, every.codes[codes])
