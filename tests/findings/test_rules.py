"""Each kind of finding fires, and its innocent look-alikes do not."""

import pytest
from msgspec.structs import replace

from mosaic.model import Gpu, Part, Queue
from tests.findings.pool import DAY, kinds, only, pool, spread, watched
from tests.support.records import GIB, NOW, node, reading, running


def changed(before, after, minutes=60, cores=4, **more):
    """A job that ran for a day at one efficiency, and has been watched since at another."""
    figures = ((DAY + t, (before * DAY + after * t) / (DAY + t)) for t in range(0, minutes * 60 + 1, 300))
    return watched(pool(running("1", cores, mean, wall, started=NOW, **more)) for wall, mean in figures)


def gpu_job(*uses, efficiency=0.1, **more):
    mean = None if None in uses else sum(uses) / len(uses)
    job = running("1", 8, efficiency, gpus=len(uses), gpu_use=mean, **more)
    return pool(job, gpus=tuple(Gpu("busy", job=0, use=use) for use in uses))


def test_no_cpu_fires():
    row = only(pool(running("1", 8, 0.0, 7200)))
    assert (row.kind, row.user, row.job, row.wasted_cores, row.cost) == ("no_cpu", "ada", "1", 8, 16)


@pytest.mark.parametrize(
    "change",
    [
        {"wall": 599},
        {"cpu_wall": 8},
        {"state": "suspended"},
        {"basis": "unknown", "efficiency": None},
        {"basis": "estimated"},
        {"backfill": True},
        {"gpus": 1, "gpu_use": 0.9},
        {"gpus": 1},
        {"cores": 0},
        {"cores": 0.05},
    ],
    ids=str,
)
@pytest.mark.parametrize("efficiency", [0.0, 0.125, 0.4])
def test_the_innocent_are_not_blamed_for_idle_cores(change, efficiency):
    assert kinds(pool(replace(running("1", 8, efficiency), **change))) == []


def test_no_cpu_spares_a_job_that_has_woken_up():
    assert kinds(changed(0, 1, minutes=10)) == []


def test_no_cpu_is_not_excused_by_memory():
    assert kinds(pool(running("1", 8, 0.0, resident=30 * GIB))) == ["no_cpu"]


def test_no_cpu_fires_for_an_idle_node_of_a_job():
    row = only(
        spread(running("1", 32, 0.75, nodes=tuple("abcd"), parts=tuple(Part(8, efficiency=e) for e in (1, 1, 1, 0))))
    )
    assert (row.kind, row.wasted_cores, row.evidence) == ("no_cpu", 8, "It uses no CPU on 1 of its 4 nodes.")


def test_a_job_is_not_blamed_for_nodes_that_were_not_measured():
    parts = (Part(8, efficiency=0.95), Part(8), Part(8))
    job = running(
        "1", 24, 0.95, nodes=tuple("abc"), parts=parts, cores_measured=8, memory=600 * GIB, resident=190 * GIB
    )
    assert kinds(spread(job, 64)) == []


def test_stalled_fires():
    row = only(changed(1, 0))
    assert (row.kind, row.wasted_cores, row.cost) == ("stalled", 4, pytest.approx(4))
    assert row.evidence == "It used under 1 % of its 4 cores in the last 30 min, down from 96 %."


def test_stalled_fires_for_a_job_that_has_only_rates():
    rates = [1.0] * 6 + [0.0] * 9
    pods = (running("1", 2, rate, DAY + 300 * n, started=NOW, basis="rate", cpu=None) for n, rate in enumerate(rates))
    assert kinds(watched(map(pool, pods))) == ["stalled"]


def test_stalled_spares_a_short_pause():
    assert kinds(changed(1, 0, minutes=15)) == []


def test_stalled_spares_a_job_whose_counters_have_stopped_coming():
    jobs = (running("1", 4, 1.0, DAY + t, started=NOW, cpu=4 * DAY, cpu_wall=DAY) for t in range(0, 7200, 300))
    assert kinds(watched(map(pool, jobs))) == []


def test_stalled_spares_a_serial_phase():
    assert kinds(changed(1, 1 / 32, cores=32)) == []


@pytest.mark.parametrize(("efficiency", "kind"), [(0, "no_cpu"), (0.03, "low_cpu")])
def test_a_job_that_never_worked_has_not_stalled(efficiency, kind):
    assert kinds(changed(efficiency, efficiency)) == [kind]


def test_low_cpu_fires():
    row = only(pool(running("1", 8, 0.3)))
    assert (row.kind, row.wasted_cores, row.submit) == ("low_cpu", 5.6, "cpus = 3")
    assert row.evidence == "It uses 30 % of its 8 cores."


@pytest.mark.parametrize("source", [pool(running("1", 1, 0.3)), spread(running("1", 16, 0.3, nodes=("a", "b")))])
def test_low_cpu_gives_no_line_where_none_would_be_right(source):
    assert (only(source).kind, only(source).submit) == ("low_cpu", None)


def test_low_cpu_spares_fair_use():
    assert kinds(pool(running("1", 8, 0.66))) == []


