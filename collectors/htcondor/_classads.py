"""ClassAds as plain values and back, and what their expressions refer to."""

import json
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

import classad2
import msgspec

Values = dict[str, Any]
"""An ad's attributes by their names in lower case, as JSON has them."""

_WORD = re.compile(r"\w+")
_EXPRESSION = re.compile(rb'"/Expr\(((?:[^"\\]|\\.)*)\)/"')


def values_of(ad: Any) -> Values:
    """Return an ad's attributes."""
    try:
        text = ad.printJson()
    except UnicodeDecodeError as error:
        text = error.object.decode(errors="replace")
    return {name.lower(): value for name, value in json.loads(text, strict=False).items()}


def part_of(values: Values, names: Iterable[str]) -> bytes:
    """Return some of an ad's attributes and all that their expressions refer to, as JSON. Like parts are equal."""
    part: Values = {}
    todo = list(names)
    while todo:
        if (name := todo.pop()) in values and name not in part:
            value = part[name] = values[name]
            if isinstance(value, list | dict) or (isinstance(value, str) and value.startswith("/Expr(")):
                todo += words(str(value))
    return msgspec.json.encode(part, order="sorted")


def words(expression: str) -> list[str]:
    """Return all that could be an attribute's name in an expression, in lower case."""
    return _WORD.findall(expression.lower())


def ad_of(part: bytes) -> Any:
    """Return the ad that `part_of` has written. The library knows an expression only by its escaped slashes."""
    text = _EXPRESSION.sub(rb'"\\/Expr(\1)\\/"', part).decode()
    if text == "{}":
        return classad2.ClassAd()
    # The bindings of 24.0 fail at the end of the list.
    (ad,) = islice(classad2.parseAds(f"[{text}]", classad2.ParserType.JSON), 1)
    return ad


def external(ad: Any, expression: str) -> frozenset[str]:
    """Return the attributes of the other ad that an expression refers to, in lower case."""
    names = ad.externalRefs(classad2.ExprTree(expression))
    return frozenset(name.lower().removeprefix("target.").partition(".")[0] for name in names) - {"currenttime"}
