"""Advice on a real cluster: each job is submitted, advised, and submitted again with the advice in its script.

The records of the jobs are the controller's own. Their use is set by hand, as it would take hours to measure.
"""

import re
import shlex
from typing import NamedTuple

import pytest
from msgspec.structs import replace

from tests.findings.pool import findings
from tests.slurm.outputs import collect
from tests.support.needs import wait_for
from tests.support.records import reading
from tests.support.slurm import Cluster

MIB = 1 << 20
HOURS = 4 * 3600
NODES = "w1 w2 t1 t2 x1 x2 x3 x4 x5 x6"
CONF = """\
NodeName=w[1-2] Port=[17011-17012] CoresPerSocket=256 RealMemory=4000000 Gres=gpu:a100:64
NodeName=t[1-2] Port=[17013-17014] CoresPerSocket=32 ThreadsPerCore=2 RealMemory=1000000
NodeName=x[1-6] Port=[17015-17020] CoresPerSocket=8 RealMemory=64000
PartitionName=wide Nodes=w[1-2]
PartitionName=capped Nodes=w1 MaxMemPerCPU=4096
PartitionName=threads Nodes=t[1-2]
PartitionName=own Nodes=x[1-3]
PartitionName=more Nodes=x6
PartitionName=whole Nodes=x[4-5] OverSubscribe=EXCLUSIVE
PartitionName=small Nodes=cn[01-02]"""
GRES = "NodeName=w[1-2] Name=gpu Type=a100 File=/run/tb/gpu/[0-63]"
SHORT = {"-n": "--ntasks", "-c": "--cpus-per-task", "-N": "--nodes", "-G": "--gpus", "-p": "--partition"}


class Case(NamedTuple):
    options: str
    kind: str
    holds: dict[str, int]
    """The cores, GPUs or MiB that it should have with the advice."""
    cores: float | None = None
    """Kept busy; all that it has by default. So are its GPUs, and it uses 70 % of its memory."""
    memory: int | None = None
    gpus: int | None = None
    by_line: bool = True


