"""Adding attempts to a source's ledger, so that each is there once and knows its job.

Adding the same attempts again changes nothing. So a run that is killed between two files is mended by the next, whose
cursor has not moved.
"""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec import structs

from mosaic._ledger.database import COLUMNS, GIVEN, PARQUET, connected, literal, scan
from mosaic._ledger.folder import DAY, SourceLedger
from mosaic.collector import OUTCOMES, Attempt
from mosaic.files import write_atomic

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_REQUEUE_SECONDS = 60
"""An id that is submitted again later than this after an attempt's end belongs to another job."""
_LAST_MOMENT = 4_000_000_000
_LONGEST_TEXT = 1000
_NAMES = ", ".join(f'"{name}"' for name in GIVEN)
_DETAILS = ("nullif(alias, '')", "nullif(name, '')", "submitted", "eligible", "memory_peak", "time_limit", "request")

# Of two records of an attempt, the one that ends later wins: a requeue rewrites an ended record. Then the fuller one,
# so that a sparse import spoils nothing, and then the newer.
_BEST = f"""
    ORDER BY ended DESC, cpu_seconds IS NULL, {" + ".join(f"({each} IS NULL)::INTEGER" for each in _DETAILS)},
        fresh DESC, cpu_seconds DESC, hash({_NAMES})
"""
_MERGED = f"""
    WITH together AS (
        SELECT rowid AS row, id, alias, name, resumes, submitted, eligible, started, ended, cpu_seconds,
            row_number() OVER ({_BEST}) AS rank, coalesce(started, -ended) AS moment
        FROM candidates
    ), by_alias AS (
        FROM together QUALIFY rank = min(rank) OVER (PARTITION BY coalesce(nullif(alias, ''), id), moment)
    ), once AS (
        FROM by_alias QUALIFY rank = min(rank) OVER (PARTITION BY id, moment)
    ), linked AS (
        SELECT row, id, started, ended, CASE
            WHEN resumes = 'no' THEN true
            WHEN lead(ended) OVER attempts IS NULL THEN resumes = 'maybe'
            ELSE coalesce(lead(submitted) OVER attempts > ended + {_REQUEUE_SECONDS}, false)
        END AS final
        FROM once WINDOW attempts AS (PARTITION BY id ORDER BY ended, started NULLS LAST)
    )
    SELECT row, final, min(ended) FILTER (final) OVER (
        PARTITION BY id ORDER BY ended, started NULLS LAST ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING
    ) AS job_ended
    FROM linked
"""


class Added(NamedTuple):
    """What became of the attempts that were given."""

    read: int
    new: int
    """How many more the ledger has now."""
    impossible: int
    """Left out, for lack of an id or of a possible end."""
    earliest: float | None


def add(ledger: SourceLedger, attempts: Sequence[Attempt]) -> Added:
    """Merge attempts into the files of their days. The caller is in `ledger.changing`."""
    if not attempts:
        return Added(0, 0, 0, None)
    # Numbers come as doubles, so that one which is out of range becomes unknown and spoils no other.
    kinds = {name: "DOUBLE" if kind in ("INTEGER", "BIGINT") else kind for name, kind in GIVEN.items()}
    columns = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in kinds.items())
    with tempfile.NamedTemporaryFile(prefix="mosaic-ledger-") as file:
        file.write(msgspec.json.Encoder().encode_lines(attempts))
        file.flush()
        return _merge(ledger, f"read_json({literal(file.name)}, format = 'newline_delimited', columns = {{{columns}}})")


def add_day(ledger: SourceLedger, data: bytes) -> Added:
    """Merge the file of a day from another host's ledger. The caller is in `ledger.changing`."""
    with tempfile.NamedTemporaryFile(prefix="mosaic-ledger-") as file:
        file.write(data)
        file.flush()
        return _merge(ledger, scan([Path(file.name)]))


