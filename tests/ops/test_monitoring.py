"""`mosaic check`, `mosaic doctor`, `mosaic node-check` and the Prometheus file."""

import os
import pwd
import threading
import time
from contextlib import suppress

import pytest
from prometheus_client.parser import text_string_to_metric_families

from mosaic.errors import MosaicError
from mosaic.ops import health
from mosaic.ops.doctor import examine
from mosaic.ops.probe import probe
from tests.support.cli import mosaic
from tests.support.memcached import Memcached
from tests.support.needs import need_root


def checked(site, later=0):
    return probe(site.load(), time.time() + later, 5, 20)


def test_check_prints_one_line_with_performance_data(site):
    site.configure(site.toy("a", "n1 99 busy", "n2 1 down")).collect()
    line, _, age = site.run("check", "--warning", "5").stdout.rpartition(" age=")
    text, figures = line.split(" | ")
    assert text == "MOSAIC OK - 100 cores, 1 down, efficiency 50 %; 1 node down: n2"
    assert figures == "cores=100 down=1.00%;5;20;0;100 efficiency=50.0%"
    assert age.removesuffix("s\n").isdigit()


@pytest.mark.parametrize(("options", "status"), [([], 1), (["--critical", "9%"], 2), (["--warning", "10"], 0)])
def test_check_judges_the_share_of_cores_down(site, options, status):
    site.configure(site.toy("a", "n1 90", "n2 10 down")).collect()
    assert " 10 " in site.run("check", *options, status=status).stdout


def test_check_warns_of_a_failed_source_and_is_critical_once_its_data_is_old(site):
    site.configure(site.toy("a", "n1 4")).collect()
    site.toy("a", "!fail no | route")
    with suppress(MosaicError):
        site.collect()
    assert str(checked(site)).startswith("MOSAIC WARNING - a failed: no / route | ")
    assert str(checked(site, later=1800)).startswith("MOSAIC CRITICAL - a is stale, 30 min old: no / route | ")


def test_check_goes_by_each_sources_own_interval(site):
    site.configure(site.toy("a", "n1 4", interval="15m")).collect()
    assert [checked(site, later).status for later in (40 * 60, 50 * 60)] == [0, 2]


def test_check_is_critical_before_the_first_collection_and_writes_nothing(site):
    assert checked(site.configure(site.toy("a"))).status == 2
    assert not site.state.exists()


def test_check_notices_that_the_site_is_no_longer_written(site):
    site.configure(site.toy("a", "n1 4")).run("build")
    os.utime(site.out / "public/api/summary.json", (0, time.time() - 7200))
    assert checked(site)[:2] == (2, "the site was last written 2 h ago")


def test_check_works_from_the_public_site_for_a_monitoring_user(site):
    need_root("acting as another user")
    site.configure(site.toy("a", "n1 1", "n2 1 down")).run("build")
    config = site.load()
    os.seteuid(pwd.getpwnam("nobody").pw_uid)
    try:
        verdict = probe(config, time.time(), 5, 20)
    finally:
        os.seteuid(0)
    assert verdict[:2] == (2, "1 of 2 cores down; 1 node down")


@pytest.mark.parametrize("arguments", [["--nonsense"], ["--warning", "nan"], ["-c", "/nowhere.toml"]])
def test_check_says_unknown_for_bad_arguments(arguments):
    (line,) = mosaic("check", *arguments, status=3).stdout.splitlines()
    assert line.startswith("MOSAIC UNKNOWN - ")


def test_the_prometheus_file_has_the_figures_and_leaves_out_the_unknown(site):
    name = 'a "b" \\ c'
    sources = {**site.toy("a", "n1 4 busy gpu"), "name": name}, site.toy("dead", "!fail gone")
    site.configure(*sources, metrics="mosaic.prom").run("build", status=1)
    families = text_string_to_metric_families((site.folder / "mosaic.prom").read_text())
    samples = [sample for family in families for sample in family.samples]
    value = {(sample.name.removeprefix("mosaic_"), *sample.labels.values()): sample.value for sample in samples}
    expected = {("cores", name, "idle"): 3, ("jobs", name, "running"): 1, ("gpus", name): 1, ("efficiency_ratio",): 0.5}
    assert value.items() >= {**expected, ("source_up", name): 1, ("source_up", "dead"): 0}.items()
    assert {("data_age_seconds", name), ("stage_duration_seconds", "fetch")} <= value.keys()
    assert {key[0] for key in value if "dead" in key} == {"source_up", "source_stale", "collect_duration_seconds"}
    assert {sample.timestamp for sample in samples} == {None}


