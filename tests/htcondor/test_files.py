"""Output as people really save it."""

import json
import re

import pytest
from msgspec.structs import replace

from mosaic.collector import Document
from mosaic.errors import SourceError
from mosaic.textfiles import to_utf8
from mosaic_collectors.htcondor import HTCondor
from tests.htcondor.pools import all_as_text, as_json, busy, cores_of, job, parse, recorded, slot

PLAIN_QUEUE = b"""

-- Schedd: ap1.example.org : <127.0.0.1:14547?... @ 12/25/26 09:45:39
OWNER BATCH_NAME    SUBMITTED   DONE   RUN    IDLE  TOTAL JOB_IDS
"""

ANY_FORM = {
    "a prompt above": lambda data: b"[root@cm ~]# condor_status -json\n" + data,
    "a banner above": lambda data: b"*****\nWelcome to cm = the manager\n\nLast login: today\n$ ./dump\n" + data,
    "a prompt below": lambda data: data + b"[root@cm ~]# \n",
    "comments": lambda data: b"# saved for the ticket\n" + re.sub(rb"(?m)^(?=.{,3}Owner\b)", b"# mine\n", data),
    "a blank line after each": lambda data: data.replace(b"\n", b"\n\n"),
    "a stray blank line": lambda data: re.sub(rb"(?m)^(?=.{,3}MyType\b)", b"\n", data),
    "no blank lines": lambda data: data.replace(b"\n\n", b"\n"),
    "no last line end": bytes.rstrip,
    "blanks at line ends": lambda data: data.replace(b"\n", b" \t\n"),
    "indented": lambda data: b"\t" + data.replace(b"\n", b"\n\t"),
    "names in lower case": lambda data: re.sub(rb'(?m)^\s*"?\w+"? ?[:=]', lambda name: name[0].lower(), data),
    "twice over": lambda data: data + data,
    "twice, with a prompt between": lambda data: data + b"cm$ again\n" + data,
}
JSON_ONLY = {
    "on one line": lambda ads: json.dumps(ads).encode(),
    "through jq": lambda ads: json.dumps(ads, indent=2).encode(),
    "an ad to a line": lambda ads: "\n".join(map(json.dumps, ads)).encode(),
    "through jq '.[]'": lambda ads: "\n".join(json.dumps(ad, indent=2) for ad in ads).encode(),
    "an array for each ad": lambda ads: b"".join(as_json([ad]) for ad in ads),
    "in reverse": lambda ads: as_json(ads[::-1]),
    "every other ad in upper case": lambda ads: as_json(
        [{name.upper() if number % 2 else name: value for name, value in ad.items()} for number, ad in enumerate(ads)]
    ),
}


def recognised(data):
    return HTCondor.recognises(Document("file", data))


@pytest.mark.parametrize("form", ["json", "long"])
@pytest.mark.parametrize("change", ANY_FORM)
def test_how_a_file_was_saved_makes_no_difference(form, change):
    files = [recorded(f"status.{form}"), recorded(f"queue.{form}")]
    changed = list(map(ANY_FORM[change], files))
    assert all(map(recognised, changed))
    assert parse(*changed) == parse(*files)


@pytest.mark.parametrize("change", JSON_ONLY)
def test_how_json_is_laid_out_makes_no_difference(change):
    changed = [JSON_ONLY[change](json.loads(recorded(name))) for name in ("status.json", "queue.json")]
    assert all(map(recognised, changed))
    assert parse(*changed) == parse("status.json", "queue.json")


@pytest.mark.parametrize("form", ["json", "long"])
def test_slots_and_jobs_may_share_a_file(form):
    files = [recorded(f"queue.{form}"), recorded(f"status.{form}")]
    assert parse(b"".join(files)) == parse(*files)


def test_numbers_that_were_saved_as_text_give_the_same_pool():
    quoted = (all_as_text(recorded(name)) for name in ("status.json", "queue.json"))
    as_text, plain = parse(*quoted), parse("status.json", "queue.json")
    assert (as_text.nodes, as_text.requests, as_text.queues) == (plain.nodes, plain.requests, plain.queues)
    # The attributes that are only shown stay as they were written.
    assert [replace(each, attributes=()) for each in as_text.jobs] == [
        replace(each, attributes=()) for each in plain.jobs
    ]


