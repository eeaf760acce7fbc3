"""The values that a Python 2 settings file assigns, found without running it."""

import ast
import os
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

_DOCSTRING = re.compile(r"""^("{3}|'{3}).*?\1""", re.MULTILINE | re.DOTALL)
_STATEMENT = re.compile(r"^(?=[A-Za-z_])", re.MULTILINE)
_TEXT_OR_OLD_NUMBER = re.compile(r"""("[^"\n]*"|'[^'\n]*')|(?<![\w.])0([0-7]+)[lL]?\b|\b([0-9]+)[lL]\b""")
_LARGEST = 100_000
_UNREADABLE = (ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError, OverflowError)


class Assignments:
    """Knows literals, earlier names, `+`, `%s` and the functions of `os.path` that settings files use."""

    def __init__(self, text: str, path: Path) -> None:
        self.values: dict[str, Any] = {}
        self.unread: list[tuple[int, str]] = []
        """The number and the text of the first line of each statement that only running it would make clear."""
        self._file = str(path.absolute())
        self._steps = 0
        for number, statement in _statements(text):
            try:
                with warnings.catch_warnings(action="ignore"):
                    body = ast.parse(_TEXT_OR_OLD_NUMBER.sub(_as_python3, statement)).body
                for node in body:
                    self._do(node)
            except _UNREADABLE:
                self.unread.append((number, statement.partition("\n")[0].strip()[:60]))
                self.values.pop(statement.partition("=")[0].strip(), None)

    def _do(self, statement: ast.stmt) -> None:
        self._steps = 0
        match statement:
            case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
                pass
            case ast.Assign([ast.Subscript(ast.Name(name), key)], value):
                self.values[name] = {**self.values[name], self._value(key): self._value(value)}
            case ast.Assign(targets, value) if all(isinstance(target, ast.Name) for target in targets):
                self.values |= dict.fromkeys(map(ast.unparse, targets), self._value(value))
            case _:
                raise ValueError

    def _value(self, node: ast.expr | None) -> Any:
        value = self._evaluate(node)
        # Names that are built from each other can double in size with every line.
        self._steps += len(repr(value)) if isinstance(node, ast.Name) else 1
        if self._steps > _LARGEST:
            raise ValueError
        return value

    def _evaluate(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value):
                return value.decode() if isinstance(value, bytes) else value
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return -number
            case ast.Name(name):
                return self._file if name == "__file__" else self.values[name]
            case ast.Tuple(items) | ast.List(items) | ast.Set(items):
                return tuple(map(self._value, items))
            case ast.Dict(keys, values):
                return dict(zip(map(self._value, keys), map(self._value, values), strict=True))
            case ast.Subscript(whole, index):
                return self._value(whole)[self._value(index)]
            case ast.BinOp(left, ast.Add(), right):
                return self._value(left) + self._value(right)
            case ast.BinOp(ast.Constant(str(form)), ast.Mod(), right) if not re.search("%[^sd]", form):
                return form % self._value(right)
            case ast.Call(function, arguments, []):
                return self._functions()[ast.unparse(function)](*map(self._value, arguments))
        raise ValueError

    def _functions(self) -> dict[str, Callable[..., Any]]:
        """The old programs were started in the folder of their settings."""
        folder = Path(self._file).parent
        functions = {name: getattr(os.path, name) for name in ("basename", "dirname", "join", "normpath", "split")}
        functions |= dict.fromkeys(("abspath", "realpath"), lambda path: os.path.normpath(folder / path))
        return {"os.getcwd": lambda: str(folder), **{f"os.path.{name}": each for name, each in functions.items()}}


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each is parsed on its own, so that a `print "x"` costs no other."""
    number = 1
    for statement in _STATEMENT.split(_DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), text)):
        yield number, statement
        number += statement.count("\n")


def _as_python3(found: re.Match[str]) -> str:
    return found[1] or found[3] or f"0o{found[2]}"
