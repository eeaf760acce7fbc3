"""Each core is counted once, in the right state."""

import pytest

from mosaic.errors import SourceError
from mosaic.model import NO_JOB
from mosaic.units import Duration
from tests.htcondor.pools import CHILD, JOB_ID, NOW, busy, cores_of, findings, job, parent, parse, slot

SIBLING = "slot1_2@n1.example.org"
OTHER_ID = "ap1.example.org#8.0#1799000000"


@pytest.mark.parametrize(
    ("attributes", "state"),
    [
        ({"Activity": "Benchmarking"}, "idle"),
        ({"State": "Owner"}, "owner"),
        ({"Start": False}, "owner"),
        ({"Start": "/Expr(KeyboardIdle > 900)/"}, "idle"),
        ({"Requirements": False}, "offline"),
        ({"Requirements": False, "State": "Owner"}, "owner"),
        ({"Requirements": "/Expr(START)/"}, "idle"),
        ({"Healthy": False}, "offline"),
        ({"Healthy": 1}, "idle"),
        ({"GLIDEIN_ToRetire": NOW - 1}, "offline"),
        ({"GLIDEIN_ToRetire": NOW + 1}, "idle"),
        ({"State": "Matched"}, "claimed"),
        ({"State": "Claimed"}, "claimed"),
        ({"State": "Claimed", "Activity": "Cleaning"}, "claimed"),
        ({"State": "Claimed", "Activity": "Retiring"}, "busy"),
        ({"State": "Preempting", "Activity": "Vacating"}, "busy"),
        ({"State": "CLAIMED", "Activity": "busy"}, "busy"),
        ({"State": "Drained"}, "offline"),
        ({"State": "Backfill", "Activity": "Busy"}, "backfill"),
        ({"State": "Backfill"}, "idle"),
        ({"State": "Shutdown"}, "offline"),
        ({"NodeOnline": False}, "offline"),
        ({"NodeOnline": "False"}, "offline"),
        ({"NodeOnline": False, "State": "Owner"}, "offline"),
        ({"NodeOnline": False, "NodeOnlineReason": "Maintenance until noon"}, "maintenance"),
        ({"NodeOnline": False, "NodeOnlineReason": "ERROR: /scratch is full"}, "down"),
        ({"NodeOnline": True, "NodeOnlineReason": "all is well"}, "idle"),
        ({"NodeOnline": False, "State": "Claimed", "Activity": "Busy"}, "busy"),
        ({"SlotBrokenReason": "cannot clean up"}, "down"),
        ({"Absent": True, "State": "Claimed", "Activity": "Busy"}, "down"),
        ({"Offline": True}, "offline"),
    ],
)
def test_a_slots_state(attributes, state):
    assert cores_of(parse([slot(cpus=2, **attributes)])) == {state: 2}


def test_a_one_core_job_holds_all_of_a_wider_static_slot():
    snapshot = parse([busy(cpus=4)], [job(RequestCpus=1, RemoteUserCpu=3000, StatsLifetimeStarter=3000)])
    assert (snapshot.jobs[0].cores, snapshot.jobs[0].efficiency) == (4, 0.25)


def test_slots_are_laid_out_in_the_order_of_their_numbers():
    snapshot = parse([slot("slot10@n1", State="Owner"), slot("slot9@n1")])
    assert [run.state for run in snapshot.nodes[0].runs] == ["idle", "owner"]


def test_the_flags_of_old_versions_stand_in_for_the_slot_type():
    slots = [parent(6, 8, SlotType=None, PartitionableSlot=True), busy(CHILD, 3, SlotType=None, DynamicSlot=True)]
    assert cores_of(parse(slots)) == {"busy": 3, "idle": 5}


def test_fractions_of_a_core_stay_exact():
    assert cores_of(parse([parent(1.75, 2), busy(CHILD, 0.25)])) == {"busy": 0.25, "idle": 1.75}


def test_a_parent_that_lags_behind_its_children_adds_no_cores():
    assert cores_of(parse([parent(8, 8), busy(CHILD, 3)])) == {"busy": 3, "idle": 5}


def test_cores_whose_slot_has_not_reported_yet_are_busy():
    assert cores_of(parse([parent(5, 8)])) == {"busy": 3, "idle": 5}


def test_a_slot_that_has_ended_gives_way_to_its_successor():
    snapshot = parse([parent(0, 4), busy(CHILD, 4, LastHeardFrom=NOW - 99), busy(SIBLING, 4, GlobalJobId=OTHER_ID)])
    assert (cores_of(snapshot), [job.id for job in snapshot.jobs]) == ({"busy": 4}, [OTHER_ID])


def test_a_dynamic_slot_without_its_parent_is_still_drawn():
    assert cores_of(parse([busy(CHILD, 3)])) == {"busy": 3}


def test_several_startds_on_a_host_add_up():
    slots = [parent(4, 4, "slot1@a@n1"), parent(1, 2, "slot1@b@n1"), busy("slot1_1@b@n1")]
    assert [node.cores for node in parse(slots).nodes] == [6]


