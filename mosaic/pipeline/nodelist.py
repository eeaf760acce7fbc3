"""`nodes.list`: the machines that should be there, as lines of hosts and their cores."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from mosaic import limits
from mosaic.config._skipped import Tell, on_terminal, tell_skipped
from mosaic.config.load import refuse
from mosaic.errors import ConfigError
from mosaic.hosts import HostIndex, expand
from mosaic.textfiles import read_utf8
from mosaic.units import format_number

_BLANK = " \t,;|\ufeff\x1a"
_EXPECTED = "a host and its cores, such as `cn[01-16] 64`"
_BANNER_LINES = 100
_MOST_BAD_LINES = 50
_HEDGES = ("about", "approx", "around", "ca", "circa", "max", "maybe", "roughly")
_ENTRY = re.compile(r"([^\s,;|]++(?>, ?+(?![0-9.]++$)[^\s,;|]++)*+)[ \t,;|]++([0-9]{1,9}(?:\.[0-9]{1,9})?)")
_THOUSANDS = re.compile(r"(?<![^\s,;|])[1-9][0-9]?[.,'](?!000)[0-9]{3}$")
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_COLUMN = re.compile(r"(?>\[[^\[\]]*+\]|[^\s,;|])++")
_QUOTED_LIST = re.compile(r'\s*"[^",]*,[^"]*"')
_HOST = re.compile(r"(?![0-9]+$)\w[\w.-]{0,252}", re.ASCII)
_HEADING = re.compile(r"(?:host|node|machine|name)[a-z_ ]*[\t ,;|][a-z_ ]*(?:core|cpu|slot|proc|thread)[a-z]*", re.I)
# A prompt, the fence of a code block, or a spreadsheet's sum.
_FURNITURE = re.compile(
    r"\[?[\w.-]++@[\w.-]+(?::\S*| \S*\])[$%>]?|[$%>]|```\w*|(?:grand )?(?:total|sum)\W+[0-9][0-9.,]*", re.I
)
# A machine's line, however badly it ends: a word with a digit, a word and a number, or a lone word.
_MEANT_AS_ENTRY = re.compile(r"[\w.-]*[0-9][\w.\[\],-]*(?:[\s;|]|$)|[\w.-]+(?:\[[0-9]|[\s,;|]+-?[0-9]|(?:\s+\w+)?$)")


def read_node_list(path: Path, tell: Tell = on_terminal) -> dict[str, float]:
    """Return the cores of each machine, or raise a ConfigError that lists the bad lines.

    `tell` is given a message for each line that was skipped as a banner, a prompt or a total.
    """
    try:
        text = read_utf8(path, limits.SETTINGS_BYTES).decode()
    except ValueError as error:
        raise ConfigError(f"{path} {error}; correct `nodes`") from None
    return parse_node_list(text, str(path), tell)


def parse_node_list(text: str, origin: str, tell: Tell = on_terminal) -> dict[str, float]:
    """Do as `read_node_list` does, with text that comes from `origin`."""
    machines = _Machines()
    problems: list[str] = []
    skipped: list[tuple[int, str]] = []
    written = text.split("\n")
    for number, line in _entries(written, skipped):
        try:
            machines.add(*_entry(line, quoted=bool(_QUOTED_LIST.match(written[number - 1]))))
        except ValueError as error:
            problems.append(f"line {number}: {error}")
        if machines.names_read > limits.HOSTLIST_NAMES or len(problems) >= _MOST_BAD_LINES:
            refuse(problems or [f"lists over {limits.HOSTLIST_NAMES:,} machines"], f"{origin}: ")
    if sum(machines.cores.values()) > limits.TOTAL_CORES:
        problems.append(f"lists over {limits.TOTAL_CORES:,} cores")
    refuse(problems, f"{origin}: ")
    tell_skipped(origin, sorted(skipped), _EXPECTED, tell)
    return machines.cores


def host_names(hostlist: str) -> list[str]:
    """The names in a host list that a person wrote. Raises ValueError."""
    if _HOST.fullmatch(hostlist):
        return [hostlist.rstrip(".")]
    names = expand(hostlist)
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


def _entries(written: list[str], skipped: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Return the numbered lines. What a terminal or a spreadsheet added around them goes into `skipped`."""
    lines = _without_furniture(written, skipped)
    top = list(islice(lines, _BANNER_LINES))
    start = next((at for at, (_, line) in enumerate(top) if _HEADING.fullmatch(line[:100])), None)
    if start is None or any(_ENTRY.fullmatch(line) for _, line in top[:start]):
        start = next((at for at, (_, line) in enumerate(top) if _MEANT_AS_ENTRY.match(line[:300])), 0)
    skipped += (each for each in top[:start] if not _HEADING.fullmatch(each[1][:100]))
    return (each for each in chain(top[start:], lines) if not _HEADING.fullmatch(each[1][:100]))


def _without_furniture(lines: list[str], skipped: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, written in enumerate(lines, 1):
        line = written.partition("#")[0].replace('"', "").replace("\xa0", " ").strip(_BLANK)
        if _FURNITURE.fullmatch(line[:300]):
            skipped.append((number, written))
        elif line:
            yield number, line


def _entry(line: str, quoted: bool) -> tuple[list[str], float]:
    """Return a line's hosts and their cores. `quoted` says that its hosts were a list in one cell of a sheet."""
    entry = _ENTRY.fullmatch(line)
    if (cause := _misreading(line, entry, quoted)) or not entry:
        raise ValueError(f"{line[:80]!r} is not {_EXPECTED}" + (f": {cause}" if cause else ""))
    hosts, cores = entry.groups()
    if not 0 < float(cores) <= limits.NODE_CORES:
        raise ValueError(f"a machine has more than 0 and at most {limits.NODE_CORES:,} cores, not {cores}")
    return host_names(hosts), float(cores)


def _misreading(line: str, entry: re.Match[str] | None, quoted: bool) -> str | None:
    """Say why a line cannot be read, or could be read in two ways, where the cause can be told."""
    columns = _COLUMN.findall(line)
    numbers = [bool(_NUMBER.fullmatch(column)) for column in columns]
    if thousands := _THOUSANDS.search(line[-8:]):
        other = "two columns" if "," in thousands[0] else "a fraction"
        return f"{thousands[0]} may be thousands or {other}; write one number, such as 1024 or 1.5"
    if numbers == [True, False]:
        return "its columns are swapped; put the host first"
    if not entry:
        cells = line.split(next((mark for mark in "\t;|," if mark in line), None))
        return (
            "it has more than two columns; keep only those two"
            if min(len(cells), len(columns)) > 2 and any(numbers)
            else None
        )
    if len(columns) > 2 and not quoted and "," in line[entry.end(1) : entry.start(2)]:
        return "it has more than two columns; keep only those two, and put a list of hosts in quotes"
    words = [column for column in columns[1:-1] if column.rstrip(".").isalpha()]
    if words and (any(map(str.isdigit, columns[0])) or words[-1].rstrip(".").lower() in _HEDGES):
        return f"{words[-1][:40]!r} may be no host; remove it, or give it a line of its own"
    return None
