"""Making what a collector returns fit to be stored."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct, structs

from mosaic import limits
from mosaic.errors import SourceError
from mosaic.model import Job, Node, Snapshot
from mosaic.store.entry import Picture, compress, decode, encode
from mosaic.store.validation import validate

S = TypeVar("S", bound=Struct)

_TEXT_KEPT = 1000
_UNFIT = (ValueError, TypeError, OverflowError)


class _RawRecords(Struct):
    nodes: list[Raw]
    jobs: list[Raw]


class _RawPicture(Struct):
    snapshot: _RawRecords


def pack(picture: Picture) -> tuple[Picture, bytes]:
    """The picture, mended if need be so that it passes the checks that a reader makes, and its stored form."""
    try:
        if (packed := _packed_if_readable(picture)) is None:
            data = encode(Picture(_mended(picture.snapshot), picture.vanished))
            picture, packed = decode(data), compress(data)
        validate(picture)
        return picture, packed
    except ValueError as error:
        raise SourceError(f"its snapshot cannot be used: {error}; report this with `mosaic record`") from None


def _packed_if_readable(picture: Picture) -> bytes | None:
    """Return the stored form, if a reader could decode it. One record at a time is far quicker than a second copy."""
    snapshot = picture.snapshot
    try:
        decode(encode(Picture(structs.replace(snapshot, nodes=(), jobs=()), picture.vanished)))
        data = encode(picture)
        with ThreadPoolExecutor(1) as thread:
            packed = thread.submit(compress, data)
            records = msgspec.msgpack.decode(data, type=_RawPicture).snapshot
            for kind, raws in ((Node, records.nodes), (Job, records.jobs)):
                deque(map(msgspec.msgpack.Decoder(kind).decode, raws), maxlen=0)
    except (ValueError, RecursionError):
        return None
    return packed.result() if len(snapshot.nodes) <= limits.NODES and len(snapshot.jobs) <= limits.JOBS else None


def _mended(snapshot: Snapshot) -> Snapshot:
    """Replace impossible values with unknown or a default, and name the fields in a warning, to save the source."""
    mender = _Mender()
    snapshot = mender.record(snapshot)
    warning = f"impossible values were left out or cut short: {', '.join(sorted(mender.mended))}"
    return structs.replace(snapshot, warnings=(*snapshot.warnings, warning))


class _Mender:
    def __init__(self) -> None:
        self.mended: set[str] = set()
        self._decoders: dict[Any, msgspec.msgpack.Decoder[Any]] = {}
        self._fields: dict[type, tuple[structs.FieldInfo, ...]] = {}

    def record(self, record: S) -> S:
        cls = type(record)
        if self._fits(record, cls):
            return record
        if cls not in self._fields:
            self._fields[cls] = structs.fields(cls)
        changes = {
            field.name: self._field(value, field, cls.__name__.lower())
            for field in self._fields[cls]
            if not self._fits(value := getattr(record, field.name), field.type)
        }
        if isinstance(record, Job) and "efficiency" in changes:
            changes["basis"] = "unknown"
        return structs.replace(record, **changes)

    def _field(self, value: Any, field: structs.FieldInfo, owner: str) -> Any:
        if isinstance(value, tuple | list) and all(isinstance(each, Struct) for each in value):
            return tuple(map(self.record, value))
        self.mended.add(f"a {owner}'s {field.name}")
        candidates = (_cut(value), None, *(() if field.required else (field.default,)))
        return next((each for each in candidates if self._fits(each, field.type)), value)

    def _fits(self, value: object, kind: Any) -> bool:
        if kind not in self._decoders:
            self._decoders[kind] = msgspec.msgpack.Decoder(kind)
        try:
            self._decoders[kind].decode(msgspec.msgpack.encode(value))
        except _UNFIT:
            return False
        return True


def _cut(value: object) -> object:
    if isinstance(value, tuple | list):
        return tuple(map(_cut, value))
    return value[:_TEXT_KEPT].encode(errors="replace").decode() if isinstance(value, str) else value
