"""mosaic's lines, put into the pods' own manifests and given to a real API server and scheduler."""

import copy
import json
import re
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

import pytest

from mosaic.collector import Deadline, Need
from mosaic_collectors.kubernetes import Kubernetes
from tests.kubernetes.objects import EARLIER, GPU, RUNNING, SIDECAR, collector, job, metrics, node, pod, thing
from tests.support.cli import api, mosaic, write_config
from tests.support.kubernetes import control_plane, metrics_service
from tests.support.needs import wait_for

OVERHEAD = {"cpu": "250m", "memory": "128Mi"}


def resources(requests, limits=""):
    """From "CPU MEMORY" for each, in which a dash leaves one out."""
    pairs = (zip(("cpu", "memory"), each.split(), strict=False) for each in (requests, limits))
    requests, limits = ({key: value for key, value in each if value != "-"} for each in pairs)
    return {"requests": requests, "limits": limits}


def box(name, requests, limits="", gpus=None, **rest):
    asked = resources(requests, limits)
    for section in gpus or ():
        asked[section][GPU] = "4"
    return {"name": name, "image": "example.invalid/app:1", "resources": asked, **rest}


class Shape(NamedTuple):
    containers: list
    use: dict
    """Millicores and MiB, by container."""
    says: str = ""
    holds: tuple[int, int] = (0, 0)
    """Millicores and MiB, once the advice is taken."""
    more: dict = {}  # noqa: RUF012


SHAPES = {
    "one": Shape([box("a", "8 1Gi")], {"a": (2300, 800)}, "ask for 3 cores:", (3000, 1024)),
    "fraction": Shape([box("a", "800m 1Gi")], {"a": (150, 800)}, "ask for 0.2 cores:", (200, 1024)),
    "limits-only": Shape([box("a", "", "8 1Gi")], {"a": (1000, 800)}, "ask for 1 core (keep the limits", (1000, 1024)),
    "several": Shape(
        [box("a", "3 1Gi"), box("b", "6 1Gi")],
        {"a": (2950, 800), "b": (10, 800)},
        "ask for 0.1 cores for the container b:",
        (3100, 2048),
    ),
    "borrower": Shape(
        [box("a", "100m 1Gi"), box("b", "8 1Gi")],
        {"a": (2000, 800), "b": (10, 800)},
        "ask for 2 cores for the container a and 0.1 cores for the container b:",
        (2100, 2048),
    ),
    "init": Shape(
        [box("a", "1 1Gi")],
        {"a": (1000, 800)},
        "ask for 1 core for the init container i:",
        (1000, 1024),
        {"initContainers": [box("i", "8 1Gi")]},
    ),
    "sidecar": Shape(
        [box("a", "2 1Gi")],
        {"a": (1900, 800), "s": (20, 800)},
        "ask for 0.1 cores for the sidecar s and 2 cores for the init container i:",
        (2100, 2048),
        {"initContainers": [box("s", "4 1Gi", **SIDECAR), box("i", "3 1Gi")]},
    ),
    "overhead": Shape(
        [box("a", "8 1Gi")], {"a": (1900, 800)}, "ask for 2 cores:", (2250, 1152), {"runtimeClassName": "vm"}
    ),
    "pod-level": Shape(
        [box("a", ""), box("b", "")],
        {"a": (1500, 400), "b": (300, 400)},
        "ask for 2 cores for the whole pod:",
        (2000, 1024),
        {"resources": resources("8 1Gi")},
    ),
    "pod-level-and-own": Shape(
        [box("a", "6 1Gi")],
        {"a": (1800, 800)},
        "ask for 2 cores for the container a and 2 cores for the whole pod:",
        (2000, 1024),
        {"resources": resources("8 1Gi")},
    ),
    "at-cpu-limit": Shape([box("a", "500m 1Gi", "2500m")], {"a": (2500, 800)}, "2.5 cores (its limit)", (2500, 1024)),
    "over-request": Shape([box("a", "1 1Gi")], {"a": (3600, 800)}, "ask for 4 cores:", (4000, 1024)),
    "memory": Shape([box("a", "1 32Gi", "- 32Gi")], {"a": (1000, 2048)}, "ask for 2.5 GiB:", (1000, 2560)),
    "memory-of-several": Shape(
        [box("a", "1 4Gi"), box("b", "1 32Gi")],
        {"a": (1000, 3800), "b": (1000, 1024)},
        "ask for 1.3 GiB for the container b:",
        (2000, 4096 + 1280),
    ),
    "memory-beside-init": Shape(
        [box("a", "1 32Gi")],
        {"a": (1000, 2048)},
        "2.5 GiB for the container a, and see whether the init container i needs its 8 GiB:",
        (1000, 8192),
        {"initContainers": [box("i", "1 8Gi")]},
    ),
    "memory-with-gpus": Shape(
        [box("a", "8 32Gi", gpus=["limits"])], {"a": (100, 2048)}, "ask for 2.5 GiB:", (8000, 2560)
    ),
    "at-memory-limit": Shape(
        [box("a", "1 4Gi", "- 4Gi")], {"a": (1000, 4000)}, "memory request and limit to 5 GiB:", (1000, 5120)
    ),
    "one-at-memory-limit": Shape(
        [box("a", "1 1Gi", "- 4Gi"), box("b", "1 4Gi")],
        {"a": (1000, 4000), "b": (1000, 3000)},
        "memory limit of the container a to 5 GiB:",
        (2000, 5120),
    ),
    "at-pod-memory-limit": Shape(
        [box("a", ""), box("b", "")],
        {"a": (1000, 2000), "b": (1000, 2000)},
        "request and limit of the whole pod to 5 GiB:",
        (2000, 5120),
        {"resources": resources("2 4Gi", "- 4Gi")},
    ),
}


