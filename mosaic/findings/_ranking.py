"""Putting the findings of ended jobs into the ranking of the present ones."""

from collections import Counter
from collections.abc import Iterator
from heapq import merge
from operator import attrgetter

import numpy as np
from msgspec import structs

from mosaic.analysis.columns import exact
from mosaic.analysis.usage import Charge
from mosaic.config.findings import KINDS
from mosaic.findings._past import Past
from mosaic.findings._records import MOST_FOLDS, Finding, Findings, Fold
from mosaic.findings._verdict import WEEK, Verdict
from mosaic.findings.wording import TITLES
from mosaic.hosts import short_id
from mosaic.units import format_count, format_number, format_time

_OF_EACH_KIND = 10


def with_past(present: Findings, past: Past) -> Findings:
    """Return one ranking of both. The first few folds of each new kind are kept, however little they cost."""
    if not past.verdicts:
        return structs.replace(present, ledger_error=past.error)
    new, folds = list(map(_row, past.verdicts)), list(map(fold_of, past.verdicts))
    rows = [*present.rows, *new]
    order = np.argsort(-np.fromiter(map(attrgetter("cost"), rows), np.float64, len(rows)), kind="stable")
    place: list[int] = np.argsort(order).tolist()
    rates = [*present.cost_rates, *(sum(charge.rate for charge in _charges(each)) for each in past.verdicts)]
    of_node = {node: place[row] for node, row in present.of_node.items()}
    failing = [(each.node_row, row) for row, each in enumerate(past.verdicts, len(present.rows)) if each.node]
    of_node |= {node: place[row] for node, row in failing if node is not None}
    ranked = list(merge(present.folded, folds, key=lambda fold: -fold.cost))
    folded = list(_kept(ranked))
    kinds = Counter(present.totals.kinds) + Counter(row.kind for row in new)
    return structs.replace(
        present,
        rows=list(map(rows.__getitem__, order.tolist())),
        folded=folded,
        more_folds=present.more_folds + len(ranked) - len(folded),
        of_job=dict(zip(present.of_job, map(place.__getitem__, present.of_job.values()), strict=True)),
        of_node=of_node,
        totals=structs.replace(
            present.totals,
            nodes=len(of_node) + sum(node is None for node, _ in failing),
            habits=len(new) - len(failing),
            cost=exact(present.totals.cost + sum(row.cost for row in new)),
            kinds={kind: kinds[kind] for kind in KINDS if kind in kinds},
        ),
        cost_rates=np.array(rates)[order].tolist(),
        habits=[fold for fold in folds if fold.user is not None],
        charges=[charge for each in past.verdicts for charge in _charges(each)],
    )


def fold_of(verdict: Verdict) -> Fold:
    """Return the fold of one finding, with its message."""
    title, (evidence, advice, submit) = TITLES[verdict.kind], verdict.text
    rest = verdict.jobs - len(verdict.examples)
    examples = ", ".join(map(short_id, verdict.examples)) + (f" and {format_number(rest)} more" if rest > 0 else "")
    subject = verdict.node or f"{format_count(verdict.jobs, 'job')} of {verdict.user}"
    return Fold(
        kind=verdict.kind,
        title=title,
        source=verdict.source,
        user=verdict.user,
        batch="",
        count=1 if verdict.node else verdict.jobs,
        wasted_cores=0,
        cost=_cost(verdict),
        evidence=evidence,
        advice=advice,
        submit=submit,
        message=f"{title}: {subject} on {verdict.source} ({'jobs ' * bool(verdict.node)}{examples}).\n\n"
        f"{evidence}\n\n{advice}\n",
        jobs=[],
        nodes=[] if verdict.node_row is None else [verdict.node_row],
        ended=True,
        examples=verdict.examples,
        victims=verdict.victims,
        names=(verdict.node,) if verdict.node else (),
        full_user=verdict.full_user,
        like=verdict.like,
    )


def _kept(ranked: list[Fold]) -> Iterator[Fold]:
    seen = Counter[str]()
    for place, fold in enumerate(ranked):
        seen[fold.kind] += 1
        if place < MOST_FOLDS or fold.kind == "failing_node" or (fold.ended and seen[fold.kind] <= _OF_EACH_KIND):
            yield fold


def _row(each: Verdict) -> Finding:
    return Finding(
        each.kind,
        each.source,
        each.user,
        None,
        each.node,
        0,
        0,
        0,
        _cost(each),
        *each.text,
        each.examples,
        each.victims,
        format_time(each.since) if each.since else None,
    )


def _cost(verdict: Verdict) -> float:
    return round(verdict.cost if verdict.node else sum(charge.cost for charge in _charges(verdict)), 3)


def _charges(verdict: Verdict) -> list[Charge]:
    """A job stays in a finding for a week, so the history gets its cost a 168th each hour."""
    sums: dict[str, tuple[float, float]] = {}
    for group, cost, unseen in verdict.parts:
        before = sums.get(group, (0, 0))
        sums[group] = before[0] + cost, before[1] + unseen
    return [
        Charge(verdict.source, verdict.user or "", group, round(cost, 3), unseen * 3600 / WEEK)
        for group, (cost, unseen) in sums.items()
    ]
