"""A program that reads one query from its input, and asks it through the Python bindings.

It prints the summary on one line, and then the ads.

The bindings hold the interpreter's lock while they wait, so only a process of its own can be timed out.
"""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import classad2
import htcondor2
import msgspec

from ._query import Query, ask


class Bindings:
    def collector_host(self) -> str:
        return str(htcondor2.param.get("COLLECTOR_HOST") or "")

    def slots(self, constraint: str, attributes: Sequence[str]) -> bytes:
        return _array(htcondor2.Collector().query(htcondor2.AdType.Startd, constraint, list(attributes)))

    def schedds(self, attributes: Sequence[str]) -> bytes:
        return _array(htcondor2.Collector().query(htcondor2.AdType.Schedd, "true", list(attributes)))

    def negotiators(self, attributes: Sequence[str]) -> bytes:
        return _array(htcondor2.Collector().query(htcondor2.AdType.Negotiator, "true", list(attributes)))

    def totals(self, schedd: str) -> bytes:
        return _array(_schedd(schedd).query(opts=htcondor2.QueryOpt.SummaryOnly))

    def jobs(self, schedd: str, constraint: str, attributes: Sequence[str], limit: int | None) -> bytes:
        ads = _schedd(schedd).query(constraint, list(attributes), limit=limit or -1)
        return _array(map(_with_requests, ads) if limit else ads)

    def history(self, schedd: str, constraint: str, attributes: Sequence[str], limit: int, stop: str) -> bytes:
        # Some versions refuse an expression that is given as a string.
        return _array(_schedd(schedd).history(constraint, list(attributes), limit, classad2.ExprTree(stop)))


@cache
def _schedd(name: str) -> Any:
    location = htcondor2.Collector().locate(htcondor2.DaemonType.Schedd, name)
    if location is None:
        raise LookupError("the collector does not know it")
    return htcondor2.Schedd(location)


def _with_requests(ad: Any) -> Any:
    """A waiting job has no slot to tell what its requests come to, and by default RequestMemory is an expression."""
    for name in ("RequestCpus", "RequestMemory", "RequestGPUs"):
        # Undefined and Error are of a subclass of int.
        if name in ad and type(value := ad.eval(name)) in (int, float):
            ad[name] = value
    return ad


def _array(ads: Iterable[Any]) -> bytes:
    return b"[\n" + b"\n,\n".join(map(_json, ads)) + b"\n]\n"


def _json(ad: Any) -> bytes:
    try:
        text: str = ad.printJson()
    except UnicodeDecodeError as error:
        return error.object
    return text.encode()


def main() -> None:
    query = msgspec.json.decode(sys.stdin.buffer.read(), type=Query)
    try:
        summary, ads = ask(Bindings(), query)
        sys.stdout.buffer.writelines((msgspec.json.encode(summary), b"\n", ads))
    except Exception as error:  # which class the bindings raise depends on their version
        sys.exit(str(error) or type(error).__name__)


if __name__ == "__main__":
    main()