def random_shape(dice):
    """A pod that the API server accepts, with any mix of roles, requests and limits."""
    use, roles, largest = {}, {"containers": [], "initContainers": []}, [0, 0]
    for number, role in enumerate(["main", *dice.choices(["main", "init", "sidecar"], k=dice.randrange(4))]):
        sizes = dice.choice([150, 1000, 2500, 8000]), dice.choice([300, 4096, 30_000])
        limits = [size * dice.choice([0, 0, 1, 2]) for size in sizes]
        requests = [size * dice.choice([0, 1, 1, 1]) for size in sizes]
        written = (f"{cpu}m {memory}Mi" for cpu, memory in (requests, limits))
        each = box(f"c{number}", *(re.sub(r"\b0\w+", "-", text) for text in written))
        roles["containers" if role == "main" else "initContainers"].append(
            each | (SIDECAR if role == "sidecar" else {})
        )
        largest = [total + max(size, limit) for total, size, limit in zip(largest, sizes, limits, strict=True)]
        if role != "init":
            shares = dice.choice([0.01, 0.2, 0.9, 3]), dice.choice([0.05, 0.1, 0.6, 2])
            figures = zip(sizes, shares, limits, strict=True)
            use[f"c{number}"] = [int(min(size * share, 0.98 * limit or 1e9)) for size, share, limit in figures]
    whole = "{}m {}Mi".format(*largest)
    pod_level = [{"resources": resources(*each)} for each in ((whole, ""), (whole, whole), ("", whole))]
    more = dice.choice([{}, {}, {}, {"runtimeClassName": "vm"}, *pod_level])
    return Shape(roles.pop("containers"), use, more=more | roles)


RANDOM = {f"random-{seed}": random_shape(Random(seed)) for seed in range(100)}
GPUS = {
    "gpu-limit": Shape([box("a", "1 1Gi", gpus=["limits"])], {}),
    "gpu-request-and-limit": Shape([box("a", "1 1Gi", gpus=["limits", "requests"]), box("b", "1 1Gi")], {}),
}
EVERY = SHAPES | RANDOM | GPUS


def manifest(name, shape, **spec):
    return copy.deepcopy(pod(name, *shape.containers, **{"on": ""} | spec, **shape.more))


def edited(original, line):
    """Set each field that the line names, as the pod's owner would."""
    spec = original["spec"]
    for field in line.split(", "):
        pattern = r"(?:(\w+)\[([\w-]+)\]\.|(spec)\.)?resources\.(requests|limits)\.(\S+): (\w+)"
        group, name, whole, section, resource, value = re.fullmatch(pattern, field).groups()
        (target,) = [spec] if whole else [each for each in spec[group or "containers"] if name in (None, each["name"])]
        target["resources"][section][resource] = value
    return original


def mebibytes_or_millicores(quantity):
    number, suffix = re.fullmatch(r"(\d+)(\w*)", quantity).groups()
    return int(number) * {"": 1000, "m": 1, "Mi": 1, "Gi": 1024}[suffix]


def lasting(spec):
    return [*spec["containers"], *(each for each in spec.get("initContainers", ()) if "restartPolicy" in each)]


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("advice")) as plane:
        plane.create(
            thing("Namespace", "physics"),
            thing("ServiceAccount", "default", metadata={"namespace": "physics"}),
            thing("RuntimeClass", "vm", "node.k8s.io/v1", handler="vm", overhead={"podFixed": OVERHEAD}),
            node(cpu="4000", more={"memory": "16Ti", GPU: "16"}),
            *(manifest(name, shape, on="n1") for name, shape in EVERY.items()),
        )
        for name, shape in EVERY.items():
            running = lasting({"containers": shape.containers, **shape.more})
            states = [{"name": each["name"], "state": RUNNING} for each in running]
            main = len(shape.containers)
            status = {"containerStatuses": states[:main], "initContainerStatuses": states[main:]}
            plane.patch_status(name, phase="Running", startTime=EARLIER, **status)
        yield plane


