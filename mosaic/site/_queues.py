"""The data of the Queues page and of a waiting job's page, in parts that do not grow with the queue."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from msgspec import structs

from mosaic._ledger.waits import UsualWait
from mosaic.analysis._turns import turn_lines
from mosaic.analysis.queues import QueueView
from mosaic.report import Report
from mosaic.site._free import reservation_rows
from mosaic.site.details import _shard_size
from mosaic.site.scripts import deflated, script

_SHARD_ROWS = 1000
_MOST_SHARDS = 200
_RESERVATIONS = 5


def queue_scripts(report: Report) -> Iterator[tuple[str, bytes]]:
    """Yield the list of the queues, their rows in shards, and what is said of the waiting jobs."""
    views, whys = [*report.queues.queues, *report.queues.gpu_models], _whys(report)
    sizes = np.array([len(view.runs) + len(view.waits) for view in views], np.int64)
    shards = ((sizes.cumsum() - sizes) // max(_SHARD_ROWS, sizes.sum() // _MOST_SHARDS)).tolist()
    heads = [_head(view, shard) for view, shard in zip(views, shards, strict=True)]
    coming = [row for row in reservation_rows(report, private=True) if row["begins_in"] is not None][:_RESERVATIONS]
    top = {"queues": deflated(heads), "idle": report.idle.text, "coming": [{**row, "nodes": ()} for row in coming]}
    yield "queues.js", script(top)
    for shard, members in groupby(range(len(views)), shards.__getitem__):
        own = {number: views[number] for number in members}
        told = {row.why: whys[row.why] for view in own.values() for row in view.waits if row.why is not None}
        rows = {number: {"runs": view.runs, "waits": view.waits} for number, view in own.items()}
        yield f"queue-{shard}.js", script(deflated({"rows": rows, "whys": told}))
    yield from _waiting_scripts(report, whys)


def _head(view: QueueView, shard: int) -> dict[str, object]:
    return {**structs.asdict(view), "runs": len(view.runs), "waits": len(view.waits), "shard": shard}


def _whys(report: Report) -> list[dict[str, object]]:
    """Return the sentences of each `Why`, with the usual wait, which is the same for all of its jobs."""
    cluster, queues = report.cluster, report.queues
    waits: dict[int, UsualWait | None] = {
        why: report.waits.of_job(int(cluster.job.source[row]), cluster.jobs[row])
        for why, row in dict(zip(queues.why_of.values(), queues.why_of, strict=True)).items()
    }
    return [
        {"lines": why.lines, "holders": why.holder_lines, "usual": waits.get(number)}
        for number, why in enumerate(queues.whys)
    ]


def _waiting_scripts(report: Report, whys: list[dict[str, object]]) -> Iterator[tuple[str, bytes]]:
    """Yield a file beside each shard of jobs that has waiting ones."""
    cluster, queues, size = report.cluster, report.queues, _shard_size(report.cluster)
    for shard, members in groupby(sorted(queues.why_of), lambda row: row // size):
        why_of = {row: queues.why_of[row] for row in members}
        turns = {row: turn for row in why_of if (turn := queues.turn_of.get(row))}
        estimates = {
            row: turn_lines(cluster, int(cluster.job.source[row]), turn)[:-1]
            for row, turn in turns.items()
            if turn.expected
        }
        told = {why: whys[why] for why in set(why_of.values())}
        yield (
            f"waiting-{shard}.js",
            script(deflated({"whyOf": why_of, "whys": told, "turns": turns, "estimates": estimates})),
        )
