"""Each person's findings, with one fold for all the jobs that one change to a script would mend."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mosaic.analysis._people import People
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats, Ints, Labels, sum_by
from mosaic.analysis.usage import distinct
from mosaic.findings._records import Findings, Fold
from mosaic.findings._sorts import stem_of
from mosaic.findings.report import _apply_rules, _fold, _Found


class Owned(NamedTuple):
    """One person's findings, of running and of ended jobs."""

    folds: list[Fold]
    """Costliest first."""
    more: int
    """The folds that are left out."""


def folds_by_person(cluster: Cluster, findings: Findings, people: People) -> Callable[[str, int], Owned]:
    """Return a function of a `Person.key` and the most folds that are wanted, which words only those."""
    habits = defaultdict(list)
    for habit in findings.habits:
        habits[people.of(habit.full_user or "").key].append(habit)
    found = findings.found if isinstance(findings.found, _Found) else _apply_rules(cluster, None)[0]
    present = _by_person(cluster, found, people) if found else {}

    def owned(key: str, most: int) -> Owned:
        sorts = present.get(key, [])
        folds = [_fold(cluster, found.columns, *sort, found.batch_text) for sort in sorts[:most]] if found else []
        ranked = sorted([*folds, *habits.get(key, ())], key=lambda fold: -fold.cost)[:most]
        return Owned(ranked, len(sorts) + len(habits.get(key, ())) - len(ranked))

    return owned


def _by_person(cluster: Cluster, found: _Found, people: People) -> dict[str, list[tuple[Ints, int]]]:
    """Group the findings of jobs by name, request and rule. Each group has its rows, and the row of the neediest."""
    columns, job = found.columns, cluster.job
    rows = np.flatnonzero(columns.job >= 0)
    rows = rows[np.argsort(columns.job[rows])]
    jobs = columns.job[rows]
    person = job.full_user.renamed(lambda name: people.of(name).key)
    stem = Labels.of(
        stem_of(each.name, each.batch if "/" in each.batch else "")
        for each in map(cluster.jobs.__getitem__, jobs.tolist())
    )
    alike = person.codes[jobs], job.source[jobs], columns.rule[rows], job.requests.index[jobs] + 1, stem.codes
    sort, first = distinct(*alike)
    sizes = np.bincount(sort)
    starts = (sizes.cumsum() - sizes).tolist()
    members = rows[np.lexsort((rows, sort))]
    neediest = rows[np.lexsort((rows, -columns.ask[rows], -_batch_needs(cluster, found, rows), sort))][starts].tolist()
    owners, counts, result = person.codes[jobs[first]].tolist(), sizes.tolist(), defaultdict(list)
    for n in np.argsort(-sum_by(sort, columns.cost[rows], len(sizes)), kind="stable").tolist():
        result[person.names[owners[n]]].append((members[starts[n] : starts[n] + counts[n]], neediest[n]))
    return result


def _batch_needs(cluster: Cluster, found: _Found, rows: Ints) -> Floats:
    """Return the most that any job of each row's batch needs, as a line must suit those without a finding too."""
    job, columns = cluster.job, found.columns
    alone = np.where(job.batch.where(bool), 0, np.arange(len(cluster.jobs)) + 1)
    batch, first = distinct(job.source, job.full_user.codes, job.batch.codes, job.requests.index + 1, alone)
    needs = np.zeros(len(rows))
    for number, cases in enumerate(found.rules):
        if cases.needs and not cases.needs.more and (which := columns.rule[rows] == number).any():
            most = np.zeros(len(first))
            np.fmax.at(most, batch, cases.needs.amount)
            needs[which] = most[batch[columns.job[rows[which]]]]
    return needs
