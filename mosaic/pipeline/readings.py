"""What is known of every source now, ready for analysis."""

from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Literal

from msgspec import structs

from mosaic.collector import Source
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.model import Reading, Service
from mosaic.pipeline._services import with_unknown_queues
from mosaic.pipeline.nodelist import read_node_list
from mosaic.pipeline.notes import Notes, read_notes
from mosaic.pipeline.roster import is_missed, still_missed, with_roster
from mosaic.store import Entry, Store
from mosaic.units import printable


def current_readings(config: Config, now: float, store: Store | None = None) -> list[Reading]:
    """A reading for each source, with missing machines and operators' notes. Without a store it writes nothing."""
    if store is None:
        with closing(Store(config, read_only=True)) as store:
            return current_readings(config, now, store)
    return readings_of(config, {source.name: store.latest(source, now) for source in config.sources}, now, store)


def readings_of(config: Config, entries: Mapping[str, Entry | None], now: float, store: Store) -> list[Reading]:
    """Return the same readings from entries that are at hand, by their sources' names."""
    expected = read_node_list(config.nodes) if config.nodes else {}
    notes, returned = Notes(), None
    with store.noting():
        notes = read_notes(config.state)
    if notes.offline:
        from mosaic._problems import read_seen

        with suppress(StoreError):  # it is among the problems
            returned = read_seen(config.state).returned

    def missed(service: Service) -> bool:
        return is_missed(service.name, service.seen or now, notes, config, now)

    readings, vanished = [], {}
    for source in config.sources:
        entry = entries[source.name]
        reading = _reading(config, source, entry, store, now)
        if entry and entry.picture:
            reading = structs.replace(reading, snapshot=with_unknown_queues(entry.picture.snapshot, missed))
            vanished[source.name] = still_missed(entry.picture, notes, config, now)
        readings.append(reading)
    return with_roster(config, readings, expected, vanished, notes, returned)


def troubles_of(store: Store) -> list[tuple[Literal["notes", "store"], str]]:
    """Return what the store could not read or write, for the list of problems."""
    return [("notes" if "notes.json" in line else "store", line) for line in store.problems]


def _reading(config: Config, source: Source, entry: Entry | None, store: Store, now: float) -> Reading:
    others = tuple(f"{other.name}: " for other in config.sources if other is not source)
    trouble = next(
        (line.removeprefix(f"{source.name}: ") for line in store.problems if not line.startswith(others)), ""
    )
    if entry is None:
        error = trouble or "has not been collected yet; run `mosaic collect`"
        return Reading(name=source.name, kind=source.kind, interval=config.interval_of(source), error=printable(error))
    outcome = entry.outcome
    overdue = now - outcome.attempted > config.stale_age(outcome.interval)
    reason = (overdue and trouble) or outcome.error
    return Reading(
        name=source.name,
        kind=source.kind,
        interval=float(source.interval or outcome.interval),
        snapshot=entry.picture.snapshot if entry.picture else None,
        collected=outcome.collected,
        error=printable(reason) if reason else None,
        seconds=outcome.seconds,
    )
