"""`mosaic digest` and `mosaic told`, and doctor's look at their settings."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import closing

from mosaic._digest.addresses import Addresses
from mosaic._digest.habits import find_waste
from mosaic._digest.letters import Letters
from mosaic._digest.rounds import Round
from mosaic._digest.smtp import Mail, Server
from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY
from mosaic._problems.rounds import WHOLE_ROUND, read_rounds
from mosaic._told.record import Measure, Telling, Told, read_all, read_told, save_told, telling_lock
from mosaic.analysis._people import Person, without_domain
from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.errors import ConfigError, MosaicError
from mosaic.files import user_name
from mosaic.ops._doctor_problems import Result
from mosaic.pipeline.readings import current_readings
from mosaic.report import Report
from mosaic.report._ended import ledger_time
from mosaic.units import format_count, format_local_time, printable

log = logging.getLogger(__name__)

_KNOWN_FOR = 90 * DAY
_MOST_FAULTS = 10


def current_report(config: Config) -> Report:
    """Return the report of what was last collected."""
    now = time.time()
    return Report(Cluster(current_readings(config, now), config, now))


def send_digests(config: Config, user: str | None) -> str:
    """Send what is due, to everybody or to one user, and return a line that says what went out.

    Raises MosaicError, with a line for each failure.
    """
    if not config.digest.smtp:
        raise ConfigError("digests are off; set `smtp` under [digest], or see them first with --dry-run")
    with telling_lock(config):
        round_ = _round(config, user)
        if failures := round_.send():
            raise MosaicError("\n".join(failures))
        rounds = read_rounds(config)
    _tell_skipped(round_, user)
    summary = not user and rounds.began in (rounds.summary, rounds.trials.get(WHOLE_ROUND))
    sent = [format_count(len(round_.plan.due), "digest")] * bool(round_.plan.due) + ["the summary"] * summary
    line = (
        f"Sent {' and '.join(sent)}{' to the admins, as a trial' * config.digest.trial}." if sent else "Sent nothing."
    )
    if user or not round_.plan.skipped:
        return line if user or round_.plan.due else f"{line} Nobody's jobs show a wasteful habit."
    return f"{line} -v says why {format_count(len(round_.plan.skipped), 'user')} got no digest."


def preview_digests(config: Config, user: str | None) -> Iterator[tuple[str, Mail]]:
    """Yield each mail that is due, after whom it is for. Nothing is sent or written. Raises MosaicError."""
    round_ = _round(config, user)
    yield from round_.preview()
    for line in round_.silent_sources.values():
        log.warning("%s", line)
    _tell_skipped(round_, user)


def record_by_hand(config: Config, user: str, moment: float | None, measure: Measure | None, note: str) -> str:
    """Record that an admin has told a user, and return a line that says so. Raises MosaicError.

    Without `moment` it was now, and then `measure` follows their costliest habit unless it is given.
    """
    report = current_report(config)
    person, now = find_person(report, user), report.cluster.now
    if moment and moment > now:
        raise ConfigError(f"--on: {format_local_time(moment)} has not come yet")
    if not moment and not measure:
        measure = next((each.habits[0].measure for each in find_waste(report) if each.person == person), None)
    new = Telling(time=moment or now, measure=measure or "cpu", by=_admin(), note=printable(note.strip())[:500])
    with telling_lock(config):
        others = [each for each in read_told(config, person.key).tellings if each.address or each.time != new.time]
        save_told(config, Told(person.key, [*others, new]))
    return f"{person.name}: told on {format_local_time(new.time)}"


def undo_by_hand(config: Config, user: str) -> str:
    """Remove a user's newest entry that was made by hand, and return a line that says so. Raises MosaicError."""
    person = find_person(current_report(config), user)
    with telling_lock(config):
        told = read_told(config, person.key)
        if not (by_hand := [each for each in told.tellings if not each.address]):
            raise MosaicError(f"nothing is recorded by hand for {person.name}")
        told.tellings.remove(by_hand[-1])
        save_told(config, told)
    return f"{person.name}: removed the entry of {format_local_time(by_hand[-1].time)}"


def find_person(report: Report, name: str) -> Person:
    """Return the one person who goes by a name, among those with jobs lately or a record. Raises MosaicError."""
    config, name = report.cluster.config, name.strip()
    names = {*report.cluster.job.full_user.names, *(told.user for told in read_all(config).told)}
    if config.ledger.enabled:
        with Ledger(config).reading(ledger_time(report.cluster) - _KNOWN_FOR) as database:
            names.update(each for (each,) in database.execute("SELECT DISTINCT full_user FROM attempts").fetchall())
    people = {each: report.people.of(each) for each in names if each}
    found = {person for each, person in people.items() if name in (each, *person)} or {
        person for each, person in people.items() if name == without_domain(each, ["*"])
    }
    if len(found) > 1:
        raise MosaicError(f"{name!r} is several people; name one of {', '.join(sorted(each.key for each in found))}")
    if not found:
        raise MosaicError(f"no user {name[:80]!r} has had a job in the last 90 days")
    return found.pop()


def digest_settings(config: Config) -> Iterator[Result]:
    """Yield whether the addresses, the templates and the mail server can be used. Nothing is sent."""
    settings = config.digest
    try:
        if file := Addresses(settings).file:
            yield Result("ok", "digest", f"{settings.address_file} lists {format_count(len(file.addresses), 'user')}")
            yield from (Result("warning", "digest", line) for line in list(file.faults.values())[:_MOST_FAULTS])
    except MosaicError as error:
        yield Result("FAILED", "digest", str(error))
    try:
        if settings.templates:
            Letters(config)
        if settings.smtp:
            with closing(Server(settings)) as server:
                server.ready()
            yield Result("ok", "digest", f"{server.name}, answers" + "; all mail goes to the admins" * settings.trial)
    except MosaicError as error:
        yield Result("FAILED", "digest", str(error))
    if settings.smtp and config.user_pages.enabled and not config.base_url:
        yield Result("warning", "digest", "it cannot link to users' pages; set `base_url`")


def _round(config: Config, user: str | None) -> Round:
    report = current_report(config)
    return Round(report, None if user is None else find_person(report, user))


def _tell_skipped(round_: Round, user: str | None) -> None:
    """Say why somebody gets none: always if they were asked for, and otherwise with -v."""
    for each in round_.plan.skipped:
        level = logging.WARNING if user or each.failure else logging.INFO
        log.log(level, "no digest for %s: %s", each.waste.person.name, each.why)
    if user and not (round_.plan.due or round_.plan.skipped):
        log.warning("no digest for %s: their jobs show no wasteful habit", user)


def _admin() -> str:
    """Return who is at the keyboard, also under sudo."""
    return printable(os.environ.get("SUDO_USER") or user_name(os.getuid()))
