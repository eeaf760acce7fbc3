"""A site of release 1.0.0, really installed, is upgraded in place and taken back, by the manual's steps."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest
from playwright.sync_api import expect

from mosaic import __version__
from tests.releases.test_promise import RELEASES
from tests.support.browser import chromium, ready, served
from tests.support.cli import api, mosaic, write_config
from tests.support.needs import ROOT, SAMPLES, lacking, need_program, wait_for
from tests.support.slurm import Cluster
from tests.test_install import clone, install, run

pytestmark = pytest.mark.long

POOL = {"name": "campus", "kind": "htcondor", "files": ["saved"]}
PAGES = ("public/index.html", "admin/index.html#q=alice", "admin/history.html", "admin/node.html#name=cn01")
WATCH = """
import os, sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "subprocess.Popen"):
        with open(os.environ["CONTACTS"], "a") as file:
            print(os.path.basename(arguments[0]) if event == "subprocess.Popen" else arguments[1], file=file)

sys.addaudithook(note)
"""
"""As `sitecustomize`, it lists the addresses that Python contacts and the programs that it starts."""


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The release's source, from git."""
    folder, commit = tmp_path_factory.mktemp("old"), RELEASES["1.0.0"]
    archive = subprocess.run([need_program("git"), "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        lacking(f"this checkout lacks commit {commit}")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    return folder


class Host:
    """One virtual environment, and a folder with a config, its state and its site."""

    def __init__(self, folder, release, env):
        self.programs, self.folder = install(folder, release), folder / "wall"
        self.site, self.state = self.folder / "site", self.folder / "state"
        self.env = {**os.environ, "MOSAIC_CONFIG": "", **env}
        self.began = time.time()
        shutil.copytree(SAMPLES / "htcondor-23.9.6", self.folder / "saved", copy_function=shutil.copy)

    def installs(self, source):
        run(self.programs / "pip", "install", "--quiet", source, cwd=self.folder)
        return self.types("--version").split()[-1]

    def types(self, *words, **env):
        """All that a command prints, which cron would mail. It must succeed."""
        env = self.env | {name: str(value) for name, value in env.items()}
        done = subprocess.run(
            [self.programs / "mosaic", *words], cwd=self.folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def has_a_past(self):
        """Build three hours ago, two and one, and move the saved pool's times on. gone01 is in the first build only."""
        clock, offset, gone = self.folder / "clock.so", self.folder / "offset", self.folder / "saved/gone.json"
        run(need_program("cc", "gcc"), "-shared", "-fPIC", "-o", clock, ROOT / "tests/ops/clock.c", cwd=self.folder)
        slot = {"MyType": "Machine", "Name": "slot1@gone01.example.org", "Machine": "gone01.example.org", "Cpus": 4}
        gone.write_text(json.dumps([slot | {"TotalCpus": 4, "State": "Unclaimed", "Activity": "Idle"}]))
        for hours in (3, 2, 1):
            offset.write_text(str(-3600 * hours))
            self.types("build", "--source", "campus", LD_PRELOAD=clock, CLOCK_OFFSET=offset)
            gone.unlink(missing_ok=True)
            for file in self.folder.glob("saved/*.json"):
                file.write_text(re.sub(r"\b1798\d{6}\b", lambda moment: str(int(moment[0]) + 3600), file.read_text()))

    def builds(self, **env):
        for file in (self.folder / "saved").iterdir():
            file.touch()
        return self.types("build", **env)

    def shows(self):
        """What must be the same under both releases."""
        nodes = {node["name"]: node for node in api(self.site, "nodes")}
        day = api(self.site, "history")["periods"]["day"]
        busy = {day["start"] + n * day["step"]: each for n, each in enumerate(day["total"]["cores"]["busy"]) if each}
        return {
            "cores": {name: node["cores"] for name, node in nodes.items()},
            "note": nodes["owner01.example.org"]["note"],
            "jobs": sorted((job["id"], job["user"], job["cores"]) for job in api(self.site, "jobs")),
            "past": {moment: cores for moment, cores in busy.items() if moment < self.began - 1800},
        }

    def files(self):
        """The site's files whose addresses are promised, and the replay's frames."""
        paths = (path.relative_to(self.site) for path in self.site.rglob("*") if path.is_file())
        return {path for path in paths if not {"data", "assets"} & set(path.parts)}


def follow(pages, site):
    """Wait until every page, left alone, has moved to the newest render."""
    for page, path in zip(pages, PAGES, strict=True):
        newest = (site / path.partition("/")[0] / "data/current.js").read_text().split('"')[1]
        expect(page.locator("html[data-ready]")).to_have_attribute("data-generation", newest, timeout=180_000)
        assert page.url.endswith(path)
    expect(pages[1].get_by_role("searchbox")).to_have_value("alice")
    expect(pages[3].locator("main")).to_contain_text("alice", timeout=60_000)


def test_a_running_site_loses_nothing_sends_nothing_and_can_go_back(old, tmp_path):
    with Cluster(tmp_path / "slurm") as cluster, chromium() as browser:
        host = Host(tmp_path, old, cluster.env)
        settings = {"nodes": "nodes.list", "metrics": "mosaic.prom", "sysview_feed": True}
        config = write_config(host.folder, POOL, {"name": "hpc", "kind": "slurm"}, **settings)
        written = config.read_text()
        (host.folder / "nodes.list").write_text("spare[1-2].example.org 4\n")
        cluster.start("alice", "sleep 3000", "-c", "8", "-w", "cn01")
        failed = cluster.submit("bob", "exit 3", "-w", "cn02")
        wait_for(lambda: "FAILED" in cluster.run("sacct", "-nP", "-o", "State", "-j", failed), "bob's job to fail")

        assert host.types("--version").split()[-1] == "1.0.0"
        host.has_a_past()
        host.types("node", "offline", "owner01", "--reason", "new fans")
        assert host.builds() == ""
        shown, files, used = host.shows(), host.files(), api(host.site, "history")["periods"]["day"]["users"]
        assert (shown["note"], shown["cores"]["gone01.example.org"]["down"]) == ("new fans", 4)
        assert (set(shown["past"].values()), len(shown["past"]) >= 3) == ({20}, True)
        assert len([path for path in files if path.parts[:2] == ("public", "frames")]) == 4

        with served(host.site) as address:
            pages, faults = [browser.new_page() for _ in PAGES], []
            for page, path in zip(pages, PAGES, strict=True):
                page.on("pageerror", lambda error: faults.append(error.stack))
                page.goto(f"{address}/{path}")
                ready(page)
            old_code = pages[0].locator("html").get_attribute("data-code")

            run("cp", "-a", "state", "state-1.0.0", cwd=host.folder)
            assert host.installs(clone(tmp_path / "new")) == __version__
            host.types("doctor")
            (tmp_path / "watch").mkdir()
            (tmp_path / "watch/sitecustomize.py").write_text(WATCH)
            assert host.builds(PYTHONPATH=tmp_path / "watch", CONTACTS=tmp_path / "contacts") == ""

            contacts = set((tmp_path / "contacts").read_text().splitlines()) - {"sh"}  # which watches each command
            assert {"sacct"} < contacts <= {"sacct", "sacctmgr", "scontrol", "sdiag", "sinfo", "squeue", "sstat"}
            assert (host.shows(), files - host.files(), config.read_text()) == (shown, set(), written)
            assert sorted(path.name for path in host.site.glob("*/")) == ["admin", "public"]
            hours = {
                each["name"]: each["held_core_hours"] for each in api(host.site, "history")["periods"]["day"]["users"]
            }
            assert used
            assert all(hours[each["name"]] >= each["held_core_hours"] for each in used)
            assert json.loads(host.types("show", failed, "--source", "hpc", "--json"))["exit_code"] == 3

            follow(pages, host.site)
            assert pages[0].locator("html").get_attribute("data-code") != old_code
            pages[0].get_by_role("slider").fill("0")
            expect(pages[0].locator("html")).to_have_attribute("data-past", "", timeout=60_000)
            pages[0].goto(f"{address}/{PAGES[0]}")

            assert host.installs(old) == "1.0.0"
            history = (host.state / "history.sqlite").read_bytes()
            assert "history.sqlite is from a newer mosaic and is left alone" in host.types("render")
            assert (host.state / "history.sqlite").read_bytes() == history
            shutil.copy(host.folder / "state-1.0.0/history.sqlite", host.state)
            assert host.builds() == ""
            assert host.shows() == shown
            follow(pages, host.site)

            assert host.installs(tmp_path / "new") == __version__
            assert (host.builds(), host.shows(), faults) == ("", shown, [])
            assert [job["id"] for job in json.loads(host.types("jobs", "--source", "hpc", "--json"))] == [failed]


def test_head_nodes_and_the_renderer_may_be_upgraded_in_any_order(old, tmp_path, memcached):
    host = Host(tmp_path, old, {})
    slurm = shutil.copytree(SAMPLES / "slurm-24.11", tmp_path / "slurm", copy_function=shutil.copy)
    sources = [POOL | {"files": [host.folder / "saved"]}, {"name": "hpc", "kind": "slurm", "files": [slurm]}]
    sources[1]["domain"] = "hpc.example.org"  # both recordings have a gpu01
    write_config(host.folder, *sources, memcached=[memcached.address])
    upgraded = write_config(tmp_path / "upgraded", *sources, memcached=[memcached.address])
    host.types("collect", "--source", "campus")
    mosaic("collect", "--source", "hpc", "-c", upgraded)
    assert (host.types("render"), mosaic("render", "-c", upgraded).stderr) == ("", "")
    for site in (host.site, tmp_path / "upgraded/site"):
        assert (api(site)["cores"]["busy"], api(site)["jobs"]["running"]) == (20 + 45, 16 + 17)