def test_a_backfill_job_that_is_about_to_be_evicted_shares_its_cores():
    guest = busy("slot2_1@n1.example.org", 2, GlobalJobId=OTHER_ID, BackfillSlot=True)
    snapshot = parse([parent(0, 2), busy(CHILD, 2), parent(0, 2, "slot2@n1.example.org", BackfillSlot=True), guest])
    assert [(run.state, run.cores, run.job, run.sharers) for run in snapshot.nodes[0].runs] == [("busy", 2, 0, (1,))]


def test_a_boinc_claim_is_a_backfill_job():
    snapshot = parse([busy(GlobalJobId=None, RemoteUser="boinc@example.org", CpusUsage=0.9)])
    assert cores_of(snapshot) == {"backfill": 1}
    assert [(job.backfill, job.efficiency, job.queue) for job in snapshot.jobs] == [(True, 0.9, "")]


def test_a_site_names_its_backfill_users():
    assert cores_of(parse([busy()], backfill_users=("ada",))) == {"backfill": 1}


def test_glideins_on_namesakes_at_two_sites_are_two_nodes():
    slots = [slot("slot1@wn1", GLIDEIN_Site="A"), slot("slot1@wn1", GLIDEIN_Site="B")]
    assert [(node.site, node.glidein, node.transient) for node in parse(slots).nodes] == [
        ("A", True, True),
        ("B", True, True),
    ]


def test_a_glidein_that_has_gone_and_a_monitoring_slot_are_not_drawn():
    slots = [slot(), slot("slot1@glidein_1@wn1", Absent=True), slot("monitor_1@wn2", IS_MONITOR_VM=True)]
    assert [node.name for node in parse(slots).nodes] == ["n1.example.org"]


def test_a_machine_that_has_fallen_silent_is_down_and_its_job_is_gone():
    slots = [busy(LastHeardFrom=NOW - 1000), slot("slot1@n2")]
    assert (cores_of(parse(slots), "n1"), parse(slots).jobs) == ({"down": 1}, ())
    assert cores_of(parse(slots, silent_after=Duration(3600)), "n1") == {"busy": 1}


def test_the_absent_slots_of_a_startd_that_was_divided_anew_are_forgotten():
    assert cores_of(parse([parent(2, 2), slot("slot2@n1.example.org", Absent=True)])) == {"idle": 2}


def test_a_job_that_has_moved_holds_only_its_new_slot():
    snapshot = parse([busy(age=5000), busy("slot1@n2", age=10)])
    assert [(job.nodes, job.cores) for job in snapshot.jobs] == [(("n2",), 1)]
    assert [run.job for node in snapshot.nodes for run in node.runs] == [NO_JOB, 0]


def test_a_job_that_was_just_held_is_listed_once():
    snapshot = parse([busy()], [job(JobStatus=5)])
    assert [(job.id, job.state) for job in snapshot.jobs] == [(JOB_ID, "held")]
    assert snapshot.nodes[0].runs[0].job == NO_JOB


def test_gpus_without_ids_are_counted():
    snapshot = parse([parent(1, 2, GPUs=1, TotalSlotGPUs=3), busy(CHILD, GPUs=2)])
    assert [(gpu.state, gpu.use) for gpu in snapshot.nodes[0].gpus] == [("busy", None), ("busy", None), ("idle", None)]


def test_the_gpus_of_a_machine_that_is_out_are_out():
    snapshot = parse([parent(2, 2, GPUs=1, AssignedGPUs="GPU-1", NodeOnline=False)])
    assert [gpu.state for gpu in snapshot.nodes[0].gpus] == ["offline"]


@pytest.mark.parametrize("cpus", [-1, 1e9, 10**30, "many", None, [4], "/Expr(error)/"])
def test_a_slot_with_an_impossible_number_of_cores_is_skipped(cpus):
    snapshot = parse([slot(), slot("slot1@n2", cpus)])
    assert (cores_of(snapshot), snapshot.skipped) == ({"idle": 1}, 1)


def test_a_machine_past_the_limit_is_refused():
    with pytest.raises(SourceError, match="limit of 65,536 cores"):
        parse([slot("slot1@n1", 60_000), slot("slot2@n1", 60_000)])


def test_a_pool_past_the_limit_is_refused():
    with pytest.raises(SourceError, match="limit of 16,000,000 cores"):
        parse([slot(f"slot1@n{number}", 60_000) for number in range(300)])


@pytest.mark.parametrize("head", ["slot1", "bigmemory1"])
def test_a_slot_for_common_files_is_cut_from_its_parent_and_is_no_idle_claim(head):
    data = slot("data1_2@n1", 4, SlotType="Dynamic", State="Claimed", IsDataSlot=True)
    snapshot = parse([parent(12, 16, f"{head}@n1"), parent(2, 2, "slot2@n1"), data])
    assert (cores_of(snapshot), findings(snapshot)) == ({"owner": 4, "idle": 14}, [])


def test_a_claim_that_is_meant_to_stay_idle_is_not_to_be_released():
    assert [each.kind for each in findings(parse([slot(State="Claimed")]))] == ["idle_claim"]
    assert findings(parse([slot(State="Claimed", OCU=True)])) == []
