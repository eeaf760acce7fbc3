"""Seeded properties, and a fuzz of both forms."""

import json

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from mosaic.errors import SourceError
from mosaic.model import NO_JOB, Snapshot
from mosaic.textfiles import to_utf8
from mosaic_collectors.htcondor._ads import JobAd, Slot, projection
from tests.htcondor.pools import NOW, as_json, busy, collector, cores_of, documents, job, parent, parse, recorded, slot
from tests.htcondor.test_history import ad as ended_ad
from tests.htcondor.test_history import ended, history_file

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)

NAMES = sorted({*projection(Slot), *projection(JobAd), "MyType"})
ADS = [
    {name: value for name, value in ad.items() if name in (*NAMES, "CPUsUsage")}
    for file in ("status.json", "status-absent.json", "queue.json")
    for ad in json.loads(recorded(file))
]
ODD_VALUES = [None, True, False, 0, -1, 1, 2, 7, 11, 0.5, 1e-320, 65_536, 2**40, 1e15, 1e308, 10**30, NOW, [], {"a": 1}]
ODD_VALUES += ["", "@", "#", "a#b#c", "nan", "4", "/Expr(x)/", "Claimed", "Dynamic", "Partitionable", "Job", "GPU-1,,"]
ODD_VALUES += ["slot1@part01", "part01", "ap1.example.org#1.0#1798189337", "x" * 20_000]


@st.composite
def pools(draw):
    """The ads of some machines whose parents and children may disagree, and how many cores they have."""
    ads, total = [], 0
    for host in range(draw(st.integers(1, 3))):
        size = draw(st.integers(1, 16))
        ads += [parent(draw(st.integers(0, size)), size, f"slot1@n{host}"), slot(f"slot3@n{host}", 2)]
        ads.append(parent(size, size, f"slot2@n{host}", BackfillSlot=True))
        total += size + 2
        for child in range(draw(st.integers(0, 5))):
            backfill, job_id = draw(st.booleans()), f"ap#{draw(st.integers(0, 9))}.0#1"
            name, cpus = f"slot{1 + backfill}_{child}@n{host}", draw(st.sampled_from([0.5, 1, 2, 8]))
            ads.append(busy(name, cpus, GlobalJobId=job_id, BackfillSlot=backfill))
            ads.append(job(GlobalJobId=job_id, JobStatus=draw(st.sampled_from([1, 2, 2, 2, 4, 5, 7]))))
    return ads, total


def check(snapshot):
    """What the rest of mosaic relies on."""
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(snapshot), type=Snapshot) == snapshot
    assert len({job.id for job in snapshot.jobs}) == len(snapshot.jobs)
    for node in snapshot.nodes:
        assert all(run.cores > 0 for run in node.runs)
        for index in {*(each.job for each in (*node.runs, *node.gpus))} - {NO_JOB}:
            assert node.name in snapshot.jobs[index].nodes
    for each in snapshot.jobs:
        assert (each.efficiency is None) == (each.basis == "unknown")
        assert each.cpu_wall is None or (each.cpu is not None and each.cpu_wall <= each.wall)


def check_or_refused(*contents):
    try:
        snapshot = parse(*contents)
        copies = collector().scrub(documents(*contents), lambda kind, name: kind + name.encode().hex())
    except SourceError as error:
        assert "\n" not in str(error)  # noqa: PT017
        return None
    check(snapshot)
    assert all(isinstance(json.loads(copy.data), list) for copy in copies)
    return snapshot


@quick
@given(pools())
def test_the_states_add_up_to_the_size_of_the_pool(pool):
    ads, total = pool
    check(snapshot := parse(ads))
    assert sum(cores_of(snapshot).values()) == total


@quick
@given(pools(), st.randoms(use_true_random=True))
def test_order_and_repeats_do_not_matter(pool, random):
    ads, _ = pool
    mixed = random.sample(ads + random.choices(ads, k=3), len(ads) + 3)
    assert parse(mixed[:4], mixed[4:]) == parse(ads)


@quick
@given(st.randoms(use_true_random=True))
def test_any_value_in_any_attribute_gives_a_sound_snapshot_or_one_line(random):
    ads = [dict(ad) for ad in ADS]
    for ad in random.choices(ads, k=random.choice([20, 300])):
        ad[random.choice(NAMES if random.random() < 0.3 else list(ad))] = random.choice(ODD_VALUES)
    assert check_or_refused(ads) == check_or_refused(ads[::-1])


@quick
@given(
    st.sampled_from([as_json(ADS[:8]), recorded("status.long")[:30_000].rpartition(b"\n\n")[0]]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=4) | st.sampled_from([b"\n", b'"']))),
)
def test_any_damage_gives_a_sound_snapshot_or_one_line(data, edits):
    for where, length, replacement in edits:
        at = int(where * len(data))
        data = data[:at] + replacement + data[at + length :]
    check_or_refused(to_utf8(data))


@quick
@given(
    st.lists(st.tuples(st.integers(1, 512), st.integers(1, 3600), st.integers(0, 255), st.text("ab =*é", max_size=9))),
    st.randoms(use_true_random=True),
)
def test_ended_jobs_give_their_own_figures_in_any_form_and_order(made, random):
    truth = {f"ap1.example.org#{number}.0#1": each for number, each in enumerate([(1, 1, 0, ""), *made], 1)}
    ads = [
        ended_ad(
            GlobalJobId=name,
            RequestCpus=cores,
            RemoteWallClockTime=seconds,
            JobStartDate=NOW - seconds,
            ExitCode=code,
            JobBatchName=f"*** {batch}.",
        )
        for name, (cores, seconds, code, batch) in random.sample([*truth.items()], len(truth))
    ]
    lines = ("".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in ad.items()) for ad in ads)
    long = "\n".join(lines).encode() + b"\n"
    found = ended(ads)
    assert found == ended(long) == ended(history_file(long))
    assert {name: (each.core_seconds, each.outcome, each.name) for name, each in found.items()} == {
        name: (cores * seconds, "failed" if code else "completed", f"*** {batch}.")
        for name, (cores, seconds, code, batch) in truth.items()
    }
