"""Saved history. The recording's expected values are from its truth.json, and the others from how each ad is made."""

import json
import re
from random import Random

import pytest
from msgspec import structs

from mosaic.collector import Document, Need
from mosaic.collector.saved import read_saved
from mosaic.config import load_config
from mosaic.errors import SourceError
from mosaic.ops.record import Aliases
from mosaic_collectors.htcondor import HTCondor
from tests.htcondor.pools import JOB_ID, NOW, all_as_text, as_json, busy, collector, documents, parse
from tests.support.cli import mosaic, write_config
from tests.support.ledger import rows
from tests.support.needs import SAMPLES

RECORDING = SAMPLES / "ended" / "htcondor-23.9.6"
TRUTH = json.loads((RECORDING / "truth.json").read_bytes())
MIB = 1 << 20


def saved(form):
    return [next(RECORDING.rglob(f"history-{schedd}.{form}")).read_bytes() for schedd in ("ap1", "ap2")]


def history_file(text):
    """As the schedd writes it: unsorted, with a banner after each ad. An old one repeats attributes."""
    ads = [ad.split(b"\n") for ad in text.strip().split(b"\n\n")]
    banner = b'*** Offset = 0 ClusterId = 1 ProcId = 0 Owner = "x" CompletionDate = 0\n'
    return b"".join(b"\n".join([b"JobStatus = 4", *Random(0).sample(ad, len(ad)), banner]) for ad in ads)


FORMS = {
    "json": saved("json"),
    "long": saved("long"),
    "file": [history_file(text) for text in saved("long")],
    "joined json": [b"$ condor_history -json\n" + b"".join(saved("json"))],
    "joined long": [b"$ condor_history -long\n" + b"".join(saved("long"))],
    "file and long": [history_file(saved("long")[0]) + saved("long")[1]],
    "json lines": [b"".join(json.dumps(ad).encode() + b"\n" for ad in json.loads(text)) for text in saved("json")],
    "lower case": [re.sub(rb"(?m)^\w+", lambda name: name[0].lower(), text) for text in saved("long")],
    "no blank lines": [text.replace(b"\n\n", b"\n") for text in saved("long")],
}


def ended(*contents):
    return {each.id: each for part in collector().parse_ended(documents(*contents)) for each in part.attempts}


def ad(**attributes):
    """A job that completed after an hour on 2 cores. An attribute given as None is left out."""
    usual = {"GlobalJobId": JOB_ID, "User": "ada@example.org", "JobStatus": 4, "LastJobStatus": 2, "ExitCode": 0}
    usual |= {"QDate": NOW - 4000, "JobStartDate": NOW - 3600, "CompletionDate": NOW, "EnteredCurrentStatus": NOW}
    usual |= {"RemoteWallClockTime": 3600.0, "RemoteUserCpu": 1800.0, "NumJobStarts": 1, "RequestCpus": 2}
    usual |= {"RequestMemory": 1024, "LastRemoteHost": "slot1_1@n1.example.org", "ResidentSetSize": 500 << 10}
    return {name: value for name, value in (usual | attributes).items() if value is not None}


def one(**attributes):
    return ended([ad(**attributes)])[JOB_ID]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_truth_to_the_core_second(form):
    attempts = ended(*FORMS[form])
    assert attempts.keys() == {job["id"] for job in TRUTH["jobs"]}
    assert attempts == ended(*FORMS["json"])
    assert sum(each.core_seconds for each in attempts.values()) == TRUTH["totals"]["core_seconds"]
    for job in TRUTH["jobs"]:
        mine = attempts[job["id"]]
        same = ("name", "outcome", "exit_code", "signal", "gpus", "attempts", "wall_seconds", "core_seconds")
        assert {name: getattr(mine, name) for name in same} == {name: job[name] for name in same}
        assert (mine.user, mine.group) == (f"{job['user']}@example.org", job["group"] or "")
        assert (mine.submitted, mine.ended) == (job["submit"], job["end"])
        assert (mine.started and mine.started - mine.submitted) == job["wait_seconds"]
        assert list(mine.nodes) == [f"{node}.example.org" for node in job["nodes"]]
        unmeasured = not job["attempts"] or job["name"] in ("parallel", "local")
        assert mine.cpu_seconds == (None if unmeasured else job["recorded_cpu_seconds"])


