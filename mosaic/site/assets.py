"""The style sheet and the scripts that pages load.

The sources are ES modules, which a page opened from disk may not load, so they are joined into classic scripts.
Only `import { a, b } from "./x.js"` and `export` before a declaration are understood.
"""

import codecs
import hashlib
import posixpath
import re
from functools import cache
from importlib.resources import files

from mosaic.site import palette

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def read(path: str) -> str:
    """A file of templates/."""
    return files("mosaic_templates").joinpath(path).read_text(encoding="utf-8")


@cache
def assets(admin: bool) -> dict[str, bytes]:
    """By their paths in the site."""
    sheets = [_colour_properties(), *(read(f"css/{name}.css") for name in ("base", "wall", "details"))]
    texts = {"mosaic.css": "\n".join(sheets), "icon.svg": read("icon.svg"), "wall.js": _linked("js/wall/main.js")}
    if admin:
        texts["details.js"] = _linked("js/details/main.js")
    return {f"assets/{name}": codecs.BOM_UTF8 + text.encode() for name, text in texts.items()}


@cache
def version() -> str:
    """Changes with the code, so that browsers drop their copies and open pages reload."""
    return hashlib.sha256(b"".join(assets(admin=True).values())).hexdigest()[:10]


def _linked(entry: str) -> str:
    modules: dict[str, str] = {}

    def link(path: str) -> str:
        def imported(match: re.Match[str]) -> str:
            return f"const {match[1]} = {link(posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2])))};"

        name = re.sub(r"\W", "_", path)
        if name not in modules:
            source = _IMPORT.sub(imported, read(path))
            exports = ", ".join(match[2] for match in _EXPORT.finditer(source))
            body = _EXPORT.sub(r"\1", source)
            modules[name] = f"const {name} = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();\n"
        return name

    link(entry)
    return '"use strict";\n{\n' + "\n".join(modules.values()) + "}\n"


def _colour_properties() -> str:
    """The palette, for legends."""

    def gradient(colours: palette.Colours) -> str:
        return f"linear-gradient(90deg, {', '.join(map(palette.to_hex, colours[:: max(len(colours) // 10, 1)]))})"

    def rule(selector: str, properties: dict[str, str]) -> str:
        return selector + " {\n" + "".join(f"  --{name}: {value};\n" for name, value in properties.items()) + "}\n"

    common = {
        "background": palette.BACKGROUND,
        "text": palette.TEXT,
        "muted": palette.MUTED,
        "outline": palette.OUTLINE,
        "excused": palette.EXCUSED,
        "glidein-busy": palette.GLIDEIN_BUSY,
        **{f"scale-{name}": gradient(palette.ramp(stops)) for name, stops in palette.RAMPS.items()},
    }
    rules = [rule(":root", common)]
    for name in palette.PALETTES:
        named = dict(zip(palette.NAMED, map(palette.to_hex, palette.table(name)), strict=False))
        scales = {"scale": gradient(palette.scale(name)), "scale-old": gradient(palette.scale(name, 7200))}
        rules.append(rule(f'[data-palette="{name}"]', named | scales))
    rules += [rule(f'[data-shade="{name}"]', {"shade": f"var(--{name})"}) for name in (*palette.NAMED, "excused")]
    return "".join(rules)
