"""Ended jobs for a bug report: a table of only the columns that mosaic reads, whatever form they came in."""

from collections.abc import Sequence
from pathlib import PurePath

from msgspec.structs import astuple, replace

from mosaic.collector import Document, Rename
from mosaic.units import printable

from .._scrub import Names
from .columns import FIELDS, SPELLINGS, Row
from .parse import Log, rows
from .times import moment

_SEPARATOR = "\x1f"


def scrub(documents: Sequence[Document], rename: Rename | None) -> list[Document]:
    """Return the same records without command lines, paths and comments, and renamed if `rename` is given."""
    names = Names(rename)
    logs, outputs = Log.split(documents)
    fetched = logs[0] if len(logs) == 1 and logs[0].cursor else None
    tables = (_table(document, names, fetched) for document in outputs if document.data)
    scrubbed = [table for table in tables if table.data]
    for log in logs:
        longest = {names.labels(partition): limit for partition, limit in log.longest.items()}
        scrubbed.append(replace(log, longest=longest, cursor=None, more=False).document("slurm", ended=True))
    return scrubbed


def _table(document: Document, names: Names, fetched: Log | None) -> Document:
    """The records that came unasked are left out here, so that the table can be read among any others."""
    kept, wanted = [], True
    for row in filter(None, rows(document)):
        if row.user and fetched:
            wanted = fetched.since <= (moment(row.end) or 0) <= fetched.until
        if wanted:
            kept.append(_renamed(row, names))
    if not kept:
        return Document(document.name, b"")
    columns = [
        (spelling.split()[0], *cells)
        for field, spelling, *cells in zip(FIELDS, SPELLINGS, *map(astuple, kept), strict=True)
        if any(cells) or field in ("user", "state", "start", "end", "cpus")
    ]
    lines = (_SEPARATOR.join(cells) + "\n" for cells in zip(*columns, strict=True))
    return Document(f"{PurePath(document.name.removesuffix('.gz')).stem}.txt", "".join(lines).encode())


def _renamed(row: Row, names: Names) -> Row:
    """A step's name is its command's. Of uids, only root's and the owner's mean something."""
    name = printable(names.of("job", row.name)) if row.user else ""
    if not names.renaming:
        return replace(row, name=name)
    state, by, uid = row.state.partition(" by ")
    return replace(
        row,
        name=name,
        user=names.of("user", row.user),
        uid=row.uid if row.uid in ("", "0") else "1",
        state=state + by + (uid if uid in ("", "0") else "1" if uid == row.uid else "2"),
        account=names.of("group", row.account),
        partition=names.labels(row.partition),
        cluster=names.labels(row.cluster),
        nodes=row.nodes if row.nodes.startswith("None") else names.hostlist(row.nodes),
    )
