"""Each person's costliest habits: their findings, and the waste of their longer jobs that have ended."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import starmap
from typing import NamedTuple

from msgspec import structs

from mosaic._told.record import Habit, Measure
from mosaic.analysis._people import Person
from mosaic.errors import StoreError
from mosaic.findings import Fold
from mosaic.findings._past import judge_long_jobs
from mosaic.findings._ranking import fold_of
from mosaic.hosts import own_id, short_id
from mosaic.report import Report
from mosaic.report._everybody import aliases_of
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
    aliases = aliases_of(cluster, (job for fold in folds for job in fold.examples[:_NAMED]))
    of_person: dict[Person, list[Fold]] = defaultdict(list)
    for fold in sorted(folds, key=lambda fold: -fold.cost):
        of_person[report.people.of(fold.full_user or "")].append(fold)
    found = [
        Waste(person, own[0].full_user or "", _joined((_habit(report, f, aliases), f.count) for f in own))
        for person, own in of_person.items()
    ]
    return sorted(found, key=lambda each: (-each.cost, each.person))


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
        lines="\n".join(_for_script(report, fold, printable(line)) for line in (fold.submit or "").split("\n")),
    )


def _for_script(report: Report, fold: Fold, line: str) -> str:
    """Return a line as it stands in the file that is submitted, where an option of sbatch is a comment."""
    kind = next((source.kind for source in report.cluster.sources if source.name == fold.source), "")
    return f"#SBATCH {line}" if kind == "slurm" and line.startswith("--") else line


def _joined(habits: Iterable[tuple[Habit, int]]) -> list[Habit]:
    """Make one habit of those that the same advice mends, each given with its number of jobs. Costliest first."""
    alike: dict[object, list[tuple[Habit, int]]] = defaultdict(list)
    for each, count in habits:
        alike[each.source, each.measure, each.lines or (each.kind, each.advice, each.evidence)].append((each, count))
    found = []
    for (first, _), *others in alike.values():
        rest = f". The same change suits {format_count(sum(n for _, n in others), 'other job')}." * bool(others)
        cost = round(first.cost + sum(each.cost for each, _ in others), 3)
        found.append(structs.replace(first, jobs=first.jobs + rest, cost=cost))
    return sorted(found, key=lambda each: -each.cost)
