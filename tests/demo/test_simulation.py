"""The simulated day, as the real collectors read it."""

from collections import Counter
from functools import cache
from statistics import mean

import pytest

from benchmarks import shapes
from mosaic.collector.registry import collector_class, collector_classes, collector_for
from mosaic.collector.saved import read_saved
from mosaic.config.findings import KINDS
from mosaic.demo.hardware import university
from mosaic.demo.simulation import Simulation
from mosaic.model import STATES, Reading
from mosaic.report import Report
from tests.support.records import cluster

END = 1_800_000_000
HOUR = 3600


def parse(kind, documents):
    collector = collector_class(kind)
    return collector(collector.Settings(kind=kind)).parse(documents, None)


@cache
def simulation(cores=12_000):
    return Simulation(cores, 1, END, university(cores))


@cache
def snapshots(hours_before=0, cores=12_000):
    output = simulation(cores).output(END - hours_before * HOUR)
    return {each.name: collector_for(each).parse(output[each.name], None) for each in simulation(cores).settings()}


def nodes(*when):
    return [node for snapshot in snapshots(*when).values() for node in snapshot.nodes]


def jobs(*when):
    return {(name, job.id): job for name, snapshot in snapshots(*when).items() for job in snapshot.jobs}


def cores(*when):
    found = Counter()
    for node in nodes(*when):
        for run in node.runs:
            found[run.state] += run.cores
    return found


def test_a_moment_depends_on_the_seed_alone_not_on_what_was_asked_before():
    travelled, same, other = (Simulation(4000, seed, END, university(4000)) for seed in (7, 7, 8))
    travelled.output(END - 20 * HOUR)
    assert travelled.output(END) == same.output(END) != other.output(END)


@pytest.mark.parametrize("size", [100, 333, 1000, 4000, 12_000])
def test_it_has_about_the_cores_asked_for_and_two_thirds_are_htcondors(size):
    assert cores(0, size).total() == pytest.approx(size, rel=0.1)
    assert sum(node.cores for node in snapshots(0, size)["campus"].nodes) == pytest.approx(size * 2 / 3, rel=0.1)


def test_every_document_is_recognised_by_its_own_collector_alone():
    for source in simulation().sources:
        for document in simulation().output(END)[source.name]:
            assert [kind for kind, each in collector_classes().items() if each.recognises(document)] == [source.kind]


@pytest.mark.parametrize("hours_before", [0, 13, 24])
def test_the_collectors_find_nothing_amiss_in_the_output_but_the_faulty_kubelet(hours_before):
    found = snapshots(hours_before).values()
    assert [(each.time, each.skipped) for each in found] == [(END - hours_before * HOUR, 0)] * 4
    assert [line for each in found for line in each.warnings if "reads exactly 0 CPU" not in line] == []


def test_no_core_is_hidden_or_shared():
    assert [run for node in nodes() for run in node.runs if run.sharers or (run.state == "busy" and run.job < 0)] == []


def test_it_has_every_state_and_is_mostly_busy():
    assert set(cores()) == set(STATES) - {"unknown"}
    assert 0.75 < cores()["busy"] / cores().total() < 0.92


def test_it_has_several_sorts_of_hardware():
    assert {(node.cores, node.threads) for node in nodes()} >= {(32, 1), (48, 1), (64, 1), (64, 2), (128, 1)}
    assert len({node.site for node in nodes() if node.glidein}) == 5
    assert len({gpu.model for node in nodes() for gpu in node.gpus if gpu.use is not None}) == 3


def test_it_has_every_sort_of_job():
    every = jobs().values()
    assert {job.state for job in every} == {"running", "suspended", "pending", "held"}
    assert {job.basis for job in every if job.state == "running"} == {"measured", "rate", "estimated", "unknown"}
    assert max(len(job.nodes) for job in every) == 4
    assert 60 <= len({job.user.partition("@")[0] for job in every}) <= 120


