"""The options that decide where and when a waiting job can start, from text and from JSON. Like ones are read once."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

from . import _schema
from ._columns import Table
from ._records import Wait, Wants
from ._schema import number, words
from ._values import duration, moment, word

_LICENCES, _BUFFER, _DISK = "its licences", "its burst buffer", "its temporary disk"
_LAYOUT, _NETWORK, _OWN_NODES = "its layout of sockets and cores", "its place in the network", "its --exclusive"
_ANY = ("", "*", "0")
_NO_CORE_SPEC = 0x7FFE
_KEYS = (
    *("ReqNodeList", "ExcNodeList", "Features", "TimeMin", "MinMemoryNode", "Nice", "Licenses", "BurstBuffer"),
    *("MinTmpDiskNode", "Socks/Node", "CoreSpec", "ReqB:S:C:T", "NtasksPerN:B:S:C", "Contiguous", "Switches"),
    *("OverSubscribe", "Exclusive"),
)
_LAYOUT_FIELDS = ("sockets_per_node", "cores_per_socket", "tasks_per_socket", "tasks_per_core", "core_spec")
_FIELDS = (
    *("features", "time_minimum", "memory_per_node", "memory_per_cpu", "memory_per_tres", "nice", "licenses"),
    *("burst_buffer", "minimum_tmp_disk_per_node", "contiguous", "required_switches", *_LAYOUT_FIELDS),
)
_fields_of = attrgetter(*_FIELDS)


def from_text(table: Table, waiting: Sequence[bool]) -> Sequence[Wait | None]:
    """Return the wait of each row of a table that is of a waiting job."""
    if not any(waiting):
        return [None] * table.size
    columns = (table[key] for key in ("Dependency", "EligibleTime", "SchedNodeList", *_KEYS))
    return table.read(_of_row, waiting, *columns, instead=None)


def _of_row(waiting: bool, dependency: str, eligible: str, planned: str, *cells: str) -> Wait | None:
    return Wait(_of_cells(cells), word(dependency), moment(word(eligible)), word(planned)) if waiting else None


@lru_cache(1 << 12)
def _of_cells(cells: tuple[str, ...]) -> Wants:
    job = dict(zip(_KEYS, map(word, cells), strict=True))
    layout = (job["Socks/Node"], job["CoreSpec"], *job["ReqB:S:C:T"].split(":")[:3])
    others = {
        _LICENCES: job["Licenses"],
        _BUFFER: job["BurstBuffer"],
        _DISK: job["MinTmpDiskNode"] not in _ANY,
        _LAYOUT: any(each not in _ANY for each in (*layout, *job["NtasksPerN:B:S:C"].split(":")[1:])),
        _NETWORK: job["Contiguous"] == "1" or job["Switches"].partition("@")[0] not in _ANY,
        _OWN_NODES: not {job["OverSubscribe"], job["Exclusive"]}.isdisjoint(("USER", "MCS")),
    }
    return Wants(
        job["ReqNodeList"],
        job["ExcNodeList"],
        job["Features"],
        duration(job["TimeMin"]) or None,
        job["MinMemoryNode"] == "0",
        job["Nice"].isdecimal() and job["Nice"] != "0",
        _first(others),
    )


def from_json(job: _schema.Job) -> Wait:
    """Return the wait of a waiting job."""
    lists = (job.required_nodes, job.excluded_nodes, job.shared, None if job.exclusive is True else job.exclusive)
    wants = _of_fields(_fields_of(job), *[",".join(words(each)) if each else "" for each in lists])
    eligible = number(job.eligible_time)
    return Wait(wants, word(job.dependency), float(eligible) if eligible else None, word(job.scheduled_nodes))


@lru_cache(1 << 12)
def _of_fields(values: tuple[Any, ...], nodes: str, excluded: str, shared: str, exclusive: str) -> Wants:
    job = dict(zip(_FIELDS, values, strict=True))
    others = {
        _LICENCES: word(job["licenses"]),
        _BUFFER: word(job["burst_buffer"]),
        _DISK: number(job["minimum_tmp_disk_per_node"]),
        _LAYOUT: any(0 < (number(job[field]) or 0) < _NO_CORE_SPEC for field in _LAYOUT_FIELDS),
        _NETWORK: job["contiguous"] or number(job["required_switches"]),
        _OWN_NODES: not {"user", "mcs"}.isdisjoint(f"{shared},{exclusive}".lower().split(",")),
    }
    return Wants(
        word(nodes),
        word(excluded),
        word(job["features"]),
        (number(job["time_minimum"]) or 0) * 60.0 or None,
        not (number(job["memory_per_node"]) or number(job["memory_per_cpu"]) or job["memory_per_tres"]),
        bool(number(job["nice"])),
        _first(others),
    )


def _first(others: Mapping[str, object]) -> str:
    return next((noun for noun, asked in others.items() if asked), "")
