"""Descriptive statistics by SAS's definitions, worked out in decimal so that a tie stays a tie.

Each result is the float nearest to the exact one, so `round_away` rounds it rightly.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from itertools import accumulate

from clinic.datasets.column import Column
from clinic.datasets.values import Value, round_away

# Enough digits to add the squares of the largest and the smallest float without loss.
_EXACT_DIGITS = 1400
_RESIDUE = 1e-11
_LARGEST = 2**1023


@dataclass(frozen=True)
class Summary:
    """PROC MEANS's statistics. One that too few values leave undefined is None."""

    n: int
    #: Cells that hold no number: every kind of missing, and stray words.
    n_missing: int
    sum: float | None = None
    mean: float | None = None
    sd: float | None = None
    se: float | None = None
    min: float | None = None
    q1: float | None = None
    median: float | None = None
    q3: float | None = None
    max: float | None = None


class Sample:
    """The numbers of a column, held as its distinct values and their counts."""

    def __init__(self, counted: Iterable[tuple[Value, int]]) -> None:
        pairs = list(counted)
        self._pairs = sorted((v, count) for v, count in pairs if isinstance(v, float))
        self._ranks = list(accumulate(count for _, count in self._pairs))
        self.n = self._ranks[-1] if self._ranks else 0
        self.n_missing = sum(count for _, count in pairs) - self.n

    @staticmethod
    def of(column: Column[Value]) -> "Sample":
        return Sample(zip(column.values, column.counts(), strict=True))

    def summary(self) -> Summary:
        if not self.n:
            return Summary(0, self.n_missing)
        total, squares = self.moments()
        variance = squares / (self.n - 1) if self.n > 1 else None
        return Summary(
            self.n,
            self.n_missing,
            sum=_finite(total),
            mean=float(total / self.n),
            sd=None if variance is None else _root(variance),
            se=None if variance is None else _root(variance / self.n),
            min=self._pairs[0][0],
            q1=self.percentile(25),
            median=self.percentile(50),
            q3=self.percentile(75),
            max=self._pairs[-1][0],
        )

    def moments(self) -> tuple[Fraction, Fraction]:
        """The exact sum, and the sum of squared distances from the mean."""
        total = squares = Decimal(0)
        with localcontext(Context(prec=_EXACT_DIGITS)):
            for value, count in self._pairs:
                number = _as_typed(value)
                total += number * count
                squares += number * number * count
        return Fraction(total), Fraction(squares) - Fraction(total) ** 2 / (self.n or 1)

    def percentile(self, percent: float) -> float | None:
        """By SAS's definition 5: the empirical distribution, averaged where it is flat."""
        if not self.n:
            return None
        rank = Fraction(str(percent)) * self.n / 100
        return float((self.ranked(math.ceil(rank) - 1) + self.ranked(math.floor(rank))) / 2)

    def ranked(self, rank: int) -> Fraction:
        """The value at a 0-based place in ascending order, or at the nearer end."""
        index = bisect_right(self._ranks, max(0, min(rank, self.n - 1)))
        return Fraction(_as_typed(self._pairs[index][0]))


def summarize(column: Column[Value]) -> Summary:
    """The statistics of a column's numbers. Missing values are left out."""
    return Sample.of(column).summary()


def percent(count: float, total: float) -> float | None:
    return 100 * count / total if total else None


def fixed(number: float, places: int) -> str:
    """A number as a table prints it: ties away from zero, and never `-0.0`."""
    return f"{round_away(number, places):.{max(places, 0)}f}"


def _as_typed(number: float) -> Decimal:
    """The decimal that a float stands for. A change of 100.3 - 100.1 stands for 0.2."""
    short = f"{number:.7g}"
    is_residue = abs(float(short) - number) <= _RESIDUE * min(abs(number), 1)
    return Decimal(short if is_residue else repr(number))


def _root(square: Fraction) -> float | None:
    context = Context(prec=40)
    return _finite(context.divide(square.numerator, square.denominator).sqrt(context))


def _finite(number: Fraction | Decimal) -> float | None:
    return float(number) if -_LARGEST < number < _LARGEST else None
