"""The rule for nodes on which jobs fail at once.

A streak is the quick failures on a node between two jobs that started well there. A long job that began before the
fault may well complete, so only its start counts.
"""

import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY
from mosaic.analysis.cluster import Cluster
from mosaic.findings._likes import STEM, Site
from mosaic.findings._verdict import EXAMPLES, Verdict
from mosaic.findings.wording import Text
from mosaic.model import STATES, Words
from mosaic.units import format_count, format_duration

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MOST_NODES = 200
_NAMED = 8
_OTHERS = 3  # failures must be left without the user who has the most
_SLACK = 60
_AROUND = 3 * DAY
_NAME = f"coalesce(nullif({STEM}, ''), batch) AS name"
_IN_SERVICE = [STATES.index(state) for state in ("busy", "backfill", "claimed", "idle", "unknown")]


class _Failures(NamedTuple):
    """One user's jobs of one name in a streak."""

    user: str
    name: str
    jobs: int
    core_seconds: float
    longest: int
    examples: list[str]
    name_works: bool
    """Jobs of that name complete on other nodes."""
    still_works: bool
    """One of those started no earlier than these."""
    name_fails: bool
    """They fail at once on nodes that have no streak, too."""
    user_works: bool


class _Streak(NamedTuple):
    source: str
    node: str
    first: int
    last: int
    """The first and the last start."""
    failing: list[str]
    working: list[str]
    """The other nodes on which its users' jobs failed at once in that time, and those on which jobs started well."""


def find_streaks(database: "DuckDBPyConnection", site: Site) -> None:
    """Make the table `streaks`, and `eaten` with the attempts that failed on a node during one.

    A streak may also be a fault of the whole cluster. Either way, its failures are not their users'.
    """
    settings = site.settings
    enough = f"""count(*) >= {settings.failing_node_jobs} AND count(DISTINCT "user") >= {settings.failing_node_users}"""
    database.execute(f"""
        CREATE VIEW good AS SELECT source, "user", {_NAME}, started, ended, nodes, outcome = 'completed' AS done
        FROM attempts WHERE started IS NOT NULL AND (
            outcome = 'completed' OR outcome != 'node_failure' AND attempts = 1
                AND wall_seconds > greatest({settings.grace:f}, {settings.brief:f})
        );
        CREATE TABLE failures AS SELECT source, id, "user", {_NAME}, started, ended, wall_seconds, core_seconds, nodes
        FROM attempts WHERE outcome = 'failed' AND started IS NOT NULL;
        CREATE VIEW quick AS SELECT *, nodes[1] AS node FROM failures
        WHERE wall_seconds <= {settings.brief:f} AND len(nodes) = 1;
        CREATE TABLE suspects AS SELECT source, node FROM quick GROUP BY ALL HAVING {enough};
    """)
    [(suspects,)] = database.execute("SELECT count(*) FROM suspects").fetchall()
    database.execute(f"""
        CREATE TABLE starts AS FROM (SELECT source, unnest(nodes) AS node, started FROM good WHERE {suspects} > 0)
            SEMI JOIN suspects USING (source, node);
        CREATE TABLE streaks AS
        WITH runs AS (
            SELECT q.source, q.node, s.started AS after, min(q.started) AS first, max(q.started) AS last,
                count(*) AS jobs
            FROM (FROM quick SEMI JOIN suspects USING (source, node)) q
                ASOF LEFT JOIN starts s ON (q.source = s.source AND q.node = s.node AND q.started > s.started)
            GROUP BY ALL HAVING {enough}
        ), latest AS (SELECT source, node, max(started) AS started FROM starts GROUP BY ALL)
        SELECT runs.*, after IS NOT DISTINCT FROM latest.started AS open
        FROM runs LEFT JOIN latest USING (source, node);
        CREATE TABLE eaten AS SELECT DISTINCT f.source, f.id, f.ended
        FROM (SELECT source, id, started, ended, unnest(nodes) AS node FROM failures) f
            JOIN streaks s USING (source, node)
        WHERE f.ended >= s.first AND (s.open OR f.started <= s.last);
    """)


def failing_nodes(database: "DuckDBPyConnection", site: Site, now: float) -> Iterator[Verdict]:
    """Judge the streaks that no success has ended."""
    if not database.execute("FROM streaks WHERE open LIMIT 1").fetchall():
        return
    running = _Running(site.cluster, now)
    for streak, counted in _nodes_fault(database, site, running, "open"):
        row = site.node_row(streak.source, streak.node)
        mended = any(
            node == streak.node and streak.last <= moment <= now - site.settings.grace
            for _, node, moment in running.started_since(streak.source, streak.last)
        )
        if not mended and (row is not None or streak.last >= now - DAY):
            yield _verdict(streak, counted, site, row, now)


