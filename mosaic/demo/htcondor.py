"""A scene as `condor_status -json` and `condor_q -json` would print it, with a projection."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from mosaic.collector import Document
from mosaic.demo.hardware import Machine
from mosaic.demo.jobs import Batch, Job, Scene

Ad = dict[str, object]

_UPDATE_INTERVAL = 300
_HOLDS = {"held": 1, "input": 13, "memory": 34}


def write(scene: Scene) -> list[Document]:
    """The slots and the queue."""
    jobs = scene.jobs_by_machine()
    slots = (ad for machine in scene.machines for ad in _slots(machine, jobs[machine.name], scene))
    running = (_running(job, scene) for job in scene.jobs if job.batch.habit.manner != "no_job")
    waiting = (_waiting(batch, task, scene) for batch in scene.waiting for task in range(batch.size))
    return [Document("slots.json", _array(slots)), Document("jobs.json", _array(chain(running, waiting)))]


def job_id(batch: Batch, task: int, end: int) -> str:
    """The GlobalJobId."""
    return f"{_schedd(batch)}#{batch.number}.{task}#{end + batch.submitted}"


def node_name(machine: Machine) -> str:
    """What HTCondor calls the machine."""
    return machine.name


def _array(ads: Iterable[Ad]) -> bytes:
    body = b"\n,\n".join(map(msgspec.json.encode, ads))
    return b"[\n%b\n]\n" % body if body else b""


def _schedd(batch: Batch) -> str:
    return f"ap{zlib.crc32(batch.habit.group.encode()) % 3 + 1}.example.org"


def _slot_name(machine: Machine, job: Job | None = None, parent: int = 1) -> str:
    startd = f"glidein_{zlib.crc32(machine.name.encode()) % 90000 + 10000}_1@" if machine.model.site else ""
    if job:
        parent = 2 if job.batch.habit.manner == "backfill" else 1
    return f"slot{parent}{f'_{job.seat.first_core + 1}' if job else ''}@{startd}{machine.name}"


def _gpu_ids(first: int, count: int) -> str:
    return ",".join(f"GPU-5eed{index:04x}" for index in range(first, first + count))


def _slots(machine: Machine, jobs: list[Job], scene: Scene) -> Iterator[Ad]:
    common = _startd(machine, jobs, scene)
    primary = [job for job in jobs if job.batch.habit.manner != "backfill"]
    yield common | _parent(machine, primary, scene.now)
    if len(primary) < len(jobs):
        yield common | _parent(machine, jobs, scene.now) | {"Name": _slot_name(machine, parent=2), "BackfillSlot": True}
    for job in jobs:
        yield common | _child(machine, job, scene)


def _startd(machine: Machine, jobs: list[Job], scene: Scene) -> Ad:
    """What all the slots of a machine say alike."""
    model, condition = machine.model, machine.condition(scene.now)
    ad: Ad = {
        "MyType": "Machine",
        "Machine": machine.name,
        "MyCurrentTime": scene.end + scene.now,
        "LastHeardFrom": scene.end + scene.now,
        "TotalCpus": float(model.cores),
        "TotalMemory": model.memory * 1024,
        "TotalLoadAvg": round(sum(job.load(scene.now) for job in jobs), 2),
    }
    if model.site:
        ad |= {"GLIDEIN_Site": model.site, "GLIDEIN_ResourceName": f"{model.site}-CE1"}
    if model.gpus:
        ad |= {"GPUs_DeviceName": model.gpu_model, "GPUs_GlobalMemoryMb": model.gpu_memory * 1024}
    if machine.trouble and condition == "down":
        last_heard = scene.end + int(machine.trouble.begins)
        ad |= {"Absent": True, "MyCurrentTime": last_heard, "LastHeardFrom": last_heard}
    elif machine.trouble and condition == "draining":
        ad |= {"Draining": True, "DrainReason": machine.trouble.reason}
    elif machine.trouble and condition in ("offline", "maintenance"):
        ad |= {"NodeOnline": False, "NodeOnlineReason": machine.trouble.reason}
    return ad


def _parent(machine: Machine, jobs: list[Job], now: int) -> Ad:
    model, condition = machine.model, machine.condition(now)
    ad: Ad = {
        "Name": _slot_name(machine),
        "SlotType": "Partitionable",
        "SlotID": 1,
        "State": {"owner": "Owner", "draining": "Drained"}.get(condition, "Unclaimed"),
        "Activity": "Retiring" if condition == "draining" and jobs else "Idle",
        "Cpus": model.cores - sum(job.seat.cores for job in jobs),
        "TotalSlotCpus": model.cores,
        "Memory": model.memory * 1024 - sum(job.seat.memory for job in jobs),
        "TotalSlotMemory": model.memory * 1024,
    }
    if model.gpus:
        free = model.gpus - sum(job.batch.habit.gpus for job in jobs)
        ad |= {"GPUs": free, "TotalSlotGPUs": model.gpus, "AssignedGPUs": _gpu_ids(0, model.gpus)}
    return ad


def _child(machine: Machine, job: Job, scene: Scene) -> Ad:
    batch, habit, age = job.batch, job.batch.habit, scene.now - job.started
    ad: Ad = {
        "Name": _slot_name(machine, job),
        "SlotType": "Dynamic",
        "SlotID": 1,
        "State": "Claimed",
        "Activity": "Idle",
        "EnteredCurrentActivity": scene.end + job.started,
        "Cpus": job.seat.cores,
        "TotalSlotCpus": job.seat.cores,
        "Memory": job.seat.memory,
        "RemoteOwner": f"{batch.user}@example.org",
        "RemoteScheddName": _schedd(batch),
        "AccountingGroup": f"{habit.group}.{batch.user}@example.org",
    }
    if habit.manner == "no_job":
        return ad
    retiring = machine.condition(scene.now) == "draining"
    ad["Activity"] = "Suspended" if job.suspended(scene.now) else "Retiring" if retiring else "Busy"
    ad["GlobalJobId"] = job_id(batch, job.task, scene.end)
    ad["JobStart"] = scene.end + job.started
    ad["JobUniverse"] = 5
    if habit.manner == "backfill":
        ad |= {"BackfillSlot": True, "SlotID": 2}
    if habit.gpus:
        ad |= {"GPUs": habit.gpus, "AssignedGPUs": _gpu_ids(job.seat.first_gpu, habit.gpus)} | _gpu_use(job)
    if habit.manner != "unmeasured":
        ad["CPUsUsage"] = round(job.cpu(age) / age, 4) if age >= 60 else 0.0
        ad["ResidentSetSize"] = job.resident
    return ad


def _gpu_use(job: Job) -> Ad:
    memory = job.machines[0].model.gpu_memory * 1024 * (0.05 + 0.85 * job.gpu_use)
    return {"GPUsAverageUsage": round(job.gpu_use * job.batch.habit.gpus, 3), "GPUsMemoryUsage": float(int(memory))}


def _submitted(batch: Batch, task: int, scene: Scene) -> Ad:
    ad: Ad = {
        "MyType": "Job",
        "GlobalJobId": job_id(batch, task, scene.end),
        "ClusterId": batch.number,
        "ProcId": task,
        "Owner": batch.user,
        "User": f"{batch.user}@example.org",
        "AcctGroup": batch.habit.group,
        "JobBatchName": batch.habit.name,
        "JobUniverse": 5,
        "JobPrio": 0,
        "QDate": scene.end + batch.submitted,
        "ServerTime": scene.end + scene.now,
        "TotalSubmitProcs": batch.size,
        "RequestCpus": batch.habit.asks or batch.seat.cores,
        "RequestMemory": batch.seat.memory,
    }
    if batch.habit.gpus:
        ad["RequestGPUs"] = batch.habit.gpus
    return ad


def _running(job: Job, scene: Scene) -> Ad:
    habit, started = job.batch.habit, scene.end + job.started
    ad = _submitted(job.batch, job.task, scene)
    ad["JobStatus"] = 2
    ad["EnteredCurrentStatus"] = ad["JobCurrentStartDate"] = ad["JobCurrentStartExecutingDate"] = started
    ad["NumJobStarts"] = 1 + job.restarts
    ad["RemoteHost"] = _slot_name(job.machines[0], job)
    ad["CpusProvisioned"] = job.seat.cores
    ad["MemoryProvisioned"] = job.seat.memory
    if job.suspended(scene.now):
        ad |= {"JobStatus": 7, "LastSuspensionTime": started + int(job.works_for)}
    # The schedd hears of a job's use only now and then.
    sampled = (scene.now - job.started) // _UPDATE_INTERVAL * _UPDATE_INTERVAL
    if sampled and habit.manner != "unmeasured":
        cpu = int(job.cpu(sampled))
        ad["RemoteUserCpu"] = float(cpu - cpu // 50)
        ad["RemoteSysCpu"] = float(cpu // 50)
        ad["StatsLifetimeStarter"] = sampled
        ad["CpusUsage"] = round(cpu / sampled, 4)
        ad["ResidentSetSize"] = job.resident
        ad["ImageSize"] = job.resident * 5 // 4
    if habit.gpus:
        ad |= {"GPUsProvisioned": habit.gpus} | _gpu_use(job)
    return ad


def _waiting(batch: Batch, task: int, scene: Scene) -> Ad:
    ad = _submitted(batch, task, scene)
    ad |= {"JobStatus": 1, "EnteredCurrentStatus": scene.end + batch.submitted, "NumJobStarts": 0}
    if batch.obstacle in _HOLDS:
        ad |= {"JobStatus": 5, "HoldReasonCode": _HOLDS[batch.obstacle]}
    elif batch.obstacle == "size":
        ad |= {"LastRejMatchReason": "no match found ", "LastRejMatchTime": scene.end + scene.now}
    return ad
