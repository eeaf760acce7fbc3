"""The cases of all rules, ranked by cost: a row for each job or node, and the same folded by user and batch."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats, Ints, exact, sum_by
from mosaic.analysis.usage import distinct
from mosaic.config.findings import KINDS, Kind
from mosaic.findings._excuses import excuses
from mosaic.findings._needs import Adviser
from mosaic.findings._past import judge_past
from mosaic.findings._ranking import fold_of, with_past
from mosaic.findings._records import MOST_FOLDS, Finding, Findings, Fold, Tally
from mosaic.findings._texts import for_batch, texts
from mosaic.findings.cases import Cases
from mosaic.findings.jobs import Jobs, job_cases
from mosaic.findings.nodes import jobs_on, node_cases, sick_nodes
from mosaic.findings.wording import TITLES, Text
from mosaic.hosts import short_id
from mosaic.units import format_count, format_number

__all__ = ["Finding", "Findings", "Fold", "Tally", "find", "folds_by_user"]

_NAMED = 5
_IDLE_CORES: tuple[Kind, ...] = ("no_cpu", "stalled", "low_cpu", "one_thread", "idle_gpu")


class _Columns(NamedTuple):
    rule: Ints
    """Which of the `Cases` it is from."""
    kind: Ints
    source: Ints
    job: Ints
    """-1 for a node's finding."""
    node: Ints
    cores: Floats
    gpus: Floats
    memory: Floats
    cost: Floats
    rate: Floats
    ask: Floats
    evidence: NDArray[np.object_]
    advice: NDArray[np.object_]
    submit: NDArray[np.object_]


class _Found(NamedTuple):
    columns: _Columns
    batch_text: Callable[[int], Text]
    """Words the advice of a row for its whole batch."""
    rules: list[Cases]


def find(cluster: Cluster, user: str | None = None) -> Findings:
    """Every finding; or those of one user, by the name that is shown."""
    found, excused = _apply_rules(cluster, user)
    present = structs.replace(_report(cluster, *found[:2]) if found else Findings(), excuses=excused)
    if cluster.config.user_pages.enabled and user is None:
        present = structs.replace(present, found=found)
    return with_past(present, judge_past(cluster, user))


def folds_by_user(cluster: Cluster, findings: Findings | None = None) -> Callable[[str], list[Fold]]:
    """Return a function that gives `find(cluster, user).folded` for any user, from one pass of the rules.

    With `findings`, the ledger is not read again.
    """
    present, habits = _present_folds(cluster), defaultdict(list)
    for fold in findings.habits if findings else map(fold_of, judge_past(cluster).verdicts):
        habits[fold.user].append(fold)
    return lambda user: sorted([*present(user), *habits.get(user, ())], key=lambda fold: -fold.cost)


def _present_folds(cluster: Cluster) -> Callable[[str], list[Fold]]:
    found, _ = _apply_rules(cluster, None)
    if not found:
        return lambda _: []
    columns, batch_text, _ = found
    rows_of: dict[str, list[int]] = {}
    for row in np.flatnonzero(columns.job >= 0).tolist():
        rows_of.setdefault(cluster.job.user[columns.job[row]], []).append(row)

    def folds(user: str) -> list[Fold]:
        if not (rows := rows_of.get(user)):
            return []
        return _report(cluster, _Columns._make(each[rows] for each in columns), lambda n: batch_text(rows[n])).folded

    return folds


def _apply_rules(cluster: Cluster, user: str | None) -> tuple[_Found | None, bytes]:
    """Return the findings, if there are any, and the excuses."""
    if not cluster.sources:
        return None, b""
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        jobs = Jobs(cluster)
        sick = sick_nodes(jobs)
        on_sick_node = jobs_on(cluster, sick.which)
        others = cluster.job.user.where(lambda name: user not in (None, name))
        of_jobs = list(job_cases(jobs, on_sick_node | others))
        rules = [*of_jobs, *(node_cases(cluster, sick, jobs) if user is None else ())]
        adviser = Adviser(cluster, jobs.nodes, jobs.threads)
        parts = [_columns(cluster, cases, n, n < len(of_jobs), adviser) for n, cases in enumerate(rules)]
        blamed = [cases.which & (cases.wasted_cores > 0) for cases in of_jobs if cases.kind in _IDLE_CORES]
        excused = excuses(jobs, ~np.any([others, *blamed], axis=0), on_sick_node)
    if not parts:
        return None, excused
    order = np.argsort(-np.concatenate([part.cost for part in parts]), kind="stable")
    found = _Columns(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))

    def batch_text(row: int) -> Text:
        return for_batch(cluster, rules[found.rule[row]], int(found.job[row]), adviser)

    return _Found(found, batch_text, rules), excused


def _columns(cluster: Cluster, cases: Cases, rule: int, of_jobs: bool, adviser: Adviser) -> _Columns:
    rows = np.flatnonzero(cases.which)
    source = (cluster.job.source if of_jobs else cluster.node.source)[rows]
    cores, gpus, memory, cost, rate = (
        np.nan_to_num(np.broadcast_to(column, cases.which.shape)[rows].astype(np.float64), posinf=0).round(3)
        for column in (cases.wasted_cores, cases.wasted_gpus, cases.wasted_memory, cases.cost, cases.hourly_cost)
    )
    job, node = (rows, cluster.job.node[rows]) if of_jobs else (np.full(len(rows), -1), rows)
    kind = np.full(len(rows), KINDS.index(cases.kind))
    ask = cases.facts[0][rows].astype(np.float64)
    if cases.needs:
        ask = np.where(cluster.job.requests.known[rows], np.nan_to_num(cases.needs.amount[rows]), ask)
    written = texts(cluster, cases, rows, source, adviser).T
    return _Columns(np.full(len(rows), rule), kind, source, job, node, cores, gpus, memory, cost, rate, ask, *written)