def victims_among(cluster: Cluster, failed: Collection[tuple[str, str, int]], now: float) -> set[tuple[str, str, int]]:
    """Return those of some failed jobs, by source, id and end, that a failing node lost, even one mended since.

    They should have ended within a day or so. Raises StoreError.
    """
    if not failed or "failing_node" in cluster.config.findings.off:
        return set()
    site, first, last = Site(cluster), min(key[2] for key in failed), max(key[2] for key in failed)
    with Ledger(cluster.config).reading(first - _AROUND, last + _AROUND) as database:
        find_streaks(database, site)
        which = f"first <= {last} AND last >= {first - site.settings.brief - _SLACK:f}"
        if not database.execute(f"FROM streaks WHERE {which} LIMIT 1").fetchall():
            return set()
        faults = _nodes_fault(database, site, _Running(cluster, now), which)
        lost = {(*streak[:3], each.user, each.name) for streak, counted in faults for each in counted}
        rows = database.execute(f"""
            SELECT (source, id, ended), (source, node, first, "user", name) FROM victims
            WHERE ended BETWEEN {first} AND {last}
        """).fetchall()
    return {key for key, sort in rows if sort in lost}.intersection(failed)


def _nodes_fault(
    database: "DuckDBPyConnection", site: Site, running: "_Running", which: str
) -> Iterator[tuple[_Streak, list[_Failures]]]:
    """Yield the streaks that are their node's fault, with the failures that show it. `which` is SQL on `streaks`."""
    for streak, failures in _streaks(database, which):
        # Jobs that fail wherever they go say nothing of this node.
        counted = [each for each in failures if each.name_works or not each.name_fails]
        started = running.started_since(streak.source, streak.first - DAY)
        at_work = {user for user, node, _ in started if node != streak.node}
        witnesses = {each.user for each in counted if each.user_works or each.user in at_work}
        if len(witnesses) < site.settings.failing_node_users or not _enough(counted, site):
            continue
        working = {node for _, node, moment in started if streak.first <= moment <= streak.last}
        if not _widespread(streak, working - {streak.node}, site):
            yield streak, counted


def _streaks(database: "DuckDBPyConnection", which: str) -> Iterator[tuple[_Streak, list[_Failures]]]:
    database.execute(f"""
        CREATE TABLE judged AS FROM streaks WHERE {which} ORDER BY jobs DESC, node LIMIT {_MOST_NODES};
        CREATE TABLE victims AS SELECT q.*, j.first, j.last FROM quick q JOIN judged j USING (source, node)
        WHERE q.started BETWEEN j.first AND j.last;
        CREATE TABLE lately AS FROM good WHERE ended >= (SELECT min(first) FROM judged) - {DAY};
    """)
    failures = defaultdict(list)
    rows = database.execute(f"""
        WITH sorts AS (
            SELECT source, node, "user", name, first, count(*) AS jobs, sum(core_seconds) AS core_seconds,
                max(wall_seconds) AS longest, max_by(id, ended, {EXAMPLES}) AS examples
            FROM victims GROUP BY ALL
        ), works AS MATERIALIZED (
            SELECT source, "user", name, max(ended) AS ended, max(started) AS started
            FROM lately ANTI JOIN judged j ON (lately.source = j.source AND lately.nodes[1] = j.node)
            WHERE done AND "user" IN (SELECT "user" FROM victims) GROUP BY ALL
        ), fails AS (
            SELECT source, "user", name, max(ended) AS ended FROM quick ANTI JOIN eaten USING (source, id, ended)
            GROUP BY ALL
        ), users AS (SELECT source, "user", max(ended) AS ended FROM works GROUP BY ALL)
        SELECT source, node, first, "user", name, jobs, core_seconds, longest, examples,
            coalesce(works.ended >= first - {DAY}, false), coalesce(works.started >= first - {_SLACK}, false),
            coalesce(fails.ended >= first - {DAY}, false), coalesce(users.ended >= first - {DAY}, false)
        FROM sorts LEFT JOIN works USING (source, "user", name) LEFT JOIN fails USING (source, "user", name)
            LEFT JOIN users USING (source, "user")
        ORDER BY jobs DESC, "user", name
    """)
    for source, node, first, *columns in rows.fetchall():
        failures[source, node, first].append(_Failures(*columns))
    rows = database.execute(f"""
        WITH failing AS (
            SELECT v.source, v.node, first, list(DISTINCT q.node) AS nodes
            FROM (SELECT DISTINCT source, node, "user", first, last FROM victims) v JOIN quick q USING (source, "user")
            WHERE q.node != v.node AND q.started BETWEEN first - {_SLACK} AND last + {_SLACK} GROUP BY ALL
        ), working AS (
            SELECT j.source, j.node, first, list(DISTINCT nodes[1]) AS nodes FROM judged j JOIN lately USING (source)
            WHERE started BETWEEN first AND last AND (j.source, j.node) IN (SELECT source, node FROM failing)
            GROUP BY ALL
        )
        SELECT source, node, first, last, coalesce(failing.nodes, []), coalesce(working.nodes, [])
        FROM judged LEFT JOIN failing USING (source, node, first) LEFT JOIN working USING (source, node, first)
        ORDER BY ALL
    """)
    for streak in map(_Streak._make, rows.fetchall()):
        yield streak, failures[streak[:3]]


