"""Ended jobs laid out for a person: one job, and the lists of a user, batch or node."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from rich.console import RenderableType
from rich.text import Text

from mosaic._ledger.periods import local
from mosaic.hosts import fold, short_id
from mosaic.model import Request
from mosaic.report._ended_answers import FAILURES, EndedAttempt, EndedBatchFacts, EndedJobFacts, EndedLine, EndedList
from mosaic.show._job import bounded, gpus_asked, request_sections
from mosaic.show.layout import (
    duration,
    grid,
    heading,
    hours,
    joined,
    moment,
    pairs,
    percent,
    section,
    size,
    text,
    time_limit,
)
from mosaic.units import format_count, format_number

_LINES = 25


def ended_job(job: EndedJobFacts) -> Iterator[RenderableType]:
    yield heading(f"Job {job.alias or job.id}", job.source, "ended", _word(job.outcome))
    yield text(job.ending, "yellow" if job.outcome in FAILURES else "")
    yield ""
    ran, summed = job.started is not None, job.attempts > 1 and not job.earlier_attempts
    yield pairs(
        ("Also known as", job.alias and job.id),
        ("Name", job.name),
        ("User", job.user),
        ("Group", job.group),
        ("Queue", job.queue),
        ("Batch", short_id(job.batch)),
        ("Stands for", format_count(job.count, "job") if job.count > 1 else None),
        ("Nodes", fold(job.nodes) if job.nodes else None),
        ("Submitted", moment(job.submitted)),
        ("Waited", duration(job.wait_seconds)),
        ("Started", moment(job.started) or "never"),
        ("Ended", moment(job.ended)),
        ("Attempts", f"{job.attempts:,}; the scheduler keeps only their sums, and the last node" if summed else None),
        ("Wall time", duration(job.wall_seconds) + " in all" * (job.attempts > 1) if ran else None),
        ("CPU time", bounded(job, "cpu", duration(job.cpu_seconds)) or "unknown" if ran else None),
    )
    columns = ("", "Asked for", "Held", "Used", "Share")
    yield section("Resources", grid(columns, (row for row in _resources(job) if any(row[1:])), columns[1:]))
    yield section("Next time", *_advice(job))
    yield from request_sections(job.caveats, job.request)
    if job.last_attempt:
        yield attempts("Attempts", [*job.earlier_attempts, job.last_attempt])
    if job.tasks:
        yield from listed(f"Its array, {job.batch}", job.tasks, with_nodes=True)
    if job.namesakes:
        rows = ((moment(each.ended), each.user, _word(each.outcome)) for each in job.namesakes)
        before = local(job.namesakes[0].ended + 1).isoformat()
        command = shlex.join(("mosaic", "show", job.alias or job.id, "--until", before))
        table = grid(("Ended", "User", "Outcome"), rows)
        yield section("Earlier jobs with this id", table, text(f"For the latest of them: {command}", "dim"))


def ended_batch(batch: EndedBatchFacts) -> Iterator[RenderableType]:
    yield heading(f"Batch {batch.batch}", batch.source, *dict.fromkeys(line.user for line in batch.tasks.lines))
    yield from listed("Ended jobs", batch.tasks, with_nodes=True)


def attempts(title: str, each: Sequence[EndedAttempt]) -> RenderableType:
    def row(one: EndedAttempt) -> tuple[str, ...]:
        ran = "" if one.started is None else duration(one.wall_seconds)
        return moment(one.started) or "never", duration(one.wait_seconds), ran, fold(one.nodes), one.ending

    return section(title, grid(("Started", "Waited", "Ran", "Nodes", "Outcome"), map(row, each), ("Waited", "Ran")))


def listed(
    title: str, jobs: EndedList | None, *, with_user: bool = False, with_nodes: bool = False, rest: Sequence[str] = ()
) -> Iterator[RenderableType]:
    """Lay out totals and the first lines. `rest` is the options with which `mosaic jobs` lists them all."""
    if not jobs:
        return

    def row(line: EndedLine) -> tuple[str | Text, ...]:
        name = short_id(line.batch if line.folded else line.alias or line.id)
        efficiency = (line.cpu_seconds or 0) / line.measured_core_seconds if line.measured_core_seconds else None
        return (
            name,
            line.user * with_user,
            line.name[:24] * (not with_nodes),
            f"{local(line.ended):%b %d %H:%M}",
            _outcomes(line.outcomes) if sum(line.outcomes.values()) > 1 else _outcome(line),
            duration(line.wall_seconds),
            "" if line.wall_seconds is None else bounded(line, "cpu", percent(efficiency)) or "unknown",
            fold(line.nodes)[:40] * with_nodes,
        )

    efficiency = bounded(jobs, "cpu", percent(jobs.efficiency, "{} efficient"))
    used = joined(f"{hours(jobs.core_seconds / 3600)} core-hours", efficiency)
    totals = Text.assemble(
        format_count(sum(jobs.outcomes.values()), "job"), ": ", _outcomes(jobs.outcomes), f"; {used}"
    )
    columns = ("Job", "User", "Name", "Ended", "Outcome", "Ran", "Efficiency", "Nodes")
    body: list[RenderableType] = [totals, grid(columns, map(row, jobs.lines[:_LINES]), ("Ran", "Efficiency"))]
    if more := max(len(jobs.lines) - _LINES, 0) + jobs.more_lines:
        since = ("--since", f"{local(jobs.since):%Y-%m-%d}")
        command = shlex.join(("mosaic", "jobs", *(rest or ("--user", jobs.lines[0].user)), *since))
        body.append(text(f"and {more:,} more; see {command}", "dim"))
    yield section(title, *body)


def _resources(job: EndedJobFacts) -> Iterator[tuple[str, ...]]:
    request, ran = job.request or Request(), job.started is not None

    def row(name: str, wanted: str, held: str, figure: str, used: str, share: float | None) -> tuple[str, ...]:
        if not ran:
            return name, wanted or held, "", "", ""
        return name, wanted, held, bounded(job, figure, used) or "unknown", bounded(job, figure, percent(share))

    def of(amount: float, share: float | None) -> str:
        return "" if share is None else format_number(amount * share, 2)

    wanted = "whole nodes" * request.whole_nodes or ("" if request.cores is None else format_number(request.cores))
    cores = format_number(job.cores) if job.cores else ""
    yield row("Cores", wanted, cores, "cpu", of(job.cores, job.efficiency), job.efficiency)
    filled = job.memory_peak / job.memory if job.memory and job.memory_peak is not None else None
    wanted = size(request.memory) or "none" * (job.request is not None)
    yield row("Peak memory" if ran else "Memory", wanted, size(job.memory), "memory", size(job.memory_peak), filled)
    if job.gpus:
        yield row("GPUs", gpus_asked(request), format_number(job.gpus), "gpu", of(job.gpus, job.gpu_use), job.gpu_use)
    if job.limit_seconds:
        spent = None if job.last_wall_seconds is None else job.last_wall_seconds / job.limit_seconds
        name = "Time of the last attempt" if job.attempts > 1 else "Time"
        to_the_second = (job.last_wall_seconds or 0) < 3600
        used = (time_limit if to_the_second else duration)(job.last_wall_seconds)
        yield row(name, time_limit(job.limit_seconds), "", "", used, spent)


def _advice(job: EndedJobFacts) -> Iterator[RenderableType]:
    for change in job.next_time.changes:
        yield text(f"{change.why} {change.text[:1].upper()}{change.text[1:]}{':' if change.submit else '.'}")
        yield from (text(f"  {line}", "bold") for line in (change.submit or "").splitlines())
    yield text(job.next_time.summary, "dim" if job.next_time.changes else "")


def _outcome(line: EndedLine) -> Text:
    outcome = next(iter(line.outcomes), "unknown")
    code = f"signal {line.signal}" if line.signal else f"exit {line.exit_code}" if line.exit_code else ""
    return text(joined(_word(outcome), code * (outcome == "failed")), "yellow" * (outcome in FAILURES))


def _outcomes(counts: Mapping[str, int]) -> Text:
    failures_first = sorted(counts.items(), key=lambda item: item[0] not in FAILURES)
    return Text(", ").join(text(f"{n:,} {_word(name)}", "yellow" * (name in FAILURES)) for name, n in failures_first)


def _word(outcome: str) -> str:
    return {"timeout": "timed out", "node_failure": "lost with a node"}.get(outcome, outcome.replace("_", " "))
