"""What each job should hold instead, and how its collector says to ask for that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, Ints
from mosaic.analysis.usage import distinct
from mosaic.collector import Advice, Collector, Need
from mosaic.collector.registry import collector_classes
from mosaic.findings.wording import NO_CHANGE
from mosaic.model import Request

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


class Adviser:
    """Asks the collectors how their jobs' requests should change, once for each distinct question."""

    def __init__(self, cluster: Cluster, nodes: Floats, threads: Ints) -> None:
        self._cluster, self._nodes, self._threads = cluster, nodes, threads
        self._answers: dict[tuple[int, Need], Advice] = {}

    def for_jobs(self, needs: Needs, rows: Ints) -> tuple[list[Advice | None], Ints]:
        """Return the distinct pieces of advice, and for each row which is its own. None: it has no request."""
        job = self._cluster.job
        columns = (
            *(job.requests.index[rows], needs.amount[rows], needs.held[rows], self._kept(needs, rows)),
            *(self._nodes[rows], self._threads[rows], np.where(job.has_members[rows], rows, -1)),
        )
        question, first = distinct(*(np.unique(column, return_inverse=True)[1] for column in columns))
        codes: dict[Advice | None, int] = {}
        asked = zip(rows[first].tolist(), columns[1][first].tolist(), columns[3][first].tolist(), strict=True)
        answers = [codes.setdefault(self._advice(needs, *each), len(codes)) for each in asked]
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
    def _advise(self) -> list[Callable[[Request, Need], Advice | None]]:
        """For each source. A renderer may lack a plug-in that another host collects with."""
        classes = collector_classes()
        return [classes.get(source.kind, Collector).advise for source in self._cluster.sources]

    @staticmethod
    def _kept(needs: Needs, rows: Ints) -> Floats:
        if needs.memory is None or needs.settled is None:
            return np.full(len(rows), np.nan)
        return np.where(needs.settled[rows], needs.memory[rows], np.nan)

    def _advice(self, needs: Needs, row: int, amount: float, kept: float) -> Advice | None:
        job = self._cluster.job
        if not job.requests.known[row]:
            return None
        if np.isnan(amount):
            return NO_CHANGE
        need = Need(
            resource=needs.resource,
            amount=amount,
            held=float(needs.held[row]),
            more=needs.more,
            memory=None if np.isnan(kept) else int(kept),
            nodes=int(self._nodes[row]),
            threads=int(self._threads[row]),
            members=self._cluster.jobs[row].members,
        )
        key = int(job.requests.index[row]), need
        if key not in self._answers:
            self._answers[key] = self._advise[job.source[row]](job.requests.records[key[0]], need) or NO_CHANGE
        return self._answers[key]
