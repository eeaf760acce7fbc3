"""A process for each source, so that a deadline ends the work, a crash costs one source, and each has a core."""

import logging
import multiprocessing
import signal
from collections.abc import Callable
from typing import TypeVar

from mosaic._processes import Fork
from mosaic.collector import Source
from mosaic.errors import MosaicError, SourceError
from mosaic.pipeline._live import advice_for
from mosaic.units import format_limit

T = TypeVar("T")

log = logging.getLogger(__name__)

_NAME = "mosaic worker"
_END_WAIT = 3


def start(source: Source, work: Callable[[], T]) -> Fork[T]:
    """Begin a source's work in a forked process. What it returns must pickle, and nothing else comes back."""
    return Fork(lambda: attempt(source, work), _NAME, allowance(source))


def result(source: Source, worker: Fork[T]) -> T:
    """Wait for the work, and return its result. Any failure is a SourceError."""
    try:
        return worker.result()
    except TimeoutError:
        raise too_slow(source) from None
    except ChildProcessError:
        code = worker.process.exitcode or 0
        raise SourceError(f"its collection {death(code)}") from None
    except OSError as error:
        raise SourceError(f"its collection could not be started: {error.strerror}") from None


def death(code: int) -> str:
    """Say how a process ended, from its exit code. SIGKILL is what the kernel sends when memory runs out."""
    cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
    return f"died: {cause}" + "; check the memory of this host" * (code == -signal.SIGKILL)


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
    waited, deadline = format_limit(allowance(source)), format_limit(source.deadline)
    return SourceError(f"gave no answer in {waited}; check it, or raise its `deadline` from {deadline}")


def end_all() -> None:
    """End every worker. By the command's signal handler, which it inherits, each first ends its own programs."""
    workers = [child for child in multiprocessing.active_children() if child.name == _NAME]
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join(_END_WAIT)
        worker.kill()
