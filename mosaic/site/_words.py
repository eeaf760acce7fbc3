"""What a search finds jobs and nodes by, beyond their ids and the index. A page loads it with its first search."""

from mosaic.analysis.columns import Labels, labels
from mosaic.report import Report
from mosaic.site.scripts import deflated, script


def words_script(report: Report) -> bytes:
    job, nodes = report.cluster.job, report.nodes
    columns: dict[str, Labels] = {
        "name": job.name,
        "jobGpu": job.gpu_model,
        "nodeGpu": nodes.gpu_model,
        "reason": nodes.reasons,
        "status": labels(report.cluster.nodes, "status"),
        "state": nodes.state,
    }
    return script({key: {"names": deflated(each.names), "codes": each.codes} for key, each in columns.items()})