def test_low_cpu_spares_one_thread_on_each_two_thread_core():
    assert kinds(pool(running("1", 16, 0.48), running("2", 2, 0.5), threads=2)) == []


@pytest.mark.parametrize("efficiency", [0.125, 0.3])
@pytest.mark.parametrize(("peak", "named"), [(24, False), (23, True)])
def test_cores_held_for_their_memory_are_excused(efficiency, peak, named):
    assert bool(kinds(pool(running("1", 8, efficiency, resident_peak=peak * GIB)))) == named


def test_one_thread_fires():
    row = only(pool(running("1", 8, 0.123)))
    assert (row.kind, row.submit) == ("one_thread", "cpus = 1")
    assert row.advice.endswith("cpus = 1")


def test_one_thread_on_very_many_cores_is_not_taken_for_no_cpu():
    assert kinds(pool(running("1", 64, 1 / 64))) == ["one_thread"]


def test_one_thread_spares_one_core():
    assert kinds(pool(running("1", 1, 0.9), running("2", 1.25, 0.8))) == []


def test_over_request_fires():
    row = only(pool(running("1", 2, 3.0)))
    assert (row.kind, row.wasted_cores, row.cost, row.submit) == ("over_request", 0, 4, "cpus = 6")


def test_over_request_spares_a_little_more():
    assert kinds(pool(running("1", 2, 1.15), running("2", 0.1, 2.0))) == []


def test_over_request_spares_a_burst_and_one_that_is_over():
    assert kinds(changed(1, 3)) == kinds(changed(3, 1)) == []


def test_idle_gpu_fires():
    row = only(gpu_job(0.0, 0.02, efficiency=0.0))
    assert (row.kind, row.wasted_gpus, row.cost, row.submit) == ("idle_gpu", 2, 8 + 2 * 16, "gpus = 0")


def test_idle_gpu_fires_for_some_of_a_jobs_devices():
    row = only(gpu_job(0.5, 0.0, 0.0, 0.0))
    assert (row.wasted_gpus, row.wasted_cores, row.submit) == (3, 0, "gpus = 1")


def test_idle_gpu_fires_where_only_the_jobs_mean_is_known():
    assert kinds(pool(running("1", gpus=2, gpu_use=0.01))) == ["idle_gpu"]


@pytest.mark.parametrize("source", [gpu_job(0.6), gpu_job(None), gpu_job(0.0, wall=3000)])
def test_idle_gpu_spares_the_busy_the_unknown_and_the_young(source):
    assert kinds(source) == []


@pytest.mark.parametrize(("pause", "expected"), [(300, []), (1800, ["idle_gpu"])])
def test_idle_gpu_spares_a_pause(pause, expected):
    assert (
        kinds(watched([gpu_job(0.9, wall=DAY, started=NOW), gpu_job(0.0, wall=DAY + pause, started=NOW)])) == expected
    )


def test_unused_memory_fires():
    row = only(pool(running("1", memory=64 * GIB, resident_peak=4 * GIB)))
    assert (row.kind, row.wasted_memory, row.cost, row.submit) == ("unused_memory", 60 * GIB, 15, "memory = 5120M")


def test_memory_is_advised_for_each_node():
    job = running("1", 2, nodes=("a", "b"), memory=128 * GIB, resident_peak=8 * GIB)
    assert only(spread(job, 64)).advice.endswith("5 GiB on each node: memory = 5120M")


@pytest.mark.parametrize(
    "job",
    [
        running("once needed", memory=64 * GIB, resident=GIB, resident_peak=50 * GIB),
        running("small", memory=4 * GIB, resident=1),
        running("default", 16, memory=32 * GIB, resident=GIB),
        running("whole node", 60, memory=256 * GIB, resident=GIB),
        running("unknown", memory=64 * GIB),
        running("young", wall=1800, memory=64 * GIB, resident=GIB),
    ],
    ids=lambda job: job.id,
)
def test_unused_memory_spares(job):
    assert kinds(pool(job)) == []


def test_memory_limit_fires():
    row = only(pool(running("1", memory=8 * GIB, resident=7.9 * GIB)))
    assert (row.kind, row.submit) == ("memory_limit", "memory = 10240M")


def test_memory_limit_goes_by_a_jobs_own_limit():
    row = only(pool(running("1", memory=GIB, memory_limit=8 * GIB, resident=7.9 * GIB)))
    assert (row.evidence, row.submit) == ("It uses 99 % of its limit of 8 GiB.", None)


@pytest.mark.parametrize(
    "figures",
    [
        {"resident": 7 * GIB},
        {"resident": 6 * GIB, "resident_peak": 8 * GIB},
        {"resident": 9 * GIB, "memory_limit": 0},
        {"resident": 9 * GIB, "memory_limit": 16 * GIB},
    ],
)
def test_memory_limit_spares(figures):
    assert kinds(pool(running("1", memory=8 * GIB, **figures))) == []


def test_stranded_cores_fire():
    row = only(pool(running("1", 4, wall=7200), running("2", 4, wall=1800), memory_free=0))
    assert (row.kind, row.node, row.job, row.user) == ("stranded_cores", "n1", None, None)
    assert (row.wasted_cores, row.cost) == (56, 28)


