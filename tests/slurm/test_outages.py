"""Why a node is out, what failed in a collection, and what stays unpublished."""

import json
import re
from datetime import UTC, datetime

import pytest

from mosaic.model import Outage
from mosaic_collectors.slurm._log import SlurmLog
from tests.slurm.outputs import TEXT, documents, job, node, nodes, parse, recorded, slurm, sstat, step
from tests.slurm.test_recordings import FORMS
from tests.slurm.test_scrub import aliases
from tests.support.cli import api, mosaic, write_config

NINE = datetime(2026, 12, 25, 9, tzinfo=UTC).timestamp()
CAUSES = [
    ("IDLE+DRAIN", "new disks", "root", "planned"),
    ("ALLOCATED+DRAIN", "new disks", "root", "planned"),
    ("IDLE+DRAIN", "NHC: /scratch not mounted", "root", "fault"),
    ("MIXED+DRAIN", "Kill task failed (JobId=7 StepId=0)", "root", "fault"),
    ("IDLE+DRAIN", "Prolog error", "root", "fault"),
    ("IDLE+DRAIN", "Low RealMemory (reported:1 < 100.00% of configured:2)", "root", "fault"),
    ("IDLE+DRAIN", "gres/gpu count reported lower than configured (3 < 4)", "root", "fault"),
    ("IDLE+DRAIN", "ERROR in a DIMM", "root", "fault"),
    ("IDLE+DRAIN", "looking into errors", "root", "planned"),
    ("IDLE+DRAIN", "words of a later release", "slurm", "fault"),
    ("IDLE+DRAIN+INVALID_REG", "features differ", "root", "fault"),
    ("MIXED+FAIL", "fan", "ada", "fault"),
    ("DOWN", "power supply", "root", "down"),
    ("IDLE+DRAIN+NOT_RESPONDING", "new disks", "root", "down"),
    ("DOWN+CLOUD+POWERED_DOWN", "ResumeTimeout reached", "slurm", "down"),
    ("DOWN+DRAIN+REBOOT_ISSUED", "Reboot ASAP : reboot issued", "slurm", "planned"),
    ("MIXED+DRAIN+POWER_DOWN", "POWER_DOWN_ASAP", "slurm", "planned"),
    ("IDLE+DRAIN+POWERED_DOWN", "retired", "ada@example.org", "planned"),
    ("IDLE+DRAIN", "ask [ops@example.org] first", "root", "planned"),
]


def as_text(state, reason, by):
    return node(state=state, reason=reason).replace("[root@", f"[{by}@")


def as_json(state, reason, by):
    told = {"reason": reason, "reason_set_by_user": by, "reason_changed_at": {"set": True, "number": int(NINE)}}
    return {"nodes": [{"name": "cn1", "cpus": 8, "state": state.split("+"), **told}], "meta": {"slurm": {}}}


@pytest.mark.parametrize("form", [as_text, as_json])
@pytest.mark.parametrize(("state", "reason", "by", "cause"), CAUSES)
def test_an_outage_has_its_cause_reason_author_and_time_also_when_anonymised(form, state, reason, by, cause):
    saved = documents(form(state, reason, by))
    [found] = parse(*saved).nodes
    assert (found.outage, found.asleep) == (Outage(cause, reason, by, NINE), False)
    scrubbed = slurm().scrub(saved, aliases())
    [unnamed] = parse(*scrubbed).nodes
    assert (unnamed.outage.cause, unnamed.outage.since, unnamed.runs) == (cause, NINE, found.runs)
    assert not re.search(rb"\bada\b|root|example|scratch|disks", scrubbed[0].data)


@pytest.mark.parametrize(
    ("state", "outage", "asleep"),
    [
        *((state, None, False) for state in ("IDLE", "ALLOCATED", "IDLE+RESERVED", "MIXED+REBOOT_REQUESTED", "mix-")),
        *(
            (state, None, True)
            for state in ("IDLE+CLOUD+POWERED_DOWN", "idle~", "IDLE+POWERING_DOWN", "IDLE+POWER_DOWN")
        ),
        ("ALLOCATED+NOT_RESPONDING+POWERING_UP", None, True),
        ("MIXED+NOT_RESPONDING", Outage("down", "not responding"), False),
        ("FUTURE", Outage("planned", "it is configured for future use"), False),
        ("IDLE+MAINTENANCE+RESERVED", Outage("planned", "maintenance reservation"), False),
    ],
)
def test_states_that_come_without_a_reason(state, outage, asleep):
    [found] = parse(node(state=state)).nodes
    assert (found.outage, found.asleep) == (outage, asleep)


