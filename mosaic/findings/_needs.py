"""What each job should hold instead, and how its collector says to ask for that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, Ints, applied
from mosaic.analysis.usage import distinct
from mosaic.collector import Advice, Collector, Need
from mosaic.collector.registry import _loadable
from mosaic.findings.wording import NO_CHANGE
from mosaic.model import UNLISTED

_MIXED_BATCH = Advice("give these jobs a request of their own, as others in their batch need all that it asks for")


@dataclass(frozen=True)
class Needs:
    """The fields of `Need`, with a row for each job. An amount is NaN where the figures do not prove one."""

    resource: Literal["cores", "memory", "gpus"]
    amount: Floats
    held: Floats
    more: bool = False
    memory: Floats | None = None
    """What it needs, as far as was seen."""
    settled: Flags | None = None
    """Whether enough was seen to let it keep only that much."""


def distinct_values(columns: Sequence[NDArray[Any]]) -> tuple[Ints, Ints]:
    """Do as `distinct` does, for columns of any numbers. Most have only one value, and need no sorting."""
    varied = (column for column in columns if (column != column[:1]).any())
    return distinct(np.zeros(len(columns[0]), np.int64), *(np.unique(each, return_inverse=True)[1] for each in varied))


class Adviser:
    """Asks the collectors how their jobs' requests should change, once for each distinct question."""

    def __init__(self, cluster: Cluster, nodes: Floats, threads: Ints) -> None:
        self._cluster, self._nodes, self._threads = cluster, nodes, threads
        self._answers: dict[tuple[int, Need], Advice] = {}

    def for_jobs(self, needs: Needs, rows: Ints) -> tuple[list[Advice | None], Ints]:
        """Return the distinct pieces of advice, and for each row which is its own. None: it has no request."""
        columns = [column[rows] for column in self._facts(needs)]
        columns += self._amounts(needs, rows), self._kept(needs, rows)
        question, first = distinct_values(columns)
        codes: dict[Advice | None, int] = {}
        asked = zip(*(column[first].tolist() for column in columns), strict=True)
        answers = [codes.setdefault(self._answer(needs, *each), len(codes)) for each in asked]
        return list(codes), np.array(answers, np.int64)[question]

    def for_batch(self, needs: Needs, row: int) -> Advice | None:
        """Return advice that suits every job that was submitted with this one, including those with no finding.

        The row is that of the neediest job with a finding.
        """
        amount, kept = float(needs.amount[row]), float(self._kept(needs, np.array([row]))[0])
        own = self._advice(needs, row, amount, kept)
        if own in (None, NO_CHANGE):
            return own
        siblings = self._siblings(row)
        siblings = siblings[~np.isnan(needs.amount[siblings])]
        if needs.memory is not None and not np.isnan(kept):
            kept = float(np.nanmax(needs.memory[siblings]))
        neediest = row if needs.more else int(siblings[needs.amount[siblings].argmax()])
        most = float(needs.amount[neediest])
        advice = self._advice(needs, neediest, most, kept) or NO_CHANGE
        if most > amount and (advice == NO_CHANGE or most >= needs.held[row]):
            return _MIXED_BATCH
        if most > amount and advice != own:
            return Advice(f"{advice.text}, which is enough for the rest of the batch too", advice.submit)
        return advice

    def _siblings(self, row: int) -> Ints:
        batch, order, first = self._batches
        return order[first[batch[row]] : first[batch[row] + 1]]

    @cached_property
    def _batches(self) -> tuple[Ints, Ints, Ints]:
        """Each job's batch, the jobs in the order of their batches, and where in that order each batch begins."""
        job = self._cluster.job
        batch = distinct(job.source, job.full_user.codes, job.batch.codes, job.requests.index + 1)[0]
        return batch, np.argsort(batch, kind="stable"), np.append(0, np.bincount(batch).cumsum())

    @cached_property
    def _collectors(self) -> list[type[Collector[Any]]]:
        """For each source. A renderer may lack a plug-in that another host collects with."""
        classes = _loadable(source.kind for source in self._cluster.sources)
        return [classes.get(source.kind, Collector) for source in self._cluster.sources]

    @staticmethod
    def _kept(needs: Needs, rows: Ints) -> Floats:
        if needs.memory is None or needs.settled is None:
            return np.full(len(rows), np.nan)
        return np.where(needs.settled[rows], needs.memory[rows], np.nan)

    def _amounts(self, needs: Needs, rows: Ints) -> Floats:
        """Round small numbers of cores where that changes no advice, which leaves half of the questions."""
        job, amounts = self._cluster.job, needs.amount[rows]
        if needs.resource == "cores" and len(rows):
            whole = np.array([each._gives_whole_cores for each in self._collectors])[job.source[rows]]
            small = whole & (amounts < 2) & ~job.requests.whole_nodes[rows]
            amounts[small] = applied(Need.whole_cores, amounts[small])
        return amounts

    def _facts(self, needs: Needs) -> tuple[Ints | Floats, ...]:
        """Return the first arguments of `_answer` as columns."""
        job = self._cluster.job
        return job.source, job.requests.index, needs.held, self._nodes, self._threads, self._with_members

    @cached_property
    def _with_members(self) -> Ints:
        """Each job's own row if it has members, and otherwise -1."""
        has = self._cluster.job.has_members
        return np.where(has, np.arange(len(has)), -1)

    def _advice(self, needs: Needs, row: int, amount: float, kept: float) -> Advice | None:
        facts: list[Any] = [*(column.item(row) for column in self._facts(needs)), amount, kept]
        return self._answer(needs, *facts)

    def _answer(
        self,
        needs: Needs,
        source: int,
        request: int,
        held: float,
        nodes: float,
        threads: int,
        job_with_members: int,
        amount: float,
        kept: float,
    ) -> Advice | None:
        if request == UNLISTED:
            return None
        if math.isnan(amount):
            return NO_CHANGE
        need = Need(
            resource=needs.resource,
            amount=amount,
            held=float(held),
            more=needs.more,
            memory=None if math.isnan(kept) else int(kept),
            nodes=int(nodes),
            threads=threads,
            members=self._cluster.jobs[job_with_members].members if job_with_members >= 0 else (),
        )
        if not (advice := self._answers.get((request, need))):
            record = self._cluster.job.requests.records[request]
            advice = self._answers[request, need] = self._collectors[source].advise(record, need) or NO_CHANGE
        return advice