def diagnosis(site):
    config = site.load()
    return [result for result in examine(config, config.sources) if result.level != "ok"]


def test_doctor_passes_a_sound_set_up_and_creates_nothing(site):
    site.configure(site.toy("a", "n1 4 busy", "!warn give me the right to ask"))
    said = site.run("doctor").stdout
    assert "ok       a: 1 node, 4 cores, 1 job, read in" in said
    assert "warning  a: give me the right to ask" in said
    assert not site.out.exists()
    assert not site.state.exists()


def test_doctor_names_every_fault_in_one_go(site, memcached):
    (site.folder / "file").write_text("n1")
    memcached.stop()
    settings = {"out": "file/a", "state": "file/b", "nodes": "file", "metrics": "none/m.prom", "web_group": "no-such"}
    site.configure(site.toy("a", "!fail gone"), memcached=memcached.address, **settings)
    failed = {line.split()[1] for line in site.run("doctor", status=1).stdout.splitlines() if line[:6] == "FAILED"}
    assert failed >= {"a:", "memcached:", *(f"{key}:" for key in settings)}


@pytest.mark.parametrize(("mode", "exposed"), [(None, True), ("0777", True), ("0770", False)], ids=str)
def test_doctor_warns_of_a_memcached_that_other_users_can_reach(site, mode, exposed):
    with Memcached("-a", mode, socket_path=site.folder / "mc.sock") if mode else Memcached() as server:
        found = diagnosis(site.configure(site.toy("a"), memcached=server.address))
    assert any("other users can reach" in result.text for result in found) == exposed
    assert {result.level for result in found} == {"warning"}


def test_doctor_warns_of_a_small_memcached(site):
    with Memcached("-m", 4) as server:
        found = diagnosis(site.configure(site.toy("a", "!ballast 3000000"), memcached=server.address))
    assert any("raise its -m" in result.text for result in found)


def test_doctor_finds_the_folder_that_shuts_out_the_web_server(site):
    site.configure(site.toy("a")).folder.chmod(0o700)
    assert any(f"cannot get through {site.folder};" in result.text for result in diagnosis(site))


def test_doctor_tells_of_a_failure_that_only_the_real_runs_meet(site):
    with suppress(MosaicError):
        site.configure(site.toy("a", "!fail not on PATH")).collect()
    site.toy("a", "n1 4")
    assert ("warning", "a", "its last collection failed: not on PATH") in diagnosis(site)


def test_node_check_passes_a_healthy_node(tmp_path):
    tmp_path.chmod(0o1777)
    said = mosaic("node-check", "--writable", tmp_path, "--mode", f"{tmp_path}=1777", "--free", f"{tmp_path}=1K").stdout
    assert said == 'NodeOnline = true\nNodeOnlineReason = ""\n'
    assert not list(tmp_path.iterdir())


def test_node_check_gives_every_fault_in_one_safe_string(tmp_path):
    tmp_path.chmod(0o700)
    tests = ["--writable", '/no"\nwhere\\', "--writable", "/proc", "--mode", f"{tmp_path}=1777", "--free", "/=900P"]
    online, reason = mosaic("node-check", *tests).stdout.splitlines()
    assert online == "NodeOnline = false"
    assert reason.startswith("NodeOnlineReason = \"ERROR: /no' where/ is missing; /proc is not writable")
    assert f"; {tmp_path} has mode 700, not 1777; / has " in reason
    assert reason.endswith(' free, under 900 PiB"')


def test_node_check_does_not_hang_on_a_dead_mount(tmp_path, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(health.shutil, "disk_usage", lambda _: released.wait() and (tmp_path / "gone").stat())
    said = health.health_attributes([], [], [(tmp_path, 1)], timeout=0.01)
    released.set()
    assert f"ERROR: {tmp_path} gave no answer" in said
