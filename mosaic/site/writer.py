"""Which file goes into which of the two sites. Whatever is not put into `both` stays private."""

from mosaic.analysis import usage
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.queues import queues
from mosaic.analysis.totals import summary
from mosaic.findings.report import Findings
from mosaic.site import api
from mosaic.site.assets import assets
from mosaic.site.badges import badges
from mosaic.site.details import detail_scripts
from mosaic.site.pages import Pages, Private
from mosaic.site.pictures import pictures
from mosaic.site.publish import POINTER, publishing
from mosaic.site.scripts import script
from mosaic.site.squares import colours_script, squares_script
from mosaic.site.sysview import sysview_feed
from mosaic.site.views import Wall
from mosaic.timings import Timings


def write_site(cluster: Cluster, findings: Findings, timings: Timings) -> None:
    with publishing(cluster.config) as (generation, public, admin):
        with timings.stage("wall"):
            wall, whole, marks = Wall(cluster), summary(cluster), badges(cluster)
            squares, colours = squares_script(cluster, wall), colours_script()
        with timings.stage("pictures"):
            shared = dict(pictures(cluster, wall))
        with timings.stage("pages"):
            shared["effcy.txt"] = api.efficiency_text(whole)
            shared[POINTER] = script(generation)
            shared |= {f"assets/{name}": data for name, data in assets().items()}
            for folder, told, private in (
                (public, api.public_summary(whole), None),
                (admin, whole, Private(marks, findings.totals)),
            ):
                pages = Pages(cluster, wall, told, generation, None, [], private)
                folder.put_data("squares.js", squares)
                folder.put_data("colours.js", colours)
                folder.put_data("status.js", pages.status_script())
                for path, data in (*shared.items(), *pages.files(), ("api/summary.json", api.as_json(told))):
                    if private or path != "assets/details.js":
                        folder.put(path, data)
        with timings.stage("details"):
            for name, data in detail_scripts(cluster, findings):
                admin.put_data(name, data)
            cube = usage.cube(cluster)
            admin.put_data("usage.js", script({"cube": cube, "top": usage.top_consumers(cube)}))
            admin.put_data("queues.js", script(queues(cluster)))
            admin.put_data(
                "findings.js",
                script({"folded": findings.folded, "more": findings.more_folds, "totals": findings.totals}),
            )
        with timings.stage("api"):
            admin.put("api/nodes.json", api.nodes_json(cluster))
            admin.put("api/jobs.json", api.jobs_json(cluster))
            admin.put("api/users.json", api.as_json(usage.users(cube)))
            admin.put("api/groups.json", api.as_json(usage.groups(cube)))
            admin.put("api/findings.json", api.as_json(findings.rows))
            if cluster.config.sysview_feed:
                admin.put("mosaic.json", sysview_feed(cluster, wall, marks))
