"""Before 3.11.5, and so on Debian 12, Python matches `(?:...)*+` wrongly. `(?>...)*+` means the same, and is safe."""

import ast
import re

from tests.support.needs import ROOT


def faulty(pattern):
    """Whether a group that is not atomic is repeated possessively."""
    opened = []
    for token in re.findall(r"\\.|\[\^?(?:\\.|[^]])*\]|\((?:\?>)?|\)(?:(?:[*+?]|\{[\d,]+\})\+)?", pattern):
        if token[0] == "(":
            opened.append(token)
        elif token[0] == ")" and opened and opened.pop() == "(" and token != ")":
            return True
    return False


def test_no_pattern_meets_the_fault_in_possessive_groups():
    assert [faulty(each) for each in (r"(?:a(b)c)*+", r"(?>a(b)c)*+", r"(a[)]++)+")] == [True, False, False]
    texts = [
        (path.name, node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value)
        for folder in ("mosaic", "collectors")
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    ]
    assert [(name, text) for name, text in texts if faulty(text)] == []
