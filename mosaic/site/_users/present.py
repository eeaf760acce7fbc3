"""Each person's running and waiting jobs. Sums are taken by column, and only the lines that are listed are worded."""

from collections import defaultdict
from math import isnan
from typing import Any

import numpy as np

from mosaic.analysis._turns import Turn, turn_lines
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats, Ints, Labels, ratio, sum_by
from mosaic.analysis.usage import distinct
from mosaic.findings import EXCUSES
from mosaic.hosts import own_id
from mosaic.model import BASES, Job
from mosaic.report import Report
from mosaic.site._users import words
from mosaic.site._users.wall import TONES
from mosaic.site._users.words import Line, Listing
from mosaic.units import format_limit, format_number

_SAME_REASON = "For the same reason as above."
_UNJUDGED = {"paused": "suspended", "young": "just started", "unknown": "not measured"}


def running_lists(report: Report, person: Labels, tone: Ints, most: int) -> dict[str, Listing]:
    """List each person's jobs that have started, largest first. A batch has a line for each band of the wall."""
    cluster, job = report.cluster, report.cluster.job
    rows = np.flatnonzero(~job.waiting)
    batch = np.where(job.batch.where(bool), job.batch.codes, len(job.batch.names) + np.arange(len(cluster.jobs)))
    fold, first = distinct(person.codes[rows], job.source[rows], batch[rows], tone[rows])
    first, owner = rows[first], person.codes[rows[first]]

    def total(values: Floats) -> Floats:
        return sum_by(fold, values[rows], len(first))

    def mean(values: Floats, weights: Floats) -> Floats:
        return ratio(total(values * weights), total(np.where(np.isnan(values), 0, weights)))

    peak, jobs, cores, gpus = np.full(len(first), np.nan), np.bincount(fold), total(job.cores), job.numbers("gpus")
    np.fmax.at(peak, fold, np.fmax(job.numbers("resident_peak"), job.numbers("resident"))[rows])
    efficiency = mean(job.efficiency, np.fmin(job.cores, job.numbers("cores_measured")))
    order = np.lexsort((first, -cores, owner))
    listed = order[np.arange(len(order)) - np.searchsorted(owner[order], owner[order]) < most]
    columns = [jobs, cores.round(3), efficiency, peak, total(gpus), mean(job.numbers("gpu_use"), gpus)]
    columns += [each[first] for each in (tone, report.verdicts.excuse, job.caveats.index)]
    columns.append((job.sampled | (job.basis == BASES.index("estimated")))[first])
    bounds = [{figure: words.bound(each, figure) for figure in ("cpu", "memory", "gpu")} for each in job.caveats.sets]
    wheres = [words.where(cluster, source.name) for source in cluster.sources]
    lines: dict[int, list[Line]] = defaultdict(list)
    for code, row, *figures in zip(*(each[listed].tolist() for each in (owner, first, *columns)), strict=True):
        lines[code].append(_running(cluster.jobs[row], wheres[job.source[row]], bounds, *figures))
    every, shown = (np.bincount(owner[some], jobs[some]).astype(int).tolist() for some in (order, listed))
    return {person.names[n]: Listing(every[n], tuple(each), every[n] - shown[n]) for n, each in lines.items()}


def _running(job: Job, where: str, bounds: list[dict[str, str | None]], *figures: Any) -> Line:
    jobs, cores, efficiency, peak, gpus, gpu_use, band, excuse, caveats, rough = figures
    tone, bound = TONES[band], bounds[caveats]
    figure = job.phase or _UNJUDGED.get(tone) or f"{bound['cpu'] or 'about ' * rough}{words.percent(efficiency)} CPU"
    devices = words.count(gpus, "GPU") if gpus else ""
    if devices and not isnan(gpu_use) and bound["gpu"] is not None:
        devices += f", {bound['gpu']}{words.percent(gpu_use)} used"
    since = "" if job.started is None else f"since {words.when(job.started)}"
    limit = f"limit {format_limit(job.limit)}" if job.limit else ""
    place = f"on {job.nodes[0].partition('.')[0]}" if jobs == 1 == len(job.nodes) else ""
    held = words.count(cores, "core") + " in all" * (jobs > 1)
    facts = words.facts(held, devices, words.memory(peak, job.memory, bound["memory"]), since, limit, place)
    note = (
        f"{job.reason[0].upper()}{job.reason[1:].rstrip('.')}." if job.reason else EXCUSES[excuse * (tone == "excused")]
    )
    ids = words.ids(own_id(job.id, job.alias), jobs, where)
    return Line(words.job_name(job.name), ids, tone, figure, facts, (note,) if note else ())


def waiting_lists(report: Report, person: Labels, most: int) -> dict[str, Listing]:
    """List each person's waiting jobs by their reason, held ones first. A batch has a line for each reason."""
    cluster, job = report.cluster, report.cluster.job
    rows = np.flatnonzero(job.waiting)
    folds: dict[int, dict[object, list[int]]] = defaultdict(dict)
    for row, code, source in zip(
        *(each.tolist() for each in (rows, person.codes[rows], job.source[rows])), strict=True
    ):
        each = cluster.jobs[row]
        ask = each.queue, each.cores, each.memory, each.gpus, each.limit
        folds[code].setdefault((source, each.batch or row, each.state, each.reason, ask), [row, 0])[1] += each.count
    lists = {}
    for code, own in folds.items():
        ranked = sorted(own.values(), key=lambda fold: cluster.jobs[fold[0]].state != "held")
        alike: dict[object, list[Line]] = defaultdict(list)
        for row, jobs in ranked[:most]:
            why, turn, usual = report.wait_of(row)
            earlier = alike[why, usual]
            earlier.append(
                _waiting(cluster, row, jobs, turn, *((_SAME_REASON, "") if earlier else (" ".join(why), usual)))
            )
        lines = tuple(line for each in alike.values() for line in each)
        counts = [n for _, n in ranked]
        held = sum(n for row, n in ranked if cluster.jobs[row].state == "held")
        lists[person.names[code]] = Listing(sum(counts), lines, sum(counts[most:]), held)
    return lists


def _waiting(cluster: Cluster, row: int, jobs: int, turn: Turn | None, why: str, usual: str) -> Line:
    """Word a waiting job. What its place in line means is told only with the reason."""
    job, source = cluster.jobs[row], int(cluster.job.source[row])
    asks = [words.count(job.cores, "core"), words.count(job.gpus, "GPU") * bool(job.gpus)]
    asks.append(words.memory(None, job.memory, None))
    asked = f"{'each ' * (jobs > 1)}asks for {', '.join(filter(None, asks))}"
    limit = f"limit {format_limit(job.limit)}" if job.limit else ""
    since = "" if job.submitted is None else f"submitted {words.when(job.submitted)}"
    figure = f"no. {format_number(turn.place)} in line" if turn else "waiting"
    tone, figure = ("failed", "held") if job.state == "held" else ("plain", figure)
    *start, place = turn_lines(cluster, source, turn, countdown=False) or ("",)
    ids = words.ids(own_id(job.id, job.alias), jobs, words.where(cluster, cluster.sources[source].name))
    aside = "" if why == _SAME_REASON else f"{place} {usual}".strip()
    return Line(words.job_name(job.name), ids, tone, figure, words.facts(asked, limit, since), (why, *start), (), aside)
