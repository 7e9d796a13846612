"""Values that follow from others: changes, ratios, durations and study days."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, repeat
from typing import NamedTuple

from clinic.datasets.column import Column, Mask, zip_columns
from clinic.datasets.values import Kind, Value, VarType, show
from clinic.errors import ClinicError
from clinic.expr import Expression
from clinic.qc.findings import Shown
from clinic.qc.rules.masks import among, either, every
from clinic.qc.rules.numbers import Numbers, apart, computed, numbers_of, shown_on
from clinic.qc.rules.result import Reason
from clinic.qc.rules.scope import Fault, NotApplicableError, Outcomes, Scope, on_rows
from clinic.results import listed

# What is left of a number that went through text with 8 digits, or through 4 bytes.
_RELATIVE_NOISE = 1e-6
_MAX_NOISE = 1e-4
_FLOAT_NOISE = 1e-12
_SAMPLE = 500
_IN_PROPORTION = "times that"


class _Fit(NamedTuple):
    expression: Expression
    expected: Numbers
    wrong: Mask


@dataclass(frozen=True)
class Formula:
    variable: str
    #: An expression, or several that are in use, of which each parameter takes the best fit.
    equals: str | Sequence[str]
    #: The coarsest rounding of the result that is accepted, in decimals. Unset for none.
    places: int | None = None
    #: What the rounding of the inputs may account for.
    slack: float = 0
    #: A condition on the rows to check.
    where: str = ""
    #: A sponsor may define it otherwise, so a parameter in which few rows fit is left alone.
    customary: bool = False

    def statement(self) -> str:
        first, *others = self._variants()
        start = f"Where {self.where}, " if self.where else ""
        usual = ", or follow another usual definition throughout" if others else ""
        return f"{start}{listed(self.variable.split(), 'or')} must be {_plain(first)}{usual}."

    def run(self, scope: Scope) -> Outcomes:
        found = (match for template in self.variable.split() for match in scope.matches(template))
        for name, binding in found:
            condition = scope.expression(self.where, binding) if self.where else None
            expressions = [scope.expression(variant, binding) for variant in self._variants()]
            if any(expressions) and (condition or not self.where):
                rows = every(scope.filled(name), *([condition.mask()] if condition else []))
                yield from self._check(scope, name, filter(None, expressions), rows)

    def _variants(self) -> Sequence[str]:
        return [self.equals] if isinstance(self.equals, str) else self.equals

    def _check(
        self, scope: Scope, name: str, expressions: Iterable[Expression], rows: Mask
    ) -> Outcomes:
        column, parameters = _numeric(scope, name), scope.groups(*scope.keys("PARAMCD?"))
        actual = scope.numbers(column)
        tolerances = cache(partial(self._tolerances, parameters, column))
        fits: list[_Fit] = []
        for expression in expressions:
            expected = computed(expression, scope.numbers)
            wrong = every(rows, apart(actual, expected, repeat(_FLOAT_NOISE)))
            if 1 in wrong:
                wrong = every(rows, apart(actual, expected, tolerances()))
            # A definition whose inputs are all missing fits no row, though it fails none.
            if fits and all(map(math.isnan, expected)):
                continue
            if 1 not in wrong:
                yield None
                return
            fits.append(_Fit(expression, expected, wrong))
        parts = [rows]
        if fits[1:] or self.customary:
            parts = [every(rows, among(parameters, [code])) for code in parameters.values]
        judged = [self._judge(actual, fits, part) for part in parts]
        if not any(judged):
            raise NotApplicableError(Reason.OTHER_DEFINITION)
        for fit in fits:
            masks = (best.wrong for best in judged if best and best.expression is fit.expression)
            yield _fault(scope, name, fit._replace(wrong=either(bytes(len(rows)), *masks)))

    def _judge(self, actual: Numbers, fits: Sequence[_Fit], rows: Mask) -> _Fit | None:
        """The definition that these rows follow best, unless they follow one of their own."""
        narrowed = (fit._replace(wrong=every(fit.wrong, rows)) for fit in fits)
        best = min(narrowed, key=lambda fit: fit.wrong.count(1))
        is_foreign = self.customary and _is_foreign(actual, best.expected, best.wrong, rows)
        return None if is_foreign else best

    def _tolerances(self, parameters: Column[int], actual: Column[Value]) -> Column[float]:
        """For each row, what the stored precision of its parameter accounts for."""
        magnitudes: list[list[float]] = [[] for _ in parameters.values]
        for parameter, code in set(zip(parameters.codes, actual.codes, strict=True)):
            if isinstance(value := actual.values[code], float):
                magnitudes[parameter].append(abs(value))

        def tolerance(parameter: int) -> float:
            numbers = sorted(magnitudes[parameter]) or [0.0]
            noise = min(_RELATIVE_NOISE * numbers[-1], _MAX_NOISE) + _FLOAT_NOISE * (
                numbers[-1] + 1
            )
            if self.places is None:
                return noise
            # One wrong value with many decimals says nothing of how the others were rounded.
            places = sorted(map(_decimals, numbers[:: len(numbers) // _SAMPLE + 1]))
            usual = max(places[len(places) * 3 // 4], self.places)
            return noise + self.slack + 0.5 * 10.0**-usual

        return parameters.map(tolerance)


def _fault(scope: Scope, name: str, fit: _Fit) -> Fault | None:
    if 1 not in fit.wrong:
        return None
    inputs = [other for other in fit.expression.variables if other in scope.dataset]
    return on_rows(
        fit.wrong,
        f"{name} is not {_plain(fit.expression.text)}",
        [name, *inputs],
        _pattern(scope.numbers(scope.dataset.column(name)), fit.expected, fit.wrong),
        beside={
            "expected": Shown(shown_on(fit.expected, fit.wrong), scope.dataset.variable(name).kind)
        },
    )


def _plain(text: str) -> str:
    """Without the missing value that lets `max` take a single variable."""
    return text.replace(", .)", ")")


@dataclass(frozen=True)
class StudyDay:
    """The standard names no reference date, so the one that most rows follow is taken."""

    references: str
    #: Dates of ADSL, of which each row takes that of its APERIOD.
    of_period: str

    def statement(self) -> str:
        return "A study day must count from its date's reference, which is day 1, with no day 0."

    def run(self, scope: Scope) -> Outcomes:
        for name, binding in scope.matches("*DY"):
            dates = (scope.expression(text, binding) for text in ("*DT", "datepart(*DTM)"))
            date = next((d for d in dates if d and d.type is not VarType.CHAR), None)
            if date is not None:
                yield self._check(scope, name, date)

    def _check(self, scope: Scope, name: str, date: Expression) -> Fault | None:
        days, dates = _numeric(scope, name), date.column()
        implied = zip_columns([days, dates]).map(lambda pair: _first_day(*pair))
        rows = implied.mask(lambda day: day is not None)
        # The rows of a reference that is mostly missing neither fit nor fail, so fits are counted.
        fits = []
        for origin, reference in self._references(scope):
            pairs = zip_columns([implied, reference])
            right = pairs.mask(lambda pair: pair[0] is not None and pair[0] == pair[1])
            if right == rows:
                return None
            fits.append((right.count(1), origin, reference))

        actual = numbers_of(days)

        def against(reference: Column[Value]) -> tuple[Numbers, Mask]:
            pairs = zip_columns([dates, reference])
            expected = numbers_of(pairs.map(lambda pair: _study_day(*pair)))
            return expected, apart(actual, expected, repeat(0.0))

        _, origin, reference = max(fits, key=lambda fit: fit[0], default=(0, "", implied))
        expected, wrong = against(reference)
        if not fits or _is_foreign(actual, expected, wrong, rows):
            origin, reference = "the day 1 of the subject's other rows", _commonest(scope, implied)
            expected, wrong = against(reference)
        if 1 not in wrong:
            return None
        return on_rows(
            wrong,
            f"{name} does not follow from {date.variables[0]} and {origin}",
            [name, *date.variables],
            _pattern(actual, expected, wrong),
            beside={
                "day 1": Shown(reference, Kind.DATE),
                "expected": Shown(shown_on(expected, wrong)),
            },
        )

    def _references(self, scope: Scope) -> Iterator[tuple[str, Column[Value]]]:
        for text in self.references.split():
            try:
                found = scope.expression(text, {})
            except ClinicError:
                continue  # A date of the wrong type is no reference, and is another rule's fault.
            if found and found.type is not VarType.CHAR:
                yield found.variables[0], found.column()
        for template in self.of_period.split() if "APERIOD" in scope.dataset else ():
            starts = _of_period(scope, template)
            if starts is not None:
                yield f"the period's {template}", starts


def _of_period(scope: Scope, template: str) -> Column[Value] | None:
    """On each row, the date of its own APERIOD."""
    periods = scope.dataset.column("APERIOD")
    starts = {}
    for period in periods.values:
        if isinstance(period, float) and 1 <= period <= 99:
            with suppress(ClinicError):
                if found := scope.expression(f"ADSL.{template}", {"xx": f"{period:02.0f}"}):
                    starts[period] = found.column()
    if not starts:
        return None
    places: dict[Value, int] = {period: place for place, period in enumerate(starts, 1)}
    rows = zip_columns([periods, *starts.values()])
    return rows.map(lambda row: row[places[row[0]]] if row[0] in places else None)


def _first_day(day: Value, date: Value) -> Value:
    """Day 0 leads to half a day, which is no reference's."""
    if not isinstance(day, float) or not isinstance(date, float):
        return None
    return date - day + (1 if day > 0 else 0 if day < 0 else 0.5)


