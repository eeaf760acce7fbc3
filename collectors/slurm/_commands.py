"""Asking Slurm's own commands for the nodes and jobs."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from mosaic.collector import Deadline, Document, Output, run
from mosaic.collector.process import search_path
from mosaic.errors import SourceError
from mosaic.units import printable

from . import _json, _queues
from ._kinds import LISTING_FORMAT, kind_of
from ._records import Cluster
from ._settings import SlurmSource
from ._values import Release, release

_FORMATS = {"SLURM_TIME_FORMAT": "%s", "SLURM_BITSTR_LEN": "0", "LC_ALL": "C"}
_MEDDLERS = ("SQUEUE_", "SINFO_", "SCONTROL_", "SACCT_", "SSTAT_", "SLURM_CLUSTERS", "SLURM_JSON", "SLURM_YAML")
_REMOTE_MEDDLERS = (
    *(f"SQUEUE_{name}" for name in ("ACCOUNT", "ARRAY", "LICENSES", "NAMES", "PARTITION", "PRIORITY", "QOS")),
    *("SQUEUE_STATES", "SQUEUE_USERS", "SLURM_CLUSTERS", "SLURM_JSON", "SLURM_YAML"),
)
_CONFS = ("/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf", "/run/slurm/conf/slurm.conf")
_REMEDY = "check that `scontrol ping` finds the controller up"
_ON_CPUS = "RUNNING,SUSPENDED,CONFIGURING,STOPPED,RESIZING,SIGNALING"

_LOCAL = "--local"
"""With `fed_display`, the commands would also list the other clusters of a federation."""
_FILTERS_JSON = (24, 5, 1)
"""Before this release `squeue --json` prints every job, whatever it is asked for."""

_JSON_TO_TEXT = 12
"""About how many times bulkier a job is in JSON."""
_BULKY = 15_000
"""Jobs whose JSON runs to some hundred megabytes, which squeue builds in memory."""
_WORTH_LEAVING_OUT = 200
"""Waiting jobs whose details cost more than one more request."""
_IDS_AT_ONCE = 10_000
"""Linux allows 128 KiB for one argument."""


class Commands:
    """Runs Slurm's commands for one source, untouched by whatever filters and formats the environment sets."""

    def __init__(self, settings: SlurmSource, deadline: Deadline) -> None:
        self.settings = settings
        self.deadline = deadline
        self.warnings: set[str] = set()
        """What went wrong in this collection without ending it."""
        self.partial: set[str] = set()

    def warn(self, warning: str, *, failed: bool) -> None:
        """Add a warning. `failed` tells a failure from a standing fact, such as a right that the site withholds."""
        self.warnings.add(warning := printable(warning))
        if failed:
            self.partial.add(warning)

    def run(self, program: str, *arguments: str, timeout: float, before: Sequence[str] = ()) -> Output:
        settings = self.settings
        wanted = {**_FORMATS, **({"SLURM_CONF": str(settings.conf)} if settings.conf else {})}
        kept = {name: value for name, value in os.environ.items() if not name.startswith(_MEDDLERS)}
        path = str(settings.bin / program) if settings.bin else program
        prefix = _words(settings.prefix)
        command = [*prefix, *_passing_on(wanted, prefix), *_words(before), path, *arguments]
        return run(command, timeout, env=kept | wanted, label=program)

    def document(self, name: str, program: str, *arguments: str) -> Document:
        """A command's output. Raises SourceError unless it succeeds and prints what mosaic can read."""
        output = self._ask(program, *arguments)
        document = Document(name, output.stdout)
        if output.status or kind_of(document) in (None, "failure"):
            said = output.complaint or f"exit status {output.status}, and no output that mosaic can read"
            raise SourceError(f"{program} failed: {said}; {_json.AS_OPERATOR if _json.is_refusal(said) else _REMEDY}")
        return document

    def listing(self) -> Document:
        """A short line for every job."""
        return self.document("squeue-listing.txt", "squeue", "-a", "-t", "all", _LOCAL, "-o", LISTING_FORMAT)

    def version(self) -> Release:
        output = self._ask("scontrol", "--version")
        found = re.search(rb"^slurm\S* ([\d.]+)", output.stdout, re.MULTILINE)
        return release(found[1].decode()) if found else ()

    def nodes(self, version: Release) -> list[Document]:
        """Nodes, partitions and reservations. Before 23.02 the JSON of nodes leaves out specialised cores."""
        as_json = ("scontrol", "-a", "--json", _LOCAL, "show", "node")
        nodes = self._json("nodes.json", *as_json) if version >= (23, 2) else None
        partitions = partial(self.document, "partitions.txt", "scontrol", "-a", "-o", _LOCAL, "show", "partition")
        reservations = partial(self.document, "reservations.txt", "scontrol", "-o", "show", "reservation")
        return [
            nodes or self.document("nodes.txt", "scontrol", "-a", "-d", "-o", _LOCAL, "show", "node"),
            *self.optional("partitions", partitions),
            *self.optional("reservations", reservations),
        ]

    def optional(self, what: str, fetch: Callable[[], Document]) -> list[Document]:
        """Fetch a list that the wall can do without. On failure, add a warning and return nothing."""
        try:
            return [fetch()]
        except SourceError as error:
            cause = str(error).rpartition("; ")[0] or str(error)
            self.warn(_json.without(what, cause), failed=not _json.is_refusal(cause))
            return []

    def config(self) -> list[Document]:
        """Fetch the settings that say what the figures prove. Without them, the figures themselves give signs."""
        try:
            return [self.document("config.txt", "scontrol", "show", "config")]
        except SourceError:
            return []

    def jobs(self, version: Release, listed: Cluster) -> list[Document]:
        """Every job that holds CPUs and the head of the queue; the rest too, where that is cheap or cannot be helped.

        The JSON of 21.08 does not say which cores a job holds.
        """
        waiting = _queues.waiting_jobs(listed)
        head = [job.id for job in _queues.heads(waiting, self.settings.queue_head)]
        in_part = version >= _FILTERS_JSON and len(waiting) - len(head) > _WORTH_LEAVING_OUT
        in_json = len(listed.listing) - (len(waiting) - len(head) if in_part else 0)
        bulky = in_json > _BULKY and in_json * _JSON_TO_TEXT > len(listed.listing)
        if self.settings.format == "json" or (version >= (22, 5) and not bulky):
            states = ("-t", _ON_CPUS) if in_part else ()
            if jobs := self._json("jobs.json", "squeue", "-a", "--json", _LOCAL, *states):
                return [jobs, *self._head(head if in_part else [])]
        return [self.document("jobs.txt", "scontrol", "-a", "-d", "-o", _LOCAL, "show", "job")]

    def _ask(self, program: str, *arguments: str) -> Output:
        timeout = Deadline(self.deadline.left(self.settings.timeout))
        try:
            return self.run(program, *arguments, timeout=self.deadline.left(self.settings.timeout))
        except SourceError as error:
            if timeout.left() or not self.deadline.left():
                raise
            raise SourceError(f"{error}; {_REMEDY}, or raise the source's `timeout`") from None

    def _head(self, ids: list[str]) -> list[Document]:
        documents = []
        for first in range(0, len(ids), _IDS_AT_ONCE):
            # Named twice, a lone id is not refused when its job has just left.
            some = ",".join([ids[first], *ids[first : first + _IDS_AT_ONCE]])
            name = f"queue-{first // _IDS_AT_ONCE + 1}.json"
            documents.append(self.document(name, "squeue", "-a", "--json", _LOCAL, "-t", "PENDING", "-j", some))
        return documents

    def _json(self, name: str, program: str, *arguments: str) -> Document | None:
        """None where text is to be used instead. JSON is a plug-in that a build may lack."""
        if self.settings.format != "auto":
            return self.document(name, program, *arguments) if self.settings.format == "json" else None
        output = self._ask(program, *arguments)
        document = Document(name, output.stdout)
        return document if not output.status and kind_of(document) == "json" else None


