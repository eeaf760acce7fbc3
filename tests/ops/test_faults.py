"""Failing sources, kills, a full disk, overlapping runs, the clock and the umask, against real processes."""

import grp
import itertools
import os
import pwd
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest

from mosaic.files import locked
from mosaic.pipeline.readings import current_readings
from tests.ops.site import RECORDED, Site
from tests.support.cli import COMMAND, api, finish, mosaic
from tests.support.needs import lacking, need_root, wait_for


def test_a_run_is_silent_and_right_under_crons_bare_environment(site):
    site.configure(site.toy("a", "nöde1 4 busy", "!warn a hint"), title="Grüße")
    bare = {"PATH": "/usr/bin:/bin", "LANG": "C", "PYTHONPATH": os.environ["PYTHONPATH"]}
    done = subprocess.run([*COMMAND, "build", "-c", site.config], env=bare, cwd="/", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert [node["name"] for node in api(site.out, "nodes")] == ["nöde1"]


def test_every_duration_can_be_set(site):
    ages = {"interval": "1m", "stale_after": "2m", "unknown_after": "3m", "forget_after": "4m"}
    site.configure(site.toy("a", "n1 4 busy", interval="30s"), **ages, history={"frame_interval": "1m"}).run("build")
    site.run("render", env=site.clock(200))
    assert site.cores() == {"total": 4, "unknown": 4}


def test_a_failed_source_keeps_its_last_picture_marked_stale(site):
    site.configure(site.toy("a", "n1 4 busy")).run("build")
    collected = site.source("a")["time"]
    site.toy("a", "!fail the \x1b[31mcollector is gone")
    assert site.run("build", status=1).stderr == "mosaic: a: the  [31mcollector is gone\n"
    assert site.cores() == {"total": 4, "busy": 1, "idle": 3}
    expected = {"ok": False, "stale": True, "time": collected, "error": "the  [31mcollector is gone"}
    assert site.source("a").items() >= expected.items()
    assert "collector is gone" not in (site.out / "public/api/summary.json").read_text()


def test_a_source_that_recovers_is_fresh_again(site):
    site.configure(site.toy("a", "!fail gone")).run("build", status=1)
    assert not site.out.exists()
    site.toy("a", "n1 4")
    site.run("build")
    assert site.source("a").items() >= {"ok": True, "stale": False, "error": None}.items()


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("!bug", "a bug in the toy collector: KeyError('oops')"),
        ("!crash", "its collection died: Killed"),
        ("!await /nowhere", "gave no answer in 5 s"),
    ],
)
def test_a_bug_a_crash_or_a_hang_in_one_collector_stops_no_other(site, order, message):
    site.configure(site.toy("bad", order, deadline=0.1), site.toy("good", "n1 4"))
    assert message in site.run("build", status=1).stderr
    assert site.cores() == {"total": 4, "idle": 4}
    assert message in site.source("bad")["error"]


