"""The right answers of sample_data/kubernetes-1.34/README.md."""

import msgspec
import pytest

from mosaic.collector import Document
from mosaic_collectors import kubernetes
from tests.kubernetes.objects import collector, job, recorded, requested, table

RIGHT = {
    "cpu-a": (
        7910,
        3551,
        {
            "limits-only": 1500,
            "terminating": 1000,
            "crashloop": 500,
            "fractional": 350,
            "image-pull": 200,
            "sub-milli": 1,
            "no-requests": 0,
        },
    ),
    "cpu-b": (
        15890,
        10250,
        {"big-init": 3000, "sidecar-then-init": 2500, "init-then-sidecar": 2000, "sidecar": 1500, "overhead": 1250},
    ),
    "cpu-c": (8000, 6250, {"pod-level": 3000, "resizing": 2000, "pod-level-overhead": 1250}),
    "gpu-a": (31500, 8000, {"train": 8000}),
    "cordoned": (8000, 4000, {"on-cordoned": 4000}),
    "lost": (8000, 2000, {"on-lost": 2000}),
    "notready": (8000, 0, {}),
}


@pytest.fixture(scope="module")
def snapshot():
    return collector().parse(recorded(), None)


def node(snapshot, name):
    return next(each for each in snapshot.nodes if each.name == name)


@pytest.mark.parametrize("name", RIGHT)
def test_a_node_has_its_size_its_requests_and_its_pods_largest_first(snapshot, name):
    size, total, pods = RIGHT[name]
    found = node(snapshot, name)
    assert (found.cores, requested(found)) == (size / 1000, total / 1000)
    held = [(snapshot.jobs[run.job], run.cores) for run in found.runs if run.job >= 0]
    assert [(pod.name, pod.cores, cores) for pod, cores in held] == [(n, m / 1000, m / 1000) for n, m in pods.items()]


def test_cordoned_is_offline_and_not_ready_is_down(snapshot):
    states = {name: [run.state for run in node(snapshot, name).runs] for name in ("cordoned", "lost", "notready")}
    assert states == {"cordoned": ["busy", "offline"], "lost": ["down", "down"], "notready": ["down"]}


def test_only_the_pod_that_never_started_is_claimed(snapshot):
    claimed = [snapshot.jobs[run.job] for each in snapshot.nodes for run in each.runs if run.state == "claimed"]
    assert [(pod.name, pod.reason) for pod in claimed] == [("image-pull", "a container waits: ImagePullBackOff")]


def test_the_training_pod_holds_two_gpus_of_unknown_use(snapshot):
    train = snapshot.jobs.index(job(snapshot, "train"))
    devices = [(gpu.state, gpu.job, gpu.use) for gpu in node(snapshot, "gpu-a").gpus]
    assert devices == [("busy", train, None)] * 2 + [("idle", -1, None)] * 2


@pytest.mark.parametrize(
    ("name", "efficiency"),
    [("train", 7.612004551 / 8), ("fractional", (0.098765432 + 0.012001) / 0.35), ("sub-milli", 0), ("resizing", 0.95)],
)
def test_efficiency_is_the_use_of_all_containers_over_the_request(snapshot, name, efficiency):
    assert (job(snapshot, name).efficiency, job(snapshot, name).basis) == (pytest.approx(efficiency), "rate")


@pytest.mark.parametrize("name", ["no-requests", "crashloop", "on-lost"])
def test_with_no_request_or_no_metrics_efficiency_is_unknown(snapshot, name):
    assert (job(snapshot, name).efficiency, job(snapshot, name).basis) == (None, "unknown")


def test_ages_go_by_the_data_not_by_the_clock(snapshot):
    assert job(snapshot, "train").wall == 3608  # from 07:41:23 to 08:41:31


def test_memory_is_counted_in_every_spelling(snapshot):
    assert job(snapshot, "fractional").memory == 1536 * 2**20 + 129_000_000
    assert node(snapshot, "gpu-a").memory_free == 64691336 * 1024 - 32 * 2**30


