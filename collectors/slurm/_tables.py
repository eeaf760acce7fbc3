"""Records from the tables of sstat and sacct, and from squeue's listing."""

import re
from collections.abc import Iterator

from mosaic.collector import Document
from mosaic.errors import SourceError

from ._records import Account, Cluster, Listed, Step, job_state, keep
from ._values import count, duration, size

UNREAD = re.compile(r"sstat: error: .*?(?:StepId=|step_layout for )(\d+)(?:\+\d+)?\.(\w+)")
STEPLESS = re.compile(r"sstat: error: No steps running for job (\d+)", re.IGNORECASE)
REFUSED = re.compile(r"Invalid user id|Access/permission denied")
_HEADER = re.compile(r"(?=.*\bJobID)\w+([|\t,;])[\w|\t,;]*", re.IGNORECASE)
_STEP_ID = re.compile(r"\d{1,10}(?:[_+]\d{1,10})?(?:\.[\w+]{1,20})?")
_USAGE = re.compile(r"(?:^|,)(?:gres/)?(cpu|v?mem|gpuutil|gpumem)=([^,]*)")
_LACKING = "(cut short)"
_UNFINISHED = ("RUNNING", "SUSPENDED", "PENDING")
_LONGEST = 1e13
"""CPU seconds beyond any job: an unset counter prints as 213503982334 days."""


def rows(document: Document) -> Iterator[tuple[str, dict[str, str]]]:
    """The lines of sstat's or sacct's output, each with its cells under lower-case column names if it is a row."""
    header: list[str] = []
    separator = "|"
    lines = document.data.decode().replace('"', "").split("\n")
    for line in lines:
        text = line.strip(" ")
        names = header or (["jobid", "tresusageintot"] if "cpu=" in text else ["jobid", "state", "totalcpu"])
        cells = dict(zip(names, text.split(separator, len(names) - 1), strict=False))
        if len(cells) > 1 and _STEP_ID.fullmatch(cells.get("jobidraw") or cells.get("jobid", "")):
            if line is lines[-1] and _is_cut_off(cells, names, document):
                raise SourceError(f"{document.name} is cut off in its last line; save it again")
            cells[names[-1]] = cells[names[-1]].rstrip(separator) if len(cells) == len(names) else _LACKING
            yield text, cells
        else:
            if found := _HEADER.fullmatch(text):
                separator, header = found[1], text.lower().rstrip(found[1]).split(found[1])
            yield text, {}


def read_steps(document: Document, cluster: Cluster) -> None:
    """Add what sstat and sacct printed, and their complaints."""
    earlier_run = ""
    for line, cells in rows(document):
        if not cells:
            _remark(line, cluster)
            continue
        job, _, step = (cells.get("jobidraw") or cells["jobid"]).partition(".")
        try:
            if "totalcpu" not in cells and "state" not in cells:
                _keep_step(cluster.live.setdefault(job, {}), step, _step(cells, cluster.delays.get(job)))
                continue
            unfinished = cells.get("state", "").upper() in _UNFINISHED
            if not step:
                earlier_run = "" if unfinished or "state" not in cells else job
            if job != earlier_run:
                _account_for(cluster.accounts[job], step, unfinished, cells)
            elif step and cells.get("state", "").upper() == "RESIZING":
                cluster.accounts[job].across_resize.add(step)
        except ValueError as error:
            cluster.faults[f"step {job}.{step}"] = str(error)
            cluster.unread.setdefault(job, {}).setdefault(step, False)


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
                job = Listed(raw, job_state(state, rank), uid, rank, partition, tasks, duration(wall), nodes, array)
                keep(cluster.listing, raw, job)
            except ValueError:
                cluster.faults[f"JobId={line[:20].partition('/')[0]}"] = "its line in the listing is malformed"


def _is_cut_off(cells: dict[str, str], names: list[str], document: Document) -> bool:
    usage = cells.get("tresusageintot")
    return len(cells) < len(names) or bool(usage and "vmem=" not in usage and b"vmem=" in document.head)


def _remark(line: str, cluster: Cluster) -> None:
    """Take in a line that is not a row."""
    if unread := UNREAD.match(line):
        steps = cluster.unread.setdefault(unread[1], {})
        steps[unread[2]] = steps.get(unread[2]) or REFUSED.search(line) is not None
    elif stepless := STEPLESS.match(line):
        cluster.stepless.add(stepless[1])
    elif "totalcpu" in line.lower():
        cluster.kinds.add("sacct")


def _step(cells: dict[str, str], delay: float | None) -> Step:
    text = cells.get("tresusageintot", "")
    if text == _LACKING:
        raise ValueError("its line lacks columns")
    usage = dict(_USAGE.findall(text.lower()))
    cpu = _seconds(usage.get("cpu", ""))
    # Slurm 25.05 may leave TotalCPU at zero, while the TRES of a finished step are only its last poll.
    if "totalcpu" in cells and (exact := _seconds(cells["totalcpu"])) is not None:
        cpu = max(exact, cpu or 0)
    tasks = count(cells.get("ntasks"))
    largest, largest_virtual = size(cells.get("maxrss")), size(cells.get("maxvmsize"))
    return Step(
        cpu,
        cells.get("nodelist", ""),
        size(usage.get("mem")),
        largest and largest * (tasks or 1),
        size(usage.get("vmem")),
        largest_virtual and largest_virtual * (tasks or 1),
        count(usage.get("gpuutil")),
        size(usage["gpumem"]) if "gpumem" in usage else None,
        delay,
        tasks,
    )


def _seconds(text: str) -> float | None:
    seconds = duration(text)
    return seconds if seconds is not None and seconds < _LONGEST else None


def _keep_step(steps: dict[str, Step], name: str, step: Step) -> None:
    """Of two readings of a step, the later is the one that has used more."""
    if (other := steps.setdefault(name, step)) is not step:
        steps[name] = max(other, step, key=lambda each: (each.cpu is not None, each.cpu, each.delay or 0, repr(each)))


def _account_for(account: Account, step: str, unfinished: bool, cells: dict[str, str]) -> None:
    if step and not unfinished:
        _keep_step(account.finished, step, _step(cells, None))
        return
    age = count(cells["elapsedraw"]) if "elapsedraw" in cells else _seconds(cells.get("elapsed", ""))
    if step:
        account.running[step] = max(account.running.get(step, 0), _LONGEST if age is None else age)
        if step[0].isdecimal() and (tasks := count(cells.get("ntasks"))):
            account.tasks[step] = tasks
    elif age and age > (account.wall or 0):
        account.wall = age
