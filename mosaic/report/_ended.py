"""What the ledger tells of ended jobs, for the pages and the terminal alike. Failures are StoreErrors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import structs

from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY
from mosaic.analysis.cluster import Cluster
from mosaic.collector import OUTCOMES
from mosaic.findings import Finding, Findings
from mosaic.findings._endings import how_it_ended, lost_to_node
from mosaic.findings._failing import victims_among
from mosaic.findings._next_time import AFTER_FAILING_NODE, JobKey, next_time
from mosaic.hosts import short_name
from mosaic.model import Caveat, Request
from mosaic.report._ended_answers import FAILURES, EndedAttempt, EndedJobFacts, EndedLine, EndedList
from mosaic.report._records import NamedCaveat, NamedRequest, named_caveats, named_request

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

WEEK = 7 * DAY
FAILED = f"outcome IN {FAILURES}"

_LINES = 1000
_NODE_LINES = 20
_MOST_ATTEMPTS = 20_000
_PARTLY_MEASURED = NamedCaveat("cpu", "part", "the CPU time of some of its attempts is not known")
_ATTEMPT = "outcome, exit_code, signal, reason, started, ended, wait_seconds, wall_seconds, nodes"
_JOB = """
    id, source, nullif(alias, ''), "user", "group", name, batch, queue, outcome, exit_code, signal, nullif(reason, ''),
    count, attempts, cores, gpus, nodes, submitted, started, ended, wait_seconds, wall_seconds,
    if(started IS NULL OR attempts > 1 AND last_wall_seconds = wall_seconds, NULL, last_wall_seconds), time_limit,
    round(core_seconds, 3), round(cpu_seconds, 3), round(measured_core_seconds, 3), round(efficiency, 6),
    memory, memory_peak, gpu_use
"""
_TOTALS = f"""
    round(sum(core_seconds), 3), round(sum(cpu_seconds), 3), round(sum(measured_core_seconds), 3),
    list(DISTINCT caveats), [{", ".join(f"sum(if(outcome = '{each}', count, 0))" for each in OUTCOMES)}]
