"""Asking each schedd for the jobs that have left its queue since it was last asked."""

import time
from dataclasses import dataclass, field

from mosaic.collector import Deadline, Document, Gap, run_each
from mosaic.errors import SourceError

from . import _cursor
from ._cursor import Floor, Place, Reader, Stretch
from ._fetch import Pool
from ._log import HistoryLog
from ._settings import HTCondorSource

_ALL_PAGES = 200_000
"""The ads of all schedds together, which bounds the memory."""
_SMALLEST_PAGE = 500
_MISSED_FOR = 7 * 86400
"""A schedd that has left the pool is warned of for this long. Its cursor is kept for good."""
_NO_HISTORY = "it keeps no history; set HISTORY in its configuration, or leave it out of `schedds`"


@dataclass
class _Visit:
    """What came of asking one schedd."""

    place: Place
    pages: list[bytes] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    failure: str = ""
    slow: bool = False
    more: bool = False


def fetch_ended(settings: HTCondorSource, cursor: str, since: float, deadline: Deadline) -> list[Document]:
    """Return the ads, and a log with the new cursor. Half of the time is left for storing them."""
    if settings.schedds == ():
        raise SourceError("`schedds` is empty, and only the schedds know which jobs have ended; name them there")
    now, half = time.time(), Deadline(deadline.left() / 2)
    pool = Pool(settings, half)
    pool.choose_collector()
    before = _cursor.decode(cursor)
    places = {name: before.get(name, Place(Floor(since))) for name in pool.schedds()}
    # Those that hang can then use up only the time that the others have left.
    names = sorted(places, key=lambda name: (places[name].failed, places[name].floor.moment))
    most = min(max(_ALL_PAGES // max(len(names), 1), 10 * _SMALLEST_PAGE), _cursor.PAGE)

    def visit(name: str) -> _Visit:
        if not half.left():
            return _Visit(places[name], failure="no time was left to ask it; raise `ledger.deadline`", slow=True)
        reader = Reader(name, lambda query: pool.ask(query)[1], now)
        return _visit(reader, places[name], most, now, Deadline(half.left(settings.timeout) / 4))

    answers = zip(names, run_each(visit, names, settings.at_once), strict=True)
    visits = {name: each for name, each in answers if isinstance(each, _Visit)}
    warnings = [f"schedd {name}: {each.failure}" for name, each in sorted(visits.items()) if each.failure]
    if visits and all(each.failure and not each.slow and not each.pages for each in visits.values()):
        raise SourceError("; ".join(warnings[:3]))
    gone = {name: place for name, place in before.items() if name not in visits}
    missed = [name for name, place in gone.items() if not settings.schedds and now - place.floor.moment < _MISSED_FOR]
    warnings += (f"schedd {name}: it is not in the pool now; its history is read when it is back" for name in missed)
    after = gone | {name: each.place for name, each in visits.items()}
    log = HistoryLog(
        cursor=_cursor.encode(after),
        through=min((after[name].through for name in (*visits, *missed)), default=now),
        more=any(each.more for each in visits.values()),
        gaps=tuple(gap for each in visits.values() for gap in each.gaps),
        warnings=tuple(warnings) if after else ("the collector knows of no schedd, so no ended jobs are read",),
    )
    pages = (page for each in visits.values() for page in each.pages)
    documents = [Document(f"history-{number}.json", data) for number, data in enumerate(pages, 1)]
    return [*documents, log.document(settings.kind, ended=True)]


def _visit(reader: Reader, place: Place, most: int, now: float, quick: Deadline) -> _Visit:
    """Read the newest ads, and then one stretch of the backlog, so that a backlog never holds up the present."""
    visit, limit = _Visit(place), min(place.page or most, most)
    floor, backlog = place.floor, list(place.backlog)

    def read(stretch: Stretch) -> _cursor.Page:
        page = reader.read(stretch, limit)
        visit.pages.append(page.ads)
        visit.gaps += filter(None, [page.gap])
        return page

    try:
        page = read(Stretch(floor))
        floor = _cursor.advanced(floor, page, now)
        backlog[:0] = page.unread
        if backlog and not page.unread:
            backlog.append(backlog.pop(0))  # where it stays if it is out of reach
            backlog[:] = (*read(backlog[-1]).unread, *backlog[:-1])
        visit.more = bool(backlog)
        next_limit = limit * 4 if quick.left() else limit
    except SourceError as error:
        visit.slow = "gave no answer" in str(error) or "no time was left" in str(error)
        visit.failure = _explained(str(error), visit)
        next_limit = min(max(limit // 10, _SMALLEST_PAGE), limit) if visit.slow else limit
        visit.more = next_limit < limit
    failed = bool(visit.failure)
    visit.place = Place(floor, tuple(backlog), page=next_limit if next_limit < most else 0, failed=failed)
    return visit


def _explained(error: str, visit: _Visit) -> str:
    if "HISTORY undefined" in error:
        return _NO_HISTORY
    if visit.slow and visit.pages:
        return "its older history takes too long to read; raise `ledger.deadline` and `timeout`, or import its files"
    return f"{error}; its history is read when it answers again"
