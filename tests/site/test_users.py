"""The page of each user: what it says, that it says nothing of anybody else, and the upkeep of `users/`."""

import grp
import html
import os
import re
import stat

import pytest
from msgspec import structs

from mosaic.config import Config
from mosaic.config.schema import UserPageSettings
from mosaic.errors import PublishError
from mosaic.model import Job
from mosaic.pipeline.render import analyse
from mosaic.site._users import write_user_pages
from mosaic.timings import Timings
from tests.digest.office import serial
from tests.findings.past import HOUR, ended
from tests.support.cli import api, mosaic, write_config
from tests.support.ended import add, attempts, eaten
from tests.support.ledger import DAY, NOON
from tests.support.needs import SAMPLES
from tests.support.records import GIB, node, reading, running
from tests.support.sites import publish


def job(id, cores=1, efficiency=1.0, wall=2.0 * HOUR, **more):
    return running(id, cores, efficiency, wall, started=NOON - wall, **more)


def write(folder, jobs=(), now=NOON, enabled=True, collected=None, **settings):
    """Write only `users/`, for one full node that runs these jobs."""
    (folder / "state").mkdir(parents=True, exist_ok=True)
    config = Config(out=folder, state=folder / "state", user_pages=UserPageSettings(enabled=enabled), **settings)
    runs = [("busy", each.cores, n) for n, each in enumerate(jobs) if each.state == "running"] or [("idle", 1)]
    counts = {state: sum(each.count for each in jobs if each.state == state) for state in ("pending", "held")}
    pool = reading([node("n1", *runs, memory=512 * GIB)], jobs, collected=collected or now, **counts)
    write_user_pages(analyse(config, [structs.replace(pool, kind="htcondor")], now, Timings()))
    return folder / "users"


def text(users, name, section=None):
    page = (users / name / "index.html").read_text()
    part = re.search(f'<section id="{section}">(.*?)</section>', page, re.S)[1] if section else page
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def folders(users):
    return sorted(path.name for path in users.iterdir() if path.is_dir())


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_pages_are_off_unless_the_config_turns_them_on(tmp_path):
    assert not (publish(tmp_path, reading([node("n1", ("busy", 1, 0))], [running("1")])) / "users").exists()


def test_the_cores_are_sorted_by_use_and_a_batch_has_one_line(tmp_path):
    array = [job(f"7_{n}", 2, 0.9, name="scan", batch="7") for n in range(3)]
    jobs = [job("1", 8, 0.125, name="fit"), *array, job("2", 4, None), job("3", 1, 0.0, wall=60.0)]
    users = write(tmp_path, [*jobs, job("4", 64, user="bob")])
    assert "6 running" in text(users, "ada")
    # (8 x 0.125 + 6 x 0.9 + 0) / 15, as four cores have no figure.
    assert text(users, "ada", "cores").startswith(
        "Your 19 cores, 43 % used 8 mostly idle 6 well used 1 just started 4 not measured"
    )
    assert "scan 3 jobs, such as 7_0 90 % CPU 6 cores in all" in text(users, "ada", "running")
    assert "job 2 not measured" in text(users, "ada", "running")
    assert "One thread on many cores 1 running job named “fit”: 1" in text(users, "ada", "findings")
    assert "No waste has been found" in text(users, "bob", "findings")


def test_a_reason_to_wait_is_told_once_and_held_jobs_come_first(tmp_path):
    jobs = [Job(str(n), "ada", "pending", 4, submitted=NOON - n) for n in (1, 2)]
    users = write(tmp_path, [job("9", 8, user="bob"), *jobs, Job("3", "ada", "held", 1, reason="no such file")])
    assert "3 waiting 1 held" in text(users, "ada")
    assert re.search(
        "job 3 held .* It is held: no such file.* job 1 .* 4 cores.* job 2 .* For the same reason as above.$",
        text(users, "ada", "waiting"),
    )


def test_ended_jobs_tell_why_they_died_and_what_to_ask_for(tmp_path):
    add(tmp_path, attempts())
    users = write(tmp_path)
    assert folders(users) == ["ada", "brian", "carol", "dora@lab.example", "fay"]
    assert re.search(
        "fit job 1 out of memory .* 75 % CPU .* more memory than it was allowed. .* request_memory = 32768MB",
        text(users, "ada", "ended"),
    )
    assert "2 completed, 1 failed, 4 cancelled." in text(users, "brian", "ended")
    assert "2 jobs, such as 70.1 completed" in text(users, "fay", "ended")
    assert "No job of yours is on record." in text(users, "carol", "ended")


