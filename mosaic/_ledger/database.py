"""The columns of the ledger's files, and a DuckDB that keeps to a share of the head node."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mosaic.errors import StoreError
from mosaic.units import printable

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

GIVEN = {
    **dict.fromkeys(("id", "alias", "user", "group", "queue", "name", "batch", "outcome"), "VARCHAR"),
    **dict.fromkeys(("exit_code", "signal"), "INTEGER"),
    **dict.fromkeys(("reason", "resumes"), "VARCHAR"),
    **dict.fromkeys(("count", "attempts"), "INTEGER"),
    **dict.fromkeys(("submitted", "eligible", "started", "stopped", "ended"), "BIGINT"),
    "nodes": "VARCHAR[]",
    **dict.fromkeys(("cores", "gpus"), "DOUBLE"),
    **dict.fromkeys(("memory", "time_limit", "wall_seconds"), "BIGINT"),
    **dict.fromkeys(("core_seconds", "cpu_seconds"), "DOUBLE"),
    "memory_peak": "BIGINT",
    "gpu_use": "DOUBLE",
    **dict.fromkeys(("request", "caveats"), "VARCHAR"),
}
"""The fields of `Attempt`. The last two hold JSON."""
COLUMNS = {"source": "VARCHAR", **GIVEN, "final": "BOOLEAN", "job_ended": "BIGINT"}
PARQUET = "FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2"

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "threads": 2,
    "memory_limit": "600MB",
    # What does not fit is spilt to the temporary folder, by default until its disk is nine tenths full.
    "max_temp_directory_size": "4GB",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # A day's file is replaced under the same name.
    "enable_external_file_cache": False,
}


@contextmanager
def connected(doing: str) -> Iterator["DuckDBPyConnection"]:
    """Open an empty database. A fault of a file or the machine becomes a StoreError that says what was being done."""
    import duckdb

    try:
        with (
            tempfile.TemporaryDirectory(prefix="mosaic-ledger-") as spill,
            closing(duckdb.connect(config={**_SETTINGS, "temp_directory": spill})) as database,
        ):
            database.execute("SET enable_progress_bar = false")
            yield database
    except (duckdb.ParserException, duckdb.CatalogException, duckdb.BinderException, BrokenPipeError):
        raise
    except duckdb.Error as error:
        cause = printable(str(error).partition("\n")[0])[:300]
        raise StoreError(f"cannot {doing}: {cause}; check the disk, and restore or move away a damaged file") from None
    except OSError as error:
        raise StoreError(f"cannot {doing}: {error.strerror}; check the disk and the temporary folder") from None


def scan(files: Sequence[Path]) -> str:
    """Return the SQL for a table of all the rows in these files."""
    if not files:
        return f"""(SELECT {", ".join(f'NULL::{kind} AS "{name}"' for name, kind in COLUMNS.items())} LIMIT 0)"""
    return f"read_parquet([{', '.join(literal(str(file)) for file in files)}], hive_partitioning = false)"


def literal(text: str) -> str:
    """Quote text for SQL, where a view or a file name allows no parameter."""
    return "'" + text.replace("'", "''") + "'"
