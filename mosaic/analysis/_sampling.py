"""How long each job's sampled figures have been watched, and the mean of its CPU samples.

A sample tells nothing of the time before it, so blame and cost cover only what was watched. `Snapshot.watched` has a
row for each job that has had such a figure.
"""

import zlib
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from mosaic.analysis._proofs import Caveats
from mosaic.analysis.columns import Flags, Floats, Ints, ratio
from mosaic.model import Job, Member, Snapshot

SAMPLE_SECONDS = 15
"""What one sample is taken to cover."""

_ROW = np.dtype(
    [
        ("job", "<u4"),
        ("clock", "<f4", 3),  # the job's age at its last sample of CPU, memory and GPU use
        ("seconds", "<f4", 3),  # for how long each has been watched
        ("count", "<u4"),  # of CPU samples
        ("total", "<f8"),  # their sum
        ("lowest", "<f4"),
        ("highest", "<f4"),
    ]
)


class _Stored(Struct, frozen=True, array_like=True):
    format: Literal[1]
    jobs: int
    rows: bytes
    checksum: int


class Watched(NamedTuple):
    """Columns that are aligned with a snapshot's jobs. They are 0, and the means NaN, where nothing was sampled."""

    cpu_seconds: Floats
    memory_seconds: Floats
    gpu_seconds: Floats
    cpu_samples: Floats
    cpu_mean: Floats
    cpu_mean_but_lowest: Floats
    """Without its lowest sample, which may be of a pause. The next is without its highest, which may be of a burst."""
    cpu_mean_but_highest: Floats


def watched(snapshot: Snapshot) -> Watched:
    """Return what has been seen of each job's sampled figures."""
    if not snapshot.watched:
        return Watched(*[np.zeros(len(snapshot.jobs))] * 4, *[np.full(len(snapshot.jobs), np.nan)] * 3)
    rows = watched_rows(snapshot.watched, len(snapshot.jobs))
    seconds, count = rows["seconds"].astype(np.float64), rows["count"].astype(np.float64)
    but_lowest, but_highest = (ratio(rows["total"] - rows[odd], count - 1).round(6) for odd in ("lowest", "highest"))
    mean = ratio(rows["total"], count)
    return Watched(seconds[:, 0], seconds[:, 1], seconds[:, 2], count, mean, but_lowest, but_highest)


def watch(
    earlier: NDArray[Any],
    current: Snapshot,
    columns: dict[str, Floats],
    before: Ints,
    working: Flags,
    rated: Flags,
    gap: float,
) -> bytes:
    """Add the current samples to the earlier `watched_rows`, and return the new `Snapshot.watched`.

    `before` has each job's index in those rows, or -1. A sample stands for at most `gap` seconds before it.
    """
    caveats = Caveats(current.caveats, columns["caveats"].astype(np.int64))
    rated = rated | caveats.where("cpu", "sample")
    sampled = np.stack((rated, caveats.where("memory", "sample"), caveats.where("gpu", "sample")), axis=1)
    earlier = np.append(earlier, np.zeros(1, _ROW))
    kept = np.flatnonzero(working & (sampled.any(axis=1) | earlier["seconds"][before].any(axis=1)))
    if not len(kept):
        return b""
    rows = earlier[before[kept]]
    figures = np.stack([columns[field][kept] for field in ("efficiency", "resident", "gpu_use")], axis=1)
    wall = columns["wall"][kept].astype(np.float32)[:, None]
    new = sampled[kept] & (figures >= 0) & (wall > rows["clock"])
    covered = np.minimum(wall - rows["clock"], np.where(rows["seconds"] > 0, gap, SAMPLE_SECONDS))
    rows["job"] = kept
    rows["seconds"] += np.where(new, covered, 0)
    rows["clock"] = np.where(new, wall, rows["clock"])
    rate = np.where(new[:, 0], figures[:, 0], np.nan)
    rows["lowest"] = np.fmin(np.where(rows["count"] > 0, rows["lowest"], np.inf), rate)
    rows["highest"] = np.fmax(rows["highest"], rate)
    rows["count"] += new[:, 0]
    rows["total"] += np.nan_to_num(rate)
    return _packed(rows, len(before))


def watched_of(snapshot: Snapshot, kept: Sequence[int]) -> bytes:
    """Return `Snapshot.watched` for a snapshot that has only these of the jobs."""
    rows = watched_rows(snapshot.watched, len(snapshot.jobs))[list(kept)]
    rows["job"] = np.arange(len(rows))
    return _packed(rows[rows["seconds"].any(axis=1)], len(rows))


def tracked_members(job: Job, old: Job, window: float) -> tuple[Member, ...]:
    """Return the job's members with their peaks of memory, and with their CPU use averaged over about a window."""
    olds = {member.name: member for member in old.members}
    weight = min(max(((job.wall or 0) - (old.wall or 0)) / window, 0), 1)
    return tuple(_tracked(member, olds.get(member.name, member), weight) for member in job.members)


def _tracked(member: Member, old: Member, weight: float) -> Member:
    now, mean = member.cores_used, old.cores_recent
    if now is not None:
        mean = now if mean is None else round(mean + weight * (now - mean), 4)
    peaks: Sequence[int | None] = (member.resident, member.resident_peak, old.resident_peak)
    peak = max((each for each in peaks if each is not None), default=None)
    return structs.replace(member, resident_peak=peak, cores_recent=mean)


def _packed(rows: NDArray[Any], jobs: int) -> bytes:
    packed = rows.tobytes()
    return msgspec.msgpack.encode(_Stored(1, jobs, packed, zlib.crc32(packed)))


def watched_rows(packed: bytes, jobs: int) -> NDArray[Any]:
    """Return a row for every job from `Snapshot.watched`. Unreadable ones are blank, so watching starts again."""
    rows = np.zeros(jobs, _ROW)
    try:
        stored = msgspec.msgpack.decode(packed, type=_Stored)
        if stored.jobs == len(rows) and zlib.crc32(stored.rows) == stored.checksum:
            kept = np.frombuffer(stored.rows, _ROW)
            rows[kept["job"]] = kept
    except (ValueError, IndexError, RecursionError):
        pass
    return rows
