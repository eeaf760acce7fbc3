"""What a test needs of the machine. Without it the test skips, or fails where MOSAIC_NO_SKIPS is set, as in CI."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_data"


def lacking(reason):
    if os.environ.get("MOSAIC_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def need_program(*names):
    """The path of the first of these programs that is installed."""
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None) or lacking(
        f"{names[0]} is not installed"
    )


def need_root(what):
    if os.geteuid() != 0:
        lacking(f"{what} needs root")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=180, pause=0.1):
    """Poll until the condition gives something true, and return that. The limit only ends a hopeless wait."""
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"gave up waiting for {what}"
        time.sleep(pause)
    return result
