"""What one snapshot cannot tell, carried over from the one before: recent efficiency, peaks, and idle claims.

For each job, `Snapshot.samples` holds its last CPU reading and the mean efficiency of a few spans of time before it.
Spans are measured on the job's own clock (`Job.cpu_wall`), so a counter that arrives late lands where it belongs.
"""

import zlib
from collections.abc import Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from mosaic.analysis._earlier import Earlier
from mosaic.analysis._peaks import PEAKS
from mosaic.analysis._sampling import watch, watched_of, watched_rows
from mosaic.analysis.columns import Flags, Floats, Ints, many_columns, ratio
from mosaic.config.findings import FindingSettings
from mosaic.model import NO_JOB, Job, Snapshot

_Table = NDArray[Any]
_ROW = np.dtype(
    [
        ("clock", "<f4"),  # the job's age at its last reading
        ("cpu", "<f4"),  # its counter then; NaN if it has none
        ("mark", "u1"),
        ("best", "<f2"),  # its highest recent efficiency so far
        ("gpu_clock", "<f4"),  # its age when its GPUs were last seen at work; 0 if never
        ("open", "<f4", 2),  # the span that is still growing: its length in windows, and its efficiency
        ("closed", "<f2", (3, 2)),  # the spans before it, newest first
    ]
)
_FIGURES = ("started", "wall", "cpu", "cpu_wall", "efficiency", "cores", "cores_measured", "gpu_use", "caveats")
_FELL, _PAUSED = 1, 2
_SPAN = 0.3  # of a window
_LEAST_COVER = 0.125  # over less, whole-second counters that are polled now and then give mostly noise
_PATIENCE = 1800  # seconds; with stock settings a scheduler's counters may lag by 20 minutes


class _Samples(Struct, frozen=True, array_like=True):
    format: Literal[1]
    window: float
    rows: bytes
    checksum: int
    claims: dict[str, float | None]


class Recent(NamedTuple):
    """Columns that are aligned with a snapshot's jobs."""

    efficiency: Floats
    whole: Flags
    """Whether that figure covers the whole window."""
    best: Floats
    """The highest that the figure has been in this run."""
    gpu_worked: Floats
    """The job's age when its GPUs were last seen at work; NaN if they never were."""


def track(previous: Snapshot | Earlier | None, current: Snapshot, settings: FindingSettings) -> Snapshot:
    """The current snapshot, with samples and with the peaks of each job's run so far."""
    earlier = previous if isinstance(previous, Earlier) else Earlier.of(previous)
    window, jobs = max(float(settings.window), 1.0), current.jobs
    samples = _decoded(earlier.samples, len(earlier.ids))
    figures, labels = many_columns(jobs, (*_FIGURES, *PEAKS, *PEAKS.values()), ("state", "phase", "basis"))
    wall = figures["wall"]
    before = _same_runs(earlier, jobs, figures["started"], wall)
    kept = _rows(samples) if samples and samples.window == window else _blank(len(earlier.ids))
    rows = np.concatenate((_raw(kept), _raw(_blank(1))))[before].view(_ROW)
    working = labels["state"].where("running".__eq__) & ~labels["phase"].where(bool)
    rated = labels["basis"].where("rate".__eq__)
    usable = working & (rated | labels["basis"].where("measured".__eq__))
    seen = watched_rows(earlier.watched, len(earlier.ids))
    with np.errstate(all="ignore"):
        watched = watch(seen, current, figures, before, working, rated, max(window, _PATIENCE))
        _advance(rows, figures, window, working, usable)
        _forget_impossible(rows, current)
        rows["best"] = np.fmax(rows["best"], np.minimum(_mean(rows)[0], 1))
        rows["gpu_clock"] = np.where(figures["gpu_use"] >= settings.idle_gpu, wall, rows["gpu_clock"])
    packed = rows.tobytes()
    return structs.replace(
        current,
        jobs=earlier.peaks.jobs(jobs, figures, before, window),
        watched=watched,
        nodes=earlier.peaks.nodes(current.nodes, before),
        samples=msgspec.msgpack.encode(_Samples(1, window, packed, zlib.crc32(packed), _claims(samples, current))),
    )


