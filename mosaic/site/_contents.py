"""Which file goes into which of the two sites, apart from the large ones that `writer` shares out."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from msgspec import structs

from mosaic._problems import for_public
from mosaic.analysis import usage
from mosaic.history.frames import Frames
from mosaic.report import Report
from mosaic.site import api
from mosaic.site._attention import attention
from mosaic.site._ended import ended_files, ledger_notes
from mosaic.site._free import free_files, maintenance_notice, reservation_rows
from mosaic.site._nodes import nodes_script, problems_script
from mosaic.site._queues import queue_scripts
from mosaic.site._usage_reports import put_usage_reports
from mosaic.site._words import words_script
from mosaic.site.assets import assets
from mosaic.site.badges import badges
from mosaic.site.pages import Pages, Private
from mosaic.site.publish import POINTER, Content, Folder
from mosaic.site.replay import _put_names, keep_frame, put_replay
from mosaic.site.scripts import deflated, script
from mosaic.site.squares import colours_script, squares_script
from mosaic.site.sysview import sysview_feed
from mosaic.site.views import Wall
from mosaic.timings import Timings

_Files = Iterator[tuple[str, Content]]


def put_contents(
    report: Report, wall: Wall, frames: Frames | None, generation: str, public: Folder, admin: Folder, timings: Timings
) -> None:
    """Put the pages, the replay, and the data that comes from the history and the ledger or is small."""
    cluster = report.cluster
    with ThreadPoolExecutor(1) as thread:
        notes = ledger_notes(report)
        ended = thread.submit(ended_files, report, notes, admin.published)  # DuckDB lets go of the interpreter's lock
        with timings.stage("history"):
            change = trend.change if (trend := report.memory.history.trend) else None
        with timings.stage("wall"):
            whole, marks = report.summary, badges(cluster)
            shared_data = {"squares.js": squares_script(cluster, wall), "colours.js": colours_script()}
        with timings.stage("replay"):
            times = []
            if frames:
                keep_frame(cluster, wall, frames)
                times = frames.last_day(cluster.now)
                put_replay(frames, times, public, admin)
                _put_names(frames, times, admin)
        with timings.stage("pages"):
            shared = {"effcy.txt": api.efficiency_text(whole), POINTER: script(generation)}
            audiences = (
                (public, api.public_summary(whole), None),
                (admin, whole, Private(marks, report.findings.totals, notes, attention(report))),
            )
            maintenance = maintenance_notice(report)
            for folder, told, private in audiences:
                pages = Pages(cluster, wall, told, generation, change, times, private, report.problems, maintenance)
                free = free_files(report, private=bool(private))
                folder.put("api/free.json", free.api)
                for name, data in {**shared_data, "status.js": pages.status_script(), "free.js": free.script}.items():
                    folder.put_data(name, data)
                for path, data in (*shared.items(), *pages.files()):
                    folder.put(path, data)
                for path, data in assets(admin=bool(private)).items():
                    folder.put_changed(path, data)
                folder.put("api/summary.json", api.as_json(told))
                folder.put(
                    "api/problems.json", api.json_list(report.problems if private else for_public(report.problems))
                )
        with timings.stage("details"):
            for name, content in _admin_data(report):
                admin.put_data(name, content)
        with timings.stage("api"):
            for name, content in _admin_api(report):
                admin.put(f"api/{name}.json", content)
            if cluster.config.sysview_feed:
                admin.put("mosaic.json", sysview_feed(cluster, wall, marks))
        if cluster.config.ledger.enabled:
            with timings.stage("reports"):
                put_usage_reports(cluster, admin)
        with timings.stage("ended"):
            ended.result().put(admin)


def _admin_data(report: Report) -> _Files:
    cube, findings = report.cube, report.findings
    yield "usage.js", script({"cube": cube, "top": usage.top_consumers(cube), "costliest": report.costliest_users(10)})
    folds = {"folded": findings.folded, "more": findings.more_folds, "totals": findings.totals}
    yield "findings.js", script(deflated(folds))
    yield from queue_scripts(report)
    yield "reservations.js", script(deflated(list(reservation_rows(report, private=True))))
    yield "history.js", script(deflated(report.memory.history))
    yield "changes.js", script(deflated(report.change_log))
    yield "words.js", words_script(report)
    yield "told.js", script([structs.replace(row, messages=[]) for row in report.told])
    yield "nodes.js", nodes_script(report)
    yield "problems.js", problems_script(report)


def _admin_api(report: Report) -> _Files:
    yield "nodes", api.nodes_json(report.cluster, report)
    yield "users", api.as_json(usage.users(report.cube))
    yield "groups", api.as_json(usage.groups(report.cube))
    yield "told", api.json_list(report.told)
    yield "history", api.as_json(report.memory.history)
