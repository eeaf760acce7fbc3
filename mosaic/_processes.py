"""Work in a forked process, which a deadline ends even while it holds the interpreter.

Pebble does this too, but brings `asyncio`, whose import is a tenth of a small pool's collection.
"""

import math
import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from multiprocessing.connection import wait
from typing import IO, Generic, TypeVar

T = TypeVar("T")

_LONGEST_WAIT = 2e6
"""Seconds. The system's `poll` takes little more."""


class Fork(AbstractContextManager["Fork[T]"], Generic[T]):
    """Begins work in a process of its own. Only the outcome comes back, and it must pickle.

    The process ends when its `seconds` are over, with its `result` or its `with` block, and with its parent.
    """

    def __init__(self, work: Callable[[], T], name: str, seconds: float = _LONGEST_WAIT) -> None:
        seconds = min(seconds, _LONGEST_WAIT)
        self.due = time.monotonic() + seconds
        """When `result` stops waiting, as a process that is stopped or stuck in the kernel does not heed its alarm."""
        self.start_error: OSError | None = None
        self._held = ExitStack()
        try:
            self._file = self._held.enter_context(_scratch_file())
            self.receiver, sender = map(self._held.enter_context, multiprocessing.Pipe(duplex=False))
            arguments = work, seconds, self._file, sender.send_bytes
            self.process = multiprocessing.get_context("fork").Process(target=_in_child, args=arguments, name=name)
            self.process.start()
            self._held.callback(self.process.kill)  # not waited for, as the kernel takes long to free a large one
            sender.close()
        except OSError as error:
            self.start_error = error
            self._held.close()

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def result(self) -> T:
        """Wait for the work, once, and return its result or raise its error.

        Raises TimeoutError if its seconds are over, ChildProcessError if the process died, and any `start_error`.
        """
        if self.start_error:
            raise self.start_error
        with self:
            if not self.receiver.poll(self.due - time.monotonic()):
                raise TimeoutError
            try:
                self.receiver.recv_bytes()
            except EOFError:
                self.process.join()
                if (code := self.process.exitcode) == -signal.SIGALRM:
                    raise TimeoutError from None
                why = f"a second process died (exit code {code}); check the memory of this host"
                raise ChildProcessError(0, why) from None
            self._file.seek(0)
            outcome: tuple[T] | Exception = pickle.load(self._file)
            self._file.truncate(0)  # later forks have it open too
        return unwrap(outcome)


def as_completed(forks: Iterable[Fork[T]]) -> Iterator[Fork[T]]:
    """Yield each as soon as its `result` would not wait."""
    forks = sorted(forks, key=lambda fork: fork.due)
    yield from (fork for fork in forks if fork.start_error)
    running = [fork for fork in forks if not fork.start_error]
    while running:
        ready = wait([fork.receiver for fork in running], running[0].due - time.monotonic())
        running.remove(done := next((fork for fork in running if fork.receiver in ready), running[0]))
        yield done


def outcome_of(work: Callable[[], T]) -> tuple[T] | Exception:
    """Do the work, and return its result or its error, with the traceback as a note that survives pickling."""
    try:
        return (work(),)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return error


def unwrap(outcome: tuple[T] | Exception) -> T:
    """Return the result, or raise the error, that `outcome_of` gave."""
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]


def _scratch_file() -> IO[bytes]:
    """Return a file for an outcome, in memory if possible. Unlike a pipe, it takes all while the parent is busy."""
    return os.fdopen(os.memfd_create("outcome"), "w+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()


def _in_child(work: Callable[[], object], seconds: float, file: IO[bytes], tell: Callable[[bytes], None]) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(math.ceil(seconds))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True  # no outcome has cycles, and looking for them is most of the time
    pickler.dump(outcome_of(work))
    file.flush()
    tell(b"done")


def _end_with_parent() -> None:
    """End this process when its parent is killed, as it shares the parent's locks."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