def detect() -> dict[str, str] | None:
    """Settings that work under cron too. A distribution's client without a slurm.conf belongs to no cluster."""
    if not (scontrol := shutil.which("scontrol", path=search_path())):
        return None
    folder, conf = Path(scontrol).parent, os.environ.get("SLURM_CONF")
    packaged = str(folder) in ("/usr/bin", "/bin")
    if packaged and not (conf or os.environ.get("SLURM_CONF_SERVER") or any(map(os.path.exists, _CONFS))):
        return None
    return ({} if packaged else {"bin": str(folder.absolute())}) | ({"conf": conf} if conf else {})


def check_paths(settings: SlurmSource) -> None:
    """Without its slurm.conf, a command tries again for a minute. Behind a prefix, the paths may be another host's."""
    if settings.prefix:
        return
    if settings.conf and not os.path.isfile(settings.conf):  # noqa: PTH113 (Path's may raise)
        raise SourceError(f"{settings.conf} cannot be read; correct `conf`")
    if settings.bin and not shutil.which(settings.bin / "scontrol"):
        raise SourceError(f"there is no scontrol in {settings.bin}; correct `bin`")


def _words(prefix: Sequence[str]) -> Sequence[str]:
    """A prefix may be written as one string, as in a shell: "sudo -n"."""
    if len(prefix) == 1 and not shutil.which(prefix[0]):
        with suppress(ValueError):
            return shlex.split(prefix[0])
    return prefix


def _passing_on(variables: dict[str, str], prefix: Sequence[str]) -> list[str]:
    """ssh and the like hand on no environment. sudo starts a clean one, and a rule for `env` would allow anything."""
    if not prefix or any(Path(word).name in ("sudo", "doas") for word in prefix):
        return []
    unset = [word for name in _REMOTE_MEDDLERS for word in ("-u", name)]
    return ["env", *unset, *(f"{name}={value}" for name, value in variables.items())]
