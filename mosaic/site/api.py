"""The files for scripts. docs/api.md describes them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import msgspec
from msgspec import Struct, structs

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Ints
from mosaic.analysis.totals import Summary
from mosaic.model import BASES, JOB_STATES
from mosaic.report import Report
from mosaic.report._verdicts import Verdicts
from mosaic.units import format_number

_BATCH = 1000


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
    while batch := list(islice(rows, _BATCH)):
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
    starts = range(0, len(cluster.jobs), _BATCH)
    return json_list(chain.from_iterable(_job_rows(cluster, verdicts, slice(n, n + _BATCH)) for n in starts))


def _job_rows(cluster: Cluster, verdicts: Verdicts, rows: slice) -> Iterator[_JobRow]:
    job = cluster.job

    def texts(names: Sequence[str], codes: Ints) -> Iterator[str]:
        return map(names.__getitem__, codes[rows].tolist())

    def figures(field: str) -> list[Any]:
        values: list[Any] = job.numbers(field)[rows].tolist()
        return values

    return map(
        _JobRow,
        job.id[rows],
        texts([source.name for source in cluster.sources], job.source),
        texts(job.user.names, job.user.codes),
        texts(JOB_STATES, job.state),
        figures("cores"),
        job.node_names[rows],
        figures("wall"),
        figures("cpu"),
        figures("efficiency"),
        texts(BASES, job.basis),
        texts(job.group.names, job.group.codes),
        job.numbers("count")[rows].astype(int).tolist(),
        job.recent[rows].round(6).tolist(),
        verdicts.cost[rows].tolist(),
        verdicts.excuse_texts[rows],
    )
