"""Values as SAS has them: numbers, text, 28 kinds of missing, and dates that count from 1960."""

import re
from datetime import date, datetime, timedelta
from enum import Enum, StrEnum


class VarType(StrEnum):
    NUM = "num"
    CHAR = "char"


class Kind(StrEnum):
    """What a number counts: days from 1960, seconds from 1960, or seconds from midnight."""

    DATE = "date"
    DATETIME = "datetime"
    TIME = "time"


class Special(Enum):
    """`._` and `.A` to `.Z`: missing numbers that differ from `.` and from each other."""

    UNDERSCORE = "_"
    A, B, C, D, E, F, G, H, I, J, K, L, M = tuple("ABCDEFGHIJKLM")  # noqa: E741
    N, O, P, Q, R, S, T, U, V, W, X, Y, Z = tuple("NOPQRSTUVWXYZ")  # noqa: E741

    def __str__(self) -> str:
        return f".{self.value}"


#: None is both `.` and blank text. A number is a finite float. Text is never empty and has no
#: trailing blank. A stray word in a numeric column of a text format stays a `str`, so that it
#: equals neither a number nor missing: test for `float` before doing arithmetic.
Value = float | str | Special | None

EPOCH = datetime(1960, 1, 1)

_FORMAT_KINDS = (
    (
        Kind.DATETIME,
        r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)"
        r"|([BE]|IS)8601D[NTXZ]|NLDATM[A-Z]*|EURDFDT",
    ),
    (Kind.TIME, r"TIME|TIMEAMPM|TOD|HHMM|MMSS|HOUR|([BE]|IS)8601(T[MXZ]|LZ)|NLTIM[A-Z]*"),
    (
        Kind.DATE,
        r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|([BE]|IS)8601DA|JULIAN"
        r"|WORDDAT[EX]|WEEKDAT[EX]|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)|MINGUO|NENGO",
    ),
)
_CLOCK = r"(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?"


def is_missing(value: object) -> bool:
    return value is None or isinstance(value, Special)


def text_value(text: str) -> str | None:
    """Trailing blanks mean nothing, and blank text is missing."""
    return text.rstrip(" ") or None


def sort_key(value: Value) -> tuple[int, float, str]:
    """SAS's order: `._`, `.`, `.A` to `.Z`, numbers, and then text."""
    if isinstance(value, float):
        return (3, value, "")
    if isinstance(value, str):
        return (4, 0, value)
    if value is None:
        return (1, 0, "")
    return (0 if value is Special.UNDERSCORE else 2, 0, str(value))


def round_away(number: float, places: int = 0) -> float:
    """Round as SAS does, ties away from zero. Binary error does not unmake a tie."""
    from decimal import ROUND_HALF_UP, Context, Decimal  # Slow to import.

    exact = Decimal(f"{number:.15g}")
    if exact.adjusted() + places >= 14:
        exact = Decimal(repr(number))
    step = Decimal(1).scaleb(-max(-400, min(places, 400)))
    return float(exact.quantize(step, ROUND_HALF_UP, Context(prec=800))) + 0.0


def kind_of_format(format_: str | None) -> Kind | None:
    """The kind of number that a SAS format such as `DATE9.` displays."""
    name = (format_ or "").upper().partition(".")[0].rstrip("0123456789")
    if not name:
        return None
    return next((kind for kind, names in _FORMAT_KINDS if re.fullmatch(names, name)), None)


def day_number(year: int, month: int, day: int) -> float | None:
    """Days from 1960, or None where the calendar has no such day."""
    try:
        return float(date(year, month, day).toordinal() - EPOCH.toordinal())
    except ValueError:
        return None


def parse_iso(text: str, kind: Kind) -> float | None:
    """A complete ISO 8601 value of this kind as a number, or None where it is not one."""
    if kind is Kind.TIME:
        clock = re.fullmatch(_CLOCK, text, re.ASCII)
        return None if clock is None else _seconds(*clock.groups())
    parts = re.fullmatch(rf"(\d{{4}})-(\d\d)-(\d\d)(?:[T ]{_CLOCK}Z?)?", text, re.ASCII)
    if parts is None:
        return None
    year, month, day, hours, minutes, seconds = parts.groups()
    days = day_number(int(year), int(month), int(day))
    if kind is Kind.DATE:
        return days if hours is None else None
    if days is None or int(hours or 0) > 24:
        return None
    return days * 86400 + _seconds(hours, minutes, seconds)


def _seconds(hours: str | None, minutes: str | None, seconds: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes or 0) * 60 + float(seconds or 0)


def show(value: Value, kind: Kind | None = None) -> str:
    """A value as text: dates in ISO 8601, numbers with every digit, missing as nothing."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if kind is not None and (iso := _iso(value, kind)):
        return iso
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def to_json(value: Value, kind: Kind | None = None) -> float | int | str | None:
    """A value for JSON: a number where it is a plain number, else as `show` gives it."""
    if isinstance(value, float) and kind is None:
        return int(value) if value.is_integer() and abs(value) < 1e16 else value
    return None if value is None else show(value, kind)


def _iso(number: float, kind: Kind) -> str | None:
    """None where ISO 8601 would hide part of the number."""
    try:
        if kind is Kind.DATE:
            return (EPOCH + timedelta(number)).date().isoformat() if number.is_integer() else None
        moment = EPOCH + timedelta(seconds=number)
    except OverflowError:
        return None
    if kind is Kind.TIME and not 0 <= number < 86400:
        return None
    text = moment.isoformat() if kind is Kind.DATETIME else moment.time().isoformat()
    return text.rstrip("0") if moment.microsecond else text
