"""Output as people really save it, and output that is broken."""

import gzip
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mosaic.collector import Document
from mosaic.collector.saved import read_saved
from mosaic.errors import SourceError
from mosaic.model import Snapshot
from mosaic_collectors.kubernetes import Kubernetes
from tests.kubernetes.objects import RECORDING, SIDECAR, collector, container, document, metrics, node, parse, pod
from tests.support.needs import SAMPLES

TEXTS = {path.stem: path.read_text() for path in sorted(RECORDING.glob("*.json"))}
NODES, PODS = TEXTS["nodes"], TEXTS["pods"]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def from_files(folder, *contents):
    paths = [folder / f"file{number}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return collector().parse(read_saved(paths, {"kubernetes": Kubernetes})["kubernetes"], None)


def items(text):
    return json.loads(text)["items"]


def api_page(kind, members, token=""):
    bare = [{key: value for key, value in each.items() if key not in ("kind", "apiVersion")} for each in members]
    return {"kind": f"{kind}List", "apiVersion": "v1", "metadata": {"continue": token}, "items": bare}


SAVINGS = {
    "in another order": [PODS, NODES],
    "twice": [NODES, PODS, PODS, NODES],
    "with CRLF and a byte-order mark": ["\ufeff" + text.replace("\n", "\r\n") for text in (NODES, PODS)],
    "as UTF-16": [NODES.encode("utf-16"), PODS.encode("utf-16")],
    "gzipped": [gzip.compress(NODES.encode()), PODS],
    "under a banner": [f"Welcome {{you}}\n[me@head ~]$ kubectl get nodes -o json\n\n{NODES}", PODS],
    "from a terminal": [f"$ kubectl get nodes -o json\n{NODES}$ kubectl get pods -A -o json\n{PODS}[me@head ~]$ "],
    "joined": [NODES.strip() + PODS],
    "as one list": [document(*items(PODS), *items(NODES), {"kind": "Service", "metadata": {"name": "x"}}).data],
    "an object a line": ["\n".join(map(json.dumps, items(NODES) + items(PODS)))],
    "as bare arrays": [json.dumps(items(NODES)), json.dumps(items(PODS))],
    "in pages": [
        NODES,
        json.dumps(api_page("Pod", items(PODS)[9:])),
        json.dumps(api_page("Pod", items(PODS)[:9], "t")),
    ],
    "from the API, with sorted keys": [NODES, json.dumps(api_page("Pod", items(PODS)), sort_keys=True)],
    "beside an empty file": [NODES, PODS, ""],
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_however_it_is_saved_the_snapshot_is_the_same(tmp_path, saving):
    assert from_files(tmp_path, *SAVINGS[saving]) == from_files(tmp_path, NODES, PODS)


REFUSALS = {
    "file1 is cut off": [NODES, PODS[:50_000]],
    "file1 is damaged": [NODES, '{"kind": "PodList", "apiVersion": "v1", "items": 3}'],
    "file0 is cut off": [NODES + PODS[:50_000]],
    "no list of nodes; save `kubectl get nodes -o json` too": [PODS],
    "no list of nodes": [PODS, document().data],
    "no list of pods; save `kubectl get pods -A -o json` too": [NODES],
    "no list of pods": [NODES, ""],
    "list of pods lacks its last page": [NODES, json.dumps(api_page("Pod", items(PODS), "more"))],
    "lacks their cores; save `kubectl get nodes -o json`": ["$ kubectl get no\nNAME STATUS ROLES AGE\nn1 Ready - 1d"],
    "lacks their requests; save": ["NAMESPACE   NAME   READY   STATUS    RESTARTS   AGE\nml  a  1/1  Running  0  1d"],
    "`kubectl top` has no times": ["NAME   CPU(cores)   MEMORY(bytes)\na      5m           10Mi"],
    "`kubectl describe` is not read": ["Name:               n1\nRoles:              <none>\n"],
    "YAML is not read": ["apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n"],
    "an error from Kubernetes": ['Error from server (Forbidden): pods is forbidden: User "x" cannot list'],
    "objects other than nodes and pods": [document({"kind": "Event", "involvedObject": {"kind": "Pod"}}).data],
    "nested too deeply": [NODES, '{"kind": "PodList", "apiVersion": "v1", "items": ' + "[" * 500_000],
    "node n1 has more than the limit of 65,536 cores": [document(node(cpu="1E")).data, PODS],
    "limit of 16,000,000 cores": [document(*(node(f"n{number}", "60k") for number in range(300))).data, PODS],
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_cannot_be_used_gets_its_cause_and_remedy(tmp_path, message):
    with pytest.raises(SourceError, match=message):
        from_files(tmp_path, *REFUSALS[message])


STATUS_OF_1_0_0 = '{"kind":"Status","apiVersion":"v1","reason":"NotFound","details":{"group":"metrics.k8s.io"}}'


def test_a_recording_of_1_0_0_still_says_why_it_has_no_metrics_and_is_recorded_again_as_a_log(tmp_path):
    warnings = ("efficiency is unknown, as the cluster has no metrics.k8s.io; install metrics-server",)
    assert from_files(tmp_path, NODES, PODS, STATUS_OF_1_0_0).warnings == warnings
    again = collector().scrub(read_saved([tmp_path], {"kubernetes": Kubernetes})["kubernetes"], None)
    assert not any(b'"Status"' in each.data for each in again)
    assert from_files(tmp_path, *(each.data for each in again)).warnings == warnings


def test_an_empty_cluster_is_valid(tmp_path):
    assert from_files(tmp_path, document().data).nodes == ()


def test_pods_saved_from_one_namespace_raise_a_warning(tmp_path):
    one = document(*(each for each in items(PODS) if each["metadata"]["namespace"] == "ml"))
    assert "pods of other namespaces may be missing" in from_files(tmp_path, NODES, one.data).warnings[-1]


def test_of_two_versions_of_a_pod_the_later_counts():
    old, new = (pod("p", container(cpu), metadata={"resourceVersion": n}) for cpu, n in (("2", "99"), ("1", "100")))
    assert [parse(node(), *pods).jobs[0].cores for pods in ((old, new), (new, old))] == [1, 1]


def test_other_schedulers_output_is_not_claimed():
    paths = [path for path in SAMPLES.rglob("*") if path.is_file() and RECORDING not in path.parents]
    documents = [Document(str(path), path.read_bytes()) for path in paths]
    assert [each.name for each in documents if Kubernetes.recognises(each) or Kubernetes.misfit(each)] == []


cpus = st.sampled_from([None, "1m", "0.0001", "333m", "1", "2500m", "7", "1E"])
names = st.sampled_from("abcdef")
nodes = st.builds(node, names, cpus.filter(lambda cpu: cpu not in (None, "1E")), st.sampled_from(["True", "False"]))
pods = st.builds(
    lambda name, main, init, on, sidecar: pod(
        name, container(main), on=on, initContainers=[container(init, "init", **(SIDECAR if sidecar else {}))]
    ),
    names,
    cpus,
    cpus,
    st.just("") | names,
    st.booleans(),
)
clusters = st.lists(pods | nodes | st.builds(metrics, names, main=st.sampled_from(["0", "1n", "2"])), max_size=20)


@seeded
@given(clusters, st.randoms(use_true_random=False))
def test_order_and_repetition_do_not_matter(members, dice):
    members = [node("z"), *members]
    assert parse(*dice.sample(members * 2, 2 * len(members))) == parse(*members)


@seeded
@given(nodes, st.lists(pods, max_size=12))
def test_runs_cover_the_node_once_and_name_every_pod_on_it(machine, members):
    snapshot = parse(machine, *members)
    (found,) = snapshot.nodes
    size = {"1m": 0.001, "0.0001": 0.001, "333m": 0.333, "1": 1, "2500m": 2.5, "7": 7}
    assert found.cores == size[machine["status"]["allocatable"]["cpu"]]
    named = {number for run in found.runs for number in (run.job, *run.sharers)} - {-1}
    assert named == {number for number, each in enumerate(snapshot.jobs) if each.nodes}


def places(value):
    """Every container in the value, with each of its keys."""
    keys = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def gives_a_storable_snapshot_or_one_line(documents):
    try:
        snapshot = collector().parse(documents, None)
    except SourceError as error:
        return "\n" not in str(error)
    collector().scrub(documents, lambda what, name: what)
    return msgspec.msgpack.decode(msgspec.msgpack.encode(snapshot), type=Snapshot) == snapshot


FEW = ("train", "gpu-a", "too-big", "crashloop", "cpu-a")
SMALL = document(
    *(each for text in TEXTS.values() for each in items(text) if each["metadata"]["name"] in FEW),
    metrics("crashloop", main="1"),
).data
odd = st.sampled_from(
    [None, True, -1, 2**70, 1e308, "", "9e99", "0", "\ud800", "x" * 2000, [], {}, [[]], [{}], {"a": 1}]
)
odd |= st.sampled_from(["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "2026-01-01T00:00:00"])


@seeded
@given(st.lists(st.tuples(st.integers(0, 10**6), odd), min_size=1, max_size=30))
def test_odd_values_anywhere_never_crash(changes):
    listing = json.loads(SMALL)
    spots = list(places(listing))
    for number, value in changes:
        holder, key = spots[number * 7919 % len(spots)]
        holder[key] = value
    assert gives_a_storable_snapshot_or_one_line([Document("fuzzed", json.dumps(listing).encode())])


@seeded
@given(st.integers(0, len(SMALL)), st.integers(0, 300), st.text('{}[]",:\\\n0e-', max_size=4))
def test_damage_anywhere_never_crashes(start, length, filler):
    damaged = SMALL[:start] + filler.encode() + SMALL[start + length :]
    assert gives_a_storable_snapshot_or_one_line([Document("damaged", damaged)])
