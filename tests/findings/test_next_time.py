"""What to ask for next time suits the neediest of a job's like, and rests only on what their figures prove."""

import pytest

from mosaic.findings._endings import how_it_ended
from mosaic.findings._next_time import next_time
from mosaic.model import Ask, Caveat, Request
from tests.findings.past import HOUR, ended, past
from tests.support.ledger import DAY
from tests.support.records import GIB


@pytest.fixture
def advice(tmp_path, planning):
    def of_the_first(*attempts, **more):
        key = ("pool", attempts[0].id, attempts[0].ended)
        return next_time(past(tmp_path, attempts, **more), [key])[key]

    return of_the_first


def texts(advice):
    return [change.text for change in advice.changes]


def test_a_job_that_fits_is_told_so(advice):
    found = advice(ended(time_limit=2 * HOUR))
    assert (found.like, found.changes) == (1, ())
    assert found.summary == "Going by this job alone, no change is called for."


def test_each_resource_suits_the_job_that_needs_most_of_it(advice):
    usual = {"busy": 1, "peak": 1, "time_limit": 2 * DAY}
    others = [usual | {"busy": 2.5}, usual | {"peak": 4}, usual | {"wall": 2 * HOUR}]
    found = advice(*(ended(**each) for each in (usual, *others)))
    # Twice the longest of so few runs, and twice again for the cores that it loses.
    assert texts(found) == ["ask for 3 cores in all", "ask for 5 GiB in all", "ask for a time limit of 8 h"]
    assert found.like == 4
    assert found.changes[0].why == "The busiest kept 2.5 of its 8 cores busy."


@pytest.mark.parametrize(
    "other",
    [{"user": "bob"}, {"name": "other"}, {"gib": 32}, {"ago": 6 * DAY + 13 * HOUR}, {"ago": -12 * HOUR}],
    ids=["user", "name", "request", "too early", "the next day"],
)
def test_other_jobs_are_not_its_like(advice, other):
    found = advice(ended(busy=1), ended(**other))
    assert (found.like, texts(found)) == (1, ["ask for 1 core in all"])


@pytest.mark.parametrize("other", [{"name": "fit-2", "batch": "7"}, {"ago": 6 * DAY + 11 * HOUR}, {"ago": -11 * HOUR}])
def test_its_like_share_a_batch_or_a_name_within_seven_days(advice, other):
    found = advice(ended(busy=1, batch="7"), ended(**other))
    assert (found.like, found.changes) == (2, ())


def test_jobs_without_a_name_are_not_alike(advice):
    assert advice(ended(name=""), ended(name="")).like == 1


@pytest.mark.parametrize("outcome", ["failed", "cancelled", "node_failure", "preempted", "unknown"])
def test_a_job_that_was_cut_short_never_leads_to_less(advice, outcome):
    assert advice(ended(busy=1, peak=1, time_limit=9 * DAY, outcome=outcome)).changes == ()


@pytest.mark.parametrize("outcome", ["node_failure", "preempted"])
def test_a_job_that_was_stopped_through_no_fault_of_its_own_is_submitted_again(advice, outcome):
    assert advice(ended(outcome=outcome)).summary.startswith("Submit it again unchanged")


def test_a_job_that_a_policy_removed_is_told_where_its_limit_is_set(advice):
    [change] = advice(ended(outcome="timeout"), kind="htcondor").changes
    assert ("periodic_remove" in change.text, change.submit) == (True, None)


def test_a_job_that_was_cut_short_still_raises_the_need(advice):
    assert advice(ended(busy=1, peak=1), ended(outcome="failed")).changes == ()


@pytest.mark.parametrize(
    "fields",
    [
        {"cpu_seconds": None},
        {"caveats": (Caveat("cpu", "lower_bound", "it misses children"),)},
        {"wall": 10},
        {"attempts": 3},
    ],
)
def test_unproven_use_is_not_low_use(advice, fields):
    found = advice(ended(busy=0, peak=1, **fields))
    assert (found.changes, found.summary) == ((), "Too little of its use was measured to say what to ask for.")


