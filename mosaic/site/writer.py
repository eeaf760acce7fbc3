"""Publishing the two sites, in two processes."""

from collections.abc import Callable, Iterable
from functools import partial

from mosaic._forks import shared
from mosaic.analysis.cluster import Cluster
from mosaic.findings import Findings
from mosaic.history import Memory
from mosaic.history.frames import Frames
from mosaic.report import Report
from mosaic.site import api
from mosaic.site.details import column_scripts, record_scripts
from mosaic.site.pictures import _in_groups
from mosaic.site.publish import Folder, publishing
from mosaic.site.views import Wall
from mosaic.timings import Timings

_Files = Iterable[tuple[str, bytes]]


def write_site(cluster: Cluster, findings: Findings, memory: Memory, frames: Frames | None, timings: Timings) -> None:
    """Call `write_report` with findings and a history that are at hand."""
    write_report(Report(cluster, findings, memory), frames, timings)


def write_report(report: Report, frames: Frames | None, timings: Timings) -> None:
    """Publish both sites, or neither."""
    with publishing(report.cluster.config) as (generation, public, admin):
        with timings.stage("wall"):
            wall = Wall(report.cluster, report)
        with shared(_large_files(report, wall, public, admin)) as finish:
            from mosaic.site._contents import put_contents  # here, so that the second process need not wait for it

            put_contents(report, wall, frames, generation, public, admin, timings)
            with timings.stage("pictures"):
                finish()


def _large_files(report: Report, wall: Wall, public: Folder, admin: Folder) -> list[Callable[[], None]]:
    """Return tasks for the files with a row for every job, and for the pictures. None reads the ledger or history."""
    cluster, findings = report.cluster, report.findings

    def put_data(files: _Files) -> None:
        for name, data in files:
            admin.put_data(name, data)

    def put_pictures(files: _Files) -> None:
        for name, data in files:
            public.put_changed(name, data)
            admin.put_changed(name, data)

    return [
        partial(admin.put, "api/jobs.json", api.jobs_json(cluster, report)),
        partial(put_data, record_scripts(cluster)),
        partial(put_data, column_scripts(cluster, findings, report)),
        partial(admin.put, "api/findings.json", api.json_list(findings.rows)),
        *(partial(put_pictures, group) for group in _in_groups(cluster, wall)),
    ]
