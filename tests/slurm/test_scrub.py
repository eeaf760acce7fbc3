"""Output for bug reports."""

import json
import re

import pytest
from msgspec.structs import replace

from mosaic.collector.saved import read_saved
from mosaic_collectors.slurm import Slurm
from tests.slurm.outputs import TEXT, documents, job, listing, node, parse, recorded, slurm, states
from tests.slurm.test_recordings import FORMS
from tests.support.needs import SAMPLES

PRIVATE = rb"alice|bob|carol|physics|biology|cn0\d|cn\[|gpu01|ht01|mnt01|efficient|DIMM|6100\d|secret|testbed|/run/"
RECORDINGS = {name: recorded(*form) for name, form in FORMS.items()} | {
    f"{version} whole": read_saved([SAMPLES / f"slurm-{version}"], {"slurm": Slurm})["slurm"]
    for version in ("22.05", "24.11")
}


def aliases():
    known = {}
    return lambda kind, name: known.setdefault((kind, name), f"{kind}{len(known)}")


def figures(snapshot):
    unnamed = {"user": "", "group": "", "name": "", "queue": "", "attributes": ()}
    return (
        sorted(repr((node.runs, node.gpus, node.status, node.memory)) for node in snapshot.nodes),
        [replace(job, nodes=len(job.nodes), planned=len(job.planned), **unnamed) for job in snapshot.jobs],
        sorted((queue.pending, queue.held, queue.open) for queue in snapshot.queues),
        (snapshot.time, snapshot.pending, snapshot.held, snapshot.skipped, snapshot.warnings),
    )


@pytest.mark.parametrize("name", FORMS)
def test_without_renaming_it_replays_to_the_same_snapshot(name):
    assert parse(*slurm().scrub(RECORDINGS[name], None)) == parse(*RECORDINGS[name])


@pytest.mark.parametrize("name", RECORDINGS)
def test_renamed_it_names_nobody_and_replays_to_the_same_figures(name):
    scrubbed = slurm().scrub(RECORDINGS[name], aliases())
    assert [re.findall(PRIVATE, document.data) for document in scrubbed] == [[]] * len(scrubbed)
    assert all(map(Slurm.recognises, scrubbed))
    assert figures(parse(*scrubbed)) == figures(parse(*RECORDINGS[name]))


def test_one_name_has_one_alias_in_text_and_json():
    scrubbed = slurm().scrub(recorded("24.11", *TEXT, "scontrol-show-node.json", "squeue.json"), aliases())
    text, reply = parse(*scrubbed[:2]), parse(*scrubbed[4:])
    assert [(job.user, job.nodes, job.queue) for job in text.jobs] == [
        (job.user, job.nodes, job.queue) for job in reply.jobs
    ]


def test_whatever_may_hold_a_secret_is_gone_even_without_renaming():
    tail = "Command=run --key canary Account=canary Comment=canary Reservation=canary\ncanary StdOut=/canary"
    reply = json.loads(recorded("24.11", "squeue.json")[0].data)
    reply["meta"]["client"]["source"] = "canary"
    for record in reply["jobs"]:
        record |= {"command": "canary", "comment": "canary", "new_field": "canary", "state_description": "x: /canary"}
    machine = node(reason="fan").replace("\n", " Comment=canary Extra=canary\n")
    table = "JobIDRaw|State|TotalCPU|SubmitLine\n1.0|COMPLETED|00:01.000|canary\nsacct: canary\n"
    outputs = documents("export TOKEN=canary\n" + job(tail=tail), machine, reply, table, "canary")
    assert b"canary" not in b"".join(each.data for each in slurm(attributes=("Comment",)).scrub(outputs, None))


def test_renaming_keeps_what_a_reason_means_and_the_listing_in_step():
    machines = node("cn1", state="IDLE+DRAIN", reason="ERROR at ward 7") + node("cn2.ward.org", allocated=1)
    outputs = documents(
        machines, job(on=[("cn2", "0")]), listing("1/1/RUNNING/1001/1/9:00/cn2/batch", "2/2/PENDING/1001/1/0:00//batch")
    )
    scrubbed = slurm().scrub(outputs, aliases())
    snapshot = parse(*scrubbed)
    assert not re.search(rb"ward|1001|batch", b"".join(each.data for each in scrubbed))
    assert (states(snapshot), len(snapshot.jobs), snapshot.pending) == ({"down": 8, "busy": 1, "idle": 7}, 1, 1)
