"""Finished pods in saved output. The expected values follow from how each pod is written."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mosaic.collector import Document, Need
from mosaic.config import load_config
from mosaic.errors import SourceError
from mosaic.ops.record import Aliases
from mosaic_collectors.kubernetes import Kubernetes
from tests.kubernetes.objects import (
    EARLIER,
    GPU,
    NOW,
    RECORDING,
    SIDECAR,
    collector,
    container,
    document,
    exited,
    job,
    node,
    owned_by,
    parse,
    pod,
)
from tests.support.cli import mosaic, write_config
from tests.support.ledger import rows

START, END = 1772359200, 1772366400  # EARLIER and NOW


def failed(*statuses, conditions=(), containers=None, metadata=None, spec=None, **status):
    status = {"phase": "Failed", "containerStatuses": statuses, "conditions": conditions, **status}
    return pod("p", *(containers or [container("2")]), status=status, metadata=metadata, **(spec or {}))


def disrupted(reason, status="True"):
    return [{"type": "DisruptionTarget", "status": status, "reason": reason, "lastTransitionTime": NOW}]


def ended(*items, **settings):
    return [each for part in collector(**settings).parse_ended([document(*items)]) for each in part.attempts]


def deleted(at):
    return {"deletionTimestamp": at, "deletionGracePeriodSeconds": 30}


ENDINGS = {
    "exit": (failed(exited(3)), "failed", 3),
    "killed": (failed(exited(137)), "failed", 137),
    "memory": (failed(exited(137, "OOMKilled")), "out_of_memory", 137),
    "deadline": (failed(exited(143), reason="DeadlineExceeded"), "timeout", 143),
    "pressure": (
        failed(exited(137), reason="Evicted", message="The node was low on resource: memory. Threshold: secret"),
        *("preempted", 137),
    ),
    "storage": (
        failed(exited(137), reason="Evicted", message='Usage of EmptyDir volume "secret" exceeds the limit "1Gi". '),
        *("failed", 137),
    ),
    "preempted": (failed(exited(143), conditions=disrupted("PreemptionByScheduler")), "preempted", 143),
    "spared": (failed(exited(1), conditions=disrupted("PreemptionByScheduler", "False")), "failed", 1),
    "lost": (
        failed({"name": "main", "state": {"running": {}}}, conditions=disrupted("DeletionByPodGC")),
        *("node_failure", None),
    ),
    "vanished": (
        failed(exited(137, "ContainerStatusUnknown", None), reason="Evicted", conditions=disrupted("")),
        *("preempted", None),
    ),
    "deleted": (failed(exited(143), metadata=deleted("2026-03-01T12:00:25Z")), "cancelled", 143),
    "deleted-later": (failed(exited(1), metadata=deleted("2026-03-01T13:00:00Z")), "failed", 1),
    "sidecar": (
        failed(
            exited(2),
            spec={"initContainers": [container(name="proxy", **SIDECAR)]},
            initContainerStatuses=[exited(137, "OOMKilled", name="proxy")],
        ),
        *("failed", 2),
    ),
    "first-of-two": (
        failed(exited(1), exited(9, at=EARLIER, name="b"), containers=[container("2"), container(name="b")]),
        *("failed", 9),
    ),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_how_a_pod_ended(name):
    item, outcome, exit_code = ENDINGS[name]
    (attempt,) = ended(item)
    assert (attempt.outcome, attempt.exit_code, attempt.ended, attempt.core_seconds) == (outcome, exit_code, END, 14400)
    assert (attempt.cpu_seconds, attempt.memory_peak, "secret" in repr(attempt)) == (None, None, False)


def test_a_finished_pod_is_spelt_and_sized_as_it_was_while_it_ran():
    metadata = {"labels": {"who": "ada"}, **owned_by("train")}
    shape = {"metadata": metadata, "initContainers": [container("3", "unpack")], "activeDeadlineSeconds": 9000}
    main = container("1500m", memory="1Gi", gpus={GPU: "2"})
    running = job(parse(node(more={GPU: "4"}), pod("p", main, **shape), user_label="who"), "p")
    status = {"phase": "Succeeded", "containerStatuses": [exited(0, "Completed") | {"restartCount": 2}]}
    (attempt,) = ended(pod("p", main, status=status, **shape), pod("q", main), user_label="who")
    same = ("id", "user", "group", "queue", "name", "batch", "nodes", "cores", "gpus", "memory", "submitted", "started")
    assert [getattr(attempt, name) for name in same] == [getattr(running, name) for name in same]
    assert (attempt.cores, attempt.gpus, attempt.time_limit, attempt.attempts) == (3, 2, 9000, 3)


def test_a_pod_that_never_had_a_node_held_nothing():
    (attempt,) = ended(pod("p", container("2"), on="", status={"phase": "Failed"}, metadata=deleted(NOW)))
    assert (attempt.outcome, attempt.attempts, attempt.started, attempt.cores) == ("cancelled", 0, None, 0)


def test_two_pods_of_one_name_are_two_jobs_and_a_malformed_one_is_counted():
    again = failed(exited(1, at="2026-03-02T00:00:00Z"), startTime=NOW)
    (part,) = collector().parse_ended([document(failed(exited(1)), again, failed(exited("x")))])
    assert ([each.started for each in part.attempts], part.skipped) == ([START, END], 1)


@pytest.mark.parametrize("text", [b"NAME   READY   STATUS   RESTARTS   AGE\np  0/1  Error  0  1h\n", b'[{"a": 1}]'])
def test_other_output_is_refused_with_the_command_to_run(text):
    with pytest.raises(SourceError, match="kubectl get pods -A -o json"):
        list(collector().parse_ended([Document("pods.txt", text)]))


def test_pods_that_follow_a_long_list_of_nodes_are_found():
    saved = document(*(node(f"n{number}") for number in range(400)), failed(exited(1)))
    head = Document("head", saved.data[: 1 << 17])
    assert (b'"Pod"' in head.data, Kubernetes.recognises_ended(head), Kubernetes.recognises(head)) == (
        False,
        True,
        True,
    )


@pytest.mark.parametrize("anonymise", [False, True])
def test_a_recording_keeps_each_ending_and_no_secret_and_stays_off_the_wall(anonymise):
    items = [item for item, _, _ in ENDINGS.values()]
    (scrubbed,) = collector().scrub_ended([document(*items)], Aliases() if anonymise else None)
    (part,) = collector().parse_ended([scrubbed])
    assert [(each.outcome, each.exit_code) for each in part.attempts] == [each[1:] for each in ENDINGS.values()]
    assert (b"secret" in scrubbed.data, b"physics" in scrubbed.data) == (False, not anonymise)
    assert (Kubernetes.recognises(scrubbed), Kubernetes.recognises_ended(scrubbed)) == (False, True)
    assert b"secret" not in b"".join(each.data for each in collector().scrub([document(node(), *items)], None))


def test_the_recordings_finished_pods_reach_the_ledger_from_a_sources_files(tmp_path):
    config = write_config(tmp_path, {"kind": "kubernetes", "files": [RECORDING]}, state="s", ledger={"keep": "3650d"})
    mosaic("collect", "-c", config)
    phases = [each["status"]["phase"] for each in json.loads((RECORDING / "pods.json").read_bytes())["items"]]
    found = rows(load_config(config), "name, outcome, core_seconds, cpu_seconds")
    assert len(found) == phases.count("Failed") + phases.count("Succeeded")
    assert [tuple(row.values()) for row in found] == [
        ("failed", "out_of_memory", 7200, None),
        ("succeeded", "completed", 7200, None),
    ]


@pytest.mark.parametrize(("amount", "more"), [(3600, True), (7200, False), (600, True)])
def test_no_deadline_is_advised_that_goes_the_wrong_way(amount, more):
    (attempt,) = ended(failed(exited(1)))
    assert Kubernetes.advise(attempt.request, Need(resource="time", amount=amount, held=3600, more=more)) is None


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 64_000), st.integers(1, 125)), min_size=1, max_size=4), st.randoms())
def test_a_pod_has_held_the_sum_of_its_containers_requests_in_any_order(made, dice):
    containers = [container(f"{millis}m", f"c{at}") for at, (millis, _) in enumerate(made)]
    statuses = [exited(code, name=f"c{at}") for at, (_, code) in enumerate(made)]
    (attempt,) = ended(failed(*dice.sample(statuses, len(made)), containers=containers))
    assert attempt.core_seconds == pytest.approx(sum(millis for millis, _ in made) / 1000 * (END - START))
    assert (attempt.outcome, attempt.exit_code in [code for _, code in made]) == ("failed", True)
