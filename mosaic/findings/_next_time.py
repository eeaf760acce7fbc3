"""What to ask for next time, from an ended job and its like."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

import msgspec
from msgspec import Struct

from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY
from mosaic.analysis.cluster import Cluster
from mosaic.findings._likes import KIN, LIKE, Hardware, Like, Site, aggregated_again, aggregates, proven
from mosaic.findings._sizing import Change, Held, Sizing
from mosaic.units import format_count

JobKey = tuple[str, str, int]
"""The `source`, `id` and `ended` of a row of the ledger's jobs."""

_DAYS = 7
_KEYS = '[{"source": "VARCHAR", "id": "VARCHAR", "ended": "BIGINT"}]'


class NextTime(Struct, frozen=True):
    """The advice for an ended job. All its lines hold together in one script."""

    like: int
    """The jobs that it rests on, this one included; 0 if it never ran."""
    summary: str
    """A sentence on what the changes rest on, or on why there are none."""
    changes: tuple[Change, ...] = ()


_NEVER_RAN = NextTime(0, "It never ran, so it says nothing of what to ask for.")
AFTER_FAILING_NODE = NextTime(1, "Submit it again unchanged. If it fails on that node again, tell the site's admins.")
_NOT_COMPLETED = {
    "node_failure": "Submit it again unchanged: its request had no part in this.",
    "preempted": "Submit it again unchanged. If it cannot afford to be stopped, have it save its state as it goes.",
    "failed": "Look for the cause in its error output. A run that failed does not show what to ask for.",
}


class _Job(NamedTuple):
    source: str
    outcome: str
    hung: bool
    request: str | None
    cores: float
    gpus: float
    memory: int | None
    time_limit: int | None
    nodes: int


def next_time(cluster: Cluster, jobs: Iterable[JobKey]) -> dict[JobKey, NextTime]:
    """Advise each job, with one query for each day on which some of them ended. Raises StoreError.

    Its like have the same source, user, name or batch, and request, and ended in the 7 UTC days up to the end of its
    own. So the advice for a past day stays as it is.
    """
    site, by_day = Site(cluster), defaultdict(list)
    advice = dict.fromkeys(jobs, _NEVER_RAN)
    for key in advice:
        by_day[int(key[2] // DAY)].append(key)
    advised, hardware = cache(partial(_advised, site)), cache(site.hardware)
    exempt, width = cache(site.exempt), len(_Job._fields)
    for day, keys in by_day.items():
        with Ledger(cluster.config).reading((day + 1 - _DAYS) * DAY, (day + 1) * DAY) as database:
            wanted = msgspec.json.encode([dict(zip(("source", "id", "ended"), key, strict=True)) for key in keys])
            rows = database.execute(_query(site, day), [wanted.decode()]).fetchall()
        for name, ended, user, full_user, group, queue, node, *figures in rows:
            job, like = _Job(*figures[:width]), Like(*figures[width:])
            spared = exempt(job.source, (user, full_user), group, queue, node)
            advice[job.source, name, ended] = advised(job, like, hardware(job.source, (node,)), spared)
    return advice


def _query(site: Site, day: int) -> str:
    """A job with no name and no batch is like no other.

    `advice` is materialised, or DuckDB would pair each of a user's jobs with each of that user's names.
    """
    attempts = proven(site.settings)
    cell = """source, full_user, name, batch, if(name = '' AND batch = '', id, '') AS lone,
        coalesce(request, '') AS asked, if(request IS NULL, concat_ws(' ', cores, gpus, memory), '') AS given"""
    return f"""
        WITH keys AS (
            SELECT unnest(from_json(?, '{_KEYS}'), recursive := true)
        ), wanted AS MATERIALIZED (
            SELECT {cell}, id, ended, "user", "group", queue, node, outcome, hung, request, cores, gpus, memory,
                time_limit, greatest(len(nodes), 1) AS nodes, started
            FROM {attempts} SEMI JOIN keys USING (source, id, ended) WHERE ended >= {day * DAY}
        ), cells AS (
            SELECT {cell}, {aggregates(LIKE)} FROM {attempts}
            WHERE full_user IN (SELECT full_user FROM wanted) GROUP BY ALL
        ), named AS MATERIALIZED (
            SELECT *, {KIN} AS kin FROM cells
        ), likes AS (
            SELECT source, full_user, kin, lone, asked, given, {aggregated_again(LIKE)} FROM named GROUP BY ALL
        ), advice AS MATERIALIZED (
            SELECT name, batch, likes.* FROM named JOIN likes USING (source, full_user, kin, lone, asked, given)
        )
        SELECT id, ended, "user", full_user, "group", queue, node, {", ".join(_Job._fields)},
            {", ".join(f"advice.{name}" for name in Like._fields)}
        FROM wanted JOIN advice USING (source, full_user, name, batch, lone, asked, given)
        ORDER BY started
    """


def _advised(site: Site, job: _Job, like: Like, hardware: Hardware, exempt: bool) -> NextTime:
    held = Held(job.source, site.request(job.request), *job[4:], hardware)
    sizing, count = Sizing(site, held, like), max(like.jobs, 1)
    if job.outcome == "timeout" and job.hung:
        return NextTime(
            1, "It used next to no CPU until its time ran out, so see whether it hangs before you give it more."
        )
    changes = [change for change in (sizing.more_memory(), sizing.more_time()) if change]
    if not changes and job.outcome == "completed" and not exempt:
        changes = sizing.less()
    jobs = f"this job and {format_count(count - 1, 'other')} like it" if count > 1 else "this job alone"
    if changes:
        summary = f"Going by {jobs}" + (" in that week. The advice suits the neediest." if count > 1 else ".")
    elif job.outcome != "completed":
        summary = _NOT_COMPLETED.get(job.outcome, "A run that was cut short does not show what to ask for.")
    elif exempt:
        summary = "The site does not judge such jobs."
    elif not sizing.cpu_known:
        summary = "Too little of its use was measured to say what to ask for."
    else:
        unknown = "" if sizing.memory_known else ", but too little of its memory was measured to judge that"
        summary = f"Going by {jobs}, no change is called for{unknown}."
    return NextTime(count, summary, tuple(changes))
