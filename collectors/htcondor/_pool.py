"""The nodes of a pool and the jobs on them. A second process lays out a part of a large pool."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from mosaic._forks import beside
from mosaic.model import NO_JOB, UNLISTED, Caveat, Gpu, Job, Node, Request, Run

from ._ads import MIB
from ._claims import Claims
from ._jobs import JobMaker
from ._machines import Machine, Machines
from ._needs import Matched
from ._nodes import node_of
from ._reading import Ads

_MANY_SLOTS = 8_000
"""With fewer, handing the records over costs what a second process saves."""
_WAITING_COST = 0.55
"""What a waiting job costs the first process, in slots."""


class Pool(Struct):
    """Some machines, laid out."""

    nodes: list[Node]
    jobs: list[Job]
    requests: tuple[Request, ...]
    caveats: tuple[tuple[Caveat, ...], ...]
    slot_sizes: set[tuple[float, int]]
    """Each size of slot, in cores and MiB."""
    damaged: set[bytes]

    def bounded(self, requests: Iterable[Request]) -> tuple[Request, ...]:
        """Return the requests with the most that any slot could offer."""
        cores, memory = map(max, zip((0, 0), *self.slot_sizes, strict=True))
        return tuple(replace(each, most_cores=cores or None, most_memory=memory * MIB or None) for each in requests)


@contextmanager
def laying_out(
    ads: Ads, machines: Machines, maker: JobMaker, matched: Matched, backfill_users: Sequence[str]
) -> Iterator[Callable[[], Pool]]:
    """Yield a function that returns the pool with its nodes sorted, and takes its jobs out of `ads`.

    They refer to the catalogs of `maker`. Before it is called, the block has time to deal with the waiting jobs.
    """

    def part(names: Iterable[str]) -> Pool:
        claims, nodes, sizes = Claims(ads, maker, backfill_users), [], set[tuple[float, int]]()
        for machine in machines.take(names):
            sizes.update(_slot_sizes(machine))
            if (node := node_of(machine, claims, matched)).runs:
                nodes.append(node)
        return Pool(nodes, claims.jobs(), maker.requests.records, maker.caveats.records, sizes, ads.damaged)

    slots = sum(map(len, ads.slots.by_host.values()))
    large = slots >= _MANY_SLOTS
    first, second = machines.parted((slots + _WAITING_COST * len(ads.jobs.waiting)) / 2 if large else 0)
    with beside(lambda: part(second), large=large, kind=Pool) as other:
        yield lambda: _joined(part(first), other(), ads, maker)


def _joined(pool: Pool, rest: Pool, ads: Ads, maker: JobMaker) -> Pool:
    for job in rest.jobs:
        ads.jobs.by_id.pop(job.id, None)
    _renumber(rest, len(pool.jobs), maker)
    pool.nodes = sorted(pool.nodes + rest.nodes, key=attrgetter("name"))
    pool.jobs += rest.jobs
    pool.slot_sizes |= rest.slot_sizes
    pool.damaged |= rest.damaged
    return pool


def _slot_sizes(machine: Machine) -> Iterable[tuple[float, int]]:
    for slot in machine.slots:
        yield slot.total_slot_cpus or slot.cpus, slot.total_slot_memory or slot.memory or 0
        if slot.slot_type == "Dynamic":  # these come last, and are parts of the others
            break


def _renumber(part: Pool, jobs_before: int, maker: JobMaker) -> None:
    """Make a part's indexes those of the whole pool. Nothing else has its records yet, so they are changed in place."""
    requests = dict(enumerate(map(maker.requests.index, part.requests))) | {UNLISTED: UNLISTED}
    caveats = dict(enumerate(map(maker.caveats.index, part.caveats))) | {UNLISTED: UNLISTED}
    for job in part.jobs:
        force_setattr(job, "request", requests[job.request])
        force_setattr(job, "caveats", caveats[job.caveats])
    for node in part.nodes:
        for held in chain[Run | Gpu](node.runs, node.gpus):
            if held.job != NO_JOB:
                force_setattr(held, "job", held.job + jobs_before)
        for run in filter(attrgetter("sharers"), node.runs):
            force_setattr(run, "sharers", tuple(job + jobs_before for job in run.sharers))
