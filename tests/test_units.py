import pytest

from mosaic import hosts, units


@pytest.mark.parametrize(
    ("text", "seconds"),
    [(300, 300), ("5m", 300), ("5 Min", 300), ("1h30m", 5400), ("1 hour, 30 minutes", 5400), ("1.5h", 5400),
     ("01:30:00", 5400), ("1-12:00:00", 129_600), ("2 days", 172_800)],
)  # fmt: skip
def test_durations_take_their_usual_spellings(text, seconds):
    assert units.parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "5:00", "-5m", "5 months", "1,5h", "nan", True])
def test_an_ambiguous_duration_is_refused(text):
    with pytest.raises(ValueError, match="not a duration"):
        units.parse_duration(text)


@pytest.mark.parametrize(("text", "size"), [(1024, 1024), ("512M", 512 << 20), ("2 GB", 2 << 30), ("1.5gib", 3 << 29)])
def test_sizes_take_their_usual_spellings(text, size):
    assert units.parse_size(text) == size


def test_figures_are_written_for_people():
    assert [units.format_duration(s) for s in (59.9, 60, 3600, 12_000, 90_000)] == [
        "59 s",
        "1 min",
        "1 h",
        "3 h 20 min",
        "1 d 1 h",
    ]
    assert [units.format_size(s) for s in (0, 1536, 1 << 30)] == ["0 B", "1.5 KiB", "1 GiB"]
    assert [units.format_percent(r) for r in (0, 0.125, None, float("nan"))] == ["0 %", "13 %", "unknown", "unknown"]
    assert units.printable("a\x1b[2Jb\n") == "a [2Jb "


@pytest.mark.parametrize(
    ("text", "names"),
    [("b04-[09-10]", "b04-09 b04-10"), ("nodeA,nodeB[001,003],nodeC", "nodeA nodeB001 nodeB003 nodeC"),
     ("x9,r[1-2]n[9-10]", "x9 r1n9 r1n10 r2n9 r2n10")],
)  # fmt: skip
def test_a_host_list_keeps_its_padding_and_order(text, names):
    assert hosts.expand(text) == names.split()


@pytest.mark.parametrize("text", ["n[1-", "n]", "n[3-1]", "n[a]", "n[1-999999999]", "n[1-999][1-999][1-999]"])
def test_a_broken_or_huge_host_list_is_refused(text):
    with pytest.raises(ValueError, match="host list"):
        hosts.expand(text)


def test_names_fold_where_they_can():
    assert hosts.fold(["cn02", "cn01", "cn03"]) == "cn[01-03]"
    assert hosts.fold(["x" + "9" * 5000]) == "x" + "9" * 5000


def test_a_short_name_is_its_full_name_but_domains_differ():
    assert hosts.same_host("CN1", "cn1.example.org.")
    assert not hosts.same_host("cn1.a.org", "cn1.b.org")
    assert not hosts.same_host("10", "10.0.0.1")
