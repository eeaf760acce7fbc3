"""Records from the tables of sstat and sacct, and from squeue's listing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from sys import intern

from mosaic.collector import Document
from mosaic.errors import SourceError

from ._columns import Table, structs
from ._records import Account, Cluster, Listed, Step, Steps, job_state, keep
from ._step_rows import LACKING, ids, tables
from ._values import count, duration, size

UNREAD = re.compile(r"sstat: error: .*?(?:StepId=|step_layout for )(\d+)(?:\+\d+)?\.(\w+)")
STEPLESS = re.compile(r"sstat: error: No steps running for job (\d+)", re.IGNORECASE)
REFUSED = re.compile(r"Invalid user id|Access/permission denied")
_UNFINISHED = ("RUNNING", "SUSPENDED", "PENDING")
_MOST_BYTES = 1 << 63
_LONGEST = 1e13
"""CPU seconds beyond any job: an unset counter prints as 213503982334 days."""


def read_steps(documents: Sequence[Document], delays: Mapping[str, float]) -> Steps:
    """Return what sstat and sacct printed, and their complaints. `delays` tells when sstat read each job."""
    found = Steps()
    for document in documents:
        earlier_run = ""
        for table in tables(document):
            if isinstance(table, str):
                _remark(table, found)
            elif "totalcpu" in table.columns or "state" in table.columns:
                earlier_run = _add_accounts(table, found, earlier_run)
            else:
                for job, name, step in _steps(table, found, delays):
                    _keep_step(found.live.setdefault(job, {}), name, step)
    return found


def read_listing(document: Document, cluster: Cluster) -> None:
    """Add squeue's short listing of every job."""
    cluster.kinds.add("listing")
    *lines, rest = document.data.decode().split("\n")
    if rest[:1].isdigit():
        raise SourceError(f"{document.name} is cut off in its last line; save it again")
    for line in lines:
        if (line := line.strip())[:1].isdigit() and "/" in line:
            try:
                raw, label, state, uid, priority, wall, nodes, partition = line.split("/", 7)
                array, _, tasks = label.partition("_")
                rank = int(priority)
                seconds = 0.0 if wall == "0:00" else duration(wall)
                uid, partition, array = intern(uid), intern(partition), raw if array == raw else array
                job = Listed(raw, job_state(state, rank), uid, rank, partition, tasks, seconds, nodes, array)
                keep(cluster.listing, raw, job)
            except ValueError:
                cluster.faults[f"JobId={line[:20].partition('/')[0]}"] = "its line in the listing is malformed"


def _remark(line: str, found: Steps) -> None:
    """Take in a line that is not a row."""
    if unread := UNREAD.match(line):
        steps = found.unread.setdefault(unread[1], {})
        steps[unread[2]] = steps.get(unread[2]) or REFUSED.search(line) is not None
    elif stepless := STEPLESS.match(line):
        found.stepless.add(stepless[1])
    elif "totalcpu" in line.lower():
        found.has_sacct = True


def _add_accounts(table: Table, found: Steps, earlier_run: str) -> str:
    """Add sacct's rows. A job's own row tells whether the steps after it are of an earlier run, which is left out.

    Takes and returns the job whose earlier run the rows before were of, if any.
    """
    if "elapsedraw" in table.columns:
        ages: Sequence[float | None] = table.read(count, table["elapsedraw"], instead=None)
    else:
        ages = table.read(_seconds, table["elapsed"], instead=None)
    states, tasks = list(map(str.upper, table["state"])), table["ntasks"]
    finished = [False] * len(states)
    for row, ((job, _, step), state, age) in enumerate(zip(ids(table), states, ages, strict=True)):
        if not step:
            earlier_run = "" if state in _UNFINISHED or "state" not in table.columns else job
        if job == earlier_run:
            if step and state == "RESIZING":
                _account(found, job).across_resize += (step,)
            continue
        account = _account(found, job)
        try:
            if step and state not in _UNFINISHED:
                finished[row] = True
            elif row in table.faults:
                _leave_out(job, step, table.faults[row], found)
            elif step:
                if (seconds := _LONGEST if age is None else age) >= account.running.get(step, 0):
                    account.running[intern(step)] = seconds
                if step[0].isdecimal() and (number := count(tasks[row])):
                    account.tasks[step] = number
            elif age and age > (account.wall or 0):
                account.wall = age
        except ValueError as error:
            _leave_out(job, step, str(error), found)
    for job, name, ended in _steps(table.where(finished), found, {}):
        _keep_step(found.accounts[job].finished, name, ended)
    return earlier_run