def test_importing_every_form_gives_each_job_once(tmp_path):
    config = write_config(tmp_path, {"kind": "htcondor"}, state="state", ledger={"keep": "3650d"})
    for folder in (RECORDING, RECORDING / "other-forms"):
        mosaic("import", "-c", config, folder)
    found = rows(load_config(config), '"user", core_seconds')
    assert len(found) == TRUTH["totals"]["jobs"]
    for user, truth in TRUTH["by_user"].items():
        assert sum(row["core_seconds"] for row in found if row["user"].startswith(user)) == truth["core_seconds"]


def test_numbers_that_were_saved_as_text_give_the_same_jobs():
    assert ended(*map(all_as_text, saved("json"))) == ended(*saved("json"))


def test_importing_an_empty_file_says_so(tmp_path):
    config = write_config(tmp_path, {"name": "pool", "kind": "htcondor"})
    (tmp_path / "history.json").write_text("\n")
    done = mosaic("import", "-c", config, tmp_path / "history.json")
    assert done.stderr == f"mosaic: pool: {tmp_path}/history.json is empty; if jobs have ended, check what saves it\n"


def test_history_and_epochs_beside_slots_and_jobs_do_not_change_the_wall():
    def wall(*paths):
        return collector().parse(read_saved(paths, {"htcondor": HTCondor})["htcondor"], None)

    assert wall(RECORDING, RECORDING / "other-forms") == wall(RECORDING / "slots.json", RECORDING / "jobs.json")


def test_a_completed_job_that_is_still_in_the_queue_is_not_history():
    (kept,) = (each for each in json.loads((RECORDING / "jobs.json").read_bytes()) if each["JobStatus"] == 4)
    (document,) = documents([kept])
    assert (HTCondor.recognises(document), HTCondor.recognises_ended(document)) == (True, False)


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("other-forms/history-ap1.txt", "plain table of condor_history, which lacks GlobalJobId"),
        ("other-forms/epochs-ap1.json", "holds epochs"),
        ("jobs.json", "no usable ad of a job that has left the queue"),
        ("slots.json", "no usable ad of a job that has left the queue"),
        ("README.md", "lacks GlobalJobId"),
    ],
)
def test_other_output_is_refused_with_the_command_to_run(name, says):
    data = (RECORDING / name).read_bytes()
    assert not HTCondor.recognises_ended(Document(name, data))
    with pytest.raises(SourceError, match=f"{says}.*condor_history -name SCHEDD -json"):
        ended(data)


@pytest.mark.parametrize(
    ("left_out", "named"),
    [
        ("RemoteWallClockTime JobStartDate", "JobStartDate, RemoteWallClockTime"),
        ("JobStartDate", "JobStartDate"),
        ("EnteredCurrentStatus", "EnteredCurrentStatus"),
        ("GlobalJobId User Owner", "GlobalJobId, User"),
        ("JobStatus", "JobStatus"),
        ("CpusProvisioned RequestCpus", "CpusProvisioned"),
    ],
)
@pytest.mark.parametrize("form", ["json", "long"])
def test_a_file_with_too_few_attributes_is_refused_by_naming_them(form, left_out, named):
    text = re.sub(rb'(?m)^ *"?(?:%b)\b.*\n' % left_out.replace(" ", "|").encode(), b"", FORMS[form][0])
    with pytest.raises(SourceError, match=f"lacks {named};"):
        ended(text)


def test_the_fewest_attributes_give_the_same_jobs_with_the_rest_unknown():
    names = [
        "GlobalJobId",
        "JobStatus",
        "Owner",
        "EnteredCurrentStatus",
        "JobStartDate",
        "RemoteWallClockTime",
        "RequestCpus",
    ]
    few = ended([{name: each[name] for name in names if name in each} for each in json.loads(FORMS["json"][0])])
    whole = ended(FORMS["json"][0])
    assert {key: each.started for key, each in few.items()} == {key: each.started for key, each in whole.items()}
    assert {(each.outcome, each.cpu_seconds, each.memory_peak) for each in few.values()} == {
        ("unknown", None, None),
        ("cancelled", None, None),
    }


