"""Finding ids and users in the whole ledger.

Each search is one equality where it can be, which DuckDB answers from the files' statistics and Bloom filters.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mosaic._ledger.database import connected, literal, scan
from mosaic._ledger.queries import Ledger

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MOST = 10_000


class Hit(NamedTuple):
    """The last attempt of a job, or one of a job that has not ended."""

    source: str
    id: str
    ended: int
    alias: str
    batch: str
    user: str
    outcome: str
    submitted: int
    final: bool


class Search:
    """Searches of what ended before some moment, each of which returns the newest hits, newest first."""

    def __init__(self, database: "DuckDBPyConnection", ledger: Ledger, source: str | None, until: float) -> None:
        self._database, self._ledger, self._files = database, ledger, ledger.files(until=until)
        self._within = f"ended < {min(until, 1 << 62)}" + (f" AND source = {literal(source)}" if source else "")

    def equal(self, column: str, value: str, since: float = -inf) -> list[Hit]:
        """Find by `id`, `alias` or `batch`."""
        files = sorted(set(self._files) & set(self._ledger.files(since))) if since > -inf else self._files
        return self._hits(files, f"{column} = {literal(value)}")

    def in_batch(self, batch: str, alias: str) -> list[Hit]:
        """Find a batch's job with this alias, and its records that stand for a range of jobs."""
        return self._hits(self._files, f"batch = {literal(batch)} AND (alias = {literal(alias)} OR '[' IN alias)")

    def with_piece(self, column: str, piece: str) -> list[Hit]:
        """Find the ids or batches that have this piece after a "#" or "/", whatever its letter case."""
        value = column if piece[:1].isdigit() and piece.replace(".", "").isdigit() else f"lower({column})"
        ends = (f"ends_with({value}, {literal(mark + piece)})" for mark in "#/")
        return self._hits(self._in_pieces, f"({' OR '.join(ends)} OR contains({value}, {literal(f'#{piece}#')}))")

    def users(self, name: str, since: float) -> list[str]:
        """Return the users, as they are shown, whom a name may mean. Before `since` it must be a whole name."""
        shown, given = self._ledger.shown_user, literal(name)
        loose = f"""lower({given}) IN (lower("user"), lower(split_part("user", '@', 1)), lower({shown}))"""
        for files, condition in ((self._ledger.files(since), loose), (self._files, f'"user" = {given}')):
            query = (
                f'SELECT DISTINCT {shown}, "user" FROM (SELECT DISTINCT "user" FROM {scan(files)} WHERE {condition})'
            )
            if rows := self._database.execute(query).fetchall():
                return sorted({row[0] for row in rows if name in row} or {row[0] for row in rows})
        return []

    @cached_property
    def _in_pieces(self) -> list[Path]:
        """The files of the sources whose ids name a place first."""
        by_source = [list(files) for _, files in groupby(self._files, lambda file: file.parent)]
        ask = "FROM (SELECT id FROM {} LIMIT 100) WHERE '#' IN id OR '/' IN id"
        placed = (files for files in by_source if self._database.execute(ask.format(scan(files[-1:]))).fetchall())
        return [file for files in placed for file in files]

    def _hits(self, files: Sequence[Path], condition: str) -> list[Hit]:
        if not files:
            return []
        rows = self._database.execute(f"""
            WITH found AS MATERIALIZED (
                SELECT source, id, ended, alias, batch, {self._ledger.shown_user}, outcome, least(submitted, ended),
                    final, job_ended
                FROM {scan(files)} WHERE {condition} AND {self._within}
            )
            SELECT * EXCLUDE (job_ended) FROM found WHERE final OR job_ended IS NULL
            ORDER BY ended DESC, source, id LIMIT {_MOST}
        """).fetchall()
        return list(map(Hit._make, rows))


@contextmanager
def searching(ledger: Ledger, source: str | None = None, until: float = inf) -> Iterator[Search]:
    """Open the ledger for a few searches. Raises StoreError."""
    with connected("search the ledger") as database:
        yield Search(database, ledger, source, until)
