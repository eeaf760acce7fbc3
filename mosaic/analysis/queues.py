"""What runs and what waits, in each queue and for each model of GPU."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from msgspec import Struct, structs

from mosaic.analysis._turns import Turn, turns
from mosaic.analysis._unique import unique
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Ints, exact, known, ratio, sum_by
from mosaic.analysis.usage import distinct
from mosaic.analysis.waiting import Explainer, Why
from mosaic.model import NO_JOB, STATES, JobState, Queue

_ROWS = 100


class Row(Struct, frozen=True, gc=False):
    """One job, or those of one user's batch that are in the same state (and wait for the same reason)."""

    job: int
    """The first of them, as an index into `Cluster.jobs`."""
    id: str
    user: str
    name: str
    batch: str
    state: JobState
    count: int
    cores: float
    """In all, like `gpus`."""
    gpus: int
    seconds: int | None
    """How long they have run, on average; or how long the first has waited."""
    progress: float | None = None
    """The mean share of the time limit that has passed."""
    why: int | None = None
    """An index into `Queues.whys`."""
    alias: str = ""
    place: int | None = None
    """As in `Turn`, like `expected`."""
    expected: float | None = None


class QueueView(Struct, frozen=True, kw_only=True):
    source: str
    word: str
    """What it is: the scheduler's word for a queue, or "GPU model"."""
    name: str
    open: bool | None
    note: str
    running: int
    suspended: int
    cores: float
    """Held by the running jobs."""
    pending: int | None
    held: int | None
    exact: bool = True
    """False for a GPU model whose waiting jobs could be counted only in the head of the queue: there may be more."""
    gpus: dict[str, int] | None = None
    """For a GPU model, its devices: "total", "busy" and "idle"."""
    active: bool
    """Whether anything runs or waits."""
    order: str
    """To follow "the head of the queue in"."""
    runs: list[Row]
    """Most cores first."""
    more_running: int
    """The jobs that `runs` leaves out."""
    waits: list[Row]
    more_waiting: int


class Queues(Struct, frozen=True):
    queues: list[QueueView]
    gpu_models: list[QueueView]
    whys: list[Why]
    why_of: dict[int, int]
    """For every waiting or held job of `Cluster.jobs`, an index into `whys`."""
    turn_of: dict[int, Turn] = {}
    """For those of them that are in line."""


def queues(cluster: Cluster, explainer: Explainer | None = None) -> Queues:
    """List what runs and waits. Give `explainer` where it is at hand already."""
    explainer = explainer or Explainer(cluster)
    waiting = np.flatnonzero(cluster.job.waiting)
    why_of = {
        index: explainer.explain(source, cluster.jobs[index])
        for index, source in zip(waiting.tolist(), cluster.job.source[waiting].tolist(), strict=True)
    }
    turn_of = turns(cluster, explainer)
    lister = _Lister(cluster, why_of, turn_of)
    sources = range(len(cluster.sources))
    return Queues(
        [view for source in sources for view in _named_queues(cluster, source, lister)],
        [view for source in sources for view in _gpu_models(cluster, source, lister)],
        explainer.whys,
        why_of,
        turn_of,
    )


