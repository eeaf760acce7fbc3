"""What the mails say."""

import html
import re

import pytest

from tests.digest.office import ADMIN, serial, words
from tests.findings.past import HOUR, ended
from tests.support.ledger import DAY, NOON
from tests.support.records import running

ADA = "ada@example.org"


def test_a_digest_has_the_evidence_the_line_the_link_and_the_sites_help_as_text_and_html(office):
    office.settings |= {"base_url": "https://hpc.example.org/mosaic/", "user_pages": {"enabled": True}}
    office.digest["help"] = "Ask us <any> time: https://hpc.example.org/help?a=1&b=2."
    office.add([job for n in range(4) for job in serial("ada", 1, HOUR * (n + 1), id=f"ap1.example.org#12.{n}#17")])
    assert office.send() == []
    mail = office.take()[ADA]
    assert (mail["from"], mail["to"]) == ("Research Computing <hpc@example.org>", ADA)
    assert mail["subject"] == "Your jobs on Hydra: one thing worth changing"
    page = words(mail, "html")
    for text in (words(mail), " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())):
        assert "280 core-hours" in text
        assert "4 ended jobs on pool (from ap1): 12.0, 12.1, 12.2 and 1 more" in text
        assert '4 jobs named "fit" ran for 10 h on average, and used 13 % of their 8 cores' in text
        assert "request_cpus = 1" in text
        assert "https://hpc.example.org/mosaic/users/ada/" in text
        assert "Ask us <any> time" in text
    assert 'href="https://hpc.example.org/help?a=1&amp;b=2"' in page
    assert "\nrequest_cpus = 1\n" in mail.get_body(("plain",)).get_content().replace("\r", "")


def test_it_tells_of_the_costliest_habits_only_and_calls_array_tasks_as_their_owner_does(office):
    office.digest["habits"] = 2
    office.jobs = [running("907", 64, 0.001, 10 * HOUR, alias="900_7", batch="900")]
    office.add(
        serial("ada", 1, id="811", alias="800_11", name="big", cores=32),
        [ended(HOUR + n, 2 * HOUR, outcome="out_of_memory", name="small") for n in range(3)],
    )
    office.send()
    text = words(office.take()[ADA])
    assert re.findall(r"\d\. ([A-Za-z ]+) \((\d+) core-hours\) 1 (\w+) job on pool: (\w+)", text) == [
        ("No CPU use", "639", "running", "900_7"),
        ("Low CPU use", "310", "ended", "800_11"),
    ]
    assert ("leaves out 1 smaller item" in text, "ran out of memory" in text, "users/" in text) == (True, False, False)


def test_jobs_that_one_line_mends_are_one_habit(office):
    office.add(serial("ada", name="fit"), serial("ada", 3, name="scan"), serial("ada", 2, name="plot"))
    office.send()
    text = words(office.take()[ADA])
    assert re.search(r"\(630 core-hours\) 4 ended jobs on pool: .* 1 more\. The same change suits 5 other jobs\.", text)


def test_only_those_over_the_threshold_who_are_to_blame_and_have_not_changed_get_one(office):
    office.digest["exempt"] = ["sys*"]
    office.settings["findings"] = {"exempt_groups": ["staff"]}
    office.jobs = [running("1", 1, user="changing", name="fit", submitted=NOON - 100)]
    office.add(
        *(serial("ada", 2), serial("small", 1), serial("busy", busy=7.5), serial("sysop"), serial("changing")),
        *(serial("chief", group="staff"), serial("unmeasured", cpu_seconds=None), serial("old", ago=8 * DAY)),
        *(serial("mended", ago=2 * DAY), serial("mended", cores=1), serial("feeder", gpus=1, gpu_use=0.9)),
    )
    assert office.send() == []
    assert set(office.take()) == {ADA, ADMIN}


@pytest.mark.parametrize(
    ("fields", "title"),
    [({"gpus": 1, "gpu_use": 0.01}, "Idle GPU"), ({"busy": 8, "gib": 128, "peak": 2}, "Unused memory")],
)
def test_ended_jobs_that_left_a_gpu_or_memory_unused_are_told_and_measured_as_such(office, fields, title):
    office.add(serial("ada", **fields))
    office.send()
    assert f"1. {title} (" in words(office.take()[ADA])
    assert office.report().told[0].measure == title.split()[1].lower()


def test_names_inject_no_header_no_markup_and_no_line(office):
    name = "x\r\nBcc: eve@example.org\r\n\r\n.\r\n<img src=x>{{ 7*7 }}\x1b[2J"
    user = "=?utf-8?q?a=0ABcc:_eve@example.org?=<b>\nX-Evil: 1"
    (office.folder / "mail").mkdir()
    (office.folder / "mail/digest-subject.txt").write_text("{{ user }}\n{{ habits[0].evidence }}")
    office.digest |= {"templates": "mail", "trial": True}
    office.add(serial("ada", name=name, alias="<script>"), serial(user))
    [failure] = office.send()
    assert "which is not an address" in failure
    assert office.mailbox.recipients == [ADMIN] * 3
    usual = {"From", "To", "Subject", "Date", "Message-ID", "Auto-Submitted", "MIME-Version", "Content-Type"}
    for mail in office.mailbox.mails:
        assert (set(mail.keys()), "\n" in mail["subject"]) == (usual, False)
        assert not re.search(r"<img|<script|<b> X-Evil", words(mail, "html"))
        assert "\x1b" not in words(mail)
    assert any("&lt;img src=x&gt;{{ 7*7 }}" in words(mail, "html") for mail in office.mailbox.mails)


def test_namesakes_get_nothing_of_each_other_and_one_persons_accounts_share_a_mail(office):
    office.settings["strip_domains"] = ["*.edu", "example.org"]
    (office.folder / "people").write_text("kim@a.edu kim1@example.org\nada2 Ada@example.org\n")
    office.digest["address_file"] = "people"
    office.add(serial("kim@a.edu", name="alpha"), serial("kim@b.edu", name="beta"), serial("ada@example.org", 6))
    office.add(serial("ada", name="second", cores=4), serial("ada2", name="third", busy=2), source="other")
    [failure] = office.send()
    mails = office.take()
    assert (failure.startswith("no digest for kim@b.edu"), set(mails)) == (True, {"kim1@example.org", ADA, ADMIN})
    assert re.findall('named "(.*?)"', words(mails["kim1@example.org"])) == ["alpha"]
    assert re.findall('named "(.*?)"', words(mails[ADA])) == ["fit", "third", "second"]


def test_the_site_can_replace_a_template_or_a_part_of_one(office):
    (folder := office.folder / "mail").mkdir()
    office.digest["templates"] = "mail"
    office.add(serial("ada"))
    (folder / "digest.txt").write_text("Grüezi {{ user }}:\r\n{{ habits[0].lines }}", "utf-16")
    office.send()
    mail = office.take()[ADA]
    assert (words(mail), mail.get_content_type()) == ("Grüezi ada: request_cpus = 1", "text/plain")
    (folder / "digest.html").write_text('{% extends "mosaic/digest.html" %}{% block opening %}Salü{% endblock %}')
    office.send(6 * DAY)
    page = words(office.take()[ADA], "html")
    assert ("Salü" in page, "Hello" in page, "request_cpus = 1" in page) == (True, False, True)


@pytest.mark.parametrize("fault", ["{% if %}", "{{ nobody }}", "{{ 1 / (user != 'bob') }}", "{% include 'gone' %}"])
def test_a_fault_in_a_template_is_named_with_its_line_before_anybody_gets_a_mail(office, fault):
    (office.folder / "mail").mkdir()
    (office.folder / "mail/digest.txt").write_text(f"Hello\n{fault}")
    office.digest["templates"] = "mail"
    office.add(serial("ada", 5), serial("bob"))
    [failure] = office.send()
    assert (f"{office.folder}/mail/digest.txt: line 2: " in failure, office.take()) == (True, {})
    assert office.trouble() == failure


def test_the_summary_has_the_week_the_costliest_the_failing_nodes_and_who_improved(office):
    office.add(serial("ada", ago=8 * DAY), serial("bob", ago=8 * DAY))
    office.send(-7 * DAY - HOUR)
    office.take()
    victims = [f"user{n}" for n in range(4)]
    office.add(
        serial("ada", cores=1, busy=0.9),
        serial("bob"),
        [ended(600 - n, 1, 1, 0, user=victims[n % 4], outcome="failed", exit_code=1, nodes=("n3",)) for n in range(24)],
        [ended(HOUR, HOUR, 1, user=user, nodes=("n2",)) for user in victims for _ in range(3)],
    )
    office.send()
    mails = office.take()
    assert set(mails) == {"bob@example.org", ADMIN}
    assert mails[ADMIN]["subject"] == "Hydra, 3 November to 10 November: 1 user told, 1 improved"
    text = words(mails[ADMIN])
    # 40 + 320 + 12 core-hours, of which 36 + 40 + 12 were used.
    assert re.search("Core-hours: 372.* CPU efficiency: 24 % Ended jobs: 44, of which 24 failed", text)
    assert "Costliest users bob: 280 core-hours: Low CPU use Failing nodes 1 node failing: n3" in text
    assert "Told bob: on 10 November, at bob@example.org: Low CPU use" in text
    assert "Improved ada: told on 3 November; 13 % before, 90 % since (CPU efficiency; 4 jobs before, 4 since)" in text
    assert "Did not improve bob: told on 3 November; 13 % before, 13 % since" in text
