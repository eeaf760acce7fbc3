"""The files for scripts. docs/api.md describes them."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import msgspec
from msgspec import Struct, structs

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Labels
from mosaic.analysis.sources import Status
from mosaic.analysis.totals import Summary
from mosaic.report import Report
from mosaic.report._verdicts import Verdicts
from mosaic.units import format_number


class _JobRow(Struct, gc=False):
    id: str
    source: str
    user: str
    state: str
    cores: float
    nodes: tuple[str, ...]
    wall_seconds: float | None
    cpu_seconds: float | None
    efficiency: float | None
    basis: str
    group: str
    count: int
    recent_efficiency: float
    cost: float
    excuse: str | None


def as_json(value: object) -> bytes:
    """NaN becomes null."""
    return msgspec.json.encode(value) + b"\n"


def json_list(rows: Iterable[object]) -> Iterator[bytes]:
    """A JSON list, a thousand rows at a time."""
    rows, before = iter(rows), b"["
    while batch := list(islice(rows, 1000)):
        yield before
        yield msgspec.json.encode(batch)[1:-1]
        before = b",\n"
    yield b"[]\n" if before == b"[" else b"]\n"


def public_summary(summary: Summary) -> Summary:
    """Errors and warnings name hosts, users and paths."""
    sources = [structs.replace(source, error=None, warnings=()) for source in summary.sources]
    return structs.replace(summary, sources=sources)


def efficiency_text(summary: Summary) -> bytes:
    """`effcy.txt`."""
    percent = "unknown" if summary.efficiency is None else format_number(summary.efficiency * 100, 1).replace(",", "")
    return f"{percent}\n".encode()


def nodes_json(cluster: Cluster, report: Report | None = None) -> Iterator[bytes]:
    return json_list((report or Report(cluster)).nodes.lines(range(len(cluster.nodes))))


def jobs_json(cluster: Cluster, report: Report | None = None) -> Iterator[bytes]:
    verdicts = (report or Report(cluster)).verdicts
    return json_list(chain.from_iterable(_job_rows(cluster, source, verdicts) for source in cluster.sources))


def _job_rows(cluster: Cluster, source: Status, verdicts: Verdicts) -> Iterator[_JobRow]:
    job, rows = cluster.job, source.jobs
    users = Labels(job.user.names, job.user.codes[rows]).tolist()
    numbers = (job.recent[rows].round(6), verdicts.cost[rows])
    columns = (users, *(column.tolist() for column in numbers), verdicts.excuse_texts[rows])
    for j, user, recent, cost, excuse in zip(cluster.jobs[rows], *columns, strict=True):
        yield _JobRow(
            j.id,
            source.name,
            user,
            j.state,
            j.cores,
            j.nodes,
            j.wall,
            j.cpu,
            j.efficiency,
            j.basis,
            j.group,
            j.count,
            recent,
            cost,
            excuse,
        )
