"""What a waiting job needs besides its amounts, its turn, and what a new job is promised."""

import pytest

from mosaic.analysis._fit import Maybe, Wish
from mosaic.model import Job, Needs, Policy, Queue, Reservation, Slot, Terms, Words
from mosaic.report import Report
from tests.support.records import GIB, NOW, cluster, node, reading, report_of, running

HOUR = 3600
WORDS = Words(ask_time="--time={}", scheduler="Slurm")
SOON = Reservation("soon", NOW + 3 * HOUR, NOW + 5 * HOUR, ("full", "half", "empty"), maintenance=True)
ON_ALL = {"memory": 16 * GIB, "memory_free": 8 * GIB, "partitions": ("p",)}
NODES = (
    node("full", ("busy", 8, 0), features=("ib", "rome"), **ON_ALL),
    node("half", ("busy", 4, 1), ("idle", 4), features=("ib",), **ON_ALL),
    node("empty", ("idle", 2), **ON_ALL),
)
RUNNING = (running("1", 8, nodes=("full",)), running("2", 4, nodes=("half",)))


def report(*waiting, needs=(), terms=None, nodes=NODES, **more):
    queues = (Queue("p", partition="p", terms=terms),)
    return report_of(reading(nodes, (*RUNNING, *waiting), queues=queues, needs=needs, words=WORDS, **more).snapshot)


def pending(id="w", cores=1, needs=0, **more):
    return Job(id, "eve", "pending", cores, queue="p", needs=needs, **{"limit": HOUR, **more})


@pytest.mark.parametrize(
    ("cores", "needs", "verdict", "line"),
    [
        (1, Needs(nodes=("full",)), "short", "Cores are short on full: it asks for 1 core, and finds 0 cores free"),
        (4, Needs(excluded=("half",)), "short", "Cores are short in p: it asks for 4 cores, and the most that any"),
        (1, Needs(features=(("ib", "milan"),)), "too_big", "No machine in p has the features ib and milan, so it"),
        (1, Needs(features=(("rome",),)), "short", "Cores are short in p"),
        (4, Needs(features=(("rome",), ("ib",))), "room", "A machine in p that it may use has 4 cores free now, so"),
        (4, Needs(whole_nodes=True), "short", "Cores are short in p"),
        (1, Needs(whole_nodes=True, nodes=("half",)), "short", "It needs a node to itself, and jobs run on half."),
        (2, Needs(whole_nodes=True), "room", "A machine in p has 2 cores free now"),
        (1, Needs(unchecked="its licences"), "unknown", "A machine in p has 1 core free now, but mosaic cannot check"),
    ],
)
def test_room_is_claimed_only_where_all_that_it_asks_for_fits(cores, needs, verdict, line):
    why = report(pending(cores=cores), needs=(needs,)).job(2).why
    assert (why.verdict, [each[: len(line)] for each in why.lines]) == (verdict, [line])


def test_nothing_is_added_to_a_complete_reason():
    why = report(pending(cores=8, reason="its account is at its limit"), needs=(Needs("complete"),)).job(2).why
    assert (why.lines, why.holder_lines) == (("Its account is at its limit.",), ())


@pytest.mark.parametrize(("limit", "verdict"), [(3 * HOUR, "room"), (3 * HOUR + 1, "reserved"), (None, "reserved")])
def test_a_job_must_end_before_a_reservation(limit, verdict):
    why = report(pending(limit=limit), needs=(Needs(),), reservations=(SOON,)).job(2).why
    assert (why.verdict, why.lines[0].endswith("; with --time=2:55:00 it could start now.")) == (
        verdict,
        verdict == "reserved",
    )


def test_no_room_is_claimed_while_the_reservations_are_unknown():
    found = report(pending(), needs=(Needs(),), policy=Policy(unseen="coming reservations"))
    assert found.job(2).why.verdict == "unknown"


def test_a_place_counts_array_tasks_and_not_jobs_that_wait_for_something_else():
    jobs = (pending("a", count=40), pending("b", needs=1), pending("c", expected=NOW + HOUR), pending("d", expected=1))
    found = report(*jobs, needs=(Needs("turn"), Needs("complete")))
    facts = [found.job(row) for row in range(2, 6)]
    assert [each.turn and each.turn.place for each in facts] == [1, None, 41, 42]
    assert ["Slurm estimates" in " ".join(each.turn_lines) for each in facts] == [False, False, True, False]


def test_a_job_that_could_never_start_has_no_place_and_is_ahead_of_nobody():
    found = report(pending("a", cores=64, count=150, expected=NOW + HOUR), pending("b"), needs=(Needs("turn"),))
    never, other = found.job(2), found.job(3)
    assert (never.why.verdict, never.turn, never.turn_lines, other.turn.place) == ("too_big", None, (), 1)
    assert [row.place for row in found.queues.queues[0].waits] == [None, 1]


@pytest.mark.parametrize(
    ("wish", "jobs"),
    [
        (Wish(), 6),
        (Wish(cores=3), 1),
        (Wish(memory=3 * GIB), 4),
        (Wish(whole_nodes=True), 1),
        (Wish(features=("ib",)), 4),
        (Wish(seconds=2 * HOUR + 1), 0),
        (Wish(gpus=1), 0),
    ],
)
def test_as_many_new_jobs_fit_as_the_scarcest_resource_allows(wish, jobs):
    assert report(terms=Terms(seconds=2 * HOUR, default_seconds=HOUR)).fit(wish).jobs == jobs


def test_new_jobs_that_would_run_into_a_reservation_are_not_promised():
    found = report(reservations=(SOON,)).fit(Wish(seconds=4 * HOUR))
    assert (found.jobs, found.maybe) == (0, [Maybe("reservation", 6, 3 * HOUR)])


def test_a_job_cannot_have_the_cores_of_two_static_slots():
    static = node("static", ("idle", 6), slots=(Slot(2, GIB, 0, 2, GIB, 0, one_job=True, count=3),))
    found = report_of(reading([static]).snapshot)
    assert [found.fit(Wish(cores=cores)).jobs for cores in (1, 2, 3)] == [3, 3, 0]


def test_nothing_is_promised_of_a_source_that_has_gone_silent():
    assert Report(cluster(reading(NODES, RUNNING), now=NOW + 24 * HOUR)).fit(Wish()).jobs == 0
