"""What the metrics prove, over several readings: who is named, at what cost, and who is spared."""

import re

import pytest

from mosaic.analysis.tracking import track
from mosaic.config import Config
from mosaic.model import Reading
from tests.kubernetes.objects import (
    NOW,
    RUNNING,
    container,
    job,
    metrics,
    node,
    node_metrics,
    parse,
    pod,
)
from tests.support.cli import api
from tests.support.sites import publish

MOMENTS = [f"2026-03-04T12:{minute}0:00Z" for minute in range(5)]
"""Ten minutes apart, three days after the pods began."""


@pytest.fixture
def named(tmp_path):
    def named(pods, use):
        """Return the findings by pod. `use` gives the metrics of each reading, from its number and its time."""
        snapshot = None
        for number, at in enumerate(MOMENTS):
            snapshot = track(snapshot, parse(node(cpu="64", heartbeat=at), *pods, *use(number, at)), Config().findings)
        site = publish(tmp_path, Reading(name="k", kind="kubernetes", interval=600, snapshot=snapshot))
        return {each["job"].removeprefix("physics/"): each for each in api(site, "findings") if each["job"]}

    return named


def test_one_sample_blames_nobody_and_several_cost_the_time_watched(named):
    def use(number, at):
        return [metrics(name, at, main="2") for name in (("lazy", "glimpsed") if number == 4 else ("lazy",))]

    found = named([pod("lazy", container("8")), pod("glimpsed", container("8"))], use)
    assert {name: each["cost"] for name, each in found.items()} == {"lazy": pytest.approx(6 * 40 / 60, rel=0.02)}


def test_a_pod_with_a_device_or_that_is_being_deleted_is_spared(named):
    pods = [
        pod("lazy", container("8")),
        pod("renamed", container("8", gpus={"nvidia.com/l40s": "1"})),
        pod("claimed", container("8"), resourceClaims=[{"name": "gpu"}]),
        pod("deleted", container("8"), metadata={"deletionTimestamp": NOW}),
    ]
    found = named(pods, lambda _, at: [metrics(each["metadata"]["name"], at, main="5m") for each in pods])
    assert list(found) == ["lazy"]


@pytest.mark.parametrize("other", [{}, {"memory": "30Gi"}], ids=["no limit", "a large limit"])
def test_a_container_is_held_to_its_own_limit(named, other):
    both = pod("p", container("1", limits={"memory": "1Gi"}), container("1", "other", limits=other))
    found = named([both], lambda _, at: [metrics("p", at, memory="1000Mi", main="1", other="1")])
    assert (found["p"]["kind"], found["p"]["submit"]) == (
        "memory_limit",
        "containers[main].resources.limits.memory: 1280Mi",
    )


def test_a_pod_that_was_killed_for_memory_is_not_told_to_ask_for_less(named):
    killed = {"name": "main", "state": RUNNING, "lastState": {"terminated": {"reason": "OOMKilled"}}}
    large = container("1", memory="32Gi")
    pods = [pod("roomy", large), pod("killed", large, status={"containerStatuses": [killed]})]
    found = named(pods, lambda _, at: [metrics(name, at, main="1") for name in ("roomy", "killed")])
    assert {name: each["kind"] for name, each in found.items()} == {"roomy": "unused_memory"}


def test_a_lull_does_not_cut_a_container_below_its_mean_use(named):
    both = pod("p", container("16"), container("4", "other"))
    found = named([both], lambda number, at: [metrics("p", at, main="8" if number < 3 else "1", other="0")])
    advised = re.match(r"containers\[main]\.resources\.requests\.cpu: (\d+),", found["p"]["submit"])
    assert (8 + 8 + 8 + 1 + 1) / 5 <= int(advised[1]) <= 8


def test_rows_for_the_whole_pod_and_its_sandbox_are_not_added():
    (found,) = parse(node(), pod("p", container("4")), metrics("p", **{"main": "1", "": "1001m", "POD": "1m"})).jobs
    assert (found.efficiency, found.resident) == (0.25, 200 << 20)


ZEROS = {
    "the node is busy": (["0", "0"], "6", None),
    "one pod on a busy node": (["0"], "3", None),
    "the node has no figure": (["0", "0"], None, None),
    "the node is idle too": (["0", "0"], "80m", 0),
    "a neighbour has a figure": (["0", "1m"], "6", 0),
}


@pytest.mark.parametrize("case", ZEROS)
def test_zero_is_believed_unless_every_container_of_a_node_has_it(case):
    uses, own, efficiency = ZEROS[case]
    items = [node(), node("n2"), pod("sound", container("1"), on="n2"), metrics("sound", main="1")]
    for number, use in enumerate(uses):
        items += [pod(f"p{number}", container("4")), metrics(f"p{number}", main=use)]
    snapshot = parse(*items, *([node_metrics("n1", own)] if own else []))
    assert (job(snapshot, "p0").efficiency, job(snapshot, "p0").resident) == (efficiency, 200 << 20)
    assert job(snapshot, "sound").efficiency == 1
    assert any("exactly 0" in warning for warning in snapshot.warnings) == (efficiency is None)


def test_a_cluster_of_zeros_is_unknown_even_with_one_pod_on_each_node():
    items = [each for n in "ab" for each in (node(n), pod(n, container("4"), on=n), metrics(n, main="0"))]
    assert [each.basis for each in parse(*items).jobs] == ["unknown", "unknown"]


def test_overhead_alone_is_no_request_to_judge_by():
    (found,) = parse(node(), pod("p", container(), overhead={"cpu": "250m"}), metrics("p", main="2")).jobs
    assert (found.cores, found.efficiency) == (0.25, None)


def test_replicas_share_their_request_and_caveats():
    items = [each for n in "abc" for each in (pod(n, container("1")), metrics(n, main="1"))]
    snapshot = parse(node(), *items)
    assert (len(snapshot.requests), len(snapshot.caveats)) == (1, 1)
