"""`nodes.list`: the machines that should be there, as lines of hosts and their cores."""

import re
from pathlib import Path

from mosaic import limits
from mosaic.config.load import refuse
from mosaic.errors import ConfigError
from mosaic.hosts import HostIndex, expand
from mosaic.textfiles import read_utf8
from mosaic.units import format_number

_SEPARATORS = " \t,;|"
_CORES = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9})?")
_HOST = re.compile(r"(?![0-9]+$)\w[\w.-]{0,252}", re.ASCII)
_HEADING = re.compile(r"\W*(?:host|node|machine|name)\w*\W+(?:\w+\W+)?\w*(?:core|cpu|slot|proc|thread)\w*\W*", re.I)
_PROMPT = re.compile(r"\[?[\w.-]+@[\w.-]+(?::\S*| \S*\])[$%>]?|[$%>]")
# A machine's line, however badly it ends: a word with a digit, a word and a number, or a lone word.
_MEANT_AS_ENTRY = re.compile(r"[\w.-]*[0-9][\w.\[\],-]*(?:[\s;|]|$)|[\w.-]+(?:\[[0-9]|[\s,;|]+-?[0-9]|(?:\s+\w+)?$)")


def read_node_list(path: Path) -> dict[str, float]:
    """The cores of each machine, or a ConfigError that lists the bad lines."""
    try:
        text = read_utf8(path, limits.SETTINGS_BYTES).decode()
    except ValueError as error:
        raise ConfigError(f"{path} {error}; correct `nodes`") from None
    return parse_node_list(text, str(path))


def parse_node_list(text: str, origin: str) -> dict[str, float]:
    machines = _Machines()
    problems: list[str] = []
    passed_over: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition("#")[0].replace('"', "").replace("\xa0", " ").strip(_SEPARATORS + "\ufeff\x1a")
        if not line or (len(line) < 200 and (_HEADING.fullmatch(line) or _PROMPT.fullmatch(line))):
            continue
        try:
            machines.add(*_entry(line))
        except ValueError as error:
            banner = not machines.cores and not _MEANT_AS_ENTRY.match(line[:300])
            (passed_over if banner else problems).append(f"line {number}: {error}")
        if machines.names_read > limits.HOSTLIST_NAMES or len(problems) + len(passed_over) > 1000:
            refuse(problems or passed_over or [f"lists over {limits.HOSTLIST_NAMES:,} machines"], f"{origin}: ")
    if sum(machines.cores.values()) > limits.TOTAL_CORES:
        problems.append(f"lists over {limits.TOTAL_CORES:,} cores")
    refuse(problems if machines.cores else problems or passed_over[:1], f"{origin}: ")
    return machines.cores


def host_names(hostlist: str) -> list[str]:
    """The names in a host list that a person wrote. Raises ValueError."""
    names = [hostlist] if _HOST.fullmatch(hostlist) else expand(hostlist)
    if bad := next((name for name in names if not _HOST.fullmatch(name)), None if names else hostlist or " "):
        raise ValueError(f"{bad[:80]!r} is not a host name")
    return [name.rstrip(".") for name in names]


class _Machines:
    def __init__(self) -> None:
        self.cores: dict[str, float] = {}
        self.names_read = 0
        self._index: HostIndex[str] = HostIndex()

    def add(self, names: list[str], cores: float) -> None:
        self.names_read += len(names)
        for name in names:
            known = next((each for each in self._index.find(name) if each in self.cores), None)
            if known and self.cores[known] != cores:
                raise ValueError(f"{name} is listed above with {format_number(self.cores[known])} cores; keep one line")
            if not known or len(name) > len(known):
                self.cores.pop(known or "", None)
                self.cores[name] = cores
                self._index.add(name, name)


def _entry(line: str) -> tuple[list[str], float]:
    cut = max(map(line.rfind, _SEPARATORS))
    hosts, cores = line[: max(cut, 0)].rstrip(_SEPARATORS), line[cut + 1 :]
    if not hosts or not _CORES.fullmatch(cores):
        raise ValueError(f"{line[:80]!r} is not a host and its cores, such as `cn[01-16] 64`")
    if not 0 < float(cores) <= limits.NODE_CORES:
        raise ValueError(f"a machine has more than 0 and at most {limits.NODE_CORES:,} cores, not {cores}")
    return host_names(hosts), float(cores)
