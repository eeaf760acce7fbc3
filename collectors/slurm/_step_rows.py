"""The output of sstat and sacct, cut into tables."""

import io
import re
from collections.abc import Iterator

from mosaic.collector import Document
from mosaic.errors import SourceError

from ._columns import ROWS, Table

LACKING = "(cut short)"
"""Stands in the last column of a row that ends before it."""
_HEADER = re.compile(r"(?=.*\bJobID)\w+([|\t,;])[\w|\t,;]*", re.IGNORECASE)
_STEP_ID = re.compile(r"\d{1,10}+(?:[_+]\d{1,10}+)?(?:\.[\w+]{1,20}+)?")
_IDS = ("jobidraw", "jobid")
_SSTAT, _SACCT = ["jobid", "tresusageintot"], ["jobid", "state", "totalcpu"]
"""The columns of output that has no header."""


def tables(document: Document) -> Iterator[Table | str]:
    """Yield the rows, in order and many at a time, and each line that is not a row.

    Raises SourceError if the last row is cut off.
    """
    header: list[str] = []
    separator, key = "|", 0
    columns: list[str] = []
    rows: list[list[str]] = []
    for line in io.TextIOWrapper(io.BytesIO(document.data), "utf-8", newline="\n"):
        text = line.replace('"', "").strip(" \n")
        names = header or (_SSTAT if "cpu=" in text else _SACCT)
        cells = text.split(separator, len(names) - 1)
        if len(cells) == len(names) > 1 and _STEP_ID.fullmatch(cells[key]):
            cells[-1] = cells[-1].rstrip(separator)
        elif 1 < len(cells) < len(names) and _has_id(names, cells):
            names, cells = [*names[: len(cells)], names[-1]], [*cells, LACKING]
        else:
            if found := _HEADER.fullmatch(text):
                # Each call of a sweep prints its header, which must not end the table.
                named = text.lower().rstrip(found[1]).split(found[1])
                separator, header = found[1], columns if named == columns else named
                key = next((header.index(name) for name in _IDS if name in header), 0)
            yield text
            continue
        if line[-1] != "\n" and _is_cut_off(names, cells, document):
            raise SourceError(f"{document.name} is cut off in its last line; save it again")
        if names is not columns or len(rows) == ROWS:
            yield from _table(columns, rows)
            columns, rows = names, []
        rows.append(cells)
    yield from _table(columns, rows)


def _table(names: list[str], rows: list[list[str]]) -> Iterator[Table]:
    if rows and any(name in names for name in _IDS):
        yield Table(dict(zip(names, zip(*rows, strict=True), strict=True)), len(rows))


def _has_id(names: list[str], cells: list[str]) -> bool:
    return any(name in _IDS and _STEP_ID.fullmatch(cell) for name, cell in zip(names, cells, strict=False))


def _is_cut_off(names: list[str], cells: list[str], document: Document) -> bool:
    usage = cells[names.index("tresusageintot")] if "tresusageintot" in names else ""
    return cells[-1] is LACKING or bool(usage and "vmem=" not in usage and b"vmem=" in document.head)


def ids(table: Table) -> list[tuple[str, str, str]]:
    """Return each row's job, a dot and its step. The last two are empty in a job's own row."""
    return [(raw or plain).partition(".") for raw, plain in zip(table["jobidraw"], table["jobid"], strict=True)]
