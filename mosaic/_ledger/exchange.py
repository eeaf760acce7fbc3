"""Copying a source's ledger through memcached, from the host that collects it to one that renders.

The collector's files are the original. It offers the days whose versions the renderer has not acknowledged, so
memcached may lose anything at any time, and the copy only falls behind.
"""

import time
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct, structs

from mosaic._ledger import merge
from mosaic._ledger.folder import SourceLedger, Status, version
from mosaic.errors import StoreError
from mosaic.store.entry import Outcome, Shelf, digest
from mosaic.units import format_count

T = TypeVar("T")

_OFFER_BYTES = 8 << 20
_UNASKED_BYTES = 1 << 20
"""Until a renderer on another host has answered, there may be none."""


class _Offer(Struct):
    format: Literal[1]
    status: Status
    versions: dict[int, str]
    """Of every day that the collector has."""
    days: dict[int, bytes]


class _Receipt(Struct):
    format: Literal[1]
    versions: dict[int, str]


def send(ledger: SourceLedger, shelf: Shelf) -> None:
    """Offer the status and the newest days that the renderer lacks. Raises StoreError."""
    receipt = _read(shelf, f"{ledger.name} (ledger receipt)", _Receipt)
    with ledger.changing() as status:
        files = ledger.days()
        versions = {day: version(path) for day, path in files.items()}
        days: dict[int, bytes] = {}
        room = _OFFER_BYTES if receipt else _UNASKED_BYTES
        for day in reversed(files):
            if not receipt or receipt.versions.get(day) != versions[day]:
                room -= files[day].stat().st_size
                if room < 0 and (days or not receipt):
                    break
                days[day] = files[day].read_bytes()
        offer = msgspec.msgpack.encode(_Offer(1, _shared(status, Status(name=status.name)), versions, days))
        status.exchanged = digest(offer)
    _write(shelf, f"{ledger.name} (ledger)", offer)


def receive(ledger: SourceLedger, shelf: Shelf, keep: float) -> None:
    """Merge what another host has offered, and tell it what this one has. Raises StoreError."""
    name, status = f"{ledger.name} (ledger)", ledger.status()
    outcome = shelf.outcome(name)
    if outcome and outcome.digest != status.exchanged and (offer := _read(shelf, name, _Offer)):
        for day, data in offer.days.items():
            with ledger.changing() as status:
                if (status.received or {}).get(day) != offer.versions.get(day):
                    merge.add_day(ledger, data)
                    status.received = {**(status.received or {}), day: offer.versions.get(day, "")}
        with ledger.changing() as status:
            _take_status(status, offer)
            status.exchanged = outcome.digest
            ledger.prune(keep, time.time())
    if status.received is not None:
        _write(shelf, f"{ledger.name} (ledger receipt)", msgspec.msgpack.encode(_Receipt(1, status.received)))


def _take_status(status: Status, offer: _Offer) -> None:
    since = min(filter(None, (status.since, offer.status.since)), default=None)
    _shared(offer.status, status)
    status.since = since
    status.received = {day: each for day, each in (status.received or {}).items() if day in offer.versions}
    if behind := sum(status.received.get(day) != each for day, each in offer.versions.items()):
        status.warnings = [*status.warnings, f"the ledger still waits for {format_count(behind, 'day')} from its host"]


def _shared(given: Status, into: Status) -> Status:
    """Copy the fields that are about the source, and not about one host's work."""
    for field in ("kind", "since", "through", "error", "warnings", "gaps", "lower_bound"):
        setattr(into, field, getattr(given, field))
    return into


def _read(shelf: Shelf, name: str, shape: type[T]) -> T | None:
    found = shelf.read(name)
    try:
        return msgspec.msgpack.decode(found[1], type=shape) if found else None
    except (ValueError, RecursionError):
        raise StoreError(f"{name}: its entry in memcached is damaged, or needs another release of mosaic") from None


def _write(shelf: Shelf, name: str, data: bytes) -> None:
    outcome = Outcome(name=name, kind="ledger", interval=0, attempted=time.time(), seconds=0)
    shelf.write(structs.replace(outcome, digest=digest(data), size=len(data)), data)
