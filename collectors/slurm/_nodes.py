"""The model's nodes: every CPU and GPU in one state."""

from collections.abc import Callable, Mapping, Sequence
from itertools import filterfalse

from msgspec.structs import replace

from mosaic.collector import Hold, tile
from mosaic.model import NO_JOB, Gpu, Job, Node, State

from . import _states
from ._figures import Figure
from ._outages import outage
from ._records import NodeRecord
from ._reservations import Reserved
from ._seats import Seat, every_cpu, lowest, specialised, stretches


def build_node(
    node: NodeRecord,
    seats: Sequence[Seat],
    jobs: Sequence[Job],
    figures: Sequence[Figure],
    known: Sequence[Reserved] | None,
    is_public: Callable[[str], bool],
    devices: Mapping[int, Gpu],
) -> Node:
    """`devices` has what an exporter measured on its GPUs, and `is_public` tells which partitions may be named."""
    reserved = known or ()
    whole = None if known is None else [each for each, cpus in known if cpus == every_cpu(node)]
    rest, out = _states.free_state(node, whole), outage(node, whole)
    unused = node.memory_unused if _states.answers(node) else None
    owned = "kept for the jobs of one user" if node.owned else ""
    return Node(
        node.name,
        tile(node.cpus, _holds(node, seats, jobs, figures, reserved), rest),
        partitions=tuple(filter(is_public, node.partitions)),
        load=_states.load_of(node),
        memory=node.memory,
        memory_free=None if node.memory is None else max(node.memory - node.memory_taken, 0),
        memory_used=node.memory - unused if node.memory and unused is not None and unused <= node.memory else None,
        note=node.reason or ", ".join(dict.fromkeys(f"reservation {each.name}" for each, _ in reserved)) or owned,
        status="+".join(_states.flags(node)),
        gpus=_gpus(node, seats, jobs, figures, rest, devices) if node.gres else (),
        threads=max(min(node.cpus // (node.sockets * node.cores_per_socket or 1), node.threads), 1),
        transient=_states.is_transient(node),
        outage=out,
        asleep=not (out or _states.SAVING_POWER.isdisjoint(_states.flags(node))),
        hidden_partitions=tuple(filterfalse(is_public, node.partitions)),
        features=node.features,
        kept="PLANNED" in _states.flags(node),
    )


def _holds(
    node: NodeRecord,
    seats: Sequence[Seat],
    jobs: Sequence[Job],
    figures: Sequence[Figure],
    reserved: Sequence[Reserved],
) -> list[Hold]:
    holds, taken = [], 0
    for seat in seats:
        if (job := jobs[seat.job]).state == "running":
            covered = figures[seat.job].covered
            measured = covered is None or node.name in covered
            for first, width in stretches(seat.cpus):
                holds.append(Hold(first, width, "backfill" if job.backfill else "busy", seat.job, measured))
            taken |= seat.cpus
    system = specialised(node)
    others: list[tuple[int, State]] = [
        (lowest(every_cpu(node) & ~taken & ~system, node.allocated - taken.bit_count()), "busy"),
        (system, "owner"),
    ]
    others += [(cpus, "maintenance" if each.maintenance else "owner") for each, cpus in reserved]
    return holds + [Hold(first, width, state) for cpus, state in others for first, width in stretches(cpus)]


def _gpus(
    node: NodeRecord,
    seats: Sequence[Seat],
    jobs: Sequence[Job],
    figures: Sequence[Figure],
    rest: State,
    devices: Mapping[int, Gpu],
) -> tuple[Gpu, ...]:
    models = _models(node, seats)
    holders = {index: NO_JOB for item in node.gres_used for index in item.indexes}
    holders.update({index: seat.job for seat in reversed(seats) for index in seat.gpus})
    # Devices that are only counted take the places that no known job has.
    counted = [
        seat.job
        for seat in seats
        if not seat.gpus
        for item in seat.share.gres
        if item.whole
        for _ in range(min(item.number, len(models)))
    ]
    places = sorted(
        (index for index in range(len(models)) if holders.get(index, NO_JOB) == NO_JOB),
        key=lambda index: index not in holders,
    )
    holders.update(zip(places, counted, strict=False))
    in_use = sum(item.number for item in node.gres_used if item.whole) or node.gpus_taken
    spare = [index for index in places if index not in holders]
    holders.update(dict.fromkeys(spare[: max(in_use - len(holders), 0)], NO_JOB))
    means = {seat.job: _mean(node, jobs[seat.job], figures[seat.job]) for seat in seats if jobs[seat.job].gpus}
    return tuple(
        replace(
            _gpu(holders.get(index), jobs, rest, devices.get(index) or means.get(holders.get(index, NO_JOB))),
            model=model,
        )
        for index, model in enumerate(models)
    )


def _models(node: NodeRecord, seats: Sequence[Seat]) -> list[str]:
    """Indexes follow the devices, not the order of `Gres=`, so only the GPUs in use are sure of their models."""
    left = [item.model for item in node.gres if item.whole for _ in range(item.number)]
    if len(set(left)) < 2:
        return left
    size, named = len(left), {}
    for item in (*node.gres_used, *(item for seat in seats for item in seat.share.gres)):
        for index in item.indexes if item.whole else ():
            if index < size and index not in named and item.model in left:
                named[index] = left.pop(left.index(item.model))
    return [named[index] if index in named else left.pop(0) for index in range(size)]


def _mean(node: NodeRecord, job: Job, figure: Figure) -> Gpu | None:
    """sstat has only a job's total, so each of the devices that it measured shows their mean."""
    if figure.gpu_nodes is not None and node.name not in figure.gpu_nodes:
        return None
    devices = job.gpus_measured or job.gpus
    share = None if job.gpu_memory is None else job.gpu_memory // devices
    return Gpu("unknown", use=job.gpu_use, memory_used=share, mean=devices > 1 and (job.gpu_use, share) != (None, None))


def _gpu(holder: int | None, jobs: Sequence[Job], rest: State, measured: Gpu | None) -> Gpu:
    job = None if holder is None or holder == NO_JOB else jobs[holder]
    state: State = rest if holder is None or rest == "down" else "busy"
    if job and state == "busy":
        state = "claimed" if job.state == "suspended" else "backfill" if job.backfill else "busy"
    return replace(measured or Gpu(state), state=state, job=NO_JOB if holder is None else holder)