def _account(found: Steps, job: str) -> Account:
    return found.accounts.get(job) or found.accounts.setdefault(job, Account())


def _steps(table: Table, found: Steps, delays: Mapping[str, float]) -> Iterator[tuple[str, str, Step]]:
    """Yield the job, the name and the figures of each row that can be read."""
    rows, usage = ids(table), _Usage(table["tresusageintot"])
    if LACKING in table["tresusageintot"]:
        table.faults = dict.fromkeys(range(table.size), "its line lacks columns")
    cpu = table.read(_seconds, usage["cpu"], instead=None)
    if "totalcpu" in table.columns:
        # Slurm 25.05 may leave TotalCPU at zero, while the TRES of a finished step are only its last poll.
        totals = zip(table.read(_seconds, table["totalcpu"], instead=None), cpu, strict=True)
        cpu = [polled if exact is None else max(exact, polled or 0) for exact, polled in totals]
    tasks = table.read(count, table["ntasks"], instead=None)
    steps = structs(
        Step,
        cpu=cpu,
        nodes=map(intern, table["nodelist"]),
        resident=_sizes(table, usage["mem"]),
        peak=_for_all(_sizes(table, table["maxrss"]), tasks),
        virtual=_sizes(table, usage["vmem"]),
        virtual_peak=_for_all(_sizes(table, table["maxvmsize"]), tasks),
        gpu_percent=table.read(count, usage["gpuutil"], instead=None),
        gpu_memory=_sizes(table, usage["gpumem"]),
        delay=[delays.get(job) for job, _, _ in rows],
        tasks=tasks,
    )
    for row, ((job, _, name), step) in enumerate(zip(rows, steps, strict=True)):
        if row in table.faults:
            _leave_out(job, name, table.faults[row], found)
        else:
            yield job, intern(name), step


class _Usage:
    """A column of cells such as "cpu=00:01:00,mem=4096,gres/gpuutil=97", as a column for each resource."""

    def __init__(self, cells: Sequence[str]) -> None:
        self._text = "".join([f",{cell}\n" for cell in cells]).lower().replace(",gres/", ",")
        self._cells = self._text.split("\n")[:-1]

    def __getitem__(self, resource: str) -> list[str]:
        if (key := f",{resource}=") not in self._text:
            return [""] * len(self._cells)
        return [cell.partition(key)[2].partition(",")[0] for cell in self._cells]


def _sizes(table: Table, cells: Sequence[str]) -> Sequence[int | None]:
    """Return a column in bytes. With `--noconvert` it has plain numbers, of which few are alike."""
    if all(map(str.isdecimal, cells)) and max(map(len, cells), default=0) < 19:
        return list(map(int, cells))
    return table.read(size, cells, instead=None)


def _for_all(largest: Sequence[int | None], tasks: Sequence[int | None]) -> list[int | None]:
    """Return each step's bytes if all its tasks were as large as the largest."""
    pairs = zip(largest, tasks, strict=True)
    return [min(each * number, _MOST_BYTES) if each and number and number > 1 else each for each, number in pairs]


@lru_cache(1 << 8)
def _seconds(text: str) -> float | None:
    seconds = duration(text)
    return seconds if seconds is not None and seconds < _LONGEST else None


def _leave_out(job: str, step: str, fault: str, found: Steps) -> None:
    found.faults[f"step {job}.{step}"] = fault
    found.unread.setdefault(job, {}).setdefault(step, False)


def _keep_step(steps: dict[str, Step], name: str, step: Step) -> None:
    """Of two readings of a step, the later is the one that has used more."""
    if (other := steps.setdefault(name, step)) is not step:
        steps[name] = max(other, step, key=lambda each: (each.cpu is not None, each.cpu, each.delay or 0, repr(each)))
