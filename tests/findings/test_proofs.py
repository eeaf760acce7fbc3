"""The rules conclude from a figure only what it proves."""

from typing import get_args

import pytest
from msgspec.structs import replace

from mosaic.model import Caveat, Gpu, Part, Proof
from tests.findings.pool import DAY, findings, kinds, only, pool, spread, watched
from tests.support.records import GIB, NOW, running

GUILTY = {
    "no_cpu": ("cpu", running("1", 8, 0.0)),
    "one_thread": ("cpu", running("1", 8, 0.125)),
    "low_cpu": ("cpu", running("1", 8, 0.4)),
    "over_request": ("cpu", running("1", 2, 3.0)),
    "memory_limit": ("memory", running("1", memory=8 * GIB, resident=8 * GIB)),
    "unused_memory": ("memory", running("1", memory=64 * GIB, resident=4 * GIB)),
    "idle_gpu": ("gpu", running("1", gpus=1, gpu_use=0.0)),
}
PROVEN_BY = {
    "no_cpu": {"upper_bound", "peak", "part"},
    "one_thread": {"upper_bound", "peak", "part"},
    "low_cpu": {"upper_bound", "peak", "part"},
    "over_request": {"part"},
    "memory_limit": {"lower_bound", "peak", "sample", "part"},
    "unused_memory": {"upper_bound", "peak"},
    "idle_gpu": {"upper_bound", "peak", "sample", "part"},
}
"""At the first reading. A sample of CPU or memory use proves more once it has been watched."""


def caveat(figure, proof, why="of reasons"):
    return (Caveat(figure, proof, why),)


@pytest.mark.parametrize("proof", get_args(Proof))
@pytest.mark.parametrize("kind", GUILTY)
def test_a_caveat_lets_a_finding_stand_only_where_it_follows(kind, proof):
    figure, job = GUILTY[kind]
    assert kinds(pool(replace(job, caveats=caveat(figure, proof)))) == [kind] * (proof in PROVEN_BY[kind])


@pytest.mark.parametrize("proof", get_args(Proof))
@pytest.mark.parametrize(
    ("kind", "figure"), [("one_thread", "memory"), ("one_thread", "gpu"), ("idle_gpu", "cpu"), ("memory_limit", "cpu")]
)
def test_a_caveat_on_another_figure_excuses_nothing(kind, figure, proof):
    assert kinds(pool(replace(GUILTY[kind][1], caveats=caveat(figure, proof)))) == [kind]


def test_each_source_has_its_own_caveats():
    full = GUILTY["memory_limit"][1]
    cached = pool(replace(full, caveats=caveat("memory", "upper_bound")))
    sound = replace(pool(replace(full, id="2", caveats=caveat("gpu", "unknown"))), name="other")
    assert [row.job for row in findings(cached, sound).rows] == ["2"]


def test_the_evidence_gives_the_reason_for_a_bound():
    job = replace(GUILTY["unused_memory"][1], caveats=caveat("memory", "upper_bound", "it includes the file cache"))
    assert only(pool(job)).evidence.endswith("asked for. The true figure may be lower: it includes the file cache.")


def test_a_part_of_a_run_is_costed_for_that_part():
    row = only(pool(running("1", 8, 0.25, DAY, seconds_measured=7200, caveats=caveat("cpu", "part", "it was resized"))))
    assert (row.cost, row.evidence.rpartition(": ")[2]) == (6 * 2, "it was resized.")


def test_too_short_a_part_of_a_run_is_not_judged():
    assert kinds(pool(running("1", 8, 0.25, DAY, seconds_measured=300))) == []


def test_a_part_of_a_job_is_costed_for_its_cores_and_gets_no_line():
    row = only(pool(running("1", 24, 0.25, cores_measured=8)))
    assert (row.cost, row.submit) == (6, None)
    assert row.evidence == "It uses 25 % of its 8 cores. Only 8 of its 24 cores could be measured."


