"""Output as people really save it, and output that must be refused."""

import gzip
import json
import re
import time

import pytest

from mosaic.collector.saved import read_saved
from mosaic.errors import SourceError
from mosaic_collectors.slurm import Slurm
from tests.slurm.outputs import TEXT, cpus_of, documents, job, node, parse, recorded, sstat, states, step
from tests.support.needs import SAMPLES

SEVERAL_LINES = ("scontrol-show-node.txt", "scontrol-show-job.txt", "sstat.txt", "sacct.txt")
JSON = ("scontrol-show-node.json", "squeue.json", "sstat.txt", "sacct.txt")
PROMPT = "[root@head ~]# "


def lower_keys(text):
    return re.sub(r"(?m)(^|  |(?<=\S) (?!JobId))([A-Z][\w/:]*=)|^JobID.*", lambda found: found[0].lower(), text)


HABITS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "banner and prompts": lambda text: (
        f"*** Welcome {{all}} ***\n\n{PROMPT}scontrol -o show job\n{text}{PROMPT}".encode()
    ),
    "blank lines": lambda text: text.replace("\n", "\n\n").encode(),
    "comments": lambda text: f"# for JobId=3\n{text}# NumCPUs=9|x\n".encode(),
    "indented": lambda text: re.sub(r"(?m)^", "    ", text).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "twice over": lambda text: (text + text).encode(),
    "lower-case keys": lambda text: lower_keys(text).encode(),
    "tabs": lambda text: (text.replace("|", "\t") if text.startswith("JobID") else text).encode(),
    "grep's colours": lambda text: text.replace("=IDLE", "=\x1b[01;31m\x1b[KIDLE\x1b[m\x1b[K").encode(),
    "a bar at the end": lambda text: (text.replace("\n", "|\n") if text.startswith("JobID") else text).encode(),
}


@pytest.mark.parametrize("names", [TEXT, SEVERAL_LINES, JSON], ids=["one line", "several lines", "JSON"])
@pytest.mark.parametrize("habit", HABITS)
def test_habits_of_saving_change_nothing(tmp_path, names, habit):
    originals = recorded("24.11", *names)
    for at, document in enumerate(originals):
        (tmp_path / f"{9 - at}.log").write_bytes(HABITS[habit](document.data.decode()))
    assert parse(*read_saved(list(tmp_path.iterdir()), {"slurm": Slurm})["slurm"]) == parse(*originals)


@pytest.mark.parametrize("order", [1, -1])
def test_a_whole_session_may_be_in_one_file(order):
    originals = recorded("22.05", *TEXT)
    assert parse("".join(f"{PROMPT}x\n{each.data.decode()}" for each in originals[::order])) == parse(*originals)


def test_a_table_may_have_commas_or_no_header():
    commas = 'JobID,TRESUsageInTot\n1.batch,"cpu=00:05:00,energy=0,mem=1K"\n'
    bare = ("1.batch|cpu=00:03:20,energy=0,mem=1K\n", "1|RUNNING|01:40.000\n1.0|COMPLETED|01:40.000\n")
    assert [parse(node(), job(), *tables).jobs[0].cpu for tables in ([commas], bare)] == [300, 300]


@pytest.mark.parametrize(("listed", "named"), [("cn1", "CN1"), ("cn1", "cn1.example.org"), ("cn1.example.org", "cn1")])
def test_a_node_is_found_in_any_case_and_with_or_without_its_domain(listed, named):
    snapshot = parse(node(listed, allocated=1), job(on=[(named, "3")]))
    assert (snapshot.jobs[0].nodes, cpus_of(snapshot, "1")) == ((listed,), {listed: [3]})


def test_a_node_that_two_files_spell_differently_counts_once():
    snapshot = parse(node("cn1") + node("cn2.a.org") + node("cn2.b.org"), node("CN1.example.org"))
    assert states(snapshot) == {"idle": 24}


@pytest.mark.parametrize("share", [0.31, 0.62, 0.93])
@pytest.mark.parametrize("name", [*TEXT, *SEVERAL_LINES[:2], *JSON[:2]])
def test_a_cut_off_file_is_claimed_and_refused(name, share):
    machines, whole = recorded("24.11", TEXT[0], name)
    end = int(len(whole.data) * share)
    cut = whole.data[: whole.data.index(b":", end) if name in TEXT[2:] else end].decode(errors="ignore")
    if name.startswith("scontrol") and name.endswith("txt"):
        cut = cut[: cut.rindex("Alloc")]
    assert Slurm.recognises(*documents(cut))
    with pytest.raises(SourceError, match=r"file1 is cut off.*save it again"):
        parse(machines, cut)


