"""The simulated day, as the real collectors read it."""

from collections import Counter
from functools import cache

import pytest

from benchmarks import shapes
from mosaic.collector.registry import collector_class, collector_classes
from mosaic.collector.saved import read_saved
from mosaic.config.findings import KINDS
from mosaic.demo.simulation import Simulation
from mosaic.model import STATES

END = 1_800_000_000
HOUR = 3600


def parse(kind, documents):
    collector = collector_class(kind)
    return collector(collector.Settings(kind=kind)).parse(documents, None)


@cache
def simulation(cores=12_000):
    return Simulation(cores, 1, END)


@cache
def snapshots(hours_before=0, cores=12_000):
    output = simulation(cores).output(END - hours_before * HOUR)
    return {source.name: parse(source.kind, output[source.name]) for source in simulation(cores).sources}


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
    travelled = Simulation(2000, 7, END)
    travelled.output(END - 20 * HOUR)
    assert travelled.output(END) == Simulation(2000, 7, END).output(END) != Simulation(2000, 8, END).output(END)


@pytest.mark.parametrize("size", [100, 333, 1000, 12_000])
def test_it_has_about_the_cores_asked_for_and_two_thirds_are_htcondors(size):
    assert cores(0, size).total() == pytest.approx(size, rel=0.1)
    assert sum(node.cores for node in snapshots(0, size)["campus"].nodes) == pytest.approx(size * 2 / 3, rel=0.1)


def test_every_document_is_recognised_by_its_own_collector_alone():
    for source in simulation().sources:
        for document in simulation().output(END)[source.name]:
            assert [kind for kind, each in collector_classes().items() if each.recognises(document)] == [source.kind]


@pytest.mark.parametrize("hours_before", [0, 13, 24])
def test_the_collectors_find_nothing_amiss_in_the_output(hours_before):
    found = [(each.time, each.skipped, each.warnings) for each in snapshots(hours_before).values()]
    assert found == [(END - hours_before * HOUR, 0, ())] * 2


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
    assert 30 <= len({job.user.partition("@")[0] for job in every}) <= 55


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


def test_a_wasteful_batch_arrives():
    def batch(hours):
        return [job for job in jobs(hours).values() if job.name == "grid-search" and job.state == "running"]

    assert (len(batch(6)), len(batch(0)) > 20) == (0, True)


def test_every_kind_of_fault_is_planted_on_a_job_or_node_that_the_collectors_see():
    planted = simulation().planted(END)
    assert {fault.kind for fault in planted} == set(KINDS)
    names = {node.name for node in nodes()}
    assert [each for each in planted if (each.source, each.job) not in jobs() and each.node not in names] == []


def test_healthy_jobs_keep_within_the_usual_thresholds():
    healthy = [jobs()[key] for key in simulation().healthy(END)]
    measured = [job for job in healthy if job.state == "running" and job.basis == "measured" and job.wall > 600]
    assert all(0.7 < (job.resident or job.resident_peak) / job.memory < 0.9 for job in measured)
    look_alikes = {job.name for job in measured if not 0.8 < job.efficiency <= 1}
    assert look_alikes == {"big-graph", "fem-solve", "train", "finetune", "cryo-em"}


@pytest.mark.parametrize(
    ("shape", "count", "widest"),
    [("htcondor", pytest.approx(290, abs=15), 1), ("slurm", 100, 40), ("glideins", 1000, 1)],
)
def test_the_benchmarks_shapes_are_saved_for_successive_moments(tmp_path, shape, count, widest):
    saved = [read_saved([folder], collector_classes()) for folder in shapes.save(shape, 10_000, tmp_path)]
    earlier, later = (parse(*found.popitem()) for found in saved)
    assert (later.time - earlier.time, len(later.nodes)) == (shapes.INTERVAL, count)
    assert max(len(job.nodes) for job in later.jobs) == widest
