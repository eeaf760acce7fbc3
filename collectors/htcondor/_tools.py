"""Asking through condor_status and condor_q."""

from collections.abc import Mapping, Sequence

from mosaic.collector import Deadline, run

from ._interview import Question


class Tools:
    def __init__(self, environment: Mapping[str, str], deadline: Deadline) -> None:
        self._environment = environment
        self._deadline = deadline

    def daemons(self, question: Question) -> bytes:
        # Not -startd for the slots: in recent versions that gives one ad for each daemon.
        kind = ("-schedd",) if question.about_schedds else ()
        return self._run("condor_status", *kind, *_choice(question.constraint, question.attributes))

    def totals(self, schedd: str) -> bytes:
        return self._run("condor_q", "-name", schedd, "-allusers", "-totals")

    def jobs(self, schedd: str, constraint: str, attributes: Sequence[str], limit: int | None) -> bytes:
        at_most = ("-limit", str(limit)) if limit else ()
        return self._run("condor_q", "-name", schedd, "-allusers", *_choice(constraint, attributes), *at_most)

    def _run(self, *command: str) -> bytes:
        return run([*command, "-json"], self._deadline.left(), env=self._environment).checked()


def _choice(constraint: str, attributes: Sequence[str]) -> tuple[str, ...]:
    return "-constraint", constraint, "-attributes", ",".join(attributes)
