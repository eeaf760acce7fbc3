"""Why a node takes no new pods."""

from datetime import datetime

import pytest

from mosaic.model import Outage
from tests.kubernetes.objects import EARLIER, NOW, collector, document, node, parse

THEN = datetime.fromisoformat(EARLIER).timestamp()
JUST_NOW = "2026-03-01T11:58:00Z"


def machine(ready="True", true=(), taint="", effect="NoSchedule", created="2025-01-01T00:00:00Z", at=EARLIER, **spec):
    made = node(ready=ready, taints=[{"key": taint, "effect": effect, "timeAdded": at}] if taint else [], **spec)
    made["metadata"]["creationTimestamp"] = created
    conditions = made["status"]["conditions"]
    conditions[0] |= {"reason": "KubeletNotReady", "lastTransitionTime": at}
    conditions += [{"type": name, "status": "True", "lastTransitionTime": at} for name in true]
    return made


CASES = {
    "sound": (machine(), None),
    "control plane": (machine(taint="node-role.kubernetes.io/control-plane"), None),
    "dedicated": (machine(taint="ward7.example.org/gpu"), None),
    "silent": (machine("Unknown"), Outage("down", "its kubelet is silent", "", THEN)),
    "not ready": (machine("False", unschedulable=True), Outage("down", "not ready: KubeletNotReady", "", THEN)),
    "pressure": (machine(true=["DiskPressure"]), Outage("fault", "DiskPressure", "", THEN)),
    "a problem that stops nothing": (machine(true=["KernelDeadlock"], taint="ward7.example.org/gpu"), None),
    "tainted for a problem": (
        machine(true=["KernelDeadlock"], taint="ward7.example.org/kernel-deadlock"),
        Outage("fault", "KernelDeadlock", "", THEN),
    ),
    "cordoned for a problem": (
        machine(true=["ReadonlyFilesystem"], unschedulable=True),
        Outage("fault", "ReadonlyFilesystem", "", THEN),
    ),
    "cordoned": (machine(unschedulable=True), Outage("planned", "cordoned")),
    "cordoned since": (
        machine(taint="node.kubernetes.io/unschedulable", unschedulable=True),
        Outage("planned", "cordoned", "", THEN),
    ),
    "scaled down": (
        machine("Unknown", taint="ToBeDeletedByClusterAutoscaler"),
        Outage("planned", "it is being removed", "Cluster Autoscaler", THEN),
    ),
    "may be scaled down": (machine(taint="DeletionCandidateOfClusterAutoscaler", effect="PreferNoSchedule"), None),
    "joining": (
        machine("False", created=JUST_NOW, at=JUST_NOW),
        Outage("planned", "it is joining the cluster", "", THEN + 7080),
    ),
    "never joined": (machine("False", created=EARLIER), Outage("down", "not ready: KubeletNotReady", "", THEN)),
    "failed young": (
        machine("False", created=JUST_NOW, at=NOW),
        Outage("down", "not ready: KubeletNotReady", "", THEN + 7200),
    ),
}


@pytest.mark.parametrize(("saved", "outage"), CASES.values(), ids=CASES)
def test_a_node_says_why_it_is_out_also_in_an_anonymised_recording(saved, outage):
    both, names = (saved, node("other")), {}
    assert parse(*both).nodes[0].outage == outage
    scrubbed = collector().scrub(
        [document(*both), document()], lambda _, name: names.setdefault(name, f"x{len(names)}")
    )
    assert collector().parse(scrubbed, None).nodes[0].outage == outage
    assert not any(b"ward7" in each.data for each in scrubbed)
