"""Categories such as `65-80`, `>=30` or `HIGH`, against the values that they group."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import ge, gt, le, lt
from typing import NamedTuple

from clinic.datasets.column import Column, Mask
from clinic.datasets.values import Value, VarType, is_missing, show
from clinic.qc.rules.masks import among, either, every, where
from clinic.qc.rules.names import fill
from clinic.qc.rules.scope import Outcomes, Scope, on_rows

_NUMBER = r"(-?\d+(?:\.\d+)?)"
# Only units that leave the number as it is: not `3 x ULN`, and not `30% decrease`.
_UNITS = re.compile(
    r"(?<![a-z])(years?( old| of age)?|yrs?|y|months?|weeks?|days?|kg/m[\^*]*[2²]|kg|cm|mmhg"
    r"|msec|ms|bpm|age|bmi)(?![a-z])|[()]"
)
_SPELLINGS = {
    "≤|=<": "<=",
    "≥|=>": ">=",
    r"(less than|under|below)(?= *\d)": "<",
    r"(more than|greater than|over|above)(?= *\d)": ">",
    r"(or|and) (older|over|above|more)": "+",
    "–|to|and|,|&": "-",
    r"\s": "",
}


class Range(NamedTuple):
    low: float = -math.inf
    high: float = math.inf
    with_low: bool = True
    with_high: bool = True

    def holds(self, value: float) -> bool:
        above = value >= self.low if self.with_low else value > self.low
        return above and (value <= self.high if self.with_high else value < self.high)


def parse_range(category: str) -> Range | None:
    """None where a category is not plainly a range of numbers."""
    text = _UNITS.sub(" ", category.casefold())
    for spelling, sign in _SPELLINGS.items():
        text = re.sub(spelling, sign, text)
    if found := re.fullmatch(rf"([<>])(=?){_NUMBER}", text):
        side, equal, limit = found.groups()
        if side == "<":
            return Range(high=float(limit), with_high=bool(equal))
        return Range(low=float(limit), with_low=bool(equal))
    if found := re.fullmatch(rf"{_NUMBER}\+", text):
        return Range(low=float(found[1]))
    if found := re.fullmatch(rf"(>=?)?{_NUMBER}(?:-?(<=?)|-){_NUMBER}", text):
        above, low, below, high = found.groups()
        return Range(float(low), float(high), above != ">", below != "<")
    if found := re.fullmatch(rf"{_NUMBER}(<=?)(<=?){_NUMBER}", text):  # 25 <= BMI < 30
        return Range(float(found[1]), float(found[4]), found[2] == "<=", found[3] == "<=")
    return None


@dataclass(frozen=True)
class Category:
    #: Each template of a category, with the variables that it may group.
    of: Mapping[str, str]
    #: What is wrong with the value: it is `outside` its range, or `missing`.
    fails: str

    def statement(self) -> str:
        if self.fails == "missing":
            return "A category that is a range must be blank where the value is missing."
        return "A value must lie in the range that its category names."

    def run(self, scope: Scope) -> Outcomes:
        for name, sources in self._categories(scope):
            ranges = scope.dataset.column(name).map(_range)
            if not any(ranges.values):
                continue
            # AGEGR1 may group AGE or AAGE.
            outside = {source: _outside(scope, source, ranges) for source in sources}
            source = min(sources, key=lambda source: outside[source].count(1))
            if self.fails == "missing":
                rows = every(ranges.mask(bool), scope.dataset.column(source).mask(is_missing))
                yield on_rows(
                    rows, f"{name} has a value although {source} is missing", [name, source]
                )
            else:
                yield on_rows(outside[source], f"{name} contradicts {source}", [name, source])

    def _categories(self, scope: Scope) -> Iterator[tuple[str, list[str]]]:
        dataset = scope.dataset
        for template, sources in self.of.items():
            for name, binding in scope.matches(template):
                names = [fill(source, binding) for source in sources.split()]
                names = [
                    n for n in names if n in dataset and dataset.variable(n).type is VarType.NUM
                ]
                if names:
                    yield name, names


@dataclass(frozen=True)
class RangeIndicator:
    variable: str
    low: str
    high: str

    def statement(self) -> str:
        return f"{self.variable} must agree with AVAL and the limits {self.low} and {self.high}."

    def run(self, scope: Scope) -> Outcomes:
        for name, *inputs in scope.resolve(self.variable, "AVAL", self.low, self.high):
            indicators = scope.dataset.column(name).map(lambda value: show(value).upper())
            is_low, is_high, is_normal = (
                among(indicators, (word, word[0])) for word in ("LOW", "HIGH", "NORMAL")
            )
            value, low, high = map(scope.numbers, scope.dataset.columns(inputs))
            outside = either(bytes(map(lt, value, low)), bytes(map(gt, value, high)))
            rows = either(
                every(is_low, bytes(map(ge, value, low))),
                every(is_high, bytes(map(le, value, high))),
                every(is_normal, outside),
            )
            clause = f"{name} contradicts AVAL and the limits {inputs[1]} and {inputs[2]}"
            yield on_rows(rows, clause, [name, *inputs])


def _range(category: Value) -> Range | None:
    return parse_range(category) if isinstance(category, str) else None


def _outside(scope: Scope, source: str, ranges: Column[Range | None]) -> Mask:
    known = [found for found in ranges.values if found]

    def contradicts(value: Value, own: Range | None) -> bool:
        if own is None or not isinstance(value, float):
            return False
        value = round(value, 9)
        if own.holds(value):
            return False
        # 64.5 years belongs to 18-64, and 24.95 to 18.5-24.9, unless another category takes it.
        step = 1 if own.high.is_integer() else 0.1
        in_gap = own.with_high and own.high < value < own.high + step
        return not in_gap or any(other.holds(value) for other in known)

    return where(contradicts, scope.dataset.column(source), ranges)