class _Lister:
    """Folds jobs into rows."""

    def __init__(self, cluster: Cluster, why_of: dict[int, int], turn_of: dict[int, Turn]) -> None:
        self._cluster, self._why_of, self._turn_of = cluster, why_of, turn_of
        batch = cluster.job.batch
        self._batch = np.where(batch.where(bool), batch.codes, len(batch.names) + np.arange(len(batch.codes)))

    def view(self, source: int, word: str, queue: Queue, started: Ints, waiting: list[int]) -> QueueView:
        job, status = self._cluster.job, self._cluster.sources[source]
        running = started[job.running[started]]
        runs, waits = self._runs(started), self._waits(waiting, status.snapshot.time)
        listed = sum(self._cluster.jobs[index].count for index in waiting)
        all_waiting = max((queue.pending or 0) + (queue.held or 0), listed)
        return QueueView(
            source=status.name,
            word=word,
            name=queue.name,
            open=queue.open,
            note=queue.note,
            running=len(running),
            suspended=len(started) - len(running),
            cores=exact(job.cores[running].sum()),
            pending=queue.pending,
            held=queue.held,
            active=bool(len(started) or all_waiting),
            order=status.snapshot.words.order,
            runs=runs,
            more_running=len(started) - sum(row.count for row in runs),
            waits=waits,
            more_waiting=all_waiting - sum(row.count for row in waits),
        )

    def _runs(self, jobs: Ints) -> list[Row]:
        job = self._cluster.job
        fold, first = distinct(self._batch[jobs], job.user.codes[jobs], job.state[jobs])
        wall, count = job.wall[jobs], np.bincount(fold)
        cores, gpus = (sum_by(fold, job.numbers(field)[jobs], len(first)) for field in ("cores", "gpus"))
        seconds, progress = (
            ratio(sum_by(fold, values, len(first)), sum_by(fold, 1.0 - np.isnan(values), len(first)))
            for values in (wall, ratio(wall, job.numbers("limit")[jobs]))
        )
        return [
            self._row(int(jobs[first[n]]), int(count[n]), cores[n], gpus[n], known(seconds[n]), known(progress[n]))
            for n in np.argsort(-cores, kind="stable")[:_ROWS].tolist()
        ]

    def _waits(self, indexes: list[int], now: float | None) -> list[Row]:
        jobs = self._cluster.jobs
        folds: defaultdict[object, list[int]] = defaultdict(list)
        for index in indexes:
            folds[jobs[index].batch or index, jobs[index].user, self._why_of[index]].append(index)
        rows = []
        for members in list(folds.values())[:_ROWS]:
            job, count = jobs[members[0]], sum(jobs[index].count for index in members)
            waited = None if now is None or job.submitted is None else max(now - job.submitted, 0)
            rows.append(self._row(members[0], count, job.cores * count, job.gpus * count, waited, None))
        return rows

    def _row(
        self, index: int, count: int, cores: float, gpus: float, seconds: float | None, progress: float | None
    ) -> Row:
        job, turn = self._cluster.jobs[index], self._turn_of.get(index)
        return Row(
            index,
            job.id,
            self._cluster.job.user[index],
            job.name,
            job.batch,
            job.state,
            count,
            exact(cores),
            int(gpus),
            None if seconds is None else round(seconds),
            None if progress is None else round(progress, 4),
            self._why_of.get(index),
            job.alias,
            turn.place if turn else None,
            turn.expected if turn else None,
        )


def _named_queues(cluster: Cluster, source: int, lister: _Lister) -> Iterator[QueueView]:
    job, status = cluster.job, cluster.sources[source]
    here = np.arange(len(cluster.jobs))[status.jobs]
    started = here[~job.waiting[here]]
    started = started[np.argsort(job.queue.codes[started], kind="stable")]
    codes, starts = np.unique(job.queue.codes[started], return_index=True)
    running = dict(zip((job.queue.names[code] for code in codes), np.split(started, starts)[1:], strict=True))
    waiting: defaultdict[str, list[int]] = defaultdict(list)
    for index in here[job.waiting[here]].tolist():
        for name in cluster.jobs[index].queue.split(","):
            waiting[name].append(index)
    told = {queue.name: queue for queue in status.snapshot.queues}
    for name in dict.fromkeys((*told, *running, *waiting)):
        queue = told.get(name) or Queue(name, None, None, None)
        yield lister.view(source, status.snapshot.words.queue, queue, running.get(name, here[:0]), waiting[name])


def _gpu_models(cluster: Cluster, source: int, lister: _Lister) -> Iterator[QueueView]:
    gpu, job, status = cluster.gpu, cluster.job, cluster.sources[source]
    here = cluster.node.source[gpu.node] == source
    if not here.any():
        return
    waiting = {index: cluster.jobs[index] for index in np.flatnonzero(job.waiting & (job.source == source)).tolist()}
    told = (status.snapshot.pending, status.snapshot.held)
    complete = told[0] is not None and sum(each.count for each in waiting.values()) >= told[0] + (told[1] or 0)
    for code in sorted(unique(gpu.model.codes[here]).tolist(), key=gpu.model.names.__getitem__):
        model, devices = gpu.model.names[code], here & (gpu.model.codes == code)
        asking = {n: each for n, each in waiting.items() if each.gpus and each.gpu_model.lower() in ("", model.lower())}
        pending, held = (sum(each.count for each in asking.values() if each.state == s) for s in ("pending", "held"))
        state = dict(zip(STATES, np.bincount(gpu.state[devices], minlength=len(STATES)).tolist(), strict=True))
        counts = {"total": sum(state.values()), "busy": state["busy"] + state["backfill"], "idle": state["idle"]}
        serving = counts["busy"] + state["claimed"] + state["idle"] > 0
        queue = Queue(model, None, None, None) if status.silent else Queue(model, pending, held, serving)
        view = lister.view(source, "GPU model", queue, unique(gpu.job[devices & (gpu.job != NO_JOB)]), list(asking))
        yield structs.replace(view, exact=complete, gpus=counts)
