"""The clauses of a Requirements expression, as the ClassAd library prints it."""

import re

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|&&|\|\||=\?=|[?(){}\[\]]""")


def clauses(expression: str) -> list[str]:
    """Return the parts that must all be true, without the brackets around each.

    >>> clauses('((Site == "a && b") && (X > 1 || Y)) && Z')
    ['Site == "a && b"', 'X > 1 || Y', 'Z']
    """
    found, todo = [], [expression]
    while todo:
        parts = _split(text := todo.pop().strip())
        if parts == [text]:
            found.append(text)
        else:
            todo += reversed(parts)
    return found


def _split(text: str) -> list[str]:
    """Split at the outermost `&&`, or else take off brackets that enclose it all."""
    depth, starts, first_closed = 0, [], 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("(", "{", "[")) - (token[0] in (")", "}", "]"))
        if depth == 0 and token[0] in ("||", "?"):
            return [text]
        if depth == 0 and token[0] == "&&":
            starts.append(token.start())
        if depth == 0 and not first_closed:
            first_closed = token.end()
    if starts:
        return [text[begin + 2 : end] for begin, end in zip([-2, *starts], [*starts, len(text)], strict=True)]
    return [text[1:-1]] if text.startswith("(") and first_closed == len(text) else [text]
