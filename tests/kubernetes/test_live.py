"""Against a real API server and scheduler, as the list-only account that the manual sets up."""

import json
import re
import socket
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime

import pytest

from mosaic.collector import Deadline
from mosaic.collector.saved import read_saved
from mosaic.errors import SourceError
from mosaic_collectors.kubernetes import Kubernetes
from tests.kubernetes.objects import (
    EARLIER,
    GPU,
    RUNNING,
    SIDECAR,
    batch_job,
    collector,
    container,
    job,
    metrics,
    node,
    pod,
    requested,
    thing,
)
from tests.support.calls import Recorder
from tests.support.cli import mosaic, write_config
from tests.support.kubernetes import control_plane, gateway, metrics_service, old_kubectl
from tests.support.needs import free_port, wait_for

NODES = {"inits": "15890m", "whole-pods": "8", "resized": "7910m", "gpus": "31500m"}


def aimed(name, at, *containers, **spec):
    """A selector, not a node's name, so that the scheduler does the binding."""
    return pod(name, *containers, on="", nodeSelector={"name": at}, **spec)


def report(plane, name, **status):
    plane.patch_status(name, **{"phase": "Running", "startTime": EARLIER, **status})


def resize(plane, name, old, new, **status):
    resources = container(old)["resources"]
    state = {"name": "main", "state": RUNNING, "resources": resources, "allocatedResources": resources["requests"]}
    report(plane, name, containerStatuses=[state], **status)
    patch = json.dumps({"spec": {"containers": [container(new)]}})
    plane.kubectl("patch", "pod", name, "-n", "physics", "--subresource=resize", "-p", patch)


def populate(plane):
    plane.create(
        thing("Namespace", "physics"),
        thing("ServiceAccount", "default", metadata={"namespace": "physics"}),
        thing("RuntimeClass", "vm", "node.k8s.io/v1", handler="vm", overhead={"podFixed": {"cpu": "250m"}}),
        *(
            node(name, cpu, more={GPU: "4"} if name == "gpus" else {}, labels={"name": name})
            for name, cpu in NODES.items()
        ),
        node("cordoned", unschedulable=True),
        node("lost", ready="Unknown"),
    )
    proxy, setup = container("500m", "proxy", **SIDECAR), container("2", "setup")
    plane.create(
        aimed("sidecar-first", "inits", container("1"), initContainers=[proxy, setup]),
        aimed("sidecar-last", "inits", container("1"), initContainers=[setup, proxy]),
        aimed("sub-milli", "inits", container("0.0001")),
        aimed("limit-only", "inits", container(limits={"cpu": "1.5"})),
        aimed("no-request", "inits", container()),
        aimed("finished", "inits", container("2"), restartPolicy="Never"),
        aimed(
            "pod-level", "whole-pods", container("500m"), resources={"requests": {"cpu": "3"}}, runtimeClassName="vm"
        ),
        aimed("leaving", "whole-pods", container("1")),
        aimed("shrinking", "resized", container("2")),
        aimed("refused", "resized", container("1")),
        aimed("train", "gpus", container("8", gpus={GPU: "2"}, env=[{"name": "DB", "value": "CANARY"}])),
        aimed("too-big", "gpus", container("64")),
        batch_job("queued", container("2"), parallelism=3, labels={"kueue.x-k8s.io/queue-name": "main"}),
        batch_job("admitted", container("2"), suspend=False),
    )
    plane.verdicts()
    report(plane, "train")
    report(plane, "finished", phase="Succeeded")
    resize(plane, "shrinking", "2", "1")
    resize(
        plane, "refused", "1", "6", conditions=[{"type": "PodResizePending", "status": "True", "reason": "Infeasible"}]
    )
    plane.kubectl("delete", "pod", "leaving", "-n", "physics", "--wait=false")


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("kubernetes")) as plane:
        plane.reader = plane.follow_the_manual()
        populate(plane)
        yield plane