def test_the_arrays_of_several_schedds_are_all_read():
    joined = b"All queues are empty\n".join(recorded(f"queue-ap{number}.json") for number in (1, 2, 3))
    assert len(parse("status.json", joined).jobs) == 21


def test_two_spellings_of_an_attribute_in_one_file_are_both_read():
    spellings = ["CPUsUsage", "CpusUsage"] * 3
    slots = [busy(f"slot{n}@n1", GlobalJobId=f"a#{n}.0#1", **{name: n / 10}) for n, name in enumerate(spellings)]
    assert [job.efficiency for job in parse(slots).jobs] == [0, 0.1, 0.2, 0.3, 0.4, 0.5]


@pytest.mark.parametrize("other", ["n1", "N1.Example.ORG", "N1"])
def test_a_machine_is_one_node_however_its_name_is_written(other):
    snapshot = parse([slot(), slot(f"slot1@{other}"), slot(f"slot2@{other}")])
    assert [(node.name, node.cores) for node in snapshot.nodes] == [("n1.example.org", 2)]


def test_namesakes_in_two_domains_are_two_nodes():
    assert len(parse([slot("slot1@n1.a.org"), slot("slot1@n1.b.org")]).nodes) == 2


def test_a_job_finds_its_slot_however_the_schedds_name_is_written():
    snapshot = parse([busy(GlobalJobId="AP1#7.0#1799000000")], [job(JobBatchName="mine")])
    assert [(job.name, job.cores) for job in snapshot.jobs] == [("mine", 1)]


def test_of_two_ads_for_a_slot_the_later_counts():
    earlier, later = busy(LastHeardFrom=100), slot(LastHeardFrom=200)
    assert cores_of(parse([earlier], [later])) == cores_of(parse([later], [earlier])) == {"idle": 1}


def test_the_ads_of_other_daemons_are_passed_over():
    snapshot = parse([slot(), {"MyType": "DaemonMaster", "Name": "n1"}, {"MyType": "Submitter", "Name": "ada"}])
    assert (cores_of(snapshot), snapshot.skipped) == ({"idle": 1}, 0)


@pytest.mark.parametrize("nothing", [b"", b"\n", b"[]", b"[\n]\n", b"All queues are empty\n"])
def test_no_output_is_no_jobs(nothing):
    snapshot = parse([slot()], nothing)
    assert (snapshot.jobs, snapshot.pending, snapshot.held) == ((), 0, 0)


def test_an_empty_file_is_not_the_queue_while_the_slots_run_jobs():
    assert parse([busy()], b"").pending is None


def test_an_empty_pool_is_valid_but_warns_as_a_failed_command_prints_the_same():
    snapshot = parse(b"")
    assert snapshot.nodes == ()
    assert "check that condor_status succeeded" in snapshot.warnings[0]


def test_a_constraint_that_matches_no_slot_is_named():
    assert "no slot matches `constraint`" in parse(b"[]", constraint="Cpus > 999").warnings[0]


@pytest.mark.parametrize("more", [(), (b"",)])
def test_jobs_without_slots_are_refused_with_the_command_to_run(more):
    with pytest.raises(SourceError, match=r"jobs but no slots.*condor_status -json"):
        parse("queue.json", *more)


def test_slots_saved_without_their_cores_are_refused_with_the_command_to_run():
    with pytest.raises(SourceError, match=r"file1 has no usable ad.*Cpus.*condor_status -json"):
        parse([slot(Cpus=None)])


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (recorded("status.txt"), "plain table of condor_status.*condor_status -json"),
        (PLAIN_QUEUE, "plain table of condor_q.*condor_q -global -allusers -json"),
        (b'<?xml version="1.0"?>\n<classads>\n<c><a n="Cpus"><i>1</i></a></c>', "condor_status -json"),
        (b'{\n[\n  Cpus = 1;\n  Name = "slot1@n1";\n]\n}\n', "condor_status -json"),
    ],
    ids=["status", "queue", "xml", "new"],
)
def test_other_forms_are_named_with_the_command_to_run(data, advice):
    assert not recognised(data)
    assert re.search(advice, HTCondor.misfit(Document("file", data)))


