"""Saved output of simulated pools, in the shapes that are hardest to read and to draw.

python -m benchmarks.shapes SHAPE SIZE FOLDER

The size is a number of cores; for `small`, of running jobs, and for `waiting`, of waiting jobs.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec import structs

from mosaic.demo import habits
from mosaic.demo._slurm_steps import clock
from mosaic.demo.habits import Habit
from mosaic.demo.hardware import CAMPUS, Cluster, Model
from mosaic.demo.simulation import Simulation

END = 1_800_000_000
"""The last moment, unless another is given."""
INTERVAL = 300

_LARGEST_JOB = 0.4
"""Of the nodes of the Slurm shape."""
_SITES = 50


def htcondor(cores: int) -> Cluster:
    """The demo's pool, on its own. A million cores run about 260,000 jobs, and two in five have a finding."""
    whole = sum(model.share for model in CAMPUS.models)
    return structs.replace(CAMPUS, models=tuple(structs.replace(m, share=m.share / whole) for m in CAMPUS.models))


def slurm(cores: int) -> Cluster:
    """Nodes of 100 cores. Of 10,000 nodes, the largest job has 4,000, and a quarter are shared by small jobs."""
    hero = Habit("hero", "climate", 0, 100, nodes=max(round(_LARGEST_JOB * cores / 100), 1))
    wide = tuple(Habit(f"mpi-{nodes}", "engineering", 0, 12, nodes=nodes) for nodes in (1, 4, 16, 64, 256))
    models = (
        Model("h", _LARGEST_JOB, 100, 400, (hero,), "capability"),
        Model("p", 0.35, 100, 400, wide, "parallel"),
        Model("s", 0.25, 100, 400, habits.SHARED, "shared"),
    )
    return Cluster("hpc", "slurm", models)


def glideins(cores: int) -> Cluster:
    """Glideins of 8 and of 12 cores at many sites. A million cores make 100,000 of them."""
    jobs = (Habit("grid-reco", "physics", 4, 4, weight=8, batch=2), Habit("sky-tiles", "astronomy", 4, 1.5, batch=2))
    sizes = [(8, 12)[site % 2] for site in range(_SITES)]
    models = (Model("wn", size / sum(sizes), size, 4 * size, jobs, site=f"Site{n}") for n, size in enumerate(sizes))
    return Cluster("grid", "htcondor", tuple(models))


SHAPES = {shape.__name__: shape for shape in (htcondor, slurm, glideins)}


def simulation(shape: str, cores: int, end: float = END) -> Simulation:
    """A simulation with one source, of that shape."""
    return Simulation(cores, 1, end, [SHAPES[shape](cores)])


class _Submission(NamedTuple):
    """Jobs that ask alike: an array, a loop of sbatch that gives each job its own name, or one job."""

    first: int
    size: int
    array: bool
    name: str
    user: int
    partition: str
    cpus: int
    memory: int
    """MiB for each CPU."""
    seconds: int
    """How long each job runs, give or take a third."""
    age: int
    efficiency: float
    srun: bool


class _Place(NamedTuple):
    node: str
    first_cpu: int
    started: int
    efficiency: float
    resident: int


