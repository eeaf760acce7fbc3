"""The one list of what is wrong, which `check`, `doctor`, the metrics, the pages, the API and the alerts read."""

from mosaic._problems.gather import find_problems, for_public
from mosaic._problems.problem import NODE_KINDS, Problem, Troubles
from mosaic._problems.seen import Seen, read_seen, save_seen

__all__ = [
    "NODE_KINDS",
    "Problem",
    "Seen",
    "Troubles",
    "find_problems",
    "for_public",
    "read_seen",
    "save_seen",
]
