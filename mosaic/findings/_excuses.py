"""Why a job that reads low is not blamed for it."""

from collections.abc import Callable

import numpy as np

from mosaic.analysis.columns import Flags
from mosaic.findings._figures import Jobs
from mosaic.model import BASES

_SICK = "It runs on a node that slows every job."
_OFF = "The site has turned this kind of finding off."
_ON_AVERAGE = "It does well lately, or on average."
_MIDDLING = 0.65  # below this a job looks poor on the wall, even where no rule would name it

_REASONS: dict[str, Callable[[Jobs], Flags]] = {
    "It has not begun its work yet, or is shutting down.": lambda jobs: ~jobs.cluster.job.working,
    "It is a backfill job, on cores that nobody else wants.": lambda jobs: jobs.cluster.job.backfill,
    "Its figure is only an estimate from its node's load.": lambda jobs: (
        jobs.cluster.job.basis == BASES.index("estimated")
    ),
    "Its figure misses some of its work.": lambda jobs: jobs.cluster.job.caveats.where("cpu", "lower_bound", "unknown"),
    "The site exempts it.": lambda jobs: jobs.exempt,
    "It has a GPU or another accelerator, which its cores only feed.": lambda jobs: jobs.has_device,
    "It asked for under a tenth of a core.": lambda jobs: jobs.trifling,
    "It is too young to judge.": lambda jobs: ~jobs.at_work,
    "It has not been watched for long enough to judge.": lambda jobs: ~jobs.mature,
    "It needs its cores for the memory that goes with them.": lambda jobs: jobs.for_memory,
    "It uses the cores that it asked for; the site gave it more.": lambda jobs: (
        (jobs.own_share < 1) & (jobs.efficiency * jobs.threads >= jobs.settings.low_cpu)
    ),
    "It keeps its physical cores busy, with one thread on each.": lambda jobs: (
        (jobs.threads > 1) & (jobs.cluster.job.efficiency * jobs.threads >= jobs.settings.low_cpu)
    ),
    _ON_AVERAGE: lambda jobs: jobs.efficiency * jobs.threads >= jobs.settings.low_cpu,
}

EXCUSES = ("", *_REASONS, _SICK, _OFF)
"""What `Findings.excuses` are indexes into."""


def excuses(jobs: Jobs, unblamed: Flags, on_sick_node: Flags) -> bytes:
    """Return the first excuse that applies to each of the unblamed jobs that is or was lately low, else 0."""
    job = jobs.cluster.job
    applies = [*(reason(jobs) for reason in _REASONS.values()), on_sick_node]
    first = np.select(applies, range(1, len(applies) + 1), EXCUSES.index(_OFF))
    lowest = np.fmin(job.efficiency, jobs.recent.efficiency)
    low = (lowest < jobs.settings.low_cpu) | ((lowest < _MIDDLING) & (first < EXCUSES.index(_ON_AVERAGE)))
    return np.where(unblamed & job.running & low, first, 0).astype(np.uint8).tobytes()
