"""How far each schedd's history has been read, and reading on from there.

A history is read newest first, and a job enters it when it leaves the queue, which may be long after it ended. So no
date tells where to stop: a read stops at the job that was the second newest last time, and the newest must come back.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import msgspec
from msgspec import Struct, structs

from mosaic.collector import Document, Gap

from ._history import ATTRIBUTES, each_ad
from ._query import NEVER, Query

PAGE = 50_000
"""The most ads that are asked for at once."""
_EVER = 1 << 40
_NO_LIMIT = (1 << 31) - 1
_MOST_EARLIER = 10_000
_KEY = "ifThenElse(isInteger(EnteredCurrentStatus) && EnteredCurrentStatus > 0, EnteredCurrentStatus, 0)"
_IDS = ("GlobalJobId",)


class Floor(Struct, frozen=True, omit_defaults=True):
    """Where a read stops."""

    moment: float
    """When `ids` were the newest in the history. Without them, how far back to read."""
    ids: tuple[str, ...] = ()
    """The newest job, and the one before it."""
    empty: bool = False
    """The history was empty at that moment, so all that it has is new."""
    wiped: bool = False
    """It had been emptied, and that loss is on record."""

    @property
    def by_date(self) -> bool:
        """Whether the history has never been seen, so that there is only the moment to go by."""
        return not self.ids and not self.empty


class Stretch(Struct, frozen=True):
    """The ads above a floor that entered their last status from `first` to `last`.

    Those dates only divide a backlog into pages: each ad is in one stretch, however late it came.
    """

    floor: Floor
    first: int = 0
    last: int = _EVER


class Place(Struct, frozen=True, omit_defaults=True):
    """One schedd's part of the cursor."""

    floor: Floor
    backlog: tuple[Stretch, ...] = ()
    """What lies under `floor` and has yet to be read."""
    page: int = 0
    """The ads to ask for, if a whole page has taken too long."""
    failed: bool = False

    @property
    def through(self) -> float:
        """The moment up to which all has been read."""
        return min([self.floor.moment, *(max(each.floor.moment, each.first) for each in self.backlog)])


class Page(NamedTuple):
    """One answer, and what it shows."""

    ads: bytes
    """Those that are new, as JSON."""
    newest: tuple[str, ...]
    unread: tuple[Stretch, ...] = ()
    gap: Gap | None = None


class _Answer(NamedTuple):
    ads: list[bytes]
    ids: list[str]
    keys: list[int]
    """The value of `_KEY` for each ad."""


def decode(cursor: str) -> dict[str, Place]:
    """Return each schedd's place. A cursor that cannot be read is as none, which only reads some jobs again."""
    try:
        return msgspec.json.decode(cursor, type=dict[str, Place])
    except msgspec.MsgspecError:
        return {}


def encode(places: dict[str, Place]) -> str:
    """Return the cursor."""
    return msgspec.json.encode(places, order="deterministic").decode()


def advanced(floor: Floor, page: Page, now: float) -> Floor:
    """Return the floor for the next read of the newest ads."""
    if page.newest:
        return Floor(now, page.newest if page.gap else tuple(dict.fromkeys((*page.newest, *floor.ids)))[:2])
    return Floor(now, empty=True, wiped=floor.wiped or bool(floor.ids))


