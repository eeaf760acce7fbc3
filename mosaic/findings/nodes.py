"""The rules for nodes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mosaic.analysis._idle import stranded_cores
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, Ints, ratio, sum_by
from mosaic.analysis.tracking import claim_ages
from mosaic.analysis.usage import distinct
from mosaic.findings import wording
from mosaic.findings._remarks import Remark
from mosaic.findings.cases import Cases, matching
from mosaic.findings.jobs import Jobs
from mosaic.findings.wording import MIB
from mosaic.hosts import short_id
from mosaic.model import NO_JOB, STATES
from mosaic.units import format_count, format_size

_TELLING = 0.3  # a user whose jobs do worse than this everywhere says nothing about a node


def node_cases(cluster: Cluster, sick: Cases, jobs: Jobs | None = None) -> Iterator[Cases]:
    """The cases of every kind that is on, with each node under the first cause that applies."""
    settings, jobs = cluster.config.findings, jobs or Jobs(cluster)
    left = ~matching(cluster.node.partition, settings.exempt_partitions)
    for cases in (sick, _idle_claims(cluster), _stranded(jobs), _unrequested(jobs)):
        if cases.kind not in settings.off:
            yield replace(cases, which=cases.which & left)
            left = left & ~cases.which


def sick_nodes(jobs: Jobs) -> Cases:
    """Nodes on which the jobs of several users all run far below the same users' jobs elsewhere."""
    job, settings, size = jobs.cluster.job, jobs.settings, len(jobs.cluster.nodes)
    rows = np.flatnonzero(jobs.mature & jobs.single & ~jobs.has_device & (jobs.cores > 0) & (job.node >= 0))
    now = np.where(jobs.recent.whole, jobs.lately, jobs.lifetime)[rows]
    node, user, cores = job.node[rows], job.user.codes[rows], jobs.cores[rows]
    efficiency = np.minimum(now * jobs.threads[rows], 1)
    user_cores, user_used = (sum_by(user, values, len(job.user.names)) for values in (cores, cores * efficiency))

    poor = efficiency < settings.sick_node * ratio(user_used, user_cores)[user]
    user_jobs, user_poor = (sum_by(user, values, len(user_cores)) for values in (np.ones(len(rows)), 1.0 * poor))
    chances = np.count_nonzero(np.bincount(node))

    # One job that runs well clears its node, which leaves few to look at.
    suspect = np.bincount(node[efficiency >= max(settings.low_cpu, settings.sick_node)], minlength=size)[node] == 0
    rows, node, user, cores, efficiency = (
        rows[suspect],
        node[suspect],
        user[suspect],
        cores[suspect],
        efficiency[suspect],
    )
    pair, first = distinct(node, user)
    pair_cores, pair_used = (sum_by(pair, values, len(first)) for values in (cores, cores * efficiency))
    elsewhere = ratio(user_used[user[first]] - pair_used, (user_cores[user[first]] - pair_cores).round(3))
    telling = elsewhere >= _TELLING
    slow = telling & (pair_used < settings.sick_node * elsewhere * pair_cores)
    users, well = (np.bincount(node[first][which], minlength=size) for which in (slow, telling & ~slow))
    # Among many nodes, some get only poor jobs by chance: the more so, the more often those users have poor ones.
    others = user_jobs[user[first]] - np.bincount(pair)
    odds = ratio(user_poor[user[first]] - sum_by(pair, 1.0 * poor[suspect], len(first)), others)
    unlikely = chances * np.exp(sum_by(node[first][slow], np.log(odds[slow]), size)) < 1

    def total(values: Floats) -> Floats:
        return sum_by(node, values * cores * slow[pair], size)

    lost, held = elsewhere[pair] - efficiency, total(np.ones(len(rows)))
    facts = (
        users.astype(np.float64),
        ratio(total(efficiency), held).round(2),
        ratio(total(elsewhere[pair]), held).round(2),
    )
    which = (users >= settings.sick_node_users) & (well == 0) & unlikely
    return Cases("sick_node", which, total(lost), total(lost * jobs.hours[rows]), wording.sick_node, facts)


