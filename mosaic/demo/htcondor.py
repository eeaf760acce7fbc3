"""A scene as `condor_status -json` and `condor_q -json` would print it, with a projection."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from mosaic.collector import Document
from mosaic.demo.hardware import Machine, Model
from mosaic.demo.jobs import Batch, Job, Scene

Ad = dict[str, object]

_UPDATE_INTERVAL = 300
_HOLDS = {"held": 1, "input": 13, "memory": 34}
_VERSION = "$CondorVersion: 24.0.9 2025-06-26 $"
_DEFAULT_MEMORY = "/Expr(ifthenelse(MemoryUsage isnt undefined,MemoryUsage,(ImageSize + 1023) / 1024))/"
_DOCKER_CLIENT = 39908
"""KiB. The only process of a Docker job that its slot can see."""
_SHARES = 4
"""Of a divided GPU."""
_RESTARTED_GROUPS, _RESTART, _NEW_SHADOWS_SILENCE = ("chemistry", "ecology"), -540, 900
"""These groups have a schedd of their own, which is restarted shortly before the end of the day."""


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


def look_alike(job: Job, scene: Scene) -> str:
    """Return what makes a healthy job look wasteful in this output, if anything does."""
    habit, model = job.batch.habit, job.machines[0].model
    if habit.manner == "docker" or scene.now - job.started < job.waits:
        return habit.manner
    if model.static_slot:
        return "static_slot"
    if habit.asks:
        return "wide_slot"
    if model.gpu_offer:
        return "divided_gpu"
    return "schedd_restart" if _reconnected(job, scene) and habit.manner == "plain" else ""


def _reconnected(job: Job, scene: Scene) -> bool:
    return job.started < _RESTART <= scene.now and job.batch.habit.group in _RESTARTED_GROUPS


def _array(ads: Iterable[Ad]) -> bytes:
    body = b"\n,\n".join(map(msgspec.json.encode, ads))
    return b"[\n%b\n]\n" % body if body else b""


def _schedd(batch: Batch) -> str:
    group = batch.habit.group
    return f"ap{4 if group in _RESTARTED_GROUPS else zlib.crc32(group.encode()) % 3 + 1}.example.org"


def _slot_name(machine: Machine, job: Job | None = None, parent: int = 1) -> str:
    startd = f"glidein_{zlib.crc32(machine.name.encode()) % 90000 + 10000}_1@" if machine.model.site else ""
    if job and machine.model.static_slot:
        return f"slot{job.seat.first_core // machine.model.static_slot + 1}@{machine.name}"
    if job:
        parent = 2 if job.batch.habit.manner == "backfill" else 1
    return f"slot{parent}{f'_{job.seat.first_core + 1}' if job else ''}@{startd}{machine.name}"


def _gpu_ids(model: Model, first: int, count: int) -> str:
    shares = _SHARES if model.gpu_offer else 1
    return ",".join(f"GPU-5eed{index // shares:04x}" for index in range(first, first + count))


def _slots(machine: Machine, jobs: list[Job], scene: Scene) -> Iterator[Ad]:
    common = _startd(machine, jobs, scene)
    if machine.model.static_slot:
        yield from (common | ad for ad in _static_slots(machine, jobs, scene))
        return
    primary = [job for job in jobs if job.batch.habit.manner != "backfill"]
    yield common | _parent(machine, primary, scene.now)
    if len(primary) < len(jobs):
        yield common | _parent(machine, jobs, scene.now) | {"Name": _slot_name(machine, parent=2), "BackfillSlot": True}
    for job in jobs:
        yield common | _child(machine, job, scene)


def _static_slots(machine: Machine, jobs: list[Job], scene: Scene) -> Iterator[Ad]:
    model, by_core = machine.model, {job.seat.first_core: job for job in jobs}
    cores, memory = model.static_slot, model.memory * 1024 * model.static_slot // model.cores
    for number, core in enumerate(range(0, model.cores, cores), 1):
        ad = _child(machine, by_core[core], scene) if core in by_core else {"State": "Unclaimed", "Activity": "Idle"}
        size = {"Cpus": cores, "TotalSlotCpus": cores, "Memory": memory}
        yield ad | size | {"Name": _slot_name(machine, parent=number), "SlotType": "Static", "SlotID": number}


def _startd(machine: Machine, jobs: list[Job], scene: Scene) -> Ad:
    """What all the slots of a machine say alike."""
    model, condition = machine.model, machine.condition(scene.now)
    ad: Ad = {
        "MyType": "Machine",
        "Machine": machine.name,
        "CondorVersion": _VERSION,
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
        ad["LastDrainStartTime"] = scene.end + int(machine.trouble.begins)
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
        ad |= {"GPUs": free, "TotalSlotGPUs": model.gpus, "AssignedGPUs": _gpu_ids(model, 0, model.gpus)}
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
        ad |= {"GPUs": habit.gpus, "AssignedGPUs": _gpu_ids(machine.model, job.seat.first_gpu, habit.gpus)} | _gpu_use(
            job
        )
    if habit.manner != "unmeasured":
        docker = habit.manner == "docker"
        ad["CPUsUsage"] = round(job.load(scene.now), 4) if age >= 60 and not docker else 0.0
        if age >= job.waits:
            ad["ResidentSetSize"] = job.resident
            ad["ImageSize"] = _DOCKER_CLIENT if docker else job.resident * 5 // 4
    return ad


def _gpu_use(job: Job) -> Ad:
    model = job.machines[0].model
    memory = model.gpu_memory * 1024 * (0.05 + 0.85 * job.gpu_use)
    devices = job.batch.habit.gpus // (_SHARES if model.gpu_offer else 1)
    return {"GPUsAverageUsage": round(job.gpu_use * devices, 3), "GPUsMemoryUsage": float(int(memory))}


def _submitted(batch: Batch, task: int, scene: Scene) -> Ad:
    habit, seat = batch.habit, batch.seat
    cores = habit.asks or seat.cores
    ad: Ad = {
        "MyType": "Job",
        "GlobalJobId": job_id(batch, task, scene.end),
        "ClusterId": batch.number,
        "ProcId": task,
        "Owner": batch.user,
        "User": f"{batch.user}@example.org",
        "AcctGroup": habit.group,
        "JobBatchName": habit.name,
        "JobUniverse": 5,
        "JobPrio": 0,
        "QDate": scene.end + batch.submitted,
        "ServerTime": scene.end + scene.now,
        "TotalSubmitProcs": batch.size,
        "RequestCpus": cores,
        "RequestMemory": _DEFAULT_MEMORY if habit.memory_per == "none" else seat.memory * cores // seat.cores,
    }
    if habit.gpus:
        ad["RequestGPUs"] = habit.gpus
    if habit.manner == "docker":
        ad |= {"WantDocker": True, "DockerImage": f"registry.example.org/{habit.name}:1"}
    return ad


def _running(job: Job, scene: Scene) -> Ad:
    habit, started, age = job.batch.habit, scene.end + job.started, scene.now - job.started
    ad = _submitted(job.batch, job.task, scene)
    ad["JobStatus"] = 2
    ad["EnteredCurrentStatus"] = ad["JobCurrentStartDate"] = started
    ad["NumJobStarts"] = job.restarts + (age >= job.waits)
    ad["NumShadowStarts"] = job.restarts + 1 + _reconnected(job, scene)
    ad["RemoteHost"] = _slot_name(job.machines[0], job)
    ad["CpusProvisioned"] = job.seat.cores
    ad["MemoryProvisioned"] = job.seat.memory
    if age < job.waits:
        return ad | {"TransferringInput": True, "TransferQueued": True, "RemoteUserCpu": 0.0, "RemoteSysCpu": 0.0}
    ad["JobCurrentStartExecutingDate"] = started + job.waits
    if job.suspended(scene.now):
        ad |= {"JobStatus": 7, "LastSuspensionTime": started + int(job.works_for)}
    if habit.manner != "unmeasured":
        _add_last_update(ad, job, scene)
    if habit.gpus:
        ad |= {"GPUsProvisioned": habit.gpus} | _gpu_use(job)
    return ad


def _add_last_update(ad: Ad, job: Job, scene: Scene) -> None:
    """Add what the schedd last heard of the job's use. It hears only now and then."""
    zeroed = _reconnected(job, scene) and scene.now < _RESTART + _NEW_SHADOWS_SILENCE
    began = job.started + job.waits
    lifetime = ((_RESTART if zeroed else scene.now) - began) // _UPDATE_INTERVAL * _UPDATE_INTERVAL
    if lifetime <= 0:
        return
    cpu = int(job.cpu(job.waits + lifetime))
    ad["RemoteUserCpu"] = ad["CumulativeRemoteUserCpu"] = float(cpu - cpu // 50)
    ad["RemoteSysCpu"] = ad["CumulativeRemoteSysCpu"] = float(cpu // 50)
    if zeroed:
        ad["RemoteUserCpu"] = ad["RemoteSysCpu"] = 0.0
    ad["ResidentSetSize"] = job.resident
    if job.batch.habit.manner == "docker":
        ad["CpusUsage"] = 0.0
        ad["ImageSize"] = job.resident // 1024
    else:
        ad["StatsLifetimeStarter"] = lifetime
        ad["CpusUsage"] = round(job.load(began + lifetime), 4)
        ad["ImageSize"] = job.resident * 5 // 4


def _waiting(batch: Batch, task: int, scene: Scene) -> Ad:
    ad = _submitted(batch, task, scene)
    ad |= {"JobStatus": 1, "EnteredCurrentStatus": scene.end + batch.submitted, "NumJobStarts": 0}
    if batch.obstacle in _HOLDS:
        ad |= {"JobStatus": 5, "HoldReasonCode": _HOLDS[batch.obstacle]}
    elif batch.obstacle == "size":
        ad |= {"LastRejMatchReason": "no match found ", "LastRejMatchTime": scene.end + scene.now}
    return ad