CASES = [
    Case("-c8 --mem=4G", "one_thread", {"cores": 1}, cores=1),
    Case("-c16 --mem-per-cpu=2G", "one_thread", {"cores": 1}, cores=1, memory=24000),
    Case("-c8", "no_cpu", {"cores": 1, "memory": 4000}, cores=0),
    Case("-n4 -c8 --mem=4G", "low_cpu", {"cores": 4}, cores=3.9),
    Case("-n3 -c12 --mem-per-cpu=700M", "low_cpu", {"cores": 9}, cores=8),
    Case("-n8", "one_thread", {"cores": 1}, cores=1),
    Case("-N1 -n16 --mem=4G", "low_cpu", {"cores": 5}, cores=4.5),
    Case("-N1 --ntasks-per-node=12", "low_cpu", {"cores": 3}, cores=2.6),
    Case("-N2 --ntasks-per-node=2 -c8 --mem=2G", "low_cpu", {"cores": 8}, cores=7),
    Case("-N2 -n16 --ntasks-per-node=8 --mem-per-cpu=1G", "low_cpu", {"cores": 4}, cores=3.5),
    Case("-N2 -c8", "low_cpu", {"cores": 4}, cores=4),
    Case("-p small -n4 -c4 --mem=4G", "low_cpu", {"cores": 4, "memory": 8192}, cores=4),
    Case("--mincpus=12", "low_cpu", {"cores": 3}, cores=2.9),
    Case("-p capped -c16 --mem=32G", "one_thread", {"cores": 8}, cores=1, memory=22000),
    Case("-p capped -c16 --mem-per-cpu=2G", "one_thread", {"cores": 7}, cores=1, memory=22000),
    Case("-N2 -n15 --ntasks-per-node=8", "low_cpu", {"cores": 4}, cores=3.5),
    Case("-N2 -n9 --mem=1G", "low_cpu", {"cores": 3}, cores=3),
    Case("-N2 -n6 --gpus-per-task=1", "idle_gpu", {"gpus": 0}, gpus=0),
    Case("-p threads -c16 --mem-per-cpu=1G", "one_thread", {"cores": 2}, cores=1, memory=7000),
    Case("-p threads -N1 -n24", "low_cpu", {"cores": 4}, cores=2.5),
    Case("-p threads -c8 --hint=nomultithread", "one_thread", {"cores": 2}, cores=1),
    Case("-n4 --mem-per-cpu=1G", "over_request", {"cores": 8, "memory": 4096}, cores=8),
    Case("--gres=gpu:1 --cpus-per-gpu=2 --mem=4G", "over_request", {"cores": 6}, cores=5.9),
    Case("-c2 --mem=64G", "unused_memory", {"memory": 5120}, memory=4096),
    Case("-c4 --mem-per-cpu=16G", "unused_memory", {"memory": 5120}, memory=4096),
    Case("-p threads -c3 --mem-per-cpu=16G", "unused_memory", {"memory": 5120}, memory=4096),
    Case("-G2 --mem-per-gpu=32G", "unused_memory", {"memory": 5120}, memory=4096),
    Case("-N2 -n2 --mem=64G", "unused_memory", {"memory": 10240}, memory=8192),
    Case("-p batch -w cn03 --mem=0", "unused_memory", {"memory": 2560}, memory=2048),
    Case("-c2 --mem=8G", "memory_limit", {"memory": 10240}, memory=8100),
    Case("-n4 -c2 --mem-per-cpu=1G", "memory_limit", {"memory": 10240}, memory=8100),
    Case("--gres=gpu:2 --mem-per-gpu=4G", "memory_limit", {"memory": 10240}, memory=8100),
    Case("-p batch -w cn04 --mem=30000M", "memory_limit", {"memory": 32000}, memory=29900),
    Case("--gres=gpu:a100:4", "idle_gpu", {"gpus": 1}, gpus=1),
    Case("--gpus-per-node=3", "idle_gpu", {"gpus": 1}, gpus=1),
    Case("--gpus-per-node=a100:3", "idle_gpu", {"gpus": 2}, gpus=2),
    Case("-N2 --gres=gpu:2", "idle_gpu", {"gpus": 2}, gpus=2),
    Case("-N1 --gpus=a100:4", "idle_gpu", {"gpus": 2}, gpus=2),
    Case("-N1 -n2 --gpus-per-task=2", "idle_gpu", {"gpus": 2}, gpus=2),
    Case("-N1 -G4 --cpus-per-gpu=2 --mem-per-gpu=2G", "idle_gpu", {"gpus": 1, "cores": 8}, gpus=1),
    Case("--gres=gpu:2", "idle_gpu", {"gpus": 0}, gpus=0),
    Case("--gpus-per-node=2", "idle_gpu", {"gpus": 0}, gpus=0),
    Case("--gpus=a100:2", "idle_gpu", {"gpus": 0}, gpus=0),
    Case("-n2 --gpus-per-task=1", "idle_gpu", {"gpus": 0}, gpus=0),
    Case("-G1 --cpus-per-gpu=4 --mem-per-gpu=2G", "idle_gpu", {"gpus": 0, "cores": 4}, gpus=0, by_line=False),
    Case("-p own --exclusive", "low_cpu", {"cores": 3}, cores=3, memory=4000, by_line=False),
    Case("-p own --exclusive -N2 -n4 --mem=8G", "low_cpu", {"cores": 4}, cores=3.9, by_line=False),
    Case("-p more --exclusive -n5", "low_cpu", {"cores": 5}, cores=3.9, memory=2000, by_line=False),
    Case("-p whole -c4", "low_cpu", {"cores": 4}, cores=3.9, memory=5000, by_line=False),
    Case("-p whole", "memory_limit", {"memory": 10240}, memory=7900),
    Case("-p gpu --exclusive --gres=gpu:1", "idle_gpu", {"gpus": 1}, cores=1, gpus=1, by_line=False),
]


def spelled_out(options):
    """A script's options by their long names."""
    text = re.sub(r"(?<!\S)(-[ncNGp]) ?", lambda short: f"{SHORT[short[1]]}=", options).replace("-w ", "--nodelist=")
    return {word.partition("=")[0]: word for word in text.split()}


def following(finding, options):
    """The options after the advice is followed: by its line if it has one, and otherwise by its words."""
    if finding.submit:
        return options | spelled_out(finding.submit)
    settings = re.findall(r"--[\w-]+=[\w:]+", finding.advice)
    dropped = re.findall(r"--[\w-]+(?![\w=-])", finding.advice)
    settings += ["--partition=wide"] * ("a partition that shares" in finding.advice)
    return {name: word for name, word in options.items() if name not in dropped} | spelled_out(" ".join(settings))


