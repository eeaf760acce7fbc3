"""The findings on a user's ended jobs: who is named, who is spared, and what it costs."""

import pytest
from msgspec import structs

from mosaic._ledger import Ledger
from mosaic.analysis import usage
from mosaic.analysis.cluster import Cluster
from mosaic.findings import _past, find
from mosaic.findings._next_time import next_time
from mosaic.model import Caveat, Job, Request
from mosaic.report import Report
from tests.findings.past import HOUR, ended, past
from tests.support.ledger import DAY, NOON
from tests.support.records import GIB, node, reading, running


def many(count, ago=2 * DAY, **fields):
    """Jobs that were submitted together."""
    usual = {"submitted": NOON - ago - DAY}
    return [ended(ago - n, **usual | {"nodes": (f"n{n % 8 + 1}",)} | fields) for n in range(count)]


def timeouts(count=3, **fields):
    return many(count, **{"outcome": "timeout", "time_limit": HOUR} | fields)


def kills(count=3, **fields):
    return many(count, outcome="out_of_memory", **fields)


def failures(count=3, **fields):
    return many(count, **{"outcome": "failed", "exit_code": 127} | fields)


def flood(count=200, **fields):
    return many(count, **{"wall": 9, "cores": 1, "busy": 0.5, "gib": 2, "peak": 1} | fields)


def short(count=20, **fields):
    return many(count, **{"wall": 360, "busy": 1} | fields)


def roomy(count=5, **fields):
    return many(count, **{"time_limit": 2 * DAY} | fields)


def later(jobs):
    """The same jobs, a day later."""
    moments = ("submitted", "started", "ended")
    return [structs.replace(job, **{name: getattr(job, name) + DAY for name in moments}) for job in jobs]


@pytest.fixture
def rows(tmp_path, planning):
    return lambda attempts, **more: [row for row in find(past(tmp_path, attempts, **more)).rows if row.user]


@pytest.mark.parametrize(
    ("jobs", "kind", "cost", "evidence", "advice"),
    [
        (timeouts(), "repeated_timeouts", 24, 'all 3 jobs named "fit" ran out of time after 1 h.', "limit of 2 h."),
        (timeouts(busy=0), "repeated_timeouts", 24, "They used next to no CPU.", "More time would not help."),
        (
            kills() + many(9),
            "repeated_memory_kills",
            24,
            '3 of 12 jobs named "fit" ran out of memory',
            "32 GiB in all.",
        ),
        (failures(), "failed_jobs", 24, "24 core-hours in all. A recent one failed with exit code 127", "the rest."),
        (flood(), "job_flood", 0.25, '200 jobs named "fit" ran for 9 s on average.', "about 200 of them"),
        (flood(outcome="failed"), "job_flood", 0.5, "All of them failed.", "Try one job"),
        (
            short(),
            "wasteful_short_jobs",
            14,
            "ran for 6 min on average, and used 13 % of their 8 cores.",
            "1 core in all.",
        ),
        (short(busy=8, gib=64, peak=4), "wasteful_short_jobs", 30, "peaked at 6 % of their 64 GiB", "5 GiB in all."),
        (short(gib=64, peak=4), "wasteful_short_jobs", 30, "8 cores and peaked", "1 core in all, and ask for 5 GiB"),
        (short(gpus=1, gpu_use=0), "wasteful_short_jobs", 32, "under 1 % of their GPU time", "finds the GPU"),
        (roomy(), "long_time_limit", 0, "limit of 2 d. The longest run took 1 h.", "limit of 1 h 30 min."),
    ],
)
def test_named(rows, jobs, kind, cost, evidence, advice):
    [row] = rows(jobs)
    assert (row.kind, row.user, row.job, row.node, row.cost) == (kind, "ada", None, None, cost)
    assert evidence in row.evidence
    assert advice in row.advice
    assert row.examples
    assert set(row.examples) <= {job.id for job in jobs if job.outcome == jobs[0].outcome}