def with_only(snapshot: Snapshot, kept: Sequence[int]) -> Snapshot:
    """Return the snapshot with only these of its jobs, and with all that was tracked of them."""
    samples = _load(snapshot)
    if samples:
        packed = _rows(samples)[list(kept)].tobytes()
        samples = structs.replace(samples, rows=packed, checksum=zlib.crc32(packed))
    return structs.replace(
        snapshot,
        jobs=tuple(snapshot.jobs[index] for index in kept),
        samples=msgspec.msgpack.encode(samples) if samples else b"",
        watched=watched_of(snapshot, kept),
    )


def recent(snapshot: Snapshot) -> Recent:
    """What the samples say of each job."""
    samples = _load(snapshot)
    rows = _rows(samples) if samples else _blank(len(snapshot.jobs))
    with np.errstate(all="ignore"):
        efficiency, cover = _mean(rows)
        worked = rows["gpu_clock"].astype(np.float64)
        return Recent(
            efficiency, cover >= 3 * _SPAN - 0.01, rows["best"].astype(np.float64), np.where(worked > 0, worked, np.nan)
        )


def recent_efficiency(snapshot: Snapshot) -> Floats:
    """Each job's efficiency over about the last window; NaN where it is unknown."""
    return recent(snapshot).efficiency


def claim_ages(snapshot: Snapshot) -> dict[str, float]:
    """For how long each node has had cores claimed with no job, where the beginning was seen."""
    samples, now = _load(snapshot), snapshot.time
    if samples is None or now is None:
        return {}
    return {name: now - since for name, since in samples.claims.items() if since is not None and since <= now}


def _load(snapshot: Snapshot) -> _Samples | None:
    return _decoded(snapshot.samples, len(snapshot.jobs))


def _decoded(data: bytes, jobs: int) -> _Samples | None:
    try:
        samples = msgspec.msgpack.decode(data, type=_Samples)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    whole = len(samples.rows) == jobs * _ROW.itemsize and zlib.crc32(samples.rows) == samples.checksum
    return samples if whole else None


def _rows(samples: _Samples) -> _Table:
    return np.frombuffer(samples.rows, _ROW)


def _raw(rows: _Table) -> _Table:
    """NumPy copies opaque rows faster than rows with fields."""
    return rows.view(f"V{_ROW.itemsize}")


def _blank(count: int) -> _Table:
    rows = np.zeros(count, _ROW)
    rows["cpu"] = np.nan
    return rows


def _same_runs(earlier: Earlier, jobs: Sequence[Job], started: Floats, wall: Floats) -> Ints:
    """For each job, its index among the earlier ones; -1 if it is new or has restarted."""
    index = dict(zip(earlier.ids, range(len(earlier.ids)), strict=True))
    before = np.fromiter(map(index.get, map(attrgetter("id"), jobs), repeat(-1)), np.int64, len(jobs))
    was_started, was_wall = (np.append(column, np.nan)[before] for column in (earlier.started, earlier.wall))
    undated = np.isnan(started) | np.isnan(was_started)
    restarted = (np.abs(started - was_started) > 1) | (undated & ~((wall >= was_wall) & (wall > 0)))
    return np.where(restarted, -1, before)


