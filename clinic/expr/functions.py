"""What each operator and function does to single values, and the types that it takes and gives."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Any

from clinic.datasets.values import (
    EPOCH,
    Kind,
    Value,
    is_missing,
    parse_iso,
    round_away,
    show,
    text_value,
)


class Type(StrEnum):
    """Each is worded to stand in an error message."""

    NUMBER = "a number"
    DATE = "a date"
    DATETIME = "a datetime"
    TIME = "a time"
    TEXT = "text"
    TRUTH = "a condition"
    #: A missing value, or a column that has no value to tell its type by.
    ANY = "any value"


TYPE_OF_KIND = {Kind.DATE: Type.DATE, Kind.DATETIME: Type.DATETIME, Kind.TIME: Type.TIME}
KIND_OF_TYPE = {type_: kind for kind, type_ in TYPE_OF_KIND.items()}


@dataclass(frozen=True)
class Function:
    apply: Callable[..., Value | bool]
    #: The type of each argument. Where there may be more arguments, the last type repeats.
    takes: tuple[Type, ...]
    #: None: the type that the arguments share.
    gives: Type | None
    optional: int = 0
    repeats: bool = False


def _numeric(function: Callable[..., float]) -> Callable[..., Value]:
    """Missing in, or no finite result, gives missing out, as in SAS."""

    def apply(*values: Value) -> Value:
        for value in values:
            if not isinstance(value, float):
                return None
        try:
            result = float(function(*values))
        except (ArithmeticError, ValueError):
            return None
        return result + 0.0 if math.isfinite(result) else None

    return apply


def _of_present(function: Callable[[list[float]], float]) -> Callable[..., Value]:
    """SAS's MIN, MAX and SUM leave missing values out."""
    whole = _numeric(lambda *numbers: function(list(numbers)))

    def apply(*values: Value) -> Value:
        numbers = [value for value in values if isinstance(value, float)]
        return whole(*numbers) if numbers else None

    return apply


def _ordered(test: Callable[[Any, Any], bool]) -> Callable[[Value, Value], bool]:
    """Unlike SAS, a missing value is not less than a number: it is in no order at all."""
    return lambda a, b: not is_missing(a) and type(a) is type(b) and test(a, b)


def _textual(function: Callable[[str], str]) -> Callable[[Value], Value]:
    return lambda value: text_value(function(show(value)))


def _searching(test: Callable[[str, str], bool]) -> Callable[[Value, Value], bool]:
    return lambda text, part: isinstance(text, str) and isinstance(part, str) and test(text, part)


def _substr(text: Value, start: Value, length: Value = math.inf) -> Value:
    if not isinstance(start, float) or not isinstance(length, float) or start < 1 or length < 0:
        return None
    rest = show(text)[int(start) - 1 :]
    return text_value(rest[: int(min(length, len(rest)))])


def _part_of_date(part: str) -> Function:
    apply = _numeric(lambda days: getattr(EPOCH + timedelta(days), part))
    return Function(apply, (Type.DATE,), Type.NUMBER)


def _of_numbers(function: Callable[..., float], n: int = 1, optional: int = 0) -> Function:
    return Function(_numeric(function), (Type.NUMBER,) * n, Type.NUMBER, optional)


def _round(number: float, unit: float = 1.0) -> float:
    """To the nearest multiple of `unit`, as SAS's ROUND."""
    return float(f"{round_away(number / unit) * unit:.15g}")


COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": _ordered(operator.lt),
    "<=": _ordered(operator.le),
    ">": _ordered(operator.gt),
    ">=": _ordered(operator.ge),
}

OPERATORS = {
    "+": _of_numbers(operator.add, 2),
    "-": _of_numbers(operator.sub, 2),
    "*": _of_numbers(operator.mul, 2),
    "/": _of_numbers(operator.truediv, 2),
    "**": _of_numbers(math.pow, 2),
    "not": Function(operator.not_, (Type.TRUTH,), Type.TRUTH),
    "and": Function(lambda *tests: all(tests), (Type.TRUTH,), Type.TRUTH, repeats=True),
    "or": Function(lambda *tests: any(tests), (Type.TRUTH,), Type.TRUTH, repeats=True),
}

_TWO_TEXTS = (Type.TEXT, Type.TEXT)

FUNCTIONS = {
    "missing": Function(is_missing, (Type.ANY,), Type.TRUTH),
    "coalesce": Function(
        lambda *values: next((value for value in values if not is_missing(value)), None),
        (Type.ANY,),
        None,
        repeats=True,
    ),
    "abs": _of_numbers(abs),
    "ceil": _of_numbers(math.ceil),
    "exp": _of_numbers(math.exp),
    "floor": _of_numbers(math.floor),
    "int": _of_numbers(math.trunc),
    "log": _of_numbers(math.log),
    "mod": _of_numbers(math.fmod, 2),
    "round": _of_numbers(_round, 2, optional=1),
    "sqrt": _of_numbers(math.sqrt),
    "min": Function(_of_present(min), (Type.NUMBER,) * 2, None, repeats=True),
    "max": Function(_of_present(max), (Type.NUMBER,) * 2, None, repeats=True),
    "sum": Function(_of_present(math.fsum), (Type.NUMBER,) * 2, Type.NUMBER, repeats=True),
    "upcase": Function(_textual(str.upper), (Type.TEXT,), Type.TEXT),
    "lowcase": Function(_textual(str.lower), (Type.TEXT,), Type.TEXT),
    "strip": Function(_textual(str.strip), (Type.TEXT,), Type.TEXT),
    "length": Function(lambda text: float(len(show(text))), (Type.TEXT,), Type.NUMBER),
    "substr": Function(_substr, (Type.TEXT, Type.NUMBER, Type.NUMBER), Type.TEXT, optional=1),
    "cats": Function(
        lambda *values: "".join(show(value).strip() for value in values) or None,
        (Type.ANY,),
        Type.TEXT,
        repeats=True,
    ),
    "contains": Function(_searching(operator.contains), _TWO_TEXTS, Type.TRUTH),
    "startswith": Function(_searching(str.startswith), _TWO_TEXTS, Type.TRUTH),
    "endswith": Function(_searching(str.endswith), _TWO_TEXTS, Type.TRUTH),
    "year": _part_of_date("year"),
    "month": _part_of_date("month"),
    "day": _part_of_date("day"),
    "datepart": Function(_numeric(lambda s: s // 86400), (Type.DATETIME,), Type.DATE),
    "timepart": Function(_numeric(lambda s: s % 86400), (Type.DATETIME,), Type.TIME),
    "date": Function(lambda text: parse_iso(show(text)[:10], Kind.DATE), (Type.TEXT,), Type.DATE),
}