MISSES_WORK = (Caveat("cpu", "lower_bound", "it misses children"),)
SPARED = {
    "two timeouts": timeouts(2),
    "three timeouts in a hundred": timeouts() + many(97, time_limit=HOUR),
    "timeouts of different programs": [job for name in "xyz" for job in timeouts(1, name=name)],
    "timeouts that go on": timeouts(resumes="yes"),
    "interactive sessions": timeouts(name="interactive"),
    "timeouts over a week ago": timeouts(ago=7 * DAY + HOUR),
    "timeouts, then success": timeouts() + later(many(1, time_limit=HOUR)),
    "kills, then success with more": kills() + many(9) + later(many(1, gib=32, peak=28)),
    "failures, then success": failures() + later(many(1)),
    "cheap failures": failures(9, cores=1),
    "lost nodes": many(9, outcome="node_failure"),
    "preempted": many(9, outcome="preempted"),
    "cancelled": many(9, outcome="cancelled"),
    "failures on one node only": failures(nodes=("odd",)) + many(3),
    "a few brief jobs": flood(199),
    "brief tasks among long ones": flood() + many(201, cores=1, gib=2),
    "a flood, then longer jobs": flood() + later(many(1)),
    "jobs that never started": flood(started=None, wall=0, outcome="cancelled"),
    "a few short jobs": short(19),
    "efficient short jobs": short(busy=7),
    "short jobs without CPU time": short(cpu_seconds=None),
    "short jobs whose figure misses work": short(caveats=MISSES_WORK, gib=64, peak=1),
    "short jobs without a peak": short(busy=8, gib=64, peak=None),
    "short jobs that feed a GPU": short(gpus=1, gpu_use=0.8),
    "short jobs with an unmeasured GPU": short(gpus=1),
    "short jobs that were given their cores": short(request=Request(cores=1, memory=16 * GIB)),
    "short jobs that need the memory of their cores": short(gib=32, peak=28),
    "short jobs that failed": short(outcome="cancelled"),
    "short jobs, then fewer cores": short() + later(short(1, cores=1)),
    "four roomy limits": roomy(4),
    "a limit of four times": roomy(time_limit=4 * HOUR),
    "no limit": roomy(time_limit=365 * DAY),
    "a limit that one job needs": roomy() + roomy(1, wall=DAY),
    "a limit of jobs that were cancelled": roomy(outcome="cancelled"),
    "a roomy limit, then a shorter": roomy() + later(roomy(1, time_limit=2 * HOUR)),
}


@pytest.mark.parametrize("case", SPARED)
def test_spared(rows, case):
    assert rows(SPARED[case]) == []


def test_one_busy_thread_on_each_physical_core_is_no_waste(rows):
    assert rows(short(busy=4, peak=11.5), threads=2) == []


def test_a_lucky_job_does_not_mend_a_habit(rows):
    outcomes = ["failed", "completed"] * 4
    jobs = [ended((9 - n) * HOUR, outcome=outcome, nodes=(f"n{n % 3}",)) for n, outcome in enumerate(outcomes)]
    assert [row.kind for row in rows(jobs)] == ["failed_jobs"]


@pytest.mark.parametrize(
    ("jobs", "present"),
    [(timeouts(), {"limit": 2 * HOUR}), (kills(), {"memory": 32 * GIB}), (roomy(), {"limit": 2 * HOUR})],
)
def test_a_habit_is_mended_once_a_better_request_is_in_the_queue(rows, jobs, present):
    assert rows(jobs, jobs=[Job("w", "bob", "pending", 8, name="fit", submitted=NOON, **present)])
    assert rows(jobs, jobs=[Job("w", "ada", "pending", 8, name="fit", submitted=NOON, **present)]) == []


@pytest.mark.parametrize(("kind", "lines"), [("slurm", ["--time=01:30:00"]), ("htcondor", []), ("kubernetes", [])])
def test_a_limit_is_too_long_only_where_it_delays_the_start(tmp_path, kind, lines):
    assert [row.submit for row in find(past(tmp_path, roomy(request=None), kind=kind)).rows] == lines


def test_a_limit_is_not_too_long_for_a_job_that_still_runs(rows):
    assert rows(roomy(), jobs=[running("r", wall=DAY, name="fit")]) == []


def test_names_that_differ_in_their_numbers_are_one_sort(rows):
    [row] = rows([job for n in (1, 22, 333) for job in timeouts(1, name=f"run-{n}")])
    assert 'all 3 jobs named "run-*"' in row.evidence


def test_a_flood_may_have_many_names(rows):
    [row] = rows([job for name in "wxyz" for job in flood(50, name=name)])
    assert row.evidence == "In the last week, 200 jobs ran for 9 s on average."


def test_no_job_is_in_two_costs(rows):
    at_once = flood(400, outcome="failed", cores=36, wall=10)
    found = rows(at_once + timeouts(40) + kills(40) + failures(40) + flood(cores=8, busy=1, wall=45))
    assert {row.kind: row.cost for row in found} == {
        "job_flood": 400 * 36 * 10 / HOUR + 200 * 7 * 45 / HOUR,
        **dict.fromkeys(("repeated_timeouts", "repeated_memory_kills", "failed_jobs"), 320),
    }


def test_cost_leaves_out_cores_that_were_not_asked_for_and_counts_gpus(rows):
    [row] = rows(timeouts(request=Request(cores=2), gpus=1))
    assert row.cost == 3 * (2 + 16)


def test_advice_for_short_jobs_suits_the_neediest_in_the_schedulers_words(rows):
    [row] = rows(short() + short(1, busy=2.5), kind="htcondor")
    assert row.submit == "request_cpus = 3"


@pytest.mark.parametrize(
    "settings",
    [
        {"exempt_users": ("a*",)},
        {"exempt_groups": ("lab",)},
        {"exempt_partitions": ("debug",)},
        {"off": ("repeated_timeouts", "job_flood", "wasteful_short_jobs", "long_time_limit")},
    ],
)
def test_the_sites_settings_hold(rows, settings):
    jobs = timeouts(name="x") + flood(name="y") + short(name="z") + roomy()
    assert rows([structs.replace(job, group="lab", queue="debug") for job in jobs], **settings) == []


