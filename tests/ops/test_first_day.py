"""A new admin's first day: from the README to a wall, alerts, users' pages and digests, all by real cron.

Everything but the install runs inside a real Slurm cluster, whose network is its own loopback.
"""

import json
import mailbox
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.cli import api
from tests.support.needs import ROOT, need_program, wait_for
from tests.support.slurm import Cluster
from tests.test_install import clone, not_installed, run, wheel_from_sdist

pytestmark = pytest.mark.long

OPS = "ops@example.org"
PYTHON = "/usr/bin/python3"
"""The system's, which an ordinary user may run."""
START_CRON = """
mount -t tmpfs -o mode=1730,gid=crontab spool /var/spool/cron/crontabs
mount -t tmpfs jobs /etc/cron.d
mount --bind /dev/null /etc/crontab
setsid -f cron -f </dev/null >/dev/null 2>&1
"""
"""The mounts hide this machine's own crontabs, in the cluster's namespace only."""


class Admin:
    """The cluster's ordinary user "mosaic", with a home of their own."""

    def __init__(self, cluster, home):
        self.cluster, self.home, self.uid = cluster, home, int(cluster.run("id", "-u", user="mosaic"))
        self.config, self.site = home / "wall/mosaic.toml", home / "wall/site"

    def install(self, requirement):
        """With no program but git on PATH, and so without Node."""
        (self.home / "bin").mkdir()
        (self.home / "bin/git").symlink_to(need_program("git"))
        run("chown", "-hR", self.uid, self.home, cwd=self.home)
        env = {name: value for name, value in os.environ.items() if re.match("PIP_|SSL_|.*_PROXY", name, re.I)}
        env |= {"HOME": str(self.home), "PATH": str(self.home / "bin")}
        options = {"cwd": self.home, "env": env, "user": self.uid, "group": self.uid, "extra_groups": []}
        run(PYTHON, "-m", "venv", "mosaic-env", **options)
        run("mosaic-env/bin/pip", "install", "--quiet", requirement, **options)

    def types(self, script):
        env = ("env", "-i", f"HOME={self.home}", f"PATH={self.home}/mosaic-env/bin:/usr/bin:/bin")
        return self.cluster.run(*env, "sh", "-ec", f"cd; {script}", user="mosaic")

    def schedules(self, *lines):
        """Install crontab lines to run each minute. What cron would mail goes into cron.log."""
        table = "".join(f"* * * * * {line.split(None, 5)[5]} >>{self.home}/cron.log 2>&1\n" for line in lines)
        self.cluster.run("crontab", "-", user="mosaic", stdin=table)


@pytest.fixture
def admin(tmp_path):
    need_program("cron")
    with Cluster(tmp_path / "slurm") as cluster, tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o755)
        cluster.run("sh", "-ec", START_CRON)
        yield Admin(cluster, Path(home))
        cluster.run("sh", "-c", "crontab -u mosaic -r; :")


def mails(folder):
    """The recipient and text of each mail."""
    return [
        (mail["X-RcptTo"], f"{mail['subject']}\n{text.get_payload(decode=True).decode()}")
        for mail in mailbox.Maildir(folder)
        for text in mail.walk()
        if text.get_content_type() == "text/plain"
    ]


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_a_new_admin_gets_from_the_readme_to_a_wall_alerts_pages_and_digests(admin, tmp_path, route):
    cluster, source = admin.cluster, clone(tmp_path / "source")
    if route == "wheel":
        admin.install(shutil.copy(wheel_from_sdist(source), admin.home))
    else:
        admin.install(f"git+{shutil.copytree(source, admin.home / 'repository').as_uri()}")
    assert not_installed(source, admin.home / "mosaic-env") == []
    cluster.start("alice", "sleep 3000", "-c", "8", "-w", "cn01")

    said = admin.types(re.search(r"^pip install .*?\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)[1])
    assert api(admin.site, folder="public")["cores"]["busy"] == 8
    # The testbed has this rule installed. doctor must say where an admin without a clone finds it.
    rule, setting = re.search(r"install the sudo rule in (\S+), and set (.*)", said).groups()
    assert Path(rule).read_text() == (ROOT / "cron/sudoers").read_text()

    server = f"{sys.executable} -m aiosmtpd -n -l 127.0.0.1:25 -c aiosmtpd.handlers.Mailbox {tmp_path}/mail"
    cluster.run("sh", "-c", f"setsid -f {server} </dev/null >/dev/null 2>&1")
    wait_for(lambda: "127.0.0.1:25 " in cluster.run("ss", "-ltn"), "the mail server")
    text = re.sub(r"(?m)^# (?=\[|(?!nodes|web_group|trial)\w+ = )", "", admin.config.read_text())
    text = text.replace("mail.example.org", "127.0.0.1").replace("[digest]", "[digest]\nthreshold = 0")
    admin.config.write_text(f'{text}{setting}\n[findings]\ngrace = "3s"\n')
    admin.types("cd wall; mosaic doctor --test-alerts")
    assert [(to, "a test of the alerts" in text) for to, text in mails(tmp_path / "mail")] == [(OPS, True)]

    def mail(address, words):
        def found():
            return [text for to, text in mails(tmp_path / "mail") if to == address and words in text]

        return wait_for(found, f"a mail to {address} with {words!r}", seconds=600, pause=1)

    (build,) = re.findall(r"^  (\*/5 .*)", said, re.M)
    (digest,) = re.findall(r"^#   (17 8 .*)", text, re.M)
    admin.schedules(build)
    mail(OPS, "1 node down: cn06 (power supply)")
    wait_for(lambda: api(admin.site, "findings"), "a finding", seconds=600, pause=1)
    admin.schedules(build, digest)
    assert "https://hpc.example.org/mosaic/users/alice/" in mail("alice@example.org", "")[0]
    mail(OPS, "1 user told")
    wait_for(lambda: api(admin.site, "told"), "the next render", seconds=600, pause=1)

    page = admin.site / "users/alice/index.html"
    assert (page.stat().st_uid, "8 cores" in page.read_text()) == (admin.uid, True)
    assert json.loads(cluster.run("cat", admin.site / "public/api/summary.json", user="bob"))["cores"]["busy"] == 8
    readable = cluster.run("sh", "-c", f"cd {admin.site}; find * -maxdepth 0 -readable", user="bob")
    assert readable.split() == ["public"]
    assert sorted(to for to, _ in mails(tmp_path / "mail")) == ["alice@example.org", OPS, OPS, OPS]
    assert (admin.home / "cron.log").read_text() == ""
