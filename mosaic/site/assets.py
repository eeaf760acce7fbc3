"""The style sheet and the scripts that pages load.

The scripts are those of templates/bundles/, which `make bundles` builds from the ES modules of templates/js/.
"""

import codecs
import hashlib
from functools import cache
from importlib.resources import files

from mosaic.site import palette


def read(path: str) -> str:
    """A file of templates/."""
    return files("mosaic_templates").joinpath(path).read_text(encoding="utf-8")


@cache
def assets(admin: bool) -> dict[str, bytes]:
    """By their paths in the site."""
    sheets = (read(f"css/{name}.css") for name in ("base", "wall", "attention", "details", "free"))
    texts = {"mosaic.css": "\n".join((_colour_properties(), *sheets)), "icon.svg": read("icon.svg")}
    for name in ("wall.js", "free.js", "details.js") if admin else ("wall.js", "free.js"):
        texts[name] = read(f"bundles/{name}")
    return {f"assets/{name}": codecs.BOM_UTF8 + text.encode() for name, text in texts.items()}


@cache
def version() -> str:
    """Changes with the code, so that browsers drop their copies and open pages reload."""
    return hashlib.sha256(b"".join(assets(admin=True).values())).hexdigest()[:10]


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
        "failing": palette.FAILING,
        "finding": palette.FINDING,
        "far-idle": palette.FAR_IDLE,
        "slow-start": palette.SLOW_START,
        "glidein-busy": palette.GLIDEIN_BUSY,
        **{f"scale-{name}": gradient(palette.ramp(stops)) for name, stops in palette.RAMPS.items()},
    }
    rules = [rule(":root", common)]
    for name in palette.PALETTES:
        named = dict(zip(palette.NAMED, map(palette.to_hex, palette.table(name)), strict=False))
        scales = {"scale": gradient(palette.scale(name)), "scale-old": gradient(palette.scale(name, 7200))}
        scales["scale-far"] = gradient(palette.far_scale(name)[: palette.STEPS])
        scales["far-excused"] = palette.to_hex(palette.far_scale(name)[palette.STEPS + 10])
        rules.append(rule(f'[data-palette="{name}"]', named | scales))
    rules += [rule(f'[data-shade="{name}"]', {"shade": f"var(--{name})"}) for name in (*palette.NAMED, "excused")]
    return "".join(rules)