def test_waiting_pods_are_counted_by_namespace(snapshot):
    assert (snapshot.pending, snapshot.held) == (4, 1)
    assert [(queue.name, queue.pending, queue.held) for queue in snapshot.queues] == [("ml", 1, 0), ("physics", 3, 1)]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (
            "too-big",
            "no node fits: too little free cpu (4 nodes); a taint that it does not tolerate (2 nodes); cordoned",
        ),
        ("too-many-gpus", "no node fits: too little free nvidia.com/gpu (4 nodes); "),
        ("wants-notready", "no node fits: not of its selector or affinity (4 nodes); "),
        ("no-claim", "no node fits: a volume claim is missing or being deleted"),
        ("gated", "a scheduling gate keeps it from the scheduler"),
    ],
)
def test_a_waiting_pod_says_why(snapshot, name, reason):
    assert job(snapshot, name).reason.startswith(reason)


def test_a_pod_has_its_conditions(snapshot):
    rows = table(job(snapshot, "too-big"), "Conditions")
    assert rows == (("PodScheduled", "False", "Unschedulable", "2026-12-25T08:41:31Z"),)


def test_a_container_has_its_state_and_its_last_end(snapshot):
    rows = table(job(snapshot, "crashloop"), "Containers")
    assert rows == (("main", "main", "waiting", "CrashLoopBackOff", "17", "Error, exit code 1"),)


def test_requests_are_shown_with_their_sum_and_with_the_schedulers(snapshot):
    assert table(job(snapshot, "sidecar-then-init"), "Requests and limits") == (
        ("proxy (sidecar)", "0.5", "none", "256 MiB", "none", "0"),
        ("setup (init)", "2", "none", "256 MiB", "none", "0"),
        ("main", "1", "none", "256 MiB", "none", "0"),
        ("Sum, without init containers", "1.5", "none", "512 MiB", "none", "0"),
        ("As the scheduler counts it", "2.5", "", "512 MiB", "", "0"),
    )


def test_mounts_show_path_type_and_access_only(snapshot):
    assert table(job(snapshot, "train"), "Mounts") == (
        ("main", "/scratch", "emptyDir", "read-write"),
        ("main", "/login", "secret", "read-only"),
    )


def test_no_canary_is_in_the_snapshot(snapshot):
    assert b"canary" in b"".join(each.data for each in recorded()).lower()
    assert b"canary" not in msgspec.json.encode(snapshot).lower()


def test_scrubbed_output_has_no_secret_and_gives_the_same_snapshot(snapshot):
    scrubbed = collector().scrub(recorded(), None)
    text = b"".join(each.data for each in scrubbed).lower()
    assert [secret for secret in (b"canary", b"127.0.0", b"example.invalid", b"missing") if secret in text] == []
    assert all(map(kubernetes.Kubernetes.recognises, scrubbed))
    assert collector().parse(scrubbed, None) == snapshot


def test_renamed_output_has_no_name_and_gives_the_same_figures():
    aliases = {}
    reader = collector(user_label="owner")
    scrubbed = reader.scrub(recorded(), lambda what, name: aliases.setdefault((what, name), f"{what}{len(aliases)}"))
    text = b"".join(each.data for each in scrubbed).lower()
    assert [name for name in (b"canary", b"physics", b"train", b"cpu-a", b"scratch", b"proxy") if name in text] == []

    def figures(documents):
        jobs = reader.parse(documents, None).jobs
        return sorted(repr((each.cores, each.efficiency, each.memory, each.reason, len(each.nodes))) for each in jobs)

    assert figures(scrubbed) == figures(recorded())


def test_a_metrics_failure_survives_scrubbing():
    status = Document("status", b'{"kind": "Status", "apiVersion": "v1", "reason": "Forbidden"}')
    documents = [each for each in recorded() if "metrics" not in each.name] + [status]
    assert "is forbidden; bind the user" in collector().parse(collector().scrub(documents, None), None).warnings[0]
