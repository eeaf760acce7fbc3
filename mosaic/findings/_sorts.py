"""The last week's attempts, summed by user, name, request and way of ending.

Only the sorts of job that some rule may name come back from the database.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from mosaic.findings._likes import LABEL, LIKE, NUMBERS, STEM, Like, Site, aggregates, caveat, proven
from mosaic.findings._sizing import NO_LIMIT
from mosaic.findings._verdict import EXAMPLES

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Ending = Literal["timeout", "out_of_memory", "failed", "failed_at_once", "brief", "short", "long", "other"]
"""`brief`, `short` and `long` jobs completed. `other` is what is not the user's doing, or proves nothing."""
COMPLETED: tuple[Ending, ...] = ("brief", "short", "long")

MANY_SHORT = 20
MANY_LONG = 5
HABIT_SHARE = 0.1
"""Of the jobs of a sort, or of their core-hours, that must end badly."""
LIMIT_EXCESS = 3600
_MOST_CELLS = 8000
_MOST_LONG_CELLS = 100_000
_SESSIONS = "^(interactive|(ba|z|t?c)?sh)$|^(ondemand/)?sys/dashboard"
"""Names of interactive sessions, which end at their limit or with their last command's exit code."""


class Cell(NamedTuple):
    """The attempts of one sort that asked alike and ended alike."""

    source: str
    user: str
    stem: str
    """Their name without its numbers. With the source and `full_user`, it is their sort."""
    full_user: str
    group: str
    queue: str
    request: str | None
    cores: float
    gpus: float
    memory: int | None
    time_limit: int | None
    node_count: int
    ending: Ending
    node: str | None
    other_node: str | None
    """The first and last, by name, of the nodes on which they ran."""
    first: int
    last: int
    """When they were submitted."""
    examples: list[str]
    name: str
    other_name: str
    seconds: float
    """Of the attempts that ended so, where a row also has earlier ones."""
    hung: int
    unseen_core_seconds: float
    """Those that were not held unused by a job old enough to be judged while it ran."""
    cpu_known_seconds: float
    cpu_seconds: float
    """Where the figure misses no work; likewise for GPUs."""
    gpu_known_seconds: float
    gpu_seconds: float
    exit_code: int | None
    signal: int | None
    """Of the latest."""
    like: Like

    @property
    def sort(self) -> tuple[str, str, str]:
        return self.source, self.full_user, self.stem


def sum_week(database: "DuckDBPyConnection", site: Site, user: str | None) -> None:
    """Make the table `cells`. It needs `eaten`."""
    settings = site.settings
    database.execute(
        f"""
        CREATE TABLE cells AS
        WITH named AS (
            SELECT p.*, coalesce(submitted, started) AS queued, wall_seconds / greatest(attempts, 1) AS own_seconds,
                {LABEL} AS label, gpu_use IS NOT NULL AND NOT {caveat("gpu")} AS gpu_proven, CASE
                WHEN NOT final OR eaten.id IS NOT NULL OR regexp_matches(name, '{_SESSIONS}') THEN 'other'
                WHEN outcome IN ('timeout', 'out_of_memory') THEN outcome
                WHEN outcome = 'failed' THEN if(wall_seconds < {settings.brief:f}, 'failed_at_once', 'failed')
                WHEN NOT done THEN 'other'
                WHEN wall_seconds < {settings.brief:f} THEN 'brief'
                WHEN wall_seconds < {settings.grace:f} THEN 'short'
                ELSE 'long' END AS ending
            FROM {proven(settings)} p LEFT JOIN eaten USING (source, id, ended)
            WHERE {"true" if user is None else '"user" = ?'}
        )
        SELECT source, "user", {STEM} AS stem, full_user, "group", queue,
            request, cores, gpus, memory, time_limit, greatest(len(nodes), 1) AS node_count, ending,
            min(node) AS node, max(node) AS other_node, min(queued) AS first, max(queued) AS last,
            max_by(id, ended, {EXAMPLES}) FILTER (ending != 'other') AS examples, min(label) AS name,
            max(label) AS other_name,             sum(own_seconds) AS seconds, count_if(hung) AS hung,
            sum(least(own_seconds * cores, if(cpu_proven AND wall_seconds >= {settings.grace:f}, cpu_seconds, NULL))),
            sum(if(cpu_proven, wall_seconds, 0)) AS cpu_known_seconds, sum(if(cpu_proven, cpu_seconds, 0)) AS cpu,
            sum(if(gpu_proven, wall_seconds, 0)) AS gpu_known_seconds,
            sum(if(gpu_proven, wall_seconds * gpu_use, 0)) AS gpu,
            arg_max_null(exit_code, ended), arg_max_null(signal, ended), {aggregates(LIKE)}
        FROM named GROUP BY ALL
        """,
        [] if user is None else [user],
    )


