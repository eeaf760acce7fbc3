"""A scene as `scontrol -o`, `sstat` and `sacct` would print it, with SLURM_TIME_FORMAT=%s."""

import zlib
from collections.abc import Iterable, Iterator

from mosaic.collector import Document
from mosaic.demo._reservations import reservation_lines
from mosaic.demo._slurm_steps import clock, host_list, step_tables, tasks_on_each
from mosaic.demo.habits import Habit
from mosaic.demo.hardware import Machine
from mosaic.demo.jobs import DAY, Batch, Job, Scene
from mosaic.hosts import short_name

_SHARDS = 4
"""What a job gets of a sharded GPU, which has twice as many."""
_CONFIG = """\
Configuration data as of {time}
DefMemPerCPU            = 2048
JobAcctGatherType       = jobacct_gather/{accounting}
JobAcctGatherParams     = (null)
ProctrackType           = proctrack/cgroup
SelectType              = select/cons_tres
SelectTypeParameters    = CR_CORE_MEMORY
SLURM_VERSION           = 24.11.5
TaskPlugin              = task/cgroup,task/affinity

Cgroup Support Configuration:
CgroupPlugin            = cgroup/v2
ConstrainCores          = yes
ConstrainDevices        = yes
ConstrainRAMSpace       = yes"""
_FLAGS = {
    "down": "+NOT_RESPONDING",
    "offline": "+DRAIN",
    "draining": "+DRAIN",
    "maintenance": "+MAINTENANCE+RESERVED",
    "owner": "+RESERVED",
}
_REASONS = {
    "held": "JobHeldUser",
    "input": "Dependency",
    "memory": "JobHeldAdmin",
    "size": "PartitionConfig",
    "maintenance": "ReqNodeNotAvail,_Reserved_for_maintenance",
    "limit": "QOSMaxCpuPerUserLimit",
}


def write(scene: Scene) -> list[Document]:
    """The configuration, nodes, partitions, reservations, jobs and their steps."""
    jobs = scene.jobs_by_machine()
    records = [_running(job, scene) for job in scene.jobs] + [_waiting(batch, scene) for batch in scene.waiting]
    live, accounted = step_tables(scene)
    return [
        _document("config.txt", [_CONFIG.format(time=scene.end + scene.now, accounting=scene.accounting)]),
        _document("nodes.txt", (_node(machine, jobs[machine.name], scene) for machine in scene.machines)),
        _document("partitions.txt", _partitions(scene.machines)),
        _document("reservations.txt", [*reservation_lines(scene)] or ["No reservations in the system"]),
        _document("jobs.txt", records or ["No jobs in the system"]),
        _document("sstat.txt", live),
        _document("sacct.txt", accounted),
    ]


def job_id(batch: Batch, task: int, end: int) -> str:
    """The raw id."""
    return str(batch.number + task)


def node_name(machine: Machine) -> str:
    """What Slurm calls the machine."""
    return short_name(machine.name)


def look_alike(job: Job, scene: Scene) -> str:
    """Return what makes a healthy job look wasteful in this output, if anything does."""
    manner = job.batch.habit.manner
    return manner if manner in ("file_cache", "shared_pages") or job.turned(scene.now) else _offer(job)


def _offer(job: Job) -> str:
    return job.machines[0].model.gpu_offer


def _document(name: str, lines: Iterable[str]) -> Document:
    return Document(name, "".join(f"{line}\n" for line in lines).encode())


def _span(first: int, count: int) -> str:
    return f"{first}-{first + count - 1}" if count > 1 else str(first)


def _tres(cores: int, memory: int, gpus: int, nodes: int = 0) -> str:
    return f"cpu={cores},mem={memory}M" + (f",node={nodes}" if nodes else "") + (f",gres/gpu={gpus}" if gpus else "")


