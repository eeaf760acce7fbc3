"""One job laid out for a person: what it asked for, holds and uses, and what each figure proves."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from rich.console import RenderableType

from mosaic.model import Ask, Caveat, Member, Request
from mosaic.report._verdicts import OLD_FIGURE_SECONDS
from mosaic.show.answers import JobFacts, Share
from mosaic.show.layout import duration, grid, joined, pairs, percent, section, size, text
from mosaic.units import format_count, format_limit, format_number

_FIGURES = {"cpu": "CPU", "memory": "Memory", "gpu": "GPU"}
_PROOFS = {
    "upper_bound": "An upper bound",
    "lower_bound": "A lower bound",
    "peak": "A peak",
    "sample": "Sampled",
    "part": "Only a part",
    "unknown": "Not known",
}


class _Qualified(Protocol):
    @property
    def caveats(self) -> Sequence[Caveat]: ...


def bounded(job: _Qualified, figure: str, value: str) -> str:
    """Put "at most" or "at least" before a figure that is only a bound, and "roughly" if it errs both ways.

    A lower bound of 0 says nothing, and gives "" as an unknown figure does.
    """
    proofs = {caveat.proof for caveat in job.caveats if caveat.figure == figure}
    words = ("", "at most ", "at least ", "roughly ")[("upper_bound" in proofs) + 2 * ("lower_bound" in proofs)]
    if words == "at least " and value.split()[:1] == ["0"]:
        return ""
    # A small share rounds to 0 %, which is no upper bound of it.
    return "under 1 %" if words + value == "at most 0 %" else value and words + value


def efficiency(job: JobFacts) -> str:
    """Word the efficiency with what it was measured on."""
    if not (figure := bounded(job, "cpu", percent(job.efficiency))):
        return "unknown"
    sampled = "the latest sample" if job.samples == 1 else f"the mean of {job.samples:,} samples"
    basis = {"rate": sampled, "estimated": "estimated from the node's load"}.get(job.basis, job.basis)
    part = f"on {format_count(job.cores_measured, 'core')} only" if job.cores_measured is not None else ""
    age = duration(job.figure_age_seconds, "{} old") if (job.figure_age_seconds or 0) >= OLD_FIGURE_SECONDS else ""
    covered = duration(job.watched_seconds, "watched for {}") or duration(job.seconds_measured, "over {} of its run")
    notes = joined(basis, part, covered, age)
    recently = bounded(job, "cpu", percent(job.recent_efficiency, "{} recently"))
    return joined(f"{figure} ({notes})", recently)


def resource_sections(job: JobFacts) -> Iterator[RenderableType]:
    columns = ("", "Asked for", "Held", "Used", "Peak")
    table = grid(columns, (row for row in _resources(job) if any(row[1:])), columns[1:])
    yield section("Resources", table)
    yield from request_sections(job.caveats, job.request)
    if job.members:
        yield section("Containers or slots", _members(job, job.members))
    if job.parts:
        yield section("On each node", _parts(job, job.parts))


def request_sections(caveats: Sequence[Caveat], request: Request | None) -> Iterator[RenderableType]:
    if notes := [(_FIGURES[each.figure], f"{_PROOFS[each.proof]}: {each.why}") for each in caveats]:
        yield section("What its figures prove", pairs(*notes))
    if request and request.asks:
        yield section("How it was asked for", *_request(request))


def _resources(job: JobFacts) -> Iterator[tuple[str, ...]]:
    request = job.request or Request()

    def row(name: str, wanted: str, held: str, used: str, peak: str = "") -> tuple[str, ...]:
        if job.why:
            return name, held or wanted, "", "", ""
        return name, wanted, held, used or ("" if peak else "unknown"), peak

    cores = "" if job.efficiency is None else format_number(job.efficiency * (job.cores_measured or job.cores), 2)
    if cores and job.cores_measured is not None:
        cores += f" of {format_number(job.cores_measured)} measured"
    wanted = "whole nodes" * request.whole_nodes or ("" if request.cores is None else format_number(request.cores))
    yield row("Cores", wanted, format_number(job.cores), bounded(job, "cpu", cores))
    memory = (bounded(job, "memory", size(each)) for each in (job.resident, job.resident_peak))
    yield row("Memory", size(request.memory) or "none" * (job.request is not None), size(job.memory), *memory)
    yield "Virtual memory", "", "", size(job.virtual), size(job.virtual_peak)
    if job.gpus:
        share = "" if job.gpu_share is None else f" (shared: {format_number(job.gpu_share, 2)} of a device)"
        use = bounded(job, "gpu", percent(job.gpu_use))
        if use and job.gpus_measured is not None:
            use += f" of {job.gpus_measured} measured"
        yield row(joined("GPUs", job.gpu_model), gpus_asked(request), format_number(job.gpus) + share, use)
        yield "GPU memory", "", "", size(job.gpu_memory), size(job.gpu_memory_peak)


def gpus_asked(request: Request) -> str:
    """Word the number of GPUs that it asked for, if a single option gives that."""
    asks = [ask.amount * ask.times for ask in request.asks if ask.resource == "gpus" and ask.amount]
    return format_number(asks[0]) if len(asks) == 1 else ""


def _request(request: Request) -> Iterator[RenderableType]:
    rows = ((asked(ask), joined(ask.name, ask.role), ask.option) for ask in request.asks)
    yield grid(("Request", "", "Option"), rows)
    if request.fixed:
        yield text("The site sets the size of what it holds.", "dim")


def asked(ask: Ask) -> str:
    """Word one option, such as "2 GiB of memory for each of 8 cores"."""
    if ask.resource == "time":
        if ask.limit and not ask.amount:
            return f"a time limit of at most {format_limit(ask.limit)}"
        return "a time limit" + (f" of {format_limit(ask.amount)}" if ask.amount else "")
    memory, noun = ask.resource == "memory", _noun(ask.resource.removesuffix("s"))
    if ask.amount is None:
        amount = noun if memory else f"{noun}s"
    else:
        amount = size(ask.amount, "{} of memory") if memory else format_count(ask.amount, noun)
    if ask.per != "job" and not (ask.per == "container" and ask.name):
        each = _noun(ask.per)
        amount += f" for each {each}" if ask.times == 1 else f" for each of {format_count(ask.times, each)}"
    if ask.limit is not None:
        most = size(ask.limit) if memory else format_number(ask.limit)
        # The limit of a container or a whole job is on what it uses.
        amount += f", may use up to {most}" if ask.per in ("container", "job") else f"; up to {most} can be asked for"
    return amount


def _noun(word: str) -> str:
    return "GPU" if word == "gpu" else word


def _members(job: JobFacts, members: Sequence[Member]) -> RenderableType:
    def row(member: Member) -> tuple[str, ...]:
        cores = "" if member.cores_used is None else bounded(job, "cpu", format_number(member.cores_used, 2))
        resident, peak = (bounded(job, "memory", size(each)) for each in (member.resident, member.resident_peak))
        return member.name, cores or "unknown", resident, peak, size(member.memory_limit or None)

    columns = ("Name", "Cores used", "Memory used", "Peak", "Memory limit")
    return grid(columns, map(row, members), columns[1:])


def _parts(job: JobFacts, parts: Sequence[Share]) -> RenderableType:
    peak = any(each.figure == "memory" and each.proof == "peak" for each in job.caveats)

    def row(part: Share) -> tuple[str, ...]:
        cores = (format_number(part.cores), bounded(job, "cpu", percent(part.efficiency)) or "unknown")
        memory = (size(part.memory), bounded(job, "memory", size(part.resident)))
        return part.node, *cores, *memory, format_number(part.gpus) if part.gpus else ""

    columns = ("Node", "Cores", "Efficiency", "Memory held", "Peak" if peak else "Used", "GPUs")
    return grid(columns, map(row, parts), columns[1:])
