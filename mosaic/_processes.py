"""Work in a forked process, which a deadline can end even while it holds the interpreter.

It needs only `multiprocessing`: a library for this brings `asyncio`, whose import is a tenth of a small collection.
"""

import multiprocessing
import os
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_LONGEST_WAIT = 2e6
"""Seconds. The system's `poll` takes little more."""


class Fork(AbstractContextManager["Fork[T]"], Generic[T]):
    """Begins work in a process of its own. Only the outcome comes back, and it must pickle.

    The process ends when its outcome is taken, with its `with` block, or with its parent.
    """

    def __init__(self, work: Callable[[], T], name: str, seconds: float = _LONGEST_WAIT) -> None:
        def in_child() -> None:
            threading.Thread(target=_end_with_parent, daemon=True).start()
            sender.send(caught(work))

        self.due = time.monotonic() + min(seconds, _LONGEST_WAIT)
        self.process = multiprocessing.get_context("fork").Process(target=in_child, name=name)
        self.refusal: OSError | None = None
        """Why no process could be had."""
        self._outcome: tuple[T] | Exception | None = None
        self.receiver, sender = multiprocessing.Pipe(duplex=False)
        with sender:
            try:
                self.process.start()
            except OSError as error:
                self.refusal = error

    def __exit__(self, *_: object) -> None:
        self.receiver.close()
        if not self.refusal:
            self.process.kill()  # not waited for, as the kernel takes long to free a large one

    def result(self) -> T:
        """Wait for the work, and return its result or raise its error.

        Raises TimeoutError when it is `due`, ChildProcessError if the process died, and any `refusal`.
        """
        return released(self.finish())

    def finish(self) -> tuple[T] | Exception:
        """Wait until the work is over or due, end the process, and return the outcome as `caught` would."""
        with self:
            self._outcome = self._outcome or self.refusal or self._received()
        return self._outcome

    def _received(self) -> tuple[T] | Exception:
        if not self.receiver.poll(self.due - time.monotonic()):
            return TimeoutError()
        try:
            outcome: tuple[T] | Exception = self.receiver.recv()
        except (EOFError, OSError):
            self.process.join()
            why = f"a second process died (exit code {self.process.exitcode}); check the memory of this host"
            return ChildProcessError(0, why)
        return outcome


def as_completed(forks: Iterable[Fork[T]], others: Iterable[Fork[Any]] = ()) -> Iterator[Fork[T]]:
    """Yield each of the forks as soon as it is over or due. Until the last, the deadlines of `others` are kept too."""
    wanted = set(forks)
    running = sorted([*wanted, *others], key=lambda fork: fork.due)
    while not wanted.isdisjoint(running):
        ready = wait([fork.receiver for fork in running], running[0].due - time.monotonic())
        running.remove(done := next((fork for fork in running if fork.receiver in ready), running[0]))
        done.finish()
        if done in wanted:
            yield done


def caught(work: Callable[[], T]) -> tuple[T] | Exception:
    """Do the work, and return its result or its error, with the traceback as a note that survives pickling."""
    try:
        return (work(),)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return error


def released(outcome: tuple[T] | Exception) -> T:
    """Return the result, or raise the error, that was `caught`."""
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]


def _end_with_parent() -> None:
    """End this process when its parent is killed, as it shares the parent's locks."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
