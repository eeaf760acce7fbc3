"""Harm to memory: a member's own limit, a harm beside another, and the cores that it strands."""

import pytest
from msgspec.structs import replace

from mosaic.model import Member, Request
from tests.findings.pool import findings, kinds, only, pool, source, watched
from tests.support.records import GIB, NOW, node, running


def pod(*members, **more):
    """Each member is its name, and the GiB that it uses and is limited to."""
    members = tuple(
        Member(name, resident=used * GIB, memory_limit=limit and limit * GIB) for name, used, limit in members
    )
    resident = sum(member.resident for member in members)
    return running("1", 8, members=members, resident=resident, **{"memory_limit": 0, "memory": 16 * GIB, **more})


@pytest.mark.parametrize("other", [("side", 1, 8), ("side", 12, None)], ids=["roomy", "unlimited"])
def test_a_member_near_its_own_limit_is_named(other):
    row = only(pool(pod(other, ("main", 3.92, 4))))
    assert (row.kind, row.evidence) == ("memory_limit", "Within it, main uses 98 % of its limit of 4 GiB.")
    assert row.advice.endswith("Raise the limit to 5 GiB.")


def test_a_members_limit_is_not_taken_for_the_jobs_request_of_the_same_size():
    job = pod(("main", 4, 4), ("side", 0.1, None), memory=4 * GIB, request=Request(memory=4 * GIB))
    assert only(pool(job)).evidence.endswith("of its limit of 4 GiB.")


def test_a_large_member_without_a_limit_is_spared():
    assert kinds(pool(pod(("main", 30, None), ("side", 1, 4)))) == []


def test_a_member_keeps_its_peak_and_a_moving_mean_of_its_cpu():
    def at(wall, cores, gib):
        return pool(running("1", wall=wall, started=NOW, members=(Member("main", cores, gib * GIB),)))

    (member,) = watched([at(3600, 1.0, 6), at(4500, 3.0, 2)]).snapshot.jobs[0].members
    assert (member.resident, member.resident_peak, member.cores_recent) == (2 * GIB, 6 * GIB, 2)


def test_a_sleeper_pays_for_the_cores_that_its_memory_would_serve():
    job, host = findings(pool(running("9", 1, 0.0, 7200, memory=31 * GIB), size=8, memory_free=GIB)).rows
    assert (job.kind, job.wasted_cores, job.wasted_memory, job.cost) == ("no_cpu", 1, 31 * GIB, 31 / 4 * 2)
    assert job.evidence.endswith("It also keeps 31 GiB of memory from other jobs.")
    assert (host.kind, host.wasted_cores, host.cost) == ("stranded_cores", 7, 14)
    assert host.evidence.endswith(
        "only 1 GiB of its 32 GiB of memory left to hand out. Job 9 of ada holds 31 GiB for 1 core."
    )


def test_idle_cores_and_the_memory_that_goes_with_them_are_one_loss():
    row = only(pool(running("1", 8, 0.0, memory=32 * GIB, resident=GIB)))
    assert (row.cost, row.wasted_memory, "also" in row.evidence) == (8, 0, False)


def test_a_sleeper_does_not_pay_for_memory_that_it_did_not_ask_for():
    assert only(pool(running("1", 1, 0.0, memory=31 * GIB, request=Request(cores=1)))).cost == 1


def test_low_use_does_not_hide_unused_memory():
    row = only(pool(running("1", 2, 0.5, memory=68 * GIB, resident=4 * GIB)))
    assert (row.kind, row.wasted_memory, row.cost, row.submit) == ("one_thread", 64 * GIB, 64 / 4, "cpus = 1")
    assert row.evidence.endswith("It also asked for 68 GiB of memory, where 5 GiB would do.")


def test_a_job_with_no_line_for_its_cores_gets_the_line_for_its_memory():
    found = findings(pool(running("1", 1, 0.3, memory=68 * GIB, resident=4 * GIB, batch="7")))
    assert found.rows[0].submit == found.folded[0].submit == "memory = 5120M"


def test_low_use_does_not_hide_a_limit():
    row = only(pool(running("1", 8, 0.125, memory=8 * GIB, resident=7.9 * GIB)))
    assert row.evidence.endswith("It has also reached 99 % of its memory limit, and may be killed.")


def test_a_second_harm_of_a_kind_that_is_off_is_left_out():
    (row,) = findings(pool(running("1", 2, 0.5, memory=68 * GIB, resident=4 * GIB)), off=("unused_memory",)).rows
    assert (row.cost, row.evidence) == (1, "It keeps one of its 2 cores busy.")


def crowded(free, usual, user="bob"):
    """A node of 32 cores and 128 GiB with `free` GiB left for 28, at a site whose jobs take `usual` GiB a core."""
    jobs = [
        running("small", 2, memory=2 * usual * GIB),
        running("big", 2, user=user, memory=(128 - free - 2 * usual) * GIB),
    ]
    jobs += [running(f"other{n}", 1, nodes=("n2",), memory=usual * GIB) for n in range(3)]
    first = node("n1", ("busy", 2, 0), ("busy", 2, 1), ("idle", 28), memory=128 * GIB, memory_free=free * GIB)
    return source([first, node("n2", *(("busy", 1, n) for n in (2, 3, 4)))], jobs)


@pytest.mark.parametrize(
    ("free", "usual", "stranded"),
    [(4, 2, 26), (4, 1, 24), (1, 2, 28), (8, 16, 26), (42, 2, 7), (44, 2, 0), (56, 2, 0)],
)
def test_cores_are_stranded_by_the_sites_usual_memory_or_else_the_nodes(free, usual, stranded):
    assert findings(crowded(free, usual)).totals.wasted_cores == stranded


def test_the_job_that_strands_cores_is_named_unless_it_is_exempt():
    assert only(crowded(4, 2)).evidence == (
        "It has 28 cores free, but only 4 GiB of its 128 GiB of memory left to hand out, enough for 2 of them. "
        "Job big of bob holds 120 GiB for 2 cores."
    )
    assert findings(crowded(4, 2), exempt_users=("bob",)).rows[0].evidence.endswith("enough for 2 of them.")


def test_each_source_has_its_own_usual_memory():
    frugal = source([], [running(str(n), nodes=(), memory=GIB // 8) for n in range(9)])
    assert only(crowded(4, 2), replace(frugal, name="frugal")).wasted_cores == 26


def test_a_job_that_needs_the_memory_that_strands_cores_is_not_blamed():
    needy = running("ap1.example.org#7.0#1790000000", 1, 1.0, memory=20 * GIB, resident=17 * GIB)
    lavish = running("2", 1, 1.0, memory=12 * GIB, resident=GIB)

    def evidence(*jobs):
        return next(row for row in findings(pool(*jobs, size=8, memory_free=0)).rows if not row.job).evidence

    assert evidence(needy).endswith("Job ap1#7.0 of ada holds 20 GiB for 1 core, and appears to need it.")
    assert evidence(needy, lavish).endswith("Job 2 of ada holds 12 GiB for 1 core.")
