"""Which jobs wait, and why."""

import pytest

from mosaic.collector import Deadline
from tests.htcondor.pools import CHILD, NOW, busy, collector, job, parent, parse, slot
from tests.support.records import report_of

REJECTED = {"LastRejMatchReason": "no match found ", "EnteredCurrentStatus": NOW - 100}


def waiting(number=1, **attributes):
    return job(**{"GlobalJobId": f"ap1#{number}.0#1", "JobStatus": 1, **attributes})


def verdicts(snapshot):
    return [why.verdict for why in report_of(snapshot).queues.whys]


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        (REJECTED | {"LastRejMatchTime": NOW - 50}, "no free slot matched it at the last negotiation"),
        (REJECTED | {"LastRejMatchTime": NOW - 500}, ""),
        (REJECTED | {"JobCoolDownExpiration": NOW + 60}, "its last run was cut short, so it must cool down first"),
        ({"JobCoolDownExpiration": NOW - 60}, ""),
        ({"DeferralTime": NOW + 9000}, "it waits for its deferral_time"),
        ({"JobStatus": 9}, "it waits for the input files that it shares"),
        ({"JobStatus": 10}, "it is being prepared"),
    ],
)
def test_a_pending_job_has_its_present_reason(attributes, reason):
    snapshot = parse([slot()], [waiting(**attributes)])
    assert (snapshot.pending, snapshot.jobs[0].reason) == (1, reason)


def test_a_schedds_blocked_jobs_are_counted_and_asked_for(tmp_path, monkeypatch):
    """The testbed's version has no such jobs, so scripts stand in for the tools."""
    totals = '[{"Idle": 1, "Held": 2, "Blocked": 10, "Preparing": 100, "SchedulerBlocked": 1000, "Running": 5}]'
    blocked = '[{"GlobalJobId": "ap1#1.0#1", "JobStatus": 9}]'
    answers = f"case \"$*\" in *-totals*) echo '{totals}';; *'JobStatus == 9'*) echo '{blocked}';; esac"
    for name, script in (("condor_q", answers), ("condor_status", ""), ("condor_config", "")):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    source = collector(client="tools", pool="127.0.0.1", schedds=("ap1",), condor_config=tmp_path / "condor_config")
    snapshot = source.parse(source.fetch(None, Deadline(60)), None)
    assert (snapshot.pending, snapshot.held, [each.state for each in snapshot.jobs]) == (1111, 2, ["pending"])


def test_the_jobs_that_a_factory_has_yet_to_make_are_pending():
    schedd = {"MyType": "Scheduler", "Name": "ap1", "TotalIdleJobs": 3, "JobsUnmaterialized": 497}
    assert parse([slot()], [schedd]).pending == 500
    (queue,) = parse([slot()], [schedd], [waiting(1), waiting(2)]).queues
    assert (queue.pending, "497 pending jobs" in queue.note) == (499, True)


@pytest.mark.parametrize(("universe", "verdict"), [(5, "too_big"), (7, "unknown"), (9, "unknown"), (12, "unknown")])
def test_only_a_job_that_needs_a_slot_is_compared_with_the_pools(universe, verdict):
    assert verdicts(parse([slot()], [waiting(JobUniverse=universe, RequestCpus=64)])) == [verdict]


@pytest.mark.parametrize(("gpus", "verdict"), [(3, "unknown"), (4, "short"), (5, "too_big")])
def test_the_free_shares_of_a_busy_gpu_are_free_for_waiting_jobs(gpus, verdict):
    """Saved output is not matched, so no room is claimed."""
    slots = [parent(7, 8, AssignedGPUs="a,a,a,a", GPUs=3), busy(CHILD, AssignedGPUs="a", GPUs=1)]
    assert verdicts(parse(slots, [waiting(RequestGPUs=gpus)])) == [verdict]


def test_the_nodes_of_a_dag_are_a_batch_for_each_request():
    ads = [
        waiting(n, DAGManJobId=dag, RequestCpus=cores) for n, dag, cores in ((3, 1, 4), (4, 1, 4), (5, 1, 1), (6, 2, 4))
    ]
    batches = [each.batch for each in parse([slot()], ads).jobs]
    assert batches == ["ap1#1 (4 cores)", "ap1#1 (4 cores)", "ap1#1 (1 core)", "ap1#2 (4 cores)"]
