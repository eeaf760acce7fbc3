"""A pod as a job."""

from collections.abc import Mapping
from functools import cache

from msgspec import structs

from mosaic.collector import Catalog, plausible
from mosaic.model import Caveat, Job, Needs, Request, Scalar, State

from . import _reasons as reasons
from ._devices import BY_MEMORY, GpuPool, gpu_model
from ._needs import needs_of
from ._nodes import Host
from ._objects import Metadata, Owner, Pod, seconds
from ._quantities import LARGEST
from ._requests import to_request
from ._resources import MILLI, MOST_GPUS, Demand
from ._settings import KubernetesSource
from ._suspended import Waiting
from ._tables import tables
from ._usage import Usage, caveats, members

ATTRIBUTES = ("phase", "qosClass", "controller", "priority", "priorityClassName", "restartPolicy", "schedulerName")


class JobMaker:
    """Makes the jobs of one snapshot, and numbers the requests and caveats that they share."""

    def __init__(self, settings: KubernetesSource, hosts: Mapping[str, Host], now: float | None) -> None:
        self._settings, self._hosts, self._now = settings, hosts, now
        self.requests: Catalog[Request] = Catalog()
        self.caveats: Catalog[tuple[Caveat, ...]] = Catalog()
        self.needs: Catalog[Needs] = Catalog()
        self._request_index = cache(lambda demand, copies: self.requests.index(to_request(demand, copies)))
        pools = [each for host in hosts.values() for each in host.pools.items()]
        # For each resource, the pool that draws the most GPUs for a unit.
        self._finest = dict(sorted(pools, key=lambda each: each[1].drawn / each[1].units))

    def waiting(self, key: str, entry: Waiting, demand: Demand) -> Job:
        """Make the job of a pod that has no node, or of a suspended Job with all the pods that it starts at once."""
        pod, copies = entry.pod, entry.copies
        job = self._job(key, pod, demand, pod.spec.node_selector, copies)
        return structs.replace(
            job,
            state="held" if entry.held else "pending",
            reason=entry.reason or reasons.why_unscheduled(pod),
            cores=min(copies * demand.requests["cpu"], LARGEST) / MILLI,
            memory=min(copies * demand.requests["memory"], LARGEST) or None,
            gpus=min(copies * gpu_count(demand, self._finest), MOST_GPUS),
            node_count=copies,
            needs=self.needs.index(needs_of(entry, demand.requests["cpu"] / MILLI)),
        )

    def running(self, key: str, pod: Pod, demand: Demand, used: Usage) -> Job:
        """Make the job of a pod that has a node. It holds its request, whether or not its containers run."""
        host, now, statuses = self._hosts.get(pod.spec.node_name), self._now, pod.status.containers()
        job = self._job(key, pod, demand, host.node.metadata.labels if host else {}, 1)
        node_cores = host.capacity if host else 0
        cores, started = min(job.cores, node_cores), seconds(pod.status.start_time)
        efficiency = None
        if used.cores is not None and cores and demand.own_cpu:
            efficiency = plausible(used.cores / cores, cores, node_cores)
        return structs.replace(
            job,
            cores=cores,
            nodes=(pod.spec.node_name,) if host else (),
            gpus=gpu_count(demand, host.pools) if host and demand.gpus else 0,
            gpu_share=_gpu_share(demand, host.pools) if host and demand.gpus else None,
            started=started,
            wall=None if started is None or now is None else max(now - started, 0),
            efficiency=efficiency,
            basis="unknown" if efficiency is None else "rate",
            resident=used.resident,
            restarts=sum(status.restart_count for status in statuses.values()),
            reason=reasons.why_not_working(pod, statuses) if host else "its node is not in the cluster's list",
            phase="ending" if pod.metadata.deletion_timestamp else "starting" if pod.status.phase == "Pending" else "",
            caveats=self.caveats.index(tuple(caveats(pod, demand, statuses, used, efficiency)) if host else None),
            members=members(demand, used),
        )

    def _job(self, key: str, pod: Pod, demand: Demand, node_labels: dict[str, str], copies: int) -> Job:
        metadata, requests = pod.metadata, demand.requests
        owner = _controller(metadata)
        return Job(
            key,
            user_of(metadata, self._settings.user_label),
            "running",
            requests["cpu"] / MILLI,
            group=metadata.namespace,
            name=metadata.name,
            queue=metadata.namespace,
            batch=batch_of(metadata),
            type=owner.kind.lower() if owner else "pod",
            submitted=seconds(metadata.creation_timestamp),
            memory=requests["memory"] or None,
            memory_limit=demand.memory_limit,
            limit=pod.spec.active_deadline_seconds,
            attributes=(*_attributes(pod, owner), *map(metadata.labels.get, self._settings.attributes)),
            gpu_model=gpu_model(node_labels, next(iter(demand.gpus))) if demand.gpus else "",
            tables=tables(pod, demand),
            request=self._request_index(demand, copies),
            other_device=demand.accelerator or bool(pod.spec.resource_claims),
        )


def core_state(pod: Pod) -> State:
    """Claimed until its first container runs, as while an image is pulled."""
    working = pod.status.phase != "Pending" or any(each.state.running for each in pod.status.containers().values())
    return "busy" if working else "claimed"


def user_of(metadata: Metadata, user_label: str) -> str:
    """Return whose a pod is."""
    return metadata.labels.get(user_label) or metadata.namespace


def batch_of(metadata: Metadata) -> str:
    """Return what the pods of one controller share."""
    owner = _controller(metadata)
    return f"{metadata.namespace}/{owner.kind}/{owner.name}" if owner else ""


def _controller(metadata: Metadata) -> Owner | None:
    return next((each for each in metadata.owner_references if each.controller), None)


def gpu_count(demand: Demand, pools: Mapping[str, GpuPool]) -> int:
    """Return the GPUs that a pod holds of a node with these pools."""
    counts = (
        pools[name].drawn_for(units) if name in pools else 1 if name == BY_MEMORY else units
        for name, units in demand.gpus.items()
    )
    return min(sum(counts), MOST_GPUS)


def _gpu_share(demand: Demand, pools: Mapping[str, GpuPool]) -> float | None:
    held = [(units, pools[name]) for name, units in demand.gpus.items() if name in pools]
    if not any(pool.cards for _, pool in held):
        return None
    return min(sum(units * (pool.cards or pool.drawn) / pool.units for units, pool in held), MOST_GPUS)


def _attributes(pod: Pod, owner: Owner | None) -> tuple[Scalar, ...]:
    spec, controller = pod.spec, f"{owner.kind}/{owner.name}" if owner else None
    names = (spec.priority_class_name, spec.restart_policy, spec.scheduler_name)
    return pod.status.phase, pod.status.qos_class or None, controller, spec.priority, *(name or None for name in names)
