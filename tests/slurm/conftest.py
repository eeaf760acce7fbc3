import pytest

from tests.support.slurm import Cluster

NAP = "sleep 3000"


@pytest.fixture(scope="package", params=["host", pytest.param("trixie", marks=pytest.mark.long)])
def running_cluster(request, tmp_path_factory):
    """One cluster for all tests. Its `jobs` are ids by name; together they use about half a core."""
    with Cluster(tmp_path_factory.mktemp("slurm"), request.param) as cluster:
        submit = cluster.submit
        cluster.jobs = {
            "steady": submit("alice", "./burn 0.25 600", "-w", "cn01"),
            "wide": submit("carol", "srun ./burn 0.15 600", "-w", "cn[02-03]", "-N2", "-n2"),
            "steps": submit("alice", f"srun ./burn 0.5 6; srun ./burn 0.5 6; srun {NAP}", "-w", "cn03"),
            "sleeper": submit("bob", NAP, "-w", "cn04", "-c2"),
            "gpu": submit("carol", NAP, "-p", "gpu", "-c4", "--gres=gpu:2"),
            "specialised": submit("bob", NAP, "-p", "odd", "-w", "sp01", "-c4"),
            "cores": submit("bob", NAP, "-p", "odd", "-w", "cc01", "-c3"),
            "hidden": submit("bob", NAP, "-p", "secret"),
        }
        for job in cluster.jobs.values():
            cluster.wait_until_readable(job)
        yield cluster


@pytest.fixture
def cluster(running_cluster, monkeypatch):
    """The cluster with its commands on PATH. Jobs that a test adds are cancelled after it."""
    monkeypatch.setenv("PATH", running_cluster.env["PATH"])
    yield running_cluster
    monkeypatch.undo()
    if added := set(running_cluster.run("squeue", "-ah", "-o", "%F").split()) - set(running_cluster.jobs.values()):
        running_cluster.cancel(*added)
