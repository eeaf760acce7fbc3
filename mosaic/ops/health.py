"""A worker's check of its own folders, answered as attributes for HTCondor's STARTD_CRON."""

import shutil
import stat
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from mosaic.files import why_unwritable
from mosaic.units import format_duration, format_size, printable

__all__ = ["health_attributes", "why_unwritable"]

_Test = Callable[[Path], str | None]


def health_attributes(
    writable: Sequence[Path], modes: Sequence[tuple[Path, int]], free: Sequence[tuple[Path, int]], timeout: float
) -> str:
    """`NodeOnline` and `NodeOnlineReason`, a line each. The word ERROR makes the node red on the wall."""
    tests: list[tuple[Path, _Test]] = [(folder, _unwritable) for folder in writable]
    tests += [(path, partial(_other_mode, mode)) for path, mode in modes]
    tests += [(folder, partial(_too_full, least)) for folder, least in free]
    faults = "; ".join(dict.fromkeys(_faults(tests, timeout)))
    # The startd reads these in the old ClassAd syntax and others in the new, which differ over backslashes.
    reason = printable(f"ERROR: {faults}").replace('"', "'").replace("\\", "/") if faults else ""
    return f'NodeOnline = {"false" if faults else "true"}\nNodeOnlineReason = "{reason}"'


def _faults(tests: Sequence[tuple[Path, _Test]], timeout: float) -> list[str]:
    """A dead mount blocks for ever, so each test has a thread that can be left behind."""
    results: list[str | None] = [f"gave no answer in {format_duration(timeout)}"] * len(tests)

    def attempt(number: int, path: Path, test: _Test) -> None:
        try:
            results[number] = test(path)
        except FileNotFoundError:
            results[number] = "is missing"
        except OSError as error:
            results[number] = f"cannot be used: {error.strerror}"

    threads = [threading.Thread(target=attempt, args=(n, *test), daemon=True) for n, test in enumerate(tests)]
    for thread in threads:
        thread.start()
    end = time.monotonic() + timeout
    for thread in threads:
        thread.join(max(end - time.monotonic(), 0))
    return [f"{path} {result}" for (path, _), result in zip(tests, results, strict=True) if result]


def _unwritable(folder: Path) -> str | None:
    folder.stat()
    return f"is not writable: {cause}" if (cause := why_unwritable(folder)) else None


def _other_mode(wanted: int, path: Path) -> str | None:
    mode = stat.S_IMODE(path.stat().st_mode)
    return None if mode == wanted else f"has mode {mode:o}, not {wanted:o}"


def _too_full(least: int, folder: Path) -> str | None:
    free = shutil.disk_usage(folder).free
    return None if free >= least else f"has {format_size(free)} free, under {format_size(least)}"
