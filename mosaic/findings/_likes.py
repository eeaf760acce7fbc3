"""What a set of ended jobs that are alike proves about the needs of the next one."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import msgspec

from mosaic._ledger import Ledger
from mosaic.analysis.cluster import Cluster
from mosaic.collector import Advice, Collector, Need
from mosaic.collector.registry import _loadable
from mosaic.config.findings import FindingSettings
from mosaic.hosts import HostIndex, qualified
from mosaic.model import Request

CPU_SECONDS = 30
"""A shorter run proves no need of cores: its times are cut to whole seconds."""
_MEMORY_SECONDS = 120  # a shorter run may peak between two polls
_CUT_SECONDS = 2  # user and system time may each be rounded down


class Like(NamedTuple):
    """Sums and maxima over attempts. A job that failed or was cut short can raise a need, but never prove one."""

    jobs: int
    completed: int
    completed_seconds: float
    cpu_proven_seconds: float
    """The part of `completed_seconds` whose CPU figure misses no work; likewise for memory."""
    memory_proven_seconds: float
    busiest: float | None
    """The most cores that one of them kept busy, on average."""
    peak: int | None
    """What a request must cover. A job on several nodes may have had all of its peak on one."""
    longest: int
    longest_completed: int | None
    timeouts: int
    """Those that were still at work when their time ran out."""
    timeout_limit: int | None
    kills: int
    """Those that ran out of memory."""


LIKE: dict[str, tuple[str, str]] = {
    "jobs": ("sum", "final::INTEGER"),
    "completed": ("sum", "done::INTEGER"),
    "completed_seconds": ("sum", "if(done, wall_seconds, 0)"),
    "cpu_proven_seconds": ("sum", f"if(done AND cpu_proven AND wall_seconds >= {CPU_SECONDS}, wall_seconds, 0)"),
    "memory_proven_seconds": ("sum", "if(done AND memory_proven, wall_seconds, 0)"),
    "busiest": ("max", f"if(wall_seconds >= {CPU_SECONDS}, cpu_seconds / wall_seconds, NULL)"),
    "peak": ("max", "memory_peak::DOUBLE * greatest(len(nodes), 1)"),
    "longest": ("max", "wall_seconds"),
    "longest_completed": ("max", "if(done, wall_seconds, NULL)"),
    "timeouts": ("sum", "(outcome = 'timeout' AND NOT hung)::INTEGER"),
    "timeout_limit": ("max", "if(outcome = 'timeout' AND NOT hung, coalesce(time_limit, wall_seconds), NULL)"),
    "kills": ("sum", "(outcome = 'out_of_memory')::INTEGER"),
}
"""For each field of `Like`, the aggregate and its argument over the rows of `proven`."""


def proven(settings: FindingSettings) -> str:
    """Return the SQL for the attempts that ran, with what their figures prove."""
    return f"""(
        SELECT *, outcome = 'completed' AS done, nodes[1] AS node,
            cpu_seconds IS NOT NULL AND attempts = 1 AND NOT {caveat("cpu")} AS cpu_proven,
            coalesce(memory_peak, 0) > 0 AND wall_seconds >= {_MEMORY_SECONDS} AND NOT {caveat("memory")}
                AS memory_proven,
            cpu_proven AND gpus = 0 AND wall_seconds >= {settings.grace:f}
                AND cpu_seconds + {_CUT_SECONDS} < least({settings.no_cpu} * core_seconds, wall_seconds / 2) AS hung
        FROM attempts WHERE started IS NOT NULL
    )"""


def aggregates(columns: dict[str, tuple[str, str]]) -> str:
    """Return the SQL that aggregates attempts."""
    return ", ".join(f"{function}({value}) AS {name}" for name, (function, value) in columns.items())


def aggregated_again(columns: dict[str, tuple[str, str]]) -> str:
    """Return the SQL that aggregates rows of `aggregates`."""
    return ", ".join(f"{function}({name}) AS {name}" for name, (function, _) in columns.items())


KIN = """coalesce(nullif(if(batch = '', name, min(name) OVER (PARTITION BY source, full_user, batch)), ''), batch)"""
"""What jobs are called that share a name or a batch; empty for those that have neither."""


NUMBERS = "[0-9a-f-]{8,}|[0-9]+"
LABEL = "if(contains(batch, '/'), batch, name)"
"""A batch that is a path names its jobs better than they do: a pod's name ends in random letters."""
STEM = f"regexp_replace({LABEL}, '{NUMBERS}', '*', 'g')"
"""What the jobs of one sort are called, whatever the numbers in their names."""


