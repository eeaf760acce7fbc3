"""What the rules ask of a collector when a job should be asked for differently, and what it answers."""

import math
from typing import Literal

from msgspec import Struct

from mosaic.model import Member
from mosaic.units import format_count, format_limit, format_size

_MIB = 1 << 20
_HEADROOM = 1.25
_NOISE = 0.05  # cores


class Need(Struct, frozen=True, kw_only=True, gc=False):
    """What a job should hold of one resource. Amounts are totals over all its nodes."""

    resource: Literal["cores", "memory", "gpus", "time"]
    amount: float
    """The cores that it keeps busy, perhaps a fraction or 0; bytes or seconds, with headroom; or GPUs that work."""
    held: float
    """What it has of that resource now; for more memory, its limit."""
    more: bool = False
    """Whether it needs more than it has. Advice for less must never give it more."""
    memory: int | None = None
    """The bytes that it must still have after a change of its cores or GPUs; None for all that it has now."""
    nodes: int = 1
    threads: int = 1
    """How many of its cores share one physical core."""
    members: tuple[Member, ...] = ()
    """What each uses, for a job that has several."""

    @staticmethod
    def whole_cores(used: float) -> int:
        """Return the whole cores to ask for, given how many are kept busy."""
        return max(math.ceil(used - _NOISE), 1)

    @staticmethod
    def with_headroom(peak: float) -> int:
        """Return the bytes to ask for, given a peak: a quarter more, in steps of 256 MiB or of at most an eighth."""
        mebibytes = max(peak * _HEADROOM / _MIB, 1)
        step = 1 << max(math.frexp(mebibytes)[1] - 4, 8)
        return math.ceil(mebibytes / step) * step * _MIB


class Advice(Struct, frozen=True, gc=False):
    """How to change a request."""

    text: str
    """An imperative clause with no capital and no full stop, such as "ask for 2 cores for each task"."""
    submit: str | None = None
    """The line or lines that do it. In the job's own script, in place of the same options, it must be accepted."""


def in_plain_words(need: Need) -> Advice | None:
    """Word a need as a total, which is true whatever the shape of the request."""
    amount = Need.whole_cores(need.amount) if need.resource == "cores" else need.amount
    if not (amount > need.held if need.more else amount < need.held):
        return None
    if need.resource == "memory":
        return Advice(f"ask for {format_size(amount)} in all")
    if need.resource == "time":
        return Advice(f"ask for a time limit of {format_limit(amount)}")
    noun = "core" if need.resource == "cores" else "GPU"
    return Advice(f"ask for {format_count(amount, noun)} in all" if amount else "ask for none")
