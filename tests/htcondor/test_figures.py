"""What each of a job's figures proves, and that only those are named whom it proves wrong."""

import pytest

from mosaic.analysis.tracking import track
from mosaic.config.findings import FindingSettings
from tests.htcondor.pools import CHILD, NOW, busy, caveats, findings, job, parent, parse

MIB = 1 << 20
HOUR = 3600


def on_a_child(ad, cores=4, age=HOUR, **attributes):
    return parse([parent(32 - cores, 32), busy(CHILD, cores, age, **attributes)], *([[ad]] if ad else []))


def kinds(snapshot):
    return [finding.kind for finding in findings(snapshot)]


def docker(age, share, lag=600, marks=None):
    """Four cores, of which the job uses that share. The schedd heard of it `lag` seconds ago."""
    marks = {"WantDocker": True} if marks is None else marks
    ad = job(age, RemoteUserCpu=4 * share * max(age - lag, 0), CpusUsage=0.0, RequestCpus=4, **marks)
    return on_a_child(ad, age=age, CpusUsage=0.0)


@pytest.mark.parametrize("marks", [{"WantDocker": True}, {"DockerImage": "debian:13"}, {}], ids=str)
def test_a_container_is_measured_by_its_counter_and_not_by_its_clients_rate(marks):
    (found,) = docker(10 * HOUR, 0.9, marks=marks).jobs
    assert (found.efficiency, found.basis) == (pytest.approx(0.9, abs=0.05), "measured")


@pytest.mark.parametrize("age", [700, 1500, 2500, HOUR, 2 * HOUR, 5 * HOUR])
@pytest.mark.parametrize("lag", [0, 1200])
def test_a_busy_container_is_never_named_however_late_its_counter(age, lag):
    assert kinds(docker(age, 0.75, lag)) == kinds(docker(age, 1.0, lag)) == []


@pytest.mark.parametrize("lag", [0, 1200])
def test_a_container_that_wastes_cores_is_named_within_an_hour_and_keeps_those_it_uses(lag):
    assert kinds(docker(HOUR, 0, lag)) == ["no_cpu"]
    assert findings(docker(HOUR, 0.25, lag))[0].submit in ("request_cpus = 1", "request_cpus = 2")