"""

_ending = lru_cache(1 << 12)(how_it_ended)


def ledger_time(cluster: Cluster) -> float:
    """Return the moment from which days are counted back, so that saved output gives the same site on any day."""
    return max((source.snapshot.time for source in cluster.sources if source.snapshot.time), default=cluster.now)


class GoingOn:
    """The source and id of the jobs that run or wait, for `Ledger.reading`, which may go through them several times."""

    def __init__(self, cluster: Cluster) -> None:
        self._sources, self._ids = cluster.sources, cluster.job.id

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return ((source.name, id) for source in self._sources for id in self._ids[source.jobs])


def ended_job(cluster: Cluster, key: JobKey) -> EndedJobFacts | None:
    """Describe one job, unless the ledger has changed since it was found."""
    with Ledger(cluster.config).reading(key[2], key[2] + 1) as database:
        database.execute("CREATE TABLE chosen AS FROM jobs WHERE source = ? AND id = ?", key[:2])
        return next(reversed(described(cluster, database, "chosen")), None)


def described(cluster: Cluster, database: "DuckDBPyConnection", table: str) -> list[EndedJobFacts]:
    """Describe the jobs in a table of rows of the view `jobs`, in the order in which they ended."""
    rows = database.execute(f"""
        SELECT (source, id, ended), (outcome, exit_code, signal, reason, started IS NOT NULL), request, caveats,
            cpu_seconds IS NOT NULL AND measured_core_seconds < core_seconds, {_JOB}
        FROM {table} ORDER BY ended, source, id, started
    """).fetchall()
    attempts, advice = _attempts(database, table), next_time(cluster, [row[0] for row in rows])
    jobs = []
    for key, end, request, stored, partly, *fields in rows:
        records = attempts.get(key, [])
        last = records[-1] if records else None
        caveats = (*stored_caveats(stored), _PARTLY_MEASURED) if partly else stored_caveats(stored)
        values: list[Any] = [*fields, _ending(*end), _request(request), caveats, advice[key], records[:-1], last]
        jobs.append(EndedJobFacts(*values))
    return _with_victims(cluster, jobs)


def _with_victims(cluster: Cluster, jobs: list[EndedJobFacts]) -> list[EndedJobFacts]:
    """Tell of each job that a failing node lost that the node was at fault."""
    quick = {
        (job.source, job.id, job.ended): place
        for place, job in enumerate(jobs)
        if job.outcome == "failed" and job.nodes and (job.last_wall_seconds or 0) <= cluster.config.findings.brief
    }
    for key in victims_among(cluster, quick, ledger_time(cluster)):
        job = jobs[quick[key]]
        ending = lost_to_node(job.ending, job.nodes[0])
        jobs[quick[key]] = structs.replace(job, ending=ending, next_time=AFTER_FAILING_NODE)
    return jobs


def attempts_so_far(cluster: Cluster) -> dict[tuple[str, str], list[EndedAttempt]]:
    """Return the last two weeks' attempts of the jobs that run or wait, by source and id."""
    ledger, found, since = Ledger(cluster.config), defaultdict(list), ledger_time(cluster) - 2 * WEEK - DAY
    if not cluster.config.ledger.enabled or not ledger.files(since):
        return {}
    with ledger.reading(since) as database:
        # A job whose last record may be its end has that end in all its records, until a later one comes.
        rows = database.execute(f"""
            WITH rows AS MATERIALIZED (
                SELECT source, id, final, job_ended, {_ATTEMPT} FROM attempts WHERE resumes != 'no'
            )
            SELECT (source, id), {_ATTEMPT} FROM rows
            WHERE job_ended IS NULL OR (source, id, job_ended) IN (SELECT source, id, ended FROM rows WHERE final)
            ORDER BY ended DESC LIMIT {_MOST_ATTEMPTS}
        """).fetchall()
    present = {row[0] for row in rows}
    present = present and present.intersection(GoingOn(cluster))
    for key, *fields in reversed(rows):
        if key in present:
            found[key].append(_attempt(*fields))
    return found


def last_week(cluster: Cluster, user: str) -> EndedList | None:
    """List a user's jobs, with each batch folded and failures first. None if there are none."""
    since, ledger = ledger_time(cluster) - WEEK, Ledger(cluster.config)
    if not cluster.config.ledger.enabled or not ledger.files(since):
        return None
    with ledger.reading(since, inf, GoingOn(cluster)) as database:
        database.execute('CREATE TABLE listed AS FROM jobs WHERE "user" = ?', [user])
        return _listed(database, "listed", since, "source, batch, if(batch = '', rowid, 0)", _LINES)


def tasks_of(cluster: Cluster, source: str, batch: str, since: float, until: float) -> EndedList | None:
    """List a batch's jobs, failures first."""
    with Ledger(cluster.config).reading(since, until, GoingOn(cluster)) as database:
        database.execute("CREATE TABLE listed AS FROM jobs WHERE source = ? AND batch = ?", [source, batch])
        return _listed(database, "listed", since, "rowid", _LINES)


def failing_nodes(findings: Findings) -> dict[int, Finding]:
    """Return the finding of each failing node, by its index into `Cluster.nodes`."""
    of_node = {node: findings.rows[row] for node, row in findings.of_node.items()}
    return {node: finding for node, finding in of_node.items() if finding.kind == "failing_node"}


def on_failing_nodes(cluster: Cluster, findings: Findings) -> dict[int, EndedList | None]:
    """List the last week's attempts on each failing node, newest first."""
    if not (nodes := failing_nodes(findings)):
        return {}
    since, found = ledger_time(cluster) - WEEK, {}
    names = {row: [name := cluster.nodes[row].name, name.partition(".")[0], short_name(name)] for row in nodes}
    with Ledger(cluster.config).reading(since) as database:
        every = list(chain.from_iterable(names.values()))
        database.execute("CREATE TABLE lately AS FROM attempts WHERE list_has_any(nodes, ?)", [every])
        for row, finding in nodes.items():
            query = "CREATE OR REPLACE TABLE listed AS FROM lately WHERE source = ? AND list_has_any(nodes, ?)"
            database.execute(query, [finding.source, names[row]])
            found[row] = _listed(database, "listed", since, "rowid", _NODE_LINES, failures_first=False)
    return found


