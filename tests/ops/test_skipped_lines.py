"""A line that is passed over may be a mistyped setting, so a person is told of it. Cron is not."""

import os
import pty

import pytest

from mosaic.pipeline.nodelist import parse_node_list
from tests.support.cli import finish


@pytest.fixture
def untidy(site):
    site.configure(site.toy("a", "n1 4"), nodes="nodes.list")
    site.config.write_text("# ours\nweb-group www-data\n\noutput: /var/www/wall\n" + site.config.read_text())
    (site.folder / "nodes.list").write_text("cn01:64\nn1 4\n")
    return site


def assert_named(output):
    lines = [line for line in output.splitlines() if "was skipped" in line]
    expected = [
        ("mosaic.toml: line 2 ", "'web-group www-data'"),
        ("mosaic.toml: line 4 ", "'output: /var/www/wall'"),
        ("nodes.list: line 1 ", "'cn01:64'"),
    ]
    assert len(lines) == len(expected), output
    for line, (place, text) in zip(lines, expected, strict=True):
        assert place in line
        assert line.endswith(text)


def test_doctor_names_each_skipped_line(untidy):
    assert_named(untidy.run("doctor").stdout)


def test_a_terminal_is_told(untidy):
    screen, terminal = pty.openpty()
    finish(untidy.start("build", stderr=terminal))
    os.write(terminal, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(screen, 4096)
    for descriptor in (screen, terminal):
        os.close(descriptor)
    assert_named(shown.decode())


def test_cron_is_not_told_and_the_files_load(untidy):
    assert untidy.run("build").stderr == ""
    assert untidy.cores() == {"total": 4, "idle": 4}


def test_prompts_and_totals_are_named_but_headings_and_comments_are_not():
    told = []
    text = "Our machines\n# why\nhost,cores\nn1,4\nTotal,4\n[root@head ~]# exit"
    assert parse_node_list(text, "list", told.append) == {"n1": 4}
    assert [message.split()[2] for message in told] == ["1", "5", "6"]


def test_a_flood_of_skipped_lines_is_cut_short():
    told = []
    parse_node_list("n1 4\n" + "$\n" * 130, "list", told.append)
    assert (len(told), told[-1]) == (101, "list: 30 more lines skipped")
