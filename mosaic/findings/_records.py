"""The findings as they are published."""

from msgspec import Struct

from mosaic.analysis.usage import Charge
from mosaic.config.findings import Kind

MOST_FOLDS = 500


class Finding(Struct, frozen=True, gc=False):
    """A row of `api/findings.json`."""

    kind: Kind
    source: str
    user: str | None
    job: str | None
    """None for a node, and for a habit that ended jobs show."""
    node: str | None
    """For a job, the first of its nodes."""
    wasted_cores: float
    """Now, like the GPUs and bytes."""
    wasted_gpus: float
    """A fraction where jobs share a device."""
    wasted_memory: int
    cost: float
    """Core-hours so far, with GPUs and memory counted as the cores that they are worth."""
    evidence: str
    advice: str
    submit: str | None
    """The line to change, in the scheduler's words. The advice ends with it too."""
    examples: tuple[str, ...] = ()
    """The ids of some of the ended jobs that it rests on."""
    victims: tuple[str, ...] = ()
    """The users whose jobs a failing node has lost, the hardest hit first."""
    since: str | None = None
    """When the first of them failed there."""


class Fold(Struct, frozen=True, kw_only=True):
    """The findings of one kind for one user's batch, or for that user's other jobs, or for a source's nodes."""

    kind: Kind
    title: str
    source: str
    user: str | None
    batch: str
    count: int
    wasted_cores: float
    cost: float
    evidence: str
    advice: str
    submit: str | None
    message: str
    jobs: list[int]
    """Indexes into `Cluster.jobs`, costliest first; likewise `nodes`."""
    nodes: list[int]
    ended: bool = False
    """It is one finding from the ledger. It has no `jobs`, and for a user `count` is that of the ended jobs."""
    examples: tuple[str, ...] = ()
    victims: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    """Of the first few of its nodes."""
    full_user: str | None = None
    """`user`, as the scheduler gives it. People who are shown under one name share no fold."""
    like: Kind | None = None
    """For wasteful short jobs, the finding that they would have had if they had run for longer."""


class Tally(Struct, frozen=True):
    jobs: int = 0
    nodes: int = 0
    wasted_cores: float = 0
    wasted_gpus: float = 0
    cost: float = 0
    kinds: dict[Kind, int] = {}
    habits: int = 0
    """The findings on users' ended jobs."""


class Findings(Struct, frozen=True):
    rows: list[Finding] = []
    folded: list[Fold] = []
    more_folds: int = 0
    """The cheapest folds, which `folded` leaves out."""
    of_job: dict[int, int] = {}
    """From an index into `Cluster.jobs` to one into `rows`; likewise `of_node`."""
    of_node: dict[int, int] = {}
    totals: Tally = Tally()
    cost_rates: list[float] = []
    """For each of `rows`, the core-hours that one more hour adds to its cost."""
    excuses: bytes = b""
    """For each of `Cluster.jobs`, an index into `EXCUSES`: why it is not blamed for low use; 0 if it needs none."""
    habits: list[Fold] = []
    """All the folds of users' ended jobs, also those that `folded` leaves out."""
    charges: list[Charge] = []
    """What those cost each user and group."""
    ledger_error: str | None = None
    """Why the ledger could not be read, so that ended jobs gave no findings."""
    found: object = None
    """The rules' columns, which are kept for users' pages so that the rules need not run again."""
