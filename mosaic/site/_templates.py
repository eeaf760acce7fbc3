"""The templates of templates/html/."""

from contextlib import suppress
from functools import cache

from jinja2 import Environment, FileSystemBytecodeCache, FunctionLoader, StrictUndefined
from jinja2.bccache import Bucket

from mosaic import __version__, units
from mosaic.site import assets, palette
from mosaic.site._marks import MARKS
from mosaic.site.pictures import picture_names


class _Compiled(FileSystemBytecodeCache):
    """Compiled templates, in Jinja's private temporary folder. Compiling them is a sixth of a small render."""

    @classmethod
    def of_this_user(cls) -> "_Compiled | None":
        """Return None if there is no such folder, or if someone else has made it."""
        with suppress(OSError, RuntimeError):
            return cls(pattern=f"mosaic-{__version__}-%s")
        return None

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # a full temporary folder must not cost the site
            super().dump_bytecode(bucket)


@cache
def environment() -> Environment:
    """Return the templates, with escaping on and the filters that they share."""
    result = Environment(
        loader=FunctionLoader(lambda name: assets.read(f"html/{name}")),
        bytecode_cache=_Compiled.of_this_user(),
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
