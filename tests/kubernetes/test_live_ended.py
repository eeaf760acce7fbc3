"""Finished pods on a real API server, read as the list-only account. The test writes what a kubelet would."""

import shlex
import time
from datetime import UTC, datetime

import pytest

from mosaic._ledger import Ledger, shortcomings
from mosaic.collector import Deadline, Need
from mosaic.config import load_config
from mosaic_collectors.kubernetes import Kubernetes
from tests.kubernetes.objects import RUNNING, SIDECAR, collector, container, exited, node, pod, thing
from tests.kubernetes.test_live_advice import box, edited, resources
from tests.support.cli import mosaic, write_config
from tests.support.kubernetes import control_plane
from tests.support.ledger import rows

GIB = 1 << 30
BEGUN = int(time.time()) - 1200


def at(seconds):
    return datetime.fromtimestamp(BEGUN + seconds, UTC).isoformat()


def finish(plane, name, *statuses, phase="Failed", **status):
    plane.patch_status(name, phase=phase, startTime=at(0), containerStatuses=statuses, **status)


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("ended")) as plane:
        reader = plane.follow_the_manual()
        plane.source = {"kind": "kubernetes", "kubeconfig": reader, "kubectl": str(plane.programs / "kubectl")}
        plane.create(
            thing("Namespace", "physics"), thing("ServiceAccount", "default", metadata={"namespace": "physics"}), node()
        )
        yield plane


def attempt_of(plane, name):
    reader = collector(kubeconfig=plane.source["kubeconfig"], kubectl=plane.source["kubectl"])
    parts = reader.parse_ended(reader.fetch_ended("", 0, Deadline(240)))
    return next(each for part in parts for each in part.attempts if each.name == name)


def test_each_finished_pod_is_kept_once_also_after_it_is_deleted(plane, tmp_path):
    config = write_config(tmp_path, plane.source | {"page_size": 2}, state="state", out="site")
    held = {"finalizers": ["example.org/keep"]}
    plane.create(*(pod(name, container("2"), metadata=held) for name in ("done", "late", "evicted", "deleted", "on")))
    finish(plane, "done", exited(0, "Completed", at(100)), phase="Succeeded")
    finish(plane, "late", exited(143, at=at(200)), reason="DeadlineExceeded")
    for name in ("evicted", "deleted", "on"):
        finish(plane, name, {"name": "main", "state": RUNNING}, phase="Running")
    mosaic("collect", "-c", config)
    assert [row["name"] for row in rows(load_config(config), "name")] == ["done", "late"]

    # The server itself marks these two, as it does for `kubectl drain` and `kubectl delete`.
    eviction = thing("Eviction", "evicted", "policy/v1", {"namespace": "physics"})
    plane.kubectl("create", "--raw", "/api/v1/namespaces/physics/pods/evicted/eviction", "-f", "-", body=eviction)
    plane.kubectl("delete", "pod", "deleted", "done", "-n", "physics", "--wait=false")
    plane.kubectl("patch", "pod", "done", "-n", "physics", "-p", '{"metadata": {"finalizers": null}}')
    wall = int(time.time()) + 5 - BEGUN
    for name in ("evicted", "deleted"):
        killed = exited(143, at=at(wall))
        finish(plane, name, killed | {"state": {"running": None, **killed["state"]}})
    for command in ("collect", "import", "collect"):
        mosaic(command, "-c", config)
    assert [
        tuple(row.values()) for row in rows(load_config(config), "id, outcome, exit_code, core_seconds, cpu_seconds")
    ] == [
        ("physics/done", "completed", 0, 200, None),
        ("physics/late", "timeout", 143, 400, None),
        ("physics/deleted", "cancelled", 143, 2 * wall, None),
        ("physics/evicted", "preempted", 143, 2 * wall, None),
    ]
    (line,) = shortcomings(Ledger(load_config(config)).statuses())
    assert "lower bound" in line
    assert "3 records of ended jobs" in mosaic("doctor", "-c", config, status=None).stdout

    mosaic("record", "-c", config, "--out", tmp_path / "recording")
    replay = write_config(tmp_path / "replay", {"kind": "kubernetes", "files": [tmp_path / "recording"]}, state="state")
    mosaic("collect", "-c", replay)
    assert rows(load_config(replay)) == rows(load_config(config))[1:]


