"""Writes the tables of docs/configuration.md from the settings' descriptions: python -m tests.config.reference"""

import json
from pathlib import Path

from msgspec import inspect, structs

from mosaic.collector import Source
from mosaic.collector.registry import collector_classes
from mosaic.config import Config
from mosaic.config.tables import bare
from mosaic.units import Duration, Size, format_limit, format_size
from tests.support.needs import ROOT

PAGE = ROOT / "docs/configuration.md"
MARK = "<!-- The rest of this page is written by `python -m tests.config.reference`. -->\n"
WORDS = {str: "text", int: "whole number", float: "number", bool: "true or false"}


def page():
    sections = [*_section("Top level", Config, "")]
    for kind, collector in collector_classes().items():
        if collector.__module__.startswith("mosaic_collectors."):
            title = f'`[[source]]` with `kind = "{kind}"`'
            sections += _section(title, collector.Settings, "source.", Source.__struct_fields__)
    return PAGE.read_text().partition(MARK)[0] + MARK + "".join(sections)


def _section(title, cls, prefix, inherited=()):
    rows, tables = [], []
    for field in structs.fields(cls):
        kind = inspect.type_info(field.type)
        many = isinstance(bare(kind), inspect.CollectionType)
        inner = bare(bare(kind).item_type) if many else bare(kind)
        key = prefix + field.encode_name
        if isinstance(inner, inspect.StructType):
            tables += _section(f"`[[{key}]]`" if many else f"`[{key}]`", inner.cls, f"{key}.")
        elif field.name not in inherited:
            cells = f"`{field.encode_name}`", _type(kind), _default(field), kind.extra_json_schema["description"]
            rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n")
    return [f"\n## {title}\n\n| Setting | Value | Default | Meaning |\n|---|---|---|---|\n", *rows, *tables]


def _type(kind):
    match kind := bare(kind):
        case inspect.CollectionType():
            return f"list: {_type(kind.item_type)}"
        case inspect.DictType():
            return f"table: {_type(kind.value_type)}"
        case inspect.LiteralType():
            return ", ".join(f"`{value}`" for value in kind.values)
        case inspect.CustomType():
            return kind.cls.__name__.lower()
    return next(word for cls, word in WORDS.items() if isinstance(kind, type(inspect.type_info(cls))))


def _default(field):
    value = field.default
    if field.required:
        return "required"
    if callable(field.default_factory) or value in (None, "", ()):
        return ""
    if isinstance(value, Duration | Size):
        value = format_limit(value) if isinstance(value, Duration) else format_size(value)
    return f"`{json.dumps(str(value) if isinstance(value, Path) else value)}`"


if __name__ == "__main__":
    PAGE.write_text(page())
