"""Numbers, dates and times as SAS, R and Excel spell them in text."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from clinic.datasets.values import Kind, day_number

# Not from `calendar`, whose names follow the locale.
_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE", "JULY"),
    *("AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
)
_MONTH_NUMBERS = {word: n for n, name in enumerate(_MONTHS, 1) for word in (name, name[:3])}
_MONTH_NUMBERS["SEPT"] = 9  # As British Windows has it.
_CLOCK = r"(?P<h>\d{1,2}):(?P<mi>[0-5]\d)(?::(?P<s>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[AP]M)?"
_UTC = r"(?:Z|UTC|\+00:?(?:00)?)?"
_DAYS = (
    r"(?P<y>\d{4})(?P<mark>[-/.])(?P<m>\d\d?)(?P=mark)(?P<d>\d\d?)",
    r"(?P<d>\d\d?)[- ]?(?P<m>[A-Z]{3,9})[- ]?(?P<y>\d{4}|\d\d)",
    r"(?P<m>[A-Z]{3,9}) (?P<d>\d\d?), (?P<y>\d{4})",
    r"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<y>\d{4}|\d\d)",
    r"(?P<y>19\d\d|20\d\d)(?P<m>\d\d)(?P<d>\d\d)",
)
_ISO_DAY = re.compile(r"([0-9]{4})-(0[1-9]|1[0-2])-([0-9]{2})").fullmatch


class NumberSpelling:
    """Numbers with one decimal mark, and perhaps the other mark, or a space, between thousands."""

    def __init__(self, decimal: str) -> None:
        self.decimal = decimal
        point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
        whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} \xa0\u202f]\d{{3}})+"
        self.matches = re.compile(
            rf"[-+\u2212]?(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?", re.ASCII
        ).fullmatch
        dropped = dict.fromkeys(f"{group[-1]} \xa0\u202f")
        self._plain = str.maketrans({**dropped, decimal: ".", "\u2212": "-"})

    def parse_all(self, texts: Sequence[str]) -> list[float | None]:
        """What `parse` gives for each. Most columns are plain enough for `float` alone."""
        if self.decimal == "." and re.fullmatch(r"[-0-9.]*", "".join(texts)):
            with suppress(ValueError):
                numbers = [None if text in "." else float(text) + 0.0 for text in texts]
                if max(map(abs, filter(None, numbers)), default=0) < 2**53:
                    return numbers
        return list(map(self.parse, texts))

    def parse(self, text: str) -> float | None:
        """None where the text is no number, or a whole number that a double cannot hold."""
        if not self.matches(text):
            return None
        plain = text.translate(self._plain)
        number = float(plain) + 0.0
        if abs(number) < 2**53:
            return number
        digits = plain.lstrip("+-")
        whole = digits.isdigit() and len(digits) < 400
        return (
            number if math.isfinite(number) and not (whole and int(digits) != abs(number)) else None
        )


@dataclass(frozen=True)
class Moment:
    """A date or datetime as it is written, before the order of its day and month is known."""

    year: str
    #: Day then month, unless `either_order`.
    first: int
    second: int
    either_order: bool
    seconds: float | None

    def number(self, kind: Kind, month_first: bool) -> float | None:
        swap = self.either_order and month_first
        day, month = (self.second, self.first) if swap else (self.first, self.second)
        days = day_number(int(self.year), month, day) if len(self.year) == 4 else None
        if days is None or kind is Kind.DATE:
            return None if self.seconds else days
        return days * 86400 + (self.seconds or 0)


def parse_moment(text: str) -> Moment | None:
    if not 6 <= len(text) <= 45 or text.isalpha():
        return None
    if iso := _ISO_DAY(text):  # The commonest by far.
        return Moment(iso[1], int(iso[3]), int(iso[2]), False, None)
    for day in _DAYS:
        if match := re.fullmatch(f"{day}(?:[T :]{_CLOCK}{_UTC})?", text.upper(), re.ASCII):
            parts = match.groupdict()
            seconds = _seconds(match) if parts["h"] else None
            if parts["h"] and (seconds is None or seconds > 86400):
                return None
            if "a" in parts:
                return Moment(parts["y"], int(parts["a"]), int(parts["b"]), True, seconds)
            month = int(parts["m"]) if parts["m"].isdigit() else _MONTH_NUMBERS.get(parts["m"])
            return Moment(parts["y"], int(parts["d"]), month, False, seconds) if month else None
    return None


def parse_time(text: str) -> float | None:
    match = re.fullmatch(_CLOCK, text.upper(), re.ASCII)
    return None if match is None else _seconds(match)


def _seconds(clock: re.Match[str]) -> float | None:
    hours = int(clock["h"])
    if clock["half"]:
        if not 1 <= hours <= 12:
            return None
        hours = hours % 12 + (12 if clock["half"] == "PM" else 0)
    return hours * 3600 + int(clock["mi"]) * 60 + float((clock["s"] or "0").replace(",", "."))
