"""The last two weeks of ended jobs, as files of the admin site that are written once.

A part holds the jobs of one UTC day, or of one hour while a busy day lasts. It has an index of ids, and shards of
records by user, all named after a digest of its jobs. A day's contents list its parts, and are named after the versions
of its files in the ledger, so a day that has not changed costs no query. templates/js/ended.js reads the parts.
"""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec import Struct, structs

from mosaic import __version__
from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY, day_of, version
from mosaic._ledger.gaps import lacking
from mosaic.analysis.cluster import Cluster
from mosaic.errors import StoreError
from mosaic.report import Report
from mosaic.report._ended import (
    FAILED,
    WEEK,
    attempts_so_far,
    described,
    failing_nodes,
    ledger_time,
    lines,
    on_failing_nodes,
)
from mosaic.report._ended_answers import FAILURES, EndedJobFacts, EndedLine
from mosaic.site import assets
from mosaic.site.publish import Folder
from mosaic.site.scripts import deflated, script
from mosaic.store.folder import state_error

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

log = logging.getLogger(__name__)

DAYS = 14
JOBS_A_DAY = 20_000
JOBS_AN_HOUR = 5_000
"""While a day lasts and has more jobs than this, each of its hours is a part, so that a render rewrites only one."""

_HOUR = 3600
_SHARD = 1000
_SHARED = tuple(map(EndedJobFacts.__struct_fields__.index, ("ending", "request", "caveats", "next_time")))

# Users take turns, and so do the batches of each. A user's failures go before all but the first job of each batch.
_PLACES = f"""
    WITH turns AS (
        SELECT rowid AS row, part, "user", id, ended, NOT {FAILED} AS fine, row_number() OVER (
            PARTITION BY part, source, "user", batch, if(batch = '', name, '') ORDER BY fine, ended DESC, id
        ) AS turn FROM day
    ), places AS (
        SELECT *, row_number() OVER (
            PARTITION BY part, "user" ORDER BY fine AND turn > 1, turn, fine, ended DESC, id
        ) AS place FROM turns
    )
    SELECT row, row_number() OVER (PARTITION BY part ORDER BY place, fine, ended DESC, id) AS place FROM places
"""


class Part(Struct, frozen=True):
    """The jobs that ended from `since` up to `until`."""

    name: str
    since: int
    until: int
    shards: int
    left_out: int
    """The jobs that are only counted."""

    @property
    def paths(self) -> list[str]:
        """Its index, and then its shards."""
        return [f"ended/{self.name}-{each}.js" for each in ("ids", *range(self.shards))]


class EndedFiles(NamedTuple):
    """What a render publishes of ended jobs."""

    manifest: bytes
    files: dict[str, bytes | None]
    """By path; None for one that the site has."""

    def put(self, admin: Folder) -> None:
        admin.put_data("ended.js", self.manifest)
        for path, data in self.files.items():
            if data is None:
                admin.keep(path)
            else:
                admin.put(path, data)


class LedgerNotes(NamedTuple):
    """What the ledger lacks of the time that the site holds."""

    lines: list[tuple[str, str]]
    """Each with its source's name."""
    urgent: bool
    """Something that worked has stopped. A site that never had accounting needs no warning."""


NO_NOTES = LedgerNotes([], urgent=False)


def ledger_notes(report: Report) -> LedgerNotes:
    """Gather the shortcomings of the sources in the config, without the one that the ledger has a beginning."""
    cluster, failure = report.cluster, report.findings.ledger_error
    since, names, statuses = ledger_time(cluster) - DAYS * DAY, {each.name for each in cluster.sources}, []
    try:
        statuses = Ledger(cluster.config).statuses() if cluster.config.ledger.enabled else []
    except StoreError as error:
        failure = str(error)
    statuses = [status for status in statuses if status.name in names]
    notes = [(each.name, line) for each in statuses for line in lacking(each, max(since, each.since or 0))]
    stopped = any(each.through and (each.error or each.warnings) for each in statuses)
    return LedgerNotes(notes + [("ledger", failure or "")] * bool(failure), stopped or bool(failure))


