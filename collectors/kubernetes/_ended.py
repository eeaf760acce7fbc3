"""Finished pods as the ledger's records. Kubernetes keeps no history, so these are the pods that still exist."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import structs

from mosaic.collector import Attempt, Document, EndedJobs
from mosaic.model import Ask, Caveat, Request

from ._devices import DeviceNames
from ._log import Log
from ._objects import Pod, seconds
from ._outcomes import ending, workers
from ._pods import batch_of, gpu_count, user_of
from ._read import finished_pods
from ._requests import KILLED, to_request
from ._resources import MILLI, Demand, demand
from ._settings import KubernetesSource

_PART = 200_000
_LOWER_BOUND = "Kubernetes keeps no history, so pods that were deleted before a collection saw them end are missing"
_WHY = "Kubernetes keeps no figures of a finished pod's use"
_UNMEASURED = (Caveat("cpu", "unknown", _WHY), Caveat("memory", "unknown", _WHY))
_WITH_GPUS = (*_UNMEASURED, Caveat("gpu", "unknown", _WHY))


def parse_ended(documents: Sequence[Document], settings: KubernetesSource) -> Iterator[EndedJobs]:
    """Yield the finished pods in parts."""
    logs, documents = Log.split(documents)
    names = DeviceNames(settings.gpu_resources, settings.not_gpu_resources)
    attempts, skipped = [], 0
    for pod in finished_pods(documents):
        if pod and (ended := _end(pod)):
            attempts.append(_attempt(pod, ended, demand(pod, names), settings.user_label))
        else:
            skipped += 1
        if len(attempts) == _PART:
            yield EndedJobs(attempts=attempts)
            attempts = []
    through = max(filter(None, (log.listed for log in logs)), default=None)
    yield EndedJobs(attempts=attempts, through=through, skipped=skipped, lower_bound=_LOWER_BOUND)


def _end(pod: Pod) -> float | None:
    """A pod has no time of its own for its end. Where no container tells it, as on a lost node, its conditions do."""
    status = pod.status
    moments = [each.state.terminated.finished_at for each in status.containers().values() if each.state.terminated]
    told = (each.state.terminated and seconds(each.state.terminated.finished_at) for each in status.container_statuses)
    if not status.container_statuses or not all(told):
        moments += (each.last_transition_time for each in status.conditions if each.type != "PodScheduled")
    known = filter(None, map(seconds, (*moments, status.start_time)))
    return max(known, default=seconds(pod.metadata.creation_timestamp))


def _attempt(pod: Pod, ended: float, asked: Demand, user_label: str) -> Attempt:
    metadata, node = pod.metadata, pod.spec.node_name
    started = seconds(pod.status.start_time) if node else None
    outcome, exit_code, reason, killed = ending(pod, ended)
    wall = ended - started if started else 0
    cores = asked.requests["cpu"] / MILLI if started else 0
    return Attempt(
        id=f"{metadata.namespace}/{metadata.name}",
        user=user_of(metadata, user_label),
        group=metadata.namespace,
        queue=metadata.namespace,
        name=metadata.name,
        batch=batch_of(metadata),
        outcome=outcome,
        exit_code=exit_code,
        reason=reason,
        attempts=1 + max((each.restart_count for each in workers(pod)), default=0) if started else 0,
        submitted=seconds(metadata.creation_timestamp),
        started=started,
        ended=ended,
        nodes=(node,) if started else (),
        cores=cores,
        gpus=gpu_count(asked, {}) if started else 0,
        memory=asked.requests["memory"] or None if started else None,
        time_limit=pod.spec.active_deadline_seconds,
        wall_seconds=wall,
        core_seconds=wall * cores,
        request=_request(asked, killed),
        caveats=() if not started else _WITH_GPUS if asked.gpus else _UNMEASURED,
    )


@lru_cache(4096)
def _request(asked: Demand, killed: tuple[str, ...]) -> Request:
    """Of several containers, name those that ran out of memory, so that only they are given more."""
    request = to_request(asked)
    if len(asked.written) == 1:
        return request
    return structs.replace(request, asks=(*request.asks, *(Ask("memory", None, name=n, role=KILLED) for n in killed)))
