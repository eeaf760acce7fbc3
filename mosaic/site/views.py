"""The four views of the wall: which squares each shows, in which groups, and what its legend counts."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, Ints, Labels, exact, sum_by
from mosaic.analysis.totals import Totals, totals
from mosaic.hosts import natural_key
from mosaic.model import BASES, STATES, WORKING
from mosaic.report import Report
from mosaic.report._ended import failing_nodes
from mosaic.report._verdicts import Verdicts
from mosaic.site import palette
from mosaic.site._marks import marked_nodes

_BUSY, _IDLE = STATES.index("busy"), STATES.index("idle")

LEGEND_ORDER = ("busy", "backfill", "claimed", "idle", "owner", "offline", "maintenance", "down", "unknown")
_MISLEADING = 0.25


@dataclass(frozen=True)
class Strip:
    """Runs of squares, node by node."""

    node: Ints
    state: Ints
    millis: Ints
    """Thousandths of a square, so that fractions add up exactly."""
    shade: Ints
    estimated: Flags
    group: Labels
    excused: Flags | None = None
    """Where the contrast palette has `palette.EXCUSED` in place of the shade."""

    def colours(self, palette_name: str) -> tuple[palette.Colours, Ints]:
        """Return a palette's table of colours, and each run's row in it."""
        table = palette.table(palette_name)
        rows = self.shade
        if palette_name == "contrast" and self.excused is not None:
            rows = np.where(self.excused, len(table), rows)
        return np.vstack([table, np.array(palette.rgb(palette.EXCUSED), np.uint8)]), rows

    def far_colours(self, palette_name: str) -> tuple[palette.Colours, Ints]:
        """Return the same for a wall seen from far out, where every busy run has the efficiency of its node."""
        table = palette.table(palette_name)[: len(palette.NAMED)].copy()
        table[_IDLE] = palette.rgb(palette.FAR_IDLE)
        return np.vstack([table, palette.far_scale(palette_name)]), self._far_rows

    @cached_property
    def _far_rows(self) -> Ints:
        """templates/js/wall/paint.js does the same."""
        percent = palette.percents(palette.every_shade())[self.shade]
        weight = self.millis * (percent >= 0)
        known, used = np.bincount(self.node, weight), np.bincount(self.node, weight * percent)
        excused = 0 if self.excused is None else np.bincount(self.node, weight * self.excused)
        step = (used / np.maximum(known, 1) + 0.5).astype(np.int64) + palette.STEPS * (2 * excused > known)
        of_node = np.where(known > 0, len(palette.NAMED) + step, palette.NO_FIGURE)
        return np.where(self.state == _BUSY, of_node[self.node], self.shade)

    def where(self, keep: Flags) -> "Strip":
        columns = (self.node, self.state, self.millis, self.shade)
        group = Labels(self.group.names, self.group.codes[keep])
        node, state, millis, shade = (column[keep] for column in columns)
        excused = None if self.excused is None else self.excused[keep]
        return Strip(node, state, millis, shade, self.estimated[keep], group, excused)


@dataclass(frozen=True)
class View:
    key: str
    """Names its page and its pictures."""
    title: str
    unit: str
    strip: Strip
    totals: Totals
    """The figures above it."""
    empty: str
    """What to say if it has no squares."""
    marked: dict[str, Ints] = field(default_factory=dict)
    """The nodes of the cluster that have each mark."""
    flagged: bool = False
    """Whether any of its jobs has a finding."""

    @cached_property
    def mark_counts(self) -> dict[str, int]:
        """How many nodes it shows with each mark, for the marks that occur."""
        counts = {name: int(np.isin(rows, self.strip.node, kind="table").sum()) for name, rows in self.marked.items()}
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def shades(self) -> set[str]:
        """The names of the special shades that it shows."""
        excused = self.strip.excused is not None and self.strip.excused.any()
        return palette.present(self.strip.shade) | ({"excused"} if excused else set())

    @property
    def misleads(self) -> bool:
        """Whether its classic colours make it look far more efficient than it is."""
        return self.slow_share >= _MISLEADING

    @cached_property
    def slow_share(self) -> float:
        """The share of its busy squares that are green only because their jobs are young."""
        if "slow" not in self.shades:
            return 0
        slow = palette.is_slow_start(palette.every_shade())[self.strip.shade]
        return float(self.strip.millis[slow].sum() / max(self.strip.millis[self.strip.state == _BUSY].sum(), 1))

    @property
    def legend(self) -> dict[str, float]:
        """Its squares by state. They add up to all that it shows."""
        counts = sum_by(self.strip.state, self.strip.millis / 1000, len(STATES))
        shown = WORKING if self.key == "sugar" else LEGEND_ORDER
        return {state: exact(counts[STATES.index(state)]) for state in shown}

    @property
    def size(self) -> float:
        return exact(int(self.strip.millis.sum()) / 1000)

    @property
    def is_known(self) -> bool:
        """False if all that it counts belongs to silent sources."""
        if self.key == "gpu":
            return not self.size or self.legend["unknown"] < self.size
        return not self.totals.cores["total"] or self.totals.cores["unknown"] < self.totals.cores["total"]

    def shade_name(self, state: str) -> str:
        """Which of `palette.NAMED` stands for a state in this view."""
        return "unclaimed" if (self.key, state) == ("glidein", "idle") else state


class Wall:
    """The squares of a cluster, and the views of them."""

    def __init__(self, cluster: Cluster, report: Report | None = None) -> None:
        report = report or Report(cluster)
        verdicts, whole = report.verdicts, report.summary
        self.home = _homes(cluster)
        """For each node, the group that it is drawn in unless the reader chooses another."""
        self.cores = _core_strip(cluster, self.home, verdicts)
        self.gpus = _gpu_strip(cluster, verdicts)
        glidein = cluster.node.glidein
        self.only_glideins = bool(len(glidein) and glidein.all())
        on_glidein = glidein[self.cores.node]
        working = np.isin(self.cores.state, [STATES.index(state) for state in WORKING]) & (
            on_glidein == self.only_glideins
        )
        no_nodes = "Every node is a glidein." if self.only_glideins else "No machines are reported."
        no_jobs = "What runs is not known." if whole.cores["unknown"] else "No job is running."
        views = (
            View("wall", "Wall", "core", self.cores.where(~on_glidein), whole, no_nodes),
            View("sugar", "Running", "core", self.cores.where(working), whole, no_jobs),
            View("glidein", "Glideins", "core", self.cores.where(on_glidein), totals(cluster, glidein), "No glideins."),
            View(
                "gpu", "GPUs", "GPU", self.gpus.where(cluster.counted[self.gpus.node]), whole, "No GPUs are reported."
            ),
        )
        self.failing = tuple(sorted(failing_nodes(report.findings)))
        self.marked = marked_nodes(report)
        has_finding = np.zeros(len(cluster.jobs) + 1, bool)  # the last cell takes the runs with NO_JOB
        has_finding[list(report.findings.of_job)] = True
        self.flagged_cores, self.flagged_gpus = has_finding[cluster.run.job], has_finding[cluster.gpu.job]
        """For each run, and each GPU, whether its job has a finding."""
        flagged = {
            "wall": self.flagged_cores[~on_glidein],
            "sugar": self.flagged_cores[working],
            "glidein": self.flagged_cores[on_glidein],
            "gpu": self.flagged_gpus,
        }
        self.views = {v.key: replace(v, marked=self.marked, flagged=bool(flagged[v.key].any())) for v in views}

    @property
    def opening(self) -> View:
        """The view of the front page."""
        return self.views["glidein" if self.only_glideins else "wall"]


def run_shades(cluster: Cluster, efficiency: Floats) -> Ints:
    """The shade of every run, given an efficiency for every job."""
    run = cluster.run
    of_job = np.append(palette.shades(cluster.job.wall, efficiency), palette.NO_FIGURE)[run.job]
    busy = np.where(run.measured | (of_job == palette.YOUNG), of_job, palette.NO_FIGURE)
    unclaimed = (run.state == _IDLE) & cluster.node.glidein[run.node]
    return np.select((run.state == _BUSY, unclaimed), (busy, palette.UNCLAIMED), run.state)


def excused_runs(cluster: Cluster, verdicts: Verdicts, shades: Ints) -> Flags:
    """Tell for each of `Cluster.run` whether its shade is one of waste, though its job is excused."""
    excused: Flags = palette.is_amber(shades) & np.append(verdicts.excuse > 0, False)[cluster.run.job]
    return excused


def _core_strip(cluster: Cluster, home: Labels, verdicts: Verdicts) -> Strip:
    run = cluster.run
    estimated = np.append(cluster.job.basis == BASES.index("estimated"), False)[run.job] & (run.state == _BUSY)
    millis = np.rint(run.cores * 1000).astype(np.int64)
    shade = run_shades(cluster, cluster.job.efficiency)
    excused = excused_runs(cluster, verdicts, shade)
    return Strip(run.node, run.state, millis, shade, estimated, Labels(home.names, home.codes[run.node]), excused)


def _gpu_strip(cluster: Cluster, verdicts: Verdicts) -> Strip:
    gpu = cluster.gpu
    count = len(gpu.node)
    by_use = palette.shades(np.full(count, float(palette.PLAIN_AGE)), gpu.use.clip(0, 1))
    model = gpu.model.renamed(lambda name: name or "unknown model").ordered(natural_key)
    shade = np.where(gpu.state == _BUSY, by_use, gpu.state)
    excused = verdicts.excused_gpus & palette.is_amber(shade)
    return Strip(gpu.node, gpu.state, np.full(count, 1000), shade, np.zeros(count, bool), model, excused)


def _homes(cluster: Cluster) -> Labels:
    """Source and partition; for a glidein, its site. Sources keep the order of the config."""
    node, sources = cluster.node, cluster.sources
    span = len(node.partition.names)
    keys = np.where(node.glidein, -1 - node.site.codes, node.source * span + node.partition.codes)
    distinct, codes = np.unique(keys, return_inverse=True)
    places: list[tuple[int, str]] = []
    for key in distinct.tolist():
        if key < 0:
            places.append((len(sources), node.site.names[-1 - key] or "unknown site"))
        else:
            source, partition = sources[key // span].name, node.partition.names[key % span]
            places.append((key // span, f"{source} / {partition}" if partition else source))
    rank = {name: f"{number:09}{natural_key(name)}" for number, name in places}
    return Labels([name for _, name in places], codes).renamed(str).ordered(rank.__getitem__)
