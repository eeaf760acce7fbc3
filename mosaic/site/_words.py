"""What a search finds jobs and nodes by, beyond their ids and the index. A page loads it with its first search."""

from mosaic.analysis.columns import Labels, many_labels
from mosaic.report import Report
from mosaic.site.scripts import deflated, script


def words_script(report: Report) -> bytes:
    jobs, nodes = many_labels(report.cluster.jobs, "name", "gpu_model"), report.nodes
    columns: dict[str, Labels] = {
        "name": jobs["name"],
        "jobGpu": jobs["gpu_model"],
        "nodeGpu": nodes.gpu_model,
        "reason": nodes.reasons,
        "status": many_labels(report.cluster.nodes, "status")["status"],
        "state": nodes.state,
    }
    return script({key: {"names": deflated(each.names), "codes": each.codes} for key, each in columns.items()})
