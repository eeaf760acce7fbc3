"""Ended jobs reach the ledger once, through failures, kills, imports and memcached. The scheduler is a toy."""

import gzip
import itertools
import os
import signal
import time

import msgspec
import pytest

from mosaic._ledger import Ledger, shortcomings
from tests.ops.site import Site
from tests.support.cli import mosaic
from tests.support.ledger import DAY, attempt, rows

NOW = int(time.time())


def lines(*entries):
    return "".join(f"{each if isinstance(each, str) else msgspec.json.encode(each).decode()}\n" for each in entries)


def ended(*numbers, **fields):
    """Job N ended N days ago."""
    return [attempt(str(n), NOW - n * DAY, **fields) for n in numbers]


def books(site, *entries, name="a", **settings):
    source = {**site.toy(name, "n1 4"), "kind": "books", **settings}
    (site.folder / f"{name}.ended").write_text(lines(*entries))
    return source


def piped(text):
    reader, writer = os.pipe()
    os.write(writer, text.encode())
    os.close(writer)
    return reader


def ids(site):
    return sorted(int(row["id"]) for row in rows(site.load(), "id", "attempts"))


def lacking(site):
    return shortcomings(Ledger(site.load()).statuses())


def asked(site):
    return list(map(int, (site.folder / "a.cursors").read_text().split()))


def test_each_collection_goes_on_from_the_last_and_catches_up(site):
    site.configure(books(site, *ended(1, 2))).run("collect")
    books(site, *ended(1, 2, 3, 4, 5))
    assert site.run("build", env={"BOOKS_PAGE": 2}).stderr == ""
    assert (ids(site), asked(site), lacking(site)) == ([1, 2, 3, 4, 5], [0, 2, 4], [])
    assert {path.stat().st_mode & 0o077 for path in site.state.rglob("*")} == {0}


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("!fail accounting is disabled", "accounting is disabled"),
        ("!bug", "a bug in the books collector"),
        ("!crash", "its collection died"),
        ("!await /nowhere", "raise `ledger.deadline`"),
    ],
)
def test_its_failure_costs_no_wall_and_no_job_and_is_shown(site, order, message):
    site.configure(books(site, *ended(1), order), ledger={"deadline": 0.1 if "await" in order else 600})
    assert site.run("build").stderr == ""
    assert site.cores()["total"] == 4
    assert message in site.run("doctor", "--render-only").stdout
    site.configure(books(site, *ended(1, 2))).run("collect")
    assert (ids(site), lacking(site)) == ([1, 2], [])


def test_a_gap_stays_on_record(site):
    site.configure(books(site, "!gap the history was rotated")).run("collect")
    site.run("collect")
    assert lacking(site) == ["a: some jobs that ended earlier are lost: the history was rotated"]


def test_the_ledger_can_be_turned_off_and_a_plug_in_needs_none(site):
    site.configure(books(site, *ended(1)), ledger={"enabled": False}).run("build")
    site.configure(site.toy("a", "n1 4")).run("build")
    assert not list(site.state.glob("ledger*"))
    assert "does not read ended jobs" in site.run("import", status=2).stderr


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.long)])
def test_a_kill_at_any_step_loses_and_repeats_nothing(site, stride):
    rewritten = attempt("3", NOW - DAY, started=NOW - 3 * DAY - 60, resumes="yes")
    site.configure(books(site, *ended(1, 2, 3), rewritten, *ended(4)))
    for step in itertools.count(3, stride):
        site.configure(site.toy("a", "n1 4") | {"kind": "books"}, state=f"state{step}")
        status = site.run("collect", status=None, env={"CRASH_AT": step, "BOOKS_PAGE": 3}).returncode
        unharmed = status != -signal.SIGKILL and not lacking(site)
        site.run("collect")
        assert ids(site) == [1, 2, 3, 4]
        if unharmed:
            break
    assert step > 10


