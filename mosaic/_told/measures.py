"""The figures that show whether a habit has changed, from the ledger's jobs before and since a telling."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct

from mosaic import __version__
from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY, version
from mosaic._told.record import Measure
from mosaic.analysis._people import People
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.findings._likes import caveat
from mosaic.findings._sizing import NO_LIMIT
from mosaic.store._records import read_record, write_record

BEFORE = 28 * DAY
_KEPT = "told-figures.json"
_LARGE = 4 << 20
"""From so many bytes of the ledger, the figures are worked out only once an hour."""
_QUESTIONS = '[{"n": "INTEGER", "full_user": "VARCHAR", "told": "DOUBLE", "measure": "VARCHAR"}]'


class _Rule(NamedTuple):
    label: str
    counts: str
    """The SQL for whether an attempt counts; the figure is the sum of `part` over that of `whole`."""
    part: str
    whole: str


_CPU_KNOWN = f"cpu_seconds IS NOT NULL AND NOT {caveat('cpu')}"
MEASURES: dict[Measure, _Rule] = {
    "cpu": _Rule("CPU efficiency", f"{_CPU_KNOWN} AND gpus = 0", "cpu_seconds", "core_seconds"),
    "gpu": _Rule("GPU use", f"gpu_use IS NOT NULL AND NOT {caveat('gpu')}", "gpu_use * gpu_seconds", "gpu_seconds"),
    "memory": _Rule(
        "use of the memory asked for",
        f"memory_peak > 0 AND NOT {caveat('memory')}",
        "least(memory_peak, memory)::DOUBLE * wall_seconds",
        "memory::DOUBLE * wall_seconds",
    ),
    "cores": _Rule(
        "share of CPU time within the request", _CPU_KNOWN, "least(cpu_seconds, core_seconds)", "cpu_seconds"
    ),
    "completion": _Rule(
        "share of jobs that completed",
        "final AND outcome IN ('completed', 'failed', 'timeout', 'out_of_memory')",
        "if(outcome = 'completed', count, 0)",
        "count",
    ),
    "length": _Rule("share of jobs that were not brief", "final", "if(wall_seconds >= $brief, count, 0)", "count"),
    "time": _Rule(
        "use of the time limit",
        f"outcome IN ('completed', 'timeout') AND time_limit < {NO_LIMIT}",
        "least(wall_seconds, time_limit)",
        "time_limit",
    ),
}
"""Each is a ratio, and higher is better."""


class Question(NamedTuple):
    """Asks for one person's figure around one moment."""

    user: str
    """`Person.key`."""
    told: float
    measure: Measure


class Sums(NamedTuple):
    jobs: int = 0
    part: float = 0
    whole: float = 0


class _Kept(Struct):
    stamp: str
    answers: list[tuple[Sums, Sums]]
    format: int = 1


def before_and_since(
    config: Config, people: People, questions: Sequence[Question], now: float, keep: bool
) -> list[tuple[Sums, Sums]]:
    """Answer each question. With `keep`, a large ledger's answers are stored for the hour. Raises StoreError.

    A job is "since" only if it was submitted after the telling, as the others could not follow it.
    """
    start = min(each.told for each in questions) - BEFORE if questions else now
    if not questions or not config.ledger.enabled or not Ledger(config).files(start):
        return [(Sums(), Sums())] * len(questions)
    stamp, path = _stamp(config, questions, start, now), config.state / _KEPT
    with suppress(StoreError):
        if stamp and (kept := read_record(path, _Kept)) and kept.stamp == stamp:
            return kept.answers
    answers = _query(config, people, questions, start)
    if keep and stamp:
        with suppress(StoreError):
            write_record(path, _Kept(stamp, answers))
    return answers


def _query(config: Config, people: People, questions: Sequence[Question], start: float) -> list[tuple[Sums, Sums]]:
    rules = {each.measure: MEASURES[each.measure] for each in questions}
    counts, part, whole = (
        f"CASE measure {' '.join(f'WHEN {name!r} THEN {getattr(rule, field)}' for name, rule in rules.items())} END"
        for field in ("counts", "part", "whole")
    )
    with Ledger(config).reading(start) as database:
        names: dict[str, list[str]] = {}
        for (name,) in database.execute("SELECT DISTINCT full_user FROM attempts").fetchall():
            names.setdefault(people.of(name).key, []).append(name)
        asked = [
            {"n": n, "full_user": name, "told": each.told, "measure": each.measure}
            for n, each in enumerate(questions)
            for name in names.get(each.user, ())
        ]
        query = f"CREATE TABLE questions AS SELECT unnest(from_json(?, '{_QUESTIONS}'), recursive := true)"
        database.execute(query, [msgspec.json.encode(asked).decode()])
        query = f"""
            SELECT n, coalesce(submitted, started) >= told, sum(if(final, count, 0)), sum({part}), sum({whole})
            FROM attempts JOIN questions USING (full_user)
            WHERE if(started IS NOT NULL AND ended >= told - {BEFORE} AND {counts}, {whole} > 0, false)
            GROUP BY ALL
        """
        rows = database.execute(query.replace("$brief", f"{config.findings.brief:f}")).fetchall()
    sums = {(n, since): Sums(*figures) for n, since, *figures in rows}
    return [(sums.get((n, False), Sums()), sums.get((n, True), Sums())) for n in range(len(questions))]


def _stamp(config: Config, questions: Sequence[Question], start: float, now: float) -> str | None:
    """Return a text that changes with the hour, the questions and an import; None if the ledger is small."""
    ledger = Ledger(config)
    with suppress(OSError):
        if sum(file.stat().st_size for file in ledger.files(start)) >= _LARGE:
            settled = list(map(version, ledger.files(start, now - 2 * DAY)))
            facts = __version__, questions, config.findings.brief, config.strip_domains, now // 3600, settled
            return hashlib.sha256(repr(facts).encode()).hexdigest()
    return None
