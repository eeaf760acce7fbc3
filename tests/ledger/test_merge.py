"""Each attempt is in the ledger once and knows its job, in whatever order and however often it comes."""

import itertools
import json

import pytest
from msgspec import structs

from mosaic._ledger import Ledger, SourceLedger, merge
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.model import Ask, Request
from tests.support.ledger import DAY, NOON, attempt, fill, rows


@pytest.fixture
def config(tmp_path):
    return Config(state=tmp_path / "it's [a] state")


def versions(config):
    return {file: file.stat().st_ino for file in Ledger(config).files()}


def test_every_field_comes_back(config):
    request = Request((Ask("cores", 2, "task", 4, "--cpus-per-task"),), cores=8)
    given = attempt(
        "7_1", NOON, 100, 8, alias="9", group="g", queue="q", name="a|\n'é", batch="7", outcome="failed", exit_code=3,
        reason="why", gpus=2, memory=1 << 40, time_limit=600, cpu_seconds=200.5, memory_peak=5, request=request,
        nodes=("n1", "n2"), eligible=NOON - 130, submitted=NOON - 200,
    )  # fmt: skip
    fill(config, [given])
    [job] = rows(config)
    kept = {name: value for name, value in structs.asdict(given).items() if name in job}
    assert job.items() >= {**kept, "nodes": ["n1", "n2"], "request": job["request"], "caveats": None}.items()
    assert json.loads(job["request"])[1] == 8
    assert (job["wait_seconds"], job["gpu_seconds"], job["efficiency"]) == (30, 200, 200.5 / 800)


def test_adding_again_writes_nothing(config):
    jobs = [attempt(str(n), NOON - n * DAY) for n in range(3)]
    assert fill(config, jobs * 2).new == 3
    before = versions(config)
    assert (fill(config, jobs).new, versions(config)) == (0, before)
    assert [file.name for file in before] == ["2026-11-08.parquet", "2026-11-09.parquet", "2026-11-10.parquet"]


REQUEUED = [
    attempt("1", NOON - 9 * DAY, 10, 2, resumes="yes", outcome="unknown", submitted=NOON - 9 * DAY - 15, cpu_seconds=5),
    attempt("1", NOON - 4 * DAY, 20, 2, resumes="maybe", outcome="node_failure", submitted=NOON - 9 * DAY + 1),
    attempt("1", NOON, 30, 2, submitted=NOON - 4 * DAY, cpu_seconds=35),
    attempt("1", NOON + DAY, 7, 1, submitted=NOON + DAY - 8, user="bob"),
]


@pytest.mark.parametrize("order", [*itertools.permutations(range(4))][::3], ids=str)
def test_attempts_make_one_job_and_a_reused_id_another_in_any_order(config, order):
    for place in order:
        fill(config, [REQUEUED[place]])
    found = rows(config, "user, outcome, attempts, wall_seconds, core_seconds, cpu_seconds, efficiency, wait_seconds")
    assert [tuple(job.values()) for job in found] == [
        ("ada", "completed", 3, 60, 120, 40, 0.5, 5),
        ("bob", "completed", 1, 7, 7, None, None, 1),
    ]
    assert [job["attempts"] for job in rows(config, since=NOON - 1, until=NOON + 1)] == [3]


def test_a_requeued_job_has_not_ended_and_a_preempted_one_has_unless_it_goes_on(config):
    fill(config, [REQUEUED[0], attempt("2", NOON, outcome="preempted", resumes="maybe")])
    assert [job["id"] for job in rows(config)] == ["2"]
    assert rows(config, going_on=[("pool", "2")]) == []
    assert len(rows(config, table="attempts")) == 2


@pytest.mark.parametrize("step", [1, -1])
def test_a_record_that_is_rewritten_on_a_later_day_replaces_itself(config, step):
    failed = attempt("1", NOON, outcome="failed")
    for each in [failed, structs.replace(failed, ended=NOON + DAY, outcome="unknown", resumes="yes")][::step]:
        fill(config, [each, attempt("2", NOON + DAY)])
    assert rows(config, "id, ended", "attempts") == [{"id": "1", "ended": NOON + DAY}, {"id": "2", "ended": NOON + DAY}]


def test_a_newer_record_replaces_an_older_but_a_sparse_one_spoils_nothing(config):
    full = attempt("7_1", NOON, alias="9", cpu_seconds=0, memory_peak=8)
    fill(config, [full])
    fill(config, [structs.replace(full, cpu_seconds=40)])
    fill(config, [attempt("7_1", NOON), attempt("9", NOON)])
    assert rows(config, "id, cpu_seconds") == [{"id": "7_1", "cpu_seconds": 40}]


def test_sources_do_not_share_ids(config):
    for source in ("a", "b/../c"):
        fill(config, [attempt("1", NOON)], source)
    assert sorted(job["source"] for job in rows(config)) == ["a", "b/../c"]


def test_impossible_values_become_unknown_and_spoil_no_other(config):
    odd = attempt("1", NOON, cpu_seconds=float("nan"), memory=-1, time_limit=1e30, outcome="odd", name="x" * 5000)
    added = fill(config, [odd, attempt("2", 1e12), attempt("", NOON)])
    [job] = rows(config)
    assert (added.impossible, job["outcome"], len(job["name"])) == (2, "unknown", 1000)
    assert (job["cpu_seconds"], job["memory"], job["time_limit"]) == (None, None, None)


def test_domains_are_stripped_as_on_the_pages(config):
    fill(config, [attempt(user, NOON, user=user) for user in ("a@X.example.org", "b@other.org", "c")])
    stripping = structs.replace(config, strip_domains=("*.example.org", "it's"))
    assert [job["user"] for job in rows(stripping)] == ["a", "b@other.org", "c"]


def test_old_days_are_removed_but_not_by_a_clock_that_jumps(config):
    fill(config, [attempt(str(n), NOON - n * DAY) for n in (0, 9, 12)])
    SourceLedger(config.state, "pool").prune(10 * DAY, NOON + 400 * DAY)
    assert [job["id"] for job in rows(config)] == ["9", "0"]


def test_a_damaged_file_is_named_and_left_as_it_is(config):
    fill(config, [attempt("1", NOON)])
    [file] = Ledger(config).files()
    file.write_bytes(broken := file.read_bytes()[:-9])
    for work in (lambda: rows(config), lambda: fill(config, [attempt("2", NOON)])):
        with pytest.raises(StoreError, match=file.name):
            work()
    assert file.read_bytes() == broken


def test_a_day_from_another_host_that_is_no_ledger_is_refused(config):
    with pytest.raises(StoreError, match="cannot add to"):
        merge.add_day(SourceLedger(config.state, "pool"), b"PAR1 nonsense")
