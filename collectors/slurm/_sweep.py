"""Measuring running jobs with sstat and sacct, gently and within a budget.

sstat asks each node of each step in turn, and waits 10 to 20 s for each step on a frozen node.
"""

import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mosaic.collector import Deadline, Document, run_each
from mosaic.errors import SourceError
from mosaic.model import Snapshot
from mosaic.units import format_count

from . import _states, _tables
from ._commands import Commands
from ._kinds import SACCT_COLUMNS, SSTAT_COLUMNS
from ._log import Call
from ._memo import recall
from ._records import Cluster, Listed
from ._seats import NodeFinder

_BATCH = 20
_STANDING = re.compile("sudo: |is not allowed to|not in the sudoers|cannot run |storage is disabled")
"""A right, a program or a database that the site does not have."""

Batch = list[list[str]]
"""Job ids, grouped by the first node of each job."""


class _Read(NamedTuple):
    sstat: bytes = b""
    sacct: bytes = b""
    slow: bool = False
    call: Call | None = None


def plan(cluster: Cluster, previous: Snapshot | None) -> list[Batch]:
    """The batches to ask about, the longest-unmeasured jobs first. Jobs on a node that does not answer are left out."""
    last = {job.id: job.cpu_wall for job in previous.jobs if job.cpu_wall} if previous else {}
    failed = recall(previous).failed

    def unmeasured_for(job: Listed) -> float:
        # An age beyond the job's own is that of an earlier run.
        wall = job.wall or 0
        return wall - max([age for age in (0, last.get(job.id, 0), failed.get(job.id, 0)) if age <= wall + 300])

    active = [job for job in cluster.listing.values() if job.state in ("running", "suspended")]
    tasks = Counter(job.array for job in active)
    find = NodeFinder(cluster.nodes.values())
    silent = {node.name for node in cluster.nodes.values() if not _states.answers(node)}
    groups: dict[str, list[str]] = {}
    for job in sorted(active, key=unmeasured_for, reverse=True):
        nodes = _nodes(job, cluster, find)
        if nodes and silent.isdisjoint(nodes):
            # The task that has its array's own id stands for all of its tasks, so it may take as long as they all do.
            groups.setdefault(f"={job.id}" if tasks[job.id] > _BATCH else nodes[0], []).append(job.id)
    return _batches(groups)


def sweep(commands: Commands, batches: Sequence[Batch], began: float) -> tuple[list[Document], list[Call]]:
    """Ask about as many batches as the budget allows, and return the output and the calls that were made.

    `began` is when the jobs were listed, on the monotonic clock.
    """
    settings = commands.settings
    reader = _Reader(commands, Deadline(min(settings.sstat_budget, commands.deadline.left() * 0.8)), began)
    # The first batch goes alone, so that a refusal is met once and not by every node.
    reads = reader.each(batches[:1]) + reader.each(batches[1:])
    slow = [batch for batch, read in zip(batches, reads, strict=True) if read.slow and len(batch) > 1]
    retries = reader.each([[group] for batch in slow for group in batch])
    unreached = sum(len(ids) for batch, read in zip(batches, reads, strict=True) if not read.call for ids in batch)
    if unreached and not reader.stopped:
        commands.warn(
            f"sstat did not reach {format_count(unreached, 'job')} within `sstat_budget`; they go first next time",
            failed=False,
        )
    if any(read.slow for read in reads):
        # One frozen node is soon down in Slurm's own eyes.
        wholesale = not any(read.sstat for read in reads + retries)
        commands.warn("sstat took longer than `sstat_timeout` on some jobs; a node may be frozen", failed=wholesale)
    documents = [
        Document("sstat.txt", b"".join(read.sstat for read in reads + retries)),
        Document("sacct.txt", b"".join(read.sacct for read in reads + retries)),
    ]
    return documents, [read.call for read in reads + retries if read.call]


class _Reader:
    def __init__(self, commands: Commands, budget: Deadline, began: float) -> None:
        self._commands, self._budget, self._began = commands, budget, began
        self._sacct_works = True
        self.stopped = False

    def each(self, batches: Iterable[Batch]) -> list[_Read]:
        reads = run_each(self._read, batches, self._commands.settings.sstat_at_once)
        return [read if isinstance(read, _Read) else _Read() for read in reads]

    def _read(self, batch: Batch) -> _Read:
        settings = self._commands.settings
        if self.stopped or not (timeout := self._budget.left(settings.sstat_timeout)):
            return _Read()
        ids = [job for group in batch for job in group]
        arguments = ("-a", "-P", "--noconvert", "-o", SSTAT_COLUMNS, "-j", ",".join(ids))
        start = time.monotonic()
        try:
            output = self._commands.run("sstat", *arguments, timeout=timeout, before=settings.sstat_prefix)
            table = output.checked()
        except SourceError as error:
            if time.monotonic() - start < timeout:
                self.stopped = True
                self._warn(f"Jobs are not measured: {error}; see cron/sudoers and `sstat_prefix`")
            elif timeout == settings.sstat_timeout:
                return _Read(slow=True, call=Call.of(ids, start - self._began))
            return _Read()
        # sstat exits with 0 whatever went wrong, and names on its error output the steps that it could not read.
        self.stopped = self.stopped or _tables.REFUSED.search(output.stderr) is not None
        call = Call.of(ids, (start + time.monotonic()) / 2 - self._began, table)
        complaints = "".join(f"{line}\n" for line in output.stderr.splitlines() if line.startswith("sstat: error: "))
        return _Read(table + complaints.encode(), self._finished_steps(ids), call=call)

    def _finished_steps(self, ids: list[str]) -> bytes:
        """Asked after sstat, so that a step that ends in between is seen twice rather than never."""
        if not self._sacct_works:
            return b""
        arguments = ("-a", "-P", "--noconvert", "--local", "-o", SACCT_COLUMNS, "-j", ",".join(ids))
        timeout = self._commands.deadline.left(self._commands.settings.sstat_timeout)
        try:
            return self._commands.run("sacct", *arguments, timeout=timeout).checked()
        except SourceError as error:
            self._sacct_works = False
            self._warn(f"The steps that jobs have finished are not counted: {error}; check slurmdbd")
            return b""

    def _warn(self, warning: str) -> None:
        self._commands.warn(warning, failed=not _STANDING.search(warning))


def _nodes(job: Listed, cluster: Cluster, find: NodeFinder) -> list[str]:
    try:
        return [node.name for node in map(find, cluster.expand(job.nodes)) if node]
    except ValueError:
        return []


def _batches(groups: dict[str, list[str]]) -> list[Batch]:
    batches: list[Batch] = []
    room = 0
    for node, ids in groups.items():
        alone = node.startswith("=")
        for first in range(0, len(ids), _BATCH):
            some = ids[first : first + _BATCH]
            if alone or len(some) > room:
                batches.append([])
                room = 0 if alone else _BATCH
            batches[-1].append(some)
            room -= len(some)
    return batches
