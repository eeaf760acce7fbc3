"""Each person's costliest habits: their findings, and the waste of their longer jobs that have ended."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import starmap
from typing import NamedTuple

from msgspec import structs

from mosaic._ledger import Ledger
from mosaic._told.record import Habit, Measure
from mosaic.analysis._people import Person
from mosaic.errors import StoreError
from mosaic.findings import Fold
from mosaic.findings._past import judge_long_jobs
from mosaic.findings._ranking import fold_of
from mosaic.hosts import own_id, short_id
from mosaic.report import Report
from mosaic.report._ended import WEEK, ledger_time
from mosaic.units import format_count, format_number, printable

_NAMED = 3
_MOST_FOLDS = 500
_MEASURES: dict[str, Measure] = {
    "idle_gpu": "gpu",
    "unused_memory": "memory",
    "over_request": "cores",
    **dict.fromkeys(("memory_limit", "repeated_timeouts", "repeated_memory_kills", "failed_jobs"), "completion"),
    "job_flood": "length",
    "long_time_limit": "time",
}
"""By the kind of finding. For the others it is CPU efficiency."""


class Waste(NamedTuple):
    """All that one person could change."""

    person: Person
    full_name: str
    """One of the names that the schedulers have for them."""
    habits: list[Habit]
    """Costliest first."""

    @property
    def cost(self) -> float:
        return sum(habit.cost for habit in self.habits)


def find_waste(report: Report, left_out: Collection[str] = ()) -> list[Waste]:
    """Return everybody who has a habit, costliest first, without the sources `left_out`. Raises StoreError."""
    cluster, findings = report.cluster, report.findings
    if findings.ledger_error:
        raise StoreError(findings.ledger_error)
    names = {*cluster.job.full_user.names, *(fold.full_user or "" for fold in findings.habits)}
    people = sorted(set(map(report.people.of, names)))
    folds = [fold for person in people for fold in report.findings_of(person, _MOST_FOLDS).folds]
    folds += map(fold_of, judge_long_jobs(cluster))
    folds = [fold for fold in folds if fold.full_user and fold.source not in left_out]
    aliases = _aliases(report, folds)
    of_person: dict[Person, list[Fold]] = defaultdict(list)
    for fold in sorted(folds, key=lambda fold: -fold.cost):
        of_person[report.people.of(fold.full_user or "")].append(fold)
    found = [
        Waste(person, own[0].full_user or "", _joined(_habit(report, fold, aliases) for fold in own))
        for person, own in of_person.items()
    ]
    return sorted(found, key=lambda each: (-each.cost, each.person))


def _aliases(report: Report, folds: Sequence[Fold]) -> dict[tuple[str, str], str]:
    """Return what their owners call the ended jobs that are named, where that is not their id."""
    if not (ids := sorted({job for fold in folds for job in fold.examples[:_NAMED]})):
        return {}
    with Ledger(report.cluster.config).reading(ledger_time(report.cluster) - WEEK) as database:
        query = "SELECT (source, id), alias FROM attempts WHERE alias != '' AND id IN (SELECT unnest(?))"
        return dict(database.execute(query, [ids]).fetchall())


def _habit(report: Report, fold: Fold, aliases: dict[tuple[str, str], str]) -> Habit:
    if fold.ended:
        named = [(job, aliases.get((fold.source, job))) for job in fold.examples[:_NAMED]]
    else:
        named = [(job.id, job.alias) for job in map(report.cluster.jobs.__getitem__, fold.jobs[:_NAMED])]
    ids = list(starmap(own_id, named))
    # An HTCondor id means something only on the host that the job was submitted from.
    hosts = ", ".join(sorted({short_id(job).rpartition("#")[0] for job, _ in named}))
    place = fold.source + f" (from {hosts})" * bool(hosts)
    evidence = re.sub(r"^(For example, job )\S*#", r"\1", fold.evidence)
    more = f" and {format_number(fold.count - len(ids))} more" if fold.count > len(ids) else ""
    jobs = format_count(fold.count, "ended job" if fold.ended else "running job")
    return Habit(
        kind=fold.kind,
        title=fold.title,
        source=fold.source,
        measure=_MEASURES.get(fold.like or fold.kind, "cpu"),
        cost=fold.cost,
        jobs=printable(f"{jobs} on {place}: {', '.join(ids)}{more}"),
        evidence=printable(evidence),
        advice=printable(fold.advice.removesuffix(fold.submit or "").strip()),
        lines="\n".join(map(printable, (fold.submit or "").split("\n"))),
    )


def _joined(habits: Iterable[Habit]) -> list[Habit]:
    """Make one habit of those that the same advice mends, such as of each batch of one script. Costliest first."""
    alike: dict[object, list[Habit]] = defaultdict(list)
    for each in habits:
        alike[each.source, each.measure, each.lines or (each.kind, each.advice, each.evidence)].append(each)
    found = []
    for first, *others in alike.values():
        rest = f"; and {format_count(len(others[1:]), 'more set')} of jobs" if others[1:] else ""
        jobs = "; also ".join(each.jobs for each in (first, *others[:1])) + rest
        found.append(structs.replace(first, jobs=jobs, cost=round(first.cost + sum(each.cost for each in others), 3)))
    return sorted(found, key=lambda each: -each.cost)
