"""Nothing under public/ names a user, a group, a job or a host."""

import re
import shutil

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from PIL import Image

from mosaic._ledger import SourceLedger
from mosaic.config import Badge
from mosaic.model import STATES, Gpu, Job, Queue, Reservation, Table
from tests.support.cli import api
from tests.support.ended import add, eaten, present
from tests.support.ledger import NOON, attempt
from tests.support.records import NOW, node, reading, running
from tests.support.sites import all_text, publish


def source(secret, state="down", glidein=False, failed=True):
    s = secret
    jobs = [
        running(s + "id", 2, 0.0, 7200, s + "@" + s, (s,), group=s, name=s, queue=s, batch=s, type=s, reason=s,
                attributes=(s,), tables=(Table(s, (s,), ((s,),)),), gpus=1),
        Job(s + "waits", s, "held", 1, reason=s, queue=s),
    ]  # fmt: skip
    machine = node(s, ("busy", 2, 0), (state, 2), note=s, status=s, glidein=glidein, gpus=(Gpu("busy", "A100", 0),))
    more = {"queues": (Queue(s, 1, note=s),), "warnings": (s,), "attributes": (s,), "memo": s.encode()}
    machine = structs.replace(machine, hidden_partitions=(s,), features=(s,), memory=1 << 36, memory_free=0)
    jobs[0] = structs.replace(jobs[0], memory=1 << 36)
    more["reservations"] = (Reservation(s, NOW + 3600, None, (s,), maintenance=True),)
    return reading([machine], jobs, error=s if failed else None, **more)


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.text(max_size=8), st.sampled_from(STATES), st.booleans(), st.booleans())
def test_no_private_string_is_in_any_public_byte(tmp_path_factory, text, state, glidein, failed):
    secret = f"canary{text}"
    rules = (Badge(user="canary*", letter="C", label="canary"),)
    private = source(secret, state, glidein, failed)
    out = publish(tmp_path_factory.mktemp("site"), private, badges=rules, rack="(canary)", sysview_feed=True)
    assert [path for path, text in all_text(out / "public") if b"canary" in text] == []
    assert any(b"canary" in text for _, text in all_text(out / "admin"))


def test_the_public_site_is_the_same_whatever_the_private_names_are(tmp_path):
    """This also covers the pictures, in which no search for a string could find one."""

    def public_files(secret):
        shutil.rmtree(tmp_path)
        folder = (
            publish(tmp_path, source(secret, failed=False), now=NOW, badges=(Badge(user="a*", letter="A"),)) / "public"
        )
        generation = re.compile(rb"\d{8}T\d{6}-[0-9a-f]{6}")
        return sorted(generation.sub(b"", text) for _, text in all_text(folder))

    assert public_files("ada") == public_files("someone-else")
    assert Image.open(tmp_path / "site/public/sys.png").size == (640, 400)


def test_the_public_site_is_the_same_whatever_the_ended_jobs_are_called(tmp_path):
    def public_files(s):
        shutil.rmtree(tmp_path)
        tmp_path.mkdir()
        texts = dict.fromkeys(("alias", "user", "group", "queue", "name", "batch", "reason"), s)
        add(tmp_path, [attempt(s, NOON, **texts), *eaten(f"n3{s}", [f"{s}{n}" for n in range(3)])])
        with SourceLedger(tmp_path / "state", "pool").changing() as status:
            status.error = s
        site = publish(tmp_path, structs.replace(present(third=f"n3{s}"), collected=NOON), now=NOON)
        assert "1 failing node" in (site / "public/index.html").read_text()
        assert any(s.encode() in text for _, text in all_text(site / "admin/ended"))
        return sorted(re.sub(rb"\d{8}T\d{6}-[0-9a-f]{6}", b"", text) for _, text in all_text(site / "public"))

    assert public_files("canary") == public_files("someone-else")


def test_the_names_of_the_recordings_are_not_public(recorded_site):
    jobs, nodes = api(recorded_site, "jobs"), api(recorded_site, "nodes")
    names = {job[key] for job in jobs for key in ("user", "group", "id")} | {
        node[key] for node in nodes for key in ("name", "note")
    }
    # Ids that are bare numbers, and names that are plain words of the pages, cannot be told from other text.
    words = {"default", "batch", "lost", "other", "system", "cordoned", "maintenance"}
    names = {name for name in names - words if name and not name.isdigit() and len(name) > 3}
    pattern = re.compile(rb"(?<![\w-])(%b)(?![\w-])" % b"|".join(re.escape(name.encode()) for name in names))
    assert {"alice", "cn01", "disk swap", "part01.example.org"} <= names
    assert [
        (path.name, found[0]) for path, text in all_text(recorded_site / "public") if (found := pattern.search(text))
    ] == []
