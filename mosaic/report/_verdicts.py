"""What the findings say of each job, as columns: what it costs, and whether its low use is excused."""

from functools import cached_property
from operator import attrgetter

import numpy as np

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, Ints
from mosaic.findings import EXCUSES, Findings

OLD_FIGURE_SECONDS = 60
"""From this age on, the pages and the terminal say how old a CPU figure is."""


class Verdicts:
    """A row for each of `Cluster.jobs`, unless it says otherwise."""

    def __init__(self, cluster: Cluster, findings: Findings) -> None:
        self._cluster, self._findings = cluster, findings
        self._jobs = np.fromiter(findings.of_job, np.int64, len(findings.of_job))
        self._rows = np.fromiter(findings.of_job.values(), np.int64, len(findings.of_job))

    @cached_property
    def cost(self) -> Floats:
        """The core-hours that its finding has cost so far; 0 without one."""
        return self._field("cost")

    @cached_property
    def cost_rates(self) -> Floats:
        """What its finding costs an hour."""
        return self._by_job(np.asarray(self._findings.cost_rates, np.float64))

    @cached_property
    def excuse(self) -> Ints:
        """An index into `EXCUSES` where it uses little CPU and is not blamed for that; otherwise 0."""
        given = np.frombuffer(self._findings.excuses, np.uint8)
        return given.astype(np.int64) if len(given) else np.zeros(len(self._cluster.jobs), np.int64)

    @cached_property
    def excuse_texts(self) -> list[str | None]:
        """The sentence of `excuse`, or None."""
        texts: list[str | None] = np.array([None, *EXCUSES[1:]], object)[self.excuse].tolist()
        return texts

    @cached_property
    def watched(self) -> Floats:
        """The seconds for which its CPU use has been sampled; NaN unless its figure is a sample."""
        job = self._cluster.job
        return np.where(job.sampled, job.seconds_judged.round(), np.nan)

    @cached_property
    def excused_gpus(self) -> Flags:
        """For each of `Cluster.gpu`: it is idle and its job is not blamed, or its use proves nothing."""
        cluster, gpu = self._cluster, self._cluster.gpu
        unproven = cluster.job.caveats.where("gpu", "lower_bound", "unknown") | ~cluster.job.working
        unblamed = gpu.of_job(self._field("wasted_gpus")) == 0
        excused: Flags = unblamed & ((gpu.use < cluster.config.findings.idle_gpu) | np.append(unproven, False)[gpu.job])
        return excused

    def _field(self, name: str) -> Floats:
        rows = self._findings.rows
        return self._by_job(np.fromiter(map(attrgetter(name), rows), np.float64, len(rows)))

    def _by_job(self, of_findings: Floats) -> Floats:
        column = np.zeros(len(self._cluster.jobs))
        column[self._jobs] = of_findings[self._rows]
        return column
