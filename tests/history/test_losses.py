"""What is kept of a history that is damaged, emptied or restored, and what is said of it."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from mosaic.history import _schema, database, recall, record, remember
from tests.history.test_history import DAY, later, no_room, run, source, sql
from tests.ops.site import site
from tests.releases.test_history_year import STORED, moment
from tests.support.cli import api
from tests.support.needs import ROOT, need_program
from tests.support.records import NOW, cluster
from tests.test_docs import blocks

__all__ = ["site"]

PAGE = 4096


@pytest.fixture(params=["1.0.0", "today"])
def year(request, tmp_path):
    """A filled year in either schema."""
    (file := tmp_path / "history.sqlite").write_bytes(STORED)
    if request.param == "today":
        record(moment(file))
    return file


def query(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(statement).fetchall()


def wipe(file, page):
    with file.open("r+b") as opened:
        opened.seek((page - 1) * PAGE)
        opened.write(b"\xff" * PAGE)


def restore_from_dump(file):
    dump = subprocess.check_output([need_program("sqlite3"), file, ".dump"])
    file.unlink()
    subprocess.run([need_program("sqlite3"), file], input=dump, check=True)
    assert query(file, "PRAGMA user_version") == [(0,)]


@pytest.mark.parametrize("opened", [recall, remember])
def test_a_history_restored_from_a_dump_opens_whole(year, opened):
    before = recall(moment(year))
    restore_from_dump(year)
    assert opened(moment(year)) == before
    assert (before.problems, before.history.periods["year"].users[0].held_core_hours) == ([], 12 * 365 * 24)
    record(moment(year))
    assert query(year, "PRAGMA user_version") == [(len(_schema.MIGRATIONS),)]


def test_the_dump_of_a_newer_release_is_left_alone(tmp_path):
    run(tmp_path, (300,))
    sql(tmp_path, "ALTER TABLE series ADD COLUMN more")
    restore_from_dump(file := tmp_path / "history.sqlite")
    before = file.read_bytes()
    assert ["newer mosaic" in line for line in remember(later(tmp_path)).problems] == [True]
    assert file.read_bytes() == before


def test_each_version_can_be_told_by_its_columns():
    versions = range(1, len(_schema.MIGRATIONS) + 1)
    assert [database._version_of(database._columns_at(version)) for version in versions] == list(versions)


@pytest.mark.parametrize("table", ["sources", "names", "conditions", "changes", "sqlite_autoindex_series_1"])
def test_a_damaged_page_of_a_small_table_or_an_index_costs_no_chart_and_no_ranking(year, table):
    def with_a_new_user(state):
        return remember(cluster(source(NOW + 300, user="eve"), now=NOW + 300, state=state))

    (sound := year.parent / "sound").mkdir()
    shutil.copy(year, sound)
    wipe(year, *query(year, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")[0])
    memory = with_a_new_user(year.parent)
    assert ["was kept" in line for line in memory.problems] == [True]
    assert ("restore a backup" in memory.problems[0]) == (table == "changes")
    assert b"\xff" * PAGE in year.with_suffix(".sqlite.damaged-1").read_bytes()
    assert memory.history.periods == with_a_new_user(sound).history.periods


def test_a_damaged_page_of_the_charts_costs_only_its_own_rows(year):
    rows = query(year, "SELECT period, source, slot, sums FROM series")
    pages = query(year, "SELECT pageno, ncell FROM dbstat WHERE name = 'series' AND pagetype = 'leaf' ORDER BY path")
    hit = [pages[0], pages[len(pages) // 2]]
    for page, _ in hit:
        wipe(year, page)
    (problem,) = remember(moment(year)).problems
    assert "all was kept but some of the charts;" in problem
    kept = query(year, "SELECT period, source, slot, sums FROM series")
    assert (set(kept) < set(rows), len(kept)) == (True, len(rows) - sum(count for _, count in hit))


def test_a_file_that_is_cut_short_keeps_the_rows_before_the_cut(year):
    pages = query(year, "SELECT pageno, ncell FROM dbstat WHERE name = 'series' AND pagetype = 'leaf'")
    last = year.stat().st_size // PAGE - 5
    os.truncate(year, last * PAGE)
    remember(moment(year))
    assert query(year, "SELECT count(*) FROM series") == [(sum(count for page, count in pages if page <= last),)]


def test_core_hours_outlast_their_name(tmp_path):
    run(tmp_path, (300,), user="bob")
    sql(tmp_path, "DELETE FROM names WHERE name = 'bob'")
    memory = remember(later(tmp_path))
    assert "some of the rankings' names" in memory.problems[0]
    assert [rank.held_core_hours for rank in memory.history.periods["day"].users] == [1, 1]


LOSSES = {
    "it is empty": lambda file: os.truncate(file, 0),
    "gone": lambda file: file.unlink(),
    "not a database": lambda file: wipe(file, 1),
}


@pytest.mark.parametrize("cause", LOSSES)
def test_a_new_beginning_is_reported_for_a_week_or_until_it_is_accepted(tmp_path, cause, caplog):
    def told(days):
        return recall(cluster(source(NOW), now=NOW + days * DAY, state=tmp_path)).problems

    run(tmp_path, (300,))
    LOSSES[cause](tmp_path / "history.sqlite")
    assert [cause in line for line in told(0)] == [True]
    (line,) = remember(later(tmp_path)).problems
    assert (cause in line, "begun again" in line) == (True, True)
    caplog.clear()
    assert (remember(later(tmp_path)).problems, told(6.9), told(7.1), caplog.messages) == ([line], [line], [], [])
    (tmp_path / line.partition("or remove ")[2].split()[0]).unlink()
    assert (told(1), remember(later(tmp_path)).problems) == ([], [])


def test_a_first_run_that_has_no_room_is_no_loss(tmp_path):
    with no_room():
        assert ["free space" in line for line in remember(later(tmp_path)).problems] == [True]
    assert remember(later(tmp_path)).problems == []


def test_without_room_to_mend_it_a_damaged_file_stays(year):
    wipe(year, 2)
    before = year.read_bytes()
    with no_room():
        remember(moment(year))
    assert (year.read_bytes(), list(year.parent.glob("*damaged*"))) == (before, [])


def test_names_go_when_no_period_has_them(tmp_path):
    for week in range(120):
        now = NOW + week * 7 * DAY
        assert record(cluster(source(now, user=f"u{week}"), now=now, state=tmp_path)) == []
    names = {name for (name,) in query(tmp_path / "history.sqlite", "SELECT name FROM names WHERE kind = 'user'")}
    assert {f"u{week}" for week in range(120 - 52, 120)} <= names <= {f"u{week}" for week in range(120 - 57, 120)}


def test_the_manuals_commands_back_up_and_restore(site):
    def obey(script):
        subprocess.run(["sh", "-ec", script], cwd=site.state, env={**os.environ, "HOME": site.folder}, check=True)

    need_program("sqlite3")
    back_up, restore = blocks(ROOT / "docs/history.md", "sh")
    site.configure(site.toy("a", "n1 4 busy")).run("build")
    before = api(site.out, "history")["periods"]["year"]["users"]
    obey(back_up)
    os.truncate(site.state / "history.sqlite", 0)
    site.toy("a", "n1 4")
    assert "it is empty" in site.run("build").stderr
    assert "begun again" in api(site.out, "history")["problems"][0]
    obey(restore)
    assert site.run("render").stderr == ""
    history = api(site.out, "history")
    assert (history["problems"], history["periods"]["year"]["users"], len(before)) == ([], before, 1)


def test_show_says_that_the_history_is_a_newer_releases(site):
    site.configure(site.toy("a", "n1 4 busy")).run("build")
    sql(site.state, "PRAGMA user_version = 1000")
    for subject in ([], ["ada"], ["n1"]):
        assert "from a newer mosaic" in site.run("show", *subject).stderr


def test_check_tells_of_a_loss_that_an_earlier_render_met(site):
    site.configure(site.toy("a", "n1 4")).run("build")
    os.truncate(site.state / "history.sqlite", 0)
    site.run("build", status=None)
    site.run("build", status=None)
    assert "begun again" in site.run("check", status=1).stdout
    (site.state / "history.sqlite.damaged-1").unlink()
    site.run("render")
    site.run("check")