class Reader:
    """Reads stretches of one schedd's history. Its methods raise SourceError as `ask` does."""

    def __init__(self, schedd: str, ask: Callable[[Query], bytes], now: float) -> None:
        self._schedd, self._ask, self._now = schedd, ask, now

    def read(self, stretch: Stretch, limit: int) -> Page:
        """Read up to `limit` ads. If there may be more, the page names the stretches that they are in."""
        floor = stretch.floor
        if stretch.first == stretch.last:  # as when a whole cluster is removed; no date divides it further
            limit = _NO_LIMIT
        stop = _is(floor.ids[1]) if len(floor.ids) > 1 else _well_before(floor.moment) if floor.by_date else NEVER
        answer = self._history(_within(stretch), stop, limit)
        if len(floor.ids) > 1 and floor.ids[0] not in answer.ids and len(answer.ids) < limit:
            # A schedd that has crashed may write a job twice, and the read then stops at the later copy.
            answer = self._history(_within(stretch), f"{_well_before(floor.moment)} && !({_is(floor.ids[0])})", limit)
        elif floor.by_date and not answer.ids and stretch == Stretch(floor):
            # The history is empty, or its newest ad was already old enough to stop at.
            answer = self._history("true", NEVER, limit := 2)
        _, ids, keys = answer
        newest = tuple(dict.fromkeys(filter(None, ids[:100])))[:2]
        oldest = floor.moment if floor.by_date else 0
        new = (ad for ad, job_id, key in zip(*answer, strict=True) if job_id not in floor.ids and not 0 < key < oldest)
        ads = b"[\n" + b"\n,\n".join(new) + b"\n]\n"
        if floor.ids and floor.ids[0] in ids[-1:]:
            return Page(ads, newest)
        if len(ids) >= limit:
            return Page(ads, newest, _divided(stretch, keys))
        return Page(ads, newest, gap=self._gap(stretch, ids, keys))

    def _history(self, wanted: str, stop: str, limit: int) -> _Answer:
        return self._answer(Query("history", wanted, ATTRIBUTES, schedd=self._schedd, head=limit, stop=stop))

    def _answer(self, query: Query) -> _Answer:
        answer = _Answer([], [], [])
        for ad in each_ad(Document("its answer", self._ask(query).strip() or b"[]")):
            answer.ads.append(msgspec.json.encode(ad))
            job_id, key = ad.get("GlobalJobId"), ad.get("EnteredCurrentStatus")
            answer.ids.append(job_id if isinstance(job_id, str) else "")
            answer.keys.append(max(key, 0) if type(key) is int else 0)
        return answer

    def _gap(self, stretch: Stretch, ids: list[str], keys: list[int]) -> Gap | None:
        """Return what is lost, if the read did not get down to its floor."""
        floor = stretch.floor
        if floor.ids[0] in ids if floor.ids else not ids or stretch.first or floor.wiped:
            return None
        if floor.by_date:
            older = f"{_KEY} < {math.ceil(floor.moment)}"
            if min(keys) < floor.moment or self._history(older, NEVER, 1).ids or self._is_whole(ids):
                return None
            why, remedy = "goes back no further", "`mosaic import` reads older history files"
        elif floor.empty and self._is_whole(ids):
            return None
        else:
            why, remedy = "was rotated or emptied before mosaic had read it", "raise that, or MAX_HISTORY_LOG"
        until = keys[-1] + 1 if keys and keys[-1] >= floor.moment else self._now
        cut = "or HISTORY_HELPER_MAX_HISTORY cut the read short"
        return Gap(floor.moment, until, f"the history of {self._schedd} {why}, {cut}; {remedy}")

    def _is_whole(self, ids: list[str]) -> bool:
        """Return whether the schedd is new: all jobs before the first of these are in its queue, or have just left."""
        cluster, proc = min(filter(None, map(_number, ids)), default=(1, 0))
        if not 0 < (missing := cluster - 1 + proc) <= _MOST_EARLIER:
            return missing <= 0
        earlier = f"ClusterId < {cluster} || ClusterId == {cluster} && ProcId < {proc}"
        queued = self._answer(Query("jobs", earlier, _IDS, schedd=self._schedd, head=missing)).ids
        if len(queued) >= missing:
            return True
        return len({*queued, *self._history(earlier, _is(ids[0]), missing).ids}) >= missing


def _divided(stretch: Stretch, keys: list[int]) -> tuple[Stretch, ...]:
    """Halve a stretch near the old end of its first page. The older half comes first, as the page has little of it."""
    cut = min(max(sorted(keys)[len(keys) // 10], stretch.first), stretch.last - 1)
    older, newer = structs.replace(stretch, last=cut), structs.replace(stretch, first=cut + 1)
    return (newer,) if stretch.floor.by_date and cut < stretch.floor.moment else (older, newer)


def _within(stretch: Stretch) -> str:
    """Return the constraint for a stretch. The floor's newest job passes too, to show that it was reached."""
    if stretch == Stretch(stretch.floor):
        return "true"
    return " || ".join([f"{_KEY} >= {stretch.first} && {_KEY} <= {stretch.last}", *map(_is, stretch.floor.ids[:1])])


def _well_before(moment: float) -> str:
    """Return a stop some hundreds of ads before a moment, at a job that nothing kept in the queue."""
    prompt = 'unparse(LeaveJobInQueue) == "false" && (ClusterId + ProcId) % 500 == 0'
    return f"{_KEY} > 0 && {_KEY} < {math.floor(moment) - 3600} && {prompt}"


def _is(job_id: str) -> str:
    return f"GlobalJobId =?= {msgspec.json.encode(job_id).decode()}"


def _number(job_id: str) -> tuple[int, int] | None:
    cluster, _, proc = job_id.rpartition("#")[0].rpartition("#")[2].partition(".")
    return (int(cluster), int(proc)) if cluster.isdecimal() and proc.isdecimal() else None
