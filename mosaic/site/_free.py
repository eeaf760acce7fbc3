"""`api/free.json` and the data of the Free page. The public ones name no node, job, person or reservation."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from mosaic.analysis._free import Booking, FreePartition
from mosaic.analysis._wait_wording import node_list
from mosaic.analysis.totals import data_time
from mosaic.report import Report
from mosaic.site.api import as_json
from mosaic.site.scripts import deflated, script
from mosaic.units import format_count, format_duration, format_local_time, format_time

_NOTICE = 7 * 86400
"""How long before a maintenance every page tells of it."""
_UNKNOWN_IF_SILENT = ("open", "cores", "memory", "gpus", "empty_nodes")

_Row = dict[str, object]


class FreeFiles(NamedTuple):
    api: bytes
    script: bytes


class Notice(NamedTuple):
    """A few words for the head of every page, and a sentence behind them."""

    short: str
    text: str


def free_files(report: Report, *, private: bool) -> FreeFiles:
    """Return `api/free.json`, and the same as the page's data."""
    value = free_value(report, private=private)
    return FreeFiles(as_json(value), script(deflated(value)))


def free_value(report: Report, *, private: bool) -> _Row:
    """Return what `api/free.json` holds."""
    partitions = (each for each in report.free.partitions if private or not each.hidden)
    return {
        "format": 1,
        "time": report.summary.time,
        "simulated": report.cluster.simulated,
        "idle": report.idle if private else structs.replace(report.idle, jobs=[]),
        "partitions": [_partition(report, each, private) for each in partitions],
        "reservations": list(reservation_rows(report, private=private)),
    }


def _partition(report: Report, partition: FreePartition, private: bool) -> _Row:
    silent = any(source.silent for source in report.cluster.sources if source.name == partition.source)
    failing = {name for source, name in report.failing_nodes if source == partition.source} if private else set()
    return {
        **structs.asdict(partition),
        **dict.fromkeys(_UNKNOWN_IF_SILENT if silent else ()),
        "rooms": partition.rooms if private else [structs.replace(room, nodes=()) for room in partition.rooms],
        "failing": sorted({name for room in partition.rooms for name in failing.intersection(room.nodes)}),
        "usual_wait": report.waits.of_partition(partition.source, partition.name),
        "usual_waits": report.waits.by_shape(partition.source, partition.name),
    }


def reservation_rows(report: Report, *, private: bool) -> Iterator[_Row]:
    """Yield the reservations that are in force or to come, earliest first."""
    for each in report.free.reservations:
        yield {
            **structs.asdict(each),
            "begins": each.begins and format_time(each.begins),
            "ends": each.ends and format_time(each.ends),
            "name": each.name if private else None,
            "nodes": each.nodes if private else (),
            "node_count": len(each.nodes),
            "where": node_list(each.nodes) if private else format_count(len(each.nodes), "node"),
            "begins_in": _begins_in(report, each),
        }


def maintenance_notice(report: Report) -> Notice | None:
    """Tell of the next maintenance, if that is near. It names nothing that is private."""
    for each in report.free.reservations:
        if each.maintenance and each.begins and (left := _begins_in(report, each)) is not None and left <= _NOTICE:
            until = f" to {format_local_time(each.ends)}" if each.ends else ""
            where = f"{format_count(each.cores, 'core')} of {each.source}"
            text = f"{where} are out from {format_local_time(each.begins)}{until}. Jobs that would run into that wait."
            return Notice(f"Maintenance in {format_duration(left)}", text)
    return None


def _begins_in(report: Report, booking: Booking) -> int | None:
    """Return the seconds until a reservation begins, by its scheduler's clock; None if it has begun."""
    now = next(source.snapshot.time for source in report.cluster.sources if source.name == booking.source)
    if booking.active or not booking.begins:
        return None
    return max(int(booking.begins - (now or data_time(report.cluster))), 0)