def test_saved_output_among_a_sources_files_is_read_when_it_changes(site):
    source = books(site, *ended(1))
    site.configure(source | {"files": [source["path"], site.folder / "a.ended"]}).run("build")
    books(site, *ended(2))
    site.run("build")
    assert (ids(site), site.cores()["total"]) == ([1, 2], 4)


def test_a_recording_has_the_ended_jobs_and_only_those_make_no_wall(site):
    site.configure(books(site, *ended(1, 2))).run("record", "--out", site.folder / "recorded")
    assert "a: 2 records of ended jobs in the last hour" in site.run("doctor").stdout
    assert (
        site.run("import", site.folder / "recorded").stdout == "a: read 2 records of ended jobs, of which 2 are new\n"
    )
    refusal = mosaic("build", site.folder / "a.ended", "--out", site.out, status=1).stderr
    assert "has only ended jobs" in refusal


def test_importing_twice_is_the_same_as_once_and_says_what_is_too_old(site):
    (saved := site.folder / "saved.gz").write_bytes(gzip.compress(lines(*ended(1, 2, 900)).encode("utf-16")))
    site.configure(books(site))
    first, second = site.run("import", saved), site.run("import", "/dev/stdin", stdin=piped(lines(*ended(1, 2))))
    assert (first.stdout.split()[-3], second.stdout.split()[-3], ids(site)) == ("2", "0", [1, 2])
    assert "left out 1 record older than 731 d; raise `ledger.keep`" in first.stderr


def test_since_bounds_an_import_of_files(site):
    site.configure(books(site, *ended(1, 9)))
    site.run("import", site.folder / "a.ended", "--since", time.strftime("%F", time.localtime(NOW - 5 * DAY)))
    assert ids(site) == [1]


def test_an_interrupted_import_goes_on_where_it_was(site):
    site.configure(books(site, *ended(1, 2), "!crash", *ended(3)))
    site.run("import", env={"BOOKS_PAGE": 2}, status=-signal.SIGKILL)
    books(site, *ended(1, 2, 3, 4))
    site.run("import")
    assert (ids(site), asked(site)) == ([1, 2, 3, 4], [0, 2, 2])


def test_an_import_never_guesses_the_source(site):
    site.configure(books(site, *ended(1)), books(site, name="b"))
    assert "pick a or b with --source" in site.run("import", site.folder / "a.ended", status=2).stderr
    assert "name its source" in site.run("import", site.config, status=1).stderr
    site.run("import", site.folder / "a.ended", "--source", "b")
    assert rows(site.load(), "source") == [{"source": "b"}]


@pytest.fixture
def head(site, memcached):
    """Another host, which collects what `site` renders."""
    source = books(site)
    site.configure(source, memcached=memcached.address)
    return Site(site.folder / "head").configure(source, memcached=memcached.address)


def test_no_job_is_lost_on_the_way_through_a_memcached_that_restarts(site, head, memcached):
    books(site, *ended(1))
    head.run("collect")
    site.run("render")
    assert ids(site) == [1]
    books(site, *ended(1, 2))
    head.run("collect")
    memcached.restart()
    site.run("render")
    books(site, *ended(1, 2, 3), "!gap it was rotated")
    head.run("collect")
    site.run("render")
    assert (ids(site), lacking(site)) == ([1, 2, 3], lacking(head))
    assert len(lacking(site)) == 1


@pytest.mark.long
def test_a_large_past_arrives_a_part_at_a_time_even_at_a_renderer_that_has_lost_its_state(site, head):
    bulk = [attempt(str(n), NOW - n % 4 * DAY, name=os.urandom(400).hex()) for n in range(24_000)]
    (saved := site.folder / "saved").write_text(lines(*bulk))
    head.run("import", saved)
    for state in ("state", "new-state"):
        site.configure(books(site), memcached=site.load().memcached, state=state)
        counts = []
        for _ in range(3):
            head.run("collect")
            site.run("render")
            counts.append((len(ids(site)), lacking(site)))
        assert counts == [
            (0, ["a: the ledger still waits for 4 days from its host"]),
            (18_000, ["a: the ledger still waits for 1 day from its host"]),
            (24_000, []),
        ]
