"""A scene as `scontrol -o`, `sstat` and `sacct` would print it, with SLURM_TIME_FORMAT=%s."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby

from mosaic.collector import Document
from mosaic.demo.hardware import Machine
from mosaic.demo.jobs import DAY, Batch, Job, Scene

_FIRST_STEP = 600
"""A job on several nodes sets itself up in a step of this length, which sacct reports once it is over."""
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
    "limit": "QOSMaxCpuPerUserLimit",
}


def write(scene: Scene) -> list[Document]:
    """Nodes, partitions, jobs and their steps."""
    jobs = scene.jobs_by_machine()
    records = [_running(job, scene) for job in scene.jobs] + [_waiting(batch, scene) for batch in scene.waiting]
    measured = [job for job in scene.jobs if job.batch.habit.manner != "unmeasured"]
    live = (row for job in measured for row in _live_steps(job, scene.now - job.started))
    accounted = (row for job in measured for row in _accounted_steps(job, scene.now - job.started))
    return [
        _document("nodes.txt", (_node(machine, jobs[machine.name], scene) for machine in scene.machines)),
        _document("partitions.txt", _partitions(scene.machines)),
        _document("jobs.txt", records or ["No jobs in the system"]),
        _document("sstat.txt", ["JobID|NTasks|Nodelist|TRESUsageInTot", *live]),
        _document("sacct.txt", ["JobID|JobIDRaw|State|ElapsedRaw|TotalCPU|TRESUsageInTot", *accounted]),
    ]


def job_id(batch: Batch, task: int, end: int) -> str:
    """The raw id."""
    return str(batch.number + task)


def node_name(machine: Machine) -> str:
    """What Slurm calls the machine."""
    return machine.name.partition(".")[0]


def _document(name: str, lines: Iterable[str]) -> Document:
    return Document(name, "".join(f"{line}\n" for line in lines).encode())


def _clock(seconds: float) -> str:
    days, rest = divmod(int(seconds), DAY)
    return f"{f'{days}-' if days else ''}{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def _span(first: int, count: int) -> str:
    return f"{first}-{first + count - 1}" if count > 1 else str(first)


def _host_list(machines: Iterable[Machine]) -> str:
    """Machines that stand in a row. The last two digits of a name are its place in the rack."""
    racks = ((rack, list(names)) for rack, names in groupby(map(node_name, machines), lambda name: name[:-2]))
    return ",".join(f"{rack}[{row[0][-2:]}-{row[-1][-2:]}]" if row[1:] else row[0] for rack, row in racks)


def _tres(cores: int, memory: int, gpus: int, nodes: int = 0) -> str:
    return f"cpu={cores},mem={memory}M" + (f",node={nodes}" if nodes else "") + (f",gres/gpu={gpus}" if gpus else "")


def _node(machine: Machine, jobs: list[Job], scene: Scene) -> str:
    model, condition = machine.model, machine.condition(scene.now)
    cores, memory = sum(job.seat.cores for job in jobs), sum(job.seat.memory for job in jobs)
    gpus = [str(job.seat.first_gpu + index) for job in jobs for index in range(job.batch.habit.gpus)]
    base = "DOWN" if condition == "down" else "ALLOCATED" if cores == model.cores else "MIXED" if cores else "IDLE"
    free = "N/A" if condition == "down" else model.memory * 1024 - sum(job.resident for job in jobs) // 1024
    gres, tail = "Gres=(null)", ""
    if model.gpus:
        used = f"gpu:{model.gpu_model}:{len(gpus)}(IDX:{','.join(gpus) or 'N/A'})"
        gres = f"Gres=gpu:{model.gpu_model}:{model.gpus} GresUsed={used}"
    if machine.trouble and condition in ("maintenance", "owner"):
        tail = f" ReservationName={machine.trouble.reason}"
    elif machine.trouble and condition in _FLAGS:
        tail = f" Reason={machine.trouble.reason} [root@{scene.end + int(machine.trouble.begins)}]"
    return (
        f"NodeName={node_name(machine)} Arch=x86_64 CoresPerSocket={model.cores // model.threads // 2} "
        f"CPUAlloc={cores} CPUEfctv={model.cores} CPUTot={model.cores} "
        f"CPULoad={sum(job.load(scene.now) for job in jobs):.2f} {gres} NodeHostName={node_name(machine)} "
        f"Version=24.11.5 RealMemory={model.memory * 1024} AllocMem={memory} FreeMem={free} Sockets=2 Boards=1 "
        f"State={base}{_FLAGS.get(condition, '')} ThreadsPerCore={model.threads} Partitions={model.partition} "
        f"CfgTRES={_tres(model.cores, model.memory * 1024, model.gpus)} "
        f"AllocTRES={_tres(cores, memory, len(gpus)) if cores else ''} CurrentWatts=0 AveWatts=0{tail}"
    )


def _partitions(machines: list[Machine]) -> Iterator[str]:
    for name in dict.fromkeys(machine.model.partition for machine in machines):
        members = [machine for machine in machines if machine.model.partition == name]
        yield (
            f"PartitionName={name} AllowGroups=ALL AllowAccounts=ALL Hidden=NO Nodes={_host_list(members)} "
            f"State=UP TotalCPUs={sum(machine.model.cores for machine in members)} TotalNodes={len(members)}"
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


def _times(batch: Batch, age: int, scene: Scene) -> str:
    limit = 3600 * int(batch.habit.hours * 1.4 + 1)
    return (
        f"BatchFlag=1 Reboot=0 ExitCode=0:0 RunTime={_clock(age)} TimeLimit={_clock(limit)} TimeMin=N/A "
        f"SubmitTime={scene.end + batch.submitted} EligibleTime={scene.end + batch.submitted}"
    )


def _request(batch: Batch, nodes: int) -> tuple[str, str]:
    seat = batch.seat
    tres = _tres(seat.cores * nodes, seat.memory * nodes, batch.habit.gpus * nodes, nodes)
    tasks, each = (seat.cores * nodes, 1) if nodes > 1 else (1, seat.cores)
    return f"NumNodes={nodes} NumCPUs={seat.cores * nodes} NumTasks={tasks} CPUs/Task={each} ReqTRES={tres}", tres


def _running(job: Job, scene: Scene) -> str:
    batch, seat, nodes, gpus = job.batch, job.seat, _host_list(job.machines), job.batch.habit.gpus
    gres = f"gpu:{job.machines[0].model.gpu_model}:{gpus}(IDX:{_span(seat.first_gpu, gpus)})" if gpus else ""
    request, tres = _request(batch, len(job.machines))
    return (
        f"{_record(batch, job.task, str(job.task), 'RUNNING Reason=None')} Restarts={job.restarts} "
        f"{_times(batch, scene.now - job.started, scene)} StartTime={scene.end + job.started} EndTime=Unknown "
        f"Deadline=N/A SuspendTime=None SecsPreSuspend=0 Partition={batch.partition} AllocNode:Sid=login1:0 "
        f"ReqNodeList=(null) ExcNodeList=(null) NodeList={nodes} BatchHost={node_name(job.machines[0])} {request} "
        f"AllocTRES={tres} Socks/Node=* CoreSpec=*   Nodes={nodes} CPU_IDs={_span(seat.first_core, seat.cores)} "
        f"Mem={seat.memory} GRES={gres} MinCPUsNode={seat.cores} MinMemoryNode={seat.memory}M MinTmpDiskNode=0 "
        f"Features=(null) OverSubscribe=OK Command=(null) WorkDir=/home/{batch.user}"
    )


def _waiting(batch: Batch, scene: Scene) -> str:
    reason = _REASONS.get(batch.obstacle, "Resources" if batch.due - scene.now < 600 else "Priority")
    return (
        f"{_record(batch, 0, _span(0, batch.size), f'PENDING Reason={reason}')} Restarts=0 "
        f"{_times(batch, 0, scene)} StartTime=Unknown EndTime=Unknown Deadline=N/A SuspendTime=None SecsPreSuspend=0 "
        f"Partition={batch.partition} AllocNode:Sid=login1:0 ReqNodeList=(null) ExcNodeList=(null) NodeList= "
        f"{_request(batch, batch.habit.nodes)[0]} AllocTRES=(null) Socks/Node=* CoreSpec=* "
        f"MinCPUsNode={batch.seat.cores} MinMemoryNode={batch.seat.memory}M MinTmpDiskNode=0 "
        f"Features=(null) OverSubscribe=OK Command=(null) WorkDir=/home/{batch.user}"
    )


def _live_steps(job: Job, age: int) -> Iterator[str]:
    number, nodes, gpus = job.batch.number + job.task, len(job.machines), job.batch.habit.gpus
    step, tasks, cpu, memory = "batch", 1, job.cpu(age), job.resident * 1024 * nodes
    if nodes > 1:
        yield f"{number}.batch|1|{node_name(job.machines[0])}|cpu=00:00:00,energy=0,mem=4194304,pages=0,vmem=8388608"
        step, tasks = "0", job.seat.cores * nodes
        if age >= _FIRST_STEP:
            step, cpu = "1", cpu - job.cpu(_FIRST_STEP)
    gres = ""
    if gpus:
        held = int(job.machines[0].model.gpu_memory * 2**30 * (0.05 + 0.85 * job.gpu_use)) * gpus
        gres = f"gres/gpumem={held},gres/gpuutil={round(100 * job.gpu_use * gpus)},"
    usage = f"cpu={_clock(cpu)},energy=0,{gres}mem={memory},pages=0,vmem={memory * 5 // 4}"
    yield f"{number}.{step}|{tasks}|{_host_list(job.machines)}|{usage}"


def _accounted_steps(job: Job, age: int) -> Iterator[str]:
    number = job.batch.number + job.task
    shown = f"{job.batch.number}_{job.task}" if job.batch.size > 1 else number
    finished = _clock(job.cpu(_FIRST_STEP)) if job.machines[1:] and age >= _FIRST_STEP else ""
    yield f"{shown}|{number}|RUNNING|{age}|{finished or '00:00:00'}|"
    yield f"{shown}.batch|{number}.batch|RUNNING|{age}|00:00:00|"
    if finished:
        yield f"{shown}.0|{number}.0|COMPLETED|{_FIRST_STEP}|{finished}|cpu={finished}"