def suspect_sorts(database: "DuckDBPyConnection", site: Site) -> Iterator[list[Cell]]:
    """Yield all the cells of each sort that may have a bad habit; of very many, those with the most at stake."""
    settings, held = site.settings, f"seconds * (cores + {site.settings.gpu_cost} * gpus)"
    lost = "ending IN ('timeout', 'out_of_memory', 'failed', 'failed_at_once')"
    short = "ending IN ('brief', 'short')"
    too_long = f"""time_limit < {NO_LIMIT} AND time_limit >= {settings.long_time_limit} * longest
        AND time_limit - longest >= {LIMIT_EXCESS}"""
    rows = database.execute(f"""
        WITH sorts AS (
            SELECT source, full_user, stem, sum({held}) AS held, count(*) AS cells,
                coalesce(sum(jobs) FILTER ({lost}) >= {settings.repeats} AND (
                    sum(jobs) FILTER ({lost}) >= {HABIT_SHARE} * sum(jobs) FILTER (ending != 'other')
                    OR sum({held}) FILTER ({lost}) >= {HABIT_SHARE} * sum({held}) FILTER (ending != 'other')
                ), false)::INTEGER * coalesce(sum({held} + 1) FILTER ({lost}), 0)
                + if(sum(jobs) FILTER ({short}) >= {MANY_SHORT},
                    coalesce(sum({held}) FILTER ({short} AND ({_wasteful(site)})), 0), 0)
                AS at_stake,
                sum(completed) FILTER ({too_long}) >= {MANY_LONG} AS too_long
            FROM cells GROUP BY ALL
        )
        FROM cells SEMI JOIN (
            FROM sorts WHERE at_stake > 0 OR too_long
            QUALIFY sum(cells) OVER (ORDER BY at_stake DESC, held DESC, source, full_user, stem) - cells < {_MOST_CELLS}
        ) USING (source, full_user, stem)
        ORDER BY last DESC, examples
    """)
    return _grouped(rows.fetchall(), lambda cell: cell.sort)


def long_sorts(database: "DuckDBPyConnection", site: Site) -> Iterator[list[Cell]]:
    """Yield all the cells of each sort whose longer jobs may have left much unused; of very many, the largest."""
    rows = database.execute(f"""
        WITH sorts AS (
            SELECT source, full_user, stem, count(*) AS cells, sum(seconds * (cores + {site.settings.gpu_cost} * gpus))
                FILTER (ending = 'long' AND ({_wasteful(site)})) AS at_stake
            FROM cells GROUP BY ALL
        )
        FROM cells SEMI JOIN (
            FROM sorts WHERE at_stake > 0
            QUALIFY sum(cells) OVER (ORDER BY at_stake DESC, source, full_user, stem) - cells < {_MOST_LONG_CELLS}
        ) USING (source, full_user, stem)
        ORDER BY last DESC, examples
    """)
    return _grouped(rows.fetchall(), lambda cell: cell.sort)


def floods(database: "DuckDBPyConnection", site: Site) -> Iterator[list[Cell]]:
    """Yield the brief jobs of each user who has very many, whatever their names.

    A sort is left out if most of its jobs are longer, or if only longer ones have been submitted since.
    """
    brief = "ending IN ('brief', 'failed_at_once')"
    rows = database.execute(f"""
        WITH sorts AS (
            SELECT source, full_user, stem FROM cells WHERE ending != 'other' GROUP BY ALL
            HAVING 2 * sum(jobs) FILTER ({brief}) >= sum(jobs)
                AND coalesce(min(first) FILTER (ending IN ('short', 'long')), 0) <= max(last) FILTER ({brief})
        ), flood AS (
            FROM cells SEMI JOIN sorts USING (source, full_user, stem) WHERE {brief}
            QUALIFY sum(jobs) OVER (PARTITION BY source, full_user) >= {site.settings.job_flood}
        )
        FROM flood ORDER BY jobs DESC, examples LIMIT {_MOST_CELLS}
    """)
    return _grouped(rows.fetchall(), lambda cell: cell.sort[:2])


def stem_of(name: str, batch: str) -> str:
    """Return the `Cell.stem` of a job that has not ended."""
    return _without_numbers(batch if "/" in batch else name)


@lru_cache(1 << 12)
def _without_numbers(name: str) -> str:
    return re.sub(NUMBERS, "*", name)


def together(cells: Iterable[Cell]) -> Like:
    """Add up what some cells prove."""
    columns = zip(LIKE.values(), zip(*(cell.like for cell in cells), strict=True), strict=True)
    return Like._make(
        sum(values) if function == "sum" else max((each for each in values if each is not None), default=None)
        for (function, _), values in columns
    )


def _wasteful(site: Site) -> str:
    """Return the SQL for whether a cell may have left cores, GPUs or memory unused."""
    settings = site.settings
    return f"""cpu < {settings.low_cpu} * cpu_known_seconds * cores
        OR gpu < {settings.idle_gpu} * gpu_known_seconds OR memory - peak > {settings.spare_memory}"""


def _grouped(rows: list[tuple[object, ...]], key: Callable[[Cell], object]) -> Iterator[list[Cell]]:
    groups, width = defaultdict(list), len(Cell._fields) - 1
    for row in rows:
        cell = Cell._make((*row[:width], Like._make(row[width:])))
        groups[key(cell)].append(cell)
    return iter(groups.values())