def test_the_habits_that_a_digest_tells_of_are_on_the_page_that_it_links_to(tmp_path):
    add(tmp_path, [*serial("ada", name="fit"), *serial("ada", 2, name="scan"), *serial("bob", name="fine", busy=8)])
    users = write(tmp_path)
    found = text(users, "ada", "findings")
    assert re.search("4 ended jobs: .* named .fit. .* request_cpus = 1", found)
    assert found.count("request_cpus = 1") == 1
    assert "ended job" not in text(users, "bob", "findings")


def test_a_finding_calls_an_ended_array_task_as_its_owner_does(tmp_path):
    add(tmp_path, serial("ada", 1, id="811", alias="800_11", cores=32))
    assert "1 ended job: 800_11 " in text(write(tmp_path), "ada", "findings")


def test_efficiency_is_given_by_week_beside_the_clusters_and_unknown_is_not_zero(tmp_path, zone):
    # NOON is on Tuesday 10 November.
    own = [ended(HOUR, busy=6), ended(7 * DAY, busy=2), ended(21 * DAY, cpu_seconds=None)]
    add(tmp_path, [*own, ended(HOUR, cores=24, user="bob"), ended(14 * DAY, busy=4, user="bob")])
    assert (
        "This week 75 % 94 % 8 2 Nov 25 % 25 % 8 26 Oct no jobs 50 % 19 Oct not measured not measured 8 Efficiency"
        in text(write(tmp_path), "ada", "weeks")
    )


def test_a_page_says_what_it_does_not_know(tmp_path, zone):
    add(tmp_path, [ended()])
    for file in tmp_path.glob("state/ledger-1/*/*.parquet"):
        file.write_bytes(b"damaged")
    page = text(write(tmp_path, [job("1")], now=NOON + HOUR, collected=NOON), "ada")
    assert "The last news from the scheduler is of Tue 10 Nov 12:00." in page
    assert "? ended in 7 days" in page
    assert "The record of ended jobs cannot be read" in page


def test_changing_the_names_of_others_leaves_a_folder_the_same(tmp_path):
    """The others fill the node that Ada waits for, stand before her in line, and lose jobs to a node as she does."""

    def adas_folder(s):
        named = dict.fromkeys(("user", "group", "name", "batch", "reason"), s)
        others = [job(f"{s}1", 32, 0.0, **named), Job(f"{s}2", state="pending", cores=4, **named)]
        own = [job("1", 8, 0.125), Job("2", "ada", "pending", 16)]
        past = [ended(id="3", outcome="out_of_memory"), ended(id=f"{s}3", outcome="timeout", **named)]
        add(tmp_path / s, [*past, *eaten(users=("ada", s, f"{s}2"))])
        users = write(tmp_path / s, [*others, *own])
        assert s in text(users, s)
        assert "n3" in text(users, "ada", "ended")
        return files(users / "ada"), (users / "@updated.js").read_bytes()

    assert adas_folder("aaron") == adas_folder("zoe-with-a-longer-name")


def test_no_page_of_the_recordings_names_another_user_or_their_jobs(tmp_path):
    slurm = ("scontrol-show-node.oneline.txt", "scontrol-show-job.oneline.txt", "sstat.txt", "sacct.txt")
    paths = [SAMPLES / "htcondor-23.9.6", SAMPLES / "kubernetes-1.34", *(SAMPLES / "slurm-24.11" / f for f in slurm)]
    mosaic("build", *paths, "-c", write_config(tmp_path, user_pages={"enabled": True}), "--out", tmp_path / "site")
    jobs, users = api(tmp_path / "site", "jobs"), tmp_path / "site/users"
    assert {each["user"] for each in jobs} <= set(folders(users))
    for user in {each["user"] for each in jobs}:
        own = {each[key] for each in jobs if each["user"] == user for key in ("user", "id")}
        others = {each[key] for each in jobs for key in ("user", "id")} - own
        assert set(re.findall(r"[\w@./#-]*\w", text(users, user))) & {n for n in others if not n.isdigit()} == set()


def test_no_page_of_the_demo_names_another_user(demo_site):
    names = set(folders(demo_site / "users"))
    assert names >= {each["user"] for each in api(demo_site, "users")}
    for name in names:
        assert set(re.findall(r"\w+", (demo_site / "users" / name / "index.html").read_text())) & names == {name}


def test_namesakes_have_a_page_each(tmp_path):
    add(tmp_path, [ended(user="ada@b.org", name="past-b")])
    jobs = [job("1", user="ada@a.org", name="now-a"), job("2", user="bob@a.org")]
    users = write(tmp_path, jobs, strip_domains=("*",))
    assert folders(users) == ["ada@a.org", "ada@b.org", "bob"]
    assert [re.findall("now-a|past-b", text(users, name)) for name in folders(users)] == [["now-a"], ["past-b"], []]


