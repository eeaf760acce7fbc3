"""The files that hold the last two weeks of ended jobs."""

import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from mosaic._ledger import SourceLedger
from mosaic.config.schema import LedgerSettings
from mosaic.site import _ended, palette
from mosaic.site import publish as publishing
from tests.support.ended import HOUR, add, eaten, present
from tests.support.ledger import DAY, NOON, attempt
from tests.support.records import reading
from tests.support.sites import publish, script_value


def manifest(site):
    return script_value(site / "admin/data" / script_value(site / "admin/data/current.js") / "ended.js")


def held(site):
    """The jobs that have a page, and the lines that count the others."""
    about, jobs, rest = manifest(site), [], []
    for part in about["parts"]:
        for number in range(part["shards"]):
            shard = json.loads(script_value(site / f"admin/ended/{part['name']}-{number}.js")[1])
            jobs += [dict(zip(about["fields"], row, strict=True)) for row in shard["jobs"]]
            rest += shard["rest"]
    return jobs, rest


def versions(site):
    return {path.name: path.stat().st_mtime_ns for path in (site / "admin/ended").glob("*.js")}


def test_a_day_is_written_once_and_an_unchanged_one_is_not_read(tmp_path, monkeypatch):
    add(tmp_path, [attempt(str(n), NOON - n * DAY) for n in (0, 1)])
    before = versions(publish(tmp_path, present()))
    add(tmp_path, [attempt("new", NOON - 1)])
    days, parts = [], _ended._parts
    monkeypatch.setattr(_ended, "_parts", lambda *arguments: days.append(arguments[1]) or parts(*arguments))
    site = publish(tmp_path, present())
    assert days == [NOON // DAY]
    assert before.items() < versions(site).items()
    assert {job["id"] for job in held(site)[0]} == {"0", "1", "new"}


def test_a_victims_page_is_written_again_once_its_node_is_found_failing(tmp_path):
    def told():
        site = publish(tmp_path, present())
        (part,) = (each for each in manifest(site)["parts"] if each["since"] < NOON - DAY)
        return "Its node was probably at fault" in str(script_value(site / f"admin/ended/{part['name']}-0.js"))

    add(tmp_path, [attempt("1", NOON - DAY, 1, outcome="failed", nodes=("n3",), name="sim")])
    assert not told()
    add(tmp_path, eaten())
    assert told()


def test_a_file_that_was_removed_comes_back(tmp_path):
    add(tmp_path, [attempt("1", NOON - DAY)])
    next((publish(tmp_path, present()) / "admin/ended").glob("*-0.js")).unlink()
    assert len(held(publish(tmp_path, present()))[0]) == 1


def test_days_are_pruned_as_they_age_and_when_the_ledger_is_turned_off(tmp_path, monkeypatch):
    def dates(moment, **settings):
        for _ in range(2):
            site = publish(tmp_path, reading(time=moment), **settings)
        return {path.name[:10] for path in (site / "admin/ended").iterdir()}

    monkeypatch.setattr(publishing, "_KEEP_AT_MOST", 1)
    add(tmp_path, [attempt(str(n), NOON - n * DAY) for n in (0, 14, 15)])
    assert dates(NOON) == {"2026-11-10", "2026-10-27"}
    assert dates(NOON + DAY) == {"2026-11-10"}
    assert dates(NOON + DAY, ledger=LedgerSettings(enabled=False)) == set()


def test_on_a_crowded_day_every_user_and_batch_has_its_turn_and_all_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(_ended, "JOBS_A_DAY", 12)
    monkeypatch.setattr(_ended, "_SHARD", 5)
    flood = [attempt(f"a{n}", NOON - DAY + n, batch="A", outcome="failed" if n < 3 else "completed") for n in range(90)]
    few = [attempt("b", NOON - DAY - HOUR, batch="B"), attempt("c", NOON - DAY - HOUR, user="carol")]
    add(tmp_path, flood + few)
    jobs, rest = held(publish(tmp_path, present()))
    assert len(jobs) == 12
    assert {"a0", "a1", "a2", "b", "c"} < {job["id"] for job in jobs}
    assert [(line["batch"], line["outcomes"], line["core_seconds"]) for line in rest] == [
        ("A", {"completed": 80}, 4800)
    ]


def test_of_a_busy_day_that_lasts_only_the_hour_that_changed_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(_ended, "JOBS_AN_HOUR", 4)
    add(tmp_path, [attempt(f"{hour}.{n}", NOON - hour * HOUR + n) for hour in (1, 2, 3) for n in range(2 * hour)])
    before = versions(publish(tmp_path, present()))
    add(tmp_path, [attempt("1.9", NOON - 1)])
    site = publish(tmp_path, present())
    assert len(versions(site).items() - before.items()) == 2
    jobs, rest = held(site)
    assert Counter(job["id"][0] for job in jobs) == {"1": 3, "2": 4, "3": 4}
    assert [line["outcomes"] for line in rest] == [{"completed": 2}]


def test_a_preempted_job_has_ended_only_once_it_leaves_the_queue(tmp_path):
    add(tmp_path, [attempt("5", NOON - DAY, outcome="preempted", resumes="maybe")])
    assert held(publish(tmp_path, present()))[0] == []
    assert [job["outcome"] for job in held(publish(tmp_path, present([])))[0]] == ["preempted"]


def test_a_damaged_day_costs_neither_the_wall_nor_the_days_before_it(tmp_path):
    add(tmp_path, [attempt(str(n), NOON - n * DAY) for n in (0, 1)])
    SourceLedger(tmp_path / "state", "pool").path(NOON // DAY).write_text("no Parquet")
    site = publish(tmp_path, present())
    assert [job["id"] for job in held(site)[0]] == ["1"]
    assert "damaged file" in (site / "admin/index.html").read_text()
    assert "damaged" not in (site / "public/index.html").read_text()


@pytest.mark.parametrize(("through", "calm"), [(None, True), (NOON - HOUR, False)])
def test_no_accounting_is_a_calm_note_and_accounting_that_has_stopped_is_not(tmp_path, through, calm):
    with SourceLedger(tmp_path / "state", "pool").changing() as status:
        status.error, status.through = "accounting is not set up", through
    page = (publish(tmp_path, present()) / "admin/index.html").read_text()
    assert "accounting is not set up" in page
    assert ('class="notes calm"' in page) == calm


def test_a_failing_node_is_marked_in_the_pictures_and_only_there(tmp_path):
    def marks(site):
        images = (Image.open(site / "public" / name).convert("RGB") for name in ("wall.png", "sys.png", "legend.png"))
        return [np.argwhere((np.asarray(image) == palette.rgb(palette.FAILING)).all(axis=2)) for image in images]

    assert [len(each) for each in marks(publish(tmp_path, present()))] == [0, 0, 0]
    add(tmp_path, eaten())
    wall, *others = marks(publish(tmp_path, present()))
    assert all(map(len, others))
    # The third of three nodes of 4 by 4 squares.
    (top, left), (bottom, right) = wall.min(axis=0), wall.max(axis=0)
    assert abs((right - left) - (bottom - top)) <= 2
    assert 2 * (right - left) < left < 3 * (right - left)
