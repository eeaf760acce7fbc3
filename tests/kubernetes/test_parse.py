"""Cases that the recording lacks."""

import msgspec
import pytest

from mosaic.model import Run, Snapshot
from mosaic_collectors import kubernetes
from mosaic_collectors.kubernetes._quantities import amount
from tests.kubernetes.objects import (
    EARLIER,
    GPU,
    NOW,
    RUNNING,
    container,
    job,
    metrics,
    node,
    owned_by,
    parse,
    pod,
    table,
)


@pytest.mark.parametrize(
    ("quantity", "value"),
    [
        ("1536Mi", 1536 * 2**20),
        ("129e6", 129_000_000),
        ("1E3", 1000),
        ("0.5E", 5 * 10**17),
        ("1k", 1000),
        ("107374182400m", 107374183),
        (".5Ki", 512),
        ("1n", 1),
        ("9e99", 2**59),
    ],
)
def test_quantities_are_read_exactly_and_rounded_up(quantity, value):
    assert amount(quantity) == value


@pytest.mark.parametrize("quantity", ["1K", "-1", "", "one", "1 ", "1\n", "1e999999999", "\u0661", 1])
def test_a_pod_with_a_bad_quantity_is_skipped_and_counted(quantity):
    snapshot = parse(node(), pod("bad", container("1", memory=quantity)), pod("good", container("1")))
    assert ([each.name for each in snapshot.jobs], snapshot.skipped) == (["good"], 1)


def test_the_user_comes_from_the_named_label_or_else_the_namespace():
    labelled = pod("a", container("1"), metadata={"labels": {"who": "heron", "team": "optics"}})
    snapshot = parse(node(), labelled, pod("b", container("1")), user_label="who", attributes=("team",))
    assert [(each.user, each.group, each.attributes[-1]) for each in snapshot.jobs] == [
        ("heron", "physics", "optics"),
        ("physics", "physics", None),
    ]


def test_the_pods_of_one_job_share_a_batch():
    places = [("a", "physics", "fit"), ("b", "physics", "fit"), ("c", "physics", "scan"), ("d", "zoology", "fit")]
    pods = [pod(name, container("1"), namespace=space, metadata=owned_by(owner)) for name, space, owner in places]
    snapshot = parse(node(), *pods, pod("alone", container("1")))
    batches = [job(snapshot, name).batch for name in ("a", "b", "c", "d", "alone")]
    assert batches == ["physics/Job/fit", "physics/Job/fit", "physics/Job/scan", "zoology/Job/fit", ""]


def test_limits_add_up_only_where_every_container_has_one():
    both = pod("p", container("1", limits={"cpu": "2", "memory": "1Gi"}), container("1", "b", limits={"cpu": "1.5"}))
    assert table(parse(node(), both).jobs[0], "Requests and limits")[2] == ("Sum", "2", "3.5", "512 MiB", "none", "0")


@pytest.mark.parametrize(
    ("second", "whole", "limit"),
    [({"memory": "2Gi"}, {}, 3 * 2**30), ({}, {}, 0), ({}, {"memory": "8Gi"}, 8 * 2**30)],
)
def test_the_memory_limit_is_the_pods_own_or_the_sum_or_none(second, whole, limit):
    containers = container("1", limits={"memory": "1Gi"}), container("1", "b", limits=second)
    assert parse(node(), pod("p", *containers, resources={"limits": whole})).jobs[0].memory_limit == limit


def test_a_pod_that_asks_for_absurd_amounts_can_be_stored():
    greedy = container("9E", memory="9Ei", limits={"memory": "9Ei"}, gpus={GPU: "9E"})
    snapshot = parse(node(), pod("waits", greedy, greedy, on=""), pod("runs", greedy, greedy))
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(snapshot), type=Snapshot) == snapshot


def test_a_pod_level_request_replaces_only_its_own_resource():
    (found,) = parse(node(), pod("p", container("1", memory="1Gi"), resources={"requests": {"cpu": "3"}})).jobs
    assert (found.cores, found.memory) == (3, 2**30)


def test_requests_beyond_the_node_share_its_cores():
    (found,) = parse(node(cpu="4"), pod("a", container("3")), pod("b", container("2"))).nodes
    assert found.runs == (Run("busy", 2, 0), Run("busy", 1, 0, (1,)), Run("busy", 1, 1))


def test_a_pod_on_a_vanished_node_holds_no_core():
    snapshot = parse(node(), pod("p", container("2"), on="gone"))
    assert (snapshot.jobs[0].cores, snapshot.jobs[0].nodes) == (0, ())
    assert any("no listed node holds 1 running pod" in warning for warning in snapshot.warnings)


def test_a_running_init_container_makes_the_cores_busy():
    status = {"phase": "Pending", "containerStatuses": [], "initContainerStatuses": [{"name": "i", "state": RUNNING}]}
    (found,) = parse(node(), pod("p", container("1"), initContainers=[container("2", "i")], status=status)).nodes
    assert found.runs[0] == Run("busy", 2, 0)


def test_a_tainted_control_plane_is_withheld_and_other_taints_are_a_note():
    taints = {key: [{"key": key, "effect": "NoSchedule"}] for key in ("node-role.kubernetes.io/control-plane", "a/b")}
    snapshot = parse(*(node(f"n{number}", taints=each) for number, each in enumerate(taints.values())))
    assert [each.runs[0].state for each in snapshot.nodes] == ["owner", "idle"]
    assert snapshot.nodes[1].note == "tainted with a/b"


