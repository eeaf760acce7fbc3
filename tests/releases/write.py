"""Write a release's folder with today's mosaic: `python -m tests.releases.write FOLDER`, as root.

It is run once for each release, and what it wrote then is kept. The inputs are the recordings in sample_data/, and
for `recording/` a real Slurm cluster.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from mosaic import __version__
from mosaic.cli import group
from tests.support.cli import mosaic, write_config
from tests.support.inboxes import Mailbox, Webhook
from tests.support.memcached import Memcached
from tests.support.needs import SAMPLES, wait_for
from tests.support.slurm import Cluster

CONFIG = """\
title = "Release {version}"
out = "site"
state = "state"
interval = "5m"
nodes = "nodes.list"
strip_domains = ["example.org"]
rack = '^([a-z]+)'
base_url = "https://hpc.example.org/mosaic"
fault_reasons = ["fan * failed"]

[[source]]
name = "campus"
kind = "htcondor"
files = ["saved/htcondor-23.9.6"]

[[source]]
name = "hpc"
kind = "slurm"
files = ["saved/slurm-24.11"]
domain = "hpc.example.org"

[findings]
grace = "30s"

[ledger]
keep = "3660d"

[alerts]
urls = ["{hook}"]
settle = "2h"

[user_pages]
enabled = true

[digest]
smtp = "127.0.0.1"
port = {port}
sender = "Research Computing <hpc@example.org>"
admins = ["ops@example.org"]
address = "{{user}}@example.org"
address_file = "addresses.csv"
templates = "mail"
threshold = 0
"""
FILES = {
    "nodes.list": "spare[1-2].example.org 4\n",
    "addresses.csv": "user,email\ngeo,g.eo@example.org\n",
    "mail/digest.txt": "{{ user }} on {{ title }}: {{ cost|hours }}\n{% for habit in habits %}\n"
    "{{ habit.title }}: {{ habit.lines }}\n{% endfor %}\n{{ pages|join }}\n",
}


def run(*arguments):
    """Run a command here, where it takes every ledger for a large one and so writes the files that save work."""
    with patch("mosaic.findings._past._LARGE_WEEK", 0), patch("mosaic._told.measures._LARGE", 0):
        assert not group.main([*map(str, arguments)], standalone_mode=False), arguments


def write_state(mailbox, hook):
    """In the working folder. The webhook is down, and the mail server refuses bob's address."""
    hook.status, mailbox.refusals["bob@example.org"] = 503, "550 no such user"
    config = CONFIG.format(version=__version__, hook=f"json://{hook.address}/", port=mailbox.port)
    for name, text in (FILES | {"mosaic.toml": config}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    for name in ("htcondor-23.9.6", "slurm-24.11"):
        shutil.copytree(SAMPLES / name, f"saved/{name}", copy_function=shutil.copy)

    slot = {"MyType": "Machine", "Name": "slot1@gone01.example.org", "Machine": "gone01.example.org", "Cpus": 4}
    gone = Path("saved/htcondor-23.9.6/gone.json")
    gone.write_text(json.dumps([slot | {"TotalCpus": 4, "State": "Unclaimed", "Activity": "Idle"}]))
    run("collect")
    gone.unlink()
    run("collect")
    run("import", SAMPLES / "ended/slurm-24.11/sacct-ended.txt", *SAMPLES.glob("ended/htcondor-23.9.6/history-*"))
    run("node", "offline", "owner01", "--reason", "new fans")
    run("told", "carol", "--on", "2026-12-20", "--measure", "completion", "--note", "check your paths")
    mosaic("digest", status=1)
    run("build")


def write_memcached(server):
    """What a head node leaves in memcached for a renderer, with the renderer's receipt."""
    source = {"name": "hpc", "kind": "slurm", "files": [SAMPLES / "ended/slurm-24.11"]}
    for file in source["files"][0].iterdir():
        os.utime(file)
    settings = {"memcached": [server.address], "ledger": {"keep": "3660d"}}
    for host, verb in (("head", "collect"), ("web", "render")):
        mosaic(verb, "-c", write_config(host, source, **settings))
    Path("memcached.json").write_text(json.dumps({key: value.hex() for key, value in sorted(server.items().items())}))


def write_recording(cluster):
    """By a user who may not run sstat, while a job of alice runs on 2 cores and one of bob has failed."""
    cluster.start("alice", "sleep 3000", "-c", "2", "-w", "cn01")
    failed = cluster.submit("bob", "exit 3", "-w", "cn02")
    wait_for(lambda: cluster.run("sacct", "-nP", "-o", "State", "-j", failed).split() == ["FAILED"] * 2, "its end")
    ended = time.time()
    wait_for(lambda: time.time() > ended + 2, "a later second")
    mosaic("record", "-c", write_config("live", {"kind": "slurm"}), env=cluster.env | {"TESTBED_USER": "mosaic"})


def main(target):
    os.environ |= {"TZ": "UTC", "SUDO_USER": "ops", "MOSAIC_CONFIG": ""}
    time.tzset()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        with Mailbox() as mailbox, Webhook() as hook:
            write_state(mailbox, hook)
        with Memcached() as server:
            write_memcached(server)
        with Cluster(Path(scratch, "slurm"), nodes="", conf="") as cluster:
            write_recording(cluster)
        kept = shutil.ignore_patterns("locks", ".lock")
        for name in ("state", "mail", "recording"):
            shutil.copytree(name, target / name, ignore=kept)
        for name in ("mosaic.toml", "nodes.list", "addresses.csv", "memcached.json"):
            shutil.copy(name, target)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
