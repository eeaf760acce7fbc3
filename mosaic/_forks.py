"""Giving a part of a large job to a second core, as Python's threads share one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from msgspec import DecodeError, msgpack

from mosaic._processes import Fork

T = TypeVar("T")


@contextmanager
def beside(work: Callable[[], T], *, large: bool, kind: type[T] | None = None) -> Iterator[Callable[[], T]]:
    """Do large work in a forked process during the block, and yield a function that gives its outcome, once.

    The outcome must pickle, or be of a `kind` that msgspec reads, which is several times as fast. Nothing else comes
    back. The block does not end before the process does. Other work is done here when that function is called, and
    so is work for which no process can be had, and work with a `kind` that failed or gave something else.
    """
    unfreed: list[T] = []  # goes with the second process, as freeing many records takes longer than encoding them

    def encoded() -> bytes:
        with suppress(Exception):
            unfreed.append(work())
            return msgpack.encode(unfreed[0])
        return b""

    with ExitStack() as stack:
        helper = stack.enter_context(Fork[Any](encoded if kind else work, "mosaic helper")) if large else None
        if helper and not helper.start_error:
            stack.callback(helper.process.join)

        def outcome() -> T:
            if not helper or helper.start_error:
                return work()
            found = helper.result()
            try:
                value: T = msgpack.decode(found, type=kind) if kind else found
            except DecodeError:
                return work()
            return value

        yield outcome


@contextmanager
def shared(tasks: Sequence[Callable[[], object]]) -> Iterator[Callable[[], None]]:
    """Let a second process begin on up to 256 tasks, and yield a function that joins in until all are done.

    That function raises the failure of any task. After a failure, also in the block, no further task is begun.
    """
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb", buffering=0) as queue:
        with os.fdopen(writer, "wb") as numbers:
            numbers.write(bytes(range(len(tasks))))

        def work() -> None:
            try:
                while number := queue.read(1):
                    tasks[number[0]]()
            finally:
                queue.read()  # takes all that are left

        def finish() -> None:
            work()
            other()

        with beside(work, large=True) as other:
            try:
                yield finish
            finally:
                queue.read()
