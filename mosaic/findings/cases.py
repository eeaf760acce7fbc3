"""What the rules hand over: all the cases of one kind, as columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from mosaic.analysis.columns import Flags, Floats, Labels
from mosaic.config.findings import Kind
from mosaic.findings._needs import Needs
from mosaic.findings._remarks import Remark
from mosaic.findings.wording import Text


@dataclass(frozen=True)
class Cases:
    """Every column has a row for each job, or for each node, of the cluster."""

    kind: Kind
    which: Flags
    wasted_cores: Floats | float
    cost: Floats
    """In core-hours."""
    write: Callable[..., Text]
    """Given a scheduler's words and one row of `facts`, the text."""
    facts: Sequence[Floats | Flags]
    """Rounded as they are written, so that many cases share one text. The first is what to ask for instead."""
    wasted_gpus: Floats | float = 0
    wasted_memory: Floats | float = 0
    cost_rate: Floats | None = None
    """What an hour more adds to the cost, where that is not `wasted_cores`."""
    needs: Needs | None = None
    """For jobs that have a request, `write` is also given their collector's advice for these, as `change`."""
    names: Labels | None = None
    """A text for each row, which `write` is given as `name`."""
    remarks: Sequence[Remark] = ()
    second: "Cases | None" = None
    """The same jobs' cases of another kind, whose advice is added where this kind has no line."""

    @property
    def hourly_cost(self) -> Floats | float:
        return self.wasted_cores if self.cost_rate is None else self.cost_rate


def matching(column: Labels, patterns: Sequence[str]) -> Flags:
    return column.where(lambda name: name and any(fnmatchcase(name, pattern) for pattern in patterns))
