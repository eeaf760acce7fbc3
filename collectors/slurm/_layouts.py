"""Tables of scontrol's fields.

Most records have the same keys in the same order, and a pattern of that layout reads one in a third of the time.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress

from ._columns import Table
from ._text import KEYS, JobText, fields

_WORTH_A_PATTERN = 50
"""So many records take about as long to read without one as it takes to compile."""
_MOST_PATTERNS = 4
_VALUE = "[!-~]*+"
_PLAIN_WORD = "[!-<>-~]++"
"""One without "=", such as a command's argument."""
_AFTER_KEY = re.compile(r"=\S*")


def table(texts: Sequence[str]) -> Table:
    """Return the `fields` of each text as a row, whatever their layouts."""
    rows = list(map(fields, texts))
    return Table({key: [row.get(key, "") for row in rows] for key in KEYS & set().union(*rows)}, len(rows))


def tables(jobs: Sequence[JobText]) -> Iterator[tuple[Sequence[JobText], Table]]:
    """Yield the jobs in groups, each with the `table` of its fields."""
    for _ in range(_MOST_PATTERNS):
        if len(jobs) < _WORTH_A_PATTERN:
            break
        keys, pattern = _pattern(_AFTER_KEY.sub("=", jobs[len(jobs) // 2].fields))
        matches = [pattern.fullmatch(job.fields) for job in jobs]
        if rows := [match.groups() for match in matches if match]:
            yield list(compress(jobs, matches)), Table(dict(zip(keys, zip(*rows, strict=True), strict=True)), len(rows))
        jobs = [job for job, match in zip(jobs, matches, strict=True) if not match]
    if jobs:
        yield jobs, table([job.fields for job in jobs])


@lru_cache(1 << 8)
def _pattern(layout: str) -> tuple[list[str], re.Pattern[str]]:
    """Return the keys that mosaic reads in a layout such as "Priority= Nice=", and a pattern with a group for each."""
    keys: list[str] = []

    def of_word(word: re.Match[str]) -> str:
        key, equals, _ = word[0].partition("=")
        if not equals:
            return _PLAIN_WORD
        if key not in KEYS or key in keys:
            return f"{re.escape(key)}={_VALUE}"
        keys.append(key)
        return f"{re.escape(key)}=({_VALUE})"

    return keys, re.compile(re.sub(r"\S+", of_word, layout))
