"""The Nodes page, and what the pages of a node and a job say of outages, holds and lost work."""

import csv

import pytest
from msgspec import structs
from playwright.sync_api import expect

from mosaic.model import Outage
from tests.support.browser import rows
from tests.support.outages import awkward_jobs, troubled
from tests.support.records import GIB, NOW, node, reading
from tests.support.sites import publish


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, later = tmp_path_factory.mktemp("nodes"), troubled(NOW)
    well = tuple(structs.replace(each, outage=None) if each.name == "full1" else each for each in later.snapshot.nodes)
    publish(folder, structs.replace(later, snapshot=structs.replace(later.snapshot, nodes=well)), now=NOW - 60)
    return publish(folder, later, now=NOW)


@pytest.fixture(scope="module")
def jobs_site(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("jobs"), awkward_jobs(), now=NOW)


@pytest.fixture
def at_eight(visit):
    def at_eight(site, path):
        return visit(site, f"admin/{path}", before=lambda page: page.clock.set_fixed_time(NOW), timezone_id="UTC")

    return at_eight


def saved(page, button=0):
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save as CSV").nth(button).click()
    with saving.value.path().open(encoding="utf-8-sig", newline="") as file:
        return {row["node"]: row for row in csv.DictReader(file)}


def test_the_page_says_why_and_since_when_and_logs_the_changes(at_eight, site):
    page = at_eight(site, "nodes.html")
    out, every, log = map(rows, page.locator("table").all())
    assert [row["node"] for row in out] == ["dead1", "check1", "check2", "endless1", "full1", "noted1"]
    assert out[0]["since"] == "07:59 (1 min) seen by mosaic"
    assert out[1]["reason"] == "NHC: /scratch not mounted (a fault)"
    assert out[3]["empty"].startswith("unknown")
    assert [*out[4].values()] == [
        "full1",
        " draining",
        "kernel update",
        "ops",
        "07:00 (1 h)",
        "by 14:20 at the latest",
        "",
    ]
    assert out[5]["note"] == "loud fan (ada, 07:50)"
    gpu1 = {
        "state": "mixed",
        "cores": "8",
        "memory": "64 GiB",
        "GPUs": "2",
        "GPUs free": "1",
        "load": "2.5",
        "jobs": "2",
    }
    assert (len(every), {key: every[7][key] for key in gpu1}) == (9, gpu1)
    assert [*log[0].values()] == ["08:00", "up → draining", "full1", "kernel update", "ops"]
    assert "check[1-2] (2 nodes)" in [row["nodes"] for row in log]
    table = saved(page)
    assert table["gpu1"]["memory (bytes)"] == str(64 * GIB)
    assert (table["full1"]["reason"], table["full1"]["empty"]) == ("kernel update", "2027-01-15T14:20:00+00:00")


def test_the_search_finds_nodes_by(at_eight, site):
    page = at_eight(site, "nodes.html")
    for text, names in {
        "scratch": ["check1", "check2"],
        "h100": ["gpu1"],
        "check[2-5],idle*": ["check2", "idle1"],
        "draining user:brian": ["endless1"],
        '"loud fan"': ["noted1"],
        "state:down,asleep": ["dead1", "asleep1"],
    }.items():
        page.get_by_role("searchbox").fill(text)
        expect(page.locator("table:not(.stacked) tbody td:first-child")).to_have_text(names)
    page.get_by_role("button", name="down (1)").click()
    expect(page.locator("table:not(.stacked) tbody td:first-child")).to_have_text(["dead1"])


def test_the_walls_table_has_reason_memory_and_gpus(at_eight, site):
    table = saved(at_eight(site, "index.html#table=1"))
    assert table["full1"]["reason"] == "kernel update"
    assert (table["gpu1"]["memory (bytes)"], table["gpu1"]["GPUs"]) == (str(64 * GIB), "2")


def text_of(page):
    return " ".join(page.locator("main").inner_text().split())


