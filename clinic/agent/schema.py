"""A validator for a declared subset of JSON Schema, draft 2020-12."""

import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from clinic.errors import unknown_name

Schema = Mapping[str, Any] | bool

MAX_DEPTH = 50


@dataclass(frozen=True)
class Violation:
    #: Such as `by[0]`; empty for the value as a whole.
    path: str
    message: str
    #: The valid choices, nearest first, where they are a closed set.
    options: tuple[Any, ...] = ()

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_count(value: Any) -> bool:
    return _TYPES["integer"](value) and value >= 0


def _is_names(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)


def _is_types(value: Any) -> bool:
    names = [value] if isinstance(value, str) else value
    return _is_names(names) and set(names) <= set(_TYPES)


def _is_pattern(value: Any) -> bool:
    try:
        return isinstance(re.compile(value).pattern, str)
    except (re.error, TypeError):
        return False


def _is_multiple(value: float, unit: float) -> bool:
    """Exact in decimal, where 0.0075 is a multiple of 0.0001."""
    return Fraction(str(value)) % Fraction(str(unit)) == 0


_TYPES: dict[str, Callable[[Any], bool]] = {
    "null": lambda value: value is None,
    "boolean": lambda value: isinstance(value, bool),
    "integer": lambda value: _is_number(value) and value % 1 == 0,
    "number": _is_number,
    "string": lambda value: isinstance(value, str),
    "array": lambda value: isinstance(value, list | tuple),
    "object": lambda value: isinstance(value, Mapping),
}

# Keyword: the type that it limits, the test of a value (or of its length), and the complaint.
_BOUNDS: dict[str, tuple[str, Callable[[Any, Any], bool], str]] = {
    "minimum": ("number", operator.ge, "must be at least {}"),
    "maximum": ("number", operator.le, "must be at most {}"),
    "exclusiveMinimum": ("number", operator.gt, "must be over {}"),
    "exclusiveMaximum": ("number", operator.lt, "must be under {}"),
    "multipleOf": ("number", _is_multiple, "must be a multiple of {}"),
    "minLength": ("string", operator.ge, "must have a length of at least {}"),
    "maxLength": ("string", operator.le, "must have a length of at most {}"),
    "minItems": ("array", operator.ge, "must have a length of at least {}"),
    "maxItems": ("array", operator.le, "must have a length of at most {}"),
}
_COMBINERS = ("allOf", "anyOf", "oneOf")
_ANNOTATIONS = ("$schema", "$comment", "title", "description", "default", "examples", "format")

#: The subset: each keyword, with a test of its own value.
KEYWORDS: dict[str, Callable[[Any], bool]] = {
    "type": _is_types,
    "enum": _TYPES["array"],
    "const": lambda value: True,
    "properties": _TYPES["object"],
    "required": _is_names,
    "uniqueItems": _TYPES["boolean"],
    "pattern": _is_pattern,
    **dict.fromkeys(("additionalProperties", "items", "not"), lambda value: True),
    **dict.fromkeys(_COMBINERS, _TYPES["array"]),
    **{name: _is_number if bound[0] == "number" else _is_count for name, bound in _BOUNDS.items()},
    "multipleOf": lambda value: _is_number(value) and value > 0,
    **dict.fromkeys(_ANNOTATIONS, lambda value: True),
}


def schema_problems(schema: object, path: str = "") -> Iterator[str]:
    """What keeps a schema from being enforced in full: a keyword is never ignored."""
    if isinstance(schema, bool):
        return
    place = f"{path}: " if path else ""
    if not isinstance(schema, Mapping):
        yield f"{place}a schema is an object, true or false, not {schema!r:.40}."
        return
    for keyword, value in schema.items():
        if keyword not in KEYWORDS:
            yield str(unknown_name("supported keyword", str(keyword), KEYWORDS, path))
        elif not KEYWORDS[keyword](value):
            yield f"{place}{value!r:.40} is not a valid value of {keyword}."
        elif keyword in ("additionalProperties", "items", "not"):
            yield from schema_problems(value, _inside(path, keyword))
        elif keyword == "properties" or keyword in _COMBINERS:
            for name, part in value.items() if keyword == "properties" else enumerate(value):
                yield from schema_problems(part, _inside(path, f"{keyword}.{name}"))


