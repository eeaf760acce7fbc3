"""The ended job, batch or past user that a name means, by the same rules as for what runs."""

import re
from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple

from msgspec import structs

from mosaic._ledger import Ledger
from mosaic._ledger.queries import LONGEST_JOB
from mosaic._ledger.search import Hit, Search, searching
from mosaic.analysis.cluster import Cluster
from mosaic.errors import MosaicError
from mosaic.report._ended import WEEK, ended_job, ledger_time, tasks_of
from mosaic.report._ended_answers import EndedBatchFacts, EndedJobFacts, Namesake
from mosaic.show.lookup import Subject, _abbreviates, _ambiguous, _covers, _last_piece
from mosaic.units import format_local_time

_TASK = re.compile(r"(\d+)[_+].+")
_LONGEST_NAME = 1000
_NAMESAKES = 20


class _Found(NamedTuple):
    hits: list[Hit]
    """Newest first."""
    is_batch: bool


def past_user(cluster: Cluster, name: str) -> str | None:
    """Return the shown name of a user who has ended jobs. Raises MosaicError if several are meant."""
    if not _worth_searching(cluster, name):
        return None
    with searching(Ledger(cluster.config)) as search:
        users = search.users(name, ledger_time(cluster) - WEEK)
    if len(users) > 1:
        raise MosaicError(_ambiguous(name, [Subject("user", user) for user in users]))
    return users[0] if users else None


def ended_answer(
    cluster: Cluster, name: str, source: str | None = None, until: float = inf
) -> EndedJobFacts | EndedBatchFacts | None:
    """Describe the newest job of that id, or the batch. Raises MosaicError if several are meant."""
    if not _worth_searching(cluster, name):
        return None
    with searching(Ledger(cluster.config), source, until) as search:
        if not (found := _find(search, name)):
            return None
        newest, *older = hits = found.hits
        if not found.is_batch and newest.batch == name:
            hits = search.equal("batch", name, newest.ended - LONGEST_JOB)
            hits = [hit for hit in hits if hit.source == newest.source]
    tasks = None
    if len(hits) > 1 and (found.is_batch or newest.batch == name):
        # An array's id comes round again, like any other.
        hits = [hit for hit in hits if abs(hit.ended - newest.ended) < LONGEST_JOB]
        since, end = min(hit.submitted for hit in hits), hits[0].ended + 1
        tasks = tasks_of(cluster, newest.source, newest.batch, since, end)
    if found.is_batch and tasks:
        return EndedBatchFacts(newest.batch, newest.source, tasks)
    if not newest.final:
        attempt = f"its last attempt ended at {format_local_time(newest.ended)} ({newest.outcome.replace('_', ' ')})"
        raise MosaicError(f"job {name!r} went back into the queue, and is not listed at its head; {attempt}")
    job = ended_job(cluster, (newest.source, newest.id, newest.ended))
    namesakes = tuple(Namesake(hit.user, hit.outcome, hit.ended) for hit in older if hit.final)
    return job and structs.replace(job, namesakes=namesakes[:_NAMESAKES], tasks=tasks)


def _worth_searching(cluster: Cluster, name: str) -> bool:
    possible = 0 < len(name) <= _LONGEST_NAME and name.isprintable()
    return possible and cluster.config.ledger.enabled and bool(Ledger(cluster.config).files())


def _find(search: Search, name: str) -> _Found | None:
    for hits, is_batch, known_as in _candidates(search, name):
        meant = {(hit.source, known_as(hit)): hit for hit in reversed(hits)}
        if len(meant) > 1:
            subjects = [Subject("job", key[1], key[0], about=_about(hit)) for key, hit in reversed(meant.items())]
            raise MosaicError(_ambiguous(name, subjects))
        if meant:
            return _Found(hits, is_batch)
    return None


def _candidates(search: Search, name: str) -> Iterator[tuple[list[Hit], bool, Callable[[Hit], str]]]:
    """Yield the hits of each search, whether they are a batch's, and what tells one meaning from another."""
    lower, piece = name.lower(), _last_piece(name)
    yield search.equal("id", name), False, lambda _: name
    if task := _TASK.fullmatch(name):
        hits = [hit for hit in search.in_batch(task[1], name) if hit.alias == name or _covers(hit.alias, name)]
        yield hits, False, lambda _: name
    yield (
        [hit for hit in search.with_piece("id", piece) if _abbreviates(lower, hit.id.lower())],
        False,
        lambda hit: hit.id,
    )
    yield search.equal("batch", name), True, lambda _: name
    hits = [hit for hit in search.with_piece("batch", piece) if _abbreviates(lower, hit.batch.lower())]
    yield hits, True, lambda hit: hit.batch
    if not task:
        yield search.equal("alias", name), False, lambda _: name


def _about(hit: Hit) -> str:
    return f"{hit.user}, ended {format_local_time(hit.ended)}"
