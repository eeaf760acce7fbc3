"""The contract of collectors, over each built-in one and each form of its recordings."""

from importlib.metadata import distribution

from mosaic.testing import CollectorContract
from tests.support.needs import ROOT


def recorded(folder, *names):
    return [ROOT / "sample_data" / folder / name for name in names]


class TestHTCondorJson(CollectorContract):
    kind = "htcondor"
    files = recorded("htcondor-23.9.6", "status.json", "status-absent.json", "queue.json", "schedds.json")


class TestHTCondorLong(CollectorContract):
    kind = "htcondor"
    files = recorded("htcondor-23.9.6", "status.long", "queue.long")


class TestKubernetes(CollectorContract):
    kind = "kubernetes"
    files = recorded("kubernetes-1.34", "nodes.json", "pods.json", "metrics-nodes.json", "metrics-pods.json")


class TestSlurmText(CollectorContract):
    kind = "slurm"
    files = recorded(
        "slurm-22.05",
        *(f"scontrol-show-{what}.oneline.txt" for what in ("node", "job", "partition", "reservation")),
        *("sstat.txt", "sacct.txt"),
    )


class TestSlurmJson(CollectorContract):
    kind = "slurm"
    files = recorded("slurm-24.11", "scontrol-show-node.json", "squeue.json", "sstat.txt", "sacct.txt")


class TestSlurmRest(CollectorContract):
    kind = "slurm"
    files = recorded("slurm-24.11", "rest-v0.0.40-nodes.json", "rest-v0.0.40-jobs.json")


def test_every_built_in_collector_is_under_contract():
    installed = distribution("cluster-mosaic").entry_points.select(group="mosaic.collectors").names
    assert installed == {each.kind for each in CollectorContract.__subclasses__() if each.__module__ == __name__}
