"""The jobs and nodes that a group, partition, list, wildcard, job name, GPU model or reason means."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from msgspec import Struct

from mosaic.analysis.columns import Flags, Labels, many_labels
from mosaic.hosts import expand, short_name
from mosaic.report import Report
from mosaic.report._answers import JobLine
from mosaic.report._nodes import NodeLine
from mosaic.show.lookup import _abbreviates, _covers, _last_piece, _without_step

_FIELD = re.compile(r"(?is)(user|group|job|batch|name|node|partition|queue|site|gpu|reason):(.+)")
_CHOICE = re.compile(r"(?:\[[^\]]*\]|[^,])+")
_PIECES = re.compile(r"[#/]")
_SHORTEST_PART = 2
_KIND_FIELDS = {"job": ("job", "name"), "node": ("node",), "user": ("user",)}


class Matches(Struct, frozen=True):
    """What `mosaic show --json` prints for a name that means several jobs or nodes."""

    search: str
    fields: list[str]
    """Those in which it was found, such as group or partition."""
    nodes: list[NodeLine]
    jobs: list[JobLine]
    """The costliest findings first. Where nodes match, their jobs are among these."""


class _Value:
    """Names with commas between them, each of which may have `*` or the ranges of a host list."""

    def __init__(self, text: str) -> None:
        self.text = text.lower()
        self.choices = [_without_step(choice.strip()) for choice in _CHOICE.findall(self.text)]
        self.is_list = len(self.choices) > 1
        names = {self.text, *self.choices}
        for choice in self.choices:
            with suppress(ValueError):  # then its brackets are part of a name
                names.update(expand(choice) if "[" in choice else ())
        self._names = {name for name in names if name and "*" not in name}
        self._wildcards = [name.split("*") for name in names if "*" in name]
        self._by_piece: dict[str, list[str]] = {}
        for name in self._names:
            self._by_piece.setdefault(_last_piece(name), []).append(name)

    def whole(self, name: str) -> bool:
        name = name.lower()
        return name in self._names or (name != "" and any(_fits(name, parts) for parts in self._wildcards))

    def part(self, name: str) -> bool:
        return self.text in name.lower() or self.whole(name)

    def job_id(self, name: str) -> bool:
        """Whether an id is meant, whole or abbreviated."""
        place, *rest = pieces = _PIECES.split(name := name.lower())
        if any(_abbreviates(given, name) for piece in rest for given in self._by_piece.get(piece, ())):
            return True
        # Never the piece after a second "#", where HTCondor puts a time.
        short = (rest[0], f"{place}#{rest[0]}", f"{short_name(place)}#{rest[0]}") if "#" in name else pieces[-1:]
        return name in self._names or any(map(self.whole, short if "#" in name else (name, *short)))

    def alias(self, alias: str) -> bool:
        return self.whole(alias) or ("[" in alias and any(_covers(alias, choice) for choice in self.choices))


def search(report: Report, text: str, kind: str | None = None, source: str | None = None) -> Matches | None:
    """Find one term of the pages' search. None if nothing matches."""
    cluster = report.cluster
    fields, jobs, nodes = matching(report, text, kind)
    if source:
        number = [each.name for each in cluster.sources].index(source)
        jobs, nodes = jobs & (cluster.job.source == number), nodes & (cluster.node.source == number)
    rows = [row for row in report.nodes.order if nodes[row]]
    jobs[[job for row in rows for job in report.nodes.jobs_on(row)]] = True
    if not rows and not jobs.any():
        return None
    found = np.flatnonzero(jobs)
    found = found[np.argsort(cluster.job.waiting[found], kind="stable")]
    return Matches(text, fields, list(report.nodes.lines(rows)), report._ranked(found.tolist()))


def matching(report: Report, text: str, kind: str | None = None) -> tuple[list[str], Flags, Flags]:
    """Return the fields in which a term is found, and which jobs and nodes it matches."""
    named = _FIELD.fullmatch(text)
    value = _Value((named[2] if named else text).strip('"'))
    wanted = (named[1].lower(),) if named else _KIND_FIELDS.get(kind or "")
    found = {"jobs": np.zeros(len(report.cluster.jobs), bool), "nodes": np.zeros(len(report.cluster.nodes), bool)}
    fields: list[str] = []
    for tier in (_names, _words, _parts):
        # A number is an id, or else nothing: an ended job's must not find the jobs that are named after it.
        if not wanted and tier is not _names and value.text.isdecimal():
            break
        for field, of, column, test in tier(report, value):
            if (not wanted or field in wanted) and (hits := column.where(test)).any():
                found[of] |= hits
                fields += [field] * (field not in fields)
        if fields and not named and not (value.is_list and tier is _names):
            break
    return fields, found["jobs"], found["nodes"]


_Columns = Iterator[tuple[str, str, Labels, Callable[[str], bool]]]


def _names(report: Report, value: _Value) -> _Columns:
    cluster, job = report.cluster, report.cluster.job

    def any_of(names: str) -> bool:
        return any(map(value.whole, names.split(",")))

    yield "job", "jobs", Labels.of(each.id for each in cluster.jobs), value.job_id
    yield "job", "jobs", job.alias, value.alias
    yield "job", "jobs", job.batch, value.job_id
    yield "batch", "jobs", job.batch, value.whole
    yield "user", "jobs", job.full_user, lambda name: value.whole(name) or value.whole(name.partition("@")[0])
    yield "group", "jobs", job.group, value.whole
    hosts = Labels.of(node.name for node in cluster.nodes)
    yield "node", "nodes", hosts, lambda name: value.whole(name) or value.whole(short_name(name))
    yield "partition", "nodes", Labels.of(",".join(node.all_partitions) for node in cluster.nodes), any_of
    yield "partition", "jobs", job.queue, any_of
    yield "queue", "jobs", job.queue, any_of
    yield "site", "nodes", cluster.node.site, value.whole


def _words(report: Report, value: _Value) -> _Columns:
    jobs = many_labels(report.cluster.jobs, "name", "gpu_model")
    yield "name", "jobs", jobs["name"], value.whole
    yield "gpu", "jobs", jobs["gpu_model"], value.whole
    yield "gpu", "nodes", report.nodes.gpu_model, lambda models: any(map(value.whole, models.split(", ")))


def _parts(report: Report, value: _Value) -> _Columns:
    if len(value.text) >= _SHORTEST_PART or "*" in value.text:
        yield "gpu", "jobs", Labels.of(job.gpu_model for job in report.cluster.jobs), value.part
        yield "gpu", "nodes", report.nodes.gpu_model, value.part
        yield "reason", "nodes", report.nodes.reasons, value.part


def _fits(name: str, parts: list[str]) -> bool:
    """Whether a name is these parts in order, with anything between them."""
    first, *middle, last = parts
    at = len(first)
    for part in middle:
        if (at := name.find(part, at)) < 0:
            return False
        at += len(part)
    return name.startswith(first) and name.endswith(last) and at <= len(name) - len(last)