def _report(cluster: Cluster, found: _Columns, batch_text: Callable[[int], Text]) -> Findings:
    of_jobs, of_nodes = np.flatnonzero(found.job >= 0), np.flatnonzero(found.job < 0)
    user = np.append(cluster.job.user.codes, len(cluster.job.user.names))[found.job]
    rows = list(
        map(
            Finding,
            _picked(KINDS, found.kind),
            _picked([source.name for source in cluster.sources], found.source),
            _picked([*cluster.job.user.names, None], user),
            [None if row < 0 else cluster.job.id[row] for row in found.job.tolist()],
            [None if row < 0 else cluster.nodes[row].name for row in found.node.tolist()],
            found.cores.tolist(),
            np.where(found.gpus % 1 > 0, found.gpus, found.gpus.astype(np.int64).astype(object)).tolist(),
            found.memory.astype(np.int64).tolist(),
            found.cost.tolist(),
            found.evidence.tolist(),
            found.advice.tolist(),
            found.submit.tolist(),
        )
    )
    batch = np.append(cluster.job.batch.codes, 0)[found.job]
    # One line serves a batch only as far as its jobs ask alike.
    request = np.append(np.where(cluster.job.batch.where(bool), cluster.job.requests.index + 1, 0), 0)[found.job]
    owner = np.append(cluster.job.full_user.codes + 1, 0)[found.job]
    fold, first = distinct(found.source, owner, batch, found.kind, request)
    counts = np.bincount(found.kind, minlength=len(KINDS)).tolist()
    return Findings(
        rows,
        [
            _fold(cluster, found, each, _example(cluster, found, each), batch_text)
            for each in _costliest(fold, found.cost)
        ],
        max(len(first) - MOST_FOLDS, 0),
        dict(zip(found.job[of_jobs].tolist(), of_jobs.tolist(), strict=True)),
        dict(zip(found.node[of_nodes].tolist(), of_nodes.tolist(), strict=True)),
        Tally(
            len(of_jobs),
            len(of_nodes),
            exact(found.cores.sum()),
            exact(found.gpus.sum()),
            exact(found.cost.sum()),
            {kind: count for kind, count in zip(KINDS, counts, strict=True) if count},
        ),
        found.rate.tolist(),
    )


def _picked(values: Sequence[Any], indexes: Ints) -> list[Any]:
    result: list[Any] = np.array(values, object)[indexes].tolist()
    return result


def _costliest(fold: Ints, cost: Floats) -> Iterator[Ints]:
    """The rows of each of the costliest folds."""
    sizes = np.bincount(fold)
    ends, rows = sizes.cumsum(), np.argsort(fold, kind="stable")
    for n in np.argsort(-sum_by(fold, cost, len(sizes)), kind="stable")[:MOST_FOLDS].tolist():
        yield rows[ends[n] - sizes[n] : ends[n]]


def _example(cluster: Cluster, found: _Columns, members: Ints) -> int:
    """One line serves a whole batch, so it must be enough for the job that needs the most."""
    index = found.job[members[0]]
    return int(members[found.ask[members].argmax() if index >= 0 and cluster.job.batch[index] else 0])


def _fold(cluster: Cluster, found: _Columns, members: Ints, chosen: int, batch_text: Callable[[int], Text]) -> Fold:
    index, count, kind = int(found.job[chosen]), len(members), KINDS[found.kind[chosen]]
    batch, user = (cluster.job.batch[index], cluster.job.user[index]) if index >= 0 else ("", None)
    source = cluster.sources[found.source[chosen]].name
    advice, submit = batch_text(chosen)[1:] if batch else (found.advice[chosen], found.submit[chosen])

    def name(row: int) -> str:
        if index < 0:
            return cluster.nodes[int(found.node[row])].name
        return cluster.job.alias[found.job[row]] or short_id(cluster.job.id[found.job[row]])

    names = tuple(map(name, members[:_NAMED].tolist()))
    more = f" and {format_number(count - _NAMED)} more" if count > _NAMED else ""
    evidence, what = found.evidence[chosen], "job" if index >= 0 else "node"
    if count > 1:
        evidence = f"For example, {what} {name(chosen)}: {evidence[0].lower()}{evidence[1:]}"
    noun = format_count(count, what)
    whose = f" of {user}" if user else ""
    return Fold(
        kind=kind,
        title=TITLES[kind],
        source=source,
        user=user,
        batch=batch,
        count=count,
        wasted_cores=exact(found.cores[members].sum()),
        cost=exact(found.cost[members].sum()),
        evidence=evidence,
        advice=advice,
        submit=submit,
        message=f"{TITLES[kind]}: {noun}{whose} on {source} ({', '.join(names)}{more}).\n\n{evidence}\n\n{advice}\n",
        jobs=found.job[members].tolist() if index >= 0 else [],
        nodes=[] if index >= 0 else found.node[members].tolist(),
        names=() if index >= 0 else names,
        full_user=cluster.job.full_user[index] if index >= 0 else None,
    )
