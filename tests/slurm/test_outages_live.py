"""Nodes that are taken out, and jobs that are held, on a real cluster."""

import time

import pytest

from tests.slurm.conftest import NAP
from tests.slurm.outputs import collect, nodes
from tests.support.needs import wait_for


@pytest.mark.parametrize("format", ["auto", "text"])
def test_a_drain_tells_its_reason_author_and_time_while_jobs_still_run(cluster, format):
    began = int(time.time())
    try:
        cluster.run("scontrol", "update", "nodename=cn01", "state=drain", "reason=NHC: /scratch not mounted")
        cluster.run("scontrol", "update", "nodename=cn02", "state=drain", "reason=new disks")
        snapshot = collect(format=format, sstat=False)
    finally:
        cluster.run("scontrol", "update", "nodename=cn01,cn02", "state=undrain")
        # Slurm takes a node that returns for silent until it has answered again.
        wait_for(lambda: "*" not in cluster.run("sinfo", "-h", "-n", "cn01,cn02", "-o", "%t"), "the nodes", pause=0.3)
    out = {each.name: each.outage for each in snapshot.nodes if each.outage}
    assert {name: (each.cause, each.reason, each.by) for name, each in out.items()} == {
        "cn01": ("fault", "NHC: /scratch not mounted", "root"),
        "cn02": ("planned", "new disks", "root"),
        "cn05": ("planned", "bad DIMM, ticket=42", "root"),
        "cn06": ("down", "power supply", "root"),
        "mnt01": ("planned", "maintenance reservation maint", ""),
    }
    assert out["mnt01"].since <= began <= out["cn01"].since <= time.time()
    assert {run.state for run in nodes(snapshot)["cn01"].runs} == {"busy", "offline"}
    assert (nodes(snapshot)["cn03"].hidden_partitions, snapshot.partial) == (("secret",), ())
    assert nodes(collect(format=format, sstat=False))["cn01"].outage is None


def test_a_draining_partition_is_open_as_it_starts_what_is_queued(cluster):
    job = cluster.submit("alice", NAP, "-p", "short", "-H")

    def is_open(state):
        cluster.run("scontrol", "update", "partitionname=short", f"state={state}")
        return next(queue.open for queue in collect(sstat=False).queues if queue.name == "short")

    try:
        assert [is_open(state) for state in ("DOWN", "INACTIVE", "DRAIN")] == [False, False, True]
        cluster.run("scontrol", "release", job)
        cluster.wait_for_state(job, "RUNNING")
    finally:
        cluster.run("scontrol", "update", "partitionname=short", "state=UP")


def test_a_job_needs_mending_only_if_a_release_does_not_start_it(cluster):
    plain, featureless = cluster.submit("alice", NAP, "-H"), cluster.submit("alice", NAP, "-C", "smt", "-H")

    def release_in_vain():
        cluster.run("scontrol", "release", featureless)
        wait_for(lambda: cluster.field(featureless, "%r %Q") == "BadConstraints 0", "the scheduler to hold it")

    try:
        cluster.run("scontrol", "update", "nodename=ht01", "activefeatures=", "availablefeatures=")
        release_in_vain()
        held = {each.id: each.needs_mending for each in collect(sstat=False).jobs if each.state == "held"}
        assert held == {plain: False, featureless: True}
        release_in_vain()
    finally:
        cluster.run("scontrol", "update", "nodename=ht01", "availablefeatures=smt", "activefeatures=smt")
