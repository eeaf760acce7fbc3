"""What is free and when a job may start, on the pages."""

import json
from urllib.parse import urlparse

import pytest
from msgspec import structs
from playwright.sync_api import expect

from benchmarks import queues
from mosaic.config import Config
from mosaic.model import Gpu, Job, Needs, Queue, Reservation, Terms, Words
from tests.pages.test_nodes import text_of
from tests.report.test_waits import HOUR, waited
from tests.support.browser import ready, rows
from tests.support.cli import api
from tests.support.ended import add, eaten, present
from tests.support.ledger import NOON, fill
from tests.support.records import GIB, node, reading, running
from tests.support.sites import publish


def pool():
    """n1 has 8 cores and 16 GiB free; n2 is empty, and out in 3 h; g1 has memory for none of its 14 idle cores."""
    batch, size = {"partitions": ("batch",)}, {"memory": 64 * GIB}
    gpus = (Gpu("busy", "A100", 1), Gpu("idle", "A100"))
    nodes = [
        node("n1", ("busy", 8, 0), ("idle", 8), **batch, **size, memory_free=16 * GIB),
        node("n2", ("idle", 16), **batch, **size, memory_free=64 * GIB),
        node("g1", ("busy", 2, 1), ("idle", 14), partitions=("gpu",), gpus=gpus, **size, memory_free=0),
    ]
    waiting = Job("3", "eve", "pending", 4, queue="batch", memory=GIB, limit=2 * HOUR, submitted=NOON - 3 * HOUR)
    jobs = [
        running("1", 8, queue="batch", memory=16 * GIB),
        running("2", 2, user="bob", nodes=("g1",), queue="gpu", memory=64 * GIB, resident_peak=GIB, gpus=1),
        structs.replace(waiting, count=5),
        structs.replace(waiting, id="4", needs=0, reason="It waits for another job"),
        structs.replace(waiting, id="5", expected=NOON + 1.5 * HOUR),
    ]
    terms = Terms(seconds=48 * HOUR, default_seconds=HOUR)
    return reading(
        nodes,
        jobs,
        collected=NOON,
        pending=7,
        queues=(Queue("batch", 7, partition="batch", terms=terms), Queue("gpu", partition="gpu")),
        needs=(Needs(cause="complete"),),
        reservations=(Reservation("firmware", NOON + 3 * HOUR, NOON + 5 * HOUR, ("n2",), maintenance=True),),
        words=Words(order="order of priority", scheduler="Slurm"),
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("free")
    fill(Config(state=folder / "state"), waited("a", [12] * 6 + [100] * 6))
    return publish(folder, pool(), now=NOON)


@pytest.fixture
def at_noon(visit):
    def at_noon(site, path):
        return visit(site, path, before=lambda page: page.clock.set_fixed_time(NOON), timezone_id="UTC")

    return at_noon


def answers(page):
    return [" ".join(text.split()) for text in page.locator(".fits li").all_inner_texts()]


def test_the_form_answers_as_one_types_and_its_address_can_be_passed_on(at_noon, site):
    page = at_noon(site, "admin/free.html")
    page.get_by_label("Cores").fill("4")
    assert answers(page) == [
        "batch pool Fits now Room for 6 such jobs, on n2, n1. Usual wait: 10 min to 2 h (12 jobs)",
        "gpu pool Not now No node has that much free.",
    ]
    page.get_by_label("Cores").fill("16")
    for hours, answer in (
        ("3", "Room for 1 such job, on n2."),
        ("4", "Fits if shorter With a time limit of up to 3 h"),
    ):
        page.get_by_label("Time limit").fill(hours)
        assert answer in answers(page)[0]
    assert answers(at_noon(site, f"public/free.html#{urlparse(page.url).fragment}")) == answers(page)


@pytest.mark.parametrize(
    ("job", "answer"),
    [
        ("hours=49", "batch pool Too long Its time limit is 2 d."),
        ("cores=17", "batch pool Too large None of its nodes has more than 16 cores."),
        ("memory=65", "batch pool Too large None of its nodes has more than 64 GiB of memory."),
        ("gpus=1&model=H100", "No partition has such GPUs."),
        ("cores=-1", "Cores: Value must be greater than or equal to 1."),
        ("cores=many", "Cores: Enter a number."),
    ],
)
def test_the_form_says_what_is_wrong_with_a_job(at_noon, site, job, answer):
    assert answer in text_of(at_noon(site, f"public/free.html#{job}"))


def test_the_public_page_has_the_figures_without_the_names(at_noon, site):
    admin, public = (at_noon(site, f"{folder}/free.html") for folder in ("admin", "public"))
    batch, gpu = rows(public.locator("table").first)
    assert [batch, gpu] == rows(admin.locator("table").first)
    assert (batch["free cores"], batch["memory"], batch["time limit"]) == ("24 of 32 cores", "80 GiB", "2 d")
    assert (batch["largest job"], batch["usual wait"]) == ("16 cores, 64 GiB, up to 3 h", "10 min to 2 h (12 jobs)")
    assert (gpu["GPUs"], gpu["largest job"], gpu["usual wait"]) == ("1 × A100", "none", "unknown")  # noqa: RUF001
    assert "24 are usable and 14 are stranded for lack of memory." in text_of(public)
    assert "2 bob 14 cores 64 GiB for 2 cores 1 GiB" in text_of(admin)
    for name in ("firmware", "n2", "bob"):
        assert (name in text_of(admin), name in text_of(public)) == (True, False)


def test_what_is_free_in_a_silent_source_is_not_known(visit, tmp_path):
    site = publish(tmp_path, pool(), now=NOON + 48 * HOUR)
    assert {(each["cores"], each["memory"], each["gpus"]) for each in api(site, "free")["partitions"]} == {(None,) * 3}
    assert api(site, "free")["reservations"] == []
    assert answers(visit(site, "public/free.html"))[0] == "batch pool Not known pool has not been heard from."


def test_a_maintenance_is_told_beforehand(at_noon, site):
    for path in ("admin/queues.html", "admin/node.html#name=n2", "admin/job.html#id=5"):
        assert "15:00, in 3 h, and ends" in text_of(at_noon(site, path)), path
    assert "firmware" not in text_of(at_noon(site, "admin/node.html#name=n1"))
    page = at_noon(site, "public/index.html")
    page.get_by_role("link", name="Maintenance in 3 h").click()
    page.wait_for_url("**/free.html")
    expect(ready(page).get_by_role("row").filter(has_text="Maintenance")).to_contain_text("1 node")
    assert json.loads((site / "public/api/free.json").read_text())["reservations"][0]["begins_in"] == 3 * HOUR


def test_a_waiting_job_has_its_place_the_estimate_and_the_usual_wait(at_noon, site):
    text = text_of(at_noon(site, "admin/job.html#id=5"))
    assert "Slurm estimates that it will start" in text
    assert "in 1 h 30 min." in text
    assert "It is number 6 in line in batch, in order of priority." in text
    assert "that did not start at once waited 10 min to 2 h. This one has waited longer already." in text
    assert "When it may start" not in text_of(at_noon(site, "admin/job.html#id=4"))
    listed = rows(at_noon(site, "admin/queues.html").locator("table").nth(1))
    assert [(row["place"], row["estimated start"][-5:], row["usual wait"]) for row in listed] == [
        ("1", "", "10 min to 2 h (12 jobs)"),
        ("", "", ""),
        ("6", "13:30", "10 min to 2 h (12 jobs)"),
    ]


def test_the_queues_page_does_not_grow_with_the_queue(browser, tmp_path):
    def downloaded(count):
        jobs = [Job(f"{n}", f"u{n % 97}", "pending", 1, name=f"{n:x}", queue="q", reason=f"r{n}") for n in range(count)]
        source = reading([node("n1", ("idle", 1))], jobs, pending=count, queues=(Queue("q", count),))
        return queues.first_screen(browser, publish(tmp_path / str(count), source))

    few, many = downloaded(200), downloaded(10_000)
    assert 100_000 < few < many + 100 < few + 1000


def test_room_on_a_node_that_eats_jobs_comes_with_a_warning_for_admins(at_noon, tmp_path):
    add(tmp_path, eaten())
    site = publish(tmp_path, structs.replace(present(), collected=NOON), now=NOON)
    expect(at_noon(site, "admin/free.html").locator(".fits li")).to_contain_text("jobs fail at once on n3.")
    assert [each["failing"] for each in json.loads((site / "public/api/free.json").read_text())["partitions"]] == [[]]