def test_pressure_is_a_note():
    pressed = node()
    pressed["status"]["conditions"].append({"type": "DiskPressure", "status": "True", "message": "CANARY"})
    assert parse(pressed).nodes[0].note == "DiskPressure"


def test_a_node_of_an_autoscaler_is_transient_and_a_label_groups_nodes():
    nodes = parse(
        node("a", labels={"karpenter.sh/nodepool": "x", "pool": "fast"}), node("b"), partition_label="pool"
    ).nodes
    assert [(each.transient, each.partitions) for each in nodes] == [(True, ("fast",)), (False, ())]


def test_a_gpu_that_is_not_allocatable_is_down():
    failing = node(more={"amd.com/gpu": "2"}, labels={"amd.com/gpu.product-name": "MI300X"})
    failing["status"]["allocatable"]["amd.com/gpu"] = "1"
    assert [(gpu.state, gpu.model) for gpu in parse(failing).nodes[0].gpus] == [("idle", "MI300X"), ("down", "MI300X")]


def test_a_slice_goes_to_the_pod_that_asked_for_that_slice():
    small = "nvidia.com/mig-1g.10gb"
    sliced = node(more={GPU: "1", small: "1", "example.org/fpga": "3"}, labels={"nvidia.com/gpu.product": "A100"})
    snapshot = parse(sliced, pod("p", container("1", gpus={small: "1"})))
    assert [(gpu.model, gpu.job) for gpu in snapshot.nodes[0].gpus] == [("A100", -1), ("A100 mig-1g.10gb", 0)]
    assert (snapshot.jobs[0].gpus, snapshot.jobs[0].gpu_model) == (1, "A100 mig-1g.10gb")


@pytest.mark.parametrize(
    "figures",
    [
        pytest.param(metrics("p", main="1"), id="a container is missing"),
        pytest.param(metrics("p", main="900", second="0"), id="more than the node has"),
        pytest.param(metrics("p", "2026-03-01T11:00:00Z", main="1", second="1"), id="an hour old"),
        pytest.param(metrics("p", namespace="other", main="1", second="1"), id="another namespace's"),
    ],
)
def test_doubtful_metrics_are_unknown(figures):
    assert parse(node(), pod("p", container("1"), container("1", "second")), figures).jobs[0].efficiency is None


def test_the_metrics_of_an_earlier_pod_of_the_same_name_are_not_used():
    fresh = pod("p", container("1"), status={"startTime": NOW})
    assert parse(node(), fresh, metrics("p", "2026-03-01T11:59:30Z", main="1")).jobs[0].efficiency is None


def test_use_above_the_request_is_shown():
    assert parse(node(), pod("p", container("100m")), metrics("p", main="2")).jobs[0].efficiency == 20


def test_one_node_with_a_fast_clock_ages_no_pod():
    nodes = node(), node("n2"), node("n3", heartbeat="2031-01-01T00:00:00Z")
    assert parse(*nodes, pod("p", container("1"))).jobs[0].wall == 7200


def test_the_queue_is_counted_whole_and_listed_by_priority_then_age():
    waiting = [
        pod(name, container("1"), on="", priority=priority, metadata={"creationTimestamp": created})
        for name, priority, created in (("a", 0, NOW), ("b", 0, EARLIER), ("c", 10, NOW))
    ]
    snapshot = parse(node(), *waiting, queue_head=2)
    assert (snapshot.pending, [each.name for each in snapshot.jobs]) == (3, ["c", "b"])


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("running plugin: CANARY", "not scheduled: Unschedulable"),
        (
            "0/2: 2 node(s) had untolerated taint {canary: x}.",
            "no node fits: a taint that it does not tolerate (2 nodes)",
        ),
        ('claim "Insufficient canary.org/x" not found', "not scheduled: Unschedulable"),
        ("1 Insufficient memory. preemption: 1 Insufficient cpu.", "no node fits: too little free memory (1 node)"),
    ],
)
def test_only_known_phrases_of_the_schedulers_message_are_kept(message, reason):
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    assert parse(node(), pod("p", container("1"), on="", status={"conditions": [refusal]})).jobs[0].reason == reason


def test_a_reason_that_is_a_whole_error_is_dropped():
    state = {"name": "main", "state": {"waiting": {"reason": "rpc error: secret CANARY not found"}}}
    assert "CANARY" not in repr(parse(node(), pod("p", container("1"), status={"containerStatuses": [state]})))


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A host with kubectl, and a kubeconfig in the usual place."""
    (tmp_path / "kubectl").touch(0o700)
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").touch()
    for name, value in (("PATH", tmp_path), ("HOME", tmp_path), ("KUBECONFIG", tmp_path / ".kube/config")):
        monkeypatch.setenv(name, str(value))
    monkeypatch.setattr(kubernetes, "_CONTROL_PLANE_KUBECONFIGS", (str(tmp_path / "admin.conf"),))
    return tmp_path


def test_a_stray_kubeconfig_is_no_cluster(host):
    assert kubernetes.Kubernetes.detect() is None


def test_a_control_plane_is_detected(host):
    (host / "admin.conf").touch()
    assert kubernetes.Kubernetes.detect() == {"kubeconfig": str(host / "admin.conf")}
