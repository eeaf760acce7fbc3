"""`mosaic show` on ended jobs."""

import json
import shlex

import pytest

from mosaic._ledger import SourceLedger
from mosaic.config import Config
from mosaic.model import Ask, Caveat, Request
from mosaic.store import Store
from tests.show.test_show import answer, show, words
from tests.support.cli import mosaic, write_config
from tests.support.ended import CLUSTER, HOUR, add, attempts, collected, eaten, present
from tests.support.ledger import DAY, NOON, attempt, fill
from tests.support.records import running


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    folder = tmp_path_factory.mktemp("past")
    add(folder, attempts())
    collected(folder, present().snapshot)
    return folder


def test_a_job_says_how_it_ended_what_it_used_and_what_to_ask_for(past):
    text = words(show(past, "1"))
    assert "It was killed for using more memory than it was allowed." in text
    assert "Waited 30 min" in text
    assert "Cores 8 8 6 75 % Peak memory 16 GiB 16 GiB at most 16 GiB at most 100 % Time 4 h 1 h 25 %" in text
    assert "An upper bound: it includes the file cache" in text
    assert "request_memory = 32768MB Going by this job alone." in text


def test_the_figures_are_those_of_mosaic_jobs(past):
    listed = json.loads(mosaic("jobs", "--json", "--user", "ada", cwd=past).stdout)
    assert [row["id"] for row in listed] == ["2", "1"]
    for row in listed:
        shown = answer(past, row["id"])
        same = (row.keys() & shown.keys()) - {"submitted", "started", "ended"}
        assert {key: shown[key] for key in same} == {key: row[key] for key in same}
        assert len(same) > 20


def test_attempts_come_with_their_nodes_and_outcomes(past):
    job = answer(past, "2")
    each = [*job["earlier_attempts"], job["last_attempt"]]
    assert [(one["nodes"], one["outcome"], one["wall_seconds"]) for one in each] == [
        (["n2"], "node_failure", 600),
        (["n1"], "failed", 1200),
    ]
    assert (job["wall_seconds"], job["wait_seconds"], job["efficiency"]) == (1800, 60, 0.5)
    text = words(show(past, "2"))
    assert "10 min n2 It was lost with its node" in text
    assert "the CPU time of some of its attempts is not known" in text


def test_what_was_not_measured_is_unknown(past):
    assert "CPU time unknown" in words(show(past, "30"))


@pytest.mark.parametrize(
    ("name", "job"),
    [
        ("4", "4"),
        ("20_1", "21"),
        ("20_7", "20"),
        ("20_[3-9:2]", "20"),
        ("70.1", f"{CLUSTER}.1#1790000000"),
        ("AP1#70.0", f"{CLUSTER}.0#1790000000"),
        (f"{CLUSTER}.0", f"{CLUSTER}.0#1790000000"),
        ("train-x", "lab/train-x"),
    ],
)
def test_a_job_is_found_by_any_of_its_ids_however_old(past, name, job):
    assert answer(past, name)["id"] == job


@pytest.mark.parametrize("name", ["20_4", "0.1", "ap2#70.0", "7", "' OR true --", "%", "\x00", "\udcff"], ids=ascii)
def test_a_near_miss_finds_nothing(past, name):
    assert "no job, node or user is known as" in show(past, name, status=1)


def test_a_reused_id_gives_the_newest_and_the_command_for_the_one_before(past):
    text = show(past, "3")
    assert "User dora@lab.example" in words(text)
    assert "carol timed out" in words(text)
    assert answer(past, *shlex.split(text.rpartition("mosaic show")[2]))["user"] == "carol"


def test_the_id_of_an_array_or_cluster_lists_its_tasks_with_failures_first(past):
    tasks = answer(past, "20")["tasks"]
    assert [line["alias"] for line in tasks["lines"]] == ["20_1", "20_[3-9:2]", "20_2"]
    assert tasks["outcomes"] == {"completed": 1, "failed": 1, "cancelled": 4}
    assert words(show(past, "70")).startswith(f"Batch {CLUSTER} pool, fay Ended jobs 2 jobs: 2 completed")


def test_a_job_that_runs_again_has_not_ended_and_names_its_earlier_attempts(past):
    job = answer(past, "5")
    assert (job["state"], [each["nodes"] for each in job["earlier_attempts"]]) == ("running", [["n2"]])
    assert "Earlier attempts" in show(past, "5")
    assert "went back into the queue" in show(past, "6", status=1)


