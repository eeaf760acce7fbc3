"""The rules and tools that collectors share."""

import json

import pytest

from mosaic.collector import Document, FetchLog, check_sizes, json_values, later, queue_heads
from mosaic.collector.registry import collector_classes
from mosaic.collector.saved import read_saved
from mosaic.errors import SourceError
from mosaic.hosts import full_names


class Counts(FetchLog, frozen=True, kw_only=True):
    idle: int | None = None


def test_a_fetch_log_is_read_once_and_kept_apart_from_the_output():
    first, second, output = Counts(idle=3), Counts(warnings=("a\nb",)), Document("fetch-log.json", b'{"idle": 9}')
    documents = [second.document("toy"), output, first.document("toy"), second.document("toy")]
    assert Counts.split(documents) == Counts.split(documents[::-1]) == ([first, second], [output])


def test_a_saved_fetch_log_goes_to_its_collector_even_when_reformatted(tmp_path):
    log = json.loads(FetchLog(warnings=("sstat: error: JobID|TotalCPU",)).document("kubernetes").data)
    (tmp_path / "any").write_text(json.dumps(log, indent=2, sort_keys=True), "utf-16")
    assert list(read_saved([tmp_path], collector_classes())) == ["kubernetes"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"mosaic_fetch_log": {"format": 2, "kind": "toy", "log": []}}', "has format 2, which needs another release"),
        (b'{"mosaic_fetch_log": {"format": 1, "kind": "toy", "log": {"idle": "x"}}}', "is cut off or damaged"),
        (b'{"mosaic_fetch_log": {"format": 1, "ki', "is cut off or damaged"),
    ],
)
def test_an_unusable_fetch_log_is_refused_by_name(data, message):
    with pytest.raises(SourceError, match=f"log.json {message}"):
        Counts.split([Document("log.json", data)])


def test_json_values_are_found_among_prompts():
    data = '[ada@héad ~]$ tool\n{"a": 1}{"a": 2}\n[ada@head ~]$ tool\n  {\n"a": 3}\n[ada@head ~]$ '.encode()
    assert list(json_values(Document("x", data), dict[str, int])) == [{"a": 1}, {"a": 2}, {"a": 3}]


@pytest.mark.parametrize(
    ("data", "message"),
    [(b'{"a": 1}\n{"a": ', "is cut off"), (b'{"a": 1,}', "is damaged"), (b'{"a":' + b"[" * 100_000, "is nested")],
)
def test_broken_json_is_refused_by_name(data, message):
    with pytest.raises(SourceError, match=f"x.json {message}"):
        list(json_values(Document("x.json", data), dict))


def test_a_long_queue_hides_no_held_job_and_no_other_queue():
    waiting = [("a", False)] * 5 + [("ab", False), ("a", True), ("b", False), ("b", False)]
    heads = queue_heads(waiting, 2, lambda job: job)
    assert heads == [("a", False), ("a", False), ("ab", False), ("a", True), ("b", False)]


@pytest.mark.parametrize(("one", "other"), [((2, "a"), (1, "b")), ((1, "b"), (1, "a"))])
def test_the_later_record_wins_in_either_order(one, other):
    assert later(one, other, lambda record: record[0]) == later(other, one, lambda record: record[0]) == one


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([("n1", 65_537, 0)], "node n1 has more than the limit of 65,536 cores"),
        ([("n1", 1, 1025)], "node n1 has more than the limit of 1,024 GPUs"),
        ([("n", 64_000, 0)] * 251, "limit of 16,000,000 cores"),
        ([("n", 1, 1000)] * 1001, "limit of 1,000,000 GPUs"),
    ],
)
def test_sizes_are_refused_just_past_a_limit(nodes, message):
    check_sizes([("n1", 65_536, 1024), *nodes[2:-1]])
    with pytest.raises(SourceError, match=message):
        check_sizes(nodes)


def test_a_short_name_takes_its_domain_only_where_one_is_possible():
    names = full_names(["a", "a.x.org", "b", "b.x.org", "b.y.org"])
    assert (names["a"], names["b"], names["b.y.org"]) == ("a.x.org", "b", "b.y.org")
