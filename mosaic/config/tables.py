"""TOML tables turned into settings. msgspec stops at the first fault, so it is given one value at a time."""

import difflib
import math
import re
import reprlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, inspect, structs

from mosaic.collector import Source, registry
from mosaic.config.schema import MAY_BE_ZERO, Config
from mosaic.errors import ConfigError
from mosaic.units import Duration, Size, format_duration, parse_duration, parse_size

S = TypeVar("S", bound=Struct)

_LONGEST = 3660 * 86400
_TOML_WORDS = {"str": "text in quotes", "int": "a whole number", "float": "a number", "bool": "true or false"}
_TOML_WORDS |= {"array": "a list", "object": "a table"}
_BAD: Any = object()


class TableReader:
    """Reads on past every fault, and notes each in `problems` with its key."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems: list[str] = []
        self.tables: dict[str, Struct] = {}
        """Every table that could be read, by its key."""

    def read(self, cls: type[S], table: dict[str, Any], where: str = "", zero: bool = False) -> S | None:
        """The settings, with its default in the place of each bad value; None if they cannot do without one."""
        fields = {field.encode_name: field for field in structs.fields(cls)}
        given = self._known_keys(table, fields, where)
        values: dict[str, Any] = {}
        for key, field in fields.items():
            if key in given:
                value = self._value(field.type, given[key], where + key, zero or field.default == 0)
                if value is not _BAD:
                    values[field.name] = value
            elif field.required:
                self.problems.append(f"{where}{key}: is missing")
            elif isinstance(field.default, Path):
                values[field.name] = self.folder / field.default
        if any(field.required and field.name not in values for field in fields.values()):
            return None
        try:
            return cls(**values)
        except (ValueError, ConfigError) as error:
            self.problems.append(f"{where.rstrip('.')}: {error}")
            return None

    def _known_keys(self, table: dict[str, Any], fields: dict[str, Any], where: str) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for written, value in table.items():
            key = written.strip().lower().replace("-", "_")
            if key in given:
                self.problems.append(f"{where}{key}: is given twice; keep one")
            elif key in fields:
                given[key] = value
            elif where and key in Config.__struct_encode_fields__:
                self.problems.append(f"{where}{key}: is a top-level setting; move it above the first [table]")
            elif home := _home_of(key):
                self.problems.append(f"{where}{key}: belongs under {home}; move it there")
            else:
                self.problems.append(f"{where}{written[:80]}: is not a setting; {suggestion(key, fields)}")
        return given

    def _value(self, annotation: Any, value: Any, key: str, zero: bool) -> Any:
        kind = inspect.type_info(annotation)
        zero = zero or (isinstance(kind, inspect.Metadata) and kind.extra == MAY_BE_ZERO)
        kind = bare(kind)
        if isinstance(kind, inspect.StructType):
            return self._table(kind.cls, value, key, zero) or _BAD
        if isinstance(kind, inspect.CollectionType):
            value = value if isinstance(value, list) else [value]
            if isinstance(item := bare(kind.item_type), inspect.StructType):
                tables = {f"{key}[{n}]": each for n, each in enumerate(value, 1)}
                return tuple(filter(None, (self._table(item.cls, each, at, zero) for at, each in tables.items())))
        try:
            return self._plain(annotation, kind, value, zero)
        except ValueError as error:
            message = _in_toml_words(str(error)) if isinstance(error, msgspec.ValidationError) else error
            self.problems.append(f"{key}: {message}")
            return _BAD

    def _table(self, cls: type[Struct], table: Any, key: str, zero: bool) -> Struct | None:
        if not isinstance(table, dict):
            got = "an address" if "://" in str(table) else reprlib.repr(table)  # an address may hold a secret
            self.problems.append(f"{key}: expected a table of settings, got {got}")
            return None
        settings = self._source(table, key) if cls is Source else self.read(cls, table, f"{key}.", zero)
        if settings:
            self.tables[key] = settings
        return settings

    def _source(self, table: dict[str, Any], key: str) -> Source | None:
        written = next((name for name in table if name.lower() == "kind"), "kind")
        kind = str(table.get(written, "")).strip().lower()
        try:
            if kind not in registry.kinds():
                fault = f"there is no collector for {kind[:80]!r}" if kind else "is missing"
                raise ConfigError(f"{fault}; {suggestion(kind, registry.kinds())}")
            source = self.read(registry.collector_class(kind).Settings, {**table, written: kind}, f"{key}.")
        except ConfigError as error:
            self.problems.append(f"{key}.kind: {error}")
            return None
        return source and structs.replace(source, name=source.name.strip() or kind)

    def _plain(self, annotation: Any, kind: inspect.Type, value: Any, zero: bool) -> Any:
        if isinstance(kind, inspect.LiteralType):
            value = _choice(kind, value)
        elif isinstance(kind, inspect.CollectionType) and isinstance(item := bare(kind.item_type), inspect.LiteralType):
            value = [_choice(item, each) for each in value]
        result = msgspec.convert(value, annotation, strict=False, dec_hook=self._custom)
        if isinstance(result, float) and not math.isfinite(result):
            raise ValueError("must be a finite number")
        if isinstance(result, Duration) and not (result or zero):
            raise ValueError("must be longer than 0")
        if "\\x00" in repr(result):
            raise ValueError("holds a NUL character; take it out")
        return result

    def _custom(self, cls: type, value: Any) -> Any:
        if cls is Size:
            return parse_size(value)
        if cls is Duration:
            if (duration := parse_duration(value)) > _LONGEST:
                raise ValueError(f"must be at most {format_duration(_LONGEST)}")
            return duration
        if cls is not Path:
            raise NotImplementedError(f"a setting cannot be a {cls}")
        if not isinstance(value, str) or not value or len(value) > 1024:
            raise ValueError(f"expected a path in quotes, got {reprlib.repr(value)}")
        return _resolve(self.folder, value)


def _home_of(key: str) -> str | None:
    """The tables that have such a setting."""
    tables: dict[str, type[Struct]] = {"[[source]]": Source}
    for field in structs.fields(Config):
        if isinstance(kind := bare(inspect.type_info(field.type)), inspect.StructType):
            tables[f"[{field.encode_name}]"] = kind.cls
    if key not in Source.__struct_encode_fields__:
        for name in registry.kinds():
            with suppress(ConfigError):
                tables[f'a [[source]] with kind = "{name}"'] = registry.collector_class(name).Settings
    return " or ".join(name for name, cls in tables.items() if key in cls.__struct_encode_fields__) or None


def _choice(kind: inspect.LiteralType, value: object) -> object:
    choices = {str(choice).lower(): choice for choice in kind.values}
    if (written := str(value).lower()) not in choices:
        raise ValueError(f"{reprlib.repr(value)} is not a choice; {suggestion(written, choices)}")
    return choices[written]


def _resolve(folder: Path, written: str) -> Path:
    """A path as the config means it."""
    try:
        return folder / Path(written).expanduser()
    except RuntimeError:
        raise ValueError(f"{written!r} names the home of a user who does not exist") from None


def bare(kind: inspect.Type) -> inspect.Type:
    """A type without its description, and without `| None`, which TOML cannot say."""
    if isinstance(kind, inspect.Metadata):
        return bare(kind.type)
    if isinstance(kind, inspect.UnionType):
        others = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
        return bare(others[0]) if len(others) == 1 else kind
    return kind


def suggestion(word: str, choices: Iterable[str]) -> str:
    """What to write instead of a word that is not one of the choices."""
    choices = sorted(choices)
    close = difflib.get_close_matches(word[:80], choices, 1)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(choices)}"


def _in_toml_words(message: str) -> str:
    message = re.sub(r" - at `\$.*", "", message).replace(" | null", "")
    message = re.sub(r"`(\w+)`", lambda word: _TOML_WORDS.get(word[1], word[0]), message)
    return re.sub("^Expected", "expected", message)[:300]
