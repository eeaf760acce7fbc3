"""The templates of templates/html/."""

from functools import cache

from jinja2 import Environment, FunctionLoader, StrictUndefined

from mosaic import units
from mosaic.site import assets, palette
from mosaic.site._marks import MARKS
from mosaic.site.pictures import picture_names


@cache
def environment() -> Environment:
    """Return the templates, with escaping on and the filters that they share."""
    result = Environment(
        loader=FunctionLoader(lambda name: assets.read(f"html/{name}")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    result.globals.update(code=assets.version(), palette=palette, node_marks=MARKS, picture_names=picture_names)
    result.filters.update(
        number=units.format_number,
        percent=units.format_percent,
        of=units.format_count,
        iso=units.format_time,
        local=units.format_local_time,
    )
    return result
