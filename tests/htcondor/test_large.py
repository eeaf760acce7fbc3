"""What a large pool needs: ads that are decoded late, and a second process for a part of the machines."""

import json
import os

import pytest
from msgspec import Raw
from msgspec.structs import replace

from benchmarks.shapes import save
from mosaic.model import NO_JOB, UNLISTED
from mosaic_collectors.htcondor import _pool
from mosaic_collectors.htcondor._ads import JobAd
from mosaic_collectors.htcondor._reading import Ads
from tests.htcondor.pools import JOB_ID, as_json, busy, documents, job, parse, slot
from tests.support.faults import refuse


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = save("htcondor", 6000, tmp_path_factory.mktemp("pool"), 1)[0]
    return [file.read_bytes() for file in folder.iterdir()]


def resolved(snapshot):
    """The snapshot with what each index stands for in its place."""

    def name(index):
        return None if index == NO_JOB else snapshot.jobs[index].id

    def named(held):
        return replace(held, job=name(held.job))

    def listed(records, index):
        return None if index == UNLISTED else records[index]

    nodes = [
        replace(
            node,
            runs=[replace(named(run), sharers=[*map(name, run.sharers)]) for run in node.runs],
            gpus=[*map(named, node.gpus)],
        )
        for node in snapshot.nodes
    ]
    jobs = [
        replace(each, request=listed(snapshot.requests, each.request), caveats=listed(snapshot.caveats, each.caveats))
        for each in sorted(snapshot.jobs, key=lambda each: each.id)
    ]
    return replace(snapshot, nodes=nodes, jobs=jobs, requests=set(snapshot.requests), caveats=set(snapshot.caveats))


def in_one_and_two_processes(monkeypatch, *contents):
    alone = parse(*contents)
    monkeypatch.setattr(_pool, "_MANY_SLOTS", 0)
    return resolved(alone), resolved(parse(*contents))


def numbered(number, name=None, **attributes):
    """A busy slot and its job."""
    job_id = f"ap1.example.org#{number}.0#1799000000"
    return busy(name or f"slot1@n{number}", GlobalJobId=job_id, **attributes), job(GlobalJobId=job_id)


def test_a_simulated_pool_is_the_same_from_two_processes(simulated, monkeypatch):
    alone, shared = in_one_and_two_processes(monkeypatch, *simulated)
    assert shared == alone
    assert any(gpu.job for node in alone.nodes for gpu in node.gpus)


def test_the_recording_is_the_same_from_two_processes(monkeypatch):
    alone, shared = in_one_and_two_processes(monkeypatch, "status.json", "queue.json")
    assert shared == alone


def test_a_pool_is_the_same_where_no_second_process_can_be_had(simulated, monkeypatch):
    monkeypatch.setattr(os, "fork", refuse)
    alone, shared = in_one_and_two_processes(monkeypatch, *simulated)
    assert shared == alone


def test_a_job_on_the_first_and_the_last_machine_stays_one_job(monkeypatch):
    slots, jobs = map(list, zip(*map(numbered, range(1, 9)), strict=True))
    slots += busy("slot1@a", JobUniverse=11), busy("slot1@z", JobUniverse=11)
    alone, shared = in_one_and_two_processes(monkeypatch, slots, [*jobs, job(JobUniverse=11, MinHosts=2)])
    assert shared == alone
    assert [each.nodes for each in shared.jobs if each.id == JOB_ID] == [("a", "z")]


def test_jobs_on_the_same_cores_keep_their_places(monkeypatch):
    both = numbered(1, "slot1@a"), numbered(2, "slot2@a", BackfillSlot=True), *map(numbered, range(3, 9))
    alone, shared = in_one_and_two_processes(monkeypatch, *map(list, zip(*both, strict=True)))
    assert shared == alone
    assert shared.nodes[0].runs[0].sharers == ["ap1.example.org#2.0#1799000000"]


def test_a_note_too_long_to_store_is_left_to_the_stores_mending(monkeypatch):
    broken = [slot(f"slot{number}@a", SlotBrokenReason=f"{number:01000}") for number in range(11)]
    alone, shared = in_one_and_two_processes(monkeypatch, [*broken, slot("slot1@b")])
    assert shared == alone
    assert len(shared.nodes[0].note) > 11_000


@pytest.mark.parametrize("damaged", ["slot", "job"])
def test_an_ad_that_proves_unreadable_only_when_it_is_used_is_counted_once(damaged, monkeypatch):
    slots, jobs = map(list, zip(*map(numbered, range(1, 9)), strict=True))
    (slots if damaged == "slot" else jobs)[0]["ImageSize"] = "HUGE"
    contents = (as_json(ads).replace(b'"HUGE"', b"1e999") for ads in (slots, jobs))
    alone, shared = in_one_and_two_processes(monkeypatch, *contents)
    assert shared == alone
    assert (shared.skipped, len(shared.nodes), len(shared.jobs)) == (1, 8 - (damaged == "slot"), 8)


def test_late_decoding_gives_what_another_letter_case_gives(simulated):
    lowered = [[{name.lower(): value for name, value in ad.items()} for ad in json.loads(each)] for each in simulated]
    assert parse(*lowered) == parse(*simulated)


def test_the_ads_of_jobs_and_of_their_slots_stay_text_until_they_are_used():
    ads = Ads(documents([busy(), slot("slot2@n1.example.org")], [job()]), JobAd)
    with_job, free = ads.slots.by_host["n1.example.org"]
    assert [isinstance(ad, Raw) for ad in (with_job, ads.jobs.by_id[JOB_ID], free)] == [True, True, False]
    assert ads.jobs.take(JOB_ID).user == "ada@example.org"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("earlier", "later", "state", "pending"), [(1, 2, "running", 0), (2, 1, "pending", 1)])
def test_of_two_ads_of_a_job_without_a_slot_the_later_says_whether_it_waits(earlier, later, state, pending, order):
    ads = [job(JobStatus=earlier, ServerTime=1_799_990_000), job(JobStatus=later, ServerTime=1_799_990_060)]
    snapshot = parse([slot()], ads[::order])
    assert ([each.state for each in snapshot.jobs], snapshot.pending) == ([state], pending)


def test_jobs_that_are_filed_at_once_give_what_filing_each_gives(simulated, monkeypatch):
    slots, jobs = sorted(simulated, key=lambda text: b'"JobStatus"' in text)
    filed = Ads([], JobAd).jobs
    each = [[Raw(json.dumps(ad).encode()) for ad in json.loads(text)] for text in (slots, jobs, jobs)]
    assert [filed.file_all(ads) for ads in each] == [False, True, False]
    assert len(filed.by_id) == len(each[1])
    at_once = parse(*simulated)
    monkeypatch.setattr(type(filed), "file_all", lambda *_: False)
    assert parse(*simulated) == at_once
