"""A simulated Slurm cluster's reservations: those in force, a maintenance tomorrow, and a course in a few days."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from mosaic.demo._slurm_steps import host_list
from mosaic.demo.hardware import Machine
from mosaic.demo.jobs import DAY, Batch, Scene
from mosaic.demo.streams import Stream

_HOUR = 3600
_SERVICED = ("parallel", "short")
_MAINTENANCE_IN = 18 * _HOUR
"""Just after the time limits of all that runs in those partitions."""


def reservation_lines(scene: Scene) -> Iterator[str]:
    """Yield the lines of `scontrol -o show reservation`."""
    in_force: dict[str, list[Machine]] = {}
    for machine in scene.machines:
        if machine.trouble and machine.condition(scene.now) in ("maintenance", "owner"):
            in_force.setdefault(machine.trouble.reason, []).append(machine)
    for name, machines in in_force.items():
        trouble = machines[0].trouble
        assert trouble
        yield _line(scene, name, machines, int(trouble.begins), 5 * _HOUR, trouble.what == "maintenance")
    if serviced := [each for each in scene.machines if each.model.partition in _SERVICED]:
        yield _line(scene, "switch-upgrade", serviced, _MAINTENANCE_IN, _MAINTENANCE_IN + 6 * _HOUR, True)
    if with_gpus := [each for each in scene.machines if each.model.gpus and not each.model.gpu_offer]:
        yield _line(scene, "gpu-course", with_gpus[-1:], 3 * DAY, 3 * DAY + 8 * _HOUR, False)


def too_long_for_maintenance(streams: Sequence[Stream], number: int) -> list[Batch]:
    """Return a job whose time limit runs into the maintenance, if there is one to come."""
    for stream in streams:
        if (where := stream.machines[0].model.partition) == "short" and not stream.habit.fault:
            habit = structs.replace(stream.habit, name=f"{stream.habit.name}-long", hours=34, nodes=1)
            return [Batch(number, habit, stream.user, 1, stream.seats[0], where, -DAY - 900, obstacle="maintenance")]
    return []


def _line(scene: Scene, name: str, machines: Sequence[Machine], begins: int, ends: int, maintenance: bool) -> str:
    cores = sum(each.model.cores // each.model.threads for each in machines)
    return (
        f"ReservationName={name} StartTime={scene.end + begins} EndTime={scene.end + ends} "
        f"Nodes={host_list(machines)} NodeCnt={len(machines)} CoreCnt={cores} Features=(null) PartitionName=(null) "
        f"Flags={'MAINT,' * maintenance}SPEC_NODES Users=root State={'ACTIVE' if begins <= scene.now else 'INACTIVE'}"
    )