@pytest.mark.parametrize(
    "source",
    [
        pool(running("1"), memory_free=2 * GIB),
        pool(running("1"), memory_free=None),
        pool(running("1", 64), memory_free=0),
        pool(running("1"), memory=1 << 20, memory_free=1 << 20),
        reading([node("n1", ("busy", 1), ("offline", 7), memory=8 * GIB, memory_free=0)]),
    ],
    ids=["memory left", "unknown", "full", "memory not managed", "draining"],
)
def test_stranded_cores_spare(source):
    assert kinds(source) == []


def test_idle_claim_fires():
    row = only(reading([node("n1", ("claimed", 8), ("idle", 8))]))
    assert (row.kind, row.node, row.wasted_cores) == ("idle_claim", "n1", 8)


def test_idle_claim_spares_a_suspended_jobs_cores():
    assert kinds(reading([node("n1", ("claimed", 8, 0))], [replace(running("1", 8), state="suspended")])) == []


@pytest.mark.parametrize(("age", "expected"), [(300, []), (900, ["idle_claim"])])
def test_idle_claim_spares_the_moment_between_two_jobs(age, expected):
    moments = (("busy", NOW - age - 300), ("claimed", NOW - age), ("claimed", NOW))
    assert kinds(watched(reading([node("n1", (state, 8))], collected=time) for state, time in moments)) == expected


def farm(**efficiencies):
    """For each node, the efficiency of one job each of users a, b, c and so on."""
    jobs, nodes = [], []
    for name, figures in efficiencies.items():
        nodes.append(node(name, *(("busy", 1, len(jobs) + n) for n in range(len(figures)))))
        jobs += [running(name + user, 1, e, user=user, nodes=(name,)) for user, e in zip("abcd", figures, strict=False)]
    return reading(nodes, jobs)


def test_sick_node_fires_in_place_of_its_jobs():
    row = only(farm(bad=(0.2, 0.0, 0.1), n1=(0.9, 0.9, 0.9), n2=(0.9, 0.9, 0.9)))
    assert (row.kind, row.node, row.job, row.wasted_cores) == ("sick_node", "bad", None, 2.4)
    assert row.evidence == "The jobs of 3 users run at 10 % here and at 90 % on other nodes."


def test_a_job_that_spans_a_sick_node_is_not_blamed():
    source = farm(bad=(0.1, 0.1, 0.1), a=(0.9, 0.9, 0.9))
    nodes = [replace(each, runs=each.runs + node("", ("busy", 8, 6)).runs) for each in source.snapshot.nodes]
    assert kinds(reading(nodes, [*source.snapshot.jobs, running("wide", 16, 0.2, nodes=("a", "bad"))])) == ["sick_node"]


@pytest.mark.parametrize(
    "source",
    [
        farm(bad=(0.1, 0.1, 0.1), n1=(0.1, 0.1, 0.1)),
        farm(bad=(0.1, 0.1, 0.1)),
        farm(bad=(0.1, 0.1), n1=(0.9, 0.9)),
        farm(bad=(0.1, 0.1, 0.1, 0.9), n1=(0.9, 0.9, 0.9)),
        farm(**{f"n{n}": [0.9 if n >> bit & 1 else 0.1 for bit in range(3)] for n in range(64)}),
    ],
    ids=["slow everywhere", "nothing to compare", "few users", "one job runs well", "chance"],
)
def test_sick_node_spares(source):
    assert set(kinds(source)) == {"low_cpu"}


def test_a_job_has_one_cause():
    assert kinds(pool(running("1", 8, 0.0, memory=200 * GIB, resident=GIB))) == ["no_cpu"]


def test_a_kind_that_is_off_lets_the_next_cause_show_but_not_its_own_twin():
    assert kinds(pool(running("1", 8, 0.12, memory=200 * GIB, resident=GIB)), off=("one_thread",)) == ["unused_memory"]


def test_thresholds_can_be_changed():
    assert kinds(pool(running("1", 8, 0.7)), low_cpu=0.8) == ["low_cpu"]


@pytest.mark.parametrize(
    "setting",
    [
        {"exempt_users": ("ad?@*",)},
        {"exempt_groups": ("b*",)},
        {"exempt_partitions": ("q",)},
        {"exempt_partitions": ("p",)},
    ],
)
def test_the_exempt_are_not_named(setting):
    assert kinds(pool(running("1", 8, 0.0, user="ada@x", group="bio", queue="q"), partitions=("p",)), **setting) == []


def test_a_job_is_not_exempt_for_another_partition_of_its_node():
    source = pool(running("1", 8, 0.0, queue="q"), partitions=("p", "q"), memory_free=0)
    source = replace(source, snapshot=replace(source.snapshot, queues=(Queue("q", partition="q"),)))
    assert kinds(source, exempt_partitions=("p",)) == ["no_cpu"]


def test_a_silent_source_has_no_findings():
    assert kinds(replace(pool(running("1", 8, 0.0), memory_free=0), collected=NOW - DAY)) == []
