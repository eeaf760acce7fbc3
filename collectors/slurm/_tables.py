"""Records from the tables of sstat and sacct, and from squeue's listing."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mosaic.collector import Document
from mosaic.errors import SourceError
from mosaic.units import printable

from ._kinds import NOTE
from ._records import Account, Cluster, Listed, Step, job_state, keep
from ._values import count, duration, size, tres

UNREAD = re.compile(r"sstat: error: .*?(?:StepId=|step_layout for )(\d+)(?:\+\d+)?\.(\w+)")
REFUSED = re.compile(r"Invalid user id|Access/permission denied")
_HEADER = re.compile(r"(?=.*\bJobID)\w+([|\t,;])[\w|\t,;]*", re.IGNORECASE)
ASKED = re.compile(r"asked about ([\d,]+) after (\d{1,6}\.\d) s")
_STEP_ID = re.compile(r"\d{1,10}(?:[_+]\d{1,10})?(?:\.[\w+]{1,20})?")
_UNFINISHED = ("RUNNING", "SUSPENDED", "PENDING")
_LONGEST = 1e13
"""CPU seconds beyond any job: an unset counter prints as 213503982334 days."""


class Row(NamedTuple):
    """A line of a table. Anything else in the document is a row without cells."""

    line: str
    cells: dict[str, str]


def asked_note(ids: list[str], delay: float) -> str:
    """The line that goes before a batch's figures: whom they are of, and how long after the job list."""
    return f"{NOTE}asked about {','.join(ids)} after {delay:.1f} s\n"


def notes(name: str, warnings: Iterable[str]) -> Document:
    """What went wrong while fetching, for `parse` to pass on."""
    return Document(name, "".join(f"{NOTE}{printable(line)}\n" for line in sorted(warnings)).encode())


def rows(document: Document) -> Iterator[Row]:
    """The lines of sstat's or sacct's output, with cells under lower-case column names."""
    columns: list[str] = []
    separator = "|"
    lines = document.data.decode().split("\n")
    for number, line in enumerate(lines, 1):
        line = line.strip(" ")
        if not line[:1].isdigit() and (header := _HEADER.fullmatch(line)):
            separator, columns = header[1], line.lower().rstrip(header[1]).split(header[1])
        elif separator in line and not line.startswith(("#", "sstat:", "sacct:")):
            names = columns or (["jobid", "tresusageintot"] if "cpu=" in line else ["jobid", "state", "totalcpu"])
            cells = dict(zip(names, line.split(separator, len(names) - 1), strict=False))
            if _STEP_ID.fullmatch(cells.get("jobidraw") or cells.get("jobid", "")):
                if number == len(lines) and _is_cut_off(cells, names, document):
                    raise SourceError(f"{document.name} is cut off in its last line; save it again")
                cells[names[-1]] = cells[names[-1]].rstrip(separator) if len(cells) == len(names) else "?"
                yield Row(line, cells)
                continue
        yield Row(line, {})


def read_steps(document: Document, cluster: Cluster) -> None:
    """Add what sstat and sacct printed, their complaints, and mosaic's notes between them."""
    delay, earlier_run = None, ""
    for line, cells in rows(document):
        if not cells:
            delay = _remark(line, delay, cluster)
            continue
        job, _, step = (cells.get("jobidraw") or cells["jobid"]).partition(".")
        try:
            if "totalcpu" not in cells and "state" not in cells:
                _keep_step(cluster.live.setdefault(job, {}), step, _step(cells, delay))
            elif not step:
                earlier_run = "" if cells.get("state", "RUNNING").upper() in _UNFINISHED else job
                if not earlier_run:
                    account = _account(job, cluster)
                    account.wall = max(filter(None, (account.wall, _elapsed(cells))), default=None)
            elif job != earlier_run:
                _account_step(_account(job, cluster), step, cells)
        except ValueError as error:
            cluster.faults[f"step {job}.{step}"[:80]] = str(error)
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


def _remark(line: str, delay: float | None, cluster: Cluster) -> float | None:
    """Take in a line that is not a row. Returns the delay of the rows that follow."""
    if unread := UNREAD.match(line):
        steps = cluster.unread.setdefault(unread[1], {})
        steps[unread[2]] = steps.get(unread[2]) or REFUSED.search(line) is not None
    elif line.startswith(NOTE):
        if asked := ASKED.fullmatch(line, len(NOTE)):
            cluster.asked.update(asked[1].split(","))
            return float(asked[2])
        cluster.warnings.add(line[len(NOTE) :][:700])
    elif "totalcpu" in line.lower():
        cluster.kinds.add("sacct")
    return delay


def _step(cells: dict[str, str], delay: float | None) -> Step:
    usage = tres(cells.get("tresusageintot", ""))
    if "?" in usage:
        raise ValueError("its line lacks columns")
    # Slurm 25.05 may leave TotalCPU at zero, while the TRES of a finished step are only its last poll.
    times = [duration(text) for text in (usage.get("cpu"), cells.get("totalcpu")) if text]
    largest_task = size(cells.get("maxrss"))
    return Step(
        max([time for time in times if time is not None and time < _LONGEST], default=None),
        cells.get("nodelist", ""),
        size(usage.get("mem")),
        largest_task and largest_task * (count(cells.get("ntasks")) or 1),
        size(usage.get("vmem")),
        count(usage.get("gres/gpuutil")),
        size(usage.get("gres/gpumem")),
        delay,
    )


def _keep_step(steps: dict[str, Step], name: str, step: Step) -> None:
    """Of two readings of a step, the later is the one that has used more."""
    if (other := steps.setdefault(name, step)) is not step:
        steps[name] = max(other, step, key=lambda each: (each.cpu is not None, each.cpu, each.delay or 0, repr(each)))


def _account(job: str, cluster: Cluster) -> Account:
    cluster.kinds.add("sacct")
    return cluster.accounts.get(job) or cluster.accounts.setdefault(job, Account())


def _account_step(account: Account, step: str, cells: dict[str, str]) -> None:
    if cells.get("state", "").upper() in _UNFINISHED:
        age = _elapsed(cells)
        account.running[step] = max(account.running.get(step, 0), _LONGEST if age is None else age)
    else:
        _keep_step(account.finished, step, _step(cells, None))


def _elapsed(cells: dict[str, str]) -> float | None:
    return count(cells["elapsedraw"]) if "elapsedraw" in cells else duration(cells.get("elapsed", ""))
