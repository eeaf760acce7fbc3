"""Records turned into arrays, a field at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_BATCH = 512
_MANY_FIELDS = 16
"""From here on, taking every field of a record is quicker than looking each one up."""


@dataclass(frozen=True)
class Labels:
    """A column of strings that repeat: each distinct one once, and for each row its index."""

    names: list[str]
    codes: Ints

    @staticmethod
    def of(values: Iterable[str]) -> "Labels":
        index: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, values), np.int64)
        return Labels(list(index), codes)

    def __getitem__(self, row: int) -> str:
        return self.names[int(self.codes[row])]

    def renamed(self, rename: Callable[[str], str]) -> "Labels":
        """Every name changed; names that become equal become one."""
        changed = Labels.of(map(rename, self.names))
        return Labels(changed.names, changed.codes[self.codes])

    def ordered(self, key: Callable[[str], str]) -> "Labels":
        """The same column with its names sorted, so that codes sort as names do."""
        order = sorted(range(len(self.names)), key=lambda code: key(self.names[code]))
        return Labels([self.names[code] for code in order], np.argsort(np.array(order, np.int64))[self.codes])

    def among(self, choices: Sequence[str]) -> Ints:
        """For each row, which of the choices it is."""
        return np.array([choices.index(name) for name in self.names], np.int64)[self.codes]

    def where(self, test: Callable[[str], object]) -> Flags:
        """Which rows have a name that passes the test."""
        return np.fromiter(map(bool, map(test, self.names)), bool, len(self.names))[self.codes]

    def total(self, values: Floats) -> Floats:
        """The sum of the values for each name. Unknown values add nothing."""
        return sum_by(self.codes, values, len(self.names))

    def tolist(self) -> list[str]:
        return list(map(self.names.__getitem__, self.codes.tolist()))


def numbers(records: Sequence[object], field: str) -> Floats:
    """A numeric field of every record, with NaN for None."""
    return np.fromiter(map(attrgetter(field), records), np.float64, len(records))


def many_numbers(records: Sequence[object], *fields: str) -> dict[str, Floats]:
    """`numbers` for several fields."""
    return many_columns(records, fields, ())[0]


def many_labels(records: Sequence[object], *fields: str) -> dict[str, Labels]:
    """`labels` for several fields."""
    return many_columns(records, (), fields)[1]


def many_columns(
    records: Sequence[object], numeric: Sequence[str], text: Sequence[str]
) -> tuple[dict[str, Floats], dict[str, Labels]]:
    """Return `numbers` and `labels` for several fields, in a third of the time that each on its own would take."""
    return _all_columns(records, numeric, text, ())[:2]


def _all_columns(
    records: Sequence[object], numeric: Sequence[str], text: Sequence[str], other: Sequence[str]
) -> tuple[dict[str, Floats], dict[str, Labels], dict[str, list[Any]]]:
    """Return `many_columns`, and the values of some other fields as lists."""
    floats = dict(zip(numeric, np.empty((len(numeric), len(records))), strict=True))
    ints = dict(zip(text, np.empty((len(text), len(records)), np.int64), strict=True))
    indexes: dict[str, defaultdict[str, int]] = {field: defaultdict(count().__next__) for field in text}
    lists: dict[str, list[Any]] = {field: [] for field in other}
    for some, values in _batches(records, (*numeric, *text, *other)):
        for field, column in floats.items():
            column[some] = np.fromiter(cells := _one_if_alike(values[field]), np.float64, len(cells))
        for field, codes in ints.items():
            cells = _one_if_alike(values[field])
            codes[some] = np.fromiter(map(indexes[field].__getitem__, cells), np.int64, len(cells))
        for field, so_far in lists.items():
            so_far += values[field]
    return floats, {field: Labels(list(indexes[field]), ints[field]) for field in text}, lists


def _batches(records: Sequence[Any], fields: Sequence[str]) -> Iterator[tuple[slice, dict[str, Sequence[Any]]]]:
    """Yield each field's values, for as few records as stay in the processor's cache."""
    for start in range(0, len(records), _BATCH):
        batch = records[some := slice(start, start + _BATCH)]
        if len(fields) < _MANY_FIELDS or not isinstance(batch[0], Struct):
            yield some, {field: tuple(map(attrgetter(field), batch)) for field in fields}
        else:
            every = zip(*map(structs.astuple, batch), strict=True)
            yield some, dict(zip(batch[0].__struct_fields__, every, strict=True))


def _one_if_alike(values: Sequence[Any]) -> Sequence[Any]:
    alike = values[0] == values[-1] == values[len(values) // 2] and values.count(values[0]) == len(values)
    return values[:1] if alike else values


def integers(records: Sequence[object], field: str) -> Ints:
    return np.fromiter(map(attrgetter(field), records), np.int64, len(records))


def flags(records: Sequence[object], field: str) -> Flags:
    return np.fromiter(map(attrgetter(field), records), bool, len(records))


def labels(records: Sequence[object], field: str) -> Labels:
    return Labels.of(map(attrgetter(field), records))


def codes(records: Sequence[object], field: str, choices: Sequence[str]) -> Ints:
    """For a field that is one of the choices, which one."""
    index = {choice: code for code, choice in enumerate(choices)}
    return np.fromiter(map(index.__getitem__, map(attrgetter(field), records)), np.int64, len(records))


def sum_by(keys: Ints, values: Floats, size: int) -> Floats:
    """The sum of the values for each key below `size`. Unknown values add nothing."""
    return np.bincount(keys, np.where(np.isnan(values), 0, values), size).astype(np.float64, copy=False)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """top / bottom, unknown where there is nothing to divide by."""
    result: Floats = np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)
    return result


def applied(function: Callable[[float], float], values: Floats) -> Floats:
    """Return the function of each known value, calling it once for each distinct one."""
    known_rows, result = np.isfinite(values), np.full(len(values), np.nan)
    distinct, index = np.unique(values[known_rows], return_inverse=True)
    result[known_rows] = np.fromiter(map(function, distinct.tolist()), np.float64)[index]
    return result


def known(value: float) -> float | None:
    """A cell of a column as a plain number, or None for NaN."""
    return None if np.isnan(value) else float(value)


def exact(cores: float) -> float:
    """A count of cores to the thousandth, as an int where it is whole, so that JSON says 8 and not 8.0."""
    cores = round(float(cores), 3)
    return int(cores) if cores.is_integer() else cores