def _merge(ledger: SourceLedger, given: str) -> Added:
    with connected(f"add to {ledger.folder}") as database:
        database.execute(f"""
            CREATE TABLE candidates AS
            SELECT {", ".join(map(_checked, GIVEN))}, NULL::BOOLEAN AS final, NULL::BIGINT AS job_ended, true AS fresh
            FROM {given}
        """)
        [(impossible,)] = database.execute("DELETE FROM candidates WHERE id = '' OR ended IS NULL").fetchall()
        [(read, earliest)] = database.execute("SELECT count(*), min(ended) FROM candidates").fetchall()
        if not read:
            return Added(0, 0, impossible, None)
        _add_stored_relatives(database, ledger)
        database.execute(f"CREATE TABLE kept AS {_MERGED}")
        _write_days(database, ledger, _changed_days(database))
        [(new,)] = database.execute(
            "SELECT (SELECT count(*) FROM kept) - count_if(NOT fresh) FROM candidates"
        ).fetchall()
        return Added(read, new, impossible, earliest)


def _checked(name: str) -> str:
    """Return the SQL for a column, with its default in place of a missing or impossible value."""
    kind, column = GIVEN[name], f'"{name}"'
    default = next(field.default for field in structs.fields(Attempt) if field.name == name)
    if name in ("request", "caveats"):
        value = column
    elif name == "outcome":
        value = f"CASE WHEN {column} IN {OUTCOMES} THEN {column} ELSE 'unknown' END"
    elif kind == "VARCHAR":
        value = f"coalesce(left({column}, {_LONGEST_TEXT}), {literal(default if isinstance(default, str) else '')})"
    elif kind == "VARCHAR[]":
        value = f"coalesce({column}, [])"
    else:
        moment = name in ("submitted", "eligible", "started", "stopped", "ended")
        least, most = (1, _LAST_MOMENT) if moment else (-(1 << 31) if name == "exit_code" else 0, 1 << 62)
        value = f"TRY_CAST(CASE WHEN {column} BETWEEN {least} AND {most} THEN {column} END AS {kind})"
        value = f"coalesce({value}, {default})" if isinstance(default, int) else value
    return f"{value}::{kind} AS {column}"


def _add_stored_relatives(database: "DuckDBPyConnection", ledger: SourceLedger) -> None:
    """Add the stored attempts that have the same ids, going back until each one's previous attempt must be in."""
    database.execute(
        "CREATE TABLE ids AS SELECT id FROM candidates UNION SELECT alias FROM candidates WHERE alias != ''"
    )
    unread = ledger.days()
    while True:
        [(first,)] = database.execute("SELECT min(least(submitted, started, ended)) FROM candidates").fetchall()
        days = [day for day in unread if (day + 1) * DAY > first - _REQUEUE_SECONDS]
        if not days:
            return
        database.execute(f"""
            INSERT INTO candidates SELECT {_NAMES}, final, job_ended, false FROM {scan([*map(unread.pop, days)])}
            WHERE id IN (FROM ids) OR alias IN (FROM ids)
        """)


def _changed_days(database: "DuckDBPyConnection") -> list[int]:
    """Return the days whose files would differ, newest first, so that a record that moves is never in neither."""
    database.execute("""
        CREATE VIEW merged AS SELECT c.* EXCLUDE (final, job_ended, fresh), k.final, k.job_ended
        FROM candidates c JOIN kept k ON c.rowid = k.row
    """)
    rows = database.execute(f"""
        SELECT DISTINCT day FROM (
            SELECT ended // {DAY} AS day, hash({_NAMES}, final, job_ended) AS content, 1 AS side FROM merged
            UNION ALL
            SELECT ended // {DAY}, hash({_NAMES}, final, job_ended), -1 FROM candidates WHERE NOT fresh
        ) GROUP BY day, content HAVING sum(side) != 0 ORDER BY day DESC
    """)
    return [day for (day,) in rows.fetchall()]


def _write_days(database: "DuckDBPyConnection", ledger: SourceLedger, days: Iterable[int]) -> None:
    for day in days:
        path = ledger.path(day)
        with tempfile.TemporaryDirectory(prefix="mosaic-ledger-") as folder:
            draft = Path(folder, path.name)
            [(count,)] = database.execute(f"""
                COPY (
                    SELECT {", ".join(f'"{name}"' for name in COLUMNS)} FROM {scan([path] if path.exists() else [])}
                    WHERE NOT (id IN (FROM ids) OR alias IN (FROM ids))
                    UNION ALL
                    SELECT {literal(ledger.name)}, * FROM merged WHERE ended // {DAY} = {day}
                    ORDER BY ended, id, started
                ) TO {literal(str(draft))} ({PARQUET})
            """).fetchall()
            if count:
                write_atomic(path, draft.read_bytes())
            else:
                path.unlink(missing_ok=True)
