"""`notes.json`, as people and other releases leave it."""

import pytest

NOTES = '{"format": 1, "offline": {"n1": {"reason": "Lüfter", "by": "root", "time": 1800000000}}}'


@pytest.fixture
def file(site):
    site.configure(site.toy("a", "n1 4")).collect()
    return site.state / "notes.json"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_read(site, file, encoding):
    file.write_text(NOTES, encoding)
    assert "Lüfter" in site.run("node", "list").stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 2, "offline": [], "racks": {}}', "is from a newer mosaic"),
        (NOTES.replace("offline", "ofline"), "unknown field `ofline`"),
        (NOTES.replace("reason", "raeson"), "unknown field `raeson`"),
    ],
    ids=["newer", "top key", "inner key"],
)
def test_a_file_that_is_not_understood_is_named_with_its_cause_and_kept(site, file, text, cause):
    file.write_text(text)
    for command in (["render"], ["node", "offline", "n1", "--reason", "fan"]):
        message = site.run(*command, status=1).stderr
        assert (cause in message, "remove" in message, "damaged" in message) == (True, False, False)
    assert (file.read_text(), site.cores()["total"]) == (text, 4)
