"""The one place that runs other programs, each under a timeout."""

import atexit
import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from mosaic import limits
from mosaic.errors import SourceError
from mosaic.textfiles import file_to_utf8
from mosaic.units import format_number, format_size, printable

T = TypeVar("T")
R = TypeVar("R")

# cron's PATH has only /usr/bin and /bin.
_USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin")
_WATCH = 'read -r group || exit; read -r end; kill -s TERM -- "-$group"; sleep 1; kill -s KILL -- "-$group"'
_running: set[subprocess.Popen[bytes]] = set()


class Deadline:
    """A moment that work must not outlast, on a clock that cannot jump."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def left(self, at_most: float = float("inf")) -> float:
        """The seconds that remain, or `at_most` if that is less: the timeout for the next step."""
        return max(min(self._end - time.monotonic(), at_most), 0)


class Output(Struct, frozen=True):
    """What a program that ran to its end left behind."""

    program: str
    status: int
    stdout: bytes
    """Valid UTF-8."""
    stderr: str

    @property
    def complaint(self) -> str:
        """The last lines of its error output, on one line."""
        lines = [line.strip() for line in self.stderr.splitlines() if line.strip()]
        return printable("; ".join(lines[-3:]))[:500]

    def checked(self) -> bytes:
        """Its output if it succeeded; else a SourceError with its complaint."""
        if self.status:
            raise SourceError(f"{self.program} failed: {self.complaint or f'exit status {self.status}'}")
        return self.stdout


def search_path() -> str:
    """Where programs are looked for: PATH, then the usual folders."""
    return os.pathsep.join(dict.fromkeys(filter(None, (*os.environ.get("PATH", "").split(os.pathsep), *_USUAL_PATH))))


def run(
    command: Sequence[str], timeout: float, *, env: Mapping[str, str] | None = None, label: str = "", stdin: bytes = b""
) -> Output:
    """Run a program without a shell. Raises SourceError if it is missing, too slow or too talkative.

    `label` names it in messages, where the first word of the command would not.
    """
    label = label or Path(command[0]).name
    if timeout <= 0:
        raise SourceError(f"no time was left for {label}; raise the source's `deadline`")
    # Files, not pipes: a grandchild that outlives the kill cannot hold us up, and the size can be watched.
    try:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            given.write(stdin)
            given.seek(0)
            with _watchdog() as watch:
                child = _start(command, env, given.fileno(), out.fileno(), err.fileno())
                _running.add(child)
                try:
                    watch(child.pid)
                    _wait(child, label, timeout, (out.fileno(), err.fileno()))
                finally:
                    _end(child)
            err.seek(0)
            return Output(label, child.returncode, file_to_utf8(out), err.read().decode(errors="replace"))
    except OSError as error:
        raise SourceError(f"cannot keep the output of {label}: {error.strerror}; check the temporary folder") from None


def run_each(work: Callable[[T], R], items: Iterable[T], at_once: int) -> list[R | SourceError]:
    """Apply `work` to each item, a few at a time. A failure takes its result's place and stops no other."""

    def attempt(item: T) -> R | SourceError:
        try:
            return work(item)
        except SourceError as error:
            return error

    pool = ThreadPoolExecutor(at_once)
    try:
        return list(pool.map(attempt, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@atexit.register
def end_all() -> None:
    """End every program that `run` has started and that still runs."""
    for child in list(_running):
        _end(child)


@contextlib.contextmanager
def _watchdog() -> Iterator[Callable[[int], object]]:
    """Give a function that names a process group to end if this process is killed.

    A shell in a session of its own waits for the end of a pipe, which the kernel closes even after `kill -9`.
    """
    reading, writing = os.pipe()
    try:
        shell = _start(["/bin/sh", "-c", _WATCH], {}, reading, subprocess.DEVNULL, subprocess.DEVNULL)
        try:
            yield lambda group: os.write(writing, b"%d\n" % group)
        finally:
            shell.kill()
            shell.wait()
    finally:
        os.close(reading)
        os.close(writing)


def _start(command: Sequence[str], env: Mapping[str, str] | None, *files: int) -> subprocess.Popen[bytes]:
    environment = {**(os.environ if env is None else env), "PATH": search_path()}
    try:
        return subprocess.Popen(
            command, stdin=files[0], stdout=files[1], stderr=files[2], env=environment, start_new_session=True
        )
    except OSError as error:
        raise SourceError(f"cannot run {command[0]}: {error.strerror}; install it or put it on PATH") from None


def _wait(child: subprocess.Popen[bytes], label: str, timeout: float, outputs: Sequence[int]) -> None:
    deadline = Deadline(timeout)
    while child.returncode is None:
        if not deadline.left():
            raise SourceError(f"{label} gave no answer in {format_number(timeout, 1)} s")
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(deadline.left(0.25))
        if sum(os.fstat(output).st_size for output in outputs) > limits.INPUT_BYTES:
            raise SourceError(f"{label} printed more than the limit of {format_size(limits.INPUT_BYTES)}")


def _end(child: subprocess.Popen[bytes]) -> None:
    # SIGTERM comes first because sudo passes it on, and cannot pass on SIGKILL.
    # The rest of its group gets SIGKILL even if it has obeyed.
    for sign in (signal.SIGTERM, signal.SIGKILL) if child.poll() is None else ():
        with contextlib.suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(child.pid, sign)
            child.wait(1)
    _running.discard(child)
