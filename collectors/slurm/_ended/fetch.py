"""Fetching what has ended, in two passes: a list of the records, then those that are new, with all their steps.

One query would not do, as a window also drops the steps that ended before it. Records arrive late and change, so the
list goes back some hours, and a checksum for every five minutes of it shows which part must be read again.
"""

import time
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec
from msgspec import Struct

from mosaic.collector import Deadline, Document, Gap
from mosaic.units import format_count, format_duration

from .._settings import SlurmSource
from .accounting import Accounting, Key, Sacct, TooWideError
from .parse import Log

_DAY = 86400
_SLOT = 300
_YOUNG = 600
"""A job ends before its steps report, and on 22.05 before its name does. So it is read again until it is this old."""
_OVERLAP = _DAY // 2
_OVERLAP_RECORDS = 3000
"""On a busy cluster, the list goes back less far."""
_LONGEST_DOUBT = 7 * _DAY
_WIDEST = 8 * _DAY
_ENOUGH = 10_000
"""The records that one fetch aims at."""
_MOST_LISTS = 32
_LONG_BACKLOG = 1000


class _Cursor(Struct, omit_defaults=True):
    first: int
    """The ledger was not asked for anything earlier."""
    start: int
    """Where the next list begins."""
    span: int = _DAY
    widest: int = _WIDEST
    """The widest window that has not been refused."""
    behind: bool = False
    doubt: int | None = None
    """Where to go back to, once the controller has no messages left for the database."""
    bare: int | None = None
    """Since when no record has been found, in a time that has been purged."""
    sees_others: bool = False
    read: dict[int, tuple[int, int]] = {}
    """The count and checksum of the records that have been read for good, by the slot in which they ended."""


class _Slot(NamedTuple):
    start: int
    keys: list[Key]

    @property
    def summary(self) -> tuple[int, int]:
        return len(self.keys), zlib.crc32(msgspec.json.encode(sorted(self.keys)))


def fetch(settings: SlurmSource, cursor: str, since: float, deadline: Deadline) -> list[Document]:
    """Return the next records and a log with the new cursor. It begins no query after a third of the deadline."""
    budget, now = Deadline(deadline.left() / 3), int(time.time())
    if settings.url and not settings.sstat:
        from .rest import Slurmdb

        return ask(Slurmdb(settings, deadline), cursor, since, budget, now)
    return ask(Sacct(settings, deadline), cursor, since, budget, now)


def ask(accounting: Accounting, stored: str, since: float, budget: Deadline, now: int) -> list[Document]:
    """Do one fetch. Once the budget is spent it begins nothing more, but it always gets somewhere."""
    cursor, backlog = _restored(stored, since, now), accounting.backlog()
    if cursor.doubt is not None and backlog == 0 and not cursor.behind:
        cursor.start, cursor.doubt = min(cursor.doubt, cursor.start), None
    start = cursor.start
    keys, until = _listed(accounting, cursor, budget, now)
    hidden = accounting.doubt_of_rights()
    cursor.sees_others |= len({key.user for key in keys}) > 1
    warnings = [hidden] if hidden and not cursor.sees_others else []
    if backlog != 0:
        cursor.doubt = max(min(cursor.doubt or start, start), _floor(now - _LONGEST_DOUBT), cursor.first)
    if backlog and backlog >= _LONG_BACKLOG:
        warnings.append(f"the controller has {format_count(backlog, 'message')} waiting for slurmdbd; see `sdiag`")

    slots = [_Slot(at, [*group]) for at, group in groupby(keys, lambda key: _floor(key.ended))]
    unread = [slot for slot in slots if cursor.read.get(slot.start) != slot.summary]
    documents, done = _records(accounting, unread, min((key.submitted for key in keys), default=start), budget)
    until = unread[done].start - 1 if done < len(unread) else until
    for slot in unread[:done]:
        if slot.start + _SLOT + _YOUNG <= now:
            # Messages that still wait may be these jobs' steps, so the checksum is left to differ.
            cursor.read[slot.start] = (len(slot.keys), 0) if backlog else slot.summary
    gaps = _purged(accounting, cursor, keys, until, now)
    _advance(cursor, until, now)
    timeouts = any(key.state == "TIMEOUT" for slot in unread[:done] for key in slot.keys)
    log = Log(
        since=start,
        until=until,
        cursor=msgspec.json.encode(cursor).decode(),
        more=cursor.behind,
        gaps=gaps,
        warnings=tuple(warnings),
        longest=accounting.longest() if timeouts else {},
    )
    return [*documents, log.document("slurm", ended=True)]


def _restored(stored: str, since: float, now: int) -> _Cursor:
    """Without a usable cursor, begin at `since`. After the clock has been ahead, go back to where it is now."""
    try:
        cursor = msgspec.json.decode(stored, type=_Cursor)
    except ValueError:
        first = max(min(int(since), now), 1)
        return _Cursor(first, first)
    if cursor.start > now:
        cursor.start = _floor(now - _LONGEST_DOUBT)
        cursor.first = min(cursor.first, cursor.start)
    return cursor