def test_a_nodes_page_has_its_outage_its_suspended_jobs_and_what_a_gpus_figure_is(at_eight, site):
    told = "reason kernel update by ops since 07:00 (1 h) empty by 14:20 at the latest"
    assert told in text_of(at_eight(site, "node.html#name=full1"))
    page = at_eight(site, "node.html#name=gpu1")
    gpus, jobs = map(rows, page.locator("table").all())
    assert gpus[0]["use"] == "90 % its job's mean"
    assert {row["job"]: row["state"] for row in jobs} == {"4": "running", "5": "suspended"}


def test_a_gpu_that_nobody_holds_is_free_as_idle_is_a_findings_word(at_eight, site):
    assert "1 of 2 GPUs busy, 1 free" in text_of(at_eight(site, "queues.html"))


def test_a_jobs_page_words_lost_work_limits_and_times(at_eight, jobs_site):
    text = text_of(at_eight(jobs_site, "job.html#id=evicted"))
    assert "It has lost 5 h of work in earlier attempts." in text
    assert "time limit 1 min 30 s" in text
    assert "QDate 15 Jan 2027, 07:00 Size 1799996400" in text


def test_a_jobs_page_has_a_message_to_copy(at_eight, jobs_site):
    for job, words in (
        ("asleep", "Job asleep of ada on pool.\n\nIt holds 4 cores"),
        ("missing", "it will be held again"),
    ):
        page = at_eight(jobs_site, f"job.html#id={job}")
        page.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }; null")
        page.get_by_role("button", name="Copy message").click()
        assert words in page.evaluate("window.copied")


def test_a_job_that_is_not_listed_is_not_said_to_have_ended(at_eight, site, jobs_site):
    assert "It may be over, or never have existed." in text_of(at_eight(site, "job.html#id=99"))
    assert "It may wait far back in the queue, be over, or never" in text_of(at_eight(jobs_site, "job.html#id=99"))


def test_a_count_of_waiting_jobs_that_lacks_a_queue_says_at_least(at_eight, site, jobs_site):
    expect(at_eight(jobs_site, "index.html").locator("#headline")).to_contain_text("at least 7 jobs waiting")
    expect(at_eight(site, "index.html").locator("#headline")).not_to_contain_text("at least")


def test_the_page_begins_with_the_problems_and_the_head_of_every_page_counts_them(at_eight, visit, site):
    page = at_eight(site, "users.html")
    page.get_by_role("link", name="2 warnings").click()
    expect(page.locator(".problem")).to_have_count(2)
    down, fault = (" ".join(text.split()) for text in page.locator(".problem").all_inner_texts())
    assert down.startswith("warning 1 node down: dead1 (Not responding) since 07:59")
    assert "check[1-2] (NHC: /scratch not mounted) since 06:00 (2 h)" in fault
    assert "Mend the fault" in fault
    page.get_by_role("link", name="list the nodes").last.click()
    expect(page.locator("table:not(.stacked) tbody td:first-child")).to_have_text(["check1", "check2"])
    public = visit(site, "public/index.html").locator("#alarm p")
    expect(public).to_have_text("2 warnings")
    expect(public).to_have_attribute("title", "1 node down\n2 nodes drained by a fault")


def test_the_count_follows_new_data_and_old_data_does_not_say_that_all_is_well(at_eight, tmp_path):
    def published(*nodes):
        return publish(tmp_path, reading([node("n0", ("idle", 1), partitions=("a",)), *nodes]), now=NOW)

    page = at_eight(published(), "nodes.html")
    expect(page.locator(".well:visible")).to_have_text(["No problems", "Nothing is known to be wrong."])
    page.clock.set_fixed_time(NOW + 3600)
    expect(page.locator(".well:visible")).to_have_count(0)
    page.clock.set_fixed_time(NOW)
    dead = node("n1", ("offline", 1), outage=Outage("down"), noted=Outage("planned", "ticket 7", "ada", NOW))
    for nodes, words in (
        ([dead], "1 acknowledged"),
        ([node("n2", ("down", 1), partitions=("b",))], "1 critical 1 warning"),
    ):
        published(*nodes)
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page.locator("#alarm")).to_have_text(words)
        expect(page.locator(".problem .level").first).to_have_text(words.split()[1])
