"""GPUs under their many names, and nodes that are not what they claim."""

import pytest

from tests.kubernetes.objects import GPU, collector, container, document, job, node, parse, pod


def holder(resource, count="1", name="p"):
    return pod(name, container("1", gpus={resource: count}))


def seen(resource, **settings):
    """The node's GPUs, the pod's GPUs, and whether the pod has another device."""
    snapshot = parse(node(more={resource: "4"}), holder(resource), **settings)
    return len(snapshot.nodes[0].gpus), snapshot.jobs[0].gpus, snapshot.jobs[0].other_device


@pytest.mark.parametrize(
    "model", ["a100", "rtxa6000", "h100", "gpu.shared", "mig-1g.10gb", "TU104GL_Tesla_T4", "rtx-4000-sff"]
)
def test_a_gpu_is_counted_under_the_name_of_its_model(model):
    assert seen(f"nvidia.com/{model}") == (4, 1, False)


@pytest.mark.parametrize(
    "resource", ["rdma/hca", "devices.kubevirt.io/kvm", "nvidia.com/mlnx_sriov", "nvidia.com/fast_vf0", "hugepages-1Gi"]
)
def test_other_resources_are_no_gpus_and_excuse_nothing(resource):
    assert seen(resource) == (0, 0, False)


@pytest.mark.parametrize("resource", ["google.com/tpu", "aws.amazon.com/neuron", "nvidia.com/gpumem"])
def test_another_accelerator_or_a_part_of_a_gpu_is_a_device_but_is_not_drawn(resource):
    assert seen(resource) == (0, 0, True)


def test_a_site_says_which_resources_are_gpus():
    assert seen("example.org/card-a", gpu_resources=("example.org/card-*",)) == (4, 1, False)
    assert seen("nvidia.com/licence", not_gpu_resources=("*/licence",)) == (0, 0, False)


def test_a_claim_is_a_device():
    claims = [{"name": "gpu", "resourceClaimTemplateName": "one-gpu"}]
    assert parse(node(), pod("p", container("1"), resourceClaims=claims)).jobs[0].other_device


def test_gpus_that_are_shared_by_memory_are_drawn_by_the_card():
    shared = node(more={"aliyun.com/gpu-mem": "32", "aliyun.com/gpu-count": "2"})
    snapshot = parse(shared, holder("aliyun.com/gpu-mem", "4"))
    assert [gpu.state for gpu in snapshot.nodes[0].gpus] == ["busy", "idle"]
    assert (snapshot.jobs[0].gpus, snapshot.jobs[0].gpu_share) == (1, 0.25)


@pytest.mark.parametrize(
    ("labels", "cards"), [({f"{GPU}.count": "2"}, 2), ({f"{GPU}.replicas": "4096"}, 4), ({}, 1)], ids=str
)
def test_too_many_slices_are_drawn_by_the_card(labels, cards):
    snapshot = parse(node(more={GPU: "16384"}, labels=labels), holder(GPU, "2048"))
    assert [gpu.state for gpu in snapshot.nodes[0].gpus] == ["busy"] + ["idle"] * (cards - 1)
    assert (snapshot.jobs[0].gpus, snapshot.nodes[0].note.startswith("its 16,384 nvidia.com/gpu")) == (1, True)


def test_a_few_slices_are_drawn_one_by_one_and_cost_their_share():
    snapshot = parse(node(more={GPU: "8"}, labels={f"{GPU}.replicas": "4"}), holder(GPU))
    assert (len(snapshot.nodes[0].gpus), snapshot.jobs[0].gpu_share) == (8, 0.25)


VIRTUAL = {
    "label": {"labels": {"type": "virtual-kubelet"}},
    "taint": {"taints": [{"key": "virtual-kubelet.io/provider", "effect": "NoSchedule"}]},
}


@pytest.mark.parametrize("sign", VIRTUAL)
def test_a_virtual_node_is_as_large_as_its_pods(sign):
    virtual = node(cpu="1M", more={GPU: "10k"}, **VIRTUAL[sign])
    (found,) = parse(virtual, holder(GPU, "2"), pod("q", container("1500m"))).nodes
    assert (found.cores, {run.state for run in found.runs}, found.memory_free) == (2.5, {"busy"}, None)
    assert [gpu.state for gpu in found.gpus] == ["busy", "busy"]


def test_a_virtual_node_without_pods_is_left_out_and_one_without_requests_has_no_cores():
    nodes = (node(name, "10k", **VIRTUAL["label"]) for name in ("n1", "n2"))
    snapshot = parse(*nodes, pod("p", container()))
    assert ([(each.name, each.cores) for each in snapshot.nodes], snapshot.skipped) == ([("n1", 0)], 0)
    assert job(snapshot, "p").nodes == ("n1",)


@pytest.mark.parametrize(
    ("key", "effect", "state"),
    [
        ("node-role.kubernetes.io/master", "NoSchedule", "owner"),
        ("node-role.kubernetes.io/controlplane", "NoSchedule", "owner"),
        ("node-role.kubernetes.io/etcd", "NoExecute", "owner"),
        ("CriticalAddonsOnly", "NoExecute", "owner"),
        ("node-role.kubernetes.io/master", "PreferNoSchedule", "idle"),
    ],
)
def test_a_control_plane_is_withheld_by_a_taint_that_bars_pods(key, effect, state):
    plane = node(labels={"node-role.kubernetes.io/control-plane": ""}, taints=[{"key": key, "effect": effect}])
    assert parse(plane).nodes[0].runs[0].state == state


def test_a_recording_keeps_what_tells_devices_and_nodes_apart():
    items = (
        node("n1", more={GPU: "16384"}, labels={f"{GPU}.count": "2"}),
        node("n2", "10k", **VIRTUAL["label"]),
        node("n3", "10k", **VIRTUAL["taint"]),
        pod("p", container("1"), resourceClaims=[{"name": "CANARY"}]),
    )
    scrubbed = collector().scrub([document(*items)], None)
    before, after = parse(*items), collector().parse(scrubbed, None)
    assert (after.nodes, after.jobs) == (before.nodes, before.jobs)
    assert not any(b"CANARY" in each.data for each in scrubbed)
