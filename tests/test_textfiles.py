"""Bytes to text. It rests on `json.detect_encoding`, which Python does not document, so these pin it."""

import codecs

import pytest

from mosaic.textfiles import to_utf8

TEXT = "NodeName=nöde1 Reason=風扇\nCPUs=4\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_form_of_unicode_gives_the_same_text(encoding, mark, end):
    assert to_utf8((mark + TEXT.replace("\n", end)).encode(encoding)) == TEXT.encode()


def test_a_bad_byte_spoils_only_itself():
    assert to_utf8(b"caf\xe9 " + TEXT.encode()).decode() == "caf\ufffd " + TEXT
    assert to_utf8(codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le") + b"x").decode() == TEXT + "\ufffd"


def test_characters_and_line_ends_survive_the_edges_of_blocks():
    assert to_utf8("風\r\n".encode() * 100_000) == "風\n".encode() * 100_000


@pytest.mark.parametrize("data", [b"", b"1", b"[]", b"{}\n"])
def test_short_input_is_unchanged(data):
    assert to_utf8(data) == data
