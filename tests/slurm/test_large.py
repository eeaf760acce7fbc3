"""What only a large cluster's output meets: a second process, and jobs that are counted without being read."""

import tracemalloc

import pytest

from benchmarks.shapes import save
from mosaic.collector._files import read_document
from mosaic.errors import SourceError
from mosaic_collectors.slurm import _gather
from tests.slurm.outputs import job, listing, node, parse, sstat, step


def saved(shape, size, folder):
    return {file.name: read_document(file) for file in save(shape, size, folder, 1)[0].iterdir()}


def test_steps_are_read_the_same_in_a_second_process(tmp_path, monkeypatch):
    output = saved("small", 1200, tmp_path).values()
    alone = parse(*output)
    monkeypatch.setattr(_gather, "_MANY_STEPS", 0)
    assert parse(*output) == alone
    assert {each.basis for each in alone.jobs if each.wall} == {"measured"}
    assert len(alone.jobs) == 1200


def test_a_fault_that_the_second_process_finds_is_told(monkeypatch):
    monkeypatch.setattr(_gather, "_MANY_STEPS", 0)
    with pytest.raises(SourceError, match="file2 is cut off"):
        parse(node(), job(), sstat(step("1.batch", 5)) + "1.0|1")


def test_the_far_end_of_a_queue_is_counted_as_if_it_had_been_read(tmp_path):
    output = saved("waiting", 4000, tmp_path)
    with_listing = parse(*output.values(), queue_head=20)
    del output["squeue-listing.txt"]
    assert with_listing == parse(*output.values(), queue_head=20)


def test_jobs_that_start_after_the_listing_are_drawn_and_leave_the_head_full():
    listed = listing(*(f"{at}/{at}/PENDING/1001/100/0:00//batch" for at in range(1, 601)))
    started = {1: "0", 600: "1"}
    records = (job(at, [("cn1", started[at])]) if at in started else job(at, state="PENDING") for at in range(1, 601))
    snapshot = parse(node(), listed, "".join(records), queue_head=2)
    assert [(each.id, each.state) for each in snapshot.jobs] == [
        *((name, "running") for name in ("1", "600")),
        *((name, "pending") for name in ("2", "3")),
    ]
    assert snapshot.pending == 598


def test_a_long_queue_takes_less_memory_than_a_copy_of_its_text(tmp_path):
    file = save("waiting", 20_000, tmp_path, 1)[0] / "jobs.txt"
    tracemalloc.start()
    try:
        parse(*map(read_document, file.parent.iterdir()), queue_head=20)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * file.stat().st_size