def collect(plane):
    reader = collector(kubeconfig=plane.folder / "admin.kubeconfig", kubectl=str(plane.programs / "kubectl"))
    return reader.parse(reader.fetch(None, Deadline(240)), None)


@pytest.fixture(scope="module")
def findings(plane):
    """By pod, from a build on the live cluster. With no grace, one sample is enough."""
    items = []
    for name, shape in EVERY.items():
        rows = [{"name": n, "usage": {"cpu": f"{c}m", "memory": f"{m}Mi"}} for n, (c, m) in shape.use.items()]
        items.append(metrics(name, datetime.now(UTC).isoformat()) | {"containers": rows})
    source = {"kind": "kubernetes", "kubeconfig": plane.folder / "admin.kubeconfig"}
    config = write_config(plane.folder, source, findings={"grace": 0})
    with metrics_service(plane, items):
        wait_for(lambda: not collect(plane).warnings, "the metrics service")
        mosaic("build", "-c", config, env=plane.env)
    return {
        each["job"].removeprefix("physics/"): each for each in api(plane.folder / "site", "findings") if each["job"]
    }


@pytest.fixture(scope="module")
def verdicts(plane, findings):
    """The scheduler's, on each advised pod, for a node of just the expected size and for one a little smaller."""
    items = []
    for name, shape in SHAPES.items():
        for suffix, less in (("exact", 0), ("short", 1)):
            cpu, memory, at = shape.holds[0] - less, shape.holds[1] - less, f"{name}-{suffix}"
            items.append(node(at, f"{cpu}m", more={"memory": f"{memory}Mi", GPU: "4"}, labels={"name": at}))
            items.append(edited(manifest(at, shape, nodeSelector={"name": at}), findings[name]["submit"]))
    plane.create(*sorted(items, key=lambda item: item["kind"]))
    return plane.verdicts([item["metadata"]["name"] for item in items])


@pytest.mark.parametrize("name", SHAPES)
def test_the_advised_pod_is_accepted_and_holds_what_the_advice_said(findings, verdicts, name):
    assert SHAPES[name].says in findings[name]["advice"]
    assert verdicts[f"{name}-exact"]["status"] == "True"
    assert "Insufficient cpu" in verdicts[f"{name}-short"]["message"]
    assert "Insufficient memory" in verdicts[f"{name}-short"]["message"]


def test_advice_on_any_pod_is_accepted_goes_the_right_way_and_leaves_the_memory_used(plane, findings):
    advised = {name: findings[name] for name in RANDOM if findings.get(name, {}).get("submit")}
    assert {"low_cpu", "over_request", "unused_memory", "memory_limit"} <= {each["kind"] for each in advised.values()}
    plane.create(*(edited(manifest(f"{n}-new", RANDOM[n], on="n1"), each["submit"]) for n, each in advised.items()))
    snapshot, specs = collect(plane), {each["metadata"]["name"]: each["spec"] for each in plane.pods()}
    for name, finding in advised.items():
        old, new = job(snapshot, name), job(snapshot, f"{name}-new")
        used = {container: memory for container, (_, memory) in RANDOM[name].use.items()}
        if finding["kind"] == "memory_limit":
            for each in lasting(specs[f"{name}-new"]):
                limit = each["resources"].get("limits", {}).get("memory", "1000Gi")
                assert used[each["name"]] < 0.9 * mebibytes_or_millicores(limit), finding
        elif "memory" in finding["submit"]:
            assert (sum(used.values()) << 20 <= new.memory < old.memory, new.cores) == (True, old.cores), finding
        else:
            more = finding["kind"] == "over_request"
            assert (new.cores > old.cores if more else new.cores < old.cores, new.memory) == (True, old.memory), finding


@pytest.mark.parametrize("working", [0, 1])
@pytest.mark.parametrize("name", GPUS)
def test_advice_for_fewer_gpus_is_accepted(plane, name, working):
    """No finding leads here while Kubernetes tells nothing of a GPU's use."""
    snapshot = collect(plane)
    request = snapshot.requests[job(snapshot, name).request]
    advice = Kubernetes.advise(request, Need(resource="gpus", amount=working, held=4))
    advised = edited(manifest("fewer", GPUS[name]), advice.submit)
    accepted = json.loads(plane.kubectl("create", "--dry-run=server", "-o", "json", "-f", "-", body=advised))
    assert accepted["spec"]["containers"][0]["resources"]["requests"][GPU] == str(working)
