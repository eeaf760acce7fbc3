"""Who used what in a period: the ledger's attempts and the jobs that still run, each cut to its part in the period."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import TYPE_CHECKING, Literal, get_args

import msgspec
from msgspec import Struct, structs

from mosaic._ledger.database import literal
from mosaic._ledger.folder import Status
from mosaic._ledger.gaps import shortcomings
from mosaic._ledger.periods import Period, local
from mosaic._ledger.queries import Ledger
from mosaic.collector import OUTCOMES
from mosaic.config import Config
from mosaic.model import UNLISTED, Job, Snapshot

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

By = Literal["user", "group", "partition", "source"]
Covered = Literal["whole", "part", "none"]
"""How much of a period lies after the beginning of the ledger."""
GROUPINGS: tuple[By, ...] = get_args(By)
Running = Iterable[tuple[str, float, Snapshot]]
"""Each source's name, and the moment and content of its last snapshot."""

_NAMES: dict[By, str] = {"user": '"user"', "group": '"group"', "partition": "queue", "source": "source"}
_LATE_START = 0.1
"""The period before is compared with only if the ledger begins within this share of it."""


class Usage(Struct, frozen=True, kw_only=True):
    """One name's use of the cluster in a period. None is unknown."""

    name: str
    jobs: int = 0
    """Those that ended in the period."""
    outcomes: dict[str, int] = msgspec.field(default_factory=lambda: dict.fromkeys(OUTCOMES, 0))
    running: int = 0
    """Those that ran in the period and still do."""
    core_hours: float = 0
    cpu_hours: float | None = None
    gpu_hours: float = 0
    efficiency: float | None = None
    coverage: float | None = None
    """The share of the core-hours whose CPU time is known."""
    memory_efficiency: float | None = None
    """Peaks over what was set aside, weighted by time."""
    median_wait_seconds: float | None = None
    p95_wait_seconds: float | None = None
    share: float | None = None
    """Of all core-hours."""
    previous_core_hours: float | None = None
    change: float | None = None
    """In core-hours, as a share of those of the period before."""


class UsageReport(Struct, frozen=True, kw_only=True):
    """What `mosaic report --json` prints."""

    since: str
    until: str
    by: By
    previous_since: str
    previous_until: str
    total: Usage
    rows: list[Usage]
    """Most core-hours first."""
    notes: list[str]
    """Why figures may be too low."""
    covered: Covered = "whole"


class _Live(Struct, gc=False):
    source: str
    id: str
    user: str
    group: str
    queue: str
    submitted: float | None
    started: float
    stopped: float
    wall: float
    cores: float
    gpus: float
    measured_cores: float
    efficiency: float | None
    memory: int | None
    peak: int | None


def usage_reports(
    config: Config, period: Period, now: float, running: Running, groupings: Sequence[By]
) -> list[UsageReport]:
    """Return a report for each grouping. Raises StoreError."""
    ledger, before = Ledger(config), period.before(now)
    statuses = ledger.statuses()
    notes = shortcomings(statuses, *period)
    begins = min((status.since for status in statuses if status.since), default=period.since)
    comparable = begins <= before.since + _LATE_START * (before.until - before.since)
    with tempfile.NamedTemporaryFile(prefix="mosaic-ledger-") as file:
        going_on = []
        for source, moment, snapshot in running:
            file.write(msgspec.json.Encoder().encode_lines(list(_live(source, moment, snapshot, period.until))))
            going_on += [(source, job.id) for job in snapshot.jobs]
            if source not in {status.name for status in statuses}:
                notes.append(f"{source}: it has no ended jobs in the ledger, so only running jobs count")
        file.flush()
        with ledger.reading(before.since, going_on=going_on, counted=period.until) as database:
            _add_live(database, ledger, file.name)
            found = [(by, _rows(database, by, period), _core_hours(database, by, before)) for by in groupings]
    since, until, previous_since, previous_until = (local(moment).isoformat() for moment in (*period, *before))
    reports = []
    for by, rows, earlier in found:
        whole = rows[None].core_hours
        rows = {key: _compared(row, whole, earlier.get(key, 0) if comparable else None) for key, row in rows.items()}
        total, ranked = rows.pop(None), sorted(rows.values(), key=lambda row: (-row.core_hours, row.name))
        times = {"since": since, "until": until, "previous_since": previous_since, "previous_until": previous_until}
        reports.append(
            UsageReport(
                **times,
                by=by,
                total=total,
                rows=ranked,
                notes=notes,
                covered=covered(statuses, period, any_jobs=bool(ranked)),
            )
        )
    return reports


