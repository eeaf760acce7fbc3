"""One run of `mosaic digest`: what it would send, and sending it so that nobody gets two."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property

from msgspec import structs

from mosaic._digest.habits import Waste, find_waste
from mosaic._digest.letters import Letters, with_notice
from mosaic._digest.plan import UNSURE, Due, Plan, make_plan
from mosaic._digest.smtp import Mail, RefusedError, Server, ServerError, UnsureError
from mosaic._digest.summary import summary_values
from mosaic._ledger.folder import DAY
from mosaic._problems.rounds import WHOLE_ROUND, Rounds, read_rounds, save_rounds
from mosaic._told.progress import day_and_month
from mosaic._told.record import Telling, Told, read_all, read_told, save_told
from mosaic.analysis._people import Person
from mosaic.config import Config
from mosaic.config._digest import name_and_address
from mosaic.errors import MosaicError
from mosaic.report import Report
from mosaic.store._records import DamagedError
from mosaic.units import format_local_time, printable

log = logging.getLogger(__name__)

_MOST_UNSURE = 3
"""Each costs its user a digest, so a server that keeps breaking off ends the round."""


class Round:
    """The digests that are due at one moment, for everybody or for one person."""

    def __init__(self, report: Report, only: Person | None = None) -> None:
        self._report, self._only, self._config, self._now = report, only, report.cluster.config, report.cluster.now
        self._settings = self._config.digest
        self._admins = [name_and_address(each)[1] for each in self._settings.admins]
        self._rounds = _stored(self._config)
        self._failures: dict[str, list[str]] = {}
        self._may_retry = False

    @cached_property
    def silent_sources(self) -> dict[str, str]:
        """A line for each source that is left out, as its data would be told again week after week."""
        return {
            each.name: f"the digests leave out {each.name}, which "
            + (f"was last collected at {format_local_time(each.collected)}" if each.collected else "has no data yet")
            for each in self._report.cluster.sources
            if self._now - (each.collected or 0) > max(DAY, each.stale_age)
        }

    @cached_property
    def plan(self) -> Plan:
        """Raises MosaicError."""
        waste = [each for each in self._waste if self._only in (None, each.person)]
        trials = self._rounds.trials if self._settings.trial and not self._only else {}
        return make_plan(self._config, self._report.people, waste, trials, self._now)

    def preview(self) -> Iterator[tuple[str, Mail]]:
        """Yield each mail after whom it is for, and change nothing. Raises MosaicError."""
        for due in self.plan.due:
            yield due.address or f"{due.names} (no address: {due.fault})", self._letter(due)
        if not self._only:
            summary = self._summary(_would_tell(self.plan.due, self._settings.habits), trial=True)
            yield ", ".join(self._admins) or "the admins", summary

    def send(self) -> list[str]:
        """Send what is due, and return a line for each failure. The caller holds the lock. Raises StoreError."""
        config, rounds = self._config, self._rounds
        if not self._only:
            rounds.began = self._now
            save_rounds(config, rounds)
        try:
            with closing(Server(self._settings)) as server:
                sent = self._send_digests(server)
                if not self._only:
                    self._send_summary(server, sent)
        except MosaicError as error:
            self._fail(WHOLE_ROUND, f"the digests of {format_local_time(self._now)} stopped: {error}")
            rounds.retrying_since = rounds.retrying_since if self._only else self._now
        else:
            if not self._only:
                since = rounds.retrying_since or self._now
                rounds.retrying_since = since if self._may_retry and self._now - since < DAY else 0
        if self._only:
            rounds.failures.pop(self._only.key, None)
            rounds.failures |= self._failures
        else:
            rounds.ended, rounds.failures = self._now, self._failures
        rounds.trials = {key: time for key, time in rounds.trials.items() if abs(self._now - time) < self._settings.gap}
        save_rounds(config, rounds)
        return self._failure_lines()

    @cached_property
    def _waste(self) -> list[Waste]:
        if len(self.silent_sources) == len(self._report.cluster.sources):
            raise MosaicError("no source has been collected in the last day; run `mosaic build`")
        return find_waste(self._report, self.silent_sources)

    @cached_property
    def _letters(self) -> Letters:
        return Letters(self._config)

    def _letter(self, due: Due) -> Mail:
        return self._letters.digest(due, self._report.told)

    def _summary(self, told: list[tuple[str, str]], trial: bool) -> Mail:
        values = summary_values(self._report, self._waste, told, self._failure_lines(), trial)
        return self._letters.mail("summary", **values)

    def _send_digests(self, server: Server) -> list[Due]:
        # All are worded first, so that a fault in a template stops the round before anybody has had a mail.
        mails, sent, unsure = [(due, self._letter(due)) for due in self.plan.due], [], 0
        for line in self.silent_sources.values() if not self._only else ():
            self._fail(WHOLE_ROUND, line, may_retry=True)
        for each in self.plan.skipped:
            if each.failure:
                self._fail(each.waste.person.key, f"no digest for {each.waste.person.name}: {each.why}")
        for due, mail in mails:
            key = due.accounts[0].person.key
            if due.fault:
                self._fail(key, f"no digest for {due.names}: {due.fault}")
            try:
                if self._settings.trial:
                    self._try_out(server, due, mail)
                elif due.address:
                    self._deliver(server, due, mail)
                sent.append(due)
            except RefusedError as error:
                to = "the admins" if self._settings.trial else due.address
                self._fail(key, f"the digest for {due.names} did not reach {to}: {error}", error.temporary)
            except UnsureError as error:
                self._fail(key, f"the digest for {due.names}: {UNSURE} ({error})")
                if (unsure := unsure + 1) == _MOST_UNSURE:
                    raise ServerError(f"{server.name} keeps breaking off") from None
        return sent

    def _deliver(self, server: Server, due: Due, mail: Mail) -> None:
        """Record it before it goes, so that neither a kill nor a full disk can lead to a second one."""
        config, shown = self._config, due.habits(self._settings.habits)
        before = [read_told(config, each.person.key) for each in due.accounts]

        def record(confirmed: bool) -> None:
            for each, told in zip(due.accounts, before, strict=True):
                habits = tuple(habit for habit in each.habits if habit in shown)
                new = Telling(time=self._now, measure=each.habits[0].measure, habits=habits, address=due.address)
                kept = [old for old in told.tellings if self._now - old.time < config.ledger.keep]
                tellings = [*kept, structs.replace(new, confirmed=confirmed)] if habits else told.tellings
                save_told(config, Told(told.user, tellings))

        server.ready()
        record(confirmed=False)
        try:
            server.send(mail, [due.address], self._now)
        except (RefusedError, ServerError):
            for told in before:
                save_told(config, told)
            raise
        record(confirmed=True)
        log.info("sent the digest for %s to %s", due.names, due.address)

    def _try_out(self, server: Server, due: Due, mail: Mail) -> None:
        where = f"would have gone to {due.address}" if due.address else f"would not have been sent: {due.fault}"
        notice = printable(f"This is a trial. The digest for {due.names} {where}.")
        self._to_admins(server, with_notice(mail, f"trial for {due.names}", notice))
        self._rounds.trials |= {each.person.key: self._now for each in due.accounts}
        save_rounds(self._config, self._rounds)
        log.info("sent the digest for %s to the admins", due.names)

    def _send_summary(self, server: Server, sent: list[Due]) -> None:
        """It too is recorded before it goes. It names all who were told since the last one."""
        rounds, trial = self._rounds, self._settings.trial
        last = rounds.trials.get(WHOLE_ROUND, 0) if trial else rounds.summary
        if abs(self._now - last) < self._settings.gap:
            return

        def record(time: float) -> None:
            if trial:
                rounds.trials[WHOLE_ROUND] = time
            else:
                rounds.summary = time
            save_rounds(self._config, rounds)

        told = _would_tell(sent, self._settings.habits) if trial else list(self._told_after(last))
        mail = self._summary(told, trial)
        server.ready()
        record(self._now)
        try:
            self._to_admins(server, mail)
        except UnsureError as error:
            self._fail(WHOLE_ROUND, f"the summary: {UNSURE} ({error})")
        except RefusedError as error:
            record(last)
            self._fail(WHOLE_ROUND, f"the summary did not reach the admins: {error}", error.temporary)
        except ServerError:
            record(last)
            raise

    def _to_admins(self, server: Server, mail: Mail) -> None:
        for line in server.send(mail, self._admins, self._now):
            self._fail(WHOLE_ROUND, f"the admins' mail did not reach {line}")

    def _told_after(self, moment: float) -> Iterator[tuple[str, str]]:
        moment = moment if 0 < moment < self._now else self._now - 7 * DAY
        for told in read_all(self._config).told:
            if new := [each for each in told.tellings if each.confirmed and each.time > moment]:
                last = new[-1]
                how = f"at {last.address}" if last.address else f"by hand ({last.by})"
                about = last.note or ", ".join(dict.fromkeys(habit.title for habit in last.habits))
                text = f"on {day_and_month(last.time)}, {how}" + f": {about}" * bool(about)
                yield self._report.people.of(told.user).name, text

    def _fail(self, key: str, line: str, may_retry: bool = False) -> None:
        self._failures.setdefault(key, []).append(printable(line))
        self._may_retry |= may_retry

    def _failure_lines(self) -> list[str]:
        return list(dict.fromkeys(line for _, lines in sorted(self._failures.items()) for line in lines))


def _stored(config: Config) -> Rounds:
    """Damage costs at most a second summary, as what users were told is kept elsewhere."""
    try:
        return read_rounds(config)
    except DamagedError as error:
        log.warning("%s", error)
        return Rounds()


def _would_tell(mails: Iterable[Due], most: int) -> list[tuple[str, str]]:
    return [
        (due.names, f"at {due.address or 'no known address'}: {', '.join(titles)}")
        for due in mails
        for titles in [dict.fromkeys(habit.title for habit in due.habits(most))]
    ]
