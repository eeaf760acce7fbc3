"""Making what a collector returns fit to be stored."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct, structs

from mosaic import limits
from mosaic.errors import SourceError
from mosaic.model import Job, Snapshot
from mosaic.store.entry import Picture, compress, decode, encode
from mosaic.store.validation import validate

S = TypeVar("S", bound=Struct)

_BATCH = 200
_TEXT_KEPT = 1000
_UNFIT = (ValueError, TypeError, OverflowError)


def pack(picture: Picture) -> tuple[Picture, bytes]:
    """The picture, mended if need be so that it passes the checks that a reader makes, and its stored form."""
    try:
        if not _decodes(picture):
            picture = decode(encode(Picture(_mended(picture.snapshot), picture.vanished)))
        validate(picture)
        return picture, compress(encode(picture))
    except ValueError as error:
        raise SourceError(f"its snapshot cannot be used: {error}; report this with `mosaic record`") from None


def _decodes(picture: Picture) -> bool:
    """Tried on a few records at a time, which is far quicker than to build a second copy of them all."""
    snapshot = picture.snapshot
    nodes, jobs = snapshot.nodes, snapshot.jobs
    try:
        decode(encode(Picture(structs.replace(snapshot, nodes=(), jobs=()), picture.vanished)))
        for start in range(0, max(len(nodes), len(jobs)), _BATCH):
            some = slice(start, start + _BATCH)
            decode(encode(Picture(Snapshot(time=None, nodes=nodes[some], jobs=jobs[some]))))
    except ValueError:
        return False
    return len(nodes) <= limits.NODES and len(jobs) <= limits.JOBS


def _mended(snapshot: Snapshot) -> Snapshot:
    """One job with a negative age must not cost the whole source."""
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
