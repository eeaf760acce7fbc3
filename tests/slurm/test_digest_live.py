"""The whole way on a real cluster: a wasteful job, its digest, its line applied, and the gain on the admin's page."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.digest.office import ADMIN, mail_settings
from tests.support.browser import chromium, ready
from tests.support.cli import api, mosaic, write_config
from tests.support.inboxes import Mailbox
from tests.support.needs import wait_for
from tests.support.slurm import Cluster

# It ends once it has been let go and has had 3 s of CPU time, so it does the same work on a busy machine.
WORK = """exec perl -e 'my $t = time; until (-e "go" && (times)[0] > 3) { for (1 .. 200000) {} }
open my $f, ">", "truth.$ENV{SLURM_JOB_ID}.$$"; print $f (times)[0] + (times)[1]'"""


def test_a_user_who_follows_the_digest_shows_as_improved(tmp_path):
    with Cluster(tmp_path / "slurm") as cluster, Mailbox() as mailbox:
        digest = mail_settings(mailbox) | {"threshold": 0, "least_jobs": 1}
        config = write_config(tmp_path, {"kind": "slurm"}, digest=digest, findings={"grace": "3s"})

        def run(verb):
            return mosaic(verb, "-c", config, env=cluster.env)

        def accounted(job):
            """Wait for the job's end, and return its cores and its efficiency by its own count."""

            def record():
                text = cluster.run("sacct", "-nP", "-j", job, "-o", "State,JobIDRaw,NCPUS,ElapsedRaw,Partition")
                rows = [line.split("|") for line in text.splitlines()]
                return len(rows) > 1 and {row[0] for row in rows} == {"COMPLETED"} and rows[0][4] and rows[0][1:4]

            number, cores, seconds = map(int, wait_for(record, f"job {job} to be accounted", pause=0.3))
            return cores, cluster.true_cpu(number) / cores / seconds

        script = f"#SBATCH --array=7\n#SBATCH --cpus-per-task=8\n#SBATCH --mem=200M\n{WORK}"
        first = cluster.start("alice", script, "-J", "fold", "-w", "cn01")
        wait_for(lambda: run("build") and api(tmp_path / "site", "findings"), "a finding")
        run("digest")
        assert mailbox.recipients == ["alice@example.org", ADMIN]
        text = mailbox.take()[0].replace("\r", "")
        assert f"1 running job on slurm: {first}_7\n" in text
        [line] = re.findall(r"^#SBATCH .*", text, re.M)

        (cluster.home / "go").touch()
        told = time.time()
        cores_before, before = accounted(first)
        wait_for(lambda: time.time() > told + 1, "the next second, as Slurm's times are whole ones")
        mended = re.sub(f"{line.partition('=')[0]}=.*", line, script)
        cores_since, since = accounted(cluster.submit("alice", mended, "-J", "fold", "-w", "cn01"))
        assert (cores_before, cores_since) == (8, 1)
        wait_for(lambda: run("build") and api(tmp_path / "site", "told")[0]["since"]["jobs"], "the ledger")

    [row] = api(tmp_path / "site", "told")
    assert row["before"] == {"value": pytest.approx(before, rel=0.1), "jobs": 1}
    assert row["since"] == {"value": pytest.approx(since, rel=0.1), "jobs": 1}
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "site/admin/users.html").as_uri())
        shown = ready(page).locator("section", has_text="Did it help?").locator("tbody tr")
        expect(shown).to_contain_text(re.compile(r"alice\s*improved\s*told on .*; \d+ % before, \d+ % since"))
