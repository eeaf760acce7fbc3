"""Builds, servers and faults that the real cluster cannot be made to show."""

import contextlib
import itertools
import json
import ssl
import subprocess
import sys
import time

import pytest

from mosaic.collector import Deadline
from mosaic.errors import SourceError
from mosaic.units import Duration
from mosaic_collectors.slurm import Slurm
from tests.slurm.outputs import collect, documents, job, listing, node, parse, recorded, slurm, states
from tests.slurm.servers import serving
from tests.support.needs import SAMPLES, need_program

TOKEN = "eyJhbGciOiJIUzI1NiJ9.eyJzdW4iOiJ3YXRjaGVyIn0.canary-signature"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("SLURM_JWT", TOKEN)


def recorded_rest(request):
    """Serves only v0.0.40, and puts the token into every reply."""
    root, _, what = request.path.rpartition("/")
    if root != "/slurm/v0.0.40":
        return 404, {}, b"Unable find requested URL"
    if request.headers["X-SLURM-USER-TOKEN"] != TOKEN or request.headers["X-SLURM-USER-NAME"] != "watcher":
        return 401, {}, b"Authentication failure"
    reply = (
        json.loads(recorded("24.11", f"rest-v0.0.40-{what}.json")[0].data) if what in ("nodes", "jobs") else {what: []}
    )
    return 200, {}, json.dumps({**reply, "warnings": [TOKEN]}).encode()


def failure(respond, **settings):
    with serving(respond) as url, pytest.raises(SourceError) as caught:
        collect(url=url, **settings)
    assert "canary" not in str(caught.value)
    return str(caught.value)


def test_the_api_version_is_found_and_the_token_reaches_no_document():
    with serving(recorded_rest) as url:
        documents = slurm(url=url).fetch(None, Deadline(600))
    assert states(slurm().parse(documents, None))["busy"] == 45
    assert not [each.name for each in documents if b"canary" in each.data]


@pytest.mark.parametrize(
    "text", [f"{TOKEN}\n", f"SLURM_JWT={TOKEN}\r\n", f"# renewed daily\nexport SLURM_JWT='{TOKEN}'"]
)
def test_a_token_file_may_hold_what_scontrol_printed(tmp_path, monkeypatch, text):
    monkeypatch.delenv("SLURM_JWT")
    (tmp_path / "token").write_text(text)
    with serving(recorded_rest) as url:
        assert len(collect(url=url, token_file=tmp_path / "token").nodes) == 9


def test_what_is_no_token_is_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("SLURM_JWT", "canary with spaces")
    assert "$SLURM_JWT holds no token" in failure(recorded_rest)


def test_the_token_goes_to_no_redirect_and_no_proxy(monkeypatch):
    reached = []
    with serving(lambda request: (reached.append(request.path), recorded_rest(request))[1]) as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere)
        monkeypatch.setenv("no_proxy", "")
        assert "redirects" in failure(lambda request: (307, {"Location": elsewhere + request.path}, b""))
    assert reached == []


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((511, {}, TOKEN.encode()), "refused the token"),
        (
            (500, {}, json.dumps({"errors": [{"description": f"bad {TOKEN}"}]}).encode()),
            "failed (HTTP 500): bad (token)",
        ),
        (
            (200, {}, json.dumps({"nodes": [], "errors": [{"error": "Unable to contact"}]}).encode()),
            "Unable to contact",
        ),
        ((200, {}, b"<html>Sign in</html>"), "did not answer with Slurm's JSON"),
        ((200, {"Content-Length": "999"}, b'{"nodes": []}'), "IncompleteRead"),
        ((404, {}, b""), "no version of the API"),
    ],
)
def test_a_bad_answer_is_a_failure_and_never_an_empty_cluster(response, message):
    assert message in failure(lambda request: response)


def test_an_answer_that_trickles_for_ever_is_given_up():
    drops = (time.sleep(0.02) or b" " for _ in itertools.count())
    assert "gave no answer in 0.3 s" in failure(lambda request: (200, {}, drops), timeout=Duration(0.3))


