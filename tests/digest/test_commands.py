"""`mosaic digest`, `mosaic told` and `mosaic run`, as processes."""

import json
import os
import pty
import shutil
import threading
from datetime import UTC, datetime

import pytest

from mosaic.config import load_config
from mosaic.ops._digests import current_report
from mosaic.pipeline.runs import collect_sources
from mosaic.report._ended import ledger_time
from mosaic.timings import Timings
from tests.digest.office import ADMIN, mail_settings, serial
from tests.findings.past import HOUR
from tests.ops.site import RECORDED
from tests.support.cli import finish, mosaic, start, write_config
from tests.support.inboxes import Mailbox
from tests.support.ledger import DAY, NOON, fill
from tests.support.needs import wait_for

USERS = ("ada", "kim", "lee")
EVERYBODY = [*(f"{user}@example.org" for user in USERS), ADMIN]


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    """A state folder with a recorded pool and three wasteful users, and the moment of that recording."""
    config = load_config(write_config(tmp_path_factory.mktemp("collected"), RECORDED))
    collect_sources(config, config.sources, Timings())
    then = int(ledger_time(current_report(config).cluster))
    jobs = [job for n, user in enumerate(USERS) for job in serial(user, 5 - n, NOON - then + HOUR)]
    fill(config, [*jobs, *serial("ada", 3, NOON - then + 9 * DAY, busy=0.4)], "htcondor")
    return config.state, then


@pytest.fixture
def mailbox():
    with Mailbox() as mailbox:
        yield mailbox


@pytest.fixture
def config(collected, tmp_path, mailbox):
    shutil.copytree(collected[0], tmp_path / "state")
    return write_config(tmp_path, RECORDED, digest=mail_settings(mailbox))


def test_a_terminal_is_told_what_went_out(config, mailbox):
    def said():
        ours, theirs = pty.openpty()
        mosaic("digest", "-c", config, stdout=theirs)
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as terminal:
            return terminal.read(4096).decode().strip()

    assert (said(), len(mailbox.mails)) == ("Sent 3 digests and the summary.", 4)
    assert (said(), len(mailbox.mails)) == ("Sent nothing. -v says why 3 users got no digest.", 4)


def test_it_is_off_until_configured_and_a_dry_run_needs_no_settings_and_writes_nothing(config, tmp_path):
    def files():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    write_config(tmp_path, RECORDED)
    before = files()
    assert "digests are off" in mosaic("digest", "-c", config, status=2).stderr
    text = mosaic("digest", "--dry-run", "-c", config).stdout
    assert [line.split()[1] for line in text.splitlines() if line.startswith("To: ")] == [*USERS, "the"]
    assert (text.count("\nrequest_cpus = 1\n"), "3 users would have been told" in text) == (3, True)
    page = mosaic("digest", "--dry-run", "--html", "--user", "kim", "-c", config).stdout
    assert (page.startswith("<!DOCTYPE"), "Hello kim" in page, "ada" in page, files()) == (True, True, False, before)


def test_runs_at_once_send_each_mail_once_and_in_silence(config, mailbox):
    runs = [finish(each) for each in [start("digest", "-c", config) for _ in range(3)]]
    assert (mailbox.recipients, [run.stdout + run.stderr for run in runs]) == (EVERYBODY, [""] * 3)
    assert "no digest for ada: told on" in mosaic("digest", "--user", "ada", "-c", config).stderr


def test_a_run_that_is_killed_as_a_mail_arrives_leads_to_no_second_and_check_and_doctor_tell_of_it(config, mailbox):
    killed = threading.Event()
    mailbox.on_mail = lambda _: len(mailbox.mails) == 2 and (process.kill(), process.wait(), killed.set())[-1]
    process = start("digest", "-c", config)
    assert killed.wait(300)
    finish(process, status=-9)
    failure = mosaic("digest", "-c", config, status=1).stderr
    assert (mailbox.recipients, "no digest for kim" in failure) == (EVERYBODY, True)
    assert "no digest for kim" in mosaic("check", "-c", config, status=None).stdout
    doctor = mosaic("doctor", "--render-only", "-c", config, status=1).stdout
    assert ("FAILED   digest: no digest for kim" in doctor, f"port {mailbox.port}, answers" in doctor) == (True, True)


def test_mosaic_run_sends_them_after_a_render(config, mailbox, tmp_path):
    process = start("run", "-c", config)
    try:
        wait_for(lambda: len(mailbox.recipients) == 4, "the digests", pause=0.2)
    finally:
        process.terminate()
    finish(process)
    assert (mailbox.recipients, (tmp_path / "site/admin/users.html").exists()) == (EVERYBODY, True)


def test_a_message_by_hand_is_recorded_followed_and_holds_back_a_digest(config, collected, mailbox):
    day = datetime.fromtimestamp(collected[1] - 8 * DAY, UTC).isoformat()
    mosaic("told", "ada", "--on", day, "--note", "use one core", "-c", config)
    [row] = json.loads(mosaic("told", "--json", "-c", config).stdout)
    assert (row["before"], row["since"]) == ({"value": 0.05, "jobs": 3}, {"value": 0.125, "jobs": 5})
    shown = mosaic("show", "ada", "-c", config).stdout
    assert ("unchanged: told on" in shown, "5 % before, 13 % since" in shown, "use one core" in shown) == (True,) * 3
    for arguments in (["kim"], ["lee"], ["lee", "--undo"]):
        mosaic("told", *arguments, "-c", config)
    mosaic("digest", "-c", config)
    assert mailbox.recipients == ["ada@example.org", "lee@example.org", ADMIN]
    assert "no user 'adda'" in mosaic("told", "adda", "-c", config, status=1).stderr
