"""The answer to where a new job would start now, with its sentences."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from msgspec import structs

from mosaic.analysis._fit import Fit, Maybe, Wish, partitions_for, submitted
from mosaic.analysis._free import is_open
from mosaic.analysis._obstacles import Obstacle, Trial
from mosaic.analysis._wait_wording import ask_time, limit_within, node_list, sentence
from mosaic.units import format_count, format_number

if TYPE_CHECKING:
    from mosaic.report import Report

_MOST_REASONS = 8
_DOUBTS = {
    "reservation": "would run into a reservation",
    "kept": "would take cores that are being kept for a waiting job",
    "choosy": "would fit on nodes that choose their jobs by rules of their own, so that is not known",
    "asleep": "would fit on nodes that are asleep, which must be started first",
    "backfill": "would fit where backfill runs, if that makes way",
    "shared": "may start on cores that other jobs hold, as the partition shares them or preempts",
}


class FitAnswer(Fit, frozen=True, kw_only=True):
    lines: list[str]
    """What is not sure, and why the job does not fit where it does not."""


def fit_answer(report: "Report", wish: Wish) -> FitAnswer:
    """Find where such jobs could start now, and word what stands in their way."""
    fit = report.fit(wish)
    lines = [_doubt(report, wish, each, more=bool(fit.jobs or number)) for number, each in enumerate(fit.maybe)]
    lines += _unknown(report, wish)
    if failing := [node.name for node in fit.nodes if (node.source, node.name) in report.failing_nodes]:
        lines.append(f"Some of that room is on {node_list(failing)}, where several users' jobs fail at once.")
    if not fit.jobs:
        lines += _obstacles(report, wish, in_doubt=bool(fit.maybe))
    return FitAnswer(**structs.asdict(fit), lines=lines)


def _doubt(report: "Report", wish: Wish, maybe: Maybe, *, more: bool) -> str:
    text = f"{format_number(maybe.jobs)} more" if more else format_count(maybe.jobs, "such job")
    text += f" {_DOUBTS[maybe.doubt]}"
    if limit := limit_within(maybe.seconds or 0):
        sources = [report.cluster.sources[source].snapshot for source, _ in partitions_for(report.capacity, wish)]
        words = max((each.words for each in sources), key=lambda words: bool(words.ask_time))
        text += f"; with {ask_time(words, limit)} {'it' if maybe.jobs == 1 else 'they'} could start now"
    return sentence(text)


def _unknown(report: "Report", wish: Wish) -> Iterator[str]:
    for status in report.cluster.sources:
        if wish.source not in (None, status.name):
            continue
        if status.silent:
            yield f"What is free in {status.name} is not known, as it has not been collected lately."
        elif status.snapshot.policy.unseen:
            yield f"This leaves out {status.snapshot.policy.unseen} in {status.name}, which could not be read."


def _obstacles(report: "Report", wish: Wish, *, in_doubt: bool) -> list[str]:
    """Say why the job would wait, as "why it waits" would. Where it could never start is told only if that is all."""
    capacity = report.capacity

    def obstacle(source: int, partition: str) -> Obstacle:
        shape, seconds, _ = submitted(capacity, source, partition, wish)
        return Trial(capacity, source, partition, shape, wish.gpu_model, seconds).obstacle()

    passing, lasting = [], []
    of_source = cache(lambda source: obstacle(source, ""))
    for source, name in partitions_for(capacity, wish):
        status = report.cluster.sources[source]
        if status.silent:
            continue
        if (found := obstacle(source, name)).verdict == "too_big":
            everywhere = wish.partition is None and of_source(source).verdict == "too_big"
            lasting.append((of_source(source) if everywhere else found).text)
        elif not is_open(capacity, source, name):
            passing.append(f"No new job starts in {name or status.name} now.")
        elif found.verdict not in ("room", "unknown"):
            passing.append(found.text)
    return list(dict.fromkeys(passing if passing or in_doubt else lasting))[:_MOST_REASONS]
