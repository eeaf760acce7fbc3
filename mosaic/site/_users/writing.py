"""Writing the page of everyone who has had a job lately."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from mosaic._forks import beside
from mosaic._ledger.folder import DAY
from mosaic.analysis._people import Person
from mosaic.errors import StoreError
from mosaic.report import Report
from mosaic.report._ended import ledger_time
from mosaic.site._users.folders import UserFolders
from mosaic.site._users.kept import Past, Seen, keep, most_lines, read_kept, read_past
from mosaic.site._users.page import Pages, updated_script

_log = logging.getLogger(__name__)

_MONTH = 30 * DAY
_WRITERS = 4
_MANY_PAGES = 500
"""From here on, a second process writes half of them."""


def write_pages(report: Report, folders: UserFolders) -> None:
    """Write the folders, and remove those of all others. Raises OSError or StoreError."""
    state = report.cluster.config.state
    kept, seen = read_kept(state, Past), read_kept(state, Seen)
    past: Past | None = None
    try:
        past = keep(state, read_past(report, kept), kept)
    except StoreError as error:  # the pages say so, and the findings put it among the problems
        _log.info("%s", error)
    people = _with_pages(report, seen, past or Past())
    keep(state, Seen(last_job={person.key: moment for person, moment in people.items()}), seen)
    folders.make()
    folders.remove_all_but({person.folder for person in people})
    pages = Pages(report, past, most_lines(len(people)))
    put, everyone = partial(_put, pages, folders), list(people)
    # The first page works out what all share, so it comes before the fork.
    failures = put(everyone[:1])
    with beside(partial(put, everyone[1::2]), large=len(everyone) >= _MANY_PAGES) as other_half:
        failures += put(everyone[2::2]) + other_half()
    folders.put_updated(updated_script(report.cluster))
    if failures:
        raise failures[0]


def _put(pages: Pages, folders: UserFolders, people: Sequence[Person]) -> list[BaseException]:
    """Write some people's folders, and return the failures."""
    # All are worded first, as threads that wait for the disk are slow beside one that runs Python.
    files = {person.folder: pages.files(person) for person in people}
    with ThreadPoolExecutor(_WRITERS) as threads:
        puts = [threads.submit(folders.put, *each) for each in files.items()]
    return [error for put in puts if (error := put.exception())]


def _with_pages(report: Report, seen: Seen, past: Past) -> dict[Person, int]:
    """Return those who have had a job in the last month, and the end of the last day on which they had."""
    now, last = ledger_time(report.cluster), dict(seen.last_job)
    moments = [(each.user, each.last) for each in (*past.earlier, *past.this_week)]
    latest = dict([*moments, *((name, now) for name in report.cluster.job.full_user.names)])
    latest.pop("", None)  # jobs whose owner is not known
    for name, moment in latest.items():
        key = report.people.of(name).key
        last[key] = max(last.get(key, 0), int(moment // DAY + 1) * DAY)
    lately = {key: moment for key, moment in sorted(last.items()) if now - moment < _MONTH}
    people = report.people.also(lately)
    return {people.of(key): moment for key, moment in lately.items()}
