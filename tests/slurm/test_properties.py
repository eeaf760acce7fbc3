"""Seeded properties, and a fuzz of the parsers with damaged recordings."""

import contextlib
import json
import os
import re

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from mosaic.collector import Document
from mosaic.errors import SourceError
from mosaic.model import Snapshot
from tests.slurm.outputs import (
    NOW,
    TEXT,
    cpus_of,
    documents,
    job,
    listing,
    node,
    parse,
    recorded,
    slurm,
    sstat,
    states,
    step,
)
from tests.slurm.test_prometheus import answer, series

seeded = settings(
    derandomize=True, deadline=None, database=None, max_examples=int(os.environ.get("MOSAIC_EXAMPLES", 60))
)

TEXTS = [
    *recorded("24.11", *TEXT, "scontrol-show-partition.oneline.txt", "scontrol-show-reservation.oneline.txt"),
    *documents(listing(*(f"{at}/22_{at}/RUNNING/61001/1/0:38/cn01/batch" for at in range(1, 8)))),
]
REPLIES = [
    *recorded("24.11", "scontrol-show-node.json", "squeue.json", "rest-v0.0.40-jobs.json"),
    *documents(
        answer(
            series("cgroup_cpu_total_seconds", 5, "gpu01", jobid="7"),
            series("nvidia_gpu_duty_cycle", 5, "gpu01", minor_number="0"),
        )
    ),
]
ODD_WORDS = [
    *("", "0", "-1", "9" * 30, "9" * 5000, "1e400", "nan", "inf", "N/A", "(null)", "[", "a[9-1]", "²", "1-", "\n", "="),
    *("|", ".", "65535", "4294967293", "99999999-00:00:00", "0001-01-01", "gpu:9(IDX:900)", "0-65535", "9" * 15 + "P"),
]
ODD_VALUES = [None, True, -1, 0, 10**30, 1e300, 65535, 4294967293, [], [[]], {}, {"set": False}, [{}], *ODD_WORDS]


def holds_together(outputs):
    """It is refused in one line, or else it makes a snapshot that the store would take."""
    with contextlib.suppress(SourceError):
        slurm().scrub(outputs, lambda kind, name: kind)
    try:
        snapshot = parse(*outputs)
    except SourceError as error:
        return "\n" not in str(error)
    # The store cuts long texts by itself.
    stored = re.sub(rb"9{999,}", b"9", msgspec.json.encode(snapshot))
    assert len(msgspec.json.decode(stored, type=Snapshot).nodes) == len(snapshot.nodes)
    return all(
        (job.efficiency is None) == (job.basis == "unknown")
        and (job.cpu is None) == (job.cpu_wall is None)
        and (job.cpu_wall or 0) <= (job.wall or 0)
        for job in snapshot.jobs
    )


@seeded
@given(st.randoms(use_true_random=True))
def test_damaged_text_never_ends_in_a_traceback(chance):
    outputs = chance.sample(TEXTS[2:], 4) + TEXTS[:2]
    for at in chance.sample(range(len(outputs)), 2):
        pieces = re.split(r"([ =|/\n])", outputs[at].data.decode())
        for _ in range(chance.choice((1, 20, 200))):
            pieces[chance.randrange(len(pieces))] = chance.choice(ODD_WORDS)
        outputs[at] = Document("damaged", "".join(pieces).encode())
    assert holds_together(outputs)


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if key not in ("set", "infinite"):
            yield value, key
            yield from places(inner)


@seeded
@given(st.randoms(use_true_random=True))
def test_damaged_json_never_ends_in_a_traceback(chance):
    replies = [json.loads(each.data) for each in (REPLIES[0], chance.choice(REPLIES[1:3]), REPLIES[3])]
    found = list(places(chance.choice(replies)))
    for holder, key in chance.choices(found, k=chance.choice((1, 10, 100))):
        holder[key] = chance.choice(ODD_VALUES)
    assert holds_together(documents(*replies, *TEXTS[2:4]))