def test_a_cut_off_file_leaves_the_last_site_whole(site):
    whole = RECORDED["files"][0].read_bytes()
    (saved := site.folder / "status.json").write_bytes(whole)
    site.configure({"kind": "htcondor", "files": [saved]}).run("build")
    before = site.cores()
    saved.write_bytes(whole[: len(whole) // 2])
    assert site.run("build", status=1).stderr.count("\n") == 1
    assert site.cores() == before
    site.assert_whole()


def test_a_silent_source_turns_stale_and_then_unknown(site):
    site.configure(site.toy("a", "n1 4 busy")).collect()
    site.run("render", env=site.clock(20 * 60))
    assert (site.source("a")["stale"], site.cores()) == (True, {"total": 4, "busy": 1, "idle": 3})
    site.run("render", env=site.clock(2 * 3600))
    assert site.cores() == {"total": 4, "unknown": 4}


@pytest.mark.parametrize("days", [400, -400])
def test_the_wall_follows_the_newest_run_when_the_clock_jumps(site, memcached, days):
    head = Site(site.folder / "head").configure(site.toy("a", "n1 1"), memcached=memcached.address)
    site.configure(site.toy("a", "n1 1"), memcached=memcached.address)
    for cores, env in enumerate([None, site.clock(days * 86400), None], 1):
        site.toy("a", f"n1 {cores}")
        head.run("collect", env=env)
        site.run("render", env=env)
        assert (site.cores()["total"], site.source("a")["stale"]) == (cores, False)
        site.assert_whole()


@pytest.mark.parametrize("stride", [19, pytest.param(1, marks=pytest.mark.long)])
def test_a_kill_at_any_step_loses_nothing(site, stride):
    site.configure(site.toy("a", "n1 4 busy")).run("node", "offline", "n1", "--reason", "fan")
    site.run("build")
    for step in itertools.count(2, stride):
        status = site.run("build", status=None, env={"CRASH_AT": step}).returncode
        site.assert_whole()
        assert current_readings(site.load(), time.time())[0].snapshot.nodes[0].note == "fan"
        if status != -signal.SIGKILL:
            break
    assert (status, step > 50) == (0, True)
    assert site.cores() == {"total": 4, "busy": 1, "offline": 3}
    assert [path.name for path in (site.state / "sources").iterdir()] == ["a.snapshot"]


def test_sigterm_ends_the_schedulers_tools_too(site):
    noted = site.folder / "pid"
    process = site.configure(site.toy("a", f"!tool {noted}")).start("build")
    tool = wait_for(lambda: noted.exists() and noted.read_text(), "the tool to start")
    process.terminate()
    finish(process, -signal.SIGTERM)
    assert not Path("/proc", tool).exists()


@pytest.fixture
def small_disk(site):
    need_root("mounting a small disk")
    (disk := site.folder / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m,mode=755", "tmpfs", disk]).returncode:
        lacking("a tmpfs cannot be mounted here")
    yield disk
    subprocess.run(["umount", disk], check=True)


def fill(disk, leaving=0):
    status = os.statvfs(disk)
    (disk / "filler").write_bytes(bytes(max(status.f_bavail * status.f_frsize - leaving, 0)))


@pytest.mark.parametrize("leaving", [0, 60_000])
def test_a_full_disk_loses_nothing_and_is_recovered_from(site, small_disk, leaving):
    site.configure(site.toy("a", "n1 4", "n2 2"), out="disk/site", state="disk/state")
    site.run("node", "offline", "n2", "--reason", "fan")
    site.run("build")
    fill(small_disk, leaving)
    site.toy("a", "n1 8", "n2 2", "!ballast 100000")
    assert "No space left on device" in site.run("build", status=1).stderr
    site.assert_whole()
    (small_disk / "filler").unlink()
    site.run("render")
    assert site.cores() == {"total": 6, "idle": 4, "offline": 2}


def test_a_full_state_disk_does_not_stop_the_wall(site, small_disk):
    site.configure(site.toy("a", "n1 4"), state="disk/state").run("build")
    fill(small_disk)
    site.toy("a", "n1 8")
    assert "No space left on device" in site.run("build", status=1).stderr
    assert site.cores()["total"] == 8
    assert "No space left" in site.run("node", "offline", "n1", "--reason", "fan", status=1).stderr


def test_runs_that_start_together_leave_a_whole_site(site):
    site.configure(site.toy("a", "n1 4 busy"))
    other = Site(site.folder / "other").configure(site.toy("a", "n1 4 busy"), out=site.out)
    for done in [finish(process, None) for process in [site.start("build"), site.start("build"), other.start("build")]]:
        assert done.returncode == 0 or "another run is still" in done.stderr
    site.assert_whole()
    assert site.cores() == {"total": 4, "busy": 1, "idle": 3}


def test_a_source_is_asked_by_one_run_at_a_time_and_the_lock_dies_with_its_process(site):
    first = site.configure(site.toy("a", "!await /nowhere", interval=1)).start("collect")
    wait_for(lambda: site.asked("a"), "the first run to ask")
    site.toy("a", "n1 4")
    assert "another run is still collecting a" in site.run("collect", status=1).stderr
    assert len(site.asked("a")) == 1
    first.kill()
    finish(first, None)
    site.run("build")
    assert site.cores()["total"] == 4


def test_a_render_waits_for_the_run_that_is_writing_the_site(site):
    site.configure(site.toy("a", "n1 4")).out.mkdir()
    with locked(site.out / ".lock", wait=0):
        process = site.start("build")
        wait_for((site.state / "locks/rendering").exists, "the render to begin")
        time.sleep(0.5)
        assert not (site.out / "public").exists()
    finish(process)
    site.assert_whole()


def modes(folder):
    return {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in (folder, *folder.rglob("*"))}


@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_modes_do_not_depend_on_the_umask(site, umask):
    group = grp.getgrgid(os.getegid()).gr_name
    site.configure(site.toy("a", "n1 4"), out="new/site", state="new/state", web_group=group, metrics="m.prom")
    site.run("build", umask=umask)
    assert modes(site.out / "public") == {(True, 0o755), (False, 0o644)}
    assert modes(site.out / "admin") == {(True, 0o750), (False, 0o640)}
    assert modes(site.state) == {(True, 0o700), (False, 0o600)}
    assert [stat.S_IMODE(path.stat().st_mode) for path in (site.out, site.out.parent)] == [0o755, 0o755]
    assert modes(site.folder / "m.prom") == {(False, 0o644)}


def test_other_users_read_only_what_is_theirs_to_read(site):
    need_root("acting as other users")
    site.configure(site.toy("a", "n1 4"), web_group="daemon").run("build", umask=0o077)

    def readable(*groups):
        paths = [site.out / "public/index.html", site.out / "admin/index.html", site.state / "sources/a.snapshot"]
        user = {"user": "nobody", "group": pwd.getpwnam("nobody").pw_gid, "extra_groups": groups}
        return [subprocess.run(["cat", path], capture_output=True, **user).returncode == 0 for path in paths]

    assert readable() == [True, False, False]
    assert readable("daemon") == [True, True, False]


def test_root_does_not_leave_its_files_in_another_users_state(site):
    need_root("acting as other users")
    site.configure(site.toy("a", "n1 4")).state.mkdir()
    os.chown(site.state, pwd.getpwnam("nobody").pw_uid, -1)
    for verb in (["build"], ["node", "offline", "n1", "--reason", "fan"]):
        (line,) = site.run(*verb, status=1).stderr.splitlines()
        assert "belongs to the user nobody; run mosaic as the folder's owner" in line
    assert not list(site.state.iterdir())


def test_a_folder_of_other_things_is_not_closed_for_being_named_as_state(site):
    site.configure(site.toy("a", "n1 4"), state="shared").state.mkdir()
    site.state.chmod(0o755)
    (site.state / "thesis.tex").touch()
    assert "holds other things" in site.run("build", status=1).stderr
    assert stat.S_IMODE(site.state.stat().st_mode) == 0o755


@pytest.mark.parametrize("key", ["out", "state"])
def test_a_folder_that_cannot_be_made_is_one_line(site, key):
    (site.folder / "file").touch()
    site.configure(site.toy("a", "n1 4"), **{key: "file/below"})
    (line,) = site.run("build", status=1).stderr.splitlines()
    assert f"{site.folder}/file is not a folder" in line
    assert f"change `{key}`" in line


def test_a_bad_config_leaves_the_last_site_whole(site):
    site.configure(site.toy("a", "n1 4")).run("build")
    site.configure(site.toy("a", "n1 8"), intervall="5m", palette="sepia")
    assert len(site.run("build", status=2).stderr.splitlines()) == 2
    assert site.cores()["total"] == 4


def test_a_build_from_saved_output_keeps_no_state_and_ignores_the_usual_config(site):
    site.configure(site.toy("a", "n1 4"), out="production")
    mosaic("build", *RECORDED["files"], "--out", "replay", cwd=site.folder)
    assert [source["name"] for source in api(site.folder / "replay")["sources"]] == ["htcondor"]
    assert {path.name for path in site.folder.iterdir()} == {"a.toy", "mosaic.toml", "replay"}
