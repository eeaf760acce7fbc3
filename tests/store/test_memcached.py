"""A head node that collects and a web host that renders, with real servers between them."""

import os
import socket
import subprocess
import time
from contextlib import closing

import pytest

from mosaic.errors import MosaicError
from mosaic.pipeline.readings import current_readings
from mosaic.store import Store
from tests.ops.site import RECORDED, Site
from tests.support.cli import api
from tests.support.memcached import Memcached
from tests.support.needs import need_program

LARGE = "!ballast 2500000"


def hosts(site, *servers, **settings):
    """Configures `site` as the web host, and returns the head node."""
    source = site.toy("a", "n1 4 busy", LARGE)
    settings = {"memcached": [server.address for server in servers], **settings}
    site.configure(source, **settings)
    return Site(site.folder / "head").configure(source, **settings)


def receive(site):
    """The cores that the web host knows of, and its problems."""
    config = site.load()
    with closing(Store(config)) as store:
        snapshot = current_readings(config, time.time(), store)[0].snapshot
    return snapshot and snapshot.nodes[0].cores, store.problems


def chunks(server):
    return sorted(key for key in server.items() if key.startswith("mosaic:a:"))


def test_two_collectors_and_two_servers_feed_one_site(site):
    with Memcached() as first, Memcached(socket_path=site.folder / "second.sock") as second:
        sources = site.toy("a", "n1 4 busy", LARGE), RECORDED
        servers = [first.address, second.address]
        for name in ("a", "htcondor"):
            Site(site.folder / name).configure(*sources, memcached=servers).run("collect", "--source", name)
        site.configure(*sources, memcached=servers[::-1]).run("render")
        assert [len(chunks(server)) for server in (first, second)] == [3, 3]
    assert [(source["name"], source["ok"]) for source in api(site.out)["sources"]] == [("a", True), ("htcondor", True)]
    assert {"n1", "back01.example.org"} < {node["name"] for node in api(site.out, "nodes")}


def test_the_reason_for_a_failure_reaches_the_other_host(site, memcached):
    head = hosts(site, memcached)
    head.collect()
    site.toy("a", "!fail the controller is down")
    head.run("collect", status=1)
    site.run("render")
    assert (site.cores()["total"], site.source("a")["error"]) == (4, "the controller is down")


def test_a_collector_that_has_lost_its_state_does_not_wipe_the_last_picture(site, memcached):
    hosts(site, memcached).collect()
    receive(site)
    new = Site(site.folder / "new").configure(site.toy("a", "!fail down"), memcached=memcached.address)
    with pytest.raises(MosaicError, match="down"):
        new.collect()
    assert receive(site) == (4, [])


@pytest.mark.parametrize(("fault", "message"), [("stop", "cannot be reached"), ("freeze", "gave no answer in 1 s")])
def test_a_dead_or_hung_server_costs_the_renderer_nothing_but_a_message(site, memcached, fault, message):
    hosts(site, memcached).collect()
    receive(site)
    hosts(site, memcached, memcached_timeout=1)
    getattr(memcached, fault)()
    (line,) = site.run("render", status=1, env=site.clock(20 * 60)).stderr.splitlines()
    assert f"memcached at {memcached.address} {message}" in line
    assert site.cores() == {"total": 4, "busy": 1, "idle": 3}
    assert site.source("a")["stale"]
    assert message in site.source("a")["error"]
    site.assert_whole()


def test_one_host_keeps_its_wall_fresh_without_its_server(site, memcached):
    hosts(site, memcached)
    site.collect()
    memcached.stop()
    site.toy("a", "n1 8")
    assert site.run("build", status=1).stderr.count("\n") == 1
    assert (site.cores()["total"], site.source("a")["stale"]) == (8, False)


def test_a_restarted_server_loses_nothing(site, memcached):
    head = hosts(site, memcached)
    head.collect()
    receive(site)
    memcached.restart()
    assert receive(site) == (4, [])
    site.toy("a", "n1 8")
    head.collect()
    assert receive(site) == (8, [])


def test_one_server_of_two_is_enough(site, memcached):
    with Memcached() as other:
        head = hosts(site, other, memcached)
    with pytest.raises(MosaicError, match="cannot be reached"):
        head.collect()
    assert receive(site)[0] == 4


def test_a_server_that_returns_with_an_old_snapshot_is_not_believed(site, memcached):
    with Memcached() as other:
        hosts(site, other, memcached).collect()
        head = hosts(site, memcached)
        site.toy("a", "n1 8")
        head.collect()
        hosts(site, other, memcached)
        assert receive(site) == (8, [])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda server: server.ask("delete", chunks(server)[2]), "lost or damaged"),
        (lambda server: server.ask("set", chunks(server)[2], os.urandom(500_000)), "lost or damaged"),
        (lambda server: server.ask("set", "mosaic:a", os.urandom(300)), "is damaged"),
        (lambda server: server.ask("set", "mosaic:a", b"unsigned\n" + b"[" * 100_000), "is damaged"),
        (lambda server: server.ask("set", "mosaic:a", b'unsigned\n{"format": 2}'), "needs another release"),
    ],
    ids=["missing chunk", "garbage chunk", "garbage manifest", "nested manifest", "later format"],
)
def test_damage_leaves_the_last_good_picture_until_the_next_collection(site, memcached, damage, message):
    head = hosts(site, memcached)
    head.collect()
    receive(site)
    site.toy("a", "n1 8", LARGE)
    head.collect()
    damage(memcached)
    (line,) = site.run("render", status=1).stderr.splitlines()
    assert message in line
    assert site.cores()["total"] == 4
    head.collect()
    assert receive(site) == (8, [])