@pytest.mark.parametrize("form", ["json", "long"])
def test_a_cut_off_file_is_refused(form):
    text = FORMS[form][0]
    with pytest.raises(SourceError, match=r"cut off.*condor_history"):
        ended(text[: text.rindex(b"JobStatus")])


def test_an_ad_that_is_still_being_written_or_is_malformed_is_counted_and_costs_no_other():
    text = FORMS["file"][1] + b'JobStatus = 4\nGlobalJobId = "ap2.ex'
    parts = collector().parse_ended(documents(text, [ad(), ad(RemoteWallClockTime="long"), ad(JobStatus=None)]))
    assert [(len(part.attempts), part.skipped) for part in parts] == [(text.count(b"***") + 1, 3)]


@pytest.mark.parametrize("text", [b"", b"[\n]\n", b"[ ]"])
def test_an_empty_history_has_no_jobs(text):
    assert ended(text) == {}


def removed(reason="via condor_rm (by user ada)", last=2, **attributes):
    return {"JobStatus": 3, "LastJobStatus": last, "CompletionDate": 0, "RemoveReason": reason, **attributes}


def held(code, subcode=0, text="", **attributes):
    return removed(last=5, LastHoldReasonCode=code, LastHoldReasonSubCode=subcode, LastHoldReason=text, **attributes)


def by_policy(expression, **attributes):
    return removed(f"The system macro SYSTEM_PERIODIC_REMOVE expression '{expression}' evaluated to TRUE", **attributes)


