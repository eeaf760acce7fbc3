"""The job, node or user that a name means."""

import re
import shlex
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from mosaic.analysis._unique import unique
from mosaic.analysis.cluster import Cluster
from mosaic.errors import MosaicError
from mosaic.hosts import same_host, short_name
from mosaic.units import format_number, printable

_PARTS = re.compile(r"[#/]")
_RANGE = re.compile(r"[\[,](\d{1,18})(?:-(\d{1,18})(?::([1-9]\d{0,17}))?)?")
_STEP = re.compile(r"(\d[\d_+]*)\.(?:batch|extern|interactive)")
_LISTED = 12


class Subject(NamedTuple):
    kind: str
    """job, node or user."""
    name: str
    source: str = ""
    row: int = -1
    """An index into `Cluster.jobs` or `Cluster.nodes`."""
    about: str = ""
    """What tells it from its namesakes."""


class _UnknownNameError(MosaicError):
    """Nothing that runs, waits or has a job now goes by that name."""


def look_up(cluster: Cluster, name: str, kind: str | None = None, source: str | None = None) -> Subject:
    """A whole name wins over a short one, and that over a batch's. Raises MosaicError unless exactly one is meant."""
    name = _without_step(name.strip())
    for candidates in (_whole, _short, _in_batch, _in_range):
        found = [
            subject
            for subject in candidates(cluster, name)
            if kind in (None, subject.kind) and (source is None or subject.source in ("", source))
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise MosaicError(_ambiguous(name, found))
    raise _UnknownNameError(_missing(cluster, name, kind))


def _whole(cluster: Cluster, name: str) -> Iterator[Subject]:
    yield from (_job(cluster, row) for row, job in enumerate(cluster.jobs) if name in (job.id, job.alias or job.id))
    yield from (_node(cluster, row) for row, node in enumerate(cluster.nodes) if node.name == name)
    users = unique(cluster.job.user.codes[cluster.job.full_user.where(name.__eq__)]).tolist()
    shown = [name] if name in cluster.job.user.names else [cluster.job.user.names[code] for code in users]
    yield from (Subject("user", user) for user in shown)


def _short(cluster: Cluster, name: str) -> Iterator[Subject]:
    lower = name.lower()
    last, host = _last_piece(name), short_name(name)
    for row, job in enumerate(cluster.jobs):
        if last in job.id.lower() and _abbreviates(lower, job.id.lower()):
            yield _job(cluster, row)
    for row, node in enumerate(cluster.nodes):
        if node.name.lower().startswith(host) and same_host(node.name, name):
            yield _node(cluster, row)
    for user in cluster.job.user.names:
        if lower in (user.lower(), user.lower().partition("@")[0]):
            yield Subject("user", user)


def _in_batch(cluster: Cluster, name: str) -> Iterator[Subject]:
    members = cluster.job.batch.where(
        lambda batch: batch and (batch == name or _abbreviates(name.lower(), batch.lower()))
    )
    return (_job(cluster, row) for row in np.flatnonzero(members).tolist())


def _in_range(cluster: Cluster, name: str) -> Iterator[Subject]:
    covering = cluster.job.alias.where(lambda alias: "[" in alias and _covers(alias, name))
    return (_job(cluster, row) for row in np.flatnonzero(covering).tolist())


def _covers(alias: str, name: str) -> bool:
    """One record may stand for many jobs that have not started, as "22_[4-6,10-20:2]" does for "22_5"."""
    stem = name.rstrip("0123456789")
    number = int(digits) if 0 < len(digits := name[len(stem) :]) <= 18 else -1
    spans = _RANGE.findall(alias) if alias.startswith(f"{stem}[") else []
    return any(number in range(int(first), int(last or first) + 1, int(step or 1)) for first, last, step in spans)


def _without_step(name: str) -> str:
    """Return the job of a step that Slurm prints as "22_5.batch"."""
    return step[1] if (step := _STEP.fullmatch(name)) else name


def _last_piece(name: str) -> str:
    return _PARTS.split(name.lower())[-1]


def _abbreviates(name: str, whole: str) -> bool:
    """An id may name its place first, as in "ap1.example.org#7.0#1700000000", for which "7.0" and "ap1#7.0" stand."""
    given, (place, *rest) = _PARTS.split(name), _PARTS.split(whole)
    if len(given) == 1:
        return name in rest
    return same_host(given[0], place) and given[1:] == rest[: len(given) - 1]


def _job(cluster: Cluster, row: int) -> Subject:
    job, source = cluster.jobs[row], cluster.sources[cluster.job.source[row]]
    return Subject("job", job.id, source.name, row, f"{cluster.job.user[row]}, {job.state}")


def _node(cluster: Cluster, row: int) -> Subject:
    return Subject("node", cluster.nodes[row].name, cluster.sources[cluster.node.source[row]].name, row)


def _ambiguous(name: str, found: list[Subject]) -> str:
    def command(subject: Subject) -> str:
        namesakes = sum(other[:2] == subject[:2] for other in found)
        source = ("--source", subject.source) if namesakes > 1 else ()
        line = shlex.join(("mosaic", "show", f"--{subject.kind}", subject.name, *source))
        return printable(f"  {line}  # {subject.about}" if subject.about else f"  {line}")

    more = [f"  and {format_number(len(found) - _LISTED)} more"] if len(found) > _LISTED else []
    return "\n".join(
        (
            f"{name!r} may mean {'any of these; run one' if found[1:] else 'this'}:",
            *map(command, found[:_LISTED]),
            *more,
        )
    )


def _missing(cluster: Cluster, name: str, kind: str | None) -> str:
    names = {user.partition("@")[0] for user in cluster.job.user.names} if kind in (None, "user") else set()
    names |= {short_name(node.name) for node in cluster.nodes[:5000]} if kind in (None, "node") else set()
    close = get_close_matches(name, names - {name}, 1, 0.75)
    hint = "jobs far back in the queue are not listed, and `mosaic import` adds the past to the ledger"
    if not cluster.config.ledger.enabled:
        hint = "jobs that have ended, and those far back in the queue, are not listed"
    hint = f"did you mean {close[0]!r}?" if close else "check the name" if kind == "node" else hint
    return f"no {kind or 'job, node or user'} is known as {name!r}; {hint}"