def run_all(cluster, scripts):
    """Submit the scripts, and return for each its job's id and what it holds, or why sbatch refused it."""
    commands = []
    for options in scripts:
        script = "".join(f"#SBATCH {word}\n" for word in options.values())
        script = shlex.quote(f"#!/bin/sh\n#SBATCH -o /dev/null\n{script}exec sleep 3000\n")
        commands.append(f"echo $(printf %s {script} | sbatch --parsable 2>&1)")
    answers = cluster.run("sh", stdin="\n".join(commands), user="alice").splitlines()
    wait_for(lambda: not cluster.run("squeue", "-h", "-t", "PENDING,CONFIGURING"), "the jobs to start", pause=0.5)
    held = {}
    for record in cluster.run("scontrol", "-o", "show", "job").splitlines():
        tres = dict(item.split("=") for item in re.search(r" (?:Alloc)?TRES=(\S+)", record)[1].split(","))
        memory = float(tres["mem"][:-1]) * 1024 ** "MGT".index(tres["mem"][-1])
        held[record.split()[0][6:]] = {
            "cores": int(tres["cpu"]),
            "memory": memory,
            "gpus": int(tres.get("gres/gpu", 0)),
        }
    return [(answer, held.get(answer)) for answer in answers]


def used_by(case, held):
    return {
        "cores": held["cores"] if case.cores is None else case.cores,
        "memory": case.memory or held["memory"] * 0.7,
        "gpus": held["gpus"] if case.gpus is None else case.gpus,
    }


def findings_of(snapshot, uses):
    """What mosaic finds once the jobs have used so much for hours."""

    def measured(job):
        use, memory = uses[job.id], int(uses[job.id]["memory"] * MIB)
        figures = {"cpu": use["cores"] * HOURS, "efficiency": use["cores"] / job.cores, "resident": memory}
        gpu_use = use["gpus"] / job.gpus if job.gpus else None
        return replace(job, wall=HOURS, cpu_wall=HOURS, basis="measured", gpu_use=gpu_use, **figures)

    working = [iter([1] * uses[job.id]["gpus"]) for job in snapshot.jobs]
    nodes = [
        replace(node, gpus=tuple(replace(g, use=next(working[g.job], 0)) if g.job >= 0 else g for g in node.gpus))
        for node in snapshot.nodes
    ]
    snapshot = replace(snapshot, jobs=tuple(map(measured, snapshot.jobs)), nodes=tuple(nodes))
    found = findings(replace(reading([]), kind="slurm", snapshot=snapshot))
    return {row.job: row for row in found.rows}


@pytest.fixture(scope="module", params=["host", pytest.param("trixie", marks=pytest.mark.long)])
def outcomes(request, tmp_path_factory):
    """For each case: what it held and used, its finding from text and from JSON, and what came of the advice."""
    scripts = [spelled_out(f"-p wide {case.options}") for case in CASES]
    folder = tmp_path_factory.mktemp("advice")
    with Cluster(folder, request.param, NODES, CONF, GRES) as cluster, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", cluster.env["PATH"])
        before = run_all(cluster, scripts)
        assert [answer for answer, held in before if not held] == []
        uses = {job: used_by(case, held) for case, (job, held) in zip(CASES, before, strict=True)}
        text, json = (findings_of(collect(format=format, sstat=False), uses) for format in ("text", "json"))
        cluster.cancel(*uses)
        advised = [following(text[job], old) if job in text else old for job, old in zip(uses, scripts, strict=True)]
        after = run_all(cluster, advised)
    return {
        case.options: (held, uses[job], text.get(job), json.get(job), then)
        for case, (job, held), then in zip(CASES, before, after, strict=True)
    }


@pytest.mark.parametrize("case", CASES, ids=[case.options for case in CASES])
def test_a_job_that_follows_its_advice_is_accepted_and_holds_what_it_needs(outcomes, case):
    before, used, finding, from_json, (answer, after) = outcomes[case.options]
    assert (finding.kind, bool(finding.submit)) == (case.kind, case.by_line)
    assert (from_json.advice, from_json.submit) == (finding.advice, finding.submit)
    assert after, f"{finding.advice}: {answer}"
    assert {name: after[name] for name in case.holds} == case.holds, finding.advice
    assert after["memory"] >= used["memory"]
    grows = {"over_request": "cores", "memory_limit": "memory"}.get(case.kind)
    assert [name for name in after if after[name] > before[name] and name != grows] == []