def test_a_container_that_stops_working_is_stalled_and_one_with_a_late_counter_is_not():
    def watched(stops_at):
        snapshot = None
        for age in range(6 * HOUR, 8 * HOUR, 300):
            heard = min(age // 900 * 900, stops_at)
            ad = job(RemoteUserCpu=heard, WantDocker=True, JobCurrentStartDate=NOW, ServerTime=NOW + age)
            snapshot = track(snapshot, parse([busy(JobStart=NOW)], [ad]), FindingSettings())
            yield from kinds(snapshot)

    assert (set(watched(6 * HOUR)), set(watched(9 * HOUR))) == ({"stalled"}, set())


def test_without_its_ad_a_container_is_known_by_more_resident_than_virtual_memory():
    snapshot = on_a_child(None, CpusUsage=0.0, ResidentSetSize=213928, ImageSize=39908)
    assert (snapshot.jobs[0].efficiency, snapshot.jobs[0].virtual) == (None, None)
    assert ("cpu", "unknown") in caveats(snapshot)
    assert on_a_child(None, CpusUsage=2.0, ResidentSetSize=213928, ImageSize=39908).jobs[0].efficiency == 0.5


@pytest.mark.parametrize(
    ("starts", "shadows", "total", "rate", "expected"),
    [
        pytest.param(1, 2, 10_800, 0.0, (0.9, "measured"), id="its total is of this run"),
        pytest.param(1, 3, 21_600, 3.6, (0.9, "rate"), id="an earlier reconnection doubled its total"),
        pytest.param(2, 3, 50_000, 3.6, (0.9, "rate"), id="its total spans runs"),
        pytest.param(2, 3, 50_000, 0.0, (0.0, "rate"), id="it may only be pausing"),
        pytest.param(1, 2, None, 3.6, (0.9, "rate"), id="no total was saved"),
        pytest.param(1, 2, 0, 0.0, (0.0, "measured"), id="it never worked"),
        pytest.param(2, 2, 50_000, 0.0, (0.0, "measured"), id="no shadow reconnected"),
    ],
)
def test_a_counter_that_a_new_shadow_has_zeroed_is_no_measurement(starts, shadows, total, rate, expected):
    ad = job(NumJobStarts=starts, NumShadowStarts=shadows, CumulativeRemoteUserCpu=total)
    (found,) = on_a_child(ad | {"RemoteUserCpu": 0, "StatsLifetimeStarter": 3000}, CpusUsage=rate).jobs
    assert (found.efficiency, found.basis) == expected


def test_time_suspended_in_this_run_does_not_count_against_a_restarted_job():
    ad = job(NumJobStarts=2, RemoteUserCpu=3600, StatsLifetimeStarter=3000, CumulativeSuspensionTime=7000)
    assert on_a_child(ad, TotalJobSuspendTime=2000).jobs[0].efficiency == 0.9


def test_a_suspension_since_the_counter_was_read_does_not_make_a_job_greedy():
    ad = job(RemoteUserCpu=4 * 2500, StatsLifetimeStarter=2500)
    assert on_a_child(ad, TotalJobSuspendTime=1000).jobs[0].efficiency == 1


def test_one_sample_of_a_slots_rate_blames_nobody():
    snapshot = on_a_child(None, CpusUsage=0.0)
    assert (caveats(snapshot), kinds(snapshot)) == ({("cpu", "sample")}, [])


@pytest.mark.parametrize(
    ("attributes", "phase", "reason"),
    [
        ({"TransferringInput": True}, "starting", "it waits for its input files"),
        ({"TransferringInput": True, "TransferQueued": True}, "starting", "transfer queue"),
        ({"DeferralTime": NOW + 60}, "starting", "deferral_time"),
        ({"DeferralTime": "/Expr(QDate + 9000)/", "NumJobStarts": 0}, "starting", "deferral_time"),
        ({"TransferringOutput": True}, "ending", "output files"),
        ({"JobStatus": 6}, "ending", "output files"),
        ({"TransferringInput": True, "JobCurrentStartExecutingDate": NOW - 3000}, "", ""),
        ({"DeferralTime": NOW - 3000}, "", ""),
    ],
)
def test_a_job_is_judged_only_while_its_program_runs(attributes, phase, reason):
    snapshot = on_a_child(job(RemoteUserCpu=0, StatsLifetimeStarter=2900, **attributes))
    assert (snapshot.jobs[0].phase, reason in snapshot.jobs[0].reason) == (phase, True)
    assert kinds(snapshot) == ([] if phase else ["no_cpu"])


def using(mebibytes, settings=None, slot=None, **attributes):
    """A busy one-core job in a slot of 2,048 MiB."""
    ad = job(**{"RemoteUserCpu": 3000, "StatsLifetimeStarter": 3000, "RequestMemory": 2048, **attributes})
    slots = [parent(7, 8, TotalSlotMemory=65536), busy(CHILD, ResidentSetSize=mebibytes * 1024, **slot or {})]
    return parse(slots, [ad], **settings or {})


def test_resident_memory_is_a_peak_over_all_of_a_jobs_runs():
    snapshot = using(9, ResidentSetSize=400 * 1024, ImageSize=400 * 1024)
    (found,) = snapshot.jobs
    assert (found.resident, found.resident_peak, found.virtual_peak) == (None, 400 * MIB, None)
    assert caveats(snapshot) == {("memory", "peak")}


def test_the_limit_is_the_slots_memory_unless_the_site_enforces_the_request():
    assert kinds(using(990, RequestMemory=1000)) == []
    assert findings(using(2000, RequestMemory=1000))[0].submit == "request_memory = 2560MB"
    assert findings(using(990, {"memory_limit": "request"}, RequestMemory=1000))[0].submit == "request_memory = 1280MB"


@pytest.mark.parametrize(
    ("version", "in_docker", "counts_cache"),
    [
        *((version, False, True) for version in ("10.9.0", "23.0.18", "23.9.6", "23.10.18", "24.0.2", "24.2.2")),
        *((version, False, False) for version in ("9.0.17", "23.0.19", "23.10.19", "24.0.3", "24.3.0", "25.0.1")),
        *((version, True, True) for version in ("23.0.22", "23.10.22", "24.0.6", "24.6.1")),
        *((version, True, False) for version in ("23.0.24", "23.10.24", "24.0.7", "24.7.3")),
    ],
)
def test_a_version_that_counts_the_file_cache_proves_no_shortage(version, in_docker, counts_cache):
    marks = {"WantDocker": True, "StatsLifetimeStarter": None} if in_docker else {}
    snapshot = using(2040, slot={"CondorVersion": f"$CondorVersion: {version} 2025-01-06 BuildID: 1 $"}, **marks)
    assert kinds(snapshot) == ([] if counts_cache else ["memory_limit"])


def test_such_a_version_still_proves_unused_memory():
    snapshot = using(900, slot={"CondorVersion": "$CondorVersion: 23.9.6 $", "Memory": 16384}, RequestMemory=16384)
    assert kinds(snapshot) == ["unused_memory"]


@pytest.mark.parametrize(
    "retry",
    [
        {"TransformBody_RequestMemory": "REQUIREMENTS VacateReasonSubCode == 102\x1eSET RequestMemory 4096"},
        {
            "TransformBody_RequestMemory": "EVALSET RequestMemory RetryRequestMemory[0]",
            "RetryRequestMemory": [3000, 4096],
        },
        {"RetryRequestMemory": "/Expr({ 3000,4096 })/"},
        {"TransformBody_RequestMemory": "EVALSET RequestMemory MIN({NextRequestMemory})", "MaxRequestMemory": 4096},
    ],
)
def test_an_overrun_is_planned_until_the_last_retry(retry):
    assert kinds(using(2040, **retry)) == []
    (finding,) = findings(using(4090, slot={"Memory": 4096}, RequestMemory=4096, **retry))
    assert finding.submit == "request_memory = 5120MB\nretry_request_memory = 6656MB"


def gpu_machine(offered, *holdings, **attributes):
    """Each holding is the ids of a job's shares, and the use that the monitor reports for them."""
    slots = [parent(8, 16, AssignedGPUs=",".join(offered), TotalSlotGPUs=len(offered), **attributes)]
    for number, (ids, use) in enumerate(holdings, 1):
        mine = {"AssignedGPUs": ",".join(ids), "GPUs": len(ids), "GPUsAverageUsage": use}
        slots.append(busy(f"slot1_{number}@n1.example.org", GlobalJobId=f"ap1#{number}.0#1", **mine))
    return slots


def test_a_device_is_reported_once_however_many_of_its_shares_a_job_has():
    snapshot = parse(gpu_machine("aaaabbbb", ("aaaa", 0.55), ("b", 0.0), ("bb", 0.0)))
    assert [(found.gpu_use, found.gpu_share) for found in snapshot.jobs] == [(0.55, 1), (0, 0.25), (0, 0.5)]
    assert sorted(finding.wasted_gpus for finding in findings(snapshot)) == [0.25, 0.5]
    assert [(gpu.shares, gpu.shares_free) for gpu in snapshot.nodes[0].gpus] == [(4, 0), (4, 1)]


def test_a_job_keeps_the_one_device_that_may_be_doing_all_of_its_work():
    assert [each.submit for each in findings(parse(gpu_machine("abcd", ("abcd", 0.5))))] == ["request_gpus = 1"]
    assert [each.submit for each in findings(parse(gpu_machine("abcd", ("abcd", 0.01))))] == ["request_gpus = 0"]


def test_an_offline_device_is_not_free_and_its_job_may_finish():
    (node,) = parse(gpu_machine("abc", ("a", 0.9), OfflineGPUs="a, c, gone")).nodes
    assert ([gpu.state for gpu in node.gpus], node.note) == (["busy", "idle", "offline"], "offline GPUs: a, c")


def test_a_device_that_came_unasked_with_a_static_slot_is_not_the_jobs_waste():
    snapshot = parse([busy(GPUs=1, AssignedGPUs="a", GPUsAverageUsage=0.0)], [job(RequestCpus=1)])
    assert ([gpu.state for gpu in snapshot.nodes[0].gpus], kinds(snapshot)) == (["claimed"], [])