def _study_day(date: Value, first: Value) -> Value:
    if not isinstance(date, float) or not isinstance(first, float):
        return None
    return date - first + (date >= first)


def _commonest(scope: Scope, implied: Column[Value]) -> Column[Value]:
    """The day 1 that most rows of each subject and period imply."""
    groups = scope.groups(*scope.keys("USUBJID APERIOD? APHASE?"))
    votes = Counter(zip(groups.codes, implied, strict=True))
    best: list[Value] = [None] * len(groups.values)
    days = ((n, group, day) for (group, day), n in votes.items() if isinstance(day, float))
    for _, group, day in sorted(vote for vote in days if vote[2].is_integer()):
        best[group] = day
    return groups.recode(best)


def _is_foreign(actual: Numbers, expected: Numbers, wrong: Mask, rows: Mask) -> bool:
    """Most rows differ, each in its own way or all by a unit: another definition, not a slip."""
    n_wrong = wrong.count(1)
    if n_wrong <= 2 or n_wrong <= sum(map(math.isfinite, compress(expected, rows))) / 2:
        return False
    pattern = _pattern(actual, expected, wrong)
    return not pattern or pattern.endswith(_IN_PROPORTION)


def _numeric(scope: Scope, name: str) -> Column[Value]:
    if scope.dataset.variable(name).type is VarType.CHAR:
        raise ClinicError(f"{name} holds text, so it cannot be recomputed. Make it numeric.")
    return scope.dataset.column(name)