@pytest.mark.parametrize(
    "fields",
    [
        {"peak": None},
        {"peak": 1, "caveats": (Caveat("memory", "part", "one step"),)},
        {"peak": 1, "wall": 60},
        {"peak": 1, "request": Request(cores=8)},
        {"peak": 1, "request": Request(cores=8, memory=16 * GIB, fixed=True)},
        {"peak": 7, "nodes": ("n1", "n2")},
        {"busy": 1, "gpus": 1},
        {"busy": 1, "request": Request(cores=1, memory=16 * GIB)},
        {"busy": 1, "gib": 32, "peak": 28},
    ],
)
def test_excuses_hold_for_ended_jobs(advice, fields):
    assert advice(ended(**fields)).changes == ()


def test_one_thread_on_each_physical_core_is_enough(advice):
    assert advice(ended(busy=4, peak=12), threads=2).changes == ()


@pytest.mark.parametrize("settings", [{"exempt_users": ("a*",)}, {"off": ("low_cpu", "unused_memory")}])
def test_the_sites_settings_hold(advice, settings):
    assert advice(ended(busy=1, peak=1), **settings).changes == ()


def test_a_memory_kill_gives_twice_the_memory_in_the_schedulers_words_and_nothing_less(advice):
    found = advice(ended(busy=1), ended(busy=1, outcome="out_of_memory"), kind="htcondor")
    assert [(each.why, each.submit) for each in found.changes] == [
        ("1 of the 2 ran out of memory.", "request_memory = 32768MB")
    ]


def test_a_timeout_gives_twice_the_time(advice):
    assert texts(advice(ended(outcome="timeout", time_limit=HOUR))) == ["ask for a time limit of 2 h"]


def test_a_timeout_goes_by_a_like_job_that_was_given_enough(advice):
    found = advice(ended(outcome="timeout", time_limit=HOUR), ended(wall=5 * HOUR, time_limit=DAY))
    assert texts(found) == ["ask for a time limit of 10 h"]


def test_a_job_that_hung_is_not_given_more_time(advice):
    found = advice(ended(outcome="timeout", time_limit=HOUR, busy=0))
    assert found.changes == ()
    assert "see whether it hangs" in found.summary


def test_memory_for_each_core_is_not_lowered_beside_the_cores(advice):
    request = Request((Ask("memory", 2 * GIB, "core", 8),), 8, 16 * GIB)
    assert texts(advice(ended(busy=1, peak=1, request=request))) == ["ask for 1 core in all"]


def test_memory_is_not_lowered_beside_the_cores_of_several_nodes(advice):
    assert texts(advice(ended(busy=1, peak=1, nodes=("n1", "n2")))) == ["ask for 1 core in all"]


def test_one_call_serves_jobs_of_several_days_and_those_that_never_ran(tmp_path):
    jobs = [ended(busy=1), ended(9 * DAY, busy=3), ended(started=None, wall=0, outcome="cancelled")]
    found = next_time(past(tmp_path, jobs), [("pool", job.id, job.ended) for job in jobs])
    assert [(each.like, texts(each)) for each in found.values()] == [
        (1, ["ask for 1 core in all"]),
        (1, ["ask for 3 cores in all"]),
        (0, []),
    ]


@pytest.mark.parametrize(
    ("columns", "sentence"),
    [
        (("completed", 0), "It completed."),
        (("failed", 3), "It failed with exit code 3."),
        (("failed", 127), "It failed with exit code 127, which usually means that a command or library was not found."),
        (
            ("failed", None, 8),
            "It was killed by signal 8 (SIGFPE), which usually means that the program divided by zero.",
        ),
        (
            ("failed", 137, None, "it was evicted"),
            "It failed with exit code 137 (a shell's code for SIGKILL): it was evicted.",
        ),
        (("failed", 0, 53), "It failed with signal 53."),
        (("cancelled", None, 15), "It was cancelled."),
        (("cancelled", None, None, "", False), "It was cancelled before it started."),
        (("out_of_memory", 0, 125), "It was killed for using more memory than it was allowed."),
        (("unknown",), "It ended, and the scheduler does not tell how."),
    ],
)
def test_how_a_job_ended(columns, sentence):
    assert how_it_ended(*columns) == sentence