def plain_problem(value: object, depth: int = MAX_DEPTH) -> str | None:
    """Why a value cannot be stored as JSON and read back the same, if it cannot."""
    if value is None or isinstance(value, str | int):
        return None
    if isinstance(value, float):
        return None if math.isfinite(value) else f"{value} is not a JSON number"
    if depth == 0:
        return f"it is nested more than {MAX_DEPTH} deep"
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            return "the keys of a JSON object must be text"
        value = list(value.values())
    if not isinstance(value, list | tuple):
        return f"a {type(value).__name__} is not JSON"
    return next(filter(None, (plain_problem(item, depth - 1) for item in value)), None)


def violations(schema: Schema, value: Any, path: str = "") -> Iterator[Violation]:
    """Every way in which a JSON value breaks a schema that has no `schema_problems`."""
    if isinstance(schema, bool):
        if not schema:
            yield Violation(path, "is not allowed")
        return
    if "type" in schema and not any(_TYPES[name](value) for name in types_of(schema)):
        wanted = " or ".join(types_of(schema))
        yield Violation(path, f"must be of type {wanted}, not {type_of(value)}")
        return
    for check in (_choices, _bounds, _combined, _members, _items):
        yield from check(schema, value, path)


def is_valid(schema: Schema, value: object) -> bool:
    return next(violations(schema, value), None) is None


def types_of(schema: Schema) -> tuple[str, ...]:
    """The types that a schema names; none if it leaves the type open."""
    named = () if isinstance(schema, bool) else schema.get("type", ())
    return (named,) if isinstance(named, str) else tuple(named)


def type_of(value: object) -> str:
    return next((name for name, test in _TYPES.items() if test(value)), type(value).__name__)


def canonical(value: Any) -> str:
    """The same text for values that JSON holds equal: 1 and 1.0, but not 1 and true."""
    if isinstance(value, Mapping):
        members = (f"{json.dumps(key)}:{canonical(value[key])}" for key in sorted(value))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(canonical, value)) + "]"
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _inside(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _choices(schema: Mapping[str, Any], value: Any, path: str) -> Iterator[Violation]:
    if "const" in schema and canonical(value) != canonical(schema["const"]):
        yield Violation(path, f"must be {canonical(schema['const'])}", (schema["const"],))
    if "enum" in schema and canonical(value) not in map(canonical, schema["enum"]):
        if isinstance(value, str) and _is_names(schema["enum"]):
            error = unknown_name("choice", value[:80], schema["enum"])
            yield Violation(path, str(error).removesuffix("."), error.options)
        else:
            yield Violation(path, "is not one of the choices", tuple(schema["enum"]))


def _bounds(schema: Mapping[str, Any], value: Any, path: str) -> Iterator[Violation]:
    for keyword, (kind, holds, complaint) in _BOUNDS.items():
        if keyword in schema and _TYPES[kind](value):
            measure = value if kind == "number" else len(value)
            if not holds(measure, schema[keyword]):
                yield Violation(path, complaint.format(schema[keyword]))
    if "pattern" in schema and isinstance(value, str) and not re.search(schema["pattern"], value):
        yield Violation(path, f"must match {schema['pattern']}")


def _combined(schema: Mapping[str, Any], value: Any, path: str) -> Iterator[Violation]:
    for part in schema.get("allOf", ()):
        yield from violations(part, value, path)
    if "anyOf" in schema and not any(is_valid(part, value) for part in schema["anyOf"]):
        yield Violation(path, "fits none of the allowed forms")
    if "oneOf" in schema and sum(is_valid(part, value) for part in schema["oneOf"]) != 1:
        yield Violation(path, "must fit exactly one of the allowed forms")
    if "not" in schema and is_valid(schema["not"], value):
        yield Violation(path, "has a form that is not allowed")


def _members(schema: Mapping[str, Any], value: Any, path: str) -> Iterator[Violation]:
    if not isinstance(value, Mapping):
        return
    known, others = schema.get("properties", {}), schema.get("additionalProperties", True)
    for name, member in value.items():
        if name in known or others is not False:
            yield from violations(known.get(name, others), member, _inside(path, name))
        else:
            error = unknown_name("key", name[:80], known)
            yield Violation(path, str(error).removesuffix("."), error.options)
    for name in schema.get("required", ()):
        if name not in value:
            part = known.get(name)
            choices = part.get("enum", ()) if isinstance(part, Mapping) else ()
            yield Violation(_inside(path, name), "is required", tuple(choices))


def _items(schema: Mapping[str, Any], value: Any, path: str) -> Iterator[Violation]:
    if not isinstance(value, list | tuple):
        return
    if schema.get("uniqueItems") and len(set(map(canonical, value))) < len(value):
        yield Violation(path, "must not hold an item twice")
    if "items" in schema:
        for index, item in enumerate(value):
            yield from violations(schema["items"], item, f"{path}[{index}]")
