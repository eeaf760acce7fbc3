"""What a waiting job needs besides its amounts, and when Slurm expects to start it."""

import re
from functools import lru_cache
from operator import attrgetter

from msgspec.structs import replace

from mosaic import hosts
from mosaic.collector import Catalog
from mosaic.model import Cause, Job, Needs

from ._reasons import cause_of, with_dependency
from ._records import Cluster, JobRecord, Wait, Wants
from ._seats import NodeFinder
from ._values import gres

_NAME = re.compile(r"[\w.=:+-]{1,100}")
_ONLY_GPUS = re.compile(r"(?:(?:gres[:/])?gpu(?:[:=][^,]*)?|cpu[:=]\d+|,)*")
_MOST_SETS = 64
_NEVER = 300 * 86400
"""Slurm takes a job without a time limit to run for a year, and dates those behind it accordingly."""
_request = attrgetter("asked", "cpus", "memory", "min_nodes", "max_nodes", "gpu_model", "reservation")


class NeedsMaker:
    """Numbers the needs of one collection's waiting jobs."""

    def __init__(self, cluster: Cluster, find: NodeFinder, now: float | None) -> None:
        self._cluster, self._find, self._now = cluster, find, now
        self._named: dict[str, tuple[str, ...] | None] = {}
        self._numbers: dict[object, int] = {}
        self.catalog: Catalog[Needs] = Catalog()

    def added(self, job: Job, record: JobRecord) -> Job:
        """Return the job with its needs and its expected start."""
        wait, cause = record.wait or Wait(), cause_of(record.reason)
        later = cause == "begin" or (job.state == "held" and (wait.eligible or 0) > (self._now or float("inf")))
        begins, joined = wait.eligible if later else None, any("+" in alias for alias in record.aliases)
        other = "its other components" if joined else "its dependency" if wait.dependency else ""
        if (key := (_request(record), wait.wants, cause, begins, other)) not in self._numbers:
            self._numbers[key] = self.catalog.index(self._needs(record, *key[1:]))
        since = self._now or record.submitted or 0
        timed = job.state == "pending" and cause in ("room", "turn", "nodes")
        expected = record.started if timed and since <= (record.started or -1) < since + _NEVER else None
        return replace(
            job,
            reason=(wait.dependency and with_dependency(record.reason, wait.dependency)) or job.reason,
            needs=self._numbers[key],
            expected=expected,
            planned=self._nodes(wait.planned) or () if timed else (),
        )

    def _needs(self, job: JobRecord, wants: Wants, cause: Cause, begins: float | None, other: str) -> Needs:
        """Return a request's needs. Of the job, only what `_request` gives may be read."""
        asked = job.asked
        nodes, excluded, features = self._nodes(wants.nodes), self._nodes(wants.excluded), feature_sets(wants.features)
        # From 23.02 a list that is longer than the job's number of nodes is a choice.
        choice = bool(nodes and len(nodes) > job.max_nodes)
        resources = ",".join((asked.per_job, asked.per_node, asked.per_task, asked.per_socket))
        unchecked = {
            wants.others: bool(wants.others),
            "its list of nodes": nodes is None or excluded is None or choice,
            "its constraint": features is None,
            "its generic resources": not _ONLY_GPUS.fullmatch(resources) or "," in job.gpu_model,
            "what it asks for each GPU": bool(asked.cpus_per_gpu or asked.memory_per_gpu or asked.tasks_per_gpu),
            "its layout of GPUs": bool(asked.per_socket) or (job.max_nodes > 1 and bool(gres(asked.per_task))),
        }
        task_cores = asked.cpus_per_task or max(job.cpus // (asked.tasks or job.cpus or 1), 1)
        by_node = not (asked.memory_per_cpu or asked.memory_per_gpu or wants.all_memory)
        return Needs(
            cause,
            next((noun for noun, present in unchecked.items() if present), other),
            begins=begins,
            nodes=() if choice else nodes or (),
            excluded=excluded or (),
            features=features or (),
            whole_nodes=asked.exclusive,
            reservation=job.reservation,
            least_nodes=job.min_nodes,
            task_cores=task_cores,
            node_cores=max(asked.cpus_per_node, task_cores * asked.tasks_per_node),
            node_memory=(job.memory or 0) // job.min_nodes if by_node else 0,
            node_gpus=sum(item.number for item in gres(asked.per_node) if item.whole),
            core_memory=asked.memory_per_cpu,
            all_memory=wants.all_memory and not asked.memory_per_gpu,
            one_thread=asked.one_thread,
            least_seconds=wants.least_seconds,
            yields=wants.nice,
        )

    def _nodes(self, hostlist: str) -> tuple[str, ...] | None:
        """Return the nodes of a host list by their own names; None if it cannot be read."""
        if hostlist not in self._named:
            try:
                found = map(self._find, hosts.expand(hostlist) if hostlist else ())
                names = [node.name if node else "" for node in found]
                self._named[hostlist] = tuple(dict.fromkeys(names)) if all(names) else None
            except ValueError:
                self._named[hostlist] = None
        return self._named[hostlist]


@lru_cache(1 << 10)
def feature_sets(constraint: str) -> tuple[tuple[str, ...], ...] | None:
    """Return the sets of features of which a node needs one; None for counts, brackets and mixed operators.

    >>> feature_sets("ib&(rome|milan)")
    (('ib', 'rome'), ('ib', 'milan'))
    """
    if not constraint:
        return ()
    if len(constraint) > 1000:
        return None
    outer = re.sub(r"\([^()]*\)", "x", constraint := constraint.replace(",", "&"))
    if "&" in outer and "|" in outer:
        return None
    terms = re.split(r"[&|](?![^()]*\))", constraint)
    sets: list[tuple[str, ...]] = [] if "|" in outer else [()]
    for term in terms:
        if _NAME.fullmatch(term):
            inner: tuple[tuple[str, ...], ...] | None = ((term,),)
        else:
            inner = feature_sets(term[1:-1]) if re.fullmatch(r"\([^()]+\)", term) else None
        if not inner or len(sets) * len(inner) > _MOST_SETS:
            return None
        sets = [*sets, *inner] if "|" in outer else [(*one, *other) for one in sets for other in inner]
    return tuple(sets)
