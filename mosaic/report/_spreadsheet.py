"""CSV that a spreadsheet opens without running anything in it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec import structs

from mosaic._ledger.usage import UsageReport
from mosaic.units import printable

# Also after a semicolon, where a spreadsheet that expects those would begin a cell.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Yield the lines of a table. None is an empty cell, and text that looks like a formula gets a quote before it."""
    writer = csv.writer(line := io.StringIO(), lineterminator="\n")
    for row in chain([header], rows):
        writer.writerow(_FORMULA.sub("'", printable(cell)) if isinstance(cell, str) else cell for cell in row)
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def usage_csv(report: UsageReport) -> str:
    """Return a report with a column for each field and outcome. The total is the last row."""
    rows = [structs.asdict(row) for row in (*report.rows, report.total)]
    period = {"since": report.since, "until": report.until, "covered": report.covered}
    flat = [{"name": row.pop("name"), "jobs": row.pop("jobs"), **row.pop("outcomes"), **row, **period} for row in rows]
    return "".join(csv_lines(list(flat[-1]), (row.values() for row in flat)))