def _node(machine: Machine, jobs: list[Job], scene: Scene) -> str:
    model, condition = machine.model, machine.condition(scene.now)
    cores, memory = sum(job.seat.cores for job in jobs), sum(job.seat.memory for job in jobs)
    gpus = [str(job.seat.first_gpu + index) for job in jobs for index in range(job.batch.habit.gpus)]
    base = "DOWN" if condition == "down" else "ALLOCATED" if cores == model.cores else "MIXED" if cores else "IDLE"
    free = "N/A" if condition == "down" else model.memory * 1024 - sum(job.resident for job in jobs) // 1024
    gres, tail, devices = "Gres=(null)", "", model.gpus
    if model.gpu_offer == "shard":
        name, devices, gpus = model.gpu_model, 2, []
        used = f"gpu:{name}:0(IDX:N/A),shard:{name}:{_shards(jobs)}"
        gres = f"Gres=gpu:{name}:2,shard:{name}:{4 * _SHARDS} GresUsed={used}"
    elif model.gpus:
        used = f"gpu:{model.gpu_model}:{len(gpus)}(IDX:{','.join(gpus) or 'N/A'})"
        gres = f"Gres=gpu:{model.gpu_model}:{model.gpus} GresUsed={used}"
    if machine.trouble and condition in ("maintenance", "owner"):
        tail = f" ReservationName={machine.trouble.reason}"
    elif machine.trouble and condition in _FLAGS:
        tail = f" Reason={machine.trouble.reason} [{machine.trouble.by}@{scene.end + int(machine.trouble.begins)}]"
    return (
        f"NodeName={node_name(machine)} Arch=x86_64 CoresPerSocket={model.cores // model.threads // 2} "
        f"CPUAlloc={cores} CPUEfctv={model.cores} CPUTot={model.cores} "
        f"CPULoad={sum(job.load(scene.now) for job in jobs):.2f} {gres} NodeHostName={node_name(machine)} "
        f"Version=24.11.5 RealMemory={model.memory * 1024} AllocMem={memory} FreeMem={free} Sockets=2 Boards=1 "
        f"State={base}{_FLAGS.get(condition, '')} ThreadsPerCore={model.threads} Partitions={model.partition} "
        f"CfgTRES={_tres(model.cores, model.memory * 1024, devices)} "
        f"AllocTRES={_tres(cores, memory, len(gpus)) if cores else ''} CurrentWatts=0 AveWatts=0{tail}"
    )


def _partitions(machines: list[Machine]) -> Iterator[str]:
    for name in dict.fromkeys(machine.model.partition for machine in machines):
        members = [machine for machine in machines if machine.model.partition == name]
        cores = sum(machine.model.cores for machine in members)
        longest = max(
            _limit(habit)
            for model in {each.model.prefix: each.model for each in members}.values()
            for habit in model.habits
        )
        days = next(days for days in (2, 3, 7, 21) if days * DAY >= longest)
        yield (
            f"PartitionName={name} AllowGroups=ALL AllowAccounts=ALL DefaultTime=04:00:00 Hidden=NO "
            f"MaxTime={clock(days * DAY)} Nodes={host_list(members)} "
            f"OverSubscribe=NO State=UP TotalCPUs={cores} TotalNodes={len(members)}"
        )


def _record(batch: Batch, task: int, tasks: str, state: str) -> str:
    """The beginning of a job's line, which is alike whether it runs or waits."""
    array = f" ArrayJobId={batch.number} ArrayTaskId={tasks}" if batch.size > 1 else ""
    account = f"{batch.user}({zlib.crc32(batch.user.encode()) % 50000 + 10000})"
    priority = 0 if "JobHeld" in state else 1000 - batch.submitted // 60
    return (
        f"JobId={batch.number + task}{array} JobName={batch.habit.name} UserId={account} GroupId={account} "
        f"MCS_label=N/A Priority={priority} Nice=0 Account={batch.habit.group} QOS=normal JobState={state} "
        f"Dependency=(null) Requeue=1"
    )


def _limit(habit: Habit) -> int:
    return 3600 * int(habit.hours * 1.4 + 1)


def _times(batch: Batch, age: int, scene: Scene) -> str:
    return (
        f"BatchFlag=1 Reboot=0 ExitCode=0:0 RunTime={clock(age)} TimeLimit={clock(_limit(batch.habit))} TimeMin=N/A "
        f"SubmitTime={scene.end + batch.submitted} EligibleTime={scene.end + batch.submitted}"
    )


