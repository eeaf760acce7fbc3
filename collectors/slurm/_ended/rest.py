"""Asking slurmrestd for Slurm's accounting."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar
from urllib.parse import urlencode

from msgspec import Struct

from mosaic.collector import Deadline, Document, json_values
from mosaic.errors import SourceError

from .._rest import Rest
from .._schema import About, Number, Words, number, words
from .._settings import SlurmSource
from . import json
from .accounting import MAKE_OPERATOR, Key, TooWideError

T = TypeVar("T")

_OLDEST = "v0.0.40"
_ENDED = (
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED"),
    *("REQUEUED", "RESIZING", "TIMEOUT"),
)


class _Statistics(Struct):
    dbd_agent_queue_size: int | None = None


class _Diagnosis(Struct):
    statistics: _Statistics | None = None
    meta: About | None = None


class _User(Struct):
    administrator_level: Words = None


class _Users(Struct):
    users: list[_User] = []


class _Maximums(Struct):
    time: Number = None


class _Partition(Struct):
    name: str
    maximums: _Maximums | None = None


class _Partitions(Struct):
    partitions: list[_Partition] = []


class Slurmdb:
    """Accounting through slurmrestd, which does not tell slurmdbd's settings."""

    ids_at_once = 400
    """Keeps a request's line within what web servers pass on."""

    def __init__(self, settings: SlurmSource, deadline: Deadline) -> None:
        self._rest, self._settings, self._deadline = Rest(settings, deadline), settings, deadline
        self._diagnosis = _decoded(self._rest.get("slurm", "diag"), _Diagnosis)
        about = self._diagnosis.meta and self._diagnosis.meta.slurm
        self._cluster = about and about.cluster
        if self._rest.version < _OLDEST or not self._cluster:
            raise SourceError("ended jobs need the slurmrestd of 23.11 or later; to use sacct, set `sstat = true`")

    def backlog(self) -> int | None:
        statistics = self._diagnosis.statistics
        return statistics.dbd_agent_queue_size if statistics else None

    def kept_for(self) -> int | None:
        return None

    def doubt_of_rights(self) -> str:
        if self._rest.user == "root":
            return ""
        with suppress(SourceError):
            users = _decoded(self._rest.get("slurmdb", f"user/{self._rest.user}"), _Users).users
            if any({*words(user.administrator_level)} - {"None", "Not Set"} for user in users):
                return ""
        return f"slurmrestd has shown no two users' jobs so far; if slurmdbd.conf has PrivateData=jobs, {MAKE_OPERATOR}"

    def ended(self, since: int, until: int) -> list[Key]:
        allowed = Deadline(min(self._settings.timeout, self._deadline.left() / 3))
        try:
            listed = self._jobs(since, allowed.left(), end_time=f"uts{until}", state=_ENDED, skip_steps="true")
        except SourceError as error:
            if "Too wide" in str(error) or not allowed.left():
                raise TooWideError(str(error)) from None
            raise
        return [
            Key(row.raw, row.label, int(row.submit or 0), int(row.end), row.state, row.user)
            for row in json.rows(listed)
            if row and row.end.isdecimal()
        ]

    def records(self, ids: Sequence[str], since: int) -> Document:
        return self._jobs(since, step=ids)

    def cancelled(self, ids: Sequence[str], since: int, until: int) -> Document:
        return self._jobs(since, step=ids, end_time=f"uts{until}", state="CANCELLED", skip_steps="true")

    def longest(self) -> dict[str, int]:
        with suppress(SourceError):
            partitions = _decoded(self._rest.get("slurm", "partitions"), _Partitions).partitions
            return {each.name: (number(each.maximums.time) or 0) * 60 for each in partitions if each.maximums}
        return {}

    def _jobs(self, since: int, timeout: float | None = None, **filters: str | Sequence[str]) -> Document:
        """A list is a parameter given several times, as some releases refuse the commas that their manual asks for."""
        always = {"cluster": self._cluster, "show_duplicates": "true", "disable_truncate_usage_time": "true"}
        query = urlencode({**always, "start_time": f"uts{since}", **filters}, doseq=True)
        return Document("sacct.json", self._rest.get("slurmdb", f"jobs?{query}", timeout).data)


def _decoded(document: Document, shape: type[T]) -> T:
    return next(json_values(document, shape))
