"""Records turned into arrays, a field at a time."""

import math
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
        return np.array([bool(test(name)) for name in self.names], bool)[self.codes]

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
    floats, ints = np.empty((len(numeric), len(records))), np.empty((len(text), len(records)), np.int64)
    indexes: list[defaultdict[str, int]] = [defaultdict(count().__next__) for _ in text]
    for some, values in _batches(records, (*numeric, *text)):
        for row, cells in zip(floats, values, strict=False):
            row[some] = np.fromiter(cells, np.float64, len(cells))
        for codes, cells, index in zip(ints, values[len(numeric) :], indexes, strict=True):
            codes[some] = np.fromiter(map(index.__getitem__, cells), np.int64, len(cells))
    found = (Labels(list(index), codes) for index, codes in zip(indexes, ints, strict=True))
    return dict(zip(numeric, floats, strict=True)), dict(zip(text, found, strict=True))


def _batches(records: Sequence[Any], fields: Sequence[str]) -> Iterator[tuple[slice, list[Sequence[Any]]]]:
    """Yield each field's values, or its only value, for as few records as stay in the processor's cache."""
    for start in range(0, len(records), _BATCH):
        batch = records[start : start + _BATCH]
        if len(fields) < _MANY_FIELDS or not isinstance(batch[0], Struct):
            values = [tuple(map(attrgetter(field), batch)) for field in fields]
        else:
            every = dict(zip(batch[0].__struct_fields__, zip(*map(structs.astuple, batch), strict=True), strict=True))
            values = [every[field] for field in fields]
        yield slice(start, start + _BATCH), [each[:1] if _all_alike(each) else each for each in values]


def _all_alike(values: Sequence[object]) -> bool:
    return values[0] == values[-1] == values[len(values) // 2] and values.count(values[0]) == len(values)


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
    distinct, index = np.unique(values, return_inverse=True)
    results = [function(value) if math.isfinite(value) else np.nan for value in distinct.tolist()]
    return np.array(results, np.float64)[index]


def known(value: float) -> float | None:
    """A cell of a column as a plain number, or None for NaN."""
    return None if np.isnan(value) else float(value)


def exact(cores: float) -> float:
    """A count of cores to the thousandth, as an int where it is whole, so that JSON says 8 and not 8.0."""
    cores = round(float(cores), 3)
    return int(cores) if cores.is_integer() else cores