def test_ages_run_from_seconds_to_over_a_week_and_many_are_under_two_hours():
    ages = sorted(job.wall for job in jobs().values() if job.state == "running")
    assert (ages[0] < 60, ages[len(ages) // 2] < 2 * HOUR, ages[-1] > 168 * HOUR) == (True, True, True)


def test_jobs_last_and_gain_cpu_time_while_others_are_replaced():
    before, after = ({key: job for key, job in jobs(hours).items() if job.cpu} for hours in (1, 0))
    lasting = before.keys() & after.keys()
    assert 0.3 < len(lasting) / len(before) < 0.8
    assert all(after[key].started == before[key].started and after[key].cpu >= before[key].cpu for key in lasting)


def test_the_night_is_quieter_than_the_afternoon():
    assert cores(11)["idle"] > 1.5 * cores(0)["idle"]


def test_a_rack_goes_down_and_comes_back():
    down = [sum(node.runs[0].state == "down" for node in nodes(hours)) for hours in (16, 13, 10)]
    assert (down[0], down[1] >= 12, down[2]) == (0, True, 0)


def test_nodes_are_out_for_reasons_that_the_scheduler_tells():
    out = [node for node in nodes() if node.outage]
    checked = [node.outage for node in out if node.outage.reason.startswith("NHC:")]
    assert [(each.cause, each.by, each.since) for each in checked] == [("fault", "root", END - 6000)] * 3
    assert any(all(run.state == "busy" for run in node.runs) for node in out)
    told = {(node.outage.reason, node.outage.by, node.outage.since) for node in out if node.outage.cause == "down"}
    assert told >= {("power supply failed", "ops", END - 7 * HOUR), ("Not responding", "slurm", END - 3000)}


def test_a_maintenance_is_near_which_running_jobs_end_before_and_a_waiting_one_would_run_into():
    hpc = snapshots()["hpc"]
    (coming,) = (each for each in hpc.reservations if each.maintenance and not each.active)
    assert max(job.started + job.limit for job in hpc.jobs if set(job.nodes) & set(coming.nodes)) < coming.begins
    report = Report(cluster(Reading(name="hpc", kind="slurm", interval=300, snapshot=hpc, collected=END)))
    assert any("would run into the maintenance" in why.lines[0] for why in report.queues.whys)
    assert any(turn.expected for turn in report.queues.turn_of.values())
    assert min(report.idle.usable, report.idle.stranded, report.idle.kept) > 0


def test_a_wasteful_batch_arrives():
    def batch(hours):
        return [job for job in jobs(hours).values() if job.name == "grid-search" and job.state == "running"]

    assert (len(batch(6)), len(batch(0)) > 20) == (0, True)


def test_every_kind_of_fault_is_planted_on_a_job_or_node_that_the_collectors_see():
    planted = simulation().planted(END)
    assert {fault.kind for fault in planted} == set(KINDS[: KINDS.index("failing_node")])  # the rest: test_past.py
    names = {node.name for node in nodes()}
    assert [each for each in planted if (each.source, each.job) not in jobs() and each.node not in names] == []


def test_healthy_jobs_that_read_low_have_a_reason():
    plain = simulation().healthy(END) - simulation().look_alikes(END).keys()
    measured = [job for job in map(jobs().get, plain) if job.state == "running" and job.basis == "measured"]
    low = {job.name for job in measured if job.wall > 600 and not 0.68 < job.efficiency <= 1}
    assert low - {"big-graph", "fem-solve"} == {"train", "finetune", "cryo-em"}


def test_it_is_as_untidy_as_a_real_cluster():
    """One university reports means of 60 % of CPU and 19 % of memory over 2.9 million jobs."""
    running = [job for job in jobs().values() if job.state == "running"]
    measured = [job for job in running if job.basis in ("measured", "rate") and not job.backfill]
    by_cores = sum(job.efficiency * job.cores for job in measured) / sum(job.cores for job in measured)
    assert [mean(job.efficiency for job in measured), by_cores] == pytest.approx([0.6, 0.6], abs=0.03)
    used = [peak / job.memory for job in running if (peak := job.resident_peak or job.resident)]
    assert mean(used) == pytest.approx(0.19, abs=0.02)


def test_its_jobs_ask_in_many_ways():
    asks = {
        (ask.resource, ask.per) for each in snapshots().values() for request in each.requests for ask in request.asks
    }
    assert asks >= {
        ("cores", "task"),
        ("cores", "container"),
        ("memory", "core"),
        ("memory", "node"),
        ("memory", "gpu"),
    }
    assert any(request.whole_nodes for request in snapshots()["hpc"].requests)
    assert any(request.fixed for request in snapshots()["campus"].requests)
    assert any(len(job.members) == 2 for job in snapshots()["cloud"].jobs)


@pytest.mark.parametrize(
    ("shape", "count", "widest"),
    [("htcondor", pytest.approx(290, abs=15), 1), ("slurm", 100, 40), ("glideins", 1000, 1)],
)
def test_the_benchmarks_shapes_are_saved_for_successive_moments(tmp_path, shape, count, widest):
    saved = [read_saved([folder], collector_classes()) for folder in shapes.save(shape, 10_000, tmp_path)]
    earlier, later = (parse(*found.popitem()) for found in saved)
    assert (later.time - earlier.time, len(later.nodes)) == (shapes.INTERVAL, count)
    assert max(len(job.nodes) for job in later.jobs) == widest
