"""What a snapshot says of machines that are out, daemons that have gone, and jobs that lost work."""

import pytest

from mosaic.model import Outage, Service
from mosaic.ops.record import Aliases
from mosaic_collectors.htcondor._log import Log, QueueLog
from tests.htcondor.pools import CHILD, NOW, busy, collector, documents, job, parent, parse, slot

MIB = 1 << 20
DRAIN = {"Draining": True, "LastDrainStartTime": NOW - 60}
RETIRED = {"IS_GLIDEIN": True, "GLIDEIN_ToRetire": NOW - 5}
SECOND, OTHER_STARTD = "slot2@n1.example.org", "slot1@b@n1.example.org"


def node(*slots):
    (found,) = parse(list(slots)).nodes
    return found


def log(**fields):
    return Log(**fields).document("htcondor").data


def anonymised(*contents):
    return [each.data for each in collector().scrub(documents(*contents), Aliases())]


OUTAGES = {
    "draining while full": (
        [parent(0, 2, State="Drained", DrainReason="new disk", **DRAIN), busy(CHILD, 2, Activity="Retiring")],
        Outage("planned", "new disk", since=NOW - 60),
    ),
    "by a user": ([busy(DrainReason="by canary", **DRAIN)], Outage("planned", "drained", "canary", NOW - 60)),
    "by nobody known": ([busy(DrainReason="by command", **DRAIN)], Outage("planned", "drained", since=NOW - 60)),
    "defrag": (
        [busy(DrainReason="Defrag canary.example.org", **DRAIN)],
        Outage("planned", "drained to make room for large jobs", "condor_defrag", NOW - 60),
    ),
    "drained with an error": ([busy(DrainReason="ERROR: fan", **DRAIN)], Outage("down", "ERROR: fan", since=NOW - 60)),
    "drained and sick": ([slot(Healthy=False, **DRAIN)], Outage("fault", "its health checks fail")),
    "not online": ([busy(NodeOnline=False, NodeOnlineReason="no /scratch")], Outage("fault", "no /scratch")),
    "maintenance": ([slot(NodeOnline=False, NodeOnlineReason="maintenance")], Outage("planned", "maintenance")),
    "node-check": ([slot(NodeOnline=False, NodeOnlineReason="ERROR: /tmp")], Outage("down", "ERROR: /tmp")),
    "sick, with a job": ([slot(Healthy=False), busy(SECOND)], Outage("fault", "its health checks fail")),
    "a broken slot": (
        [parent(1, 2), slot(CHILD, SlotType="Dynamic", SlotBrokenReason="stuck")],
        Outage("down", "stuck"),
    ),
    "absent": (
        [slot(Absent=True, LastHeardFrom=NOW - 99)],
        Outage("down", "its startd has stopped reporting", since=NOW - 99),
    ),
    "retiring": ([busy(**RETIRED)], Outage("planned", "retiring: it is past its GLIDEIN_ToRetire", since=NOW - 5)),
    "one pilot of two retires": ([slot(**RETIRED), busy(OTHER_STARTD, IS_GLIDEIN=True)], None),
    "one startd of two drains": ([slot(**DRAIN), slot(OTHER_STARTD)], None),
    "an earlier drain": ([slot(LastDrainStartTime=NOW - 60, OfflineGPUs="a", AssignedGPUs="a")], None),
    "owner": ([slot(State="Owner"), slot(SECOND, Start=False)], None),
    "reserved": ([busy(Activity="Idle", OCU=True)], None),
}


@pytest.mark.parametrize("name", OUTAGES)
def test_a_machine_says_why_it_takes_no_jobs_also_after_it_is_recorded(name):
    slots, outage = OUTAGES[name]
    assert node(*slots).outage == outage
    (copy,) = anonymised(slots)
    replayed = parse(copy).nodes[0].outage
    assert b"canary" not in copy
    assert (replayed and (replayed.cause, replayed.since, bool(replayed.by))) == (
        outage and (outage.cause, outage.since, bool(outage.by))
    )


def test_the_recordings_outages():
    nodes = parse("status.json", "status-absent.json").nodes
    causes = {each.name.partition(".")[0]: each.outage.cause for each in nodes if each.outage}
    assert causes == {"maint01": "fault", "drain01": "planned", "gone01": "down"}


def test_a_hibernating_machine_is_asleep_and_not_out():
    found = node(slot(Offline=True))
    assert (found.asleep, found.outage, found.status) == (True, None, "Offline")
    assert not node(slot(Offline=True), slot(OTHER_STARTD)).asleep


@pytest.mark.parametrize(
    ("slots", "status"),
    [
        ([parent(2, 2)], "Unclaimed/Idle"),
        ([parent(0, 2), busy(CHILD, 2)], "Claimed/Busy"),
        ([parent(1, 2), busy(CHILD, Activity="Suspended")], "Claimed/Suspended, Unclaimed/Idle"),
        ([parent(0, 1, State="Drained", Activity="Retiring"), busy(CHILD)], "Claimed/Busy, Drained/Retiring"),
        ([parent(0, 1, Absent=True), busy(CHILD, Absent=True)], "Absent"),
    ],
)
def test_a_machines_status_is_that_of_the_slots_that_have_its_cores(slots, status):
    assert node(*slots).status == status


