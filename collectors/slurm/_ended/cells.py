"""Finding the columns in a record whose values hold the separator or a line break, as sacct escapes nothing.

Most columns can only look one way, so they fix where the free text between them begins and ends.
"""

import csv
import re
from collections.abc import Sequence

from .columns import Header

ID = re.compile(r"\d{1,10}(?:[_+]\d{1,10}|_\[[\d,:%.-]*\]?)?(?:\.[\w+-]{1,30})?")

_FREE_TEXT = re.compile(r"jobname|submitline|\w*comment|constraints|extra|container|std(?:in|out|err)|wckey|workdir")
_LOOKS = {
    "jobid(?:raw)?": ID.pattern,
    "state": r"[A-Za-z_]+(?: by \d+)?",
    "(?:derived)?exitcode": r"(?:\d+:\d+)?",
    "submit|eligible|start|end": r"(?:\d{4}-\d\d-\d\d[T ][\d:.+Z-]+|\d{9,10}(?:\.0)?|[A-Za-z/]*)",
    "elapsed|suspended|timelimit|(?:total|user|system)cpu|cputime": r"[\d:.-]*|[A-Za-z_]+",
    r"\w+raw|[gu]id|(?:alloc|req|n)(?:cpus|nodes)|ntasks|priority|\w+task|associd|dbindex": r"[\d.KM-]*|[A-Za-z_]+",
    r"reqmem|(?:max|ave)(?:rss|vmsize|pages|disk(?:read|write))": r"(?:[\d.]+[KMGTP]?[cn?]?)?",
    r"\w*tres\w*": r"(?:[\w/:.-]+=[^,=\s]*(?:,[\w/:.-]+=[^,=\s]*)*)?",
    "nodelist": r"(?>(?>[\w.-]|\[[\d,-]+\])++,?)*+|None assigned",
    "flags": r"[A-Za-z,]*",
    "workdir": r"(?s:/.*)?",
    "": "",
}
_ANY_LINE = re.compile(r"[^\n]*")
_LISTS = re.compile(r"jobid|state|nodelist|flags|licenses|(?:req|alloc)gres|submit|eligible|start|end")
"""Columns besides free text and TRES that may hold a comma or a space."""
_MOST_STRAY = 1000
"""Separators inside the values of one record."""


class Splitter:
    """Splits the records of one table."""

    def __init__(self, header: Header) -> None:
        self._names, self._separator, self._padded = header
        self._free = [bool(_FREE_TEXT.fullmatch(name)) for name in header.names]
        self._looks = [_look(name, free) for name, free in zip(header.names, self._free, strict=True)]
        self._lists = [header.separator in ", " and bool(_LISTS.fullmatch(name)) for name in header.names]
        self.starts_free, self.ends_free = self._free[0], self._free[-1]
        self.may_be_quoted = len(header.separator) == 1
        self._given: list[str] = []
        self._reader = csv.reader(
            iter(self._given.pop, None), delimiter=header.separator[0], strict=True, skipinitialspace=header.padded
        )

    def opens(self, line: str) -> bool:
        """Whether a record could begin with this line."""
        first, separator, _ = line.partition(self._separator)
        return self.starts_free or bool(separator and self._looks[0].fullmatch(first.strip(' "')))

    def split(self, record: str) -> list[str] | None:
        """Return a cell for each column, or None if the text is no whole record."""
        if '"' in record and (cells := self.split_quoted(record)):
            return cells
        pieces = record.split(self._separator)
        if not 0 <= len(pieces) - len(self._names) <= _MOST_STRAY:
            return None
        pieces = [piece.strip(" ") for piece in pieces] if self._padded else pieces
        return self._fitted(pieces, 0, 0, set(), "None" in record)

    def unquoted(self, record: str) -> list[str]:
        """Return the cells of a record that a spreadsheet or a CSV library wrote; none if it is not of that kind."""
        self._given.append(record)
        try:
            return next(self._reader)
        except (csv.Error, IndexError):  # The reader asks for more where a quote is left open.
            return []

    def split_quoted(self, record: str) -> list[str] | None:
        """Do as `split` does, for CSV only."""
        cells = self.unquoted(record) if self.may_be_quoted else []
        fits = len(cells) == len(self._names) and all(map(re.Pattern.fullmatch, self._looks, cells))
        return cells if fits else None

    def _fitted(
        self, pieces: list[str], column: int, at: int, failed: set[tuple[int, int]], unstarted: bool
    ) -> list[str] | None:
        """Return the cells from this column on, made of the pieces from `at` on."""
        if column == len(self._names):
            return [] if at == len(pieces) else None
        for end in self._ends(pieces, column, at, unstarted):
            if (column, end) in failed:
                if self._free[column]:
                    break
                continue
            if self._looks[column].fullmatch(cell := self._separator.join(pieces[at:end])):
                if (rest := self._fitted(pieces, column + 1, end, failed, unstarted)) is not None:
                    return [cell, *rest]
                failed.add((column, end))
        return None

    def _ends(self, pieces: list[str], column: int, at: int, unstarted: bool) -> Sequence[int]:
        """Return where a cell that begins at a piece may end, the likeliest first."""
        name, last = self._names[column], len(pieces) - (len(self._names) - column - 1)
        if self._free[column]:
            return range(at + 1, last + 1)
        if self._separator == "," and "tres" in name:
            ends = range(min(_end_of_tres(pieces, at), last), at, -1)
            # sacct sorts them by name, except in old releases.
            return sorted(ends, key=lambda end: pieces[at:end] != sorted(pieces[at:end]))
        # Only a job that never started can name several partitions.
        if self._lists[column] or (name == "partition" and unstarted and self._separator == ","):
            return range(at + 1, last + 1)
        return range(at + 1, at + 2)


def _look(name: str, free: bool) -> re.Pattern[str]:
    look = next((look for names, look in _LOOKS.items() if re.fullmatch(names, name)), None)
    return re.compile(look) if look is not None else re.compile(".*", re.DOTALL) if free else _ANY_LINE


def _end_of_tres(pieces: list[str], at: int) -> int:
    """A resource that comes again belongs to the next column."""
    seen: set[str] = set()
    for piece in pieces[at:]:
        name, equals, _ = piece.partition("=")
        if not equals or name in seen:
            break
        seen.add(name)
    return at + max(len(seen), 1)