KILLS = {
    "alone": ([box("main", "1 1Gi", "1 1Gi")], {}, "main", 1, {"main": ("2Gi", "2Gi")}),
    "no-limit": ([box("main", "1 1Gi")], {}, "main", 1, {"main": ("2Gi", None)}),
    "one-of-two": (
        [box("main", "1 1Gi", "- 3Gi"), box("log", "1 512Mi", "- 1Gi")],
        *({}, "log", 4, {"main": ("1Gi", "3Gi"), "log": ("512Mi", "2Gi")}),
    ),
    "init": (
        [box("main", "1 1Gi", "- 1Gi")],
        {"initContainers": [box("unpack", "1 1Gi", "- 1Gi"), box("proxy", "1 1Gi", "- 1Gi", **SIDECAR)]},
        *("unpack", 3, {"main": ("1Gi", "1Gi"), "unpack": ("2Gi", "2Gi"), "proxy": ("1Gi", "1Gi")}),
    ),
    "pod-level": (
        [box("main", "1 1Gi"), box("log", "1 1Gi")],
        {"resources": resources("2 2Gi", "2 2Gi")},
        *("main", 2, {"main": ("1Gi", None), "log": ("1Gi", None), "": ("4Gi", "4Gi")}),
    ),
}


@pytest.mark.parametrize("name", KILLS)
def test_after_a_memory_kill_the_line_is_accepted_and_doubles_what_was_too_small(plane, name):
    containers, spec, killed, held, expected = KILLS[name]
    plane.create(pod(name, *containers, **spec))
    state = [exited(137, "OOMKilled", at(50), killed)]
    finish(plane, name, *state * (killed != "unpack"), initContainerStatuses=state * (killed == "unpack"))
    attempt = attempt_of(plane, name)
    advice = Kubernetes.advise(
        attempt.request, Need(resource="memory", amount=2 * held * GIB, held=held * GIB, more=True)
    )
    plane.create(edited(pod(f"{name}-again", *containers, **spec), advice.submit))
    stored = next(each["spec"] for each in plane.pods() if each["metadata"]["name"] == f"{name}-again")
    parts = [
        *stored["containers"],
        *stored.get("initContainers", ()),
        *[{"name": "", **stored}] * ("resources" in stored),
    ]
    sizes = {
        each["name"]: tuple(each["resources"].get(key, {}).get("memory") for key in ("requests", "limits"))
        for each in parts
    }
    assert (attempt.outcome, sizes) == ("out_of_memory", expected), advice


@pytest.mark.parametrize(("amount", "stored"), [(900, 900), (7200, 7200), (1e12, 2**31 - 1)])
def test_the_line_for_time_is_accepted(plane, amount, stored):
    name = f"deadline-{stored}"
    plane.create(pod(name, container("1"), activeDeadlineSeconds=3600))
    finish(plane, name, exited(1, at=at(50)))
    attempt = attempt_of(plane, name)
    need = Need(resource="time", amount=amount, held=attempt.time_limit, more=amount > 3600)
    field, value = Kubernetes.advise(attempt.request, need).submit.removeprefix("spec.").split(": ")
    plane.create(pod(f"{name}-again", container("1"), **{field: int(value)}))
    finish(plane, f"{name}-again", exited(1, at=at(50)))
    assert attempt_of(plane, f"{name}-again").time_limit == stored


def test_the_drain_command_closes_the_node(plane):
    reader = collector(kubeconfig=plane.source["kubeconfig"], kubectl=plane.source["kubectl"])
    program, *arguments = shlex.split(reader.parse(reader.fetch(None, Deadline(240)), None).words.drain.format("n1"))
    plane.kubectl(*arguments)
    assert (program, plane.kubectl("get", "node", "n1", "-o", "jsonpath={.spec.unschedulable}")) == ("kubectl", "true")
