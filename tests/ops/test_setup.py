"""`mosaic init`, with and without htcondor-sysview's files, and `mosaic record`."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mosaic.config import load_config
from mosaic.errors import ConfigError
from mosaic.ops.python2 import Assignments
from mosaic.ops.record import Aliases
from mosaic.ops.setup import initialise
from tests.ops.site import RECORDED
from tests.support.cli import api, mosaic
from tests.support.needs import SAMPLES, need_program

VARS = '''\
#!/usr/bin/python
"""Settings.
CLUSTER_ID = "not this"
"""
import os, sys
print "loading"
HERE = os.path.abspath(".")
WEBDIR = HERE + "/www"
BASE_URL = "https://%s/" % "wall.example.org" + os.path.split(HERE)[-1]
CLUSTER_ID = u"Physics 010L"
pool_names = {
    "ph": "cm.example.org:9618",  # the main one
}
server_names = {"ap1.example.org": "1"}
server_names["ap2.example.org"] = "2"
columns = 80L; size = 010
spacing = 1
token = open("ran", "w")
'''


@pytest.fixture
def old(tmp_path):
    (folder := tmp_path / "old").mkdir()
    (folder / "vars.py").write_text(VARS)
    (folder / "nodes.list").write_text("n1.example.org 8\n")
    return folder


def test_init_writes_a_config_for_the_scheduler_of_this_host(tmp_path):
    (tmp_path / "condor_config").write_text("CONDOR_HOST = 127.0.0.1\n")
    mosaic("init", cwd=tmp_path, env={"CONDOR_CONFIG": tmp_path / "condor_config"})
    source = load_config(tmp_path / "mosaic.toml").sources[0]
    assert (source.kind, str(source.condor_config)) == ("htcondor", f"{tmp_path}/condor_config")


def test_init_replaces_a_config_only_by_force(tmp_path):
    (path := tmp_path / "mosaic.toml").write_text("mine")
    with pytest.raises(ConfigError, match="exists already"):
        initialise(path, None, force=False)
    assert path.read_text() == "mine"
    initialise(path, None, force=True)
    assert load_config(path).interval == 300


def test_the_crontab_line_is_valid_and_builds_the_site(site):
    site.folder /= "it's 100% odd"
    site.config = site.folder / "mosaic.toml"
    line = initialise(site.config, None, force=False)[-1].strip()
    subprocess.run([need_program("crontab"), "-n", "-"], input=line + "\n", text=True, check=True)
    site.configure(RECORDED)
    command = line.split(None, 5)[5]
    assert "%" not in command.replace("\\%", "")
    subprocess.run(["/bin/sh", "-c", command.replace("\\%", "%")], env={"PATH": "/usr/bin:/bin"}, cwd="/", check=True)
    site.assert_whole()


def test_sysviews_settings_are_carried_over_without_running_them(old, tmp_path):
    said = mosaic("init", "--from-sysview", old, cwd=tmp_path).stdout
    config = load_config(tmp_path / "mosaic.toml")
    assert (config.title, config.out, config.base_url) == ("Physics 010L", old / "www", "https://wall.example.org/old")
    assert (config.nodes, config.sysview_feed) == (old / "nodes.list", True)
    (source,) = config.sources
    assert (source.name, source.pool) == ("ph", "cm.example.org:9618")
    assert source.schedds == ("ap1.example.org", "ap2.example.org")
    assert all(words in said for words in ("line 18: `token = open(", "columns, size, spacing:", 'line 6: `print "'))
    assert not list(tmp_path.rglob("ran"))


def test_each_of_sysviews_pools_becomes_a_source(old, tmp_path):
    (old / "vars.py").write_text(VARS + 'pool_names = {"a": "cm1", "b": "cm2"}\n', "utf-16", newline="\r\n")
    said = "\n".join(initialise(tmp_path / "new.toml", old, force=False))
    sources = load_config(tmp_path / "new.toml").sources
    assert [(each.name, each.pool, each.schedds) for each in sources] == [("a", "cm1", None), ("b", "cm2", None)]
    assert "which pool ap1.example.org, ap2.example.org belong to" in said


def test_what_is_wrong_in_sysviews_files_is_named_and_the_rest_carried_over(old, tmp_path):
    (old / "vars.py").write_text(VARS + 'pool_names = {"a", "cm1"}\nCLUSTER_ID = os.environ["ID"]\n')
    (old / "nodes.list").write_text("n1 8\nn2\n")
    said = "\n".join(initialise(tmp_path / "new.toml", old, force=False))
    assert all(words in said for words in ("pool_names: it is not a dictionary", "`CLUSTER_ID = os", "line 2: 'n2'"))
    assert load_config(tmp_path / "new.toml").title != "Physics 010L"


def test_a_folder_that_is_not_sysviews_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"vars\.py cannot be read"):
        initialise(tmp_path / "new.toml", tmp_path, force=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text", ["a = 'xx'\n" + "a = a + a\n" * 99, "a = [1]\n" + "a = [a, a]\n" * 99, "a = " + "(" * 9999]
)
def test_settings_that_would_swell_are_left_unread(text):
    assert Assignments(text, Path("vars.py")).unread


WORDS = [*"()[]{},:+-%.'\"\n \\#\x00", "a", "=", "1", "07", "'%s'", "'x'", "os.path.join", "CLUSTER_ID=", "pool_names="]


@settings(max_examples=200, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(WORDS)).map("".join))
def test_any_vars_py_gives_a_config_that_loads_or_a_refusal(old, tmp_path, text):
    (old / "vars.py").write_text("BASE_URL = 'x'\na = " + text)
    said = []
    with suppress(ConfigError):
        said = initialise(tmp_path / "new.toml", old, force=True)
    assert not said or load_config(tmp_path / "new.toml").sysview_feed


@pytest.mark.parametrize("options", [[], ["--anonymise"]], ids=str)
def test_a_recording_replays_to_the_same_wall(site, options):
    site.configure(RECORDED).run("build")
    site.run("record", "--out", site.folder / "recording", *options)
    mosaic("build", site.folder / "recording", "--out", site.folder / "replay")
    for key in ("cores", "gpus", "jobs", "efficiency", "nodes"):
        assert api(site.folder / "replay")[key] == api(site.out)[key]
    saved = "".join(file.name + file.read_text() for file in (site.folder / "recording").iterdir())
    names = {job["user"].partition("@")[0] for job in api(site.out, "jobs")} - {"boinc", ""}
    names |= {node["name"].partition(".")[0] for node in api(site.out, "nodes")}
    assert {name for name in names if name in saved} == (set() if options else names)


def test_sources_of_one_kind_are_recorded_apart_and_others_together(site):
    others = {"kind": "slurm", "files": SAMPLES / "slurm-22.05/sinfo.json"}, RECORDED
    site.configure(*others).run("record", "--out", site.folder / "together")
    mosaic("build", site.folder / "together", "--out", site.out)
    assert [source["kind"] for source in api(site.out)["sources"]] == ["htcondor", "slurm"]
    said = site.configure(RECORDED, {**RECORDED, "name": "twin"}).run("record", cwd=site.folder).stdout
    assert [line.split()[-1] for line in said.splitlines()] == ["recording/1-htcondor", "recording/2-htcondor"]


def test_nothing_is_recorded_of_a_collector_that_cannot_take_out_secrets(site):
    site.configure(site.toy("a", "n1 4"))
    assert "cannot take secrets out" in site.run("record", cwd=site.folder, status=1).stderr
    assert not (site.folder / "recording").exists()


def test_two_recordings_are_not_mixed(site):
    assert "is not empty" in site.configure(RECORDED).run("record", "--out", site.folder, status=2).stderr


def test_a_name_has_one_alias_of_its_own():
    alias = Aliases()
    asked = [("user", "ada"), ("user", "bob"), ("user", "ada"), ("host", "CN1"), ("host", "cn1"), ("group", "")]
    assert [alias(*each) for each in asked] == ["user1", "user2", "user1", "host1", "host1", ""]
