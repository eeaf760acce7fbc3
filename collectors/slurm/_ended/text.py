"""Rows from sacct's text: tables with a separator or of fixed width, among banners and prompts."""

import io
import re
from collections.abc import Generator, Iterator
from itertools import chain, islice

from mosaic.collector import Document
from mosaic.errors import SourceError

from .cells import ID, Splitter
from .columns import SAVE, Header, Row, header_of

_RULE = re.compile(r" *-+(?: +-+)+ *")
_NOT_A_VALUE = re.compile(r"\s*|sacct: .*|\S*(?: \S+\])?[$#>](?: .*)?|(?:Connection to|Script done|logout|exit).*")
"""What a terminal shows between tables."""
_UNGUESSABLE = 8
"""The length of a separator that no job's name holds. Such a table has one header, so that no name can pose as one."""
_STARTS_TRIED = 3
_LONGEST_RECORD = 2000
"""In lines. SubmitLine holds the script of `--wrap`."""

_Rows = Generator[Row | None, None, tuple[str, ...]]
"""Yields None for a malformed record, and returns the lines of the next table that it has read."""


def headers(head: bytes) -> Iterator[Header]:
    """Yield the headers in the beginning of a file."""
    return filter(None, map(header_of, head.decode(errors="replace").split("\n")))


def rows(document: Document) -> Iterator[Row | None]:
    """Yield the rows of every table that has the needed columns, and None for each malformed record.

    Raises SourceError if there is no such table.
    """
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(document.data), "utf-8", "replace", newline="\n")
    ahead: tuple[str, ...] = ()
    lacks: list[list[str]] = []
    while line := (ahead[0] if ahead else next(lines, "")):
        ahead = ()
        if not (header := header_of(line.rstrip("\n"))):
            continue
        lacks.append(header.missing())
        if lacks[-1]:
            continue
        second = next(lines, "")
        if header.separator == " " and _RULE.fullmatch(second.rstrip("\n")):
            ahead = yield from _of_fixed_width(line, second, lines)
        else:
            ahead = yield from _Separated(header).rows(chain([second], lines))
    if not lacks:
        raise SourceError(f"{document.name} has no line that names sacct's columns, such as JobID; save {SAVE}")
    if missing := min(lacks, key=len):
        columns = f"column{'s' * (len(missing) > 1)} {', '.join(missing)}"
        raise SourceError(f"{document.name} lacks the {columns}; save {SAVE}")


class _Separated:
    """A table with a separator. A record is held back until it is clear that the lines after it are not its own."""

    def __init__(self, header: Header) -> None:
        self._header, self._splitter = header, Splitter(header)
        self._loose: list[str] = []
        """The lines since the last whole record."""

    def rows(self, lines: Iterator[str]) -> _Rows:
        (names, separator, padded), splitter, loose = self._header, self._splitter, self._loose
        width, pick, is_id = len(names), self._header.picker(), ID.fullmatch
        id_at = names.index("jobidraw" if "jobidraw" in names else "jobid")
        quote = '"' if splitter.may_be_quoted else "\n"
        held: list[str] | None = None
        held_text, ahead = "", ""
        for line in lines:
            text = line.removesuffix("\n")
            cells: list[str] | None = splitter.unquoted(text) if quote in text else text.split(separator)
            whole = cells and len(cells) == width and (cells[id_at].isdecimal() or is_id(cells[id_at]))
            if not whole or padded or (loose and quote in text):
                if len(separator) < _UNGUESSABLE and header_of(text):
                    ahead = line
                    break
                text, cells = self._completed(text)
                if not cells:
                    continue
            if loose:
                held, malformed = self._settled(held, held_text, cells)
                yield from [None] * malformed
            if held:
                held.append("")
                yield Row(*pick(held))
            held, held_text = cells, text
        held, malformed = self._settled(held, held_text, None)
        yield from [None] * malformed
        if held:
            yield Row(*pick([*held, ""]))
        return (ahead,) if ahead else ()

    def _completed(self, line: str) -> tuple[str, list[str] | None]:
        """Return the record that ends with this line and its cells. If none does, the line is kept as loose."""
        loose, splitter = self._loose, self._splitter
        separator, earlier = self._header.separator, range(len(loose))[: -_LONGEST_RECORD - 1 : -1]
        open_quotes = (at for at in earlier if '"' in line and loose[at].count('"') % 2)
        openings = (at for at in earlier if separator in loose[at] and splitter.opens(loose[at]))
        loose.append(line)
        for start in islice(open_quotes, 1):
            if cells := splitter.split_quoted(record := "\n".join(loose[start:])):
                del loose[start:]
                return record, cells
        for start in chain([len(loose) - 1], islice(openings, _STARTS_TRIED * (separator in line))):
            if cells := splitter.split(record := "\n".join(loose[start:])):
                del loose[start:]
                return record, cells
        return line, None

    def _settled(self, held: list[str] | None, text: str, following: list[str] | None) -> tuple[list[str] | None, int]:
        """Give the loose lines to the record before or after them. Return the former's cells, and how many are lost."""
        (names, separator, _), splitter = self._header, self._splitter
        lines = [line for line in self._loose if not _NOT_A_VALUE.fullmatch(line) and line.strip(separator + '" ')]
        self._loose.clear()
        broken = sum(splitter.opens(line) and line.count(separator) >= min(len(names) // 2, 3) for line in lines)
        if lines and not broken:
            if held and (cells := splitter.split("\n".join([text, *lines]))):
                return cells, 0
            if following and splitter.starts_free:
                following[0] = "\n".join([*lines, following[0]])
                return held, 0
        return held, broken or any(separator in line and splitter.opens(line) for line in lines)


def _of_fixed_width(names: str, rule: str, lines: Iterator[str]) -> _Rows:
    """The rule of dashes shows the columns. Their widths are in bytes."""
    spans = [slice(*dashes.span()) for dashes in re.finditer("-+", rule)]
    header = Header([names[span].strip().lower() for span in spans], " ")
    pick, width = header.picker(), spans[-1].stop
    record = b""
    for line in chain(lines, [""]):
        data = line.encode()
        # A name's line break makes two short lines, which together are as long as any other.
        if record and line and len(record) + len(data.rstrip(b"\n")) <= width + 1:
            record += data
            continue
        row = Row(*pick([*(record[span].decode(errors="replace").strip() for span in spans), ""]))
        if ID.match(row.label or row.raw) and all(record[span.stop : span.stop + 1] in b" \n" for span in spans):
            yield row
        elif record.lstrip()[:1].isdigit():
            yield None
        if header_of(line):
            return (line,)
        record = data if data.strip() else b""
    return ()
