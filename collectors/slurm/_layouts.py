"""Tables of jobs from scontrol's records.

A table has a column for each key that mosaic reads, and for each part of a `JobText`. Most records have the same keys
in the same order, and a pattern of that layout reads one several times as fast as `job_text` and `fields` do.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import asdict

from ._columns import ROWS, Table
from ._records import Cluster
from ._text import KEYS, fields, job_text, title
from ._values import BLANKS

_OF_IDS = frozenset(("JobId", "ArrayJobId", "ArrayTaskId", "HetJobId", "HetJobOffset", "SLUID"))
_OF_FIELDS = (KEYS - _OF_IDS) | {"SLUID"}
_WORTH_A_PATTERN = 50
"""So many records take about as long to read without one as it takes to compile."""
_MOST_PATTERNS = 4
_VALUE = "[!-~]*+"
_PLAIN_WORD = "[!-<>-~]++"
"""One without "=", such as a command's argument."""
_BLANK = "|".join(map(re.escape, BLANKS))
_AFTER_KEY = re.compile(r"=\S*")


def tables(records: Iterable[str], cluster: Cluster) -> Iterator[Table]:
    """Yield the jobs, in no order. Those that cannot be parted go into the cluster's faults."""
    # Records with as many words have few layouts.
    alike: dict[int, list[str]] = defaultdict(list)
    for record in records:
        (group := alike[record.count(" ")]).append(record)
        if len(group) == ROWS:
            yield from _tables(group, cluster)
            group.clear()
    for group in alike.values():
        yield from _tables(group, cluster)


def _tables(records: Sequence[str], cluster: Cluster) -> Iterator[Table]:
    for _ in range(_MOST_PATTERNS):
        if len(records) < _WORTH_A_PATTERN:
            break
        names, pattern = _pattern(_AFTER_KEY.sub("=", records[len(records) // 2]))
        matches = list(map(pattern.fullmatch, records))
        if found := [match.groups() for match in matches if match]:
            yield Table(dict(zip(names, zip(*found, strict=True), strict=True)), len(found))
        records = [record for record, match in zip(records, matches, strict=True) if not match]
    if rows := [row for record in records if (row := _row(record, cluster))]:
        yield Table({name: [row.get(name, "") for row in rows] for name in set().union(*rows)}, len(rows))


def _row(record: str, cluster: Cluster) -> dict[str, str] | None:
    """Return the cells of a record of any layout."""
    try:
        text = job_text(record, cluster.listing)
    except ValueError as error:
        cluster.faults[title(record)] = str(error)
        return None
    row = {key: value for key, value in fields(text.fields).items() if key in _OF_FIELDS}
    return row | {key: value for key, value in fields(text.ids).items() if key in _OF_IDS} | asdict(text)


@lru_cache(1 << 8)
def _pattern(layout: str) -> tuple[list[str], re.Pattern[str]]:
    """Return the names of the cells, and a pattern that gives those of `_row`, for a record without its values.

    It fits only records that leave no doubt: the name is one plain word, and one stretch names an owner.
    """
    ids, _, rest = layout.partition(" JobName=")
    rest = rest.partition(" GroupId=")[2].partition(" GroupId=")[0]
    id_keys, id_words = _words(ids, _OF_IDS)
    keys, words = _words(rest, _OF_FIELDS.difference(id_keys))
    owner = rf"UserId=(?!(?:{_BLANK})\()([\w.@-]{{1,256}})\(\d+\) GroupId={_VALUE}"
    pattern = rf"({id_words}) JobName=({_PLAIN_WORD})\s+({owner}{words})"
    return ["ids", *id_keys, "name", "fields", "user", *keys], re.compile(pattern)


def _words(layout: str, wanted: frozenset[str]) -> tuple[list[str], str]:
    """Return the wanted keys of words such as "Priority= Nice=", and a pattern that captures the first of each."""
    keys: list[str] = []

    def of_word(word: re.Match[str]) -> str:
        key, equals, _ = word[0].partition("=")
        if not equals:
            return _PLAIN_WORD
        if key not in wanted or key in keys:
            return f"{re.escape(key)}={_VALUE}"
        keys.append(key)
        return f"{re.escape(key)}=({_VALUE})"

    return keys, re.sub(r"\S+", of_word, layout)