@pytest.fixture
def collect(plane):
    def collect(**settings):
        reader = collector(**{"kubeconfig": plane.reader, "kubectl": str(plane.programs / "kubectl"), **settings})
        return reader.parse(reader.fetch(None, Deadline(240)), None)

    return collect


@pytest.fixture
def kill_metrics(plane, collect):
    now = datetime.now(UTC).isoformat()
    with metrics_service(plane, [metrics("train", now, main="6000000000n")]) as kill:
        wait_for(lambda: not collect().warnings, "the metrics service")
        yield kill


def altered_kubeconfig(plane, folder, *change):
    path = folder / "kubeconfig"
    path.write_bytes(plane.reader.read_bytes())
    plane.kubectl("config", f"--kubeconfig={path}", *change)
    return path


@pytest.mark.parametrize("name", NODES)
def test_the_cores_shown_as_idle_are_what_the_scheduler_still_hands_out(plane, collect, name):
    runs = next(each for each in collect().nodes if each.name == name).runs
    idle = round(1000 * sum(run.cores for run in runs if run.state == "idle"))
    try:
        plane.create(aimed("one-more", name, container(f"{idle + 1}m")))
        assert "Insufficient cpu" in plane.verdicts()["one-more"]["message"]
        plane.create(aimed("the-rest", name, container(f"{idle}m")))
        assert plane.verdicts()["the-rest"]["status"] == "True"
    finally:
        plane.kubectl("delete", "pod", "-n", "physics", "one-more", "the-rest", "--force", "--ignore-not-found")


def test_each_node_has_its_requests_and_its_state(collect):
    assert {each.name: (requested(each), each.runs[-1].state) for each in collect().nodes} == {
        "inits": (2.5 + 2 + 0.001 + 1.5, "idle"),
        "whole-pods": (3.25 + 1, "idle"),
        "resized": (2 + 1, "idle"),
        "gpus": (8, "idle"),
        "cordoned": (0, "offline"),
        "lost": (0, "down"),
    }


def test_a_cordon_is_an_outage_until_it_is_lifted(plane, collect):
    def causes():
        return {each.name: each.outage.cause for each in collect().nodes if each.outage}

    plane.kubectl("cordon", "gpus")
    try:
        assert causes() == {"gpus": "planned", "cordoned": "planned", "lost": "down"}
    finally:
        plane.kubectl("uncordon", "gpus")
    assert causes() == {"cordoned": "planned", "lost": "down"}


def test_a_pending_pod_says_what_is_short(collect):
    assert "too little free cpu (1 node)" in job(collect(), "too-big").reason


def test_small_pages_give_the_same_cluster(collect):
    paged, whole = collect(page_size=2), collect()
    assert (paged.nodes, [each.id for each in paged.jobs]) == (whole.nodes, [each.id for each in whole.jobs])


@pytest.mark.parametrize(
    "action", ["list secrets", "get pods", "watch nodes", "delete pods", "create pods/exec", "get jobs"]
)
def test_the_shipped_role_allows_nothing_more(plane, action):
    command = [plane.programs / "kubectl", f"--kubeconfig={plane.reader}", "auth", "can-i", "-A", *action.split()]
    assert subprocess.run(command, env=plane.env, capture_output=True, text=True).stdout == "no\n"


def test_a_suspended_job_waits(collect):
    waiting = {each.name: each.cores for each in collect().jobs if each.state == "pending"}
    assert waiting == {"too-big": 64, "queued": 6}


@pytest.fixture
def role_without_jobs(plane, collect):
    path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/mosaic-reader"
    rules = json.loads(plane.kubectl("get", "--raw", path))["rules"]

    def grant(granted, pending):
        plane.kubectl("patch", "clusterrole", "mosaic-reader", "-p", json.dumps({"rules": granted}))
        wait_for(lambda: collect().pending == pending, "the role to change")

    grant([rule for rule in rules if rule["apiGroups"] != ["batch"]], 1)
    yield
    grant(rules, 2)