def _listed(accounting: Accounting, cursor: _Cursor, budget: Deadline, now: int) -> tuple[list[Key], int]:
    """List windows from the cursor on, each sized by the last. Return the records by their end, and how far they go."""
    keys: list[Key] = []
    until = cursor.start - 1
    for _ in range(_MOST_LISTS):
        since, end = until + 1, min(_floor(until + 1 + cursor.span) - 1, now)
        try:
            found = accounting.ended(since, end)
        except TooWideError:
            if cursor.span <= _SLOT:
                raise
            # A refusal comes at once, but there is time for few queries that are too slow.
            narrower = min(cursor.span, end - since + 1) // (2 if budget.left() else 8)
            cursor.span = cursor.widest = max(_floor(narrower), _SLOT)
            continue
        keys += (key for key in found if since <= key.ended <= end)
        until = end
        if len(found) > _ENOUGH:
            cursor.span = max(_floor((end - since) * _ENOUGH // len(found)), _SLOT)
        elif len(found) < _ENOUGH // 4 and end < now:
            cursor.span = min(cursor.span * 2, cursor.widest)
        if until == now or len(keys) >= _ENOUGH or not budget.left():
            break
    return sorted(keys, key=lambda key: key.ended), until


def _records(
    accounting: Accounting, slots: Sequence[_Slot], submitted: int, budget: Deadline
) -> tuple[list[Document], int]:
    """Read the records of the first slots, and return them with the number of slots.

    `submitted` is the earliest of the whole list, since an id also brings its other records.
    """
    documents: list[Document] = []
    done = read = 0
    for group in _groups(slots, accounting.ids_at_once):
        if done and (read >= 2 * _ENOUGH or not budget.left()):
            break
        keys = [key for slot in group for key in slot.keys]
        # An array's own id brings all its tasks. It belongs to the last task, or to those that never started.
        ranges = {key.id: key for key in keys if "[" in key.label and key.state.startswith("CANCELLED")}
        ids = [_narrowest(key) for key in keys if ranges.get(key.id) is not key]
        for some in _batches([*dict.fromkeys(ids)], accounting.ids_at_once):
            documents.append(accounting.records(some, max(submitted - _SLOT, 1)))
        for some in _batches([*ranges], accounting.ids_at_once):
            ends = [ranges[each].ended for each in some]
            documents.append(accounting.cancelled(some, min(ends), max(ends)))
        done, read = done + len(group), read + len(keys)
    return [Document(f"{at}-{each.name}", each.data) for at, each in enumerate(documents, 1)], done


def _narrowest(key: Key) -> str:
    array, _, task = key.label.partition("_")
    return key.label if array == key.id and task.isdecimal() else key.id


def _groups(slots: Sequence[_Slot], size: int) -> Iterator[list[_Slot]]:
    """Yield runs of slots that fit one query, unless one alone is larger."""
    group: list[_Slot] = []
    keys = 0
    for slot in slots:
        if group and keys + len(slot.keys) > size:
            yield group
            group, keys = [], 0
        group.append(slot)
        keys += len(slot.keys)
    if group:
        yield group


def _batches(ids: list[str], size: int) -> Iterator[list[str]]:
    return (ids[first : first + size] for first in range(0, len(ids), size))


def _purged(accounting: Accounting, cursor: _Cursor, keys: Sequence[Key], until: int, now: int) -> tuple[Gap, ...]:
    """Return the purged time up to the first record, once its end is known. Slurm purges later than it may."""
    if cursor.bare is None and (cursor.behind or now - cursor.start < 2 * _OVERLAP):
        return ()
    since, cursor.bare = cursor.bare or cursor.start, None
    if not (kept := accounting.kept_for()) or since >= now - kept:
        return ()
    if not keys and until < now - kept:
        cursor.bare = since
        return ()
    end = min(keys[0].ended if keys else now, now - kept)
    return (Gap(since, end, f"slurmdbd purges records after {format_duration(kept)}"),) if since < end else ()


def _advance(cursor: _Cursor, until: int, now: int) -> None:
    """Go on from `until`, or, having caught up, step back by the overlap."""
    cursor.behind = until < now
    if cursor.behind:
        cursor.start = until + 1
    else:
        start, records = _floor(now - _YOUNG), 0
        while start > now - min(_OVERLAP, cursor.widest // 2) and records < _OVERLAP_RECORDS:
            start -= _SLOT
            records += cursor.read.get(start, (0, 0))[0]
        cursor.start = max(start, cursor.first)
        # A refusal may have been a slow moment, so wider windows are tried again in time.
        cursor.widest = min(cursor.widest + _SLOT, _WIDEST)
        cursor.span = min(max(cursor.span, _floor(now - start) + 12 * _SLOT), cursor.widest)
    oldest = _floor(min(cursor.doubt or now, max(cursor.start - _OVERLAP, now - _LONGEST_DOUBT), cursor.start))
    cursor.read = {at: summary for at, summary in cursor.read.items() if at >= oldest}


def _floor(moment: int) -> int:
    return moment - moment % _SLOT