@pytest.mark.parametrize(
    ("slots", "memory", "free"),
    [
        ([slot(), busy(SECOND)], 4096, 2048),
        ([slot(State="Backfill", Activity="Busy")], 2048, 2048),
        ([parent(2, 2, TotalSlotMemory=8192), busy(CHILD, Memory=3000)], 8192, 5192),
        ([slot(Absent=True)], 2048, None),
        ([slot(Offline=True)], 2048, None),
        ([slot(), slot(OTHER_STARTD, Absent=True)], 2048, 2048),
    ],
)
def test_only_memory_that_a_claim_holds_is_given_out(slots, memory, free):
    found = node(*slots)
    assert (found.memory, found.memory_free) == (memory * MIB, free and free * MIB)


def test_a_pilots_resource_is_not_its_site_and_still_tells_namesakes_apart():
    slots = [slot("slot1@wn1", GLIDEIN_ResourceName=name) for name in ("ce1.example.org", "ce2.example.org")]
    assert [(each.site, each.glidein, each.cores) for each in parse(slots).nodes] == [("", True, 1)] * 2


def test_a_device_says_when_its_figure_is_its_jobs_mean():
    (gpus,) = [each.gpus for each in parse("status.json", "queue.json").nodes if each.gpus]
    assert [gpu.mean for gpu in gpus] == [False, True, True, False]


@pytest.mark.parametrize(
    ("heard", "fault"),
    [
        ((NOW - 300,), ""),
        ((NOW - 5000, NOW), ""),
        ((0,), ""),
        ((NOW - 1000,), "has stopped reporting"),
        ((), "is not known to the collector"),
    ],
)
def test_one_negotiator_that_reports_is_enough(heard, fault):
    contents = [slot()], log(negotiators=heard)
    assert parse(*contents).services == parse(*anonymised(*contents)).services == (Service("negotiator", fault=fault),)


def test_a_negotiator_that_could_not_be_asked_about_is_not_said_to_be_down():
    snapshot = parse([slot()], log(negotiator_failure="timed out"), schedds=())
    assert (snapshot.services, snapshot.partial) == ((Service("negotiator"),), snapshot.warnings)
    assert "timed out" in snapshot.partial[0]


def test_saved_ads_say_nothing_of_daemons_and_are_not_partial():
    for snapshot in (parse("status.json"), parse("status.json", "queue.json", "schedds.json")):
        assert (snapshot.services, snapshot.partial) == ((), ())


def test_a_recording_without_names_keeps_each_schedds_fault():
    queues = (
        QueueLog("canary1.example.org", 1, 0, listed_as="canary1"),
        QueueLog("canary2", failure="canary"),
        QueueLog("canary3", failure="canary", advertised=False),
    )
    copies = anonymised([slot()], log(queues=queues, negotiator_failure="canary"))
    snapshot = parse(*copies)
    faults = sorted(each.fault for each in snapshot.services if each.kind == "schedd")
    assert (faults, b"canary" in b"".join(copies)) == (["", "does not answer", "is not known to the collector"], False)
    assert {each.queue for each in snapshot.services} == {"", *(queue.name for queue in snapshot.queues)}


def test_without_a_schedd_a_pool_without_slots_has_no_count_of_waiting_jobs():
    assert parse(b"[]", log(negotiators=(NOW,))).pending is None


def test_only_attributes_that_hold_times_are_moments():
    values = {"QDate": NOW - 9, "LastMatchTime": NOW, "CommittedTime": 90, "LastSuspensionTime": 0, "Bytes": NOW}
    ads = [job(**values), job(GlobalJobId="ap1#8.0#1", JobStatus=1, LastMatchTime=0)]
    assert parse([busy()], ads, attributes=tuple(values)).moments == ("QDate", "LastMatchTime")


@pytest.mark.parametrize(
    ("attributes", "restarts", "lost"),
    [
        ({"JobStatus": 1, "RemoteWallClockTime": 500}, 1, 500),
        ({"JobStatus": 1, "RemoteWallClockTime": 500, "CommittedTime": 400}, 1, 100),
        ({"JobStatus": 1}, 1, None),
        ({"JobStatus": 5, "RemoteWallClockTime": 1, "NumJobStarts": 0}, 0, None),
        ({"RemoteWallClockTime": 500, "NumJobStarts": 2}, 1, 500),
        ({"RemoteWallClockTime": 500, "CommittedTime": 900, "NumJobStarts": 2}, 1, 0),
        ({"RemoteWallClockTime": 0}, 0, None),
    ],
)
def test_a_job_that_was_evicted_has_lost_what_no_checkpoint_saved(attributes, restarts, lost):
    (found,) = parse([busy()], [job(**attributes)]).jobs
    assert (found.restarts, found.lost_seconds) == (restarts, lost)


@pytest.mark.parametrize(
    ("code", "subcode", "lasting"),
    [(1, 0, False), (15, 0, False), (26, 0, False), (13, 1, False), (13, 2, True), (21, 102, True), (47, 0, True)],
)
def test_a_hold_that_a_release_would_not_cure_says_so(code, subcode, lasting):
    ad = job(JobStatus=5, HoldReasonCode=code, HoldReasonSubCode=subcode)
    (held,), (released,) = (parse([slot()], [each]).jobs for each in (ad, ad | {"JobStatus": 1}))
    assert (held.needs_mending, released.needs_mending, "held" in held.reason) == (lasting, False, False)
