"""What a command costs, measured from outside."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil

_SAMPLE_SECONDS = 0.02


class Cost(NamedTuple):
    """Of one run."""

    seconds: float
    stages: dict[str, float]


class Costs(NamedTuple):
    """Of several runs of one command."""

    runs: Sequence[Cost]
    memory: int
    """The peak of all its processes together, in one more run."""

    @property
    def seconds(self) -> float:
        return median(run.seconds for run in self.runs)

    @property
    def stages(self) -> str:
        names = [name for name in self.runs[0].stages if name != "total"]
        return ", ".join(f"{name} {median(run.stages.get(name, 0) for run in self.runs):.2f}" for name in names)

    def __str__(self) -> str:
        return spread([run.seconds for run in self.runs])


def spread(seconds: Sequence[float]) -> str:
    """Return the median with its range."""
    return f"{median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def cost(command: Sequence[object]) -> Cost:
    """Time a command, and read the stages that it prints."""
    start = time.perf_counter()
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, cwd="/")
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    lines = map(str.split, (done.stdout + done.stderr).splitlines())
    return Cost(seconds, {words[0]: float(words[1]) for words in lines if words[2:] == ["s"]})


def peak_memory(command: Sequence[object]) -> int:
    """Return the highest sum of the proportional set sizes of a command's processes. Sampling them slows it down."""
    peak = 0
    with tempfile.TemporaryFile("w+") as output:
        child = psutil.Popen([*map(str, command)], stdout=output, stderr=output, cwd="/")
        while child.poll() is None:
            with suppress(psutil.Error):  # one of them has just ended
                peak = max(peak, sum(each.memory_full_info().pss for each in (child, *child.children(recursive=True))))
            time.sleep(_SAMPLE_SECONDS)
        if child.returncode:
            output.seek(0)
            sys.exit(output.read())
    return peak
