"""Nobody gets two, one failure stops nobody else's mail, and each shows among the problems."""

import ssl
import subprocess

import pytest
from aiosmtpd.smtp import AuthResult

from mosaic._problems.rounds import round_is_due
from mosaic._told.record import read_all
from tests.digest.office import ADMIN, Office, serial, words
from tests.findings.past import HOUR
from tests.support.inboxes import Mailbox
from tests.support.ledger import DAY, NOON
from tests.support.needs import free_port, need_program

ADA, BOB, CY = (f"{name}@example.org" for name in ("ada", "bob", "cy"))


@pytest.fixture
def office(office):
    office.add(serial("ada", 6), serial("bob", 5), serial("cy", 4))
    return office


def told(office):
    return {each.user: len(each.tellings) for each in read_all(office.config).told}


def test_nobody_gets_a_second_within_the_gap_even_if_the_clock_is_put_back_or_their_address_changes(office):
    office.send(user="bob")
    assert set(office.take()) == {BOB}
    office.send()
    assert set(office.take()) == {ADA, CY, ADMIN}
    office.digest["address"] = "{user}@new.example.org"
    for later in (-HOUR, 6 * DAY - 1):
        assert (office.send(later), office.take()) == ([], {})
    office.send(6 * DAY)
    assert (len(office.take()), told(office)) == (4, {"ada": 2, "bob": 2, "cy": 2})


def test_a_refused_address_stops_nobody_else_and_is_a_problem_until_its_mail_has_gone(office):
    office.mailbox.refusals[ADA] = "550 no such user"
    assert office.send() == [failure := f"the digest for ada did not reach {ADA}: the server answered 550 no such user"]
    mails = office.take()
    assert (set(mails), office.trouble(), told(office)) == ({BOB, CY, ADMIN}, failure, {"bob": 1, "cy": 1})
    assert f"Not delivered {failure}" in words(mails[ADMIN])
    assert not round_is_due(office.config, NOON + 2 * HOUR)
    office.mailbox.refusals.clear()
    assert (office.send(60), set(office.take()), office.trouble()) == ([], {ADA}, "")


def test_a_refused_text_and_a_refused_summary_are_tried_again_for_a_day(office):
    office.mailbox.refusals[ADMIN] = "450 later"
    answers = iter(["451 queue full"])
    office.mailbox.on_mail = lambda _: next(answers, None)
    assert (len(office.send()), told(office)) == (2, {"bob": 1, "cy": 1})
    assert [round_is_due(office.config, NOON + later) for later in (HOUR - 1, HOUR)] == [False, True]
    office.take()
    assert (len(office.send(DAY)), set(office.take())) == (1, {ADA})
    assert not round_is_due(office.config, NOON + 2 * DAY)
    office.mailbox.refusals.clear()
    office.send(2 * DAY)
    assert "3 users told" in office.take()[ADMIN]["subject"]


def test_while_the_server_is_down_nobody_counts_as_told(office):
    office.digest["port"] = free_port()
    [failure] = office.send()
    assert ("Connection refused" in failure, office.trouble(), told(office)) == (True, failure, {})
    assert round_is_due(office.config, NOON + 2 * DAY)
    office.digest["port"] = office.mailbox.port
    assert (office.send(60), len(office.take()), office.trouble()) == ([], 4, "")


def test_a_mail_that_the_server_never_confirmed_is_not_sent_again_nor_counted(office):
    office.mailbox.on_mail = lambda server: server.transport.abort() if len(office.mailbox.mails) == 1 else None
    [failure] = office.send()
    assert ("ada" in failure, "may not have arrived" in failure, len(office.take())) == (True, True, 4)
    assert (len(office.send(60)), office.take()) == (1, {})
    assert {row.user for row in office.report().told} == {"bob", "cy"}


def test_a_server_that_hangs_up_after_each_mail_gets_them_all(office):
    office.mailbox.on_mail = lambda server: server.loop.call_soon(server.transport.close) and None
    assert (office.send(), len(office.take())) == ([], 4)


@pytest.mark.parametrize(("content", "cause"), [('{"format":1,"us', "is damaged"), ('{"format":2}', "has format 2")])
def test_a_record_that_cannot_be_read_is_left_alone_and_costs_only_its_users_mail(office, content, cause):
    office.send()
    office.take()
    (file := office.folder / "state/told-1/ada.json").write_text(content)
    assert cause in office.trouble()
    [failure] = office.send(6 * DAY)
    assert (cause in failure, set(office.take()), file.read_text()) == (True, {BOB, CY, ADMIN}, content)


def test_what_cannot_be_recorded_is_not_sent(office):
    (office.folder / "state/told-1").write_text("in the way")
    [failure] = office.send()
    assert ("cannot write" in failure, office.take()) == (True, {})


def test_a_trial_goes_to_the_admins_once_and_leaves_everybody_due(office):
    office.digest["trial"] = True
    assert (office.send(), office.send(60), office.mailbox.recipients, told(office)) == ([], [], [ADMIN] * 4, {})
    first, *_, summary = office.mailbox.mails
    assert first["subject"].startswith("[trial for ada] Your jobs")
    assert all(f"would have gone to {ADA}" in words(first, part) for part in ("plain", "html"))
    assert "3 users would have been told" in summary["subject"]
    office.mailbox.mails, office.mailbox.recipients, office.digest["trial"] = [], [], False
    office.send(120)
    assert set(office.take()) == {ADA, BOB, CY, ADMIN}


def test_data_that_has_stopped_coming_is_not_told_again(office):
    [failure] = office.send(7 * DAY, collected=0)
    assert ("no source has been collected" in failure, office.take()) == (True, {})


def test_mosaic_run_starts_a_round_at_first_and_then_on_the_set_day_and_hour(office, zone):
    zone("Europe/Berlin")
    office.digest |= {"day": "Wednesday", "hour": 9}
    assert round_is_due(office.config, NOON)
    office.send()
    turn = 20 * HOUR  # from Tuesday at 13:00 there
    assert [round_is_due(office.config, NOON + later) for later in (turn - 1, turn, 9 * DAY)] == [False, True, True]
    office.send(turn)
    assert [round_is_due(office.config, NOON + turn + 7 * DAY + n) for n in (-1, 0)] == [False, True]


@pytest.mark.filterwarnings("ignore:Requiring AUTH while not requiring TLS", "ignore:Session.login_data")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_it_logs_in_only_to_a_server_whose_certificate_it_trusts(tmp_path, monkeypatch, security):
    pem, key = tmp_path / "server.pem", tmp_path / "server.key"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 2 -addext"
    command = [need_program("openssl"), *request.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    context, logins = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    context.load_cert_chain(pem, key)

    def authenticate(_server, _session, _envelope, _mechanism, given):
        logins.append(tuple(given))
        return AuthResult(success=given.password == b"open sesame", handled=False)

    options = (
        {"tls_context": context} if security == "starttls" else {"ssl_context": context, "auth_require_tls": False}
    )
    with Mailbox(authenticator=authenticate, auth_required=True, **options) as mailbox:
        office = Office(tmp_path, mailbox)
        office.add(serial("ada"))
        office.digest |= {"security": security, "login": "mosaic", "password_file": "password"}
        (tmp_path / "password").write_text("wrong-secret\n")
        assert ("CERTIFICATE_VERIFY_FAILED" in office.send()[0], logins) == (True, [])
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        [failure] = office.send()
        assert ("535" in failure, "wrong-secret" in failure) == (True, False)
        (tmp_path / "password").write_text("open sesame\r\n")
        assert (office.send(), set(office.take())) == ([], {ADA, ADMIN})
