"""`mosaic node`: taking machines out and in, and forgetting those that have gone for good."""

import logging
import os
from collections.abc import Sequence
from contextlib import closing

from msgspec import Struct, structs

from mosaic.config import Config
from mosaic.errors import ConfigError, MosaicError
from mosaic.files import user_name
from mosaic.hosts import HostIndex, fold, natural_key
from mosaic.pipeline.nodelist import host_names, read_node_list
from mosaic.pipeline.notes import Note, Notes, change_notes, read_notes
from mosaic.pipeline.roster import is_missed, still_missed
from mosaic.store import Picture, Store
from mosaic.units import format_time, printable

log = logging.getLogger(__name__)

_LONGEST_REASON = 500


class Row(Struct, frozen=True):
    """A line of `mosaic node list`."""

    name: str
    state: str
    """"offline" or "vanished"."""
    since: str
    by: str = ""
    reason: str = ""


def take_offline(config: Config, hostlists: Sequence[str], reason: str, now: float) -> list[str]:
    names = _names(hostlists)
    if not 0 < len(reason := printable(reason).strip()) <= _LONGEST_REASON:
        raise ConfigError(f"--reason: give one of 1 to {_LONGEST_REASON} characters")
    note = Note(reason, printable(os.environ.get("SUDO_USER") or user_name(os.geteuid())), now)
    change_notes(config.state, lambda notes: _with(notes, _without(notes, names) | dict.fromkeys(names, note)))
    pictures = _pictures(config, now)
    known = [node.name for picture in pictures for node in picture.snapshot.nodes]
    known += [each.name for picture in pictures for each in picture.vanished]
    known += read_node_list(config.nodes) if config.nodes else ()
    if pictures and (strangers := _not_among(names, known)):
        log.warning("no source reports %s; the note shows once one does", fold(strangers))
    return names


def put_online(config: Config, hostlists: Sequence[str]) -> list[str]:
    names = _names(hostlists)
    unnoted = _not_among(names, list(read_notes(config.state).offline))
    change_notes(config.state, lambda notes: _with(notes, _without(notes, names)))
    if len(unnoted) == len(names):
        log.warning("there was no note on %s; `mosaic node list` shows the notes", fold(unnoted))
    return sorted(set(names) - set(unnoted))


def forget(config: Config, hostlists: Sequence[str], now: float) -> list[str]:
    """Stop missing these vanished machines, or the services on them; with no host list, all of them."""
    names = _names(hostlists)
    pictures = _pictures(config, now)
    seen = {each.name: each.seen for picture in pictures for each in picture.vanished} | _gone_services(pictures)
    others = set(_not_among(list(seen), names)) if names else set()
    chosen = {name: moment for name, moment in seen.items() if name not in others}
    if names and not chosen:
        raise MosaicError(f"{fold(names)}: not among the vanished machines, which `mosaic node list` shows")

    def change(notes: Notes) -> Notes:
        still_needed = {name: moment for name, moment in notes.forgotten.items() if now - moment < config.forget_after}
        return structs.replace(notes, forgotten=still_needed | chosen)

    change_notes(config.state, change)
    listed = set(chosen) - set(_not_among(list(chosen), list(read_node_list(config.nodes) if config.nodes else ())))
    if listed:
        log.warning("%s is still expected; take it out of %s", fold(listed), config.nodes)
    return list(chosen)


def listing(config: Config, now: float) -> list[Row]:
    notes, pictures = read_notes(config.state), _pictures(config, now)
    rows = [Row(name, "offline", format_time(note.time), note.by, note.reason) for name, note in notes.offline.items()]
    missed = {each.name: each for picture in pictures for each in still_missed(picture, notes, config, now)}
    reported = [node.name for picture in pictures for node in picture.snapshot.nodes] if missed else []
    rows += [Row(name, "vanished", format_time(missed[name].seen)) for name in _not_among(list(missed), reported)]
    gone = ((name, seen) for name, seen in _gone_services(pictures).items() if name not in missed)
    rows += [
        Row(name, "vanished", format_time(seen), reason="its daemon has gone")
        for name, seen in gone
        if is_missed(name, seen, notes, config, now)
    ]
    return sorted(rows, key=lambda row: (row.state, natural_key(row.name)))


def as_table(rows: Sequence[Row]) -> str:
    """With the machines that have all else in common folded into one line."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for row in rows:
        groups.setdefault((row.state, row.since, row.by, row.reason), []).append(row.name)
    lines = [("HOSTS", "STATE", "SINCE", "BY", "REASON"), *((fold(names), *rest) for rest, names in groups.items())]
    widths = [min(max(map(len, column)), 40) for column in zip(*lines, strict=True)]
    table = "\n".join(printable("  ".join(map(str.ljust, line, widths))).rstrip() for line in lines)
    return table if rows else "No machine has a note or has vanished."


def _names(hostlists: Sequence[str]) -> list[str]:
    try:
        return list(dict.fromkeys(host_names(",".join(hostlists)))) if hostlists else []
    except ValueError as error:
        raise ConfigError(f"{error}; write hosts like cn[01-08],gpu3") from None


def _pictures(config: Config, now: float) -> list[Picture]:
    with closing(Store(config, read_only=True)) as store:
        entries = [store.latest(source, now) for source in config.sources]
    return [entry.picture for entry in entries if entry and entry.picture]


def _gone_services(pictures: Sequence[Picture]) -> dict[str, float]:
    """Return when each was last seen, by its host."""
    return {each.name: each.seen for picture in pictures for each in picture.snapshot.services if each.seen}


def _not_among(names: Sequence[str], others: Sequence[str]) -> list[str]:
    index = HostIndex((name, True) for name in others)
    return [name for name in names if not index.find(name)]


def _without(notes: Notes, names: Sequence[str]) -> dict[str, Note]:
    return {name: notes.offline[name] for name in _not_among(list(notes.offline), names)}


def _with(notes: Notes, offline: dict[str, Note]) -> Notes:
    return structs.replace(notes, offline=offline)
