"""What the Nodes page and a node's own page load."""

from collections import defaultdict
from itertools import count

import numpy as np
from msgspec import structs

from mosaic.analysis.columns import Labels, labels
from mosaic.model import STATES, WORKING
from mosaic.report import Report
from mosaic.report._nodes import Trouble
from mosaic.site.scripts import deflated, script

_LONGEST_SEARCH = 2000


def problems_script(report: Report) -> bytes:
    """Pack `Report.problems` without the lists of names, but for a host list that is short enough to search for."""
    return script(
        [
            structs.replace(
                each, nodes=(), acknowledged_nodes=(), hostlist=each.hostlist * (len(each.hostlist) <= _LONGEST_SEARCH)
            )
            for each in report.problems
        ]
    )


def nodes_script(report: Report) -> bytes:
    """Pack `Report.nodes`. Nodes that are out for one reason since one moment share a record."""
    cluster, table = report.cluster, report.nodes
    troubles: defaultdict[Trouble, int] = defaultdict(count().__next__)
    trouble = np.full(len(cluster.nodes), -1)
    trouble[list(table.troubles)] = [troubles[each] for each in table.troubles.values()]
    return script(
        {
            "state": table.state,
            "status": labels(cluster.nodes, "status"),
            "partitions": Labels.of(", ".join(node.all_partitions) for node in cluster.nodes),
            "cores": cluster.cores.sum(axis=1),
            "busy": cluster.cores[:, list(map(STATES.index, WORKING))].sum(axis=1),
            "idle": cluster.cores[:, STATES.index("idle")],
            # As text, for a 32-bit float would round the bytes in a CSV.
            "memory": deflated([node.memory for node in cluster.nodes]),
            "memoryFree": deflated([node.memory_free for node in cluster.nodes]),
            "gpus": table.gpus,
            "gpuModel": table.gpu_model,
            "load": cluster.node.load,
            "jobs": table.jobs,
            "suspended": table.suspended,
            "first": np.array(list(table.troubles), np.int64),
            "trouble": trouble,
            "troubles": deflated(list(troubles)),
        }
    )
