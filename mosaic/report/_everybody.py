"""What the ledger tells of every user at once, by the scheduler's name for them. Failures are StoreErrors."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from math import inf

import msgspec
from msgspec import Struct

from mosaic._ledger import Ledger
from mosaic._ledger.periods import local
from mosaic.analysis.cluster import Cluster
from mosaic.findings._endings import how_it_ended, lost_to_node
from mosaic.findings._failing import victims_among
from mosaic.findings._next_time import AFTER_FAILING_NODE, JobKey, NextTime, next_time
from mosaic.report._ended import FAILED, WEEK, GoingOn, ledger_time

WEEKS = 8


class Sums(Struct, frozen=True, gc=False, array_like=True):
    """A user's attempts that ended in one calendar week."""

    user: str
    week: int
    """When it began."""
    last: int
    """When the last of them ended."""
    core_seconds: float
    measured_core_seconds: float
    cpu_seconds: float


class Ended(Struct, frozen=True, gc=False, array_like=True):
    """A job, or those of a batch that ended alike. What is not a sum or a maximum is that of the latest."""

    source: str
    id: str
    ended: int
    alias: str
    name: str
    outcome: str
    exit_code: int | None
    signal: int | None
    reason: str
    started: bool
    node: str | None
    cores: float
    gpus: float
    gpu_use: float | None
    memory: int | None
    caveats: str | None
    last_wall_seconds: int
    count: int
    longest: int
    memory_peak: int | None
    efficiency: float | None

    @property
    def key(self) -> JobKey:
        return self.source, self.id, self.ended

    @property
    def ending(self) -> str:
        return how_it_ended(self.outcome, self.exit_code, self.signal, self.reason, self.started)


class LastWeek(Struct, gc=False, array_like=True):
    """A user's jobs that ended in the last seven days."""

    outcomes: dict[str, int] = {}
    """Of all of them."""
    lines: list[Ended] = []
    """The latest failures, and the latest of the rest."""


class Lesson(Struct, frozen=True, array_like=True):
    """What a job that failed teaches."""

    ending: str
    next_time: NextTime


def mondays(now: float) -> list[int]:
    """Return when each of the last weeks began in the host's time zone, and when the present one ends."""
    today = local(now).date()
    first = datetime.combine(today - timedelta(today.weekday() + 7 * (WEEKS - 1)), datetime.min.time())
    return [int((first + timedelta(weeks=n)).timestamp()) for n in range(WEEKS + 1)]


def week_sums(cluster: Cluster, edges: Sequence[int]) -> list[Sums]:
    """Sum each user's attempts in the weeks between these moments."""
    week = " ".join(f"WHEN ended >= {edge} THEN {edge}" for edge in reversed(edges[:-1]))
    with Ledger(cluster.config).reading(edges[0], edges[-1]) as database:
        rows = database.execute(f"""
            SELECT full_user, CASE {week} END AS week, max(ended), round(coalesce(sum(core_seconds), 0), 3),
                round(coalesce(sum(measured_core_seconds), 0), 3), round(coalesce(sum(cpu_seconds), 0), 3)
            FROM attempts GROUP BY full_user, week ORDER BY full_user, week
        """).fetchall()
    return msgspec.convert(rows, list[Sums])


def last_weeks(cluster: Cluster, since: float, most: int) -> dict[str, LastWeek]:
    """Count each user's ended jobs, and list up to `most` lines of failures and as many of the rest."""
    found: dict[str, LastWeek] = defaultdict(LastWeek)
    with Ledger(cluster.config).reading(since, inf, GoingOn(cluster)) as database:
        database.execute("""
            CREATE TABLE week AS SELECT full_user, batch, count, wall_seconds, memory_peak, cpu_seconds,
                measured_core_seconds, source, id, ended, alias, name, outcome, exit_code, signal, reason,
                started IS NOT NULL AS started, nodes[1] AS node, cores, gpus, gpu_use, memory, caveats,
                last_wall_seconds
            FROM jobs
        """)
        counts = database.execute("SELECT full_user, outcome, sum(count) FROM week GROUP BY ALL").fetchall()
        rows = database.execute(f"""
            WITH folds AS (
                SELECT full_user, {FAILED} AS failed,
                    arg_max(rowid, ended * 4e6::BIGINT + (hash(id) >> 43)::BIGINT) AS row,
                    max(ended) AS last, min(hash(id)) AS tie, sum(count) AS jobs, max(wall_seconds) AS longest,
                    max(memory_peak) AS peak, round(sum(cpu_seconds) / nullif(sum(measured_core_seconds), 0), 6) AS used
                FROM week GROUP BY full_user, source, outcome, exit_code, signal, batch, if(batch = '', rowid, 0)
            ), listed AS (
                FROM folds QUALIFY row_number() OVER (PARTITION BY full_user, failed ORDER BY last DESC, tie) <= {most}
            )
            SELECT w.full_user, {", ".join(Ended.__struct_fields__[:-4])}, jobs, longest, peak, used
            FROM week w JOIN listed ON w.rowid = listed.row ORDER BY ended DESC, source, id
        """).fetchall()
    for user, outcome, count in counts:
        found[user].outcomes[outcome] = count
    for user, *fields in rows:
        found[user].lines.append(Ended(*fields))
    return dict(found)


def lessons(cluster: Cluster, failures: Collection[Ended]) -> dict[JobKey, Lesson]:
    """Say of each job what its page on the admin site says: how it ended, and what to ask for next time."""
    brief = cluster.config.findings.brief
    quick = [job.key for job in failures if job.outcome == "failed" and job.node and job.last_wall_seconds <= brief]
    lost = victims_among(cluster, quick, ledger_time(cluster))
    advice = next_time(cluster, [job.key for job in failures if job.outcome in ("timeout", "out_of_memory")])
    return {
        job.key: Lesson(lost_to_node(job.ending, job.node or ""), AFTER_FAILING_NODE)
        if job.key in lost
        else Lesson(job.ending, advice.get(job.key, NextTime(0, "")))
        for job in failures
    }


def aliases_of(cluster: Cluster, ids: Iterable[str]) -> dict[tuple[str, str], str]:
    """Return, by source and id, what their owners call those of the last week's jobs that have another name."""
    if not (wanted := sorted(set(ids))):
        return {}
    with Ledger(cluster.config).reading(ledger_time(cluster) - WEEK) as database:
        query = "SELECT (source, id), alias FROM attempts WHERE alias != '' AND id IN (SELECT unnest(?)) ORDER BY ALL"
        return dict(database.execute(query, [wanted]).fetchall())
