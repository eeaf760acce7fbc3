"""What is kept of a source, and its stored form."""

import hashlib
import re
from typing import Annotated, NamedTuple, Protocol, TypeVar

import msgspec
import zstandard
from msgspec import Meta, Struct, structs

from mosaic import limits
from mosaic.model import Record, Snapshot
from mosaic.units import format_size

FORMAT = 1
"""Raised only for a change that older releases would misread. They pass over fields that are added at the end."""

_P = TypeVar("_P", bound="Picture")
_Moment = Annotated[float, Meta(ge=0, le=2e11)]
_Seconds = Annotated[float, Meta(ge=0, le=1e9)]
_Name = Annotated[str, Meta(max_length=1024)]


class Vanished(Record, frozen=True):
    """A machine that its source used to report."""

    name: _Name
    cores: Annotated[float, Meta(ge=0, le=limits.NODE_CORES)]
    partitions: Annotated[tuple[_Name, ...], Meta(max_length=1024)]
    gpu_models: Annotated[tuple[_Name, ...], Meta(max_length=limits.NODE_GPUS)]
    seen: _Moment


class Picture(Struct, frozen=True, gc=False):
    """A source's last good snapshot, with the nodes that it no longer reports. It is not an image."""

    snapshot: Snapshot
    vanished: Annotated[tuple[Vanished, ...], Meta(max_length=limits.HOSTLIST_NAMES)] = ()


class Outcome(Struct, frozen=True, kw_only=True):
    """How the last attempt went, and which picture was the last good one."""

    format: int = FORMAT
    name: _Name
    kind: _Name
    interval: _Seconds
    attempted: _Moment
    seconds: _Seconds
    error: Annotated[str, Meta(max_length=2000)] | None = None
    """Why it failed, or why the saved output that it read is out of date."""
    collected: _Moment | None = None
    """When the picture was taken, or the date of the saved output that it is made from."""
    digest: Annotated[str, Meta(pattern=r"\A([0-9a-f]{64})?\Z")] = ""
    """The SHA-256 of the packed picture; empty if there has never been one."""
    size: Annotated[int, Meta(ge=0, le=limits.SNAPSHOT_BYTES)] = 0
    content: Annotated[str, Meta(max_length=64)] = ""
    """A digest of that saved output; empty if the scheduler was asked."""


class Dating(NamedTuple):
    """The fields of an `Outcome` that saved output decides."""

    collected: float
    content: str
    error: str | None = None


class Entry(NamedTuple):
    outcome: Outcome
    packed: bytes = b""
    picture: Picture | None = None

    def under(self, later: Outcome) -> "Entry":
        """The same picture, as the last good one of a later attempt."""
        mine = self.outcome
        if not later.collected:
            later = structs.replace(later, collected=mine.collected, content=mine.content)
        return self._replace(outcome=structs.replace(later, digest=mine.digest, size=mine.size))


class Shelf(Protocol):
    """A place that keeps an outcome and a packed picture for each source. Failures are StoreErrors."""

    def outcome(self, name: str) -> Outcome | None:
        """None if nothing is kept under this name."""

    def read(self, name: str) -> tuple[Outcome, bytes] | None:
        """An outcome with the very picture that it names."""

    def write(self, outcome: Outcome, packed: bytes) -> None:
        """Replace both at once."""


class _Versioned(Struct):
    format: int


def parse_outcome(data: bytes) -> Outcome:
    """Raises ValueError."""
    try:
        if (found := msgspec.json.decode(data, type=_Versioned).format) == FORMAT:
            return msgspec.json.decode(data, type=Outcome)
    except (ValueError, RecursionError):
        raise ValueError("is damaged") from None
    raise ValueError(f"has format {found}, which needs another release of mosaic")


def encode(picture: Picture) -> bytes:
    """The picture as msgpack, to be given to `compress`. Raises ValueError."""
    try:
        data = msgspec.msgpack.encode(picture)
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None
    return _bounded(data)


def decode(data: bytes) -> Picture:
    """Raises ValueError for a value of the wrong type or out of its bounds."""
    return _decoded_as(Picture, data)


def _decoded_as(kind: type[_P], data: bytes) -> _P:
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def compress(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, threads=2).compress(data)


def decompress(packed: bytes) -> bytes:
    """Raises ValueError."""
    try:
        if not 0 <= zstandard.frame_content_size(packed) <= limits.SNAPSHOT_BYTES:
            raise ValueError(_TOO_LARGE)
        return zstandard.decompress(packed)
    except zstandard.ZstdError:
        raise ValueError("it cannot be decompressed") from None


def digest(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest() if packed else ""


def slug(name: str) -> str:
    """Any name as a file name or a part of a memcached key, distinct from that of any other."""
    plain = re.sub(r"[^a-z0-9_-]", "_", name)[:40]
    return plain if plain == name else f"{plain}.{digest(name.encode())[:12]}"


_TOO_LARGE = f"it is larger than the limit of {format_size(limits.SNAPSHOT_BYTES)}"


def _bounded(data: bytes) -> bytes:
    if len(data) > limits.SNAPSHOT_BYTES:
        raise ValueError(_TOO_LARGE)
    return data