def covered(statuses: Iterable[Status], period: Period, *, any_jobs: bool) -> Covered:
    """Return how much of the period the ledger covers. Jobs that ended after its beginning may have run before it."""
    begins = min((status.since for status in statuses if status.since), default=inf)
    return "whole" if begins <= period.since else "part" if any_jobs or begins < period.until else "none"


def _live(source: str, moment: float, snapshot: Snapshot, until: float) -> Iterator[_Live]:
    unsound = {
        index
        for index, caveats in enumerate(snapshot.caveats)
        if any(each.figure == "cpu" and each.proof == "lower_bound" for each in caveats)
    }
    for job in snapshot.jobs:
        if job.state in ("running", "suspended") and job.wall is not None and (job.started or 0) < until:
            measured = job.basis == "measured" and (job.caveats == UNLISTED or job.caveats not in unsound)
            yield _Live(
                *(source, job.id, job.user, job.group, job.queue, _submitted(job)),
                *(job.started or moment - job.wall, moment, job.wall, job.cores, job.gpu_share or job.gpus),
                (job.cores_measured or job.cores) if measured else 0,
                *(job.efficiency if measured else None, job.memory, job.resident_peak),
            )


def _submitted(job: Job) -> float | None:
    """A restarted job's time since submission is not a wait."""
    return None if job.restarts else job.submitted


def _add_live(database: "DuckDBPyConnection", ledger: Ledger, file: str) -> None:
    """Make the table `live`, without what the ledger already has: a snapshot may be older than a job's end."""
    kinds = {field.name: "VARCHAR" if field.type is str else "DOUBLE" for field in structs.fields(_Live)}
    database.execute(f"""
        CREATE TABLE seen AS FROM read_json({literal(file)}, format = 'newline_delimited', columns = {kinds})
    """)
    [(first,)] = database.execute("SELECT coalesce(min(started), 'infinity') FROM seen").fetchall()
    database.execute(f"""
        CREATE TABLE live AS
        WITH recorded AS (
            SELECT source, id, max(ended) AS ended, arg_max(resumes, ended) AS resumes FROM attempts
            WHERE ended >= {int(min(first, 1 << 62))} AND id IN (SELECT id FROM seen) GROUP BY ALL
        )
        SELECT s.* REPLACE (
            {ledger.shown_user} AS "user", greatest(started, r.ended) AS started,
            CASE WHEN r.ended > started THEN greatest(least(wall, stopped - r.ended), 0) ELSE wall END AS wall
        )
        FROM seen s LEFT JOIN recorded r USING (source, id) WHERE (r.ended > started AND resumes = 'no') IS NOT TRUE
    """)


def _parts(by: By, period: Period) -> str:
    """Return the SQL for all that touches a period, each with the share of its time that lies in it."""
    since, until = map(int, period)
    stored = f"""
        SELECT {_NAMES[by]} AS name, started, coalesce(stopped, ended) AS stopped, outcome, 0 AS running,
            CASE WHEN final AND ended < {until} THEN count ELSE 0 END AS jobs,
            CASE WHEN attempts > 0 THEN wait_seconds END AS wait,
            core_seconds, cpu_seconds, measured_core_seconds, gpu_seconds, wall_seconds, memory, memory_peak
        FROM attempts
    """
    # Two plain conditions on the ledger let DuckDB pass over whole files, which one with OR would not.
    return f"""
        SELECT *, CASE
            WHEN stopped > started THEN greatest(least(stopped, {until}) - greatest(started, {since}), 0)
                / (stopped - started)
            ELSE (stopped >= {since} AND stopped < {until})::INTEGER
        END AS part
        FROM (
            {stored} WHERE ended >= {since} AND ended < {until}
            UNION ALL {stored} WHERE ended >= {until} AND started < {until}
            UNION ALL SELECT {_NAMES[by]}, started::BIGINT, stopped::BIGINT, NULL, 1, 0,
                CASE WHEN started >= submitted THEN (started - submitted)::BIGINT END,
                cores * wall, efficiency * measured_cores * wall, measured_cores * wall, gpus * wall,
                wall::BIGINT, memory::BIGINT, peak::BIGINT
            FROM live WHERE started < {until} AND stopped > {since}
        )
    """