def test_what_runs_comes_before_what_ended_unless_that_is_asked_for(tmp_path):
    add(tmp_path, [attempt("7", NOON - DAY, user="eve")])
    collected(tmp_path, present([running("7")]).snapshot)
    assert [answer(tmp_path, "7", *more)["user"] for more in ([], ["--ended"])] == ["ada", "eve"]


def test_a_source_tells_ended_namesakes_apart(tmp_path):
    write_config(tmp_path, *({"kind": "slurm", "name": name} for name in "ab"))
    for name in "ab":
        fill(Config(state=tmp_path / "state"), [attempt("7", NOON, user=name)], name)
    assert "mosaic show --job 7 --source b" in show(tmp_path, "7", status=1)
    assert answer(tmp_path, "7", "--source", "b")["user"] == "b"


def test_a_request_that_another_scheduler_stored_gets_advice_without_a_line(tmp_path):
    add(tmp_path, attempts())
    write_config(tmp_path, {"kind": "slurm", "name": "pool"})
    [change] = answer(tmp_path, "1")["next_time"]["changes"]
    assert (change["resource"], change["more"], change["submit"]) == ("memory", True, None)


def test_an_ended_job_is_shown_without_decoding_the_running_ones(tmp_path, monkeypatch):
    add(tmp_path, [attempt("123456", NOON)])
    collected(tmp_path, present().snapshot)
    monkeypatch.delattr(Store, "latest")
    assert answer(tmp_path, "123456")["state"] == "ended"


def test_a_user_without_a_job_now_has_a_week_with_arrays_folded(past):
    week = answer(past, "brian")["ended"]
    assert [(line["batch"], line["outcomes"]) for line in week["lines"]] == [
        ("20", {"completed": 1, "failed": 1, "cancelled": 4}),
        ("", {"completed": 1}),
    ]
    assert "7 jobs: 1 failed, 2 completed, 4 cancelled" in words(show(past, "brian"))
    assert answer(past, "Dora")["user"] == "dora@lab.example"
    assert answer(past, "carol")["ended"] is None
    assert [line["id"] for line in answer(past, "ada")["ended"]["lines"]] == ["1", "2"]


def test_a_failing_node_says_how_its_jobs_ended(tmp_path):
    add(tmp_path, [*eaten(), attempt("8", NOON - 5 * HOUR, nodes=("n3",))])
    collected(tmp_path, present().snapshot)
    text = words(show(tmp_path, "n3"))
    assert "drain n3" in text
    assert "10 jobs: 9 failed, 1 completed" in text
    assert "908 carol sim" in text
    assert answer(tmp_path, "n1")["ended"] is None


def test_a_damaged_ledger_does_not_cost_the_answer_about_what_runs(tmp_path):
    add(tmp_path, attempts())
    collected(tmp_path, present().snapshot)
    SourceLedger(tmp_path / "state", "pool").path(NOON // DAY).write_text("no Parquet")
    result = mosaic("show", "5", cwd=tmp_path)
    assert result.stdout.startswith("Job 5")
    assert "damaged file" in result.stderr
    assert "damaged file" in show(tmp_path, "1", status=1)


def test_users_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    odd = "[/red]\x1b]0;x\x07\u202e"
    texts = dict.fromkeys(("name", "group", "queue", "reason", "alias"), odd)
    add(tmp_path, [attempt("7", NOON - n * DAY, batch="7", nodes=(odd,), **texts) for n in (1, 2)])
    collected(tmp_path, present([]).snapshot)
    for name in ("7", "ada"):
        text = show(tmp_path, name)
        assert "[/red]" in text
        assert [bad for bad in ("\x1b]", "\x07", "\u202e") if bad in text] == []


def test_a_list_and_a_job_give_the_same_bounds_and_a_bound_of_nothing_is_unknown(tmp_path):
    low = {"caveats": (Caveat("cpu", "lower_bound", "it was killed"),), "time_limit": 60, "gpus": 1}
    low["request"] = Request((Ask("gpus", 1, option="--gpus"),))
    add(tmp_path, [attempt(str(cpu), NOON - 9, 88, cpu_seconds=cpu, **low) for cpu in (0, 44)])
    collected(tmp_path, present().snapshot)
    table = words(mosaic("jobs", cwd=tmp_path).stdout)
    assert (table.count("%"), "at least 50 %" in table) == (1, True)
    text = words(show(tmp_path, "0"))
    assert "at least 0" not in text
    assert "GPUs 1 1 unknown Time 1 min 1 min 28 s 147 %" in text


def test_the_summary_names_a_failing_node_in_its_heading(tmp_path):
    add(tmp_path, eaten())
    collected(tmp_path, present().snapshot)
    assert "Findings: 1 node Failing node n3 on pool" in words(show(tmp_path))
