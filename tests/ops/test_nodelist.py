import gzip
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mosaic.errors import ConfigError
from mosaic.hosts import HostIndex, expand, fold, same_host
from mosaic.pipeline.nodelist import parse_node_list, read_node_list
from mosaic.units import format_duration, parse_duration, parse_size

TEXT = "cn01.example.org 8\ncn02.example.org 8\nbig 64\n"
MACHINES = {"cn01.example.org": 8, "cn02.example.org": 8, "big": 64}
FUZZ = settings(max_examples=200, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        gzip.compress(TEXT.encode()),
        "Welcome to Rocky Linux 9\nadmin@head1:~$ cat nodes.list\n" + TEXT + "admin@head1:~$ ",
        "[root@head1 ~]# cat nodes.list\n" + TEXT,
        "# ours\n\n" + TEXT.replace(" ", "\t").replace("\n", "  # note\n\n"),
        "Our machines\nHostname,CPU cores\n" + TEXT.replace(" ", ",").replace("\n", ",,\n") + "Total,80",
        '"big";"64"\n"cn[01-02].example.org";"8.0"',
        "cn02.example.org,cn01.example.org 8\nbig 64",
        "CN01 8\n" + TEXT + TEXT + "cn02 8\nBIG 64",
    ],
    ids=["windows", "utf-16", "gzip", "banner", "root", "comments", "csv", "range", "list", "twice"],
)
def test_the_list_may_be_saved_as_people_do(tmp_path, saved):
    (path := tmp_path / "list").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    assert read_node_list(path) == MACHINES


def test_namesakes_in_two_domains_are_two_machines():
    assert parse_node_list("n1.a.org 4\nn1.b.org 8", "list") == {"n1.a.org": 4, "n1.b.org": 8}


@pytest.mark.parametrize(
    ("line", "machines"),
    [
        ('"a1,a2",8', {"a1": 8, "a2": 8}),
        ("a[1,2],8", {"a1": 8, "a2": 8}),
        ("ant, bee 8", {"ant": 8, "bee": 8}),
        ("a1,1.5\nTotal,1.5", {"a1": 1.5}),
        ("a1 0.125", {"a1": 0.125}),
        ("a1 8.000", {"a1": 8}),
        ("10.0.0.1 8", {"10.0.0.1": 8}),
    ],
)
def test_what_can_be_read_in_only_one_way_is_read(line, machines):
    assert parse_node_list(line, "list") == machines


def test_very_many_hosts_may_share_a_short_name():
    """In quadratic time, this would take an hour."""
    assert len(parse_node_list("n1.site[1-100000].org 4", "list")) == 100_000


@FUZZ
@given(
    st.lists(st.sampled_from(["n1", "N1.", "n1.a", "N1.A.", "n1.a.org", "n1.b", "n2", "10.0.0.1", "10"]), min_size=1)
)
def test_the_index_finds_every_name_of_the_same_host_in_order(names):
    index = HostIndex((name, at) for at, name in enumerate(names[1:]))
    assert index.find(names[0]) == [at for at, name in enumerate(names[1:]) if same_host(name, names[0])]


def test_a_machine_may_be_called_like_a_heading():
    assert parse_node_list("node-cpu 4\nnode1-cpu2 8", "list") == {"node-cpu": 4, "node1-cpu2": 8}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cn01\ncn02 8", "line 1: 'cn01' is not a host and its cores"),
        ("cn01 eight\ncn02 8", "line 1: 'cn01 eight' is not a host and its cores"),
        ("big -4\ncn02 8", "line 1: 'big -4' is not a host and its cores"),
        ("cn01 8 16", "line 1: 'cn01 8 16' is not a host and its cores"),
        ("cn01 1,024", "line 1: 'cn01 1,024' is not a host and its cores"),
        ("cn01 about 8", "line 1: 'cn01 about 8' is not a host and its cores"),
        ("host,cores\nmy box,8\ncn02,8", "line 2: 'my box,8' is not a host and its cores"),
        ("cn01 1.024", "line 1: .*1.024 may be thousands or a fraction"),
        ('cn01,"1,024"', "line 1: .*1,024 may be thousands or two columns"),
        ("cn01,about 64", "line 1: .*'about' may be no host"),
        ('big,"approx. 64"', "line 1: .*'approx.' may be no host"),
        ("host,rack,cores\ncn01,r1,64", "line 2: .*more than two columns"),
        ("host;cores;rack\ncn01;64;r1", "line 2: .*more than two columns"),
        ("cn01,64,2", "line 1: .*more than two columns"),
        ("1\tcn01\t64", "line 1: .*more than two columns"),
        ("cores,host\n64,cn01", "line 2: .*columns are swapped"),
        ("64 cn[01,02]", "line 1: .*columns are swapped"),
        ("cn01 0", "line 1: a machine has more than 0"),
        ("cn01 70000", "line 1: a machine has more than 0 and at most 65,536 cores"),
        ("cn01 8\ncn01.example.org 16", "line 2: cn01.example.org is listed above with 8 cores"),
        ("cn01 8\ncn[02- 8", "line 2: unbalanced brackets"),
        ("cn01 8\ncn0", "line 2: 'cn0' is not a host and its cores"),
        ("cn01 8\n<b>\x1b 8", r"line 2: '<b>\\x1b' is not a host name"),
        ("cn[1-999999999] 8", "stands for over 200,000 names"),
        ("cn[1-1000] 60000", "lists over 16,000,000 cores"),
        ("What is this file?", "line 1: "),
    ],
)
def test_a_bad_line_is_named(text, message):
    with pytest.raises(ConfigError, match=message):
        parse_node_list(text, "list")


def test_all_bad_lines_are_named_at_once():
    with pytest.raises(ConfigError, match=r"(?s)line 2.*\nlist: line 4"):
        parse_node_list("a1 1\na2\na3 1\na4 x", "list")


@FUZZ
@given(st.lists(st.sampled_from([*'n1 0-,[]\n#."\t;é²\x00', "cn[1-3]", " 8\n", "99999"])).map("".join))
def test_any_text_gives_machines_or_printable_lines(text):
    try:
        outcome = "".join(name for name, cores in parse_node_list(text, "list").items() if cores > 0)
    except ConfigError as error:
        outcome = str(error).replace("\n", "")
    assert outcome.isprintable()


@FUZZ
@given(st.sets(st.text("ab019-", max_size=4).map("n".__add__), min_size=1, max_size=8))
def test_a_folded_host_list_expands_to_its_names(names):
    assert sorted(expand(fold(names))) == sorted(names)


@FUZZ
@given(st.lists(st.sampled_from([*"019.,:-+ smhdkgib٣", "9" * 25, "inf", "e9"])).map("".join))
def test_any_text_is_a_finite_duration_or_size_or_refused(text):
    with suppress(ValueError):
        assert format_duration(parse_duration(text))
    with suppress(ValueError):
        assert parse_size(text) >= 0