@pytest.fixture
def report(tmp_path):
    """ada has no job now. bob has one that sleeps, and cy one that wastes more than ada did."""
    jobs = [running("b", 1, 0.0, user="bob", group="lab"), running("c", 63, 0.0, user="cy")]
    nodes = [node("n1", ("busy", 1, 0), ("busy", 63, 1))]
    attempts = timeouts(group="lab", busy=6) + timeouts(1, group="old", busy=6) + failures(user="bob", group="lab")
    return Report(past(tmp_path, attempts, jobs=jobs, nodes=nodes))


def test_they_share_the_ranking_with_running_jobs(report):
    found = report.findings
    ranking = [("cy", 63), ("ada", 32), ("bob", 24), ("bob", 1)]
    assert [(row.user, row.cost) for row in found.rows] == [(each.user, each.cost) for each in found.folded] == ranking
    assert [found.rows[found.of_job[n]].job for n in (0, 1)] == ["b", "c"]
    assert (found.totals.cost, found.totals.jobs, found.totals.habits) == (120, 2, 2)
    assert found.folded[1].message.startswith("Repeated timeouts: 4 jobs of ada on pool (")


def test_a_habit_that_costs_little_is_shown_beside_any_number_of_costlier_folds(tmp_path, planning):
    jobs = [running(str(n), 1, 0.0, user=f"user{n}") for n in range(501)]
    found = find(past(tmp_path, roomy(), jobs=jobs, nodes=[node("n1", *(("busy", 1, n) for n in range(501)))]))
    assert (len(found.folded), found.folded[-1].kind, found.more_folds) == (501, "long_time_limit", 1)


def test_users_and_groups_bear_the_cost_even_with_no_job_now(report):
    assert {row.user: (row.jobs, row.cost) for row in usage.users(report.cube)} == {
        "cy": (1, 63),
        "bob": (1, 25),
        "ada": (0, 32),
    }
    assert {row.group: row.cost for row in usage.groups(report.cube)} == {"": 63, "lab": 49, "old": 8}
    assert [each.user for each in report.costliest_users(3)] == ["cy", "ada", "bob"]
    assert [each.kind for each in report.user("bob").findings] == ["failed_jobs", "no_cpu"]
    assert report.user("ada").findings == find(report.cluster, "ada").folded


def test_history_gets_a_weeks_cost_in_a_week_without_what_a_running_job_was_charged(report):
    report.remember()
    [ada] = [rank for rank in report.memory.history.periods["week"].users if rank.name == "ada"]
    assert (ada.held_core_hours, ada.cost) == (0, round(4 * 6 * 300 / (7 * DAY), 3))


def test_saved_output_gives_the_same_findings_on_any_day(report):
    then = reading([node("n1", ("idle", 8))], collected=NOON + 99 * DAY, time=NOON)
    assert len(find(Cluster([then], report.cluster.config, NOON + 99 * DAY)).rows) == 2


def test_a_damaged_ledger_costs_no_other_finding(report):
    Ledger(report.cluster.config).files()[0].write_text("damaged")
    assert [row.job for row in report.findings.rows] == ["c", "b"]
    assert "damaged file" in report.findings.ledger_error


@pytest.mark.parametrize("jobs", [short(peak=9.6, gib=32, time_limit=2 * HOUR), roomy(busy=1, peak=1)])
def test_a_habit_has_the_lines_of_its_jobs_pages(tmp_path, planning, jobs):
    cluster, key = past(tmp_path, jobs), ("pool", jobs[0].id, jobs[0].ended)
    changes = [change.text for change in next_time(cluster, [key])[key].changes]
    assert len(changes) == 3
    assert {all(text in row.advice for text in changes) for row in find(cluster).rows} == {True}
    assert {"peaked at" in row.evidence and "The longest" in row.evidence for row in find(cluster).rows} == {True}


def test_a_message_has_ids_as_the_pages_show_them(tmp_path):
    jobs = [structs.replace(job, id=f"ap1.example.org#7.{n}#1790000000") for n, job in enumerate(failures())]
    [fold] = find(past(tmp_path, jobs)).folded
    assert "(ap1#7.2, ap1#7.1, ap1#7.0)" in fold.message


def test_a_large_weeks_habits_are_kept_until_the_hour_or_the_settings_change(tmp_path, monkeypatch):
    def users(cluster):
        return sorted(row.user for row in find(cluster).rows)

    monkeypatch.setattr(_past, "_LARGE_WEEK", 1)
    cluster = past(tmp_path, timeouts(user="ada", ago=HOUR))
    worked_out = find(cluster)
    _past.keep_habits(cluster)
    assert (find(cluster), find(cluster, "bob").rows) == (worked_out, [])
    cluster = past(tmp_path, timeouts(user="bob", ago=HOUR))
    assert users(cluster) == ["ada"]
    assert users(past(tmp_path, [], repeats=2)) == ["ada", "bob"]
    later = reading(cluster.nodes, collected=NOON + HOUR)
    assert users(Cluster([later], cluster.config, NOON + HOUR)) == ["ada", "bob"]
    (tmp_path / "habits.json").write_text("{")
    assert users(cluster) == ["ada", "bob"]
