"""Jobs that are suspended, as Kueue queues them. They have no pod until they are admitted."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import structs

from ._objects import BatchJob, Owner, Pod, condition

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"


class Waiting(NamedTuple):
    """An entry of the queue: a pod without a node, or a suspended Job in the form of the pods that it will make."""

    pod: Pod
    held: bool
    reason: str = ""
    """Empty for a pod, whose conditions give it."""
    copies: int = 1


def suspended(jobs: Mapping[str, BatchJob], pods: Mapping[str, Pod]) -> dict[str, Waiting]:
    """Find the Jobs that wait. One whose pods are still there is left to them, so that it counts once."""
    paused = {key: job for key, job in sorted(jobs.items()) if is_suspended(job)}
    if not paused:
        return {}
    present = {
        f"{pod.metadata.namespace}/{owner.name}"
        for pod in pods.values()
        for owner in pod.metadata.owner_references
        if owner.kind == "Job" and not pod.metadata.deletion_timestamp
    }
    # A pod may have a Job's name.
    return {f"{key}/job" if key in pods else key: _waiting(job) for key, job in paused.items() if key not in present}


def is_suspended(job: BatchJob) -> bool:
    """Tell whether the Job will make pods once it is resumed."""
    ended = (condition(job.status.conditions, name).status == "True" for name in ("Complete", "Failed"))
    return job.spec.suspend and not (any(ended) or job.metadata.deletion_timestamp)


def _waiting(job: BatchJob) -> Waiting:
    spec, queued = job.spec, QUEUE_LABEL in job.metadata.labels
    metadata = structs.replace(
        job.metadata,
        labels=job.metadata.labels | spec.template.metadata.labels,
        owner_references=(Owner("Job", job.metadata.name, controller=True),),
    )
    left = spec.parallelism if spec.completions is None else spec.completions - job.status.succeeded
    reason = "its Job waits for Kueue to admit it" if queued else "its Job is suspended"
    return Waiting(Pod(metadata, spec.template.spec), not queued, reason, max(min(spec.parallelism, left), 1))