class ManyJobs:
    """A Slurm 24.11 cluster of small jobs, with every field that `mosaic record` saves from its commands.

    A job has 1 to 16 CPUs, and a batch and an extern step; a quarter also use srun. About a quarter of the running jobs
    are tasks of arrays, and the mean submission has ten jobs. Every waiting job is a record of its own.
    """

    _CPUS = 128
    _PARTITIONS = ("short", "medium", "long", "owners")
    _STRIDE = 2_000_000
    """From a job's id to that of the next job on the same CPUs."""

    def __init__(self, running: int, waiting: int, end: float) -> None:
        self._dice, self._end = Random(1), int(end)
        self._users = min(max((running + waiting) // 125, 10), 2000)
        self._running = list(self._submissions(10_000_000, running))
        self._waiting = list(self._submissions(90_000_000, waiting))
        self._places: dict[int, _Place] = {}
        self._nodes: dict[str, list[int]] = {}
        """The CPUs and the memory that are allocated on each."""
        for partition in self._PARTITIONS:
            self._place(partition)

    def lines(self, now: int) -> Iterator[tuple[str, str]]:
        """Yield each line of the output at that moment, after the name of its file."""
        yield "config.txt", f"Configuration data as of {now}\nJobAcctGatherType       = jobacct_gather/cgroup"
        yield "squeue-listing.txt", "JOBID/JOBID/STATE/UID/PRIORITY/TIME/NODELIST/PARTITION"
        yield "sstat.txt", "JobID|NTasks|MaxRSS|MaxVMSize|Nodelist|TRESUsageInTot"
        yield "sacct.txt", "JobIDRaw|State|ElapsedRaw|NTasks|TotalCPU|MaxRSS|NodeList|TRESUsageInTot"
        for name in self._PARTITIONS:
            yield "partitions.txt", f"PartitionName={name} AllowGroups=ALL AllowAccounts=ALL Hidden=NO State=UP"
        for node, (cpus, memory) in self._nodes.items():
            yield "nodes.txt", self._node(node, cpus, memory, now)
        for each in self._running:
            for task in range(each.size):
                place = self._places[each.first + task]
                turn, age = divmod(now - place.started, int(each.seconds * (0.67 + place.resident % 67 / 100)))
                number = each.first + task + turn * self._STRIDE
                yield from self._job(each, number, task, now, place._replace(started=now - age))
                yield from self._steps(each, number, age, place)
        for each in self._waiting:
            for task in range(each.size):
                yield from self._job(each, each.first + task, task, now, None)

    def _submissions(self, first: int, jobs: int) -> Iterator[_Submission]:
        dice, end = self._dice, first + jobs
        while first < end:
            size = min(int(dice.paretovariate(0.9)), 1000, end - first)
            user = int(self._users * dice.random() ** 2)
            yield _Submission(
                first,
                size,
                size > 1 and dice.random() < 0.4,
                f"{dice.choice(habits.SHARED).name}-{dice.randrange(1000)}",
                user,
                dice.choice(self._PARTITIONS),
                dice.choices((1, 2, 4, 8, 16), (50, 15, 20, 10, 5))[0],
                dice.choice((500, 1000, 1024, 2000, 2048, 3000, 3900, 4096)),
                dice.randrange(1800, 48 * 3600),
                dice.randrange(50 * 3600, 90 * 3600),
                dice.betavariate(3, 1.3),
                dice.random() < 0.25,
            )
            first += size

    def _place(self, partition: str) -> None:
        """Scatter a partition's jobs over as many nodes as they need."""
        dice, node = self._dice, ""
        jobs = [(each, task) for each in self._running if each.partition == partition for task in range(each.size)]
        for each, task in dice.sample(jobs, len(jobs)):
            if not node or self._nodes[node][0] + each.cpus > self._CPUS:
                self._nodes[node := f"cn{len(self._nodes):05}-{partition}"] = [0, 0]
            held = self._nodes[node]
            started = self._end - dice.randrange(each.seconds // 2)
            resident = int(each.cpus * each.memory * 256 * dice.uniform(0.03, 0.6)) * 4096
            efficiency = each.efficiency * dice.uniform(0.9, 1)
            self._places[each.first + task] = _Place(node, held[0], started, efficiency, resident + dice.randrange(67))
            held[:] = held[0] + each.cpus, held[1] + each.cpus * each.memory

    def _node(self, name: str, cpus: int, memory: int, now: int) -> str:
        size = self._CPUS
        return (
            f"NodeName={name} Arch=x86_64 CoresPerSocket={size // 2}  CPUAlloc={cpus} CPUEfctv={size} CPUTot={size} "
            f"CPULoad={cpus * (0.5 + memory % 47 / 100):.2f} AvailableFeatures=zen4 ActiveFeatures=zen4 Gres=(null) "
            f"GresDrain=N/A NodeAddr={name} NodeHostName={name} Version=24.11.5 OS=Linux 6.1.0-28-amd64 #1 SMP "
            f"PREEMPT_DYNAMIC Debian 6.1.119-1 (2024-11-22)  RealMemory=524288 AllocMem={memory} "
            f"FreeMem={524288 - memory // 3} Sockets=2 Boards=1 State={'ALLOCATED' if cpus == size else 'MIXED'} "
            f"ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A Partitions={name.partition('-')[2]}  "
            f"BootTime={self._end - 10**6 - memory} SlurmdStartTime={self._end - 10**6 - memory + 40} "
            f"LastBusyTime={now} ResumeAfterTime=None CfgTRES=cpu={size},mem=512G,billing={size} "
            f"AllocTRES=cpu={cpus},mem={memory}M CurrentWatts=0 AveWatts=0"
        )

    def _job(self, of: _Submission, number: int, task: int, now: int, at: _Place | None) -> Iterator[tuple[str, str]]:
        """Yield a job's record and its line in the listing. It waits if it has no place."""
        user, uid = f"{habits.ACCOUNTS[of.user % len(habits.ACCOUNTS)]}{of.user}", 10_000 + of.user
        cpus, memory, limit = of.cpus, of.cpus * of.memory, 3600 * (of.seconds * 4 // 3 // 3600 + 1)
        submitted = self._end - of.age + (0 if of.array else task // 3)
        held = not at and of.first % 50 == 0
        priority = 0 if held else 1000 + of.user * 7919 % 9000 + ((at.started if at else now) - submitted) // 60
        label, array, name = str(number), "", f"{of.name}_{task}" if of.size > 1 else of.name
        if of.array and at:
            label, array, name = f"{number - task}_{task}", f" ArrayJobId={number - task} ArrayTaskId={task}", of.name
        elif of.array and task == 0:
            label, array = f"{number}_[0-{of.size}]", f" ArrayJobId={number} ArrayTaskId=0-{of.size}"
        tres = f"cpu={cpus},mem={f'{memory // 1024}G' if memory % 1024 == 0 else f'{memory}M'},node=1,billing={cpus}"
        if at:
            state, reason, age, node = "RUNNING", "None", now - at.started, at.node
            times = f"StartTime={at.started} EndTime={at.started + limit}"
            ids = f"{at.first_cpu}-{at.first_cpu + cpus - 1}" if cpus > 1 else at.first_cpu
            host, share = f" BatchHost={node}", f" JOB_GRES=(null)   Nodes={node} CPU_IDs={ids} Mem={memory} GRES="
        else:
            reason = "JobHeldUser" if held else ("Priority", "Priority", "QOSMaxJobsPerUserLimit")[of.user % 3]
            state, age, node, times, host, share = "PENDING", 0, "", "StartTime=Unknown EndTime=Unknown", "", ""
        folder = f"/scratch/{user}/{of.name}"
        record = (
            f"JobId={number}{array} JobName={name} UserId={user}({uid}) GroupId={user}({uid}) MCS_label=N/A "
            f"Priority={priority} Nice=0 Account=project{of.user // 8} QOS=normal JobState={state} Reason={reason} "
            f"Dependency=(null) Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=0:0 DerivedExitCode=0:0 "
            f"RunTime={clock(age)} TimeLimit={clock(limit)} TimeMin=N/A SubmitTime={submitted} "
            f"EligibleTime={submitted} AccrueTime={submitted} {times} Deadline=N/A SuspendTime=None SecsPreSuspend=0 "
            f"LastSchedEval={now - age} Scheduler={('Main', 'Backfill')[number % 3 == 0]} Partition={of.partition} "
            f"AllocNode:Sid=login{of.user % 4}:{of.age} ReqNodeList=(null) ExcNodeList=(null) NodeList={node}{host} "
            f"NumNodes=1 NumCPUs={cpus} NumTasks=1 CPUs/Task={cpus} ReqB:S:C:T=0:0:*:* ReqTRES={tres} "
            f"AllocTRES={tres if at else '(null)'} Socks/Node=* NtasksPerN:B:S:C=0:0:*:* CoreSpec=*{share} "
            f"MinCPUsNode={cpus} MinMemoryCPU={of.memory}M MinTmpDiskNode=0 Features=(null) DelayBoot=00:00:00 "
            f"OverSubscribe=OK Contiguous=0 Licenses=(null) Network=(null) Command={folder}/job.sh WorkDir={folder} "
            f"StdErr={folder}/slurm-{number}.out StdIn=/dev/null StdOut={folder}/slurm-{number}.out "
        )
        yield "jobs.txt", record + (f"TresPerTask=cpu={cpus} " if cpus > 1 else "")
        wall = clock(age).removeprefix("00:")
        wall = wall if "-" in wall else wall.removeprefix("0")
        yield "squeue-listing.txt", f"{number}/{label}/{state}/{uid}/{priority}/{wall}/{node}/{of.partition}"

    def _steps(self, of: _Submission, number: int, age: int, at: _Place) -> Iterator[tuple[str, str]]:
        """Yield a job's rows. With srun, it spends its first ten minutes in a step of its own."""
        before = 600 if of.srun and age > 600 else 0
        cpu = at.efficiency * of.cpus

        def usage(seconds: float, memory: int) -> str:
            disk = int(seconds * 9973) + number % 9973
            return f"cpu={clock(seconds)},energy=0,fs/disk={disk},mem={memory},pages={number % 7},vmem=0"

        steps = [("extern", 0.0, 4096 * (50 + number % 40), age), ("batch", cpu * age, at.resident, age)]
        if of.srun:
            steps[1] = ("batch", 0, 4096 * (1000 + number % 900), age)
            steps.append(("1" if before else "0", cpu * (age - before), at.resident, age - before))
        done = f"{clock(cpu * before).removeprefix('00:')}.{number % 1000:03}" if cpu * before < 3600 else ""
        done = (done or clock(cpu * before)) if before else "00:00:00"
        yield "sacct.txt", f"{number}|RUNNING|{age}||{done}||{at.node}|"
        for name, seconds, memory, elapsed in steps:
            if name == "1":
                used = usage(cpu * before, memory // 2)
                yield "sacct.txt", f"{number}.0|COMPLETED|{before}|1|{done}|{memory // 2}|{at.node}|{used}"
            yield "sstat.txt", f"{number}.{name}|1|{memory + memory // 9}|0|{at.node}|{usage(seconds, memory)}"
            yield "sacct.txt", f"{number}.{name}|RUNNING|{elapsed}|1|00:00:00||{at.node}|"


JOB_SHAPES = {"small": lambda jobs: (jobs, 0), "waiting": lambda jobs: (jobs // 100, jobs)}
"""The running and the waiting jobs of the shapes whose size is a number of jobs."""


def kind_of(shape: str) -> str:
    """Return the kind of source that reads a shape."""
    return "slurm" if shape in JOB_SHAPES else SHAPES[shape](1).kind


def save(shape: str, size: int, folder: Path, moments: int = 2, end: float = END) -> list[Path]:
    """Write the output at successive moments up to `end`, and return a subfolder for each, the earliest first."""
    simulated = ManyJobs(*JOB_SHAPES[shape](size), end) if shape in JOB_SHAPES else simulation(shape, size, end)
    folders = [folder / str(number) for number in range(moments)]
    for before, subfolder in zip(reversed(range(moments)), folders, strict=True):
        subfolder.mkdir(parents=True, exist_ok=True)
        moment = end - before * INTERVAL
        if isinstance(simulated, ManyJobs):
            _write_lines(simulated.lines(int(moment)), subfolder)
        else:
            (documents,) = simulated.output(moment).values()
            for document in documents:
                (subfolder / document.name).write_bytes(document.data)
    return folders


def _write_lines(lines: Iterator[tuple[str, str]], folder: Path) -> None:
    with ExitStack() as stack:
        files = {}
        for name, line in lines:
            if name not in files:
                files[name] = stack.enter_context((folder / name).open("w", encoding="utf-8"))
            files[name].write(f"{line}\n")


if __name__ == "__main__":
    print(*save(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])), sep="\n")