def _request(batch: Batch, nodes: int, held_nodes: int, offer: str = "") -> tuple[str, str]:
    """Return the parts of a job's line that give its size, and the options with which it asked."""
    habit, seat, tasks = batch.habit, batch.seat, tasks_on_each(batch)
    cores = habit.asks or seat.cores
    tres = _tres(cores * nodes, seat.memory * nodes, 0 if offer == "shard" else habit.gpus * nodes, nodes)
    size = (
        f"NumNodes={held_nodes or f'{nodes}-{nodes}'} NumCPUs={seat.cores * held_nodes or cores * nodes} "
        f"NumTasks={tasks * nodes} CPUs/Task={cores // tasks} ReqB:S:C:T=0:0:*:* ReqTRES={tres}"
    )
    memory, options = f"MinMemoryNode={seat.memory}M", ""
    if habit.memory_per == "core":
        memory = f"MinMemoryCPU={seat.memory // seat.cores}M"
    elif habit.memory_per == "gpu":
        memory, options = (
            f"MinMemoryTRES={seat.memory // habit.gpus}M",
            f" MemPerTres=gres/gpu:{seat.memory // habit.gpus}",
        )
    if offer == "shard":
        options += f" TresPerNode=gres/shard:{_SHARDS}"
    elif habit.gpus:
        options += f" TresPer{'Job' if habit.gpus > 1 else 'Node'}=gres/gpu:{habit.gpus}"
    if cores > tasks:
        options += f" TresPerTask=cpu={cores // tasks}"
    return size, (
        f"MinCPUsNode={cores // tasks} {memory} MinTmpDiskNode=0 Features=(null) "
        f"OverSubscribe={'NO' if habit.asks else 'OK'} Command=(null) WorkDir=/home/{batch.user}{options}"
    )


def _running(job: Job, scene: Scene) -> str:
    batch, seat, nodes, gpus = job.batch, job.seat, host_list(job.machines), job.batch.habit.gpus
    gres = f"gpu:{job.machines[0].model.gpu_model}:{gpus}(IDX:{_span(seat.first_gpu, gpus)})" if gpus else ""
    if _offer(job) == "shard":
        gres, gpus = f"shard:{_shards([job])}", 0
    held = len(job.machines)
    size, options = _request(batch, held + len(job.given_back), held, _offer(job))
    resized = f"ResizeTime={scene.end + job.started + int(job.turns_at)} " if job.given_back else ""
    return (
        f"{_record(batch, job.task, str(job.task), 'RUNNING Reason=None')} Restarts={job.restarts} "
        f"{_times(batch, scene.now - job.started, scene)} {resized}StartTime={scene.end + job.started} EndTime=Unknown "
        f"Deadline=N/A SuspendTime=None SecsPreSuspend=0 Partition={batch.partition} AllocNode:Sid=login1:0 "
        f"ReqNodeList=(null) ExcNodeList=(null) NodeList={nodes} BatchHost={node_name(job.machines[0])} {size} "
        f"AllocTRES={_tres(seat.cores * held, seat.memory * held, gpus * held, held)} Socks/Node=* CoreSpec=*   "
        f"Nodes={nodes} CPU_IDs={_span(seat.first_core, seat.cores)} Mem={seat.memory} GRES={gres} {options}"
    )


def _shards(jobs: list[Job]) -> str:
    """Return the shards that these jobs hold, in all and of each of their node's two devices."""
    held = [sum(job.seat.first_gpu // 2 == device for job in jobs) * _SHARDS for device in range(2)]
    return f"{sum(held)}({','.join(f'{each}/{2 * _SHARDS}' for each in held)})"


def _waiting(batch: Batch, scene: Scene) -> str:
    reason = _REASONS.get(batch.obstacle, "Resources" if batch.due - scene.now < 600 else "Priority")
    size, options = _request(batch, batch.habit.nodes, 0)
    # Slurm plans only so far down the queue, and counts on jobs using all of their time.
    start = scene.end + int(batch.due + 0.2 * batch.habit.hours * 3600) if batch.due - scene.now < 3600 else "Unknown"
    planned = f"SchedNodeList={host_list(batch.machines)} " if reason == "Resources" else ""
    return (
        f"{_record(batch, 0, _span(0, batch.size), f'PENDING Reason={reason}')} Restarts=0 "
        f"{_times(batch, 0, scene)} StartTime={start} EndTime=Unknown Deadline=N/A SuspendTime=None SecsPreSuspend=0 "
        f"Partition={batch.partition} AllocNode:Sid=login1:0 ReqNodeList=(null) ExcNodeList=(null) NodeList= "
        f"{planned}{size} AllocTRES=(null) Socks/Node=* CoreSpec=* {options}"
    )
