"""The rules for a job's memory."""

from dataclasses import replace

import numpy as np

from mosaic.analysis._sampling import SAMPLE_SECONDS
from mosaic.analysis.columns import Flags, Floats, Labels, applied, ratio
from mosaic.collector import Need
from mosaic.findings import _remarks, wording
from mosaic.findings._figures import Jobs
from mosaic.findings._needs import Needs
from mosaic.findings._remarks import Remark
from mosaic.findings.cases import Cases
from mosaic.findings.wording import MIB
from mosaic.model import Job, Member

_WHOLE_NODE = 0.85
_UNENFORCED = 1.1  # a job that lives on this far above its limit is counted twice, or is not held to it


class Memory:
    """What each job's memory figures prove, and the cases that follow."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        job, settings = jobs.cluster.job, jobs.settings
        sampled = job.caveats.where("memory", "sample")
        self._seconds = np.where(sampled, np.fmax(job.watched.memory_seconds, SAMPLE_SECONDS), job.wall)
        self._sampled = sampled
        self._imbalance, by_bytes = jobs.imbalance
        self._peak = jobs.peak * self._imbalance
        """As if all its nodes were as full as the fullest."""
        self._most = jobs.peak * np.maximum(self._imbalance, by_bytes)
        """What a request must cover, whether it is for each node or for each core."""
        self._peak_known = (self._peak > 0) & (job.wall >= settings.memory_grace) & (self._seconds >= settings.grace)
        self._peak_known &= jobs.all_measured & ~job.caveats.where("memory", "lower_bound", "part", "unknown")
        held, requests = job.numbers("memory"), job.requests
        self._asked = np.where(
            requests.known, np.where(requests.fixed, np.nan, np.minimum(held, requests.memory)), held
        )
        """What its owner answers for."""
        self._enough = _with_headroom(self._most, jobs.nodes)
        self.needed: Floats = np.fmin(self._enough, held)
        """What it must keep when its cores or GPUs change, if `settled`."""
        self.settled: Flags = self._peak_known & ~np.isnan(held)
        self._a_core = np.where(jobs.memory_a_core > 0, jobs.memory_a_core, 4096 * MIB)
        self.near_limit = self._near_limit()
        self.unused = self._unused()

    def _unused(self) -> Cases:
        """Find unused memory. Its cost is in the cores that so much memory would serve on that node."""
        jobs, asked = self._jobs, self._asked
        job, settings = jobs.cluster.job, jobs.settings
        share, unused = ratio(self._peak, asked), asked - self._peak
        further_cores = np.maximum(job.cores - jobs.nodes, 0)
        spare = settings.spare_memory * jobs.nodes + settings.spare_memory_per_core * further_cores
        whole_nodes = job.cores >= _WHOLE_NODE * jobs.nodes * np.append(jobs.node_size, np.inf)[job.node]
        which = self._peak_known & (job.judged_cores > 0) & (share < settings.unused_memory) & (unused > spare)
        cores = unused / self._a_core
        return Cases(
            "unused_memory",
            which & ~whole_nodes & ~job.requests.whole_nodes & (self._enough < asked),
            0,
            cores * self._seconds / 3600,
            wording.unused_memory,
            (self._enough / jobs.nodes / MIB, share.round(2), (asked / MIB).round(), ~jobs.single),
            wasted_memory=unused,
            cost_rate=cores,
            needs=Needs("memory", self._enough, job.numbers("memory")),
            remarks=(
                _remarks.fullest_node(self._imbalance),
                _remarks.caveats(job.caveats, "memory"),
                _remarks.watched(self._sampled, self._seconds),
            ),
        )

    def _near_limit(self) -> Cases:
        """Find jobs, or members of jobs, that may be killed. The cost is the work that would be lost."""
        jobs, job = self._jobs, self._jobs.cluster.job
        resident, own_limit = job.numbers("resident"), job.numbers("memory_limit")
        limit = np.where(np.isnan(own_limit), job.numbers("memory"), own_limit)
        share = ratio(np.where(np.isnan(resident), jobs.peak, resident) * self._imbalance, limit)
        peak, explicit, nodes, names = self._most.copy(), own_limit > 0, jobs.nodes.copy(), [""] * len(limit)
        # A limit that is the request is worded as the request, unless only `Words` could give the line.
        apart = explicit & ~(limit == job.requests.memory)
        for index in np.flatnonzero(job.has_members).tolist():
            record = jobs.cluster.jobs[index]
            if (member := _fullest(record)) and not _share(member) <= share[index]:
                share[index], limit[index], explicit[index], nodes[index] = _share(member), member.memory_limit, True, 1
                peak[index], names[index], apart[index] = member.resident_peak or 0, member.name, True
        # A peak above the limit may be that of an earlier run, which the limit ended.
        which = (share >= jobs.settings.memory_limit) & ~(explicit & (resident > 0) & (share > _UNENFORCED))
        which &= ~job.caveats.where("memory", "upper_bound", "unknown")
        enough = _with_headroom(np.where(which, np.fmax(peak, limit), np.nan), nodes)
        used = np.where(job.judged_cores > 0, job.judged_cores * job.mean_efficiency, job.cores)
        hours = np.where(job.judged_cores > 0, jobs.hours, np.fmin(job.wall, jobs.settings.window) / 3600)
        return Cases(
            "memory_limit",
            which,
            0,
            used * hours,
            wording.memory_limit,
            (enough / nodes / MIB, share.round(2), (limit / MIB).round(), nodes > 1, apart, np.isnan(resident)),
            cost_rate=used,
            needs=Needs("memory", enough, limit, more=True),
            names=Labels.of(names) if job.has_members.any() else None,
            remarks=(_remarks.fullest_node(np.where(nodes > 1, self._imbalance, 1)),),
        )

    def added_to(self, cases: Cases, hung: bool) -> Cases:
        """Add the harm to memory to a job's finding of another kind, so that the lesser harm hides no greater one.

        Idle cores and the memory that goes with them are one loss, so only memory beyond that adds to the cost. All
        the memory of a `hung` job is lost, and its peak says nothing of what it would need.
        """
        if not cases.which.any():
            return cases
        jobs, off = self._jobs, self._jobs.settings.off
        remarks = list(cases.remarks)
        if "memory_limit" not in off:
            remarks.append(Remark(self.near_limit.which, _remarks.also_near_limit, self.near_limit.facts[1:2]))
        if "unused_memory" in off:
            return replace(cases, remarks=remarks)
        if hung:
            wasted, hours = self._asked, ratio(cases.cost, np.broadcast_to(cases.wasted_cores, cases.cost.shape))
            which = (wasted > jobs.settings.spare_memory) & (wasted / self._a_core >= cases.wasted_cores + 1)
            remarks.append(Remark(which, _remarks.also_holds, (wasted,)))
        else:
            which, wasted, hours = self.unused.which, self._asked - self._peak, self._seconds / 3600
            remarks.append(Remark(which, _remarks.also_unused, (self._asked, self._enough)))
        extra = np.where(which, np.maximum(wasted / self._a_core - cases.wasted_cores, 0), 0)
        return replace(
            cases,
            cost=cases.cost + np.nan_to_num(extra * hours),
            cost_rate=cases.hourly_cost + extra,
            wasted_memory=np.where(which, wasted, 0),
            remarks=remarks,
            second=None if hung else self.unused,
        )


def _fullest(job: Job) -> Member | None:
    """Return the member that is nearest to its own limit."""
    limited = [member for member in job.members if member.memory_limit and (member.resident or member.resident_peak)]
    return max(limited, key=_share, default=None)


def _share(member: Member) -> float:
    return (member.resident or member.resident_peak or 0) / (member.memory_limit or 1)


def _with_headroom(peak: Floats, nodes: Floats) -> Floats:
    """Return the bytes to ask for in all, such that each node gets a round figure."""
    return applied(Need.with_headroom, np.ceil(peak / nodes / MIB) * MIB) * nodes
