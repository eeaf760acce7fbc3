"""A small cluster with a ledger, and a real mail server for its digests."""

from msgspec.structs import replace

from mosaic._digest.rounds import Round
from mosaic._told.record import telling_lock
from mosaic.analysis.cluster import Cluster
from mosaic.config.load import config_from
from mosaic.ops._digests import find_person
from mosaic.report import Report
from tests.findings.past import HOUR, ended
from tests.support.ledger import NOON, fill
from tests.support.records import GIB, node, reading

ADMIN = "ops@example.org"


def serial(user, jobs=4, ago=HOUR, **fields):
    """Jobs of 10 hours that keep 1 of 8 cores busy, so each wastes 70 core-hours."""
    usual = {"wall": 10 * HOUR, "busy": 1, "gib": 2, "peak": 1.6, "user": user}
    return [ended(ago + n, **usual | fields) for n in range(jobs)]


def mail_settings(mailbox):
    return {
        "smtp": "127.0.0.1",
        "port": mailbox.port,
        "sender": "Research Computing <hpc@example.org>",
        "admins": [ADMIN],
        "address": "{user}@example.org",
    }


class Office:
    """`settings` and `digest` are the config's tables, and `jobs` run now. `later` is in seconds after noon."""

    def __init__(self, folder, mailbox):
        self.folder, self.mailbox, self.jobs = folder, mailbox, []
        self.settings, self.digest = {"title": "Hydra"}, mail_settings(mailbox)

    @property
    def config(self):
        return config_from({**self.settings, "digest": self.digest}, self.folder)

    def add(self, *batches, source="pool"):
        fill(self.config, [job for batch in batches for job in batch], source)

    def report(self, later=0, collected=None):
        nodes = [node(f"n{n}", ("idle", 64), memory=256 * GIB) for n in range(1, 4)]
        now = reading(nodes, self.jobs, collected=NOON + (later if collected is None else collected))
        return Report(Cluster([replace(now, kind="htcondor")], self.config, NOON + later))

    def send(self, later=0, user=None, collected=None):
        """Run a round, and return its failures."""
        report = self.report(later, collected)
        with telling_lock(self.config):
            return Round(report, user and find_person(report, user)).send()

    def take(self):
        """The mails since the last call, by their one recipient, who must have had only one."""
        mails, to = self.mailbox.mails, self.mailbox.recipients
        self.mailbox.mails, self.mailbox.recipients = [], []
        assert len(set(to)) == len(to) == len(mails), to
        return dict(zip(to, mails, strict=True))

    def trouble(self, later=0):
        return "".join(each.text for each in self.report(later).problems if each.kind == "digest")


def words(mail, part="plain"):
    """A mail's text on one line."""
    return " ".join(mail.get_body((part,)).get_content().split())