def test_a_role_without_jobs_costs_only_the_suspended_ones_and_says_so(collect, role_without_jobs):
    warned, told = collect(), collect(suspended_jobs=False)
    assert (len(warned.nodes), job(warned, "train").cores) == (6, 8)
    assert "listing jobs.batch is forbidden; bind the user to the role" in warned.warnings[-1]
    assert told.warnings == warned.warnings[:-1]
    assert warned.warnings[-1] not in warned.partial


def test_a_recording_keeps_why_lists_are_missing(plane, role_without_jobs, tmp_path):
    config = write_config(tmp_path, {"kind": "kubernetes", "kubeconfig": plane.reader})
    mosaic("record", "--out", tmp_path / "recording", "-c", config, env=plane.env)
    files = list((tmp_path / "recording").rglob("*.json"))
    warnings = collector().parse(read_saved(files, {"kubernetes": Kubernetes})["kubernetes"], None).warnings
    assert "listing jobs.batch is forbidden" in warnings[-1]
    assert not any(b'"Status"' in path.read_bytes() for path in files)


@pytest.mark.parametrize(("version", "slash"), [("1.33", ""), ("1.34", ""), ("1.34", "/")])
def test_a_server_address_with_a_path_leads_to_that_cluster(plane, collect, tmp_path, version, slash):
    kubectl = old_kubectl() if version == "1.33" else plane.programs / "kubectl"
    with gateway(plane, "/k8s/clusters/c-m-7") as address:
        kubeconfig = altered_kubeconfig(plane, tmp_path, "set-cluster", "mosaic", f"--server={address}{slash}")
        snapshot = collect(kubeconfig=kubeconfig, kubectl=str(kubectl), page_size=10)
    assert (snapshot.nodes, snapshot.pending) == (collect().nodes, 2)


def test_without_metrics_server_efficiency_is_unknown_and_the_warning_says_why(collect):
    snapshot = wait_for(lambda: "install" in (each := collect()).warnings[0] and each, "the API to forget its metrics")
    assert snapshot.warnings == ("efficiency is unknown, as the cluster has no metrics.k8s.io; install metrics-server",)
    assert ({each.basis for each in snapshot.jobs}, snapshot.partial) == ({"unknown"}, ())


def test_efficiency_is_use_over_request(collect, kill_metrics):
    train = job(collect(), "train")
    assert (train.efficiency, train.basis) == (0.75, "rate")


def test_dead_metrics_leave_the_wall_whole(collect, kill_metrics):
    kill_metrics()
    snapshot = collect()
    assert (job(snapshot, "train").efficiency, len(snapshot.nodes)) == (None, 6)
    assert snapshot.warnings == ("efficiency is unknown, as metrics.k8s.io does not answer; check metrics-server",)
    assert snapshot.partial == snapshot.warnings


def test_a_bad_token_is_one_clear_message(plane, collect, tmp_path):
    kubeconfig = altered_kubeconfig(plane, tmp_path, "set-credentials", "mosaic-reader", "--token=stale")
    with pytest.raises(SourceError, match=r"^the API server refused the login \(401\); renew the credentials"):
        collect(kubeconfig=kubeconfig)


def test_a_user_without_the_role_is_told_of_it(plane, collect):
    with pytest.raises(SourceError, match=r"^stranger may not list nodes \(403\); .* cron/kubernetes-role.yaml$"):
        collect(kubeconfig=plane.folder / "stranger.kubeconfig")


def test_the_named_context_is_used(plane, collect, tmp_path):
    kubeconfig = altered_kubeconfig(plane, tmp_path, "set-context", "mosaic", "--user=nobody")
    plane.kubectl(
        "config", f"--kubeconfig={kubeconfig}", "set-context", "other", "--cluster=mosaic", "--user=mosaic-reader"
    )
    assert len(collect(kubeconfig=kubeconfig, context="other").nodes) == 6


