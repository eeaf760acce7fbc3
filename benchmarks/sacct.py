"""Simulated output of sacct, as CSV with the columns that slurm2sql asks for. Both it and mosaic read that."""

import csv
import random
import time
from pathlib import Path

_HEADER = (
    "JobID,JobIDRaw,JobName,User,Group,Account,SubmitLine,State,Timelimit,Elapsed,Submit,Start,End,Partition,"
    "ExitCode,NodeList,Priority,ReqNodes,NNodes,AllocNodes,ReqTRES,NTasks,AllocTRES,TRESUsageInTot,TRESUsageOutTot,"
    "NCPUS,ReqCPUS,AllocCPUS,CPUTime,TotalCPU,UserCPU,SystemCPU,MinCPU,MinCPUNode,MinCPUTask,ReqMem,AveRSS,MaxRSS,"
    "MaxRSSNode,MaxRSSTask,MaxPages,MaxVMSize,AveDiskRead,AveDiskWrite,MaxDiskRead,MaxDiskWrite,Comment,"
    "ConsumedEnergyRaw,TRESUsageInAve"
)

_JOBS_A_DAY = 50_000_000 / 365
_LONGEST = 12 * 3600
_STATES = {"COMPLETED": 85, "FAILED": 8, "CANCELLED by 1000": 4, "TIMEOUT": 2, "OUT_OF_MEMORY": 1}


def write(path: Path, jobs: int, until: float) -> int:
    """Write so many jobs of one step each, of which the last ends at `until`, and return the core-seconds they held.

    They come at the rate of 50 million a year, and the same arguments give the same file.
    """
    dice, core_seconds = random.Random(0), 0
    with path.open("w", newline="") as file:
        table = csv.DictWriter(file, _HEADER.split(","), lineterminator="\n")
        table.writeheader()
        for number in range(1, jobs + 1):
            ended = int(until - (jobs - number) * 86400 / _JOBS_A_DAY)
            cores, wall = dice.choice((1, 1, 1, 2, 4, 8, 16, 64)), min(int(dice.lognormvariate(6.5, 1.6)) + 1, _LONGEST)
            table.writerows(_rows(dice, number, ended - wall, cores, wall))
            core_seconds += cores * wall
    return core_seconds


def _rows(dice: random.Random, number: int, started: int, cores: int, wall: int) -> list[dict[str, object]]:
    user, node = int(dice.paretovariate(0.6)) % 2000, f"cn{dice.randrange(5000):04}"
    submitted, state = started - dice.randrange(3600), dice.choices([*_STATES], [*_STATES.values()])[0]
    cpu, memory = wall * cores * dice.betavariate(5, 2), cores * (2048, 4096, 8192)[user % 3]
    peak, read = int(memory * 1024 * dice.uniform(0.05, 0.9)), dice.randrange(1 << 30)
    tres, name = f"cpu={cores},mem={memory}M,node=1", f"run-{user}-{dice.randrange(4)}"
    used = f"cpu={_duration(cpu)},energy=0,fs/disk={read},mem={peak}K,pages=0,vmem={peak * 2}K"
    both: dict[str, object] = {
        **dict.fromkeys(("NCPUS", "ReqCPUS", "AllocCPUS"), cores),
        **dict.fromkeys(("ReqNodes", "NNodes", "AllocNodes"), 1),
        **dict.fromkeys(("TotalCPU", "UserCPU"), _duration(cpu)),
        "SystemCPU": _duration(0),
        "Account": f"group{user % 200}",
        "Elapsed": _duration(wall),
        "CPUTime": _duration(wall * cores),
        "Start": _date(started),
        "End": _date(started + wall),
        "ExitCode": "1:0" if state == "FAILED" else "0:0",
        "NodeList": node,
        "ConsumedEnergyRaw": 0,
    }
    job = {
        **dict.fromkeys(("JobID", "JobIDRaw"), number),
        **dict.fromkeys(("User", "Group"), f"user{user}"),
        **dict.fromkeys(("ReqTRES", "AllocTRES"), f"billing={cores},{tres}"),
        "JobName": name,
        "SubmitLine": f"sbatch {name}.sh",
        "State": state,
        "Timelimit": _duration(-(-wall // 60) * 60 if state == "TIMEOUT" else _LONGEST * (1 + user % 4)),
        "Submit": _date(submitted),
        "Partition": ("batch", "short", "long")[user % 3],
        "Priority": dice.randrange(10_000),
        "ReqMem": f"{memory}M",
    }
    step = {
        **dict.fromkeys(("JobID", "JobIDRaw"), f"{number}.batch"),
        **dict.fromkeys(("TRESUsageInTot", "TRESUsageInAve"), used),
        **dict.fromkeys(("AveRSS", "MaxRSS"), f"{peak}K"),
        **dict.fromkeys(("MinCPUNode", "MaxRSSNode"), node),
        **dict.fromkeys(("MinCPUTask", "MaxRSSTask", "MaxPages"), 0),
        **dict.fromkeys(("AveDiskRead", "MaxDiskRead", "AveDiskWrite", "MaxDiskWrite"), f"{read / 2**20:.2f}M"),
        "JobName": "batch",
        "State": "CANCELLED" if state.startswith(("TIMEOUT", "CANCELLED")) else state,
        "Submit": _date(started),
        "NTasks": 1,
        "AllocTRES": tres,
        "TRESUsageOutTot": f"energy=0,fs/disk={read}",
        "MinCPU": _duration(cpu),
        "MaxVMSize": f"{peak * 2}K",
    }
    return [both | job, both | step]


def _duration(seconds: float) -> str:
    days, rest = divmod(int(seconds), 86400)
    return f"{f'{days}-' if days else ''}{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def _date(moment: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(moment))
