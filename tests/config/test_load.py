import gzip
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from PIL import Image

from mosaic.collector.registry import collector_classes
from mosaic.config import Badge, Config, load_config
from mosaic.config.findings import FindingSettings
from mosaic.config.load import config_from
from mosaic.config.servers import Server, parse_server
from mosaic.errors import ConfigError
from tests.config import reference

EXAMPLE = """\
title = "Bücher"
interval = "1h 30min"
palette = "contrast"
memcached = ["run/mc.sock", "cache:11212"]

[history]
frame_space = "1.5 GB"

[[source]]
kind = "htcondor"
files = ["slots.json", "/abs/jobs.json"]
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        (path := tmp_path / "mosaic.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    return load


@pytest.fixture
def problems(load, tmp_path):
    def problems(content):
        with pytest.raises(ConfigError) as caught:
            load(content)
        return [line.removeprefix(f"{tmp_path}/mosaic.toml").lstrip(": ") for line in str(caught.value).split("\n")]

    return problems


def test_values_take_their_types(load):
    config = load(EXAMPLE)
    assert (config.title, config.interval, config.history.frame_space) == ("Bücher", 5400, 3 << 29)
    assert (config.sources[0].name, type(config.sources[0])) == ("htcondor", collector_classes()["htcondor"].Settings)


def test_relative_paths_start_at_the_file(load, tmp_path):
    config = load(EXAMPLE)
    assert (config.out, config.state) == (tmp_path / "site", tmp_path / "state")
    assert config.sources[0].files == (tmp_path / "slots.json", Path("/abs/jobs.json"))
    assert config.memcached == (f"{tmp_path}/run/mc.sock", "cache:11212")


def test_a_lone_value_or_table_stands_for_a_list(load):
    config = load('strip_domains = "a.org"\n[source]\nkind = "htcondor"\nschedds = "ap1"')
    assert (config.strip_domains, config.sources[0].schedds) == (("a.org",), ("ap1",))


@pytest.mark.parametrize(
    "saved",
    [
        EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        gzip.compress(EXAMPLE.encode()),
        "Last login: Mon Jan  4\n[root@head ~]# cat mosaic.toml\n" + EXAMPLE,
        "$ MOSAIC_CONFIG=x cat mosaic.toml\n" + EXAMPLE,
        EXAMPLE.replace(" = ", "\t=\t").replace("\n", "  # why\n\n"),
        EXAMPLE.replace("title", "Title").replace("contrast", "CONTRAST").replace("htcondor", "HTCondor"),
        EXAMPLE.replace("frame_space", "frame-space").replace('"1h 30min"', "01:30:00"),
        "```toml\n" + EXAMPLE.replace(" = ", "\xa0=\xa0") + "```\n",
    ],
    ids=["windows", "utf-16", "gzip", "banner", "prompt", "tabs", "case", "spelling", "pasted"],
)
def test_the_file_may_be_saved_as_people_do(load, saved):
    assert load(saved) == load(EXAMPLE)


def test_every_problem_is_reported_at_once_with_its_key(problems):
    text = """
        titel = "x"
        interval = "soon"
        sysview_feed = "perhaps"
        palette = "clasic"
        [history]
        frame_space = "big"
        [[source]]
        kind = "condor"
        [[source]]
        kind = "htcondor"
        pol = "cm"
        queue_head = -1
        out = "site"
        [[source]]
        kind = "htcondor"
        [[source]]
        name = "nameless"
    """
    assert sorted(problems(text)) == [
        'history.frame_space: \'big\' is not a size; write it like "512M" or "2 GB"',
        'interval: \'soon\' is not a duration; write it like "90s", "5m", "1h 30m" or "01:30:00"',
        "palette: 'clasic' is not a choice; did you mean `classic`?",
        "source[1].kind: there is no collector for 'condor'; did you mean `htcondor`?",
        "source[2].out: is a top-level setting; move it above the first [table]",
        "source[2].pol: is not a setting; did you mean `pool`?",
        "source[2].queue_head: expected a whole number >= 0",
        "source[3].name: 'htcondor' is also the name of source[2]; give each source a `name` of its own",
        "source[4].kind: is missing; choose from htcondor, kubernetes, slurm",
        "sysview_feed: expected true or false, got text in quotes",
        "titel: is not a setting; did you mean `title`?",
    ]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("interval = 0", "interval: must be longer than 0"),
        ("interval = -5", "interval: -5 is not a duration"),
        ("interval = nan", "interval: nan is not a duration"),
        ("interval = true", "interval: True is not a duration"),
        ('interval = "999999 weeks"', "interval: must be at most"),
        ('[[source]]\nkind = "htcondor"\ntimeout = "0s"', "source[1].timeout: must be longer than 0"),
        ('[[source]]\nkind = "htcondor"\nname = "a\\u001b[2J"', "source[1].name: holds a control character"),
        ('[[sources]]\nkind = "htcondor"', "sources: is not a setting; did you mean `source`?"),
        ('source = "htcondor"', "source[1]: expected a table"),
        ('stale_after = "1h"\nunknown_after = "5m"', "unknown_after: must be at least `stale_after`"),
        ('rack = "(r"', "rack: is not a regular expression"),
        ('rack = "r[0-9]+"', "rack: needs a group"),
        ('[[badge]]\nletter = "A"', "badge[1]: matches nobody"),
        ('[[badge]]\nuser = "a*"', "badge[1]: has no mark"),
        ('[[badge]]\nuser = "a*"\nicon = "mosaic.toml"', "badge[1].icon: "),
        ('[[badge]]\nuser = "a*"\nicon = "none.png"', "badge[1].icon: "),
        ('[findings]\noff = ["staled"]', "findings.off: 'staled' is not a choice; did you mean `stalled`?"),
        ('memcached = "cache:port"', "memcached: 'cache:port' is not `host:port`"),
        ('state = "."', "out: lies within `state`"),
        ('state = "site/public/state"', "state: lies within the published site"),
        ('out = ""', "out: expected a path"),
        ('out = "a\\u0000"', "out: holds a NUL"),
        ('out = "~no-such-user/x"', "out: '~no-such-user/x' names the home of a user who does not exist"),
        ('metrics = "mosaic.txt"', "metrics: must end in .prom"),
        ('title = "a"\nTITLE = "b"', "title: is given twice"),
        ("interval = 5m", "is not valid TOML"),
        ('title "x"\nout = "y"', "is not valid TOML"),
        ('[[source]]\nkind = "htcon', "is not valid TOML"),
        ("title: x\nout: y\n", "is not valid TOML"),
    ],
)
def test_a_mistake_is_one_line(problems, text, start):
    (line,) = problems(text)
    assert line.startswith(start)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: "a = " + "[" * 100_000, "nested too deeply"),
        (lambda: "a." * 100_000 + "a = 1", "nested too deeply"),
        (lambda: "x = {" + "a." * 100_000 + "a = 1}", "nested too deeply"),
        (lambda: "a = " + "9" * 100_000, "not valid TOML"),
        (lambda: gzip.compress(bytes(20 << 20), 1), "larger than the limit"),
    ],
)
def test_a_file_past_the_limits_is_refused(problems, content, message):
    (line,) = problems(content())
    assert message in line


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"none\.toml cannot be read: No such file"):
        load_config(tmp_path / "none.toml")


def test_zero_is_allowed_where_it_has_a_meaning(load):
    config = load("forget_after = 0\n[findings]\ngrace = 0")
    assert (config.forget_after, config.findings.grace) == (0, 0)


def test_a_real_icon_is_taken(load, tmp_path):
    Image.new("RGB", (16, 16)).save(tmp_path / "a.png")
    assert load('[[badge]]\nuser = "a*"\nicon = "a.png"').badges == (Badge(user="a*", icon=tmp_path / "a.png"),)


@pytest.mark.parametrize(
    ("written", "server"),
    [
        ("cache", Server(("cache", 11211))),
        ("TLS://Cache.example.org:11212", Server(("cache.example.org", 11212), tls=True)),
        ("[::1]:1", Server(("::1", 1))),
        ("/run/mc", Server("/run/mc")),
        ("unix:/run/mc", Server("/run/mc")),
        ("unix:///run/mc", Server("/run/mc")),
    ],
)
def test_server_addresses(written, server):
    assert parse_server(written) == server


CLASSES = (Config, Badge, FindingSettings, *(each.Settings for each in collector_classes().values()))
KEYS = st.sampled_from(sorted({field.encode_name for cls in CLASSES for field in structs.fields(cls)}))
VALUES = st.recursive(
    st.text(max_size=6) | st.integers() | st.floats() | st.booleans() | st.dates() | st.times(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=3,
)
TABLES = st.dictionaries(KEYS, VALUES, max_size=4)
FUZZ = settings(max_examples=100, deadline=None, derandomize=True, database=None)


@FUZZ
@given(TABLES, TABLES, st.sampled_from(sorted(collector_classes())))
def test_any_table_gives_a_config_or_printable_lines(top, inner, kind):
    with suppress(ConfigError):
        assert isinstance(config_from(top, Path("/nowhere")), Config)
    with pytest.raises(ConfigError) as caught:
        config_from({"source": {**inner, "kind": kind}, "badge": inner, "findings": inner, "?": 1}, Path("/nowhere"))
    assert str(caught.value).replace("\n", "").isprintable()


def test_the_manual_lists_every_setting():
    assert reference.PAGE.read_text() == reference.page(), "run: python -m tests.config.reference"


def test_the_defaults_in_the_manual_are_the_defaults():
    rows = reference.page().partition("## Top level")[2].partition("\n## ")[0].splitlines()
    cells = [row.replace("`", "").split(" | ") for row in rows if row.startswith("| `")]
    table = tomllib.loads("\n".join(f"{key[2:]} = {default}" for key, _, default, *_ in cells if default))
    assert "forget_after" in table
    assert config_from(table, Path()) == Config()


@pytest.mark.parametrize(
    ("text", "home"),
    [
        ('sstat_prefix = "sudo"', 'a [[source]] with kind = "slurm"'),
        ('[[source]]\nkind = "slurm"\npool = "cm"', 'a [[source]] with kind = "htcondor"'),
        ('kind = "slurm"', "[[source]]"),
        ("low_cpu = 0.5", "[findings]"),
    ],
)
def test_a_setting_in_the_wrong_table_is_told_the_right_one(problems, text, home):
    (problem,) = problems(text)
    assert problem.endswith(f": belongs under {home}; move it there")


@pytest.mark.parametrize("between", ["", "[source]\n"])
def test_two_sources_in_one_table_are_told_how_each_begins(problems, between):
    (problem,) = problems(f'[source]\nkind = "slurm"\n{between}kind = "htcondor"\n')
    assert problem.endswith("with [[source]]")
