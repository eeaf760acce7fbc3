"""`admin/mosaic.json`: a record for each core, for the viewers that were written for htcondor-sysview."""

import html
import math
from collections.abc import Iterator
from urllib.parse import urlencode

import msgspec

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.totals import data_time
from mosaic.model import NO_JOB, STATES
from mosaic.site import palette
from mosaic.site.api import json_list
from mosaic.site.badges import Badges
from mosaic.site.views import Wall
from mosaic.units import format_duration, format_local_time, format_number, format_percent, format_size


def sysview_feed(cluster: Cluster, wall: Wall, badges: Badges) -> Iterator[bytes]:
    yield b'{"time":%b,"nodes":' % msgspec.json.encode(format_local_time(data_time(cluster)))
    yield from json_list(map(msgspec.Raw, _cores(cluster, wall, badges)))
    yield b"}\n"


def _cores(cluster: Cluster, wall: Wall, badges: Badges) -> Iterator[bytes]:
    table, shades = wall.cores.colours(cluster.config.palette)
    colours = [dict(zip("rgb", colour, strict=True)) for colour in table.tolist()]
    background = dict(zip("rgb", palette.rgb(palette.BACKGROUND), strict=True))
    marks = ["", *(mark.letter or mark.label for mark in badges.marks)]
    base = cluster.config.base_url and cluster.config.base_url.rstrip("/") + "/admin/"
    strip = wall.cores
    columns = (strip.node, strip.state, strip.millis, shades, cluster.run.job, badges.of_run)
    last, end = -1, 0
    for node, state, millis, shade, job, badge in zip(*(column.tolist() for column in columns), strict=True):
        start = end if node == last else 0
        last, end = node, start + millis
        name = cluster.nodes[node].name
        link = f"node.html#{urlencode({'name': name})}"
        if job != NO_JOB:
            source = cluster.sources[cluster.job.source[job]].name
            link = f"job.html#{urlencode({'source': source, 'id': cluster.jobs[job].id})}"
        rest = msgspec.json.encode(
            {
                "state": STATES[state],
                "color": colours[shade],
                "background_color": background,
                "dot_type": marks[badge],
                "text": [html.escape(line) for line in _lines(cluster, node, STATES[state], job)],
                "link": base + link,
            }
        )
        host = msgspec.json.encode(name)[:-1]
        for core in range(math.ceil(start / 1000), math.ceil(end / 1000)):
            yield b'{"name":%b/%d",%b' % (host, core, rest[1:])


def _lines(cluster: Cluster, node_index: int, state: str, job_index: int) -> Iterator[str]:
    node = cluster.nodes[node_index]
    yield node.name
    yield f"{state}: {node.note}" if node.note else state
    if node.load is not None:
        yield f"load {format_number(node.load, 2)}"
    if job_index != NO_JOB:
        job = cluster.jobs[job_index]
        yield f"user {cluster.job.user[job_index]}"
        yield f"job {job.id}"
        for label, seconds in (("wall time", job.wall), ("CPU time", job.cpu)):
            yield f"{label} {'unknown' if seconds is None else format_duration(seconds)}"
        yield f"efficiency {format_percent(job.efficiency)}" + ("" if job.efficiency is None else f" ({job.basis})")
        for label, now, peak in (
            ("resident", job.resident, job.resident_peak),
            ("virtual", job.virtual, job.virtual_peak),
        ):
            size = now or peak
            yield f"{label} memory {'unknown' if size is None else format_size(size)}" + " (peak)" * bool(
                peak and not now
            )
