"""The ledger's speed and size, on simulated jobs: importing beside slurm2sql, and a year of 50 million."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks import commands, sacct
from benchmarks.costs import Costs, cost, peak_memory, spread
from mosaic._ledger import SourceLedger
from mosaic._ledger.database import COLUMNS, PARQUET, connected, literal, scan
from mosaic._ledger.folder import DAY
from mosaic._ledger.periods import Period, local
from tests.support.cli import COMMAND, write_config

Figure = tuple[str, str, float, float | None]
"""Its name, its text, its value, and the most that the target allows."""

_CORES = 1_000_000
_INTERVAL = 300

# 2,000 users, of whom a few run most jobs, in arrays of 50. Times, use and nodes are random, which compresses worst.
_DAY = """
    WITH drawn AS (
        SELECT {first} + n AS number, number // 50 AS "array",
            (2000 * pow(hash("array") % 1000 / 1000, 3))::INT AS owner,
            {day} * 86400 + n * {seconds} // {jobs} AS ended, (1 << hash("array", 1) % 6)::DOUBLE AS cores,
            (20 * pow(4000, hash("array", 2) % 1000 / 1000) * (0.7 + 0.6 * draw(number, 1)))::BIGINT AS wall_seconds,
            ended - wall_seconds AS started,
            started - pow(20000, draw(number, 2))::BIGINT AS submitted, draw(number, 3) AS luck
        FROM range({jobs}) t(n)
    )
    SELECT 'pool' AS source, number::VARCHAR AS id, "array" * 50 || '_' || number % 50 AS alias,
        'user' || owner AS "user",
        'group' || owner % 120 AS "group", 'queue' || owner % 5 AS queue,
        'work-' || owner || '-' || "array" % 7 AS name,
        ("array" * 50)::VARCHAR AS batch,
        CASE WHEN luck < 0.85 THEN 'completed' WHEN luck < 0.93 THEN 'failed' WHEN luck < 0.96 THEN 'cancelled'
            WHEN luck < 0.98 THEN 'timeout' WHEN luck < 0.995 THEN 'out_of_memory' ELSE 'preempted' END AS outcome,
        (outcome = 'failed')::INT AS exit_code, NULL AS signal, '' AS reason,
        CASE WHEN outcome = 'preempted' THEN 'maybe' ELSE 'no' END AS resumes, 1 AS count, 1 AS attempts,
        submitted, submitted AS eligible, started, NULL AS stopped, ended,
        ['s' || (2500 * draw(number, 4))::INT] AS nodes,
        cores, (owner % 20 = 0)::INT AS gpus, cores * 4 * 1024 ** 3 AS memory, 172800 AS time_limit, wall_seconds,
        cores * wall_seconds AS core_seconds, round(core_seconds * draw(number, 5), 3) AS cpu_seconds,
        (memory * 0.4 * draw(number, 6) / 1024)::BIGINT * 1024 AS memory_peak, NULL AS gpu_use,
        '[[["cores",' || cores || ',"task",1,"--cpus-per-task"]],' || cores || ',' || memory::BIGINT || ']' AS request,
        NULL AS caveats, true AS final, ended AS job_ended
    FROM drawn
