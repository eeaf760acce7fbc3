"""The questions that a fetch puts to Slurm's accounting, and asking them with sacct."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, Protocol

from mosaic.collector import Deadline, Document
from mosaic.errors import SourceError

from .._commands import Commands, check_paths
from .._settings import SlurmSource
from .._values import duration
from .columns import ENDED_STATES, FETCHED
from .times import moment

MAKE_OPERATOR = "make mosaic's user an operator: `sacctmgr add user NAME account=ACCOUNT adminlevel=operator`"

_KEYS = "JobIDRaw,JobID,Submit,End,State,UID"
_KEY = re.compile(r"^(\d+)\|([^|\n]+)\|([^|\n]+)\|([^|\n]+)\|([^|\n]+)\|(\d*)$", re.MULTILINE)
_QUEUE = re.compile(r"DBD Agent queue size:\s*(\d+)", re.IGNORECASE)
_PURGE = re.compile(r"^PurgeJobAfter\s*= *(\d+) *(hour|day|month)", re.MULTILINE)
_PRIVATE = re.compile(r"^PrivateData\s*=.*\bjobs", re.MULTILINE)
_LIMIT = re.compile(r"^(\S+)/([\d:-]+:\d\d)$", re.MULTILINE)
_UNITS = {"hour": 3600, "day": 86400, "month": 31 * 86400}
_BRIEF = 5
"""Seconds for a question that the ledger can do without. A dead controller takes longer to say so."""


class TooWideError(SourceError):
    """The window is wider than MaxQueryTimeRange, or holds more than can be listed in time."""


class Key(NamedTuple):
    """What is listed of a record that has ended."""

    id: str
    label: str
    submitted: int
    ended: int
    state: str
    user: str


class Accounting(Protocol):
    """One fetch's connection to the database. Failures are SourceErrors."""

    ids_at_once: int

    def backlog(self) -> int | None:
        """Return how many messages the controller has yet to hand to the database; None if it does not say."""

    def kept_for(self) -> int | None:
        """Return the seconds after which records are purged, if that is known."""

    def doubt_of_rights(self) -> str:
        """Return why other users' jobs may be hidden, if they may. Raises SourceError if they are."""

    def ended(self, since: int, until: int) -> list[Key]:
        """List the records that ended in a window, both bounds included."""

    def records(self, ids: Sequence[str], since: int) -> Document:
        """Return these jobs' records with their steps, as far as they ended after `since`."""

    def cancelled(self, ids: Sequence[str], since: int, until: int) -> Document:
        """Return these arrays' records that were cancelled in a window, without steps."""

    def longest(self) -> dict[str, int]:
        """Return the partitions' longest time limits, as far as they can be had."""


class Sacct:
    """Accounting through Slurm's commands."""

    ids_at_once = 2000

    def __init__(self, settings: SlurmSource, deadline: Deadline) -> None:
        check_paths(settings)
        self._commands = Commands(settings, deadline)

    def backlog(self) -> int | None:
        found = _QUEUE.search(self._optional("sdiag"))
        return int(found[1]) if found else None

    def kept_for(self) -> int | None:
        found = _PURGE.search(self._config)
        return int(found[1]) * _UNITS[found[2]] if found else None

    def doubt_of_rights(self) -> str:
        """Behind a prefix mosaic cannot know who it is, so it asks something that only operators are told."""
        if not self._config:
            return f"`sacctmgr show config` fails; if slurmdbd.conf has PrivateData=jobs, {MAKE_OPERATOR}"
        if _PRIVATE.search(self._config):
            timeout = self._commands.deadline.left(self._commands.settings.timeout)
            output = self._commands.run("sacctmgr", "-n", "show", "problems", "user=root", timeout=timeout)
            if output.status:
                raise SourceError(f"slurmdbd.conf has PrivateData=jobs, which hides others' jobs; {MAKE_OPERATOR}")
        return ""

    def ended(self, since: int, until: int) -> list[Key]:
        window = ("-S", f"uts{since}", "-E", f"uts{until}", f"--state={ENDED_STATES}")
        allowed = Deadline(min(self._commands.settings.timeout, self._commands.deadline.left() / 3))
        try:
            listed = _KEY.findall(self._sacct("-X", *window, "-o", _KEYS, timeout=allowed.left()).decode())
            return [
                Key(raw, label, int(moment(submitted) or 0), int(end), state, uid)
                for raw, label, submitted, ended, state, uid in listed
                if (end := moment(ended))
            ]
        except ValueError as error:
            raise SourceError(f"sacct: {error}; let SLURM_TIME_FORMAT through the source's `prefix`") from None
        except SourceError as error:
            if "Too wide" in str(error) or not allowed.left():
                raise TooWideError(f"{error}; check slurmdbd and its MaxQueryTimeRange") from None
            raise

    def records(self, ids: Sequence[str], since: int) -> Document:
        return self._table(ids, "-S", f"uts{since}", "-E", "now")

    def cancelled(self, ids: Sequence[str], since: int, until: int) -> Document:
        return self._table(ids, "-X", "--state=CA", "-S", f"uts{since}", "-E", f"uts{until}")

    def longest(self) -> dict[str, int]:
        listed = _LIMIT.findall(self._optional("sinfo", "-ah", "--local", "-o", "%R/%l"))
        return {partition: int(duration(limit) or 0) for partition, limit in listed}

    def _table(self, ids: Sequence[str], *options: str) -> Document:
        """A job's name may hold any separator that its owner can guess. No shell acts on these characters."""
        separator = "@" + "".join(secrets.choice("%+:/") for _ in range(10))
        options += ("--noconvert", f"--delimiter={separator}", "-j", ",".join(ids), "-o", FETCHED)
        return Document("sacct.txt", self._sacct(*options, timeout=self._commands.settings.timeout))

    def _sacct(self, *options: str, timeout: float) -> bytes:
        timeout = self._commands.deadline.left(timeout)
        output = self._commands.run("sacct", "-a", "-D", "-P", "--local", *options, timeout=timeout)
        if not output.status and b"JobID" in output.stdout:
            return output.stdout
        if "accounting storage is disabled" in output.complaint:
            raise SourceError("this cluster keeps no accounting; set up slurmdbd, or `enabled = false` under [ledger]")
        said = output.complaint or f"exit status {output.status}, and no table"
        raise SourceError(f"sacct failed: {said}" + "; check that slurmdbd runs" * ("Too wide" not in said))

    @cached_property
    def _config(self) -> str:
        """slurm.conf's settings come first, and its PrivateData does not apply."""
        both = self._optional("sacctmgr", "show", "config", timeout=self._commands.settings.timeout)
        return both.partition("SlurmDBD configuration")[2]

    def _optional(self, program: str, *arguments: str, timeout: float = _BRIEF) -> str:
        with suppress(SourceError):
            return self._commands.run(
                program, *arguments, timeout=self._commands.deadline.left(timeout)
            ).stdout.decode()
        return ""
