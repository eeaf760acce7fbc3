"""What one render of the users' pages leaves for the next: who had jobs when, and the ledger's answers."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, TypeVar

from msgspec import Struct

from mosaic import __version__
from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY, version
from mosaic.analysis.cluster import Cluster
from mosaic.errors import StoreError
from mosaic.findings._next_time import JobKey
from mosaic.findings._past import judge_long_jobs, week_stamp
from mosaic.findings._verdict import Verdict
from mosaic.report import Report
from mosaic.report._ended import WEEK, ledger_time
from mosaic.report._ended_answers import FAILURES
from mosaic.report._everybody import LastWeek, Lesson, Sums, aliases_of, last_weeks, lessons, mondays, week_sums
from mosaic.store._records import read_record, write_record

_LESSONS = 3
"""So many of each user's latest failures are looked into."""


class Past(Struct):
    """The ledger's answers. Each part has a stamp of what it was worked out from."""

    file: ClassVar[str] = "user-weeks.json"
    format: int = 1
    earlier_stamp: str = ""
    earlier: list[Sums] = []
    """The weeks before this one."""
    stamp: str = ""
    """Empty unless the week is so large that it is read only once an hour."""
    this_week: list[Sums] = []
    last_week: dict[str, LastWeek] = {}
    lesson_stamp: str = ""
    lessons: list[tuple[JobKey, Lesson]] = []
    habits: list[Verdict] = []
    """The waste of the last week's longer jobs, of which the digest tells too."""
    aliases: list[tuple[tuple[str, str], str]] = []
    """By source and id, what their owners call the jobs that findings name."""


class Seen(Struct):
    """Who had a page. Without a ledger, nothing else remembers those who have no job now."""

    file: ClassVar[str] = "user-pages.json"
    format: int = 1
    last_job: dict[str, int] = {}
    """By `Person.key`, the end of the last day on which they had one."""


_Kept = TypeVar("_Kept", Past, Seen)


def read_kept(state: Path, kind: type[_Kept]) -> _Kept:
    """Return what is stored, or a blank record if that is missing, damaged or of another format."""
    with suppress(StoreError):
        return read_record(state / kind.file, kind) or kind()
    return kind()


def keep(state: Path, new: _Kept, old: _Kept) -> _Kept:
    """Store a record if it has changed, and return it. A failure only costs the next render some work."""
    if new != old:
        with suppress(StoreError):
            write_record(state / new.file, new)
    return new


def read_past(report: Report, kept: Past) -> Past:
    """Return `kept` itself if all of it still holds, and else ask the ledger for the rest. Raises StoreError."""
    cluster = report.cluster
    now, config = ledger_time(cluster), cluster.config
    edges = mondays(now)
    if not config.ledger.enabled or not Ledger(config).files(edges[0]):
        return Past()
    stamp = _digest(hour, edges, _versions(cluster, edges[0], now - 2 * DAY)) if (hour := week_stamp(cluster)) else ""
    if stamp and stamp == kept.stamp:
        return kept
    earlier_stamp = _digest(edges, _versions(cluster, edges[0], edges[-2]))
    earlier = kept.earlier if earlier_stamp == kept.earlier_stamp else week_sums(cluster, edges[:-1])
    this_week = week_sums(cluster, edges[-2:])
    last_week = last_weeks(cluster, now - WEEK, most_lines(len({each.user for each in (*earlier, *this_week)})))
    lesson_stamp = _digest(config.findings, config.strip_domains)
    known = dict(kept.lessons) if lesson_stamp == kept.lesson_stamp else {}
    failures = [
        job for each in last_week.values() for job in [j for j in each.lines if j.outcome in FAILURES][:_LESSONS]
    ]
    # Jobs that end later on the same day can change a lesson, so only those of days that are over are kept.
    known |= lessons(
        cluster, [job for job in failures if job.key not in known or job.ended // DAY >= (now - 7200) // DAY]
    )
    learnt = [(job.key, known[job.key]) for job in failures]
    habits = judge_long_jobs(cluster)
    examples = [*(each.examples for each in habits), *(each.examples for each in report.findings.habits)]
    aliases = aliases_of(cluster, (job for jobs in examples for job in jobs))
    return Past(
        1, earlier_stamp, earlier, stamp, this_week, last_week, lesson_stamp, learnt, habits, list(aliases.items())
    )


def most_lines(users: int) -> int:
    """Return the most lines of one list, so that all pages together stay quick to write."""
    return 100 if users <= 200 else 25 if users <= 800 else 8


def _versions(cluster: Cluster, since: float, until: float) -> list[str]:
    try:
        return list(map(version, Ledger(cluster.config).files(since, until)))
    except OSError as error:
        raise StoreError(f"cannot read {error.filename}: {error.strerror}") from None


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr((__version__, facts)).encode()).hexdigest()
