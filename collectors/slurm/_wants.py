"""The options that decide where and when a waiting job can start, from text and from JSON."""

from collections.abc import Mapping

from . import _schema
from ._records import Wants
from ._schema import number, words
from ._values import duration, moment, word

_LICENCES, _BUFFER, _DISK = "its licences", "its burst buffer", "its temporary disk"
_LAYOUT, _NETWORK, _OWN_NODES = "its layout of sockets and cores", "its place in the network", "its --exclusive"
_ANY = ("", "*", "0")
_NO_CORE_SPEC = 0x7FFE


def from_text(values: Mapping[str, str]) -> Wants:
    def get(key: str) -> str:
        return word(values.get(key))

    layout = (get("Socks/Node"), get("CoreSpec"), *get("ReqB:S:C:T").split(":")[:3])
    others = {
        _LICENCES: get("Licenses"),
        _BUFFER: get("BurstBuffer"),
        _DISK: get("MinTmpDiskNode") not in _ANY,
        _LAYOUT: any(each not in _ANY for each in (*layout, *get("NtasksPerN:B:S:C").split(":")[1:])),
        _NETWORK: get("Contiguous") == "1" or get("Switches").partition("@")[0] not in _ANY,
        _OWN_NODES: not {get("OverSubscribe"), get("Exclusive")}.isdisjoint(("USER", "MCS")),
    }
    return Wants(
        get("ReqNodeList"),
        get("ExcNodeList"),
        get("Features"),
        get("Dependency"),
        moment(get("EligibleTime")),
        duration(get("TimeMin")) or None,
        get("MinMemoryNode") == "0",
        get("Nice").isdecimal() and get("Nice") != "0",
        _first(others),
        get("SchedNodeList"),
    )


def from_json(job: _schema.Job) -> Wants:
    layout = (job.sockets_per_node, job.cores_per_socket, job.tasks_per_socket, job.tasks_per_core, job.core_spec)
    sharing = (*words(job.shared), *(() if isinstance(job.exclusive, bool) else words(job.exclusive)))
    others = {
        _LICENCES: word(job.licenses),
        _BUFFER: word(job.burst_buffer),
        _DISK: number(job.minimum_tmp_disk_per_node),
        _LAYOUT: any(0 < (number(each) or 0) < _NO_CORE_SPEC for each in layout),
        _NETWORK: job.contiguous or number(job.required_switches),
        _OWN_NODES: not {"user", "mcs"}.isdisjoint(map(str.lower, sharing)),
    }
    eligible = number(job.eligible_time)
    return Wants(
        word(",".join(words(job.required_nodes))),
        word(",".join(words(job.excluded_nodes))),
        word(job.features),
        word(job.dependency),
        float(eligible) if eligible else None,
        (number(job.time_minimum) or 0) * 60.0 or None,
        not number(job.memory_per_node) and not number(job.memory_per_cpu) and not job.memory_per_tres,
        bool(number(job.nice)),
        _first(others),
        word(job.scheduled_nodes),
    )


def _first(others: Mapping[str, object]) -> str:
    return next((noun for noun, asked in others.items() if asked), "")
