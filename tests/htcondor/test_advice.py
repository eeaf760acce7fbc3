"""Each line is for one slot, and differs from what the job asked for. test_real_site.py submits such lines."""

import pytest

from tests.htcondor.pools import CHILD, as_json, busy, findings, job, parent, parse
from tests.support.cli import mosaic, write_config

DEFAULT_MEMORY = "/Expr(ifthenelse(MemoryUsage isnt undefined,MemoryUsage,(ImageSize + 1023) / 1024))/"
AGE = 7200


def advice(used=1.0, peak=1500, slot=None, machine=None, **request):
    """The findings of a job that keeps `used` cores busy, by default in 8 cores and 2,048 MiB of a large machine."""
    held = busy(**{"name": CHILD, "cpus": 8, "age": AGE, "ResidentSetSize": peak * 1024, **(slot or {})})
    ad = job(AGE, RemoteUserCpu=used * 7000, StatsLifetimeStarter=7000, **{"RequestMemory": 2048, **request})
    other = parent(24, 32, TotalSlotMemory=131072) if machine is None else machine
    return [(each.kind, each.submit) for each in findings(parse([other, held], [ad]))]


STATIC = {"name": "slot1@n2.example.org"}


@pytest.mark.parametrize("slot", [{}, STATIC], ids=["reused", "static"])
def test_cores_that_came_unasked_are_the_sites_matter(slot):
    assert advice(RequestCpus=1, slot=slot) == [("unrequested_cores", None)]
    assert ("one_thread", "request_cpus = 1") in advice(peak=100, RequestCpus=4, slot=slot)


def test_a_request_that_is_an_expression_answers_for_the_whole_slot():
    assert advice(2.5, RequestCpus="/Expr(TARGET.Cpus)/") == [("low_cpu", "request_cpus = 3")]


@pytest.mark.parametrize(
    ("request_memory", "slot", "expected"),
    [
        (16384, {}, [("unused_memory", "request_memory = 2048MB")]),
        ("/Expr(ifThenElse(Big, 32768, 16384))/", {}, [("unused_memory", "request_memory = 2048MB")]),
        (2048, {}, []),
        (DEFAULT_MEMORY, {}, []),
        (16384, STATIC, []),
    ],
)
def test_unused_memory_is_named_where_it_was_asked_for_and_can_be_freed(request_memory, slot, expected):
    assert advice(RequestCpus=1, RequestMemory=request_memory, slot={"cpus": 1, "Memory": 16384, **slot}) == expected


@pytest.mark.parametrize(
    ("request_memory", "slot"),
    [("/Expr(RequestCpus * 512)/", {}), ("/Expr(512 * 8)/", {}), (1000, {}), (DEFAULT_MEMORY, STATIC)],
)
def test_a_job_that_would_lose_its_memory_with_its_cores_is_told_to_ask_for_it(request_memory, slot):
    found = advice(RequestCpus=8, RequestMemory=request_memory, slot={"Memory": 4096, **slot})
    assert found == [("one_thread", "request_cpus = 1\nrequest_memory = 2048MB")]


def test_a_line_for_more_never_exceeds_the_pools_largest_slot():
    def more_memory(largest):
        return advice(8, 2040, RequestCpus=8, machine=parent(0, 8, TotalSlotMemory=largest))

    assert more_memory(2300) == [("memory_limit", "request_memory = 2300MB")]
    assert more_memory(2048) == [("memory_limit", None)]
    assert advice(12, RequestCpus=8) == [("over_request", "request_cpus = 12")]
    assert advice(12, RequestCpus=8, machine=parent(0, 8, DetectedCpus=64)) == [("over_request", None)]


def parallel(rates, peaks, machine_count=4, cores=4, memory=16000):
    """A job with two slots on each of two machines."""
    slots = [parent(56, 64, f"slot1@n{n}", TotalSlotMemory=500_000) for n in (0, 1)]
    for n, (rate, peak) in enumerate(zip(rates, peaks, strict=True)):
        use = {"CpusUsage": rate, "ResidentSetSize": peak * 1024, "Memory": memory, "JobUniverse": 11}
        slots.append(busy(f"slot1_{n}@n{n // 2}", cores, AGE, **use))
    ad = job(AGE, JobUniverse=11, MinHosts=machine_count, RequestCpus=cores, RequestMemory=memory)
    return [(each.kind, each.submit) for each in findings(parse(slots, [ad]))]


def test_a_parallel_jobs_line_serves_its_neediest_slot():
    assert parallel([1, 1, 1, 1], [12000] * 4) == [("low_cpu", "request_cpus = 1")]
    assert parallel([2.9, 1, 1, 1], [12000] * 4) == [("low_cpu", "request_cpus = 3")]
    assert parallel([4, 1, 1, 1], [12000] * 4) == [("low_cpu", None)]
    assert parallel([1] * 4, [3000] * 4, cores=1) == [("unused_memory", "request_memory = 3840MB")]
    assert parallel([1] * 4, [6000, 500, 500, 500], cores=1) == [("unused_memory", "request_memory = 7680MB")]
    assert parallel([1] * 4, [15900, 500, 500, 500], cores=1) == [("memory_limit", "request_memory = 20480MB")]


def test_a_parallel_job_whose_other_slots_are_not_shown_gets_no_line():
    assert parallel([1] * 4, [12000] * 4, machine_count=6) == [("low_cpu", None)]


def test_two_lines_stay_two_lines_in_the_terminal(tmp_path):
    ad = job(AGE, RemoteUserCpu=7000, StatsLifetimeStarter=7000, RequestCpus=8, RequestMemory="/Expr(512 * 8)/")
    slots = [parent(24, 32), busy(CHILD, 8, AGE, Memory=4096, ResidentSetSize=1500 * 1024)]
    (tmp_path / "ads.json").write_bytes(as_json([*slots, ad]))
    config = write_config(tmp_path, {"kind": "htcondor", "files": ["ads.json"]}, out="site", state="state")
    mosaic("build", "-c", config)
    lines = [line.strip() for line in mosaic("show", "-c", config, "7.0").stdout.splitlines()]
    assert {"request_cpus = 1", "request_memory = 2048MB"} <= set(lines)
