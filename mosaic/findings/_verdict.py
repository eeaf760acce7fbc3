"""A finding that ended jobs give, before it takes its place in the ranking."""

from typing import NamedTuple

from mosaic.config.findings import Kind
from mosaic.findings.wording import Text

WEEK = 7 * 86400
EXAMPLES = 5


class Part(NamedTuple):
    """A group's part of a user's finding."""

    group: str
    cost: float
    unseen: float
    """The part of `cost` that no finding can have counted while the jobs ran."""


class Verdict(NamedTuple):
    """What the last week says of a user's jobs of one sort, or of a node."""

    kind: Kind
    source: str
    jobs: int
    cost: float
    text: Text
    examples: tuple[str, ...]
    """The ids of some of the jobs, newest first."""
    user: str | None = None
    parts: tuple[Part, ...] = ()
    node: str | None = None
    node_row: int | None = None
    """An index into `Cluster.nodes`, unless the node has gone."""
    victims: tuple[str, ...] = ()
    since: float | None = None
    """When the first job failed on the node."""
    full_user: str | None = None
    """`user`, as the scheduler gives it."""
    like: Kind | None = None
    """For wasteful short jobs, the finding that they would have had if they had run for longer."""
