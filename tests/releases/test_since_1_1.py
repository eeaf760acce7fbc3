"""The formats that came with release 1.1.0 open whole, as each release since has stored them.

`write.py` says what had happened. The date of the test does not matter, and the config's addresses are never used.
"""

import json
from math import inf

import msgspec
import pytest
from msgspec import structs

from mosaic._alerts import send_alerts
from mosaic._ledger import Ledger, SourceLedger, Status, exchange
from mosaic._problems.deliveries import Deliveries, address_key
from mosaic._problems.rounds import Rounds
from mosaic._problems.seen import Seen
from mosaic._told import measures
from mosaic._told.record import Told
from mosaic.collector._files import read_document
from mosaic.collector.registry import collector_for
from mosaic.config import load_config
from mosaic.findings import _past
from mosaic.ops._digests import preview_digests
from mosaic.pipeline.readings import current_readings
from mosaic.pipeline.render import analyse
from mosaic.report import _waits
from mosaic.site._users import kept
from mosaic.store import Store
from mosaic.store._records import read_record
from mosaic.timings import Timings
from tests.releases.test_releases import RELEASES, opened, rendered
from tests.support.cli import api, mosaic, write_config
from tests.support.inboxes import Webhook
from tests.support.needs import SAMPLES

RECORDS = {
    "alerts.json": Deliveries,
    "digest.json": Rounds,
    "habits.json": _past._Kept,
    "ledger-1/*/_status.json": Status,
    "problems.json": Seen,
    "told-1/*.json": Told,
    "told-figures.json": measures._Kept,
    "user-pages.json": kept.Seen,
    "user-weeks.json": kept.Past,
    "waits.json": _waits._Kept,
}


@pytest.fixture(scope="module", params=RELEASES[1:], ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def site(release, tmp_path_factory):
    return rendered(*opened(release, tmp_path_factory.mktemp("release") / "copy"))


def core_seconds(config, source):
    with Ledger(config).reading() as database:
        query = """SELECT "user", sum(core_seconds) FROM jobs WHERE source = ? GROUP BY ALL"""
        return dict(database.execute(query, [source]).fetchall())


def true_core_seconds(recording):
    truth = json.loads((SAMPLES / "ended" / recording / "truth.json").read_text())
    return {user: figures["core_seconds"] for user, figures in truth["by_user"].items()}


def as_far_as(new, old):
    """`new` without the fields that a later release has added."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: as_far_as(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(new, list) and isinstance(old, list):
        return list(map(as_far_as, new, old))
    return new


@pytest.mark.parametrize("pattern", RECORDS)
def test_a_small_record_keeps_every_value(release, pattern):
    stored = {file: json.loads(file.read_bytes()) for file in (release / "state").glob(pattern)}
    read = {file: json.loads(msgspec.json.encode(read_record(file, RECORDS[pattern]))) for file in stored}
    assert stored
    assert as_far_as(read, stored) == stored


def test_the_ledger_gives_the_recordings_truth(release):
    config = load_config(release / "mosaic.toml")
    assert core_seconds(config, "hpc") == true_core_seconds("slurm-24.11")
    assert core_seconds(config, "campus") == true_core_seconds("htcondor-23.9.6")


def test_what_users_were_told_is_shown(site):
    told = {each["user"]: each["messages"] for each in api(site, "told")}
    assert sorted(told) == ["alice", "astro", "bio", "carol", "chem", "geo", "math"]
    assert [(each["by"], each["note"]) for each in told["carol"] if each["by"]] == [("ops", "check your paths")]
    assert told["alice"][0]["habits"][0]["lines"] == "--cpus-per-task=1 --mem-per-cpu=4000M"
    assert {*told, "bob", "dave"} <= {page.parent.name for page in site.glob("users/*/index.html")}


def test_only_the_refused_digest_is_still_due_and_it_has_the_sites_template(release, tmp_path, monkeypatch):
    config, now = opened(release, tmp_path / "copy")
    monkeypatch.setattr("time.time", lambda: now)
    mails = dict(preview_digests(config, None))
    assert mails.keys() - {"ops@example.org"} == {"bob@example.org"}
    assert mails["bob@example.org"].text.startswith(f"bob on Release {release.name}: ")


def test_problems_keep_their_age_and_only_the_waiting_alert_tells_of_them(release, tmp_path):
    config, now = opened(release, tmp_path / "copy")
    file = config.state / "alerts.json"
    ((key, outbox),) = json.loads(file.read_bytes())["outboxes"].items()
    with Webhook() as hook:
        file.write_text(file.read_text().replace(key, address_key(hook.url)))
        config = structs.replace(config, alerts=structs.replace(config.alerts, urls=(hook.url,)))
        report = analyse(config, current_readings(config, now), now, Timings())
        send_alerts(report.cluster, report.problems)
    assert [post["message"] for post in hook.posts] == [message["body"] for message in outbox["messages"]]
    report.save_problems()
    before, after = (json.loads((each / "problems.json").read_bytes()) for each in (release / "state", config.state))
    assert as_far_as(after["since"], before["since"]) == before["since"]


def test_what_a_head_node_left_in_memcached_is_taken_in(release, tmp_path, memcached):
    for key, value in json.loads((release / "memcached.json").read_text()).items():
        memcached.ask("set", key, bytes.fromhex(value))
    config = load_config(write_config(tmp_path, {"name": "hpc", "kind": "slurm"}, memcached=[memcached.address]))
    store, ledger = Store(config), SourceLedger(config.state, "hpc")
    assert exchange._read(store.shared, "hpc (ledger receipt)", exchange._Receipt).versions
    exchange.receive(ledger, store.shared, inf)
    snapshot = store.latest(config.sources[0], store.shared.outcome("hpc").attempted).picture.snapshot
    store.close()
    assert sorted(job.id for job in snapshot.jobs) == ["87", "88", "89", "90", "91"]
    assert core_seconds(config, "hpc") == true_core_seconds("slurm-24.11")


def test_a_recording_is_replayed(release, tmp_path):
    mosaic("build", release / "recording", "--out", tmp_path / "site", cwd=tmp_path)
    assert [(job["user"], job["cores"]) for job in api(tmp_path / "site", "jobs")] == [("alice", 2)]
    (source,) = load_config(write_config(tmp_path, {"kind": "slurm"})).sources
    documents = list(map(read_document, sorted(release.glob("recording/slurm-1[01]-*"))))
    attempts = [each for part in collector_for(source).parse_ended(documents) for each in part.attempts]
    assert [(each.user, each.outcome, each.exit_code) for each in attempts] == [("bob", "failed", 3)]