@seeded
@given(
    st.lists(st.sets(st.integers(0, 15), min_size=1), max_size=5),
    st.integers(0, 20),
    st.sampled_from(["IDLE", "MIXED+DRAIN", "ALLOCATED+MAINTENANCE", "DOWN*"]),
    st.randoms(use_true_random=True),
)
def test_every_cpu_is_drawn_once_with_all_its_jobs_in_any_order(held, allocated, state, chance):
    records = [job(at + 1, [("cn1", ",".join(map(str, ids)))], len(ids)) for at, ids in enumerate(held)]
    records += [node(cpus=16, allocated=allocated, state=state), node("cn2")]
    steps = [step(f"{at + 1}.batch", 100 * at) for at in range(len(held))]
    snapshot = parse("".join(records), sstat(*steps))
    assert [each.cores for each in snapshot.nodes] == [16, 8]
    assert [cpus_of(snapshot, str(at + 1))["cn1"] for at in range(len(held))] == [sorted(ids) for ids in held]
    assert parse(sstat(*chance.sample(steps, len(steps))), *chance.sample(records * 2, 2 * len(records))) == snapshot


@seeded
@given(
    st.lists(st.text(max_size=5) | st.sampled_from(["\n", "JobId=7", " JobName=", "NodeName=x", " NumCPUs=9", "\n#"]))
)
def test_any_name_leaves_the_same_jobs(pieces):
    snapshot = parse(node(), job(1, name="".join(pieces)) + job(2, [("cn1", "1")]))
    assert [(each.id, each.user, each.cores) for each in snapshot.jobs] == [("1", "alice", 1), ("2", "alice", 1)]


ODD_JOBS = [
    {"name": "two words"},
    {"name": "nöde"},
    {"tail": "Comment=Priority=1 Priority=2 TresPerNode=gres/gpu:1"},
    {"tail": "Command=run Priority fast"},
    {"Account": "büro"},
    {"RunTime": "1:2:3:4"},
    {"Restarts": "many"},
    {"MinMemoryNode": "2G"},
    {"MinMemoryCPU": "2G"},
    {"array": "ArrayJobId=5 ArrayTaskId=3"},
    {"state": "PENDING"},
    {"state": "PENDING", "Reason": "Nodes are down", "Features": "ib"},
    {"state": "COMPLETED"},
]


@settings(seeded, max_examples=10)
@given(st.randoms(use_true_random=True), st.sampled_from([" ", "\n   "]))
def test_jobs_read_the_same_among_many_as_alone(chance, separator):
    """Only many records are read through a pattern of their layout."""
    kinds = [{}, *chance.sample(ODD_JOBS, 4)]
    records = [
        job(at, [("cn1", str(at))], wall=at, Priority=at, **chance.choice(kinds)).replace(" QOS=", f"{separator}QOS=")
        for at in range(1, 300)
    ]
    machine = node(cpus=300)
    assert parse(machine, "".join(records)) == parse(machine, *records)


@seeded
@given(st.lists(st.tuples(st.sets(st.integers(0, 7), min_size=1), st.booleans()), max_size=4), st.booleans())
def test_reservations_withhold_the_cores_of_those_in_force_and_are_all_listed(booked, oneline):
    records = [
        f"ReservationName=r{at} StartTime={NOW + (-60 if active else 60) + at} EndTime={NOW + 999} Nodes=cn1 "
        f"CoreCnt={len(cores)} Flags=SPEC_NODES   NodeName=cn1 CoreIDs={','.join(map(str, cores))} "
        f"State={'ACTIVE' if active else 'INACTIVE'}\n".replace("   ", "   " if oneline else "\n     ")
        for at, (cores, active) in enumerate(booked)
    ]
    snapshot = parse(node(), "".join(records))
    assert states(snapshot).get("owner", 0) == len(set().union(*(cores for cores, active in booked if active)))
    assert {each.name: (each.active, each.cores or 8) for each in snapshot.reservations} == {
        f"r{at}": (active, len(cores)) for at, (cores, active) in enumerate(booked)
    }


def joined_by(terms):
    return st.builds(str.join, st.sampled_from("&|"), st.lists(terms, min_size=1, max_size=3))


FEATURES = st.sampled_from("abcd")


@seeded
@given(joined_by(FEATURES | joined_by(FEATURES).map("({})".format)), st.sets(FEATURES))
def test_a_node_has_one_of_the_sets_of_features_exactly_if_it_meets_the_constraint(constraint, has):
    snapshot = parse(node(), job(state="PENDING", Features=constraint))
    (needs,) = snapshot.needs
    assert any(map(has.issuperset, needs.features)) == eval(constraint, {name: name in has for name in "abcd"})
