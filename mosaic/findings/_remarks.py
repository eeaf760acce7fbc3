"""Sentences that are added to a finding's evidence: what its figure rests on, and a second harm."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mosaic.analysis._proofs import Caveats, Figure
from mosaic.analysis.columns import Flags, Floats, Ints
from mosaic.units import format_count, format_duration, format_number, format_percent, format_size

_LEADS = {"upper_bound": "The true figure may be lower", "part": "This is only a part of the job or of its run"}
_UNEVEN = 1.05


class Remark(NamedTuple):
    """A sentence for some of the jobs or nodes, written from one row of `facts`."""

    which: Flags
    write: Callable[..., str]
    facts: Sequence[Floats | Flags | Ints]


def caveats(listed: Caveats, figure: Figure) -> Remark:
    """Give the collector's reasons why a figure is a bound or a part."""

    def write(index: float) -> str:
        found = (each for each in listed.sets[int(index)] if each.figure == figure and each.proof in _LEADS)
        return " ".join(f"{_LEADS[each.proof]}: {each.why.rstrip('.')}." for each in found)

    return Remark(listed.where(figure, "upper_bound", "part"), write, (listed.index,))


def watched(sampled: Flags, seconds: Floats) -> Remark:
    """Say for how long a sampled figure was watched."""

    def write(seconds: float) -> str:
        return f"This rests on samples over {format_duration(seconds)}." if seconds else "This rests on one reading."

    step = np.where(seconds < 3 * 3600, 60, 3600)
    return Remark(sampled, write, (np.floor(seconds / step) * step,))


def never_at_work(sampled: Flags, seconds: Floats) -> Remark:
    """Say for how long the samples of a job's GPUs have shown no work."""

    def write(seconds: float) -> str:
        if not seconds:
            return "This rests on one reading."
        return f"That is the last reading, and none in {format_duration(seconds)} has shown it at work."

    return watched(sampled, seconds)._replace(write=write)


def fullest_node(imbalance: Floats) -> Remark:
    """Say that a share of memory is not the mean over the job's nodes."""
    return Remark(imbalance > _UNEVEN, lambda _: "That is on its fullest node.", (imbalance > _UNEVEN,))


def given_more(held: float) -> str:
    return f"It was given {format_count(held, 'core')}, but answers only for those that it asked for."


def whole_nodes(asked: float) -> str:
    return f"It asked for {format_count(asked, 'core')}, but holds whole nodes."


def measured_part(measured: float, held: float) -> str:
    return f"Only {format_number(measured)} of its {format_count(held, 'core')} could be measured."


def device_share(devices: float) -> str:
    amount = f"{format_percent(devices)} of one device" if devices < 1 else format_count(devices, "device")
    return f"GPUs are shared here, and its share comes to {amount}."


def also_unused(asked: float, enough: float) -> str:
    return f"It also asked for {format_size(asked)} of memory, where {format_size(enough)} would do."


def also_few_cores(busy: float, held: float) -> str:
    return f"It also keeps only {format_number(busy)} of its {format_count(held, 'core')} busy."


def also_holds(memory: float) -> str:
    return f"It also keeps {format_size(memory)} of memory from other jobs."


def also_near_limit(share: float) -> str:
    return f"It has also reached {format_percent(share)} of its memory limit, and may be killed."