@pytest.mark.parametrize(
    ("output", "advice"),
    [
        ("PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\nbatch*  up 1-00:00:00  1  idle cn1\n", "show node"),
        ("   JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n", "show job"),
        ("JobID           JobName  Partition    Account  AllocCPUS      State ExitCode \n", "sacct -a -P"),
        ("JobID         MaxVMSize  MaxVMSizeNode     MaxRSS     AveCPU TRESUsageInTot \n", "sstat -a -P"),
        ("JobID|AveCPU|NTasks\n1.0|00:00:01|8\n", "sstat -a -P"),
        ('{"jobs": [{"account": "x", "allocation_nodes": 1, "steps": []}]}', "show job"),
        ("NodeName=cn[1-9] CPUs=8 State=UNKNOWN\nPartitionName=batch Nodes=ALL\n", "show node"),
        *[(each, "show node") for each in recorded("24.11", "sinfo.json", "sinfo.txt", "squeue.txt")],
    ],
)
def test_output_that_lacks_what_is_needed_names_the_command_to_run(output, advice):
    (document,) = documents(output)
    assert (Slurm.recognises(document), advice in Slurm.misfit(document)) == (False, True)


def test_other_schedulers_output_is_left_alone():
    others = [
        file
        for file in SAMPLES.rglob("*")
        if file.is_file() and (file.suffix == ".md" or "slurm" not in str(file.relative_to(SAMPLES)))
    ]
    found = documents(*(file.read_text(errors="replace") for file in others))
    assert {(Slurm.recognises(each), Slurm.misfit(each)) for each in found} == {(False, None)}


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ([job()], "jobs are there without its nodes; also save `scontrol -a -d -o show node`"),
        ([sstat(step("1.0", 5))], "show node"),
        (recorded("22.05", "sinfo.json", "dead-controller/squeue.json"), "Failed while looking for jobs"),
        (
            [node(), "slurm_load_jobs error: Unable to contact slurm controller (connect failure)\n"],
            "Unable to contact",
        ),
        ([{"nodes": [], "meta": {"slurm": {"cluster": name}}} for name in "ab"], "several clusters, a and b"),
        ([{"nodes": [{"name": "cn1"}]}], "no node can be read"),
    ],
)
def test_what_is_no_picture_of_a_cluster_is_a_failure(outputs, message):
    with pytest.raises(SourceError, match=re.escape(message)):
        parse(*outputs)


@pytest.mark.parametrize("output", ["No nodes in the system\n", {"nodes": [], "jobs": [], "errors": []}])
def test_an_empty_cluster_is_valid(output):
    assert parse(output).nodes == ()


@pytest.mark.parametrize(
    "spoiled",
    [
        job(2, NumCPUs="many"),
        job(2, on=[("cn[1-99999999999]", "0")]),
        job(2, on=[("cn1", "0-99999999")]),
        "JobId=2 garbage\n",
        node("cn2", CPUTot="-4"),
        {"jobs": [{"job_id": 2, "job_state": 7}]},
        {"jobs": [None]},
    ],
)
def test_a_malformed_record_is_skipped_and_counted_once(spoiled):
    outputs = (spoiled + job(), spoiled + node()) if isinstance(spoiled, str) else (spoiled, spoiled, job(), node())
    snapshot = parse(*outputs)
    assert (snapshot.skipped, len(snapshot.jobs), states(snapshot)) == (1, 1, {"busy": 1, "idle": 7})
    assert snapshot.warnings[0].startswith("Left out 1 malformed record")


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (lambda: node(cpus=10**12), "limit of 65,536 cores"),
        (lambda: json.dumps({"nodes": [{"name": "cn1", "cpus": 10**12, "state": "idle"}]}), "limit of 65,536 cores"),
        (lambda: node(Gres="gpu:999999999"), "limit of 1,024 GPUs"),
        (lambda: "".join(node(f"cn{at}", 60_000) for at in range(300)), "limit of 16,000,000 cores"),
        (
            lambda: node() + "".join(job(at, on=[("cn[1-199999]", "0")]) for at in range(99)),
            "host lists stand for over",
        ),
        (lambda: '{"nodes": [' + "[" * 200_000 + "]" * 200_000 + "]}", "nested too deeply"),
    ],
)
def test_past_a_limit_the_refusal_is_clear(output, message):
    with pytest.raises(SourceError, match=message):
        parse(output())


@pytest.mark.parametrize(
    "filler", ["a", "a|", "JobID|", " ", "\n", "[", "Reason=", " UserId=", "gpu:", "Nodes=", "{}", "1"]
)
def test_no_filler_takes_more_than_linear_time(filler):
    def cpu_time(size):
        text = filler * (size // len(filler))
        outputs = (
            text,
            node(Gres=text, reason=text),
            job(state="PENDING", Reason=text),
            job(2, name=text),
            job(3, Features=text),
            sstat(text + "\n"),
            '{"nodes": []}' + text,
        )
        began = time.process_time()
        parse(node("cn2"), *outputs)
        return time.process_time() - began

    assert cpu_time(60_000) < 30 * cpu_time(6_000) + 0.2