def caveat(figure: str) -> str:
    """Return the SQL for whether a figure may be too low. A sample of an ended job cannot be watched for longer."""
    return f"""coalesce(regexp_matches(caveats, '\\["{figure}", ?"(lower_bound|part|sample|unknown)"'), false)"""


class Hardware(NamedTuple):
    """The kindest reading of the nodes on which some jobs ran."""

    threads: int
    memory_a_core: float
    cores: float


class Site:
    """What the ledger does not tell of an ended job: its nodes, the site's exemptions and its collector's advice."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.settings = cluster, cluster.config.findings
        self._requests: dict[str | None, Request | None] = {None: None}
        self._hardware: dict[int, Hardware] = {}

    def request(self, stored: str | None) -> Request | None:
        """Decode the ledger's column. What cannot be read is no request."""
        if stored not in self._requests:
            try:
                self._requests[stored] = msgspec.json.decode(stored or "", type=Request)
            except ValueError:
                self._requests[stored] = None
        return self._requests[stored]

    def advise(self, source: str, request: Request | None, need: Need) -> Advice | None:
        """Ask the source's collector. Without it, or without a request to change, the advice has no line."""
        collector = self.collector(source) if request or need.resource == "time" else Collector
        try:
            return collector.advise(request or Request(), need)
        except LookupError:
            # A stored request may be of another release or kind of source, and lack what this collector looks for.
            return Collector.advise(Request(), need)

    def collector(self, source: str) -> type[Collector[Any]]:
        """Return the class that reads a source, also one that has left the config."""
        return self._collectors.get(source, Collector)

    def hardware(self, source: str, nodes: Iterable[str | None]) -> Hardware:
        """Describe nodes by name. One that has gone may have been like any of its source."""
        return _kindest(
            self._of_source.get(source, _UNKNOWN) if row is None else self._of_node(row)
            for row in (self.node_row(source, node) for node in nodes)
        )

    def exempt(self, source: str, users: Iterable[str], group: str, queue: str, node: str | None) -> bool:
        """Tell whether the site's settings keep a job out of findings, as `Jobs.exempt` does for a running one."""
        settings, places = self.settings, [queue]
        if settings.exempt_partitions and (source, queue) not in self._partitions:
            row = self.node_row(source, node)
            places += () if row is None else self.cluster.nodes[row].partitions[:1]
        return (
            _matches(users, settings.exempt_users)
            or _matches([group], settings.exempt_groups)
            or _matches(places, settings.exempt_partitions)
        )

    def node_row(self, source: str, name: str | None) -> int | None:
        """Find a source's node in `Cluster.nodes`, where it may go by the name that another source has for it."""
        if not name or name in self._node_rows:
            return self._node_rows.get(name or "")
        domain = next((each.domain for each in self.cluster.config.sources if each.name == source), "")
        found = self._hosts.find(qualified(name, domain))
        return found[0] if len(found) == 1 else None

    @cached_property
    def _node_rows(self) -> dict[str, int]:
        return {node.name: row for row, node in enumerate(self.cluster.nodes)}

    @cached_property
    def _hosts(self) -> HostIndex[int]:
        return HostIndex(self._node_rows.items())

    def _of_node(self, row: int) -> Hardware:
        if row not in self._hardware:
            node = self.cluster.nodes[row]
            cores = node.cores or inf
            self._hardware[row] = Hardware(max(node.threads, 1), node.memory / cores if node.memory else inf, cores)
        return self._hardware[row]

    @cached_property
    def _of_source(self) -> dict[str, Hardware]:
        node = self.cluster.node
        threads = [node.threads[node.source == n].max(initial=1) for n in range(len(self.cluster.sources))]
        return {
            each.name: _UNKNOWN._replace(threads=int(n)) for each, n in zip(self.cluster.sources, threads, strict=True)
        }

    @cached_property
    def _partitions(self) -> set[tuple[str, str]]:
        sources = self.cluster.sources
        return {(source.name, queue.name) for source in sources for queue in source.snapshot.queues if queue.partition}

    @cached_property
    def _collectors(self) -> dict[str, type[Collector[Any]]]:
        kinds = {status.name: status.kind for status in Ledger(self.cluster.config).statuses()}
        kinds |= {source.name: source.kind for source in self.cluster.sources}
        classes = _loadable(kinds.values())
        return {name: classes.get(kind, Collector) for name, kind in kinds.items()}


_UNKNOWN = Hardware(1, inf, inf)


def _kindest(nodes: Iterable[Hardware]) -> Hardware:
    threads, memory, cores = zip(_UNKNOWN, *nodes, strict=True)
    return Hardware(max(threads), min(memory), min(cores))


def _matches(names: Iterable[str], patterns: tuple[str, ...]) -> bool:
    return any(name and fnmatchcase(name, pattern) for name in names for pattern in patterns)