@pytest.mark.parametrize("phase", ["starting", "ending"])
@pytest.mark.parametrize("kind", GUILTY)
def test_a_job_is_not_judged_before_or_after_its_work(kind, phase):
    assert kinds(pool(replace(GUILTY[kind][1], phase=phase))) == []


def test_a_job_that_begins_to_shut_down_has_not_stalled():
    busy = [running("1", 4, 1.0, DAY + t, started=NOW) for t in range(0, 1800, 300)]
    idle = [running("1", 4, (DAY + 1500) / (DAY + t), DAY + t, started=NOW) for t in range(1800, 5400, 300)]
    assert kinds(watched(map(pool, busy + idle))) == ["stalled"]
    assert kinds(watched(map(pool, busy + [replace(job, phase="ending") for job in idle]))) == []


def test_a_peak_near_the_limit_is_called_a_peak():
    row = only(pool(running("1", memory=8 * GIB, resident_peak=7.9 * GIB)))
    assert row.evidence == "Its peak is 99 % of the 8 GiB that it asked for."


@pytest.mark.parametrize(("figure", "named"), [("resident", False), ("resident_peak", True)])
def test_a_job_that_lives_far_above_its_limit_is_not_at_it_but_an_earlier_run_may_have_been(figure, named):
    assert bool(kinds(pool(running("1", memory=8 * GIB, memory_limit=8 * GIB, **{figure: 12 * GIB})))) == named


def over_nodes(*parts):
    """A job with a part, given as GiB held and GiB used, on each of its nodes."""
    parts = tuple(Part(4, held * GIB, efficiency=1.0, resident=used * GIB) for held, used in parts)
    memory, resident = sum(part.memory for part in parts), sum(part.resident for part in parts)
    return spread(running("1", 8, nodes=("a", "b"), parts=parts, memory=memory, resident=resident), 64)


def test_the_fullest_node_decides_whether_memory_runs_out():
    row = only(over_nodes((16, 16), (16, 8)))
    assert row.evidence == "It uses 100 % of the 32 GiB that it asked for. That is on its fullest node."
    assert row.submit == "memory = 20480M"


def test_a_node_with_more_of_a_jobs_memory_may_use_more():
    assert kinds(over_nodes((60, 45), (4, 3))) == []


def test_less_memory_is_still_enough_for_the_fullest_node():
    assert only(over_nodes((64, 16), (64, 1))).submit == "memory = 20480M"


def test_jobs_that_share_a_gpu_waste_one_between_them():
    found = findings(pool(*(running(str(n), gpus=1, gpu_use=0.0, gpu_share=0.25) for n in range(4))))
    assert (found.totals.wasted_gpus, found.totals.cost, found.rows[0].wasted_gpus) == (1, 16, 0.25)
    assert found.rows[0].evidence.endswith("its share comes to 25 % of one device.")


def test_only_the_gpus_that_were_measured_are_called_idle_and_no_line_follows():
    row = only(pool(running("1", 8, gpus=16, gpus_measured=4, gpu_use=0.0)))
    assert (row.wasted_gpus, row.cost, row.submit) == (4, 4 * 16, None)


@pytest.mark.parametrize(("use", "line"), [(0.1, "ask for 1: gpus = 1"), (0.03, "ask for none: gpus = 0")])
def test_a_low_mean_over_several_gpus_may_be_the_work_of_one(use, line):
    assert only(pool(running("1", gpus=4, gpu_use=use))).advice.endswith(line)


def test_a_job_whose_measured_gpus_work_is_spared():
    gpus = (Gpu("busy", job=0, use=0.55), Gpu("busy", job=0))
    assert kinds(pool(running("1", 8, 0.1, gpus=2, gpus_measured=1, gpu_use=0.55), gpus=gpus)) == []


@pytest.mark.parametrize("kind", ["no_cpu", "one_thread", "low_cpu"])
def test_cores_that_feed_another_device_are_excused(kind):
    assert kinds(pool(replace(GUILTY[kind][1], other_device=True))) == []


def test_another_device_does_not_excuse_unused_memory():
    assert kinds(pool(replace(GUILTY["unused_memory"][1], other_device=True))) == ["unused_memory"]
