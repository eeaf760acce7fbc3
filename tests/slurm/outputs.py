"""Slurm's output for tests: the recordings, and made-up records in the same form."""

import json
from collections import Counter

from mosaic.collector import Deadline, Document
from mosaic.model import NO_JOB
from mosaic_collectors.slurm import Slurm, SlurmSource
from tests.support.needs import SAMPLES

NOW = 1_800_000_000
TEXT = ("scontrol-show-node.oneline.txt", "scontrol-show-job.oneline.txt", "sstat.txt", "sacct.txt")


def slurm(**settings):
    return Slurm(SlurmSource(kind="slurm", **settings))


def parse(*outputs, previous=None, **settings):
    return slurm(**settings).parse(documents(*outputs), previous)


def collect(previous=None, **settings):
    collector = slurm(**settings)
    return collector.parse(collector.fetch(previous, Deadline(600)), previous)


def documents(*outputs):
    return [
        each if isinstance(each, Document) else Document(f"file{at}", _text(each).encode())
        for at, each in enumerate(outputs)
    ]


def _text(output):
    return output if isinstance(output, str) else json.dumps(output)


def recorded(version, *names):
    return [Document(name, (SAMPLES / f"slurm-{version}" / name).read_bytes()) for name in names]


def states(snapshot, node=None):
    counts = Counter()
    for each in snapshot.nodes:
        if node in (None, each.name):
            for run in each.runs:
                counts[run.state] += run.cores
    return dict(counts)


def jobs(snapshot):
    return {job.id: job for job in snapshot.jobs}


def nodes(snapshot):
    return {node.name: node for node in snapshot.nodes}


def cpus_of(snapshot, job_id):
    """The numbers of the CPUs that a job is drawn on, by node. For None, the busy ones without a job."""
    index = NO_JOB if job_id is None else [job.id for job in snapshot.jobs].index(job_id)
    found = {}
    for node in snapshot.nodes:
        first = 0
        for run in node.runs:
            if index in (run.job, *run.sharers) and (job_id or run.state == "busy"):
                found.setdefault(node.name, []).extend(range(first, first + int(run.cores)))
            first += int(run.cores)
    return found


def clock(seconds):
    days, rest = divmod(int(seconds), 86400)
    return (f"{days}-" if days else "") + f"{rest // 3600:02}:{rest % 3600 // 60:02}:{rest % 60:02}"


def node(name="cn1", cpus=8, allocated=0, state="MIXED", reason="", **keys):
    values = {
        "CoresPerSocket": cpus,
        "CPUAlloc": allocated,
        "CPUTot": cpus,
        "CPULoad": "2.00",
        "Gres": "(null)",
        "RealMemory": 64000,
        "AllocMem": 0,
        "FreeMem": 60000,
        "Sockets": 1,
        "State": state,
        "ThreadsPerCore": 1,
        "Partitions": "batch",
        **keys,
    }
    note = f" Reason={reason} [root@2026-12-25T09:00:00]" if reason else ""
    return f"NodeName={name} Arch=x86_64 {_pairs(values)} CurrentWatts=0 AveWatts=0{note}\n"


def job(id=1, on=(("cn1", "0"),), cpus=1, wall=1000, name="job", state="RUNNING", array="", now=NOW, tail="", **keys):
    """`on` has a host list, its CPU ids and perhaps its GRES, for each group of nodes."""
    waits = state == "PENDING"
    values = {
        "UserId": "alice(1001)",
        "GroupId": "alice(1001)",
        "Priority": 100,
        "Account": "physics",
        "QOS": "normal",
        "JobState": state,
        "Reason": "Priority" if waits else "None",
        "Dependency": "(null)",
        "Restarts": 0,
        "BatchFlag": 1,
        "RunTime": clock(0 if waits else wall),
        "TimeLimit": "1-00:00:00",
        "SubmitTime": now - wall - 60,
        "StartTime": "Unknown" if waits else now - wall,
        "SuspendTime": "None",
        "SecsPreSuspend": 0,
        "Partition": "batch",
        "NodeList": "" if waits else ",".join(group[0] for group in on),
        "NumNodes": 1,
        "NumCPUs": cpus,
        "NumTasks": 1,
        "TRES": f"cpu={cpus},mem=1000M",
        **keys,
    }
    held = "".join(f"   Nodes={hosts} CPU_IDs={ids} Mem=1000 GRES={''.join(gres)}" for hosts, ids, *gres in on if ids)
    ids = f"JobId={id} {array}".rstrip()
    return f"{ids} JobName={name} {_pairs(values)}{'' if waits else held} MinCPUsNode=1 WorkDir=/home {tail}\n"


def _pairs(values):
    return " ".join(f"{key}={value}" for key, value in values.items())


def step(id, cpu, on="cn1", tasks=1, max_rss="", usage=""):
    return f"{id}|{tasks}|{max_rss}|{on}|cpu={cpu if isinstance(cpu, str) else clock(cpu)}{usage}\n"


def sstat(*steps):
    return "JobID|NTasks|MaxRSS|Nodelist|TRESUsageInTot\n" + "".join(steps)


def sacct(*rows):
    """Each row is "id|state|seconds elapsed|CPU time|nodes|TRES"."""
    return "JobIDRaw|State|ElapsedRaw|TotalCPU|NodeList|TRESUsageInTot\n" + "".join(f"{row}\n" for row in rows)


def listing(*rows):
    return "JOBID/JOBID/STATE/UID/PRIORITY/TIME/NODELIST/PARTITION\n" + "".join(f"{row}\n" for row in rows)