def jobs_on(cluster: Cluster, nodes: Flags) -> Flags:
    """The jobs that hold cores on any of the nodes."""
    run = cluster.run
    found = np.zeros(len(cluster.jobs) + 1, bool)  # the last cell takes the runs with NO_JOB
    found[run.job[nodes[run.node]]] = True
    for row, sharers in run.sharers.items():
        found[sharers] |= nodes[run.node[row]]
    return found[:-1]


def _idle_claims(cluster: Cluster) -> Cases:
    run, settings = cluster.run, cluster.config.findings
    rows = (run.state == STATES.index("claimed")) & (run.job == NO_JOB)
    cores = sum_by(run.node[rows], run.cores[rows], len(cluster.nodes)).round(3)
    ages = [claim_ages(source.snapshot) for source in cluster.sources] if rows.any() else []
    age = np.full(len(cores), np.nan)
    for index in np.flatnonzero(cores).tolist():
        age[index] = ages[cluster.node.source[index]].get(cluster.nodes[index].name, np.nan)
    cost = cores * np.where(np.isnan(age), settings.window, age) / 3600
    return Cases("idle_claim", (cores > 0) & ~(age < settings.grace), cores, cost, wording.idle_claim, (cores, age))


def _unrequested(jobs: Jobs) -> Cases:
    """Find cores that jobs were given beyond their requests and leave unused, which only the site can change."""
    job, run, size = jobs.cluster.job, jobs.cluster.run, len(jobs.cluster.nodes)
    share = 1 - jobs.own_share * np.fmax(jobs.efficiency * jobs.threads, 1)
    named = jobs.mature & (jobs.own_share < 1) & (share * job.cores >= 1)
    named &= ~jobs.has_device & ~jobs.needs_memory_of(job.judged_cores) & ~jobs.exempt
    unused = run.cores * run.measured * run.of_job(np.where(named, share, 0))
    cores = sum_by(run.node, unused, size).round(3)
    cost = sum_by(run.node, unused * run.of_job(jobs.hours), size)
    return Cases("unrequested_cores", cores >= 1, cores, cost, wording.unrequested_cores, (cores.round(),))


def _stranded(jobs: Jobs) -> Cases:
    """Find free cores for which too little memory is left, since the node's newest job began."""
    cluster, settings = jobs.cluster, jobs.settings
    node, run = cluster.node, cluster.run
    idle, stranded = cluster.cores[:, STATES.index("idle")], stranded_cores(cluster)
    # On a node that still takes jobs, the next few may well even out a small shortfall.
    which = stranded >= np.where(stranded < idle, np.maximum(idle / 4, 2), 1)
    rows = which[run.node]
    seconds = np.full(len(idle), np.nan)
    np.fmin.at(seconds, run.node[rows], run.of_job(cluster.job.wall)[rows])
    cost = stranded * np.where(np.isnan(seconds), settings.window, seconds) / 3600
    facts = (idle, np.maximum(node.memory_free // MIB, 0), (node.memory / MIB).round(), stranded)
    remarks = (_largest_holder(jobs, np.flatnonzero(rows)),)
    return Cases("stranded_cores", which, stranded, cost, wording.stranded_cores, facts, remarks=remarks)


def _largest_holder(jobs: Jobs, runs: Ints) -> Remark:
    """Name, for the nodes of these runs, the job that holds the most memory beyond its cores' share.

    One that appears to need its memory is named only if there is no other.
    """
    cluster, job, run = jobs.cluster, jobs.cluster.job, jobs.cluster.run
    beyond = np.where(jobs.exempt, np.nan, (job.numbers("memory") - job.cores * jobs.memory_a_core) / jobs.nodes)
    needed = jobs.peak >= jobs.settings.unused_memory * job.numbers("memory")
    runs = runs[run.of_job(beyond)[runs] > 0]
    runs = runs[np.lexsort((beyond[run.job[runs]], ~needed[run.job[runs]]))]
    holder = np.full(len(cluster.nodes), NO_JOB)
    holder[run.node[runs]] = run.job[runs]

    def write(index: int) -> str:
        record = cluster.jobs[index]
        held = f"{format_size(record.memory or 0)} for {format_count(record.cores, 'core')}"
        excuse = ", and appears to need it" if needed[index] else ""
        return f"Job {record.alias or short_id(record.id)} of {job.user[index]} holds {held}{excuse}."

    return Remark(holder != NO_JOB, write, (holder,))