class _Running:
    """The running jobs that have outlived a quick failure."""

    def __init__(self, cluster: Cluster, now: float) -> None:
        self._cluster, self._now = cluster, now

    def started_since(self, source: str, since: float) -> list[tuple[str, str, float]]:
        """Return the user, node and start of the latest job of each user on each node."""
        return [(*key, started) for key, started in self._latest[source].items() if started >= since]

    @cached_property
    def _latest(self) -> dict[str, dict[tuple[str, str], float]]:
        cluster, job = self._cluster, self._cluster.job
        rows = np.flatnonzero(job.working & (job.wall > cluster.config.findings.brief))
        rows = rows[np.argsort(-job.wall[rows])]
        latest: dict[str, dict[tuple[str, str], float]] = defaultdict(dict)
        columns = (job.source[rows], job.user.codes[rows], self._now - job.wall[rows])
        for row, source, user, started in zip(rows.tolist(), *(each.tolist() for each in columns), strict=True):
            for node in cluster.jobs[row].nodes:
                latest[cluster.sources[source].name][job.user.names[user], node] = started
        return latest


def _enough(failures: list[_Failures], site: Site) -> bool:
    """An array that works nowhere else may be broken, and two stray failures beside it do not condemn a node."""
    unproven = Counter[str]()
    for each in failures:
        unproven[each.user] += 0 if each.still_works else each.jobs
    jobs, least = sum(each.jobs for each in failures), site.settings.failing_node_jobs
    return jobs >= least and jobs - max(unproven.values()) >= min(_OTHERS, least // 2)


def _widespread(streak: _Streak, running: set[str], site: Site) -> bool:
    """Tell whether the fault is the cluster's: most nodes on which jobs started in that time failed them too."""
    working = {*streak.working, *running}
    failing = len(set(streak.failing) - working)
    size = sum(len(source.snapshot.nodes) for source in site.cluster.sources if source.name == streak.source)
    return failing > len(working) and (failing > 1 or 2 * (failing + 1) > size)


def _verdict(streak: _Streak, failures: list[_Failures], site: Site, row: int | None, now: float) -> Verdict:
    """Its cost is its cores that no job holds, for as long as it has taken jobs and failed them."""
    cluster, victims = site.cluster, Counter[str]()
    for each in failures:
        victims[each.user] += each.jobs
    # An operator's note turns the cores offline, but tells the scheduler nothing.
    only_noted = row is not None and cluster.nodes[row].noted is not None and row not in cluster.outages
    in_service = row is None or only_noted or cluster.cores[row, _IN_SERVICE].any()
    useless = 0 if row is None else cluster.cores[row].sum() - cluster.cores[row, _IN_SERVICE[:3]].sum()
    seconds = max(now if in_service else 0, streak.last) - streak.first
    cost = max(float(useless) * seconds, sum(each.core_seconds for each in failures)) / 3600
    words = next((source.snapshot.words for source in cluster.sources if source.name == streak.source), Words())
    longest = max(max(each.longest for each in failures), 1)
    evidence = (
        f"{format_count(victims.total(), 'job')} of {format_count(len(victims), 'user')} failed here within "
        f"{format_duration(longest)} of starting, and none has succeeded since the first of them, "
        f"{format_duration(max(now, streak.last) - streak.first)} ago. These users' jobs succeed on other nodes. "
        f"The victims are {_listed(victims)}."
    )
    command = words.drain.replace("{}", shlex.quote(streak.node)) if in_service else ""
    look = "Look at its mounts, scratch space, software and logs, and tell the victims to submit again"
    advice = f"{look}. Meanwhile, drain it" if in_service else f"It takes no jobs now. {look}"
    text = Text(evidence, f"{advice}: {command}" if command else f"{advice}.", command or None)
    by_turns = (each.examples[n] for n in range(EXAMPLES) for each in failures if n < len(each.examples))
    examples = tuple(dict.fromkeys(by_turns))[:EXAMPLES]
    names = tuple(name for name, _ in victims.most_common())
    return Verdict(
        "failing_node",
        streak.source,
        victims.total(),
        cost,
        text,
        examples,
        node=streak.node,
        node_row=row,
        victims=names,
        since=streak.first,
    )


def _listed(victims: Counter[str]) -> str:
    named = [f"{name} ({jobs:,})" for name, jobs in victims.most_common(_NAMED)]
    last = f"{len(victims) - _NAMED:,} more" if len(victims) > _NAMED else named.pop()
    return f"{', '.join(named)} and {last}"
