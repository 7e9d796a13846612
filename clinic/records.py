"""Frozen dataclasses to and from plain JSON or TOML data, checked against their annotations."""

import dataclasses
import math
import re
import types
import typing
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from pathlib import Path, PurePath
from typing import Any, Literal, TypeVar, cast

from clinic.errors import ClinicError, unknown_name
from clinic.files import StrPath, read_text

T = TypeVar("T")

MAX_TOML_BYTES = 4 * 2**20

_SCALARS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}
_hints = cache(typing.get_type_hints)


def to_plain(value: object, path: Callable[[PurePath], str] = str) -> Any:
    """Dataclasses, enums, paths and tuples as the dicts, text and lists that JSON holds."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Enum):
        return value.value
    if dataclasses.is_dataclass(value):
        return {f.name: to_plain(getattr(value, f.name), path) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {to_plain(key, path): to_plain(item, path) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item, path) for item in value]
    return path(value) if isinstance(value, PurePath) else value


def from_plain(kind: type[T], data: object, source: str, folder: Path = Path()) -> T:
    """Build `kind` from the data of `source`. Relative paths in it start from `folder`."""
    return cast(T, _Builder(source, folder).build(kind, data, ""))


def read_toml(path: StrPath) -> dict[str, Any]:
    """The tables of a TOML file, which is UTF-8 by definition."""
    import tomllib  # Slow to import, and many runs have no settings file.

    text = read_text(path, limit=MAX_TOML_BYTES, cure="Save it as UTF-8, as TOML requires.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ClinicError(f"{path}: nested too deeply to be read. Flatten it.") from None
    except ValueError as error:
        raise ClinicError(f"{path}: not valid TOML: {error}. {_toml_cure(text, error)}") from None


def _toml_cure(text: str, error: ValueError) -> str:
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    if any(mark.isspace() and not mark.isascii() for mark in line):
        cure = "It has a no-break space, as text from Word or a web page may. Type a plain one."
    elif "\\" in line:
        cure = r"Put a Windows path or a pattern in single quotes: 'C:\study\adam'."
    else:
        cure = "Write key = value, with text in straight quotes, and give each key once."
    return f"The line reads {line[:80]!r}. {cure}" if line.strip() else cure


@dataclasses.dataclass
class _Builder:
    source: str
    folder: Path

    def build(self, kind: Any, data: object, key: str) -> object:
        if kind is Any or kind is object or (type(data) is kind and kind in (str, int)):
            return data
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin in (types.UnionType, typing.Union):
            return self._union(arguments, data, key)
        if origin is Literal:
            # A version is as naturally typed 1.3 as "1.3".
            typed = str(data) if type(data) is float else data
            return self._choice({choice: choice for choice in arguments}, typed, key)
        if origin in (tuple, list):
            return origin(self._items(origin, arguments, data, key))
        if origin in (dict, Mapping):
            return {
                self.build(arguments[0], name, key): self.build(arguments[1], item, f"{key}.{name}")
                for name, item in self._table(data, key).items()
            }
        if dataclasses.is_dataclass(kind):
            return self._record(kind, self._table(data, key), key)
        if issubclass(kind, Enum):
            return self._choice({member.value: member for member in kind}, data, key)
        if kind is Path:
            return self.folder / cast(str, self._scalar(str, data, key)).replace("\\", "/")
        return self._scalar(kind, data, key)

    def _scalar(self, kind: type, data: object, key: str) -> object:
        if kind is float and type(data) is int and abs(data) < 2**1000:
            return float(data)
        if type(data) is not kind or (isinstance(data, float) and not math.isfinite(data)):
            raise self._wrong(key, _SCALARS[kind], data)
        return data

    def _union(self, kinds: tuple[Any, ...], data: object, key: str) -> object:
        if type(data) in kinds and not isinstance(data, float):
            return data
        *others, last = (kind for kind in kinds if kind is not types.NoneType)
        for kind in others:
            try:
                return self.build(kind, data, key)
            except ClinicError:
                continue
        return self.build(last, data, key)

    def _choice(self, choices: dict[Any, object], data: object, key: str) -> object:
        for choice, value in choices.items():
            # People type adamig = 1.1 and fail_on = "Major".
            if str(choice).casefold() == str(data).casefold():
                return value
        raise unknown_name("choice", str(data), map(str, choices), self._place(key))

    def _items(self, origin: type, kinds: tuple[Any, ...], data: object, key: str) -> list[object]:
        open_ended = origin is list or kinds[-1] is Ellipsis
        if open_ended and isinstance(data, str):
            data = [data]
        if not isinstance(data, list | tuple):
            raise self._wrong(key, "a list", data)
        if not open_ended and len(data) != len(kinds):
            raise self._wrong(key, f"a list of {len(kinds)}", data)
        return [
            self.build(kinds[0 if open_ended else index], item, f"{key}[{index + 1}]")
            for index, item in enumerate(data)
        ]

    def _record(self, kind: Any, table: Mapping[str, object], key: str) -> object:
        hints = _hints(kind)
        fields = {field.name: field for field in dataclasses.fields(kind) if field.init}
        for name in table:
            if name not in fields:
                raise unknown_name("key", name, fields, self._place(key))
        for name, field in fields.items():
            if name not in table and field.default is field.default_factory is dataclasses.MISSING:
                raise ClinicError(f"{self._place(key)}: the key {name!r} is missing. Add it.")
        values = {name: self.build(hints[name], table[name], f"{key}.{name}") for name in table}
        try:
            return kind(**values)
        except ClinicError as error:
            raise ClinicError(f"{self._place(key)}: {error}") from None

    def _table(self, data: object, key: str) -> Mapping[str, object]:
        if not isinstance(data, Mapping):
            raise self._wrong(key, "a table of keys and values", data)
        return data

    def _place(self, key: str) -> str:
        return f"{self.source}, {key.lstrip('.')}" if key else self.source

    def _wrong(self, key: str, wanted: str, data: object) -> ClinicError:
        return ClinicError(f"{self._place(key)}: must be {wanted}, not {data!r:.60}.")
