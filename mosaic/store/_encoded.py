"""Reading a stored picture without decoding its jobs, which as records take four times the memory."""

from typing import Annotated

from msgspec import Meta, Raw, structs

from mosaic import limits
from mosaic.model import Snapshot
from mosaic.store.entry import Picture, _decoded_as


class _Snapshot(Snapshot, frozen=True, kw_only=True):
    jobs: Annotated[tuple[Raw, ...], Meta(max_length=limits.JOBS)] = ()  # type: ignore[assignment]


class _Picture(Picture, frozen=True):
    snapshot: _Snapshot


def decode_but_jobs(data: bytes) -> tuple[Picture, tuple[Raw, ...]]:
    """Return the picture without its jobs, and each job as msgpack. Raises ValueError."""
    picture = _decoded_as(_Picture, data)
    snapshot = Snapshot(**{**structs.asdict(picture.snapshot), "jobs": ()})
    return Picture(snapshot, picture.vanished), picture.snapshot.jobs