def lines(database: "DuckDBPyConnection", table: str, fold: str, rest: str = "") -> list[EndedLine]:
    """Return a line for each group of a table's rows. `fold` is the SQL to group by, and `rest` what follows that."""
    latest = f"ended + if({FAILED}, 1 << 40::BIGINT, 0)"
    rows = database.execute(f"""
        SELECT arg_max((source, id, nullif(alias, ''), "user", name, batch, exit_code, signal, nodes), {latest}),
            count(*) > 1, max(ended), max(if(started IS NULL, NULL, wall_seconds)), max(memory_peak), {_TOTALS}
        FROM {table} GROUP BY {fold} {rest}
    """).fetchall()
    fields: list[list[Any]] = [[*row[0], *row[1:-2], _all_caveats(row[-2]), _outcomes(row[-1])] for row in rows]
    return [EndedLine(*each) for each in fields]


def _listed(
    database: "DuckDBPyConnection", table: str, since: float, fold: str, most: int, failures_first: bool = True
) -> EndedList | None:
    [(count, held, used, measured, caveats, outcomes)] = database.execute(
        f"SELECT count(DISTINCT ({fold})), {_TOTALS} FROM {table}"
    ).fetchall()
    if not count:
        return None
    order = f"ORDER BY {f'bool_or({FAILED}) DESC, ' * failures_first} max(ended) DESC, max(id) DESC LIMIT {most}"
    return EndedList(
        since=since,
        outcomes=_outcomes(outcomes),
        core_seconds=held,
        efficiency=round(used / measured, 6) if measured else None,
        caveats=_all_caveats(caveats),
        lines=lines(database, table, fold, order),
        more_lines=max(count - most, 0),
    )


def _attempts(database: "DuckDBPyConnection", table: str) -> dict[JobKey, list[EndedAttempt]]:
    """Return all the attempts of those jobs that have several records."""
    rows = database.execute(f"""
        WITH earlier AS MATERIALIZED (
            FROM earlier_attempts e SEMI JOIN {table} j ON (e.source, e.id, e.job_ended) = (j.source, j.id, j.ended)
        )
        SELECT (source, id, job_ended), {_ATTEMPT} FROM (
            FROM earlier UNION ALL FROM attempts SEMI JOIN earlier USING (source, id, job_ended) WHERE final
        ) ORDER BY ended, started NULLS LAST
    """).fetchall()
    found = defaultdict(list)
    for key, *fields in rows:
        found[key].append(_attempt(*fields))
    return found


def _attempt(
    outcome: str, code: int | None, signal: int | None, reason: str, started: int | None, *rest: Any
) -> EndedAttempt:
    return EndedAttempt(outcome, _ending(outcome, code, signal, reason, started is not None), started, *rest)


def _outcomes(counts: Sequence[int]) -> dict[str, int]:
    return {outcome: count for outcome, count in zip(OUTCOMES, counts, strict=True) if count}


def _all_caveats(stored: Iterable[str | None]) -> tuple[NamedCaveat, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(map(stored_caveats, sorted(filter(None, stored))))))


@lru_cache(1 << 12)
def stored_caveats(stored: str | None) -> tuple[NamedCaveat, ...]:
    """Decode the ledger's column. Like a request, what cannot be read counts as none."""
    try:
        return named_caveats(msgspec.json.decode(stored or "", type=tuple[Caveat, ...]))
    except ValueError:
        return ()


@lru_cache(1 << 12)
def _request(stored: str | None) -> NamedRequest | None:
    try:
        return named_request(msgspec.json.decode(stored or "", type=Request))
    except ValueError:
        return None
