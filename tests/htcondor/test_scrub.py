"""What `mosaic record` saves."""

import re

import pytest

from mosaic.collector import Document
from mosaic_collectors.htcondor import HTCondor
from mosaic_collectors.htcondor._log import Log, QueueLog
from tests.htcondor.pools import busy, collector, cores_of, documents, job, parse, slot

NAMES = rb"example|astro|chem|optics|part01|wn07|\bap1|Site_A|group_sky|duty20|disk swap|aaaa000|123_456"


def scrubbed(*contents, rename=False, **settings):
    aliases = {}

    def alias(kind, name):
        return aliases.setdefault((kind, name), f"{kind}{len(aliases)}")

    return [each.data for each in collector(**settings).scrub(documents(*contents), alias if rename else None)]


def shape(snapshot):
    jobs = sorted((job.state, job.cores, job.efficiency or 0, job.basis, job.gpus, job.reason) for job in snapshot.jobs)
    nodes = sorted((node.cores, node.glidein, len(node.gpus)) for node in snapshot.nodes)
    people = [len({getattr(job, field) for job in snapshot.jobs}) for field in ("user", "group", "queue", "batch")]
    return cores_of(snapshot), jobs, nodes, people, snapshot.pending, snapshot.held, snapshot.skipped


@pytest.fixture(params=["json", "long"])
def files(request):
    return f"status.{request.param}", f"queue.{request.param}", "status-absent.json", "schedds.json"


def test_without_renaming_it_replays_to_the_same_snapshot(files):
    assert parse(*scrubbed(*files)) == parse(*files)


def test_with_renaming_it_replays_to_the_same_counts(files):
    copies = scrubbed(*files, rename=True)
    assert all(HTCondor.recognises(Document("copy", data)) for data in copies)
    assert shape(parse(*copies)) == shape(parse(*files))


def test_with_renaming_no_name_is_left(files):
    assert re.findall(NAMES, b"".join(scrubbed(*files, rename=True))) == []


def test_secrets_paths_and_addresses_are_never_kept(files):
    ads = [job(ClaimId="canary", Environment="TOKEN=canary", Mine="canary"), slot(Capability="canary")]
    assert re.findall(rb"canary|redacted|/home/|/usr/|127\.0\.0\.1", b"".join(scrubbed(*files, ads))) == []


def test_names_within_expressions_notes_and_further_attributes_are_replaced():
    ads = [
        slot(Start='/Expr(Owner == "canary")/', NodeOnline=False, NodeOnlineReason="ERROR: ask canary"),
        job(RequestMemory='/Expr(Machine == "canary" ? 1 : 2)/', Project="canary", JobStatus=1),
        {"MyType": "MosaicQueue", "Format": 1, "Name": "x@canary", "Failure": "canary hung"},
    ]
    (copy,) = scrubbed(ads, rename=True, attributes=("Project",))
    assert b"canary" not in copy
    assert (cores_of(parse(copy)), len(parse(copy).warnings)) == ({"down": 1}, 1)


def test_backfill_and_malformed_ads_survive_renaming():
    ads = [busy(RemoteUser="folding@example.org"), slot("slot1@n2", "many")]
    snapshot = parse(*scrubbed(ads, rename=True, backfill_users=("folding",)))
    assert (cores_of(snapshot), snapshot.skipped) == ({"backfill": 1}, 1)


def test_the_fetch_log_is_kept_with_its_names_replaced():
    queues = (QueueLog("x@canary", failure="canary hung"), QueueLog("canary", 3, 1, unmaterialized=7))
    log = Log(queues=queues, closed={"unhealthy": ("slot1@canary",)}).document("htcondor").data
    copies = scrubbed([slot("slot1@canary")], log, rename=True)
    snapshot = parse(*copies)
    assert b"canary" not in b"".join(copies)
    assert (cores_of(snapshot), snapshot.pending, snapshot.held, len(snapshot.warnings)) == ({"offline": 1}, 10, 1, 1)


def test_what_requests_and_caveats_rest_on_survives_renaming():
    gpus = {"AssignedGPUs": "canary1,canary2", "OfflineGPUs": "canary2", "GPUs": 1}
    slots = [busy(ResidentSetSize=9, CondorVersion="$CondorVersion: 23.9.6 canary $"), slot("slot1@n2", **gpus)]
    retry = {"TransformBody_RequestMemory": 'REQUIREMENTS Owner == "canary"\x1eSET RequestMemory 4096'}
    ads = [job(AccountingGroup="a.canary", AcctGroupUser="a.canary", Requirements="/Expr(canary)/", **retry)]
    copies = scrubbed(slots, ads, rename=True)
    before, after = parse(slots, ads), parse(*copies)
    assert b"canary" not in b"".join(copies)
    assert (after.requests, after.caveats, after.jobs[0].group) == (before.requests, before.caveats, "")
    assert [gpu.state for node in after.nodes for gpu in node.gpus] == ["idle", "offline"]
