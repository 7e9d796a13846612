"""The numbers in a cell's text, and whether a value would be printed as one of them."""

import re
from dataclasses import dataclass
from decimal import Decimal

from clinic.datasets.values import round_away
from clinic.qc.stats import fixed

_SUPERSCRIPT = re.compile(r"\^\{[^}]*\}?")
_PLAIN = str.maketrans(
    {**dict.fromkeys("−–—‐‑‒－", "-"), "≤": "<=", "≥": ">=", "（": "(", "％": "%", "＜": "<"}
)
#: Figures that are lined up may leave blanks after a minus sign.
_LOOSE_MINUS = re.compile(r"(^|[(\[,;] *)- +(?=\.?\d)")
_FIGURE = (
    r"(?P<bound>[<>]=?)?\s{0,9}"
    # A dash that follows a number joins a range, as in 52-89 and 52 - 89.
    r"(?P<number>(?:(?<![\d%])[-+])?(?:GROUPED\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]\d\d?(?!\d))?)"
    r"(?P<percent>\s{0,9}%)?"
)
_GROUPED = re.compile(_FIGURE.replace("GROUPED", r"[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?|"), re.A)
_UNGROUPED = re.compile(_FIGURE.replace("GROUPED", ""), re.A)
_NO_VALUE = re.compile(r"\b(?:N/?[ACDER]|NaN|Inf|to)\b|\[[a-z]\]|\b[np]\s*(?=[=<>])", re.I)
_SIZE = re.compile(
    r"(?<![A-Za-z])[Nn](?:\s*+(?:[*†‡]|\[\w\]|\^\{\w\})?\s*+[=:＝]|(?<=\([Nn]) )"
    r"\s*(\d+(?:,\d{3})*(?:\.\d+)?)",
    re.A,
)
_MAX_DIGITS = 40


@dataclass(frozen=True)
class Figure:
    #: As printed, with its bound but without a percent sign: `42.6`, `<.0001`.
    text: str
    number: Decimal
    bound: str = ""
    is_percent: bool = False
    #: The punctuation that leads it in: `(`, `[`, `/` or nothing.
    after: str = ""

    @property
    def places(self) -> int:
        return -int(self.number.as_tuple().exponent)

    @property
    def is_whole(self) -> bool:
        return self.places == 0 and not self.bound and not self.is_percent

    def shows(self, value: float | None) -> bool:
        """Whether this is a right way to print the value."""
        if value is None:
            return False
        number = float(self.number)
        if not self.bound:
            if abs(value - number) > 10.0**-self.places:
                return False  # Most causes that are tried end here, and rounding is slow.
            return value == number or round_away(value, self.places) == number
        # A bound only says that rounding would hide the value. A looser one, though true, is
        # a wrong figure: <.0091 for <.0001.
        step = Decimal(1).scaleb(-self.places)
        if self.bound.startswith("<"):
            is_usual = self.number in (step, Decimal("0.05"))
            return is_usual and (0 < value < number or (value == number and "=" in self.bound))
        is_usual = self.number + step in (1, 100)
        return is_usual and (value > number or (value == number and "=" in self.bound))

    def reprint(self, value: float | None) -> str:
        """A value at this figure's precision."""
        return "" if value is None else fixed(value, self.places)


def without_superscripts(text: str) -> str:
    return _SUPERSCRIPT.sub(" ", text)


def figures_in(text: str, at_least: int = 0) -> list[Figure]:
    """`52,189` is one figure, unless `at_least` says that the cell holds more."""
    plain = _LOOSE_MINUS.sub(r"\1-", without_superscripts(text).translate(_PLAIN))
    found = _find(_GROUPED, plain)
    return found if len(found) >= at_least else _find(_UNGROUPED, plain)


def is_figures(text: str) -> bool:
    """Whether a cell holds numbers and no words, as a result does and a label does not."""
    plain = _NO_VALUE.sub("", without_superscripts(text))
    return bool(re.search(r"[0-9]", plain)) and not re.search(r"[^\W\d_]{2}|^\s*[^\W\d_]", plain)


def sizes_in(text: str) -> list[Figure]:
    """The numbers of subjects that a heading states, as in `(N=86)`."""
    return [figures_in(m[1])[0] for m in _SIZE.finditer(without_superscripts(text))]


def without_sizes(text: str) -> str:
    return _SIZE.sub(" ", text)


def _find(pattern: re.Pattern[str], text: str) -> list[Figure]:
    found, end = [], 0
    for match in pattern.finditer(text):
        bound, number = match["bound"] or "", match["number"]
        lead = text[end : match.start()].strip()[-1:]
        value = Decimal(number.replace(",", "")[:_MAX_DIGITS].rstrip("eE+-"))
        after = lead if lead in "([/" else ""
        found.append(Figure(bound + number, value, bound, bool(match["percent"]), after))
        end = match.end()
    return found