def _advance(rows: _Table, figures: dict[str, Floats], window: float, running: Flags, usable: Flags) -> None:
    """Take each job's new reading into its row."""
    wall, patience = figures["wall"], max(window, _PATIENCE)
    cpu, clock = (figures[field].astype(np.float32) for field in ("cpu", "cpu_wall"))
    cores = np.fmin(figures["cores"], figures["cores_measured"])
    counted = usable & (cpu >= 0) & (clock > rows["clock"]) & (cores > 0)

    # A run's counter starts at zero, so a young job needs no earlier reading.
    young = counted & np.isnan(rows["cpu"]) & (clock <= window) & (rows["mark"] != _PAUSED)
    _clear(rows, young)
    rows["clock"][young] = rows["cpu"][young] = 0
    seconds = (clock - rows["clock"]).astype(np.float64)
    efficiency = (cpu - rows["cpu"]) / seconds / cores
    # A counter falls when a pilot's payload ends, and leaps back if a step was only missing for a moment.
    fell = efficiency < 0
    rebound = (rows["mark"] == _FELL) & (efficiency > 1.2)
    step = counted & (efficiency >= 0) & ~rebound

    # A rate stands for the time since the last reading, unless a counter is merely late.
    since = wall - rows["clock"]
    rated = usable & np.isnan(cpu) & (since > np.where(np.isnan(rows["cpu"]), 0, patience))
    if rated.any():
        _clear(rows, rated & (since > 4 * patience))
        seconds = np.where(rated, np.where(rows["open"][:, 0] == 0, window * _LEAST_COVER, since), seconds)
        efficiency = np.where(rated, figures["efficiency"], efficiency)
        step |= rated & (efficiency >= 0)

    _add(rows, step, seconds / window, efficiency)
    moved = counted | rated | ~running
    rows["clock"] = np.where(moved, np.nan_to_num(np.where(counted, clock, wall)), rows["clock"])
    rows["cpu"] = np.where(moved, np.where(counted, cpu, np.nan), rows["cpu"])
    rows["mark"] = np.select([~running, moved], [_PAUSED, _FELL * fell], rows["mark"])
    _clear(rows, ~running | (step & (seconds > 4 * patience)) | (wall - rows["clock"] > patience))


def _add(rows: _Table, which: Flags, length: Floats, efficiency: Floats) -> None:
    span, closed = rows["open"], rows["closed"]
    full = np.flatnonzero(which & (span[:, 0] >= _SPAN))
    closed[full, 1:] = closed[full, :-1]
    closed[full, 0] = np.minimum(span[full], (1, 60_000))  # within a float16
    span[full] = 0
    total = span[:, 0] + length
    span[:, 1] = np.where(which, (span[:, 0] * span[:, 1] + length * efficiency) / total, span[:, 1])
    span[:, 0] = np.where(which, total, span[:, 0])


def _clear(rows: _Table, which: Flags) -> None:
    rows["open"][which] = rows["closed"][which] = 0


def _mean(rows: _Table) -> tuple[Floats, Floats]:
    """The efficiency over the newest window's worth of spans, and the share of the window that they cover."""
    work, cover = np.zeros(len(rows)), np.zeros(len(rows))
    for span in (rows["open"], *rows["closed"].transpose(1, 0, 2)):
        length = np.clip(span[:, 0].astype(np.float64), 0, 1 - cover)
        work += length * span[:, 1]
        cover += length
    efficiency = ratio(work, cover).round(4)
    return np.where((cover >= _LEAST_COVER) & (efficiency >= 0) & np.isfinite(efficiency), efficiency, np.nan), cover


def _forget_impossible(rows: _Table, snapshot: Snapshot) -> None:
    """Drop the spans of jobs whose counters leapt by far more than their nodes can deliver."""
    high = np.flatnonzero(rows["open"][:, 1] > 3).tolist()
    nodes = {node.name: node for node in snapshot.nodes} if high else {}
    impossible = np.zeros(len(rows), bool)
    for row, efficiency in zip(high, rows["open"][high, 1].tolist(), strict=True):
        job = snapshot.jobs[row]
        room = sum(nodes[name].cores for name in job.nodes if name in nodes)
        impossible[row] = efficiency * job.cores > 3 * max(room, job.cores)
    _clear(rows, impossible)


def _claims(samples: _Samples | None, snapshot: Snapshot) -> dict[str, float | None]:
    """Since when each node has had cores claimed with no job; None if it had them when it was first seen."""
    names = (node.name for node in snapshot.nodes for run in node.runs if run.state == "claimed" and run.job == NO_JOB)
    return {name: samples.claims.get(name, snapshot.time) if samples else None for name in names}