def test_a_namesake_never_inherits_a_page(tmp_path):
    write(tmp_path, [job("1", user="ada@a.org", name="first")], strip_domains=("*",))
    users = write(tmp_path, [job("2", user="ada@b.org", name="second")], now=NOON + DAY, strip_domains=("*",))
    assert folders(users) == ["ada@a.org", "ada@b.org"]
    assert "second" not in text(users, "ada@a.org")


def test_any_name_stays_inside_a_folder_of_its_own(tmp_path):
    names = ["..", ".", "../admin", "/etc", "a/b", "a_b", "a%2Fb", "a\\b", "@updated.js", "x" * 300, "a\nb", "José"]
    users = write(tmp_path / "out", [job(str(n), user=name) for n, name in enumerate(names)])
    pages = list(tmp_path.rglob("index.html"))
    assert [page.parent.parent for page in pages] == [users] * len(names)
    assert sorted(re.findall(r"job (\d+)", text(users, page.parent.name)) for page in pages) == sorted(
        [str(n)] for n in range(len(names))
    )


def test_the_folder_is_as_private_as_admin(tmp_path):
    def modes():
        return {stat.S_IMODE(path.stat().st_mode) for path in (users, *users.rglob("*"))}

    umask = os.umask(0)
    try:
        users = write(tmp_path, [job("1")])
        assert modes() == {0o700, 0o600}
        write(tmp_path, [job("1")], web_group=grp.getgrgid(os.getegid()).gr_name)
        assert modes() == {0o750, 0o640}
    finally:
        os.umask(umask)


def test_only_a_page_that_has_changed_is_written_again(tmp_path):
    def inodes():
        return {str(path.relative_to(users)): path.stat().st_ino for path in users.rglob("*")}

    def at(later, efficiency):
        steady = structs.replace(job("1", wall=2.0 * HOUR + later), started=NOON - 2 * HOUR)
        jobs = [steady, Job("2", "ada", "pending", 2), job("3", 1, efficiency, user="bob")]
        return write(tmp_path, jobs, now=NOON + later)

    add(tmp_path, attempts())
    users = at(0, 0.9)
    before = inodes()
    at(300, 0.8)
    assert {path for path, inode in inodes().items() if inode != before[path]} == {"bob/index.html", "@updated.js"}


@pytest.mark.parametrize("ledger", [True, False])
def test_a_user_without_a_job_for_a_month_is_removed(tmp_path, ledger):
    if ledger:
        add(tmp_path, [ended(0)])
    else:
        write(tmp_path, [job("1")])
    assert folders(write(tmp_path, now=NOON + 30 * DAY)) == ["ada"]
    assert folders(write(tmp_path, now=NOON + 31 * DAY)) == []


def test_turning_them_off_removes_the_pages_and_nothing_else(tmp_path):
    users = write(tmp_path, [job("1"), job("2", user="bob")])
    (users / "help").mkdir()
    (users / "help/index.html").write_text("ours")
    (users / "bob/notes.txt").write_text("ours")
    write(tmp_path, [job("1")], enabled=False)
    assert sorted(str(path.relative_to(users)) for path in users.rglob("*.*")) == ["bob/notes.txt", "help/index.html"]


def test_a_page_that_cannot_be_written_is_reported_and_costs_nobody_else_theirs(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "users").mkdir()
    (tmp_path / "users/ada").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(PublishError, match=r"cannot write .*/users/ada: "):
        write(tmp_path, [job("1"), job("2", user="bob")])
    assert (files(tmp_path / "elsewhere"), "job 2" in text(tmp_path / "users", "bob")) == ({}, True)


def test_a_second_process_writes_the_same_pages_and_reports_its_failures(tmp_path, monkeypatch):
    names = ["ada", "bob", "cyd", "dee", "eve"]
    jobs = [job(str(number), 4, 0.1, user=name) for number, name in enumerate(names)]
    together = write(tmp_path / "together", jobs)
    monkeypatch.setattr("mosaic.site._users.writing._MANY_PAGES", 0)
    apart = write(tmp_path / "apart", jobs)
    assert [text(apart, name) for name in names] == [text(together, name) for name in names]
    for name in ("bob", "cyd"):  # one of each half
        (page := apart / name / "index.html").unlink()
        page.mkdir()
        with pytest.raises(PublishError, match=f"cannot write .*/{name}/"):
            write(tmp_path / "apart", jobs)
        page.rmdir()