EITHER = "RemoteWallClockTime > 9000 || ResidentSetSize > 1024 * RequestMemory"
ENDINGS = {
    "its own code for success": ({"ExitCode": 3, "JobSuccessExitCode": 3}, "completed"),
    "zero is not its code for success": ({"JobSuccessExitCode": 3}, "failed"),
    "cleared from the queue": (removed(last=4, CompletionDate=NOW, EnteredCurrentStatus=NOW + 999), "completed"),
    "removed during a retry": (removed(CompletionDate=NOW - 99, ExitCode=1), "cancelled"),
    "the user's own reason": (removed("its runtime is wrong, /home/secret (by user ada)"), "cancelled"),
    "job duration": (held(46), "timeout"),
    "cgroup": (held(34, 102), "out_of_memory"),
    "cgroup, before subcodes": (held(34), "out_of_memory"),
    "disk": (held(34, 104, "disk, not memory"), "cancelled"),
    "startd's run time": (held(21, 103), "timeout"),
    "startd's cores": (held(21, 101), "cancelled"),
    "pool's hold": (held(26, 0, "Job in /home/secret exceeded its memory request"), "out_of_memory"),
    "a path that sounds like it": (held(13, 2, "reading /home/secret/memory/runtime.dat"), "cancelled"),
    "released, then removed": (held(47) | {"LastJobStatus": 2}, "cancelled"),
    "held, then purged": (held(47) | {"RemoveReason": "JobStatus == 5 && EnteredCurrentStatus < 9"}, "timeout"),
    "site's words": (
        removed("Job removed by SYSTEM_PERIODIC_REMOVE due to wall time exceeded allowed max."),
        "timeout",
    ),
    "time in its status": (by_policy("(JobStatus == 2) && (time() - EnteredCurrentStatus) > 3600"), "timeout"),
    "waited too long": (by_policy("time() - QDate > 9", last=1), "cancelled"),
    "too many starts": (by_policy("NumJobStarts > 10"), "cancelled"),
    "either, over its memory": (by_policy(EITHER, ResidentSetSize=2 << 20), "out_of_memory"),
    "either, within it": (by_policy(EITHER), "cancelled"),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_how_a_job_ended_also_after_it_is_recorded(name):
    attributes, outcome = ENDINGS[name]
    attempt = one(**attributes)
    assert (attempt.outcome, attempt.ended, "secret" in repr(attempt)) == (outcome, NOW, False)
    (recorded,) = collector().scrub_ended(documents([ad(**attributes, Args="secret")]), None)
    assert (ended(recorded.data)[JOB_ID], b"secret" in recorded.data) == (attempt, False)


def test_a_job_that_was_held_for_days_held_cores_only_while_it_ran():
    attempt = one(**held(47, EnteredCurrentStatus=NOW + 500_000, LastVacateTime=NOW))
    assert (attempt.stopped, attempt.ended, attempt.core_seconds) == (NOW, NOW + 500_000, 7200)


def test_the_last_runs_cpu_time_is_not_set_against_the_time_of_all():
    assert one(NumJobStarts=2).cpu_seconds is None
    assert one(NumJobStarts=2, CumulativeRemoteUserCpu=3000, CumulativeRemoteSysCpu=5).cpu_seconds == 3005


@pytest.mark.parametrize(
    ("attributes", "bounds"),
    [
        ({}, set()),
        ({"RemoteWallClockTime": 5}, {"cpu", "memory"}),
        ({"CumulativeSuspensionTime": 2000}, {"cpu"}),
        ({"JobDisconnectedDate": NOW - 3000, "NumJobStarts": 2, "CumulativeRemoteUserCpu": 9}, {"cpu"}),
        (held(34, 102), {"memory"}),
    ],
)
def test_a_figure_that_may_be_too_low_says_so(attributes, bounds):
    assert {each.figure for each in one(**attributes).caveats if each.proof == "lower_bound"} == bounds


def test_an_ended_job_is_spelt_as_it_was_while_it_ran():
    shared = {"AccountingGroup": "physics.hep.ada", "DAGManJobId": 5, "JobBatchName": "fit", "MemoryProvisioned": 2048}
    (job,) = parse([busy("slot1_1@n1.example.org", 2)], [ad(JobStatus=2, ServerTime=NOW, **shared)]).jobs
    attempt, same = one(**shared), ("id", "user", "group", "queue", "name", "batch", "nodes", "cores", "memory")
    assert [getattr(attempt, name) for name in same] == [getattr(job, name) for name in same]


def test_a_static_slot_counts_whole_and_its_owner_answers_for_the_request():
    attempt = one(LastRemoteHost="slot2@n1.example.org", MachineAttrCpus0=8, GPUsProvisioned=1)
    assert (attempt.cores, attempt.gpus, attempt.request.cores, attempt.request.fixed) == (8, 0, 2, True)


def test_an_anonymised_history_names_nobody_and_keeps_the_figures():
    scrubbed = collector().scrub_ended(documents(*FORMS["long"]), Aliases())
    assert not re.search(rb"astro|physics|example\.org|wn0|/srv|sweep", b"".join(each.data for each in scrubbed))
    names = dict.fromkeys(("id", "user", "group", "queue", "name", "batch", "nodes"))
    before, after = (ended(*texts).values() for texts in (FORMS["long"], [each.data for each in scrubbed]))
    assert [structs.replace(each, **names) for each in after] == [structs.replace(each, **names) for each in before]


BOTH = {"AllowedExecuteDuration": 3600, "AllowedJobDuration": 5400}


@pytest.mark.parametrize(
    ("limits", "amount", "more", "line"),
    [
        (BOTH, 5000, True, "allowed_execute_duration = 5000"),
        (BOTH, 7200, True, "allowed_execute_duration = 7200\nallowed_job_duration = 7200"),
        (BOTH, 900, False, "allowed_execute_duration = 900"),
        ({"MaxRuntime": 3600}, 7200, True, "+MaxRuntime = 7200"),
        (BOTH, 3600, True, None),
        (BOTH, 4000, False, None),
        ({}, 900, False, None),
    ],
)
def test_advice_for_time_changes_the_options_that_the_job_has(limits, amount, more, line):
    advice = HTCondor.advise(one(**limits).request, Need(resource="time", amount=amount, held=3600, more=more))
    assert (advice and advice.submit, advice is None) == (line, line is None)


def test_a_limit_that_is_in_a_policy_gets_words_and_no_line():
    advice = HTCondor.advise(one().request, Need(resource="time", amount=7200, held=3600, more=True))
    assert ("2 h" in advice.text, "periodic_remove" in advice.text, advice.submit) == (True, True, None)


def test_a_long_history_comes_in_parts(monkeypatch):
    monkeypatch.setattr("mosaic_collectors.htcondor._attempts._PART", 400)
    text = as_json([ad(GlobalJobId=f"ap1#{number}.0#1") for number in range(1000)])
    assert [len(part.attempts) for part in collector().parse_ended(documents(text))] == [400, 400, 200]