@pytest.mark.parametrize(
    "data",
    [
        b'{"nodes": [{"name": "cn1", "cpus": 4, "state": "idle"}]}',
        b'{\n  "meta": {},\n  "nodes": [\n    {\n      "cpus": 4\n',
        b'{"kind": "List", "items": []}',
        b"NodeName=cn1 CPUs=4 State=IDLE\n",
        b'title = "My pool"\nname = "campus"\n',
        b"[1, 2, 3]",
    ],
)
def test_what_is_not_htcondors_is_not_claimed(data):
    assert (recognised(data), HTCondor.misfit(Document("file", data))) == (False, None)


@pytest.mark.parametrize("name", ["status.json", "status.long", "queue.json", "queue.long"])
@pytest.mark.parametrize("share", [0.02, 0.31, 0.5, 0.77, 0.99])
def test_a_file_that_is_cut_off_is_refused(name, share):
    data = recorded(name)[: int(len(recorded(name)) * share)]
    assert recognised(data)
    with pytest.raises(SourceError, match="file2 is cut off"):
        parse("status.json", data)


def test_a_file_that_was_cut_off_and_then_added_to_is_refused():
    with pytest.raises(SourceError, match="cut off"):
        parse(recorded("status.json")[:50_000] + b"\n" + recorded("queue.json"))


@pytest.mark.parametrize("bad", [7, None, [], {}, {"Name": "slot1@n9"}, job(JobStatus="soon"), job(JobStatus=99)])
def test_a_malformed_ad_is_skipped_and_counted(bad):
    snapshot = parse([slot(), bad, slot("slot1@n2")])
    assert (cores_of(snapshot), snapshot.jobs, snapshot.skipped) == ({"idle": 2}, (), 1)


def test_a_syntax_error_stays_within_its_ad():
    snapshot = parse(as_json([slot(), slot("slot1@n2", Arch="X"), slot("slot1@n3")]).replace(b'"X"', b'"X"Y"'))
    assert (cores_of(snapshot), snapshot.skipped) == ({"idle": 2}, 1)


def test_a_value_that_makes_no_sense_is_unknown_and_its_ad_is_kept():
    snapshot = parse([slot(TotalLoadAvg=-3, Memory="/Expr(error)/", DrainReason=7, MyCurrentTime=1e300)])
    assert (snapshot.nodes[0].load, snapshot.nodes[0].memory, snapshot.skipped) == (None, None, 0)


def test_deep_nesting_is_refused():
    with pytest.raises(SourceError, match="nested"):
        parse(b'[{"Cpus": ' + b"[" * 100_000 + b"]" * 100_000 + b"}]")


def test_a_name_that_is_not_utf8_is_shown_with_the_bad_byte_replaced():
    queue = to_utf8(recorded("queue.long").replace(b'"duty20"', b'"caf\xe9 \\"1\\""'))
    assert 'caf\ufffd "1"' in [job.name for job in parse("status.long", queue).jobs]


def test_a_label_that_is_an_expression_is_unknown_wherever_its_ad_comes():
    slots = [slot(f"slot1@n{number}", GLIDEIN_Site=site) for number, site in enumerate(["/Expr(x)/", "A"] * 2)]
    assert [node.site for node in parse(slots).nodes] == ["", "A", "", "A"]


def test_text_of_absurd_length_is_unknown_and_its_ad_is_kept():
    assert [job.name for job in parse([busy()], [job(JobBatchName="x" * 100_000)]).jobs] == [""]


def test_the_counts_and_failures_that_release_1_0_0_recorded_are_read():
    counted = b'[{"Name":"ap1.example.org","MyType":"MosaicQueue","Format":1,"Idle":6000,"Held":3}]\n[\n\n]\n'
    failed = b'[{"Name":"ap2.example.org","MyType":"MosaicQueue","Format":1,"Failure":"the query gave no answer"}]'
    snapshot = parse([slot()], counted, failed)
    assert [(queue.pending, queue.held) for queue in snapshot.queues] == [(6000, 3), (None, None)]
    assert snapshot.warnings[0].startswith("schedd ap2.example.org: the query gave no answer")
