"""Giving a part of a large job to a second core, as Python's threads share one."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import pebble
from msgspec import ValidationError, msgpack

T = TypeVar("T")


@contextmanager
def beside(work: Callable[[], T], *, large: bool, kind: type[T] | None = None) -> Iterator[Callable[[], T]]:
    """Do large work in a forked process during the block, and yield a function that returns or raises its outcome.

    The outcome must pickle, or be of a `kind` that msgspec reads, which is several times as fast. Nothing else comes
    back. The block does not end before the process does. Other work is done here when that function is called, and
    so is work for which no process can be had, or whose outcome has a value beyond the bounds of its `kind`.
    """
    if not large or not (future := _started((lambda: msgpack.encode(work())) if kind else work)):
        yield work
        return

    def outcome() -> T:
        try:
            found: T = msgpack.decode(future.result(), type=kind) if kind else future.result()
        except ValidationError:
            return work()
        except pebble.ProcessExpired as error:
            raise ChildProcessError(0, f"a second process died ({error}); check the memory of this host") from None
        return found

    try:
        yield outcome
    finally:
        wait([future])


def forking(name: str, timeout: float | None = None) -> Callable[[Callable[..., T]], Callable[..., Future[T]]]:
    """Return a decorator that makes a function run in a forked process."""
    # Not a daemon, which could have no processes of its own. Pebble reads `context`, though its types name another.
    options: dict[str, Any] = {"name": name, "daemon": False, "context": multiprocessing.get_context("fork")}
    return pebble.concurrent.process(timeout=timeout, **options)


def end_with_parent(end: Callable[[], object]) -> None:
    """Call `end` when this process's parent is killed, as it shares the parent's locks."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            end()

    threading.Thread(target=watch, daemon=True).start()


def _started(work: Callable[[], object]) -> Future[Any] | None:
    def in_child() -> object:
        end_with_parent(lambda: os._exit(1))
        return work()

    try:
        return forking("mosaic helper")(in_child)()
    except OSError:
        return None
