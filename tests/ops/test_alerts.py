"""Alerts, through a real SMTP server and a webhook."""

import json
import re
import threading
import time

import pytest

from mosaic._alerts import send, send_alerts
from mosaic.analysis.cluster import Cluster
from mosaic.ops.nodes import take_offline
from mosaic.pipeline.readings import current_readings
from mosaic.report import Report
from tests.ops.site import RECORDED
from tests.support.cli import api, mosaic
from tests.support.inboxes import TOKEN, Mailbox, Webhook
from tests.support.needs import wait_for

RACK = [f"r1n{n:02} 8" for n in range(1, 41)]
WELL = ["spare 1000", *RACK]


@pytest.fixture
def hook():
    with Webhook() as hook:
        yield hook


def alerted(site, *urls, lines, later=0):
    """Collect these lines, and alert as a render would that many seconds later."""
    site.configure(site.toy("a", *lines), alerts={"urls": urls}, stale_after="9d").collect()
    config, now = site.load(), time.time() + later
    cluster = Cluster(current_readings(config, now), config, now)
    send_alerts(cluster, Report(cluster).problems)


def titles(inbox):
    return [message.splitlines()[0] for message in inbox.take()]


def test_a_rack_that_dies_is_one_message_and_so_is_its_return(site, hook):
    with Mailbox() as mailbox:
        settings = {"alerts": {"urls": [mailbox.url, hook.url]}, "base_url": "https://example.org/wall"}
        for lines, expected in (
            (WELL, []),
            (WELL[:1], ["Cluster: WARNING: 40 nodes down: r1n[01-40] (vanished)"]),
            (WELL[:1], []),
            (WELL, ["Cluster: RESOLVED: 40 nodes down: r1n[01-40] (vanished)"]),
        ):
            site.configure(site.toy("a", *lines), **settings).run("build")
            assert all("https://example.org/wall/admin/nodes.html" in post["message"] for post in hook.posts)
            assert (titles(mailbox), titles(hook)) == (expected, expected)


def test_only_the_node_that_is_new_is_told_and_a_new_reason_is_no_news(site, hook):
    alerted(site, hook.url, lines=["n0 9", "n1 1 down", "n2 1"])
    alerted(site, hook.url, lines=["n0 9", "n1 1 down", "n2 1 down"])
    alerted(site, hook.url, lines=["n0 9", "n1 1 fault NHC: cold", "n2 1 planned waits for parts"])
    alerted(site, hook.url, lines=["n0 9", "n1 1 fault NHC: cold", "n2 1"])
    assert titles(hook) == [
        f"Cluster: {each}"
        for each in (
            "WARNING: 1 node down: n1",
            "WARNING: 1 node down: n2",
            "RESOLVED: 1 node down: n2",
        )
    ]


def test_a_node_that_flaps_all_day_costs_four_messages(site, hook):
    for step in range(40):
        alerted(site, hook.url, lines=["n0 9", "n1 1" if step % 2 else "n1 1 down"], later=1500 * step)
    assert [title.split(": ")[1] for title in titles(hook)] == ["WARNING", "RESOLVED", "WARNING"]
    alerted(site, hook.url, lines=["n0 9", "n1 1"], later=1500 * 39 + 3700)
    assert titles(hook) == ["Cluster: RESOLVED: 1 node down: n1"]


def test_a_source_that_falls_silent_does_not_make_its_nodes_well(site, hook):
    lines = ["n0 9", "n1 1 down"]
    alerted(site, hook.url, lines=lines)
    hook.take()
    alerted(site, hook.url, lines=lines, later=100 * 86400)
    (message,) = hook.take()
    assert ("CRITICAL: a is stale" in message, "n1" in message) == (True, False)


def test_an_acknowledged_node_sends_nothing(site, hook):
    alerted(site, hook.url, lines=["n0 9", "n1 1"])
    take_offline(site.load(), ["n1"], "new fans", time.time())
    alerted(site, hook.url, lines=["n0 9", "n1 1 down"])
    alerted(site, hook.url, lines=["n0 9", "n1 1"])
    assert hook.take() == []


def test_a_failed_delivery_shows_keeps_its_secret_and_is_tried_again_for_that_address_alone(site, hook):
    with Webhook() as other:
        hook.status = 503
        site.configure(site.toy("a", "n0 9", "n1 1 down"), alerts={"urls": [hook.url, other.url]}, metrics="m.prom")
        runs = [site.run("build", "-vv"), site.run("doctor", status=1), site.run("check", status=1), site.run("build")]
        assert re.search(r"FAILED +alerts: alerts have not reached address 1 \(json\) since .*503", runs[1].stdout)
        assert ("have not reached" in runs[2].stdout, runs[3].stderr) == (True, "")
        assert [problem["kind"] for problem in api(site.out, "problems")] == ["nodes_down", "alerts"]
        runs.append(site.run("record", "--out", site.folder / "recording", status=None))
        files = [path for path in site.folder.rglob("*") if path.is_file() and path != site.config]
        assert not any(TOKEN.encode() in path.read_bytes() for path in files)
        assert not any(TOKEN in run.stdout + run.stderr for run in runs)
        hook.status = 200
        site.run("build")
        assert titles(hook) == titles(other) == ["Cluster: WARNING: 1 node down: n1"]
    assert "have not reached" not in site.run("doctor").stdout


