"""sacct's output for tests: the recordings of ended jobs, and made-up tables."""

import json
import re

from tests.slurm.outputs import documents, slurm
from tests.support.needs import SAMPLES

VERSIONS = ("22.05", "24.11")
START = 1_798_000_000
USUAL = {
    "JobID": "7",
    "User": "ada",
    "State": "COMPLETED",
    "Start": START,
    "End": START + 3600,
    "AllocCPUS": 4,
}


def folder(version):
    return SAMPLES / "ended" / f"slurm-{version}"


def truth(version):
    return json.loads((folder(version) / "truth.json").read_text())


def lean(version):
    """The recording's header and rows, as lists of cells."""
    text = (folder(version) / "other-forms" / "sacct-lean.txt").read_text().replace("one\nline", "one\0line")
    return [line.replace("\0", "\n").split("\x1f") for line in text.removesuffix("\n").split("\n")]


def table(*rows, separator="|"):
    """A row whose id has a dot is a step's, and has only the cells given. The others have the usual ones too."""
    rows = [row if re.search(r"\.\w", str(row.get("JobID"))) else USUAL | row for row in rows]
    names = [*dict.fromkeys(name for row in rows for name in row if row[name] is not None)]
    lines = [names, *([str(row.get(name, "")) for name in names] for row in rows)]
    return "".join(separator.join(line) + "\n" for line in lines)


def parts(*outputs):
    return list(slurm().parse_ended(documents(*outputs)))


def attempts(*outputs):
    """The attempts of output that has no malformed record."""
    found = parts(*outputs)
    assert [part.skipped for part in found] == [0] * len(found)
    return [attempt for part in found for attempt in part.attempts]


def only(*rows):
    [attempt] = attempts(table(*rows))
    return attempt