def _decimals(number: float) -> int:
    digits, _, exponent = f"{number:.11e}".partition("e")
    return max(len(digits.rstrip("0")) - 2 - int(exponent), 0)


def _pattern(actual: Numbers, expected: Numbers, wrong: Mask) -> str:
    """What the wrong values have in common, if they are several and nearly all of them do."""
    pairs = Counter(compress(zip(actual, expected, strict=True), wrong))
    n_wrong = pairs.total()
    if n_wrong < 2:
        return ""
    gaps: Counter[float] = Counter()
    ratios: Counter[float] = Counter()
    for (got, wanted), n in pairs.items():
        gaps[round(got - wanted, 6)] += n
        ratios[float(f"{got / wanted:.3g}") if wanted else 0.0] += n
    (gap, n_gap), (ratio, n_ratio) = gaps.most_common(1)[0], ratios.most_common(1)[0]
    how = "each" if n_wrong in (n_gap, n_ratio) else "nearly each"
    if n_gap >= 0.9 * n_wrong and gap:
        return f"{how} is {show(abs(gap))} too {'high' if gap > 0 else 'low'}"
    if n_ratio >= 0.9 * n_wrong and ratio not in (0, 1):
        how += " has the wrong sign" if ratio == -1 else f" is {show(ratio)} {_IN_PROPORTION}"
        return how
    return ""
