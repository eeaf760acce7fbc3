"""How long jobs of a shape have lately waited."""

import pytest
from msgspec import structs

from benchmarks import waits as simulated
from mosaic.config import Config
from mosaic.findings import _past
from mosaic.model import Job, Queue
from mosaic.report import Report
from mosaic.report._waits import keep_waits
from tests.support.ledger import DAY, NOON, attempt, fill
from tests.support.needs import ROOT
from tests.support.records import GIB, cluster, node, reading

HOUR = 3600
PARTITIONS = (Queue("batch", partition="batch"), Queue("short", partition="short"))


def waited(name, minutes, cores=4, ended=NOON, **more):
    """A job of a user of its own for each wait."""
    usual = {"queue": "batch", "memory": 4 * GIB, "time_limit": 2 * HOUR}
    return [
        attempt(f"{name}{n}", ended, 60, cores, **{"user": f"u{n}", "submitted": ended - 60 - 60 * m, **usual, **more})
        for n, m in enumerate(minutes)
    ]


def report(state, attempts, jobs=(), queues=PARTITIONS):
    fill(Config(state=state), attempts)
    now = reading([node("n1", ("idle", 4), partitions=("batch",))], jobs, collected=NOON, queues=queues)
    return Report(cluster(now, now=NOON, state=state))


def test_the_range_leaves_out_a_tenth_at_each_end_and_is_rounded_outwards(tmp_path):
    waits = report(tmp_path, waited("a", [0, *range(11, 100, 5), 5000])).waits
    wait = waits.of_shape("pool", "batch", 3, 2 * GIB, 0, 5 * HOUR)
    assert (wait.low, wait.high, wait.jobs) == (600, 2 * HOUR, 20)
    assert wait.text == (
        "In the last week, most of the 20 jobs in batch with 2 to 4 cores, a limit of 1 h to 6 h and "
        "up to 8 GiB of memory waited 10 min to 2 h."
    )
    assert (
        waits.of_partition("pool", "batch").text
        == "In the last week, most of the 20 jobs in batch waited 10 min to 2 h."
    )


def test_a_rare_shape_gets_the_range_of_its_size_or_none(tmp_path):
    waits = report(tmp_path, [*waited("a", [3] * 10), *waited("b", [500] * 9, cores=64)]).waits
    assert list(waits.of_shape("pool", "batch", 4, 900 * GIB, 0, 9 * DAY).shape) == ["cores", "gpus"]
    assert list(waits.of_shape("pool", "batch", 4, None, 0, 2 * HOUR).shape) == ["cores", "gpus", "limit_seconds"]
    assert waits.of_shape("pool", "batch", 64, 4 * GIB, 0, 2 * HOUR) is None
    assert waits.of_shape("pool", "batch", 4, 4 * GIB, 1, 2 * HOUR) is None
    assert waits.of_shape("pool", "short", 4, 4 * GIB, 0, 2 * HOUR) is None


def test_one_large_array_does_not_speak_for_everyone(tmp_path):
    array = waited("a", [600] * 500, user="ada")
    assert report(tmp_path, array).waits.of_partition("pool", "batch") is None
    wait = report(tmp_path, waited("b", [0] * 20)).waits.of_partition("pool", "batch")
    assert (wait.range, wait.jobs) == ("under 1 min", 520)


def test_holds_old_jobs_and_jobs_that_never_started_do_not_count(tmp_path):
    attempts = [
        *waited("held", [900] * 10, eligible=NOON - 60 - 180),
        *waited("old", [900] * 10, ended=NOON - 8 * DAY),
        *waited("never", [900] * 10, started=None, attempts=0),
    ]
    wait = report(tmp_path, attempts).waits.of_partition("pool", "batch")
    assert (wait.range, wait.jobs) == ("2 min to 5 min", 10)


def test_a_waiting_job_is_compared_with_those_that_had_to_wait(tmp_path):
    job = Job("1", "ada", "pending", 4, queue="batch", memory=GIB, limit=2 * HOUR)
    jobs = [job, structs.replace(job, id="2", queue="batch,short"), structs.replace(job, id="3", state="held")]
    past = [*waited("a", [0] * 200), *waited("b", [100] * 10), *waited("c", [12] * 10, queue="short")]
    found = report(tmp_path, past, jobs)
    assert found.waits.of_shape("pool", "batch", 4, GIB, 0, 2 * HOUR).range == "under 1 min"
    first, either, held = (found.job(row).usual_wait for row in range(3))
    assert first.text.endswith("that did not start at once waited 1 h 30 min to 2 h.")
    assert (first.jobs, either.range, held) == (10, "10 min to 15 min", None)


def test_submit_hosts_share_their_source_s_waits_and_are_not_named(tmp_path):
    past = [*waited("a", [3] * 5, queue="ap1"), *waited("b", [3] * 5, queue="ap2", user="eve", time_limit=None)[:1]]
    past += [structs.replace(each, user=f"v{each.id}") for each in waited("c", [3] * 4, queue="ap2")]
    wait = report(tmp_path, past, queues=(Queue("ap1"), Queue("ap2"))).waits.of_partition("pool", "any")
    assert wait.text == "In the last week, most of the 10 jobs in pool waited 2 min to 5 min."


def test_a_large_week_is_read_once_an_hour(tmp_path, monkeypatch):
    monkeypatch.setattr(_past, "_LARGE_WEEK", 1)
    keep_waits(report(tmp_path, waited("a", [3] * 10)).cluster)
    later = report(tmp_path, waited("b", [3] * 5))
    assert later.waits.of_partition("pool", "batch").jobs == 10
    (tmp_path / "waits.json").write_text("{")
    assert Report(later.cluster).waits.of_partition("pool", "batch").jobs == 15


def test_a_damaged_ledger_gives_no_range(tmp_path):
    found = report(tmp_path, waited("a", [3] * 10))
    next(tmp_path.rglob("*.parquet")).write_text("not Parquet")
    assert found.waits.of_partition("pool", "batch") is None


@pytest.mark.parametrize(
    "policy", [pytest.param(p, marks=[pytest.mark.long] * (p != "backfill")) for p in simulated.POLICIES]
)
def test_the_range_holds_for_most_later_jobs_of_a_simulated_queue(policy):
    scores = simulated.Score(), simulated.Score()
    simulated.score(policy, "busy", 18, 11, scores)
    assert scores[0].held > 300
    assert all(0.65 < score.share(score.held) < 0.95 for score in scores)


@pytest.mark.long
def test_the_manual_states_how_often_it_held():
    scores = simulated.Score(), simulated.Score()
    for seed in range(3):
        simulated.score("backfill", "busy", 28, seed, scores)
    shares = " | ".join(f"{100 * each.share(part):.0f} %" for each in scores for part in (each.held, each.longer))
    [row] = [line for line in (ROOT / "docs/waiting.md").read_text().splitlines() if "| busy | backfill |" in line]
    assert row.endswith(f" | {shares} |")
