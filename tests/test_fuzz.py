"""Every reader of a scheduler's output, on recordings that are damaged at random. `make test-long` tries more seeds."""

import json
import re
from random import Random

import msgspec
import pytest

from mosaic.collector import Attempt, Document
from mosaic.errors import SourceError
from mosaic.store import Picture
from mosaic.store.packing import pack
from tests.htcondor.pools import collector as htcondor
from tests.htcondor.test_history import history_file
from tests.kubernetes.objects import collector as kubernetes
from tests.slurm.outputs import slurm
from tests.support.needs import SAMPLES

each_run = pytest.mark.parametrize(
    "seeds", [pytest.param(range(12), id="short"), pytest.param(range(12, 1000), id="long", marks=pytest.mark.long)]
)

WORDS = [
    *("", "0", "-1", "9" * 12, "9" * 30, "9" * 5000, "1e400", "1e-320", "nan", "inf", "²", "\n", "=", "|", '"', "."),
    *("N/A", "(null)", "Unknown", "undefined", "true", "[", "a[9-1]", "a[1-99999]", "1-", "0-65535", "4294967293"),
    *("99999999-00:00:00", "0001-01-01T00:00:00", "9999-12-31T23:59:59", "9" * 15 + "P", "gpu:9(IDX:900)", "7_[1-9%]"),
]
VALUES = [None, True, -1, 0, 0.5, 2**40, 10**30, 1e300, 4294967293, [], [[]], [{}], {}, {"set": False}, *WORDS]

CONFIG = b"""Configuration data as of 2026-12-25T09:01:07
DefMemPerCPU            = 500
JobAcctGatherParams     = UsePss
JobAcctGatherType       = jobacct_gather/linux
MaxMemPerCPU            = 4000
MaxMemPerNode           = 64000
PreemptType             = preempt/qos
PrivateData             = none
SelectType              = select/cons_tres
SelectTypeParameters    = CR_CORE_MEMORY
SLURM_VERSION           = 24.11.5
"""
COMING = (
    b"ReservationName=class StartTime=2026-12-26T09:00:00 EndTime=2026-12-27T09:00:00 Nodes=cn[01-02] NodeCnt=2 "
    b"CoreCnt=4 Flags=SPEC_NODES   NodeName=cn01 CoreIDs=0-1   NodeName=cn02 CoreIDs=0-1 State=INACTIVE\n"
)


def files(folder, *names):
    return [(SAMPLES / folder / name).read_bytes() for name in names]


SLURM_LISTS = [f"scontrol-show-{what}.oneline.txt" for what in ("node", "job", "partition", "reservation")]
(LONG,) = files("ended/htcondor-23.9.6", "other-forms/history-ap2.long")
SNAPSHOTS = {
    "slurm text": (slurm, [*files("slurm-24.11", *SLURM_LISTS, "sstat.txt", "sacct.txt"), CONFIG, COMING]),
    "slurm many": (slurm, files("ended/slurm-22.05", "nodes.txt", "jobs.txt", "sstat.txt", "sacct-running.txt")),
    "slurm json": (slurm, files("slurm-24.11", "scontrol-show-node.json", "squeue.json")),
    "htcondor json": (htcondor, files("htcondor-23.9.6", "status.json", "status-absent.json", "queue.json")),
    "kubernetes": (kubernetes, files("kubernetes-1.34", "nodes.json", "pods.json", "metrics-pods.json")),
}
ENDED = {
    "sacct": (slurm, files("ended/slurm-24.11", "other-forms/sacct-lean.txt")),
    "sacct of 22.05": (slurm, files("ended/slurm-22.05", "sacct-ended.txt")),
    "sacct --json": (slurm, files("ended/slurm-24.11", "other-forms/sacct-some.json")),
    "sacct --json of 22.05": (slurm, files("ended/slurm-22.05", "other-forms/sacct-some.json")),
    "condor_history -json": (htcondor, files("ended/htcondor-23.9.6", "history-ap2.json")),
    "condor_history -long": (htcondor, [LONG]),
    "history file": (htcondor, [history_file(LONG)]),
    "finished pods": (kubernetes, files("kubernetes-1.34", "pods.json")),
}


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(inner)


def damaged(data, dice):
    """The data with a stretch cut out, or with odd values in place of some of its own."""
    text, changes = data.decode(), dice.choice((1, 10, 100))
    if dice.random() < 0.1:
        at = dice.randrange(len(text))
        return (text[:at] + text[at + dice.choice((1, 100, len(text))) :]).encode()
    if text[0] in "[{":
        reply = json.loads(text)
        leaves = [(holder, key) for holder, key in places(reply) if not isinstance(holder[key], dict | list)]
        for holder, key in dice.choices(leaves if dice.random() < 0.8 else list(places(reply)), k=changes):
            # A value of the same type gets past the decoder.
            alike = [value for value in VALUES if type(value) is type(holder[key])]
            holder[key] = dice.choice(alike if alike and dice.random() < 0.9 else VALUES)
        return json.dumps(reply).encode()
    pieces = re.split(r"([ =|,\x1f\n])", text)
    for _ in range(changes):
        pieces[dice.randrange(0, len(pieces), 2)] = dice.choice(WORDS)
    return "".join(pieces).encode()


def survivors(contents, seeds, check):
    """Check each damaged copy, and return how many were not refused. A refusal is one line."""
    read = 0
    for seed in seeds:
        dice = Random(seed)
        hit = dice.randrange(len(contents))
        copies = [Document(f"file{at}", damaged(data, dice) if at == hit else data) for at, data in enumerate(contents)]
        try:
            check(copies)
            read += 1
        except SourceError as refusal:
            assert "\n" not in str(refusal), seed  # noqa: PT017
            assert "report this" not in str(refusal), seed  # noqa: PT017
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise
    return read


@each_run
@pytest.mark.parametrize("name", SNAPSHOTS)
def test_damaged_output_gives_a_snapshot_that_can_be_stored_or_one_line(name, seeds):
    make, contents = SNAPSHOTS[name]

    def check(documents):
        snapshot = pack(Picture(make().parse(documents, None), ()))[0].snapshot
        assert all((job.efficiency is None) == (job.basis == "unknown") for job in snapshot.jobs)
        make().scrub(documents, lambda kind, name: kind)

    assert survivors(contents, seeds, check) > len(seeds) / 4


@each_run
@pytest.mark.parametrize("name", ENDED)
def test_damaged_output_gives_ended_jobs_that_the_ledger_can_read_or_one_line(name, seeds):
    make, contents = ENDED[name]

    def check(documents):
        for part in make().parse_ended(documents):
            msgspec.json.decode(msgspec.json.encode(part.attempts), type=list[Attempt])
            assert all(each.core_seconds >= 0 and each.wall_seconds >= 0 for each in part.attempts)
        make().scrub_ended(documents, lambda kind, name: kind)

    assert survivors(contents, seeds, check) > len(seeds) / 4
