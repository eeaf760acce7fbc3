"""Rows from `sacct --json` and from slurmrestd, spelled as sacct's text would have them."""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct

from mosaic.collector import Document, json_values
from mosaic.errors import SourceError
from mosaic.units import printable

from .._schema import Error, Number, Words, number, words
from .columns import SAVE, Row

_CPU_MILLISECONDS = 1000
_OWNER, _OTHER = "1", "2"
"""JSON has names where text has uids, and the ledger tells only the owner and root from the rest."""


class _Shape(Struct, frozen=True, gc=False):
    pass


class _Tres(_Shape, frozen=True):
    type: str = ""
    name: str | None = None
    count: int | None = None


class _Seconds(_Shape, frozen=True):
    seconds: int = 0
    microseconds: int = 0


class _Times(_Shape, frozen=True):
    elapsed: Number = None
    submission: Number = None
    eligible: Number = None
    start: Number = None
    end: Number = None
    suspended: Number = None
    limit: Number = None
    total: _Seconds = _Seconds()


class _Signal(_Shape, frozen=True):
    id: Number = None
    signal_id: Number = None


class _Exit(_Shape, frozen=True):
    return_code: Number = None
    signal: _Signal = _Signal()


class _Usage(_Shape, frozen=True):
    total: list[_Tres] = []


class _StepTres(_Shape, frozen=True):
    requested: _Usage = _Usage()
    """Despite its name, what the step used."""


class _StepId(_Shape, frozen=True):
    id: str | int | dict[str, Raw] | None = None
    name: str | None = None


class _Step(_Shape, frozen=True):
    step: _StepId = _StepId()
    state: Words = None
    time: _Times = _Times()
    tres: _StepTres = _StepTres()
    kill_request_user: str | None = None


class _Array(_Shape, frozen=True):
    job_id: Number = None
    task_id: Number = None
    task: str | None = None


class _Het(_Shape, frozen=True):
    job_id: Number = None
    job_offset: Number = None


class _State(_Shape, frozen=True):
    current: Words = None


class _JobTres(_Shape, frozen=True):
    allocated: list[_Tres] = []
    requested: list[_Tres] = []


class _Required(_Shape, frozen=True):
    memory_per_cpu: Number = None
    memory_per_node: Number = None


class _Job(_Shape, frozen=True):
    """The parts of a record that the ledger reads."""

    job_id: int
    time: _Times
    state: _State
    user: str | None = None
    account: str | None = None
    partition: str | None = None
    cluster: str | None = None
    name: str | None = None
    nodes: str | None = None
    kill_request_user: str | None = None
    array: _Array = _Array()
    het: _Het = _Het()
    exit_code: _Exit = _Exit()
    required: _Required = _Required()
    tres: _JobTres = _JobTres()
    steps: list[_Step] = []


class _Reply(_Shape, frozen=True):
    jobs: list[Raw] | None = None
    errors: list[Error] | None = None


_JOB = msgspec.json.Decoder(_Job)


def rows(document: Document) -> Iterator[Row | None]:
    """Yield the rows of each job and its steps, and None for a malformed job."""
    for reply in json_values(document, _Reply):
        if reply.errors and not reply.jobs:
            said = printable("; ".join(error.description or error.error or "" for error in reply.errors))[:200]
            raise SourceError(f"{document.name} holds only an error: {said}; save it again")
        if reply.jobs is None or (reply.jobs and b'"job_state"' in bytes(reply.jobs[0])):
            raise SourceError(f"{document.name} is not from Slurm's accounting; save {SAVE}")
        for raw in reply.jobs:
            try:
                job = _JOB.decode(raw)
                yield from [row := _row(job), *(_step(row, step) for step in job.steps)]
            except ValueError:
                yield None


def _row(job: _Job) -> Row:
    time, ended = job.time, job.exit_code
    per_cpu, per_node = number(job.required.memory_per_cpu), number(job.required.memory_per_node)
    return Row(
        label=_label(job),
        raw=str(job.job_id),
        user=job.user or "",
        uid="0" if job.user == "root" else _OWNER,
        account=job.account or "",
        partition=job.partition or "",
        state=_state(job.state.current, job.kill_request_user, job.user),
        exit=f"0:{number(ended.signal.id) or number(ended.signal.signal_id) or 0}",
        true_exit=_text(ended.return_code),
        submit=_text(time.submission),
        eligible=_text(time.eligible),
        start=_text(time.start) or "None",
        end=_text(time.end) or "Unknown",
        elapsed=_text(time.elapsed),
        suspended=_text(time.suspended),
        limit=_text(time.limit),
        tres=_tres(job.tres.allocated, "M"),
        asked_tres=_tres(job.tres.requested, "M"),
        asked_memory=f"{per_cpu}Mc" if per_cpu else f"{per_node}Mn" if per_node else "",
        nodes=job.nodes or "",
        cluster=job.cluster or "",
        name=job.name or "",
    )


def _step(job: Row, step: _Step) -> Row:
    name = step.step.name if isinstance(step.step.id, dict) else str(step.step.id).rpartition(".")[2]
    used = step.tres.requested.total
    polled = [f"cpu={(each.count or 0) // _CPU_MILLISECONDS}" for each in used if each.type == "cpu" and _is_set(each)]
    return Row(
        label=f"{job.label}.{name if name and name.isalnum() else 0}",
        state=_state(step.state, step.kill_request_user, job.user),
        start=_text(step.time.start),
        end=_text(step.time.end),
        total_cpu=f"{step.time.total.seconds + step.time.total.microseconds / 1e6:.3f}",
        usage=",".join(filter(None, [*polled, _tres([each for each in used if each.type != "cpu"], "")])),
    )


def _label(job: _Job) -> str:
    if array := number(job.array.job_id):
        task = number(job.array.task_id)
        return f"{array}_{task}" if task is not None else f"{array}_[{_tasks(job.array.task or '')}]"
    het = number(job.het.job_id)
    return f"{het}+{number(job.het.job_offset) or 0}" if het else str(job.job_id)


def _tasks(tasks: str) -> str:
    """Tasks that never started may come as a hexadecimal mask."""
    if not tasks.startswith("0x"):
        return tasks
    runs = (run.span() for run in re.finditer("1+", f"{int(tasks, 16):b}"[::-1]))
    return ",".join(f"{first}-{end - 1}" if end > first + 1 else str(first) for first, end in runs)


def _state(state: Words, killer: str | None, owner: str | None) -> str:
    """A flag such as REQUEUED follows the base state, and says more."""
    base, *flags = words(state) or [""]
    name = next((flag for flag in flags if flag in ("REQUEUED", "RESIZING", "REVOKED")), base)
    by = "0" if killer == "root" else _OWNER if killer == owner else _OTHER
    return f"{name} by {by}" if name == "CANCELLED" and killer else name


def _tres(items: list[_Tres], memory_unit: str) -> str:
    return ",".join(
        f"{each.type}{f'/{each.name}' if each.name else ''}={each.count}{memory_unit * (each.type == 'mem')}"
        for each in items
        if _is_set(each)
    )


def _is_set(tres: _Tres) -> bool:
    return tres.count is not None and 0 <= tres.count < 1 << 62


def _text(value: Number) -> str:
    return "" if (found := number(value)) is None else str(found)
