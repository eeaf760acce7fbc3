"""A job of the parallel universe, put together from its slots."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from mosaic.model import Job, Member, Part


def joined(shares: Sequence[Job], slot_names: Sequence[str]) -> Job:
    """Return one job from its shares, one for each slot. Only the first was made with the job's ad."""
    by_node: dict[str, list[Job]] = {}
    for share in shares:
        by_node.setdefault(share.nodes[0], []).append(share)
    first, whole = shares[0], _part(shares)
    measured = [share.cores for share in shares if share.efficiency is not None]
    efficiency = None if first.phase else whole.efficiency
    virtual = _total(share.virtual for share in shares)
    with_use = sum(share.gpus for share in shares if share.gpu_use is not None)
    shared = any(share.gpu_share for share in shares)
    return structs.replace(
        first,
        cores=whole.cores,
        nodes=tuple(by_node),
        cpu=None,
        cpu_wall=None,
        efficiency=efficiency,
        basis="unknown" if efficiency is None else "rate",
        samples=len(measured) or 1,
        cores_measured=sum(measured) if 0 < sum(measured) < whole.cores else None,
        memory=whole.memory,
        memory_limit=first.memory_limit and min(first.memory_limit * len(shares), 1 << 60),
        resident_peak=whole.resident,
        virtual=virtual,
        virtual_peak=virtual,
        gpus=whole.gpus,
        gpu_use=_mean((share.gpu_use, share.gpus) for share in shares),
        gpus_measured=with_use if 0 < with_use < whole.gpus else None,
        gpu_share=sum(share.gpu_share or share.gpus for share in shares) if shared else None,
        parts=tuple(map(_part, by_node.values())) if len(by_node) > 1 else (),
        members=tuple(_member(*each, first) for each in zip(slot_names, shares, strict=True)),
    )


def _member(name: str, share: Job, first: Job) -> Member:
    used = None if share.efficiency is None else share.efficiency * share.cores
    # A limit that comes from the job's ad holds for every slot.
    limit = first.memory_limit if first.memory_limit not in (None, first.memory) else share.memory
    return Member(name, used, resident_peak=share.resident_peak, memory_limit=limit)


def _part(shares: Sequence[Job]) -> Part:
    return Part(
        sum(share.cores for share in shares),
        _total(share.memory for share in shares),
        sum(share.gpus for share in shares),
        _mean((share.efficiency, share.cores) for share in shares),
        _total(share.resident_peak for share in shares),
    )


def _total(amounts: Iterable[int | None]) -> int | None:
    known = [amount or 0 for amount in amounts]
    return min(sum(known), 1 << 60) if all(known) else None


def _mean(weighted: Iterable[tuple[float | None, float]]) -> float | None:
    known = [(value, weight) for value, weight in weighted if value is not None and weight]
    return sum(value * weight for value, weight in known) / sum(weight for _, weight in known) if known else None