@pytest.mark.parametrize("options", [(), ("-M",)], ids=["evicting", "refusing"])
def test_a_snapshot_that_does_not_fit_is_an_error_and_not_a_part(site, options):
    with Memcached("-m", 8, *options) as server:
        head = hosts(site, server)
        head.collect()
        receive(site)
        site.toy("a", "n1 8", "!ballast 12000000")
        with pytest.raises(MosaicError, match=r"no room for its snapshot of 11\.4 MiB; raise memcached's -m"):
            head.collect()
        assert receive(site) == (4, [])


def test_a_small_item_limit_is_named(site):
    with Memcached("-I", "256k", "-o", "slab_chunk_max=131072") as server:
        with pytest.raises(MosaicError, match=f"memcached at {server.address} refuses its chunks; raise its -I"):
            hosts(site, server).collect()
        assert "items of only 256 KiB; raise its -I" in site.run("doctor", status=1).stdout


def test_a_server_that_wants_a_password_is_named_as_such(site):
    (site.folder / "logins").write_text("ada:secret\n")
    with Memcached("-Y", site.folder / "logins") as server:
        with pytest.raises(MosaicError, match="wants a password"):
            hosts(site, server).collect()
        assert "wants a password" in site.run("doctor", status=1).stdout


def test_each_address_of_a_name_is_tried(site, memcached, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda _, *rest: resolve("127.0.0.2", *rest) + resolve("127.0.0.1", *rest)
    )
    hosts(site, memcached=[memcached.address.replace("127.0.0.1", "localhost")]).collect()
    assert receive(site) == (4, [])


def test_a_stock_server_takes_snapshots_of_over_half_its_memory_again_and_again(site, memcached):
    head = hosts(site, memcached)
    for cores in (1, 2, 3):
        site.toy("a", f"n1 {cores}", "!ballast 40000000")
        head.collect()
        assert receive(site) == (cores, [])


def test_old_generations_are_deleted(site, memcached):
    head = hosts(site, memcached)
    for _ in range(3):
        head.collect()
    assert len(chunks(memcached)) == 6


def test_any_name_is_a_safe_key_and_file_name(site, memcached):
    names = ["../a b", "../a_b", "ü" * 100, 'x"y\\z']
    sources = [{**site.toy(f"s{n}", f"n{n} {n}"), "name": name} for n, name in enumerate(names, 1)]
    Site(site.folder / "head").configure(*sources, memcached=memcached.address).collect()
    site.configure(*sources, memcached=memcached.address).run("render")
    assert site.cores()["total"] == 10
    assert len(list((site.state / "sources").iterdir())) == 4


def test_two_sites_share_a_server_under_their_own_prefixes(site, memcached):
    hosts(site, memcached, memcached_prefix="one").collect()
    hosts(site, memcached, memcached_prefix="two")
    assert receive(site) == (None, [])


@pytest.mark.parametrize("theirs", ["right.key", "wrong.key", None])
def test_with_a_key_only_what_is_signed_with_it_is_believed(site, memcached, theirs):
    (site.folder / "right.key").write_text("0123456789abcdef\n")
    (site.folder / "wrong.key").write_text("fedcba9876543210\n")
    hosts(site, memcached, **({"key_file": site.folder / theirs} if theirs else {})).collect()
    hosts(site, memcached, key_file=site.folder / "right.key")
    cores, problems = receive(site)
    assert cores == (4 if theirs == "right.key" else None)
    assert ["is not signed with this key" in line for line in problems] == ([] if cores else [True])


def test_without_its_key_nothing_is_sent_unsigned(site, memcached):
    with pytest.raises(MosaicError, match="cannot read the key"):
        hosts(site, memcached, key_file=site.folder / "none").collect()
    assert memcached.items() == {}


@pytest.fixture
def tls_server(site):
    """It asks for a client certificate. One self-signed certificate serves as the authority's and both sides'."""
    key, cert, both = (site.folder / name for name in ("key.pem", "ca.pem", "both.pem"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    command = [need_program("openssl"), *request.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]
    subprocess.run(command, check=True, capture_output=True)
    both.write_bytes(cert.read_bytes() + key.read_bytes())
    with Memcached("-Z", "-o", f"ssl_chain_cert={cert},ssl_key={key},ssl_ca_cert={cert},ssl_verify_mode=2") as server:
        server.address = f"tls://{server.address}"
        yield server


def test_tls_with_a_client_certificate_works_and_satisfies_doctor(site, tls_server):
    hosts(site, tls_server, memcached_ca=site.folder / "ca.pem", memcached_cert=site.folder / "both.pem").collect()
    assert receive(site) == (4, [])
    assert "other users can reach" not in site.run("doctor").stdout


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"memcached_cert": "both.pem"}, "is not trusted: self.signed certificate"),
        ({"memcached_ca": "ca.pem"}, "`memcached_cert`"),
        ({"memcached_ca": "key.pem"}, "not the PEM file that is needed; correct `memcached_ca`"),
    ],
)
def test_a_tls_mistake_names_its_setting(site, tls_server, settings, message):
    with pytest.raises(MosaicError, match=message):
        hosts(site, tls_server, **{key: site.folder / name for key, name in settings.items()}).collect()
