"""What is free, and where a job would start now, on the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from mosaic.analysis._fit import Wish
from mosaic.analysis._free import Booking, FreePartition, Largest
from mosaic.analysis._wait_wording import amount, listed, node_list
from mosaic.report import Report
from mosaic.report._fit import FitAnswer, fit_answer
from mosaic.show.layout import duration, grid, joined, moment, print_pieces, section, size, text, time_limit
from mosaic.units import format_count, format_number

_MOST_NODES = 40


def print_free(report: Report, wish: Wish) -> None:
    """Print each partition that the wish allows, and the reservations."""
    print_pieces(_free(report, wish))


def print_fit(report: Report, wish: Wish) -> None:
    """Print how many such jobs could start now, and where."""
    print_pieces(_fit(report, wish, fit_answer(report, wish)))


def _free(report: Report, wish: Wish) -> Iterator[RenderableType]:
    partitions = [
        each
        for each in report.free.partitions
        if wish.source in (None, each.source) and wish.partition in (None, each.name)
    ]
    if wish.partition is None and wish.source is None:
        yield text(report.idle.text)
        yield ""
    columns = ("Source", "Partition", "Cores", "Memory", "GPUs", "Largest job now", "Time limit", "Usual wait", "Note")
    yield grid(columns, (_partition(report, each) for each in partitions), right=("Cores", "Memory"))
    bookings = [
        each
        for each in report.free.reservations
        if wish.source in (None, each.source) and wish.partition in (None, *each.partitions)
    ]
    if bookings:
        columns_of_bookings = ("Name", "For", "From", "Until", "Cores", "Nodes")
        yield section("Reservations", grid(columns_of_bookings, map(_booking, bookings), right=("Cores",)))


def _partition(report: Report, free: FreePartition) -> tuple[str, ...]:
    wait = report.waits.of_partition(free.source, free.name)
    if next(each for each in report.cluster.sources if each.name == free.source).silent:
        return free.source, free.name, "unknown"
    notes = {
        "closed": not free.open,
        "not for everybody": free.restricted,
        "whole nodes": free.whole_nodes,
        "some nodes choose their jobs": any(room.choosy for room in free.rooms),
        "some is kept for waiting jobs": any(room.until == "kept" for room in free.rooms),
    }
    return (
        free.source,
        free.name,
        f"{format_number(free.cores)} of {format_number(free.total_cores)}",
        size(free.memory) or "unknown",
        joined(*(f"{count} {model}".strip() for model, count in free.gpus.items())),
        "; or ".join(dict.fromkeys(_largest(free.largest[by]) for by in ("cores", "gpus") if by in free.largest))
        or "none",
        time_limit(free.time_limit),
        wait.range if wait else "",
        joined(*(note for note, applies in notes.items() if applies)),
    )


def _largest(job: Largest) -> str:
    gpus = format_count(job.gpus, "GPU") if job.gpus else ""
    return joined(format_count(job.cores, "core"), size(job.memory), gpus, duration(job.seconds, "for {}"))


def _booking(booking: Booking) -> tuple[str, ...]:
    return (
        booking.name,
        "maintenance" * booking.maintenance,
        "now" if booking.active else moment(booking.begins),
        moment(booking.ends),
        format_number(booking.cores),
        node_list(booking.nodes),
    )


def _fit(report: Report, wish: Wish, fit: FitAnswer) -> Iterator[RenderableType]:
    asked = [
        amount("cores", wish.cores),
        size(wish.memory, "{} of memory"),
        amount("gpus", wish.gpus) * bool(wish.gpus),
    ]
    job = listed(list(filter(None, asked))) + time_limit(wish.seconds, " for {}")
    if fit.jobs:
        where = format_count(len(fit.nodes), "node")
        yield text(f"{format_count(fit.jobs, 'job')} of {job} could start now, on {where}.", "bold")
    else:
        yield text(f"No job of {job} {'is sure to' if fit.maybe else 'can'} start now.", "bold")
    yield from map(text, fit.lines)
    waits = [
        f"{name or source}: {wait.text}"
        for source, names in fit.partitions.items()
        for name in names
        if (wait := report.waits.of_shape(source, name, wish.cores, wish.memory, wish.gpus, wish.seconds))
    ]
    if waits and not fit.jobs:
        yield section("Usual wait", *map(text, waits))
    if fit.nodes:
        rows = (
            (
                *(node.name, node.source, ",".join(node.partitions), format_number(node.jobs)),
                *(format_number(node.cores), size(node.memory), format_number(node.gpus) * bool(node.gpus)),
                duration(node.seconds),
            )
            for node in sorted(fit.nodes, key=lambda node: -node.jobs)[:_MOST_NODES]
        )
        figures = ("Jobs", "Free cores", "Free memory", "Free GPUs")
        yield ""
        yield grid(("Node", "Source", "Partitions", *figures, "Free for"), rows, right=figures)
    if len(fit.nodes) > _MOST_NODES:
        yield text(f"and {format_count(len(fit.nodes) - _MOST_NODES, 'more node')}; --json lists all", "dim")
