"""The job attributes that are shown, under scontrol's names whatever the format."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ._values import moment

DEFAULT = ("QOS", "Priority", "NumTasks", "ArrayTaskId", "Dependency", "Features", "Reservation")

_JSON_NAMES = {
    "AllocTRES": "tres_alloc_str",
    "CPUs/Task": "cpus_per_task",
    "ExcNodeList": "excluded_nodes",
    "LastSchedEval": "last_sched_evaluation",
    "NumTasks": "tasks",
    "PreemptEligibleTime": "preemptable_time",
    "ReqNodeList": "required_nodes",
    "ReqTRES": "tres_req_str",
    "Reservation": "resv_name",
    "StdErr": "standard_error",
    "StdIn": "standard_input",
    "StdOut": "standard_output",
    "WorkDir": "current_working_directory",
}
_MOMENT = re.compile("(?:accrue|eligible|end|preempt|preemptable|resize|start|submit|suspend)time|deadline|lastsched.*")
_BY_TEXT = {text.lower(): json for text, json in _JSON_NAMES.items()}
_BY_JSON = {json: text for text, json in _JSON_NAMES.items()}


def shown(extra: Iterable[str]) -> tuple[str, ...]:
    """The default names, then those of the site's that add something."""
    names: dict[str, str] = {}
    for name in (*DEFAULT, *extra):
        names.setdefault(json_key(name), name)
    return tuple(names.values())


def json_key(name: str) -> str:
    """An attribute's key in JSON, in lower case and without underscores."""
    return _BY_TEXT.get(name.lower(), name.lower()).replace("_", "")


def text_key(name: str) -> str:
    """A pattern for an attribute's key in scontrol's text, to be matched in any case."""
    return re.escape(_BY_JSON.get(name.lower(), name)).replace("_", "_?")


@lru_cache
def is_moment(name: str) -> bool:
    """Return whether an attribute's values are points in time."""
    return bool(_MOMENT.fullmatch(json_key(name)))


def value(name: str, text: str | None) -> str | int | None:
    """Return an attribute's value: its text, or for a moment the seconds since 1970."""
    if not (text and is_moment(name)):
        return text
    return int(seconds) if (seconds := moment(text)) else None if text.isdecimal() else text
