"""The job attributes that are shown, under scontrol's names whatever the format."""

import re
from collections.abc import Iterable

DEFAULT = ("QOS", "Priority", "NumTasks", "ArrayTaskId", "Dependency", "Features", "Reservation")

_JSON_NAMES = {
    "AllocTRES": "tres_alloc_str",
    "CPUs/Task": "cpus_per_task",
    "ExcNodeList": "excluded_nodes",
    "NumTasks": "tasks",
    "ReqNodeList": "required_nodes",
    "ReqTRES": "tres_req_str",
    "Reservation": "resv_name",
    "StdErr": "standard_error",
    "StdIn": "standard_input",
    "StdOut": "standard_output",
    "WorkDir": "current_working_directory",
}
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
