"""Values that follow from others: changes, ratios, durations and study days."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, repeat
from operator import gt, sub

from clinic.datasets.column import Column, Mask, zip_columns
from clinic.datasets.values import Value, VarType, show
from clinic.errors import ClinicError
from clinic.expr import Expression
from clinic.qc.findings import Shown, listed
from clinic.qc.rules.names import Binding
from clinic.qc.rules.result import Reason
from clinic.qc.rules.scope import (
    Fault,
    NotApplicableError,
    Outcomes,
    Scope,
    every,
    from_adsl,
    on_rows,
    where,
)

# What is left of a number that went through text with 8 digits, or through 4 bytes.
_RELATIVE_NOISE = 1e-6
_MAX_NOISE = 1e-4
_SAMPLE = 500


@dataclass(frozen=True)
class Formula:
    variable: str
    #: An expression, or several that are in use, of which the one that fits best is taken.
    equals: str | Sequence[str]
    #: The coarsest rounding of the result that is accepted, in decimals. Unset for none.
    places: int | None = None
    #: What the rounding of the inputs may account for.
    slack: float = 0
    #: A condition on the rows to check.
    where: str = ""
    #: A sponsor may define it otherwise, so a dataset in which few rows fit is left alone.
    customary: bool = False

    def statement(self) -> str:
        first, *others = self._variants()
        start = f"Where {self.where}, " if self.where else ""
        usual = ", or follow another usual definition on all rows" if others else ""
        return f"{start}{listed(self.variable.split(), 'or')} must be {first}{usual}."

    def run(self, scope: Scope) -> Outcomes:
        found = (match for template in self.variable.split() for match in scope.matches(template))
        for name, binding in found:
            rows = scope.filled(name)
            if self.where:
                if (condition := scope.expression(self.where, binding)) is None:
                    continue
                rows = every(rows, condition.mask())
            fits = list(self._fits(scope, name, binding, rows))
            if fits:
                yield self._fault(scope, name, rows, *min(fits, key=lambda fit: fit[2].count(1)))

    def _variants(self) -> Sequence[str]:
        return [self.equals] if isinstance(self.equals, str) else self.equals

    def _fits(
        self, scope: Scope, name: str, binding: Binding, rows: Mask
    ) -> Iterator[tuple[Expression, Column[Value], Mask]]:
        """Each variant with its values and the rows that differ, until one fits all rows."""
        for variant in self._variants():
            if (expression := scope.expression(variant, binding)) is None:
                continue
            actual, expected = _numeric(scope, name), expression.column()
            wrong = every(rows, _apart(actual, expected, repeat(1e-12)))
            if 1 in wrong:
                wrong = every(rows, _apart(actual, expected, iter(self._tolerances(scope, actual))))
            yield expression, expected, wrong
            if 1 not in wrong:
                return

    def _tolerances(self, scope: Scope, actual: Column[Value]) -> Column[float]:
        """For each row, what the stored precision of its parameter accounts for."""
        parameters = scope.groups(*scope.keys("PARAMCD?"))
        samples: defaultdict[int, set[int]] = defaultdict(set)
        for parameter, code in zip(parameters.codes, actual.codes, strict=True):
            samples[parameter].add(code)

        def tolerance(parameter: int) -> float:
            values = map(actual.values.__getitem__, samples[parameter])
            numbers = sorted(abs(value) for value in values if isinstance(value, float)) or [0.0]
            noise = min(_RELATIVE_NOISE * numbers[-1], _MAX_NOISE) + 1e-12 * (numbers[-1] + 1)
            if self.places is None:
                return noise
            # One wrong value with many decimals says nothing of how the others were rounded.
            places = sorted(map(_decimals, numbers[:: len(numbers) // _SAMPLE + 1]))
            usual = max(places[len(places) * 3 // 4], self.places)
            return noise + self.slack + 0.5 * 10.0**-usual

        return parameters.map(tolerance)

    def _fault(
        self,
        scope: Scope,
        name: str,
        rows: Mask,
        expression: Expression,
        expected: Column[Value],
        wrong: Mask,
    ) -> Fault | None:
        if 1 not in wrong:
            return None
        pattern = _pattern(scope.dataset.column(name), expected, wrong)
        n_checked = every(rows, expected.mask(lambda value: value is not None)).count(1)
        if self.customary and not pattern and wrong.count(1) > max(n_checked / 2, 2):
            raise NotApplicableError(Reason.OTHER_DEFINITION)
        inputs = [other for other in expression.variables if other in scope.dataset]
        short = expected.map(lambda v: float(f"{v:.12g}") if isinstance(v, float) else v)
        beside = from_adsl(expression, lambda: scope.adsl)
        beside["expected"] = Shown(short, scope.dataset.variable(name).kind)
        clause = f"{name} is not {expression.text}"
        return on_rows(wrong, clause, [name, *inputs], pattern, beside=beside)


@dataclass(frozen=True)
class StudyDay:
    """The standard names no reference date, so the one that most rows follow is taken."""

    references: str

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
        # Day 0 leads to no reference, and so differs from every one.
        implied = zip_columns([days, dates]).map(lambda pair: _first_day(*pair))
        n_checked = implied.mask(lambda day: day is not None).count(1)
        fits = []
        for text in self.references.split():
            found = scope.expression(text, {})
            if found is None or found.type is VarType.CHAR:
                continue
            reference = found.column()
            wrong = _apart(implied, reference, repeat(0.0))
            if 1 not in wrong and 1 in where(lambda a, b: a == b is not None, implied, reference):
                return None
            if 1 in wrong:
                fits.append((found.text, reference, wrong))
        if fits:
            origin, reference, wrong = min(fits, key=lambda fit: fit[2].count(1))
            expected = zip_columns([dates, reference]).map(lambda pair: _study_day(*pair))
            pattern = _pattern(days, expected, wrong)
        if not fits or (not pattern and wrong.count(1) > max(n_checked / 2, 2)):
            origin, reference = "the day 1 of the subject's other rows", _commonest(scope, implied)
            wrong = _apart(implied, reference, repeat(0.0))
            expected = zip_columns([dates, reference]).map(lambda pair: _study_day(*pair))
            pattern = ""
        kind = date.kind
        beside = {"day 1": Shown(reference, kind), "expected": Shown(expected)}
        clause = f"{name} does not follow from {date.variables[0]} and {origin}"
        return on_rows(wrong, clause, [name, *date.variables], pattern, beside=beside)


def _first_day(day: Value, date: Value) -> Value:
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
    pairs = zip_columns([groups, implied])  # type: ignore[misc]
    best: list[Value] = [None] * len(groups.values)
    votes = zip(pairs.counts(), pairs.values, strict=True)
    for _, (group, day) in sorted(vote for vote in votes if vote[1][1] is not None):
        if day.is_integer():
            best[group] = day
    return groups.recode(best)


def _numeric(scope: Scope, name: str) -> Column[Value]:
    if scope.dataset.variable(name).type is VarType.CHAR:
        raise ClinicError(f"{name} holds text, so it cannot be recomputed. Make it numeric.")
    return scope.dataset.column(name)


def _numbers(column: Column[Value]) -> Iterator[float]:
    """NaN, which is greater than nothing, stands for all that is not a number."""
    numbers = [value if isinstance(value, float) else math.nan for value in column.values]
    return map(numbers.__getitem__, column.codes)


def _apart(a: Column[Value], b: Column[Value], tolerances: Iterator[float]) -> Mask:
    return bytes(map(gt, map(abs, map(sub, _numbers(a), _numbers(b))), tolerances))


def _decimals(number: float) -> int:
    digits, _, exponent = f"{number:.11e}".partition("e")
    return max(len(digits.rstrip("0")) - 2 - int(exponent), 0)


def _pattern(actual: Column[Value], expected: Column[Value], wrong: Mask) -> str:
    """What the wrong values have in common, if they are several and nearly all of them do."""
    pairs = Counter(compress(zip(_numbers(actual), _numbers(expected), strict=True), wrong))
    n_wrong = pairs.total()
    gaps: Counter[float] = Counter()
    ratios: Counter[float] = Counter()
    for (got, wanted), n in pairs.items():
        gaps[round(got - wanted, 6)] += n
        ratios[float(f"{got / wanted:.3g}") if wanted else 0.0] += n
    (gap, n_gap), (ratio, n_ratio) = gaps.most_common(1)[0], ratios.most_common(1)[0]
    how = "each" if n_wrong in (n_gap, n_ratio) else "nearly each"
    if n_wrong > 1 and n_gap >= 0.9 * n_wrong and gap:
        return f"{how} is {show(abs(gap))} too {'high' if gap > 0 else 'low'}"
    if n_wrong > 1 and n_ratio >= 0.9 * n_wrong and ratio not in (0, 1):
        return f"{how} has the wrong sign" if ratio == -1 else f"{how} is {show(ratio)} times that"
    return ""