def test_a_silent_server_times_out(plane, collect, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"--server=https://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SourceError, match=r"^kubectl, listing nodes, gave no answer in 1 s"):
            collect(kubeconfig=altered_kubeconfig(plane, tmp_path, "set-cluster", "mosaic", address), timeout=1)


def test_a_closed_port_is_a_failure_not_an_empty_cluster(plane, collect, tmp_path):
    address = f"--server=https://127.0.0.1:{free_port()}"
    with pytest.raises(SourceError, match=r"^kubectl could not list nodes: .* refused"):
        collect(kubeconfig=altered_kubeconfig(plane, tmp_path, "set-cluster", "mosaic", address))


def test_a_missing_kubectl_is_named(collect, tmp_path):
    with pytest.raises(SourceError, match=r"^cannot run .*/kubectl: No such file"):
        collect(kubectl=str(tmp_path / "kubectl"))


def expiring_kubectl(plane, folder, times):
    """The real kubectl. Before it asks for a later page of nodes, etcd is made to forget the past, `times` times."""
    path, etcdctl = folder / "kubectl", f"{plane.programs}/etcdctl --endpoints=127.0.0.1:{plane.ports[1]}"
    (folder / "expired").touch()
    path.write_text(f"""#!/bin/bash
        if [[ $* == *v1/nodes*continue=* && $(wc -l <{folder}/expired) -lt {times} ]]; then
            revision=$({etcdctl} put /tick 1 -w fields | sed -n 's/"Revision" : //p')
            {etcdctl} compact --physical "$revision" >>{folder}/expired
        fi
        exec {plane.programs}/kubectl "$@"
    """)
    path.chmod(0o700)
    return str(path)


def test_an_expired_page_token_starts_the_list_again(plane, collect, tmp_path):
    assert len(collect(kubectl=expiring_kubectl(plane, tmp_path, 2), page_size=4).nodes) == 6


def test_a_list_that_always_expires_is_one_clear_message(plane, collect, tmp_path):
    with pytest.raises(
        SourceError, match=r"^the list of nodes expired 3 times before its last page; raise `page_size`"
    ):
        collect(kubectl=expiring_kubectl(plane, tmp_path, 3), page_size=4)


def test_build_puts_the_live_cluster_on_the_wall(plane, tmp_path):
    config = tmp_path / "mosaic.toml"
    config.write_text(f'[[source]]\nkind = "kubernetes"\nkubeconfig = "{plane.reader}"\n')
    subprocess.run([sys.executable, "-m", "mosaic", "build", "-c", config], env=plane.env, check=True)
    summary = json.loads((tmp_path / "site/admin/api/summary.json").read_text())
    assert summary["cores"]["total"] == pytest.approx(15.89 + 8 + 7.91 + 31.5 + 8 + 8)
    assert summary["gpus"] == {"total": 4, "busy": 2}


@pytest.mark.parametrize("size", [500, 4])
def test_a_collection_with_its_ledger_asks_once_for_each_page(plane, tmp_path, size):
    recorder = Recorder(tmp_path, plane.programs / "kubectl")
    source = {"kind": "kubernetes", "kubeconfig": plane.reader, "kubectl": recorder.program, "page_size": size}
    mosaic("collect", "-c", write_config(tmp_path, source))
    asked = Counter(re.findall(r"--raw=([\w/.]+)", "\n".join(recorder.take())))
    finished = sum(each["status"]["phase"] in ("Succeeded", "Failed") for each in plane.pods())
    nodes, jobs = (len(plane.kubectl("get", what, "-A", "-o", "name").split()) for what in ("nodes", "jobs"))
    lists = {"/api/v1/nodes": [nodes], "/apis/batch/v1/jobs": [jobs]}
    lists["/api/v1/pods"] = [finished, len(plane.pods()) - finished]
    # No metrics service runs, so its second list is not asked for.
    assert asked.pop("/apis/metrics.k8s.io/v1beta1/pods") == 1
    assert asked.keys() == lists.keys()
    for path, sizes in lists.items():
        assert len(sizes) <= asked[path] <= sum(each // size + 1 for each in sizes)
