"""One answer about a cluster. For several, keep one `mosaic.report.Report`, which works each figure out once."""

from mosaic.analysis.cluster import Cluster
from mosaic.report import Report
from mosaic.show.answers import JobFacts, NodeFacts, Overview, UserFacts


def overview(cluster: Cluster) -> Overview:
    return Report(cluster).overview()


def job_facts(cluster: Cluster, row: int) -> JobFacts:
    return Report(cluster).job(row)


def node_facts(cluster: Cluster, row: int) -> NodeFacts:
    return Report(cluster).node(row)


def user_facts(cluster: Cluster, user: str) -> UserFacts:
    return Report(cluster).user(user)
