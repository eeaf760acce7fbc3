"""Asking through condor_status, condor_q and condor_history."""

import shutil
from collections.abc import Mapping, Sequence

from mosaic.collector import Deadline, run
from mosaic.collector.process import search_path
from mosaic.errors import SourceError

_WHOLE_HISTORY = "2000000000"


def has_history_tool() -> bool:
    """Return whether this host has condor_history."""
    return shutil.which("condor_history", path=search_path()) is not None


class Tools:
    def __init__(self, environment: Mapping[str, str], deadline: Deadline) -> None:
        self._environment = environment
        self._deadline = deadline

    def collector_host(self) -> str:
        """Return the configuration's COLLECTOR_HOST, or nothing on a host that lacks the tool to read it."""
        try:
            output = run(("condor_config_val", "COLLECTOR_HOST"), self._deadline.left(), env=self._environment)
            return output.checked().decode()
        except SourceError:
            return ""

    def slots(self, constraint: str, attributes: Sequence[str]) -> bytes:
        # Not -startd: in recent versions that gives one ad for each daemon.
        return self._run("condor_status", *_choice(constraint, attributes))

    def schedds(self, attributes: Sequence[str]) -> bytes:
        return self._run("condor_status", "-schedd", *_choice("true", attributes))

    def negotiators(self, attributes: Sequence[str]) -> bytes:
        return self._run("condor_status", "-negotiator", *_choice("true", attributes))

    def totals(self, schedd: str) -> bytes:
        return self._run("condor_q", "-name", schedd, "-allusers", "-totals")

    def jobs(self, schedd: str, constraint: str, attributes: Sequence[str], limit: int | None) -> bytes:
        at_most = ("-limit", str(limit)) if limit else ()
        return self._run("condor_q", "-name", schedd, "-allusers", *_choice(constraint, attributes), *at_most)

    def history(self, schedd: str, constraint: str, attributes: Sequence[str], limit: int, stop: str) -> bytes:
        bounds = "-match", str(limit), "-since", stop, "-scanlimit", _WHOLE_HISTORY
        return self._run("condor_history", "-name", schedd, *_choice(constraint, attributes), *bounds)

    def _run(self, *command: str) -> bytes:
        return run([*command, "-json"], self._deadline.left(), env=self._environment).checked()


def _choice(constraint: str, attributes: Sequence[str]) -> tuple[str, ...]:
    return "-constraint", constraint, "-attributes", ",".join(attributes)
