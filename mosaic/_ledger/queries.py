"""Reading the ledger of all sources."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from mosaic._ledger.database import connected, literal, scan
from mosaic._ledger.folder import DAY, FOLDER, Status, day_of, days_in, read_status
from mosaic.config import Config
from mosaic.store.folder import state_error

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

LONGEST_JOB = 90 * DAY
"""A job's row leaves out the attempts that ended longer than this before the time that is read."""
_LONGEST_WAIT = 30 * DAY
"""A job that was preempted longer ago than this is not looked for in the queue."""

_JOBS = """
    CREATE VIEW jobs AS
    WITH earlier AS (
        SELECT source, id, job_ended, sum(attempts) AS attempts, min(submitted) AS submitted, min(started) AS started,
            arg_min(wait_seconds, ended) FILTER (started IS NOT NULL) AS wait_seconds,
            arg_max(nodes, ended) AS nodes, arg_max(cores, ended) AS cores,
            sum(wall_seconds) AS wall_seconds, sum(core_seconds) AS core_seconds, sum(gpu_seconds) AS gpu_seconds,
            sum(cpu_seconds) AS cpu_seconds, sum(measured_core_seconds) AS measured_core_seconds,
            max(memory_peak) AS memory_peak
        FROM earlier_attempts GROUP BY ALL
    ), summed AS (
        SELECT a.* EXCLUDE (eligible, stopped, resumes, final, job_ended) REPLACE (
                (a.attempts + coalesce(e.attempts, 0))::INTEGER AS attempts,
                least(a.submitted, e.submitted) AS submitted,
                least(a.started, e.started) AS started,
                CASE WHEN e.started IS NULL THEN a.wait_seconds ELSE e.wait_seconds END AS wait_seconds,
                CASE WHEN a.started IS NULL AND e.started IS NOT NULL THEN e.nodes ELSE a.nodes END AS nodes,
                CASE WHEN a.started IS NULL AND e.started IS NOT NULL THEN e.cores ELSE a.cores END AS cores,
                (a.wall_seconds + coalesce(e.wall_seconds, 0))::BIGINT AS wall_seconds,
                a.core_seconds + coalesce(e.core_seconds, 0) AS core_seconds,
                a.gpu_seconds + coalesce(e.gpu_seconds, 0) AS gpu_seconds,
                coalesce(a.cpu_seconds + e.cpu_seconds, a.cpu_seconds, e.cpu_seconds) AS cpu_seconds,
                a.measured_core_seconds + coalesce(e.measured_core_seconds, 0) AS measured_core_seconds,
                greatest(a.memory_peak, e.memory_peak) AS memory_peak
            ),
            a.wall_seconds AS last_wall_seconds
        FROM attempts a LEFT JOIN earlier e ON (a.source, a.id, a.ended) = (e.source, e.id, e.job_ended)
        WHERE a.final
    )
    SELECT *, cpu_seconds / nullif(measured_core_seconds, 0) AS efficiency FROM summed
"""


class Ledger:
    """Every source that has a folder in the ledger, also one that has left the config. Failures are StoreErrors."""

    def __init__(self, config: Config) -> None:
        self._root = config.state / FOLDER
        self._domains = config.strip_domains

    def files(self, since: float = -inf, until: float = inf) -> list[Path]:
        """Return the files that may hold attempts which ended in that time."""
        return [file for folder in self._folders() for file in days_in(folder, since, until).values()]

    def statuses(self) -> list[Status]:
        """Return each source's status."""
        return [status for folder in self._folders() if (status := read_status(folder))]

    @contextmanager
    def reading(
        self, since: float = -inf, until: float = inf, going_on: Iterable[tuple[str, str]] = (), counted: float = inf
    ) -> Iterator["DuckDBPyConnection"]:
        """Open a database with three views of what ended from `since` up to `until`.

        - `attempts` has the files' columns, with `user` as the pages show it, and also `full_user`, `wait_seconds`,
          `gpu_seconds` and `measured_core_seconds`, which are those whose CPU time is known.
        - `earlier_attempts` are, likewise, those that came before the last attempt of each of these jobs.
        - `jobs` has a row for each job: its last attempt, with the first start and wait, the sums of all attempts,
          `efficiency` and `last_wall_seconds`.

        `going_on` is the source and id of jobs that wait or run now. Their preempted attempts ended no job, which
        is checked for those that ended before `counted`.
        """
        first, last = max(since, 0), min(until, 1 << 62)
        with connected(f"read {self._root}") as database:
            final = self._final(database, going_on, since, min(until, counted))
            database.execute(f"""
                CREATE VIEW attempts AS {self._select(self.files(since, until), final)}
                WHERE ended >= {first} AND ended < {last}
            """)
            database.execute(f"""
                CREATE VIEW earlier_attempts AS {self._select(self.files(since - LONGEST_JOB, until), "final")}
                WHERE NOT final AND job_ended >= {first} AND job_ended < {last}
            """)
            database.execute(_JOBS)
            yield database

    @property
    def shown_user(self) -> str:
        """The SQL that turns the column `user` into the name that the pages show."""
        domain = """lower(split_part("user", '@', -1))"""
        matches = " OR ".join(f"{domain} GLOB {literal(each.lower().lstrip('@'))}" for each in self._domains)
        stripped = f"""CASE WHEN {matches} THEN regexp_replace("user", '@[^@]*$', '') ELSE "user" END"""
        return stripped if matches else '"user"'

    def _final(
        self, database: "DuckDBPyConnection", going_on: Iterable[tuple[str, str]], since: float, until: float
    ) -> str:
        """Return the SQL for `final`. `going_on` is iterated only if some job's end is in doubt."""
        if not going_on:
            return "final"
        lately = max(map(day_of, self.files()), default=0) * DAY - _LONGEST_WAIT
        query = (
            f"SELECT source, id FROM {scan(self.files(max(since, lately), until))} WHERE resumes = 'maybe' AND final"
        )
        doubtful = set(database.execute(query).fetchall())
        if not doubtful or not (pairs := doubtful.intersection(going_on)):
            return "final"
        values = ", ".join(f"({literal(source)}, {literal(job)})" for source, job in pairs)
        return f"CASE WHEN resumes = 'maybe' THEN final AND (source, id) NOT IN (VALUES {values}) ELSE final END"

    def _select(self, files: list[Path], final: str) -> str:
        return f"""
            SELECT * REPLACE ({self.shown_user} AS "user", {final} AS final), "user" AS full_user,
                CASE WHEN started >= eligible THEN started - eligible
                    WHEN started >= submitted THEN started - submitted END AS wait_seconds,
                gpus * wall_seconds AS gpu_seconds,
                CASE WHEN cpu_seconds IS NULL THEN 0 ELSE core_seconds END AS measured_core_seconds
            FROM {scan(files)}
        """

    def _folders(self) -> list[Path]:
        try:
            return sorted(folder for folder in self._root.iterdir() if folder.is_dir())
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise state_error("read", self._root, error) from None
