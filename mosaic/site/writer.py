"""Which file goes into which of the two sites."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from mosaic.analysis import usage
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.queues import queues
from mosaic.analysis.totals import summary
from mosaic.findings import Findings
from mosaic.history import Memory
from mosaic.history.frames import Frames
from mosaic.site import api
from mosaic.site._verdicts import Verdicts
from mosaic.site.assets import assets
from mosaic.site.badges import badges
from mosaic.site.details import column_scripts, record_scripts
from mosaic.site.pages import Pages, Private
from mosaic.site.pictures import pictures
from mosaic.site.publish import POINTER, Content, publishing
from mosaic.site.replay import keep_frame, put_replay
from mosaic.site.scripts import script
from mosaic.site.squares import colours_script, squares_script
from mosaic.site.sysview import sysview_feed
from mosaic.site.views import Wall
from mosaic.timings import Timings

_Files = Iterator[tuple[str, Content]]


def write_site(cluster: Cluster, findings: Findings, memory: Memory, frames: Frames | None, timings: Timings) -> None:
    """Publish both sites, or neither."""
    with publishing(cluster.config) as (generation, public, admin), ThreadPoolExecutor(2) as beside:
        with timings.stage("wall"):
            wall, whole, marks = Wall(cluster, findings), summary(cluster), badges(cluster)
            shared_data = {"squares.js": squares_script(cluster, wall), "colours.js": colours_script()}
        # Pillow, NumPy and zlib let go of the interpreter's lock, so these run while this thread encodes JSON.
        drawing = beside.submit(dict[str, bytes], pictures(cluster, wall))
        columns = beside.submit(dict[str, bytes], column_scripts(cluster, findings))
        with timings.stage("replay"):
            times = []
            if frames:
                keep_frame(cluster, wall, frames)
                times = frames.last_day(cluster.now)
                put_replay(frames, times, public, admin)
        with timings.stage("pages"):
            shared = {"effcy.txt": api.efficiency_text(whole), POINTER: script(generation)}
            trend = memory.history.trend
            audiences = ((public, api.public_summary(whole), None), (admin, whole, Private(marks, findings.totals)))
            for folder, told, private in audiences:
                pages = Pages(cluster, wall, told, generation, trend.change if trend else None, times, private)
                for name, data in {**shared_data, "status.js": pages.status_script()}.items():
                    folder.put_data(name, data)
                for path, data in (*shared.items(), *assets(admin=bool(private)).items(), *pages.files()):
                    folder.put(path, data)
                folder.put("api/summary.json", api.as_json(told))
        with timings.stage("details"):
            verdicts = Verdicts(cluster, findings)
            cube = usage.cube(cluster, verdicts.cost)
            for name, content in _admin_data(cluster, cube, findings, verdicts, memory):
                admin.put_data(name, content)
        with timings.stage("api"):
            for name, content in _admin_api(cluster, cube, findings, memory):
                admin.put(f"api/{name}.json", content)
            if cluster.config.sysview_feed:
                admin.put("mosaic.json", sysview_feed(cluster, wall, marks))
        with timings.stage("details"):
            for name, data in columns.result().items():
                admin.put_data(name, data)
        with timings.stage("pictures"):
            for name, data in drawing.result().items():
                public.put(name, data)
                admin.put(name, data)


def _admin_data(cluster: Cluster, cube: usage.Cube, findings: Findings, verdicts: Verdicts, memory: Memory) -> _Files:
    yield from record_scripts(cluster)
    costliest = usage.holders(cluster.job.user, verdicts.cost, 10)
    yield "usage.js", script({"cube": cube, "top": usage.top_consumers(cube), "costliest": costliest})
    yield "queues.js", script(queues(cluster))
    yield "findings.js", script({"folded": findings.folded, "more": findings.more_folds, "totals": findings.totals})
    yield "history.js", script(memory.history)
    yield "changes.js", script(list(memory.changes.items()))


def _admin_api(cluster: Cluster, cube: usage.Cube, findings: Findings, memory: Memory) -> _Files:
    yield "nodes", api.nodes_json(cluster)
    yield "jobs", api.jobs_json(cluster, findings)
    yield "users", api.as_json(usage.users(cube))
    yield "groups", api.as_json(usage.groups(cube))
    yield "findings", api.json_list(findings.rows)
    yield "history", api.as_json(memory.history)