def _rows(database: "DuckDBPyConnection", by: By, period: Period) -> dict[str | None, Usage]:
    """Return each name's figures, and the total under None."""
    outcomes = ", ".join(f"coalesce(sum(jobs) FILTER (outcome = '{outcome}'), 0)" for outcome in OUTCOMES)
    # Summing by outcome first leaves few rows for the totals and the counts, which halves the time.
    found = database.execute(f"""
        WITH sums AS (
            SELECT name, outcome, sum(jobs) AS jobs, sum(running) AS running, sum(core_seconds * part) AS core,
                sum(cpu_seconds * part) AS cpu, sum(gpu_seconds * part) AS gpu,
                sum(measured_core_seconds * part) AS measured,
                sum(CASE WHEN memory > 0 THEN memory_peak * part * wall_seconds END) AS peak,
                sum(CASE WHEN memory_peak IS NOT NULL THEN memory * part * wall_seconds END) AS memory,
                bool_or(part > 0 OR jobs > 0) AS touches
            FROM ({_parts(by, period)}) GROUP BY name, outcome
        )
        SELECT name, sum(running), sum(core), sum(cpu), sum(gpu), sum(measured), sum(peak), sum(memory), {outcomes}
        FROM sums WHERE touches GROUP BY ROLLUP (name)
    """).fetchall()
    waits = dict(
        database.execute(f"""
            SELECT name, quantile_cont(CASE WHEN started >= {int(period.since)} THEN wait::INTEGER END, [0.5, 0.95])
            FROM ({_parts(by, period)}) GROUP BY ROLLUP (name)
        """).fetchall()
    )
    rows: dict[str | None, Usage] = {None: Usage(name="total")}
    for name, running, core, cpu, gpu, measured, peak, memory, *counts in found:
        if running is not None:
            median, high = (None if wait is None else round(wait, 1) for wait in waits.get(name) or (None, None))
            rows[name] = Usage(
                name="total" if name is None else name,
                jobs=sum(counts),
                outcomes=dict(zip(OUTCOMES, counts, strict=True)),
                running=running,
                core_hours=_hours(core),
                cpu_hours=None if cpu is None or (core and not measured) else _hours(cpu),
                gpu_hours=_hours(gpu),
                efficiency=_ratio(cpu, measured),
                coverage=_ratio(measured, core),
                memory_efficiency=_ratio(peak, memory),
                median_wait_seconds=median,
                p95_wait_seconds=high,
            )
    return rows


def _core_hours(database: "DuckDBPyConnection", by: By, period: Period) -> dict[str | None, float]:
    found = database.execute(
        f"SELECT name, sum(core_seconds * part) FROM ({_parts(by, period)}) GROUP BY ROLLUP (name)"
    )
    return {name: _hours(seconds or 0) for name, seconds in found.fetchall()}


def _compared(row: Usage, whole: float, before: float | None) -> Usage:
    change = _ratio(row.core_hours - (before or 0), before)
    return structs.replace(row, share=_ratio(row.core_hours, whole), previous_core_hours=before, change=change)


def _hours(seconds: float) -> float:
    return round(seconds / 3600, 6)


def _ratio(part: float | None, whole: float | None) -> float | None:
    return round(part / whole, 6) if part is not None and whole else None