@pytest.mark.parametrize("form", FORMS)
def test_the_recordings_name_the_nodes_that_were_taken_out(form):
    out = {each.name: each.outage for each in parse(*recorded(*FORMS[form])).nodes if each.outage}
    assert {name: (each.cause, each.reason, each.by) for name, each in out.items()} == {
        "cn05": ("planned", "bad DIMM, ticket=42", "root"),
        "cn06": ("down", "power supply", "root"),
        "mnt01": ("planned", "maintenance reservation", ""),
    }
    assert NINE <= out["cn05"].since <= out["cn06"].since < NINE + 600


@pytest.mark.parametrize("form", FORMS)
def test_a_suspended_job_has_its_node(form):
    assert [each.nodes for each in parse(*recorded(*FORMS[form])).jobs if each.state == "suspended"] == [("ht01",)]


@pytest.mark.parametrize("files", [TEXT[:2], ("scontrol-show-node.json", "squeue.json")])
def test_attributes_that_are_times_are_moments(files):
    snapshot = parse(*recorded("24.11", *files), attributes=("SubmitTime", "WorkDir", "Deadline", "TimeLimit"))
    assert snapshot.moments == ("SubmitTime", "Deadline")
    assert {(each.attributes[-4] == each.submitted, each.attributes[-2]) for each in snapshot.jobs} == {(True, None)}


@pytest.mark.parametrize(("gpus", "mean"), [(1, False), (2, True)])
def test_a_gpu_says_when_its_figure_is_its_jobs_mean(gpus, mean):
    held = job(on=[("cn1", "0", f"gpu:{gpus}(IDX:0-{gpus - 1})")])
    snapshot = parse(node(Gres="gpu:3"), held, sstat(step("1.batch", 5, usage=f",gres/gpuutil={40 * gpus}")))
    assert [(each.use, each.mean) for each in snapshot.nodes[0].gpus] == [(0.4, mean)] * gpus + [(None, False)] * (
        3 - gpus
    )


@pytest.mark.parametrize(
    ("reason", "said", "mending"),
    [
        ("JobHeldUser", "Its owner put it on hold (JobHeldUser)", False),
        ("Reservation_ward7_was_deleted", "Its reservation was deleted (ReservationDeleted)", False),
        ("BadConstraints", "No node has the features that it asks for (BadConstraints)", True),
        ("None", "", False),
    ],
)
def test_a_held_job_says_why_and_whether_a_release_would_do(reason, said, mending):
    [held] = parse(node(), job(state="PENDING", Priority=0, Reason=reason)).jobs
    assert (held.state, held.reason, held.needs_mending) == ("held", said, mending)


def partitions(**hidden):
    return "".join(
        f"PartitionName={name} AllowGroups=ALL AllowAccounts=ALL Hidden={answer} State=UP\n"
        for name, answer in hidden.items()
    )


MACHINES = node("cn1", Partitions="skunkworks") + node("cn2", Partitions="skunkworks,batch")


def test_a_hidden_partition_is_named_only_on_the_admin_site(tmp_path):
    saved = tmp_path / "saved.txt"
    saved.write_text(MACHINES + partitions(skunkworks="YES", batch="NO") + job(state="PENDING", Partition="skunkworks"))
    config = write_config(tmp_path, {"kind": "slurm", "files": saved}, out="site")
    mosaic("build", "-c", config)
    public = b"".join(file.read_bytes() for file in (tmp_path / "site/public").rglob("*") if file.is_file())
    assert (b"batch" in public, b"skunkworks" in public) == (True, False)
    assert [each["partition"] for each in api(tmp_path / "site", "nodes")] == [None, "batch"]
    assert json.loads(mosaic("show", "cn2", "--json", "-c", config).stdout)["partitions"] == ["batch", "skunkworks"]


def test_a_partition_stays_hidden_when_the_list_leaves_it_out_or_fails():
    before = parse(MACHINES, partitions(batch="NO"))
    failure = SlurmLog(warnings=("Slurm's partitions could not be read (timed out)",)).documents()
    for snapshot in (before, parse(MACHINES, *failure, previous=before)):
        assert (nodes(snapshot)["cn2"].partitions, nodes(snapshot)["cn1"].partitions) == (("batch",), ())


@pytest.mark.parametrize(("wall", "failed"), [(30, False), (3000, True)])
def test_silent_exporters_are_a_failure_only_where_a_job_should_have_been_seen(wall, failed):
    snapshot = parse(node(), job(wall=wall), {"status": "success", "data": {"resultType": "vector", "result": []}})
    assert (len(snapshot.warnings), snapshot.partial) == (1, snapshot.warnings * failed)
