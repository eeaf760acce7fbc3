"""What a page needs to draw the wall. It holds nothing private, so both sites and the replay's frames share it."""

import numpy as np

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Labels
from mosaic.history.frames import FORMAT
from mosaic.hosts import natural_key
from mosaic.model import STATES
from mosaic.site import palette
from mosaic.site._marks import MARKS, RINGED
from mosaic.site.scripts import script
from mosaic.site.views import Strip, Wall


def squares_script(cluster: Cluster, wall: Wall) -> bytes:
    node = cluster.node

    def strip(runs: Strip, flagged: Flags) -> dict[str, object]:
        per_node = np.bincount(runs.node, minlength=len(cluster.nodes))
        marks = {"estimated": runs.estimated, "excused": runs.excused, "flagged": flagged}
        return {"perNode": per_node, "millis": runs.millis, "shade": runs.shade, **marks}

    nodes = {
        "glidein": node.glidein,
        "nested": node.nested,
        "failing": wall.failing,
        "marked": {name: rows.tolist() for name, rows in wall.marked.items()},
        "partitions": Labels.of(",".join(each.partitions) for each in cluster.nodes),
        "home": wall.home,
        "source": Labels([source.name for source in cluster.sources], node.source),
        "partition": node.partition.ordered(natural_key),
        "site": node.site.ordered(natural_key),
    }
    gpus = {**strip(wall.gpus, wall.flagged_gpus), "model": wall.gpus.group}
    return script({"format": FORMAT, "nodes": nodes, "cores": strip(wall.cores, wall.flagged_cores), "gpus": gpus})


def colours_script() -> bytes:
    return script(
        {
            "states": STATES,
            "named": palette.NAMED,
            "steps": palette.STEPS,
            "background": palette.BACKGROUND,
            "outline": palette.OUTLINE,
            "excused": palette.EXCUSED,
            "finding": palette.FINDING,
            "farIdle": palette.FAR_IDLE,
            "slowStart": palette.SLOW_START,
            "slow": palette.is_slow_start(palette.every_shade()),
            "far": {name: palette.far_scale(name) for name in palette.PALETTES},
            "marks": {name: mark._asdict() for name, mark in MARKS.items()},
            "ringed": RINGED,
            "palettes": {name: palette.table(name) for name in palette.PALETTES},
            "ramps": {
                "user": palette.distinct(),
                **{name: palette.ramp(stops) for name, stops in palette.RAMPS.items()},
            },
        }
    )