@pytest.mark.parametrize(("name", "fault"), [("IP:127.0.0.1", None), ("DNS:elsewhere.example.org", "mismatch")])
def test_a_certificate_is_checked_against_the_systems_store(tmp_path, monkeypatch, name, fault):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = f"req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName={name}".split()
    subprocess.run([need_program("openssl"), *options, "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    monkeypatch.setattr("requests.adapters.DEFAULT_CA_BUNDLE_PATH", str(certificate))
    with serving(recorded_rest, tls) as url:
        with pytest.raises(SourceError, match="certificate verify failed"):
            collect(url=url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with pytest.raises(SourceError, match=fault) if fault else contextlib.nullcontext():
            assert len(collect(url=url).nodes) == 9


def test_no_login_is_taken_from_netrc(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login ada password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    sent = set()
    with serving(lambda request: sent.add(request.headers["Authorization"]) or recorded_rest(request)) as url:
        collect(url=url)
    assert sent == {None}


def test_an_answer_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("mosaic.limits.INPUT_BYTES", 1024)
    assert "more than the limit of 1 KiB" in failure(recorded_rest)


def test_what_a_server_sends_in_place_of_http_is_not_quoted():
    assert "BadStatusLine" in failure(lambda request: request.wfile.write(b"canary\r\n") and (200, {}, b""))


def install(
    folder, version="slurm 23.11.4", json="echo 'fatal: no serializer plugin' >&2; exit 1", sstat="", sacct="", count=1
):
    """Stand-ins for the commands of a cluster with `count` one-CPU nodes and a job on each."""
    ids = range(1, count + 1)
    (folder / "nodes").write_text("".join(node(f"cn{at}", 1, 1) for at in ids))
    (folder / "jobs").write_text("".join(job(at, [(f"cn{at}", "0")]) for at in ids))
    (folder / "listing").write_text(listing(*(f"{at}/{at}/RUNNING/1001/1/16:40/cn{at}/batch" for at in ids)))
    rows = 'echo "JobID|TRESUsageInTot"; for id in $(echo "$7" | tr , " "); do echo "$id.batch|cpu=00:08:20"; done'
    scripts = {
        "scontrol": f'case "$*" in --version) echo {version};; *json*) {json};; *node) cat nodes;; *job) cat jobs;;'
        " *) echo No reservations in the system;; esac",
        "squeue": f'case "$*" in *json*) {json};; *) cat listing;; esac',
        "sstat": f'echo "$7" >> asked; {sstat or ":"}; {rows}',
        "sacct": sacct or 'echo "JobIDRaw|State|TotalCPU"',
    }
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\ncd {folder}\n{script}\n")
        (folder / name).chmod(0o755)
    return folder


def test_a_build_without_json_is_read_as_text(tmp_path):
    snapshot = collect(bin=install(tmp_path))
    assert ([each.cpu for each in snapshot.jobs], snapshot.warnings) == ([500], ())


def test_json_is_not_asked_for_where_it_would_be_too_bulky(tmp_path):
    install(tmp_path, json="""[ "$1 $2" = "-a --json" ] && touch "json-$(basename "$0")"; exit 1""", count=15_001)
    slurm(bin=tmp_path, sstat=False).fetch(None, Deadline(600))
    assert [file.name for file in tmp_path.glob("json-*")] == ["json-scontrol"]


def test_an_error_inside_a_reply_that_exits_0_is_a_failure(tmp_path):
    install(tmp_path, "slurm 22.05.8", f"cat {SAMPLES}/slurm-22.05/dead-controller/squeue.json")
    with pytest.raises(SourceError, match="Failed while looking for jobs"):
        collect(bin=tmp_path)


def test_a_command_that_is_not_there_says_so(tmp_path):
    with pytest.raises(
        SourceError, match=r"^cannot run \S+ssh: No such file or directory; install it or put it on PATH$"
    ):
        collect(prefix=(str(tmp_path / "ssh"), "head"))


def test_refused_partitions_cost_only_a_warning(tmp_path):
    scontrol = install(tmp_path) / "scontrol"
    refusal = "*partition) echo slurm_load_partitions error: Access/permission denied >&2; exit 1;; *node)"
    scontrol.write_text(scontrol.read_text().replace("*node)", refusal))
    refusing = lambda request: (500, {}, b"") if request.path.endswith("partitions") else recorded_rest(request)  # noqa: E731
    with serving(refusing) as url:
        for snapshot, failed in ((collect(bin=tmp_path), False), (collect(url=url, sstat=False), True)):
            assert snapshot.jobs
            assert snapshot.partial == snapshot.warnings * failed
            assert ["partitions could not be read" in each and "ping" not in each for each in snapshot.warnings] == [
                True
            ]


@pytest.mark.parametrize(("version", "calls"), [("23.02.7", 1), ("24.05.0", 1), ("24.05.1", 2)])
def test_the_head_of_the_queue_is_asked_for_apart_only_where_json_heeds_filters(tmp_path, version, calls):
    reply = """[ "${0##*/}" = squeue ] || exit 1; echo "$*" >> calls; echo '{"jobs": []}'"""
    install(tmp_path, f"slurm {version}", reply)
    waiting = [f"{at}/{at}/PENDING/1001/9/0:00//batch" for at in range(1, 300)]
    (tmp_path / "listing").write_text(listing(*waiting, "300/300/PENDING/1001/0/0:00//batch"))
    slurm(bin=tmp_path, sstat=False, queue_head=2).fetch(None, Deadline(600))
    asked = (tmp_path / "calls").read_text().splitlines()
    assert ["--local" in each for each in asked] == [True] * calls
    assert [set(each.split()[-1].split(",")) for each in asked[1:]] == [{"1", "2", "300"}] * (calls - 1)


def test_a_cluster_without_accounting_is_measured_by_its_live_steps(tmp_path):
    snapshot = collect(bin=install(tmp_path, sacct="echo Slurm accounting storage is disabled >&2; exit 1"))
    assert (snapshot.jobs[0].cpu, ["storage is disabled" in each for each in snapshot.warnings]) == (500, [True])
    assert snapshot.partial == ()


def test_sstat_that_answers_for_no_job_is_a_failure(tmp_path):
    snapshot = collect(bin=install(tmp_path, sstat="exec sleep 600"), sstat_timeout=Duration(0.2))
    assert ["sstat_timeout" in each for each in snapshot.partial] == [True]


def test_what_fetch_knows_is_in_its_log_and_survives_scrubbing(tmp_path):
    collector = slurm(bin=install(tmp_path, sacct="echo no database >&2; exit 1"))
    fetched = collector.fetch(None, Deadline(600))
    assert [each.name for each in fetched if b"mosaic" in each.data] == ["fetch-log.json"]
    snapshot = collector.parse(fetched, None)
    assert "no database" in snapshot.partial[0]
    assert collector.parse(collector.scrub(fetched, None), None) == snapshot


def test_the_notes_in_a_recording_of_1_0_0_are_still_read():
    table = (
        "# mosaic 1: asked about 1 after 250.0 s\n"
        "JobID|NTasks|MaxRSS|MaxVMSize|Nodelist|TRESUsageInTot\n"
        "1.batch|1|1000|2000|cn1|cpu=00:08:20,energy=0,fs/disk=0,mem=1000,pages=0,vmem=2000\n"
    )
    notes = "# mosaic 1: sstat did not reach 1 job within `sstat_budget`; they go first next time\n"
    recording = documents(node(), job(wall=1000), table, notes)
    assert all(map(Slurm.recognises, recording))
    for snapshot in (parse(*recording), parse(*slurm().scrub(recording, None))):
        assert (snapshot.jobs[0].cpu_wall, snapshot.jobs[0].efficiency) == (1250, 0.4)
        assert snapshot.warnings == ("sstat did not reach 1 job within `sstat_budget`; they go first next time",)


def test_sstat_is_called_once_for_every_twenty_jobs(tmp_path):
    collect(bin=install(tmp_path, count=100))
    assert [line.count(",") for line in (tmp_path / "asked").read_text().split()] == [19] * 5


def test_slurmrestd_gets_the_requests_that_the_manual_counts():
    asked = []
    ledger = {"diag": {"meta": {"slurm": {"cluster": "c"}}}, "watcher": {"users": []}, "jobs": {"jobs": []}}

    def respond(request):
        asked.append(path := request.path.partition("?")[0])
        if "/v0.0.40/" in path and (path.startswith("/slurmdb") or path.endswith("diag")):
            return 200, {}, json.dumps(ledger[path.rpartition("/")[2]]).encode()
        return recorded_rest(request)

    with serving(respond) as url:
        slurm(url=url).fetch(None, Deadline(600))
        slurm(url=url).fetch_ended("", time.time() - 3600, Deadline(600))
    answered = [path.replace("/v0.0.40", "") for path in asked if "/v0.0.40/" in path]
    assert answered == [
        *(f"/slurm/{what}" for what in ("nodes", "partitions", "reservations", "jobs", "diag")),
        *("/slurmdb/jobs", "/slurmdb/user/watcher"),
    ]
    assert len(asked) - len(answered) == 2 * len(["v0.0.44", "v0.0.43", "v0.0.42", "v0.0.41"])


def test_a_refusal_is_met_once(tmp_path):
    refuse = "echo 'sstat: error: problem getting step_layout for StepId=1.batch: Invalid user id' >&2; exit"
    collect(bin=install(tmp_path, sstat=refuse, count=100))
    assert len((tmp_path / "asked").read_text().split()) == 1


def test_jobs_beyond_the_budget_go_first_next_time(tmp_path):
    # Every call after the first outlasts the budget.
    install(tmp_path, sstat='[ "$(wc -l < asked)" = 1 ] || exec sleep 600', count=40)
    first = collect(bin=tmp_path, sstat_budget=Duration(2))
    (tmp_path / "asked").unlink()
    second = collect(first, bin=tmp_path, sstat_budget=Duration(2))
    assert [sum(job.basis == "measured" for job in each.jobs) for each in (first, second)] == [20, 40]
    assert ["did not reach 20 jobs" in each for each in first.warnings] == [True]


def test_detection_names_what_cron_would_not_find(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(install(tmp_path)))
    monkeypatch.setenv("SLURM_CONF", "/opt/slurm/etc/slurm.conf")
    assert Slurm.detect() == {"bin": str(tmp_path), "conf": "/opt/slurm/etc/slurm.conf"}


def test_importing_the_collector_loads_no_parser():
    code = "import sys, mosaic_collectors.slurm; print(*sorted(m for m in sys.modules if 'slurm._' in m))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [name.rpartition(".")[2] for name in loaded] == ["_kinds", "_settings"]


@pytest.mark.parametrize("key", ["conf", "bin"])
def test_a_wrong_path_is_named_before_anything_is_run(tmp_path, key):
    with pytest.raises(SourceError, match=f"{tmp_path}/missing.*; correct `{key}`"):
        collect(**{key: tmp_path / "missing"})


def test_a_prefix_may_be_one_string():
    with pytest.raises(SourceError, match="scontrol failed: two words"):
        collect(prefix=("sh -c 'echo two words >&2; exit 1'",))
