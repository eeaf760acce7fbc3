"""A process for each source, so that a deadline ends the work, a crash costs one source, and each has a core."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from mosaic._forks import end_with_parent
from mosaic.collector import Source, process
from mosaic.errors import MosaicError, SourceError
from mosaic.pipeline._live import advice_for
from mosaic.units import format_duration

T = TypeVar("T")

log = logging.getLogger(__name__)

_NAME = "mosaic worker"
_END_WAIT = 3


def start(source: Source, work: Callable[[], T]) -> Future[T]:
    """Begin a source's work in a forked process. What it returns must pickle, and nothing else comes back."""
    import pebble  # here, as that takes 20 ms and a render has no workers

    # Not a daemon, which could have no processes of its own. Pebble reads `context`, though its types name another.
    options: dict[str, Any] = {"name": _NAME, "daemon": False, "context": multiprocessing.get_context("fork")}
    future: Future[T] = Future()
    try:
        future = pebble.concurrent.process(timeout=allowance(source), **options)(_in_worker)(source, work)
    except OSError as error:
        future.set_exception(SourceError(f"its collection could not be started: {error.strerror}"))
    return future


def result(source: Source, future: Future[T]) -> T:
    """Wait for the work, and return its result. Any failure is a SourceError."""
    import pebble

    try:
        return future.result()
    except TimeoutError:
        raise too_slow(source) from None
    except pebble.ProcessExpired as error:
        code = error.exitcode or 0
        cause = f"{signal.strsignal(-code)}; check the memory of this host" if code < 0 else f"exit status {code}"
        raise SourceError(f"its collection died: {cause}") from None


def attempt(source: Source, work: Callable[[], T]) -> T:
    """Run a collector's code here, and turn whatever it raises into a SourceError."""
    try:
        return work()
    except MosaicError as error:
        raise SourceError(advice_for(source, str(error))) from None
    except BaseException as error:
        log.debug("the %s collector crashed", source.kind, exc_info=error)
        raise SourceError(f"a bug in the {source.kind} collector: {error!r}; run with -vv and report it") from None


def allowance(source: Source) -> float:
    """Return the seconds after which work is ended. A collector that keeps its deadline gives a better message."""
    return 1.25 * source.deadline + 5


def too_slow(source: Source) -> SourceError:
    """Return the failure of a source that has used up its allowance."""
    return SourceError(f"gave no answer in {format_duration(allowance(source))}; check it, or raise its `deadline`")


def end_all() -> None:
    """End every worker, each of which first ends the programs that it has started."""
    workers = [child for child in multiprocessing.active_children() if child.name == _NAME]
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join(_END_WAIT)
        worker.kill()


def _in_worker(source: Source, work: Callable[[], T]) -> T:
    signal.signal(signal.SIGTERM, _exit)
    end_with_parent(_exit)
    return attempt(source, work)


def _exit(*_: object) -> None:
    process.end_all()
    os._exit(1)