def test_what_began_and_ended_while_the_server_was_away_is_still_told(site, hook):
    hook.status = 500
    alerted(site, hook.url, lines=["n0 9", "n1 1 down"])
    hook.status = 200
    alerted(site, hook.url, lines=["n0 9", "n1 1"])
    (message,) = hook.take()
    assert re.search(r"RESOLVED: 1 node down: n1.*Not delivered at the time.*WARNING: 1 node down: n1", message, re.S)


def test_an_address_that_is_added_is_told_what_is_open(site, hook):
    with Webhook() as other:
        alerted(site, hook.url, lines=["n0 9", "n1 1 down"])
        alerted(site, hook.url, other.url, lines=["n0 9", "n1 1 down"])
        assert titles(hook) == titles(other) == ["Cluster: WARNING: 1 node down: n1"]


def test_the_wall_is_published_and_free_for_the_next_run_while_an_alert_is_on_its_way(site, hook):
    seen = []
    hook.on_post = lambda: seen.append((site.cores(), site.run("build").stderr))
    site.configure(site.toy("a", "n0 9", "n1 1 down"), alerts={"urls": [f"{hook.url}?rto=600"]}).run("build")
    wait_for(lambda: seen, "the second run")
    assert seen[0] == ({"total": 10, "idle": 9, "down": 1}, "")


def test_a_server_that_never_answers_is_given_up(site, hook, monkeypatch):
    released = threading.Event()
    hook.on_post = released.wait
    monkeypatch.setattr(send, "_DEADLINE", 1)
    alerted(site, f"{hook.url}?rto=600", lines=["n0 9", "n1 1 down"])
    released.set()
    assert "no answer in 1 s" in (site.state / "alerts.json").read_text()


def test_a_source_that_has_never_answered_is_told_though_there_is_no_site(site, hook):
    site.configure(site.toy("a", "!fail no route"), alerts={"urls": [hook.url]}).run("build", status=1)
    assert titles(hook) == ["Cluster: CRITICAL: a has no data: no route"]


def test_a_reason_injects_no_header_markup_or_mention(site, hook):
    reason = "\x1b Bcc: eve@example.org <b>x</b> <!channel> @here [a](http://e.example) *b* _c_ `d` &#64;all MY_VAR"
    with Mailbox() as mailbox:
        alerted(site, mailbox.url, hook.url, f"mmost://{hook.address}/{TOKEN}", lines=["n0 9", f"n1 1 fault {reason}"])
    (mail,) = mailbox.mails
    assert (mailbox.recipients, mail["bcc"], len(hook.posts)) == (["ops@example.org"], None, 2)
    assert not any("<b>" in part.get_content() for part in mail.walk() if not part.is_multipart())
    for text in (*mailbox.take(), *(json.dumps(post, ensure_ascii=False) for post in hook.posts)):
        assert "MY_VAR" in text.replace("\\\\", "")
        assert not re.search(r"@here|<!|\]\(|http://e|\*b\*|_c_|`|&#64|\x1b", text)


def test_doctor_sends_a_test_only_when_asked_and_never_quotes_an_address(site, hook):
    site.configure(site.toy("a", "n1 4"), alerts={"urls": [hook.url, f"nosuch://{TOKEN}"]}).config.chmod(0o644)
    said = site.run("doctor", status=1).stdout
    assert "address 2 (nosuch): Apprise cannot use this address" in said
    assert ("chmod o-r" in said, hook.take()) == (True, [])
    said += site.run("doctor", "--test-alerts", status=1).stdout
    assert ("address 1 (json) took the test" in said, titles(hook)) == (True, ["Cluster: a test of the alerts"])
    for table in ({"urls": [TOKEN]}, {"urls": [[TOKEN]]}, {"url": TOKEN}, f"json://{TOKEN}", [f"json://{TOKEN}"]):
        said += site.configure(site.toy("a"), alerts=table).run("doctor", status=2).stderr
    assert TOKEN[:6] not in said


def test_saved_output_never_sends(site, hook):
    site.configure(RECORDED, alerts={"urls": [hook.url]}, nodes="nodes.list")
    (site.folder / "nodes.list").write_text("missing1 8\n")
    site.run("build", *RECORDED["files"])
    assert any("missing1" in problem["nodes"] for problem in api(site.out, "problems"))
    assert hook.take() == []


@pytest.mark.long
def test_the_demo_never_sends(site, hook):
    site.configure(site.toy("a", "n1 1 down"), alerts={"urls": [hook.url]})
    mosaic("demo", "--cores", 200, "--out", site.folder / "demo", env={"MOSAIC_CONFIG": site.config}, cwd=site.folder)
    assert hook.take() == []