"""


def importing(folder: Path, jobs: int) -> Iterator[Figure]:
    """Import the same saved sacct output with mosaic and with slurm2sql, and check that both got all of it."""
    folder.mkdir(parents=True, exist_ok=True)
    held = sacct.write(saved := folder / "sacct.csv", jobs, time.time())
    config, runs = write_config(folder, {"kind": "slurm", "name": "pool"}), []
    for _ in range(commands.REPEATS):
        shutil.rmtree(folder / "state", ignore_errors=True)
        runs.append(_timed(*COMMAND, "import", saved, "-c", config))
    (database := folder / "peer.sqlite").unlink(missing_ok=True)
    peer = _timed(Path(sys.executable).with_name("slurm2sql"), database, "--csv-input", saved)
    with connected("check the import") as ledger, closing(sqlite3.connect(database)) as other:
        files = scan([*SourceLedger(folder / "state", "pool").days().values()])
        found = ledger.execute(f"SELECT count(*), sum(core_seconds) FROM {files}").fetchone()
        peer_found = other.execute("SELECT count(*), sum(CPUTime) FROM slurm WHERE JobStep IS NULL").fetchone()
    if not found == peer_found == (jobs, held):
        sys.exit(f"of {jobs} jobs and {held} core-seconds, mosaic has {found} and slurm2sql {peer_found}")
    for name, ours, theirs in zip(("import", "  CPU time"), zip(*runs, strict=True), peer, strict=True):
        yield name, f"{spread(ours)}; slurm2sql {theirs:.1f} s, {theirs / median(ours):.1f} x", median(ours), theirs / 5
    size = _bytes(folder) / jobs
    yield "  on disk", f"{size:.0f} bytes a job; slurm2sql {database.stat().st_size / jobs:.0f}", size, 60


def a_year(folder: Path, jobs: int) -> Iterator[Figure]:
    """Run a Slurm cluster of a million cores with an empty ledger, and then with a year of jobs in it."""
    (empty,) = commands.measure("slurm", _CORES, folder)
    now = time.time()

    def before(moment: int) -> None:
        if not moment:
            commands.apart(fill, empty.folder / "state", jobs, now)
        sacct.write(folder / "now/ended.csv", jobs * _INTERVAL // (365 * DAY), now + moment)

    try:
        (full,) = commands.measure("slurm", _CORES, folder, before=before)
    finally:
        for file in folder.glob("output/*/ended.csv"):
            file.unlink()
    size = _bytes(full.folder) / jobs
    yield "on disk", f"{size:.0f} bytes a job", size, 60
    month = f"{local(Period.month_of(now).since - 1):%Y-%m}"
    for name, words, most in (
        ("a month's report", ["report", "--month", month], 2),
        ("one id", ["show", jobs // 3], 1),
    ):
        command = commands.TODAY.command(*words, "-c", full.folder / "mosaic.toml")
        costs = Costs([cost(command) for _ in range(5)], peak_memory(command))
        yield name, str(costs), costs.seconds, most
        yield "  peak memory", f"{costs.memory / 1e6:,.0f} MB", costs.memory, 1e9
    old, new = (runs.collect.seconds + runs.render.seconds for runs in (empty, full))
    yield "collect and render", f"{new:.2f} s against {old:.2f} s, {new / old - 1:+.0%}", new, 1.2 * old
    for name, before_it, costs in (("collect", empty.collect, full.collect), ("render", empty.render, full.render)):
        yield f"  {name}", f"{costs} against {before_it}: {costs.stages}", 0, None


def fill(state: Path, jobs: int, now: float) -> None:
    """Write a year of jobs straight into the files of the source `pool`."""
    ledger, today, a_day = SourceLedger(state, "pool"), int(now // DAY), jobs // 365
    columns = ", ".join(f'"{name}"::{kind} AS "{name}"' for name, kind in COLUMNS.items())
    with ledger.changing() as status, connected("fill the ledger") as database:
        database.execute("CREATE MACRO draw(job, what) AS hash(job * 16 + what) % 1000003 / 1000003")
        status.since = (today - 365) * DAY
        for number, day in enumerate(range(today - 365, today + 1)):
            seconds = min(DAY, int(now - day * DAY))
            rows = _DAY.format(first=number * a_day, day=day, jobs=a_day * seconds // DAY, seconds=seconds)
            database.execute(f"COPY (SELECT {columns} FROM ({rows})) TO {literal(str(ledger.path(day)))} ({PARQUET})")


def _bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("state/ledger-*/*/*.parquet"))


def _timed(*command: str | Path) -> tuple[float, float]:
    """Run a program, and return its wall time and CPU time."""
    before = os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return after.elapsed - before.elapsed, cpu