def ended_files(report: Report, notes: LedgerNotes, published: Callable[[str], Path | None]) -> EndedFiles:
    """Work out the files that the site lacks. A day that cannot be read is left out, and the pages say why."""
    cluster, now = report.cluster, ledger_time(report.cluster)
    first, today = int(now // DAY) - DAYS, int(now // DAY)
    failing = sorted(name for fold in report.findings.folded if fold.kind == "failing_node" for name in fold.names)
    days, parts, errors = _Days(cluster, published, failing), list[Part](), list[str]()
    attempts, nodes = {}, {}

    def noting(error: StoreError) -> None:
        log.info("%s", error)
        errors.append(str(error))

    try:
        attempts, nodes = attempts_so_far(cluster), on_failing_nodes(cluster, report.findings)
    except StoreError as error:
        noting(error)
    for day in range(today + 1, first - 1, -1) if cluster.config.ledger.enabled else ():
        going_on = [key for key, each in attempts.items() if each[-1].ended // DAY == day]
        try:
            parts += days.add(day, day >= today, sorted(going_on))
        except StoreError as error:
            noting(error)
    manifest = {
        "enabled": cluster.config.ledger.enabled,
        "since": first * DAY,
        "week": now - WEEK,
        "parts": parts,
        "notes": list(dict.fromkeys([*(f"{name}: {line}" for name, line in notes.lines), *errors])),
        "failures": FAILURES,
        "fields": EndedJobFacts.__struct_fields__,
        "shared": _SHARED,
        "attempts": deflated([(*key, each) for key, each in attempts.items()]),
        "nodes": [(row, finding, nodes.get(row)) for row, finding in failing_nodes(report.findings).items()],
    }
    return EndedFiles(script(manifest), days.files)


class _Days:
    """Gathers the files of days, in `files`."""

    def __init__(self, cluster: Cluster, published: Callable[[str], Path | None], failing: list[str]) -> None:
        self.files: dict[str, bytes | None] = {}
        self._failing = failing
        self._cluster, self._ledger, self._published = cluster, Ledger(cluster.config), published
        config = cluster.config
        self._code = __version__, assets.version(), JOBS_A_DAY, JOBS_AN_HOUR, config.strip_domains, config.findings

    def add(self, day: int, lasts: bool, going_on: Sequence[tuple[str, str]]) -> list[Part]:
        """Return a day's parts, newest first."""
        if not (own := self._ledger.files(day * DAY, (day + 1) * DAY)):
            return []
        # Advice rests on the week before, so it is worked out again when an import adds one of those days.
        basis = self._code, sorted(map(day_of, self._ledger.files(day * DAY - WEEK + DAY, day * DAY)))
        try:
            stamp = _digest(basis, list(map(version, own)), lasts, going_on, self._failing)
        except OSError as error:
            raise state_error("read", Path(error.filename), error) from None
        contents, date = None, f"{datetime.fromtimestamp(day * DAY, UTC):%Y-%m-%d}"
        parts, made = self._known(path := f"ended/{date}-{stamp}.json"), {}
        if parts is None:
            with self._ledger.reading(day * DAY, (day + 1) * DAY, going_on) as database:
                # Several queries need these few rows, which are spread over months of files.
                database.execute(
                    "CREATE TABLE few AS FROM earlier_attempts; CREATE OR REPLACE VIEW earlier_attempts AS FROM few"
                )
                parts = _parts(database, day, date, lasts, basis, self._failing)
                made = dict(self._made(database, [part for part in parts if not self._has(part)]))
            contents = msgspec.json.encode(parts)
        self.files |= {each: made.get(each) for part in parts for each in part.paths} | {path: contents}
        return parts

    def _known(self, path: str) -> list[Part] | None:
        with suppress(OSError, ValueError):
            if file := self._published(path):
                parts = msgspec.json.decode(file.read_bytes(), type=list[Part])
                return parts if all(map(self._has, parts)) else None
        return None

    def _has(self, part: Part) -> bool:
        return all(map(self._published, part.paths))

    def _made(self, database: "DuckDBPyConnection", parts: list[Part]) -> Iterator[tuple[str, bytes]]:
        if not parts:
            return
        length = parts[0].until - parts[0].since
        places = _PLACES if any(part.left_out for part in parts) else "SELECT rowid AS row, 0 AS place FROM day"
        database.execute(f"""
            CREATE TABLE day AS SELECT *, ended // {length} * {length} AS part FROM jobs
            WHERE ended >= {parts[-1].since} AND part IN ({", ".join(str(part.since) for part in parts)});
            CREATE TABLE places AS SELECT row FROM ({places}) WHERE place <= {_most(length)};
            CREATE VIEW chosen AS FROM day WHERE rowid IN (FROM places);
            CREATE VIEW rest AS SELECT * REPLACE (if((part, source, "user", batch) IN (
                SELECT part, source, "user", batch FROM chosen
            ), batch, '') AS batch) FROM day WHERE rowid NOT IN (FROM places);
        """)
        jobs = described(self._cluster, database, "chosen")
        rest = lines(database, "rest", 'part, source, "user", batch', "ORDER BY ALL")
        for part in parts:
            within = range(part.since, part.until)
            own = [job for job in jobs if job.ended in within], [line for line in rest if line.ended in within]
            yield from zip(part.paths, _scripts(part.shards, *own), strict=True)


def _parts(
    database: "DuckDBPyConnection", day: int, date: str, lasts: bool, basis: object, failing: list[str]
) -> list[Part]:
    """A part is written again when a node on which its jobs failed is found to be failing, so that they tell of it."""
    query = f"""
        SELECT ended // {_HOUR} * {_HOUR} AS hour, count(*),
            sum(hash(jobs)) + count_if(outcome = 'failed' AND list_has_any(nodes, ?::VARCHAR[]))
        FROM jobs GROUP BY hour ORDER BY hour DESC
    """
    rows = database.execute(query, [failing]).fetchall()
    length, count = _HOUR, sum(row[1] for row in rows)
    if count and not (lasts and count > JOBS_AN_HOUR):
        length, rows = DAY, [(day * DAY, count, sum(row[2] for row in rows))]
    most = _most(length)
    return [
        Part(
            f"{date}-{_digest(basis, length, content)}",
            since,
            since + length,
            -(-min(n, most) // _SHARD),
            max(n - most, 0),
        )
        for since, n, content in rows
    ]


def _scripts(count: int, jobs: list[EndedJobFacts], rest: list[EndedLine]) -> Iterator[bytes]:
    """Yield a part's index and its shards."""
    shard = {user: _user_number(user) % count for user in {job.user for job in jobs} | {line.user for line in rest}}
    shards = defaultdict(list)
    for job in jobs:
        shards[shard[job.user]].append(job)
    yield script(deflated([[(job.id, job.alias or "", job.batch) for job in shards[n]] for n in range(count)]))
    for n in range(count):
        shared: dict[object, int] = {}
        rows = [list(structs.astuple(job)) for job in shards[n]]
        for row in rows:
            for place in _SHARED:
                row[place] = shared.setdefault(row[place], len(shared))
        counted = [line for line in rest if shard[line.user] == n]
        yield script(deflated({"jobs": rows, "shared": list(shared), "rest": counted}))


def _user_number(user: str) -> int:
    """Hash a name as the pages do. Its domain and letter case do not count, as a search may leave them out."""
    number = 0
    for letter in re.sub(r"[^A-Za-z0-9]", "", user.partition("@")[0]).lower():
        number = (number * 31 + ord(letter)) % 1_000_003
    return number


def _most(length: int) -> int:
    return JOBS_A_DAY if length == DAY else JOBS_AN_HOUR


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
