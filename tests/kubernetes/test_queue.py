"""Suspended Jobs in the queue."""

import pytest

from tests.kubernetes.objects import GPU, NOW, batch_job, collector, container, document, node, owned_by, parse, pod

KUEUE = {"kueue.x-k8s.io/queue-name": "main"}


def test_a_job_that_kueue_queues_is_pending_and_any_other_is_held():
    snapshot = parse(node(), batch_job("a", container("1"), labels=KUEUE), batch_job("b", container("1")))
    assert (snapshot.pending, snapshot.held) == (1, 1)
    assert [(each.id, each.state) for each in snapshot.jobs] == [("physics/a", "pending"), ("physics/b", "held")]


@pytest.mark.parametrize(("more", "pods"), [({}, 4), ({"completions": 10, "status": {"succeeded": 7}}, 3)])
def test_it_asks_for_all_the_pods_that_it_starts_at_once(more, pods):
    limits_only = container(limits={"cpu": "2", "memory": "1Gi", GPU: "1"})
    (found,) = parse(node(), batch_job("a", limits_only, parallelism=4, **more)).jobs
    assert (found.cores, found.memory, found.gpus, found.node_count) == (2 * pods, pods << 30, pods, pods)


@pytest.mark.parametrize(
    "more", [{"suspend": False}, {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}], ids=str
)
def test_a_job_that_runs_or_has_ended_does_not_wait(more):
    snapshot = parse(node(), batch_job("a", container("1"), **more))
    assert (snapshot.jobs, snapshot.pending, snapshot.held) == ((), 0, 0)


@pytest.mark.parametrize(("metadata", "waiting"), [({}, 0), ({"deletionTimestamp": NOW}, 1)])
def test_a_job_that_was_just_suspended_waits_once_its_pods_are_told_to_go(metadata, waiting):
    own = pod("a-x", container("1"), metadata=owned_by("a") | metadata)
    assert parse(node(), batch_job("a", container("1"), labels=KUEUE), own).pending == waiting


def test_a_job_and_a_pod_of_one_name_keep_their_own_ids():
    snapshot = parse(node(), batch_job("a", container("1")), pod("a", container("1"), on=""))
    assert [each.id for each in snapshot.jobs] == ["physics/a", "physics/a/job"]


def test_a_recording_keeps_the_queue_and_no_secret():
    secretive = container("2", env=[{"name": "DB", "value": "CANARY"}])
    items = node(), pod("p", container("1")), batch_job("CANARY", secretive, labels=KUEUE, parallelism=3)
    scrubbed = collector().scrub([document(*items)], lambda what, name: what)
    assert [(each.state, each.cores) for each in collector().parse(scrubbed, None).jobs][-1] == ("pending", 6)
    assert not any(b"CANARY" in each.data for each in scrubbed)
