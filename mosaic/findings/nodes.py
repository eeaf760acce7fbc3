"""The rules for nodes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, ratio, sum_by
from mosaic.analysis.tracking import claim_ages
from mosaic.analysis.usage import distinct
from mosaic.findings import wording
from mosaic.findings.cases import Cases, matching
from mosaic.findings.jobs import Jobs
from mosaic.findings.wording import MIB
from mosaic.model import NO_JOB, STATES

_TELLING = 0.3  # a user whose jobs do worse than this everywhere says nothing about a node


def node_cases(cluster: Cluster, sick: Cases) -> Iterator[Cases]:
    """The cases of every kind that is on, with each node under the first cause that applies."""
    settings = cluster.config.findings
    left = ~matching(cluster.node.partition, settings.exempt_partitions)
    for cases in (sick, _idle_claims(cluster), _stranded(cluster)):
        if cases.kind not in settings.off:
            yield replace(cases, which=cases.which & left)
            left = left & ~cases.which


def sick_nodes(jobs: Jobs) -> Cases:
    """Nodes on which the jobs of several users all run far below the same users' jobs elsewhere."""
    job, settings, size = jobs.cluster.job, jobs.settings, len(jobs.cluster.nodes)
    rows = np.flatnonzero(jobs.mature & jobs.single & (jobs.gpus == 0) & (job.node >= 0))
    now = np.where(jobs.recent.whole, jobs.recent.efficiency, job.efficiency)[rows]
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


def _stranded(cluster: Cluster) -> Cases:
    """They are taken to have been stranded since the node's newest job began."""
    node, run, settings = cluster.node, cluster.run, cluster.config.findings
    idle, busy = (cluster.cores[:, STATES.index(state)] for state in ("idle", "busy"))
    which = (idle >= 1) & (busy > 0) & (node.memory_free < settings.stranded_cores)
    which &= ~(node.memory <= settings.stranded_cores)  # a scheduler that does not manage memory gives a token size
    rows = which[run.node]
    seconds = np.full(len(idle), np.nan)
    np.fmin.at(seconds, run.node[rows], run.of_job(cluster.job.wall)[rows])
    cost = idle * np.where(np.isnan(seconds), settings.window, seconds) / 3600
    facts = (idle, np.maximum(node.memory_free // MIB, 0), (node.memory / MIB).round())
    return Cases("stranded_cores", which, idle, cost, wording.stranded_cores, facts)
